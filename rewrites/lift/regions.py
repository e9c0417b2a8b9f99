"""A run of ops in one block as a program."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import takewhile

from eggfuse.analysis.lifetimes import defines, patterns_on
from eggfuse.frontend.ir import Block, LoopForm, Op, Value
from eggfuse.lift.drafts import Draft
from eggfuse.lift.nests import NestLifter
from eggfuse.lift.origins import Origins, ancestors
from eggfuse.lift.views import Views
from eggfuse.model.affine import ZERO, Affine, constant, variable
from eggfuse.model.memory import Access, Origin, Provenance, anywhere, pattern
from eggfuse.model.program import Assumptions, Parameter, Program
from eggfuse.model.statement import COPY, STRIDED, Axis, Header, Move, Run, Statement, Work

_COUNTER_NAMES = "ijklmn"


def on_device(op: Op, origins: Origins) -> bool:
    return any("launches" in origins.table[o.name].flags or "mapping" in o.attributes for o in ancestors(op))


def lift(
    ops: Sequence[Op],
    origins: Origins,
    added: Mapping[Op, Sequence[Value]],
    assumptions: Assumptions = Assumptions(),  # noqa: B008
    named: Mapping[str, Parameter] | None = None,
) -> Program:
    """`named` holds the parameters that `assumptions` speaks of."""
    views = Views(origins, named or {}, dict(assumptions.equal))
    statements: list[Statement] = []
    frees: dict[Op, Origin] = {}
    opaque: list[Op] = []
    for op in ops:
        behaviour = origins.table[op.name]
        views.indices.nest = None
        if not op.regions and (behaviour.movable or behaviour.flags in ({"allocates"}, {"aborts"})):
            drafts = [Draft((), [Run((op,), tuple(op.operands), (), True)], uses=set(op.operands))]
            drafts[0].traps = not behaviour.flags.isdisjoint(("traps", "aborts"))
        elif freed := _privately_freed(op, origins):
            frees[op] = freed
            continue
        elif op.name == COPY and behaviour.known and (copy := _copy(op, views, assumptions)):
            drafts = [copy]
        else:
            lifter = NestLifter(op, origins, views, added)
            drafts = lifter.lift()
            opaque += lifter.opaque
        for draft in drafts:
            statement = draft.finish(op, len(statements))
            if views.indices.parameters and (
                sources := views.indices.sources(statement.parameters()) - draft.uses
            ):
                draft.uses |= sources
                statement = draft.finish(op, len(statements))
            statements.append(statement)
    views.indices.nest = None
    for op in frees:  # freeing later is always right, and takes it out of everybody's way
        buffer = views.of(op.operands[0]).buffer
        run = Run((op,), tuple(op.operands), (Access(buffer, anywhere(len(buffer.extents), True), op),))
        statements.append(Draft((), [run], uses=set(op.operands)).finish(op, len(statements)))
    touched = {buffer.origin for statement in statements for buffer in statement.buffers}
    device = (
        on_device(ops[0], origins)
        or any(b.origin.type and b.origin.type.space for s in statements if s.axes for b in s.buffers)
        or any(key == "mapping" for s in statements for axis in s.axes for key, _ in axis.header.attributes)
    )
    confined = frozenset(origin for origin in touched if _is_confined(origin, ops, origins, statements))
    aborts = frozenset(op for op in ops if origins.table[op.name].flags == {"aborts"})
    parameters, exceeded = views.indices.parameters, frozenset(views.exceeded)
    return Program(
        ops, statements, parameters, confined, frees, opaque, device, exceeded, aborts, assumptions
    )


def _privately_freed(op: Op, origins: Origins) -> Origin | None:
    if (
        origins.table[op.name].roles != (("frees", 0),)
        or len(op.operands) != 1
        or op.results
        or op.attributes
    ):
        return None
    origin = origins.of(op.operands[0])
    return origin if origin.provenance is Provenance.PRIVATE else None


def _is_confined(
    origin: Origin, ops: Sequence[Op], origins: Origins, statements: Sequence[Statement]
) -> bool:
    allocation, start, end = origin.allocation, ops[0].start, ops[-1].end
    if (
        origin.provenance is not Provenance.PRIVATE
        or allocation is None
        or set(allocation.attributes) - {"alignment"}
    ):
        return False
    if not all(
        start <= op.start < end and "returns" not in origins.table[op.name].flags for op in origin.users
    ):
        return False
    around = {op.name for op in takewhile(lambda op: op is not allocation.parent.parent, ancestors(ops[0]))}
    repeats = ops[0].parent is not allocation.parent and len(_region_of(allocation)) > 1
    if around <= {"scf.if", "affine.if"} and not repeats:
        return True
    return around <= {"scf.if", "affine.if", "scf.for", "affine.for"} and _is_scratch(origin, statements)


def _region_of(op: Op) -> list[Block]:
    parent = op.parent.parent
    return next(region for region in parent.regions if op.parent in region) if parent else [op.parent]


def _is_scratch(origin: Origin, statements: Sequence[Statement]) -> bool:
    """Whether the region defines all that it reads of it, so that no value lives from one run to the next."""
    first, *others = [s for s in statements if any(buffer.origin is origin for buffer in s.buffers)]
    buffers = {buffer for s in (first, *others) for buffer in s.buffers if buffer.origin is origin}
    if len(buffers) > 1 or any(other.top is first.top for other in others):
        return False
    buffer = buffers.pop()
    return defines(
        first, buffer, {(s.shape.domain, p) for s in others for p in patterns_on(s, buffer) if not p.write}
    )


def _copy(op: Op, views: Views, assumptions: Assumptions) -> Draft | None:
    """A copy as a loop nest, unless its two sides may overlap: what it does then is up to the library."""
    if op.attributes or len(op.operands) != 2 or any(not (v.type and v.type.shape) for v in op.operands):
        return None
    source, target = map(views.of, op.operands)
    element = source.buffer.element
    if element is None or source.buffer is target.buffer or assumptions.overlap(source.buffer, target.buffer):
        return None
    axes: list[Axis] = []
    subscripts: list[Affine] = []
    for extents in zip(source.extents, target.extents, strict=False):
        extent = min(filter(None, extents), key=lambda e: len(e.terms), default=None)
        if extent is None or extent == ZERO:
            return None
        subscripts.append(ZERO if extent == constant(1) else variable(f"i{len(axes)}"))
        if extent != constant(1):
            name = "%" + _COUNTER_NAMES[len(axes) % len(_COUNTER_NAMES)]
            axes.append(Axis(Header(COPY, (ZERO,), (extent - 1,)), op, name))
    box = {f"i{k}": (0, axis.header.upper[0].interval({})[1]) for k, axis in enumerate(axes)}
    value = Value("%copied", op, element)
    draft = Draft(tuple(axes), uses=set(op.operands))
    if any(memref.type and memref.type.layout for memref in op.operands):
        draft.opaque_work.append(Work(STRIDED, frozenset(), 0))
    for view, memref, write in zip((source, target), op.operands, (False, True), strict=True):
        touched = pattern(view.at(tuple(subscripts), box), (), write, True)
        if not touched.certain or view.buffer.element != element:
            return None
        draft.steps.append(Move(value, Access(view.buffer, touched, op, element, memref, tuple(subscripts))))
    return draft


def has_loops(ops: Sequence[Op]) -> bool:
    return any(isinstance(op.form, LoopForm) or op.name == COPY for op in ops)
