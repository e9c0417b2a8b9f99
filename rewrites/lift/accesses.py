"""The memory that an op touches, with everything in its regions."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from eggfuse.analysis.sets import entails
from eggfuse.frontend.ir import (
    AccessForm,
    CompareForm,
    ConditionForm,
    ConstantForm,
    LoopForm,
    Op,
    Range,
    Value,
)
from eggfuse.lift.origins import Origins
from eggfuse.lift.views import Index, View, Views
from eggfuse.model.affine import Affine, constant, variable, variables_of
from eggfuse.model.memory import Access, Origin, Provenance, anywhere, pattern

# For each predicate, the `(sign, slack)` for which it means `sign * (left - right) - slack >= 0`.
_COMPARISONS = {"sge": [(1, 0)], "sgt": [(1, 1)], "sle": [(-1, 0)], "slt": [(-1, 1)], "eq": [(1, 0), (-1, 0)]}


class Context(NamedTuple):
    """What the loops and conditions of an opaque op say about an op inside it."""

    where: tuple[Affine, ...] = ()
    hidden: int = 0  # how many `e` variables are taken
    certain: bool = True

    def spanning(self, lower: tuple[Affine, ...], upper: tuple[Affine, ...]) -> tuple[Affine, Context]:
        position = variable(f"e{self.hidden}")
        where = (*self.where, *(position - e for e in lower), *(e - position for e in upper))
        return position, Context(where, self.hidden + 1, self.certain)


def _is_contiguous(access: Access, lanes: tuple[int | None, ...]) -> bool:
    """Whether a vector lies along the last dimensions of the buffer, and not only of the view."""
    index = access.pattern.index
    found = [sorted((n, e.coefficient(n)) for n in e.variables() if n[0] == "e") for e in index if e]
    return found == [[]] * (len(index) - len(lanes)) + [[(f"e{k}", 1)] for k in range(len(lanes))]


class Accesses:
    def __init__(self, origins: Origins, views: Views) -> None:
        self.constraints: tuple[Affine, ...] = ()  # on the counters of the loops being lifted
        self._origins = origins
        self._views = views
        self._indices = views.indices

    def plain(self, op: Op) -> Access | None:
        """The access of an op that does nothing but load or store at affine subscripts."""
        form = op.form
        if not isinstance(form, AccessForm) or op.attributes or form.mask or form.permutation is not None:
            return None
        origin = self._origins.of(form.memref)
        if not self._origins.table[op.name].roles or (origin.value and self._indices.inside(origin.value)):
            return None
        subscripts = self._indices.apply(form.index)
        access = self._element(op, form, subscripts, Context())
        if None in subscripts or not access.pattern.certain or access.buffer.element is None:
            return None
        if form.type != access.buffer.element and not _is_contiguous(access, form.type.shape or ()):
            return None
        return Access(access.buffer, access.pattern, op, form.type, form.memref, subscripts)  # type: ignore[arg-type]

    def of(self, op: Op) -> tuple[Access, ...]:
        found = self._within(op, Context())
        return tuple(
            {(a.buffer, a.pattern): a for a in found if not self._short_lived(a.buffer.origin)}.values()
        )

    def _short_lived(self, origin: Origin) -> bool:
        """Allocated inside the nest, hence by the one statement that uses it, anew for each instance."""
        return origin.provenance is Provenance.PRIVATE and bool(
            origin.value and self._indices.inside(origin.value)
        )

    def _within(self, op: Op, context: Context) -> Iterator[Access]:
        behaviour = self._origins.table[op.name]
        for target, write in self._origins.touched(op):
            if isinstance(target, Origin):
                buffer = self._views.whole(target)
                yield Access(buffer, anywhere(len(buffer.extents), write), op)
            elif isinstance(op.form, AccessForm):
                yield self._element(op, op.form, self._indices.apply(op.form.index), context)
            else:
                yield self._custom(op, target, write, context)
        for number, region in enumerate(op.regions):
            inner = self._enter(op, number, context) if behaviour.known else context._replace(certain=False)
            for block in region:
                for nested in block.ops:
                    yield from self._within(nested, inner)

    def _enter(self, op: Op, region: int, context: Context) -> Context:
        context = context._replace(certain=False)
        if isinstance(op.form, LoopForm) and not op.form.unsigned:
            for dimension in op.form.ranges:
                context = self._loop(dimension, context)
        elif region == 0 and op.name in ("affine.if", "scf.if"):
            context = context._replace(where=context.where + tuple(self._condition(op)))
        return context

    def _loop(self, dimension: Range, context: Context) -> Context:
        lower, upper = (
            self._indices.bounds(dimension.lower, "max"),
            self._indices.bounds(dimension.upper, "min"),
        )
        if dimension.index.type and dimension.index.type.kind == "index":
            position, context = context.spanning(lower or (), tuple(e - 1 for e in upper or ()))
            self._indices.bind(dimension.index, position)
        return context

    def _condition(self, op: Op) -> Iterator[Affine]:
        """Some of what holds in the `then` region."""
        if isinstance(op.form, ConditionForm):
            for e, equality in zip(self._indices.apply(op.form.constraints), op.form.equalities, strict=True):
                yield from () if e is None else (e, -e) if equality else (e,)
        elif op.name == "scf.if" and op.operands and isinstance(test := op.operands[0].owner, Op):
            if isinstance(test.form, CompareForm) and test.name != "arith.cmpf" and len(test.operands) == 2:
                left, right = map(self._indices.of, test.operands)
                if left and right:
                    yield from (
                        (left - right) * s - slack for s, slack in _COMPARISONS.get(test.form.predicate, ())
                    )

    def _custom(self, op: Op, memref: Value, write: bool, context: Context) -> Access:
        """An op without a form: subscripts follow the memref if it loads or stores; else it covers the view."""
        view, behaviour = self._views.of(memref), self._origins.table[op.name]
        position = behaviour.operand("stores" if write else "loads")
        rank = len(view.extents)
        if position is not None and op.operands[position] is memref and not op.name.startswith("vector."):
            given = tuple(map(self._indices.of, op.operands[position + 1 :][:rank]))
            if len(given) == rank and not op.name.startswith("affine."):
                return self._access(op, view, given, write, context._replace(certain=False))
        summary = self._origins.summary(op) if "calls" in behaviour.flags else None
        if summary and summary.reinterprets:
            self._views.exceeded.add(view.buffer.origin)
        whole = (
            op.name == "memref.copy"
            or "structured" in behaviour.flags
            or (summary and not summary.reinterprets)
        )
        if not whole or memref.type is None or memref.type.shape is None:
            return Access(view.buffer, anywhere(len(view.buffer.extents), write), op)
        subscripts = []
        for extent in view.extents:
            subscript, context = context.spanning((constant(0),), (extent - 1,) if extent else ())
            subscripts.append(subscript)
        certain = context.certain and op.name == "memref.copy" and None not in view.extents
        return self._access(op, view, tuple(subscripts), write, context._replace(certain=certain))

    def _access(self, op: Op, view: View, subscripts: Index, write: bool, context: Context) -> Access:
        index = view.at(subscripts, self._indices.box)
        if len(index) != len(view.buffer.extents):
            index = (None,) * len(view.buffer.extents)
        return Access(view.buffer, pattern(index, context.where, write, context.certain), op)

    def _element(self, op: Op, form: AccessForm, subscripts: Index, context: Context) -> Access:
        view, write = self._views.of(form.memref), form.stored is not None
        element = form.memref.type and form.memref.type.element
        if form.type == element and not form.mask:
            return self._access(op, view, subscripts, write, context)
        rank, shape = len(subscripts), form.type.shape
        if shape is None or form.type.element != element or (form.permutation is None and len(shape) > rank):
            return Access(view.buffer, anywhere(len(view.buffer.extents), write), op)
        trailing = tuple(range(rank - len(shape), rank))
        along = trailing if form.permutation is None else form.permutation
        widths = self._mask(form.mask) if along == trailing else None
        context = context._replace(certain=context.certain and (not form.mask or widths is not None))
        lanes = list(subscripts)
        for k, dimension in enumerate(along):
            if dimension is not None and (start := lanes[dimension]):
                last = [constant((shape[k] or 1) - 1), *([widths[k] - 1] if widths else [])]
                if form.permutation is not None and not (form.in_bounds and form.in_bounds[k]):
                    extent = view.extents[dimension]
                    last += [extent - 1 - start] if extent else []
                    context = context._replace(certain=context.certain and extent is not None)
                lane, context = context.spanning((constant(0),), tuple(last))
                lanes[dimension] = start + lane
        access = self._access(op, view, tuple(lanes), write, context)
        return access if form.permutation is not None else self._across_rows(access)

    def _across_rows(self, access: Access) -> Access:
        """A vector load or store that may run past the end of a row goes on in the next one."""
        old = access.pattern
        for k in reversed(range(1, len(old.index))):
            subscript, extent = old.index[k], access.buffer.extents[k]
            wide = subscript is None or any(name[0] == "e" for name in subscript.variables())
            fits = (
                wide
                and subscript
                and extent
                and entails(self.constraints + old.where, extent - 1 - subscript)
            )
            if wide and not (fits or self._repeats_in_last_row(access, k)):
                return access._replace(pattern=anywhere(len(old.index), old.write))
        return access

    def _repeats_in_last_row(self, access: Access, dimension: int) -> bool:
        """If so, running past the end of any row means running past the end of the buffer, which no program does."""
        index, extents = access.pattern.index, access.buffer.extents
        rows = variables_of(index[:dimension])
        plain = {variable(name) for name in rows if name[0] == "i"} == set(index[:dimension]) and len(
            rows
        ) == dimension
        if not (access.pattern.certain and plain and rows.isdisjoint(variables_of(index[dimension:]))):
            return False
        ends = {
            extent - 1 - row
            for row, extent in zip(index[:dimension], extents, strict=False)
            if row and extent
        }
        about_rows = {
            c for c in self.constraints + access.pattern.where if not rows.isdisjoint(c.variables())
        }
        return len(ends) == dimension and about_rows == ends | set(index[:dimension])

    def _mask(self, mask: Value | None) -> list[Affine] | None:
        """How many leading lanes of each dimension are on."""
        op = mask and mask.owner
        if isinstance(op, Op) and isinstance(op.form, ConstantForm) and isinstance(op.form.value, tuple):
            return list(map(constant, op.form.value))
        if isinstance(op, Op) and op.name == "vector.create_mask":
            widths = [width for width in map(self._indices.of, op.operands) if width]
            return widths if len(widths) == len(op.operands) else None
        return None

    def executions(self, op: Op) -> Counter[str]:
        """How often each kind of op runs when `op` runs once; infinite under a loop of unknown length."""
        times: float = 1
        if isinstance(op.form, LoopForm):
            for dimension in op.form.ranges:
                (low, *_), (high, *_) = (
                    self._indices.apply(dimension.lower),
                    self._indices.apply(dimension.upper),
                )
                known = low and high and not (high - low).terms
                times *= max((high - low).constant, 1) if low and high and known else math.inf
        elif op.name == "scf.while":
            times = math.inf
        counts = Counter({op.name: 1})
        for block in op.blocks():
            for inner in block.ops:
                for name, count in self.executions(inner).items():
                    counts[name] += count * times  # type: ignore[assignment]
        return counts
