"""Statements: straight-line code, the loops around it, and the memory that it touches.

Rules never look inside a statement. They only decide when each of its instances runs.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from eggfuse.frontend.ir import Op, Value
from eggfuse.model.affine import ZERO, Affine, Interval, counters_of, parameters_of, variable
from eggfuse.model.memory import INTERNED, MAY_NOT_RETURN, Access, Buffer, Index, Pattern, size_in_bytes

COPY = "memref.copy"
STRIDED = "strided copy"  # among the work of a copy that is not one block of memory
SKIPPABLE = "skippable loop"  # and of a branch whose test is the same throughout the innermost loop
# When loops of two kinds fuse, the result has the kind that stands later here.
KINDS = (COPY, "scf.for", "affine.for", "affine.parallel", "scf.forall", "scf.parallel")
PARALLEL = frozenset(KINDS[3:])
MARKS = ("same", "serial", "parallel", "unrolled", "vector")  # what else a rule can call a new loop


def serial_kind(kind: str) -> str:
    """The sequential loop of the same dialect."""
    return kind if kind == COPY else "affine.for" if kind.startswith("affine.") else "scf.for"


def parallel_kind(kind: str) -> str:
    """The parallel loop of the same dialect."""
    return kind if kind in PARALLEL else "affine.parallel" if kind == "affine.for" else "scf.parallel"


Attributes: TypeAlias = tuple[tuple[str, str], ...]


class Header(NamedTuple):
    """One dimension of a loop. Its counter goes up by one; the index is `start + step * counter`."""

    kind: str
    lower: tuple[Affine, ...]  # the counter is at least each of these
    upper: tuple[Affine, ...]  # and at most each of these
    start: Affine = ZERO
    step: int = 1
    stride: Affine | None = None  # a step known only at run time; the counter then skips values
    attributes: Attributes = ()
    reduces: bool = False
    tied: tuple[int, int] = (0, 0)  # how many dimensions before and after it must stay in the same op
    waits: bool = False  # its iterations may wait for each other
    extreme: bool = False  # a bound that is worked out from its own could overflow
    released: bool = False  # it is parallel in the input, and is scheduled like a sequential loop
    leads: bool = False  # a variant made it, and counts on it staying outside the loops that it holds
    apart: bool = False  # it fills a copy that was asked for, which fusion would take away again

    def interval(self, box: Mapping[str, Interval]) -> Interval:
        """Of its counter, given those of the variables in its bounds."""
        return max(e.interval(box)[0] for e in self.lower), min(e.interval(box)[1] for e in self.upper)

    @property
    def racy(self) -> bool:
        """Whether the input promises that its iterations do not race."""
        return self.released or self.kind in PARALLEL

    @property
    def rigid(self) -> bool:
        """Whether it can only fuse and merge, whatever the policies for its attributes say."""
        return bool(self.reduces or self.stride or self.waits or self.extreme or self.tied != (0, 0))

    @property
    def pinned(self) -> bool:
        """Whether the loop has to be printed with exactly this range."""
        return bool(self.attributes or self.reduces or self.stride or self.waits or self.extreme)


@dataclass(frozen=True, eq=False, slots=True)
class Axis:
    header: Header
    op: Op
    name: str


@dataclass(frozen=True, eq=False, slots=True)
class Domain:
    """The instances of a statement. Equal domains are one object, made by `domain`."""

    headers: tuple[Header, ...]
    constraints: tuple[Affine, ...]  # each `>= 0`
    box: Mapping[str, Interval]
    parameters: frozenset[str]
    exact: bool
    guards: tuple[Affine, ...]  # the constraints that are not bounds


@lru_cache(INTERNED)
def domain(headers: tuple[Header, ...], guards: tuple[Affine, ...] = ()) -> Domain:
    constraints: list[Affine] = []
    box: dict[str, Interval] = {}
    for position, header in enumerate(headers):
        counter = variable(f"i{position}")
        constraints += [counter - bound for bound in header.lower]
        constraints += [bound - counter for bound in header.upper]
        box[f"i{position}"] = header.interval(box)
    constraints += guards
    printed = [*constraints, *(e for header in headers for e in (header.start, header.stride))]
    parameters = frozenset(parameters_of(printed))
    return Domain(headers, tuple(constraints), box, parameters, not any(h.stride for h in headers), guards)


def domain_of(axes: Iterable[Axis], guards: tuple[Affine, ...] = ()) -> Domain:
    headers = tuple([axis.header for axis in axes])
    return domain(headers, guards) if guards else domain(headers)


class Run(NamedTuple):
    """Consecutive ops that are copied as they are."""

    ops: tuple[Op, ...]
    inputs: tuple[Value, ...]
    accesses: tuple[Access, ...] = ()
    pure: bool = False


class Move(NamedTuple):
    """A plain load into `value`, or a plain store of it."""

    value: Value
    access: Access


class Combine(NamedTuple):
    """`value` joins result number `position` of the parallel reduction that `terminator` ends."""

    value: Value
    access: Access
    terminator: Op
    position: int


class Reuse(NamedTuple):
    """In place of a load: `value` is what the recomputed part with this key would have stored."""

    value: Value
    key: PartKey


Step: TypeAlias = Run | Move | Combine | Reuse
PartKey: TypeAlias = tuple[int, tuple[Affine, ...]]  # which statement's code, at which of its instances


class Work(NamedTuple):
    """For the cost model: an op, the counters that its result depends on, and how often it runs."""

    op: str
    varies: frozenset[str]
    times: float = 1
    accumulates: bool = False  # it lies on the way from a location's old value to its new one
    reassociates: bool = False  # it is all of that way, and its steps may run in any order
    approximates: bool = False  # it has the `afn` flag


class Part(NamedTuple):
    """The code of one statement of the input. Its key says which, and at which of its instances."""

    key: PartKey
    steps: tuple[Step, ...]
    indices: tuple[tuple[Value, Affine], ...]  # the induction variables, in terms of the counters
    work: tuple[Work, ...]
    uses: frozenset[Value]  # defined outside the nest
    affine_only: bool = False  # it holds ops that are valid only under affine loops
    traps: bool = False  # it must not run unless the input gets to it
    guards: tuple[Affine, ...] = ()  # the conditions of the branches around it, each `>= 0`
    result: Value | None = None  # of a recomputed part
    also: tuple[PartKey, ...] = ()  # of a copy: others that it stands for, each where that instance exists
    added: bool = False  # a copy that the input does not have, made for the statement that the key names

    def accesses(self) -> list[Access]:
        found: list[Access] = []
        for step in self.steps:
            if isinstance(step, Run):
                found += step.accesses
            elif not isinstance(step, Reuse):
                found.append(step.access)
        return found

    def map_accesses(self, change: Callable[[Access], Access]) -> Part:
        def changed(step: Step) -> Step:
            if isinstance(step, Run):
                return step._replace(accesses=tuple(map(change, step.accesses)))
            return step if isinstance(step, Reuse) else step._replace(access=change(step.access))

        return self._replace(steps=tuple(map(changed, self.steps)))

    def map_expressions(self, change: Callable[[Affine], Affine]) -> Part:
        """The same code, in terms of other counters."""

        def moved(key: PartKey) -> PartKey:
            return key[0], tuple(map(change, key[1]))

        steps = self.map_accesses(lambda access: access.map_expressions(change)).steps
        varies = {
            old: frozenset(counters_of([change(variable(counter)) for counter in old]))
            for old in {work.varies for work in self.work}
        }
        return self._replace(
            key=moved(self.key),
            guards=tuple(map(change, self.guards)),
            also=tuple(map(moved, self.also)),
            steps=tuple([s._replace(key=moved(s.key)) if isinstance(s, Reuse) else s for s in steps]),
            indices=tuple([(value, change(index)) for value, index in self.indices]),
            work=tuple([work._replace(varies=varies[work.varies]) for work in self.work]),
        )


class Slot(NamedTuple):
    """What a statement does to one buffer, without saying which buffer that is."""

    patterns: tuple[Pattern, ...]
    extents: Index
    element_bytes: int
    floating: bool
    written: bool
    sparse: bool  # its elements have fewer bits than a byte, so no vector lies over them


@dataclass(frozen=True, eq=False, slots=True)
class Shape:
    """All that analyses and costs depend on. Statements that repeat share one, and so share answers."""

    domain: Domain
    slots: tuple[Slot, ...]
    work: tuple[Work, ...]
    affine_only: bool


shared_shape = lru_cache(INTERNED)(Shape)


@dataclass(eq=False, slots=True)
class Statement:
    top: Op  # the op of the region that it was lifted from
    order: int  # its place in the region's text
    axes: tuple[Axis, ...]
    parts: tuple[Part, ...]  # recomputed producers first, its own code last
    derived: bool = False  # it no longer is what the text of `top` says
    accesses: tuple[Access, ...] = field(init=False)
    buffers: tuple[Buffer, ...] = field(init=False)  # one for each slot of the shape
    shape: Shape = field(init=False)
    slots: tuple[tuple[Buffer, Slot], ...] = field(init=False)
    pinned: bool = field(init=False)  # some loop around it is

    def __post_init__(self) -> None:
        self.accesses = tuple([access for part in self.parts for access in part.accesses()])
        patterns: dict[Buffer, dict[Pattern, None]] = {}
        for access in self.accesses:
            patterns.setdefault(access.buffer, {})[access.pattern] = None
        self.buffers = tuple(patterns)
        self.shape = shared_shape(
            domain_of(self.axes, self.guards),
            tuple([_slot(buffer, tuple(found)) for buffer, found in patterns.items()]),
            tuple([work for part in self.parts for work in part.work]),
            any(part.affine_only for part in self.parts),
        )
        self.slots = tuple(zip(self.buffers, self.shape.slots, strict=True))
        self.pinned = any(axis.header.pinned for axis in self.axes)

    @property
    def op(self) -> Op:
        """The op to point at in a remark: the outermost loop, if there is one."""
        return self.axes[0].op if self.axes else self.top

    @property
    def guards(self) -> tuple[Affine, ...]:
        return self.parts[-1].guards if self.parts else ()

    @property
    def parallel(self) -> bool:
        """Whether its outermost loop is."""
        return bool(self.axes) and self.axes[0].header.kind in PARALLEL

    def reduces_into(self, buffer: Buffer, axis: int) -> bool:
        """Whether `buffer` holds a result of that parallel loop, which exists only after the loop."""
        loop = self.axes[axis].op
        combines = [step for step in self.parts[-1].steps if isinstance(step, Combine)]
        return any(
            step.access.buffer is buffer and step.terminator.parent.parent is loop for step in combines
        )

    def running(self, parts: Iterable[Part], axes: tuple[Axis, ...] | None = None) -> Statement:
        """What takes its place, with other code and perhaps other loops."""
        return Statement(
            self.top, self.order, self.axes if axes is None else axes, tuple(parts), derived=True
        )

    def accesses_to(self, buffer: Buffer) -> list[Access]:
        return [access for access in self.accesses if access.buffer is buffer]

    def may_not_return(self) -> bool:
        return any(buffer.origin.provenance in MAY_NOT_RETURN for buffer in self.buffers)

    def opens_threads(self) -> bool:
        """Whether a parallel loop lies among the ops that are copied as they are."""
        runs = (step for part in self.parts for step in part.steps if isinstance(step, Run))
        return any(
            inner.name in PARALLEL for run in runs for op in run.ops if op.regions for inner in op.walk()
        )

    def may_fault(self) -> bool:
        """Whether it could go wrong, or take long, where the input would not have got to it."""
        harmless = (isinstance(step, Run) and step.pure for part in self.parts for step in part.steps)
        return bool(self.axes) or not all(harmless) or any(part.traps for part in self.parts)

    def uses(self) -> frozenset[Value]:
        return frozenset().union(*(part.uses for part in self.parts))

    def parameters(self) -> set[str]:
        """All that its bounds, its subscripts and the extents of its buffers mention."""
        expressions: list[Affine | None] = [index for part in self.parts for _, index in part.indices]
        for access in self.accesses:
            expressions += access.subscripts + access.buffer.extents
            expressions += access.pattern.index + access.pattern.where
        return parameters_of(expressions) | self.shape.domain.parameters

    def most_instances(self) -> float:
        """An upper bound, infinite unless it is known at compile time."""
        inner = max([1, *(work.times for work in self.shape.work)])
        return inner * math.prod(max(high - low + 1, 1) for low, high in self.shape.domain.box.values())


def _slot(buffer: Buffer, patterns: tuple[Pattern, ...]) -> Slot:
    floating = buffer.element is None or buffer.element.kind not in ("integer", "index")
    sparse = buffer.element is not None and (buffer.element.bits or 8) < 8
    written = any(found.write for found in patterns)
    return Slot(patterns, buffer.extents, size_in_bytes(buffer.element) or 8, floating, written, sparse)
