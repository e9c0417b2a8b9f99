"""`Prefetch`: an innermost loop asks for the lines that it will come to some way ahead.

for i:                                  for i:
  for j step 16:                  ->      for j step 16:
    .. a[i, j] .. a[i + 1, j] ..            prefetch a[min(i + 2, rows - 1), j]
                                            .. a[i, j] .. a[i + 1, j] ..
A processor finds such streams itself, but falls behind in a loop that does much with each line.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence

from eggfuse.emit.code import Array, Fetch, For, If, Instruction, Place, Read, Write, walk
from eggfuse.model.affine import Affine, variables_of
from eggfuse.model.memory import Buffer, size_in_bytes

LINE = 64  # bytes
UNKNOWN_EXTENT = 2048
ROOM = 4  # a dimension is looked ahead along if it spans so many distances, since its end stops that


def _extents(place: Place) -> list[int]:
    """For each subscript."""
    if isinstance(place.memref, Array):
        shape = [extent.as_int() for extent in place.memref.extents]
    else:
        shape = list(place.view.shape or ()) if place.view else []
    extents, last = [extent or UNKNOWN_EXTENT for extent in shape], len(place.subscripts) - 1
    return [*extents[:last], math.prod(extents[last:])]


def _element_bytes(place: Place) -> int:
    return size_in_bytes(place.type.element) or LINE


def _pace(subscript: Affine, counters: Sequence[str]) -> int:
    """By how much it grows in the innermost of these loops that it follows."""
    return next((step for name in reversed(counters) if (step := subscript.coefficient(name))), 0)


def _ahead(place: Place, counters: Sequence[str], distance: int) -> tuple[int, int] | None:
    """A dimension, and how far along it the loops will be once they have covered `distance` bytes."""
    found, stride = None, _element_bytes(place)
    for k, extent in reversed(list(enumerate(_extents(place)))):
        if (pace := _pace(place.subscripts[k], counters)) > 0:
            found = k, pace * math.ceil(distance / (pace * stride))
            if extent * stride >= ROOM * distance:
                break
        stride *= extent
    return found


def _streams(loop: For, distances: Mapping[Buffer | Array, int]) -> list[list[Place]]:
    """The whole vectors that it moves along a row, in groups whose elements differ by constants."""
    counter, groups = loop.dimensions[-1].counter, defaultdict(list)
    for place in (step.place for step in loop.body if isinstance(step, Read | Write)):
        if place.storage in distances and place.reach and not (place.mask or place.operands):
            *rows, column = place.subscripts
            if column.coefficient(counter) > 0 and counter not in variables_of(rows):
                groups[place.storage, *(e.terms for e in place.element)].append(place)
    return list(groups.values())


def _leading(group: Sequence[Place], counters: Sequence[str]) -> Iterator[Place]:
    """One for each line that the group comes to in an iteration, and that it had not in the row before."""
    paces = [_pace(e, counters[:-1]) for e in group[0].element[:-1]]
    rows: dict[tuple[int, ...], list[Place]] = defaultdict(list)
    for place in group:
        rows[tuple([e.constant for e in place.element[:-1]])].append(place)
    for row, places in rows.items():
        behind = (tuple([at + pace * (k == n) for n, at in enumerate(row)]) for k, pace in enumerate(paces))
        if not any(other != row and other in rows for other in behind):
            first = min(places, key=lambda place: place.element[-1].constant)
            *outer, column = first.subscripts
            for offset in range(0, column.coefficient(counters[-1]), max(LINE // _element_bytes(first), 1)):
                yield first._replace(subscripts=(*outer, column + offset))


def _counters(loop: For) -> list[str]:
    return [dimension.counter for dimension in loop.dimensions]


def prefetch(
    code: Sequence[Instruction], distances: Mapping[Buffer | Array, int], around: Sequence[str] = ()
) -> None:
    """Of several loops that walk the same row, the one with the most work asks for a later row."""
    passes: dict[Hashable, list[tuple[For, list[Place]]]] = defaultdict(list)
    for step in code:
        if isinstance(step, If):
            prefetch(step.body, distances, around)
        elif isinstance(step, For) and any(isinstance(inner, For) for inner in walk(step.body)):
            prefetch(step.body, distances, [*around, *_counters(step)])
        elif isinstance(step, For):
            for group in _streams(step, distances):
                row = tuple([e.terms for e in group[0].element[:-1]]) if around else step
                passes[group[0].storage, row].append((step, group))
    for own in passes.values():
        loop, group = max(own, key=lambda each: len(each[0].body))
        counters = [*around, *_counters(loop)]
        moving = around if len(own) > 1 else counters
        loop.body[:0] = [
            Fetch(place, *ahead)
            for place in _leading(group, counters)
            if (ahead := _ahead(place, moving, distances[place.storage]))
        ]
