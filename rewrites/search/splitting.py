"""`Split`: a buffer of its own for each live range of a reused temporary."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from eggfuse.analysis.lifetimes import live_ranges
from eggfuse.model.memory import Access, Buffer
from eggfuse.model.plan import Variant
from eggfuse.model.program import Program
from eggfuse.model.statement import Statement
from eggfuse.search.session import Session
from eggfuse.search.terms import rules_for


@dataclass
class _SplitFacts:
    ranges: Sequence[Sequence[Statement]]

    def live_ranges(self) -> int:
        return len(self.ranges)


def _redirected(statement: Statement, versions: Mapping[Buffer, Buffer]) -> Statement:
    def redirect(access: Access) -> Access:
        return access._replace(buffer=versions.get(access.buffer, access.buffer))

    parts = tuple(part.map_accesses(redirect) for part in statement.parts)
    return Statement(statement.top, statement.order, statement.axes, parts)


def split(session: Session, program: Program) -> Variant:
    versions: dict[Statement, dict[Buffer, Buffer]] = defaultdict(dict)
    credit = {}
    for buffer, accessors in program.accessors.items():
        # Most temporaries have one writer and one reader, and are not worth a liveness analysis.
        if len(accessors) <= 2 or buffer not in program.temporaries or buffer.cell:
            continue
        facts = _SplitFacts(live_ranges(buffer, accessors))
        if rules := rules_for("Split", session.storages(facts)):
            for statements in facts.ranges[1:]:
                version = replace(buffer, first=buffer)
                credit[version] = rules
                for statement in statements:
                    versions[statement][buffer] = version
    if not versions:
        return Variant(program, program, program)
    statements = [_redirected(s, versions[s]) if s in versions else s for s in program.statements]
    result = replace(program, statements=statements)
    return Variant(program, result, result, split_rules=credit)
