"""`memref.copy` as a loop nest."""

from __future__ import annotations

from eggfuse.frontend.ir import Op, Value
from eggfuse.lift.drafts import Draft
from eggfuse.lift.views import Views
from eggfuse.model.affine import ONE, ZERO, Affine, variable
from eggfuse.model.memory import Access, pattern
from eggfuse.model.program import Assumptions
from eggfuse.model.statement import COPY, STRIDED, Axis, Header, Move, Work

_COUNTER_NAMES = "ijklmn"


def as_nest(op: Op, views: Views, assumptions: Assumptions) -> Draft | None:
    """None if the two sides may overlap: what a copy does then is up to the library."""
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
        subscripts.append(ZERO if extent == ONE else variable(f"i{len(axes)}"))
        if extent != ONE:
            name = "%" + _COUNTER_NAMES[len(axes) % len(_COUNTER_NAMES)]
            axes.append(Axis(Header(COPY, (ZERO,), (extent - 1,)), op, name))
    value = Value("%copied", op, element)
    draft = Draft(tuple(axes), uses=set(op.operands))
    if any(memref.type and memref.type.layout for memref in op.operands):
        draft.opaque_work.append(Work(STRIDED, frozenset(), 0))
    for view, memref, write in zip((source, target), op.operands, (False, True), strict=True):
        touched = pattern(view.at(tuple(subscripts), draft.domain.box), (), write, True)
        if not touched.certain or view.buffer.element != element:
            return None
        draft.steps.append(Move(value, Access(view.buffer, touched, op, element, memref, tuple(subscripts))))
    return draft
