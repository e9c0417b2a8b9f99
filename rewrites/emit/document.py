"""The text of a file while parts of it are being replaced."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from eggfuse.emit.names import FunctionNames, names_in, stem
from eggfuse.frontend.ir import Block, FunctionForm, Module, Op, Value

LONGEST_LOOKBACK = 400  # characters; a whole file can be on one line
_BLANKS = re.compile(r"[ \t]*")


def lies_within(op: Op, ops: Sequence[Op]) -> bool:
    """Whether it is one of these consecutive ops, or inside one."""
    return ops[0].start <= op.start < ops[-1].end


def escapes(value: Value, ops: Sequence[Op]) -> bool:
    """Whether anything but these consecutive ops uses it."""
    return not all(lies_within(user, ops) for user in value.users)


def _siblings(block: Block) -> Sequence[Block]:
    """The blocks of its region."""
    return (
        next((blocks for blocks in block.parent.regions if block in blocks), [block])
        if block.parent
        else [block]
    )


class Edit(NamedTuple):
    start: int
    end: int
    text: str
    names: frozenset[str] = frozenset()  # that it brings into the function
    uses: tuple[Value, ...] = ()  # from outside the region, which the ops that it replaces may not have used
    defines: frozenset[str] = frozenset()  # the results of its outermost ops


class Document:
    """An edit replaces whole ops, and takes the place of any earlier edits inside them."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.added: dict[Op, list[Value]] = {}  # the uses that edits gave the blocks of an op
        self._source = module.source.text
        self._newline = "\r\n" if self._source.endswith("\r\n", 0, self._source.find("\n") + 1) else "\n"
        self._edits: list[Edit] = []
        self._block_names: dict[Block, set[str]] = {}
        self._block_values: dict[Block, dict[str, Value]] = {}
        self._function_names: dict[Op | None, FunctionNames] = {}

    def apply(self, edit: Edit, block: Block) -> None:
        first, last = bisect_left(self._edits, (edit.start,)), bisect_left(self._edits, (edit.end,))
        self._edits[first:last] = [edit]
        if edit.names:
            self.function_names(block).update(edit.names)
            self.visible_names(block)[0].update(edit.names)
        if block.parent and edit.uses:
            self.added.setdefault(block.parent, []).extend(edit.uses)

    def render(self, start: int, end: int) -> str:
        pieces = []
        for edit in self._edits[bisect_left(self._edits, (start,)) : bisect_left(self._edits, (end,))]:
            pieces += [self._source[start : edit.start], edit.text.replace("\n", self._newline)]
            start = edit.end
        return "".join([*pieces, self._source[start:end]])

    def indent(self, op: Op) -> str:
        """Of the line that `op` starts on."""
        newline = self._source.rfind("\n", max(op.start - LONGEST_LOOKBACK, 0), op.start)
        match = _BLANKS.match(self._source, newline + 1 if newline >= 0 else op.start)
        return match[0] if match else ""

    def text(self, ops: Sequence[Op]) -> str:
        """Of consecutive ops as they now stand, with lines that end in a line feed and are not indented."""
        text = (ops[0].text or self.render(ops[0].start, ops[-1].end)) if ops else ""
        if "\n" not in text:
            return text
        return text.replace("\r\n", "\n").replace("\n" + self.indent(ops[0]), "\n")

    def gap(self, before: Op, after: Op) -> list[str]:
        """What follows `before` on its line, then each whole line that stands above `after`."""
        lines = self._source[before.end : after.start].split("\n")
        return [line.rstrip() for line in lines[:-1]] or [""]

    def replaces_any(self, ops: Sequence[Op]) -> bool:
        """Whether an edit has replaced some of these consecutive ops, and not only what is inside them."""
        first, last = (bisect_left(self._edits, (offset,)) for offset in (ops[0].start, ops[-1].end))
        return any(edit.start == op.start for edit in self._edits[first:last] for op in ops)

    def has_dropped(self, value: Value) -> bool:
        """Whether an edit has replaced its definition, and does not define it again."""
        op = value.owner
        if isinstance(op, Block) or not (count := bisect_left(self._edits, (op.start + 1,))):
            return False
        edit = self._edits[count - 1]
        return op.end <= edit.end and value.name not in edit.defines

    def _values(self, block: Block) -> dict[str, Value]:
        """Those of the block's region, by name."""
        if block not in self._block_values:
            siblings = _siblings(block)
            values = [value for sibling in siblings for value in sibling.arguments]
            values += [value for sibling in siblings for op in sibling.ops for value in op.results]
            named = {value.name.removesuffix("#0"): value for value in values}
            self._block_values.update(dict.fromkeys(siblings, named))
        return self._block_values[block]

    def value_named(self, name: str, block: Block) -> Value | None:
        """In the input, in the block's region or in one around it."""
        value = self._values(block).get(name.removesuffix("#0"))
        return value or (self.value_named(name, block.parent.parent) if block.parent else None)

    def visible_names(self, block: Block) -> list[set[str]]:
        """Those of the block's region, and of every region around it."""
        if block not in self._block_names:
            shared = set(map(stem, self._values(block)))
            self._block_names.update(dict.fromkeys(_siblings(block), shared))
        return [self._block_names[block], *(self.visible_names(block.parent.parent) if block.parent else ())]

    def function_names(self, block: Block) -> FunctionNames:
        """Of the whole file, for code that is in no function."""
        op = block.parent
        while op and not isinstance(op.form, FunctionForm):
            op = op.parent.parent
        if op not in self._function_names:
            self._function_names[op] = FunctionNames(
                names_in(self._source[op.start : op.end] if op else self._source)
            )
        return self._function_names[op]
