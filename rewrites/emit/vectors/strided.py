"""Vectors whose elements are not side by side. They are promoted and forwarded whole, and taken apart last.

Accesses that fill each other's gaps, as the channels of an image do, then become one load or store.
Neighbouring columns, whose lanes lie far apart, become a block.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from eggfuse.analysis.dependences import Overlaps
from eggfuse.emit.code import (
    UNKNOWN_REACH,
    Assign,
    For,
    If,
    Instruction,
    Operand,
    Place,
    Read,
    Temp,
    Write,
    has_other_effects,
)
from eggfuse.emit.passes.registers import rivals_of
from eggfuse.emit.vectors.accesses import load_lanes, store_lanes
from eggfuse.emit.vectors.blocks import block_columns, load_block, store_block
from eggfuse.emit.vectors.lanes import Lanes
from eggfuse.emit.vectors.runs import run_of

_Channels: TypeAlias = list[int]  # where their accesses are in the code, in the order of their addresses


def _lanes(place: Place) -> Lanes:
    return Lanes(place.width, iter(()))


class _Channel(NamedTuple):
    """An access as one of several that could be joined."""

    place: Place  # of its whole run, or else of any lane
    positions: list[int] | None  # of the lanes in that run
    needed: int  # accesses, itself among them


def _channel(step: Instruction) -> _Channel | None:
    if not (isinstance(step, Read | Write) and (lane := step.place.lane)):
        return None
    if run := run_of(_lanes(step.place), lane):
        return _Channel(run.place, run.positions, run.length // len(run.positions))
    return _Channel(lane, None, block_columns(step.place.width, lane) or 1)


def _offset(place: Place, other: Place) -> int | None:
    """How many elements `other` starts after `place`, if they are of the same kind."""
    same = all(getattr(place, key) == getattr(other, key) for key in ("memref", "type", "merged", "storage"))
    if not same or place.subscripts[:-1] != other.subscripts[:-1]:
        return None
    return (other.subscripts[-1] - place.subscripts[-1]).as_int()


def _may_pass(step: Instruction, others: Iterable[Instruction], overlaps: Overlaps) -> bool:
    assert isinstance(step, Read | Write)
    place, rivals = step.place, rivals_of(step.place.storage, overlaps)
    return not any(
        other.place.storage in rivals
        or (other.place.storage is place.storage and not place.is_apart_from(other.place))
        for other in others
        if isinstance(other, Read | Write) and Write in (type(step), type(other))
    )


def _channels(code: Sequence[Instruction], first: int, overlaps: Overlaps) -> _Channels | None:
    """The accesses from `first` on that leave no gap, if loads can join the first, or stores the last."""
    start, own = code[first], _channel(code[first])
    assert isinstance(start, Read | Write)
    if own is None or (count := own.needed) == 1:
        return None
    found = {0: first}
    for k, step in enumerate(code[first + 1 :], first + 1):
        if isinstance(step, For | If) or has_other_effects(step):
            break
        alike = isinstance(step, type(start)) and step.place.type == start.place.type
        other = _channel(step) if alike else None
        if other and other.positions == own.positions and (offset := _offset(own.place, other.place)):
            found.setdefault(offset, k)
    windows = (range(low, low + count) for low in range(0, -count, -1))
    window = next((window for window in windows if all(offset in found for offset in window)), None)
    if window is None:
        return None
    channels = [found[offset] for offset in window]
    reads, last = isinstance(start, Read), max(channels)
    passes = (
        _may_pass(code[k], code[first:k] if reads else code[k + 1 : last + 1], overlaps) for k in channels
    )
    return channels if all(passes) else None


def _interleaved(lanes: Lanes, vectors: Sequence[Operand], place: Place) -> Operand:
    width, count = lanes.width, len(vectors)
    picks = [channel * width + lane for lane in range(width) for channel in range(count)]
    if count == 2:
        return lanes.shuffled(vectors[0], vectors[1], place.type, picks)
    low, high = (
        lanes.shuffled(vectors[k], vectors[min(k + 1, count - 1)], place.type, range(2 * width))
        for k in (0, 2)
    )
    return lanes.shuffled(low, high, lanes.type(place.type.element, 2 * width), picks)


def _joined(code: Sequence[Instruction], channels: _Channels) -> list[Instruction]:
    steps = [step for k in channels if isinstance(step := code[k], Read | Write)]
    first, lanes = _channel(steps[0]), _lanes(steps[0].place)
    assert first is not None
    whole = first.place._replace(mask=None, reach=(UNKNOWN_REACH,) * len(first.place.element))
    if values := [step.value for step in steps if isinstance(step, Write)]:
        if first.positions is None:
            store_block(lanes, whole, values)
        else:
            interleaved = _interleaved(lanes, values, steps[0].place)
            lanes.code.append(Write(interleaved, whole))
        return lanes.code
    if first.positions is None:
        vectors = load_block(lanes, whole, len(steps))
    else:
        lanes.code.append(read := Read(Temp("%channels"), whole))
        picks = ([channel + position for position in first.positions] for channel in range(len(steps)))
        vectors = [lanes.shuffled(read.result, read.result, whole.type, own) for own in picks]
    results = [step.result for step in steps if isinstance(step, Read)]
    return [*lanes.code, *map(Assign, results, vectors)]


def _alone(step: Read | Write, place: Place) -> list[Instruction]:
    lanes = _lanes(step.place)
    if isinstance(step, Read):
        lanes.code.append(Assign(step.result, load_lanes(lanes, place, step.result.hint)))
    else:
        lanes.vectors.add(step.value)
        store_lanes(lanes, place, step.value)
    return lanes.code


def take_apart(code: Sequence[Instruction], overlaps: Overlaps) -> list[Instruction]:
    rest, k = list(code), 0
    while k < len(rest):
        step = rest[k]
        if isinstance(step, For | If):
            step.body = take_apart(step.body, overlaps)
        if not (isinstance(step, Read | Write) and step.place.lane):
            k += 1
        elif channels := _channels(rest, k, overlaps):
            joined, home = _joined(rest, channels), k if isinstance(step, Read) else max(channels)
            for position in sorted(channels, reverse=True):
                rest[position : position + 1] = joined if position == home else []
        else:
            rest[k : k + 1] = _alone(step, step.place.lane)
    return rest
