"""`memref.copy` as a loop nest."""

from __future__ import annotations

from eggfuse.frontend.ir import Block, FunctionForm, LoopForm, Op, Value
from eggfuse.lift.builder import StatementBuilder
from eggfuse.lift.views import View, Views
from eggfuse.model.affine import ONE, ZERO, Affine, variable
from eggfuse.model.memory import Access, is_padded, pattern
from eggfuse.model.program import Assumptions
from eggfuse.model.statement import COPY, STRIDED, Axis, Header, Move, Work

_COUNTER_NAMES = "ijklmn"


def _changes_space(op: Op, *sides: View) -> bool:
    types = [*(memref.type for memref in op.operands), *(side.buffer.origin.type for side in sides)]
    return len({type.space for type in types if type}) > 1


def _may_hold_loops(block: Block) -> bool:
    """A loop is lowered to several blocks, and ops such as `memref.alloca_scope` take only one."""
    holder = block.parent
    if holder is None or isinstance(holder.form, FunctionForm):
        return True
    return holder.name.startswith(("scf.", "affine.", "gpu.")) or any(
        isinstance(op.form, LoopForm) for op in block.ops
    )


def as_nest(op: Op, views: Views, assumptions: Assumptions) -> StatementBuilder | None:
    """None if it has to stay a copy.

    What a copy does to sides that overlap is up to the library. One between memory spaces becomes a DMA in
    later passes. And it keeps the bits between padded elements, in which a vector may have been stored.
    """
    if op.attributes or len(op.operands) != 2 or any(not (v.type and v.type.shape) for v in op.operands):
        return None
    source, target = map(views.of, op.operands)
    element = source.buffer.element
    if _changes_space(op, source, target) or is_padded(element) or not _may_hold_loops(op.parent):
        return None
    if element is None or source.buffer is target.buffer or assumptions.overlap(source.buffer, target.buffer):
        return None
    axes: list[Axis] = []
    subscripts: list[Affine] = []
    for extents in zip(source.extents, target.extents, strict=False):
        extent = min(filter(None, extents), key=lambda e: len(e.terms), default=None)
        if extent is None or extent == ZERO:
            return None
        subscripts.append(ZERO if extent == ONE else variable(f"i{len(axes)}"))
        if extent != ONE:
            name = "%" + _COUNTER_NAMES[len(axes) % len(_COUNTER_NAMES)]
            axes.append(Axis(Header(COPY, (ZERO,), (extent - 1,)), op, name))
    value = Value("%copied", op, element)
    builder = StatementBuilder(tuple(axes), uses=set(op.operands))
    if any(memref.type and memref.type.layout for memref in op.operands):
        builder.opaque_work.append(Work(STRIDED, frozenset(), 0))
    for view, memref, write in zip((source, target), op.operands, (False, True), strict=True):
        touched = pattern(view.at(tuple(subscripts), builder.domain.box), (), write, True)
        if not touched.certain or view.buffer.element != element:
            return None
        builder.steps.append(
            Move(value, Access(view.buffer, touched, op, element, memref, tuple(subscripts)))
        )
    return builder
