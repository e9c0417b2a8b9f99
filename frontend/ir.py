"""The parsed form of an MLIR file.

Every op keeps its place in the source, so whatever is not rewritten can be copied through. Ops whose
syntax the frontend knows also carry a `form`, which is the same for the pretty and the generic spelling.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from eggfuse.frontend.source import Source


@dataclass(frozen=True, slots=True)
class Type:
    """A type with aliases resolved. Only memrefs, vectors and complex numbers are taken apart."""

    text: str  # valid MLIR; equal types have equal text
    kind: str = "other"  # index, integer, float, complex, vector, memref, tensor or other
    bits: int | None = None  # of an index, integer or float
    element: Type | None = None
    shape: tuple[int | None, ...] | None = None  # None if unranked or scalable; a None extent is `?`
    layout: str = ""  # as written; empty for the identity layout
    strides: tuple[int | None, ...] | None = None  # of a memref with an identity or a strided layout
    offset: int | None = 0
    space: str = ""  # empty for the default memory space


class Dim(NamedTuple):
    """The operand at this position of an `Application`, be it a dimension or a symbol."""

    position: int


class Binary(NamedTuple):
    operator: str  # +, *, floordiv, ceildiv or mod; `a - b` is `a + b * -1`
    left: Expr
    right: Expr


Expr: TypeAlias = int | Dim | Binary


class Application(NamedTuple):
    """Affine expressions applied to values. A plain list of indices is the identity map."""

    results: tuple[Expr, ...]
    operands: tuple[Value, ...]
    symbols: int = 0  # how many of the last operands an affine op takes as symbols


class Range(NamedTuple):
    """One dimension of a loop: from the largest `lower` to below the smallest `upper`."""

    index: Value  # type: ignore[assignment]  # hides tuple.index
    lower: Application
    upper: Application
    step: int | Value


class LoopForm(NamedTuple):
    """`affine.for`, `affine.parallel`, `scf.for`, `scf.parallel` and `scf.forall`."""

    ranges: tuple[Range, ...]
    inits: tuple[Value, ...] = ()  # of `iter_args`, `init` or `shared_outs`
    carried: tuple[Value, ...] = ()  # the block arguments that receive them
    reductions: tuple[str, ...] = ()  # of an `affine.parallel`, such as "addf"
    unsigned: bool = False
    numbered: bool = False  # the text gives `reductions` as numbers, which differ between versions of MLIR


class AccessForm(NamedTuple):
    """Scalar, vector, masked and transfer loads and stores on a memref."""

    memref: Value
    index: Application  # type: ignore[assignment]  # hides tuple.index
    type: Type  # of the value loaded or stored
    stored: Value | None = None
    mask: Value | None = None
    padding: Value | None = None  # also the pass-through of a masked load
    permutation: tuple[int | None, ...] | None = None  # of a transfer: each vector dimension's memref one
    in_bounds: tuple[bool, ...] = ()


class ConditionForm(NamedTuple):
    """`affine.if`: every result is at least zero, or exactly zero where `equalities` says so."""

    constraints: Application
    equalities: tuple[bool, ...]


class ConstantForm(NamedTuple):
    """`arith.constant`, `index.constant` and `vector.constant_mask`."""

    value: int | float | tuple[int, ...] | None  # a tuple for a mask; None if it is not a scalar
    literal: str  # without its type, such as `dense<1.0>`


class CompareForm(NamedTuple):
    """`arith.cmpi`, `arith.cmpf` and `index.cmp`."""

    predicate: str


class SliceForm(NamedTuple):
    """`memref.subview`, `memref.reinterpret_cast` (one offset) and `memref.view` (one offset, no strides)."""

    offsets: tuple[int | Value, ...]
    sizes: tuple[int | Value, ...]
    strides: tuple[int | Value, ...]


class ReshapeForm(NamedTuple):
    """`memref.collapse_shape`, and `memref.expand_shape` with the sizes of its result."""

    groups: tuple[tuple[int, ...], ...]
    sizes: tuple[int | Value, ...] = ()


class TransposeForm(NamedTuple):
    """`memref.transpose`: dimension `k` of the result is dimension `order[k]` of the source."""

    order: tuple[int, ...]


class SymbolForm(NamedTuple):
    """`func.call` and `memref.get_global`."""

    symbol: str  # without the `@` and quotes


class FunctionForm(NamedTuple):
    """`func.func`, `gpu.func` and bare `func`. A declaration has no blocks."""

    symbol: str
    public: bool
    parameters: tuple[Type, ...]
    results: tuple[Type, ...]
    noalias: tuple[bool, ...]


class GlobalForm(NamedTuple):
    """`memref.global`."""

    symbol: str
    type: Type
    constant: bool
    initializer: tuple[int, int] | None  # where its literal is in the source


class StructuredForm(NamedTuple):
    """A `linalg` op with `ins` and `outs`."""

    inputs: tuple[Value, ...]
    outputs: tuple[Value, ...]


Form: TypeAlias = (
    LoopForm
    | AccessForm
    | Application  # affine.apply, affine.min and affine.max
    | ConditionForm
    | ConstantForm
    | CompareForm
    | SliceForm
    | ReshapeForm
    | TransposeForm
    | SymbolForm
    | FunctionForm
    | GlobalForm
    | StructuredForm
)


@dataclass(eq=False, slots=True)
class Value:
    name: str  # as a use spells it: `%x`, or `%x#1` for one of several results
    owner: Op | Block = field(repr=False)
    type: Type | None = None  # None where custom syntax hides it and no use states it
    users: list[Op] = field(default_factory=list, repr=False)


@dataclass(eq=False, slots=True)
class Op:
    name: str  # with its dialect: `return` is `func.return`
    parent: Block = field(repr=False)
    start: int  # of the first result's name, or else of the op's
    end: int  # past the trailing location
    operands: list[Value]  # in source order, without those used only inside regions
    results: list[Value]
    regions: list[list[Block]] = field(repr=False)
    attributes: Mapping[str, str]  # those that `form` does not hold; a unit attribute's value is ""
    location: str = ""  # what stands inside `loc(...)`
    form: Form | None = None
    text: str = ""  # only of an op that is not in the source

    def blocks(self) -> Iterator[Block]:
        for region in self.regions:
            yield from region

    def walk(self) -> Iterator[Op]:
        """This op and all the ops inside it, in source order."""
        pending = [self]
        while pending:
            op = pending.pop()
            yield op
            if op.regions:
                pending.extend(reversed([inner for block in op.blocks() for inner in block.ops]))


@dataclass(eq=False, slots=True)
class Block:
    parent: Op | None = field(repr=False)  # None for the top level of a file
    arguments: list[Value] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list, repr=False)  # an implicit terminator is not among them
    label: str = ""


@dataclass(eq=False, slots=True)
class Module:
    source: Source
    body: Block
    aliases: dict[str, str]  # from `#map` or `!type` to the text that it stands for

    def walk(self) -> Iterator[Op]:
        for op in self.body.ops:
            yield from op.walk()


def ancestors(op: Op) -> Iterator[Op]:
    while (parent := op.parent.parent) is not None:
        yield parent
        op = parent


def function_around(op: Op) -> Op | None:
    return next((outer for outer in ancestors(op) if isinstance(outer.form, FunctionForm)), None)


def home(value: Value) -> Block:
    return value.owner if isinstance(value.owner, Block) else value.owner.parent


def integer_of(value: Value) -> int | None:
    """If a constant op defines it as one."""
    form = value.owner.form if isinstance(value.owner, Op) else None
    return form.value if isinstance(form, ConstantForm) and isinstance(form.value, int) else None
