"""The runtime test that guards a region which was scheduled under assumptions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial, reduce
from itertools import combinations
from typing import NamedTuple

from eggfuse.emit.code import Unprintable
from eggfuse.emit.writer import Writer
from eggfuse.frontend.ir import Type
from eggfuse.model.affine import constant, variable
from eggfuse.model.memory import REACHES, Origin, size_in_bytes
from eggfuse.model.program import Assumptions
from eggfuse.model.statement import Statement

MOST_PAIRS = 512
Pair = tuple[Origin, Origin]


def _pairs_to_test(assumptions: Assumptions, statements: Sequence[Statement]) -> list[Pair]:
    """Of the memory that these statements touch, each pair that was taken to be distinct."""
    written: dict[Origin, bool] = {}
    for statement in statements:
        for buffer, slot in statement.slots:
            if buffer.origin in assumptions.distinct:
                written[buffer.origin] = written.get(buffer.origin, False) or slot.written
    if sum(written.values()) * len(written) > 2 * MOST_PAIRS:
        raise Unprintable("a runtime check would have to compare too many memrefs")
    return [
        (a, b)
        for a, b in combinations(written, 2)
        if (written[a] or written[b]) and b.provenance in REACHES[a.provenance]
    ]


def _extents_to_test(assumptions: Assumptions, statements: Sequence[Statement]) -> list[tuple[str, str]]:
    """Of the parameters that these statements mention, each that was taken to equal another."""
    if not assumptions.equal:
        return []
    mentioned = set().union(*(statement.parameters() for statement in statements))
    return [pair for pair in assumptions.equal if pair[0] in mentioned]


def _arithmetic(out: Writer, label: str, op: str, left: str, right: str) -> str:
    hint = f"{label}_end" if op == "addi" else f"{label}_bytes"
    return out.define(hint, f"arith.{op} {left}, {right} : index")


def _strided_reach(out: Writer, label: str, memref: str, type: Type) -> tuple[str, str]:
    """The lowest offset of an element, and one more than the highest. Strides may be negative."""
    assert type.shape is not None and type.element is not None
    arithmetic = partial(_arithmetic, out, label)
    rank, layout = len(type.shape), out.names.claim(f"{label}_layout")
    results = ", ".join([f"memref<{type.element.text}>", *["index"] * (2 * rank + 1)])
    out.line(f"{layout}:{2 * rank + 2} = memref.extract_strided_metadata {memref} : {type.text} -> {results}")
    low = high = f"{layout}#1"
    for k in range(rank):
        size, stride = f"{layout}#{2 + k}", f"{layout}#{2 + rank + k}"
        reach = arithmetic("muli", arithmetic("subi", size, out.constant(1)), stride)
        low = arithmetic("addi", low, arithmetic("minsi", reach, out.constant(0)))
        high = arithmetic("addi", high, arithmetic("maxsi", reach, out.constant(0)))
    return low, arithmetic("addi", high, out.constant(1))


def _byte_range(out: Writer, origin: Origin) -> tuple[str, str]:
    """From its lowest address to just past its highest. An empty memref gets some small range."""
    type = origin.type
    assert type is not None and type.shape is not None
    if origin.value:
        label, memref = origin.name.replace("#", "_"), out.name(origin.value)
    else:
        label = "%global"
        memref = out.define(label, f'memref.get_global @"{origin.name[1:]}" : {type.text}')
    arithmetic, width = partial(_arithmetic, out, label), size_in_bytes(type.element) or 1
    pointer = f"memref.extract_aligned_pointer_as_index {memref} : {type.text} -> index"
    start = out.define(f"{label}_start", pointer)
    if type.layout:
        offsets = _strided_reach(out, label, memref, type)
        first, last = (arithmetic("addi", start, arithmetic("muli", k, out.constant(width))) for k in offsets)
        return first, last
    size = out.constant(width * math.prod(extent for extent in type.shape if extent is not None))
    for k, extent in enumerate(type.shape):
        if extent is None:
            dynamic = out.define("%dim", f"memref.dim {memref}, {out.constant(k)} : {type.text}")
            size = arithmetic("muli", size, dynamic)
    return start, arithmetic("addi", start, size)


class Check(NamedTuple):
    """The assumptions that some statements rely on."""

    distinct: Sequence[Pair]
    equal: Sequence[tuple[str, str]]
    chosen: Sequence[tuple[str, int]]

    @property
    def tests(self) -> int:
        return len(self.distinct) + len(self.equal) + len(self.chosen)

    def print(self, out: Writer) -> str:
        """Returns the name of its result."""
        origins = dict.fromkeys(origin for pair in self.distinct for origin in pair)
        ranges = {origin: _byte_range(out, origin) for origin in origins}
        tests = []
        equal = [(variable(name), variable(other)) for name, other in self.equal]
        for pair in equal + [(variable(name), constant(value)) for name, value in self.chosen]:
            left, right = map(out.name, pair)
            tests.append(out.define("%equal", f"arith.cmpi eq, {left}, {right} : index"))
        for a, b in self.distinct:
            below = out.define("%below", f"arith.cmpi ule, {ranges[a][1]}, {ranges[b][0]} : index")
            above = out.define("%above", f"arith.cmpi ule, {ranges[b][1]}, {ranges[a][0]} : index")
            tests.append(out.define("%apart", f"arith.ori {below}, {above} : i1"))
        return reduce(lambda both, test: out.define("%safe", f"arith.andi {both}, {test} : i1"), tests)


def check_for(assumptions: Assumptions, statements: Sequence[Statement]) -> Check:
    return Check(
        _pairs_to_test(assumptions, statements), _extents_to_test(assumptions, statements), assumptions.chosen
    )
