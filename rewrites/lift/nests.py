"""One op of a region as statements.

Values that cross from one statement to another, and loop-carried ones, become cells, so that schedules need
to know about memory only. What cannot be read this way stays an opaque step, and its blocks become regions
of their own.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from eggfuse.frontend.ir import LoopForm, Op, Value
from eggfuse.lift import cuts, loops
from eggfuse.lift.drafts import Draft
from eggfuse.lift.origins import Origins
from eggfuse.lift.steps import Inseparable, Steps
from eggfuse.lift.views import Views
from eggfuse.model.affine import variable
from eggfuse.model.statement import PARALLEL, Axis, Combine, Move, domain_of

MOST_STATEMENTS = 64  # in one loop; dependences inside a nest are found pair by pair
MOST_AXES = 12

Axes = tuple[Axis, ...]


class NestLifter:
    def __init__(self, top: Op, origins: Origins, views: Views, added: Mapping[Op, Sequence[Value]]) -> None:
        self._top = top
        self._origins = origins
        self._views = views
        self._indices = views.indices
        self._steps = Steps(top, origins, views, added)
        self._drafts: list[Draft] = []

    def lift(self) -> tuple[list[Draft], list[Op]]:
        """The statements, and the ops whose blocks are regions of their own."""
        top = self._indices.nest = self._top
        if not (self._origins.may_change(top) and self._loop(top, ())):
            self._steps.add(top, self._open(()))
        elif top.results:
            cells = self._steps.cells
            self._open(()).steps += [
                Move(value, cells[value].access(top, write=False)) for value in top.results
            ]
        drafts = [draft for draft in self._drafts if draft.needed] or [self._open(())]
        for draft in self._drafts:
            if not draft.needed:  # its ops are still there if the nest keeps its text
                drafts[0].uses |= draft.uses
        return drafts, self._steps.opaque

    def _open(self, axes: Axes, needed: bool = True) -> Draft:
        self._drafts.append(Draft(axes, needed=needed))
        return self._drafts[-1]

    def _loop(self, op: Op, outer: Axes) -> bool:
        """Lift `op` if it is a loop that we understand: as several statements, or else as one."""
        form = op.form
        if not (
            isinstance(form, LoopForm) and loops.is_regular(op, form, self._origins.table, self._indices)
        ):
            return False
        repeats_nests = op is self._top and loops.is_time_loop(op, form, self._origins)
        separable = not (repeats_nests or loops.has_barrier(op, self._origins))
        if separable and self._attempt(op, form, outer, whole=False):
            return True
        return not op.results and self._attempt(op, form, outer, whole=True)

    def _attempt(self, op: Op, form: LoopForm, outer: Axes, *, whole: bool) -> bool:
        """One that fails leaves nothing behind."""
        drafts, opaque = len(self._drafts), len(self._steps.opaque)
        axes = self._axes(op, form, outer)
        try:
            if axes is not None:
                self._body(op, form, outer, axes, whole)
                return True
        except Inseparable as failure:
            if failure.loop is not op:
                raise
        del self._drafts[drafts:], self._steps.opaque[opaque:]
        self._views.forget(op)
        return False

    def _axes(self, op: Op, form: LoopForm, outer: Axes) -> Axes | None:
        """`outer` and the dimensions of `op`. One that runs once is left out, and its index is its bound."""
        found = [loops.header_of(op, form, k, self._origins, self._indices) for k in range(len(form.ranges))]
        headers = [header for header in found if header]
        if len(headers) < len(found) or len(outer) + len(headers) > MOST_AXES:
            return None
        once = [not h.pinned and len(h.lower) == 1 and h.lower == h.upper for h in headers]
        if op.name in PARALLEL and all(once) and not any(axis.header.kind in PARALLEL for axis in outer):
            once[0] = False  # the nest stays parallel
        axes = list(outer)
        for dimension, header, left_out in zip(form.ranges, headers, once, strict=True):
            counter = header.lower[0] if left_out else variable(f"i{len(axes)}")
            self._steps.bind(dimension.index, header.start + counter * header.step)
            if not left_out:
                axes.append(Axis(header, op, dimension.index.name))
        box = domain_of(axes).box
        self._indices.box.update(box)
        return None if any(high < low for low, high in box.values()) else tuple(axes)

    def _body(self, op: Op, form: LoopForm, outer: Axes, axes: Axes, whole: bool) -> None:
        ops, terminator = loops.body_of(op)
        first = len(self._drafts)
        if op.results:
            self._start_results(op, form, outer)
        if whole:
            self._steps.opaque.append(op)
            self._steps.copy(ops, self._open(axes))
        else:
            self._block(ops, axes, () if op.name in PARALLEL else form.carried)
            if not any(draft.needed for draft in self._drafts[first:]):
                self._open(axes)
        if terminator and op.results:
            self._update_results(op, terminator, axes)
        if len(self._drafts) - first > MOST_STATEMENTS:
            raise Inseparable(op)
        bounds = [v for r in form.ranges for v in (*r.lower.operands, *r.upper.operands, r.step)]
        outside = self._steps.outside(bound for bound in bounds if isinstance(bound, Value))
        for draft in self._drafts[first:]:
            draft.uses.update(outside)

    def _block(self, ops: Sequence[Op], axes: Axes, carried: Sequence[Value]) -> None:
        start = 0
        for position, op in enumerate(ops):
            if isinstance(op.form, LoopForm):
                self._straight_line(ops[start:position], axes, ())
                start = position + 1
                if not self._loop(op, axes):
                    self._steps.add(op, self._open(axes))
        self._straight_line(ops[start:], axes, carried)

    def _straight_line(self, ops: Sequence[Op], axes: Axes, carried: Sequence[Value]) -> None:
        if not ops:
            return
        steps, innermost = self._steps, f"i{len(axes) - 1}"
        plain = partial(steps.accesses.plain, instances=domain_of(axes))
        pieces = cuts.after_stores(ops, steps.is_repeatable)
        for piece in pieces:
            running = carried if piece is pieces[-1] else ()
            for part in cuts.before_reduction(piece, plain, steps.is_pure, innermost, running):
                draft = self._open(axes, needed=False)
                for op in part:
                    steps.add(op, draft)

    def _start_results(self, op: Op, form: LoopForm, outer: Axes) -> None:
        """Each result has a cell, which in a sequential loop also stands for the value that is carried."""
        cells = [self._steps.give_cell(result, domain_of(outer), op) for result in op.results]
        if op.name not in PARALLEL:
            self._steps.cells.update(zip(form.carried, cells, strict=True))
        if form.inits:
            draft = self._open(outer)
            for init, cell in zip(form.inits, cells, strict=True):
                self._steps.provide(init, draft)
                draft.steps.append(Move(init, cell.access(op, write=True)))

    def _update_results(self, op: Op, terminator: Op, axes: Axes) -> None:
        draft = self._drafts[-1] if self._drafts and self._drafts[-1].axes == axes else self._open(axes)
        draft.needed = True
        for value in loops.free_values([terminator], {}):
            self._steps.provide(value, draft)
        for position, (value, result) in enumerate(zip(terminator.operands, op.results, strict=True)):
            access = self._steps.cells[result].access(op, write=True)
            step = (
                Combine(value, access, terminator, position) if op.name in PARALLEL else Move(value, access)
            )
            draft.steps.append(step)
