"""Which statements read a producer's values, and whether they could work those values out themselves."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from eggfuse.analysis.dependences import Overlaps
from eggfuse.analysis.sets import covers
from eggfuse.model.affine import Affine, counters_of, variable
from eggfuse.model.memory import Access, Buffer
from eggfuse.model.program import Program
from eggfuse.model.statement import Combine, Move, Part, PartKey, Reuse, Run, Statement, Step

MOST_READERS = 16


def solve_for_counters(
    statement: Statement, store: Access, element: Sequence[Affine | None]
) -> tuple[Affine, ...] | None:
    """The only instance that can store `element`, if each counter is a subscript on its own."""
    found: dict[str, Affine] = {}
    for subscript, wanted in zip(store.pattern.index, element, strict=True):
        if subscript is None or wanted is None or store.pattern.where:
            return None
        own = counters_of([subscript])
        if len(own) == 1 and own.isdisjoint(subscript.divided()):
            (counter,) = own
            sign = subscript.coefficient(counter)
            if abs(sign) == 1:
                found.setdefault(counter, (wanted - subscript) * sign + variable(counter))
    return tuple(found[f"i{k}"] for k in range(len(found))) if len(found) == len(statement.axes) else None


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
        self._overlaps = Overlaps(program)
        self._nest_sizes = Counter(statement.top for statement in program.statements)
        self._nest_ends = {statement.top: statement.order for statement in program.statements}
        self._accessors = {buffer: [s.order for s in found] for buffer, found in program.accessors.items()}
        self._writers: dict[Buffer, list[int]] = defaultdict(list)
        for statement in program.statements:
            for buffer, slot in statement.slots:
                if slot.written and statement.top not in program.frees:
                    self._writers[buffer].append(statement.order)

    def only_store(self, producer: Statement) -> Access | None:
        """Of a nest that does nothing but compute each element of a temporary once."""
        stores = [access for access in producer.accesses if access.write]
        if len(stores) != 1 or not producer.axes or not self._is_alone(producer):
            return None
        store, steps = stores[0], [step for part in producer.parts for step in part.steps]
        pure = not any(isinstance(s, Combine) or (isinstance(s, Run) and not s.pure) for s in steps)
        temporary = store.buffer in self._program.temporaries and producer.shape.domain.exact
        return store if pure and temporary and _updates_in_place(producer, store.buffer) else None

    def readers(self, producer: Statement, store: Access) -> list[Statement] | None:
        """All that read its values, provided that they read no other values from that buffer."""
        domain, orders = producer.shape.domain, self._accessors[store.buffer]
        found: list[Statement] = []
        for position in range(bisect_right(orders, producer.order), len(orders)):
            statement = self.statements[orders[position]]
            instances, own = statement.shape.domain, statement.accesses_to(store.buffer)
            reads, writes = [a for a in own if not a.write], [a for a in own if a.write]
            produced = all(
                a.type == store.type and covers(domain, store.pattern, instances, a.pattern) for a in reads
            )
            if not produced or len(found) == MOST_READERS:
                return None
            if reads:
                found.append(statement)
            if writes:  # the producer's values have to end here
                last = position == len(orders) - 1
                hides = last or any(covers(instances, a.pattern, domain, store.pattern) for a in writes)
                reads_old_values = not reads or _updates_in_place(statement, store.buffer)
                return found if hides and self._is_alone(statement) and reads_old_values else None
        return found

    def _is_alone(self, statement: Statement) -> bool:
        """In its nest."""
        return self._nest_sizes[statement.top] == 1

    def overwriter(
        self, producer: Statement, readers: Sequence[Statement], rewritten: Sequence[Statement]
    ) -> Statement | None:
        """A statement that changes an input of the producer before the last reader has used it."""
        end = self._nest_ends[readers[-1].top]
        for buffer in dict.fromkeys(access.buffer for access in producer.accesses if not access.write):
            for other in (buffer, *self._overlaps.of(buffer)):
                orders = self._writers[other]
                position = bisect_right(orders, producer.order)
                if position < len(orders) and orders[position] <= end:
                    last = orders[position] == readers[-1].order and self._is_alone(readers[-1])
                    if not (last and other is buffer and _updates_in_place(rewritten[-1], buffer)):
                        return self.statements[orders[position]]
        return None

    def drop(self, producer: Statement, consumers: Iterable[Statement]) -> None:
        del self.statements[producer.order]
        self.statements.update({consumer.order: consumer for consumer in consumers})


def recomputing(consumer: Statement, producer: Statement, store: Access) -> Statement:
    """`consumer`, with the producer's code in place of each load of its values."""
    *inputs, own = producer.parts
    stored = next(step for step in own.steps if isinstance(step, Move) and step.access.write)
    own = own._replace(steps=tuple([step for step in own.steps if step is not stored]), result=stored.value)
    added: dict[PartKey, Part] = {}

    def replaced(step: Step) -> Step:
        if not isinstance(step, Move) or step.access.buffer is not store.buffer or step.access.write:
            return step
        instance = solve_for_counters(producer, store, step.access.pattern.index)
        assert instance is not None
        if (own.key[0], instance) not in added:
            for part in (*inputs, own):
                counters = {f"i{k}": e for k, e in enumerate(instance)}
                part = part.map_expressions(partial(Affine.substitute, values=counters))
                added.setdefault(part.key, part)
        return Reuse(step.value, (own.key[0], instance))

    kept = [part._replace(steps=tuple(map(replaced, part.steps))) for part in consumer.parts]
    parts = {
        key: part._replace(work=tuple(w._replace(accumulates=False) for w in part.work))
        for key, part in added.items()
    }
    parts |= {part.key: part for part in kept}
    return consumer.running(sorted(parts.values(), key=lambda part: part.key[0]))
