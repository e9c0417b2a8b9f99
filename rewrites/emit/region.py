"""A proved plan as one edit of the source."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from eggfuse.check.proof import Proof
from eggfuse.check.violation import Violation
from eggfuse.cost.target import Target
from eggfuse.emit.allocator import Allocator
from eggfuse.emit.checks import check_for
from eggfuse.emit.clamps import clamp
from eggfuse.emit.code import Compute, For, Misprint, count, walk
from eggfuse.emit.document import Document, Edit
from eggfuse.emit.items import Item, arrange, without_dead
from eggfuse.emit.names import Names, is_used_ahead, stem
from eggfuse.emit.printer import Printer
from eggfuse.emit.readback.edits import read_back
from eggfuse.emit.recycling import respelled
from eggfuse.emit.splice import Splice
from eggfuse.emit.vectors.loops import Vectorizer
from eggfuse.emit.versioning import Baseline, versioned
from eggfuse.emit.writer import Writer
from eggfuse.frontend.ir import LoopForm, Op
from eggfuse.frontend.text import rename
from eggfuse.model.program import Assumptions, Program
from eggfuse.model.schedule import Node
from eggfuse.options import Options


class Emitted(NamedTuple):
    edit: Edit
    loops_saved: int
    tests: int  # comparisons in its runtime check
    register_rules: Mapping[Node, tuple[str, ...]]  # those that did forward or promote something in a nest
    scalar: Mapping[Op, str]  # why the vector mark could not be followed, by a loop of the input


def count_loops(ops: Iterable[Op]) -> int:
    return sum(isinstance(inner.form, LoopForm) for op in ops if op.regions for inner in op.walk())


def _loops_printed(item: Item) -> int:
    copied = (op for step in walk(item.code) if isinstance(step, Compute) for op in step.ops)
    return count(item.code, For) + count_loops(copied)


def _relying_on(assumptions: Assumptions, base: Program) -> set[Op]:
    """The ops that were scheduled as if parameters had some values. They need the check even if they stay."""
    assumed = {name for name, _ in assumptions.equal}
    selecting = set().union(
        *(base.choices.get((name, v), ()) for name, _ in assumptions.chosen for v in (0, 1))
    )
    if not assumed:
        return selecting
    accessing = (s for s in base.statements if s.accesses and s.top not in base.frees)
    return selecting | {
        statement.top for statement in accessing if not assumed.isdisjoint(statement.parameters())
    }


def _print(items: Sequence[Item], splice: Splice, out: Writer, options: Options) -> None:
    """Fill in the lines of each item that is new, and the values that each item uses."""
    printer = Printer(out, Allocator(out, options))
    for item in items:
        if item.op:
            item.uses = splice.uses[item.op]
        else:
            out.start(frozenset().union(*(statement.uses() for statement in item.statements)))
            clamp(item, out)
            printer.print(item.code)
            item.preamble, item.early_uses = out.preamble, out.used_early
            item.lines, item.uses = out.lines, out.used


def emit(
    proof: Proof, baseline: Baseline, document: Document, options: Options, target: Target
) -> Emitted | None:
    """None if nothing changes. Raises `Unprintable`, or `Violation` if the text does not pass its check."""
    base, table = baseline.program, baseline.table
    vectorizer = Vectorizer(document, table, int(target.vector_bytes))
    program, arranged = proof.plan.program, arrange(proof, vectorizer, table)
    kept = {item.op for item in arranged}
    gone = [op for op in program.ops if op not in kept]
    if None not in kept and not (gone or proof.plan.recycled):
        return None
    block = program.ops[0].parent
    released = [stem(value.name) for op in gone for value in op.results if not is_used_ahead(value)]
    names = Names(document.visible_names(block), document.function_names(block), released)
    out = Writer(document, program, names)
    texts = respelled(proof.plan.recycled, document, names)
    arranged = [item for item in arranged if not item.op or texts.get(item.op) != ""]
    replacing = {item.op: item.replaced for item in arranged if item.op and item.replaced}
    for op, operands in replacing.items():
        texts[op] = rename(document.text([op]), {old.name: new.name for old, new in operands.items()})
    splice = Splice(base, out, texts)
    for op, operands in replacing.items():
        splice.uses[op].update(operands.values())
    _print(arranged, splice, out, options)
    alive = without_dead(arranged, program, table, splice.place)
    items = splice.trim(alive, _relying_on(program.assumptions, base))

    check = check_for(program.assumptions, [s for s in base.statements if splice.covers(s.top)])
    if check.tests:
        lines, items = versioned(check, items, splice, out, baseline)
    else:
        lines = splice.lines(items, nested=False)
    lines += splice.restore_names()
    replaced = len(splice.span)
    lines += splice.extend_over_users()
    planned = [*items, *(Item(op, []) for op in splice.span[replaced:])]
    used = out.used.union(out.used_early, *(item.uses | item.early_uses for item in items))
    loops_saved = count_loops(gone) - sum(map(_loops_printed, items))
    register_rules: dict[Node, tuple[str, ...]] = {item.nest: item.rules for item in items if item.nest}
    edit = splice.edit(lines, used)
    try:
        edit = read_back(edit, splice.span, planned, program, document, table, versioned=bool(check.tests))
    except Misprint as fault:
        raise Violation(f"was printed wrongly ({fault})", splice.span[0], ()) from None
    scalar = {loop.origins[0]: reason for loop, reason in vectorizer.refused}
    return Emitted(edit, loops_saved, check.tests, register_rules, scalar)
