"""From a proved schedule to loops with bounds and guards."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from eggfuse.check.proof import Proof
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
from eggfuse.frontend.ir import AccessForm, Value
from eggfuse.model.affine import ZERO, Affine, constant, tightened, variable, variables_of
from eggfuse.model.bounds import Range, counters, extent, hull, implied, points, ranges, unstripped_time
from eggfuse.model.memory import Access, Buffer
from eggfuse.model.plan import Fold
from eggfuse.model.schedule import Band, Loop, Node, Path, Paths, statements_of, strip_loop
from eggfuse.model.statement import COPY, Combine, Domain, Move, Part, PartKey, Reuse, Statement, serial_kind

MOST_COPIES = 64  # iterations that are written out; a longer loop stays a loop


@dataclass(frozen=True)
class _Context:
    paths: Paths = field(default_factory=dict)
    known: tuple[Affine, ...] = ()  # constraints that hold here
    fixed: Mapping[str, Affine] = field(default_factory=dict)  # the variables of unrolled loops
    # The guards that each statement still needs, or None if it cannot run here.
    pending: Mapping[Statement, Sequence[Affine] | None] = field(default_factory=dict)
    serial_kind: str = "affine.for"  # what a copy's loops become
    # For the strips that are written as one loop around their body: its variable, by depth of the strip loop.
    hoisted: Mapping[int, Affine] = field(default_factory=dict)


class _Piece(NamedTuple):
    """Part of a loop's range."""

    range: Range
    facts: Sequence[Affine] = ()  # what else is known in it
    partial: Range | None = None  # the values of the whole axis, if these interleaved strips are cut short


def _pruned(span: Range, known: Sequence[Affine]) -> Range:
    """Without the bounds that another one makes redundant."""

    def tightest(bounds: Sequence[Affine], sign: int) -> tuple[Affine, ...]:
        kept: list[Affine] = []
        for bound in bounds:
            if not any(implied((other - bound) * sign, known) for other in kept):
                kept = [other for other in kept if not implied((bound - other) * sign, known)] + [bound]
        return tuple(kept)

    return Range(tightest(span.lower, 1), tightest(span.upper, -1))


def _bounding(index: Affine, span: Range) -> list[Affine]:
    return [index - e for e in span.lower] + [e - index for e in span.upper]


def _strip_pieces(band: Band, whole: Range, values: Range, counter: Affine) -> Iterator[_Piece]:
    """The strips that are full, and then the rest. `values` are those of the axis that they divide."""
    full, start = (values.upper[0] + 1) // band.block * band.gap, band.value(counter, ZERO)
    inside = points(band, start, values.lower, values.upper)
    # Guards and bounds are dropped only if they are spelled like a fact.
    begun = [start, -inside.lower[1]] if values.lower == (ZERO,) else []
    spare = values.upper[0] - start - (band.strip - 1) * band.gap
    yield _Piece(Range(whole.lower, (full - 1,)), [*begun, spare, inside.upper[1] - (band.strip - 1)])
    rest = Range((full, *whole.lower), whole.upper)
    yield _Piece(rest, begun, values) if band.gap > 1 else _Piece(rest, [*begun, -spare])


def _pieces(loop: Loop, paths: Paths, counter: Affine) -> Iterable[_Piece]:
    members, band = ranges(paths), next(iter(loop.bands.values()))
    whole = hull(members)
    assert whole is not None
    if band.strip:
        axes = ranges({s: (*path[:-1], path[-1].whole) for s, path in paths.items()})
        if band.point and len(axes) == len(members) == 1:
            value = unstripped_time(next(iter(paths.values())))
            return [_Piece(whole, _bounding(value, axes[0]))]
        if loop.peeled and (values := hull(axes)) and len(values.upper) == 1:
            return _strip_pieces(band, whole, values, counter)
    elif loop.peeled and all(len(r.lower) == len(r.upper) == 1 for r in members):
        first = max((r.lower[0] for r in members), key=lambda e: e.constant)
        last = min((r.upper[0] for r in members), key=lambda e: e.constant)
        before, after = Range(whole.lower, (first - 1, *whole.upper)), Range((last + 1, first), whole.upper)
        return map(_Piece, (before, Range((first,), (last,)), after))
    return [_Piece(whole)]


def _substituted(span: Range, values: Mapping[str, Affine]) -> Range:
    return Range(*(tuple([e.substitute(values) for e in side]) for side in span))


