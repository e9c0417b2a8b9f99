"""Scalar types: how their values lie in memory, and how the embedded engine holds them.

An integer is a signed Python `int`, so a true `i1` is -1. A float or a complex number is the NumPy scalar
of its width, with `bf16` held in a `float32`. A value that comes from uninitialised memory is `None`.
The cell of an integer narrower than a byte holds the whole byte, since LLVM packs the lanes of such a vector.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from eggfuse.execution.outcome import Array, Observed, Undecided
from eggfuse.frontend.ir import Type

INDEX_BITS = 64
HELD_AS: dict[str, Any] = {
    "f16": np.float16,
    "bf16": np.float32,
    "f32": np.float32,
    "f64": np.float64,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}


def wrap(value: Any, bits: int) -> Any:
    half = 1 << bits - 1
    return (value + half & 2 * half - 1) - half


def round_bf16(value: Any) -> Any:
    """The nearest `bf16` to a `float32` scalar or array, ties to even."""
    bits = value.view(np.uint32)
    rounded = (bits + np.uint32(0x7FFF) + (bits >> np.uint32(16) & np.uint32(1))) & np.uint32(0xFFFF0000)
    return np.where(np.isnan(value), np.float32("nan"), rounded.view(np.float32))[()]


@dataclass(frozen=True)
class Element:
    name: str
    dtype: np.dtype[Any]  # in memory
    bits: int = 0  # of an integer

    @property
    def size(self) -> int:
        return self.dtype.itemsize

    def decode(self, stored: Array) -> Array:
        if self.name == "bf16":
            return np.asarray(stored.astype(np.uint32) << np.uint32(16)).view(np.float32)
        if 0 < self.bits < 8 * self.size:
            return np.asarray(wrap(stored.astype(np.int64), self.bits))
        return stored

    def encode(self, values: Any) -> Array:
        if self.name == "bf16":
            bits = round_bf16(np.asarray(values, np.float32)).view(np.uint32)
            return np.asarray(bits >> np.uint32(16), np.uint16)
        if 0 < self.bits < 8 * self.size:
            values = np.asarray(values, np.int64) & (1 << self.bits) - 1
        return np.asarray(values).astype(self.dtype)

    def cells(self, stored: Array) -> list[Any]:
        values = self.decode(stored).ravel()
        return values.tolist() if self.bits else list(values)

    def observe(self, cells: Sequence[Any], shape: Sequence[int]) -> Observed:
        held = self.dtype if self.bits else HELD_AS[self.name]
        values = np.array([0 if cell is None else cell for cell in cells], held)
        if 0 < self.bits < 8:
            values = wrap(values, self.bits)
        defined = np.array([cell is not None for cell in cells], bool)
        return Observed(values.reshape(shape), defined.reshape(shape))


BYTE = Element("i8", np.dtype(np.int8), 8)


@cache
def element_of(type: Type | None) -> Element:
    """Of a scalar type, or of the elements of a memref."""
    if type and type.kind == "memref":
        type = type.element
    if type is None:
        raise Undecided("a value has no known type")
    if type.kind in ("index", "integer") and (bits := type.bits or INDEX_BITS) <= 64:
        size = next(size for size in (1, 2, 4, 8) if bits <= 8 * size)
        return Element(type.text, np.dtype(f"i{size}"), bits)
    if type.text in HELD_AS:
        return Element(type.text, np.dtype(np.uint16 if type.text == "bf16" else HELD_AS[type.text]))
    raise Undecided(f"no data of type {type.text} can be made")
