"""In vector code, what a loop does not change leaves it, and equal ops are worked out once.

LLVM does the same for pure ops, but it cannot move a load unless it knows what does not overlap.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Hashable, Iterable, Sequence

from eggfuse.analysis.dependences import Overlaps
from eggfuse.emit.code import (
    Allocate,
    Array,
    Assign,
    Bind,
    Compute,
    For,
    If,
    Instruction,
    Operand,
    Read,
    Temp,
    Write,
    defined_by,
    has_other_effects,
    used_by,
    walk,
)
from eggfuse.emit.passes.registers import rivals_of
from eggfuse.lift.arithmetic import may_trap
from eggfuse.model.affine import Affine
from eggfuse.model.memory import Buffer
from eggfuse.ruleset.ops import OpTable


def _changed_in(loop: For, overlaps: Overlaps) -> set[Buffer | Array] | None:
    """The storage whose contents it may change, or None if that could be any."""
    steps = list(walk(loop.body))
    if any(map(has_other_effects, steps)):
        return None
    written = {step.place.storage for step in steps if isinstance(step, Write)}
    rivals = (rival for storage in written for rival in rivals_of(storage, overlaps))
    return written.union(rivals, (step.array for step in steps if isinstance(step, Allocate)))


def _inputs(step: Instruction) -> set[object]:
    """With the variables of expressions in their place."""
    return {
        each for used in used_by(step) for each in (used.variables() if isinstance(used, Affine) else [used])
    }


def _take_invariants(step: For | If, overlaps: Overlaps, table: OpTable) -> list[Instruction]:
    """Remove from its body what can stand in front of it. A load can only if the loop runs."""
    varying: set[object] = {d.counter for d in step.dimensions} if isinstance(step, For) else set()
    changed = _changed_in(step, overlaps) if isinstance(step, For) else None
    moved: list[Instruction] = []
    kept: list[Instruction] = []
    for inner in step.body:
        if isinstance(inner, Read):
            movable = changed is not None and inner.place.storage not in changed
        elif isinstance(inner, Compute):
            movable = inner.pure and not any(may_trap(op, table) for op in inner.ops)
            movable &= isinstance(step, For) or inner.text is not None
        else:
            movable = isinstance(inner, Bind)
        if movable and varying.isdisjoint(_inputs(inner)):
            moved.append(inner)
        else:
            kept.append(inner)
            varying.update(defined_by(inner))
    step.body = kept
    return moved


def hoist(code: Iterable[Instruction], overlaps: Overlaps, table: OpTable) -> list[Instruction]:
    """Nothing leaves a parallel loop, so that nests of those stay perfect."""
    result: list[Instruction] = []
    for step in code:
        if isinstance(step, For | If):
            step.body = hoist(step.body, overlaps, table)
        if isinstance(step, If) or (isinstance(step, For) and not step.parallel):
            moved = _take_invariants(step, overlaps, table)
            loads = any(isinstance(inner, Read) for inner in moved)
            if loads and isinstance(step, For) and (runs := step.runs_if()):
                result += hoist([If(runs, [*moved, step])], overlaps, table)
                continue
            result += moved
        result.append(step)
    return result


def share(code: Sequence[Instruction]) -> list[Instruction]:
    return _share(code, ChainMap(), {})


def _share(
    code: Sequence[Instruction], computed: ChainMap[Hashable, Compute], same: dict[Operand, Operand]
) -> list[Instruction]:
    """`computed` has the pure ops that dominate `code`, and `same` the first name of each copied value."""
    result: list[Instruction] = []
    for step in code:
        if isinstance(step, For | If):
            step.body = _share(step.body, computed.new_child(), same)
        elif isinstance(step, Assign) and isinstance(step.target, Temp) and isinstance(step.source, Operand):
            same[step.target] = same.get(step.source, step.source)
        elif isinstance(step, Read | Write) and step.place.mask:
            step = step._replace(place=step.place._replace(mask=same.get(step.place.mask, step.place.mask)))
        elif isinstance(step, Compute) and step.pure:
            key = step.text or tuple(step.ops), tuple(same.get(o, o) for o in step.inputs.values())
            if (first := computed.setdefault(key, step)) is not step:
                copies = list(zip(step.results.values(), first.results.values(), strict=True))
                same.update(copies)
                result += [Assign(*copy) for copy in copies]
                continue
        result.append(step)
    return result
