"""Which statements must keep their order, and for which pairs of instances.

A dependence that follows from two others, through a write that covers everything at stake, is left out.
That keeps the graph linear when every nest writes the same buffer.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, product
from operator import attrgetter
from typing import NamedTuple

import islpy as isl

from eggfuse.analysis.effort import TooHard, question
from eggfuse.analysis.sets import covers, names, relation, touched, union, widened
from eggfuse.frontend.ir import Block, Op
from eggfuse.model.affine import numbered, variable
from eggfuse.model.memory import REACHES, Buffer, Origin, Pattern, Provenance, pattern
from eggfuse.model.program import Program
from eggfuse.model.reductions import reductions_of
from eggfuse.model.schedule import Band, common_prefix
from eggfuse.model.statement import Domain, Slot, Statement, domain_of

PAIRS_PER_STATEMENT = 80
FREE_PAIRS = 6000
_BEYOND = (Provenance.WORLD, Provenance.CALLEES)
_UNPLACED = (pattern((), (), False, False), pattern((), (), True, False))


class TooDense(TooHard):
    """The number of dependences grows faster than the region."""


@dataclass(frozen=True, eq=False)
class Relation:
    """Pairs of instances, the earlier first, that touch one element which at least one of them writes."""

    pairs: isl.Map
    ordered: isl.Map  # without the pairs that a parallel loop of the input already let race
    ranks: tuple[int, int]
    flow: bool  # the later may read what the earlier wrote


class Dependence(NamedTuple):
    source: Statement
    sink: Statement
    relation: Relation | None  # None if the sink uses the source's SSA value, or is guarded by it
    buffers: tuple[Buffer, Buffer] | None = None  # the source's and the sink's, which may only overlap
    # With a relation and no buffers, the source may not return, and so guards the sink.

    @property
    def aliased(self) -> bool:
        return self.buffers is not None and self.buffers[0] is not self.buffers[1]

    @property
    def reorderable(self) -> bool:
        """Whether it only links the steps of one reduction, which may run in any order."""
        if self.source is not self.sink or self.buffers is None or self.aliased:
            return False
        return self.buffers[0] in reductions_of(self.source)

    def needs_result_of(self, bands: Mapping[Statement, Band]) -> bool:
        """Whether it passes a parallel reduction's first or last value. Its ends cannot share that loop."""
        if self.source is self.sink or self.buffers is None:
            return False
        for statement, buffer in zip((self.source, self.sink), self.buffers, strict=True):
            axis = bands[statement].axis
            if statement.axes[axis].header.reduces and statement.reduces_into(buffer, axis):
                return True
        return False

    def flows_through(self, buffers: Collection[Buffer]) -> bool:
        """Whether the sink may read what the source wrote to one of them."""
        return bool(self.buffers and self.buffers[0] in buffers and self.relation and self.relation.flow)


def _precedes(ranks: tuple[int, int], depth: int, strictly: bool) -> isl.Map:
    """Instances that agree in their first `depth` counters and, if `strictly`, then differ upwards."""
    later = numbered("i", depth) + numbered("j", ranks[1])[depth:]
    upwards = [later[depth] - variable(f"i{depth}") - 1] if strictly else []
    return relation(names("i", ranks[0]), later, upwards)


@question
def _relate(
    first: tuple[Domain, tuple[Pattern, ...]],
    second: tuple[Domain, tuple[Pattern, ...]],
    common: tuple[bool, ...],
    written_first: bool,
) -> Relation | None:
    """`common` says for each loop around both whether it is parallel; `written_first` is about the text."""
    conflicts, flow = [], False
    for a in widened(first[1]):
        for b in widened(second[1]):
            if a.write or b.write:
                pairs = touched(first[0], a).apply_range(touched(second[0], b).reverse())
                if not pairs.is_empty():
                    conflicts.append(pairs)
                    flow |= a.write and not b.write
    if not conflicts:
        return None
    pairs, ranks = union(conflicts), (len(first[0].headers), len(second[0].headers))
    if not common:
        return Relation(pairs, pairs, ranks, flow) if written_first else None
    levels = [(pairs.intersect(_precedes(ranks, k, True)), racy) for k, racy in enumerate(common)]
    if written_first:
        levels.append((pairs.intersect(_precedes(ranks, len(common), False)), False))
    pairs = ordered = union(level for level, _ in levels)
    if any(common):
        nothing = pairs.subtract(pairs)
        ordered = union([nothing, *(level for level, racy in levels if not racy)])
    return None if pairs.is_empty() else Relation(pairs, ordered, ranks, flow)


