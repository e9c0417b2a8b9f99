"""The powers that vector code works out as `exp(y * log(x))`, which is far faster than a library's `powf`."""

from __future__ import annotations

import math
from ctypes import c_float

from eggfuse.frontend.ir import ConstantForm, Op, Value
from eggfuse.model.reductions import liberties


def _number(value: Value) -> float | None:
    """A finite constant, rounded to `f32`."""
    form = value.owner.form if isinstance(value.owner, Op) else None
    if not (isinstance(form, ConstantForm) and isinstance(form.value, float)):
        return None
    return number if math.isfinite(number := c_float(form.value).value) else None


def is_exponential(op: Op) -> bool:
    """A constant has to rule out the cases that have no logarithm, such as `(-2) ** 3` and `0 ** 0`."""
    if op.name != "math.powf" or "afn" not in liberties(op) or op.attributes.keys() != {"fastmath"}:
        return False
    base, exponent = map(_number, op.operands)
    if (type := op.results[0].type) is None or type.text != "f32":
        return False
    # LLVM makes products and a square root of the multiples of a half.
    return (exponent is not None and exponent % 0.5 != 0) or (base is not None and 0 < base != 1)
