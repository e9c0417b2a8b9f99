"""Computing producers inside the tiles of their consumers.

The outermost loops of some nests are cut into tiles. Each tile gets its own copy of the temporaries, and
computes every element of them that it needs, so no tile waits for another. Of a parallel loop, only the loop
over tiles stays parallel:

    parallel i: t[i] = f(x[i])          parallel s: for r in -1..32: t[s][r] = f(x[32 * s + r])
    parallel i: y[i] = t[i-1] + t[i+1]  parallel s: for r in 0..31: y[32 * s + r] = t[s][r-1] + t[s][r+1]
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from eggfuse.analysis.dependences import Dependence, Dependences
from eggfuse.analysis.distances import distance
from eggfuse.frontend.ir import Op
from eggfuse.model.affine import Affine, Interval, constant, counters_of, numbered, variable
from eggfuse.model.bounds import Range, hull
from eggfuse.model.memory import Access, Buffer, new_cells, pattern
from eggfuse.model.program import Program
from eggfuse.model.schedule import Band
from eggfuse.model.statement import PARALLEL, Axis, Header, Statement, serial_kind
from eggfuse.variants.boxes import Span, followed, range_of, substitution
from eggfuse.variants.reordering import has_effects

BORDER = 8  # rows at most

Margins = Mapping[Op, tuple[int, int]]  # along one axis, what each nest adds before and after a tile


def _distance(edge: Dependence, axis: int) -> Interval:
    return distance([edge], dict.fromkeys((edge.source, edge.sink), (Band.along(axis),)))


def _border(statement: Statement, axis: int) -> Span | None:
    """Its range, if that is just a few rows, such as those that pad an image."""
    span = range_of(statement, axis)
    return span if span and span[1] - span[0] < BORDER else None


def _offsets(statement: Statement, subscript: Affine | None, axis: int) -> Span | None:
    """The least and the most by which it exceeds that counter, if it is in step with it or in a border."""
    if subscript is None:
        return None
    if followed(subscript) == axis:
        return subscript.constant, subscript.constant
    name, span = f"i{axis}", _border(statement, axis)
    if not (span and subscript.variables() <= {name}):
        return None
    least, most = (subscript - variable(name)).interval({name: span})
    return (int(least), int(most)) if max(-least, most) <= 2 * BORDER else None


def _dimension(buffer: Buffer, accessors: Sequence[Statement], axis: int) -> int | None:
    """The one whose subscript is always that counter plus a constant, except in borders."""
    indices = [(s, access.pattern.index) for s in accessors for access in s.accesses_to(buffer)]
    for k in range(len(buffer.extents)):
        in_step = any(followed(index[k]) == axis for _, index in indices)
        if in_step and all(_offsets(statement, index[k], axis) for statement, index in indices):
            return k
    return None


def with_borders_in_place(program: Program) -> list[Statement]:
    """A nest that fills a border counts the rows that it writes, so it lands in the tile beside them."""
    sizes = Counter(statement.top for statement in program.statements)

    def moved(statement: Statement) -> Statement:
        rows = {a.pattern.index[0] for a in statement.accesses if a.write and a.pattern.index}
        row = rows.pop() if len(rows) == 1 and sizes[statement.top] == 1 and statement.axes else None
        if not (row and followed(row) == 0 and row.constant > BORDER and (span := _border(statement, 0))):
            return statement
        first, *others = statement.axes
        if statement.shape.affine_only or first.header.step != 1 or any(map(_has_counters, others)):
            return statement
        lower, upper = ((constant(end + row.constant),) for end in span)
        axis = replace(first, header=first.header._replace(lower=lower, upper=upper))
        change = substitution({"i0": variable("i0") - row.constant}, {})
        return statement.running([part.map_expressions(change) for part in statement.parts], (axis, *others))

    return list(map(moved, program.statements))


def _has_counters(axis: Axis) -> bool:
    header = axis.header
    return header.pinned or bool(counters_of((*header.lower, *header.upper, header.start)))


def _is_in(statement: Statement, nests: Collection[Op]) -> bool:
    """What starts or ends a loop's results stays outside the tiles."""
    return bool(statement.axes) and statement.top in nests


