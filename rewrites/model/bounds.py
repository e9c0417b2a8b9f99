"""From bands to loop bounds: the range of a schedule's time.

Each constraint of a domain is enforced exactly once, at the loop that places the last of its counters.
Loop bounds therefore only have to be wide enough.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from eggfuse.model.affine import Affine, Interval, tightened, variable
from eggfuse.model.band import Band, Path, filters
from eggfuse.model.inverse import counters, inverse, unknowns
from eggfuse.model.memory import SHAPES_KEPT
from eggfuse.model.schedule import Paths
from eggfuse.model.statement import Domain

MOST_CONSTRAINTS = 64  # elimination squares their number; dropping some only widens a loop
FARTHEST = 1 << 16  # iterations in which no statement runs


class Range(NamedTuple):
    """From the largest `lower` to the smallest `upper`, both included."""

    lower: tuple[Affine, ...]
    upper: tuple[Affine, ...]

    def trips(self) -> int | None:
        """If it is a constant."""
        if len(self.lower) != 1 or len(self.upper) != 1:
            return None
        span = self.upper[0] - self.lower[0]
        return None if span.terms else max(span.constant + 1, 0)

    def values(self) -> list[Affine]:
        """Of a range with a constant number of them."""
        trips = self.trips()
        assert trips is not None
        return [self.lower[0] + k for k in range(trips)]

    def holding(self, index: Affine) -> list[Affine]:
        """The constraints under which `index` lies in it."""
        return [index - e for e in self.lower] + [e - index for e in self.upper]


def _strongest(constraints: Iterable[Affine]) -> list[Affine]:
    """Of those that differ only by a constant."""
    found: dict[object, Affine] = {}
    for constraint in constraints:
        if constraint.terms not in found or constraint.constant < found[constraint.terms].constant:
            found[constraint.terms] = constraint
    return list(found.values())


def _eliminate(constraints: Sequence[Affine], name: str) -> list[Affine]:
    """One step of Fourier-Motzkin elimination."""
    usable = [(c, c.coefficient(name)) for c in constraints if name not in c.divided()]
    combined = [low * -down + high * up for low, up in usable if up > 0 for high, down in usable if down < 0]
    return _strongest([*(c for c, factor in usable if not factor), *map(tightened, combined)])[
        :MOST_CONSTRAINTS
    ]


def _undivided(constraint: Affine, name: str) -> Affine:
    """An equivalent constraint in which `name` stands in no quotient, if it stands in just one."""
    while name in constraint.divided() and not constraint.coefficient(name):
        factor = max(abs(factor) for atom, factor in constraint.terms if name in variable(atom).variables())
        constraint, divisor = (constraint // factor).fraction(name)
        if divisor == 1:
            break
    return constraint


def solved(constraints: Iterable[Affine], name: str) -> Range:
    """The bounds that they put on a variable."""
    lower, upper = [], []
    for constraint in (_undivided(constraint, name) for constraint in constraints):
        factor = constraint.coefficient(name)
        if factor and name not in constraint.divided():
            rest = constraint - variable(name) * factor
            if factor > 0:
                lower.append((-rest).ceildiv(factor))
            else:
                upper.append(rest // -factor)
    return Range(tuple(dict.fromkeys(lower)), tuple(dict.fromkeys(upper)))


@lru_cache(SHAPES_KEPT)
def _constraints(domain: Domain, path: Path) -> dict[Affine, Affine]:
    """All that holds of an instance below `path`, and the same with the loop variables put in."""
    values, _, conditions, *_ = inverse(domain, path)
    given = [e for form, width in conditions for e in (form, -form + (width - 1))]
    return {c: c.substitute(values) for c in (*given, *domain.constraints, *filters(path))}


def _decisive(bounds: Iterable[Affine], sign: int, box: Mapping[str, Interval]) -> tuple[Affine, ...]:
    """Of lower (`sign` 1) or upper (-1) bounds, those that no other is at least as tight as inside `box`."""
    kept: list[Affine] = []
    for bound in sorted((e.simplified(box) for e in bounds), key=lambda e: len(e.terms)):
        if all(((other - bound) * sign).interval(box)[0] < 0 for other in kept):
            kept.append(bound)
    return tuple(kept)


@lru_cache(SHAPES_KEPT)
def extent(domain: Domain, path: Path) -> tuple[Range, tuple[Affine, ...]]:
    """Where a statement runs in the last loop of `path`, and the constraints that this loop must enforce."""
    name, before, now = f"t{len(path) - 1}", _constraints(domain, path[:-1]), _constraints(domain, path)
    fresh = (e for c, e in now.items() if c not in before or unknowns(before[c]))
    own = [e for e in fresh if not unknowns(e) and not implied(e, ())]
    span = solved(own, name)
    if not (span.lower and span.upper and path[-1].whole):
        shadow = list(now.values())
        for other in sorted(set().union(*map(unknowns, shadow)), reverse=True):
            shadow = _eliminate(shadow, other)
        wide = solved(_strongest(shadow), name)
        span = Range(span.lower or wide.lower, span.upper or wide.upper) if path[-1].whole else wide
    if not all(band.whole for band in path):
        box = constant_bounds(domain, path[:-1])
        span = Range(_decisive(span.lower, 1, box), _decisive(span.upper, -1, box))
    return span, tuple(own)


@lru_cache(SHAPES_KEPT)
def constant_bounds(domain: Domain, path: Path) -> Mapping[str, Interval]:
    """Of those variables of the loops of `path` that have one on each side."""
    if not path:
        return {}
    lower, upper = ([e.constant for e in side if not e.terms] for side in extent(domain, path)[0])
    own = {f"t{len(path) - 1}": (max(lower), min(upper))} if lower and upper else {}
    return {**constant_bounds(domain, path[:-1]), **own}


def ranges(paths: Paths) -> list[Range]:
    """The different ranges of the statements in the last loop of their paths."""
    members = dict.fromkeys([(statement.shape.domain, path) for statement, path in paths.items()])
    return list(dict.fromkeys(extent(*member)[0] for member in members))


def _widest(sides: Sequence[tuple[Affine, ...]], sign: int) -> tuple[Affine, ...]:
    """The lower (`sign` 1) or upper (-1) bounds that every side has, each with its loosest constant."""

    def tightest(side: tuple[Affine, ...]) -> dict[tuple[Affine, int], int]:
        fractions = sorted((e.fraction() for e in side), key=lambda fraction: sign * fraction[0].constant)
        return {(e - e.constant, divisor): sign * e.constant for e, divisor in fractions}

    constants = list(map(tightest, sides))
    common = [key for key in constants[0] if all(key in side for side in constants)]
    return tuple((key[0] + sign * min(side[key] for side in constants)) // key[1] for key in common)


def common_bounds(members: Sequence[Range]) -> Range:
    """Those that hold for them all. A side on which they differ by more than constants may have none."""
    if len(members) == 1:
        return members[0]
    return Range(_widest([r.lower for r in members], 1), _widest([r.upper for r in members], -1))


def hull(members: Sequence[Range]) -> Range | None:
    """A range around them all, if their bounds differ only by constants.

    On each side it stays near some member: `min(n, end)` and `min(m, end)` share `end`, which may be huge.
    """
    return _hull(tuple(members))


@lru_cache(SHAPES_KEPT)
def _hull(members: tuple[Range, ...]) -> Range | None:
    def is_near(own: tuple[Affine, ...], common: tuple[Affine, ...]) -> bool:
        shared = [e.fraction()[0] for e in common]
        gaps = (
            [abs(d.constant) for other in shared if not (d := e.fraction()[0] - other).terms] for e in own
        )
        return bool(common) and all(min(gap, default=FARTHEST) < FARTHEST for gap in gaps)

    lower, upper = around = common_bounds(members)
    if len(members) == 1:
        return around if lower and upper else None
    near = any(is_near(m.lower, lower) for m in members) and any(is_near(m.upper, upper) for m in members)
    return around if near else None


def implied(constraint: Affine, known: Iterable[Affine]) -> bool:
    """Whether `constraint >= 0` follows from a single one of the tightened constraints `known`."""
    constraint = tightened(constraint)
    if not constraint.terms:
        return constraint.constant >= 0
    if remainder := constraint.remainder():
        dividend, divisor, factor = remainder
        if (constraint - dividend % divisor * factor).constant + min(factor * (divisor - 1), 0) >= 0:
            return True
    return any(fact.terms == constraint.terms and fact.constant <= constraint.constant for fact in known)


def same_header(paths: Paths) -> bool:
    """Whether the last loop of `paths` can be printed exactly as each of the input's loops is."""
    headers = {(s.shape.domain, s.axes[path[-1].axis].header, path) for s, path in paths.items()}
    if any(path[-1] is not Band.along(path[-1].axis) for _, _, path in headers):
        return False
    steps = {(h.start.substitute(counters(domain, path)), h.step, h.stride) for domain, h, path in headers}
    return len(steps) == 1 and len(ranges(paths)) == 1