def _within(context: _Context, index: Affine, span: Range, facts: Iterable[Affine] = ()) -> _Context:
    """Where `index` lies in `span`, and `facts` hold."""
    known = [fact.substitute(context.fixed) for fact in facts] + _bounding(index, span)
    return replace(context, known=(*context.known, *map(tightened, known)))


def _dimension(loop: Loop, context: _Context, counter: str, span: Range) -> Dimension:
    """With the start and step of the input, unless its iterations were renumbered."""
    statement, band = next(iter(loop.bands.items()))
    axis = statement.axes[band.axis]
    header, path = axis.header, context.paths[statement]
    if band.strip:
        return Dimension(counter, axis.name, span, ZERO, 1 if band.point or band.gap > 1 else band.strip)
    start = header.start.substitute(counters(path[:-1])).substitute(context.fixed)
    if (band.scale, band.offset) != (1, 0) or any(name[0] == "i" for name in start.variables()):
        return Dimension(counter, axis.name, span)
    return Dimension(counter, axis.name, span, start, header.step, header.stride)


def _guards(context: _Context) -> dict[Statement, Sequence[Affine] | None]:
    """What is pending inside the innermost loop of `context`."""

    @cache
    def needed(domain: Domain, path: Path) -> list[Affine] | None:
        guards = [tightened(guard.substitute(context.fixed)) for guard in extent(domain, path)[1]]
        if any(implied(-guard - 1, context.known) for guard in guards):
            return None
        return [guard for guard in guards if not implied(guard, context.known)]

    pending: dict[Statement, Sequence[Affine] | None] = {}
    for statement, path in context.paths.items():
        earlier, own = context.pending.get(statement, ()), needed(statement.shape.domain, path)
        pending[statement] = None if earlier is None or own is None else list(dict.fromkeys([*earlier, *own]))
    return pending


