"""`Release`: parallel loops are scheduled like sequential ones. To run them in order is right."""

from __future__ import annotations

from dataclasses import dataclass, replace

from eggfuse.analysis.parallelism import may_change_threads, takes_stack
from eggfuse.model.program import Program
from eggfuse.model.statement import PARALLEL, Axis, serial_kind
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


def _releasable(program: Program) -> set[Axis]:
    """Where one parallel loop of a nest has to stay, so does its outermost, and only those inside that go."""
    parallel = {s: [a for a in s.axes if a.header.kind in PARALLEL] for s in program.statements}
    kept = {
        statement.top
        for statement, axes in parallel.items()
        if axes and (any(axis.header.pinned for axis in axes) or not may_change_threads(statement))
    }
    return {
        axis
        for statement, axes in parallel.items()
        for axis in axes
        if statement.top not in kept
        or not (axis.op is axes[0].op or axis.header.pinned or takes_stack(statement))
    }


def released(session: Session, program: Program) -> Program:
    """If a rule allows that."""
    facts = _RegionFacts(session, program)
    if not (facts.many_threads() and (rules := rules_for("Release", session.versions(facts)))):
        return program
    in_order = {
        axis: replace(axis, header=axis.header._replace(kind=serial_kind(axis.header.kind), released=True))
        for axis in _releasable(program)
    }
    nests = {s.top for s in program.statements if not in_order.keys().isdisjoint(s.axes)}
    statements = [
        s.running(s.parts, tuple([in_order.get(axis, axis) for axis in s.axes])) if s.top in nests else s
        for s in program.statements
    ]
    return replace(program, statements=statements, rules=rules) if nests else program
