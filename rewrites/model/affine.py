"""Quasi-affine expressions in a normal form, so that equal spellings compare equal.

A variable's first letter says what it is: `i` a loop counter of the input, `t` one of a schedule, `p` a
parameter, `e` a position within one access, `q` a quotient that is being solved for, `u` the printed index of
a loop with a step, and `v` a subscript of a view.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache, partial
from typing import NamedTuple, TypeAlias

Interval: TypeAlias = tuple[float, float]
UNBOUNDED: Interval = (-math.inf, math.inf)
_Terms: TypeAlias = tuple[tuple[str, int], ...]


class Quotient(str):
    """`dividend floordiv divisor` as an atom. It is its own isl spelling, so it sorts among variables."""

    dividend: Affine
    divisor: int

    @staticmethod
    def of(dividend: Affine, divisor: int) -> Quotient:
        atom = Quotient(f"floor(({dividend})/{divisor})")
        atom.dividend, atom.divisor = dividend, divisor
        return atom


class Affine(NamedTuple):
    """A sum of multiples of atoms, and a constant.

    >>> str((variable("i0") * 4 + 6) // 2)
    '2*i0 + 3'
    """

    terms: _Terms
    constant: int

    def __add__(self, other: Affine | int) -> Affine:  # type: ignore[override]
        if isinstance(other, int):
            return Affine(self.terms, self.constant + other) if other else self
        return Affine(_combined(self.terms, other.terms, 1), self.constant + other.constant)

    def __mul__(self, factor: int) -> Affine:  # type: ignore[override]
        if factor in (0, 1):
            return self if factor else ZERO
        return Affine(tuple([(atom, own * factor) for atom, own in self.terms]), self.constant * factor)

    def __neg__(self) -> Affine:
        return self * -1

    def __sub__(self, other: Affine | int) -> Affine:
        if isinstance(other, int):
            return self + -other
        return Affine(_combined(self.terms, other.terms, -1), self.constant - other.constant)

    def __floordiv__(self, divisor: int) -> Affine:
        """Rounds down; `divisor` is positive."""
        if divisor == 1:
            return self
        whole, remainder = divmod(self.constant, divisor)
        exact = Affine(tuple((a, f // divisor) for a, f in self.terms if f % divisor == 0), whole)
        rest = [(atom, factor) for atom, factor in self.terms if factor % divisor]
        if not rest:
            return exact
        common = math.gcd(divisor, *(factor for _, factor in rest))
        dividend = Affine(tuple((atom, factor // common) for atom, factor in rest), remainder // common)
        (atom, factor), *others = dividend.terms
        if isinstance(atom, Quotient) and factor == 1 and not others:  # two divisions are one
            inner = atom.dividend + dividend.constant * atom.divisor
            return exact + inner // (atom.divisor * divisor // common)
        return exact + variable(Quotient.of(dividend, divisor // common))

    def __mod__(self, divisor: int) -> Affine:
        return self - self // divisor * divisor

    def __str__(self) -> str:
        parts = [atom if factor == 1 else f"{factor}*{atom}" for atom, factor in self.terms]
        return " + ".join([*parts, str(self.constant)] if self.constant or not parts else parts)

    def as_int(self) -> int | None:
        return None if self.terms else self.constant

    def ceildiv(self, divisor: int) -> Affine:
        return (self + (divisor - 1)) // divisor

    def fraction(self, name: str | None = None) -> tuple[Affine, int]:
        """A dividend and a divisor that give it, by undoing its only quotient, or the only one of `name`."""
        quotients = [(atom, factor) for atom, factor in self.terms if isinstance(atom, Quotient)]
        match [term for term in quotients if name is None or name in term[0].dividend.variables()]:
            case [(atom, 1)]:
                return (self - variable(atom)) * atom.divisor + atom.dividend, atom.divisor
            case [(atom, -1)]:
                return (self + variable(atom) + 1) * atom.divisor - atom.dividend - 1, atom.divisor
        return self, 1

    def remainder(self) -> tuple[Affine, int, int] | None:
        """If it is `factor * (dividend mod divisor)` plus a constant, the dividend, divisor and factor."""
        for atom, factor in self.terms:
            if isinstance(atom, Quotient) and factor % atom.divisor == 0:
                times = -factor // atom.divisor
                if not (self - atom.dividend % atom.divisor * times).terms:
                    return atom.dividend, atom.divisor, times
        return None

    def coefficient(self, name: str) -> int:
        """Of `name` outside any quotient."""
        for atom, factor in self.terms:
            if atom == name:
                return factor
        return 0

    def variables(self) -> set[str]:
        names: set[str] = set()
        for atom, _ in self.terms:
            if isinstance(atom, Quotient):
                names |= atom.dividend.variables()
            else:
                names.add(atom)
        return names

    def divided(self) -> set[str]:
        """The variables that stand inside a quotient."""
        return variables_of(atom.dividend for atom, _ in self.terms if isinstance(atom, Quotient))

    def substitute(self, values: Mapping[str, Affine]) -> Affine:
        if not (values and self.terms):
            return self
        if len(self.terms) == 1 and type(self.terms[0][0]) is str:  # nearly every subscript
            ((name, factor),) = self.terms
            if factor == 1 and not self.constant:
                return values.get(name, self)
            return values[name] * factor + self.constant if name in values else self
        factors: dict[str, int] = {}
        total = self.constant
        for atom, factor in self.terms:
            if isinstance(atom, Quotient):
                terms, offset = _quotient(atom.dividend.substitute(values), atom.divisor)
            else:
                terms, offset = values.get(atom) or variable(atom)
            total += offset * factor
            for inner, own in terms:
                factors[inner] = factors.get(inner, 0) + own * factor
        return Affine(tuple(sorted([term for term in factors.items() if term[1]])), total)

    def interval(self, box: Mapping[str, Interval]) -> Interval:
        """Bounds on the value, given bounds on some variables."""
        low: float = self.constant
        high = low
        for atom, factor in self.terms:
            least, most = _atom_interval(atom, box)
            low += factor * (least if factor > 0 else most)
            high += factor * (most if factor > 0 else least)
        return low, high

    def simplified(self, box: Mapping[str, Interval]) -> Affine:
        """Without the quotients that have only one value inside `box`."""
        total = self
        for atom, factor in self.terms:
            if isinstance(atom, Quotient):
                least, most = _atom_interval(atom, box)
                if least == most:
                    total += (constant(int(least)) - variable(atom)) * factor
        return total


@lru_cache(1 << 12)
def _combined(first: _Terms, second: _Terms, sign: int) -> _Terms:
    """Expressions differ mostly in their constants, so there are few of these."""
    terms = dict(first)
    for atom, factor in second:
        terms[atom] = terms.get(atom, 0) + sign * factor
    return tuple(sorted(term for term in terms.items() if term[1]))


_quotient = lru_cache(1 << 12)(Affine.__floordiv__)


def _atom_interval(atom: str, box: Mapping[str, Interval]) -> Interval:
    if not isinstance(atom, Quotient):
        return box.get(atom, UNBOUNDED)
    low, high = (end if math.isinf(end) else end // atom.divisor for end in atom.dividend.interval(box))
    return low, high


@cache
def variable(name: str) -> Affine:
    return Affine(((name, 1),), 0)


@cache
def numbered(letter: str, count: int) -> tuple[Affine, ...]:
    """The first `count` variables of one kind."""
    return tuple(variable(f"{letter}{k}") for k in range(count))


def constant(value: int) -> Affine:
    return Affine((), value)


def variables_of(expressions: Iterable[Affine | None]) -> set[str]:
    return {name for expression in expressions if expression for name in expression.variables()}


def _of_kind(letter: str, expressions: Iterable[Affine | None]) -> set[str]:
    return {name for name in variables_of(expressions) if name[0] == letter}


counters_of = partial(_of_kind, "i")
parameters_of = partial(_of_kind, "p")
positions_of = partial(_of_kind, "e")


def tightened(constraint: Affine) -> Affine:
    """`constraint >= 0` with coprime coefficients; it holds at the same integer points."""
    return constraint // math.gcd(*(factor for _, factor in constraint.terms), 0 if constraint.terms else 1)


ZERO, ONE = constant(0), constant(1)
