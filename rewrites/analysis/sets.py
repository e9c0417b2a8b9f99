"""Domains, accesses and schedules as isl sets and maps."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce

import islpy as isl

from eggfuse.analysis.effort import CONTEXT, question
from eggfuse.model.affine import ZERO, Affine, Interval, Quotient, positions_of, variable, variables_of
from eggfuse.model.memory import SHAPES_KEPT, Pattern, pattern
from eggfuse.model.statement import Domain

MOST_PATTERNS = 24  # on one buffer in one statement; beyond it they are merged into wider ones


def parse_map(text: str) -> isl.Map:
    return isl.Map.read_from_str(CONTEXT, text)


def names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{k}" for k in range(count)]


@lru_cache(SHAPES_KEPT)
def _space(variables: tuple[str, ...]) -> isl.LocalSpace:
    parameters, others = [n for n in variables if n[0] == "p"], [n for n in variables if n[0] != "p"]
    return isl.LocalSpace.from_space(isl.Space.create_from_names(CONTEXT, set=others, params=parameters))


@lru_cache(SHAPES_KEPT)
def _number(value: int) -> isl.Val:
    """It may not fit in a machine word."""
    return isl.Val.read_from_str(CONTEXT, str(value))


@lru_cache(SHAPES_KEPT)
def _atom(variables: tuple[str, ...], atom: str) -> isl.Aff:
    space = _space(variables)
    if isinstance(atom, Quotient):
        return _function(variables, atom.dividend).scale_down_val(_number(atom.divisor)).floor()
    kind = isl.dim_type.param if atom[0] == "p" else isl.dim_type.set
    return isl.Aff.var_on_domain(space, kind, space.find_dim_by_name(kind, atom))


def _function(variables: tuple[str, ...], expression: Affine) -> isl.Aff:
    total = isl.Aff.val_on_domain(_space(variables), _number(expression.constant))
    for atom, factor in expression.terms:
        total = total.add(_atom(variables, atom).scale_val(_number(factor)))
    return total


@lru_cache(SHAPES_KEPT)
def _points(variables: tuple[str, ...], expression: Affine, *, zero: bool) -> isl.BasicSet:
    """Where it is zero, or else where it is not negative."""
    function = _function(variables, expression)
    return function.zero_basic_set() if zero else function.ge_basic_set(_function(variables, ZERO))


def relation(
    inputs: Sequence[str], outputs: Sequence[Affine | None], constraints: Sequence[Affine]
) -> isl.Map:
    """From `inputs` to `outputs` where the constraints are `>= 0`.

    Any other variable that is not a parameter is quantified existentially. isl's parser is five times slower.
    """
    shown = (*inputs, *names("o", len(outputs)))
    variables = (*shown, *sorted(variables_of([*outputs, *constraints]).difference(inputs)))
    points = _points(variables, ZERO, zero=True)
    for name, output in zip(shown[len(inputs) :], outputs, strict=True):
        if output:
            points = points.intersect(_points(variables, output - variable(name), zero=True))
    for constraint in constraints:
        points = points.intersect(_points(variables, constraint, zero=False))
    if hidden := points.dim(isl.dim_type.set) - len(shown):
        points = points.project_out(isl.dim_type.set, len(shown), hidden)
    pairs = isl.BasicMap.from_range(points).move_dims(isl.dim_type.in_, 0, isl.dim_type.out, 0, len(inputs))
    return isl.Map.from_basic_map(pairs)


def union(maps: Iterable[isl.Map]) -> isl.Map:
    return reduce(isl.Map.union, maps).coalesce()


@lru_cache(SHAPES_KEPT)
def touched(domain: Domain, accessed: Pattern) -> isl.Map:
    """From instances to elements."""
    return relation(names("i", len(domain.headers)), accessed.index, domain.constraints + accessed.where)


def bounds_of(points: isl.Set, dimension: int) -> Interval:
    """The least and greatest value, over all parameters, of a set that is not empty."""
    low, high = points.dim_min_val(dimension), points.dim_max_val(dimension)
    return (
        low.to_python() if low.is_int() else -math.inf,
        high.to_python() if high.is_int() else math.inf,
    )


def with_zeros(points: isl.Set, count: int) -> isl.Set:
    """The points whose first `count` coordinates are zero."""
    for dimension in range(count):
        points = points.fix_val(isl.dim_type.set, dimension, 0)
    return points


@question
def entails(constraints: tuple[Affine, ...], claim: Affine) -> bool:
    """Whether `claim >= 0` wherever all the constraints are."""
    return relation((), (), (*constraints, -claim - 1)).is_empty()


@question
def greatest(constraints: tuple[Affine, ...], expression: Affine) -> float:
    """Its largest value wherever all the constraints are `>= 0`; infinite if it has none."""
    values = relation((), (expression,), constraints).range()
    return math.inf if values.is_empty() else bounds_of(values, 0)[1]


@question
def covers(writer: Domain, written: Pattern, other: Domain, accessed: Pattern) -> bool:
    """Whether the first statement certainly writes every element that the second may touch."""
    if not (written.write and written.certain and writer.exact):
        return False
    return touched(other, accessed).range().is_subset(touched(writer, written).range())


@lru_cache(SHAPES_KEPT)
def widened(patterns: tuple[Pattern, ...]) -> tuple[Pattern, ...]:
    """A few patterns that touch at least as much. Unrolled code would otherwise cost quadratic time."""
    if len(patterns) <= MOST_PATTERNS:
        return patterns
    groups = [[found for found in patterns if found.write == write] for write in (False, True)]
    return tuple(_hull(group) for group in groups if group)


def _hull(patterns: Sequence[Pattern]) -> Pattern:
    """Subscripts that differ only by constants become a range; the others become anywhere."""
    index: list[Affine | None] = []
    where: list[Affine] = []
    for k, column in enumerate(zip(*(found.index for found in patterns), strict=True)):
        if all(e and e.terms == column[0].terms for e in column) and not positions_of(column[:1]):
            spread, constants = variable(f"e{k}"), [e.constant for e in column]
            index.append(Affine(column[0].terms, 0) + spread)
            where += [spread - min(constants), -spread + max(constants)]
        else:
            index.append(None)
    return pattern(tuple(index), tuple(where), patterns[0].write, False)
