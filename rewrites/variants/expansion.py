"""Scratch that the iterations of an outermost loop use in turn gets a copy for each, so that none waits.

    for i: for j: t[j] = f(x[i, j])         for i: for j: t[i][j] = f(x[i, j])
           for j: y[i, j] = g(t)       ->          for j: y[i, j] = g(t[i])

Once the schedule is settled it shrinks again, to one copy for each thread.
"""

from __future__ import annotations

from collections.abc import Sequence

from eggfuse.analysis.effort import question
from eggfuse.analysis.sets import names, relation, touched
from eggfuse.model.affine import numbered, variable
from eggfuse.model.memory import Access, Buffer, Pattern, new_cells, pattern
from eggfuse.model.schedule import common_prefix
from eggfuse.model.statement import Domain, Statement

MOST_ACCESSES = 32  # to one buffer; each read is compared with each write


@question
def _is_covered(domain: Domain, read: Pattern, writes: tuple[tuple[Domain, Pattern, int], ...]) -> bool:
    """Each write shares so many loops with the read, and is earlier in their body."""
    unwritten = touched(domain, read)
    for source, write, depth in writes:
        own, theirs = (
            relation(names("i", len(d.headers)), numbered("i", depth), ()) for d in (domain, source)
        )
        unwritten = unwritten.subtract(own.apply_range(theirs.reverse()).apply_range(touched(source, write)))
    return bool(unwritten.is_empty())


def is_refilled(buffer: Buffer, accessors: Sequence[Statement]) -> bool:
    """Whether each iteration of one outermost loop reads only what it has written itself."""
    if len({statement.axes[:1] for statement in accessors}) > 1 or not accessors[0].axes:
        return False
    header = accessors[0].axes[0].header
    accesses = [(s, access.pattern) for s in accessors for access in s.accesses_to(buffer)]
    if len(header.lower + header.upper) > 2 or header.pinned or len(accesses) > MOST_ACCESSES:
        return False
    writes = [(s, found) for s, found in accesses if found.write and found.certain and s.shape.domain.exact]

    def before(reader: Statement) -> tuple[tuple[Domain, Pattern, int], ...]:
        earlier = ((s, found) for s, found in writes if s.order < reader.order)
        return tuple([(s.shape.domain, found, common_prefix(s.axes, reader.axes)) for s, found in earlier])

    return all(_is_covered(s.shape.domain, found, before(s)) for s, found in accesses if not found.write)


def expanded(buffer: Buffer, accessors: Sequence[Statement]) -> list[Statement]:
    """The accessors, with a first subscript that counts the iterations of their outermost loop."""
    header = accessors[0].axes[0].header
    (first,), (last,) = header.lower, header.upper
    copies = new_cells(buffer.name, buffer.element, (last - first + 1, *buffer.extents))

    def in_copy(access: Access) -> Access:
        if access.buffer is not buffer:
            return access
        old, copy = access.pattern, variable("i0") - first
        return access._replace(
            buffer=copies, pattern=pattern((copy, *old.index), old.where, old.write, old.certain)
        )

    return [s.running([part.map_accesses(in_copy) for part in s.parts]) for s in accessors]
