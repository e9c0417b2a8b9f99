"""The numbered schedules of a whole file, which `explore` lists and `opt --pick` prints.

Schedule 1 is the sweep's own. Each further one moves every region on to its next candidate, and a region
that has no more stays at its last. The input is one more schedule, and comes after all that are no slower.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from eggfuse.alternatives.candidates import Candidate, as_input, candidate, candidates
from eggfuse.alternatives.detours import Sidetrack
from eggfuse.alternatives.likeness import Nests
from eggfuse.emit.document import Document
from eggfuse.emit.region import emit
from eggfuse.frontend.source import InputError
from eggfuse.model.statement import Statement
from eggfuse.region import Choice, Region

if TYPE_CHECKING:
    from eggfuse.optimizer import Sweep


class Menu(NamedTuple):
    """What one region can become."""

    document: Document
    region: Region
    nests: Nests
    candidates: list[Candidate]
    written: Candidate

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
        self.menus: list[Menu] = []
        sidetrack = Sidetrack(sweep.session)
        for document, region, best in sweep.decisions():
            nests = Nests(region.base)
            found = candidates(sidetrack, region, nests, best)
            written = candidate(region, nests, as_input(region)) if best.emitted else found[0]
            self.menus.append(Menu(document, region, nests, found, written))
        depth = max((len(menu.candidates) for menu in self.menus), default=1)
        first, *others = (
            [menu.candidates[min(k, len(menu.candidates) - 1)] for menu in self.menus] for k in range(depth)
        )
        if any(best.choice.emitted for best in first):
            others.append([menu.written for menu in self.menus])
        self.schedules = [first, *sorted(others, key=self._hot_cycles)]  # each has a candidate for each menu

    def _hot_cycles(self, schedule: list[Candidate]) -> float:
        return sum(c.cost.total for m, c in zip(self.menus, schedule, strict=True) if m.region.base.hot)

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
        documents = {old: Document(old.module) for old in dict.fromkeys(m.document for m in self.menus)}
        for menu, picked in zip(self.menus, self.schedules[number - 1], strict=True):
            choice, document, program = picked.choice, documents[menu.document], menu.region.base.program
            emitted = choice.emitted and emit(choice.proof, menu.region.baseline, document, session.options)
            if emitted:
                document.apply(emitted.edit, program.ops[0].parent)
            choices.append((menu.region, choice._replace(emitted=emitted)))
        return Composed(self._sweep.text(documents), choices)
