"""Plans: a variant of a program, its schedule, and the storage of its temporaries."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from eggfuse.frontend.ir import Op
from eggfuse.model.affine import Affine
from eggfuse.model.memory import Access, Buffer
from eggfuse.model.program import Program
from eggfuse.model.schedule import Node
from eggfuse.model.statement import Statement

Margins: TypeAlias = Mapping[Op, tuple[int, int]]  # the rows that a nest adds before and after each strip


class Fold(NamedTuple):
    """Smaller storage for a temporary: element `e` lives at `(e - base) mod extents`.

    There is one copy for each iteration of the `depth` outermost loops around its accesses.
    """

    depth: int
    base: tuple[Affine, ...]
    extents: tuple[Affine, ...]
    window: int | None = None  # the only dimension that wraps around
    rules: tuple[str, ...] = ()


class Recomputation(NamedTuple):
    """`producer` is dropped, and each reader of its values is replaced by one that works them out."""

    producer: Statement
    consumers: tuple[tuple[Statement, Statement], ...]
    rules: tuple[str, ...]


class Packing(NamedTuple):
    """`copy` fills a new buffer, and a load `old` of a later statement of its nest becomes `new`."""

    copy: Statement
    old: Access
    new: Access
    rules: tuple[str, ...] = ()


class Strips(NamedTuple):
    """How `whole` was cut into overlapping strips."""

    whole: Program
    private: frozenset[Buffer]
    margins: Margins
    rules: tuple[str, ...]


@dataclass(frozen=True)
class Variant:
    """A program whose buffers have been split, packed, recomputed or cut into strips, with those steps."""

    lifted: Program
    split: Program
    program: Program
    recomputations: Sequence[Recomputation] = ()
    split_rules: Mapping[Buffer, tuple[str, ...]] = field(default_factory=dict)
    strips: Strips | None = None
    packings: Sequence[Packing] = ()  # already part of `split`


@dataclass(frozen=True)
class Plan:
    """Everything that the checker has to prove and the emitter has to print."""

    variant: Variant
    nodes: tuple[Node, ...]
    folds: Mapping[Buffer, Fold]
    untouched: frozenset[Op]  # their text can stay
    rules: tuple[str, ...] = ()  # that apply to the region as a whole

    @property
    def program(self) -> Program:
        return self.variant.program
