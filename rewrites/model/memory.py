"""Buffers, which of them may overlap, and the elements that an access touches."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from itertools import product
from typing import NamedTuple, TypeAlias

from eggfuse.frontend.ir import Op, Type, Value
from eggfuse.model.affine import Affine, variables_of

Index: TypeAlias = tuple[Affine | None, ...]  # one expression for each dimension, where it is known

SHAPES_KEPT = 1 << 13  # by each cache that is keyed on the shape of statements
INTERNED = 1 << 16  # patterns, domains and shapes, of which a whole region's have to stay one object each


class Provenance(StrEnum):
    """Where memory comes from, which decides what else can reach it."""

    PRIVATE = "private"  # allocated here and only used in ways we understand, or a constant
    ESCAPED = "escaped"  # allocated here or `noalias`, but handed to something we do not understand
    NOALIAS = "noalias"
    ARGUMENT = "argument"
    GLOBAL = "global"
    UNKNOWN = "unknown"  # a memref that could be any escaped memory
    CALLEES = "callees"  # all that an external function can reach
    WORLD = "world"  # all that an unknown op can reach or order, as a barrier does
    EXIT = "exit"  # no memory: an op that may not return writes to it, which keeps such ops in order


_P = Provenance
_WILD = (_P.UNKNOWN, _P.CALLEES, _P.WORLD)
REACHES: Mapping[Provenance, tuple[Provenance, ...]] = {
    _P.PRIVATE: (),
    _P.NOALIAS: (_P.WORLD,),
    _P.ESCAPED: _WILD,
    _P.GLOBAL: (_P.ARGUMENT, *_WILD),
    _P.ARGUMENT: (_P.ARGUMENT, _P.GLOBAL, *_WILD),
    _P.UNKNOWN: (_P.ESCAPED, _P.ARGUMENT, _P.GLOBAL, *_WILD),
    _P.CALLEES: (_P.ESCAPED, _P.ARGUMENT, _P.GLOBAL, _P.EXIT, *_WILD),
    _P.WORLD: (_P.NOALIAS, _P.ESCAPED, _P.ARGUMENT, _P.GLOBAL, _P.EXIT, *_WILD),
    _P.EXIT: (_P.CALLEES, _P.WORLD),
}
MAY_NOT_RETURN = (_P.CALLEES, _P.WORLD, _P.EXIT)  # holds for any op that touches one of these


@dataclass(eq=False, slots=True)
class Origin:
    """One allocation, argument or global, with every view of it."""

    name: str
    provenance: Provenance
    value: Value | None = None  # None for a global, and for the memory behind calls and unknown ops
    type: Type | None = None
    allocation: Op | None = None
    users: list[Op] = field(default_factory=list)  # of an allocation: all but views, frees and `dim`
    roots: frozenset[Origin] = frozenset()  # of a memref that is carried or chosen: it is one of these


@dataclass(eq=False, slots=True)
class Buffer:
    """An array in whose coordinates accesses are compared: an origin, or a view that we cannot undo."""

    name: str
    origin: Origin
    element: Type | None
    extents: Index
    bytes: tuple[int, int] | None = None  # the part of its origin that a `memref.view` covers
    distinct: tuple[Op, int] | None = None  # which result of a `memref.distinct_objects` it comes from
    cell: bool = False  # it is ours: it holds an SSA value, a packed copy or the rows of a strip
    first: Buffer | None = None  # of a live range that was split off, the buffer that it was part of
    steady: bool = False  # its memref is defined outside the region's nests


def new_cells(name: str, element: Type | None, extents: Index) -> Buffer:
    """A private buffer that the input does not allocate."""
    return Buffer(name, Origin(name, Provenance.PRIVATE), element, extents, cell=True)


def _is_older(buffer: Buffer, other: Origin) -> bool:
    """Whether its memref already exists whenever `other` is allocated, and so is no part of it."""
    value, op = buffer.origin.value, other.allocation
    if not (op and buffer.steady and value):
        return False
    if isinstance(value.owner, Op) and value.owner.name == "memref.extract_strided_metadata":
        value = value.owner.operands[0]  # of which it is the base
    owner = value.owner
    block = owner.parent if isinstance(owner, Op) else owner
    while op and op.parent is not block:
        op = op.parent.parent
    return op is not None and (not isinstance(owner, Op) or owner.end <= op.start)


def _reaches(a: Origin, b: Origin) -> bool:
    if not (a.roots or b.roots):
        return b.provenance in REACHES[a.provenance]
    pairs = product(a.roots or (a,), b.roots or (b,))
    return any(x is y or y.provenance in REACHES[x.provenance] for x, y in pairs)


def may_overlap(a: Buffer, b: Buffer) -> bool:
    """Whether two different buffers can share memory."""
    if a.distinct and b.distinct and a.distinct[0] is b.distinct[0] and a.distinct != b.distinct:
        return False
    if a.origin is not b.origin:
        return _reaches(a.origin, b.origin) and not (_is_older(a, b.origin) or _is_older(b, a.origin))
    if (a.first or a) is (b.first or b):
        return False
    return not (a.bytes and b.bytes and (a.bytes[1] <= b.bytes[0] or b.bytes[1] <= a.bytes[0]))


@dataclass(frozen=True, eq=False, slots=True)
class Pattern:
    """The elements that one instance touches. Equal patterns are one object, made by `pattern`."""

    index: Index  # None is anywhere in that dimension
    where: tuple[Affine, ...]  # constraints, each `>= 0`, on the `e` variables and the instance
    write: bool
    certain: bool  # every one of these elements is touched
    variables: frozenset[str]


@lru_cache(INTERNED)
def pattern(index: Index, where: tuple[Affine, ...], write: bool, certain: bool) -> Pattern:
    return Pattern(index, where, write, certain and None not in index, frozenset(variables_of(index + where)))


def anywhere(rank: int, write: bool) -> Pattern:
    return pattern((None,) * rank, (), write, False)


class Access(NamedTuple):
    """A read or write by `op`. It is plain if it is nothing but that, and can be respelled or removed."""

    buffer: Buffer
    pattern: Pattern
    op: Op
    type: Type | None = None  # of the scalar or vector moved; only plain accesses have one
    memref: Value | None = None  # the view that the op names
    subscripts: tuple[Affine, ...] = ()  # on that view

    @property
    def write(self) -> bool:
        return self.pattern.write

    @property
    def plain(self) -> bool:
        return self.type is not None

    def map_expressions(self, change: Callable[[Affine], Affine]) -> Access:
        old = self.pattern
        index = tuple([e and change(e) for e in old.index])
        where = tuple(map(change, old.where))
        subscripts = tuple(map(change, self.subscripts))
        return self._replace(pattern=pattern(index, where, old.write, old.certain), subscripts=subscripts)


def size_in_bytes(type: Type | None) -> int | None:
    """How far apart elements of this type lie in a memref, if we know."""
    if type is None:
        return None
    if type.bits:
        return _power_of_two((type.bits + 7) // 8)
    element = type.element
    if type.kind == "complex" and (inner := size_in_bytes(element)):
        return 2 * inner
    if type.kind == "vector" and element and element.bits and type.shape and len(type.shape) == 1:
        return _power_of_two((element.bits * (type.shape[0] or 1) + 7) // 8)
    return None


def is_padded(element: Type | None) -> bool:
    """Whether a memref leaves bits between such elements, as for `i1` and `i24`. A vector leaves none."""
    return bool(element and element.bits and element.bits != 8 * (size_in_bytes(element) or 0))


def _power_of_two(size: int) -> int:
    return 1 << (size - 1).bit_length()
