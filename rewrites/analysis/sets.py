"""Domains, accesses and schedules as isl sets and maps."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce

import islpy as isl

from eggfuse.analysis.effort import CONTEXT, question
from eggfuse.model.affine import Affine, Interval, positions_of, variable, variables_of
from eggfuse.model.memory import SHAPES_KEPT, Pattern, pattern
from eggfuse.model.statement import Domain

MOST_PATTERNS = 24  # on one buffer in one statement; beyond it they are merged into wider ones


def parse_map(text: str) -> isl.Map:
    return isl.Map.read_from_str(CONTEXT, text)


def names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{k}" for k in range(count)]


def relation(
    inputs: Sequence[str], outputs: Sequence[Affine | None], constraints: Sequence[Affine]
) -> isl.Map:
    """From `inputs` to `outputs` where the constraints are `>= 0`.

    Any other variable that is not a parameter is quantified existentially.
    """
    free = sorted(variables_of([*outputs, *constraints]).difference(inputs))
    parameters, hidden = [n for n in free if n[0] == "p"], [n for n in free if n[0] != "p"]
    conditions = [f"o{k} = {e}" for k, e in enumerate(outputs) if e] + [f"{c} >= 0" for c in constraints]
    body = " and ".join(conditions) or "true"
    if hidden:
        body = f"exists {', '.join(hidden)}: {body}"
    spaces = f"[{', '.join(inputs)}] -> [{', '.join(names('o', len(outputs)))}]"
    return parse_map(f"[{', '.join(parameters)}] -> {{ {spaces} : {body} }}")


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
