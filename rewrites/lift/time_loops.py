"""Time loops as bufferization leaves them: a step allocates the new state, and frees an old one it owns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from eggfuse.frontend.ir import AccessForm, Block, LoopForm, Op, Value, integer_of
from eggfuse.model.program import Renewal
from eggfuse.model.statement import COPY


@dataclass(frozen=True)
class Handover:
    """What the steps of an `scf.for` pass on to each other."""

    op: Op
    body: Block
    passed: dict[Value, Value]  # for each value that it carries, the next iteration's

    @classmethod
    def of(cls, body: Block) -> Self | None:
        op = body.parent
        if not (op and op.name == "scf.for" and isinstance(op.form, LoopForm)) or op.attributes:
            return None
        last, carried = body.ops[-1], op.form.carried
        if last.name != "scf.yield" or last.attributes or len(last.operands) != len(carried):
            return None
        return cls(op, body, dict(zip(carried, last.operands, strict=True)))

    @property
    def renewed(self) -> list[Value]:
        """The carried memrefs that each step allocates anew."""
        allocated = {op.results[0] for op in self.body.ops if op.name == "memref.alloc"}
        return [carried for carried, passed in self.passed.items() if passed in allocated]

    def freed(self, op: Op) -> Value | None:
        """The renewed memref that this op frees through its base buffer."""
        base = op.operands[0] if op.name == "memref.dealloc" else None
        if base and isinstance(base.owner, Op) and base.owner.name == "memref.extract_strided_metadata":
            memref = base.owner.operands[0]
            return memref if base is base.owner.results[0] and memref in self.renewed else None
        return None

    def releases(self) -> dict[Op, list[Op]]:
        """The branches that only free renewed memrefs, on a flag that each step sets. With those frees."""
        owned = [flag for flag, passed in self.passed.items() if integer_of(passed)]
        branches = [op for op in self.body.ops if op.name == "scf.if" and not op.results]
        branches = [op for op in branches if not any(inner.attributes for inner in op.walk())]
        held = {
            op: [o for block in op.blocks() for o in block.ops if o.name != "scf.yield"] for op in branches
        }
        return {
            op: frees
            for op, frees in held.items()
            if op.operands[0] in owned and all(self.freed(f) and f in op.regions[0][0].ops for f in frees)
        }


def _other_users(memref: Value, viewed: Callable[[Value], Value | None]) -> list[Op]:
    """Of it and its views: all but loads, stores and copies. An op is listed once for each use."""
    found = []
    for op in dict.fromkeys(memref.users):
        if not op.regions and len(op.results) == 1 and viewed(op.results[0]) is memref:
            found += _other_users(op.results[0], viewed)
        elif op.name != COPY and not (isinstance(op.form, AccessForm) and op.form.stored is not memref):
            found += [op] * max(op.operands.count(memref), 1)
    return found


def renewals(ops: Sequence[Op], viewed: Callable[[Value], Value | None]) -> list[Renewal]:
    """If these ops are all of one step. `viewed` gives the memref that a value is a view of."""
    loop = Handover.of(ops[0].parent)
    if not (loop and isinstance(loop.op.form, LoopForm)) or not set(loop.body.ops[:-1]) <= set(ops):
        return []
    first = dict(zip(loop.passed, loop.op.form.inits, strict=True))
    found = []
    for release, frees in loop.releases().items():
        for free in frees if integer_of(first[release.operands[0]]) == 0 else ():
            old, inspection = loop.freed(free), free.operands[0].owner
            allocation = old and loop.passed[old].owner
            assert old and isinstance(inspection, Op) and isinstance(allocation, Op)
            only_freed = [user for result in inspection.results for user in result.users] == [free]
            unshared = _other_users(old, viewed) == [inspection] and only_freed
            unshared &= _other_users(allocation.results[0], viewed) == loop.body.ops[-1:]
            plain = not (allocation.operands or allocation.attributes.keys() - {"alignment"})
            if unshared and plain and inspection.parent is loop.body and not inspection.attributes:
                found.append(Renewal(old, allocation, release, inspection, free))
    return found
