"""The memory that an op touches, with everything in its regions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from eggfuse.analysis.sets import entails
from eggfuse.frontend.ir import AccessForm, Op, Value
from eggfuse.lift import vectors
from eggfuse.lift.casts import expanded
from eggfuse.lift.contexts import Context, clamped, enter, spelled_out
from eggfuse.lift.flat import in_rows
from eggfuse.lift.origins import Origins
from eggfuse.lift.views import View, Views
from eggfuse.model.affine import ZERO, numbered
from eggfuse.model.memory import Access, Buffer, Index, Origin, Provenance, anywhere, is_padded, pattern
from eggfuse.model.statement import COPY, Domain


def somewhere_in(buffer: Buffer, op: Op, write: bool) -> Access:
    return Access(buffer, anywhere(len(buffer.extents), write), op)


class Accesses:
    def __init__(self, origins: Origins, views: Views) -> None:
        self._origins = origins
        self._table = origins.table
        self._views = views
        self._indices = views.indices

    def plain(self, op: Op, instances: Domain) -> Access | None:
        """The access of an op that does nothing but load or store at affine subscripts."""
        form = op.form
        if not isinstance(form, AccessForm) or op.attributes or form.mask:
            return None
        if form.permutation is not None and not self._is_whole_vector(form, instances):
            return None
        behaviour = self._table[op.name]
        if behaviour.flags or not behaviour.roles or self._is_local(self._origins.of(form.memref)):
            return None
        subscripts, context = self._indices.apply(form.index), Context(instances.constraints)
        if None in subscripts:
            subscripts = tuple(
                spelled_out(form.index, k, context, self._indices) for k in range(len(subscripts))
            )
        access = self._element(op, form, subscripts, context)
        buffer, touched = access.buffer, access.pattern
        if not touched.certain or buffer.element is None:
            return None
        if None in subscripts:
            return self._through_rows(access, form)
        if form.type != buffer.element and not vectors.is_contiguous(
            touched.index, len(form.type.shape or ())
        ):
            return None
        return Access(buffer, touched, op, form.type, form.memref, tuple(filter(None, subscripts)))

    def is_on_scratch(self, form: AccessForm) -> bool:
        """Whether it goes to an allocation that could be a temporary of the region."""
        origin = self._origins.of(form.memref)
        return (
            bool(origin.allocation) and origin.provenance is Provenance.PRIVATE and not self._is_local(origin)
        )

    def _is_whole_vector(self, form: AccessForm, instances: Domain) -> bool:
        """Whether a transfer does what `vector.load` or `vector.store` would, to memory that may shrink."""
        rank, memref = len(form.index.results), form.memref
        if (
            form.permutation != (rank - 1,)
            or not self.is_on_scratch(form)
            or not memref.type
            or memref.type.layout
        ):
            return False
        start, extent = self._indices.apply(form.index)[-1], self._views.of(memref).extents[-1]
        (lanes,) = form.type.shape or (None,)
        if not (start and extent and lanes):
            return False
        return form.in_bounds == (True,) or entails(instances.constraints, extent - start - lanes)

    def _through_rows(self, access: Access, form: AccessForm) -> Access | None:
        """A flat access to an allocation is a plain one to a view that gives it its rows."""
        buffer, nest = access.buffer, self._indices.nest
        is_flat = len(form.index.results) == 1 < len(buffer.extents) and form.memref is buffer.origin.value
        if not (nest and is_flat) or None in buffer.extents or (form.memref.type and form.memref.type.layout):
            return None
        (view,) = expanded(form.memref, len(buffer.extents), nest).results
        view.users.append(access.op)
        subscripts = tuple(filter(None, access.pattern.index))
        return Access(buffer, access.pattern, replace(access.op, form=None), form.type, view, subscripts)

    def of(self, op: Op, instances: Domain) -> tuple[Access, ...]:
        """One for each pattern on each buffer."""
        found = self._within(op, Context(instances.constraints))
        lasting = {(a.buffer, a.pattern): a for a in found if not self._is_short_lived(a.buffer.origin)}
        return tuple(lasting.values())

    def _is_local(self, origin: Origin) -> bool:
        return origin.value is not None and self._indices.inside(origin.value)

    def _is_short_lived(self, origin: Origin) -> bool:
        """Allocated inside the nest, hence by the one statement that uses it, anew for each instance."""
        return origin.provenance is Provenance.PRIVATE and self._is_local(origin)

    def _within(self, op: Op, context: Context) -> Iterator[Access]:
        for target, write in self._origins.touched(op):
            if isinstance(target, Origin):
                yield somewhere_in(self._views.whole(target), op, write)
            elif isinstance(op.form, AccessForm):
                yield self._element(op, op.form, *clamped(op.form.index, context, self._indices))
            else:
                yield self._without_form(op, target, write, context)
        known = self._table[op.name].known
        for number, region in enumerate(op.regions):
            inner = enter(op, number, context, self._indices) if known else context.uncertain()
            for block in region:
                for nested in block.ops:
                    yield from self._within(nested, inner)

    def _at(self, op: Op, view: View, subscripts: Index, write: bool, context: Context) -> Access:
        index = view.at(subscripts, self._indices.box)
        if len(index) != len(view.buffer.extents):
            index = (None,) * len(view.buffer.extents)
        return Access(view.buffer, pattern(index, context.where, write, context.certain), op)

    def _element(self, op: Op, form: AccessForm, subscripts: Index, context: Context) -> Access:
        view, write = self._views.of(form.memref), form.stored is not None
        element = form.memref.type and form.memref.type.element
        if form.type == element and not form.mask:
            is_flat = subscripts == (None,) and view.index == numbered("v", 1)
            if is_flat and (rows := in_rows(form.index, context.constraints, self._indices)):
                touched = pattern(rows.index, context.where, write, context.certain)
                return Access(self._views.in_rows(view.buffer, rows.widths), touched, op)
            return self._at(op, view, subscripts, write, context)
        shape, is_transfer = form.type.shape, form.permutation is not None
        if (
            shape is not None
            and form.type.element == element
            and not is_padded(element)
            and (is_transfer or len(shape) <= len(subscripts))
        ):
            subscripts, context = vectors.lanes(form, subscripts, view.extents, context, self._indices)
            access = self._at(op, view, subscripts, write, context)
            if is_transfer or vectors.stays_in_its_rows(access.pattern, view.buffer.extents, context):
                return access
            self._views.row_counts += vectors.row_counts(access.pattern, view.buffer.extents, context)
        return somewhere_in(view.buffer, op, write)

    def _without_form(self, op: Op, memref: Value, write: bool, context: Context) -> Access:
        """By an op that the table describes, and whose syntax the frontend does not take apart."""
        view = self._views.of(memref)
        if (given := self._subscripts_after(op, memref, write, len(view.extents))) is not None:
            return self._at(op, view, given, write, context.uncertain())
        flags = self._table[op.name].flags
        summary = self._origins.summary(op) if "calls" in flags else None
        if summary and summary.reinterprets:
            self._views.exceeded.add(view.buffer.origin)
        within_view = op.name == COPY or "structured" in flags or (summary and not summary.reinterprets)
        if not within_view or memref.type is None or memref.type.shape is None:
            return somewhere_in(view.buffer, op, write)
        subscripts = []
        for extent in view.extents:
            subscript, context = context.spanning([ZERO], [extent - 1] if extent else [])
            subscripts.append(subscript)
        if op.name != COPY or None in view.extents:
            context = context.uncertain()
        return self._at(op, view, tuple(subscripts), write, context)

    def _subscripts_after(self, op: Op, memref: Value, write: bool, rank: int) -> Index | None:
        """A scalar load or store has them as its next operands."""
        position = self._table[op.name].operand("stores" if write else "loads")
        if (
            position is None
            or op.operands[position] is not memref
            or op.name.startswith(("affine.", "vector."))
        ):
            return None
        given = op.operands[position + 1 :][:rank]
        return tuple(map(self._indices.of, given)) if len(given) == rank else None
