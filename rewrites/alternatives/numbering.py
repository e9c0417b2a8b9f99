"""The numbered schedules of a whole file, which `explore` lists and `opt --pick` prints.

Schedule 1 is what `opt` chooses. Each further one moves every region on to its next schedule, and a region
that has no more stays at its last. The input is one more schedule, and comes after all that are no slower,
unless it misses a `require`.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from eggfuse.alternatives.fingerprints import Nests
from eggfuse.alternatives.ranking import Priced, priced, ranked, requirements_met
from eggfuse.alternatives.side_searches import SideSearches
from eggfuse.emit.document import Document
from eggfuse.file_walk import FileWalk
from eggfuse.frontend.source import InputError
from eggfuse.model.statement import Statement
from eggfuse.region import Choice, Region


class RegionRanking(NamedTuple):
    """The schedules of one region, the best first."""

    document: Document
    region: Region
    nests: Nests
    schedules: list[Priced]
    written: Priced

    def line(self, statement: Statement) -> int:
        """Where its nest starts."""
        return self.document.module.source.place(self.nests.of(statement).start).line

    def lines(self, statements: Iterable[Statement]) -> tuple[int, ...]:
        return tuple(sorted(set(map(self.line, statements))))


class Composed(NamedTuple):
    text: str
    choices: list[tuple[Region, Choice]]


class Numbering:
    def __init__(self, walk: FileWalk) -> None:
        self._walk = walk
        self.rankings: list[RegionRanking] = []
        searches = SideSearches(walk.session)
        required: list[Choice] = []  # those that meet a requirement which the input misses
        for document, region, best in walk.decisions():
            nests, saved = Nests(region.base), walk.replay.is_required(region)
            found = [priced(region, nests, best)] if saved else ranked(searches, region, nests, best)
            written = priced(region, nests, region.as_written()) if best.edit else found[0]
            if best.edit and (
                saved or requirements_met(region, best) - requirements_met(region, written.choice)
            ):
                required.append(best)
            self.rankings.append(RegionRanking(document, region, nests, found, written))
        depth = max((len(ranking.schedules) for ranking in self.rankings), default=1)
        first, *others = (
            [ranking.schedules[min(k, len(ranking.schedules) - 1)] for ranking in self.rankings]
            for k in range(depth)
        )
        if any(choice.steps for choice in required):  # only the first schedule fuses steps
            others = []
        if not required and any(best.choice.edit for best in first):
            others.append([ranking.written for ranking in self.rankings])
        # Each has one schedule of each region.
        self.schedules = [first, *sorted(others, key=self._hot_cycles)]

    def _hot_cycles(self, schedule: list[Priced]) -> float:
        return sum(c.cost.total for r, c in zip(self.rankings, schedule, strict=True) if r.region.base.hot)

    def compose(self, number: int) -> Composed:
        """Each region is printed anew, as its text depends on the regions inside it and on names taken."""
        count = len(self.schedules)
        if not 1 <= number <= count:
            there = f"{count} schedules" if count > 1 else "only one schedule"
            raise InputError(
                f"{self._walk.source.name}: error: cannot pick schedule {number}: "
                f"`eggfuse explore` finds {there} for this file"
            )
        if number == 1:
            return Composed(self._walk.text({}), [(r.region, r.schedules[0].choice) for r in self.rankings])
        choices = []
        documents = {old: Document(old.module) for old in dict.fromkeys(r.document for r in self.rankings)}
        for ranking, picked in zip(self.rankings, self.schedules[number - 1], strict=True):
            choice, document, region = picked.choice, documents[ranking.document], ranking.region
            emitted = choice.emitted and region.printed(choice.proof, document)
            if emitted:
                document.apply(emitted.edit, region.base.program.ops[0].parent)
            choices.append((region, choice._replace(emitted=emitted, steps=None)))
        return Composed(self._walk.text(documents), choices)
