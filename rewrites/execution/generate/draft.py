"""A random program in the making: its text so far, and the buffers and loops that are in scope.

A program is made for a fixed number of runs, which its `// run:` lines list. Every extent knows its value
in each of them, so whether an access is in bounds is a matter of comparing numbers.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import prod
from random import Random
from typing import NamedTuple, TypeVar

T = TypeVar("T")

LARGEST = (1 << 63) - 1
# The index arguments that a program may use, each with its value in each run.
INTEGERS = {
    "%k": (2, 1, 3, 1),
    "%depth": (1, 0, 0, 2),
    "%begin": (-LARGEST - 1, 1, -LARGEST, LARGEST),
    "%end": (LARGEST, 3, LARGEST - 1, -LARGEST - 1),
}
RUNS = range(4)
RECURSIVE_CALL = "func.call @kernel(...)"  # its operands are known only when the program is complete
ELEMENT_BYTES = {"f32": 4, "f64": 8, "i32": 4}


class Extent(NamedTuple):
    """`symbol + plus`, or just `plus`."""

    plus: int
    symbol: str = ""
    symbol_values: tuple[int, ...] = (0,) * len(RUNS)

    def at(self, run: int) -> int:
        return self.symbol_values[run] + self.plus

    def shifted(self, by: int) -> Extent:
        return self._replace(plus=self.plus + by)

    def covers(self, other: Extent) -> bool:
        return all(self.at(run) >= other.at(run) for run in RUNS)

    @property
    def static(self) -> int | None:
        return None if self.symbol else self.plus


class Loop(NamedTuple):
    """One induction variable, which stays in `lower <= index < upper`."""

    name: str
    lower: int
    upper: Extent
    affine: bool
    parallel: bool


@dataclass(eq=False)
class Root:
    """An allocation, which all its views share."""

    kind: str  # argument, constant, global, heap, stack or arena
    depth: int = 0  # how many loops enclose it
    claim: object = None  # how the enclosing parallel loops use it so far
    unread: bool = False  # since it was last written


def dense_strides(sizes: Sequence[int | None]) -> tuple[int | None, ...]:
    tails = [sizes[axis + 1 :] for axis in range(len(sizes))]
    return tuple(None if None in tail else prod(size or 0 for size in tail) for tail in tails)


def spell(number: int | None) -> str:
    return "?" if number is None else str(number)


@dataclass(frozen=True)
class Memref:
    name: str
    shape: tuple[Extent, ...]
    element: str
    root: Root
    layout: tuple[tuple[int | None, ...], int | None] | None = None  # strides and offset
    erased: bool = False  # whether the type hides the static extents
    space: str = ""

    @property
    def sizes(self) -> tuple[int | None, ...]:
        return tuple(None if self.erased else extent.static for extent in self.shape)

    @property
    def strides(self) -> tuple[int | None, ...]:
        return self.layout[0] if self.layout else dense_strides(self.sizes)

    @property
    def offset(self) -> int | None:
        return self.layout[1] if self.layout else 0

    @property
    def type(self) -> str:
        layout = f", strided<[{', '.join(map(spell, self.strides))}], offset: {spell(self.offset)}>"
        shape = "".join(f"{spell(size)}x" for size in self.sizes)
        return (
            f"memref<{shape}{self.element}{layout if self.layout else ''}{self.space and ', '}{self.space}>"
        )


@dataclass
class Draft:
    random: Random
    size: int
    large: bool
    oddity: float  # scales the chance of everything unusual
    element: str
    prefix: str  # of the names of values
    parameters: list[str] = field(default_factory=list)
    dynamic_extents: list[Extent] = field(default_factory=list)  # of the parameters, in order
    preamble: list[str] = field(default_factory=list)  # private functions and globals
    prologue: dict[str, str] = field(default_factory=dict)  # from an op to its result
    lines: list[str] = field(default_factory=list)
    memrefs: list[Memref] = field(default_factory=list)  # every element of these is initialised
    owned: list[Memref] = field(default_factory=list)  # heap allocations that are yet to be freed
    scalars: list[str] = field(default_factory=list)
    loops: list[Loop] = field(default_factory=list)
    arena_bytes: int = 0
    names: int = 0
    blocks: int = 0  # after the first; a use may then stand before its definition, so no name is reused
    depth: int = 1

    def chance(self, probability: float) -> bool:
        """A generator that shrinks towards zero makes this false."""
        return self.random.random() > 1 - probability

    def unusual(self, probability: float) -> bool:
        return self.chance(probability * self.oddity)

    def weighted(self, weights: Mapping[T, float]) -> T:
        options = [option for option, weight in weights.items() if weight > 0]
        return self.random.choices(options, [weights[option] for option in options])[0]

    def fresh(self) -> str:
        self.names += 1
        return f"%{self.prefix}{self.names - 1}"

    def emit(self, line: str) -> None:
        self.lines.append("  " * self.depth + line)

    def declare(self, function: str) -> None:
        if function not in self.preamble:
            self.preamble.append(function)

    def define(self, op: str) -> str:
        name = self.fresh()
        self.emit(f"{name} = {op}" + (f' loc("model.py":{self.names}:1)' if self.unusual(0.02) else ""))
        return name

    def hoist(self, op: str, stem: str) -> str:
        """Define at the top of the function, where the result is a valid affine symbol."""
        return self.prologue.setdefault(op, f"%{stem}{len(self.prologue)}")

    def index(self, number: int) -> str:
        return self.prologue.setdefault(f"arith.constant {number} : index", f"%c{number}".replace("-", "m"))

    def value_of(self, extent: Extent) -> str:
        if not extent.symbol:
            return self.index(extent.plus)
        if not extent.plus:
            return extent.symbol
        if self.chance(0.5):
            return self.define(f"affine.apply affine_map<()[s0] -> (s0 + {extent.plus})>()[{extent.symbol}]")
        return self.define(f"arith.addi {extent.symbol}, {self.index(extent.plus)} : index")

    def literal(self) -> str:
        return self.random.choice(("1", "2", "-3") if self.element == "i32" else ("0.5", "1.25", "-0.3"))

    def constant(self) -> str:
        return self.hoist(f"arith.constant {self.literal()} : {self.element}", "cst_")

    def live_runs(self) -> list[int]:
        """Those in which the current place may be reached."""
        return [run for run in RUNS if all(loop.lower < loop.upper.at(run) for loop in self.loops)]

    def racing(self, root: Root) -> list[Loop]:
        """The parallel loops whose iterations share `root`."""
        return [loop for loop in self.loops[root.depth :] if loop.parallel]

    def free(self, memref: Memref) -> None:
        self.emit(f"memref.dealloc {memref.name} : {memref.type}")
        self.owned.remove(memref)
        self.memrefs = [other for other in self.memrefs if other.root is not memref.root]

    @contextmanager
    def scope(self, loops: Sequence[Loop] = ()) -> Iterator[None]:
        """What is defined inside is not used outside, where later ops reuse its names."""
        outside = self.memrefs, self.owned, self.scalars, self.loops
        names = self.names
        self.memrefs, self.owned, self.scalars = [*self.memrefs], [], [*self.scalars]
        self.loops = [*self.loops, *loops]
        yield
        for memref in [*self.owned]:
            self.free(memref)
        self.memrefs, self.owned, self.scalars, self.loops = outside
        self.names = self.names if self.blocks else names

    @contextmanager
    def region(self, header: str, loops: Sequence[Loop] = (), footer: str = "}") -> Iterator[list[str]]:
        """Yields a list for the lines that end the region."""
        self.emit(header + " {")
        self.depth += 1
        ending: list[str] = []
        with self.scope(loops):
            yield ending
        for line in ending:
            self.emit(line)
        self.depth -= 1
        if footer:
            self.emit(footer)
        for memref in self.memrefs:
            if not self.racing(memref.root):
                memref.root.claim = None
