"""`Prefetch`: the arrays that vector code streams through, once the schedule is settled."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from eggfuse.cost import sizes
from eggfuse.cost.target import Target
from eggfuse.model.memory import Buffer
from eggfuse.model.plan import Plan, Prefetch
from eggfuse.model.schedule import loops_in
from eggfuse.model.statement import Statement
from eggfuse.search.buffers import Offers, place_of
from eggfuse.search.names import LARGEST_FACT, BufferFacts

FARTHEST = 1 << 30  # bytes


def _streams(statement: Statement, buffer: Buffer) -> bool:
    """Whether it comes to other elements in each iteration of its long loops."""
    domain = statement.shape.domain
    long = {f"i{k}" for k in range(len(statement.axes)) if k not in sizes.short_axes(domain)}
    patterns = [access.pattern for access in statement.accesses_to(buffer)]
    return all(long <= pattern.variables and None not in pattern.index for pattern in patterns)


@dataclass
class _StreamFacts(BufferFacts):
    statements: Mapping[Statement, int]  # that stream through it, each with the streams of its loop
    target: Target

    def streamed_bytes(self) -> int:
        touched = (
            sizes.footprint(s.shape, (), self.target)[s.buffers.index(self.buffer)] for s in self.statements
        )
        return int(min(max(size.bytes for size in touched), LARGEST_FACT))

    def prefetch_bytes(self) -> int | None:
        return (
            int(self.target.prefetch_bytes) if self.target.prefetch_bytes >= self.target.line_bytes else None
        )

    def streams(self) -> int:
        return max(self.statements.values())

    def nest_depth(self) -> int:
        return max(len(statement.axes) for statement in self.statements)


def prefetches(offers: Offers, plan: Plan, target: Target) -> dict[Buffer, Prefetch]:
    if plan.program.device or not offers.wanted("Prefetch"):
        return {}
    streaming: dict[Buffer, dict[Statement, int]] = {}
    for loop in (loop for loop, _ in loops_in(plan.nodes) if loop.vector):
        own = [(b, s) for s in loop.bands for b in s.buffers if b not in plan.folds and _streams(s, b)]
        for buffer, statement in own:
            streaming.setdefault(buffer, {})[statement] = len(dict(own))
    found = {}
    for buffer, statements in streaming.items():
        op = next(iter(statements)).op
        option = offers.best("Prefetch", _StreamFacts(buffer, statements, target), op)
        if option and not 0 < option.term[2] <= FARTHEST:
            why = f"the distance has to be between 1 and {FARTHEST}"
            offers.session.refuse(option, place_of(buffer, op), why)
        elif option:
            rules = offers.taken(option, plan.variant, buffer, statements).rules
            found[buffer] = Prefetch(option.term[2], tuple(statements), rules)
    return found
