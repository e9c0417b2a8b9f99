"""Overlapping strips, which let parallel stencils use sliding windows.

The outermost loop of some parallel nests is cut into strips, and only the loop over strips stays parallel.
Each strip gets its own copy of the temporaries, and computes every row of them that it needs, so no strip
waits for another:

    parallel i: t[i] = f(x[i])          parallel s: for r in -1..32: t[s][r] = f(x[32 * s + r])
    parallel i: y[i] = t[i-1] + t[i+1]  parallel s: for r in 0..31: y[32 * s + r] = t[s][r-1] + t[s][r+1]
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from eggfuse.analysis.dependences import Dependence, Dependences
from eggfuse.analysis.distances import distance
from eggfuse.frontend.ir import Op
from eggfuse.model.affine import Affine, Interval, constant, variable
from eggfuse.model.bounds import Range, hull
from eggfuse.model.memory import Access, Buffer, Origin, Provenance, pattern
from eggfuse.model.program import Program
from eggfuse.model.schedule import Band
from eggfuse.model.statement import Axis, Header, Statement, serial_kind

Margins = Mapping[Op, tuple[int, int]]  # the rows that a nest adds before and after each strip


def row_distance(edge: Dependence) -> Interval:
    return distance([edge], {statement: (Band(0),) for statement in (edge.source, edge.sink)})


def _row_dimension(buffer: Buffer, accessors: Sequence[Statement]) -> int | None:
    """The one whose subscript is always the outermost counter plus a constant."""
    indices = [a.pattern.index for statement in accessors for a in statement.accesses if a.buffer is buffer]
    rows = variable("i0").terms
    return next(
        (k for k in range(len(buffer.extents)) if all(i[k] and i[k].terms == rows for i in indices)), None
    )  # type: ignore[union-attr]


def _cuttable(program: Program) -> set[Op]:
    def can_cut(statement: Statement) -> bool:
        headers = statement.shape.domain.headers
        plain = statement.parallel and not statement.shape.affine_only and not any(h.pinned for h in headers)
        return plain and len(headers[0].lower) == len(headers[0].upper) == headers[0].step == 1

    return {s.top for s in program.statements} - {s.top for s in program.statements if not can_cut(s)}


def repeatable(statement: Statement, private: Collection[Buffer]) -> bool:
    """Whether running an instance in two strips has no effect outside them."""
    return all(access.buffer in private for access in statement.accesses if access.write)


def private_buffers(program: Program, edges: Sequence[Dependence]) -> set[Buffer]:
    """Temporaries that only parallel nests touch, row by row, and whose writers write nothing else."""
    whole = _cuttable(program)
    private = {
        buffer
        for buffer, accessors in program.accessors.items()
        if buffer in program.temporaries and all(s.top in whole for s in accessors)
        if _row_dimension(buffer, accessors) is not None
    }
    for edge in edges:
        if (
            edge.buffers
            and edge.buffers[0] in private
            and edge.source.top is edge.sink.top
            and row_distance(edge) != (0, 0)
        ):
            private.discard(edge.buffers[0])
    while True:
        once = {statement.top for statement in program.statements if not repeatable(statement, private)}
        shared = {
            a.buffer for s in program.statements if s.top in once for a in s.accesses if a.write
        } & private
        if not shared:
            return private
        private -= shared


def margins(program: Program, dependences: Dependences, private: Collection[Buffer]) -> Margins:
    """The least that let every nest find what it reads of `private` in its own strip.

    Parallel nests that depend on those are cut as well, with no margins, so that they can share the strips.
    """
    found = {s.top: (0, 0) for buffer in private for s in program.accessors[buffer]}
    whole = _cuttable(program)
    for edge in dependences.edges:
        if (
            edge.relation
            and edge.source.top in found
            and edge.sink.top in whole
            and row_distance(edge) == (0, 0)
        ):
            found[edge.sink.top] = (0, 0)
    for statement in reversed(program.statements):
        for edge in dependences.leaving.get(statement, ()):
            if edge.buffers and edge.buffers[0] in private and edge.relation and edge.relation.flow:
                (least, most), (before, after) = row_distance(edge), found[edge.sink.top]
                own = found[statement.top]
                found[statement.top] = (max(own[0], before + int(most)), max(own[1], after - int(least)))
    return found


def cut(program: Program, private: Collection[Buffer], extra: Margins, rows: int) -> Program | None:
    """None if the nests' ranges cannot be compared."""
    nests = [statement for statement in program.statements if statement.top in extra]
    span = hull([Range(s.axes[0].header.lower, s.axes[0].header.upper) for s in nests])
    if span is None:
        return None
    first, last, start = span.lower[0] // rows, span.upper[0] // rows, variable("i0") * rows
    counters = {"i0": start + variable("i1")} | {
        f"i{k}": variable(f"i{k + 1}") for k in range(1, max(len(s.axes) for s in nests))
    }
    axes: dict[Axis, tuple[Axis, ...]] = {}
    copies: dict[Buffer, tuple[Buffer, int, int]] = {}

    def moved(bounds: tuple[Affine, ...]) -> tuple[Affine, ...]:
        return tuple(bound.substitute(counters) for bound in bounds)

    def new_axes(axis: Axis, outermost: bool) -> tuple[Axis, ...]:
        header = axis.header
        if not outermost:
            changed = header._replace(
                lower=moved(header.lower), upper=moved(header.upper), start=header.start.substitute(counters)
            )
            return (replace(axis, header=changed),)
        before, after = extra[next(s.top for s in nests if s.axes[0] is axis)]
        lower, upper = (
            (constant(-before), header.lower[0] - start),
            (constant(rows - 1 + after), header.upper[0] - start),
        )
        return Axis(Header(header.kind, (first,), (last,)), axis.op, "%strip"), replace(
            axis, header=Header(serial_kind(header.kind), lower, upper)
        )

    for buffer in (buffer for buffer in program.accessors if buffer in private):
        accessors = program.accessors[buffer]
        row = _row_dimension(buffer, accessors) or 0
        offsets = [
            (a.pattern.index[row].constant, *extra[s.top])
            for s in accessors
            for a in s.accesses
            if a.buffer is buffer
        ]  # type: ignore[union-attr]
        low = min(offset - before for offset, before, _ in offsets)
        height = rows + max(offset + after for offset, _, after in offsets) - low
        extents = (last - first + 1, *buffer.extents[:row], constant(height), *buffer.extents[row + 1 :])
        origin = Origin(buffer.name, Provenance.PRIVATE)
        copies[buffer] = Buffer(buffer.name, origin, buffer.element, extents, cell=True), row, low

    def privately(access: Access) -> Access:
        if access.buffer not in copies:
            return access
        (buffer, row, low), old = copies[access.buffer], access.pattern
        index = [e and (e - start - low if k == row else e) for k, e in enumerate(old.index)]
        touched = pattern((variable("i0") - first, *index), old.where, old.write, old.certain)
        return access._replace(buffer=buffer, pattern=touched)

    def in_strips(statement: Statement) -> Statement:
        for k, axis in enumerate(statement.axes):
            if axis not in axes:
                axes[axis] = new_axes(axis, k == 0)
        parts = tuple(part.substitute(counters).map_accesses(privately) for part in statement.parts)
        return Statement(
            statement.top,
            statement.order,
            tuple(a for axis in statement.axes for a in axes[axis]),
            parts,
            True,
        )

    return replace(program, statements=[in_strips(s) if s.top in extra else s for s in program.statements])


def halo(extra: Margins) -> int:
    return max(map(sum, extra.values()), default=0)
