"""The units of one level: its nests, the parts that they could be distributed into, and the rest."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from eggfuse.model.schedule import remaining_axes
from eggfuse.model.statement import Statement
from eggfuse.search.graph import Group, components, grouped
from eggfuse.search.offers import orient
from eggfuse.search.session import Level


class Units(NamedTuple):
    whole: list[Group]  # the nests, distributed only where a rule insists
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
        parts = _distributed(level, nest)
        if not nest.loops:
            return None
        units.whole.extend(parts if parts[0].origins else [nest])
        units.apart.extend(parts)
    return units


def _distributed(level: Level, unit: Group) -> list[Group]:
    """Orient a unit, and split it into its components if a rule allows that and it may pay, or insists."""
    distribution, problem = orient(level, unit), level.problem
    if not (distribution and distribution.rules and unit.loops):
        return [unit]
    parts = grouped(components(unit.statements, unit.edges), unit.edges)
    for part in parts:
        # A part is not distributed again, and a rule that asks for that has had its way.
        orient(level, part, distribution.rules if part is parts[0] or distribution.wish.insists else ())
        part.refusals = tuple([ruling for ruling in part.refusals if ruling.rule not in distribution.rules])
        part.origins = frozenset([unit] * distribution.wish.insists)
    if not all(part.loops for part in parts):
        return [unit]
    apart = sum(part.estimate for part in parts)
    if distribution.wish.insists or apart < unit.estimate * problem.target.distribute_gain:
        return parts
    first = unit.statements[0]
    op = first.axes[remaining_axes(first, level.outer[first])[0]].op
    problem.session.outbid(distribution, op, apart, unit.estimate)
    return parts if problem.thorough else [unit]
