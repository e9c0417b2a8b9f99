"""Where to cut a loop body into statements, so that distribution has something to work with."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from eggfuse.frontend.ir import AccessForm, Op, Value
from eggfuse.model.memory import Access, may_overlap

MOST_PIECES = 16
LONG_COMPUTATION = 6  # ops; one `math` op or division counts as this many


def is_storable(value: Value) -> bool:
    """Whether a memref can hold it."""
    return value.type is not None and value.type.kind in ("index", "integer", "float", "complex", "vector")


def after_stores(ops: Sequence[Op], repeatable: Callable[[Op], bool]) -> list[Sequence[Op]]:
    """Cut after each store that no computed value outlives."""
    stores = [k for k, op in enumerate(ops) if isinstance(op.form, AccessForm) and op.form.stored]
    if not 1 < len(stores) <= MOST_PIECES:
        return [ops]
    pieces, start, reach = [], 0, 0
    for k, op in enumerate(ops[: stores[-1]]):
        if not repeatable(op):
            reach = max([reach, *(user.start for result in op.results for user in result.users)])
        if k in stores and reach < op.end:
            pieces.append(ops[start : k + 1])
            start = k + 1
    return [*pieces, ops[start:]]


def before_reduction(
    ops: Sequence[Op], plain: Callable[[Op], Access | None], pure: Callable[[Op], bool], counter: str,
    carried: Collection[Value],
) -> list[Sequence[Op]]:  # fmt: skip
    """Part a long computation from the reduction over `counter` that it feeds, which would keep it scalar."""

    def length(part: Sequence[Op]) -> int:
        arithmetic = [
            op.name for op in part if (pure(op) and op.name.endswith("f")) or op.name.startswith("math.")
        ]
        return sum(
            LONG_COMPUTATION if name.startswith("math.") or "div" in name else 1 for name in arithmetic
        )

    if length(ops) <= LONG_COMPUTATION:
        return [ops]
    accesses = {op: plain(op) for op in ops if not pure(op)}
    known = [access for access in accesses.values() if access]
    totals = {a.buffer for a in known if a.pattern.write and counter not in a.pattern.variables}
    running = set(carried)
    head, tail = [], []
    for op in ops:
        access = accesses.get(op)
        if (access and access.buffer in totals) or not running.isdisjoint(op.operands):
            running.update(op.results)
            tail.append(op)
        else:
            head.append(op)
    others = {access.buffer for access in known} - totals
    separable = (
        len(known) == len(accesses)
        and all(access.buffer in totals for op in tail if (access := accesses.get(op)))
        and not any(may_overlap(total, other) for total in totals for other in others)
        and all(is_storable(value) for op in tail for value in op.operands if op not in accesses)
    )
    return [head, tail] if tail and separable and length(head) >= LONG_COMPUTATION else [ops]
