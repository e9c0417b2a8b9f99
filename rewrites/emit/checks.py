"""The runtime test that guards a region which was scheduled under assumptions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations

from eggfuse.emit.code import Unprintable
from eggfuse.emit.writer import Writer
from eggfuse.model.affine import variable
from eggfuse.model.memory import REACHES, Origin, size_in_bytes
from eggfuse.model.program import Assumptions
from eggfuse.model.statement import Statement

MOST_PAIRS = 512
Pair = tuple[Origin, Origin]


def pairs_to_test(assumptions: Assumptions, statements: Sequence[Statement]) -> list[Pair]:
    """Of the memory that these statements touch, each pair that was taken to be distinct."""
    written: dict[Origin, bool] = {}
    for statement in statements:
        for buffer, slot in statement.slots():
            if buffer.origin in assumptions.distinct:
                written[buffer.origin] = written.get(buffer.origin, False) or slot.written
    if sum(written.values()) * len(written) > 2 * MOST_PAIRS:
        raise Unprintable("a runtime check would have to compare too many memrefs")
    return [
        (a, b)
        for a, b in combinations(written, 2)
        if (written[a] or written[b]) and b.provenance in REACHES[a.provenance]
    ]


def extents_to_test(assumptions: Assumptions, statements: Sequence[Statement]) -> list[tuple[str, str]]:
    """Of the parameters that these statements mention, each that was taken to equal another."""
    if not assumptions.equal:
        return []
    mentioned = set().union(*(statement.parameters() for statement in statements))
    return [pair for pair in assumptions.equal if pair[0] in mentioned]


def _byte_range(out: Writer, origin: Origin) -> tuple[str, str]:
    """From its lowest address to just past its highest. An empty memref gets some small range."""
    type = origin.type
    assert type is not None and type.shape is not None and type.element is not None
    width, label = (
        size_in_bytes(type.element) or 1,
        "%" + origin.name[1:].replace("#", "_") if origin.value else "%global",
    )
    memref = (
        out.name(origin.value)
        if origin.value
        else out.define(label, f'memref.get_global @"{origin.name[1:]}" : {type.text}')
    )

    def arithmetic(op: str, left: str, right: str) -> str:
        return out.define(
            f"{label}_{'end' if op == 'addi' else 'bytes'}", f"arith.{op} {left}, {right} : index"
        )

    start = out.define(
        f"{label}_start", f"memref.extract_aligned_pointer_as_index {memref} : {type.text} -> index"
    )
    if not type.layout:
        size = out.constant(width * math.prod(n for n in type.shape if n is not None))
        for k in (k for k, n in enumerate(type.shape) if n is None):
            size = arithmetic(
                "muli", size, out.define("%dim", f"memref.dim {memref}, {out.constant(k)} : {type.text}")
            )
        return start, arithmetic("addi", start, size)
    rank, name = len(type.shape), out.names.claim(f"{label}_layout")
    results = ", ".join([f"memref<{type.element.text}>", *["index"] * (2 * rank + 1)])
    out.line(f"{name}:{2 * rank + 2} = memref.extract_strided_metadata {memref} : {type.text} -> {results}")
    low = high = f"{name}#1"
    for k in range(rank):
        reach = arithmetic(
            "muli", arithmetic("subi", f"{name}#{2 + k}", out.constant(1)), f"{name}#{2 + rank + k}"
        )
        low = arithmetic("addi", low, arithmetic("minsi", reach, out.constant(0)))
        high = arithmetic("addi", high, arithmetic("maxsi", reach, out.constant(0)))
    high = arithmetic("addi", high, out.constant(1))
    first, last = (
        arithmetic("addi", start, arithmetic("muli", end, out.constant(width))) for end in (low, high)
    )
    return first, last


def condition(out: Writer, pairs: Sequence[Pair], equal: Sequence[tuple[str, str]]) -> str:
    """Print the test, and return the name of its result."""
    ranges = {
        origin: _byte_range(out, origin)
        for origin in dict.fromkeys(origin for pair in pairs for origin in pair)
    }
    tests = []
    for pair in equal:
        left, right = (out.name(variable(name)) for name in pair)
        tests.append(out.define("%equal", f"arith.cmpi eq, {left}, {right} : index"))
    for a, b in pairs:
        below = out.define("%below", f"arith.cmpi ule, {ranges[a][1]}, {ranges[b][0]} : index")
        above = out.define("%above", f"arith.cmpi ule, {ranges[b][1]}, {ranges[a][0]} : index")
        tests.append(out.define("%apart", f"arith.ori {below}, {above} : i1"))
    result, *others = tests
    for test in others:
        result = out.define("%safe", f"arith.andi {result}, {test} : i1")
    return result
