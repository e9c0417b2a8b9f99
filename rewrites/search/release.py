"""`Release`: parallel loops are scheduled like sequential ones. To run them in order is right."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

from eggfuse.analysis.parallelism import may_change_threads
from eggfuse.model.program import Program
from eggfuse.model.statement import PARALLEL, Axis, Statement, serial_kind
from eggfuse.search.session import Session
from eggfuse.search.terms import rules_for


@dataclass
class _RegionFacts:
    session: Session
    program: Program

    def many_threads(self) -> bool:
        return self.session.target.threads > 1 or self.session.target.gpu

    def host(self) -> bool:
        return not self.program.device


def released(session: Session, program: Program) -> Program:
    """If a rule allows that. A nest stays as it is if any of its parallel loops has to."""
    facts = _RegionFacts(session, program)
    if not (facts.many_threads() and (rules := rules_for("Release", session.versions(facts)))):
        return program
    parallel = [(s, axis) for s in program.statements for axis in s.axes if axis.header.kind in PARALLEL]
    kept = {s.top for s, axis in parallel if axis.header.pinned or not may_change_threads(s)}
    nests = {statement.top for statement, _ in parallel} - kept

    @cache
    def in_order(axis: Axis) -> Axis:
        header = axis.header
        return replace(axis, header=header._replace(kind=serial_kind(header.kind), released=header.racy))

    def changed(statement: Statement) -> Statement:
        return statement.running(statement.parts, tuple(map(in_order, statement.axes)))

    statements = [changed(s) if s.top in nests else s for s in program.statements]
    return replace(program, statements=statements, rules=rules) if nests else program
