"""Groups of statements, the loops that could run them, and the order that dependences impose on them."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from eggfuse.analysis.dependences import Dependence
from eggfuse.model.schedule import Band
from eggfuse.model.statement import Statement
from eggfuse.search.ledger import Ruling

LONGEST_SEARCH = 48  # groups visited in looking for a path; beyond it, we take it that there is one
_Item = TypeVar("_Item", bound=Hashable)


@dataclass(eq=False, slots=True)
class Candidate:
    """An e-node: one loop that runs a group, with its inner loops still open."""

    kind: str
    bands: Mapping[Statement, Band]
    rules: tuple[str, ...]
    estimate: float
    weight: float = 1  # on its cost, from penalties and a preference for the input's order


@dataclass(eq=False, slots=True)
class Group:
    """An e-class: some statements, and the loops that are known to run exactly them."""

    statements: Sequence[Statement]  # in the input's order
    edges: Sequence[Dependence]  # among them
    loops: list[Candidate] = field(default_factory=list)  # none for a statement that has no loop left
    halves: Sequence[Group] = ()  # that it was fused from, unless a rule insists on that
    # The nests that it has a part of, if a rule insists on their parting.
    origins: frozenset[Group] = frozenset()
    refusals: tuple[Ruling, ...] = ()  # of what the user's rules wanted for it

    @property
    def estimate(self) -> float:
        return min(loop.estimate * loop.weight for loop in self.loops)


def grouped(members: Sequence[Sequence[Statement]], edges: Sequence[Dependence]) -> list[Group]:
    """A group for each list of statements, with the dependences among them and no loops yet."""
    owner = {statement: k for k, statements in enumerate(members) for statement in statements}
    own: list[list[Dependence]] = [[] for _ in members]
    for edge in edges:
        if edge.relation and owner[edge.source] == owner[edge.sink]:
            own[owner[edge.source]].append(edge)
    return [Group(statements, found) for statements, found in zip(members, own, strict=True)]


def components(statements: Sequence[Statement], edges: Iterable[Dependence]) -> list[list[Statement]]:
    """The strongly connected components of a small graph."""
    bits = {statement: 1 << k for k, statement in enumerate(statements)}
    reach = dict(bits)
    for edge in edges:
        reach[edge.source] |= bits[edge.sink]
    for via in statements:
        for statement in statements:
            if reach[statement] & bits[via]:
                reach[statement] |= reach[via]
    found: dict[int, list[Statement]] = defaultdict(list)
    for statement in statements:
        found[reach[statement]].append(statement)
    return list(found.values())


def in_order(
    items: Iterable[_Item], members: Callable[[_Item], Iterable[Statement]], edges: Iterable[Dependence]
) -> list[_Item] | None:
    """Each as near to where its last statement stood as the edges allow. None if they form a cycle."""
    numbered = list(items)
    owner = {statement: k for k, item in enumerate(numbered) for statement in members(item)}
    successors: list[set[int]] = [set() for _ in numbered]
    waiting = [0] * len(numbered)
    for edge in edges:
        source, sink = owner[edge.source], owner[edge.sink]
        if source != sink and sink not in successors[source]:
            successors[source].add(sink)
            waiting[sink] += 1
    places = [(*max((s.top.start, s.order) for s in members(item)), k) for k, item in enumerate(numbered)]
    ready = sorted(places[k] for k, count in enumerate(waiting) if not count)
    ordered = []
    while ready:
        k = heapq.heappop(ready)[-1]
        ordered.append(numbered[k])
        for sink in successors[k]:
            waiting[sink] -= 1
            if not waiting[sink]:
                heapq.heappush(ready, places[sink])
    return ordered if len(ordered) == len(numbered) else None


class Graph:
    """The groups with loops, and those without that lie between them, kept in a topological order."""

    def __init__(self, ordered: Sequence[Group], edges: Iterable[Dependence]) -> None:
        owner = {statement: group for group in ordered for statement in group.statements}
        links: dict[Group, dict[Group, list[Dependence]]] = {group: {} for group in ordered}
        for edge in edges:
            if (source := owner[edge.source]) is not (sink := owner[edge.sink]):
                links[source].setdefault(sink, []).append(edge)
        after_loop: set[Group] = set()
        for group in ordered:
            if group.loops or group in after_loop:
                after_loop.update(links[group])
        kept: set[Group] = set()
        for group in reversed(ordered):
            if group.loops or (group in after_loop and not kept.isdisjoint(links[group])):
                kept.add(group)
        self.successors = {
            group: {sink: found for sink, found in links[group].items() if sink in kept}
            for group in ordered
            if group in kept
        }
        self.predecessors: dict[Group, dict[Group, None]] = {group: {} for group in self.successors}
        # The predecessors that are known to share a buffer with it; the others only might, and can be many.
        self.suppliers: dict[Group, dict[Group, None]] = {group: {} for group in self.successors}
        for group, sinks in self.successors.items():
            for sink, found in sinks.items():
                self._note(group, sink, found)
        self.place: dict[Group, tuple[int, ...]] = {group: (k,) for k, group in enumerate(self.successors)}
        self._merges = 0

    def loops(self) -> list[Group]:
        """The groups with loops, in order. This also renumbers the places, which grow with each merge."""
        ordered = sorted(self.place, key=self.place.__getitem__)
        self.place = {group: (k,) for k, group in enumerate(ordered)}
        return [group for group in ordered if group.loops]

    def between(self, first: Group, second: Group) -> Sequence[Dependence]:
        return self.successors[first].get(second, ())

    def detour(self, first: Group, second: Group) -> tuple[Group | None, list[Group]]:
        """A group that waits for `first` and that `second` waits for; else all before `second` that wait."""
        limit = self.place[second]
        found = [group for group in self.successors[first] if self.place[group] < limit]
        seen = set(found)
        for group in found:
            if second in self.successors[group] or len(found) > LONGEST_SEARCH:
                return group, []
            later = [g for g in self.successors[group] if self.place[g] < limit and g not in seen]
            seen.update(later)
            found += later
        return None, found

    def merge(self, first: Group, second: Group, merged: Group) -> bool:
        """Put `merged` in place of the two, unless that would close a cycle. Returns whether it did."""
        if self.place[first] > self.place[second]:
            return False
        obstacle, delayed = self.detour(first, second)
        if obstacle:
            return False
        self._merges += 1
        place = self.place[merged] = self.place[second]
        for rank, group in enumerate(sorted(delayed, key=self.place.__getitem__)):
            self.place[group] = (*place, -self._merges, rank)
        self.successors[merged], self.predecessors[merged], self.suppliers[merged] = {}, {}, {}
        for old in (first, second):
            for sink, edges in self.successors.pop(old).items():
                del self.predecessors[sink][old]
                self.suppliers[sink].pop(old, None)
                if sink is not second:
                    self._link(merged, sink, edges)
            for source in self.predecessors.pop(old):
                self._link(source, merged, self.successors[source].pop(old))
            del self.place[old], self.suppliers[old]
        return True

    def is_row(self, row: Sequence[Group]) -> bool:
        """Whether these can run one right after the other: no other group has to run between two of them."""
        limit = self.place[row[-1]]
        if sorted(row, key=self.place.__getitem__) != list(row):
            return False
        found = list(dict.fromkeys(g for own in row for g in self.successors[own] if g not in row))
        found = [group for group in found if self.place[group] < limit]
        for group in found:
            if len(found) > LONGEST_SEARCH or any(own in self.successors[group] for own in row):
                return False
            found += [g for g in self.successors[group] if self.place[g] < limit and g not in found]
        return True

    def replace(self, row: Sequence[Group], whole: Group) -> None:
        """Put `whole` in place of a row."""
        first, *others = row
        for following in others:
            both = whole if following is row[-1] else Group((), ())
            merged = self.merge(first, following, both)
            assert merged
            first = both

    def _link(self, source: Group, sink: Group, edges: list[Dependence]) -> None:
        self.successors[source][sink] = self.successors[source].get(sink, []) + edges
        self._note(source, sink, edges)

    def _note(self, source: Group, sink: Group, edges: Iterable[Dependence]) -> None:
        self.predecessors[sink][source] = None
        for edge in edges:
            if not edge.aliased:
                self.suppliers[sink][source] = None
                break

    def precedence(self, loops: Sequence[Group]) -> tuple[list[int], list[int]]:
        """For each of `loops`, as bits: those that it waits for, and those with other code in between."""
        bits = {group: 1 << k for k, group in enumerate(loops)}
        before, parted = dict.fromkeys(self.place, 0), dict.fromkeys(self.place, 0)
        for group in sorted(self.place, key=self.place.__getitem__):
            for sink in self.successors[group]:
                before[sink] |= before[group] | bits.get(group, 0)
                parted[sink] |= parted[group] if group.loops else before[group]
        return [before[group] for group in loops], [parted[group] for group in loops]
