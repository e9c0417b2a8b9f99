"""Two versions of a region: the new code if a runtime check passes, and else the ops of the input."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from eggfuse.emit.checks import Check
from eggfuse.emit.code import Unprintable
from eggfuse.emit.document import escapes
from eggfuse.emit.items import Item
from eggfuse.emit.splice import Splice
from eggfuse.emit.syntax import dialect_of
from eggfuse.emit.writer import INDENT, Writer
from eggfuse.frontend.ir import Op, Value
from eggfuse.lift.arithmetic import is_index
from eggfuse.model.program import Program
from eggfuse.ruleset.ops import OpTable


class _Hoisting:
    """The ops of a span that go in front of the check."""

    def __init__(self, span: Sequence[Op], table: OpTable) -> None:
        self.ops: set[Op] = set()
        self._stuck: set[Op] = set()
        self._movable: set[Op] = set()
        for op in span:
            behaviour = table[op.name]
            harmless = (behaviour.movable and "traps" not in behaviour.flags) or behaviour.flags == {
                "allocates"
            }
            if harmless and not op.regions and not any(value.owner in self._stuck for value in op.operands):
                self._movable.add(op)
            else:
                self._stuck.add(op)

    def prefer(self, values: Iterable[Value]) -> None:
        """Hoist the definitions of those that can move."""
        pending = list(values)
        while pending:
            op = pending.pop().owner
            if isinstance(op, Op) and op in self._movable and op not in self.ops:
                self.ops.add(op)
                pending += op.operands

    def require(self, values: Sequence[Value]) -> None:
        for value in values:
            if value.owner in self._stuck:
                raise Unprintable(
                    f"{value.name} is needed before the runtime check, but is computed behind it"
                )
        self.prefer(values)


def _may_be_symbol(value: Value, table: OpTable) -> bool:
    """It is an index, or one is computed from it."""
    derived = (result for user in value.users if table[user.name].movable for result in user.results)
    return is_index(value) or any(map(is_index, derived))


def _around_check(
    span: Sequence[Op], early: Sequence[Value], base: Program, table: OpTable
) -> tuple[list[Op], list[Op]]:
    """The ops that both versions share: those that go before the check, and the frees that go after it."""
    hoisting, defined = _Hoisting(span, table), [value for op in span for value in op.results]
    hoisting.require(early)
    hoisting.prefer(value for value in defined if escapes(value, span))
    symbols = [value for value in defined if _may_be_symbol(value, table)]
    # Affine ops accept only symbols that are defined at the top of a function.
    if any(dialect_of(inner.name) == "affine" for op in span for inner in op.walk()):
        hoisting.require(symbols)
    else:
        hoisting.prefer(symbols)
    frees = [op for op in span if op in base.frees and base.frees[op].allocation in hoisting.ops]
    hoisting.require([op.operands[0] for op in frees])
    return [op for op in span if op in hoisting.ops], frees


def _branch(lines: Sequence[str], yielded: Sequence[str], types: str) -> list[str]:
    ending = [f"scf.yield {', '.join(yielded)} : {types}"] if yielded else []
    return [INDENT + line.replace("\n", "\n" + INDENT) if line else line for line in (*lines, *ending)]


def versioned(
    check: Check, items: Sequence[Item], splice: Splice, out: Writer, base: Program, table: OpTable
) -> list[str]:
    """The lines that replace the span. What later code uses is hoisted, or yielded by both versions."""
    span = splice.span
    out.start(splice.inputs())
    out.names.seal()
    condition = check.print(out)
    early = [*out.used, *out.used_early, *(value for item in items for value in item.early_uses)]
    before, after = _around_check(span, early, base, table)
    shared = {*before, *after}
    yielded = [value for op in span if op not in shared for value in op.results if escapes(value, span)]
    if any(value.type is None for value in yielded):
        raise Unprintable("a value of unknown type would have to leave the runtime check")
    types = ", ".join(value.type.text for value in yielded if value.type)

    new = splice.lines([item for item in items if item.op not in shared], nested=True)
    old = [
        line for op in span if op not in shared for line in splice.verbatim(op, renaming=False, nested=True)
    ]
    fast = _branch(new, [out.renamed.get(value, value.name) for value in yielded], types)
    slow = _branch(old, [value.name for value in yielded], types)
    out.renamed = {v: out.names.claim(v.name) if "#" in v.name else v.name for v in yielded}
    header = f"scf.if {condition}"
    if yielded:
        header = f"{', '.join(out.renamed.values())} = {header} -> ({types})"
    return [
        *(out.document.text([op]) for op in before),
        *(line for item in items for line in item.preamble),
        *out.preamble,
        *out.lines,
        header + " {",
        *fast,
        "} else {",
        *slow,
        "}",
        *(out.document.text([op]) for op in after),
    ]
