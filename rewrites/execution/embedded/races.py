"""Finding races while parallel loops run in order.

Each iteration of a parallel loop starts a new moment. An earlier access may run at the same time as the
present one if its moment lies in an earlier iteration of a loop that is still running. As in the SP-bags
algorithm, one read and one write per cell are enough to find a race if there is any.

Atomics and barriers order what stands around them, as a lock does. So two accesses do not race if the
iteration of the earlier one synchronizes after it, and that of the later one before it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from eggfuse.execution.embedded.memory import View

T = TypeVar("T")


class Race(NamedTuple):
    write: int  # offsets in the source
    other: int


class Races:
    def __init__(self) -> None:
        self.now = 0
        self.running: list[range] = []  # per loop, outermost first: the moments of past iterations
        self.released: set[int] = set()  # the moments after which their iteration synchronized
        self.acquired = 0  # the moment that the last synchronization began
        self.first: Race | None = None

    def iterate(self, iterations: Iterable[T]) -> Iterator[T]:
        start = self.now + 1
        self.running.append(range(0))
        for iteration in iterations:
            self.now += 1
            self.running[-1] = range(start, self.now)
            yield iteration
        self.running.pop()

    def synchronize(self) -> None:
        if self.running:
            self.released.update(range(max(self.running[-1].stop, self.acquired), self.now + 1))
            self.acquired = self.now = self.now + 1

    def _concurrent(self, moment: int) -> bool:
        for past in self.running:
            if moment < past.stop:
                return moment >= past.start and not (self.acquired >= past.stop and moment in self.released)
        return False

    def read(self, view: View, position: int, site: int) -> Any:
        if self.running and not self.first:
            allocation, first = view.allocation, view.first + position * view.width
            for cell in range(first, first + view.width):
                if (write := allocation.writes.get(cell)) and self._concurrent(write[0]):
                    self.first = Race(write[1], site)
                if not ((read := allocation.reads.get(cell)) and self._concurrent(read[0])):
                    allocation.reads[cell] = self.now, site
        return view.cells[position]

    def write(self, view: View, position: int, value: Any, site: int) -> None:
        if self.running and not self.first:
            allocation, first = view.allocation, view.first + position * view.width
            for cell in range(first, first + view.width):
                for earlier in (allocation.reads.get(cell), allocation.writes.get(cell)):
                    if earlier and self._concurrent(earlier[0]):
                        self.first = Race(site, earlier[1])
                allocation.writes[cell] = self.now, site
        view.cells[position] = value
