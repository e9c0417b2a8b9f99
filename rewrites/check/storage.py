"""Each read still sees its value after buffers are split, packed, recomputed or cut into strips."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from eggfuse.analysis.dataflow import Dataflow
from eggfuse.analysis.dependences import Dependences
from eggfuse.analysis.lifetimes import defines, reads_of
from eggfuse.analysis.packing import is_overwritten
from eggfuse.analysis.sets import names, question, relation, touched
from eggfuse.analysis.strips import is_cut, repeatable, row_distance
from eggfuse.check.violation import Violation
from eggfuse.frontend.ir import Op
from eggfuse.model.affine import ONE, Affine
from eggfuse.model.memory import Access, Buffer, Pattern
from eggfuse.model.plan import Packing, Recomputation, Variant
from eggfuse.model.statement import Domain, Move, Reuse, Statement


def check_splits(variant: Variant) -> None:
    """Each later live range starts with a nest that defines all that this or any later range reads."""
    ranges: dict[Buffer, list[Buffer]] = {}
    for buffer in variant.split.accessors:
        if buffer.first:
            ranges.setdefault(buffer.first, [buffer.first]).append(buffer)
    for original, versions in ranges.items():
        reads: set[tuple[Domain, Pattern]] = set()
        for earlier, buffer in reversed(list(pairwise(versions))):
            first, *others = accessors = variant.split.accessors[buffer]
            reads |= reads_of(buffer, accessors)
            last = variant.split.accessors[earlier][-1]
            apart = last.order < first.order and all(s.top is not first.top for s in (last, *others))
            if not (original in variant.lifted.temporaries and apart and defines(first, buffer, reads)):
                message = f"splits {buffer.name} while a value in it is live"
                raise Violation(message, first.op, variant.split_rules[buffer])


@question
def _finds_the_same(
    copy: Domain, read: Pattern, write: Pattern, user: Domain, old: Pattern, new: Pattern
) -> bool:
    """Whether the user finds in the copy each element that it used to load, if that element exists."""
    origin = touched(copy, write).reverse().apply_range(touched(copy, read))
    wanted = touched(user, old).intersect_range(touched(copy, read).range())
    return origin.is_single_valued() and touched(user, new).apply_range(origin).is_equal(wanted)


def _is_faithful(packing: Packing, accessors: Sequence[Statement]) -> bool:
    """Whether the copy fills all of its buffer, first in the nest, with what the others will look for."""
    copy, old, new, _ = packing
    (read, write), (first, *users) = copy.accesses, accessors
    instances = copy.shape.domain
    ends = [(extent - 1,) for extent in new.buffer.extents if extent and extent != ONE]
    if [header.upper for header in instances.headers] != ends or read.buffer is not old.buffer:
        return False
    if first is not copy or any(user.top is not copy.top for user in users):
        return False
    return all(
        _finds_the_same(instances, read.pattern, write.pattern, user.shape.domain, old.pattern, new.pattern)
        for user in users
    )


def check_packings(variant: Variant) -> None:
    if not variant.packings:
        return
    program = variant.split
    nests: dict[Op, list[Statement]] = defaultdict(list)
    for statement in program.statements:
        nests[statement.top].append(statement)
    for packing in variant.packings:
        copy, old, new, rules = packing
        stale = is_overwritten(program, nests[copy.top], old.buffer)
        if stale or not _is_faithful(packing, program.accessors[new.buffer]):
            raise Violation(f"reads {old.buffer.name} from a copy that is out of date", copy.op, rules)


@question
def _same_element(
    producer: Domain, store: Pattern, consumer: Domain, load: Pattern, instance: tuple[Affine, ...]
) -> bool:
    chosen = relation(names("i", len(consumer.headers)), instance, consumer.constraints)
    return chosen.apply_range(touched(producer, store)).is_equal(touched(consumer, load))


def _recomputes_each_load(
    reader: Statement, replacement: Statement, producer: Statement, store: Access
) -> bool:
    """Whether each load of the producer's values has become the instance that stored that very element."""
    after = {part.key: part for part in replacement.parts}
    for part in reader.parts:
        for old, new in zip(part.steps, after[part.key].steps, strict=True):
            if not isinstance(old, Move) or old.access.buffer is not store.buffer or old.access.write:
                continue
            if not (isinstance(new, Reuse) and new.key in after and new.key[0] == producer.order):
                return False
            load, instance = old.access.pattern, new.key[1]
            if not _same_element(producer.shape.domain, store.pattern, reader.shape.domain, load, instance):
                return False
    return True


def _is_sound(flow: Dataflow, step: Recomputation) -> bool:
    producer, (readers, rewritten) = step.producer, zip(*step.consumers, strict=True)
    store = flow.only_store(producer) if flow.statements.get(producer.order) is producer else None
    if store is None or flow.readers(producer, store) != list(readers):
        return False
    if flow.overwriter(producer, readers, rewritten):
        return False
    return all(_recomputes_each_load(old, new, producer, store) for old, new in step.consumers)


def check_recomputations(variant: Variant) -> None:
    """Replay them, proving each on the program that the earlier ones leave."""
    statements = variant.split.statements
    if variant.recomputations:
        flow = Dataflow(variant.split)
        for step in variant.recomputations:
            if not _is_sound(flow, step):
                raise Violation(
                    "recomputes a value that would come out differently", step.producer.op, step.rules
                )
            if (
                any(reader.axes and not reader.parallel for reader, _ in step.consumers)
                and step.producer.parallel
            ):
                raise Violation("moves parallel work into a sequential loop", step.producer.op, step.rules)
            flow.drop(step.producer, [replacement for _, replacement in step.consumers])
        statements = list(flow.statements.values())
    if statements != (variant.strips.whole if variant.strips else variant.program).statements:
        raise Violation("runs other statements than were proved", variant.split.ops[0], ())


def check_strips(variant: Variant) -> None:
    """What runs in two strips leaves no trace outside them, and each strip computes all that it reads."""
    if variant.strips is None:
        return
    whole, private, margins, rules = variant.strips
    for statement in whole.statements:
        in_strips = is_cut(statement, margins) or statement.top in whole.frees
        hidden = private <= whole.temporaries and (in_strips or private.isdisjoint(statement.buffers))
        repeated = margins.get(statement.top, (0, 0)) != (0, 0)
        if not hidden or (repeated and not repeatable(statement, private)):
            raise Violation("repeats a store that others can see", statement.op, rules)
    for edge in Dependences(whole).edges:
        if edge.flows_through(private):
            (least, most), source, sink = row_distance(edge), margins[edge.source.top], margins[edge.sink.top]
            if source[0] < sink[0] + most or source[1] < sink[1] - least:
                raise Violation("lets a strip read a row that it has not computed", edge.sink.op, rules)
