"""Memrefs that loops carry, and that branches choose."""

from __future__ import annotations

from collections.abc import Sequence

from eggfuse.frontend.ir import Block, LoopForm, Op, Value

_CARRYING = ("scf.for", "affine.for")
_CHOOSING = ("scf.if", "affine.if", "scf.index_switch")


def _yielded(op: Op, position: int) -> list[Value]:
    ends = (block.ops[-1].operands for block in op.blocks() if block.ops)
    return [operands[position] for operands in ends if position < len(operands)]


def _slot(value: Value) -> tuple[Op, LoopForm, int] | None:
    """The loop that carries this memref or gives it as a result, and its position there."""
    owner = value.owner
    loop = owner.parent if isinstance(owner, Block) else owner
    if not (loop and loop.name in _CARRYING and isinstance(loop.form, LoopForm)):
        return None
    if not (value.type and value.type.kind == "memref"):
        return None
    return loop, loop.form, (loop.results if owner is loop else loop.form.carried).index(value)


def passed_on(value: Value) -> Value | None:
    """The memref that a loop was given, if every iteration hands it to the next as it is."""
    if not (slot := _slot(value)):
        return None
    loop, form, position = slot
    last = next(iter(_yielded(loop, position)), None)
    while last and isinstance(last.owner, Op):
        last = passed_on(last)
    return form.inits[position] if last is form.carried[position] else None


def only_passes_on(op: Op, value: Value) -> bool:
    """Whether `op` uses this memref only to start or to continue a loop that passes it on."""
    loop = op.parent.parent if op.name.endswith(".yield") else op
    if not (loop and loop.name in _CARRYING and isinstance(loop.form, LoopForm)):
        return False
    given = loop.form.inits if loop is op else op.operands
    return all(
        passed_on(result) for result, operand in zip(loop.results, given, strict=False) if operand is value
    )


def alternatives(value: Value) -> Sequence[Value]:
    """The memrefs that a loop or a choice takes this one from. Empty for any other."""
    if slot := _slot(value):
        loop, form, position = slot
        return [form.inits[position], *_yielded(loop, position)]
    op = value.owner
    if isinstance(op, Op) and op.name in _CHOOSING:
        return _yielded(op, op.results.index(value))
    return op.operands[1:] if isinstance(op, Op) and op.name == "arith.select" else ()
