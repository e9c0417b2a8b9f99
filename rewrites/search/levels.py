"""Scheduling one level of loops at a time, from the outside in."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple, TypeAlias

from eggfuse.analysis.dependences import Dependence
from eggfuse.analysis.distances import still_open
from eggfuse.cost.sizes import reduces
from eggfuse.model.schedule import Loop, Node, Paths, rejoined, relabelled, remaining_axes, statements_of
from eggfuse.model.statement import PARALLEL, Statement
from eggfuse.search.coarsen import coarsen
from eggfuse.search.extract import cheapest, enumerate_classes
from eggfuse.search.graph import Candidate, Graph, Group, in_order
from eggfuse.search.ledger import standing
from eggfuse.search.refine import inner_cost, refined, spliced
from eggfuse.search.session import Level
from eggfuse.search.units import units_of
from eggfuse.search.wishes import AttainableWishes, fuse_as_wished, rank_of

DEEPEST_SEARCH = 4  # inner levels that try several loops; the work is exponential in their number
# A reduction with this share of a region's time has every loop finished, as estimates ignore jamming.
COSTLY_SHARE = 0.05
HOPELESS = 1.6  # times the cost of its best loop; no fusion makes up for another that is so much dearer
MISSED_WISH = 1e3  # times the cost of all that is finished on its level
FEW_STATEMENTS = 6  # up to here, a reduction is finished with two choices of inner loops


_Way: TypeAlias = tuple[float, list[Loop]]  # finished loops for some groups, and their cost


class Effort(NamedTuple):
    exact_units: int  # up to here a level is solved exactly
    rounds: int  # of finishing the loops that look best, and then looking again
    optimism: float  # what an estimate is multiplied by while it competes with finished loops


OUTERMOST, INNER, QUICK = Effort(6, 10, 0.75), Effort(4, 3, 0.9), Effort(3, 1, 1)
# Quick, but it looks again if a loop is far dearer than its estimate, as a product without its tile is.
WARY = Effort(3, 3, 1.25)


class Solution(NamedTuple):
    cost: float
    nodes: tuple[Node, ...]


@dataclass
class Trace:
    """The e-classes of an outermost level, and the cost of each e-node that was finished."""

    classes: list[Group] = field(default_factory=list)
    costs: dict[Candidate, float] = field(default_factory=dict)
    _known: set[Group] = field(default_factory=set)

    def add(self, classes: Iterable[Group]) -> None:
        fresh = [group for group in classes if group not in self._known]
        self.classes += fresh
        self._known.update(fresh)


def inside(level: Level, kind: str, paths: Paths, edges: Sequence[Dependence]) -> Level:
    """The level within a loop of this kind, whose bands end `paths`."""
    parallel = level.inside_parallel or kind in PARALLEL
    caches = level.problem.objective.caches(paths)
    return Level(level.problem, paths, still_open(edges, paths), parallel, caches)


def solve(level: Level, count: int = 1, trace: Trace | None = None) -> list[Solution]:
    """Up to `count` schedules, cheapest first. None at all if the outer loops leave no legal one."""
    if (units := units_of(level)) is None:
        return []
    whole, apart, plain = units
    if not whole:
        loose = [group.statements[0] for group in plain]
        ordered = in_order(loose, statements_of, level.edges) if len(loose) > 1 else loose
        return [] if ordered is None else [Solution(0, tuple(ordered))]
    solutions, session = [], level.problem.session
    if len(apart) == len(whole) or level.problem.thorough:
        solutions += _Search(level, count, trace).run(whole, plain)
    if len(apart) > len(whole):
        for cost, nodes in _Search(level, count, trace).run(apart, plain):
            solutions.append(Solution(cost / level.problem.target.distribute_gain, nodes))
    return sorted(solutions, key=lambda solution: (rank_of(session, solution.nodes), solution.cost))[:count]


def _reduces(group: Group) -> bool:
    return any(reduces(statement.shape) for statement in group.statements)


def _together(ways: Iterable[_Way]) -> _Way:
    costs, loops = zip(*ways, strict=True)
    return sum(costs), list(chain.from_iterable(loops))


class _Search:
    """For one division of a level into units."""

    def __init__(self, level: Level, count: int, trace: Trace | None) -> None:
        self._level, self._count, self._trace = level, count, trace
        deep = max(len(statement.axes) for statement in level.outer) - DEEPEST_SEARCH
        thorough = level.problem.thorough and not 0 < level.depth <= deep
        wary = level.problem.target.vectors and level.problem.objective.hot and not level.depth
        self._effort = (INNER if level.depth else OUTERMOST) if thorough else WARY if wary else QUICK
        self._built: dict[Candidate, tuple[float, Loop] | None] = {}
        self._sources: dict[Loop, tuple[Group, float]] = {}  # of each finished loop, with its cost
        self._costly: set[Group] = set()
        self._overrated: dict[tuple[Statement, int], float] = {}  # by a unit's first statement and outer loop
        self._session = level.problem.session

    def run(self, units: list[Group], plain: list[Group]) -> list[Solution]:
        """`plain` has the statements with no loop left, each in a group of its own."""
        if self._effort is OUTERMOST:
            least = COSTLY_SHARE * sum(unit.estimate for unit in units)
            self._costly = {u for u in units if u.estimate > least and _reduces(u)}
        if self._level.problem.target.vectors and not self._session.ruleset.wishes:
            for unit in self._costly:
                self._drop_hopeless(unit)
        solutions = []
        for cost, loops in self._ways(units, plain):
            nodes: list[Node] = [*loops, *(group.statements[0] for group in plain)]
            ordered = in_order(nodes, statements_of, self._level.edges) if len(nodes) > 1 else nodes
            if ordered:
                solutions.append(Solution(cost, spliced(ordered)))
                ledger = self._session.ledger
                ledger.hold(solutions[-1].nodes, (v for loop in loops for v in ledger.refusals(loop)))
        return solutions

    def _drop_hopeless(self, unit: Group) -> None:
        """Before an estimate that flatters such a loop lures the unit into a fusion."""
        costs = {loop: done[0] for loop in unit.loops if (done := finish(self._level, unit, loop))}
        most = HOPELESS * min(costs.values(), default=0)
        unit.loops = [loop for loop in unit.loops if costs.get(loop, 0) <= most]

    def _ways(self, units: list[Group], plain: list[Group]) -> list[_Way]:
        level, exact_units = self._level, self._effort.exact_units
        if len(units) == 1:
            return self._alone(units[0])
        ordered = in_order(units + plain, lambda group: group.statements, level.edges)
        if ordered is None:
            return []
        graph = Graph(ordered, level.edges)
        fuse_as_wished(level, graph)
        loops = coarsen(level, graph, exact_units)
        if len(loops) < len(units) and fuse_as_wished(level, graph):
            loops = graph.loops()
        if len(loops) <= exact_units:
            ways = self._choose(self._classes(graph, loops), graph.precedence(loops)[0])
        else:
            ways = self._separately(loops)
        if ways and self._effort is not QUICK and len(loops) < len(units):
            cost, finished = _together(map(self._reconsidered, ways[0][1]))
            ways = [(cost, finished), *ways] if len(finished) > len(ways[0][1]) else ways
        return ways or self._separately(units)

    def _classes(self, graph: Graph, units: Sequence[Group]) -> dict[int, Group]:
        """Where loops are only counted, nothing beats one for all that costs no more than a unit does."""
        level = self._level
        counted = not (level.problem.objective.hot or level.problem.target.gpu)
        if (
            counted
            and self._count == 1
            and not (self._session.has_users("Seq") or self._session.ruleset.wishes)
        ):
            classes = enumerate_classes(level, graph, units, prefixes=True)
            whole = classes.get((1 << len(units)) - 1)
            if whole and whole.estimate <= max(unit.estimate for unit in units):
                return classes
        return enumerate_classes(level, graph, units)

    def _unfused(self, group: Group) -> float:
        """The cost of the units that it was made from."""
        if group.halves:
            return sum(map(self._unfused, group.halves))
        finished = self._alone(group) if group in self._costly else ()
        return finished[0][0] if finished else group.estimate

    def _parted(self, group: Group) -> list[Group]:
        """Its halves, each halved again while it has several costly units, which spoil each other's tiles."""
        parts = []
        for half in group.halves or ():
            costly = sum(unit.statements[0] in half.statements for unit in self._costly)
            parts += self._parted(half) if costly > 1 and self._level.problem.target.vectors else [half]
        return parts

    def _reconsidered(self, loop: Loop) -> _Way:
        """Coarsening trusts estimates. Where the finished loop disappoints, its halves get their chance."""
        group, cost = self._sources[loop]
        gain = self._level.problem.target.unfuse_gain
        if not group.halves or rank_of(self._session, (loop,)) < rank_of(self._session, ()):
            return cost, [loop]
        unfused = self._unfused(group)
        hoped = min(unfused, sum(half.estimate for half in group.halves))
        parts = self._parted(group) if cost > HOPELESS * unfused else group.halves
        if hoped < cost * gain and (ways := self._separately(parts)):
            apart = _together(map(self._reconsidered, ways[0][1]))
            if apart[0] < cost * gain:
                return apart
        return cost, [loop]

    def _alone(self, group: Group) -> list[_Way]:
        return self._choose({1: group}, [0])

    def _separately(self, groups: Sequence[Group]) -> list[_Way]:
        """The best loop for each group; then the ways that differ from that in one group."""
        choices = [self._alone(group) for group in groups]
        if not all(choices):
            return []
        total, best, changes = 0.0, [], []
        for k, ((least, (loop,)), *others) in enumerate(choices):
            total += least
            best.append(loop)
            changes += [(cost - least, k, loops) for cost, loops in others]
        changes.sort(key=lambda change: change[:2])
        others = [
            (total + extra, best[:k] + loops + best[k + 1 :])
            for extra, k, loops in changes[: self._count - 1]
        ]
        return [(total, best), *others]

    def _price(self, loop: Candidate, optimism: float | None) -> float | None:
        """Without `optimism`, only a finished loop has one."""
        if loop in self._built:
            finished = self._built[loop]
            return finished[0] * loop.weight if finished else None
        if optimism is None:
            return None
        excess = sum(self._overrated.get((s, band.axis), 0) for s, band in loop.bands.items())
        return max(loop.estimate - excess, 0) * loop.weight * optimism

    def _finish(self, group: Group, loop: Candidate) -> None:
        """Estimates know no vectors across rows. What a unit gains from those, its fusions may gain too."""
        finished = self._built[loop] = finish(self._level, group, loop)
        if finished and group in self._costly and self._level.problem.target.vectors:
            first, band = next(iter(loop.bands.items()))
            self._overrated[first, band.axis] = max(loop.estimate - finished[0], 0)

    def _extract(
        self, classes: Mapping[int, Group], before: Sequence[int], optimism: float | None
    ) -> list[tuple[float, frozenset[Candidate]]]:
        share = 1 - self._level.problem.target.loop_gain
        per_loop = share * sum(classes[1 << k].estimate for k in range(len(before))) / len(before)
        surcharges = self._surcharges(classes) if self._session.ruleset.wishes else {}
        options = {
            mask: [
                (cost + per_loop + surcharges.get(loop, 0), loop)
                for loop in group.loops
                if (cost := self._price(loop, optimism)) is not None
            ]
            for mask, group in classes.items()
        }
        return [
            (cost - per_loop * len(way) - sum(surcharges.get(loop, 0) for loop in way), way)
            for cost, way in cheapest(options, before, self._count)
        ]

    def _surcharges(self, classes: Mapping[int, Group]) -> dict[Candidate, float]:
        """For the finished loops that miss a wish which another meets. No gain outweighs one."""
        finished = [
            (mask.bit_count() == 1, loop, *found)
            for mask, group in classes.items()
            for loop in group.loops
            if (found := self._built.get(loop))
        ]
        alone, together = ([nest for unit, _, _, nest in finished if unit == own] for own in (True, False))
        attainable = AttainableWishes(self._session.ruleset.wishes, alone, together)
        surcharge = MISSED_WISH * (1 + sum(cost for _, _, cost, _ in finished))
        return {loop: surcharge * attainable.missed(nest) for _, loop, _, nest in finished}

    def _account(self, classes: Mapping[int, Group], before: Sequence[int], best: float) -> None:
        """For each loop of a user's rule: what the level would cost with it."""
        for mask, group in classes.items():
            for loop in (loop for loop in group.loops if not self._session.are_built_in(loop.rules)):
                if not (own := finish(self._level, group, loop)):
                    continue
                options = {
                    other: [(cost, c) for c in rest.loops if (cost := self._price(c, 1)) is not None]
                    for other, rest in classes.items()
                    if not other & mask
                }
                for cost, _ in cheapest(options | {mask: [(own[0] * loop.weight, loop)]}, before, 1):
                    last = group.halves[-1] if group.halves else group
                    first = last.statements[0]
                    written = first.axes[remaining_axes(first, self._level.outer[first])[0]].op
                    self._session.outbid(loop, written, cost, best)

    def _choose(self, classes: Mapping[int, Group], before: Sequence[int]) -> list[_Way]:
        """Finish only the loops that extraction asks for: estimates are cheap, and inner levels are not."""
        built, effort = self._built, self._effort
        owner = {loop: group for group in classes.values() for loop in group.loops}
        if self._session.ruleset.wishes:  # only a finished loop shows which of them it meets
            units = (loop for k in range(len(before)) for loop in classes[1 << k].loops if loop not in built)
            built.update({loop: finish(self._level, owner[loop], loop) for loop in units})
        for done in range(len(owner) + 1):
            wanted = set(owner)
            if len(owner) > 1:
                wanted = {loop for _, way in self._extract(classes, before, effort.optimism) for loop in way}
            fresh = [c for c in owner if c not in built and (c in wanted or owner[c] in self._costly)]
            if not fresh or (done >= effort.rounds and self._extract(classes, before, None)):
                break
            for loop in fresh:
                self._finish(owner[loop], loop)
        finished = {loop: found for loop in owner if (found := built.get(loop))}
        for loop, (cost, nest) in finished.items():
            self._sources[nest] = owner[loop], cost * loop.weight
        if self._trace is not None:
            self._trace.add(classes.values())
            self._trace.costs.update({loop: cost for loop, (cost, _) in finished.items()})
        ways = self._extract(classes, before, None)
        if ways and self._session.watching:
            self._account(classes, before, ways[0][0])
        return [(cost, [nest for loop, (_, nest) in finished.items() if loop in way]) for cost, way in ways]


