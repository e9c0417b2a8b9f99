"""Plans: a variant of a program, its schedule, and the storage of its temporaries."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from eggfuse.frontend.ir import Op
from eggfuse.model.affine import Affine
from eggfuse.model.memory import Access, Buffer
from eggfuse.model.program import InitialCopy, Program, Renewal
from eggfuse.model.schedule import Node, statements_of
from eggfuse.model.statement import Statement


class Fold(NamedTuple):
    """Smaller storage for a temporary: element `e` lives at `(e - base) / strides mod extents`.

    There is one copy for each iteration of the `depth` outermost loops around its accesses.
    """

    depth: int
    base: tuple[Affine, ...]
    extents: tuple[Affine, ...]
    strides: tuple[int, ...]
    window: int | None = None  # the only dimension that wraps around
    rules: tuple[str, ...] = ()


class Change(NamedTuple):
    """One step on the way to a variant, for credit, blame and remarks. The checker takes nothing from it."""

    term: tuple[Any, ...]  # as the rules made it
    buffer: Buffer  # of the input
    rules: tuple[str, ...]
    statements: tuple[Statement, ...]  # of the input, whose code it moves or drops
    readers: tuple[Statement, ...] = ()  # of the input, that now run that code
    load: Access | None = None  # that now reads a copy, as it has become


@dataclass(frozen=True)
class Variant:
    """`program` computes what `lifted` does, with other statements or buffers.

    The key of each of its parts names a statement of `lifted`, and which instance of it each of its own is.
    """

    lifted: Program
    program: Program
    changes: Sequence[Change] = ()

    def then(self, statements: Iterable[Statement], changes: Iterable[Change]) -> Variant:
        """With these statements, each numbered by its place."""
        numbered = [s if s.order == order else _renumbered(s, order) for order, s in enumerate(statements)]
        return Variant(self.lifted, replace(self.program, statements=numbered), (*self.changes, *changes))

    def of_kind(self, kind: str) -> list[Change]:
        """`kind` is the constructor of a term, such as "Recompute"."""
        return [change for change in self.changes if change.term[0] == kind]

    def original(self, statement: Statement) -> Statement:
        return self.lifted.statements[statement.parts[-1].key[0]]

    @cached_property
    def dropped(self) -> Sequence[Statement]:
        """The statements of the input that no longer have loops of their own."""
        kept = {statement.parts[-1].key[0] for statement in self.program.statements}
        return [statement for statement in self.lifted.statements if statement.order not in kept]


def _renumbered(statement: Statement, order: int) -> Statement:
    """`copy` takes five times as long."""
    twin = object.__new__(Statement)
    for name in Statement.__slots__:
        setattr(twin, name, getattr(statement, name))
    twin.order = order
    return twin


class Allocation(NamedTuple):
    """New memory for temporaries of one type, which take turns in it."""

    tenants: tuple[Buffer, ...]
    rules: tuple[str, ...] = ()


class Prefetch(NamedTuple):
    """The vector loops around these statements ask for a buffer's elements ahead of their use."""

    distance: int  # in bytes
    statements: tuple[Statement, ...]
    rules: tuple[str, ...]


@dataclass(frozen=True)
class Plan:
    """Everything that the checker has to prove and the emitter has to print."""

    variant: Variant
    nodes: tuple[Node, ...]
    folds: Mapping[Buffer, Fold]
    untouched: frozenset[Op]  # their text can stay
    rules: tuple[str, ...] = ()  # that apply to the region as a whole
    allocations: Sequence[Allocation] = ()  # for those that leave the input's allocation, and are not folded
    prefetches: Mapping[Buffer, Prefetch] = field(default_factory=dict)
    recycled: Mapping[Renewal, tuple[str, ...]] = field(default_factory=dict)  # by these rules
    borrowed: Mapping[InitialCopy, tuple[str, ...]] = field(default_factory=dict)  # likewise; they do not run

    @property
    def program(self) -> Program:
        return self.variant.program

    @cached_property
    def _lifetimes(self) -> Mapping[Buffer, tuple[int, int]]:
        found: dict[Buffer, tuple[int, int]] = {}
        for k, node in enumerate(self.nodes):
            for statement in statements_of(node):
                for buffer in statement.buffers if statement.top not in self.program.frees else ():
                    found[buffer] = found.get(buffer, (k, k))[0], k
        return found

    def lifetime(self, buffer: Buffer) -> tuple[int, int]:
        """The first and the last of its nodes that touch the buffer."""
        return self._lifetimes[buffer]
