"""What was done to a region, and by which rules."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from eggfuse.analysis.strips import is_cut
from eggfuse.emit.region import Emitted
from eggfuse.frontend.ir import Op
from eggfuse.model.memory import Buffer
from eggfuse.model.plan import Plan, Variant
from eggfuse.model.program import Assumptions
from eggfuse.model.schedule import Loop, Node, as_written, loops_in, statements_of, top_of
from eggfuse.region import Choice, Region
from eggfuse.remarks.reason import Setting
from eggfuse.report import Remark

MOST_NOTES = 8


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
    statements += [step.producer for step in variant.recomputations]
    touched = {buffer for statement in statements for buffer in statement.buffers}
    tops = {statement.top for statement in statements}
    rewritten = {axis.op for s in variant.split.statements if s.top in tops for axis in s.axes}

    rules = Counter(rule for node in changed for rule in _rules_in(plan, emitted, node))
    rules.update(rule for step in variant.recomputations for rule in step.rules)
    rules.update(rule for buffer, own in variant.split_rules.items() if buffer in touched for rule in own)
    rules.update({decision.rule for decision in choice.proof.decisions if decision.op in rewritten})
    rules.update(plan.rules)
    rules.update(rule for packing in variant.packings for rule in packing.rules)
    rules.update(variant.strips.rules if variant.strips else ())
    rules.update(plan.program.assumptions.rules if emitted.tests else ())
    return rules


def dropped(setting: Setting, choice: Choice) -> Iterator[Remark]:
    for op, key, transformation, action, rule in choice.proof.decisions:
        if action == "drop":
            message = f"attribute `{key}` is dropped, as its policy for `{transformation}` says"
            yield Remark("applied", setting.place(op), message, (rule,), "attribute")


def is_over_strips(variant: Variant, loop: Loop) -> bool:
    """Whether it is the loop over overlapping strips, which the input does not have."""
    return variant.strips is not None and all(
        band.axis == 0 and is_cut(statement, variant.strips.margins) for statement, band in loop.bands.items()
    )


def arrays(plan: Plan) -> list[Buffer]:
    """Its buffers, with packed copies and the rows of strips, but not the cells that hold SSA values."""
    values = {buffer.name for buffer in plan.variant.lifted.accessors if buffer.cell}
    return [buffer for buffer in plan.program.accessors if not (buffer.cell and buffer.name in values)]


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
    return "this nest is rescheduled"


def _gain(region: Region, choice: Choice, nest: Loop, orders: list[int]) -> str:
    """Against the statements that it stands for. A producer that others recompute too counts for none."""
    plan = choice.proof.plan
    before = as_written(plan.variant.split.statements[order] for order in orders)
    old = region.cost(region.analysis_of(plan.variant.split), before).total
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


def _storage(setting: Setting, variant: Variant) -> Iterator[Remark]:
    for step in variant.recomputations:
        readers = dict.fromkeys(reader.op for reader, _ in step.consumers)
        notes = tuple(setting.note(op, "recomputed here") for op in readers)[:MOST_NOTES]
        message = "this nest is recomputed where it is read"
        yield Remark("applied", setting.place(step.producer.op), message, step.rules, notes=notes)
    for packing in variant.packings:
        source, copy = packing.old.buffer.name, packing.new.buffer.name
        message = f"{source} is read here with a stride, so it is first transposed into {copy}"
        yield Remark("applied", setting.place(packing.old.op), message, packing.rules)


def _nests(setting: Setting, region: Region, choice: Choice, emitted: Emitted) -> Iterator[Remark]:
    plan = choice.proof.plan
    packs = {packing.copy.order for packing in plan.variant.packings}  # remarked on as storage
    nests = [node for node in plan.nodes if isinstance(node, Loop) and top_of(node) not in plan.untouched]
    code = {nest: {part.key[0] for statement in nest.bands for part in statement.parts} for nest in nests}
    copies = Counter(order for orders in code.values() for order in orders)
    packed = {packing.new.buffer for packing in plan.variant.packings}
    shrunk = {buffer for buffer in arrays(plan) if buffer in plan.folds} - packed
    policies: dict[Op, list[str]] = defaultdict(list)
    for decision in choice.proof.decisions:
        policies[decision.op].append(decision.rule)
    for nest in (nest for nest in nests if not code[nest] <= packs):
        first, *others = sorted({statement.op for statement in nest.bands}, key=lambda op: op.start)
        message = _change(plan.variant, nest, len(others))
        if region.base.hot:
            message += _gain(region, choice, nest, sorted(k for k in code[nest] if copies[k] == 1))
        message += _shrinkage(shrunk, nest)
        strips = plan.variant.strips
        cut = strips.rules if strips and any(is_cut(s, strips.margins) for s in nest.bands) else ()
        rules = [*cut, *_rules_in(plan, emitted, nest)]
        rules += [rule for s in nest.bands for axis in s.axes for rule in policies.get(axis.op, ())]
        notes = tuple(setting.note(op, "fused from here") for op in others[:MOST_NOTES])
        yield Remark("applied", setting.place(first), message, tuple(dict.fromkeys(rules)), notes=notes)


def _runtime_check(setting: Setting, region: Region, assumed: Assumptions, emitted: Emitted) -> Remark:
    facts, remedy = [], ""
    if assumed.distinct:
        facts.append("memrefs do not overlap")
        remedy = "mark arguments {llvm.noalias} or pass --assume-noalias, and overlap is not tested"
    if assumed.equal:
        facts.append("extents are equal")
    message = f"a runtime check takes the new loops if {' and '.join(facts)}, and otherwise the old"
    place = setting.source.place(max(region.first_loop.start, emitted.edit.start))
    return Remark("applied", place, message, assumed.rules, remedy=remedy)


def applied(setting: Setting, region: Region, choice: Choice) -> Iterator[Remark]:
    plan, emitted = choice.proof.plan, choice.emitted
    assert emitted is not None
    yield from _storage(setting, plan.variant)
    yield from _nests(setting, region, choice, emitted)
    if emitted.tests:
        yield _runtime_check(setting, region, plan.program.assumptions, emitted)
