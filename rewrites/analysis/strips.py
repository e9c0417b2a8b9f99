"""Overlapping strips, for stencils that cannot simply run one a few iterations behind the other.

A parallel loop would race, and a lone innermost loop would no longer vectorize. Their outermost loop is cut
into strips instead, and of a parallel one, only the loop over strips stays parallel.
Each strip gets its own copy of the temporaries, and computes every row of them that it needs, so no strip
waits for another:

    parallel i: t[i] = f(x[i])          parallel s: for r in -1..32: t[s][r] = f(x[32 * s + r])
    parallel i: y[i] = t[i-1] + t[i+1]  parallel s: for r in 0..31: y[32 * s + r] = t[s][r-1] + t[s][r+1]
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from eggfuse.analysis.dependences import Dependence, Dependences
from eggfuse.analysis.distances import distance
from eggfuse.frontend.ir import Op
from eggfuse.model.affine import Interval, constant, variable
from eggfuse.model.bounds import Range, hull
from eggfuse.model.memory import Access, Buffer, new_cells, pattern
from eggfuse.model.plan import Margins
from eggfuse.model.program import Program
from eggfuse.model.schedule import Band
from eggfuse.model.statement import COPY, Axis, Header, Statement, serial_kind


def row_distance(edge: Dependence) -> Interval:
    return distance([edge], {statement: (Band.along(0),) for statement in (edge.source, edge.sink)})


def _row_dimension(buffer: Buffer, accessors: Sequence[Statement]) -> int | None:
    """The one whose subscript is always the outermost counter plus a constant."""
    indices = [access.pattern.index for statement in accessors for access in statement.accesses_to(buffer)]
    row = variable("i0").terms
    for dimension, subscripts in enumerate(zip(*indices, strict=True)):
        if all(subscript and subscript.terms == row for subscript in subscripts):
            return dimension
    return None


def cuttable(program: Program) -> Iterator[set[Op]]:
    """The parallel nests, and the single loops. What starts or ends a loop's results stays outside strips."""

    def is_plain(statement: Statement) -> bool:
        headers = statement.shape.domain.headers
        free = not statement.shape.affine_only and not any(h.pinned for h in headers)
        return free and len(headers[0].lower) == len(headers[0].upper) == headers[0].step == 1

    def is_single(statement: Statement) -> bool:
        return len(statement.axes) == 1 and statement.axes[0].header.kind != COPY

    looping = [statement for statement in program.statements if statement.axes]
    for belongs in (attrgetter("parallel"), is_single):
        yield {s.top for s in looping} - {s.top for s in looping if not (belongs(s) and is_plain(s))}


def is_cut(statement: Statement, extra: Collection[Op]) -> bool:
    return bool(statement.axes) and statement.top in extra


def repeatable(statement: Statement, private: Collection[Buffer]) -> bool:
    """Whether running an instance in two strips has no effect outside them."""
    return all(access.buffer in private for access in statement.accesses if access.write)


def private_buffers(program: Program, edges: Sequence[Dependence], nests: Collection[Op]) -> set[Buffer]:
    """Temporaries that only `nests` touch, row by row, and whose writers write nothing else."""
    private = {
        buffer
        for buffer, accessors in program.accessors.items()
        if buffer in program.temporaries and all(is_cut(s, nests) for s in accessors)
        if _row_dimension(buffer, accessors) is not None
    }
    for edge in edges:
        within_a_nest = edge.source.top is edge.sink.top
        if edge.buffers and edge.buffers[0] in private and within_a_nest and row_distance(edge) != (0, 0):
            private.remove(edge.buffers[0])
    while True:
        once = {statement.top for statement in program.statements if not repeatable(statement, private)}
        shared = private & {
            a.buffer for s in program.statements if s.top in once for a in s.accesses if a.write
        }
        if not shared:
            return private
        private -= shared


def margins(
    program: Program, dependences: Dependences, private: Collection[Buffer], nests: Collection[Op]
) -> Margins:
    """The least that let every nest find what it reads of `private` in its own strip.

    Those of `nests` that depend on them are cut as well, with no margins, so that they can share the strips.
    """
    found = {s.top: (0, 0) for buffer in private for s in program.accessors[buffer]}
    for edge in dependences.edges:
        follows = edge.relation and is_cut(edge.source, found) and is_cut(edge.sink, nests)
        if follows and row_distance(edge) == (0, 0):
            found[edge.sink.top] = (0, 0)
    for statement in reversed(program.statements):
        for edge in dependences.leaving.get(statement, ()):
            if edge.flows_through(private):
                (least, most), (before, after) = row_distance(edge), found[edge.sink.top]
                own = found[statement.top]
                found[statement.top] = (max(own[0], before + int(most)), max(own[1], after - int(least)))
    return found


