"""`Recompute`: dropping a producer, whose readers then work its values out themselves."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from eggfuse.analysis.dataflow import MOST_READERS, Dataflow, recomputing, solve_for_counters
from eggfuse.cost import sizes
from eggfuse.cost.objectives import PredictedTime
from eggfuse.model.memory import Access
from eggfuse.model.plan import Recomputation, Variant
from eggfuse.model.program import Program
from eggfuse.model.statement import Statement
from eggfuse.search.session import Session
from eggfuse.search.terms import rules_for

MOST_STEPS = 600  # in a statement that recomputes others


class Appetite(NamedTuple):
    eagerness: float  # the extra arithmetic that it accepts, as a multiple of the memory traffic saved
    only_copies: bool = False


# A producer that alone is no gain can pay by letting its readers fuse.
COPIES, FREE, THRIFTY, EAGER = Appetite(0, only_copies=True), Appetite(0), Appetite(1), Appetite(4)


@dataclass
class _ProducerFacts:
    flow: Dataflow
    producer: Statement
    store: Access
    readers: Sequence[Statement]
    exact: bool  # the readers are all that see the stored values, and they see no others

    @cached_property
    def rewritten(self) -> list[Statement]:
        return [recomputing(reader, self.producer, self.store) for reader in self.readers]

    def pure_producer(self) -> bool:
        return self.flow.only_store(self.producer) is not None

    def read_back(self) -> bool:
        return self.exact

    def stays_parallel(self) -> bool:
        return all(reader.parallel >= self.producer.parallel for reader in self.readers if reader.axes)

    def inputs_unchanged(self) -> bool:
        return not self.flow.overwriter(self.producer, self.readers, self.rewritten)


def _facts(program: Program, flow: Dataflow, producer: Statement) -> _ProducerFacts | None:
    """None if there is no term to build: no element of a temporary leads back to one instance of it."""
    store = next((access for access in producer.accesses if access.write), None)
    if store is None or store.buffer not in program.temporaries:
        return None
    if solve_for_counters(producer, store, store.pattern.index) is None:
        return None
    readers = flow.readers(producer, store)
    exact = readers is not None
    if readers is None:
        readers = _next_loaders(program, flow, producer, store)
    return _ProducerFacts(flow, producer, store, readers, exact) if readers else None


def _next_loaders(program: Program, flow: Dataflow, producer: Statement, store: Access) -> list[Statement]:
    """Later statements that load elements of the same buffer, whichever values they find there."""
    accessors = program.accessors[store.buffer]
    first = bisect_right(accessors, producer.order, key=lambda statement: statement.order)
    loaders = []
    for accessor in accessors[first : first + MOST_READERS]:
        statement = flow.statements[accessor.order]
        loads = [a for a in statement.accesses if a.buffer is store.buffer and not a.write]
        if loads and all(load.type == store.type and None not in load.pattern.index for load in loads):
            loaders.append(statement)
    return loaders


def _policies_allow(session: Session, producer: Statement) -> bool:
    return not any(session.policies.conflict("recompute", [axis.header.attributes]) for axis in producer.axes)


def _pays(session: Session, time: PredictedTime, appetite: Appetite, facts: _ProducerFacts) -> bool:
    """Judged as if no loops fused. Whole schedules are compared afterwards."""
    producer, target, tolerance = facts.producer, time.target, session.options.compute_tolerance
    if any(sum(len(part.steps) for part in reader.parts) > MOST_STEPS for reader in facts.rewritten):
        return False
    before = sum(time.alone(statement, ()) for statement in (producer, *facts.readers))
    extra = sum(time.alone(statement, ()) for statement in facts.rewritten) - before
    if tolerance is not None and extra > tolerance * before:
        return False
    stored = sizes.footprint(producer.shape, (), target)[producer.buffers.index(facts.store.buffer)].bytes
    saved = stored * (target.write_factor + len(facts.readers)) * sum(target.miss_cycles_per_byte)
    return extra <= appetite.eagerness * saved


def recompute(session: Session, variant: Variant, time: PredictedTime, appetite: Appetite) -> Variant:
    """Without each producer that the rules allow to be recomputed, if `appetite` finds that worthwhile."""
    flow, steps = Dataflow(variant.split), []
    for order in list(flow.statements):
        producer = flow.statements[order]
        if not producer.axes or (appetite.only_copies and any(work.times for work in producer.shape.work)):
            continue
        if (facts := _facts(variant.split, flow, producer)) is None:
            continue
        rules = rules_for("Recompute", session.storages(facts))
        if rules and _policies_allow(session, producer) and _pays(session, time, appetite, facts):
            consumers = tuple(zip(facts.readers, facts.rewritten, strict=True))
            steps.append(Recomputation(producer, consumers, rules))
            flow.drop(producer, facts.rewritten)
    if not steps:
        return variant
    program = replace(variant.split, statements=list(flow.statements.values()))
    return replace(variant, program=program, recomputations=steps)
