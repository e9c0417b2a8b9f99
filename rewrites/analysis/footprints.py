"""The elements of a buffer that statements touch."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from eggfuse.analysis.effort import question
from eggfuse.analysis.sets import touched, widened
from eggfuse.model.memory import Buffer, Pattern
from eggfuse.model.statement import Domain, Statement


class Footprint(NamedTuple):
    domain: Domain
    pattern: Pattern


def patterns_on(statement: Statement, buffer: Buffer) -> tuple[Pattern, ...]:
    return widened(statement.shape.slots[statement.buffers.index(buffer)].patterns)


def footprints(buffer: Buffer, accessors: Iterable[Statement]) -> list[Footprint]:
    found = (
        Footprint(statement.shape.domain, accessed)
        for statement in accessors
        for accessed in patterns_on(statement, buffer)
    )
    return list(dict.fromkeys(found))


@question
def lies_within(inner: Footprint, outer: tuple[Footprint, ...]) -> bool:
    rest = touched(*inner).range()
    for footprint in outer:
        rest = rest.subtract(touched(*footprint).range())
    return rest.is_empty()


def written_by(footprint: Footprint, others: Iterable[Footprint]) -> bool:
    """Whether the others, between them, certainly write each of its elements."""
    writes = tuple([f for f in others if f.pattern.write and f.pattern.certain and f.domain.exact])
    return bool(writes) and lies_within(footprint, writes)


@question
def meet(first: Footprint, second: Footprint) -> bool:
    return not touched(*first).range().is_disjoint(touched(*second).range())
