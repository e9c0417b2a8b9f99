"""Dropping a producer, whose readers then work its values out themselves."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from eggfuse.analysis.dependences import Overlaps
from eggfuse.analysis.footprints import Footprint, meet, written_by
from eggfuse.model.affine import Affine, counters_of, variable
from eggfuse.model.memory import SHAPES_KEPT, Access, Buffer, Index, Pattern
from eggfuse.model.program import Program
from eggfuse.model.statement import Move, Part, PartKey, Reuse, Statement, Step
from eggfuse.variants.boxes import substitution
from eggfuse.variants.reordering import is_pure

MOST_READERS = 32
FARTHEST = 64  # later users of its buffer that are looked at for one producer

Loads = Mapping[Statement, Collection[Access]]


def solve_for_counters(
    statement: Statement, store: Access, element: Sequence[Affine | None]
) -> tuple[Affine, ...] | None:
    """The only instance that can store `element`, if each counter is a subscript on its own."""
    return _instance(len(statement.axes), store.pattern, tuple(element))


@lru_cache(SHAPES_KEPT)
def _instance(rank: int, stored: Pattern, element: Index) -> tuple[Affine, ...] | None:
    found: dict[str, Affine] = {}
    for subscript, wanted in zip(stored.index, element, strict=True):
        if subscript is None or wanted is None or stored.where:
            return None
        own = counters_of([subscript])
        if len(own) == 1 and own.isdisjoint(subscript.divided()):
            (counter,) = own
            sign = subscript.coefficient(counter)
            if abs(sign) == 1:
                found.setdefault(counter, (wanted - subscript) * sign + variable(counter))
    return tuple(found[f"i{k}"] for k in range(len(found))) if len(found) == rank else None


def _updates_in_place(statement: Statement, buffer: Buffer) -> bool:
    """Each instance has an element of its own, and reads it, if at all, before writing it."""
    own = statement.accesses_to(buffer)
    writes = [access.write for access in own]
    element = own[0].pattern.index
    if not all(a.plain and a.pattern.index == element and not a.pattern.where for a in own):
        return False
    return writes == sorted(writes) and solve_for_counters(statement, own[0], element) is not None


class Dataflow:
    """A program whose producers are dropped one by one, in order, into the statements that read them."""

    def __init__(self, program: Program) -> None:
        self.statements = {statement.order: statement for statement in program.statements}
        self._program = program
        self.overlaps = Overlaps(program)
        self._accessors = {buffer: [s.order for s in found] for buffer, found in program.accessors.items()}
        self._writers: dict[Buffer, list[int]] = defaultdict(list)
        for statement in program.statements:
            for buffer, slot in statement.slots:
                if slot.written and statement.top not in program.frees:
                    self._writers[buffer].append(statement.order)

    def only_store(self, producer: Statement) -> Access | None:
        """Of a nest that does nothing but compute elements once each, in memory that nothing overlaps."""
        stores = [access for access in producer.accesses if access.write]
        if len(stores) != 1 or not producer.axes or not self._program.is_alone(producer):
            return None
        plain = is_pure(producer) and producer.shape.domain.exact and not self.overlaps.of(stores[0].buffer)
        return stores[0] if plain and _updates_in_place(producer, stores[0].buffer) else None

    def later_users(self, producer: Statement, buffer: Buffer) -> list[Statement]:
        orders = self._accessors[buffer]
        first = bisect_right(orders, producer.order)
        return [self.statements[order] for order in orders[first : first + FARTHEST]]

    def loads(self, producer: Statement, store: Access) -> Loads | None:
        """All that find its values, provided that none of them finds other values too."""
        produced, users = (
            Footprint(producer.shape.domain, store.pattern),
            self.later_users(producer, store.buffer),
        )
        overwritten: list[Footprint] = []
        found: dict[Statement, list[Access]] = {}
        for statement in users:
            own = {
                a: Footprint(statement.shape.domain, a.pattern) for a in statement.accesses_to(store.buffer)
            }
            own = {a: footprint for a, footprint in own.items() if meet(footprint, produced)}
            loads = [a for a in own if not a.write and not written_by(own[a], overwritten)]
            if not all(access.plain for access in own) or (loads and statement.parts[-1].added):
                return None
            for load in loads:
                mixed = any(meet(own[load], other) for other in overwritten)
                if mixed or load.type != store.type or not written_by(own[load], [produced]):
                    return None
                found.setdefault(statement, []).append(load)
            if writes := [footprint for access, footprint in own.items() if access.write]:
                if not self._program.is_alone(statement) or (
                    loads and not _updates_in_place(statement, store.buffer)
                ):
                    return None
                if not statement.shape.domain.exact:
                    return None
                overwritten += writes
                if written_by(produced, overwritten):
                    break
        else:
            if len(users) == FARTHEST or store.buffer not in self._program.temporaries:
                return None
        return found if len(found) <= MOST_READERS else None

    def overwriter(
        self, producer: Statement, readers: Sequence[Statement], rewritten: Sequence[Statement]
    ) -> Statement | None:
        """A statement that changes an input of the producer before the last reader has used it."""
        end = self._program.nests[readers[-1].order][-1]
        for buffer in dict.fromkeys(access.buffer for access in producer.accesses if not access.write):
            for other in (buffer, *self.overlaps.of(buffer)):
                orders = self._writers[other]
                position = bisect_right(orders, producer.order)
                if position < len(orders) and orders[position] <= end:
                    last = orders[position] == readers[-1].order and self._program.is_alone(readers[-1])
                    if not (last and other is buffer and _updates_in_place(rewritten[-1], buffer)):
                        return self.statements[orders[position]]
        return None

    def drop(self, producer: Statement, consumers: Iterable[Statement]) -> None:
        del self.statements[producer.order]
        self.statements.update({consumer.order: consumer for consumer in consumers})


def recomputing(consumer: Statement, producer: Statement, loads: Collection[Access]) -> Statement:
    """`consumer`, with the producer's code in place of each of `loads`."""
    *inputs, own = producer.parts
    stored = next(step for step in own.steps if isinstance(step, Move) and step.access.write)
    steps = tuple([step for step in own.steps if step is not stored])
    work = tuple([work._replace(accumulates=False) for work in own.work])
    own = own._replace(steps=steps, work=work, result=stored.value)
    same_range = producer.shape.domain.box == consumer.shape.domain.box
    added: dict[PartKey, Part] = {}
    keys: dict[tuple[Affine | None, ...], PartKey] = {}

    def replaced(step: Step) -> Step:
        if not (
            isinstance(step, Move) and step.access.buffer is stored.access.buffer and step.access in loads
        ):
            return step
        element = step.access.pattern.index
        if element not in keys:
            instance = solve_for_counters(producer, stored.access, element)
            assert instance is not None
            counters = {f"i{k}": e for k, e in enumerate(instance)}
            change = substitution(counters, consumer.shape.domain.box)
            in_place = all(e == variable(name) for name, e in counters.items()) and same_range
            for part in (*inputs, own):
                moved = part if in_place else part.map_expressions(change)
                added.setdefault(moved.key, moved)
            keys[element] = moved.key
        return Reuse(step.value, keys[element])

    kept = [part._replace(steps=tuple(map(replaced, part.steps))) for part in consumer.parts]
    parts = added | {part.key: part for part in kept}
    return consumer.running(sorted(parts.values(), key=lambda part: part.key[0]))
