"""How the instances of a variant's statements lie among those of the input's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import islpy as isl

from eggfuse.analysis.effort import question
from eggfuse.analysis.sets import names, relation, touched
from eggfuse.check.sources import Image
from eggfuse.model.affine import Affine, numbered, variable
from eggfuse.model.memory import Pattern
from eggfuse.model.schedule import common_prefix
from eggfuse.model.statement import Domain, Statement


class Pair(NamedTuple):
    """Two statements of one nest."""

    ranks: tuple[int, int]
    parallel: tuple[bool, ...]  # for each loop around both
    in_order: bool  # the first stands before the second

    @staticmethod
    def of(first: Statement, second: Statement) -> Pair:
        shared = first.axes[: common_prefix(first.axes, second.axes)]
        parallel = tuple([axis.header.racy for axis in shared])
        return Pair((len(first.axes), len(second.axes)), parallel, first.order < second.order)

    def _parted(self, depth: int, signs: Iterable[int]) -> list[isl.Map]:
        """Instances that agree in the loops above `depth`, and in the next differ in these directions."""
        second = numbered("i", depth) + numbered("j", self.ranks[1])[depth:]
        step = variable(f"j{depth}") - variable(f"i{depth}")
        return [relation(names("i", self.ranks[0]), second, [step * s - 1] if s else []) for s in signs]

    def ordered(self) -> list[isl.Map]:
        """The instances of the first, each with those of the second that wait for it."""
        found = self._parted(len(self.parallel), [0]) if self.in_order else []
        return found + [m for k, racy in enumerate(self.parallel) if not racy for m in self._parted(k, [1])]

    def concurrent(self) -> list[isl.Map]:
        return [m for k, racy in enumerate(self.parallel) if racy for m in self._parted(k, [1, -1])]


def _instances(domain: Domain) -> isl.Set:
    return relation(names("i", len(domain.headers)), (), domain.constraints).domain()


def _mapping(domain: Domain, image: Image) -> isl.Map:
    return relation(names("i", len(domain.headers)), image.counters, domain.constraints + image.conditions())


@question
def all_exist(domain: Domain, images: tuple[Image, ...]) -> bool:
    """Whether each instance stands for one that the input has."""
    mapped = [_mapping(domain, image).domain() for image in images]
    return _instances(domain).is_subset(reduce(isl.Set.union, mapped))


@question
def cover_once(pieces: tuple[tuple[Domain, Image], ...]) -> bool:
    """Whether each instance of one statement of the input is the image of exactly one."""
    mappings = [_mapping(*piece) for piece in pieces]
    ranges = [mapping.range() for mapping in mappings]
    apart = all(a.is_disjoint(b) for a, b in combinations(ranges, 2))
    whole = _instances(pieces[0][1].domain).is_subset(reduce(isl.Set.union, ranges))
    return apart and whole and all(mapping.is_injective() for mapping in mappings)


@question
def keep_order(first: tuple[Domain, Image], second: tuple[Domain, Image], old: Pair, new: Pair) -> bool:
    """Whether instances that waited for each other still do."""
    source, sink, kept = _mapping(*first), _mapping(*second).reverse(), new.ordered()
    needed = (source.apply_range(pairs).apply_range(sink) for pairs in old.ordered())
    return all(reduce(isl.Map.subtract, kept, pairs).is_empty() for pairs in needed)


@question
def race(first: tuple[Domain, Pattern], second: tuple[Domain, Pattern], pair: Pair) -> bool:
    conflicts = touched(*first).apply_range(touched(*second).reverse())
    return not all(conflicts.intersect(pairs).is_empty() for pairs in pair.concurrent())


@question
def agree(constraints: tuple[Affine, ...], first: Sequence[Affine], second: Sequence[Affine]) -> bool:
    """Whether the expressions have the same values wherever the constraints hold."""
    differences = [(a - b) * sign for a, b in zip(first, second, strict=True) if a != b for sign in (1, -1)]
    return all(relation((), (), (*constraints, difference - 1)).is_empty() for difference in differences)
