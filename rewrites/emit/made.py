"""Ops that the input does not have, as instructions."""

from __future__ import annotations

from functools import lru_cache

from eggfuse.emit.code import Compute, Operand, Temp
from eggfuse.frontend.ir import Block, Module, Op
from eggfuse.frontend.parser import parse_fragment
from eggfuse.frontend.source import Source
from eggfuse.model.memory import SHAPES_KEPT


@lru_cache(SHAPES_KEPT)
def parsed(text: str) -> Op:
    """One op that names no alias."""
    module = Module(Source("", ""), Block(None), {})
    return parse_fragment(text, module, module.body).body.ops[0]


def made(text: str, *operands: Operand, pure: bool = True, op: Op | None = None) -> Compute:
    """One op, with `operands` for the values that `text` uses, in order. `op` is that text, parsed."""
    op = op or parsed(text)
    results = {value: Temp(value.name) for value in op.results}
    return Compute((op,), dict(zip(op.operands, operands, strict=True)), results, pure, text)


def result_of(step: Compute) -> Temp:
    return next(iter(step.results.values()))


def selection(mask: Operand, on: Operand, off: Operand, vector: str) -> Compute:
    """Lane by lane. `vector` is the type of the result."""
    lanes = vector.partition("x")[0]
    return made(f"%chosen = arith.select %m, %a, %b : {lanes}xi1>, {vector}", mask, on, off)
