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


def _length(ops: Sequence[Op], pure: Callable[[Op], bool]) -> int:
    """Of the floating-point computation."""
    length = 0
    for op in ops:
        if op.name.startswith("math."):
            length += LONG_COMPUTATION
        elif op.name.endswith("f") and pure(op):
            length += LONG_COMPUTATION if "div" in op.name else 1
    return length


def before_reduction(
    ops: Sequence[Op],
    plain: Callable[[Op], Access | None],
    pure: Callable[[Op], bool],
    counter: str,
    carried: Collection[Value],
) -> list[Sequence[Op]]:
    """Part a long computation from the reduction over `counter` that it feeds, which would keep it scalar."""
    if _length(ops, pure) <= LONG_COMPUTATION:
        return [ops]
    found = {op: plain(op) for op in ops if not pure(op)}
    accesses = {op: access for op, access in found.items() if access}
    if len(accesses) < len(found):
        return [ops]
    totals = {a.buffer for a in accesses.values() if a.write and counter not in a.pattern.variables}
    running = set(carried)
    head, tail = [], []
    for op in ops:
        if (op in accesses and accesses[op].buffer in totals) or not running.isdisjoint(op.operands):
            running.update(op.results)
            tail.append(op)
        else:
            head.append(op)
    others = {access.buffer for access in accesses.values()} - totals
    only_totals = all(accesses[op].buffer in totals for op in tail if op in accesses)
    disjoint = not any(may_overlap(total, other) for total in totals for other in others)
    storable = all(is_storable(value) for op in tail if op not in accesses for value in op.operands)
    worthwhile = tail and _length(head, pure) >= LONG_COMPUTATION
    return [head, tail] if worthwhile and only_totals and disjoint and storable else [ops]
