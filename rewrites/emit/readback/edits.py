"""Reading back one edit: it has to parse, be valid where it stands, and match its items."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from eggfuse.emit.code import Compute, Misprint
from eggfuse.emit.document import Document, Edit
from eggfuse.emit.items import Item
from eggfuse.emit.readback.matching import Matcher, finish
from eggfuse.emit.readback.meanings import Meanings
from eggfuse.emit.readback.validity import check_validity, resolve
from eggfuse.frontend.errors import Malformed
from eggfuse.frontend.ir import Op, Value
from eggfuse.frontend.parser import parse_fragment
from eggfuse.model.program import Program
from eggfuse.ruleset.ops import OpTable


def _if_check_passes(ops: Sequence[Op], span: Sequence[Op], meanings: Meanings) -> Iterator[Op]:
    """The ops that then run. The check is the first branch on a condition that the input does not have."""
    old = {value.name for op in span for value in op.operands}
    k = next((k for k, op in enumerate(ops) if op.name == "scf.if" and op.operands[0].name not in old), None)
    if k is None:
        raise Misprint("the runtime check is missing")
    results, branch = ops[k].results, ops[k].regions[0][0].ops
    yield from (*ops[:k], *(branch[:-1] if results else branch))
    if results:
        meanings.known.update(zip(results, map(meanings.of, branch[-1].operands), strict=False))
    yield from ops[k + 1 :]


def _as_it_stands(document: Document, step: Compute) -> Compute:
    """A loop body that is copied as a whole may have been edited, as a region of its own."""
    if step.pure or not step.ops or not document.replaces_any(step.ops):
        return step
    fragment = parse_fragment(document.text(step.ops), document.module, step.ops[0].parent)
    inputs = {value.name: operand for value, operand in step.inputs.items()}
    results = {value.name: temp for value, temp in step.results.items()}
    ops = fragment.body.ops
    return step._replace(
        ops=ops,
        inputs={value: inputs[value.name] for value in fragment.free if value.name in inputs},
        results={value: results[value.name] for op in ops for value in op.results if value.name in results},
    )


def _allocations(span: Sequence[Op], items: Sequence[Item], table: OpTable) -> dict[str, Value]:
    """The input's allocations may move ahead of a runtime check, so they are known by their names."""
    rewritten = {statement.top for item in items if not item.op for statement in item.statements}
    kept = (op for op in span if table[op.name].flags == {"allocates"} and op not in rewritten)
    return {value.name: value for op in kept for value in op.results}


def _match(
    items: Sequence[Item], ops: Iterable[Op], allocations: Mapping[str, Value], matcher: Matcher
) -> None:
    meanings = matcher.meanings

    def in_order() -> Iterator[Op]:
        for op in ops:
            if op.results and op.results[0].name in allocations:
                meanings.known[op.results[0]] = meanings.of(allocations[op.results[0].name])
            else:
                yield op

    effects = matcher.effects(in_order())
    for item in items:
        if item.op is None:
            matcher.match(item.code, effects)
        elif not any(value.name in allocations for value in item.op.results):
            local = {old: meanings.of(new) for old, new in item.replaced.items()}
            matcher.copies([item.op], effects, local)
            meanings.known.update((v, meaning) for v, meaning in local.items() if v not in item.replaced)
    finish(effects)


def read_back(
    edit: Edit,
    span: Sequence[Op],
    items: Sequence[Item],
    program: Program,
    document: Document,
    table: OpTable,
    *,
    versioned: bool,
) -> Edit:
    """The edit, if it is valid in place of `span` and does what `items` say. Raises `Misprint`."""
    try:
        fragment = parse_fragment(edit.text, document.module, span[0].parent)
    except Malformed as fault:
        raise Misprint(str(fault)) from None
    outside, ops = resolve(fragment, span, document), fragment.body.ops
    check_validity(fragment, outside, span, document, table)
    matcher = Matcher(Meanings(table, program.parameters, outside), table, partial(_as_it_stands, document))
    _match(
        items,
        _if_check_passes(ops, span, matcher.meanings) if versioned else ops,
        _allocations(span, items, table),
        matcher,
    )
    return edit._replace(defines=frozenset(value.name for op in ops for value in op.results))
