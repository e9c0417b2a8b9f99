"""Scheduling one level of loops at a time, from the outside in."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from eggfuse.analysis.dependences import Dependence
from eggfuse.analysis.distances import still_open
from eggfuse.model.schedule import Loop, Node, Paths, rejoined, relabelled, remaining_axes, statements_of
from eggfuse.model.statement import PARALLEL, Statement
from eggfuse.search.coarsen import TOLL, coarsen
from eggfuse.search.extract import cheapest, enumerate_classes
from eggfuse.search.graph import Candidate, Graph, Group, components, in_order
from eggfuse.search.offers import orient
from eggfuse.search.refine import refined
from eggfuse.search.session import Level, Problem

DEEPEST_SEARCH = 4  # inner levels that try several loops; the work is exponential in their number
DISTRIBUTED = 1.03  # taking a nest apart has to be better by this much


class Effort(NamedTuple):
    exact_units: int  # up to here a level is solved exactly
    rounds: int  # of finishing the loops that look best, and then looking again
    optimism: float  # what an estimate is multiplied by while it competes with finished loops


OUTERMOST, INNER, QUICK = Effort(6, 10, 0.75), Effort(4, 3, 0.9), Effort(3, 1, 1)


class Solution(NamedTuple):
    cost: float
    nodes: tuple[Node, ...]


@dataclass
class Trace:
    """The e-classes of an outermost level, and the cost of each e-node that was finished."""

    classes: list[Group] = field(default_factory=list)
    costs: dict[Candidate, float] = field(default_factory=dict)


def outermost(problem: Problem, caches: int) -> Level:
    return Level(
        problem, dict.fromkeys(problem.program.statements, ()), problem.dependences.edges, False, caches
    )


def inside(level: Level, kind: str, paths: Paths, edges: Sequence[Dependence]) -> Level:
    parallel = level.inside_parallel or kind in PARALLEL
    return Level(
        level.problem, paths, still_open(edges, paths), parallel, level.problem.objective.caches(paths)
    )


def grouped(members: Sequence[Sequence[Statement]], edges: Sequence[Dependence]) -> list[Group]:
    owner = {statement: k for k, statements in enumerate(members) for statement in statements}
    own: list[list[Dependence]] = [[] for _ in members]
    for edge in edges:
        if edge.relation and owner[edge.source] == owner[edge.sink]:
            own[owner[edge.source]].append(edge)
    return [Group(statements, found) for statements, found in zip(members, own, strict=True)]


def solve(level: Level, count: int = 1, trace: Trace | None = None) -> list[Solution]:
    """Up to `count` schedules, cheapest first. None at all if the outer loops leave no legal one."""
    nests: dict[object, list[Statement]] = defaultdict(list)
    loose: list[Statement] = []
    for statement, path in level.outer.items():
        if remaining := remaining_axes(statement, path):
            axis = statement.axes[remaining[0]]
            nests[None if axis.header.tied[0] else (path, axis)].append(statement)
        else:
            loose.append(statement)
    if not nests:
        ordered = in_order(loose, statements_of, level.edges) if len(loose) > 1 else loose
        return [] if ordered is None else [Solution(0, tuple(ordered))]
    groups = grouped([*nests.values(), *([statement] for statement in loose)], level.edges)
    whole, plain = groups[: len(nests)], groups[len(nests) :]
    apart = [part for unit in whole for part in _distributed(level, unit)]
    if not all(unit.loops for unit in whole):
        return []
    solutions = []
    if len(apart) == len(whole) or level.problem.thorough:
        solutions += _Search(level, count, trace).run(whole, plain)
    if len(apart) > len(whole):
        solutions += [
            s._replace(cost=s.cost * DISTRIBUTED) for s in _Search(level, count, trace).run(apart, plain)
        ]
    return sorted(solutions, key=lambda solution: solution.cost)[:count]


def _distributed(level: Level, unit: Group) -> list[Group]:
    """Orient a unit, and split it into its components if a rule allows that and it may pay."""
    rules = orient(level, unit)
    if not (rules and unit.loops):
        return [unit]
    parts = grouped(components(unit.statements, unit.edges), unit.edges)
    for part in parts:
        orient(level, part, rules if part is parts[0] else ())
    if not all(part.loops for part in parts):
        return [unit]
    promising = level.problem.thorough or sum(part.estimate for part in parts) * DISTRIBUTED < unit.estimate
    return parts if promising else [unit]


class _Search:
    def __init__(self, level: Level, count: int, trace: Trace | None) -> None:
        self._level, self._count, self._trace = level, count, trace
        deep = max(len(statement.axes) for statement in level.outer) - DEEPEST_SEARCH
        thorough = level.problem.thorough and not 0 < level.depth <= deep
        self._effort = QUICK if not thorough else INNER if level.depth else OUTERMOST
        self._built: dict[Candidate, tuple[float, Loop] | None] = {}

    def run(self, units: list[Group], plain: list[Group]) -> list[Solution]:
        level = self._level
        if len(units) == 1:
            ways = self._choose({1: units[0]}, [0])
        elif ordered := in_order(units + plain, lambda group: group.statements, level.edges):
            graph = Graph(ordered, level.edges)
            loops = coarsen(level, graph, self._effort.exact_units)
            if len(loops) <= self._effort.exact_units:
                ways = self._choose(enumerate_classes(level, graph, loops), graph.precedence(loops)[0])
            else:
                ways = self._separately(loops)
            ways = ways or self._separately(units)
        else:
            ways = []
        solutions = []
        for cost, loops_chosen in ways:
            nodes: list[Node] | None = [*loops_chosen, *(group.statements[0] for group in plain)]
            if nodes and len(nodes) > 1:
                nodes = in_order(nodes, statements_of, level.edges)
            solutions += [Solution(cost, tuple(nodes))] if nodes else []
        return solutions

    def _separately(self, groups: Sequence[Group]) -> list[tuple[float, list[Loop]]]:
        """The best loop for each group; then the ways that differ from that in one group."""
        choices = [self._choose({1: group}, [0]) for group in groups]
        if not all(choices):
            return []
        total, best = sum(own[0][0] for own in choices), [own[0][1][0] for own in choices]
        changes = [(cost - own[0][0], k, loops) for k, own in enumerate(choices) for cost, loops in own[1:]]
        changes = sorted(changes, key=lambda change: change[:2])[: self._count - 1]
        return [
            (total, best),
            *((total + extra, best[:k] + loops + best[k + 1 :]) for extra, k, loops in changes),
        ]

    def _choose(self, classes: Mapping[int, Group], before: Sequence[int]) -> list[tuple[float, list[Loop]]]:
        """Finish only the loops that extraction asks for: estimates are cheap, and inner levels are not."""
        built, owner = self._built, {loop: group for group in classes.values() for loop in group.loops}

        toll = TOLL * sum(classes[1 << k].estimate for k in range(len(before))) / len(before)

        def extract(optimism: float | None) -> list[tuple[float, frozenset[Candidate]]]:
            def priced(loop: Candidate) -> list[tuple[float, Candidate]]:
                if loop not in built:
                    return [] if optimism is None else [(loop.estimate * loop.weight * optimism, loop)]
                return [(finished[0] * loop.weight, loop)] if (finished := built[loop]) else []

            options = {
                mask: [p for loop in group.loops for p in priced(loop)] for mask, group in classes.items()
            }
            tolled = {mask: [(cost + toll, loop) for cost, loop in own] for mask, own in options.items()}
            return [(cost - toll * len(way), way) for cost, way in cheapest(tolled, before, self._count)]

        for done in range(len(owner) + 1):
            ways = extract(self._effort.optimism) if len(owner) > 1 else [(0, frozenset(owner))]
            fresh = [loop for loop in owner if loop not in built and any(loop in way for _, way in ways)]
            if not fresh or (done >= self._effort.rounds and extract(None)):
                break
            for loop in fresh:
                built[loop] = finish(self._level, owner[loop], loop)
        if self._trace is not None:
            self._trace.classes += [
                group for group in classes.values() if group not in self._trace.classes[-64:]
            ]
            self._trace.costs |= {loop: found[0] for loop in owner if (found := built.get(loop))}
        return [
            (cost, [found[1] for loop in owner if loop in way and (found := built[loop])])
            for cost, way in extract(None)
        ]


def finish(level: Level, group: Group, candidate: Candidate) -> tuple[float, Loop] | None:
    """The candidate with the best loops inside it, and its cost."""
    problem, statements = level.problem, group.statements
    key = ("finish", level.signature(statements, group.edges), candidate.kind, *candidate.bands.values())
    if (known := problem.session.memo.get(key)) is None:
        paths = {s: (*level.outer[s], band) for s, band in candidate.bands.items()}
        known = (0, None, statements)
        for _, body in solve(inside(level, candidate.kind, paths, group.edges)):
            loop = rejoined(Loop(candidate.kind, candidate.bands, body))
            loop = loop if level.depth else refined(level, loop, group.edges)
            known = (problem.objective.price(loop, level.outer, level.caches), loop, statements)
        problem.session.memo[key] = known
    cost, finished, twins = known
    if finished is None:
        return None
    if twins is not statements:
        finished = relabelled(finished, dict(zip(twins, statements, strict=True)))
    return cost, replace(finished, rules=candidate.rules + finished.rules)
