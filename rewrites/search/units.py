"""The units of one level: its nests, the parts that they could be distributed into, and the rest."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from eggfuse.model.schedule import remaining_axes
from eggfuse.model.statement import Statement
from eggfuse.search.facts import BodyFacts
from eggfuse.search.graph import Group, components, grouped
from eggfuse.search.offers import orient
from eggfuse.search.session import Level


class Units(NamedTuple):
    whole: list[Group]  # the nests, distributed only where a wish needs that
    apart: list[Group]  # distributed also where that may pay
    plain: list[Group]  # a statement each, with no loop left


def units_of(level: Level) -> Units | None:
    """Each with the loops that could lead it. None if there is no such loop for one of them."""
    nests: dict[object, list[Statement]] = defaultdict(list)
    loose: list[list[Statement]] = []
    for statement, path in level.outer.items():
        if remaining := remaining_axes(statement, path):
            axis = statement.axes[remaining[0]]
            nests[None if axis.header.tied[0] else (path, axis)].append(statement)
        else:
            loose.append([statement])
    groups = grouped([*nests.values(), *loose], level.edges if nests else ())
    units = Units([], [], groups[len(nests) :])
    for nest in groups[: len(nests)]:
        parts, needed = _distributed(level, nest)
        if not nest.loops:
            return None
        units.whole.extend(parts if needed else [nest])
        units.apart.extend(parts)
    return units


def _parts(level: Level, unit: Group, credit: tuple[str, ...], *, each: bool) -> list[Group]:
    """Its components, the first or `each` of them credited to these rules. Empty if one has no loop."""
    parts = grouped(components(unit.statements, unit.edges), unit.edges)
    for part in parts:
        orient(level, part, credit if each or part is parts[0] else ())
        part.refusals = tuple([r for r in part.refusals if r.rule not in credit])
    return parts if all(part.loops for part in parts) else []


def _distributed(level: Level, unit: Group) -> tuple[list[Group], bool]:
    """Orient a unit, and split it if that may pay or a wish needs it. The second says whether one does."""
    distribution, problem = orient(level, unit), level.problem
    if (
        distribution
        and distribution.wish.insists
        and (parts := _parts(level, unit, distribution.rules, each=True))
    ):
        for part in parts:
            part.origins = frozenset([unit])
        return parts, True
    credit = distribution.rules if distribution else ()
    refused = {refusal.rule for refusal in unit.refusals} & problem.session.ruleset.wishes.keys()
    if not (unit.loops and (credit or (refused and _may_part(level, unit)))):
        return [unit], False
    parts = _parts(level, unit, credit, each=False)
    if any(refused.intersection(part.loops[0].rules) for part in parts):
        return parts, True
    if not (parts and distribution):
        return [unit], False
    for part in parts:  # what is refused to the whole is not met by its parts either
        part.refusals += unit.refusals
    apart = sum(part.estimate for part in parts)
    if apart < unit.estimate * problem.target.distribute_gain:
        return parts, False
    first = unit.statements[0]
    op = first.axes[remaining_axes(first, level.outer[first])[0]].op
    problem.session.outbid(distribution, op, apart, unit.estimate)
    return parts if problem.thorough else [unit], False


def _may_part(level: Level, unit: Group) -> bool:
    return BodyFacts(level, unit.loops[0].bands, unit.edges).obstacle("distribute") is None
