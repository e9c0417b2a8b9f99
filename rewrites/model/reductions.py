"""Reductions whose steps may run in any order: exact ones, and those that a `reassoc` flag frees."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from eggfuse.frontend.ir import Op, Value
from eggfuse.model.memory import Buffer
from eggfuse.model.statement import Combine, Move, Run, Statement, Step

_INTEGER = ("addi", "muli", "andi", "ori", "xori", "maxsi", "maxui", "minsi", "minui")
EXACT = frozenset(f"arith.{name}" for name in (*_INTEGER, "maximumf", "minimumf"))
_INEXACT = frozenset(f"arith.{name}" for name in ("addf", "mulf", "maxnumf", "minnumf"))
_FLOATS = ("f16", "bf16", "f32", "f64")
_LIBERTIES = frozenset(("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"))


def liberties(op: Op) -> frozenset[str]:
    """Its `fastmath` flags, with `fast` spelled out."""
    if "fastmath" not in op.attributes:
        return frozenset()
    words = re.findall(r"\w+", op.attributes["fastmath"].partition("<")[2])
    return _LIBERTIES if "fast" in words else _LIBERTIES.intersection(words)


def _may_be_reordered(op: Op) -> bool:
    if not (op.name in EXACT or (op.name in _INEXACT and "reassoc" in liberties(op))):
        return False
    type = op.results[0].type
    is_plain = op.attributes.keys() <= {"fastmath", "overflowFlags"}
    return is_plain and type is not None and (type.kind == "integer" or type.text in _FLOATS)


def reductions(steps: Sequence[Step]) -> Mapping[Buffer, Op]:
    """The buffers to which the steps do nothing but `total = op(total, x)`, each with that op."""
    runs = [step for step in steps if isinstance(step, Run)]
    ops = {op.results[0]: op for run in runs if run.pure for op in run.ops if _may_be_reordered(op)}
    if not ops:
        return {}
    moves = [step for step in steps if isinstance(step, Move | Combine)]
    touches = Counter(a.buffer for a in (*(m.access for m in moves), *(a for r in runs for a in r.accesses)))
    stores = [move for move in moves if move.access.write]
    uses: Counter[Value] = Counter(store.value for store in stores)
    uses.update(value for run in runs for value in (run.ops[0].operands if run.pure else run.inputs))
    loads = {move.access.buffer: move for move in moves if not move.access.write}
    found = {}
    for store in stores:
        buffer, op = store.access.buffer, ops.get(store.value)
        load = loads.get(buffer)
        if op and load and isinstance(store, Move) and touches[buffer] == 2 and load.value in op.operands:
            same = load.access.pattern.index == store.access.pattern.index
            if same and uses[load.value] == uses[store.value] == 1:
                found[buffer] = op
    return found


def reductions_of(statement: Statement) -> Mapping[Buffer, Op]:
    """Recomputed producers must not see the total either."""
    if not any(work.reassociates for work in statement.shape.work):
        return {}
    *producers, own = statement.parts
    seen = {access.buffer for part in producers for access in part.accesses()}
    return {buffer: op for buffer, op in reductions(own.steps).items() if buffer not in seen}
