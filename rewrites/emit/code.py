"""Loops, guards, loads and stores: what a schedule is lowered to before it is printed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import UnionType
from typing import NamedTuple, TypeAlias

from eggfuse.frontend.ir import LoopForm, Op, Type, Value
from eggfuse.model.affine import ZERO, Affine, tightened
from eggfuse.model.bounds import Range
from eggfuse.model.memory import Buffer, Origin, Provenance, new_cells
from eggfuse.model.statement import PARALLEL, Attributes

UNKNOWN_REACH = -1
ANYWHERE = Buffer("", Origin("", Provenance.UNKNOWN), None, ())  # the storage of a place that is not followed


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
PlaceKey: TypeAlias = tuple[tuple[Affine, ...], Type, tuple[int, ...] | None, Operand | None]


class Place(NamedTuple):
    storage: Buffer | Array
    element: tuple[Affine, ...]  # in the storage, for comparing places
    type: Type
    memref: Operand | Array
    subscripts: tuple[Affine, ...]  # on the memref
    view: Type | None = None  # the memref's type, unless it is an array
    op: Op | None = None  # the load, store or copy that it comes from
    operands: tuple[Operand, ...] | None = None  # the subscripts as the input computes them
    reach: tuple[int, ...] | None = None  # of a vector that we made: from its first element to its last
    merged: int = 0  # so many of the memref's last dimensions have one subscript together
    mask: Operand | None = None  # the lanes that are accessed; a load gives anything in the others
    lane: Place | None = None  # of a vector whose elements are not side by side: the place of any one
    combiner: Op | None = None  # of a total whose steps may run in any order

    @property
    def key(self) -> PlaceKey:
        """Equal for accesses to the same elements of one storage."""
        return self.element, self.type, self.reach, self.mask

    @property
    def width(self) -> int:
        return max((lanes or 1 for lanes in self.type.shape or ()), default=1)

    def _reach(self) -> tuple[int, ...]:
        """A vector of the input may lie along any dimension of the storage."""
        return (self.width - 1,) * len(self.element) if self.reach is None else self.reach

    def is_apart_from(self, other: Place) -> bool:
        """Whether the two certainly share no element of their storage."""
        if self.storage is not other.storage or (self.type != other.type and not (self.reach or other.reach)):
            return False
        if self.lane and other.lane and (self.reach, self.type) == (other.reach, other.type):
            steps = zip(self.element, other.element, self._reach(), strict=True)
            if any(
                a.terms == b.terms and (a - b).constant % (n // (self.width - 1)) for a, b, n in steps if n
            ):
                return True  # each lies in the gaps of the other
        spans = zip(self.element, self._reach(), other.element, other._reach(), strict=True)
        known = (span for span in spans if UNKNOWN_REACH not in span[1::2])
        return any(a.terms == b.terms and not -m <= a.constant - b.constant <= n for a, m, b, n in known)


class Read(NamedTuple):
    result: Temp
    place: Place


class Write(NamedTuple):
    value: Operand
    place: Place


class Fetch(NamedTuple):
    """A hint that `place` will be wanted so much further along a dimension, or else at its end."""

    place: Place
    dimension: int
    ahead: int


class Assign(NamedTuple):
    target: Temp | Variable
    source: Operand | Variable


class Compute(NamedTuple):
    """Ops of the input, with their values replaced."""

    ops: Sequence[Op]
    inputs: Mapping[Value, Operand]
    results: Mapping[Value, Temp]
    pure: bool
    text: str | None = None  # of an op that is not the input's


class Bind(NamedTuple):
    """From here on, expressions can name an index value as a variable."""

    variable: str
    source: Operand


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

    def runs_if(self) -> list[Affine]:
        """The constraints, each `>= 0`, under which it has an iteration."""
        spans = (last - first for d in self.dimensions for first in d.range.lower for last in d.range.upper)
        return [tightened(span) for span in spans if span.terms or span.constant < 0]


@dataclass(eq=False, slots=True)
class If:
    constraints: Sequence[Affine]  # each `>= 0`
    body: list[Instruction]
    condition: Operand | None = None  # an `i1` that is tested in their place


Instruction: TypeAlias = (
    Read | Write | Fetch | Assign | Compute | Bind | Reduce | Export | Allocate | Release | For | If
)


def walk(code: Iterable[Instruction]) -> Iterator[Instruction]:
    for instruction in code:
        yield instruction
        if isinstance(instruction, For | If):
            yield from walk(instruction.body)


def new_cell(name: str, type: Type) -> tuple[Array, Place]:
    """An array of one element, which `scalarize` makes a variable."""
    array = Array(new_cells(name, type, ()), ())
    return array, Place(array, (), type, array, ())


def used_by(step: Instruction) -> Sequence[object]:
    """The operands of the step itself, without those in its body. Loop bounds and guards name none."""
    if isinstance(step, Compute):
        return list(step.inputs.values())
    if isinstance(step, Read | Write):
        place, value = step.place, step.value if isinstance(step, Write) else None
        return value, place.memref, place.mask, *(place.operands or place.subscripts)
    if isinstance(step, Assign | Bind | Export):
        return [step.source]
    if isinstance(step, Reduce):
        return [step.value]
    return [step.condition] if isinstance(step, If) else ()


def defined_by(step: Instruction) -> Sequence[object]:
    if isinstance(step, Compute):
        return list(step.results.values())
    return step[:1] if isinstance(step, Read | Assign | Bind | Allocate) else ()


def has_other_effects(step: Instruction) -> bool:
    """Whether it may touch memory that no place of it stands for."""
    if isinstance(step, Read | Write):
        return step.place.storage is ANYWHERE
    return isinstance(step, Reduce) or (isinstance(step, Compute) and not step.pure)


def carried_by(step: For | If) -> list[Variable]:
    """The variables whose values it passes on."""
    updates = (inner for inner in walk(step.body) if isinstance(inner, Assign | Reduce))
    targets = dict.fromkeys(inner.total if isinstance(inner, Reduce) else inner.target for inner in updates)
    return [target for target in targets if isinstance(target, Variable) and step not in target.home]


def count(code: Iterable[Instruction], kind: type | UnionType) -> int:
    return sum(isinstance(instruction, kind) for instruction in walk(code))
