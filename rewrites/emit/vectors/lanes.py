"""The values of a vector loop, and which of its lanes are on.

A value is *uniform* if all lanes have the same one, and then stays a scalar. An index that is affine in the
lane stays an expression. Any other value is a vector.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from eggfuse.emit.code import (
    Allocate,
    Bind,
    Compute,
    If,
    Instruction,
    Operand,
    Read,
    Release,
    Temp,
    Write,
    new_cell,
)
from eggfuse.emit.made import made, result_of, selection
from eggfuse.frontend.ir import Type, Value, integer_of
from eggfuse.frontend.types import BOOLEAN, INDEX, parse_type
from eggfuse.model.affine import Affine, constant, variable

LANE = "l"
TOTAL = Temp("%total")  # what a load gives of a total that all the lanes contribute to


class StaysScalar(Exception):
    """Why a loop cannot become vector code. The message is a clause about that loop."""


class Mask(NamedTuple):
    bits: Operand | None = None  # None if every lane is on
    first_on: bool = True  # lane 0 certainly is


def in_lane(expression: Affine, lane: int) -> Affine:
    return expression.substitute({LANE: constant(lane)})


def stride(expression: Affine) -> int | None:
    """From one lane to the next, if that is the same everywhere."""
    return None if LANE in expression.divided() else expression.coefficient(LANE)


class Lanes:
    """Appends instructions to `code`."""

    def __init__(self, width: int, atoms: Iterator[str]) -> None:
        """`atoms` are unused names for variables."""
        self.width, self.mask = width, Mask()
        self.code: list[Instruction] = []
        self.vectors: set[Operand] = set()
        self._atoms = atoms

    @contextmanager
    def into(self, code: list[Instruction], mask: Mask) -> Iterator[None]:
        outside = self.code, self.mask
        self.code, self.mask = code, mask
        yield
        self.code, self.mask = outside

    def type(self, element: Type | None, length: int | None = None) -> Type:
        if element is None or element.kind not in ("index", "integer", "float"):
            what = f"type {element.text}" if element else "unknown type"
            raise StaysScalar(f"its iterations have different values of {what}, which no vector can hold")
        return parse_type(f"vector<{length or self.width}x{element.text}>")

    def varies(self, operand: Operand) -> bool:
        return LANE in operand.variables() if isinstance(operand, Affine) else operand in self.vectors

    def add(self, step: Compute) -> Temp:
        """An op whose results are vectors."""
        self.code.append(step)
        self.vectors.update(step.results.values())
        return result_of(step)

    def _scalar(self, text: str, operand: Operand) -> Temp:
        self.code.append(step := made(text, operand))
        return result_of(step)

    def literal(self, text: str, element: Type, hint: str = "%lanes", length: int | None = None) -> Temp:
        return self.add(made(f"{hint} = arith.constant dense<{text}> : {self.type(element, length).text}"))

    def shuffled(self, first: Operand, second: Operand, type: Type, picks: Sequence[int]) -> Operand:
        """Elements of two vectors of this type, which are numbered through both."""
        if (len(picks),) == type.shape and list(picks) == list(range(len(picks))):
            return first
        text = f"%shuffled = vector.shuffle %a, %b {list(picks)} : {type.text}, {type.text}"
        return self.add(made(text, first, second))

    def affine(self, index: Operand) -> Affine | None:
        """An index as an expression, unless it is a vector."""
        if isinstance(index, Affine) or index in self.vectors:
            return index if isinstance(index, Affine) else None
        if isinstance(index, Value) and (number := integer_of(index)) is not None:
            return constant(number)
        self.code.append(Bind(atom := next(self._atoms), index))
        return variable(atom)

    def vector(self, operand: Operand, element: Type | None) -> Operand:
        type = self.type(element)
        if not self.varies(operand):
            assert element is not None
            return self.add(made(f"%splat = vector.broadcast %a : {element.text} to {type.text}", operand))
        if not isinstance(operand, Affine):
            return operand
        each = [in_lane(operand, k) for k in range(self.width)]
        if len({index.terms for index in each}) > 1:
            return self.assembled(each, INDEX)
        offsets = self.literal(str([index.constant for index in each]), INDEX)
        if not each[0].terms:
            return offsets
        start = self.vector(Affine(each[0].terms, 0), INDEX)
        return self.add(made(f"%indices = arith.addi %a, %b : {type.text}", start, offsets))

    def assembled(self, scalars: Sequence[Operand], element: Type | None) -> Temp:
        names = ", ".join(f"%a{k}" for k in range(self.width))
        return self.add(made(f"%lanes = vector.from_elements {names} : {self.type(element).text}", *scalars))

    def lane(self, operand: Operand, k: int, element: Type | None) -> Operand:
        if isinstance(operand, Affine) or operand not in self.vectors:
            return in_lane(operand, k) if isinstance(operand, Affine) else operand
        type = self.type(element)
        assert element is not None
        return self._scalar(f"%lane = vector.extract %a[{k}] : {element.text} from {type.text}", operand)

    def test(self, constraint: Affine) -> Temp:
        """The lanes in which it is `>= 0`."""
        start = in_lane(constraint, 0)
        offsets = constraint - start
        left = self.vector(offsets, INDEX)
        text = f"%on = arith.cmpi sge, %a, %b : {self.type(INDEX).text}"
        return self.add(made(text, left, self.vector(-start, INDEX)))

    def both(self, first: Operand | None, second: Operand) -> Operand:
        """`second` may be poison where `first` is off, and `arith.andi` would pass that on."""
        if first is None:
            return second
        return self.add(
            selection(first, second, self.literal("false", BOOLEAN, "%off"), self.type(BOOLEAN).text)
        )

    def negated(self, bits: Operand) -> Temp:
        text = f"%on = arith.xori %a, %b : {self.type(BOOLEAN).text}"
        return self.add(made(text, bits, self.literal("true", BOOLEAN, "%all")))

    def _when(
        self, condition: Operand, run: Callable[[], Sequence[Operand]], types: Sequence[Type | None]
    ) -> Sequence[Operand]:
        """The results of scalar code that runs only if `condition` holds."""
        for type in types:
            self.type(type)
        cells = [new_cell("%if_on", type) for type in types if type]
        guard = If((), [], condition)
        with self.into(guard.body, Mask()):
            self.code += [Write(value, cell) for value, (_, cell) in zip(run(), cells, strict=True)]
        reads = [Read(Temp("%if_on"), cell) for _, cell in cells]
        self.code += [
            *(Allocate(array) for array, _ in cells),
            guard,
            *reads,
            *(Release(a) for a, _ in cells),
        ]
        return [read.result for read in reads]

    def once(self, run: Callable[[], Sequence[Operand]], types: Sequence[Type | None]) -> Sequence[Operand]:
        """The results of uniform code that may fail, and so runs only if some lane is on."""
        if self.mask.bits is None or self.mask.first_on:
            return run()
        text = f"%any = vector.reduction <or>, %a : {self.type(BOOLEAN).text} into i1"
        return self._when(self._scalar(text, self.mask.bits), run, types)

    def one_by_one(self, run: Callable[[int], Sequence[Operand]], types: Sequence[Type | None]) -> list[Temp]:
        """The results, as vectors, of scalar code for each lane that is on."""
        bits, rows = self.mask.bits, []
        for k in range(self.width):
            if bits is None or (k == 0 and self.mask.first_on):
                rows.append(run(k))
            else:
                rows.append(self._when(self.lane(bits, k, BOOLEAN), partial(run, k), types))
        return [self.assembled([row[k] for row in rows], type) for k, type in enumerate(types)]
