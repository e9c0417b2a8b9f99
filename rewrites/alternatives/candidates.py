"""The really different schedules of one region. How many the user asks for has no say in the search."""

from __future__ import annotations

from collections import ChainMap, defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, cast

from eggfuse.alternatives.likeness import Likeness, Nests, likeness, shaping_rules
from eggfuse.analysis.sets import TooHard
from eggfuse.check.proof import Proof
from eggfuse.cost.objectives import Cost
from eggfuse.frontend.ir import FunctionForm
from eggfuse.model.schedule import Plan, Variant, loops_in
from eggfuse.region import Choice, Region
from eggfuse.ruleset.loader import without
from eggfuse.search.levels import Trace
from eggfuse.search.session import Session

MOST = 12  # rewritten schedules of one region
ENOUGH = 5  # with fewer outlines than this, schedules that only group the nests differently are listed too
COSTLY = 400  # subproblems solved; beyond so many, a region is searched again only if it has few others
FEW = 2
VARIANTS = 4  # a wide search has so many times its width go through the checker


class Breadth(NamedTuple):
    width: int  # schedules that extraction keeps for each variant of the program
    omissions: int  # further searches, each without one rule


THOROUGH, QUICK = Breadth(8, 5), Breadth(2, 3)


@dataclass(frozen=True, eq=False)
class Candidate:
    choice: Choice
    cost: Cost
    likeness: Likeness
    omitted: str | None = None  # the rule that the search did without to find it


class _Overlay(ChainMap[Hashable, Any]):
    """Reads what the sweep has solved and adds nothing to it. Retiring a rule makes both layers stale."""

    def clear(self) -> None:
        self.maps = [{}]


class Scout:
    """Searches beside a sweep, and leaves its session as it was."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._memos: dict[Hashable, dict[Hashable, Any]] = defaultdict(dict)

    def candidates(self, region: Region, nests: Nests, best: Choice) -> list[Candidate]:
        """`best`, then others that are neither like it nor like the input, cheapest first."""
        breadth = THOROUGH if region.base.thorough else QUICK
        first, written = (candidate(region, nests, choice) for choice in (best, as_input(region)))
        found = self._search(region, nests, best, breadth.width)
        spent = len(self._session.memo)
        for rule in shaping_rules(best.proof.plan, nests)[: breadth.omissions]:
            few = len(_distinct(region, found, first, written)) < FEW
            if spent > COSTLY and not few:
                break
            found += self._search(region, nests, best, breadth.width if few else 1, rule)
            spent += len(self._memos[self._session.ruleset, rule])
        return [first, *_distinct(region, found, first, written)]

    def _search(
        self, region: Region, nests: Nests, best: Choice, width: int, omitted: str | None = None
    ) -> list[Candidate]:
        found = []
        with self._aside(omitted), suppress(TooHard):
            for choice in islice(region.choices(width), width * VARIANTS if width > 1 else 1):
                if choice.emitted and _interchangeable(region, best, choice):
                    found.append(candidate(region, nests, choice, omitted))
        return found

    @contextmanager
    def _aside(self, omitted: str | None) -> Iterator[None]:
        session = self._session
        ruleset, memo, faults = session.ruleset, session.memo, session.faults
        own = self._memos[ruleset, omitted]
        session.ruleset = without(ruleset, frozenset(ruleset.rules.keys() & {omitted}))
        session.memo = cast("dict[Hashable, Any]", _Overlay(own) if omitted else _Overlay(own, memo))
        session.faults = []
        try:
            yield
        finally:
            session.ruleset, session.memo, session.faults = ruleset, memo, faults


def as_input(region: Region) -> Choice:
    program = region.base.program
    plan = Plan(Variant(program, program, program), region.base.written, {}, frozenset(program.ops))
    return Choice(Proof(plan, {}, ()), region.base, None, Trace())


def candidate(region: Region, nests: Nests, choice: Choice, omitted: str | None = None) -> Candidate:
    plan = choice.proof.plan
    cost = region.cost(choice.analysis, plan.nodes, choice.emitted.tests if choice.emitted else 0)
    return Candidate(choice, cost, likeness(plan, nests), omitted)


def _interchangeable(region: Region, best: Choice, other: Choice) -> bool:
    """The regions around this one are proved knowing only the values that it and its best schedule use."""
    program = region.base.program
    owner = program.ops[0].parent.parent
    if other.emitted is None or owner is None or isinstance(owner.form, FunctionForm):
        return True
    known = {value for statement in program.statements for value in statement.uses()}
    return known.union(best.emitted.edit.uses if best.emitted else ()).issuperset(other.emitted.edit.uses)


def _distinct(region: Region, found: list[Candidate], *listed: Candidate) -> list[Candidate]:
    """The cheapest of each outline; then, if those are few, the cheapest of each placement."""

    def price(found: Candidate) -> tuple[float, float]:
        nodes = found.choice.proof.plan.nodes
        loops = 0 if region.base.hot else sum(not loop.merged for loop, _ in loops_in(nodes))
        return loops, found.cost.total

    outlines = {known.likeness.outline for known in listed}
    placements = {known.likeness.placement for known in listed}
    novel: list[Candidate] = []
    regrouped: list[Candidate] = []
    for other in sorted(found, key=price):
        if other.likeness.placement not in placements:
            (regrouped if other.likeness.outline in outlines else novel).append(other)
            outlines.add(other.likeness.outline)
            placements.add(other.likeness.placement)
    return sorted(novel + regrouped[: max(ENOUGH - 1 - len(novel), 0)], key=price)[: MOST - 1]