def finish(level: Level, group: Group, candidate: Candidate) -> tuple[float, Loop] | None:
    """The candidate with the best loops inside it, and its cost."""
    problem, statements = level.problem, group.statements
    key = ("finish", level.signature(statements, group.edges), candidate.kind, *candidate.bands.values())
    if (known := problem.session.memo.get(key)) is None:
        known = problem.session.memo[key] = _with_inner_loops(level, group, candidate), statements
    finished, twins = known
    if finished is None:
        return None
    cost, loop = finished
    ledger = problem.session.ledger
    refusals = group.refusals + ledger.refusals(loop)
    if twins is not statements:
        loop = relabelled(loop, dict(zip(twins, statements, strict=True)))
    loop = loop.changed(rules=candidate.rules + loop.rules)
    ledger.hold(loop, refusals)
    return cost, loop


def _with_inner_loops(level: Level, group: Group, candidate: Candidate) -> tuple[float, Loop] | None:
    paths = {s: (*level.outer[s], band) for s, band in candidate.bands.items()}
    inner, objective = inside(level, candidate.kind, paths, group.edges), level.problem.objective
    # Jamming comes afterwards, and can make the second best inner loops of a reduction the best.
    jammable = not level.depth and level.problem.thorough and objective.hot and _reduces(group)
    session, finished = level.problem.session, []
    for _, nodes in solve(inner, 2 if jammable and 1 < len(paths) <= FEW_STATEMENTS else 1):
        loop = rejoined(Loop(candidate.kind, candidate.bands, nodes))
        with session.ledger.recording() as rulings:
            if level.depth:
                cost = inner_cost(level, loop, group.edges)
            else:
                cost, loop = refined(level, loop, group.edges)
        session.ledger.hold(loop, session.ledger.refusals(nodes) + standing(rulings))
        finished.append((cost, loop))
    return min(finished, key=lambda found: (rank_of(session, found[1:]), found[0]), default=None)
