"""Which outputs `fastmath` flags allow to differ: those that the result of a flagged op can reach."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from eggfuse.execution.program import Program, closure
from eggfuse.frontend.ir import AccessForm, Op, SymbolForm, Value
from eggfuse.frontend.types import scalar_of
from eggfuse.lift.origins import may_be_memref
from eggfuse.model.reductions import liberties

_ROUNDING = frozenset(("reassoc", "nsz", "arcp", "contract", "afn"))  # the others only promise something
_DIGITS = {"bf16": 8, "f16": 11, "f32": 24, "f64": 53}


class Tolerance(NamedTuple):
    outputs: frozenset[str] = frozenset()  # by their names in an `Outcome`, if no arguments overlap
    relative: float = 0  # half the digits of the coarsest type on the way have to agree


def _is_flagged(op: Op) -> bool:
    return not _ROUNDING.isdisjoint(liberties(op))


def _memrefs(values: Iterable[Value]) -> list[Value]:
    return list(filter(may_be_memref, values))


def _flows(op: Op, program: Program) -> Iterator[tuple[Iterable[Hashable], Iterable[Hashable]]]:
    """Each of some values may affect each of some others. A memref stands for its contents."""
    form = op.form
    if isinstance(form, AccessForm):
        yield op.operands, [form.memref] if form.stored else op.results
    elif op.name == "memref.copy":
        yield op.operands[:1], op.operands[1:]
    elif op.name != "memref.dim":
        inside = [value for block in op.blocks() for value in block.arguments]
        yielded = [value for block in op.blocks() for last in block.ops[-1:] for value in _passed_on(last)]
        if op.name.startswith("cf.") and op.parent.parent:
            inside = [
                value for block in op.parent.parent.blocks() if block.label for value in block.arguments
            ]
        reached = program.variables(form.symbol) if isinstance(form, SymbolForm) else ()
        names = [f"global @{name}" for name in reached]
        taken, given = [*op.operands, *yielded], [*op.results, *inside]
        if op.name != "func.return":
            yield [*taken, *_memrefs(given), *names], [*given, *_memrefs(taken), *names]


def _passed_on(last: Op) -> list[Value]:
    """By the last op of a block, if that is a terminator."""
    return last.operands if not last.results and not isinstance(last.form, AccessForm) else []


def tolerance_of(program: Program, symbol: str) -> Tolerance:
    """The order of the ops is ignored."""
    if not any(map(_is_flagged, program.reached(symbol))):
        return Tolerance()
    edges: dict[Hashable, list[Hashable]] = defaultdict(list)
    flagged: list[Hashable] = []
    for op in (inner for block in program.body(symbol) for top in block.ops for inner in top.walk()):
        for sources, targets in _flows(op, program):
            edges[op] += targets
            for source in sources:
                edges[source].append(op)
        callee = op.form.symbol if isinstance(op.form, SymbolForm) else None
        if _is_flagged(op) or (
            callee in program.functions and any(map(_is_flagged, program.reached(callee)))
        ):
            flagged.append(op)
        for k, value in enumerate(op.operands if op.name == "func.return" else ()):
            edges[value].append(f"result {k}")
    for k, value in enumerate(program.body(symbol)[0].arguments):
        edges[value].append(f"argument {k}")
    reached = closure(flagged, edges)
    types = {scalar_of(node.type).text for node in reached if isinstance(node, Value) and node.type}
    digits = min((_DIGITS[type] for type in types if type in _DIGITS), default=_DIGITS["f32"])
    return Tolerance(frozenset(node for node in reached if isinstance(node, str)), 2 ** (-digits / 2))
