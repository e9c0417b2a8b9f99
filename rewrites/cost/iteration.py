"""What one iteration of a loop touches, if the loops inside it are unrolled. For scalar and vector code."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol, TypeVar

from eggfuse.cost import sizes
from eggfuse.cost.target import Target
from eggfuse.model.affine import ZERO, Affine, constant, variables_of
from eggfuse.model.band import Path
from eggfuse.model.inverse import counters
from eggfuse.model.memory import Buffer, Pattern
from eggfuse.model.statement import Shape, Slot, Statement

MOST_COPIES = 128
WIDEST_SHUFFLE = 4  # in the vector code that we print, lanes that lie further apart come one by one

Location = tuple[Affine, ...]


class Unrolled(dict[str, int]):
    """The trip count of each loop of a path below some depth, by its variable."""

    @staticmethod
    def below(
        shape: Shape, path: Path, depth: int, target: Target, whole: Callable[[float], int]
    ) -> Unrolled:
        """`whole` rounds the average length of a strip."""
        inner = range(depth + 1, len(path))
        return Unrolled(
            {f"t{k}": whole(sizes.band_trips(shape.domain, path[: k + 1], target)) for k in inner}
        )

    def copies(self, names: Collection[str]) -> int:
        """Of something that varies with these variables."""
        return math.prod(count for loop, count in self.items() if loop in names)

    def each(self, expressions: Sequence[Affine]) -> Sequence[Location]:
        """Their values in each of their copies."""
        names = variables_of(expressions)
        return _each(tuple(expressions), tuple([item for item in self.items() if item[0] in names]))


@lru_cache(1 << 12)
def _each(expressions: Location, trips: tuple[tuple[str, int], ...]) -> Sequence[Location]:
    points = itertools.product(*([(loop, constant(k)) for k in range(count)] for loop, count in trips))
    copies = map(dict, itertools.islice(points, MOST_COPIES))
    return [tuple([e.substitute(copy) for e in expressions]) for copy in copies]


class Located(NamedTuple):
    """An access of a statement."""

    position: int  # of its slot
    slot: Slot
    pattern: Pattern
    subscripts: Location  # the likely ones, in terms of the loops' variables

    def stride(self, name: str, target: Target) -> float:
        """In elements, from one value of a loop's variable to the next. Infinite if it is irregular."""
        _, slot, pattern, index = self
        if slot.sparse and target.vectors and name in variables_of(index):
            return math.inf
        steps = zip(index, sizes.strides(slot, target), strict=True)
        if target.vectors and None not in pattern.index and any(name in e.divided() for e in index):
            # A reshape divides a counter among several subscripts, which may add up to one address again.
            address = sum((e * int(step) for e, step in steps), ZERO)
            return math.inf if name in address.divided() else abs(address.coefficient(name))
        for subscript, known in zip(index, pattern.index, strict=True):
            if name in (subscript.divided() if known else subscript.variables()):
                return math.inf
        return abs(sum(e.coefficient(name) * step for e, step in steps))


def located(shape: Shape, path: Path) -> list[Located]:
    placed = counters(shape.domain, path)
    return [
        Located(k, slot, p, tuple([e.substitute(placed) for e in sizes.likely_index(shape.domain, p)]))
        for k, slot in enumerate(shape.slots)
        for p in slot.patterns
    ]


def widest_element(shape: Shape) -> int:
    """In bytes."""
    return max((slot.element_bytes for slot in shape.slots), default=4)


def shuffled(whole: float, stride: float, sharing: float, target: Target) -> float:
    """The cycles for a vector with gaps, which up to `sharing` accesses fill. One without takes `whole`."""
    return whole * max(stride / sharing, 1) + target.shuffle * stride / 2


class Touch(Protocol):
    @property
    def slot(self) -> int: ...
    @property
    def write(self) -> bool: ...
    @property
    def location(self) -> Location: ...


T = TypeVar("T", bound=Touch)


def not_reused(
    touches: Iterable[tuple[Statement, Iterable[T]]], in_registers: Collection[Buffer]
) -> Iterator[tuple[Buffer, T, bool]]:
    """The loads and stores that remain when values are reused. The flag marks a store of what was loaded."""
    written: dict[tuple[Buffer, Location], bool] = {}
    for statement, own in touches:
        for touch in own:
            buffer = statement.buffers[touch.slot]
            before = written.get((buffer, touch.location))
            if buffer not in in_registers and (before is None or (touch.write and not before)):
                written[buffer, touch.location] = touch.write
                yield buffer, touch, before is not None
