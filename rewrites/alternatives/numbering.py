"""The numbered schedules of a whole file, which `explore` lists and `opt --pick` prints.

Schedule 1 is the sweep's own. Each further one moves every region on to its next candidate, and a region
that has no more stays at its last. The input is one more schedule, and comes after all that are no slower.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from eggfuse.alternatives.fingerprints import Nests
from eggfuse.alternatives.ranking import Priced, as_input, priced, ranked
from eggfuse.alternatives.side_searches import SideSearches
from eggfuse.emit.document import Document
from eggfuse.emit.region import emit
from eggfuse.frontend.source import InputError
from eggfuse.model.statement import Statement
from eggfuse.region import Choice, Region
from eggfuse.sweep import Sweep


class RegionRanking(NamedTuple):
    """The schedules of one region, the best first."""

    document: Document
    region: Region
    nests: Nests
    candidates: list[Priced]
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
    def __init__(self, sweep: Sweep) -> None:
        self._sweep = sweep
        self.rankings: list[RegionRanking] = []
        searches = SideSearches(sweep.session)
        for document, region, best in sweep.decisions():
            nests = Nests(region.base)
            found = ranked(searches, region, nests, best)
            written = priced(region, nests, as_input(region)) if best.emitted else found[0]
            self.rankings.append(RegionRanking(document, region, nests, found, written))
        depth = max((len(ranking.candidates) for ranking in self.rankings), default=1)
        first, *others = (
            [ranking.candidates[min(k, len(ranking.candidates) - 1)] for ranking in self.rankings]
            for k in range(depth)
        )
        if any(best.choice.emitted for best in first):
            others.append([ranking.written for ranking in self.rankings])
        self.schedules = [
            first,
            *sorted(others, key=self._hot_cycles),
        ]  # each has a candidate for each ranking

    def _hot_cycles(self, schedule: list[Priced]) -> float:
        return sum(c.cost.total for r, c in zip(self.rankings, schedule, strict=True) if r.region.base.hot)

    def compose(self, number: int) -> Composed:
        """Each region is printed anew, as its text depends on the regions inside it and on names taken."""
        count = len(self.schedules)
        if not 1 <= number <= count:
            there = f"{count} schedules" if count > 1 else "only one schedule"
            raise InputError(
                f"{self._sweep.source.name}: error: cannot pick schedule {number}: "
                f"`eggfuse explore` finds {there} for this file"
            )
        session, choices = self._sweep.session, []
        documents = {old: Document(old.module) for old in dict.fromkeys(r.document for r in self.rankings)}
        for ranking, picked in zip(self.rankings, self.schedules[number - 1], strict=True):
            choice, document, program = (
                picked.choice,
                documents[ranking.document],
                ranking.region.base.program,
            )
            emitted = choice.emitted and emit(
                choice.proof, ranking.region.baseline, document, session.options, session.target
            )
            if emitted:
                document.apply(emitted.edit, program.ops[0].parent)
            choices.append((ranking.region, choice._replace(emitted=emitted)))
        return Composed(self._sweep.text(documents), choices)
