"""`prefer` and `require` among the loops of one level: the fusions that they ask for, and who meets them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations, pairwise
from typing import TypeAlias

from eggfuse.model.schedule import Loop, Node, loops_in
from eggfuse.model.statement import Statement
from eggfuse.ruleset.signature import Wish
from eggfuse.search.coarsen import neighbours
from eggfuse.search.graph import Graph, Group
from eggfuse.search.ledger import Ruling, standing
from eggfuse.search.offers import fuse
from eggfuse.search.session import Level, Session

ALL_PAIRS = 12  # loops in a level; among more, only neighbours are put to the wishes

Rank: TypeAlias = tuple[int, int, int]


def rank(session: Session, rules: Iterable[str], refusals: Iterable[Ruling]) -> Rank:
    """Least for what meets the most wishes. It comes before the cost."""
    wishes = session.ruleset.wishes
    met = wishes.keys() & rules
    counts = Counter(wishes[rule] for rule in met)
    # A preference that no schedule can meet must not decide anything.
    refused = sum(refusal.rule in met or wishes.get(refusal.rule) is Wish.REQUIRE for refusal in refusals)
    return -counts[Wish.REQUIRE], -counts[Wish.PREFER], refused


def rank_of(session: Session, nodes: tuple[Node, ...]) -> Rank:
    if not session.ruleset.wishes:
        return 0, 0, 0
    rules = (rule for loop, _ in loops_in(nodes) for rule in loop.rules)
    return rank(session, rules, session.ledger.refusals(nodes))


class AttainableWishes:
    """The wishes that can be met in one level, each for some statements.

    A wish that one unit meets alone counts only for that unit, or else it would draw others into its loop.
    """

    def __init__(self, wishes: Collection[str], alone: Iterable[Loop], together: Iterable[Loop]) -> None:
        self._wishes = wishes
        self._possible = {met for loop in alone for met in self._met(loop)}
        settled = {rule for rule, _ in self._possible}
        self._possible |= {met for loop in together for met in self._met(loop) if met[0] not in settled}

    def _met(self, nest: Loop) -> set[tuple[str, Statement]]:
        loops = (loop for loop, _ in loops_in([nest]))
        return {
            (rule, s) for loop in loops for rule in loop.rules if rule in self._wishes for s in loop.bands
        }

    def missed(self, nest: Loop) -> int:
        return sum(statement in nest.bands for _, statement in self._possible - self._met(nest))


def _rows(level: Level, graph: Graph, loops: Sequence[Group]) -> Iterator[tuple[Group, ...]]:
    """The threes and twos that rules of the user's could be about, and that could stand in a row."""
    ruleset = level.problem.session.ruleset
    if ruleset.rewrites("Triple"):
        yield from zip(loops, loops[1:], loops[2:], strict=False)
        for last in loops:
            chains = (
                (first, middle) for middle in graph.suppliers[last] for first in graph.suppliers[middle]
            )
            yield from ((*chain, last) for chain in chains if all(group.loops for group in chain))
    if any("Seq" in ruleset.rules[name].stages for name in ruleset.wishes):
        yield from pairwise(loops)
        yield from combinations(loops, 2) if len(loops) <= ALL_PAIRS else neighbours(level, graph, loops)


def fuse_as_wished(level: Level, graph: Graph) -> bool:
    """Merge what a wish fuses, and three loops that a rule fuses with a gain. Returns whether it did."""
    ledger, ruleset, size = level.problem.session.ledger, level.problem.session.ruleset, len(graph.place)
    refused: dict[tuple[Group, ...], tuple[Ruling, ...]] = {}
    merged = bool(ruleset.wishes) or ruleset.rewrites("Triple")
    while merged:
        merged = False
        for row in dict.fromkeys(_rows(level, graph, graph.loops())):
            if row in refused or not all(group in graph.place for group in row) or not graph.is_row(row):
                continue
            with ledger.recording() as rulings:
                whole = fuse(level, row, [e for pair in combinations(row, 2) for e in graph.between(*pair)])
            gains = whole and len(row) > 2 and whole.estimate < sum(group.estimate for group in row)
            if whole and (gains or not whole.halves):
                graph.replace(row, whole)
                merged = True
            else:
                refused[row] = standing(rulings)
    for row, refusals in refused.items():
        if all(group in graph.place for group in row):
            row[-1].refusals += refusals
    return len(graph.place) < size
