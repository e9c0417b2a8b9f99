"""A region of ops as statements, with what is assumed in reading it that way."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

from eggfuse.frontend.ir import Op, Value, function_around
from eggfuse.model.memory import Buffer, Origin, Provenance, may_overlap
from eggfuse.model.statement import Statement

Role: TypeAlias = Literal["symbol", "dimension", "neither"]  # what affine ops accept a value as


@dataclass(slots=True)
class Parameter:
    """An index that does not change within a nest: a value, or else an extent of a memref."""

    key: Hashable  # equal for values that are computed alike
    value: Value | None
    extent_of: tuple[Value, int] | None
    role: Role
    wide: bool = False  # it may lie near the ends of the range of `index`


class Assumptions(NamedTuple):
    """What a runtime check has to establish before a schedule may run."""

    distinct: frozenset[Origin] = frozenset()  # none of these overlaps another that is written
    equal: tuple[tuple[str, str], ...] = ()  # each parameter, and the earlier one that stands for it
    rules: tuple[str, ...] = ()
    chosen: tuple[tuple[str, int], ...] = ()  # the parameter of each select's condition, and its value

    @property
    def tests(self) -> int:
        return len(self.distinct) + len(self.equal) + len(self.chosen)

    def overlap(self, a: Buffer, b: Buffer) -> bool:
        if a.origin is not b.origin and a.origin in self.distinct and b.origin in self.distinct:
            return False
        return may_overlap(a, b)


class Renewal(NamedTuple):
    """A state of a time loop. Each step allocates a new one, and from the second on frees the old one.

    Nothing else keeps either memref, so the old one is then the last step's allocation and has no other name.
    """

    old: Value
    allocation: Op
    release: Op  # the branch, on a flag that is false in the first step only
    inspection: Op  # that gives the base buffer of `old`
    free: Op  # of that, in the branch

    @property
    def new(self) -> Value:
        return self.allocation.results[0]


class InitialCopy(NamedTuple):
    """It fills an allocation that only the first step of a time loop uses, and only to read it."""

    copy: Op
    loop: Op
    frees: frozenset[Op]  # in the loop, of nothing but what its steps allocate

    @property
    def source(self) -> Value:
        return self.copy.operands[0]

    @property
    def target(self) -> Value:
        return self.copy.operands[1]


@dataclass(eq=False)
class Program:
    ops: Sequence[Op]
    statements: Sequence[Statement]  # in an order in which they can run; private frees come last
    parameters: dict[str, Parameter]
    confined: frozenset[Origin]  # allocations whose contents nothing outside the region sees
    frees: Mapping[Op, Origin]  # of private allocations
    opaque: Sequence[Op]  # ops whose blocks are regions of their own
    device: bool
    exceeded: frozenset[Origin]  # memory that is reached beyond the shape of its memref
    index_bits: int
    clamped: frozenset[str]  # parameters that a rewritten bound has to clamp, or else it could overflow
    row_counts: Sequence[tuple[str, str]]  # an extent and a loop bound; if equal, a vector stays in its row
    choices: Mapping[tuple[str, int], set[Op]]  # a condition's value that makes a select in these ops affine
    renewals: Sequence[Renewal] = ()  # if it is one step of a time loop
    initial_copies: Sequence[InitialCopy] = ()
    assumptions: Assumptions = field(default_factory=Assumptions)
    rules: tuple[str, ...] = ()  # that released its parallel loops

    def parameter_for(self, name: str, statements: Iterable[Statement]) -> str | None:
        """That stands for an index which these statements use, or which is an argument of the function."""
        for key in sorted(set().union(*(statement.parameters() for statement in statements))):
            if (value := self.parameters[key].value) and value.name == name:
                return key
        function = function_around(self.ops[0])
        arguments = function.regions[0][0].arguments if function else ()
        argument = next((v for v in arguments if v.name == name and v.type and v.type.kind == "index"), None)
        if argument is None:
            return None
        known = (key for key, parameter in self.parameters.items() if parameter.value is argument)
        key = next(known, f"p{len(self.parameters)}")
        self.parameters.setdefault(key, Parameter(argument, argument, None, "symbol"))
        return key

    @cached_property
    def nests(self) -> Sequence[range]:
        """For each statement, the orders of those in its nest. A cut nest may have become several."""
        starts = [b.order for a, b in pairwise(self.statements) if not _share_nest(a, b)]
        spans = (range(*ends) for ends in pairwise([0, *starts, len(self.statements)]))
        return [span for span in spans for _ in span]

    def is_alone(self, statement: Statement) -> bool:
        """In its nest."""
        return len(self.nests[statement.order]) == 1

    @cached_property
    def accessors(self) -> Mapping[Buffer, Sequence[Statement]]:
        """The statements that read or write each buffer, in order. Freeing is neither."""
        found: dict[Buffer, list[Statement]] = {}
        for statement in self.statements:
            if statement.top not in self.frees:
                for buffer in statement.buffers:
                    found.setdefault(buffer, []).append(statement)
        return found

    @cached_property
    def temporaries(self) -> frozenset[Buffer]:
        """Buffers whose storage we may choose: confined, overlapping nothing, and accessed plainly."""
        siblings: dict[Origin, list[Buffer]] = {}
        for buffer in self.accessors:
            if buffer.origin in self.confined and not buffer.first:
                siblings.setdefault(buffer.origin, []).append(buffer)
        lone = {
            buffer
            for group in siblings.values()
            for buffer in group
            if None not in buffer.extents
            and not any(b is not buffer and may_overlap(b, buffer) for b in group)
        }
        unclear = {
            access.buffer
            for statement in self.statements
            if statement.top not in self.frees
            for access in statement.accesses
            if not access.plain
        }
        return frozenset(b for b in self.accessors if b.cell or b.first or (b in lone and b not in unclear))

    @cached_property
    def shared(self) -> Sequence[Buffer]:
        """The buffers that something outside the function can reach."""
        return [b for b in self.accessors if b.origin.provenance is not Provenance.PRIVATE]


def _share_nest(first: Statement, second: Statement) -> bool:
    pieces = first.derived and second.derived and first.axes and second.axes
    return first.top is second.top and not (pieces and first.axes[0] is not second.axes[0])
