"""What a compiled function takes and returns, in terms that C and NumPy share."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

Extents = tuple[int | None, ...]  # None is known only at run time


class Element(NamedTuple):
    dtype: str  # NumPy's name
    c: str
    size: int
    scalar: bool = True  # C can also pass it by value


ELEMENTS = {
    "i1": Element("bool", "bool", 1),
    "index": Element("int64", "int64_t", 8),
    **{
        f"{sign}i{bits}": Element(f"{u}int{bits}", f"{u}int{bits}_t", bits // 8)
        for sign, u in (("", ""), ("s", ""), ("u", "u"))
        for bits in (8, 16, 32, 64)
    },
    "f16": Element("float16", "uint16_t", 2, scalar=False),
    "bf16": Element("bfloat16", "uint16_t", 2, scalar=False),
    "f32": Element("float32", "float", 4),
    "f64": Element("float64", "double", 8),
    "complex<f32>": Element("complex64", "float", 8, scalar=False),
    "complex<f64>": Element("complex128", "double", 16, scalar=False),
}


class Operand(NamedTuple):
    """An argument or a result."""

    type: str  # as MLIR spells it
    element: str
    shape: Extents | None = None  # None for a scalar
    strides: Extents | None = None  # in elements; None for row-major order without gaps
    offset: int = 0
    written: bool = False  # the function may store to it
    distinct: bool = False  # it was promised to overlap no other argument


class Signature(NamedTuple):
    name: str
    parameters: tuple[Operand, ...]
    results: tuple[Operand, ...]

    def __str__(self) -> str:
        takes, gives = (", ".join(operand.type for operand in part) for part in self[1:])
        return f"@{self.name}({takes}) -> ({gives})"

    def to_json(self) -> str:
        return json.dumps(self)

    @staticmethod
    def from_json(text: str | bytes) -> Signature:
        def operands(rows: list[list[object]]) -> tuple[Operand, ...]:
            return tuple(Operand._make(tuple(f) if isinstance(f, list) else f for f in row) for row in rows)

        name, parameters, results = json.loads(text)
        return Signature(name, operands(parameters), operands(results))


def c_name(*parts: str) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "_", "_".join(parts)).strip("_")
    return name if name[:1].isalpha() else f"lib{name}"


def must_not_overlap(a: Operand, b: Operand) -> bool:
    """Whether two arrays were promised to be apart, and it matters. A tensor is a value, so it always is."""
    promised = a.distinct or b.distinct or a.type.startswith("tensor") or b.type.startswith("tensor")
    return promised and (a.written or b.written)
