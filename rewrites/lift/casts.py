"""Casts that the input does not spell, between its values and what statements are written in."""

from __future__ import annotations

import re

from eggfuse.frontend.ir import Block, Op, Value
from eggfuse.frontend.types import BOOLEAN, INDEX


def cast(name: str, source: Value, result: Value, near: Op) -> Op:
    """It counts as standing inside `near`."""
    assert source.type and result.type
    text = f"{result.name} = {name} {source.name} : {source.type.text} to {result.type.text}"
    return Op(name, Block(near), near.start, near.start, [source], [result], [], {}, text=text)


def index_for(value: Value, near: Op) -> Value:
    """A new value to hold the same number as an `index`."""
    name = re.sub(r"^%(?=\d)", "%v", value.name).replace("#", "_")
    return Value(f"{name}_index", Block(near), INDEX)


def widened(value: Value, near: Op) -> Value:
    """An integer as an `index`. A condition is 0 or 1."""
    result = index_for(value, near)
    name = "arith.index_castui" if value.type == BOOLEAN else "arith.index_cast"
    result.owner = cast(name, value, result, near)
    return result
