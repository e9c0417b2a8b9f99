"""Two versions of a region: the new code if a runtime check passes, and else the ops of the input."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from eggfuse.analysis.dependences import Dependences
from eggfuse.emit.checks import Check
from eggfuse.emit.code import Unprintable
from eggfuse.emit.document import escapes
from eggfuse.emit.items import Item
from eggfuse.emit.names import is_used_ahead, stem
from eggfuse.emit.splice import Splice
from eggfuse.emit.syntax import dialect_of
from eggfuse.emit.writer import INDENT, Writer
from eggfuse.frontend.ir import ConstantForm, Op, Value
from eggfuse.frontend.text import rename
from eggfuse.lift.arithmetic import is_index
from eggfuse.model.program import Program
from eggfuse.ruleset.ops import OpTable


class Baseline(NamedTuple):
    """The region under no assumptions, as it runs if the check fails."""

    program: Program
    dependences: Dependences
    table: OpTable


class _Hoisting:
    """The ops of a span that go in front of the check, each with all that it has to follow."""

    def __init__(
        self, span: Sequence[Op], kept: Collection[Op], dependences: Dependences, table: OpTable
    ) -> None:
        """`kept` are the ops that the new version has as they are."""
        self.ops: set[Op] = set()
        self.stuck: set[Op] = set()
        self._span, self._awaited = set(span), dependences.awaited
        # After a free, an allocation that moved up would be live together with more than it was.
        freed = False
        for op in span:
            behaviour = table[op.name]
            allocates = "allocates" in behaviour.flags
            shareable = not freed if allocates else behaviour.movable or op in kept
            if not shareable or not self.stuck.isdisjoint(self._awaited[op]):
                self.stuck.add(op)
            freed = freed or any(table[inner.name].operand("frees") is not None for inner in op.walk())

    def prefer(self, values: Iterable[Value]) -> None:
        """Hoist the definitions of those that can move."""
        pending = [value.owner for value in values]
        while pending:
            op = pending.pop()
            if isinstance(op, Op) and op in self._span and op not in self.stuck and op not in self.ops:
                self.ops.add(op)
                pending += self._awaited[op]

    def require(self, values: Sequence[Value]) -> None:
        for value in values:
            if value.owner in self.stuck:
                raise Unprintable(
                    f"{value.name} is needed before the runtime check, but is computed behind it"
                )
        self.prefer(values)


def _symbols(span: Sequence[Op], table: OpTable) -> list[Value]:
    """The indices that the span defines, and what they are computed from.

    The extent of an allocation is left out, with what follows from it: it is a symbol wherever its size is.
    """
    local: set[Value] = set()
    symbols = []
    for op in span:
        if op.name == "memref.alloc" or (_keeps_symbols(op, table) and not local.isdisjoint(op.operands)):
            local.update(op.results)
        else:
            symbols += [value for value in op.results if _may_be_symbol(value, table)]
    return symbols


def _keeps_symbols(op: Op, table: OpTable) -> bool:
    if op.name == "memref.dim":
        return isinstance(position := op.operands[-1].owner, Op) and isinstance(position.form, ConstantForm)
    return "pure" in table[op.name].flags and all(map(is_index, (*op.operands, *op.results)))


def _may_be_symbol(value: Value, table: OpTable) -> bool:
    """It is an index, or one is computed from it."""
    derived = (result for user in value.users if table[user.name].movable for result in user.results)
    return is_index(value) or any(map(is_index, derived))


def _before_check(
    span: Sequence[Op], items: Sequence[Item], early: Sequence[Value], base: Baseline
) -> tuple[list[Op], list[Op]]:
    """The ops that both versions share, and the frees of what they allocate that the new one has dropped."""
    kept = {item.op for item in items if item.op}
    hoisting, frees = _Hoisting(span, kept, base.dependences, base.table), base.program.frees
    hoisting.require(early)
    hoisting.prefer(value for op in span if not op.regions for value in op.results if escapes(value, span))
    # Affine ops accept only symbols that are defined at the top of a function.
    if any(dialect_of(inner.name) == "affine" for op in span for inner in op.walk()):
        hoisting.require(_symbols(span, base.table))
    else:
        hoisting.prefer(_symbols(span, base.table))
    unused = [op for op in span if op in frees and op not in kept and frees[op].allocation in hoisting.ops]
    hoisting.require([op.operands[0] for op in unused])
    return [op for op in span if op in hoisting.ops], unused


def _branch(lines: Sequence[str], yielded: Sequence[str], types: str) -> list[str]:
    ending = [f"scf.yield {', '.join(yielded)} : {types}"] if yielded else []
    return [INDENT + line.replace("\n", "\n" + INDENT) if line else line for line in (*lines, *ending)]


def versioned(
    check: Check, items: Sequence[Item], splice: Splice, out: Writer, base: Baseline
) -> tuple[list[str], list[Item]]:
    """The lines that replace the span, and the items in the order in which they then run.

    What later code uses is hoisted, or yielded by both versions.
    """
    span = splice.span
    out.start(splice.inputs())
    out.names.seal()
    condition = check.print(out)
    early = [*out.used, *out.used_early, *(value for item in items for value in item.early_uses)]
    before, unused = _before_check(span, items, early, base)
    shared = set(before)
    yielded = [value for op in span if op not in shared for value in op.results if escapes(value, span)]
    if any(value.type is None for value in yielded):
        raise Unprintable("a value of unknown type would have to leave the runtime check")
    types = ", ".join(value.type.text for value in yielded if value.type)

    new = [out.document.text([op]) for op in unused]
    new += splice.lines([item for item in items if item.op not in shared], nested=True)
    old = [
        line for op in span if op not in shared for line in splice.verbatim(op, renaming=False, nested=True)
    ]
    fast = _branch(new, [out.renamed.get(value, value.name) for value in yielded], types)
    slow = _branch(old, [value.name for value in yielded], types)
    if ahead := {stem(value.name) for value in yielded if is_used_ahead(value)}:
        mapping = {name: out.names.claim(name, early=True) for name in sorted(ahead)}
        fast, slow = ([rename(line, mapping) for line in lines] for lines in (fast, slow))
    out.renamed = {v: out.names.claim(v.name) if "#" in v.name else v.name for v in yielded}
    header = f"scf.if {condition}"
    if yielded:
        header = f"{', '.join(out.renamed.values())} = {header} -> ({types})"
    lines = [
        *(line for op in before for line in splice.verbatim(op, renaming=False)),
        *(line for item in items for line in item.preamble),
        *out.preamble,
        *out.lines,
        header + " {",
        *fast,
        "} else {",
        *slow,
        "}",
    ]
    places = {op: k for k, op in enumerate(before)}
    return lines, sorted(items, key=lambda item: places[item.op] if item.op in places else len(places))
