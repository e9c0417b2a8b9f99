"""Loops, guards, loads and stores: what a schedule is lowered to before it is printed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import UnionType
from typing import NamedTuple, TypeAlias

from eggfuse.frontend.ir import LoopForm, Op, Type, Value
from eggfuse.model.affine import ZERO, Affine
from eggfuse.model.bounds import Range
from eggfuse.model.memory import Buffer
from eggfuse.model.statement import PARALLEL, Attributes


class Unprintable(Exception):
    """The plan is right, but valid MLIR cannot say it here."""


class Misprint(Exception):
    """The printed text is invalid, or does not do what the lowered code says. It is always a bug."""


@dataclass(eq=False, slots=True)
class Temp:
    """An SSA value that has no name yet."""

    hint: str


@dataclass(eq=False, slots=True)
class Variable:
    """A register. Printing turns it into SSA values, which loops and guards carry where they have to."""

    hint: str
    type: Type
    home: Sequence[For | If]  # the loops and guards that its value never has to leave


@dataclass(eq=False, slots=True)
class Array:
    """New storage for a buffer."""

    buffer: Buffer
    extents: tuple[Affine, ...]


class Literal(NamedTuple):
    """A constant that is not an index."""

    text: str | None  # None is poison
    type: Type


def unset(type: Type) -> Literal:
    """What a variable holds if the input reads it before it writes it."""
    scalar = type.element if type.kind == "vector" and type.element else type
    text = {"float": "0.0", "integer": "0", "index": "0"}.get(scalar.kind)
    if text is None or scalar.text.startswith(("si", "ui")):
        return Literal(None, type)
    return Literal(text if scalar is type else f"dense<{text}>", type)


Operand: TypeAlias = Temp | Value | Affine
PlaceKey: TypeAlias = tuple[tuple[Affine, ...], Type]


class Place(NamedTuple):
    storage: Buffer | Array
    element: tuple[Affine, ...]  # in the storage, for comparing places
    type: Type
    memref: Operand | Array
    subscripts: tuple[Affine, ...]  # on the memref
    view: Type | None = None  # the memref's type, unless it is an array
    op: Op | None = None  # the load, store or copy that it comes from
    operands: tuple[Operand, ...] | None = None  # the subscripts as the input computes them

    @property
    def key(self) -> PlaceKey:
        """Equal for accesses to the same elements of one storage."""
        return self.element, self.type

    def is_apart_from(self, other: Place) -> bool:
        """Whether the two certainly share no element of their storage."""
        if self.type != other.type or self.storage is not other.storage:
            return False
        widest = max((lanes or 1 for lanes in self.type.shape or ()), default=1)
        pairs = zip(self.element, other.element, strict=True)
        return any(a.terms == b.terms and abs(a.constant - b.constant) >= widest for a, b in pairs)


class Read(NamedTuple):
    result: Temp
    place: Place


class Write(NamedTuple):
    value: Operand
    place: Place


class Assign(NamedTuple):
    target: Temp | Variable
    source: Operand | Variable


class Compute(NamedTuple):
    """Ops of the input, with their values replaced."""

    ops: Sequence[Op]
    inputs: Mapping[Value, Operand]
    results: Mapping[Value, Temp]
    pure: bool


class Reduce(NamedTuple):
    """Contributes to a result of the parallel loop right around it."""

    value: Operand
    total: Place | Variable
    terminator: Op
    position: int

    @property
    def kind(self) -> str:
        """Of a reduction of `affine.parallel`, such as "addf"."""
        loop = self.terminator.parent.parent
        assert loop is not None and isinstance(loop.form, LoopForm)
        return loop.form.reductions[self.position]


class Export(NamedTuple):
    """From here on, `source` stands for a value that a rewritten op of the region defined."""

    value: Value
    source: Operand


class Allocate(NamedTuple):
    array: Array


class Release(NamedTuple):
    array: Array


class Dimension(NamedTuple):
    """The printed index is `start + step * counter`, and `range` is the counter's."""

    counter: str
    name: str
    range: Range
    start: Affine = ZERO
    step: int = 1
    stride: Affine | None = None


@dataclass(eq=False, slots=True)
class For:
    kind: str
    dimensions: list[Dimension]
    body: list[Instruction]
    attributes: Attributes = ()
    origins: list[Op] = field(default_factory=list)  # the loops of the input that it stands for
    vector: bool = False  # its iterations are independent, and are to run as the lanes of vectors

    @property
    def parallel(self) -> bool:
        return self.kind in PARALLEL


@dataclass(eq=False, slots=True)
class If:
    constraints: Sequence[Affine]  # each `>= 0`
    body: list[Instruction]


Instruction: TypeAlias = Read | Write | Assign | Compute | Reduce | Export | Allocate | Release | For | If


def walk(code: Iterable[Instruction]) -> Iterator[Instruction]:
    for instruction in code:
        yield instruction
        if isinstance(instruction, For | If):
            yield from walk(instruction.body)


def carried_by(step: For | If) -> list[Variable]:
    """The variables whose values it passes on."""
    updates = (inner for inner in walk(step.body) if isinstance(inner, Assign | Reduce))
    targets = dict.fromkeys(inner.total if isinstance(inner, Reduce) else inner.target for inner in updates)
    return [target for target in targets if isinstance(target, Variable) and step not in target.home]


def count(code: Iterable[Instruction], kind: type | UnionType) -> int:
    return sum(isinstance(instruction, kind) for instruction in walk(code))
