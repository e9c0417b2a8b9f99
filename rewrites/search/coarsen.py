"""Fusing a large level in rounds: each round offers nearby pairs, and commits to a matching of the best."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eggfuse.cost import sizes
from eggfuse.model.memory import Buffer
from eggfuse.search.graph import Graph, Group
from eggfuse.search.offers import fuse
from eggfuse.search.session import Level

REACH = 2  # how many earlier users of a buffer each group is offered with
SPARE_ROUNDS = 12  # beyond two for each halving
LONGEST_PIPELINE = 32  # statements
# A group waits for a better partner rather than take under this share of that one's gain.
LEAST_SHARE_OF_BEST = 0.25


class _Fusion(NamedTuple):
    gain: float
    first: Group
    second: Group
    both: Group


def neighbours(level: Level, graph: Graph, loops: Sequence[Group]) -> Iterator[tuple[Group, Group]]:
    """Groups that pass data or last touched a buffer. In cold code, adjacent ones too."""
    recent: dict[Buffer | None, deque[Group]] = defaultdict(lambda: deque(maxlen=REACH))
    adjacent = () if level.problem.objective.hot else (None,)
    for group in loops:
        partners = dict.fromkeys(other for other in graph.suppliers[group] if other.loops)
        for buffer in dict.fromkeys([*(b for s in group.statements for b in s.buffers), *adjacent]):
            partners.update(dict.fromkeys(recent[buffer]))
            recent[buffer].append(group)
        yield from ((partner, group) for partner in partners)


def _too_large(level: Level, first: Group, second: Group) -> bool:
    """Long pipelines of reductions gain little from one more stage, and every inner level would grow."""
    if level.problem.thorough or not level.problem.objective.hot:
        return False
    if len(first.statements) + len(second.statements) <= LONGEST_PIPELINE:
        return False
    return all(any(sizes.reduces(s.shape) for s in group.statements) for group in (first, second))


def _fusion(level: Level, graph: Graph, first: Group, second: Group) -> _Fusion | None:
    """If the rules allow one, and it gains anything."""
    if _too_large(level, first, second) or graph.detour(first, second)[0]:
        return None
    both = fuse(level, (first, second), graph.between(first, second))
    if both is None:
        return None
    gain = first.estimate + second.estimate - both.estimate * level.problem.target.loop_gain
    return _Fusion(gain, first, second, both) if gain > 0 else None


def _matching(graph: Graph, fusions: Sequence[_Fusion], *, patient: bool) -> Iterator[_Fusion]:
    """Greedily by gain, among the groups that are still in `graph` when their turn comes."""
    best: dict[Group, float] = {}
    # Rounding errors must not decide the order.
    for fusion in sorted(fusions, key=lambda fusion: -float(f"{fusion.gain:.6g}")):
        gain, first, second, _ = fusion
        hoped = max(best.setdefault(first, gain), best.setdefault(second, gain))
        waits = patient and gain < LEAST_SHARE_OF_BEST * hoped
        if not waits and first in graph.place and second in graph.place:
            yield fusion


def coarsen(level: Level, graph: Graph, enough: int) -> list[Group]:
    """Until at most `enough` groups with loops are left, or no fusion gains anything."""
    known: dict[tuple[Group, Group], _Fusion | None] = {}
    loops = graph.loops()
    rounds = 2 * len(loops).bit_length() + SPARE_ROUNDS
    for done in range(rounds):
        left = len(loops)
        if left <= enough:
            break
        fusions = []
        for pair in neighbours(level, graph, loops):
            if pair not in known:
                known[pair] = _fusion(level, graph, *pair)
            if fusion := known[pair]:
                fusions.append(fusion)
        if not fusions:
            break
        for _, first, second, both in _matching(graph, fusions, patient=2 * done <= rounds):
            if graph.merge(first, second, both):
                left -= 1
            else:
                known[first, second] = None
            if left <= enough:
                break
        loops = graph.loops()
        known = {(a, b): fusion for (a, b), fusion in known.items() if a in graph.place and b in graph.place}
    return loops
