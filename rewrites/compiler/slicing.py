"""A backward slice of a function: some of its ops and all that they depend on, to be run before it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from eggfuse.compiler.signature import Signature, must_not_overlap
from eggfuse.frontend.ir import Block, LoopForm, Module, Op, Range, Value, integer_of
from eggfuse.lift.arithmetic import may_trap
from eggfuse.lift.origins import Origins
from eggfuse.model.memory import Provenance
from eggfuse.ruleset.ops import OpTable

LARGEST_COPY = 64  # elements of an allocation that a slice fills itself, as front ends pass shapes in
LONGEST_CHAIN = 100  # of ops that depend on each other
_LOOPS = ("scf.for", "scf.parallel")


def may_crash(op: Op, table: OpTable) -> bool:
    """Though it touches no memory. A division by a positive constant does not."""
    return may_trap(op, table) and (integer_of(op.operands[-1]) or 0) <= 0


class Slice:
    """It changes nothing that the function sees. Its loops are sequential, and carry no values."""

    def __init__(self, module: Module, function: Op, table: OpTable, signature: Signature) -> None:
        self._text, self._function, self._table = module.source.text, function, table
        self._body, self._origins = function.regions[0][0], Origins(module, table, False)
        self._unchanged = {
            argument
            for argument, own in zip(self._body.arguments, signature.parameters, strict=True)
            if not own.written and all(must_not_overlap(own, p) for p in signature.parameters if p.written)
        }
        self._assertions = [op for op in function.walk() if op.name == "cf.assert"]
        self._needs: dict[Op, Sequence[Op] | None] = {}
        self._taken: set[Op] = set()

    def take(self, op: Op) -> bool:
        """Add an op, unless it depends on one that cannot run beforehand."""
        if not self._can_run(op, 0):
            return False
        pending = [op]
        while pending:
            if (op := pending.pop()) not in self._taken:
                self._taken.add(op)
                pending += self._needs[op] or ()
        return True

    def _can_run(self, op: Op, depth: int) -> bool:
        if op not in self._needs:
            self._needs[op] = None  # so an op that depends on itself cannot
            needs = list(self._dependences(op))
            if depth < LONGEST_CHAIN and all(other and self._can_run(other, depth + 1) for other in needs):
                self._needs[op] = list(filter(None, needs))
        return self._needs[op] is not None

    def _dependences(self, op: Op) -> Iterator[Op | None]:
        """None stands for anything that a slice cannot do."""
        behaviour, operands = self._table[op.name], op.operands
        if op.parent is not self._body:
            yield None if op.parent.parent is self._function else op.parent.parent
        if op.name in _LOOPS and isinstance(op.form, LoopForm) and not op.form.unsigned:
            operands = [bound for dimension in op.form.ranges for bound in _bounds(dimension)]
        elif op.name in ("memref.load", "memref.store", "memref.copy"):
            touched = self._origins.touched(op)
            yield from (
                w for m, write in touched if isinstance(m, Value) and not write for w in self._writers(m)
            )
        elif "allocates" in behaviour.flags:
            yield from [None] * (op.parent is not self._body)
        elif op.name not in ("scf.if", "cf.assert") and (op.regions or not behaviour.movable):
            yield None
        if may_crash(op, self._table):  # an earlier assertion may be all that keeps it from that
            yield from (assertion for assertion in self._assertions if assertion.start < op.start)
        for value in operands:
            if isinstance(owner := value.owner, Op):
                yield None if owner.regions else owner
            elif owner is not self._body and not _is_index_of_loop(value, owner):
                yield None

    def _writers(self, memref: Value) -> Iterator[Op | None]:
        origin = self._origins.of(memref)
        private = origin.provenance is Provenance.PRIVATE
        if origin.value in self._unchanged or (private and not origin.allocation):  # or a constant
            return
        shape = origin.type.shape if origin.type else None
        if not private or shape is None or math.prod(e or math.inf for e in shape) > LARGEST_COPY:
            yield None
            return
        for user in origin.users:
            written = (m for m, write in self._origins.touched(user) if write)
            if any(isinstance(m, Value) and self._origins.of(m) is origin for m in written):
                yield user

    def text(self) -> str:
        return "".join(f"{line}\n" for line in self._lines(self._body))

    def _lines(self, block: Block) -> Iterator[str]:
        for op in filter(self._taken.__contains__, block.ops):
            if isinstance(op.form, LoopForm):
                yield from self._loop(op, op.form)
            elif op.name == "scf.if":
                then, *otherwise = op.blocks()
                yield from (f"scf.if {op.operands[0].name} {{", *self._lines(then), "} else {")
                yield from (*(line for other in otherwise for line in self._lines(other)), "}")
            else:
                yield self._text[op.start : op.end]

    def _loop(self, op: Op, form: LoopForm) -> Iterator[str]:
        for dimension in form.ranges:
            index, (lower, upper, step) = dimension.index, (value.name for value in _bounds(dimension))
            assert index.type
            yield f"scf.for {index.name} = {lower} to {upper} step {step} : {index.type.text} {{"
        yield from self._lines(op.regions[0][0])
        yield "}" * len(form.ranges)


def _bounds(dimension: Range) -> tuple[Value, Value, Value]:
    assert isinstance(dimension.step, Value)
    return dimension.lower.operands[0], dimension.upper.operands[0], dimension.step


def _is_index_of_loop(value: Value, block: Block) -> bool:
    form = block.parent and block.parent.form
    return isinstance(form, LoopForm) and any(r.index is value for r in form.ranges)
