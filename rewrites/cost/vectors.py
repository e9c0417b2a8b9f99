"""The cycles that vector code takes when its data is in the first cache."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from eggfuse.cost import sizes
from eggfuse.cost.iteration import (
    WIDEST_SHUFFLE,
    Located,
    Location,
    Unrolled,
    located,
    not_reused,
    shuffled,
    widest_element,
)
from eggfuse.cost.target import Target
from eggfuse.model.affine import variables_of
from eggfuse.model.band import Path
from eggfuse.model.inverse import counters
from eggfuse.model.memory import SHAPES_KEPT, Buffer, Pattern
from eggfuse.model.statement import PartKey, Shape, Statement, Work

SIDE_BY_SIDE = 4  # polynomials that keep a core busy
_ON_DIVIDER = ("arith.divf", "math.sqrt")
LANE_BRANCH = 2  # guards' worth, to test one bit of a mask and branch on it
STALL = 2  # recurrences' worth, for a load that a store cannot pass its value to
PIECE_BYTES = 16  # of each row, in a block that is transposed in registers


class Member(NamedTuple):
    statement: Statement
    path: Path
    lanes: int | None  # the depth of the vector loop around it
    rolled: tuple[int, ...]  # and those of the short loops that are left for LLVM to unroll


class _Touch(NamedTuple):
    slot: int
    write: bool
    location: Location
    moving: bool  # it changes from one iteration to the next
    registers: int
    cycles: float


class _Profile(NamedTuple):
    """One iteration's worth of one statement."""

    arithmetic: float
    divisions: float  # they have a unit of their own
    hoisted: float  # further arithmetic, which is the same in all iterations
    touches: tuple[_Touch, ...]
    chain: float  # cycles from one iteration's step of a reduction to the next one's


def _move(write: bool, stride: float, sharing: int, lanes: float, registers: int, target: Target) -> float:
    whole = target.vector_store if write else target.vector_load
    if stride == 0:
        return target.store if write else target.broadcast
    if stride == 1:
        return registers * whole
    if stride <= WIDEST_SHUFFLE:
        return registers * shuffled(whole, stride, sharing, target)
    return lanes * target.gather


def _registers(lanes: int, element_bytes: int, target: Target) -> int:
    return math.ceil(lanes * element_bytes / target.vector_bytes)


def _op(shape: Shape, work: Work, lanes: int, varies: bool, copies: int, target: Target) -> float:
    """For so many `copies` of one op in a loop of so many `lanes`, in which it `varies` or is a scalar."""
    (scalar, *vector), each = sizes.cycles_of(work, target), _registers(lanes, widest_element(shape), target)
    if sizes.calls_library(work.op, work.approximates):  # as long as its lanes take, in any register
        vector = [whole * lanes * widest_element(shape) / target.vector_bytes / each for whole in vector]
    cycles = scalar if not varies else vector[0] * each if vector else (scalar + 1) * lanes
    if sizes.is_polynomial(work, target):
        abreast = each * copies * sum(sizes.is_polynomial(other, target) for other in shape.work)
        cycles *= target.lone_polynomial if abreast < SIDE_BY_SIDE else 1
    return cycles * copies * min(work.times, target.dynamic_extent)


def _is_masked(shape: Shape, path: Path, lanes: int | None) -> bool:
    """Whether a loop within the strip decides which lanes are on, as in a triangle."""
    if lanes is None:
        return False
    strips = [k for k in range(lanes) if path[k].axis == path[lanes].axis]
    within = {f"t{k}" for k in range(max(strips, default=lanes) + 1, len(path)) if k != lanes}
    placed = counters(shape.domain, path)
    bounds = (constraint.substitute(placed).variables() for constraint in shape.domain.constraints)
    return any(f"t{lanes}" in names and names & within for names in bounds)


def _walks_whole_rows(shape: Shape, path: Path, depth: int, lanes: int | None, target: Target) -> bool:
    """Whether the loop at `depth` is long, and the lanes inside it hold all of their loop, not a strip."""
    is_whole = lanes is not None and sum(band.axis == path[lanes].axis for band in path) == 1
    return is_whole and sizes.band_trips(shape.domain, path[: depth + 1], target) > sizes.SHORT_TRIPS


def _in_same_row(access: Located) -> list[Pattern]:
    return [other for other in access.slot.patterns if other.index[:-1] == access.pattern.index[:-1]]


def _stalls(access: Located, stride: float, sharing: int) -> bool:
    """Whether it loads a run with gaps that reaches into the one just stored, and so has to wait for that."""
    stored = (other.index for other in _in_same_row(access) if other.write)
    return sharing < stride <= WIDEST_SHUFFLE and any(index != access.pattern.index for index in stored)


