"""The bytes that a schedule brings into each cache.

Data is reused from one iteration of a loop to the next if what one iteration touches fits in the cache.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from operator import mul

from eggfuse.analysis.dependences import Dependence, Dependences
from eggfuse.analysis.distances import distance
from eggfuse.cost import sizes
from eggfuse.cost.target import Target
from eggfuse.model.band import relative
from eggfuse.model.memory import Buffer
from eggfuse.model.program import Program
from eggfuse.model.schedule import Loop, Node, Path, Paths, statements_of
from eggfuse.model.statement import Statement

USABLE = 0.75  # of a cache, before conflicts start to evict
RESIDENT = 0.25  # a temporary that takes this share of a cache stays in it; half as much in the last
BORDER = 0.1  # a smaller share of a buffer arrives along with the rest
NEARBY = 8  # iterations
FOOTPRINTS_KEPT = 256


@dataclass(slots=True)
class Footprint:
    """What some statements touch in one iteration of the loops around them."""

    bytes: dict[Buffer, float] = field(default_factory=dict)
    written: dict[Buffer, float] = field(default_factory=dict)  # of those bytes
    wasted: dict[Buffer, float] = field(default_factory=dict)  # room in a cache, beyond its bytes
    scattered: dict[Buffer, float] = field(default_factory=dict)


@dataclass(slots=True)
class Contraction:
    """What is expected to become of the temporaries of one nest."""

    whole: Footprint
    live: dict[Buffer, float]  # the bytes of each buffer that are needed at once
    owners: dict[Buffer, Loop] = field(default_factory=dict)  # the innermost loop around all its accesses

    def streamed(self) -> list[Buffer]:
        return [b for b, size in self.live.items() if b not in self.owners or size == self.whole.bytes[b]]


class Traffic:
    def __init__(self, program: Program, dependences: Dependences, target: Target) -> None:
        self._program, self._dependences, self._target = program, dependences, target
        self._footprint = lru_cache(FOOTPRINTS_KEPT)(self._summed)

    def overflowed(self, outer: Paths) -> int:
        """How many caches are too small for what these statements touch."""
        size = sum(self.footprint(outer).bytes.values())
        return sum(capacity * USABLE < size for capacity in self._target.cache_bytes)

    def footprint(self, paths: Paths) -> Footprint:
        return self._footprint(tuple(paths.items()))

    def _summed(self, paths: tuple[tuple[Statement, Path], ...]) -> Footprint:
        total = Footprint()
        for statement, path in paths:
            found = sizes.footprint(statement.shape, path, self._target)
            for (buffer, slot), (size, room, scattered) in zip(statement.slots, found, strict=True):
                if size > total.bytes.get(buffer, 0):
                    total.bytes[buffer] = size
                    if room > size or scattered:
                        total.wasted[buffer], total.scattered[buffer] = room - size, scattered
                if slot.written and size > total.written.get(buffer, 0):
                    total.written[buffer] = size
        return total

    def window(self, paths: Paths, edges: Iterable[Dependence] | None = None) -> Footprint:
        """One iteration's footprint, and what waits in a cache for a statement that runs far behind."""
        step = self.footprint(paths)
        offsets = {path[-1].offset for path in paths.values()}
        if max(offsets) - min(offsets) > NEARBY:
            once, count = step.bytes, sizes.loop_trips(paths, self._target)
            step = replace(step, bytes=dict(once))
            for edge in self._dependences.among(list(paths)) if edges is None else edges:
                if edge.buffers and not edge.aliased and (behind := distance([edge], paths)[1]) > NEARBY:
                    buffer = edge.buffers[0]
                    step.bytes[buffer] = max(step.bytes[buffer], once[buffer] * min(behind, count))
        return step

    def local(self, statements: Iterable[Statement]) -> list[Buffer]:
        """The temporaries that no other statement touches."""
        temporaries, accessors = self._program.temporaries, self._program.accessors
        counts = Counter([buffer for s in statements for buffer in s.buffers if buffer in temporaries])
        return [buffer for buffer, count in counts.items() if count == len(accessors[buffer])]

    def cold(self, footprint: Footprint, buffers: Iterable[Buffer]) -> float:
        """The bytes moved if none of these is in the cache, weighted by how hard they are to move."""
        target, total = self._target, 0.0
        for buffer in buffers:
            size = footprint.bytes[buffer] + footprint.scattered.get(buffer, 0) * target.scatter_factor
            written = min(footprint.written.get(buffer, 0) / (footprint.bytes[buffer] or 1), 1)
            total += size * (1 + (target.write_factor - 1) * written)
        return total

    def _stays(self, buffer: Buffer, size: float, capacity: float) -> bool:
        is_shared = capacity > max(self._target.cache_bytes[:-1], default=capacity)
        return size <= capacity * RESIDENT / (1 + is_shared) and buffer in self._program.temporaries

    def at_best(
        self, paths: Paths, whole: Footprint, step: Footprint, local: Collection[Buffer], caches: int
    ) -> float:
        """The cycles for a loop whose inner loops will fetch nothing twice, and will contract `local`."""
        target = self._target
        streamed = [b for b in whole.bytes if b not in local or step.bytes[b] > target.cache_bytes[0]]
        live = {buffer: (step if buffer in local else whole).bytes[buffer] for buffer in streamed}
        operands = self._shared_by_rows(paths) if target.vectors else ()
        working_set = sum(step.bytes[buffer] + step.wasted.get(buffer, 0) for buffer in streamed)
        cycles = self._stalled(paths, whole, local) * sum(target.miss_cycles_per_byte[:caches]) * (caches > 1)
        for capacity, rate in zip(target.cache_bytes[:caches], target.miss_cycles_per_byte, strict=False):
            moved = [buffer for buffer in streamed if not self._stays(buffer, live[buffer], capacity)]
            if working_set <= capacity * USABLE:
                cycles += rate * self.cold(whole, [buffer for buffer in moved if buffer not in local])
            else:
                each = self.footprint(paths)
                shared = [buffer for buffer in moved if buffer in operands]
                again = self.cold(each, moved) - self.cold(each, shared) * (1 - 1 / target.tile_rows)
                cycles += rate * sizes.loop_trips(paths, target) * again
        return cycles

    @staticmethod
    def _shared_by_rows(paths: Paths) -> set[Buffer]:
        """The operands that the rows of a register tile would read together, if the last loop gave them."""
        return {
            buffer
            for statement, path in paths.items()
            if sizes.reduces(statement.shape, path) and not sizes.stays(statement.shape, path[-1].axis)
            for buffer, slot in statement.slots
            if not any(f"i{path[-1].axis}" in pattern.variables for pattern in slot.patterns)
        }

    def streams(
        self, statement: Statement, path: Path, depth: int, whole: Footprint
    ) -> list[tuple[Buffer, sizes.Stream]]:
        """But for buffers of which it only touches a border. `whole` is for an iteration of `depth` loops."""
        shape, target, path = statement.shape, self._target, relative(path, path)
        own, found = sizes.footprint(shape, path[:depth], target), sizes.streams(shape, path, target)
        return [
            (buffer, stream)
            for buffer, size, stream in zip(statement.buffers, own, found, strict=True)
            if size.bytes >= BORDER * whole.bytes[buffer]
        ]

    def _stalled(self, paths: Paths, whole: Footprint, local: Collection[Buffer]) -> float:
        """The bytes that could be fetched in the time that this order of loops loses to jumps."""
        shares = {
            buffer: stream.stalled
            for statement, path in reversed(list(paths.items()))
            for buffer, stream in self.streams(statement, path, len(path) - 1, whole)
            if stream.stalled and buffer not in local
        }
        return sum(whole.bytes[b] * share for b, share in shares.items())

    def contraction(self, nest: Loop, outer: Paths) -> Contraction:
        """Each temporary shrinks to what an iteration of the innermost loop around all its uses needs."""
        whole = self.footprint(outer)
        result = Contraction(whole, dict(whole.bytes))
        pending = [(nest, outer)]
        for loop, around in pending:
            if local := self.local(loop.bands):
                paths = loop.enter(around)
                step = self.window(paths).bytes
                for buffer in local:
                    in_register = step[buffer] <= self._target.line_bytes
                    result.live[buffer] = 0 if in_register else min(result.live[buffer], step[buffer])
                    result.owners[buffer] = loop
                pending += [(child, paths) for child in loop.body if isinstance(child, Loop)]
        return result

    def misses(
        self, node: Node, outer: Paths, live: dict[Buffer, float], capacities: Sequence[float]
    ) -> list[float]:
        """For one run of `node`, into caches of these sizes, smallest first."""
        if not capacities:
            return []
        whole = self.footprint({statement: outer[statement] for statement in statements_of(node)})

        def once(capacity: float) -> float:
            fetched = (b for b in whole.bytes if not self._stays(b, live[b], capacity))
            return self.cold(
                whole, [b for b in fetched if isinstance(node, Statement) or whole.bytes[b] <= live[b]]
            )

        if isinstance(node, Statement):
            return list(map(once, capacities))
        paths = node.enter(outer)
        step = self.window(paths)
        working_set = sum(min(size, live[buffer]) for buffer, size in step.bytes.items())
        wasted = sum(room for buffer, room in step.wasted.items() if live[buffer] > room)
        working_set += wasted * (USABLE if self._target.vectors else 1)  # those conflicts need no margin
        overflowed = [capacity for capacity in capacities if working_set > capacity * USABLE]
        inner = [self.misses(child, paths, live, overflowed) for child in node.body]
        runs = [
            max(sizes.band_trips(s.shape.domain, paths[s], self._target) for s in statements_of(child))
            for child in node.body
        ]
        again = [sum(map(mul, runs, children)) for children in zip(*inner, strict=True)]
        return again + list(map(once, capacities[len(overflowed) :]))
