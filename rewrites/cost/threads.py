"""Predicted time on several threads.

A nest gets its parallel loop last, once its other loops are settled. Until then it is priced as if it already
had the best one, so that fusions and loop orders are chosen with threads in mind.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

from eggfuse.analysis.dependences import Dependence, Dependences
from eggfuse.analysis.parallelism import (
    cross_sections,
    dimensions,
    is_free,
    may_change_threads,
    summed_totals,
)
from eggfuse.cost import sizes
from eggfuse.cost.objectives import Cost, PredictedTime
from eggfuse.cost.target import Target
from eggfuse.model.program import Program
from eggfuse.model.schedule import Loop, Node, Paths, depth_of, loops_in, remaining_axes, statements_of
from eggfuse.model.totals import own_totals

EVEN = 1.1  # a loop that keeps the threads this close to equally busy is as good as any inside it
NARROWEST = 32  # iterations of the input in a chunk of an inner loop

_Timing = Callable[[Loop, Paths, float], float]  # from a loop's cycles on one thread to those on all


class OnThreads(PredictedTime):
    def __init__(self, program: Program, dependences: Dependences, target: Target) -> None:
        super().__init__(program, dependences, target)
        self._dependences = dependences

    def estimate(self, kind: str, paths: Paths, edges: Sequence[Dependence], caches: int) -> float:
        cycles, target = super().estimate(kind, paths, edges, caches), self.target
        if depth_of(paths) > 1 or cycles < target.region:
            return cycles
        trips, times = sizes.loop_trips(paths, target), [cycles]
        if (shared := self._if_parallel(edges, paths, cycles)) is not None:
            times.append(shared)
        if any(remaining_axes(statement, path) for statement, path in paths.items()):
            times.append(cycles / target.threads + trips * target.region)
        return min(times)

    def price(self, loop: Loop, outer: Paths, caches: int) -> float:
        return self._cost_by(self._at_best, loop, outer, caches).total

    def cost(self, node: Node, outer: Paths, caches: int) -> Cost:
        return self._cost_by(self.as_it_stands, node, outer, caches)

    def on_one_thread(self, nest: Loop, caches: int) -> float:
        return super().cost(nest, {}, caches).total

    def _cost_by(self, timing: _Timing, node: Node, outer: Paths, caches: int) -> Cost:
        """Only outermost loops gain. However many threads there are, memory feeds just a few."""
        serial, target = super().cost(node, outer, caches), self.target
        if not isinstance(node, Loop) or outer.get(next(iter(node.bands))) or not serial.total:
            return serial
        from_memory = sum(serial.traffic[len(target.cache_bytes) - 1 :])
        least = min(from_memory / target.memory_threads, serial.total)
        share = max(timing(node, {}, serial.total), least) / serial.total
        traffic = tuple([cycles * share for cycles in serial.traffic])
        return Cost(serial.compute * share, traffic, serial.checks, serial.hidden * share)

    def _shared(self, cycles: float, trips: float) -> float:
        """For one region, whose threads take equal shares of so many iterations, rounded up."""
        return cycles * min(math.ceil(trips / self.target.threads) / trips, 1) + self.target.region

    def _if_parallel(self, edges: Sequence[Dependence], paths: Paths, cycles: float) -> float | None:
        """For the last loop of `paths`, if it can be."""
        shared = self._shared(cycles, sizes.loop_trips(paths, self.target))
        if is_free(edges, paths):
            return shared
        totals = self.target.vectors and depth_of(paths) == 1 and summed_totals(edges, paths)
        return shared + self._combining(totals, self.target.threads) if totals else None

    def _combining(self, totals: float, copies: float) -> float:
        return totals * copies * self.target.store

    def parts(self, loop: Loop, paths: Paths, cycles: float) -> Iterator[tuple[Loop, float]]:
        """Each loop right inside one that takes so many cycles, with the cycles for one run of it."""
        weights = [sum(1 + self.alone(s, ()) for s in statements_of(child)) for child in loop.body]
        each = cycles / sizes.loop_trips(paths, self.target) / sum(weights)
        return (
            (c, each * weight) for c, weight in zip(loop.body, weights, strict=True) if isinstance(c, Loop)
        )

    def _inside(self, timing: _Timing, loop: Loop, paths: Paths, cycles: float) -> float:
        saved = sum(own - timing(child, paths, own) for child, own in self.parts(loop, paths, cycles))
        return cycles - saved * sizes.loop_trips(paths, self.target)

    def as_it_stands(self, loop: Loop, outer: Paths, cycles: float) -> float:
        """With the parallel loops that it has, if it takes so many cycles on one thread."""
        paths, target = loop.enter(outer), self.target
        if not loop.parallel:
            return self._inside(self.as_it_stands, loop, paths, cycles)
        trips, inner = 1.0, outer
        for dimension in dimensions(loop):
            inner = dimension.enter(inner)
            trips *= sizes.loop_trips(inner, target)
        totals = sum(own.size for own in own_totals(loop).values())
        return self._shared(cycles + trips * target.task, trips) + self._combining(totals, trips)

    def _at_best(self, loop: Loop, outer: Paths, cycles: float) -> float:
        """With the parallel loop that would suit it best."""
        if any(inner.parallel for inner, _ in loops_in([loop])):
            return self.as_it_stands(loop, outer, cycles)
        if cycles < self.target.region or loop.unrolled or loop.vector:
            return cycles
        paths, best = loop.enter(outer), cycles
        ideal = EVEN * self._shared(cycles, self.target.threads)
        if all(map(may_change_threads, loop.bands)):
            edges = list(self._dependences.among(loop.bands))
            best = min(best, self._if_parallel(edges, paths, cycles) or best)
            for section in cross_sections(loop, outer) if best > ideal else ():
                if self.is_wide(section.paths) and is_free(edges, section.paths):
                    return min(best, ideal)
        return best if best <= ideal else min(best, self._inside(self._at_best, loop, paths, cycles))

    def is_wide(self, paths: Paths) -> bool:
        """Whether chunks of the last loop are so long that threads would seldom share a cache line."""
        trips, threads = sizes.loop_trips(paths, self.target), self.target.threads
        return trips >= threads and trips * next(iter(paths.values()))[-1].unit >= NARROWEST * threads