@lru_cache(SHAPES_KEPT)
def _profile(
    shape: Shape, path: Path, depth: int, lanes: int | None, target: Target, rolled: tuple[int, ...] = ()
) -> _Profile:
    name, lane, masked = f"t{depth}", f"t{lanes}", _is_masked(shape, path, lanes)
    trips = Unrolled.below(shape, path, depth, target, math.ceil)
    width = trips.pop(lane, 1)
    unrolled = [loop for loop in trips if int(loop[1:]) not in rolled]
    touches, steps, latency = [], 0, target.vector_latency
    for access in located(shape, path):
        position, slot, pattern, index = access
        names, stride = variables_of(index), access.stride(lane, target)
        # The lanes of a total each hold a part of it.
        held = _registers(width, slot.element_bytes, target) if stride or pattern.write else 1
        along = max((trips[loop] for loop in unrolled if access.stride(loop, target) == 1), default=1)
        sharing = along * sum(other.write == pattern.write for other in _in_same_row(access))
        cycles = _move(pattern.write, stride, sharing, width, held, target)
        columns = PIECE_BYTES / slot.element_bytes
        is_gathered = stride == math.inf and not pattern.write
        if stride > WIDEST_SHUFFLE and not is_gathered and (masked or not pattern.certain):
            cycles += width * LANE_BRANCH * target.guard
        elif WIDEST_SHUFFLE < stride < math.inf and columns <= min(along, width):
            cycles = width / columns * (target.store if pattern.write else target.transposed)
            latency = target.latency  # as for the scalar sums that such rows compete with
        elif not pattern.write and _stalls(access, stride, along):
            cycles += STALL * target.recurrence
        if pattern.write and lanes is not None and not stride:
            # They are added up once, after all the loops around that keep to the same total.
            moved = max((k for k in range(depth + 1) if f"t{k}" in names), default=-1)
            runs = (sizes.band_trips(shape.domain, path[: k + 1], target) for k in range(moved + 1, depth))
            cycles += (target.horizontal + held) / math.prod(runs)
        moving = name in names or (masked and stride > 0)
        touches += [_Touch(position, pattern.write, at, moving, held, cycles) for at in trips.each(index)]
        if pattern.write and name not in names:
            steps = max(steps, trips.copies(trips.keys() - names))

    placed = counters(shape.domain, path)
    hoists = _walks_whole_rows(shape, path, depth, lanes, target)
    arithmetic = divisions = hoisted = chain = 0.0
    for work in shape.work:
        names = variables_of(placed.get(counter) for counter in work.varies)
        if name in names or lane in names:
            cycles = _op(shape, work, width, lane in names, trips.copies(names), target)
            if hoists and name not in names:  # it is worked out before the loop, and at worst loaded in it
                kept = min(cycles, _registers(width, widest_element(shape), target) * target.vector_load)
                hoisted, cycles = hoisted + cycles - kept, kept
            if work.op in _ON_DIVIDER:
                divisions += cycles
            else:
                arithmetic += cycles
            chain += work.accumulates * steps * (latency + max(sizes.cycles_of(work, target)[0] - 1, 0))
    return _Profile(arithmetic, divisions, hoisted, tuple(touches), chain)


@lru_cache(256)
def _instances(member: Member, depth: int, target: Target) -> list[tuple[PartKey, int]]:
    """Those of the input whose code one iteration runs, each with its number of ops."""
    statement, path, lanes, _ = member
    placed = counters(statement.shape.domain, path)
    trips = Unrolled.below(statement.shape, path, depth, target, math.ceil)
    trips.pop(f"t{lanes}", None)
    found = []
    for part in (part for part in statement.parts if part.work):
        instance = [e.substitute(placed) for e in part.key[1]]
        found += [((part.key[0], copy), len(part.work)) for copy in trips.each(instance)]
    return found


def _not_repeated(members: Sequence[Member], depth: int, target: Target) -> float:
    """The share of their arithmetic that is left if what several of them recompute is worked out once."""
    alone = len(members) == 1 and len(members[0].path) - depth <= 2
    if alone or all(len(member.statement.parts) == 1 for member in members):
        return 1
    instances = [each for member in members for each in _instances(member, depth, target)]
    return sum(dict(instances).values()) / sum(ops for _, ops in instances) if instances else 1


