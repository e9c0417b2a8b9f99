"""The cycles that a schedule takes when its data is in the first cache."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from eggfuse.analysis.dependences import Dependence, Dependences, on_itself
from eggfuse.analysis.distances import carries
from eggfuse.cost import sizes, vectors
from eggfuse.cost.kernel import Kernel, straight_line
from eggfuse.cost.target import Target
from eggfuse.model.affine import variables_of
from eggfuse.model.band import relative
from eggfuse.model.bounds import extent
from eggfuse.model.memory import Buffer
from eggfuse.model.program import Program
from eggfuse.model.schedule import (
    Band,
    Chain,
    Loop,
    Path,
    Paths,
    chains,
    depth_of,
    path_of,
    remaining_axes,
    statements_of,
)
from eggfuse.model.statement import COPY, SKIPPABLE, STRIDED, Shape, Statement

JAMMED = 4  # the chains that an estimate expects jamming to overlap
NOT_UNROLLED = 1.15  # what a short inner loop costs when unrolling it is left to LLVM
TAPS_UNROLLED = 1.1  # and unrolled taps, which LLVM passes between iterations, giving up its vector epilogue
NOT_SKIPPED = 10  # on a loop that runs where a branch might have skipped it; how often is not known
UNROLL_BUDGET = 300  # instructions; LLVM unrolls an innermost loop that stays below it


class Stretch(NamedTuple):
    """An innermost loop, or code between loops, over all the times that it runs."""

    cycles: float
    members: Paths  # each with its whole path


def is_strided(copy: Statement) -> bool:
    return any(work.op == STRIDED for work in copy.shape.work)


def _carried(edges: Iterable[Dependence], paths: Paths) -> list[Dependence]:
    """LLVM tests for overlap by itself, so memory that only may overlap does not count."""
    return [edge for edge in edges if not edge.aliased and carries([edge], paths)]


def _uneven(paths: Paths, depth: int) -> bool:
    """Whether the statements have different ranges in one of the `depth` outermost loops."""
    members = {(statement.shape.domain, path[:depth]) for statement, path in paths.items()}
    return len(members) > 1 and any(
        len({extent(domain, path[: k + 1])[0] for domain, path in members}) > 1 for k in range(depth)
    )


def _only_short(statement: Statement, axes: Collection[int]) -> bool:
    return not axes or sizes.unrollable(statement.shape.domain, tuple(axes))


def _is_straight(statement: Statement, around: Sequence[Loop]) -> bool:
    bands = [loop.bands[statement] for loop in around if not (loop.unrolled or loop.vector)]
    return all(band.whole for band in bands) and _only_short(statement, [band.axis for band in bands])


def _overlapped(paths: Paths) -> float:
    """Reductions into different locations, chosen by an outer loop, can be jammed."""
    for statement, path in paths.items():
        outer = {f"i{band.axis}" for band in path[:-1]}
        if any(
            p.write and outer.isdisjoint(p.variables) for slot in statement.shape.slots for p in slot.patterns
        ):
            return 1
    return JAMMED


def _becomes_tile(statement: Statement, path: Path, lanes: int) -> bool:
    """Whether totals can stay in registers: once a reduction has begun, only the lanes choose among them."""
    sums = {k for k in range(len(statement.axes)) if sizes.stays(statement.shape, k)}
    long = sums - sizes.short_axes(statement.shape.domain)
    order = [band.axis for band in path]
    begun = next((depth for depth, axis in enumerate(order) if axis in sums), None)
    later = {lanes} if begun is None else {*order[begun:], *remaining_axes(statement, path)}
    return bool(long) and later - sums == {lanes}


def gives_columns(paths: Paths, target: Target) -> bool:
    """Whether the last loop can be the columns of a register tile, with what starts and ends its totals."""
    deeper = {s: (path, axes) for s, path in paths.items() if (axes := remaining_axes(s, path))}
    if not (target.vectors and deeper) or _uneven(paths, depth_of(paths)):
        return False
    for statement, (path, axes) in deeper.items():
        shape = statement.shape
        if len(axes) > 2 or not (sizes.reduces(shape, path) and all(sizes.stays(shape, k) for k in axes)):
            return False
        if not (sizes.rereads(shape, path[-1].axis) and _becomes_tile(statement, path[:-1], path[-1].axis)):
            return False
    works = [work for statement in paths for work in statement.shape.work]
    inline = all(
        len(sizes.cycles_of(w, target)) > 1 and not sizes.calls_library(w.op, w.approximates) for w in works
    )
    narrowest = min(slot.element_bytes for statement in deeper for slot in statement.shape.slots)
    return inline and sizes.loop_trips(paths, target) * narrowest > target.vector_bytes / 2


class Compute:
    def __init__(self, program: Program, dependences: Dependences, target: Target) -> None:
        self._dependences, self._target = dependences, target
        self._by_order = {statement.order: statement for statement in program.statements}
        self._alone: dict[tuple[Shape, Path], float] = {}

    def alone(self, statement: Statement, path: Path) -> float:
        """For one statement below `path`, with its remaining loops in their best order."""
        path = relative(path, path)
        if (statement.shape, path) not in self._alone:
            options = [self._innermost(statement, path, axis) for axis in remaining_axes(statement, path)]
            self._alone[statement.shape, path] = (
                min(options) if options else straight_line(statement, self._target)
            )
        return self._alone[statement.shape, path]

    def _innermost(self, statement: Statement, path: Path, axis: int) -> float:
        """A statement that is not in the program has the dependences of the one that it would replace."""
        domain, others = statement.shape.domain, [k for k in remaining_axes(statement, path) if k != axis]
        inner = [k for k in others if k in sizes.short_axes(domain)]
        inner = inner if _only_short(statement, inner) else []
        outside, counts = [k for k in others if k not in inner], sizes.trips(domain, self._target)
        placed = (*path, *map(Band.along, (*outside, axis)))
        known = self._by_order[statement.order]
        carried = _carried(on_itself(known), {known: placed})
        members = [(statement, (*placed, *map(Band.along, inner)))]
        kernel = Kernel(
            members, len(placed) - 1, counts[axis], carried, overlapped=_overlapped({statement: placed})
        )
        cycles = kernel.cycles(self._target)
        if self._target.vectors and not carried and _becomes_tile(statement, path, axis):
            cycles = min(
                cycles, vectors.in_tile(statement.shape, members[0][1], len(placed) - 1, self._target)
            )
        return cycles * math.prod(counts[k] for k in outside)

    def as_innermost(
        self, paths: Paths, edges: Sequence[Dependence], local: Collection[Buffer]
    ) -> float | None:
        """For the last loop of `paths`, unless long loops remain inside it."""
        if not all(_only_short(s, remaining_axes(s, path)) for s, path in paths.items()):
            return None
        members = [(s, (*path, *map(Band.along, remaining_axes(s, path)))) for s, path in paths.items()]
        depth, carried = depth_of(paths) - 1, _carried(edges, paths)
        count, in_registers = sizes.loop_trips(paths, self._target), () if carried else local
        kernel = Kernel(
            members, depth, count, carried, _uneven(paths, depth), in_registers, _overlapped(paths)
        )
        return kernel.cycles(self._target)

    def apart(self, paths: Paths) -> float:
        """For the last loop of `paths`, if each statement has the best inner loops of its own."""
        target = self._target
        inner = sum(
            sizes.band_trips(s.shape.domain, path, target) * self.alone(s, path) for s, path in paths.items()
        )
        return inner + sizes.loop_trips(paths, target) * target.iteration

    def as_columns(self, paths: Paths, edges: Sequence[Dependence]) -> float:
        """For the last loop of `paths`, in the lanes of a register tile. Infinite if it cannot be."""
        if not gives_columns(paths, self._target) or _carried(edges, paths):
            return math.inf
        return sum(self._innermost(s, path[:-1], path[-1].axis) for s, path in paths.items())

    def stretches(self, loop: Loop, outer: Paths, owners: Mapping[Buffer, Loop]) -> list[Stretch]:
        """For one run of a finished loop."""
        paths, target = loop.enter(outer), self._target
        (first, path), *others = paths.items()
        if loop.kind == COPY and len(path) == 1 and not others and is_strided(first):
            return [Stretch(target.strided_copy * math.prod(sizes.trips(first.shape.domain, target)), paths)]
        below = list(chains([loop]))
        straight = all(_is_straight(statement, around[1:]) for statement, around in below)
        if straight and any(inner.vector for _, around in below for inner in around):
            return [self._vectors(loop, outer, below, owners)]
        if straight or (not target.vectors and self._collapses(loop, paths)):
            return [self._kernel(loop, paths, owners)]
        found = [Stretch(sizes.loop_trips(paths, target) * target.iteration, {})]
        for child in loop.body:
            runs = max(sizes.band_trips(s.shape.domain, paths[s], target) for s in statements_of(child))
            if isinstance(child, Loop):
                found += [s._replace(cycles=runs * s.cycles) for s in self.stretches(child, paths, owners)]
            else:
                found.append(Stretch(runs * straight_line(child, target), {child: paths[child]}))
        return found

    def _vectors(
        self,
        loop: Loop,
        outer: Paths,
        below: Sequence[tuple[Statement, Chain]],
        owners: Mapping[Buffer, Loop],
    ) -> Stretch:
        """`below` has the leaves of a loop around vector code, or of a piece of such code."""
        members = []
        for statement, around in below:
            depth = len(outer[statement])
            lanes = next((depth + k for k, inner in enumerate(around) if inner.vector), None)
            rolled = tuple([depth + k for k, inner in enumerate(around) if not inner.unrolled])
            path = outer[statement] + path_of(statement, around)
            members.append(vectors.Member(statement, path, lanes, rolled))
        inside = {inner for _, around in below for inner in around}
        in_registers = {buffer for buffer, owner in owners.items() if owner in inside}
        if loop.unrolled or loop.vector:
            cycles = vectors.cycles(members, depth - 1, 1, in_registers, self._target)
        else:
            count = sizes.loop_trips(loop.enter(outer), self._target)
            cycles = vectors.cycles(members, depth, math.ceil(count), in_registers, self._target)
        return Stretch(cycles, {member.statement: member.path for member in members})

    def _collapses(self, loop: Loop, paths: Paths) -> bool:
        """Whether LLVM unrolls the narrow loops inside this one, and then vectorizes it with gathers.

        Under a named machine it does not get to, since a narrow loop becomes vector code first.
        """
        for child in (child for child in loop.body if isinstance(child, Loop)):
            size = 0.0
            for statement, around in chains([child]):
                if not (
                    all(inner.unrolled for inner in around[1:])
                    and sizes.is_narrow(statement.shape, child.bands[statement])
                ):
                    return False
                path = (*paths[statement], *(inner.bands[statement] for inner in around))
                copies = [
                    sizes.band_trips(statement.shape.domain, path[: k + 1], self._target)
                    for k in range(len(path))
                ]
                size += sizes.instructions(statement.shape) * math.prod(copies[-len(around) :])
            if size > UNROLL_BUDGET:
                return False
        return not loop.unrolled and not _carried(self._dependences.among(list(paths)), paths)

    def _kernel(self, loop: Loop, paths: Paths, owners: Mapping[Buffer, Loop]) -> Stretch:
        target, below = self._target, list(chains(loop.body))
        count, depth = sizes.loop_trips(paths, target), depth_of(paths) - 1
        members = [(s, (*paths[s], *(inner.bands[s] for inner in around))) for s, around in below]
        inside = {inner for _, around in below for inner in around}
        carried = _carried(self._dependences.among(list(paths)), paths)
        in_registers = (
            () if carried else {b for b, owner in owners.items() if owner is loop or owner in inside}
        )
        guarded = _uneven(paths, depth + (not loop.peeled))
        cycles = Kernel(members, depth, count, carried, guarded, in_registers).cycles(target)
        taps = [inner for inner in inside if _walks_taps(loop, inner)]
        if any(inner.unrolled for inner in taps):
            cycles *= TAPS_UNROLLED
        elif not (taps or all(inner.unrolled for inner in inside)):
            cycles *= NOT_UNROLLED
        if any(_stops_skipping(statement, path) for statement, path in members):
            cycles *= NOT_SKIPPED
        return Stretch(cycles, dict(members))


def _stops_skipping(statement: Statement, path: Path) -> bool:
    """LLVM moves a branch out of the loop that does not change its test, while that loop is innermost."""
    stays_innermost = path[-1].whole and path[-1].axis == len(statement.axes) - 1
    return not stays_innermost and any(work.op == SKIPPABLE for work in statement.shape.work)


def _walks_taps(loop: Loop, inner: Loop) -> bool:
    """Whether `inner` steps through neighbouring elements of a row that `loop` slides along."""
    return any(
        {f"i{loop.bands[statement].axis}", f"i{band.axis}"} <= variables_of(pattern.index[-1:])
        for statement, band in inner.bands.items()
        if not band.radix
        for slot in statement.shape.slots
        for pattern in slot.patterns
    )
