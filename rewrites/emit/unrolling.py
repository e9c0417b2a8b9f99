"""The body of a time loop, with several steps in one iteration. The loop itself keeps its header.

if (upper - t) mod 4 == 0:                  steps t, t + 1, t + 2 and t + 3
else if t - lower < (upper - lower) mod 4:  step t
else:                                       nothing, since an earlier iteration has run step t

Nothing is reordered here, and nothing checks this text: it is read as if the input had it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise

from eggfuse.emit.document import Document, Edit
from eggfuse.emit.names import Names, stem
from eggfuse.emit.syntax import location
from eggfuse.frontend.ir import Block, Module, Op, Value, integer_of
from eggfuse.frontend.text import rename
from eggfuse.lift.time_loops import Handover

MOST_STEPS = 64  # an index of 8 bits holds their number


def _type(value: Value) -> str:
    assert value.type
    return value.type.text


def _indented(lines: Iterable[str]) -> list[str]:
    return [line and f"  {line}" for line in lines]


def _before_terminator(document: Document, body: Block) -> str:
    """The text of the other ops, as they now stand."""
    document.apply(Edit(body.ops[-1].start, body.ops[-1].end, ""), body)
    return document.text(body.ops).rstrip()


def _can_be_copied(body: Block) -> bool:
    """Whether each name in it has one meaning there, and copies take no further stack."""
    ops = [inner for op in body.ops for inner in op.walk()]
    defined = {stem(value.name) for op in body.ops for value in op.results}
    owners = {body, *ops, *(block for op in ops for block in op.blocks())}
    outer = {stem(value.name) for op in ops for value in op.operands if value.owner not in owners}
    plain = all(op.name.startswith(("scf.", "affine.")) for op in ops if op.regions)
    return plain and defined.isdisjoint(outer) and not any(op.name.endswith("alloca") for op in ops)


class TimeLoop(Handover):
    """An `scf.for` that counts up by one, and passes on a memref that it has just allocated."""

    @staticmethod
    def around(body: Block) -> TimeLoop | None:
        if not (loop := TimeLoop.of(body)):
            return None
        index = body.arguments[0]
        wide = index.type is not None and (index.type.bits or 64) >= 8
        by_one = integer_of(loop.op.operands[2]) == 1
        return loop if wide and by_one and loop.renewed and _can_be_copied(body) else None

    def _first_step(self, module: Module) -> str:
        """Without its releases. They wait for the last step, which is safe, and so stand in no step's way."""
        document, releases = Document(module), self.releases()
        for op, following in pairwise(self.body.ops):
            if op in releases:
                document.apply(Edit(op.start, following.start, ""), self.body)
        return _before_terminator(document, self.body)

    def _later_step(self, module: Module) -> str:
        """After the first, the ownership flags are true, so the frees that they guard are plain ones."""
        document, plain = Document(module), set[Op]()
        for op, frees in self.releases().items():
            lines = [
                f"memref.dealloc {memref.name} : {_type(memref)}{location(module, [free])}"
                for free in frees
                if (memref := self.freed(free))
            ]
            document.apply(Edit(op.start, op.end, f"\n{document.indent(op)}".join(lines)), self.body)
            plain.update(frees)
        bases = {free.operands[0].owner for free in plain}
        for op, following in pairwise(self.body.ops):
            if (
                op in bases
                and not op.attributes
                and all(plain.issuperset(result.users) for result in op.results)
            ):
                document.apply(Edit(op.start, following.start, ""), self.body)
        return _before_terminator(document, self.body)

    def _steps(self, module: Module, names: Names, count: int) -> Iterator[str]:
        index, ops = self.body.arguments[0], self.body.ops[:-1]
        defined = dict.fromkeys(stem(value.name) for op in ops for value in op.results)
        first, later = self._first_step(module), self._later_step(module)
        waiting = []
        state = {carried.name: carried.name for carried in self.passed}
        for step in range(count):
            new = state | {name: names.claim(name, early=True) for name in defined}
            if step and index.users:
                ahead, new[index.name] = names.claim("%ahead", early=True), names.claim("%t", early=True)
                yield f"{ahead} = arith.constant {step} : {_type(index)}"
                yield f"{new[index.name]} = arith.addi {index.name}, {ahead} : {_type(index)}"
            yield from rename(later if step else first, new).split("\n")
            if not step:
                waiting = [rename(Document(module).text([op]), new) for op in self.releases()]
            state = {carried.name: rename(passed.name, new) for carried, passed in self.passed.items()}
        yield from (line for text in waiting for line in text.split("\n"))
        yield self._yield(state.values())

    @property
    def _types(self) -> str:
        return ", ".join(map(_type, self.passed))

    def _yield(self, values: Iterable[str]) -> str:
        return f"scf.yield {', '.join(values)} : {self._types}"

    def _branch(self, name: str, condition: str, then: Iterable[str], otherwise: list[str]) -> list[str]:
        count = len(self.passed)
        opening = f"{name}:{count} = scf.if {condition} -> ({self._types}) {{"
        closing = self._yield(f"{name}#{k}" for k in range(count))
        return [opening, *_indented(then), "} else {", *_indented(otherwise), "}", closing]

    def unrolled(self, module: Module, names: Names, count: int) -> list[str]:
        """The lines of the new body. Its only `scf.if` has the `count` steps in its first block."""
        hints = ["%zero", "%steps", "%left", "%phase", "%due", "%state"]
        zero, steps, left, phase, due, state = (names.claim(hint, early=True) for hint in hints)
        lower, upper = (bound.name for bound in self.op.operands[:2])
        index, type = self.body.arguments[0].name, _type(self.body.arguments[0])
        otherwise = [self._yield(carried.name for carried in self.passed)]
        if self.trips is None or self.trips % count:
            hints = ["%trips", "%odd", "%done", "%alone", "%state"]
            trips, odd, done, alone, single = (names.claim(hint, early=True) for hint in hints)
            otherwise = [
                f"{trips} = arith.subi {upper}, {lower} : {type}",
                f"{odd} = arith.remui {trips}, {steps} : {type}",
                f"{done} = arith.subi {index}, {lower} : {type}",
                f"{alone} = arith.cmpi ult, {done}, {odd} : {type}",
                *self._branch(single, alone, Document(module).text(self.body.ops).split("\n"), otherwise),
            ]
        *branch, terminator = self._branch(state, due, self._steps(module, names, count), otherwise)
        return [
            f"{zero} = arith.constant 0 : {type}",
            f"{steps} = arith.constant {count} : {type}",
            f"{left} = arith.subi {upper}, {index} : {type}",
            f"{phase} = arith.remui {left}, {steps} : {type}",
            f"{due} = arith.cmpi eq, {phase}, {zero} : {type}",
            *branch,
            terminator + location(module, self.body.ops[-1:]),
        ]
