"""Each read still sees the value that it saw, after buffers are split, recomputed or shrunk."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from eggfuse.analysis.dataflow import Dataflow
from eggfuse.analysis.dependences import Dependences
from eggfuse.analysis.lifetimes import Use, defines, patterns_on, uses_of
from eggfuse.analysis.packing import is_overwritten
from eggfuse.analysis.sets import names, question, relation, touched, union
from eggfuse.analysis.strips import repeatable, row_distance
from eggfuse.check.violation import Violation
from eggfuse.frontend.ir import Op
from eggfuse.model.affine import ZERO, Affine, variable
from eggfuse.model.memory import Buffer, Pattern
from eggfuse.model.program import Program
from eggfuse.model.schedule import Fold, Loop, Recomputation, Variant, common_prefix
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
            reads |= {(s.shape.domain, p) for s in accessors for p in patterns_on(s, buffer) if not p.write}
            last = variant.split.accessors[earlier][-1]
            apart = last.order < first.order and all(s.top is not first.top for s in (last, *others))
            if not (original in variant.lifted.temporaries and apart and defines(first, buffer, reads)):
                raise Violation(
                    f"splits {buffer.name} while a value in it is live", first.op, variant.split_rules[buffer]
                )


@question
def _finds_the_same(
    copy: Domain, read: Pattern, write: Pattern, user: Domain, old: Pattern, new: Pattern
) -> bool:
    """Each element of the copy that the user loads holds the element that it used to load, if there is one."""
    origin = touched(copy, write).reverse().apply_range(touched(copy, read))
    wanted = touched(user, old).intersect_range(touched(copy, read).range())
    return origin.is_single_valued() and touched(user, new).apply_range(origin).is_equal(wanted)


def check_packings(variant: Variant) -> None:
    program = variant.split
    nests: dict[Op, list[Statement]] = defaultdict(list)
    for statement in program.statements if variant.packings else ():
        nests[statement.top].append(statement)
    for copy, old, new, rules in variant.packings:
        (read, write), (first, *users) = copy.accesses, program.accessors[new.buffer]
        whole = all(
            header.upper == (extent - 1,)
            for header, extent in zip(
                copy.shape.domain.headers, (e for e in new.buffer.extents if e and e != ZERO + 1), strict=True
            )
        )
        in_order = first is copy and all(user.top is copy.top for user in users) and read.buffer is old.buffer
        same = all(
            _finds_the_same(
                copy.shape.domain, read.pattern, write.pattern, user.shape.domain, old.pattern, new.pattern
            )
            for user in users
        )
        if not (whole and in_order and same) or is_overwritten(program, nests[copy.top], old.buffer):
            raise Violation(f"reads {old.buffer.name} from a copy that is out of date", copy.op, rules)


@question
def _same_element(
    producer: Domain, store: Pattern, consumer: Domain, load: Pattern, instance: tuple[Affine, ...]
) -> bool:
    chosen = relation(names("i", len(consumer.headers)), instance, consumer.constraints)
    return chosen.apply_range(touched(producer, store)).is_equal(touched(consumer, load))


def _is_sound(flow: Dataflow, step: Recomputation) -> bool:
    producer, (readers, rewritten) = step.producer, zip(*step.consumers, strict=True)
    store = flow.only_store(producer) if flow.statements.get(producer.order) is producer else None
    if (
        store is None
        or flow.readers(producer, store) != list(readers)
        or flow.overwriter(producer, readers, rewritten)
    ):
        return False
    for reader, replacement in step.consumers:
        after = {part.key: part for part in replacement.parts}
        for part in reader.parts:
            for old, new in zip(part.steps, after[part.key].steps, strict=True):
                if isinstance(old, Move) and old.access.buffer is store.buffer and not old.access.write:
                    if not (isinstance(new, Reuse) and new.key in after and new.key[0] == producer.order):
                        return False
                    if not _same_element(
                        producer.shape.domain,
                        store.pattern,
                        reader.shape.domain,
                        old.access.pattern,
                        new.key[1],
                    ):
                        return False
    return True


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
            if any(reader.axes and reader.parallel < step.producer.parallel for reader, _ in step.consumers):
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
        confined = (
            statement.top in margins or statement.top in whole.frees or private.isdisjoint(statement.buffers)
        )
        repeated = margins.get(statement.top, (0, 0)) != (0, 0)
        if not (confined and private <= whole.temporaries) or (
            repeated and not repeatable(statement, private)
        ):
            raise Violation("repeats a store that others can see", statement.op, rules)
    for edge in Dependences(whole).edges:
        if edge.buffers and edge.buffers[0] in private and edge.relation and edge.relation.flow:
            (least, most), source, sink = row_distance(edge), margins[edge.source.top], margins[edge.sink.top]
            if source[0] < sink[0] + most or source[1] < sink[1] - least:
                raise Violation("lets a strip read a row that it has not computed", edge.sink.op, rules)


@question
def _holds_its_elements(uses: tuple[Use, ...], fold: Fold, extents: tuple[Affine | None, ...]) -> bool:
    depth, rank = fold.depth, len(extents)
    owned = union(use.elements(depth) for use in uses)
    points, inputs = owned.wrap().flatten(), [*names("t", depth), *names("v", rank)]
    for k, (base, extent) in enumerate(zip(fold.base, fold.extents, strict=True)):
        offset = variable(f"v{k}") - base
        if k != fold.window and (base, extent) != (ZERO, extents[k]):
            inside = relation(inputs, (), [offset, extent - 1 - offset]).domain()
            if any(
                name not in inputs[:depth] and name[0] != "p" for name in base.variables()
            ) or not points.is_subset(inside):
                return False
    if fold.window is None:
        return owned.is_injective()
    # Two elements are live together if each is touched no later than the other in the sliding loop.
    times = union(use.elements(depth + 1) for use in uses)
    later = [*map(variable, names("t", depth)), variable("later")]
    no_later = (
        times.reverse()
        .apply_range(relation(names("t", depth + 1), later, [later[-1] - variable(f"t{depth}")]))
        .apply_range(times)
    )
    rivals = [variable(name) for name in names("v", rank)]
    rivals[fold.window] += variable("k") * fold.extents[fold.window].constant
    same_cell = relation(names("v", rank), rivals, [variable("k") - 1])
    return owned.is_injective() and no_later.intersect(no_later.reverse()).intersect(same_cell).is_empty()


def check_folds(
    program: Program, folds: Mapping[Buffer, Fold], around: Mapping[Statement, Sequence[Loop]]
) -> None:
    for buffer, fold in folds.items():
        accessors = program.accessors[buffer]
        first = around[accessors[0]]
        shared = first[: min(common_prefix(first, around[statement]) for statement in accessors)]
        sliding = fold.window is not None
        placed = len(shared) >= fold.depth + sliding and not (sliding and shared[fold.depth].parallel)
        if not (
            buffer in program.temporaries
            and placed
            and _holds_its_elements(
                uses_of(buffer, accessors, shared), fold._replace(rules=()), buffer.extents
            )
        ):
            raise Violation(f"shrinks {buffer.name} below what is live", accessors[0].op, fold.rules)
