"""The cycles that an innermost loop takes when its data is in the first cache.

Loops inside it are short, and are counted as unrolled. It is vectorized if it can be and if that pays.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from eggfuse.analysis.dependences import Dependence
from eggfuse.cost import sizes
from eggfuse.cost.iteration import (
    WIDEST_SHUFFLE,
    Location,
    Unrolled,
    located,
    not_reused,
    shuffled,
    widest_element,
)
from eggfuse.cost.target import Target
from eggfuse.model.affine import variables_of
from eggfuse.model.band import Band, Path
from eggfuse.model.inverse import counters
from eggfuse.model.memory import SHAPES_KEPT, Buffer
from eggfuse.model.statement import Shape, Statement

SMALL_STRIDE = 8  # up to here a vector access is whole loads and shuffles
LIGHT_SUM = 2  # ops for each element
PACKED_CHAINS = 4  # LLVM packs this many scalar reductions into a vector, and gathers their inputs


class _Touch(NamedTuple):
    slot: int
    write: bool
    location: Location
    stride: float  # in elements for each iteration; infinite if it is irregular


class _Move(NamedTuple):
    write: bool
    stride: float
    sharing: int  # so many loads, or stores, of its buffer may fill each other's gaps
    neighbouring: bool  # the loop touches another element of the same row, so one of them straddles two lines


class _Profile(NamedTuple):
    """One iteration's worth of one statement."""

    scalar: float
    vector: float  # infinite if some op has no vector form
    touches: tuple[_Touch, ...]
    chain: float  # cycles from one iteration's step of a reduction to the next one's
    ordered: bool
    loose: int  # ordered reductions that run side by side, on elements that are not adjacent
    widest: int
    spread: bool  # a short loop inside it writes rows that lie far apart


def _lane_loop(shape: Shape, path: Path, unrolled: Mapping[str, int], target: Target) -> str | None:
    """A short loop whose copies touch adjacent elements, so that LLVM packs them into vectors."""
    accesses = located(shape, path)
    for loop, count in reversed(list(unrolled.items())):
        whole = count % PACKED_CHAINS == 0 and path[int(loop[1:])].whole
        if whole and all(access.pattern.write <= access.stride(loop, target) <= 1 for access in accesses):
            return loop
    return None


@lru_cache(SHAPES_KEPT)
def _profile(shape: Shape, path: Path, depth: int, target: Target) -> _Profile:
    name, placed = f"t{depth}", counters(shape.domain, path)
    unrolled = Unrolled.below(shape, path, depth, target, int)
    widest = widest_element(shape)
    ordered = sizes.is_ordered(shape, path[depth].axis, target.vectors)
    if packed := _lane_loop(shape, path, unrolled, target) if ordered else None:
        unrolled[packed] = math.ceil(unrolled[packed] * widest / target.vector_bytes)
    touches, totals, chains, spread = [], set(), 1, False
    for access in located(shape, path):
        pattern, names, stride = access.pattern, variables_of(access.subscripts), access.stride(name, target)
        touches += [
            _Touch(access.position, pattern.write, at, stride) for at in unrolled.each(access.subscripts)
        ]
        if pattern.write:
            spread |= any(access.stride(loop, target) > SMALL_STRIDE for loop in unrolled if loop in names)
        if pattern.write and name not in names and None not in pattern.index:
            totals.add(unrolled.copies(unrolled.keys() - names))
            chains = max(chains, unrolled.copies(names))
    scalar = vector = chain = 0.0
    for work in shape.work:
        names = variables_of(placed.get(counter) for counter in work.varies)
        if name in names:
            cycles = sizes.cycles_of(work, target)
            times = unrolled.copies(names) * min(work.times, target.dynamic_extent)
            scalar += cycles[-1 if packed in names else 0] * times
            vector += cycles[1] * times if len(cycles) > 1 else math.inf
            if work.accumulates and totals:
                chain += (target.latency + max(cycles[0] - 1, 0)) * max(totals)
    loose = chains * (ordered and not packed)
    return _Profile(scalar, vector, tuple(touches), chain, ordered, loose, widest, spread)


def _skips(band: Band) -> bool:
    """Whether it runs through iterations of the input that lie apart."""
    return band.unit > 1 and band.radix is not None


