"""`Prefetch`: an innermost loop asks for the lines that it will come to some way ahead.

for i:                                  for i:
  for j step 16:                  ->      for j step 16:
    .. a[i, j] .. a[i + 1, j] ..            prefetch a[min(i + 2, rows - 1), j]
                                            .. a[i, j] .. a[i + 1, j] ..
A processor finds such streams itself, but falls behind in a loop that does much with each line.
And while one loop over a row is busy with `exp`, memory is idle: that loop asks for what the others need.
So does a sum that keeps its order.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from eggfuse.emit.code import (
    Array,
    Compute,
    Fetch,
    For,
    If,
    Instruction,
    Place,
    Read,
    Write,
    carried_by,
    count,
    defined_by,
    walk,
)
from eggfuse.frontend.ir import Value
from eggfuse.model.affine import Affine, variable, variables_of
from eggfuse.model.memory import Buffer, size_in_bytes

LINE = 64  # bytes
UNKNOWN_EXTENT = 2048
MOST_HOSTED = 3  # streams that a scalar sum has the time to ask for
ROOM = 4  # a dimension is looked ahead along if it spans so many distances, since its end stops that
_SLOW_MATH = ("math.cos", "math.erf", "math.exp", "math.log", "math.pow", "math.sin", "math.tan")

_Distances: TypeAlias = Mapping[Buffer | Array, int]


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


def _streams(loop: For, distances: _Distances) -> list[list[Place]]:
    """The whole vectors that it moves along a row, in groups whose elements differ by constants."""
    counter, groups = loop.dimensions[-1].counter, defaultdict(list)
    # Prefetches stand first in the body, where a view that the body makes does not exist yet.
    views = [value for step in loop.body for value in defined_by(step)]
    for place in (s.place for s in loop.body if isinstance(s, Read | Write) and s.place.memref not in views):
        if place.storage in distances and place.reach and not (place.mask or place.operands):
            *rows, column = place.subscripts
            if column.coefficient(counter) > 0 and counter not in variables_of(rows):
                groups[place.storage, *(e.terms for e in place.element)].append(place)
    return list(groups.values())


def _lines(first: Place, places: Sequence[Place], step: int) -> list[int]:
    """How far beyond `first` the lines start that these vectors touch, short of the next iteration's."""
    per_line = max(LINE // _element_bytes(first), 1)
    spans = (((place.subscripts[-1] - first.subscripts[-1]).constant, place.width) for place in places)
    touched = (at for start, width in spans for at in range(max(start, 0), min(start + width, step)))
    return sorted({at - at % per_line for at in touched})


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
            for offset in _lines(first, places, column.coefficient(counters[-1])):
                yield first._replace(subscripts=(*outer, column + offset))


def _counters(loop: For) -> list[str]:
    return [dimension.counter for dimension in loop.dimensions]


class _Stream(NamedTuple):
    loops: tuple[For, ...]  # down to the one that walks it
    group: list[Place]

    @property
    def is_busy(self) -> bool:
        ops = (op for step in self.loops[-1].body if isinstance(step, Compute) for op in step.ops)
        return any(op.name.startswith(_SLOW_MATH) for op in ops)

    def can_address(self, place: Place) -> bool:
        """Whether its subscripts are in bounds there too."""
        own = self.group[0]
        static = isinstance(place.memref, Value) and place.view and None not in (place.view.shape or ())
        return (
            own.merged == place.merged
            and own.view == place.view
            and bool(static or own.memref is place.memref)
        )


def _in_nest(step: Instruction, distances: _Distances, around: tuple[For, ...] = ()) -> Iterator[_Stream]:
    if isinstance(step, For):
        around = (*around, step)
        yield from (
            _Stream(around, group) for group in _streams(step, distances) if not count(step.body, For)
        )
    for inner in step.body if isinstance(step, For | If) else ():
        yield from _in_nest(inner, distances, around)


def _from_busy_loop(streams: Sequence[_Stream], first: _Stream, distance: int) -> bool:
    """Ask in a busy loop for the rows that `first` comes to next. False if there is none that can."""
    wanted = first.group[0]
    hosts = [stream for stream in streams if stream.is_busy and stream.can_address(wanted)]
    if first.is_busy or not hosts:
        return False
    host = min(
        hosts, key=lambda s: (s.group[0].storage is not wanted.storage, count(s.loops[-1].body, Fetch))
    )
    counters = [name for loop in host.loops for name in _counters(loop)]
    shared = [name for loop in host.loops if loop in first.loops for name in _counters(loop)]
    if not (ahead := _ahead(host.group[0], shared, distance)):
        return False
    k, rows = ahead
    if streams.index(first) > streams.index(host):  # it has yet to come to the host's own rows
        rows -= _pace(host.group[0].subscripts[k], shared)
    places = (wanted._replace(subscripts=place.subscripts) for place in _leading(host.group, counters))
    host.loops[-1].body[:0] = [Fetch(place, k, rows) for place in places]
    return True


def _is_chain(loop: For) -> bool:
    """Whether it is a scalar sum, which waits for its last step and so has time to spare."""
    is_scalar = any(total.type.kind == "float" for total in carried_by(loop))
    return is_scalar and not (loop.parallel or loop.attributes or count(loop.body, For | If))


def _from_chain(chain: For, loop: For, group: Sequence[Place], around: Sequence[str], distance: int) -> bool:
    """Ask in `chain` for the later rows of what `loop` walks beside it. False if their shapes do not fit."""
    if len(loop.dimensions) > 1:  # the rows would follow a counter that `chain` does not have
        return False
    (host,), (own,), first = chain.dimensions, loop.dimensions, group[0]
    steps, vectors, shape = host.range.trips(), own.range.trips(), first.view and first.view.shape
    is_static = isinstance(first.memref, Value) and shape and None not in shape
    if not (steps and vectors and is_static and (ahead := _ahead(first, around, distance))):
        return False
    pace = round(vectors * first.subscripts[-1].coefficient(own.counter) / steps)
    rows = {place.subscripts[:-1]: place for place in reversed(list(_leading(group, [*around, own.counter])))}
    if len(rows) > 1 or ahead[0] == len(first.subscripts) - 1 or not 0 < pace * steps <= _extents(first)[-1]:
        return False
    column = (variable(host.counter) - host.range.lower[0]) * pace
    chain.body[:0] = [Fetch(place._replace(subscripts=(*row, column)), *ahead) for row, place in rows.items()]
    return True


def _from_own_loops(code: Sequence[Instruction], distances: _Distances, around: Sequence[str] = ()) -> None:
    """Of several loops that walk the same row, the one with the most work asks for a later row."""
    passes: dict[Hashable, list[tuple[For, list[Place]]]] = defaultdict(list)
    for step in code:
        if isinstance(step, If):
            _from_own_loops(step.body, distances, around)
        elif isinstance(step, For) and any(isinstance(inner, For) for inner in walk(step.body)):
            _from_own_loops(step.body, distances, [*around, *_counters(step)])
        elif isinstance(step, For):
            for group in _streams(step, distances):
                row = tuple([e.terms for e in group[0].element[:-1]]) if around else step
                passes[group[0].storage, row].append((step, group))
    chain = next((step for step in code if isinstance(step, For) and _is_chain(step)), None)
    for own in passes.values():
        loop, group = max(own, key=lambda each: len(each[0].body))
        counters = [*around, *_counters(loop)]
        distance = distances[group[0].storage]
        if chain and len(passes) <= MOST_HOSTED and _from_chain(chain, loop, group, around, distance):
            continue
        moving = around if len(own) > 1 else counters
        loop.body[:0] = [
            Fetch(place, *ahead)
            for place in _leading(group, counters)
            if (ahead := _ahead(place, moving, distance))
        ]


def prefetch(code: Sequence[Instruction], distances: _Distances) -> None:
    for nest in code:
        streams = list(_in_nest(nest, distances))
        firsts = {stream.group[0].storage: stream for stream in reversed(streams)}
        done = [
            storage
            for storage, first in firsts.items()
            if _from_busy_loop(streams, first, distances[storage])
        ]
        _from_own_loops([nest], {storage: far for storage, far in distances.items() if storage not in done})
