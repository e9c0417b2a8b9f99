"""The cycles that an innermost loop takes when its data is in the first cache.

Loops inside it are short, and are counted as unrolled. It is vectorized if it can be and if that pays.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from eggfuse.analysis.dependences import Dependence
from eggfuse.cost import sizes
from eggfuse.cost.target import Target
from eggfuse.model.affine import Affine, constant, variables_of
from eggfuse.model.bounds import counters
from eggfuse.model.memory import SHAPES_KEPT, Buffer
from eggfuse.model.schedule import Path
from eggfuse.model.statement import Shape, Slot, Statement

MOST_COPIES = 128
SMALL_STRIDE = 8  # up to here a vector access is whole loads and shuffles
PACKED_CHAINS = 4  # LLVM packs this many scalar reductions into a vector, and gathers their inputs
# Reductions that give the same bits in any order, so that LLVM vectorizes them.
_UNORDERED = ("arith.max", "arith.min", "arith.addi", "arith.muli", "arith.andi", "arith.ori", "arith.xori")


_Location = tuple[Affine | None, ...]


class _Touch(NamedTuple):
    slot: int
    write: bool
    location: _Location
    stride: float  # in elements for each iteration; infinite if it is irregular
    first: bool  # it belongs to the first copy that jamming makes


class _Profile(NamedTuple):
    """One iteration's worth of one statement."""

    scalar: float
    vector: float  # infinite if some op has no vector form
    touches: tuple[_Touch, ...]
    chain: float  # cycles from one iteration's step of a reduction to the next one's
    ordered: bool
    widest: int


def _stride(index: tuple[Affine | None, ...], name: str, slot: Slot, target: Target) -> float:
    if any(e is None or name in e.divided() for e in index):
        return math.inf
    steps = zip(filter(None, index), sizes.strides(slot, target), strict=True)
    return abs(sum(e.coefficient(name) * stride for e, stride in steps))


@lru_cache(SHAPES_KEPT)
def _profile(shape: Shape, path: Path, depth: int, target: Target) -> _Profile:
    name, placed = f"t{depth}", counters(path)
    unrolled = {
        f"t{k}": int(sizes.band_trips(shape.domain, path[: k + 1], target))
        for k in range(depth + 1, len(path))
    }

    def copies(names: Collection[str]) -> int:
        return math.prod(count for loop, count in unrolled.items() if loop in names)

    jammed = {f"t{k}" for k, band in enumerate(path) if k > depth and band.point}
    touches, totals, chains = [], set(), 1
    for position, slot in enumerate(shape.slots):
        for pattern in slot.patterns:
            index = tuple([e and e.substitute(placed) for e in pattern.index])
            names = variables_of(index)
            inner = [loop for loop in unrolled if loop in names]
            values = itertools.product(*(map(constant, range(unrolled[loop])) for loop in inner))
            for point in itertools.islice(values, MOST_COPIES):
                copy = dict(zip(inner, point, strict=True))
                at = tuple([e and e.substitute(copy) for e in index]) if inner else index
                first = not any(copy[loop].constant for loop in jammed.intersection(inner))
                touches.append(_Touch(position, pattern.write, at, _stride(at, name, slot, target), first))
            if pattern.write and name not in names and None not in index:
                totals.add(copies(unrolled.keys() - names))
                chains = max(chains, copies(names))
    scalar = vector = chain = 0.0
    ordered = False
    for work in shape.work:
        names = variables_of(placed.get(counter) for counter in work.varies)
        if name in names:
            cycles = target.cycles(work.op)
            times = copies(names) * min(work.times, target.dynamic_extent)
            scalar += cycles[0] * times
            vector += cycles[1] * times if len(cycles) > 1 else math.inf
            if work.accumulates and totals:
                chain += (target.latency + max(cycles[0] - 1, 0)) * max(totals)
                ordered |= not work.op.startswith(_UNORDERED)
    if ordered and chains >= PACKED_CHAINS:
        scalar += target.gather * sum(touch.stride > 0 for touch in touches)
    widest = max((slot.element_bytes for slot in shape.slots), default=4)
    return _Profile(scalar, vector, tuple(touches), chain, ordered, widest)


