"""Accesses whose lanes lie close together in memory, as one load or store of a run of elements.

A run may have gaps, as one channel of an image has. They are masked, and a shuffle puts the lanes in place.
"""

from __future__ import annotations

from typing import NamedTuple

from eggfuse.emit.code import UNKNOWN_REACH, Array, Operand, Place
from eggfuse.emit.vectors.lanes import Lanes, in_lane, stride
from eggfuse.frontend.types import BOOLEAN
from eggfuse.model.affine import ZERO, Affine

WHOLE_BYTES = (8, 16, 32, 64)  # a vector packs elements of any other number of bits closer than a memref does
WIDEST_STEP = 4  # elements from one lane to the next; beyond it, scalar accesses are faster


class Run(NamedTuple):
    place: Place  # of the whole run
    positions: list[int]  # of the lanes in it

    @property
    def length(self) -> int:
        return self.place.width

    def lanes_at(self, otherwise: int) -> list[int]:
        """For each element of the run, its lane."""
        return _lanes_at(self.positions, self.length, otherwise)


def _lanes_at(positions: list[int], length: int, otherwise: int) -> list[int]:
    lanes = {position: lane for lane, position in enumerate(positions)}
    return [lanes.get(position, otherwise) for position in range(length)]


def is_dense(place: Place) -> bool:
    """Whether the elements of a row lie as they do in a vector."""
    unit_stride = place.view is None or (place.view.strides or (None,))[-1] == 1
    return unit_stride and place.type.bits in WHOLE_BYTES


def _flattened(lanes: Lanes, place: Place) -> Place | None:
    """With the dimensions in which the lanes differ as one, the last."""
    varying = [k for k, subscript in enumerate(place.subscripts) if lanes.varies(subscript)]
    if not varying or not is_dense(place):
        return None
    first = varying[0]
    if first == len(place.subscripts) - 1:
        return place
    if isinstance(place.memref, Array):
        extents = [extent.as_int() for extent in place.memref.extents]
    elif place.view and place.view.shape and not place.view.layout:
        extents = list(place.view.shape)
    else:
        return None
    flat = place.subscripts[first]
    for subscript, extent in zip(place.subscripts[first + 1 :], extents[first + 1 :], strict=True):
        if extent is None:
            return None
        flat = flat * extent + subscript
    return place._replace(subscripts=(*place.subscripts[:first], flat), merged=len(extents) - first)


def _reach(element: Affine, lanes: int) -> int:
    """From its first to its last value, in so many steps up or down the lanes."""
    step = stride(element)
    return UNKNOWN_REACH if step is None or step * lanes < 0 else step * lanes


def _mask(lanes: Lanes, positions: list[int], length: int) -> Operand | None:
    bits, at = lanes.mask.bits, _lanes_at(positions, length, lanes.width)
    if bits is None and length == lanes.width:
        return None
    if bits is None:
        flags = ", ".join("true" if lane < lanes.width else "false" for lane in at)
        return lanes.literal(f"[{flags}]", BOOLEAN, "%gaps", length)
    return lanes.shuffled(bits, lanes.literal("false", BOOLEAN, "%off"), lanes.type(BOOLEAN), at)


def is_contiguous(lanes: Lanes, place: Place) -> bool:
    flat = _flattened(lanes, place)
    return flat is not None and stride(flat.subscripts[-1]) == 1


def run_of(lanes: Lanes, place: Place) -> Run | None:
    flat = _flattened(lanes, place)
    step = stride(flat.subscripts[-1] if flat else ZERO)
    if not (flat and step and abs(step) <= WIDEST_STEP):
        return None
    last, length = lanes.width - 1, lanes.width * abs(step)
    lowest = 0 if step > 0 else last
    positions = [(lane - lowest) * step for lane in range(lanes.width)]
    whole = flat._replace(
        element=tuple(in_lane(e, lowest) for e in place.element),
        subscripts=tuple(in_lane(e, lowest) for e in flat.subscripts),
        type=lanes.type(place.type, length),
        reach=tuple(_reach(e, last if step > 0 else -last) for e in place.element),
        mask=_mask(lanes, positions, length),
    )
    return Run(whole, positions)
