"""What `explore` returns: plain values that hold nothing of the search. Times are predicted nanoseconds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

from eggfuse.frontend.source import Source
from eggfuse.report import Remark

EXPLORATION_VERSION = 1


@dataclass(frozen=True)
class Breakdown:
    total: float
    compute: float
    traffic: tuple[float, ...]  # to fill each cache, the smallest first
    checks: float
    overlap: float  # the time that compute and traffic share, which the total counts once


@dataclass(frozen=True)
class Code:
    """Consecutive statements, named by the first lines of the nests that they come from."""

    lines: tuple[int, ...]
    recomputed: tuple[int, ...] = ()  # nests whose values they work out for themselves


@dataclass(frozen=True)
class LoopTree:
    kind: str
    index: str
    trips: int | None  # the most of any statement; None if only known at run time
    marks: tuple[str, ...]  # such as "shifted" or "strips of 64"
    body: tuple[LoopTree | Code, ...]


class Vertex(NamedTuple):
    line: int
    writes: tuple[str, ...]
    group: int  # equal for nests that share a loop
    recomputed: bool


class Arc(NamedTuple):
    source: int
    sink: int
    kind: Literal["flow", "order", "alias"]


class DependenceGraph(NamedTuple):
    """Nests in the order in which a schedule runs them. A nest that was taken apart is in several groups."""

    vertices: tuple[Vertex, ...]
    arcs: tuple[Arc, ...]
    hidden: int  # vertices beyond those listed


class ENode(NamedTuple):
    label: str
    rules: tuple[str, ...]
    cost: float
    finished: bool  # otherwise its cost is an estimate
    chosen: bool


class EClass(NamedTuple):
    lines: tuple[int, ...]
    nodes: tuple[ENode, ...]
    parts: tuple[int, ...]  # earlier classes that together have its statements


class EGraph(NamedTuple):
    """Of a region's outermost loops, the smallest classes first."""

    classes: tuple[EClass, ...]
    timed: bool  # costs are nanoseconds; otherwise they count loops
    hidden: int


@dataclass(frozen=True)
class Alternative:
    """One schedule of one region."""

    cost: Breakdown
    temporary_bytes: int
    rules: Mapping[str, int]
    detour: str | None  # how the search came upon it, such as "without tile" or "favouring fusion"
    runtime_check: bool
    as_written: bool
    loops: tuple[LoopTree, ...]
    graph: DependenceGraph

    def to_json(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "graph"}
        return {**own, "cost": asdict(self.cost), "loops": [asdict(loop) for loop in self.loops]}


@dataclass(frozen=True)
class RegionListing:
    function: str
    first_line: int
    last_line: int
    written: Alternative
    alternatives: tuple[Alternative, ...]  # the best, and those that the listed schedules go on to
    egraph: EGraph

    @property
    def title(self) -> str:
        return f"{self.function}, lines {self.first_line}-{self.last_line}"


@dataclass(frozen=True)
class Schedule:
    """A whole program. `eggfuse opt --pick number` prints `text`."""

    number: int
    text: str
    choices: tuple[int, ...]  # for each region, an index into its alternatives
    cost: Breakdown
    temporary_bytes: int
    rules: Mapping[str, int]
    as_written: bool
    label: str = ""  # what its loops are like, in words that no other listed schedule has
    seconds: float | None = None  # of a call, if it was measured
    failure: str | None = None  # why it could not be


@dataclass(frozen=True, repr=False)
class Listing:
    source: Source
    schedules: tuple[Schedule, ...]
    available: int  # how many schedules there are to pick from
    written: Schedule  # the input, to compare with; its number is 0, and it has no choices
    regions: tuple[RegionListing, ...]
    warnings: tuple[Remark, ...]

    @property
    def fastest(self) -> Schedule | None:
        """None unless they were measured."""
        timed = [schedule for schedule in self.schedules if schedule.seconds is not None]
        return min(timed, key=lambda schedule: schedule.seconds or 0, default=None)

    @property
    def with_input(self) -> tuple[Schedule, ...]:
        """The schedules, and after them the input if it is not among them."""
        listed = any(schedule.as_written for schedule in self.schedules)
        return self.schedules if listed else (*self.schedules, self.written)

    def heaviest(self, count: int) -> list[int]:
        """The regions that take the most time as written, in the order of the file."""
        ranked = sorted(range(len(self.regions)), key=lambda k: -self.regions[k].written.cost.total)
        return sorted(ranked[:count], key=lambda k: self.regions[k].first_line)

    def alternatives_of(self, region: int) -> Iterator[tuple[list[int], Alternative]]:
        """Each with the numbers of the schedules that use it."""
        for k, alternative in enumerate(self.regions[region].alternatives):
            yield [s.number for s in self.schedules if s.choices[region] == k], alternative

    def to_json(self) -> dict[str, Any]:
        def schedule(found: Schedule) -> dict[str, Any]:
            own = {name: value for name, value in vars(found).items() if name != "text"}
            return {**own, "cost": asdict(found.cost)}

        def region(found: RegionListing) -> dict[str, Any]:
            return {
                "function": found.function,
                "first_line": found.first_line,
                "last_line": found.last_line,
                "written": found.written.to_json(),
                "alternatives": [alternative.to_json() for alternative in found.alternatives],
            }

        return {
            "version": EXPLORATION_VERSION,
            "file": self.source.name,
            "available": self.available,
            "fastest": self.fastest and self.fastest.number,
            "written": schedule(self.written),
            "schedules": list(map(schedule, self.schedules)),
            "regions": list(map(region, self.regions)),
        }