class Kernel(NamedTuple):
    members: Iterable[tuple[Statement, Path]]  # in the order in which they run, each with its whole path
    depth: int
    trips: float
    carried: Collection[Dependence] = ()  # the dependences that cross its iterations
    guarded: bool = False
    in_registers: Collection[Buffer] = ()
    temporaries: Collection[Buffer] = ()
    overlapped: float = 1  # how many runs of it may be taken to run side by side

    def cycles(self, target: Target) -> float:
        scalar, vector, chain, widest = target.iteration, target.iteration, 0.0, 1
        reduces = ordered = False
        seen: dict[tuple[Buffer, _Location], bool] = {}
        rows: dict[Buffer, set[_Location]] = defaultdict(set)
        moves: list[tuple[bool, float]] = []
        for statement, path in self.members:
            profile = _profile(statement.shape, path, self.depth, target)
            share = 1 / abs(path[self.depth].scale)
            scalar += profile.scalar * share
            vector += profile.vector if share == 1 else math.inf
            chain, widest = max(chain, profile.chain), max(widest, profile.widest)
            reduces, ordered = reduces or profile.chain > 0, ordered or profile.ordered
            for slot, write, location, stride, first in profile.touches:
                buffer = statement.buffers[slot]
                written = seen.get((buffer, location))
                if buffer not in self.in_registers and (written is None or (write and not written)):
                    seen[buffer, location] = write
                    moves.append((write, stride))
                    if stride and (_has_dynamic_rows(buffer) or (first and buffer in self.temporaries)):
                        rows[buffer].add(location[:-1])
        written_rows = (
            rows[buffer] for buffer in {b for (b, _), written in seen.items() if written and b in rows}
        )
        if any(
            len(own) > 1 and any(f"t{self.depth - 1}" in variables_of(row) for row in own)
            for own in written_rows
        ):
            vector = math.inf  # LLVM tests their overlap over all of the next loop out, where rows do overlap
        lanes = max(target.vector_bytes / widest, 1)
        kept = sum(not stride for _, stride in moves)
        spilled = max(kept - target.registers, 0)
        scalar_moves = sum(target.store if write else target.load for write, stride in moves if stride)
        vector_moves = sum(_vector_move(write, stride, lanes, target) for write, stride in moves if stride)
        scalar = target.issued(scalar, spilled * target.load + scalar_moves)
        vector = target.issued(vector, spilled * target.vector_load + vector_moves)
        if self.guarded:
            scalar, vector = scalar + target.guard, vector * target.masking
        recurrent = bool(self.carried) and (not reduces or any(e.source is not e.sink for e in self.carried))
        scalar += target.recurrence * recurrent
        start = target.loop_entry + kept * target.load
        in_order = self.trips * max(scalar, chain / self.overlapped)
        if ordered or recurrent:
            return start + in_order
        steps = math.ceil(self.trips / lanes) + (self.trips % lanes > 0) + 2 * reduces
        return start + min(in_order, steps * vector)


def _has_dynamic_rows(buffer: Buffer) -> bool:
    return any(extent is None or extent.terms for extent in buffer.extents[1:])


def _vector_move(write: bool, stride: float, lanes: float, target: Target) -> float:
    whole = target.vector_store if write else target.vector_load
    if stride <= SMALL_STRIDE:
        return whole if stride == 1 else whole + target.shuffle * stride / 2
    return target.gather * lanes * (1 + write)


def straight_line(statement: Statement, target: Target) -> float:
    """One instance, outside any innermost loop."""
    shape = statement.shape
    moves = sum(target.store if p.write else target.load for slot in shape.slots for p in slot.patterns)
    return moves + sum(
        target.cycles(work.op)[0] * min(work.times, target.dynamic_extent) for work in shape.work
    )
