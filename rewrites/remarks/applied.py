"""What was done to a region, and by which rules."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from eggfuse.emit.region import Emitted
from eggfuse.frontend.ir import Op
from eggfuse.model.memory import Buffer
from eggfuse.model.plan import Plan, Variant
from eggfuse.model.program import Assumptions
from eggfuse.model.schedule import Loop, Node, as_written, loops_in, statements_of, top_of
from eggfuse.region import Choice, Region
from eggfuse.remarks.reason import Reporter, last_store
from eggfuse.report import Remark

MOST_NOTES = 8
_STORAGE = {
    "Recompute": "this nest is recomputed where it is read",
    "Drop": "nothing reads what this stores in {}, so that is dropped",
    "Rotate": "{} is a roll, and is filled by one copy whose subscript wraps around",
    "Borders": "this nest is cut where its subscripts on {} wrap around or are clamped",
    "Edges": "this nest now counts the rows of {} that it fills",
    "Stage": "what one iteration of the loop over {1} reads of {0} is first copied",
    "Permute": "{} is stored with its dimensions in another order",
    "Pad": "dimension {1} of {0} is padded by {2}",
    "PerIteration": "each iteration of this loop has its own {}, so that threads can share them out",
    "Piecewise": "this nest is cut where the pieces of {} meet",
}


def _buffers(node: Node) -> dict[Buffer, None]:
    return dict.fromkeys([buffer for statement in statements_of(node) for buffer in statement.buffers])


def _rules_in(plan: Plan, emitted: Emitted, node: Node) -> list[str]:
    """Those behind one outermost node, as often as each was applied."""
    rules = [rule for loop, _ in loops_in([node]) for rule in loop.rules]
    rules += [rule for buffer in _buffers(node) if buffer in plan.folds for rule in plan.folds[buffer].rules]
    return [*rules, *emitted.register_rules.get(node, ())]


def rules_of(choice: Choice) -> Counter[str]:
    """Those that shaped the printed program."""
    plan, variant, emitted = choice.proof.plan, choice.proof.plan.variant, choice.emitted
    if emitted is None:
        return Counter()
    changed = [node for node in plan.nodes if top_of(node) not in plan.untouched]
    statements = [statement for node in changed for statement in statements_of(node)]
    tops = {statement.top for statement in (*statements, *variant.dropped)}
    originals = [statement for statement in variant.lifted.statements if statement.top in tops]
    touched = {buffer for statement in originals for buffer in statement.buffers}
    rewritten = {axis.op for statement in originals for axis in statement.axes}

    rules = Counter(rule for node in changed for rule in _rules_in(plan, emitted, node))
    rules.update(rule for change in variant.changes if change.buffer in touched for rule in change.rules)
    rules.update(rule for allocation in plan.allocations for rule in allocation.rules)
    rules.update(rule for own in (*plan.recycled.values(), *plan.borrowed.values()) for rule in own)
    rules.update({use.rule for use in choice.proof.policy_uses if use.op in rewritten})
    rules.update(plan.rules)
    rules.update(plan.program.assumptions.rules if emitted.tests else ())
    return rules


def dropped(reporter: Reporter, choice: Choice) -> Iterator[Remark]:
    for op, key, transformation, action, rule in choice.proof.policy_uses:
        if action == "drop":
            message = f"attribute `{key}` is dropped, as its policy for `{transformation}` says"
            yield Remark("applied", reporter.place(op), message, (rule,), "attribute")


def is_over_strips(variant: Variant, loop: Loop) -> bool:
    """Whether it is the loop over overlapping strips, which the input does not have."""
    return bool(variant.of_kind("ComputeAt")) and all(axis.header.leads for axis in loop.axes())


def arrays(plan: Plan) -> list[Buffer]:
    """Its buffers, with packed copies and the rows of strips, but not the cells that hold SSA values."""
    values = {buffer.name for buffer in plan.variant.lifted.accessors if buffer.cell}
    return [buffer for buffer in plan.program.accessors if not (buffer.cell and buffer.name in values)]


def _is_released(nest: Loop) -> bool:
    return any(axis.header.released for statement in nest.bands for axis in statement.axes)


def _change(variant: Variant, nest: Loop, others: int) -> str:
    loops = [loop for loop, _ in loops_in([nest])]
    ops = [{axis.op for axis in loop.axes()} for loop in loops]
    if is_over_strips(variant, nest):
        subject = f"{others + 1} nests now share a loop" if others else "this nest now runs in a loop"
        return f"{subject} over overlapping strips"
    if others:
        return f"{others + 1} nests now share this loop"
    if any(len(own) > 1 for own in ops):
        return "loops inside this nest are fused"
    if any(loop.merged and own != inner for loop, own, inner in zip(loops, ops, ops[1:], strict=False)):
        return "nested parallel loops are merged"
    if any(len(statement.parts) > 1 for statement in nest.bands):
        return "this nest now works out values that it used to load"
    if any(loop.parallel and loop.marked for loop in loops):
        return "this nest now runs in parallel"
    if _is_released(nest) and not any(loop.parallel for loop in loops):
        return "this nest now runs in order, since threads would not pay"
    return "this nest is rescheduled"


def _gain(region: Region, choice: Choice, nest: Loop, orders: list[int]) -> str:
    """Against the statements that it stands for. A producer that others recompute too counts for none."""
    plan = choice.proof.plan
    before = as_written(plan.variant.lifted.statements[order] for order in orders)
    old = region.cost(region.analysis_of(plan.variant.lifted), before).total
    new = region.cost(choice.analysis, [nest]).total
    if not (old and new) or 0.95 < old / new < 1.05:
        return ", predicted as fast as before"
    if old > new:
        return f", predicted {old / new:.1f}x faster"
    return f", predicted {new / old:.1f}x slower on its own"


def _shrinkage(shrunk: Collection[Buffer], nest: Loop) -> str:
    names = list(dict.fromkeys(buffer.name for buffer in _buffers(nest) if buffer in shrunk))
    if not names:
        return ""
    more = f" and {len(names) - MOST_NOTES} more" if len(names) > MOST_NOTES else ""
    return f"; smaller storage for {', '.join(names[:MOST_NOTES])}{more}"


def _storage(reporter: Reporter, plan: Plan) -> Iterator[Remark]:
    for change in plan.variant.changes:
        op, name = change.statements[0].op, change.buffer.name
        message = _STORAGE.get(change.term[0], "").format(name, *change.term[2:])
        if change.load:
            op, copy = change.load.op, change.load.buffer.name
            how = "cut into the panels of" if change.term[0] == "Panels" else "transposed into"
            message = f"{name} is read here with a stride, so it is first {how} {copy}"
        readers = list(dict.fromkeys(reader.op for reader in change.readers))[:MOST_NOTES]
        notes = tuple(reporter.note(reader, "recomputed here") for reader in readers)
        if message:
            yield Remark("applied", reporter.place(op), message, change.rules, notes=notes)
    for (first, *others), rules in plan.allocations:
        for buffer in others:
            place = reporter.place(plan.program.accessors[buffer][0].op)
            message = f"{buffer.name} takes over the memory of {first.name}"
            yield Remark("applied", place, message, tuple(dict.fromkeys(rules)))
    for start, rules in plan.borrowed.items():
        message = f"the time loop starts from {start.source.name} itself, so this copy is gone"
        yield Remark("applied", reporter.place(start.copy), message, rules)
    for renewal, rules in plan.recycled.items():
        message = f"from the second step on, {renewal.new.name} takes over the memory of {renewal.old.name}"
        yield Remark("applied", reporter.place(renewal.allocation), message, rules)


def _nests(reporter: Reporter, region: Region, choice: Choice, emitted: Emitted) -> Iterator[Remark]:
    plan = choice.proof.plan
    nests = [node for node in plan.nodes if isinstance(node, Loop) and top_of(node) not in plan.untouched]
    own = {nest: [part for s in nest.bands for part in s.parts if not part.added] for nest in nests}
    code = {nest: {key[0] for part in own[nest] for key in (part.key, *part.also)} for nest in nests}
    copies = Counter(order for orders in code.values() for order in orders)
    packed = {change.load.buffer for change in plan.variant.changes if change.load}
    shrunk = {buffer for buffer in arrays(plan) if buffer in plan.folds} - packed
    policies: dict[Op, list[str]] = defaultdict(list)
    for use in choice.proof.policy_uses:
        policies[use.op].append(use.rule)
    nests_of = Counter(op for nest in filter(code.get, nests) for op in {s.op for s in nest.bands})
    for nest in filter(code.get, nests):  # a packed copy is remarked on as storage
        first, *others = sorted({statement.op for statement in nest.bands}, key=lambda op: op.start)
        parted = nests_of[first] > 1 and not others
        message = (
            "a part of this nest now has a loop of its own"
            if parted
            else _change(plan.variant, nest, len(others))
        )
        if region.base.hot:
            message += _gain(region, choice, nest, sorted(k for k in code[nest] if copies[k] == 1))
        message += _shrinkage(shrunk, nest)
        tiles = plan.variant.of_kind("ComputeAt") if is_over_strips(plan.variant, nest) else ()
        rules = [*(rule for change in tiles for rule in change.rules), *_rules_in(plan, emitted, nest)]
        rules += plan.program.rules if _is_released(nest) else ()
        rules += [rule for s in nest.bands for axis in s.axes for rule in policies.get(axis.op, ())]
        notes = tuple(reporter.note(op, "fused from here") for op in others[:MOST_NOTES])
        moved = dict.fromkeys(last_store(statement) for statement in nest.bands if nests_of[statement.op] > 1)
        notes += tuple(
            reporter.note(op, "this statement runs in that loop") for op in list(moved)[:MOST_NOTES]
        )
        yield Remark("applied", reporter.place(first), message, tuple(dict.fromkeys(rules)), notes=notes)


def _runtime_check(reporter: Reporter, region: Region, assumed: Assumptions, emitted: Emitted) -> Remark:
    facts, remedy = [], ""
    if assumed.distinct:
        facts.append("memrefs do not overlap")
        remedy = "mark arguments {llvm.noalias} or pass --assume-noalias, and overlap is not tested"
    if assumed.equal:
        facts.append("extents are equal")
    if assumed.chosen:
        facts.append("no subscript is broadcast")
    message = f"a runtime check takes the new loops if {' and '.join(facts)}, and otherwise the old"
    place = reporter.source.place(max(region.first_loop.start, emitted.edit.start))
    return Remark("applied", place, message, assumed.rules, remedy=remedy)


def applied(reporter: Reporter, region: Region, choice: Choice) -> Iterator[Remark]:
    plan, emitted = choice.proof.plan, choice.emitted
    assert emitted is not None
    yield from _storage(reporter, plan)
    yield from _nests(reporter, region, choice, emitted)
    if emitted.tests:
        yield _runtime_check(reporter, region, plan.program.assumptions, emitted)
