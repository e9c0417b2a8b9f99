"""The elements under the lanes of a vector load or store."""

from __future__ import annotations

from eggfuse.analysis.sets import entails
from eggfuse.frontend.ir import AccessForm, ConstantForm, Op, Value
from eggfuse.lift.contexts import Context
from eggfuse.lift.indices import Indices
from eggfuse.model.affine import (
    ZERO,
    Affine,
    constant,
    counters_of,
    parameters_of,
    positions_of,
    variable,
    variables_of,
)
from eggfuse.model.memory import Index, Pattern


def lanes(
    form: AccessForm, first: Index, extents: Index, context: Context, indices: Indices
) -> tuple[Index, Context]:
    """The subscripts of any lane that is on, given those of the first and the extents of the view."""
    shape, rank = form.type.shape or (), len(first)
    trailing = tuple(range(rank - len(shape), rank))
    along = trailing if form.permutation is None else form.permutation
    widths = _mask_widths(form.mask, indices) if along == trailing else None
    if form.mask and widths is None:
        context = context.uncertain()
    subscripts = list(first)
    for k, dimension in enumerate(along):
        if dimension is None or (start := subscripts[dimension]) is None:
            continue
        last = [constant((shape[k] or 1) - 1)]
        if widths:
            last.append(widths[k] - 1)
        stops_at_the_edge = form.permutation is not None and not (form.in_bounds and form.in_bounds[k])
        if stops_at_the_edge and (extent := extents[dimension]):
            last.append(extent - 1 - start)
        elif stops_at_the_edge:
            context = context.uncertain()
        lane, context = context.spanning([ZERO], last)
        subscripts[dimension] = start + lane
    return tuple(subscripts), context


def _mask_widths(mask: Value | None, indices: Indices) -> list[Affine] | None:
    """How many leading lanes of each dimension are on."""
    op = mask and mask.owner
    if not isinstance(op, Op):
        return None
    if isinstance(op.form, ConstantForm) and isinstance(op.form.value, tuple):
        return list(map(constant, op.form.value))
    if op.name == "vector.create_mask":
        widths = [width for width in map(indices.of, op.operands) if width]
        return widths if len(widths) == len(op.operands) else None
    return None


def is_contiguous(index: Index, rank: int) -> bool:
    """Whether a vector of this rank lies along the last dimensions of the buffer, not only of the view."""
    found = [{name: e.coefficient(name) for name in positions_of([e])} for e in index if e]
    return found == [{}] * (len(index) - rank) + [{f"e{k}": 1} for k in range(rank)]


def stays_in_its_rows(touched: Pattern, extents: Index, context: Context) -> bool:
    """A load or store that runs past the end of a row goes on in the next one."""

    def stays(dimension: int) -> bool:
        subscript, extent = touched.index[dimension], extents[dimension]
        if subscript and not positions_of([subscript]):
            return True
        if subscript and extent and entails(context.constraints, extent - 1 - subscript):
            return True
        return _repeats_in_last_row(touched, extents, dimension, context)

    return all(map(stays, range(1, len(extents))))


def _repeats_in_last_row(touched: Pattern, extents: Index, dimension: int, context: Context) -> bool:
    """If so, overrunning any row means overrunning the buffer, which no program does."""
    rows = touched.index[:dimension]
    names = counters_of(rows)
    one_counter_each = len(names) == dimension and set(map(variable, names)) == set(rows)
    alike_in_each_row = touched.certain and names.isdisjoint(variables_of(touched.index[dimension:]))
    if not (one_counter_each and alike_in_each_row):
        return False
    ends = {extent - 1 - row for row, extent in zip(rows, extents, strict=False) if row and extent}
    about_rows = {c for c in context.constraints if not names.isdisjoint(c.variables())}
    return len(ends) == dimension and about_rows == ends | set(rows)


def row_counts(touched: Pattern, extents: Index, context: Context) -> list[tuple[str, str]]:
    """Pairs of an extent and a loop bound. If each pair is equal, the access repeats in the last row."""
    pairs, assumed = [], list(extents)
    for k, (row, extent) in enumerate(zip(touched.index[:-1], extents, strict=False)):
        ends = [c + row + 1 for c in context.instances] if row else []
        end = next(filter(_is_parameter, ends), None)
        if end and extent and end != extent and _is_parameter(extent):
            pairs.append((str(extent), str(end)))
            assumed[k] = end
    return pairs if pairs and stays_in_its_rows(touched, tuple(assumed), context) else []


def _is_parameter(expression: Affine) -> bool:
    return any(expression == variable(name) for name in parameters_of([expression]))
