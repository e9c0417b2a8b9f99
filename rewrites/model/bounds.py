"""From bands to loop bounds: the counters in terms of a schedule's time, and the range of that time.

Each constraint of a domain is enforced exactly once, at the loop that places the last of its counters.
Loop bounds therefore only have to be wide enough.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from eggfuse.model.affine import ZERO, Affine, constant, tightened, variable
from eggfuse.model.memory import SHAPES_KEPT
from eggfuse.model.schedule import Band, Path, Paths, strip_loop
from eggfuse.model.statement import Domain

MOST_CONSTRAINTS = 64  # elimination squares their number; dropping some only widens a loop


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


def unstripped_time(path: Path) -> Affine:
    """The time of the last band as it was before any strip-mining."""
    band, time = path[-1], variable(f"t{len(path) - 1}")
    if not band.point:
        return time
    return band.value(variable(f"t{strip_loop(path)}"), time)


@lru_cache(SHAPES_KEPT)
def counters(path: Path) -> Mapping[str, Affine]:
    """The counters that `path` places, in terms of its loops' variables `t0`, `t1`..."""
    placed = {}
    for depth, band in enumerate(path):
        if band.places:
            time = unstripped_time(path[: depth + 1]) - band.offset
            placed[f"i{band.axis}"] = time // band.scale if band.scale > 0 else -(time // -band.scale)
    return placed


def _eliminate(constraints: Sequence[Affine], name: str) -> list[Affine]:
    """One step of Fourier-Motzkin elimination."""
    usable = [(c, c.coefficient(name)) for c in constraints if name not in c.divided()]
    combined = [low * -down + high * up for low, up in usable if up > 0 for high, down in usable if down < 0]
    return [c for c, factor in usable if not factor] + list(map(tightened, combined[:MOST_CONSTRAINTS]))


def _solve(constraints: Iterable[Affine], name: str) -> tuple[list[Affine], list[Affine]]:
    lower, upper = [], []
    for constraint in constraints:
        factor = constraint.coefficient(name)
        if factor and name not in constraint.divided():
            rest = constraint - variable(name) * factor
            if factor > 0:
                lower.append((-rest).ceildiv(factor))
            else:
                upper.append(rest // -factor)
    return lower, upper


def points(band: Band, start: Affine, first: Iterable[Affine], last: Iterable[Affine]) -> Range:
    """Those of the strip that begins at `start` whose values lie from `first` to `last`."""
    return Range(
        (ZERO, *((e - start).ceildiv(band.gap) for e in first)),
        (constant(band.strip - 1), *((e - start) // band.gap for e in last)),
    )


@lru_cache(SHAPES_KEPT)
def extent(domain: Domain, path: Path) -> tuple[Range, tuple[Affine, ...]]:
    """Where a statement runs in the last loop of `path`, and the constraints that this loop must enforce."""
    band, depth = path[-1], len(path) - 1
    name, outer = f"i{band.axis}", counters(path[:-1])
    later = [f"i{k}" for k in range(len(domain.headers)) if f"i{k}" not in outer and k != band.axis]
    own = [c for c in domain.constraints if name in c.variables() and c.variables().isdisjoint(later)]
    lower, upper = wide_lower, wide_upper = _solve(own, name)
    if not (lower and upper):
        shadow = list(domain.constraints)
        for other in reversed(later):
            shadow = _eliminate(shadow, other)
        shadow_lower, shadow_upper = _solve(shadow, name)
        wide_lower, wide_upper = lower or shadow_lower, upper or shadow_upper

    def in_time(low: list[Affine], high: list[Affine]) -> tuple[list[Affine], list[Affine]]:
        ends = [[e.substitute(outer) * band.scale + band.offset for e in side] for side in (low, high)]
        return (ends[0], ends[1]) if band.scale > 0 else (ends[1], ends[0])

    first, last = in_time(wide_lower, wide_upper)
    if not band.places:
        starts, ends = ([e // band.block * band.gap for e in side] for side in (first, last))
        return Range(tuple(starts), tuple(e + (band.gap - 1) for e in ends)), ()
    time = unstripped_time(path)
    if band.point:
        first, last = map(list, points(band, time - variable(f"t{depth}") * band.gap, first, last))
    least, most = in_time(lower, upper)
    guards = [time - e for e in least] + [e - time for e in most]
    guards += [c.substitute(counters(path)) for c in own if name in c.divided()]
    if abs(band.scale) > 1:
        guards.append(-((time - band.offset) % abs(band.scale)))
    return Range(tuple(first), tuple(last)), tuple(guards)


def ranges(paths: Paths) -> list[Range]:
    """The different ranges of the statements in the last loop of their paths."""
    members = dict.fromkeys([(statement.shape.domain, path) for statement, path in paths.items()])
    return list(dict.fromkeys(extent(*member)[0] for member in members))


def _widest(sides: Sequence[tuple[Affine, ...]], sign: int) -> tuple[Affine, ...]:
    """The lower (`sign` 1) or upper (-1) bounds that every side has, each with its loosest constant."""

    def tightest(side: tuple[Affine, ...]) -> dict[tuple[tuple[str, int], ...], int]:
        return {e.terms: sign * e.constant for e in sorted(side, key=lambda e: sign * e.constant)}

    constants = list(map(tightest, sides))
    common = [terms for terms in constants[0] if all(terms in side for side in constants)]
    return tuple(Affine(terms, sign * min(side[terms] for side in constants)) for terms in common)


def hull(members: Sequence[Range]) -> Range | None:
    """A range around them all, if their bounds differ only by constants."""
    if len(members) == 1:
        return members[0] if members[0].lower and members[0].upper else None

    lower, upper = _widest([r.lower for r in members], 1), _widest([r.upper for r in members], -1)
    return Range(lower, upper) if lower and upper else None


def implied(constraint: Affine, known: Iterable[Affine]) -> bool:
    """Whether `constraint >= 0` follows from a single one of the tightened constraints `known`."""
    constraint = tightened(constraint)
    if not constraint.terms:
        return constraint.constant >= 0
    return any(fact.terms == constraint.terms and fact.constant <= constraint.constant for fact in known)


def same_header(paths: Paths) -> bool:
    """Whether the last loop of `paths` can be printed exactly as each of the input's loops is."""
    headers = {(s.axes[path[-1].axis].header, path) for s, path in paths.items()}
    if any(path[-1] != Band(path[-1].axis) for _, path in headers):
        return False
    steps = {
        (header.start.substitute(counters(path)), header.step, header.stride) for header, path in headers
    }
    return len(steps) == 1 and len(ranges(paths)) == 1
