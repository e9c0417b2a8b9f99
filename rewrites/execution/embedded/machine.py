"""The state of one run on the embedded engine, and the operations that translated code asks of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from math import prod
from typing import Any

from eggfuse.execution import literals
from eggfuse.execution.elements import Element, element_of
from eggfuse.execution.embedded import memory
from eggfuse.execution.embedded.memory import Allocation, View
from eggfuse.execution.embedded.races import Races
from eggfuse.execution.inputs import Descriptor
from eggfuse.execution.outcome import Exit, Fault, Observed, OverBudget, Undecided
from eggfuse.execution.program import Program
from eggfuse.execution.usage import Usage
from eggfuse.frontend.ir import Type

FIRST_ADDRESS, ALIGNMENT = 0x7F00_0000_0000, 64
CELLS_PER_STEP = 2  # so that the budget bounds memory as well
MOST_HANDOVERS = 64  # each takes as long as the shared memory is large
WORKGROUP_SPACES = ("#gpu.address_space<workgroup>", "3")
EXITS = ("exit", "_exit", "_Exit", "quick_exit", "abort")  # of the C library


class Machine:
    def __init__(self, program: Program, budget: int, function: Callable[[str, bool], Any]) -> None:
        self.program, self.budget, self.function = program, budget, function
        self.steps = 0
        self.races = Races()
        self.address = FIRST_ADDRESS
        self.globals: dict[str, View] = {}
        self.promise_broken = False
        self.usage = Usage()
        self.frames: dict[str, int] = {}  # for each running function, how large the stack was when it began
        self.shared: dict[str, View] = {}  # what other threads can reach
        self.handovers = 0  # how many more barriers and atomics let other threads have a turn
        self.seen: dict[str, Observed] = {}  # by those threads

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self.budget:
            raise OverBudget(f"it takes over {self.budget:,} steps")

    def call(self, symbol: str, *arguments: Any) -> Any:
        if symbol in EXITS and not self.program.body(symbol):
            raise Exit(f"exits with status {arguments[0]}" if arguments else "aborts")
        usage, frames, stack = self.usage, self.frames, self.usage.stack
        usage.recursive = max(usage.recursive, stack - frames.get(symbol, stack))
        self.frames = frames | {symbol: stack}
        results = self.function(symbol, bool(self.races.running))(self, *arguments)
        self.frames, usage.stack = frames, stack
        return results

    def synchronize(self) -> None:
        """At a barrier or an atomic. Other threads look at shared memory, and then move its values about."""
        self.races.synchronize()
        if self.races.running or not self.handovers:
            return
        self.handovers -= 1
        live = {name: view for name, view in sorted(self.shared.items()) if not view.allocation.freed}
        for name, view in live.items():
            self.spend(prod(view.sizes))
            self.seen[f"{name}, as synchronization {MOST_HANDOVERS - self.handovers} finds it,"] = (
                view.observe()
            )
            written = [position for position in view.positions() if view.cells[position] is not None]
            values = [view.cells[position] for position in written]
            for position, value in zip(written, values[1:] + values[:1], strict=True):
                view.cells[position] = value

    def place(self, cells: list[Any], element: Element, kind: str, dynamic: bool = False) -> Allocation:
        allocation = Allocation(cells, element, self.address, kind, dynamic)
        self.usage.add(kind, len(cells) * element.size, dynamic)
        self.address += (len(cells) * element.size // ALIGNMENT + 1) * ALIGNMENT
        return allocation

    def allocate(self, type: Type, extents: Sequence[int], kind: str) -> View:
        if min(extents, default=0) < 0:
            raise Fault(f"allocates with the negative extent {min(extents)}")
        buffer = Descriptor.of(type, iter(extents))
        self.spend((buffer.offset + buffer.span) // CELLS_PER_STEP)
        allocation = self.place([None] * (buffer.offset + buffer.span), buffer.element, kind, bool(extents))
        view = View(allocation, buffer.element, allocation.cells, buffer.shape, buffer.strides, buffer.offset)
        if kind == "heap" and type.space in WORKGROUP_SPACES and self.handovers:
            self.shared[f"workgroup buffer {sum(name.startswith('work') for name in self.shared)}"] = view
        return view

    def free(self, allocation: Allocation) -> None:
        if allocation.kind == "heap":
            self.usage.add("heap", -len(allocation.cells) * allocation.element.size, allocation.dynamic)
        allocation.free()

    def get_global(self, symbol: str) -> View:
        if symbol not in self.globals:
            form = self.program.globals.get(symbol)
            if form is None or form.initializer is None:
                raise Undecided(f"the global @{symbol} has no value here")
            view = self.globals[symbol] = self.allocate(
                form.type, (), "constant" if form.constant else "global"
            )
            literal = self.program.module.source.text[slice(*form.initializer)]
            if literal != "uninitialized":
                cells = view.allocation.cells
                cells[:] = literals.values(literal, element_of(form.type), len(cells), self.program.resources)
        return self.globals[symbol]

    def distinct(self, *views: View) -> Sequence[View]:
        if not any(left.overlaps(right) for left, right in combinations(views, 2)):
            return views
        self.promise_broken = True
        return memory.promised(views)

    def fill(self, view: View, value: Any, site: int) -> None:
        self.spend(prod(view.sizes))
        for position in view.positions():
            self.races.write(view, position, value, site)

    def copy(self, source: View, target: View, site: int) -> None:
        if source.sizes != target.sizes:
            raise Fault(f"copies a memref of shape {list(source.sizes)} to one of shape {list(target.sizes)}")
        self.spend(2 * prod(source.sizes))
        reads, writes = source.positions(), target.positions()
        if source.overlaps(target) and (
            source.width != target.width or _in_flight(source, reads, target, writes)
        ):
            raise Fault("copies between memrefs that overlap")
        for read, write in zip(reads, writes, strict=True):
            self.races.write(target, write, self.races.read(source, read, site), site)

    def gather(self, view: View, positions: Iterable[int | None], others: Iterable[Any], site: int) -> Any:
        """The lanes that have no position come from `others`."""
        read = self.races.read
        lanes = zip(positions, others, strict=False)
        return tuple(other if position is None else read(view, position, site) for position, other in lanes)

    def scatter(self, view: View, positions: Iterable[int | None], vector: Iterable[Any], site: int) -> None:
        for position, value in zip(positions, vector, strict=True):
            if position is not None:
                self.races.write(view, position, value, site)


def _in_flight(source: View, reads: Sequence[int], target: View, writes: Sequence[int]) -> bool:
    """Whether the result of a copy depends on its order, which MLIR leaves open."""
    read = [source.first + position * source.width for position in reads]
    written = [target.first + position * target.width for position in writes]
    return read != written and not set(read).isdisjoint(written)
