"""A proved plan as one edit of the source. Ops that the plan leaves alone keep their text and comments."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from eggfuse.check.proof import Proof
from eggfuse.emit import checks
from eggfuse.emit.code import For, Unprintable, walk
from eggfuse.emit.document import Document, Edit
from eggfuse.emit.items import Item, arrange, without_dead
from eggfuse.emit.names import Names, names_in, stem
from eggfuse.emit.printer import Printer
from eggfuse.emit.writer import INDENT, Writer
from eggfuse.frontend.ir import FunctionForm, LoopForm, Op, Value
from eggfuse.frontend.text import rename
from eggfuse.model.program import Program
from eggfuse.options import Options
from eggfuse.ruleset.ops import OpTable


class Emitted(NamedTuple):
    edit: Edit
    loops_saved: int
    tests: int  # comparisons in its runtime check


def emit(proof: Proof, base: Program, document: Document, table: OpTable, options: Options) -> Emitted | None:
    """None if the plan changes nothing. `base` is the region read under no assumptions. Raises `Unprintable`."""
    items = arrange(proof)
    if [item.op for item in items] == list(base.ops) or (
        all(item.op for item in items) and not proof.plan.variant.recomputations
    ):
        return None
    return _Region(proof.plan.program, base, document, table, options).emit(items)


def _runs_once(op: Op) -> bool:
    block = op.parent
    while block.parent and block.parent.name in ("scf.if", "affine.if"):
        block = block.parent.parent
    return bool(
        block.parent and isinstance(block.parent.form, FunctionForm) and block is block.parent.regions[0][0]
    )


def _indented(lines: Iterable[str]) -> list[str]:
    return [INDENT + line.replace("\n", "\n" + INDENT) if line else line for line in lines]


class _Region:
    def __init__(
        self, program: Program, base: Program, document: Document, table: OpTable, options: Options
    ) -> None:
        self._program, self._base, self._document, self._table, self._options = (
            program,
            base,
            document,
            table,
            options,
        )
        self._ops = list(program.ops)
        self._place = {op: k for k, op in enumerate(self._ops)}
        self._uses: dict[Op, set[Value]] = {op: set() for op in self._ops}
        for statement in base.statements:
            self._uses[statement.top] |= statement.uses()
        self._first = self._last = 0

    def emit(self, items: list[Item]) -> Emitted:
        ops, block = self._ops, self._ops[0].parent
        kept = {item.op for item in items}
        gone = [op for op in ops if op not in kept]
        released = [stem(value.name) for op in gone for value in op.results]
        names = Names(self._document.visible_names(block), self._document.function_names(block), released)
        out = self._out = Writer(self._document, self._program, names)
        printer = Printer(out, self._options, once=_runs_once(ops[0]))
        for item in items:
            if item.op:
                item.uses = self._uses[item.op]
            else:
                out.start(frozenset().union(*(statement.uses() for statement in item.statements)))
                printer.print(item.code)
                item.preamble, item.lines, item.uses, item.early_uses = (
                    out.preamble,
                    out.lines,
                    out.used,
                    out.used_early,
                )
        items = self._trimmed(without_dead(items, self._program, self._table, self._place))
        span = ops[self._first : self._last + 1]
        statements = [s for s in self._base.statements if self._first <= self._place[s.top] <= self._last]
        pairs = checks.pairs_to_test(self._program.assumptions, statements)
        equal = checks.extents_to_test(self._program.assumptions, statements)
        if pairs or equal:
            lines = self._versioned(items, span, pairs, equal)
        else:
            lines = self._sequence(items, with_preambles=True)
        lines += self._renamed_tail()
        used = {value for item in items for value in item.uses | item.early_uses} | out.used | out.used_early
        outside = tuple(
            sorted(
                (v for v in used if v.owner not in self._place and v.owner is not block), key=lambda v: v.name
            )
        )
        indent = self._document.indent(span[0])
        text = "\n".join(lines).replace("\n", "\n" + indent).replace(f"\n{indent}\n", "\n\n")
        text += f"\n{indent}" if "//" in text.rpartition("\n")[2] else ""
        edit = Edit(span[0].start, ops[self._last].end, text, frozenset(names.created), outside)
        before = sum(isinstance(inner.form, LoopForm) for op in gone for inner in op.walk())
        opaque = sum(
            isinstance(i.form, LoopForm)
            for item in items
            for s in walk(item.code)
            for op in getattr(s, "ops", ())
            if op.regions
            for i in op.walk()
        )
        after = opaque + sum(isinstance(step, For) for item in items for step in walk(item.code))
        return Emitted(edit, before - after, len(pairs) + len(equal))

    def _trimmed(self, items: list[Item]) -> list[Item]:
        """Without the ops at either end that stay where they are."""
        ops, head, tail = self._ops, 0, 0
        assumed = {name for name, _ in self._program.assumptions.equal}  # what relies on them needs the check
        held = {
            s.top
            for s in self._base.statements
            if assumed
            and s.accesses
            and s.top not in self._base.frees
            and not assumed.isdisjoint(s.parameters())
        }
        while head < min(len(items), len(ops) - 1) and items[head].op is ops[head] and ops[head] not in held:
            head += 1
        while (
            tail < min(len(items), len(ops) - 1) - head and items[-1 - tail].op is ops[-1 - tail] not in held
        ):
            tail += 1
        self._first, self._last = head, len(ops) - 1 - tail
        return items[head : len(items) - tail]

    def _comments(self, op: Op) -> tuple[list[str], str]:
        """The lines above an op and the comment after it, unless they lie outside the edit."""
        k, ops, gap = self._place[op], self._ops, self._document.gap
        above = [line.strip() for line in gap(ops[k - 1], op)[1:]] if k > self._first else []
        return above, gap(op, ops[k + 1])[0] if k < self._last else ""

    def _verbatim(self, op: Op, *, renaming: bool = True) -> list[str]:
        """An inner name can clash with one of the block now that ops have moved."""
        out, text = self._out, self._document.text([op])
        mapping = {v.name: out.renamed[v] for v in self._uses[op] if renaming and v in out.renamed}
        if op.regions:
            free = {stem(value.name) for value in (*self._uses[op], *op.results)}
            with out.names.scope():
                clashes = [name for name in names_in(text) if name not in free and out.names.is_taken(name)]
                mapping |= {name: out.names.claim(name) for name in clashes}
        above, after = self._comments(op)
        return [*above, (rename(text, mapping) if mapping else text) + after]

    def _sequence(self, items: Sequence[Item], *, with_preambles: bool) -> list[str]:
        lines, commented = [], set()
        for item in items:
            if item.op:
                lines += self._verbatim(item.op)
                continue
            for top in dict.fromkeys(s.top for s in item.statements if s.top not in commented):
                above, after = self._comments(top)
                lines += filter(None, [*above, after.strip()])
                commented.add(top)
            lines += (item.preamble if with_preambles else []) + item.lines
        return lines

    def _renamed_tail(self) -> list[str]:
        """Extend the edit over the later users of values whose names changed."""
        changed = [value for value, name in self._out.renamed.items() if name != value.name]
        if any(
            not self._ops[0].start <= user.start < self._ops[-1].end
            for value in changed
            for user in value.users
        ):
            raise Unprintable("a loop's result would change its name for code outside the region")
        last = max(
            (
                k
                for k in range(self._last + 1, len(self._ops))
                if changed and not self._uses[self._ops[k]].isdisjoint(changed)
            ),
            default=self._last,
        )
        tail, ended = self._ops[self._last + 1 : last + 1], self._ops[self._last]
        self._last = last
        return [
            *filter(None, [self._comments(ended)[1].strip()]),
            *(line for op in tail for line in self._verbatim(op)),
        ]

    def _hoisted(self, span: Sequence[Op], wanted: Iterable[Value], required: Iterable[Value]) -> set[Op]:
        """The ops of `span` that go before the check, for all that is `required` and what they can of `wanted`."""
        inside, movable = set(span), set[Op]()
        for op in span:
            flags = self._table[op.name].flags
            harmless = (self._table[op.name].movable and "traps" not in flags) or flags == {"allocates"}
            if (
                harmless
                and not op.regions
                and all(v.owner not in inside or v.owner in movable for v in op.operands)
            ):
                movable.add(op)
        pending = [value.owner for value in wanted if value.owner in movable]
        for value in required:
            if value.owner in inside and value.owner not in movable:
                raise Unprintable(
                    f"{value.name} is needed before the runtime check, but is computed behind it"
                )
            pending.append(value.owner)
        hoisted: set[Op] = set()
        while pending:
            if isinstance(op := pending.pop(), Op) and op in movable and op not in hoisted:  # type: ignore[assignment]
                hoisted.add(op)
                pending += [value.owner for value in op.operands]
        return hoisted

    def _versioned(
        self,
        items: Sequence[Item],
        span: Sequence[Op],
        pairs: Sequence[checks.Pair],
        equal: Sequence[tuple[str, str]],
    ) -> list[str]:
        """Affine ops accept only symbols that are defined at the top of a function, so those stay outside."""
        out, end = self._out, span[-1].end
        out.start(
            frozenset(
                v
                for op in span
                for v in self._uses[op]
                if v.owner not in self._place or self._place[v.owner] < self._first
            )
        )
        out.names.seal()
        test = checks.condition(out, pairs, equal)
        defined = [value for op in span for value in op.results]
        live = [
            value for value in defined if any(not span[0].start <= user.start < end for user in value.users)
        ]
        affine = any(inner.name.startswith("affine.") for op in span for inner in op.walk())
        symbols = [
            v
            for v in defined
            if _is_index(v)
            or any(self._table[u.name].movable and any(map(_is_index, u.results)) for u in v.users)
        ]
        early = [
            value
            for uses in (out.used, out.used_early, *(item.early_uses for item in items))
            for value in uses
        ]
        hoisted = self._hoisted(span, live + symbols, early + (symbols if affine else []))
        frees = [op for op in span if op in self._base.frees and self._base.frees[op].allocation in hoisted]
        hoisted |= self._hoisted(span, (), [op.operands[0] for op in frees])
        outside = hoisted.union(frees)
        yielded = [value for value in live if value.owner not in hoisted]
        if any(value.type is None for value in yielded):
            raise Unprintable("a value of unknown type would have to leave the runtime check")
        types = ", ".join(value.type.text for value in yielded if value.type)

        def ending(names: Sequence[str]) -> list[str]:
            return [f"scf.yield {', '.join(names)} : {types}"] if names else []

        fast = self._sequence([item for item in items if item.op not in outside], with_preambles=False)
        fast += ending([out.renamed.get(value, value.name) for value in yielded])
        slow = [line for op in span if op not in outside for line in self._verbatim(op, renaming=False)]
        slow += ending([value.name for value in yielded])
        out.renamed = {v: v.name if "#" not in v.name else out.names.claim(v.name) for v in yielded}
        results = f"{', '.join(out.renamed.values())} = " if yielded else ""
        return [
            *(self._document.text([op]) for op in span if op in hoisted),
            *(line for item in items for line in item.preamble),
            *out.preamble,
            *out.lines,
            f"{results}scf.if {test}{f' -> ({types})' if yielded else ''} {{",
            *_indented(fast),
            "} else {",
            *_indented(slow),
            "}",
            *(self._document.text([op]) for op in frees),
        ]


def _is_index(value: Value) -> bool:
    return value.type is not None and value.type.kind == "index"
