"""The cycles that vector code takes when its data is in the first cache."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from eggfuse.cost import sizes
from eggfuse.cost.kernel import MOST_COPIES, TILE_ROWS, located, stride_of
from eggfuse.cost.target import Target
from eggfuse.model.affine import Affine, constant, variables_of
from eggfuse.model.band import Path
from eggfuse.model.inverse import counters
from eggfuse.model.memory import SHAPES_KEPT, Buffer
from eggfuse.model.statement import Shape, Statement

WIDEST_SHUFFLE = 4  # up to this stride, lanes come from whole vectors and not one by one


class Member(NamedTuple):
    statement: Statement
    path: Path
    lanes: int | None  # the depth of the vector loop around it


class _Touch(NamedTuple):
    slot: int
    write: bool
    location: tuple[Affine, ...]
    moving: bool  # it changes from one iteration to the next
    registers: int
    cycles: float


class _Profile(NamedTuple):
    """One iteration's worth of one statement."""

    arithmetic: float
    touches: tuple[_Touch, ...]
    chain: float  # cycles from one iteration's step of a reduction to the next one's


def _move(write: bool, stride: float, lanes: float, registers: int, target: Target) -> float:
    whole = target.vector_store if write else target.vector_load
    if stride == 0:
        return target.store if write else target.broadcast
    if stride == 1:
        return registers * whole
    if stride <= WIDEST_SHUFFLE:
        return registers * (whole + target.shuffle * stride / 2)
    return lanes * target.gather


@lru_cache(SHAPES_KEPT)
def _profile(shape: Shape, path: Path, depth: int, lanes: int | None, target: Target) -> _Profile:
    name, lane, placed = f"t{depth}", f"t{lanes}", counters(shape.domain, path)
    trips = {
        f"t{k}": math.ceil(sizes.band_trips(shape.domain, path[: k + 1], target))
        for k in range(depth + 1, len(path))
    }
    width = trips.pop(lane, 1)

    def copies(names: Collection[str]) -> int:
        return math.prod(count for loop, count in trips.items() if loop in names)

    def registers(element_bytes: int) -> int:
        return math.ceil(width * element_bytes / target.vector_bytes)

    touches, steps = [], 0
    for position, slot in enumerate(shape.slots):
        for pattern in slot.patterns:
            index = located(shape, pattern, placed)
            names, stride = variables_of(index), stride_of(index, pattern, lane, slot, target)
            # The lanes of a total each hold a part of it.
            held = registers(slot.element_bytes) if stride or pattern.write else 1
            cycles = _move(pattern.write, stride, width, held, target)
            if pattern.write and lanes is not None and not stride:
                cycles += target.horizontal + held
            inner = [loop for loop in trips if loop in names]
            values = itertools.product(*(map(constant, range(trips[loop])) for loop in inner))
            for point in itertools.islice(values, MOST_COPIES):
                at = tuple([e.substitute(dict(zip(inner, point, strict=True))) for e in index])
                touches.append(_Touch(position, pattern.write, at, name in names, held, cycles))
            if pattern.write and name not in names:
                steps = max(steps, copies(trips.keys() - names))
    arithmetic = chain = 0.0
    widest = max((slot.element_bytes for slot in shape.slots), default=4)
    each = registers(widest)
    for work in shape.work:
        names = variables_of(placed.get(counter) for counter in work.varies)
        if name in names or lane in names:
            scalar, *vector = sizes.cycles_of(work, target)
            if sizes.calls_library(work):  # it takes as long as its lanes do, however wide a register is
                fits = width * widest <= sizes.WIDEST_CALL
                vector = [whole * width * widest / target.vector_bytes / each for whole in vector if fits]
            cycles = scalar if lane not in names else vector[0] * each if vector else (scalar + 1) * width
            arithmetic += cycles * copies(names) * min(work.times, target.dynamic_extent)
            chain += work.accumulates * steps * (target.vector_latency + max(scalar - 1, 0))
    return _Profile(arithmetic, tuple(touches), chain)


def _distinct(
    profiles: Iterable[tuple[Statement, _Profile]], in_registers: Collection[Buffer]
) -> list[_Touch]:
    """The loads and stores that remain when values are reused within an iteration."""
    seen: dict[tuple[Buffer, tuple[Affine, ...]], bool] = {}
    found = []
    for statement, profile in profiles:
        for touch in profile.touches:
            key = statement.buffers[touch.slot], touch.location
            if key[0] not in in_registers and (key not in seen or (touch.write and not seen[key])):
                seen[key] = touch.write
                found.append(touch)
    return found


def in_tile(shape: Shape, path: Path, lanes: int, target: Target) -> float:
    """An estimate for one run of the loop at depth `lanes`, as a row of a register tile."""
    profile = _profile(shape, path, lanes - 1, lanes, target)
    moves = sum(touch.cycles for touch in profile.touches if not shape.slots[touch.slot].written)
    return target.issued(profile.arithmetic, moves / TILE_ROWS)


def cycles(
    members: Sequence[Member], depth: int, trips: float, in_registers: Collection[Buffer], target: Target
) -> float:
    """For one run of the loop at `depth`, in which all further loops are unrolled or in vector lanes."""
    profiles = [(s, _profile(s.shape, path, depth, lanes, target)) for s, path, lanes in members]
    touches = _distinct(profiles, in_registers)
    kept = [touch for touch in touches if not touch.moving]
    totals = sum(touch.registers for touch in kept if touch.write)
    operands = max(sum(touch.registers for touch in kept if not touch.write) - totals, 0)
    moves = sum(touch.cycles for touch in touches if touch.moving)
    moves += max(totals - target.registers, 0) * (target.vector_load + 2 * target.vector_store)
    moves += max(operands - max(target.registers - totals, 0), 0) * target.vector_load
    arithmetic = target.iteration + sum(profile.arithmetic for _, profile in profiles)
    step = max(target.issued(arithmetic, moves), *(profile.chain for _, profile in profiles))
    return target.loop_entry + sum(touch.cycles for touch in kept) + trips * step
