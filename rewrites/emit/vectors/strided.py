"""Vectors whose elements lie far apart. They move lane by lane, but are promoted as a whole before that."""

from __future__ import annotations

from collections.abc import Iterable

from eggfuse.emit.code import ANYWHERE, Assign, For, If, Instruction, Place, Read, Temp, Write
from eggfuse.emit.vectors.lanes import Lanes, in_lane, stride
from eggfuse.frontend.types import INDEX


def lane_of(lanes: Lanes, place: Place, k: int) -> Place:
    return place._replace(
        element=tuple(in_lane(e, k) for e in place.element),
        subscripts=tuple(in_lane(e, k) for e in place.subscripts),
        operands=place.operands and tuple(lanes.lane(operand, k, INDEX) for operand in place.operands),
    )


def strided(lanes: Lanes, place: Place) -> Place | None:
    """The place of the whole vector, if every lane is on and lies the same step beyond the one before."""
    steps = [step for e in place.element if (step := stride(e)) is not None and step >= 0]
    if lanes.mask.bits or place.storage is ANYWHERE or len(steps) < len(place.element) or not any(steps):
        return None
    each = tuple(lane_of(lanes, place, k) for k in range(lanes.width))
    reach = tuple(step * (lanes.width - 1) for step in steps)
    return each[0]._replace(type=lanes.type(place.type), reach=reach, lanes=each)


def lane_by_lane(code: Iterable[Instruction]) -> list[Instruction]:
    result: list[Instruction] = []
    for step in code:
        if isinstance(step, For | If):
            step.body = lane_by_lane(step.body)
        if not (isinstance(step, Read | Write) and (places := step.place.lanes)):
            result.append(step)
            continue
        lanes, element = Lanes(len(places), iter(())), places[0].type
        if isinstance(step, Read):
            reads = [Read(Temp(step.result.hint), place) for place in places]
            lanes.code += reads
            lanes.code.append(Assign(step.result, lanes.assembled([read.result for read in reads], element)))
        else:
            lanes.vectors.add(step.value)
            for k, place in enumerate(places):
                lanes.code.append(Write(lanes.lane(step.value, k, element), place))
        result += lanes.code
    return result
