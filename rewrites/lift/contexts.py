"""What the loops, conditions and clamps inside a statement say about where one of its accesses goes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import sub
from typing import NamedTuple

from eggfuse.analysis.sets import greatest
from eggfuse.frontend.ir import Application, LoopForm, Op
from eggfuse.lift.arithmetic import extremum, is_index
from eggfuse.lift.branches import condition_of
from eggfuse.lift.indices import Indices
from eggfuse.model.affine import Affine, variable
from eggfuse.model.bounds import Range
from eggfuse.model.memory import Index

DEEPEST_CLAMP = 3  # of minima and maxima within each other
WIDEST_BORDER = 3  # values that a clamp changes, for it to be spelled out


class Context(NamedTuple):
    """What is known at one op. Every constraint is `>= 0`."""

    instances: tuple[Affine, ...]  # the constraints of the statement's domain
    where: tuple[Affine, ...] = ()  # and those that hold within an instance
    positions: int = 0  # how many `e` variables are taken
    certain: bool = True  # the op runs at every point of `where`

    @property
    def constraints(self) -> tuple[Affine, ...]:
        return self.instances + self.where

    def spanning(self, lower: Iterable[Affine], upper: Iterable[Affine]) -> tuple[Affine, Context]:
        """A new position between these bounds, both included."""
        position = variable(f"e{self.positions}")
        where = (*self.where, *(position - e for e in lower), *(e - position for e in upper))
        return position, self._replace(where=where, positions=self.positions + 1)

    def uncertain(self) -> Context:
        return self._replace(certain=False)


def enter(op: Op, region: int, context: Context, indices: Indices) -> Context:
    """The context in a region of a known op. The indices of a loop are bound to new positions."""
    context = context.uncertain()
    if isinstance(op.form, LoopForm) and not op.form.unsigned:
        for dimension in op.form.ranges:
            lower = indices.bounds(dimension.lower, "max") or ()
            end = indices.bounds(dimension.upper, "min") or ()
            if is_index(dimension.index):
                position, context = context.spanning(lower, [e - 1 for e in end])
                indices.bind(dimension.index, position)
    else:
        condition = condition_of(op, region, indices, flags=False)
        context = context._replace(where=context.where + condition.constraints)
    return context


def clamped(subscripts: Application, context: Context, indices: Indices) -> tuple[Index, Context]:
    """The subscripts, with a position for each that is a minimum or maximum and can be bounded.

    Where `i >= 0`, the subscript `max(i - 1, 0)` is somewhere from `i - 1` to `i`.
    """
    found = list(indices.apply(subscripts))
    for k, subscript in enumerate(found):
        if subscript is None:
            lower, upper = _enclose(subscripts, k, context, indices, DEEPEST_CLAMP)
            if lower and upper:
                found[k], context = context.uncertain().spanning(lower, upper)
    return tuple(found), context


def spelled_out(
    application: Application, result: int, context: Context, indices: Indices, depth: int = DEEPEST_CLAMP
) -> Affine | None:
    """One result exactly, even if it is clamped to a constant, provided that this changes few of its values.

    For `i` from 0 to 7, `max(i - 1, 0)` is `i - 1 - (i - 1) floordiv 8`.
    """
    if exact := indices.apply(application)[result]:
        return exact
    choice = extremum(application, result) if depth else None
    if choice is None or len(choice.among.results) != 2:
        return None
    options = filter(None, [spelled_out(choice.among, k, context, indices, depth - 1) for k in range(2)])
    match sorted(options, key=lambda option: len(option.terms)):
        case [Affine((), limit), free]:
            low, high = -greatest(context.constraints, -free), greatest(context.constraints, free)
        case _:
            return None
    first, last = (low + 1, limit) if choice.kind == "max" else (limit + 1, high)
    if not (-math.inf < low <= limit <= high < math.inf and last - first < WIDEST_BORDER):
        return free if (limit < low if choice.kind == "max" else high < limit) else None
    # Each quotient is -1 below its threshold, and 0 from there on.
    steps = ((free - threshold) // int(high - low + 1) for threshold in range(int(first), int(last) + 1))
    return reduce(sub, (step + (choice.kind == "min") for step in steps), free)


def _enclose(application: Application, result: int, context: Context, indices: Indices, depth: int) -> Range:
    """Bounds on one result of an application. A side that is unknown has none."""
    if exact := indices.apply(application)[result]:
        return Range((exact,), (exact,))
    choice = extremum(application, result) if depth else None
    if choice is None:
        return Range((), ())
    options = [
        _enclose(choice.among, k, context, indices, depth - 1) for k in range(len(choice.among.results))
    ]
    lowers, uppers = [option.lower for option in options], [option.upper for option in options]
    if choice.kind == "max":
        return Range(sum(lowers, ()), _beyond_all(uppers, 1, context))
    return Range(_beyond_all(lowers, -1, context), sum(uppers, ()))


def _beyond_all(sides: Sequence[tuple[Affine, ...]], sign: int, context: Context) -> tuple[Affine, ...]:
    """Upper (`sign` 1) or lower (-1) bounds of several values, each moved until it bounds them all."""

    def gap(bound: Affine, side: tuple[Affine, ...]) -> float:
        return min((greatest(context.constraints, (own - bound) * sign) for own in side), default=math.inf)

    gaps = {bound: max(gap(bound, other) for other in sides) for side in sides for bound in side}
    return tuple(bound + sign * int(size) for bound, size in gaps.items() if size < math.inf)
