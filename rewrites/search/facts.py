"""The facts that guard rules about loops. Each public method answers the one of its name in `schema.egg`."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import chain

from eggfuse.analysis.dependences import Dependence
from eggfuse.analysis.distances import carries, distance
from eggfuse.cost import sizes
from eggfuse.model.affine import Interval
from eggfuse.model.bounds import Range, hull, ranges, same_header
from eggfuse.model.memory import Buffer
from eggfuse.model.schedule import Band, Path, depth_of, remaining_axes
from eggfuse.model.statement import KINDS, PARALLEL, Axis, Statement
from eggfuse.ruleset.policies import Conflict
from eggfuse.search.graph import components
from eggfuse.search.names import LARGEST_FACT, array, loop_number
from eggfuse.search.session import Level
from eggfuse.search.terms import Term

NO_LAG = -(1 << 40)  # the lag of a body that depends on nothing
FASTEST_RATE = 16
TRANSFORMATIONS = ("interchange", "shift", "distribute", "tile", "unroll")


class BodyFacts:
    """About one loop of `level`, in which `bands` place the statements. `edges` are those among them."""

    def __init__(self, level: Level, bands: Mapping[Statement, Band], edges: Sequence[Dependence]) -> None:
        self.level, self.bands, self.edges = level, bands, edges
        self.paths: dict[Statement, Path] = {s: (*level.outer[s], band) for s, band in bands.items()}
        self.axes = list(dict.fromkeys([s.axes[k] for s, band in bands.items() for k in band.axes]))
        self.policies = level.problem.session.policies

    @cached_property
    def kind(self) -> str:
        return max((axis.header.kind for axis in self.axes), key=KINDS.index)

    @cached_property
    def pinned(self) -> bool:
        return any(statement.pinned for statement in self.bands)

    @cached_property
    def ranges(self) -> list[Range]:
        return ranges(self.paths)

    @cached_property
    def range(self) -> Range | None:
        return hull(self.ranges)

    @cached_property
    def overtaken(self) -> list[Axis]:
        """The loops that were around this one in the input, and are now inside it."""
        outer = self.level.outer
        moved = ((s, band.axes[0]) for s, band in self.bands.items() if band.axes[0])
        return [s.axes[k] for s, axis in moved for k in remaining_axes(s, outer[s]) if k < axis]

    @cached_property
    def paces(self) -> dict[Buffer, dict[int, Fraction]]:
        """By how much each subscript of each buffer grows in one iteration."""
        found: dict[Buffer, dict[int, Fraction]] = defaultdict(dict)
        for statement, band in self.bands.items():
            for buffer, slot in statement.slots:
                known = found[buffer]
                for dimension, pace in sizes.paces(slot.patterns, band):
                    known.setdefault(dimension, pace)
        return found

    @property
    def written(self) -> set[Buffer]:
        return {buffer for statement in self.bands for buffer, slot in statement.slots if slot.written}

    def obstacle(self, transformation: str) -> tuple[Axis, Conflict | None] | None:
        """A loop that may not be transformed like this, and the attribute that forbids it, if it is one."""
        if not self.pinned:
            return None
        inner = self.overtaken if transformation == "interchange" else []
        for axis in self.axes + (self._spanning() if transformation == "distribute" else inner):
            header = axis.header
            if header.pinned:
                conflict = self.policies.conflict(transformation, [header.attributes])
                if conflict or header.rigid:
                    return axis, conflict
        return None

    def _spanning(self) -> list[Axis]:
        """The inner loops with attributes that distribution would cut in two."""
        if len(self.bands) == 1:
            return []
        parts = components(list(self.bands), self.edges)
        inner = [{s.axes[k]: None for s in part for k in remaining_axes(s, self.paths[s])} for part in parts]
        return [axis for axis, count in Counter(chain.from_iterable(inner)).items() if count > 1]

    def allows(self) -> list[tuple[str]]:
        return [(name,) for name in TRANSFORMATIONS if self.obstacle(name) is None]

    def index(self) -> list[tuple[str]]:
        return sorted({(axis.name,) for axis in self.axes})

    def loop_number(self) -> list[tuple[int]]:
        return sorted({(loop_number(axis.op),) for axis in self.axes})

    def _touched(self, *, write: bool) -> list[tuple[Term]]:
        return sorted({(array(a.buffer),) for s in self.bands for a in s.accesses if a.write == write})

    def reads(self) -> list[tuple[Term]]:
        return self._touched(write=False)

    def writes(self) -> list[tuple[Term]]:
        return self._touched(write=True)

    def fused(self) -> bool:
        return len({statement.axes[band.axis].op for statement, band in self.bands.items()}) > 1

    def innermost(self) -> bool:
        return not any(remaining_axes(statement, path) for statement, path in self.paths.items())

    def depth(self) -> int:
        return depth_of(self.paths) - 1

    def bytes(self) -> int:
        most: dict[Buffer, float] = defaultdict(float)
        for statement, path in self.paths.items():
            touched = sizes.footprint(statement.shape, path[:-1], self.level.problem.target)
            for buffer, size in zip(statement.buffers, touched, strict=True):
                most[buffer] = max(most[buffer], 0 if buffer.cell else size.bytes)
        return int(min(sum(most.values()), LARGEST_FACT))

    def has_op(self) -> list[tuple[str]]:
        names = {work.op for s in self.bands for work in s.shape.work}
        return [(name,) for name in sorted(names)]

    def has_attribute(self) -> list[tuple[str]]:
        return sorted({(key,) for axis in self.axes for key, _ in axis.header.attributes})

    def independent(self) -> bool:
        return not carries(self.edges, self.paths)

    def race_free(self) -> bool:
        return not carries(self.edges, self.paths, ordered=True)

    def may_lead(self) -> bool:
        if any(axis.header.leads for axis in self.overtaken):
            return False
        forward = distance(self.edges, self.paths)[0] >= 0
        return forward and self.range is not None and (self.kind not in PARALLEL or self.race_free())

    def keeps_parallelism(self) -> bool:
        kept = self.level.inside_parallel or self.kind in PARALLEL
        return kept or not any(axis.header.kind in PARALLEL for axis in self.overtaken)

    def outermost(self) -> bool:
        return not self.level.depth

    def nested(self) -> bool:
        return not self.outermost()

    def hot(self) -> bool:
        return self.level.problem.objective.hot

    def trips(self) -> int | None:
        return self.range.trips() if self.range else None

    def expected_trips(self) -> int:
        target = self.level.problem.target
        return int(max(sizes.band_trips(s.shape.domain, path, target) for s, path in self.paths.items()))

    def statements(self) -> int:
        return len(self.bands)

    def parts(self) -> int:
        return len(components(list(self.bands), self.edges))


class PairFacts:
    def __init__(self, x: BodyFacts, y: BodyFacts, edges: Sequence[Dependence]) -> None:
        """`edges` go from `x` to `y`."""
        self.x, self.y, self.edges = x, y, edges
        self.paths = x.paths | y.paths
        self.shared = [buffer for buffer in y.paces if buffer in x.paces]

    def lined_up(self) -> bool:
        """Only such pairs are put to the rules: loops as the input orders them, or along one subscript."""
        as_written = not (self.x.overtaken or self.y.overtaken)
        return as_written or any(not self.x.paces[b].keys().isdisjoint(self.y.paces[b]) for b in self.shared)

    @cached_property
    def distance(self) -> Interval:
        return distance(self.edges, self.paths)

    @cached_property
    def ratio(self) -> Fraction | None:
        """How much faster `x` walks the data that passes between them than `y` does."""
        passed = {edge.buffers[0] for edge in self.edges if edge.buffers}
        for buffer in sorted(self.shared, key=lambda buffer: buffer not in passed):
            for dimension, pace in self.x.paces[buffer].items():
                if dimension in self.y.paces[buffer]:
                    return pace / self.y.paces[buffer][dimension]
        return None

    def depends(self) -> bool:
        return self.distance[0] <= self.distance[1]

    def feeds(self) -> bool:
        return any(edge.relation and edge.relation.flow for edge in self.edges)

    def passes(self) -> list[tuple[Term]]:
        flows = (edge for edge in self.edges if edge.relation and edge.relation.flow and not edge.aliased)
        return sorted({(array(edge.buffers[0]),) for edge in flows if edge.buffers})

    def siblings(self) -> bool:
        wanted = self.shared or self.x.ranges == self.y.ranges or self.x.level.problem.session.options.maximal
        return bool(wanted) and not self.feeds()

    def lockstep(self) -> bool:
        bands = {**self.x.bands, **self.y.bands}
        least, most = self.distance
        return least >= 0 >= most and not any(edge.needs_result_of(bands) for edge in self.edges)

    def lag(self) -> int | None:
        if not self.depends():
            return NO_LAG
        return None if self.distance[0] == -math.inf else -int(self.distance[0])

    def spread(self) -> int | None:
        least, most = self.distance
        return int(most - least) if 0 <= most - least < math.inf else None

    def head_start(self) -> int | None:
        if self.depends() or not (self.x.range and self.y.range):
            return None
        gap = self.x.range.lower[0] - self.y.range.lower[0]
        # Loops that fill distant rows of one buffer have to meet its reader at different times.
        apart = abs(gap.constant) > sizes.SHORT_TRIPS and not self.x.written.isdisjoint(self.y.written)
        return None if gap.terms or apart else gap.constant

    def opposed(self) -> bool:
        return self.ratio is not None and self.ratio < 0

    def rates(self) -> Iterator[tuple[int, int]]:
        if self.ratio and self.ratio > 0 and 1 < max(self.ratio.as_integer_ratio()) <= FASTEST_RATE:
            yield self.ratio.as_integer_ratio()

    def ranges_meet(self) -> bool:
        x, y = self.x.range, self.y.range
        if x is None or y is None or (around := hull([x] if x == y else [x, y])) is None:
            return False
        whole, first, second = around.trips(), x.trips(), y.trips()
        if whole is None or first is None or second is None:
            return True
        shorter, longer = sorted((first, second))
        is_edge = max(shorter, whole - longer) <= sizes.SHORT_TRIPS < longer / sizes.SHORT_TRIPS
        return is_edge or 2 * (first + second - whole) > shorter

    def common_kind(self) -> str | None:
        kind = max(self.x.kind, self.y.kind, key=KINDS.index)
        for body in (self.x, self.y):
            for statement, band in body.bands.items():
                header = statement.axes[band.axis].header
                leaves_affine = header.kind.startswith("affine.") and not kind.startswith("affine.")
                if header.apart or (leaves_affine and statement.shape.affine_only):
                    return None
                if header.kind != kind and (header.reduces or header.attributes):
                    return None
                around = statement.shape.domain.headers[: band.axis + 1]
                if kind in PARALLEL and not any(outer.kind in PARALLEL for outer in around):
                    inner = statement.shape.domain.headers[band.axis + 1 :]
                    fixed = (h.kind in PARALLEL and (h.reduces or h.attributes or h.waits) for h in inner)
                    if any(fixed) or statement.opens_threads():
                        return None  # it would have to stay parallel inside a parallel loop
        return kind

    def attribute_conflict(self) -> Conflict | None:
        attributes = [axis.header.attributes for axis in self.x.axes + self.y.axes]
        return self.x.policies.conflict("fuse", attributes)

    def attributes_agree(self) -> bool:
        headers = [axis.header for axis in self.x.axes + self.y.axes if self.x.pinned or self.y.pinned]
        if not any(header.pinned for header in headers):
            return True
        if self.attribute_conflict() or len({header.tied for header in headers}) > 1:
            return False
        claimed = self.x.policies.claim_independence(header.attributes for header in headers)
        if claimed and not self.lockstep():
            return False
        fixed = self.x.obstacle("shift") or self.y.obstacle("shift")
        return not fixed or self._headers_match(headers[0].tied[1])

    def _headers_match(self, tied: int) -> bool:
        """Whether the fused loop, and the `tied` dimensions of its op that follow, keep their ranges."""
        paths = self.paths
        for further in range(tied + 1):
            if further:
                paths = {s: (*path, Band.along(path[-1].axis + 1)) for s, path in paths.items()}
            if not same_header(paths) or (further and carries(self.edges, paths)):
                return False
        return True
