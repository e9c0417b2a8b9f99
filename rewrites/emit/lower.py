"""From a proved schedule to instructions: the code of each statement, in the loops that scan it."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from eggfuse.check.proof import Proof
from eggfuse.check.scan import check_scan
from eggfuse.emit.code import (
    Allocate,
    Array,
    Compute,
    Dimension,
    Export,
    For,
    If,
    Instruction,
    Operand,
    Place,
    Read,
    Reduce,
    Release,
    Temp,
    Unprintable,
    Write,
)
from eggfuse.emit.made import result_of
from eggfuse.emit.partials import Partials
from eggfuse.emit.scanner import scan
from eggfuse.emit.vectors.totals import combined
from eggfuse.frontend.ir import AccessForm, Op, Value
from eggfuse.model.affine import ZERO, Affine, constant, counters_of, variables_of
from eggfuse.model.bounds import Range
from eggfuse.model.inverse import counters
from eggfuse.model.memory import Access, Buffer, Origin
from eggfuse.model.plan import Fold
from eggfuse.model.reductions import reductions_of
from eggfuse.model.scan import Guard, Piece, Pieces, Scan, Visit
from eggfuse.model.schedule import Band, Loop, Node, Paths, depth_of, loops_in, statements_of
from eggfuse.model.statement import COPY, Combine, Move, Part, PartKey, Reuse, Statement, serial_kind
from eggfuse.model.steps import whole_memref
from eggfuse.model.totals import Totals, own_totals


class _Context(NamedTuple):
    paths: Paths
    fixed: Mapping[str, Affine]  # the variables of unrolled loops
    serial_kind: str  # what a copy's loops become


def _dimension(loop: Loop, context: _Context, counter: str, span: Range) -> Dimension:
    """With the start and step of the input, unless its iterations were renumbered."""
    statement, band = next(iter(loop.bands.items()))
    axis = statement.axes[band.axis]
    if band.time != Band.along(band.axis).time:
        return Dimension(counter, axis.name, span, ZERO, 1 if band.radix else band.unit)
    outer = counters(statement.shape.domain, context.paths[statement][:-1])
    start = axis.header.start.substitute(outer).substitute(context.fixed)
    if counters_of([start]):
        return Dimension(counter, axis.name, span)
    return Dimension(counter, axis.name, span, start, axis.header.step, axis.header.stride)


def _node(step: Visit | Pieces) -> Node:
    return step.statement if isinstance(step, Visit) else step.loop


class Lowering:
    def __init__(self, proof: Proof, arrays: Mapping[Buffer, Array]) -> None:
        """`arrays` has the new storage that outlives any one loop."""
        self._proof = proof
        self._folds = proof.plan.folds
        self._arrays = dict(arrays)
        self._left_out = {start.copy for start in proof.plan.borrowed}
        self._partials: dict[Buffer, Partials] = {}  # of the loop that is being lowered
        self._in_lanes: Container[Statement] = ()  # those of the node that is, inside a vector loop
        kinds = {axis.header.kind for statement in proof.plan.program.statements for axis in statement.axes}
        affine = any(kind.startswith("affine.") for kind in kinds)
        self._top = _Context({}, {}, "affine.for" if affine else "scf.for")

    def lower(self, node: Node) -> list[Instruction]:
        """Raises `Violation` if the loops that are found for it do not run what was proved."""
        self._in_lanes = {
            statement for loop, _ in loops_in([node]) if loop.vector for statement in loop.bands
        }
        scans = scan([node])
        check_scan([node], scans)
        return self._code(scans, self._top)

    def _code(self, scans: Sequence[Scan], context: _Context) -> list[Instruction]:
        code: list[Instruction] = []
        for step in scans:
            if isinstance(step, Guard):
                code.append(If(step.constraints, self._code(step.body, context)))
            elif all(s.top in self._left_out for s in statements_of(_node(step))):
                continue
            elif isinstance(step, Visit):
                placed = {name: e.substitute(context.fixed) for name, e in step.counters.items()}
                code += self._statement(step.statement, {**context.fixed, **placed})
            else:
                code += self._loop(step.loop, step.pieces, context)
        return code

    def _loop(self, loop: Loop, pieces: Sequence[Piece], outer: _Context) -> list[Instruction]:
        paths = loop.enter(outer.paths)
        depth = depth_of(paths) - 1
        name, kind = f"t{depth}", outer.serial_kind if loop.kind == COPY else loop.kind
        context = _Context(paths, outer.fixed, serial_kind(kind))
        attributes, origins = self._proof.attributes.get(loop, ()), [axis.op for axis in loop.axes()]
        code: list[Instruction] = []
        for times, scans, unrolled in pieces:
            if isinstance(times, Range) and not unrolled:
                with self._own_totals({} if depth else own_totals(loop), times, context, code) as body:
                    body += self._body(loop, scans, context)
                    dimensions = [_dimension(loop, context, name, times)]
                    code.append(_merged(loop, For(kind, dimensions, body, attributes, origins, loop.vector)))
                continue
            for time in times.values() if isinstance(times, Range) else [times]:
                code += self._body(loop, scans, context._replace(fixed={**context.fixed, name: time}))
        return code

    @contextmanager
    def _own_totals(
        self, totals: Mapping[Buffer, Totals], iterations: Range, context: _Context, code: list[Instruction]
    ) -> Iterator[list[Instruction]]:
        """Around the loop that is added to `code`. Gives what each of its iterations starts with."""
        own = {buffer: Partials(each, iterations, context.serial_kind) for buffer, each in totals.items()}
        self._partials |= own
        code += [Allocate(copies.array) for copies in own.values()]
        yield [step for copies in own.values() for step in copies.start()]
        for buffer, copies in own.items():
            del self._partials[buffer]
            code += [
                copies.finish(partial(self._place, totals[buffer].store, operands={})),
                Release(copies.array),
            ]

    def _body(self, loop: Loop, scans: Sequence[Scan], context: _Context) -> list[Instruction]:
        depth = depth_of(context.paths)
        folds = ((b, self._folds.get(b)) for statement in loop.bands for b in statement.buffers)
        folded = {buffer: fold for buffer, fold in folds if fold and fold.depth == depth}
        arrays = {buffer: Array(buffer, fold.extents) for buffer, fold in folded.items()}
        self._arrays.update(arrays)
        return [*map(Allocate, arrays.values()), *self._code(scans, context), *map(Release, arrays.values())]

    def _statement(self, statement: Statement, values: Mapping[str, Affine]) -> list[Instruction]:
        code: list[Instruction] = []
        results: dict[PartKey, Operand] = {}
        combiners = reductions_of(statement)
        reordered = [
            op
            for buffer, op in combiners.items()
            if buffer in self._partials or (statement in self._in_lanes and "overflowFlags" in op.attributes)
        ]
        for part in statement.parts:
            operands = self._part(
                part, values, results, code, combiners, reordered, statement in self._in_lanes
            )
            if part.result:
                results[part.key] = operands.get(part.result, part.result)
        if not statement.axes:
            code += [Export(value, operands[value]) for value in statement.top.results if value in operands]
        return code

    def _part(
        self,
        part: Part,
        values: Mapping[str, Affine],
        results: Mapping[PartKey, Operand],
        code: list[Instruction],
        combiners: Mapping[Buffer, Op],
        reordered: Container[Op],
        in_lanes: bool,
    ) -> dict[Value, Operand]:
        """`reordered` are the combiners that may meet other totals than in the input."""
        operands: dict[Value, Operand] = {value: index.substitute(values) for value, index in part.indices}
        for step in part.steps:
            if isinstance(step, Move):
                place = self._place(step.access, values, operands, in_lanes)
                if combiner := combiners.get(step.access.buffer):
                    place = place._replace(combiner=combiner)
                if step.access.write:
                    code.append(Write(operands.get(step.value, step.value), place))
                else:
                    result = operands[step.value] = Temp(step.value.name)
                    code.append(Read(result, place))
            elif isinstance(step, Reuse):
                operands[step.value] = results[step.key]
            elif isinstance(step, Combine):
                total = self._place(step.access, values, operands)
                value = operands.get(step.value, step.value)
                code.append(Reduce(value, total, step.terminator, step.position))
            elif (op := step.ops[0]) in reordered and (type := op.results[0].type):
                first, second = (operands.get(value, value) for value in op.operands)
                code.append(plain := combined(op, first, second, type))
                operands[op.results[0]] = result_of(plain)
            else:
                inputs = {value: operands.get(value, value) for value in step.inputs}
                defined = {value: Temp(value.name) for op in step.ops for value in op.results}
                operands.update(defined)
                code.append(Compute(step.ops, inputs, defined, step.pure))
        return operands

    def _place(
        self,
        access: Access,
        values: Mapping[str, Affine],
        operands: Mapping[Value, Operand],
        in_lanes: bool = False,
    ) -> Place:
        assert access.type is not None
        if copies := self._partials.get(access.buffer):
            return copies.place(values)
        buffer, op = access.buffer, access.op if access.memref else None
        lanes = {name: ZERO for name in access.pattern.variables if name[0] == "e"}
        at = {**values, **lanes} if lanes else values
        index = tuple([e.substitute(at) for e in access.pattern.index if e])
        if array := self._arrays.get(buffer):
            index = _in_fold(index, self._folds.get(buffer), values)
            return Place(array, index, access.type, array, index, None, op)
        assert access.memref is not None
        if in_lanes and (whole := _dense_source(access, self._proof.plan.program.exceeded)):
            return Place(buffer.first or buffer, index, access.type, whole, index, whole.type, op)
        same = access.subscripts == access.pattern.index
        subscripts = index if same else tuple([e.substitute(values) for e in access.subscripts])
        form, given = access.op.form, None
        if isinstance(form, AccessForm) and not access.op.name.startswith("affine."):
            given = tuple([operands.get(value, value) for value in form.index.operands])
        memref = operands.get(access.memref, access.memref)
        return Place(
            buffer.first or buffer, index, access.type, memref, subscripts, access.memref.type, op, given
        )


def _dense_source(access: Access, exceeded: Container[Origin]) -> Value | None:
    """The whole of a buffer that is seen through a view whose rows are no vectors, such as one channel."""
    view, whole = access.memref and access.memref.type, whole_memref(access.buffer)
    if not (view and view.strides and view.shape and whole and whole.type) or whole.type.layout:
        return None
    if view.strides[-1] == 1 and not (view.layout and view.shape[-1] == 1):
        return None
    buffer = access.buffer
    known = buffer.steady and not buffer.distinct and None not in access.pattern.index
    inside = buffer.origin not in exceeded and view.space == whole.type.space
    return whole if known and inside and access.type == whole.type.element else None


def _in_fold(
    index: tuple[Affine, ...], fold: Fold | None, values: Mapping[str, Affine]
) -> tuple[Affine, ...]:
    if fold is None:
        return index
    folded = []
    for k, (subscript, base, size) in enumerate(zip(index, fold.base, fold.extents, strict=True)):
        offset = (subscript - base.substitute(values)) // fold.strides[k]
        if size == constant(1):
            offset = ZERO
        elif k == fold.window:
            offset %= size.constant
        folded.append(offset)
    return tuple(folded)


def _merged(loop: Loop, outer: For) -> For:
    """With its only child as further dimensions, if the schedule asks for that."""
    if not loop.merged:
        return outer
    child = outer.body[0] if len(outer.body) == 1 else None
    if isinstance(child, For) and child.kind == outer.kind:
        bounds = [e for d in child.dimensions for e in (*d.range.lower, *d.range.upper, d.start)]
        if outer.dimensions[0].counter not in variables_of(bounds):
            dimensions, origins = outer.dimensions + child.dimensions, outer.origins + child.origins
            return For(outer.kind, dimensions, child.body, outer.attributes, origins)
    if outer.attributes or any(axis.header.reduces for axis in loop.axes()):
        raise Unprintable("the dimensions of a loop cannot stay together")
    return outer
