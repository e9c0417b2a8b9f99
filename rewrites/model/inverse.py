"""The counters of a statement, in terms of the variables `t0`, `t1`... of the loops around it.

Each quotient in a band becomes an unknown of its own, which leaves linear forms with known ranges:

    t0 = i0 floordiv 8     q0 - t0           is 0         q0 = t0
                           i0 - 8 * q0       is 0 to 7
    t1 = i0 mod 8          i0 - 8 * q0 - t1  is 0         i0 = 8 * t0 + t1

Nothing here is trusted: `check.scan` proves that the loops which are built on it run the right instances.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from eggfuse.model.affine import Affine, Quotient, constant, counters_of, variable
from eggfuse.model.band import Band, Path
from eggfuse.model.memory import SHAPES_KEPT
from eggfuse.model.statement import Domain


class Bounded(NamedTuple):
    """`0 <= form < width`."""

    form: Affine
    width: int


class Inverse(NamedTuple):
    values: Mapping[str, Affine]  # of unknowns, in terms of loop variables and the other unknowns
    counters: Mapping[str, Affine]  # those whose values are free of unknowns
    conditions: tuple[Bounded, ...]  # under which the loop variables are the times of an instance
    unsolved: tuple[Bounded, ...]  # what is left of those that may yet place an unknown
    quotients: Mapping[str, str]  # the unknown for each


def unknowns(expression: Affine) -> set[str]:
    return {name for name in expression.variables() if name[0] in "iq"}


def _linear(expression: Affine, quotients: dict[str, str], conditions: list[Bounded]) -> Affine:
    total = constant(expression.constant)
    for atom, factor in expression.terms:
        if isinstance(atom, Quotient) and atom not in quotients and counters_of([atom.dividend]):
            dividend = _linear(atom.dividend, quotients, conditions)
            quotients[atom] = f"q{len(quotients)}"
            conditions.append(Bounded(dividend - variable(quotients[atom]) * atom.divisor, atom.divisor))
        total += variable(quotients.get(atom, atom)) * factor
    return total


def _reduced(conditions: Iterable[Bounded], values: Mapping[str, Affine]) -> list[Bounded]:
    """Those that still have unknowns."""
    forms = ((form.substitute(values), width) for form, width in conditions)
    return [Bounded(form, width) for form, width in forms if unknowns(form)]


def _solved(conditions: Iterable[Bounded]) -> tuple[str, Affine] | None:
    """One more unknown. Where `step * u + rest` lies in `0 .. step - 1`, `u` is `-(rest floordiv step)`."""
    for form, width in conditions:
        factors = {name: form.coefficient(name) for name in sorted(unknowns(form), reverse=True)}
        step = math.gcd(*factors.values())
        if step >= width:
            for name, factor in factors.items():
                if abs(factor) == step:
                    return name, variable(name) - form // step * (factor // step)
    return None


@lru_cache(SHAPES_KEPT)
def _inverse(ranges: tuple[Bounded, ...], path: Path) -> Inverse:
    if not path:
        return Inverse({}, {}, (), (), {})
    outer = _inverse(ranges, path[:-1])
    values, quotients, new = dict(outer.values), dict(outer.quotients), list[Bounded]()
    time = Bounded(_linear(path[-1].time, quotients, new) - variable(f"t{len(path) - 1}"), 1)
    unsolved = [*_reduced([time], values), *outer.unsolved, *_reduced(new, values)]
    while found := _solved([*unsolved, *_reduced(ranges, values)]):
        name, value = found
        values = {other: e.substitute({name: value}) for other, e in values.items()} | {name: value}
        unsolved = _reduced(unsolved, {name: value})
    placed = {name: e for name, e in values.items() if name[0] == "i" and not unknowns(e)}
    return Inverse(values, placed, (*outer.conditions, *new, time), tuple(unsolved), quotients)


@lru_cache(SHAPES_KEPT)
def inverse(domain: Domain, path: Path) -> Inverse:
    """The domain matters only to a coalesced loop: `8 * i0 + i1` places both if `i1` has at most 8 values."""
    summed = {f"i{axis}" for band in path if len(band.axes) > 1 for axis in band.axes}
    ranges = [
        Bounded(variable(name) - int(low), int(high - low + 1))
        for name, (low, high) in domain.box.items()
        if name in summed and 0 < high - low < math.inf
    ]
    return _inverse(tuple(ranges), path)


def counters(domain: Domain, path: Path) -> Mapping[str, Affine]:
    """Those that `path` places."""
    return inverse(domain, path).counters


@lru_cache(SHAPES_KEPT)
def is_settled(domain: Domain, path: Path, band: Band) -> bool:
    """Whether a loop with this band would run only once inside those of `path`."""
    outer = inverse(domain, path)
    time = band.time.substitute(outer.counters)
    return not unknowns(time) or not unknowns(
        _linear(band.time, dict(outer.quotients), []).substitute(outer.values)
    )


@lru_cache(SHAPES_KEPT)
def unplaced_axes(domain: Domain, path: Path) -> Sequence[int]:
    """The input's loops that are still needed inside those of `path`."""
    for axis in range(len(domain.headers)):
        if f"i{axis}" not in counters(domain, path):
            return axis, *unplaced_axes(domain, (*path, Band.along(axis)))
    return ()