def _waiting(members: Sequence[Member], target: Target) -> float:
    """A factor on arithmetic: library calls wait for each other, unless several vectors take turns."""
    widths = []
    for statement, path, lanes, _ in members:
        if lanes is not None and (calls := sizes.calls_along(shape := statement.shape, path[lanes].axis)):
            widths += [
                widest_element(shape) * sizes.band_trips(shape.domain, path[: lanes + 1], target)
            ] * calls
    enough = SIDE_BY_SIDE * min(target.vector_bytes, sizes.WIDEST_CALL)
    return target.lone_polynomial if len(widths) > 1 and widths[0] < enough else 1


def _spilled(profiles: Iterable[_Profile], target: Target) -> float:
    """How many of the loads that unrolled copies share find no register from one copy to the next."""
    shared, copies = 0, 1
    for profile in profiles:
        loads = [touch for touch in profile.touches if touch.moving and not touch.write]
        shared += len(loads) - len(set(loads))
        copies = max(copies, sum(touch.write for touch in profile.touches))
    return max(shared - copies * target.registers / 2, 0) if copies > 1 else 0


def _held(profile: _Profile) -> int:
    """The registers for one operand of a tile, which stays in them while the other passes through."""
    operands = Counter[int]()
    for touch in profile.touches:
        if touch.moving and not touch.write:
            operands[touch.slot] += touch.registers
    return min(operands.values()) if len(operands) > 1 else 0


def tile_vectors(target: Target) -> int:
    """In one row of a register tile."""
    return max(round(target.registers / 8), 1)


def _same_in_all(shape: Shape, column: str, target: Target) -> float:
    """For the ops and irregular addresses that all columns share, which each tile works out again."""
    irregular = sum(
        Located(k, slot, pattern, sizes.likely_index(shape.domain, pattern)).stride(name, target) == math.inf
        for k, slot in enumerate(shape.slots)
        for pattern in slot.patterns
        if column not in pattern.variables
        for name in pattern.variables
    )
    ops = sum(sizes.cycles_of(work, target)[0] for work in shape.work if column not in work.varies)
    return ops + irregular * target.cycles("affine.apply")[0]


def in_tile(shape: Shape, path: Path, lanes: int, target: Target) -> float:
    """An estimate for one run of the loop at depth `lanes`, as a row of a register tile."""
    profile = _profile(shape, path, lanes - 1, lanes, target)
    moves = sum(touch.cycles for touch in profile.touches if not shape.slots[touch.slot].written)
    totals = sum(touch.cycles for touch in profile.touches) - moves
    steps = math.prod(n for k, n in enumerate(sizes.trips(shape.domain, target)) if sizes.stays(shape, k))
    size = sizes.band_trips(shape.domain, path[: lanes + 1], target) * shape.slots[0].element_bytes
    tiles = math.ceil(size / (target.vector_bytes * tile_vectors(target)))
    again = (tiles - 1) * _same_in_all(shape, f"i{path[lanes].axis}", target)
    arithmetic = profile.arithmetic + profile.divisions + profile.hoisted + again
    return target.issued(arithmetic, moves / target.tile_rows) + totals / steps


def cycles(
    members: Sequence[Member], depth: int, trips: float, in_registers: Collection[Buffer], target: Target
) -> float:
    """For one run of the loop at `depth`, in which all further loops are unrolled or in vector lanes."""
    profiles = [
        (s, _profile(s.shape, path, depth, lanes, target, rolled)) for s, path, lanes, rolled in members
    ]
    touches = [touch for _, touch, _ in not_reused(((s, p.touches) for s, p in profiles), in_registers)]
    kept = [touch for touch in touches if not touch.moving]
    totals = sum(touch.registers for touch in kept if touch.write)
    operands = max(sum(touch.registers for touch in kept if not touch.write) - totals, 0)
    moves = sum(touch.cycles for touch in touches if touch.moving)
    crowd = totals and totals + max(_held(profile) for _, profile in profiles)
    moves += max(crowd - target.registers, 0) * (target.vector_load + 2 * target.vector_store)
    moves += max(operands - max(target.registers - totals, 0), 0) * target.vector_load
    if not totals:
        moves += _spilled((p for _, p in profiles), target) * (target.vector_load + target.vector_store / 2)
    arithmetic = target.issued(sum(p.arithmetic for _, p in profiles), sum(p.divisions for _, p in profiles))
    arithmetic = target.iteration + arithmetic * _not_repeated(members, depth, target) * _waiting(
        members, target
    )
    chain = max(profile.chain for _, profile in profiles) + target.recurrence * (crowd > target.registers)
    # A loop that waits for its totals about as long as it computes does not quite overlap the two.
    limits = target.issued(arithmetic, moves), chain
    step = math.sqrt(math.hypot(*(limit**2 for limit in limits)))
    once = sum(touch.cycles for touch in kept) + (trips > 1) * sum(p.hoisted for _, p in profiles)
    return target.loop_entry + once + trips * step
