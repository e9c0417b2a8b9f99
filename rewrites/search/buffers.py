"""Putting temporaries to the rules: splitting and recomputing before scheduling, shrinking after it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Literal

from eggfuse.analysis import lifetimes, packing, strips
from eggfuse.analysis.dataflow import Dataflow, recomputing
from eggfuse.analysis.dependences import Dependences
from eggfuse.cost import sizes
from eggfuse.cost.objectives import PredictedTime
from eggfuse.cost.target import Target
from eggfuse.model.affine import Affine, constant
from eggfuse.model.memory import Access, Buffer
from eggfuse.model.program import Program
from eggfuse.model.schedule import (
    Fold,
    Loop,
    Node,
    Packing,
    Recomputation,
    Strips,
    Variant,
    chains,
    common_prefix,
)
from eggfuse.model.statement import Statement
from eggfuse.search.session import Session

THE_BUFFER = ("Temporary",)
MOST_STEPS = 600  # in a statement that recomputes others
WORTH_PACKING = 0.7  # what a statement may cost with transposed operands, as a share of what it did
MOST_USES = 200
WORTH_ALLOCATING = 64  # instances that share one allocation inside a parallel loop

# Recompute what only copies; also what costs no extra arithmetic; also what saves more in memory traffic.
Appetite = Literal["copies", "free", "eager"]


@dataclass
class _SplitFacts:
    ranges: Sequence[Sequence[Statement]]

    def live_ranges(self) -> int:
        return len(self.ranges)


def split(session: Session, program: Program) -> Variant:
    renamed: dict[Statement, dict[Buffer, Buffer]] = {}
    credit = {}
    for buffer, accessors in program.accessors.items():
        if len(accessors) > 2 and buffer in program.temporaries and not buffer.cell:
            facts = _SplitFacts(lifetimes.live_ranges(buffer, accessors))
            offered = session.alternatives("Stored", THE_BUFFER, facts) if len(facts.ranges) > 1 else []
            for rules in [option.rules for option in offered if option.term[0] == "Split"][:1]:
                for statements in facts.ranges[1:]:
                    version = replace(buffer, first=buffer)
                    credit[version] = rules
                    for statement in statements:
                        renamed.setdefault(statement, {})[buffer] = version

    def moved(statement: Statement) -> Statement:
        def access(old: Access) -> Access:
            return old._replace(buffer=renamed[statement].get(old.buffer, old.buffer))

        parts = tuple(part.map_accesses(access) for part in statement.parts)
        return Statement(statement.top, statement.order, statement.axes, parts)

    result = (
        replace(program, statements=[moved(s) if s in renamed else s for s in program.statements])
        if renamed
        else program
    )
    return Variant(program, result, result, (), credit)


@dataclass
class _OperandFacts:
    uses: int
    constant: bool

    def strided_uses(self) -> int:
        return self.uses

    def read_only(self) -> bool:
        return self.constant


def _packings(
    session: Session, program: Program, nest: Sequence[Statement], user: Statement, target: Target
) -> Iterator[Packing]:
    runs = math.prod(sizes.trips(user.shape.domain, target))
    for load, dimension in packing.strided_operands(user):
        if memref := packing.whole_memref(user, load):
            elements = math.prod(max(sizes.expected(extent, target), 1) for extent in load.buffer.extents)
            facts = _OperandFacts(
                int(min(runs / elements, 1e9)), not packing.is_overwritten(program, nest, load.buffer)
            )
            for option in session.alternatives("Stored", THE_BUFFER, facts):
                if option.term[0] == "Pack":
                    yield packing.pack(user, load, dimension, memref)._replace(rules=option.rules)


def packed(session: Session, variant: Variant, time: PredictedTime) -> Variant:
    program, statements, packings = variant.split, [], []
    for _, group in groupby(program.statements, lambda statement: statement.top):
        nest, copies = list(group), list[Packing]()
        for position, user in enumerate(nest):
            wanted = user.axes and sizes.reduces(user.shape) and not program.device
            own = list(_packings(session, program, nest, user, time.target)) if wanted else []
            if own and time.alone(changed := packing.reading(user, own), ()) < WORTH_PACKING * time.alone(
                user, ()
            ):
                nest[position] = changed
                copies += own
        statements += [*(copy.copy for copy in copies), *nest]
        packings += copies
    if not packings:
        return variant
    final = packing.renumbered(statements)
    program = replace(program, statements=list(final.values()))
    return replace(
        variant, split=program, program=program, packings=[p._replace(copy=final[p.copy]) for p in packings]
    )


class _ProducerFacts:
    def __init__(self, flow: Dataflow, producer: Statement, store: Access | None) -> None:
        self._flow, self._producer, self._store = flow, producer, store
        self.readers = (store and flow.readers(producer, store)) or []

    @cached_property
    def rewritten(self) -> list[Statement]:
        return [recomputing(reader, self._producer, self._store) for reader in self.readers if self._store]

    def pure_producer(self) -> bool:
        return self._store is not None

    def read_back(self) -> bool:
        return bool(self.readers)

    def stays_parallel(self) -> bool:
        return all(r.parallel >= self._producer.parallel for r in self.readers if r.axes)

    def inputs_unchanged(self) -> bool:
        return self.read_back() and not self._flow.overwriter(self._producer, self.readers, self.rewritten)


def recompute(session: Session, variant: Variant, time: PredictedTime, appetite: Appetite) -> Variant:
    flow, steps = Dataflow(variant.split), []
    for order in list(flow.statements):
        producer = flow.statements[order]
        if not producer.axes or (appetite == "copies" and any(work.times for work in producer.shape.work)):
            continue
        store = flow.only_store(producer)
        facts = _ProducerFacts(flow, producer, store)
        if store is None or not facts.readers or _holds_on(session, producer):
            continue
        if not _pays(session, time, appetite, producer, store, facts):
            continue
        for option in session.alternatives("Stored", THE_BUFFER, facts):
            if option.term[0] == "Recompute":
                consumers = tuple(zip(facts.readers, facts.rewritten, strict=True))
                steps.append(Recomputation(producer, consumers, option.rules))
                flow.drop(producer, facts.rewritten)
                break
    if not steps:
        return variant
    return replace(
        variant,
        program=replace(variant.split, statements=list(flow.statements.values())),
        recomputations=steps,
    )


def _holds_on(session: Session, producer: Statement) -> bool:
    return any(session.policies.conflict("recompute", [axis.header.attributes]) for axis in producer.axes)


def _pays(
    session: Session,
    time: PredictedTime,
    appetite: Appetite,
    producer: Statement,
    store: Access,
    facts: _ProducerFacts,
) -> bool:
    """Judged as if no loops fused. Whole schedules are compared afterwards."""
    if any(sum(len(part.steps) for part in s.parts) > MOST_STEPS for s in facts.rewritten):
        return False
    before = sum(time.alone(statement, ()) for statement in (producer, *facts.readers))
    extra = sum(time.alone(statement, ()) for statement in facts.rewritten) - before
    tolerance, target = session.options.compute_tolerance, time.target
    if tolerance is not None and extra > tolerance * before:
        return False
    stored = sizes.footprint(producer.shape, (), target)[producer.buffers.index(store.buffer)].bytes
    saved = stored * (target.write_factor + len(facts.readers)) * sum(target.miss_cycles_per_byte)
    return extra <= (saved if appetite == "eager" else 0)


@dataclass
class _StripFacts:
    margins: strips.Margins

    def halo(self) -> int:
        return strips.halo(self.margins)


def in_strips(session: Session, variant: Variant, dependences: Dependences) -> list[Variant]:
    whole = variant.program
    if not any(statement.parallel for statement in whole.statements):
        return []
    private = frozenset(strips.private_buffers(whole, dependences.edges))
    margins = strips.margins(whole, dependences, private)
    return [
        replace(variant, program=program, strips=Strips(whole, private, margins, option.rules))
        for option in (session.alternatives("Stored", THE_BUFFER, _StripFacts(margins)) if private else ())
        if option.term[0] == "Overlap" and option.term[2] > 0
        if (program := strips.cut(whole, private, margins, option.term[2]))
    ]


class _FoldFacts:
    def __init__(
        self,
        buffer: Buffer,
        uses: tuple[lifetimes.Use, ...],
        around: Sequence[Loop],
        time: PredictedTime | None,
        device: bool,
    ) -> None:
        self._buffer, self._uses, self._around, self._time, self._device = buffer, uses, around, time, device

    def fold(self, depth: int) -> Fold:
        extents: tuple[Affine, ...] = tuple(filter(None, self._buffer.extents))
        return lifetimes.privatized(self._uses, max(0, min(depth, len(self._around))), extents)

    @cached_property
    def window(self) -> tuple[int, int] | None:
        depth = self.private_depth()
        if depth == len(self._around) or self._around[depth].parallel:
            return None
        return lifetimes.window(self._uses, self.fold(depth))

    def private_depth(self) -> int:
        return lifetimes.private_depth(self._uses)

    def live_slices(self) -> int | None:
        return self.window and self.window[1]

    def affordable(self) -> bool:
        fold = self.fold(self.private_depth())
        if all(extent == constant(1) for extent in fold.extents) or (
            fold.depth == len(self._around) > 0
            and all(len(use.path) == len(use.domain.headers) for use in self._uses)
        ):
            return True
        parallel = [depth for depth, loop in enumerate(self._around[: fold.depth]) if loop.parallel]
        if self._device or not (parallel and self._time):
            return not self._device
        target = self._time.target
        inner = [
            math.prod(
                n
                for k, n in enumerate(sizes.trips(domain, target))
                if all(b.axis != k for b in path[: parallel[-1] + 1])
            )
            for domain, _, path in self._uses
        ]
        return max(inner) >= WORTH_ALLOCATING


def folds(
    session: Session, program: Program, nodes: Sequence[Node], time: PredictedTime | None
) -> Mapping[Buffer, Fold]:
    """Smaller storage for the temporaries that one of `nodes` has to itself. `time` is None for cold code."""
    around = dict(chains(nodes))
    found = {}
    for buffer in dict.fromkeys(
        [b for statement in around for b in statement.buffers if b in program.temporaries]
    ):
        accessors = program.accessors[buffer]
        if not all(statement in around for statement in accessors):
            continue
        first = around[accessors[0]]
        shared = first[: min(common_prefix(first, around[statement]) for statement in accessors)]
        uses = lifetimes.uses_of(buffer, accessors, shared) if shared else ()
        if (
            not uses
            or len(uses) > MOST_USES
            or not (buffer.cell or len({use.pattern.write for use in uses}) == 2)
        ):
            continue
        facts = _FoldFacts(buffer, uses, shared, time, program.device)
        if buffer.cell:  # it was a value in the input, and needs no rule to be one again
            found[buffer] = facts.fold(facts.private_depth())
        for option in session.alternatives("Stored", THE_BUFFER, facts):
            match option.term:
                case ("Private", _, depth) if buffer not in found:
                    found[buffer] = facts.fold(depth)._replace(rules=option.rules)
                case ("Window", _, slices) if facts.window and slices > 0:
                    fold, dimension = facts.fold(facts.private_depth()), facts.window[0]
                    extents = (*fold.extents[:dimension], constant(slices), *fold.extents[dimension + 1 :])
                    found[buffer] = fold._replace(extents=extents, window=dimension, rules=option.rules)
    return {b: fold for b, fold in found.items() if b.cell or fold.extents != b.extents}
