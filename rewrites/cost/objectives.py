"""What extraction minimizes: predicted time, or the number of loops."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

from eggfuse.analysis.dependences import Dependence, Dependences
from eggfuse.cost import sizes
from eggfuse.cost.compute import Compute
from eggfuse.cost.compute import is_strided as is_strided
from eggfuse.cost.kernel import straight_line
from eggfuse.cost.target import Target
from eggfuse.cost.traffic import Traffic
from eggfuse.model.affine import variables_of
from eggfuse.model.bounds import ranges
from eggfuse.model.program import Program
from eggfuse.model.schedule import Loop, Node, Path, Paths, depth_of, remaining_axes
from eggfuse.model.statement import PARALLEL, Statement

RAGGED = 1.2  # on the estimate for a reduction whose rows cannot run side by side


class Cost(NamedTuple):
    """In cycles."""

    compute: float = 0
    traffic: tuple[float, ...] = ()  # to fill each cache
    checks: float = 0
    hidden: float = 0  # by arithmetic and traffic going on at once

    @property
    def total(self) -> float:
        return self.compute + sum(self.traffic) + self.checks - self.hidden


def _loses_rows(paths: Paths) -> bool:
    """Whether the last loop would give a reduction its rows, but cannot be jammed: its ranges differ."""
    rows = (sizes.reduces(s.shape, path) and len(remaining_axes(s, path)) <= 2 for s, path in paths.items())
    return any(rows) and len(ranges(paths)) > 1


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
            return sum(a != b or a not in PARALLEL for a, b in pairwise(kinds))

        shapes = {(s.shape, path): s for s, path in paths.items()}
        return 1 + max(inner_ops(s, path) for (_, path), s in shapes.items()) + self._blemish(paths)

    def price(self, loop: Loop, outer: Paths, caches: int) -> float:
        paths = loop.enter(outer)
        inner = [child for child in loop.body if isinstance(child, Loop)]
        merges = loop.parallel and len(loop.body) == len(inner) == 1 and inner[0].kind == loop.kind
        if merges:
            bounds = variables_of(
                e for span in ranges(inner[0].enter(paths)) for e in span.lower + span.upper
            )
            merges = f"t{depth_of(paths) - 1}" not in bounds
        return (not merges) + self._blemish(paths) + sum(self.price(child, paths, 0) for child in inner)

    def _blemish(self, paths: Paths) -> float:
        bands = {path[-1] for path in paths.values()}
        shifted, scaled = any(b.offset for b in bands), any(abs(b.scale) > 1 for b in bands)
        return 0.05 * (len(ranges(paths)) > 1) + 0.01 * shifted + 0.05 * scaled


class PredictedTime:
    """Cycles for arithmetic and for filling each cache, which overlap within an innermost loop."""

    hot = True

    def __init__(self, program: Program, dependences: Dependences, target: Target) -> None:
        self.target = target
        self._temporaries = program.temporaries
        self._compute = Compute(program, dependences, target)
        self._traffic = Traffic(program, dependences, target)
        self._nests: dict[Hashable, Cost] = {}

    def caches(self, outer: Paths) -> int:
        return self._traffic.overflowed(outer)

    def alone(self, statement: Statement, path: Path) -> float:
        """The arithmetic of one statement below `path`, with its remaining loops in their best order."""
        return self._compute.alone(statement, path)

    def estimate(self, kind: str, paths: Paths, edges: Sequence[Dependence], caches: int) -> float:
        target, traffic, outer = self.target, self._traffic, {s: path[:-1] for s, path in paths.items()}
        whole, step = traffic.footprint(outer), traffic.window(paths, edges)
        local = {buffer for buffer in traffic.local(paths) if step.bytes[buffer] < whole.bytes[buffer]}
        cycles = self._compute.as_innermost(paths, edges, local)
        if cycles is None:  # less the loads and stores that fusing the inner loops too would save
            cycles = min(self._compute.apart(paths), self._compute.as_columns(paths, edges))
            shared = sum(
                size.bytes for s, path in outer.items() for size in sizes.footprint(s.shape, path, target)
            )
            shared -= sum(size for buffer, size in whole.bytes.items() if buffer not in local)
            cycles -= min(cycles / 2, shared * target.vector_load / target.vector_bytes)
        cycles = target.together(cycles, traffic.at_best(paths, whole, step, local, caches))
        return cycles * RAGGED if target.vectors and _loses_rows(paths) else cycles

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
        local = set(self._traffic.local(nest.bands))

        def tree(node: Node) -> Hashable:
            if isinstance(node, Loop):
                return (
                    node.kind,
                    node.unrolled,
                    node.vector,
                    node.peeled,
                    *node.bands.values(),
                    *map(tree, node.body),
                )
            own = [
                (numbers.setdefault(b, len(numbers)), b in self._temporaries, b in local)
                for b in node.buffers
            ]
            return node.shape, *own, *(numbers.setdefault(axis, len(numbers)) for axis in node.axes)

        return tree(nest), tuple([statement.shape for statement in nest.bands])

    def _cost(self, nest: Loop, outer: Paths, caches: int) -> Cost:
        target, contraction = self.target, self._traffic.contraction(nest, outer)
        capacities = [*target.cache_bytes[:-1], target.cache_bytes[-1] / target.threads]  # the last is shared
        misses = self._traffic.misses(nest, outer, contraction.live, capacities[:caches])
        rates = target.miss_cycles_per_byte
        traffic = [moved * rate for moved, rate in zip(misses, rates, strict=False)]
        stretches = self._compute.stretches(nest, outer, contraction.owners)
        compute = sum(stretch.cycles for stretch in stretches)
        streams = {
            buffer: self._traffic.cold(contraction.whole, [buffer]) for buffer in contraction.streamed()
        }
        if not (streams and traffic):
            return Cost(compute, tuple(traffic))
        # The first stretch to touch a buffer waits for it. All that use buffers share in fetching them again.
        once = sum(streams.values())
        rate = sum(min(cycles / once, rate) for cycles, rate in zip(traffic, rates, strict=False))
        again, total = sum(traffic) - rate * once, 0.0
        uses = [sum(streams.get(b, 1) for s in members for b in s.buffers) for _, members in stretches]
        for (cycles, members), used in zip(stretches, uses, strict=True):
            own = [
                (streams.pop(buffer), stream)
                for s, path in members.items()
                for buffer, stream in self._traffic.streams(s, path, len(outer[s]), contraction.whole)
                if buffer in streams
            ]
            stalled = sum(size * stream.stalled for size, stream in own)
            stalled += target.lone_stream * max((size / stream.abreast for size, stream in own), default=0)
            crowd = sum(stream.abreast for _, stream in own) / target.streams
            stalled += max(crowd - 1, 0) * sum(size for size, _ in own)
            stalled *= rate * (caches > 1)
            traffic[-1] += stalled
            fetched = rate * sum(size for size, _ in own) + again * used / sum(uses)
            total += target.together(cycles, fetched + stalled)
        return Cost(compute, tuple(traffic), 0, compute + sum(traffic) - total)
