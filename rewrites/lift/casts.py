"""Casts that the input does not spell, between its values and what statements are written in."""

from __future__ import annotations

import re

from eggfuse.frontend.ir import Block, Op, Type, Value
from eggfuse.frontend.types import BOOLEAN, INDEX, memref_of


def _op(name: str, operands: list[Value], result: Value, rest: str, near: Op) -> Op:
    """It counts as standing inside `near`."""
    text = f"{result.name} = {name} {rest}"
    return Op(name, Block(near), near.start, near.start, operands, [result], [], {}, text=text)


def cast(name: str, source: Value, result: Value, near: Op) -> Op:
    assert source.type and result.type
    return _op(name, [source], result, f"{source.name} : {source.type.text} to {result.type.text}", near)


def expanded(flat: Value, rank: int, near: Op) -> Op:
    """A view of a flat memref as several dimensions. Its further operands are their extents."""
    assert flat.type and flat.type.element
    view = _beside(flat, "rows", memref_of((None,) * rank, flat.type.element, flat.type.space), near)
    extents = [_beside(flat, f"extent{k}", INDEX, near) for k in range(rank)]
    shape = f"[{list(range(rank))}] output_shape [{', '.join(extent.name for extent in extents)}]"
    types = f"{flat.type.text} into {view.type and view.type.text}"
    view.owner = _op("memref.expand_shape", [flat, *extents], view, f"{flat.name} {shape} : {types}", near)
    return view.owner


def _beside(value: Value, suffix: str, type: Type, near: Op) -> Value:
    name = re.sub(r"^%(?=\d)", "%v", value.name).replace("#", "_")
    return Value(f"{name}_{suffix}", Block(near), type)


def index_for(value: Value, near: Op) -> Value:
    """A new value to hold the same number as an `index`."""
    return _beside(value, "index", INDEX, near)


def widened(value: Value, near: Op) -> Value:
    """An integer as an `index`. A condition is 0 or 1."""
    result = index_for(value, near)
    name = "arith.index_castui" if value.type == BOOLEAN else "arith.index_cast"
    result.owner = cast(name, value, result, near)
    return result
