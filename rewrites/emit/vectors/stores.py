"""A vector that fills several registers is stored one register at a time, if narrower ones load it again.

LLVM would forward the whole vector to those loads as one huge integer, and take that apart in scalars.
"""

from __future__ import annotations

from collections.abc import Sequence

from eggfuse.emit.code import UNKNOWN_REACH, Array, For, If, Instruction, Read, Write, walk
from eggfuse.emit.vectors.lanes import Lanes


def _by_register(store: Write, length: int) -> list[Instruction]:
    place, lanes = store.place, Lanes(length, iter(()))
    *outer, last = place.subscripts
    piece = place._replace(type=lanes.type(place.type.element), reach=(UNKNOWN_REACH,) * len(place.element))
    for start in range(0, place.width, length):
        value = lanes.shuffled(store.value, store.value, place.type, range(start, start + length))
        lanes.code.append(Write(value, piece._replace(subscripts=(*outer, last + start))))
    return lanes.code


def split_stores(code: Sequence[Instruction], register_bits: int) -> list[Instruction]:
    loads = [step.place for step in walk(code) if isinstance(step, Read) and step.place.reach]
    narrowest = {place.storage: place.width for place in sorted(loads, key=lambda place: -place.width)}

    def split(step: Instruction) -> list[Instruction]:
        if isinstance(step, For | If):
            step.body = [piece for inner in step.body for piece in split(inner)]
        elif isinstance(step, Write) and (place := step.place).reach and not place.mask:
            assert place.type.element and place.type.element.bits
            length = max(register_bits // place.type.element.bits, 1)
            is_scratch = isinstance(place.storage, Array) and place.storage in narrowest
            if (
                is_scratch
                and max(length, narrowest[place.storage]) < place.width
                and not place.width % length
            ):
                return _by_register(step, length)
        return [step]

    return [piece for step in code for piece in split(step)]
