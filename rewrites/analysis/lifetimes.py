"""How much of a temporary is live at once."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import islpy as isl

from eggfuse.analysis.effort import question
from eggfuse.analysis.footprints import patterns_on
from eggfuse.analysis.sets import bounds_of, covers, names, relation, touched, union, with_zeros
from eggfuse.analysis.times import timing
from eggfuse.model.affine import ZERO, Affine, constant, positions_of, variable
from eggfuse.model.band import filters
from eggfuse.model.inverse import counters
from eggfuse.model.memory import Buffer, Pattern
from eggfuse.model.plan import Fold
from eggfuse.model.schedule import Chain, Leaves, Loop, Path, path_of
from eggfuse.model.statement import Domain, Statement

MOST_SLICES = 1 << 30  # what an extent counts as if it is not a constant


class Use(NamedTuple):
    """An access, with its bands in the loops that are around every access to its buffer."""

    domain: Domain
    pattern: Pattern
    path: Path

    def elements(self, depth: int) -> isl.Map:
        """From iterations of the `depth` outermost loops to the elements touched in them."""
        return touched(self.domain, self.pattern).apply_domain(
            timing(len(self.domain.headers), self.path[:depth])
        )


class Enclosure(NamedTuple):
    """The loops that are around every access to a buffer."""

    levels: Sequence[Collection[Loop]]  # outermost first. A level has several where a loop's range is cut
    uses: tuple[Use, ...]
    sample: Use  # one of them, with all its loops

    def can_slide(self, depth: int) -> bool:
        """Whether a window can move along that level: it is one sequential loop in each loop around it."""
        if depth >= len(self.levels) or any(loop.parallel or loop.vector for loop in self.levels[depth]):
            return False
        return len(self.levels[depth]) == (len(self.levels[depth - 1]) if depth else 1)


@question
def _coincide(first: tuple[Domain, Path], second: tuple[Domain, Path]) -> bool:
    """Whether two statements have instances at the same time."""
    times = [
        relation((), [b.time for b in path], d.constraints + filters(path)) for d, path in (first, second)
    ]
    return not times[0].is_disjoint(times[1])


def _take_turns(members: Sequence[tuple[Statement, Chain]]) -> bool:
    """Whether the last loops of these chains are parts of one range, so that no time occurs in two."""
    placed = [(chain[-1], (s.shape.domain, path_of(s, chain))) for s, chain in members]
    if not all(filters(path) for _, (_, path) in placed):
        return False
    return not any(a is not b and _coincide(x, y) for (a, x), (b, y) in combinations(placed, 2))


def enclosure(buffer: Buffer, accessors: Iterable[Statement], leaves: Leaves) -> Enclosure:
    members = [(statement, chain) for statement in accessors for chain in leaves[statement]]
    levels: list[Collection[Loop]] = []
    for depth in range(min(len(chain) for _, chain in members)):
        loops = dict.fromkeys([chain[depth] for _, chain in members])
        if len(loops) > 1 and not _take_turns([(s, chain[: depth + 1]) for s, chain in members]):
            break
        levels.append(loops)
    uses = [
        Use(s.shape.domain, pattern, path_of(s, chain[: len(levels)]))
        for s, chain in members
        for pattern in patterns_on(s, buffer)
    ]
    return Enclosure(levels, tuple(dict.fromkeys(uses)), uses[0]._replace(path=path_of(*members[0])))


def reads_of(buffer: Buffer, accessors: Iterable[Statement]) -> set[tuple[Domain, Pattern]]:
    return {(s.shape.domain, p) for s in accessors for p in patterns_on(s, buffer) if not p.write}


def defines(statement: Statement, buffer: Buffer, reads: Iterable[tuple[Domain, Pattern]]) -> bool:
    """Whether it writes every element of `reads`, and reads nothing of the buffer itself."""
    domain, own = statement.shape.domain, patterns_on(statement, buffer)
    if not all(p.write for p in own):
        return False
    return all(any(covers(domain, written, *read) for written in own) for read in reads)


@question
def private_depth(uses: tuple[Use, ...]) -> int:
    """The most outer loops such that each element is touched in only one of their iterations."""
    depths = range(len(uses[0].path), 0, -1)
    return next((d for d in depths if union(use.elements(d) for use in uses).is_injective()), 0)


def _steady_part(subscript: Affine, outer: Sequence[str]) -> Affine:
    """The terms that are fixed in one iteration of the loops `outer`."""

    def is_steady(atom: str) -> bool:
        return all(name in outer or name[0] == "p" for name in variable(atom).variables())

    return Affine(tuple(term for term in subscript.terms if is_steady(term[0])), 0)


@question
def privatized(uses: tuple[Use, ...], sample: Use, depth: int, extents: tuple[Affine, ...]) -> Fold:
    """A box around what one iteration of the `depth` outermost loops touches, without gaps of one width."""
    outer, rank = names("t", depth), len(extents)
    points = union(use.elements(depth) for use in uses).wrap().flatten()
    sides = []
    for k, extent in enumerate(extents):
        subscript = (sample.pattern.index[k] or ZERO).substitute(counters(sample.domain, sample.path))
        base = _steady_part(subscript, outer)
        offsets = points.apply(relation([*outer, *names("v", rank)], [variable(f"v{k}") - base], ()))
        low, high = (0, 0) if offsets.is_empty() else bounds_of(offsets, 0)
        if not (depth and high - low + 1 < (math.inf if extent.terms else extent.constant)):
            sides.append((ZERO, extent, 1))
            continue
        anyhow = offsets.project_out(isl.dim_type.param, 0, offsets.dim(isl.dim_type.param))
        stride = anyhow.get_stride(0).to_python() if high - low > 1 else 1
        sides.append((base + int(low), constant(int(high - low) // stride + 1), stride))
    bases, sizes, strides = zip(*sides, strict=True) if sides else ((), (), ())
    return Fold(depth, bases, sizes, strides)


@question
def window(uses: tuple[Use, ...], fold: Fold) -> tuple[int, int] | None:
    """A dimension, and how many of its slices are live at once in the first loop inside the fold's."""
    depth = fold.depth
    elements = union(use.elements(depth + 1) for use in uses).wrap().flatten()
    pairs = isl.Map.from_domain_and_range(elements, elements).deltas()
    later = with_zeros(pairs, depth).lower_bound_val(isl.dim_type.set, depth, 0)
    if later.is_empty():
        return None
    for k, extent in enumerate(fold.extents):
        low, high = bounds_of(later, depth + 1 + k)
        slices = min(-low, high) + 1
        scalar = not positions_of(use.pattern.index[k] for use in uses)
        if (
            scalar
            and fold.strides[k] == 1
            and 2 * slices <= (MOST_SLICES if extent.terms else extent.constant)
        ):
            return k, int(slices)
    return None
