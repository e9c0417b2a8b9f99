"""What was done to a region, and by which rules."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from eggfuse.frontend.ir import Op
from eggfuse.model.affine import Affine
from eggfuse.model.bounds import counters
from eggfuse.model.memory import Buffer
from eggfuse.model.schedule import Loop, Node, Plan, as_written, chains, loops_in, statements_of
from eggfuse.region import Choice, Region
from eggfuse.remarks.reason import Setting
from eggfuse.report import Remark

MOST_NOTES = 8


def _revisits(nest: Loop) -> bool:
    """Whether a load could take a value that is at hand: the rule is offered to nests where none can."""
    seen: dict[Buffer, set[tuple[Affine | None, ...]]] = defaultdict(set)
    for statement, around in chains([nest]):
        path = tuple([loop.bands[statement] for loop in around])
        unrolled = {f"i{loop.bands[statement].axis}" for loop in around if loop.unrolled}
        for access in statement.accesses:
            if access.plain and not access.buffer.cell:
                index = tuple([e and e.substitute(counters(path)) for e in access.pattern.index])
                earlier = seen[access.buffer]
                repeated = unrolled and (earlier or not unrolled <= access.pattern.variables)
                if not access.write and (repeated or index in earlier):
                    return True
                earlier.add(index)
    return False


def _accumulates(nest: Loop) -> bool:
    """Whether an innermost loop keeps storing to one location."""
    for statement, around in chains([nest]):
        if rolled := [loop for loop in around if not loop.unrolled]:
            counter = f"i{rolled[-1].bands[statement].axis}"
            stores = [a for a in statement.accesses if a.write and a.plain and not a.buffer.cell]
            if not rolled[-1].parallel and any(counter not in store.pattern.variables for store in stores):
                return True
    return False


def rules_in(plan: Plan, node: Node) -> list[str]:
    """Those behind one outermost node, as often as each was applied."""
    rules = [rule for loop, _ in loops_in([node]) for rule in loop.rules]
    buffers = dict.fromkeys([buffer for statement in statements_of(node) for buffer in statement.buffers])
    rules += [rule for buffer in buffers if buffer in plan.folds for rule in plan.folds[buffer].rules]
    if isinstance(node, Loop):
        rules += node.forwarded if node.forwarded and _revisits(node) else ()
        rules += node.promoted if node.promoted and _accumulates(node) else ()
    return rules


def rules_of(choice: Choice) -> Counter[str]:
    """Those that shaped the printed program."""
    plan, emitted = choice.proof.plan, choice.emitted
    if emitted is None:
        return Counter()
    changed = [node for node in plan.nodes if next(iter(statements_of(node))).top not in plan.untouched]
    rules = Counter(rule for node in changed for rule in rules_in(plan, node))
    rules.update(rule for step in plan.variant.recomputations for rule in step.rules)
    touched = {
        buffer for node in changed for statement in statements_of(node) for buffer in statement.buffers
    }
    touched.update(buffer for step in plan.variant.recomputations for buffer in step.producer.buffers)
    rules.update(
        rule for buffer, own in plan.variant.split_rules.items() if buffer in touched for rule in own
    )
    tops = {statement.top for node in changed for statement in statements_of(node)}
    tops.update(step.producer.top for step in plan.variant.recomputations)
    rewritten = {axis.op for s in plan.variant.split.statements if s.top in tops for axis in s.axes}
    rules.update({decision.rule for decision in choice.proof.decisions if decision.op in rewritten})
    rules.update(plan.rules)
    rules.update(rule for packing in plan.variant.packings for rule in packing.rules)
    rules.update(plan.variant.strips.rules if plan.variant.strips else ())
    rules.update(plan.program.assumptions.rules if emitted.tests else ())
    return rules


def dropped(setting: Setting, choice: Choice) -> Iterator[Remark]:
    for op, key, transformation, action, rule in choice.proof.decisions:
        if action == "drop":
            message = f"attribute `{key}` is dropped, as its policy for `{transformation}` says"
            yield Remark("applied", setting.place(op), message, (rule,), "attribute")


def _change(nest: Loop, others: int, recomputes: bool) -> str:
    loops = [loop for loop, _ in loops_in([nest])]
    ops = [{axis.op for axis in loop.axes()} for loop in loops]
    if others:
        return f"{others + 1} nests now share this loop"
    if any(len(own) > 1 for own in ops):
        return "loops inside this nest are fused"
    if any(loop.merged and own != inner for loop, own, inner in zip(loops, ops, ops[1:], strict=False)):
        return "nested parallel loops are merged"
    return "this nest now works out values that it used to load" if recomputes else "this nest is rescheduled"


def _gain(region: Region, choice: Choice, nest: Loop, orders: list[int]) -> str:
    """Against the statements that it stands for. A producer that others recompute too counts for none."""
    plan = choice.proof.plan
    before = as_written(plan.variant.split.statements[order] for order in orders)
    old = region.cost(region.analysis_of(plan.variant.split), before).total
    new = region.cost(choice.analysis, [nest]).total
    if not (old and new) or 0.95 < old / new < 1.05:
        return ", predicted as fast as before"
    return (
        f", predicted {old / new:.1f}x faster"
        if old > new
        else f", predicted {new / old:.1f}x slower on its own"
    )


def applied(setting: Setting, region: Region, choice: Choice) -> Iterator[Remark]:
    plan, emitted = choice.proof.plan, choice.emitted
    assert emitted is not None
    for step in plan.variant.recomputations:
        readers = dict.fromkeys(reader.op for reader, _ in step.consumers)
        notes = tuple(setting.note(op, "recomputed here") for op in readers)
        message = "this nest is recomputed where it is read"
        yield Remark(
            "applied", setting.place(step.producer.op), message, step.rules, notes=notes[:MOST_NOTES]
        )
    nests = [n for n in plan.nodes if isinstance(n, Loop) and next(iter(n.bands)).top not in plan.untouched]
    code = {nest: {part.key[0] for statement in nest.bands for part in statement.parts} for nest in nests}
    copies = Counter(order for orders in code.values() for order in orders)
    policies: dict[Op, list[str]] = defaultdict(list)
    for decision in choice.proof.decisions:
        policies[decision.op].append(decision.rule)
    for nest in nests:
        first, *others = sorted({statement.op for statement in nest.bands}, key=lambda op: op.start)
        message = _change(nest, len(others), any(len(statement.parts) > 1 for statement in nest.bands))
        if region.base.hot:
            message += _gain(region, choice, nest, sorted(k for k in code[nest] if copies[k] == 1))
        shrunk = {b.name: None for s in nest.bands for b in s.buffers if b in plan.folds and not b.cell}
        if shrunk:
            more = f" and {len(shrunk) - MOST_NOTES} more" * (len(shrunk) > MOST_NOTES)
            message += f"; smaller storage for {', '.join(list(shrunk)[:MOST_NOTES])}{more}"
        rules = [*(plan.variant.strips.rules if plan.variant.strips else ()), *rules_in(plan, nest)]
        rules += [rule for s in nest.bands for axis in s.axes for rule in policies.get(axis.op, ())]
        notes = tuple(setting.note(op, "fused from here") for op in others[:MOST_NOTES])
        yield Remark("applied", setting.place(first), message, tuple(dict.fromkeys(rules)), notes=notes)
    if emitted.tests:
        assumed = plan.program.assumptions
        facts = ["memrefs do not overlap"] * bool(assumed.distinct) + ["extents are equal"] * bool(
            assumed.equal
        )
        message = f"a runtime check takes the new loops if {' and '.join(facts)}, and otherwise the old"
        remedy = "mark arguments {llvm.noalias} or pass --assume-noalias, and overlap is not tested"
        first = next(statement.op for statement in region.base.program.statements if statement.axes)
        place = setting.source.place(max(first.start, emitted.edit.start))
        yield Remark("applied", place, message, assumed.rules, remedy=remedy if assumed.distinct else "")
