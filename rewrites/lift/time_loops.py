"""Time loops as bufferization leaves them: a step allocates the new state, and frees an old one it owns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from eggfuse.frontend.ir import AccessForm, Block, LoopForm, Op, Value, ancestors, integer_of
from eggfuse.model.program import InitialCopy, Renewal
from eggfuse.model.statement import COPY

_PLAIN_VIEWS = ("memref.cast", "memref.collapse_shape", "memref.expand_shape", "memref.subview")
_BLIND_USES = ("memref.dealloc", "memref.extract_aligned_pointer_as_index")  # they see no element


@dataclass(frozen=True)
class Handover:
    """What the steps of an `scf.for` pass on to each other."""

    op: Op
    body: Block
    passed: dict[Value, Value]  # for each value that it carries, the next iteration's
    first: dict[Value, Value]  # and the first iteration's

    @classmethod
    def of(cls, body: Block) -> Self | None:
        op = body.parent
        if not (op and op.name == "scf.for" and isinstance(op.form, LoopForm)) or op.attributes:
            return None
        last, carried = body.ops[-1], op.form.carried
        if last.name != "scf.yield" or last.attributes or len(last.operands) != len(carried):
            return None
        passed, first = (dict(zip(carried, values, strict=True)) for values in (last.operands, op.form.inits))
        return cls(op, body, passed, first)

    @property
    def renewed(self) -> list[Value]:
        """The carried memrefs that each step allocates anew."""
        allocated = {op.results[0] for op in self.body.ops if op.name == "memref.alloc"}
        return [carried for carried, passed in self.passed.items() if passed in allocated]

    @property
    def trips(self) -> int | None:
        """With a step of one, if they are known and do not depend on the sign of the bounds."""
        lower, upper = map(integer_of, self.op.operands[:2])
        index = self.body.arguments[0].type
        bits = index.bits if index and index.kind == "integer" and index.bits else 32
        if (
            lower is None
            or upper is None
            or not 0 <= min(lower, upper) <= max(lower, upper) < 1 << (bits - 1)
        ):
            return None
        return max(upper - lower, 0)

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
    if not loop or not set(loop.body.ops[:-1]) <= set(ops):
        return []
    found = []
    for release, frees in loop.releases().items():
        for free in frees if integer_of(loop.first[release.operands[0]]) == 0 else ():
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


def _is_only_read(memref: Value, inspection: Op) -> bool:
    def reads(op: Op) -> bool:
        if op.name in _PLAIN_VIEWS:
            return _is_only_read(op.results[0], inspection)
        is_load = op.name in ("affine.load", "memref.load") and not op.attributes
        return op is inspection or is_load or (op.name == COPY and op.operands[1] is not memref)

    return all(map(reads, memref.users))


def _initial_copy(first: Value, loop: Op, ops: Sequence[Op]) -> Op | None:
    """The copy that fills this allocation for the loop, which is all that is done with its elements."""
    blind = {op for op in first.users if op.name in _BLIND_USES and loop not in ancestors(op)}
    others = set(first.users) - blind - {loop}
    is_own = isinstance(first.owner, Op) and first.owner.name == "memref.alloc" and first.owner in ops
    if not (is_own and len(others) == loop.operands.count(first) == 1):
        return None
    (copy,) = others
    fills = copy.name == COPY and copy.operands[0] is not first and copy.operands[0].type == first.type
    return copy if fills and not copy.attributes and copy in ops and copy.start < loop.start else None


def initial_copies(ops: Sequence[Op], viewed: Callable[[Value], Value | None]) -> list[InitialCopy]:
    """For the time loops among these ops that are sure to run, and so to end with another allocation."""
    found = []
    for op in ops:
        loop = Handover.of(op.regions[0][0]) if op.name == "scf.for" and op.results else None
        if loop and loop.trips:
            states = renewals(loop.body.ops, viewed)
            for renewal in states:
                copy = _initial_copy(loop.first[renewal.old], op, ops)
                if copy and _is_only_read(renewal.old, renewal.inspection):
                    found.append(InitialCopy(copy, op, frozenset(state.free for state in states)))
    return found
