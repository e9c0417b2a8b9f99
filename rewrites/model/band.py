"""Bands: in which iteration of one loop each instance of a statement runs."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TypeAlias
from weakref import WeakValueDictionary

from eggfuse.model.affine import Affine, Quotient, counters_of, variable
from eggfuse.model.memory import SHAPES_KEPT

_bands: WeakValueDictionary[tuple[Affine, tuple[Affine, ...]], Band] = WeakValueDictionary()


class Band:
    """A quasi-affine time, for the instances that satisfy `where`. Equal bands are one object.

    `i0 + 2` shifts a loop, `i0 floordiv 8` and `i0 mod 8` strip-mine it, and `i0 + i1` skews it. Only `time`
    and `where` give a schedule its meaning. The other fields describe them, for costs and for names.
    """

    __slots__ = ("__weakref__", "axes", "axis", "offset", "radix", "scale", "time", "unit", "where", "whole")

    time: Affine
    where: tuple[Affine, ...]  # constraints on the counters, each `>= 0`
    axes: tuple[int, ...]  # the input's loops whose counters the time mentions
    axis: int  # the innermost of them
    whole: bool  # it is `scale * counter + offset`, for every instance
    scale: int
    offset: int
    unit: int  # the time goes up by one for so many values of the counter
    radix: int | None  # and starts again after so many steps

    def __new__(cls, time: Affine, where: tuple[Affine, ...] = ()) -> Band:
        if known := _bands.get((time, where)):
            return known
        self = super().__new__(cls)
        self.time, self.where, self.offset = time, where, time.constant
        self.axes = tuple(sorted(int(name[1:]) for name in counters_of([time])))
        self.axis = self.axes[-1]
        divides = bool(time.divided())
        self.whole = len(time.terms) == 1 and not (divides or where)
        self.scale = 1 if divides else time.coefficient(f"i{self.axis}")
        self.unit, self.radix = _digit(time)
        return _bands.setdefault((time, where), self)

    def __repr__(self) -> str:
        return f"Band({self.time}{''.join(f', {constraint} >= 0' for constraint in self.where)})"

    @staticmethod
    @cache
    def along(axis: int) -> Band:
        """As a loop of the input runs."""
        return Band(variable(f"i{axis}"))

    def undivided(self) -> Band:
        """As it was before any strip-mining."""
        quotients = (atom for atom, _ in self.time.terms if isinstance(atom, Quotient))
        return next((Band(atom.dividend).undivided() for atom in quotients), Band(self.time))


Path: TypeAlias = tuple[Band, ...]  # a statement's bands in the loops around it, outermost first


def _digit(time: Affine) -> tuple[int, int | None]:
    """The `unit` and `radix` for which it is `(x floordiv unit) mod radix`, if it has that form."""
    quotients = sorted(
        ((atom.divisor, factor) for atom, factor in time.terms if isinstance(atom, Quotient)), reverse=True
    )
    match quotients:
        case [(block, factor), (unit, 1)] if block == -factor * unit:
            return unit, -factor
        case [(radix, factor)] if radix == -factor:
            return 1, radix
        case [(unit, _)]:
            return unit, None
    return 1, None


@lru_cache(SHAPES_KEPT)
def relative(path: Path, to: Path) -> Path:
    """Shifted so that `to` has no offsets. Where only distances matter, this lets answers be shared."""
    return tuple([Band(b.time - o.offset, b.where) if o.offset else b for b, o in zip(path, to, strict=True)])


def filters(path: Path) -> tuple[Affine, ...]:
    """The constraints on the instances that run below these bands."""
    return tuple([constraint for band in path for constraint in band.where])
