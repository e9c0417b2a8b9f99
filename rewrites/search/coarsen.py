"""Fusing a large level in rounds: each round offers nearby pairs, and commits to a matching of the best."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from eggfuse.cost import sizes
from eggfuse.model.memory import Buffer
from eggfuse.search.graph import Graph, Group
from eggfuse.search.offers import fuse
from eggfuse.search.session import Level

REACH = 2  # how many earlier users of a buffer each group is offered with
SPARE_ROUNDS = 12  # beyond two for each halving
LONGEST_PIPELINE = 32  # statements
TOLL = 0.01  # between schedules whose costs are this close, the one with fewer loops wins
PATIENCE = 0.25  # a group waits for a better partner rather than take under this share of that one's gain


def neighbours(level: Level, graph: Graph, loops: Sequence[Group]) -> Iterator[tuple[Group, Group]]:
    """Groups that depend on each other or are the latest to touch a buffer; for the fewest loops, adjacent ones too."""
    recent: dict[Buffer | None, deque[Group]] = defaultdict(lambda: deque(maxlen=REACH))
    adjacent = () if level.problem.objective.hot else (None,)
    for group in loops:
        partners = dict.fromkeys(other for other in graph.predecessors[group] if other.loops)
        for buffer in dict.fromkeys([*(b for s in group.statements for b in s.buffers), *adjacent]):
            partners.update(dict.fromkeys(recent[buffer]))
            recent[buffer].append(group)
        yield from ((partner, group) for partner in partners)


def _too_large(level: Level, first: Group, second: Group) -> bool:
    """Long pipelines of reductions gain little from one more stage, and every inner level would grow."""
    if level.problem.thorough or not level.problem.objective.hot:
        return False
    groups = (first, second)
    return sum(len(g.statements) for g in groups) > LONGEST_PIPELINE and all(
        any(sizes.reduces(statement.shape) for statement in group.statements) for group in groups
    )


def coarsen(level: Level, graph: Graph, enough: int) -> list[Group]:
    """Until at most `enough` groups with loops are left, or no fusion gains anything."""
    offers: dict[tuple[Group, Group], tuple[float, Group | None]] = {}
    loops = graph.loops()
    rounds = 2 * len(loops).bit_length() + SPARE_ROUNDS
    for done in range(rounds):
        if len(loops) <= enough:
            break
        gains = []
        for first, second in neighbours(level, graph, loops):
            if (first, second) not in offers:
                blocked = _too_large(level, first, second) or graph.detour(first, second)[0]
                both = None if blocked else fuse(level, first, second, graph.between(first, second))
                offers[first, second] = (
                    first.estimate + second.estimate - both.estimate * (1 - TOLL) if both else 0,
                    both,
                )
            gain, both = offers[first, second]
            if both and gain > 0:
                gains.append((gain, first, second, both))
        gains.sort(key=lambda offer: -float(f"{offer[0]:.6g}"))  # rounding errors must not decide the order
        best: dict[Group, float] = {}
        left = len(loops)
        for gain, first, second, both in gains:
            hoped = max(best.setdefault(first, gain), best.setdefault(second, gain))
            worthwhile = gain >= PATIENCE * hoped or 2 * done > rounds
            if worthwhile and left > enough and first in graph.place and second in graph.place:
                if graph.merge(first, second, both):
                    left -= 1
                else:
                    offers[first, second] = (0, None)
        if not gains:
            break
        loops = graph.loops()
        offers = {
            pair: offer for pair, offer in offers.items() if pair[0] in graph.place and pair[1] in graph.place
        }
    return loops
