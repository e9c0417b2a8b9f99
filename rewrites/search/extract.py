"""Exact extraction for a small level.

There is an e-class for each set of units that can be one loop. A program is a sequence of such classes that
covers every unit and respects dependences, and the cheapest ones are shortest paths over sets of units.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import TypeVar

from eggfuse.search.graph import Graph, Group
from eggfuse.search.offers import fuse
from eggfuse.search.session import Level

_Choice = TypeVar("_Choice")


def _members(mask: int) -> Iterator[int]:
    return (k for k in range(mask.bit_length()) if mask >> k & 1)


def _waits_for(mask: int, before: Sequence[int]) -> int:
    """The other units that any of these depends on."""
    waited = 0
    for k in _members(mask):
        waited |= before[k]
    return waited & ~mask


def _is_convex(mask: int, before: Sequence[int]) -> bool:
    """Whether no outside unit has to run between two of these."""
    return not any(before[k] & mask for k in _members(_waits_for(mask, before)))


def _goes_last(unit: int, mask: int, before: Sequence[int]) -> bool:
    """Whether a unit joins these at their end. If no dependence decides that, the input's order does."""
    if before[unit] & mask:
        return True
    awaited = _waits_for(mask, before) >> unit & 1
    return not awaited and unit > next(_members(mask))


def enumerate_classes(
    level: Level, graph: Graph, units: Sequence[Group], *, prefixes: bool = False
) -> dict[int, Group]:
    """Grow groups by one unit at a time, at either end. With `prefixes`, only the first, by each next one."""
    before, parted = graph.precedence(units)
    buffers = [{buffer for s in unit.statements for buffer in s.buffers} for unit in units]
    hot = level.problem.objective.hot
    related = [
        sum(1 << j for j, other in enumerate(buffers) if not (hot and own.isdisjoint(other)))
        for own in buffers
    ]
    classes = {1 << k: unit for k, unit in enumerate(units)}
    queue = list(classes)
    for mask in queue:
        for k, unit in enumerate(units):
            grown = mask | 1 << k
            if prefixes and mask != (1 << k) - 1:
                continue
            if grown in classes or not related[k] & mask or not _is_convex(grown, before):
                continue
            if any(parted[j] & grown for j in _members(grown)):
                continue
            members = [units[j] for j in _members(mask)]
            if _goes_last(k, mask, before):
                both = fuse(
                    level, (classes[mask], unit), [e for m in members for e in graph.between(m, unit)]
                )
            else:
                both = fuse(
                    level, (unit, classes[mask]), [e for m in members for e in graph.between(unit, m)]
                )
            if both:
                classes[grown] = both
                queue.append(grown)
    return classes


def cheapest(
    options: Mapping[int, Sequence[tuple[float, _Choice]]], before: Sequence[int], count: int
) -> list[tuple[float, frozenset[_Choice]]]:
    """The `count` cheapest ways to run every unit. `options` has the priced choices for each set of units."""
    everything = (1 << len(before)) - 1
    needs = {mask: _waits_for(mask, before) for mask in options}

    @cache
    def finish(done: int) -> list[tuple[float, frozenset[_Choice]]]:
        if done == everything:
            return [(0, frozenset())]
        found: dict[frozenset[_Choice], float] = {}
        for mask, choices in options.items():
            if not (mask & done or needs[mask] & ~done):
                for rest_cost, rest in finish(done | mask):
                    for cost, choice in choices:
                        found.setdefault(rest | {choice}, cost + rest_cost)
        ways = [(cost, chosen) for chosen, cost in found.items()]
        ways.sort(key=lambda way: float(f"{way[0]:.9g}"))  # rounding errors must not decide the order
        return ways[:count]

    return finish(0)