def cut(program: Program, private: Collection[Buffer], extra: Margins, rows: int) -> Program | None:
    """None if the nests' ranges cannot be compared."""
    nests = [statement for statement in program.statements if is_cut(statement, extra)]
    span = hull([Range(s.axes[0].header.lower, s.axes[0].header.upper) for s in nests])
    if span is None:
        return None
    cutter = _Cutter(span, extra, rows, depth=max(len(statement.axes) for statement in nests))
    for buffer, accessors in program.accessors.items():
        if buffer in private:
            cutter.privatize(buffer, accessors)
    return replace(program, statements=[cutter.cut(s) if is_cut(s, extra) else s for s in program.statements])


class _Copy(NamedTuple):
    """A temporary with a leading dimension for the strips."""

    buffer: Buffer
    dimension: int  # of the original, that holds the rows
    first_row: int  # counted from the start of the strip


class _Cutter:
    """Counter `i0` becomes the strip, `i1` the row in it, and the others move up by one."""

    def __init__(self, span: Range, extra: Margins, rows: int, depth: int) -> None:
        self._extra, self._rows = extra, rows
        self._first, self._last = span.lower[0] // rows, span.upper[0] // rows
        self._start = variable("i0") * rows
        self._counters = {f"i{k}": variable(f"i{k + 1}") for k in range(depth)}
        self._counters["i0"] += self._start
        self._axes: dict[Axis, tuple[Axis, ...]] = {}
        self._copies: dict[Buffer, _Copy] = {}

    def privatize(self, buffer: Buffer, accessors: Sequence[Statement]) -> None:
        row = _row_dimension(buffer, accessors) or 0
        reach: list[int] = []
        for statement in accessors:
            before, after = self._extra[statement.top]
            for access in statement.accesses_to(buffer):
                if subscript := access.pattern.index[row]:
                    reach += subscript.constant - before, subscript.constant + after
        extents = [self._last - self._first + 1, *buffer.extents]
        extents[1 + row] = constant(self._rows + max(reach) - min(reach))
        self._copies[buffer] = _Copy(new_cells(buffer.name, buffer.element, tuple(extents)), row, min(reach))

    def cut(self, statement: Statement) -> Statement:
        axes: list[Axis] = []
        for axis in statement.axes:
            if axis not in self._axes:  # statements that shared a loop still do
                self._axes[axis] = (self._renumbered(axis),) if axes else self._split(axis, statement.top)
            axes += self._axes[axis]
        parts = [
            part.map_expressions(lambda e: e.substitute(self._counters)).map_accesses(self._redirected)
            for part in statement.parts
        ]
        return statement.running(parts, tuple(axes))

    def _split(self, axis: Axis, top: Op) -> tuple[Axis, Axis]:
        header, (before, after) = axis.header, self._extra[top]
        strips = Header(header.kind, (self._first,), (self._last,))
        lower = constant(-before), header.lower[0] - self._start
        upper = constant(self._rows - 1 + after), header.upper[0] - self._start
        return Axis(strips, axis.op, "%strip"), replace(
            axis, header=Header(serial_kind(header.kind), lower, upper)
        )

    def _renumbered(self, axis: Axis) -> Axis:
        header = axis.header._replace(
            lower=tuple(bound.substitute(self._counters) for bound in axis.header.lower),
            upper=tuple(bound.substitute(self._counters) for bound in axis.header.upper),
            start=axis.header.start.substitute(self._counters),
        )
        return replace(axis, header=header)

    def _redirected(self, access: Access) -> Access:
        if access.buffer not in self._copies:
            return access
        (buffer, row, first_row), old = self._copies[access.buffer], access.pattern
        index = [e - self._start - first_row if e and k == row else e for k, e in enumerate(old.index)]
        touched = pattern((variable("i0") - self._first, *index), old.where, old.write, old.certain)
        return access._replace(buffer=buffer, pattern=touched)


def halo(extra: Margins) -> int:
    return max(map(sum, extra.values()), default=0)
