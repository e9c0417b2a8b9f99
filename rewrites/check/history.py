"""The writes that a read can see, in the input or in a variant of it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from eggfuse.analysis.effort import TooHard
from eggfuse.check.sources import Touch, are_covered
from eggfuse.frontend.ir import Op
from eggfuse.model.affine import Affine, constant, variable
from eggfuse.model.memory import Access, Buffer, Pattern
from eggfuse.model.program import Program
from eggfuse.model.statement import Axis, Domain, Statement
from eggfuse.model.steps import accesses_of

MOST_WRITES = 200  # that one read may have to be compared with


class Site(NamedTuple):
    """One access, and where it stands."""

    nest: int  # the place of its statement's op among the region's
    statement: Statement
    part: int
    step: int
    number: int  # among the accesses of that step
    access: Access

    @property
    def footprint(self) -> tuple[Domain, Pattern]:
        return self.statement.shape.domain, self.access.pattern


_BY_NEST = attrgetter("nest")


class History:
    def __init__(self, program: Program, places: Mapping[Op, int]) -> None:
        self._program, self._places = program, places
        self._writes: dict[Buffer, list[Site]] = {}
        self._times: dict[Statement, tuple[Affine, ...]] = {}
        self.nests: dict[Op, list[Statement]] = defaultdict(list)
        for statement in program.statements:
            self.nests[statement.top].append(statement)

    def sites(self, statement: Statement) -> list[Site]:
        nest = self._places[statement.top]
        return [
            Site(nest, statement, p, k, n, access)
            for p, part in enumerate(statement.parts)
            for k, step in enumerate(part.steps)
            for n, access in enumerate(accesses_of(step))
        ]

    def writes(self, buffer: Buffer, first: int, last: int) -> Sequence[Site]:
        """Those of the nests from `first` to `last`."""
        found = self._all_writes(buffer)
        return found[bisect_left(found, first, key=_BY_NEST) : bisect_right(found, last, key=_BY_NEST)]

    def _all_writes(self, buffer: Buffer) -> list[Site]:
        if buffer not in self._writes:
            accessors = self._program.accessors.get(buffer, ())
            writers = [s for s in accessors if s.shape.slots[s.buffers.index(buffer)].written]
            sites = (site for statement in writers for site in self.sites(statement))
            self._writes[buffer] = [
                site for site in sites if site.access.buffer is buffer and site.access.write
            ]
        return self._writes[buffer]

    def visible(self, buffer: Buffer, read: tuple[Domain, Pattern], nest: int, horizon: int) -> list[Site]:
        """Latest nest first, back to the nest `horizon`, without what later nests overwrite before `nest`."""
        writes = self._all_writes(buffer)
        backward = (writes[k] for k in reversed(range(bisect_right(writes, nest, key=_BY_NEST))))
        found: list[Site] = []
        finished: tuple[tuple[Domain, Pattern], ...] = ()
        for place, sites in groupby(backward, _BY_NEST):
            if place < horizon or (finished and are_covered(*read, finished)):
                break
            seen = [site for site in sites if not (finished and are_covered(*site.footprint, finished))]
            found += seen
            if place < nest:
                finished += tuple([site.footprint for site in seen if site.statement.shape.domain.exact])
            if len(found) > MOST_WRITES:
                raise TooHard(f"{buffer.name} is written in too many pieces")
        return found

    def touches(self, sites: Sequence[Site]) -> list[Touch]:
        """With times that tell only these apart. The sites of one nest are next to each other."""
        found = []
        for age, (_, group) in enumerate(groupby(sites, _BY_NEST)):
            together = list(group)
            steps = sorted({(site.part, site.step) for site in together})
            for site in together:
                within = constant(steps.index((site.part, site.step)))
                time = (*self._time(site.statement), within) if site.statement.parts else ()
                found.append(Touch(*site.footprint, (constant(-age), *time)))
        return found

    def _time(self, statement: Statement) -> tuple[Affine, ...]:
        """Within its nest: the place of each loop around it and its counter, and then its own place."""
        if statement not in self._times:
            starts: dict[tuple[Axis, ...], int] = {}
            for place, member in enumerate(self.nests[statement.top]):
                time: list[Affine] = []
                for depth in range(len(member.axes)):
                    time += (
                        constant(starts.setdefault(member.axes[: depth + 1], place)),
                        variable(f"i{depth}"),
                    )
                self._times[member] = (*time, constant(place))
        return self._times[statement]
