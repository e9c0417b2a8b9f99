"""The arguments of one call: their sizes, how they overlap, and seeded data."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import NamedTuple

import numpy as np

from eggfuse.execution.elements import Element, element_of, wrap
from eggfuse.execution.outcome import Array, Undecided
from eggfuse.frontend.ir import Type
from eggfuse.frontend.source import Source

DYNAMIC_OFFSET = 3
DYNAMIC_STRIDE_FACTOR = 2


class Sizes(NamedTuple):
    """The dynamic extents and the integer arguments of a call, each in order and cycled."""

    dims: tuple[int, ...] = (64,)
    ints: tuple[int, ...] = (12,)


def directives(source: Source, kind: str, start: int = 0, end: int = sys.maxsize) -> list[Sizes]:
    """The sizes on each line like `// run: dims=8,16 ints=5`, where `kind` is "run" or "time"."""
    found = []
    for line in re.compile(rf"(?m)^[ \t]*// {kind}:(.*)").finditer(source.text, start, end):
        fields = {}
        for word in line[1].split():
            if not re.fullmatch(r"dims=\d{1,18}(,\d{1,18})*|ints=-?\d{1,19}(,-?\d{1,19})*", word):
                raise source.error(line.start(1), f"expected `dims=8,16` or `ints=5`, found {word!r}")
            fields[word[:4]] = tuple(map(int, word[5:].split(",")))
        found.append(Sizes(**fields))
    return found


def span(shape: Sequence[int], strides: Sequence[int]) -> int:
    """How many elements lie from the first of a memref to its last."""
    if 0 in shape:
        return 0
    return 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))


@dataclass(frozen=True)
class Descriptor:
    """A memref, and where it lies."""

    element: Element
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0
    pool: int = 0
    pointer: int = 0  # in bytes from the start of the pool

    @staticmethod
    def of(type: Type, extents: Iterator[int]) -> Descriptor:
        """Dynamic strides leave gaps, which shows up code that takes the memref to be contiguous."""
        if type.shape is None:
            raise Undecided(f"no data of type {type.text} can be made")
        shape = tuple(next(extents) if size is None else size for size in type.shape)
        written = type.strides if type.layout and type.strides else None
        strides = [0] * len(shape)
        dense = 1
        for axis in reversed(range(len(shape))):
            stride = written[axis] if written else dense
            strides[axis] = dense * DYNAMIC_STRIDE_FACTOR if stride is None else stride
            dense = max(dense, strides[axis] * shape[axis])
        if min(*strides, type.offset or 0, 0) < 0:
            raise Undecided(f"no data of type {type.text} can be made")
        offset = DYNAMIC_OFFSET if type.offset is None else type.offset
        return Descriptor(element_of(type), shape, tuple(strides), offset)

    @property
    def span(self) -> int:
        return span(self.shape, self.strides)

    @property
    def start(self) -> int:
        return self.pointer + self.offset * self.element.size

    @property
    def end(self) -> int:
        return self.start + self.span * self.element.size


class Scalar(NamedTuple):
    element: Element
    integer: int  # a float is drawn with the rest of the data


class Overlap(NamedTuple):
    """Each of these arguments starts `shift` elements after the one before it."""

    positions: tuple[int, ...]
    shift: int


@dataclass(frozen=True)
class Call:
    arguments: tuple[Descriptor | Scalar, ...]
    overlap: Overlap | None = None
    signed: bool = False  # whether float data may be negative
    contended: bool = False  # whether other threads change shared memory at each barrier and atomic

    @staticmethod
    def of(parameters: Sequence[Type], sizes: Sizes) -> Call:
        """With each memref in a pool of its own."""
        dims, ints = cycle(sizes.dims), cycle(sizes.ints)
        return Call(
            tuple(
                replace(Descriptor.of(type, dims), pool=position)
                if type.kind == "memref"
                else Scalar(element_of(type), next(ints) if element_of(type).bits else 0)
                for position, type in enumerate(parameters)
            )
        )

    def buffers(self) -> dict[int, Descriptor]:
        return {k: argument for k, argument in enumerate(self.arguments) if isinstance(argument, Descriptor)}

    def overlapped(self, overlap: Overlap) -> Call:
        buffers = self.buffers()
        members = [buffers[position] for position in overlap.positions]
        unit = max(member.element.size for member in members)
        pointers = [k * overlap.shift * unit - member.start for k, member in enumerate(members)]
        lowest = min(pointers) // unit * unit
        arguments = list(self.arguments)
        for position, member, pointer in zip(overlap.positions, members, pointers, strict=True):
            arguments[position] = replace(member, pool=members[0].pool, pointer=pointer - lowest)
        return replace(self, arguments=tuple(arguments), overlap=overlap)

    def pool_bytes(self) -> dict[int, int]:
        sizes: dict[int, int] = {}
        for buffer in self.buffers().values():
            sizes[buffer.pool] = max(sizes.get(buffer.pool, 0), buffer.end)
        return sizes

    def data(self) -> tuple[dict[int, Array], dict[int, Array]]:
        """The bytes of each pool, and the stored form of each scalar argument."""
        random = np.random.default_rng(0)

        def draw(element: Element, count: int) -> Array:
            if element.bits:
                return element.encode(random.integers(0, 4, count))
            values = random.uniform(-1 if self.signed else 0.25, 1.25, count)
            return element.encode(values + 1j * values[::-1] if element.dtype.kind == "c" else values)

        pools = {pool: np.zeros(size, np.int8) for pool, size in self.pool_bytes().items()}
        scalars = {}
        for position, argument in enumerate(self.arguments):
            element = argument.element
            if isinstance(argument, Descriptor):
                drawn = draw(element, argument.offset + argument.span)
                pools[argument.pool][argument.pointer : argument.end] = drawn.view(np.int8)
            else:
                scalars[position] = (
                    element.encode([wrap(argument.integer, 64)]) if element.bits else draw(element, 1)
                )
        return pools, scalars
