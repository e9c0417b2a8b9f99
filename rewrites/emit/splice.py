"""Putting new code among the ops of a region, which keep their text and their comments."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from eggfuse.emit.code import Unprintable
from eggfuse.emit.document import Edit, escapes
from eggfuse.emit.items import Item
from eggfuse.emit.names import names_in, stem
from eggfuse.emit.writer import INDENT, Writer
from eggfuse.frontend.ir import Op, Value
from eggfuse.frontend.text import qualified, rename
from eggfuse.model.program import Program


class Splice:
    """The stretch of a region's ops that an edit replaces. At first that is all of them."""

    def __init__(self, base: Program, writer: Writer, respelled: Mapping[Op, str]) -> None:
        """The ops that are `respelled` get that text in place of their own."""
        self._ops, self._out, self._respelled = base.ops, writer, respelled
        self.place = {op: k for k, op in enumerate(base.ops)}
        self.uses: dict[Op, set[Value]] = {op: set() for op in base.ops}
        for statement in base.statements:
            self.uses[statement.top] |= statement.uses()
        self._first, self._last = 0, len(base.ops) - 1

    @property
    def span(self) -> Sequence[Op]:
        return self._ops[self._first : self._last + 1]

    def covers(self, op: Op) -> bool:
        return self._first <= self.place[op] <= self._last

    def inputs(self) -> frozenset[Value]:
        """The values that the span uses, and that none of its ops has as a result."""
        inside = set(self.span)
        return frozenset(value for op in inside for value in self.uses[op] if value.owner not in inside)

    def trim(self, items: Sequence[Item], held: Collection[Op]) -> Sequence[Item]:
        """Leave out the ops at either end that stay where they are, unless they are `held`."""
        ops, head, tail = self._ops, 0, 0
        most = min(len(items), len(ops) - 1)

        def stays(k: int) -> bool:
            return items[k].op is ops[k] and ops[k] not in held and ops[k] not in self._respelled

        while head < most and stays(head):
            head += 1
        while head + tail < most and stays(-1 - tail):
            tail += 1
        self._first, self._last = head, len(ops) - 1 - tail
        return items[head : len(items) - tail]

    def _comments(self, op: Op) -> tuple[list[str], str]:
        """The lines above an op and the comment after it, unless they lie outside the edit."""
        k, ops, gap = self.place[op], self._ops, self._out.document.gap
        above = [line.strip() for line in gap(ops[k - 1], op)[1:]] if k > self._first else []
        return above, gap(op, ops[k + 1])[0] if k < self._last else ""

    def verbatim(self, op: Op, *, renaming: bool = True, nested: bool = False) -> list[str]:
        """Its lines. With `renaming`, it uses the results of rewritten ops under their new names."""
        out, text = self._out, self._respelled.get(op) or self._out.document.text([op])
        text = qualified(text, op.name) if nested else text
        mapping = {v.name: out.renamed[v] for v in self.uses[op] if renaming and v in out.renamed}
        if op.regions:  # an inner name can clash with one of the block, now that ops have moved
            free = {stem(value.name) for value in (*self.uses[op], *op.results)}
            with out.names.scope():
                clashes = [name for name in names_in(text) if name not in free and out.names.is_taken(name)]
                mapping |= {name: out.names.claim(name) for name in clashes}
        above, after = self._comments(op)
        return [*above, (rename(text, mapping) if mapping else text) + after]

    def lines(self, items: Sequence[Item], *, nested: bool) -> list[str]:
        """New code gets the comments of its ops. If `nested` in a check, its preambles are left out."""
        lines, commented = [], set()
        for item in items:
            if item.op:
                lines += self.verbatim(item.op, nested=nested)
                continue
            for top in dict.fromkeys(s.top for s in item.statements if s.top not in commented):
                above, after = self._comments(top)
                lines += filter(None, [*above, after.strip()])
                commented.add(top)
            lines += ([] if nested else item.preamble) + item.lines
        return lines

    def restore_names(self) -> list[str]:
        """Code outside the region keeps its text, so each renamed result that it uses is defined again."""
        renamed = self._out.renamed
        lost = [value for value, name in renamed.items() if name != value.name and escapes(value, self._ops)]
        return [
            line for name in dict.fromkeys(stem(value.name) for value in lost) for line in self._regroup(name)
        ]

    def _regroup(self, name: str) -> list[str]:
        """MLIR has no copy op, and only the results of one op can be called `%name#0`, `%name#1`."""
        out = self._out
        members = {value.name: value for value in out.renamed if stem(value.name) == name}
        if name in out.names.created or any(value.type is None for value in members.values()):
            raise Unprintable("a loop's result would change its name for code outside the region")
        first = next(iter(members.values()))
        assert isinstance(first.owner, Op)
        # A result that nothing uses has no new value, and any other can hold its position.
        group = [members.get(value.name, first) for value in first.owner.results if stem(value.name) == name]
        values = ", ".join(out.renamed[value] for value in group)
        types = ", ".join(value.type.text for value in group if value.type)
        for value in members.values():
            del out.renamed[value]
        results = name if first.name == name else f"{name}:{len(group)}"
        return [
            f"{results} = scf.execute_region -> ({types}) {{",
            f"{INDENT}scf.yield {values} : {types}",
            "}",
        ]

    def extend_over_users(self) -> list[str]:
        """Take in the later ops that use a value whose name changed, and return their lines."""
        changed = {value for value, name in self._out.renamed.items() if name != value.name}
        end = self._last
        users = (self.place[op] for op in self._ops[end + 1 :] if not changed.isdisjoint(self.uses[op]))
        self._last = max(users, default=end)
        comment = self._comments(self._ops[end])[1].strip()
        tail = [line for op in self._ops[end + 1 : self._last + 1] for line in self.verbatim(op)]
        return [comment, *tail] if comment else tail

    def _is_outside(self, value: Value) -> bool:
        """Whether it is defined neither in the region, at any depth, nor as an argument of its block."""
        first, owner = self._ops[0], value.owner
        op = owner if isinstance(owner, Op) else owner.parent
        return owner is not first.parent and not (op and first.start <= op.start < self._ops[-1].end)

    def edit(self, lines: Sequence[str], used: Collection[Value]) -> Edit:
        """Replace the span by `lines`, which name the values in `used`."""
        first, last = self._ops[self._first], self._ops[self._last]
        indent = self._out.document.indent(first)
        text = "\n".join(lines).replace("\n", "\n" + indent).replace(f"\n{indent}\n", "\n\n")
        if "//" in text.rpartition("\n")[2]:  # a comment must not swallow the rest of the line
            text += f"\n{indent}"
        outside = sorted(filter(self._is_outside, used), key=lambda value: value.name)
        return Edit(first.start, last.end, text, frozenset(self._out.names.created), tuple(outside))
