"""`Recompute`: dropping a producer, whose readers then work its values out themselves."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from eggfuse.cost import sizes
from eggfuse.cost.objectives import PredictedTime
from eggfuse.model.memory import Access
from eggfuse.model.plan import Variant
from eggfuse.model.program import Program
from eggfuse.model.statement import Statement
from eggfuse.search.buffers import Offers, place_of
from eggfuse.search.names import BufferFacts
from eggfuse.search.session import Session
from eggfuse.variants import cutting
from eggfuse.variants.recomputation import MOST_READERS, Dataflow, Loads, recomputing, solve_for_counters

MOST_STEPS = 600  # in a statement that recomputes others


class WorkLimit(NamedTuple):
    factor: float  # the extra arithmetic that it accepts, as a multiple of the memory traffic saved
    only_copies: bool = False
    only_one_use: bool = False


# A producer that alone is no gain can pay by letting its readers fuse.
ONLY_COPIES, NO_EXTRA_WORK, SOME_EXTRA_WORK, MUCH_EXTRA_WORK = (
    WorkLimit(0, only_copies=True),
    WorkLimit(0),
    WorkLimit(1),
    WorkLimit(4),
)


@dataclass
class _ProducerFacts(BufferFacts):
    flow: Dataflow
    statement: Statement  # the producer
    loads: Loads
    exact: bool  # these are all that see the stored values, and they see no others

    @cached_property
    def rewritten(self) -> list[Statement]:
        return [recomputing(reader, self.statement, loads) for reader, loads in self.loads.items()]

    @property
    def has_one_use(self) -> bool:
        return len({(reader, load.pattern) for reader, loads in self.loads.items() for load in loads}) == 1

    def pure_producer(self) -> bool:
        return self.flow.only_store(self.statement) is not None

    def read_back(self) -> bool:
        return self.exact

    def stays_parallel(self) -> bool:
        return all(reader.parallel >= self.statement.parallel for reader in self.loads if reader.axes)

    def inputs_unchanged(self) -> bool:
        return not self.flow.overwriter(self.statement, list(self.loads), self.rewritten)

    def obstacle(self) -> str:
        if not self.pure_producer():
            return "its producer does more than compute each element once"
        if not self.exact:
            return "its readers also find values that another nest stores"
        if not self.inputs_unchanged():
            return "what its producer reads is overwritten before the last use"
        return "" if self.stays_parallel() else "it would move parallel work into a sequential loop"


def _facts(program: Program, flow: Dataflow, producer: Statement) -> _ProducerFacts | None:
    """None if there is no term to build: no element that only we see leads back to one instance of it."""
    store = next((access for access in producer.accesses if access.write), None)
    if store is None or not store.plain or producer.parts[-1].added:
        return None
    temporary = store.buffer in program.temporaries
    if not (temporary or store.buffer.origin.allocation):
        return None
    if solve_for_counters(producer, store, store.pattern.index) is None:
        return None
    exact = flow.loads(producer, store)
    loads = _next_loads(flow, producer, store) if exact is None and temporary else exact
    return _ProducerFacts(store.buffer, flow, producer, loads, exact is not None) if loads else None


def _next_loads(flow: Dataflow, producer: Statement, store: Access) -> Loads:
    """Later loads of elements of the same buffer, whichever values they find there."""
    found = {}
    for statement in flow.later_users(producer, store.buffer)[:MOST_READERS]:
        loads = [access for access in statement.accesses_to(store.buffer) if not access.write]
        if loads and all(load.type == store.type and None not in load.pattern.index for load in loads):
            found[statement] = loads
    return found


def _policies_allow(session: Session, producer: Statement) -> bool:
    return not any(session.policies.conflict("recompute", [axis.header.attributes]) for axis in producer.axes)


def _alone(time: PredictedTime, statement: Statement) -> float:
    """As it will run once its range is cut where subscripts wrap around."""
    return time.alone(cutting.interior(statement), ())


def _prices(
    session: Session, time: PredictedTime, limit: WorkLimit, facts: _ProducerFacts
) -> tuple[float, float]:
    """What it costs, and what it may cost. Judged as if no loops fused; schedules are compared later."""
    producer, target, tolerance = facts.statement, time.target, session.options.compute_tolerance
    before = sum(_alone(time, statement) for statement in (producer, *facts.loads))
    stored = sizes.footprint(producer.shape, (), target)[producer.buffers.index(facts.buffer)].bytes
    saved = stored * (target.write_factor + len(facts.loads)) * sum(target.miss_cycles_per_byte)
    extra = limit.factor * saved if tolerance is None else min(limit.factor * saved, tolerance * before)
    return sum(_alone(time, statement) for statement in facts.rewritten), before + extra


def recompute(
    offers: Offers, variant: Variant, time_of: Callable[[Program], PredictedTime], limit: WorkLimit
) -> Variant:
    """Without each producer that the rules allow to be recomputed, if that stays within `limit`."""
    found, outbid = _in_order(offers, variant, time_of(variant.program), limit)
    # The readers of one that was kept may have been recomputed in the same statement since.
    if outbid and found is not variant and not limit.only_copies:
        return _in_order(offers, found, time_of(found.program), limit._replace(only_one_use=True))[0]
    return found


def _in_order(
    offers: Offers, variant: Variant, time: PredictedTime, limit: WorkLimit
) -> tuple[Variant, bool]:
    """Also, whether one with several uses was too dear."""
    session, flow, changes, outbid = offers.session, Dataflow(variant.program), [], False
    wishes = Offers(session, wishes_only=True)
    wished = wishes.wanted("Recompute")
    for order in list(flow.statements):
        producer = flow.statements[order]
        tempting = not (limit.only_copies and any(work.times for work in producer.shape.work))
        if not (producer.axes and (tempting or wished)):
            continue
        facts = _facts(variant.program, flow, producer)
        if facts is None or (limit.only_one_use and not facts.has_one_use):
            continue
        option = (offers if tempting else wishes).best("Recompute", facts, producer.op, facts.obstacle)
        if option is None:
            continue
        place = place_of(facts.buffer, producer.op)
        if not _policies_allow(session, producer):
            session.refuse(option, place, "the attributes of its producer's loops do not allow it")
            continue
        if any(sum(len(part.steps) for part in reader.parts) > MOST_STEPS for reader in facts.rewritten):
            session.refuse(option, place, f"a reader would have more than {MOST_STEPS} ops")
            continue
        if not option.wish.insists:
            cost, most = _prices(session, time, limit, facts)
            if cost > most:
                session.outbid(option, place, cost, most)
                outbid |= not facts.has_one_use
                continue
        readers = tuple(dict.fromkeys(map(variant.original, facts.loads)))
        changes.append(offers.taken(option, variant, facts.buffer, [producer])._replace(readers=readers))
        flow.drop(producer, facts.rewritten)
    return variant.then(flow.statements.values(), changes) if changes else variant, outbid