class _Use(NamedTuple):
    statement: Statement
    buffer: Buffer
    slot: Slot


def _dependence(source: _Use, sink: _Use) -> Dependence | None:
    a, b = source.statement, sink.statement
    patterns = (source.slot.patterns, sink.slot.patterns)
    if source.buffer is not sink.buffer:
        patterns = (_unplaced(source.slot), _unplaced(sink.slot))
    found = _conflicts(a, patterns[0], b, patterns[1])
    return Dependence(a, b, found, (source.buffer, sink.buffer)) if found else None


def _conflicts(
    a: Statement, first: tuple[Pattern, ...], b: Statement, second: tuple[Pattern, ...]
) -> Relation | None:
    racy: tuple[bool, ...] = ()
    if a.top is b.top:
        racy = tuple([axis.header.racy for axis in a.axes[: common_prefix(a.axes, b.axes)]])
    return _relate((a.shape.domain, first), (b.shape.domain, second), racy, a.order < b.order)


def on_itself(statement: Statement) -> list[Dependence]:
    """Between instances of one statement, through one buffer. It takes no analysis of the others."""
    uses = (_Use(statement, buffer, slot) for buffer, slot in statement.slots if slot.written)
    return [edge for use in uses if (edge := _dependence(use, use))]


def _all_pairs(a: Statement, b: Statement) -> Relation | None:
    """Of statements in different nests. None unless both have loops, which they could otherwise share."""
    first, second = ((domain_of(statement.axes), _UNPLACED[1:]) for statement in (a, b))
    return _relate(first, second, (), True) if a.axes and b.axes else None


def _unplaced(slot: Slot) -> tuple[Pattern, ...]:
    """Subscripts say nothing about where two different buffers overlap."""
    return (_UNPLACED[slot.written],)


class Overlaps:
    """For each buffer of a program, the others that it may share memory with, where one is written."""

    def __init__(self, program: Program) -> None:
        self._overlap = program.assumptions.overlap
        accessing = [statement for statement in program.statements if statement.top not in program.frees]
        uses = [(buffer, slot.written) for s in accessing for buffer, slot in s.slots]
        self._written = {buffer for buffer, written in uses if written}
        self._groups: dict[Origin | tuple[Provenance, bool], list[Buffer]] = defaultdict(list)
        self._known: dict[Buffer, list[Buffer]] = {}
        for buffer in dict(uses):
            self._groups[buffer.origin].append(buffer)
            self._groups[buffer.origin.provenance, buffer in self._written].append(buffer)

    def of(self, buffer: Buffer) -> Sequence[Buffer]:
        if buffer not in self._known:
            others = [] if buffer.first else list(self._groups[buffer.origin])
            for provenance in REACHES[buffer.origin.provenance]:
                others += self._groups[provenance, True]
                others += self._groups[provenance, False] if buffer in self._written else ()
            self._known[buffer] = [
                b for b in dict.fromkeys(others) if b is not buffer and self._overlap(buffer, b)
            ]
        return self._known[buffer]


class Dependences:
    """They are worked out when they are first asked for, which may raise `TooHard`."""

    def __init__(self, program: Program) -> None:
        self._program = program

    @cached_property
    def overlaps(self) -> Overlaps:
        return Overlaps(self._program)

    @cached_property
    def edges(self) -> Sequence[Dependence]:
        return _Scan(self._program, self.overlaps).edges

    @cached_property
    def leaving(self) -> dict[Statement, list[Dependence]]:
        """The dependences through memory, by source."""
        found: dict[Statement, list[Dependence]] = defaultdict(list)
        for edge in self.edges:
            if edge.relation:
                found[edge.source].append(edge)
        return found

    def among(self, statements: Collection[Statement]) -> Iterator[Dependence]:
        members = set(statements)
        return (edge for s in statements for edge in self.leaving[s] if edge.sink in members)

    @cached_property
    def awaited(self) -> dict[Op, set[Op]]:
        """For each op of the region, the others that it has to follow."""
        found: dict[Op, set[Op]] = defaultdict(set)
        for edge in self.edges:
            if edge.source.top is not edge.sink.top:
                found[edge.sink.top].add(edge.source.top)
        return found


