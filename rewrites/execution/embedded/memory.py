"""The embedded engine's memory: allocations as lists of cells, and strided views of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any, Protocol

import numpy as np

from eggfuse.execution.elements import Element
from eggfuse.execution.outcome import Fault, Observed
from eggfuse.frontend.ir import Type


class Cells(Protocol):
    def __getitem__(self, position: int, /) -> Any: ...

    def __setitem__(self, position: int, value: Any, /) -> None: ...


@dataclass(eq=False, slots=True)
class Allocation:
    """Freeing one empties `cells`, so that a later access fails at no cost to the others."""

    cells: list[Any]
    element: Element
    address: int
    kind: str  # argument, heap, stack, global or constant
    dynamic: bool = False  # whether its size is known only at run time
    freed: bool = False
    reads: dict[int, tuple[int, int]] = field(default_factory=dict)  # by cell: when and where, for races
    writes: dict[int, tuple[int, int]] = field(default_factory=dict)

    def free(self) -> None:
        if self.freed or self.kind not in ("heap", "argument"):
            raise Fault("frees memory twice" if self.freed else f"frees {self.kind} memory")
        self.freed = True
        self.cells.clear()


@dataclass(frozen=True, slots=True)
class Punned:
    """Bytes seen as elements of another type."""

    bytes: list[Any]
    first: int
    element: Element

    def _cells(self, position: int) -> slice:
        start = self.first + position * self.element.size
        if start < 0 or start + self.element.size > len(self.bytes):
            raise IndexError
        return slice(start, start + self.element.size)

    def __getitem__(self, position: int) -> Any:
        parts = self.bytes[self._cells(position)]
        return (
            None
            if None in parts
            else self.element.cells(np.array(parts, np.int8).view(self.element.dtype))[0]
        )

    def __setitem__(self, position: int, value: Any) -> None:
        parts = (
            [None] * self.element.size
            if value is None
            else self.element.encode([value]).view(np.int8).tolist()
        )
        self.bytes[self._cells(position)] = parts


@dataclass(slots=True)
class View:
    """A memref. Element `k` of `cells` is the `width` cells of `allocation` from `first + k * width`."""

    allocation: Allocation
    element: Element
    cells: Cells
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    start: int = 0  # the position in `cells` of the first element
    base: int = 0  # and of what the aligned pointer points at
    first: int = 0
    width: int = 1

    @property
    def pointer(self) -> int:
        return self.allocation.address + self.first + self.base * self.element.size

    def positions(self) -> list[int]:
        """Of all elements, in row-major order."""
        positions = [self.start]
        for size, stride in zip(self.sizes, self.strides, strict=True):
            steps = [k * stride for k in range(size)]
            positions = [position + step for position in positions for step in steps]
        return positions

    def reach(self) -> tuple[int, int]:
        """The lowest and the highest position, if there is any element."""
        ends = [(size - 1) * stride for size, stride in zip(self.sizes, self.strides, strict=True)]
        return self.start + sum(min(end, 0) for end in ends), self.start + sum(max(end, 0) for end in ends)

    def overlaps(self, other: View) -> bool:
        if self.allocation is not other.allocation or 0 in self.sizes or 0 in other.sizes:
            return False
        spans = [
            (view.first + low * view.width, view.first + (high + 1) * view.width)
            for view in (self, other)
            for low, high in [view.reach()]
        ]
        return max(low for low, _ in spans) < min(high for _, high in spans)

    def restrided(self, start: int, sizes: Sequence[int], strides: Sequence[int]) -> View:
        view = replace(self, start=start, sizes=tuple(sizes), strides=tuple(strides))
        if min(sizes, default=1) > 0 and view.reach()[0] < 0:
            view.cells = _Fenced(self.cells)
        return view

    def observe(self) -> Observed:
        cells = self.cells
        return self.element.observe([cells[position] for position in self.positions()], self.sizes)


@dataclass(frozen=True, slots=True)
class _Fenced:
    """For a view that starts before its allocation, where a list would wrap around."""

    cells: Cells

    def __getitem__(self, position: int) -> Any:
        return self.cells[position if position >= 0 else 1 << 62]

    def __setitem__(self, position: int, value: Any) -> None:
        self.cells[position if position >= 0 else 1 << 62] = value


@dataclass(frozen=True, slots=True)
class _Promised:
    """One result of a `memref.distinct_objects` whose operands do overlap."""

    view: View
    users: dict[int, tuple[set[int], set[int]]]  # by cell: the results that touched it, and that wrote it

    def _note(self, position: int, writes: bool) -> None:
        first = self.view.first + position * self.view.width
        for cell in range(first, first + self.view.width):
            touched, written = self.users.setdefault(cell, (set(), set()))
            touched.add(id(self))
            if writes:
                written.add(id(self))
            if written and len(touched) > 1:
                raise Fault("reaches one element through two results of memref.distinct_objects")

    def __getitem__(self, position: int) -> Any:
        self._note(position, writes=False)
        return self.view.cells[position]

    def __setitem__(self, position: int, value: Any) -> None:
        self._note(position, writes=True)
        self.view.cells[position] = value


def promised(views: Sequence[View]) -> list[View]:
    users: dict[int, dict[int, tuple[set[int], set[int]]]] = {}
    return [replace(view, cells=_Promised(view, users.setdefault(id(view.allocation), {}))) for view in views]


def row_major(sizes: Sequence[int]) -> tuple[int, ...]:
    return tuple(prod(sizes[axis + 1 :]) for axis in range(len(sizes)))


def out_of_bounds(view: View, index: Sequence[int]) -> Fault:
    return Fault(f"accesses {list(index)}, out of the bounds {list(view.sizes)}")


def subview(
    view: View, offsets: Sequence[int], sizes: Sequence[int], steps: Sequence[int], kept: Sequence[int]
) -> View:
    start = view.start + sum(offset * stride for offset, stride in zip(offsets, view.strides, strict=True))
    return view.restrided(start, [sizes[k] for k in kept], [steps[k] * view.strides[k] for k in kept])


def cast(view: View, type: Type) -> View:
    facts = list(zip(type.shape or (), view.sizes, strict=False))
    if type.strides is not None and type.shape is not None and 0 not in view.sizes:
        facts.append((type.offset, view.start - view.base))
        strides = zip(type.strides, view.strides, view.sizes, strict=True)
        facts += [(claimed, stride) for claimed, stride, size in strides if size > 1]
    if any(claimed not in (None, actual) for claimed, actual in facts):
        raise Fault(
            f"casts a memref of shape {list(view.sizes)} and strides {list(view.strides)} to {type.text}"
        )
    return view


def collapse(view: View, groups: Sequence[Sequence[int]]) -> View:
    sizes = [prod(view.sizes[axis] for axis in group) for group in groups]
    inner = [max((axis for axis in group if view.sizes[axis] != 1), default=group[-1]) for group in groups]
    return view.restrided(view.start, sizes, [view.strides[axis] for axis in inner])


def expand(view: View, groups: Sequence[Sequence[int]], sizes: Sequence[int]) -> View:
    strides: list[int] = []
    for group, size, stride in zip(groups, view.sizes, view.strides, strict=True):
        parts = [sizes[axis] for axis in group]
        if prod(parts) != size:
            raise Fault(f"expands an extent of {size} into {parts}")
        strides += [stride * step for step in row_major(parts)]
    return view.restrided(view.start, sizes, strides or row_major(sizes))


def transpose(view: View, order: Sequence[int]) -> View:
    return view.restrided(view.start, [view.sizes[k] for k in order], [view.strides[k] for k in order])


def punned(allocation: Allocation, first: int, element: Element, sizes: Sequence[int]) -> View:
    """A row-major view of an allocation of bytes."""
    cells = Punned(allocation.cells, first, element)
    return View(allocation, element, cells, tuple(sizes), row_major(sizes), first=first, width=element.size)
