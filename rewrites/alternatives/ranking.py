"""The really different schedules of one region. How many the user asks for has no say in the search."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from eggfuse.alternatives.fingerprints import Fingerprint, Nests, fingerprint, shaping_rules
from eggfuse.alternatives.side_searches import BIASES, RuleChange, SideSearches, textbook
from eggfuse.analysis.effort import TooHard
from eggfuse.cost.objectives import Cost
from eggfuse.frontend.ir import FunctionForm
from eggfuse.model.schedule import loops_in
from eggfuse.region import Choice, Region
from eggfuse.ruleset.signature import Wish

MOST = 12  # rewritten schedules of one region
ENOUGH = 4  # besides the best; short of it, the search is biased and mere regroupings are listed too
# In subproblems solved. Each further search is made only while the region has fewer others than this.
WANTED_BY_EFFORT = ((400, MOST), (2000, 2), (math.inf, 1))


class SearchLimits(NamedTuple):
    width: int  # schedules that extraction keeps for each variant of the program
    proved: int  # how many of them all go through the checker
    omissions: int  # further searches, each without one rule


THOROUGH, QUICK, NARROW = SearchLimits(8, 32, 5), SearchLimits(2, 4, 3), SearchLimits(1, 1, 0)


@dataclass(frozen=True, eq=False)
class Priced:
    """A schedule of one region, with its true cost."""

    choice: Choice
    cost: Cost
    fingerprint: Fingerprint
    change: RuleChange | None = None  # under which the search found it


def requirements_met(region: Region, choice: Choice) -> set[str]:
    """The rules with a `require` that have a part in it."""
    wishes = region.base.session.ruleset.wishes
    return {rule for rule, _ in choice.credits(region) if wishes.get(rule) is Wish.REQUIRE}


def ranked(searches: SideSearches, region: Region, nests: Nests, best: Choice) -> list[Priced]:
    """`best`, then others that are neither like it nor like the input, cheapest first.

    They all meet the requirements that `best` meets.
    """
    required = requirements_met(region, best)

    def search(limits: SearchLimits, change: RuleChange | None) -> list[Priced]:
        found = []
        with searches.under(region, change), suppress(TooHard):
            rewritten = (choice for choice in region.choices(limits.width) if choice.emitted)
            for choice in islice(rewritten, limits.proved):
                if _interchangeable(region, best, choice) and required <= requirements_met(region, choice):
                    found.append(priced(region, nests, choice, change))
        return found

    limits = THOROUGH if region.base.thorough else QUICK
    first, written = (priced(region, nests, choice) for choice in (best, region.as_written()))
    found, spent = search(limits, None), searches.solved(None)
    omissions = [
        RuleChange(f"without {rule}", frozenset([rule])) for rule in shaping_rules(best.proof.plan, nests)
    ]
    for change in (*omissions[: limits.omissions], *(BIASES if region.base.hot else ())):
        known = len(_distinct(region, found, first, written))
        wanted = next(count for effort, count in WANTED_BY_EFFORT if spent <= effort)
        if known >= (min(wanted, ENOUGH) if change in BIASES else wanted):
            break
        found += search(limits if known < ENOUGH < wanted else NARROW, change)
        spent += searches.solved(change)
    changes = textbook(region.base.session.ruleset) if region.base.hot and region.base.thorough else []
    familiar = [each for change in changes for each in search(NARROW, change)]
    kept = {each.fingerprint.outline for each in familiar}
    others = _distinct(region, found + familiar, first, written)
    room = MOST - 1 - sum(other.fingerprint.outline in kept for other in others)
    dropped = [other for other in others if other.fingerprint.outline not in kept][max(room, 0) :]
    return [first, *(other for other in others if other not in dropped)]


def priced(region: Region, nests: Nests, choice: Choice, change: RuleChange | None = None) -> Priced:
    plan = choice.proof.plan
    cost = region.cost(choice.analysis, plan.nodes, choice.emitted.tests if choice.emitted else 0)
    return Priced(choice, cost, fingerprint(plan, nests), change)


def _interchangeable(region: Region, best: Choice, other: Choice) -> bool:
    """The regions around this one are proved knowing only the values that it and its best schedule use."""
    program = region.base.program
    owner = program.ops[0].parent.parent
    if other.emitted is None or owner is None or isinstance(owner.form, FunctionForm):
        return True
    known = {value for statement in program.statements for value in statement.uses()}
    return known.union(best.emitted.edit.uses if best.emitted else ()).issuperset(other.emitted.edit.uses)


def _distinct(region: Region, found: list[Priced], *listed: Priced) -> list[Priced]:
    """The cheapest of each outline; then, if those are few, the cheapest of each placement."""

    def price(found: Priced) -> tuple[float, float]:
        nodes = found.choice.proof.plan.nodes
        loops = 0 if region.base.hot else sum(not loop.merged for loop, _ in loops_in(nodes))
        return loops, found.cost.total

    outlines = {known.fingerprint.outline for known in listed}
    placements = {known.fingerprint.placement for known in listed}
    novel: list[Priced] = []
    regrouped: list[Priced] = []
    for other in sorted(found, key=price):
        if other.fingerprint.placement not in placements:
            (regrouped if other.fingerprint.outline in outlines else novel).append(other)
            outlines.add(other.fingerprint.outline)
            placements.add(other.fingerprint.placement)
    return sorted(novel + regrouped[: max(ENOUGH - len(novel), 0)], key=price)
