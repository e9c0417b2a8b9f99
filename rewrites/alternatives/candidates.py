"""The really different schedules of one region. How many the user asks for has no say in the search."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from eggfuse.alternatives.detours import BIASES, Detour, Sidetrack
from eggfuse.alternatives.likeness import Likeness, Nests, likeness, shaping_rules
from eggfuse.analysis.sets import TooHard
from eggfuse.check.proof import Proof
from eggfuse.cost.objectives import Cost
from eggfuse.frontend.ir import FunctionForm
from eggfuse.model.plan import Plan, Variant
from eggfuse.model.schedule import loops_in
from eggfuse.region import Choice, Region
from eggfuse.search.levels import Trace

MOST = 12  # rewritten schedules of one region
ENOUGH = 4  # besides the best; short of it, the search is biased and mere regroupings are listed too
# In subproblems solved. Each further search is made only while the region has fewer others than this.
PATIENCE = ((400, MOST), (2000, 2), (math.inf, 1))


class Breadth(NamedTuple):
    width: int  # schedules that extraction keeps for each variant of the program
    proved: int  # how many of them all go through the checker
    omissions: int  # further searches, each without one rule


THOROUGH, QUICK, NARROW = Breadth(8, 32, 5), Breadth(2, 4, 3), Breadth(1, 1, 0)


@dataclass(frozen=True, eq=False)
class Candidate:
    choice: Choice
    cost: Cost
    likeness: Likeness
    detour: Detour | None = None  # that the search took to find it


def candidates(sidetrack: Sidetrack, region: Region, nests: Nests, best: Choice) -> list[Candidate]:
    """`best`, then others that are neither like it nor like the input, cheapest first."""

    def search(breadth: Breadth, detour: Detour | None) -> list[Candidate]:
        found = []
        with sidetrack.taking(detour), suppress(TooHard):
            rewritten = (choice for choice in region.choices(breadth.width) if choice.emitted)
            for choice in islice(rewritten, breadth.proved):
                if _interchangeable(region, best, choice):
                    found.append(candidate(region, nests, choice, detour))
        return found

    breadth = THOROUGH if region.base.thorough else QUICK
    first, written = (candidate(region, nests, choice) for choice in (best, as_input(region)))
    found, spent = search(breadth, None), sidetrack.solved(None)
    omissions = [Detour("without", rule) for rule in shaping_rules(best.proof.plan, nests)]
    for detour in (*omissions[: breadth.omissions], *(BIASES if region.base.hot else ())):
        others = len(_distinct(region, found, first, written))
        wanted = next(count for effort, count in PATIENCE if spent <= effort)
        if others >= (min(wanted, ENOUGH) if detour in BIASES else wanted):
            break
        found += search(breadth if others < ENOUGH < wanted else NARROW, detour)
        spent += sidetrack.solved(detour)
    return [first, *_distinct(region, found, first, written)]


def as_input(region: Region) -> Choice:
    program = region.base.program
    plan = Plan(Variant(program, program, program), region.base.written, {}, frozenset(program.ops))
    return Choice(Proof(plan, {}, ()), region.base, None, Trace())


def candidate(region: Region, nests: Nests, choice: Choice, detour: Detour | None = None) -> Candidate:
    plan = choice.proof.plan
    cost = region.cost(choice.analysis, plan.nodes, choice.emitted.tests if choice.emitted else 0)
    return Candidate(choice, cost, likeness(plan, nests), detour)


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
    return sorted(novel + regrouped[: max(ENOUGH - len(novel), 0)], key=price)[: MOST - 1]