def tileable(program: Program, dependences: Dependences, rank: int) -> set[Op]:
    """The nests whose `rank` outermost loops can be cut into tiles."""

    def allows(statement: Statement) -> bool:
        headers = statement.shape.domain.headers[:rank]
        if len(headers) < rank or statement.shape.affine_only or statement.pinned:
            return False
        if any(
            len(h.lower) + len(h.upper) > 2 or h.step != 1 or counters_of(h.lower + h.upper) for h in headers
        ):
            return False
        keeps_order = rank == 1 or all(header.kind in PARALLEL for header in headers)
        return keeps_order or not has_effects(statement, dependences.overlaps)

    looping = [statement for statement in program.statements if statement.axes]
    nests = {s.top for s in looping} - {s.top for s in looping if not allows(s)}
    for edge in dependences.edges:
        source, sink = edge.source, edge.sink
        if rank > 1 and source.top is sink.top and _is_in(source, nests) and sink.axes and edge.relation:
            level = all(_distance(edge, axis) == (0, 0) for axis in range(1, rank))
            if source.axes[:rank] != sink.axes[:rank] or not level:
                nests.remove(source.top)
    return nests


def private_buffers(
    program: Program, dependences: Dependences, wanted: Collection[Buffer], nests: Collection[Op], rank: int
) -> set[Buffer]:
    """Of `wanted`, those that only `nests` touch, in step with their loops, and whose writers can repeat."""
    private = {
        buffer
        for buffer in wanted
        if all(_is_in(s, nests) and not s.parts[-1].added for s in program.accessors[buffer])
        if all(_dimension(buffer, program.accessors[buffer], axis) is not None for axis in range(rank))
    }
    for edge in dependences.edges:
        within_a_nest = edge.source.top is edge.sink.top
        if edge.buffers and edge.buffers[0] in private and within_a_nest and _distance(edge, 0) != (0, 0):
            private.remove(edge.buffers[0])
    effects = {s.top for s in program.statements if s.top in nests and has_effects(s, dependences.overlaps)}
    written = [(s.top, buffer) for s in program.statements for buffer, slot in s.slots if slot.written]
    while True:
        once = effects | {top for top, buffer in written if buffer not in private}
        shared = private & {buffer for top, buffer in written if top in once and top not in program.frees}
        if not shared:
            return private
        private -= shared


def margins(
    program: Program, dependences: Dependences, private: Collection[Buffer], nests: Collection[Op], axis: int
) -> Margins:
    """The least that let every nest find what it reads of `private` in its own tile.

    Those of `nests` that depend on them are cut as well, with no margins, so that they can share the tiles.
    """
    found = {s.top: (0, 0) for buffer in private for s in program.accessors[buffer]}
    for edge in dependences.edges:
        follows = edge.relation and _is_in(edge.source, found) and _is_in(edge.sink, nests)
        if follows and _distance(edge, 0) == (0, 0):
            found[edge.sink.top] = (0, 0)
    for statement in reversed(program.statements):
        for edge in dependences.leaving.get(statement, ()):
            if edge.flows_through(private):
                (least, most), (before, after) = _distance(edge, axis), found[edge.sink.top]
                own = found[statement.top]
                found[statement.top] = (max(own[0], before + int(most)), max(own[1], after - int(least)))
    return found


class Side(NamedTuple):
    """How one axis is cut."""

    size: int
    margins: Margins


