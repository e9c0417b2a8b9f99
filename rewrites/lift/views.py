"""Views folded into subscripts on the buffer underneath."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from eggfuse.frontend.ir import Op, ReshapeForm, SliceForm, TransposeForm, Type, Value
from eggfuse.frontend.types import INDEX
from eggfuse.lift.carried import passed_on
from eggfuse.lift.extremes import index_bits
from eggfuse.lift.flat import row_count
from eggfuse.lift.indices import Indices
from eggfuse.lift.layouts import (
    collapsed,
    constants,
    delinearize,
    dropped_dimensions,
    expanded,
    overlaps_itself,
)
from eggfuse.lift.origins import Origins
from eggfuse.model.affine import ONE, UNBOUNDED, ZERO, Affine, Interval, constant, numbered, variable
from eggfuse.model.memory import Buffer, Index, Origin, Provenance, size_in_bytes
from eggfuse.model.program import Assumptions, Parameter

_SAME_ELEMENTS = ("memref.cast", "memref.assume_alignment", "memref.memory_space_cast")


@dataclass(frozen=True, slots=True)
class View:
    buffer: Buffer
    index: Index  # into the buffer, in terms of the view's subscripts `v0`, `v1`...
    extents: Index
    reinterpreted: bool = False  # its strides may be anything

    def at(self, subscripts: Index, box: Mapping[str, Interval]) -> Index:
        if self.index == numbered("v", len(subscripts)):
            return subscripts
        known = {f"v{k}": subscript for k, subscript in enumerate(subscripts) if subscript}
        unknown = {f"v{k}" for k in range(len(self.extents))} - set(known)
        return tuple(
            e.substitute(known).simplified(box) if e and unknown.isdisjoint(e.variables()) else None
            for e in self.index
        )


def _box(extents: Index) -> dict[str, Interval]:
    return {f"v{k}": (0, e.constant - 1) for k, e in enumerate(extents) if e and not e.terms}


class Views:
    def __init__(
        self, origins: Origins, named: Mapping[str, Parameter], assumptions: Assumptions, first: Op
    ) -> None:
        """Of the region that starts with `first`."""
        bits = index_bits(first, origins.module)
        self.indices = Indices(origins.table, self._extent, named, assumptions, first, bits)
        self.exceeded: set[Origin] = set()  # accesses may lie outside the shape of these
        self.row_counts: list[tuple[str, str]] = []  # for `Program.row_counts`
        self._origins = origins
        self._views: dict[Value, View] = {}
        self._buffers: dict[object, Buffer] = {}

    def of(self, value: Value) -> View:
        chain: dict[Value, None] = {}
        root = value
        while root not in self._views and root not in chain and (source := self._origins.viewed(root)):
            chain[root] = None
            root = source
        if root not in self._views:
            self._views[root] = self._root(root)
        for view in reversed(chain):
            self._views[view] = self._derive(view, self._views[root])
            root = view
        return self._views[value]

    def forget(self, op: Op) -> None:
        """Drop what is known about the values inside `op`, whose counters are about to be renamed."""
        for inner in op.walk():
            for value in (*inner.results, *(v for block in inner.blocks() for v in block.arguments)):
                self._views.pop(value, None)
                self.indices.forget(value)

    def whole(self, origin: Origin) -> Buffer:
        """The buffer of a global, or of the memory behind calls and unknown ops."""
        if origin not in self._buffers:
            shape = (origin.type.shape if origin.type else None) or ()
            extents = tuple(None if size is None else constant(size) for size in shape)
            self._buffers[origin] = Buffer(origin.name, origin, origin.type and origin.type.element, extents)
        return self._buffers[origin]

    def in_rows(self, buffer: Buffer, widths: tuple[Affine, ...]) -> Buffer:
        """A flat buffer as rows of these widths."""
        if (buffer, widths) not in self._buffers:
            allocation, rows = buffer.origin.allocation, None
            if allocation and allocation.name.startswith("memref.") and len(allocation.operands) == 1:
                is_whole = buffer is self.of(allocation.results[0]).buffer
                rows = row_count(allocation.operands[0], widths, self.indices) if is_whole else None
            self._buffers[buffer, widths] = replace(buffer, extents=(rows, *widths))
        return self._buffers[buffer, widths]

    def _extent(self, value: Value, dimension: int) -> Affine | None:
        extents = self.of(value).extents
        return extents[dimension] if 0 <= dimension < len(extents) else None

    def _extents(self, value: Value, known: Index = ()) -> Index:
        """From the type, else from `known`, else as parameters."""
        shape = (value.type.shape if value.type else None) or ()
        known = known if len(known) == len(shape) else (None,) * len(shape)
        return tuple(
            constant(size) if size is not None else known[k] or self.indices.extent_parameter(value, k)
            for k, size in enumerate(shape)
        )

    def _root(self, value: Value) -> View:
        origin, type = self._origins.of(value), value.type
        known: Index = ()
        if origin.allocation and type and type.shape and origin.allocation.name.startswith("memref."):
            operands = iter(origin.allocation.operands)
            sizes = [next(operands, None) if size is None else size for size in type.shape]
            known = tuple(None if size is None else self.indices.either(size) for size in sizes)
        extents = self._extents(value, known)
        varies = origin.value is not None and self.indices.inside(value)
        if origin.value is None:
            buffer = self.whole(origin)
        else:
            buffer = Buffer(value.name, origin, type and type.element, extents, steady=not varies)
        trusted = origin.provenance is not Provenance.UNKNOWN
        exact = type is not None and not (varies or overlaps_itself(type, trusted))
        index = numbered("v", len(extents)) if exact else (None,) * len(buffer.extents)
        return View(buffer, index, extents, reinterpreted=not trusted)

    def _derive(self, value: Value, source: View) -> View:
        """`value` is a view of `source`."""
        op, type = value.owner, value.type
        if passed_on(value):
            return source
        assert isinstance(op, Op)
        form = op.form
        sizes = self._all(form.sizes) if isinstance(form, SliceForm | ReshapeForm) else source.extents
        subscripts: Index | None = None  # of `source`, in terms of those of `value`
        if type is None or type.shape is None:
            sizes = ()
        elif op.name in _SAME_ELEMENTS and len(type.shape) == len(source.extents):
            subscripts = numbered("v", len(type.shape))
        elif isinstance(form, TransposeForm):
            subscripts = tuple(variable(f"v{form.order.index(k)}") for k in range(len(form.order)))
            sizes = tuple(source.extents[k] for k in form.order)
        elif isinstance(form, ReshapeForm):
            extents = self._extents(value, sizes)
            if not form.groups:
                subscripts = (ZERO,) * len(source.extents)
            elif op.name == "memref.expand_shape":
                subscripts = expanded(form.groups, extents)
            else:
                subscripts = collapsed(form.groups, source.extents)
        elif isinstance(form, SliceForm) and op.name == "memref.subview":
            subscripts, sizes = self._slice(form, type.shape, sizes)
        elif isinstance(form, SliceForm) and op.name == "memref.reinterpret_cast":
            index = self._reinterpret(form, type, source.buffer, sizes)
            self._note_reach(source.buffer, index, sizes)
            if index:
                return View(source.buffer, index, self._extents(value, sizes), reinterpreted=True)
            strides = self._all(form.strides)
            row_major = len(sizes) == 2 and strides == (sizes[1], ONE)
            source = replace(source, reinterpreted=not row_major)
        elif not isinstance(form, SliceForm) and "separates" not in self._origins.table[op.name].flags:
            sizes = ()
        extents = self._extents(value, sizes)
        if subscripts is None or len(subscripts) != len(source.extents):
            return self._detach(value, op, source, extents)
        return View(source.buffer, source.at(subscripts, _box(extents)), extents, source.reinterpreted)

    def _all(self, operands: Sequence[int | Value]) -> Index:
        return tuple(map(self.indices.either, operands))

    def _note_reach(self, buffer: Buffer, index: Index | None, sizes: Index) -> None:
        """A `reinterpret_cast` may leave the buffer that it was given, unless we see that it does not."""
        low, high = index[0].interval(_box(sizes)) if index and index[0] else UNBOUNDED
        rows = buffer.extents[0] if buffer.extents else None
        if not (rows and not rows.terms and low >= 0 and high < rows.constant):
            self.exceeded.add(buffer.origin)

    def _slice(
        self, form: SliceForm, shape: Sequence[int | None], sizes: Index
    ) -> tuple[Index | None, Index]:
        dropped = dropped_dimensions(form.sizes, shape)
        if dropped is None:
            return None, ()
        kept = [k for k in range(len(sizes)) if k not in dropped]
        subscripts: list[Affine | None] = []
        for k, (offset, stride) in enumerate(zip(form.offsets, form.strides, strict=True)):
            start, step = self.indices.either(offset), self.indices.either(stride)
            if k not in kept:
                subscripts.append(start)
            elif start and step and not step.terms:
                subscripts.append(start + variable(f"v{kept.index(k)}") * step.constant)
            else:
                subscripts.append(None)
        return tuple(subscripts), tuple(sizes[k] for k in kept)

    def _reinterpret(self, form: SliceForm, type: Type, buffer: Buffer, sizes: Index) -> Index | None:
        """The offset counts from the start of the allocation, whichever view the op was given."""
        base = buffer.origin.type
        if base is None or base.layout or base.shape is None or buffer.name != buffer.origin.name:
            return None
        if buffer.origin.value and self.indices.inside(buffer.origin.value):
            return None
        start = self.indices.either(form.offsets[0])
        strides = constants(self._all(form.strides))
        if start is None or strides is None or base.element != type.element:
            return None
        position = sum((variable(f"v{k}") * stride for k, stride in enumerate(strides)), start)
        index = delinearize(position, buffer.extents)
        return index and tuple(e and e.simplified(_box(sizes)) for e in index)

    def _detach(self, value: Value, op: Op, source: View, extents: Index) -> View:
        """A view that we cannot undo is a buffer of its own, which overlaps the others of its origin."""
        type, parent = value.type, source.buffer
        if self.indices.inside(value) or type is None or overlaps_itself(type, not source.reinterpreted):
            shapeless = Buffer(value.name, parent.origin, None, ())
            return View(self._buffers.setdefault((parent.origin, None), shapeless), (), extents)
        buffer = Buffer(value.name, parent.origin, type.element, extents, steady=parent.steady)
        key: object = value
        if "separates" in self._origins.table[op.name].flags:
            buffer.distinct = (op, op.results.index(value))
        elif op.name != "memref.reinterpret_cast":
            buffer.distinct = parent.distinct
        if op.name == "memref.view" and isinstance(op.form, SliceForm) and parent.name == parent.origin.name:
            known = constants([self.indices.either(op.form.offsets[0]), *extents])
            width = self.indices.bits // 8 if type.element == INDEX else size_in_bytes(type.element)
            if known and width and source.index == numbered("v", 1):
                buffer.bytes = (known[0], known[0] + width * math.prod(known[1:]))
                key = (parent, buffer.bytes, type, extents)
        buffer = self._buffers.setdefault(key, buffer)
        return View(buffer, numbered("v", len(extents)), extents, source.reinterpreted)