class Kernel(NamedTuple):
    members: Iterable[tuple[Statement, Path]]  # in the order in which they run, each with its whole path
    depth: int
    trips: float
    carried: Collection[Dependence] = ()  # the dependences that cross its iterations
    guarded: bool = False
    in_registers: Collection[Buffer] = ()
    overlapped: float = 1  # how many runs of it may be taken to run side by side

    def cycles(self, target: Target) -> float:
        profiles = [(s, _profile(s.shape, path, self.depth, target), path) for s, path in self.members]
        scalar, vector, chain, widest = target.iteration, target.iteration, 0.0, 1
        for _, profile, path in profiles:
            share = 1 / abs(path[self.depth].scale)
            scalar += profile.scalar * share
            vector += profile.vector if share == 1 else math.inf
            chain, widest = max(chain, profile.chain), max(widest, profile.widest)
        sums = [(profile, path) for _, profile, path in profiles if profile.loose]
        # Totals that lie apart are packed only if there is much arithmetic to save.
        heavy = sum(len(s.shape.work) for s, _, _ in profiles) > LIGHT_SUM * len(sums)
        loose = [profile for profile, path in sums if heavy or not any(map(_skips, path))]
        if sum(profile.loose for profile in loose) >= PACKED_CHAINS:
            scalar += target.packing * sum(touch.stride > 0 for p in loose for touch in p.touches)

        moves = self._moves((statement, profile.touches) for statement, profile, _ in profiles)
        streaming, lanes = [move for move in moves if move.stride], max(target.vector_bytes / widest, 1)
        kept = len(moves) - len(streaming)
        spilled = max(kept - target.registers, 0)
        scalar_moves = sum(target.store if move.write else target.load for move in streaming)
        vector_moves = sum(_vector_move(move, lanes, target) for move in streaming)
        scalar = target.issued(scalar, spilled * target.load + scalar_moves)
        vector = target.issued(vector, spilled * target.vector_load + vector_moves)
        if target.vectors and any(profile.spread for _, profile, _ in profiles):
            vector *= target.crowding
        if self.guarded:
            scalar, vector = scalar + target.guard, vector * target.masking
        recurrent = bool(self.carried) and (not chain or any(e.source is not e.sink for e in self.carried))
        scalar += target.recurrence * recurrent
        start = target.loop_entry + kept * target.load
        in_order = self.trips * max(scalar, chain / self.overlapped)
        if recurrent or any(profile.ordered for _, profile, _ in profiles):
            return start + in_order
        steps = math.ceil(self.trips / lanes) + (self.trips % lanes > 0) + 2 * (chain > 0)
        start += target.horizontal * (chain > 0 and target.vectors)
        return start + min(in_order, steps * vector)

    def _moves(self, touches: Iterable[tuple[Statement, Iterable[_Touch]]]) -> list[_Move]:
        rows: set[tuple[Buffer, Location]] = set()
        moves, left = [], list(not_reused(touches, self.in_registers))
        sharing = Counter([(buffer, touch.write) for buffer, touch, _ in left])
        for buffer, touch, loaded in left:
            row = buffer, touch.location[:-1]
            neighbouring = not loaded and row in rows
            moves.append(_Move(touch.write, touch.stride, sharing[buffer, touch.write], neighbouring))
            rows.add(row)
        return moves


def _vector_move(move: _Move, lanes: float, target: Target) -> float:
    whole = target.vector_store if move.write else target.vector_load
    if move.stride == 1:
        return whole + target.unaligned * move.neighbouring
    if move.stride <= (WIDEST_SHUFFLE if target.vectors else SMALL_STRIDE):
        return shuffled(whole, move.stride, move.sharing if target.vectors else move.stride, target)
    return target.gather * lanes * (1 + move.write)


def straight_line(statement: Statement, target: Target) -> float:
    """One instance, outside any innermost loop."""
    shape = statement.shape
    moves = sum(target.store if p.write else target.load for slot in shape.slots for p in slot.patterns)
    return moves + sum(
        sizes.cycles_of(work, target)[0] * min(work.times, target.dynamic_extent) for work in shape.work
    )
