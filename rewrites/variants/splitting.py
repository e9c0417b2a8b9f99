"""A buffer of its own for each value that a reused buffer holds in turn."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby

from eggfuse.analysis.dependences import Overlaps
from eggfuse.analysis.footprints import Footprint, footprints, written_by
from eggfuse.model.memory import Access, Buffer, Provenance
from eggfuse.model.program import Program
from eggfuse.model.statement import Statement

MOST_FOOTPRINTS = 32  # that are read from one buffer
MOST_PIECES = 16  # nests that together define a value


def is_splittable(program: Program, overlaps: Overlaps, buffer: Buffer) -> bool:
    """A temporary, or an allocation that is one in all but the last value that it holds."""
    if buffer.cell or buffer in program.temporaries:
        return not buffer.cell
    allocation = buffer.origin.allocation
    if not allocation or buffer.origin.provenance is not Provenance.PRIVATE or overlaps.of(buffer):
        return False
    plain = all(a.plain for statement in program.accessors[buffer] for a in statement.accesses_to(buffer))
    return plain and None not in buffer.extents and allocation.attributes.keys() <= {"alignment"}


def live_ranges(buffer: Buffer, accessors: Sequence[Statement], *, lives_on: bool) -> list[list[Statement]]:
    """A new range starts where nests, without reading, write every element that is ever needed.

    If the buffer `lives_on` outside the region, all that is written is needed, and the first range must not
    read what was there before.
    """
    needed = [
        f for f in footprints(buffer, accessors) if lives_on or not (f.pattern.write and f.domain.exact)
    ]
    if not 0 < len(needed) <= MOST_FOOTPRINTS:
        return [list(accessors)]
    ranges: list[list[Statement]] = [[]]  # built from the back
    pieces: tuple[Footprint, ...] = ()
    for _, group in groupby(reversed(accessors), lambda statement: statement.top):
        nest = list(group)
        ranges[-1] += nest
        own = footprints(buffer, nest)
        only_writes = len(nest) == 1 and all(found.pattern.write and found.domain.exact for found in own)
        pieces = (*pieces[1 - MOST_PIECES :], *own) if only_writes else ()
        if pieces and all(written_by(found, pieces) for found in needed):
            ranges.append([])
            pieces = ()
    if lives_on and ranges[-1]:
        return [list(accessors)]
    return [statements[::-1] for statements in reversed(ranges) if statements]


def in_live_ranges(statement: Statement, versions: Mapping[Buffer, Buffer]) -> Statement:
    """Its text can stay, since live ranges take turns in the memory of their buffer."""

    def redirect(access: Access) -> Access:
        return access._replace(buffer=versions[access.buffer]) if access.buffer in versions else access

    parts = tuple([part.map_accesses(redirect) for part in statement.parts])
    return Statement(statement.top, statement.order, statement.axes, parts, statement.derived)