def tiled(program: Program, private: Collection[Buffer], sides: Sequence[Side]) -> list[Statement] | None:
    """None if the ranges of the nests cannot be compared."""
    nests = [statement for statement in program.statements if _is_in(statement, sides[0].margins)]
    tiles = []
    for k, side in enumerate(sides):
        span = hull([Range(s.axes[k].header.lower, s.axes[k].header.upper) for s in nests])
        if span is None:
            return None
        tiles.append((span.lower[0] // side.size, span.upper[0] // side.size))
    tiler = _Tiler(sides, tiles, depth=max(len(statement.axes) for statement in nests))
    for buffer, accessors in program.accessors.items():
        if buffer in private:
            tiler.privatize(buffer, accessors)
    return [tiler.tile(s) if _is_in(s, sides[0].margins) else s for s in program.statements]


class _Tiler:
    """The counters of the tiles come first. Those of the tiled axes then count from the start of a tile."""

    def __init__(self, sides: Sequence[Side], tiles: Sequence[tuple[Affine, Affine]], depth: int) -> None:
        self._sides, self._tiles = sides, tiles  # the first and the last tile along each axis
        self._starts = [variable(f"i{k}") * side.size for k, side in enumerate(sides)]
        counters = {f"i{k}": variable(f"i{k + len(sides)}") for k in range(depth)}
        for k, start in enumerate(self._starts):
            counters[f"i{k}"] += start
        self._renamed = substitution(counters, {})
        self._axes: dict[Axis, tuple[Axis, ...]] = {}  # statements that shared a loop still do
        self._copies: dict[Buffer, tuple[Buffer, dict[int, Affine]]] = {}  # with where a tile's part starts

    def privatize(self, buffer: Buffer, accessors: Sequence[Statement]) -> None:
        extents, corner = list(buffer.extents), {}
        for axis, side in enumerate(self._sides):
            dimension = _dimension(buffer, accessors, axis) or 0
            reach: list[int] = []
            for statement in accessors:
                before, after = side.margins[statement.top]
                for access in statement.accesses_to(buffer):
                    if offsets := _offsets(statement, access.pattern.index[dimension], axis):
                        reach += offsets[0] - before, offsets[1] + after
            extents[dimension] = constant(side.size + max(reach) - min(reach))
            corner[dimension] = self._starts[axis] + min(reach)
        counts = [last - first + 1 for first, last in self._tiles]
        self._copies[buffer] = new_cells(buffer.name, buffer.element, (*counts, *extents)), corner

    def tile(self, statement: Statement) -> Statement:
        rank = len(self._sides)
        for k, axis in enumerate(statement.axes):
            if axis not in self._axes:
                self._axes[axis] = self._split(axis, k, statement.top) if k < rank else (self._moved(axis),)
        axes = [self._axes[axis][0] for axis in statement.axes[:rank]]
        axes += [self._axes[axis][-1] for axis in statement.axes]
        parts = [
            part.map_expressions(self._renamed).map_accesses(self._redirected) for part in statement.parts
        ]
        return statement.running(parts, tuple(axes))

    def _split(self, axis: Axis, k: int, top: Op) -> tuple[Axis, Axis]:
        header, start, (first, last) = axis.header, self._starts[k], self._tiles[k]
        size, (before, after) = self._sides[k].size, self._sides[k].margins[top]
        lower = constant(-before), header.lower[0] - start
        upper = constant(size - 1 + after), header.upper[0] - start
        tiles = Axis(Header(header.kind, (first,), (last,), leads=True), axis.op, "%strip")
        return tiles, replace(axis, header=Header(serial_kind(header.kind), lower, upper))

    def _moved(self, axis: Axis) -> Axis:
        lower, upper = (tuple(map(self._renamed, side)) for side in (axis.header.lower, axis.header.upper))
        header = axis.header._replace(lower=lower, upper=upper, start=self._renamed(axis.header.start))
        return replace(axis, header=header)

    def _redirected(self, access: Access) -> Access:
        if access.buffer not in self._copies:
            return access
        (buffer, corner), old = self._copies[access.buffer], access.pattern
        tile = [i - first for i, (first, _) in zip(numbered("i", len(self._tiles)), self._tiles, strict=True)]
        index = [e - corner[k] if e and k in corner else e for k, e in enumerate(old.index)]
        return access._replace(
            buffer=buffer, pattern=pattern((*tile, *index), old.where, old.write, old.certain)
        )