class _Scan:
    """One pass over the nests, which keeps for each buffer the accesses that a later one may depend on."""

    def __init__(self, program: Program, overlaps: Overlaps) -> None:
        self.overlaps = overlaps
        self.edges: list[Dependence] = []
        self._budget = FREE_PAIRS + PAIRS_PER_STATEMENT * len(program.statements)
        self._writers: dict[Buffer, list[_Use]] = defaultdict(list)
        self._readers: dict[Buffer, list[_Use]] = defaultdict(list)
        self._exits: list[Statement] = []
        self._definers: dict[Op | Block, Statement] = {}
        self._users: dict[Origin, dict[Statement, None]] = defaultdict(dict)
        for top, group in groupby(program.statements, lambda statement: statement.top):
            nest = list(group)
            for statement in nest:
                self._add_operands(statement, program.frees.get(top))
            self._definers[top] = nest[-1]
            if top in program.frees:  # it is listed last, but waits only for the users of its memory
                continue
            self._keep_guarded(nest)
            if uses := [_Use(s, *slot) for s in nest for slot in s.slots]:
                self._add_nest(uses)

    def _follow(self, sources: Iterable[Statement], sink: Statement) -> None:
        self.edges += [Dependence(source, sink, None) for source in sources]

    def _add_operands(self, statement: Statement, freed: Origin | None) -> None:
        """It follows the definitions of its values, and every user of the memory that it frees."""
        definers = {self._definers.get(value.owner) for value in statement.uses()}
        self._follow(sorted(filter(None, definers), key=attrgetter("order")), statement)
        if freed:
            self._follow(self._users[freed], statement)
        for buffer in statement.buffers:
            self._users[buffer.origin][statement] = None

    def _keep_guarded(self, nest: Sequence[Statement]) -> None:
        """Nothing that may fault overtakes code that may not return: it may be safe only once that has."""
        guarded = [statement for statement in nest if statement.may_fault()]
        for source, sink in product(self._exits, guarded):
            self.edges.append(Dependence(source, sink, _all_pairs(source, sink)))
        exits = [statement for statement in nest if statement.may_not_return()]
        for source, sink in product(exits, guarded):
            if sink not in exits and (later := _conflicts(source, _UNPLACED[1:], sink, _UNPLACED[1:])):
                self.edges.append(Dependence(source, sink, later))
        self._exits = exits or self._exits

    def _add_nest(self, uses: list[_Use]) -> None:
        for use in uses:
            (self._writers if use.slot.written else self._readers)[use.buffer].append(use)
        for sink in uses:
            for buffer in (sink.buffer, *self.overlaps.of(sink.buffer)):
                earlier = self._writers[buffer]
                if sink.slot.written:
                    earlier = earlier + self._readers[buffer]
                self._budget -= len(earlier)
                for source in earlier:
                    if edge := _dependence(source, sink):
                        self.edges.append(edge)
        if self._budget < 0:
            raise TooDense("it has too many dependences")
        for use in uses:
            if use.slot.written:
                self._retire(use)

    def _retire(self, writer: _Use) -> None:
        """Forget earlier nests' accesses that whatever comes later now has to wait for anyway."""
        statement, buffer, slot = writer
        unplaced = any(p.write and not p.where and not any(p.index) for p in slot.patterns)
        conflicts_with_all = unplaced and not statement.shape.domain.constraints
        writes = [p for p in widened(slot.patterns) if p.write]

        def is_overwritten(use: _Use, accessed: Pattern) -> bool:
            return any(
                covers(statement.shape.domain, w, use.statement.shape.domain, accessed) for w in writes
            )

        def is_covered(use: _Use) -> bool:
            if use.statement.top is statement.top:
                return False
            return conflicts_with_all or all(is_overwritten(use, p) for p in widened(use.slot.patterns))

        retired = [buffer]
        if conflicts_with_all and buffer.origin.provenance in _BEYOND:
            retired += [b for b in self.overlaps.of(buffer) if b.origin.provenance is not Provenance.WORLD]
        for other in retired:
            for frontier in (self._writers, self._readers):
                frontier[other] = [use for use in frontier[other] if not is_covered(use)]
