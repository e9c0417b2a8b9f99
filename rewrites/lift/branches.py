"""The conditions of `scf.if` and `affine.if` as constraints, and which branches are worth lifting."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from eggfuse.frontend.ir import Block, CompareForm, ConditionForm, ConstantForm, LoopForm, Op, Value
from eggfuse.lift.indices import Indices
from eggfuse.model.affine import Affine
from eggfuse.model.statement import COPY

BRANCHES = ("scf.if", "affine.if")
DEEPEST_CONDITION = 4

# For each predicate, the `(sign, slack)` for which it means `sign * (left - right) - slack >= 0`.
_COMPARISONS = {"sge": [(1, 0)], "sgt": [(1, 1)], "sle": [(-1, 0)], "slt": [(-1, 1)], "eq": [(1, 0), (-1, 0)]}


class Condition(NamedTuple):
    constraints: tuple[Affine, ...] = ()  # each is `>= 0` where it holds
    exact: bool = False  # and it holds wherever they all are

    def negated(self, indices: Indices) -> Condition:
        """Exact if only one constraint can fail, as in `i == 0` for a loop that starts there."""
        failing = [c for c in self.constraints if c.interval(indices.box)[0] < 0] or self.constraints
        return Condition((-failing[0] - 1,), exact=True) if self.exact and len(failing) == 1 else Condition()


def condition_of(op: Op, region: int, indices: Indices, *, flags: bool) -> Condition:
    """Under which that region runs. With `flags`, a test that never changes in the nest is a parameter."""
    found = Condition()
    if isinstance(op.form, ConditionForm):
        results = zip(indices.apply(op.form.constraints), op.form.equalities, strict=True)
        sides = [e and e * sign for e, is_equality in results for sign in (1, -1)[: 1 + is_equality]]
        found = Condition(tuple(filter(None, sides)), exact=None not in sides)
    elif op.name == "scf.if" and op.operands:
        found = _test(op.operands[0], indices, flags, 0)
    return found.negated(indices) if region else found


def _test(value: Value, indices: Indices, flags: bool, depth: int) -> Condition:
    op = value.owner
    if isinstance(op, Op) and len(op.operands) == 2 and depth < DEEPEST_CONDITION:
        if op.name == "arith.andi":
            left, right = (_test(operand, indices, flags, depth + 1) for operand in op.operands)
            return Condition(left.constraints + right.constraints, left.exact and right.exact)
        mask = op.operands[1].owner
        if (
            op.name == "arith.xori"
            and isinstance(mask, Op)
            and isinstance(mask.form, ConstantForm)
            and mask.form.value
        ):
            return _test(op.operands[0], indices, flags, depth + 1).negated(indices)
    if flags and (flag := indices.widened(value)):
        return Condition((flag - 1,), exact=True)
    return _comparison(op, indices) if isinstance(op, Op) else Condition()


def _comparison(test: Op, indices: Indices) -> Condition:
    if not isinstance(test.form, CompareForm) or test.name == "arith.cmpf" or len(test.operands) != 2:
        return Condition()
    left, right = map(indices.of, test.operands)
    if left is None or right is None or any(map(indices.may_wrap, test.operands, (left, right))):
        return Condition()
    predicate = test.form.predicate
    if predicate[0] == "u" and min(side.interval(indices.box)[0] for side in (left, right)) >= 0:
        predicate = "s" + predicate[1:]
    signs = _COMPARISONS.get("eq" if predicate == "ne" else predicate, ())
    found = Condition(tuple((left - right) * sign - slack for sign, slack in signs), exact=bool(signs))
    return found.negated(indices) if predicate == "ne" else found


def is_nest(op: Op) -> bool:
    """Whether it is a loop, or a branch around one."""
    if op.name in BRANCHES:
        return any(is_nest(inner) for block in op.blocks() for inner in block.ops)
    return isinstance(op.form, LoopForm)


def have_a_twin(ops: Sequence[Op]) -> set[Op]:
    """Those of these that are branches around loops, and test the same values as another."""
    alike: dict[frozenset[Value], list[Op]] = {}
    for op in ops:
        if op.name in BRANCHES and is_nest(op):
            alike.setdefault(frozenset(_tested(op)), []).append(op)
    return {op for group in alike.values() if len(group) > 1 for op in group}


def _tested(branch: Op) -> list[Value]:
    tests = (value.owner for value in branch.operands)
    compared = [
        v for op in tests if isinstance(op, Op) and isinstance(op.form, CompareForm) for v in op.operands
    ]
    return compared or branch.operands


def _has_one_nest_at_most(block: Block) -> bool:
    return sum(op.name == COPY or is_nest(op) for op in block.ops) < 2


def worth_lifting(ops: Sequence[Op]) -> set[Op]:
    """The branches among these whose loops could fuse with others here.

    Several nests under a branch of their own do better as a region, which has its own temporaries.
    """
    nests = list(filter(is_nest, ops))
    single = (op for op in nests if op.name in BRANCHES and all(map(_has_one_nest_at_most, op.blocks())))
    return have_a_twin(ops).union(single) if len(nests) > 1 else set()
