"""How much of a temporary is live at once."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import islpy as isl

from eggfuse.analysis.sets import (
    bounds_of,
    covers,
    names,
    question,
    relation,
    timing,
    touched,
    union,
    widened,
    with_zeros,
)
from eggfuse.model.affine import ZERO, Affine, constant, positions_of, variable
from eggfuse.model.bounds import counters
from eggfuse.model.memory import Buffer, Pattern
from eggfuse.model.plan import Fold
from eggfuse.model.schedule import Loop, Path
from eggfuse.model.statement import Domain, Statement

MOST_FOOTPRINTS = 32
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


def patterns_on(statement: Statement, buffer: Buffer) -> tuple[Pattern, ...]:
    return widened(statement.shape.slots[statement.buffers.index(buffer)].patterns)


def uses_of(buffer: Buffer, accessors: Iterable[Statement], around: Sequence[Loop]) -> tuple[Use, ...]:
    found = [
        Use(s.shape.domain, pattern, tuple([loop.bands[s] for loop in around]))
        for s in accessors
        for pattern in patterns_on(s, buffer)
    ]
    return tuple(dict.fromkeys(found))


def reads_of(buffer: Buffer, accessors: Iterable[Statement]) -> set[tuple[Domain, Pattern]]:
    return {(s.shape.domain, p) for s in accessors for p in patterns_on(s, buffer) if not p.write}


def live_ranges(buffer: Buffer, accessors: Sequence[Statement]) -> list[list[Statement]]:
    """A new range starts at each nest that, without reading, writes every element that is ever read."""
    reads = reads_of(buffer, accessors)
    ranges: list[list[Statement]] = [[]]
    for _, group in groupby(accessors, lambda statement: statement.top):
        first, *others = group
        if ranges[-1] and not others and 0 < len(reads) <= MOST_FOOTPRINTS and defines(first, buffer, reads):
            ranges.append([])
        ranges[-1] += [first, *others]
    return ranges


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
def privatized(uses: tuple[Use, ...], depth: int, extents: tuple[Affine, ...]) -> Fold:
    """A box around what one iteration of the `depth` outermost loops touches."""
    outer, rank = names("t", depth), len(extents)
    points = union(use.elements(depth) for use in uses).wrap().flatten()
    bases, sizes = [], []
    for k, extent in enumerate(extents):
        subscript = (uses[0].pattern.index[k] or ZERO).substitute(counters(uses[0].path))
        base = _steady_part(subscript, outer)
        offsets = points.apply(relation([*outer, *names("v", rank)], [variable(f"v{k}") - base], ()))
        low, high = (0, 0) if offsets.is_empty() else bounds_of(offsets, 0)
        smaller = depth and high - low + 1 < (math.inf if extent.terms else extent.constant)
        bases.append(base + int(low) if smaller else ZERO)
        sizes.append(constant(int(high - low + 1)) if smaller else extent)
    return Fold(depth, tuple(bases), tuple(sizes))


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
        if scalar and 2 * slices <= (MOST_SLICES if extent.terms else extent.constant):
            return k, int(slices)
    return None