class Lowering:
    def __init__(self, proof: Proof, arrays: Mapping[Buffer, Array]) -> None:
        """`arrays` has the new storage that outlives any one loop."""
        self._proof = proof
        self._folds = proof.plan.folds
        self._arrays = dict(arrays)
        kinds = {axis.header.kind for statement in proof.plan.program.statements for axis in statement.axes}
        affine = any(kind.startswith("affine.") for kind in kinds)
        self._top = _Context(serial_kind="affine.for" if affine else "scf.for")

    def lower(self, node: Node) -> list[Instruction]:
        return self._nodes([node], self._top)

    def _nodes(self, nodes: Sequence[Node], context: _Context, *, guard: bool = True) -> list[Instruction]:
        """Each behind the guards that all of its statements need."""
        code: list[Instruction] = []
        for node in nodes:
            own = [p for s in statements_of(node) if (p := context.pending.get(s, ())) is not None]
            if not own:
                continue
            shared = [c for c in own[0] if guard and all(c in other for other in own)]
            inner = context
            if shared:
                pending = {s: p and [c for c in p if c not in shared] for s, p in context.pending.items()}
                inner = replace(context, known=context.known + tuple(shared), pending=pending)
            lowered = self._loop(node, inner) if isinstance(node, Loop) else self._statement(node, inner)
            if not shared:
                code += lowered
            elif code and isinstance(code[-1], If) and code[-1].constraints == shared:
                code[-1].body += lowered
            else:
                code.append(If(shared, lowered))
        return code

    def _loop(self, loop: Loop, context: _Context) -> list[Instruction]:
        paths = loop.enter(context.paths)
        depth = len(next(iter(paths.values()))) - 1
        name = f"t{depth}"
        kind = context.serial_kind if loop.kind == COPY else loop.kind
        context = replace(context, paths=paths, serial_kind=serial_kind(kind))
        if point := context.hoisted.get(strip_loop(next(iter(paths.values())))):
            fixed = {**context.fixed, name: point}
            return self._body(loop, replace(context, fixed=fixed), depth)
        code: list[Instruction] = []
        for whole, facts, partial in _pieces(loop, paths, variable(name)):
            piece = _substituted(whole, context.fixed)
            span = _pruned(piece, context.known)
            trips = span.trips()
            straight = loop.unrolled or (loop.peeled and trips == 1 and not loop.parallel)
            if trips is not None and ((trips == 0 and loop.peeled) or (straight and trips <= MOST_COPIES)):
                for k in range(trips):
                    fixed = {**context.fixed, name: span.lower[0] + k}
                    code += self._body(loop, replace(context, fixed=fixed), depth)
                continue
            inner = _within(context, variable(name), piece, facts)
            body = (
                self._one_by_one(loop, inner, depth, partial) if partial else self._body(loop, inner, depth)
            )
            attributes, origins = self._proof.attributes.get(loop, ()), [axis.op for axis in loop.axes()]
            dimension = _dimension(loop, context, name, span)
            code.append(_merged(loop, For(kind, [dimension], body, attributes, origins)))
        return code

    def _one_by_one(self, loop: Loop, context: _Context, depth: int, values: Range) -> list[Instruction]:
        """The points of a strip that is cut short. The checker has proved that they can run in any order."""
        statement, band = next(iter(loop.bands.items()))
        name, strip, values = f"u{depth}", variable(f"t{depth}"), _substituted(values, context.fixed)
        span = points(band, band.value(strip, ZERO), *values)
        inner = _within(context, band.value(strip, variable(name)), values)
        body = self._body(loop, replace(inner, hoisted={**context.hoisted, depth: variable(name)}), depth)
        dimension = Dimension(name, statement.axes[band.axis].name, _pruned(span, context.known))
        return [For(context.serial_kind, [dimension], body, (), [axis.op for axis in loop.axes()])]

    def _body(self, loop: Loop, context: _Context, depth: int) -> list[Instruction]:
        folds = ((b, self._folds.get(b)) for statement in loop.bands for b in statement.buffers)
        folded = {buffer: fold for buffer, fold in folds if fold and fold.depth == depth + 1}
        arrays = {buffer: Array(buffer, fold.extents) for buffer, fold in folded.items()}
        self._arrays.update(arrays)
        body = self._nodes(loop.body, replace(context, pending=_guards(context)), guard=not loop.merged)
        return [*map(Allocate, arrays.values()), *body, *map(Release, arrays.values())]

    def _statement(self, statement: Statement, context: _Context) -> list[Instruction]:
        placed = counters(context.paths.get(statement, ()))
        values = {**context.fixed, **{name: e.substitute(context.fixed) for name, e in placed.items()}}
        code: list[Instruction] = []
        results: dict[PartKey, Operand] = {}
        for part in statement.parts:
            operands = self._part(part, values, results, code)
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
    ) -> dict[Value, Operand]:
        operands: dict[Value, Operand] = {value: index.substitute(values) for value, index in part.indices}
        for step in part.steps:
            if isinstance(step, Move):
                place = self._place(step.access, values, operands)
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
            else:
                inputs = {value: operands.get(value, value) for value in step.inputs}
                defined = {value: Temp(value.name) for op in step.ops for value in op.results}
                operands.update(defined)
                code.append(Compute(step.ops, inputs, defined, step.pure))
        return operands

    def _place(
        self, access: Access, values: Mapping[str, Affine], operands: Mapping[Value, Operand]
    ) -> Place:
        assert access.type is not None
        buffer, op = access.buffer, access.op if access.memref else None
        lanes = {name: ZERO for name in access.pattern.variables if name[0] == "e"}
        at = {**values, **lanes} if lanes else values
        index = tuple([e.substitute(at) for e in access.pattern.index if e])
        if array := self._arrays.get(buffer):
            index = _in_fold(index, self._folds.get(buffer), values)
            return Place(array, index, access.type, array, index, None, op)
        assert access.memref is not None
        same = access.subscripts == access.pattern.index
        subscripts = index if same else tuple([e.substitute(values) for e in access.subscripts])
        form, given = access.op.form, None
        if isinstance(form, AccessForm) and not access.op.name.startswith("affine."):
            given = tuple([operands.get(value, value) for value in form.index.operands])
        memref = operands.get(access.memref, access.memref)
        return Place(
            buffer.first or buffer, index, access.type, memref, subscripts, access.memref.type, op, given
        )


def _in_fold(
    index: tuple[Affine, ...], fold: Fold | None, values: Mapping[str, Affine]
) -> tuple[Affine, ...]:
    if fold is None:
        return index
    folded = []
    for k, (subscript, base, size) in enumerate(zip(index, fold.base, fold.extents, strict=True)):
        offset = subscript - base.substitute(values)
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
