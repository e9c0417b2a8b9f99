"""What extraction minimizes: predicted time, or the number of loops."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from eggfuse.analysis.dependences import Dependence, Dependences
from eggfuse.analysis.distances import carries, distance
from eggfuse.cost import sizes
from eggfuse.cost.kernel import Kernel, straight_line
from eggfuse.cost.target import Target
from eggfuse.model.bounds import extent, ranges
from eggfuse.model.memory import Buffer
from eggfuse.model.program import Program
from eggfuse.model.schedule import (
    Band,
    Loop,
    Node,
    Path,
    Paths,
    chains,
    relative,
    remaining_axes,
    statements_of,
)
from eggfuse.model.statement import COPY, PARALLEL, STRIDED, Shape, Statement

USABLE = 0.75  # of a cache, before conflicts start to evict
RESIDENT = 0.25  # a temporary that takes this share of a cache stays in it
NEARBY = 8  # iterations
JAMMED = 3  # the chains that an estimate expects unroll-and-jam to overlap
NOT_UNROLLED = 1.05  # what a short inner loop costs when unrolling it is left to LLVM


class Cost(NamedTuple):
    """In cycles."""

    compute: float = 0
    traffic: tuple[float, ...] = ()  # to fill each cache
    checks: float = 0
    hidden: float = 0  # by arithmetic and traffic going on at once

    @property
    def total(self) -> float:
        return self.compute + sum(self.traffic) + self.checks - self.hidden


class Objective(Protocol):
    hot: bool

    def caches(self, outer: Paths) -> int:
        """How many caches are too small for what these statements touch in one iteration of their paths."""

    def estimate(self, kind: str, paths: Paths, edges: Sequence[Dependence], caches: int) -> float:
        """The cost of the last loop of `paths`, if all goes well inside it."""

    def price(self, loop: Loop, outer: Paths, caches: int) -> float:
        """The cost of a finished loop."""


class FewestLoops:
    """Among equally many loops, the plainest."""

    hot = False

    def caches(self, outer: Paths) -> int:
        return 0

    def estimate(self, kind: str, paths: Paths, edges: Sequence[Dependence], caches: int) -> float:
        def inner_ops(statement: Statement, path: Path) -> int:
            kinds = [kind, *(statement.axes[k].header.kind for k in remaining_axes(statement, path))]
            return sum(a != b or a not in PARALLEL for a, b in zip(kinds, kinds[1:], strict=False))

        shapes = {(s.shape, path): s for s, path in paths.items()}
        return 1 + max(inner_ops(s, path) for (_, path), s in shapes.items()) + self._blemish(paths)

    def price(self, loop: Loop, outer: Paths, caches: int) -> float:
        paths = loop.enter(outer)
        inner = [child for child in loop.body if isinstance(child, Loop)]
        merges = loop.parallel and len(loop.body) == len(inner) == 1 and inner[0].kind == loop.kind
        return (not merges) + self._blemish(paths) + sum(self.price(child, paths, 0) for child in inner)

    def _blemish(self, paths: Paths) -> float:
        bands = {path[-1] for path in paths.values()}
        shifted, scaled = any(b.offset for b in bands), any(abs(b.scale) > 1 for b in bands)
        return 0.05 * (len(ranges(paths)) > 1) + 0.01 * shifted + 0.05 * scaled


class _Stretch(NamedTuple):
    """An innermost loop, or code between loops, over all the times that it runs."""

    cycles: float
    members: Iterable[Statement] = ()
    run: float = math.inf  # the bytes that it streams before it jumps to another row


class _Footprint(NamedTuple):
    bytes: dict[Buffer, float]
    written: set[Buffer]
    wasted: dict[Buffer, float]  # room in a cache that it keeps others from, beyond its bytes
    scattered: dict[Buffer, float]


class PredictedTime:
    """Cycles for arithmetic and for filling each cache, which overlap within an innermost loop."""

    hot = True

    def __init__(self, program: Program, dependences: Dependences, target: Target) -> None:
        self.target = target
        self._program = program
        self._dependences = dependences
        self._by_order = {statement.order: statement for statement in program.statements}
        self._nests: dict[Hashable, Cost] = {}
        self._alone: dict[tuple[Shape, Path], float] = {}

    def caches(self, outer: Paths) -> int:
        size = sum(self._footprint(outer).bytes.values())
        return sum(capacity * USABLE < size for capacity in self.target.cache_bytes)

    def estimate(self, kind: str, paths: Paths, edges: Sequence[Dependence], caches: int) -> float:
        whole, step = self._footprint({s: path[:-1] for s, path in paths.items()}), self._window(paths, edges)
        local = {buffer for buffer in self._local(paths) if step.bytes[buffer] < whole.bytes[buffer]}
        count = self._trips(paths)
        if all(self._only_short(s, remaining_axes(s, path)) for s, path in paths.items()):
            members = [(s, (*path, *map(Band, remaining_axes(s, path)))) for s, path in paths.items()]
            carried = _carried(edges, paths)
            depth, temporaries = len(next(iter(paths.values()))) - 1, self._program.temporaries
            in_registers, guarded = () if carried else local, _uneven(paths, depth)
            kernel = Kernel(
                members, depth, count, carried, guarded, in_registers, temporaries, self._jammed(paths)
            )
            cycles = kernel.cycles(self.target)
        else:
            cycles = count * self.target.iteration
            cycles += sum(
                sizes.band_trips(s.shape.domain, p, self.target) * self.alone(s, p) for s, p in paths.items()
            )
            cycles -= min(cycles / 2, self._shared_moves(paths, whole, local))
        streamed = [b for b in whole.bytes if b not in local or step.bytes[b] > self.target.cache_bytes[0]]
        working_set = sum(step.bytes[buffer] + step.wasted.get(buffer, 0) for buffer in streamed)
        traffic = 0.0
        for capacity, rate in self._levels(caches):
            live = {b: (step if b in local else whole).bytes[b] for b in streamed}
            moved = [buffer for buffer in streamed if not self._stays(buffer, live[buffer], capacity)]
            if working_set <= capacity * USABLE:
                traffic += rate * self._cold(whole, [buffer for buffer in moved if buffer not in local])
            else:
                traffic += rate * count * self._cold(self._footprint(paths), moved)
        return self.target.together(cycles, traffic)

    def price(self, loop: Loop, outer: Paths, caches: int) -> float:
        return self.cost(loop, outer, caches).total

    def cost(self, node: Node, outer: Paths, caches: int) -> Cost:
        if isinstance(node, Statement):
            return Cost(straight_line(node, self.target) if node.accesses else 0, (0,) * caches)
        if outer and outer[next(iter(node.bands))]:
            return self._cost(node, {statement: outer[statement] for statement in node.bands}, caches)
        key = (self._anonymous(node), caches)
        if key not in self._nests:
            self._nests[key] = self._cost(node, dict.fromkeys(node.bands, ()), caches)
        return self._nests[key]

    def _anonymous(self, nest: Loop) -> Hashable:
        """Equal for the nests of repeated layers."""
        numbers: dict[object, int] = {}
        local, temporaries = set(self._local(nest.bands)), self._program.temporaries

        def tree(node: Node) -> Hashable:
            if isinstance(node, Loop):
                return node.kind, node.unrolled, node.peeled, *node.bands.values(), *map(tree, node.body)
            own = [(numbers.setdefault(b, len(numbers)), b in temporaries, b in local) for b in node.buffers]
            return node.shape, *own, *(numbers.setdefault(axis, len(numbers)) for axis in node.axes)

        return tree(nest), tuple([s.shape for s in nest.bands])

    def _cost(self, node: Loop, outer: Paths, caches: int) -> Cost:
        whole = self._footprint(outer)
        live = dict(whole.bytes)
        owners: dict[Buffer, Loop] = {}
        self._contract(node, outer, live, owners)
        misses = self._misses(node, outer, live, self.target.cache_bytes[:caches])
        traffic = tuple(moved * rate for moved, (_, rate) in zip(misses, self._levels(caches), strict=True))
        stretches = self._compute(node, outer, owners)
        streamed = {b: self._cold(whole, [b]) for b in live if b not in owners or live[b] == whole.bytes[b]}
        rate, compute = sum(traffic) / (sum(streamed.values()) or 1), sum(s.cycles for s in stretches)
        if not streamed:
            return Cost(compute, traffic)
        total = stalls = 0.0
        for cycles, members, run in stretches:  # the first to touch a buffer waits for it
            own = [streamed.pop(buffer) for s in members for buffer in s.buffers if buffer in streamed]
            slowdown = self.target.restart_bytes / run + self.target.lone_stream * max(own, default=0) / (
                sum(own) or 1
            )
            waiting, stalled = rate * sum(own), rate * sum(own) * slowdown * (caches > 1)
            total, stalls = total + self.target.together(cycles, waiting + stalled), stalls + stalled
        traffic = (*traffic[:-1], traffic[-1] + stalls) if traffic else ()
        return Cost(compute, traffic, 0, compute + sum(traffic) - total)

    def alone(self, statement: Statement, path: Path) -> float:
        """The arithmetic of one statement below `path`, with its remaining loops in their best order.

        One that recomputes producers is taken to have the dependences of the statement that it replaces.
        """
        path = relative(path, path)
        key = (statement.shape, path)
        if key not in self._alone:
            domain, remaining = statement.shape.domain, remaining_axes(statement, path)
            counts, short = sizes.trips(domain, self.target), sizes.short_axes(domain)
            options = [straight_line(statement, self.target) * math.prod(counts[k] for k in remaining)]
            for axis in remaining:
                inner = [k for k in remaining if k != axis and k in short]
                inner = inner if self._only_short(statement, inner) else []
                outside = [k for k in remaining if k != axis and k not in inner]
                full = (*path, *map(Band, (*outside, axis, *inner)))
                depth = len(path) + len(outside)
                carried = _carried(
                    self._own(statement.order), {self._by_order[statement.order]: full[: depth + 1]}
                )
                kernel = Kernel(
                    [(statement, full)],
                    depth,
                    counts[axis],
                    carried,
                    overlapped=self._jammed({statement: full[: depth + 1]}),
                )
                options.append(kernel.cycles(self.target) * math.prod(counts[k] for k in outside))
            self._alone[key] = min(options[1:] or options)
        return self._alone[key]

    def _own(self, order: int) -> list[Dependence]:
        statement = self._by_order[order]
        return [
            e for e in self._dependences.leaving.get(statement, ()) if e.sink is statement and not e.aliased
        ]

    def _jammed(self, paths: Paths) -> float:
        """Reductions into different locations, chosen by an outer loop, can overlap."""
        for statement, path in paths.items():
            outer = {f"i{band.axis}" for band in path[:-1]}
            writes = [p for slot in statement.shape.slots for p in slot.patterns if p.write]
            if any(outer.isdisjoint(p.variables) for p in writes):
                return 1
        return JAMMED

    def _levels(self, caches: int) -> list[tuple[float, float]]:
        return list(zip(self.target.cache_bytes, self.target.miss_cycles_per_byte, strict=True))[:caches]

    def _trips(self, paths: Paths) -> float:
        members = {(s.shape.domain, path) for s, path in paths.items()}
        return max(sizes.band_trips(d, path, self.target) * abs(path[-1].scale) for d, path in members)

    def _only_short(self, statement: Statement, axes: Collection[int]) -> bool:
        return not axes or sizes.unrollable(statement.shape.domain, tuple(axes))

    def _footprint(self, paths: Paths) -> _Footprint:
        total: dict[Buffer, float] = {}
        written, wasted, scattered = set(), {}, {}
        for statement, path in paths.items():
            found = sizes.footprint(statement.shape, relative(path, path), self.target)
            for buffer, slot, (size, room, lone) in zip(
                statement.buffers, statement.shape.slots, found, strict=True
            ):
                if size > total.get(buffer, 0):
                    total[buffer] = size
                    if room > size or lone:
                        wasted[buffer], scattered[buffer] = room - size, lone
                if slot.written:
                    written.add(buffer)
        return _Footprint(total, written, wasted, scattered)

    def _window(self, paths: Paths, edges: Iterable[Dependence] | None = None) -> _Footprint:
        """What one iteration touches, and what has to wait in a cache for a statement that runs far behind."""
        step = self._footprint(paths)
        offsets = {path[-1].offset for path in paths.values()}
        if max(offsets) - min(offsets) > NEARBY:
            once = dict(step.bytes)
            for edge in self._dependences.among(paths) if edges is None else edges:
                if edge.buffers and not edge.aliased and (behind := distance([edge], paths)[1]) > NEARBY:
                    buffer = edge.buffers[0]
                    step.bytes[buffer] = max(
                        step.bytes[buffer], once[buffer] * min(behind, self._trips(paths))
                    )
        return step

    def _local(self, statements: Iterable[Statement]) -> list[Buffer]:
        """The temporaries that no other statement touches."""
        temporaries, accessors = self._program.temporaries, self._program.accessors
        counts = Counter([buffer for s in statements for buffer in s.buffers if buffer in temporaries])
        return [buffer for buffer, count in counts.items() if count == len(accessors[buffer])]

    def _shared_moves(self, paths: Paths, whole: _Footprint, local: Collection[Buffer]) -> float:
        """The loads and stores that fusing the inner loops too would save."""
        apart = sum(
            size.bytes
            for s, path in paths.items()
            for size in sizes.footprint(s.shape, path[:-1], self.target)
        )
        together = sum(size for buffer, size in whole.bytes.items() if buffer not in local)
        return (apart - together) * self.target.vector_load / self.target.vector_bytes

    def _stays(self, buffer: Buffer, size: float, capacity: float) -> bool:
        return size <= capacity * RESIDENT and buffer in self._program.temporaries

    def _cold(self, footprint: _Footprint, buffers: Iterable[Buffer]) -> float:
        extra, target = footprint.scattered, self.target
        moved = ((b, footprint.bytes[b] + extra.get(b, 0) * target.scatter_factor) for b in buffers)
        return sum(
            size * (target.write_factor if buffer in footprint.written else 1) for buffer, size in moved
        )

    def _contract(
        self, loop: Loop, outer: Paths, live: dict[Buffer, float], owners: dict[Buffer, Loop]
    ) -> None:
        """Shrink each temporary to what an iteration of the innermost loop around all its uses needs."""
        if local := self._local(loop.bands):
            paths = loop.enter(outer)
            step = self._window(paths).bytes
            for buffer in local:
                scalar = step[buffer] <= self.target.line_bytes  # it takes no room at all
                live[buffer], owners[buffer] = 0 if scalar else min(live[buffer], step[buffer]), loop
            for child in loop.body:
                if isinstance(child, Loop):
                    self._contract(child, paths, live, owners)

    def _misses(
        self, node: Node, outer: Paths, live: Mapping[Buffer, float], capacities: Sequence[float]
    ) -> list[float]:
        """The bytes that come into each cache. Data is reused across iterations if one iteration's fits."""
        if not capacities:
            return []
        whole = self._footprint(
            {s: outer[s] for s in node.bands} if isinstance(node, Loop) else {node: outer[node]}
        )
        misses = [
            self._cold(whole, [b for b in whole.bytes if not self._stays(b, live[b], c)]) for c in capacities
        ]
        if isinstance(node, Loop):
            paths = node.enter(outer)
            step = self._window(paths)
            working_set = sum(min(size, live[buffer]) for buffer, size in step.bytes.items())
            working_set += sum(room for buffer, room in step.wasted.items() if live[buffer] > room)
            overflowed = [capacity for capacity in capacities if working_set > capacity * USABLE]
            inner = [self._misses(child, paths, live, overflowed) for child in node.body]
            count = self._trips(paths) / max(abs(band.scale) for band in node.bands.values())
            for k, capacity in enumerate(capacities):
                if k < len(overflowed):
                    misses[k] = count * sum(child[k] for child in inner)
                else:  # a contracted temporary is fetched once, not once for each iteration
                    misses[k] -= self._cold(
                        whole, [b for b, size in whole.bytes.items() if size > live[b] > capacity * RESIDENT]
                    )
        return misses

    def _compute(self, loop: Loop, outer: Paths, owners: Mapping[Buffer, Loop]) -> list[_Stretch]:
        paths, target = loop.enter(outer), self.target
        count, depth = self._trips(paths), len(next(iter(paths.values()))) - 1
        if loop.kind == COPY and not depth and len(paths) == 1 and is_strided(statement := next(iter(paths))):
            return [
                _Stretch(target.strided_copy * math.prod(sizes.trips(statement.shape.domain, target)), paths)
            ]
        below = list(chains(loop.body))
        if all(self._is_straight(s, around) for s, around in below):
            members = [(s, (*paths[s], *(inner.bands[s] for inner in around))) for s, around in below]
            carried = _carried(self._dependences.among(paths), paths)
            inside = {loop, *(inner for _, around in below for inner in around)}
            in_registers = () if carried else {buffer for buffer, owner in owners.items() if owner in inside}
            guarded = _uneven(paths, depth + (not loop.peeled))
            kernel = Kernel(members, depth, count, carried, guarded, in_registers, self._program.temporaries)
            cycles = kernel.cycles(target)
            cycles *= 1 if all(inner.unrolled for inner in inside - {loop}) else NOT_UNROLLED
            jumps = any(band.point for _, path in members for band in path[depth:])
            width = max((slot.element_bytes for s in paths for slot in s.shape.slots), default=1)
            return [_Stretch(cycles, paths, max(count * width, target.restart_bytes) if jumps else math.inf)]
        stretches = [_Stretch(count * target.iteration)]
        for child in loop.body:
            runs = max(sizes.band_trips(s.shape.domain, paths[s], target) for s in statements_of(child))
            if isinstance(child, Loop):
                stretches += [s._replace(cycles=runs * s.cycles) for s in self._compute(child, paths, owners)]
            else:
                stretches.append(_Stretch(runs * straight_line(child, target), [child]))
        return stretches

    def _is_straight(self, statement: Statement, around: Sequence[Loop]) -> bool:
        bands = [loop.bands[statement] for loop in around if not loop.unrolled]
        return not any(band.strip for band in bands) and self._only_short(
            statement, [band.axis for band in bands]
        )


def _carried(edges: Iterable[Dependence], paths: Paths) -> list[Dependence]:
    """LLVM tests for overlap by itself, so memory that only may overlap does not count."""
    return [edge for edge in edges if not edge.aliased and carries([edge], paths)]


def _uneven(paths: Paths, depth: int) -> bool:
    """Whether the statements have different ranges in one of the `depth` outermost loops."""
    members = {(s.shape.domain, path[:depth]): s for s, path in paths.items()}
    return len(members) > 1 and any(
        len({extent(domain, path[: k + 1])[0] for domain, path in members}) > 1 for k in range(depth)
    )


def is_strided(copy: Statement) -> bool:
    return any(work.op == STRIDED for work in copy.shape.work)
