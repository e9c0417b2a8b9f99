"""`Forward`: in straight-line code, loads take values that are at hand, and unseen stores are dropped."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from eggfuse.analysis.dependences import Overlaps
from eggfuse.emit.code import (
    Array,
    Assign,
    For,
    If,
    Instruction,
    Operand,
    Place,
    PlaceKey,
    Read,
    Temp,
    Write,
    has_other_effects,
)
from eggfuse.emit.passes.registers import MOST_REGISTERS, rivals_of
from eggfuse.model.memory import Buffer


@dataclass
class _Known:
    place: Place
    value: Operand
    store: int | None  # where the store of it is, while nothing can have seen that store


class _Memory:
    """The values that places are known to hold at one point of the code."""

    def __init__(self, overlaps: Overlaps) -> None:
        self._overlaps = overlaps
        self._tables: dict[Buffer | Array, dict[PlaceKey, _Known]] = defaultdict(dict)

    def at(self, place: Place) -> _Known | None:
        return self._tables[place.storage].get(place.key)

    def forget(self) -> None:
        self._tables.clear()

    def store(self, place: Place, value: Operand, position: int) -> None:
        for table, known in self._overlapping(place):
            del table[known.place.key]
        self._remember(_Known(place, value, position))

    def load(self, place: Place, result: Temp) -> None:
        for _, known in self._overlapping(place):
            known.store = None
        self._remember(_Known(place, result, None))

    def _overlapping(self, place: Place) -> list[tuple[dict[PlaceKey, _Known], _Known]]:
        storages = (place.storage, *rivals_of(place.storage, self._overlaps))
        tables = [self._tables[storage] for storage in storages if storage in self._tables]
        return [
            (table, known)
            for table in tables
            for known in table.values()
            if not known.place.is_apart_from(place)
        ]

    def _remember(self, known: _Known) -> None:
        table = self._tables[known.place.storage]
        table[known.place.key] = known
        if len(table) > MOST_REGISTERS:
            del table[next(iter(table))]


def forward(code: Sequence[Instruction], overlaps: Overlaps) -> list[Instruction]:
    memory, overwritten = _Memory(overlaps), set()
    result: list[Instruction] = []
    for position, step in enumerate(code):
        if isinstance(step, For | If):
            step.body = forward(step.body, overlaps)
            memory.forget()
        elif has_other_effects(step):
            memory.forget()
        elif isinstance(step, Write):
            if known := memory.at(step.place):
                overwritten.add(known.store)
            memory.store(step.place, step.value, position)
        elif isinstance(step, Read):
            if known := memory.at(step.place):
                step = Assign(step.result, known.value)
            else:
                memory.load(step.place, step.result)
        result.append(step)
    return [step for position, step in enumerate(result) if position not in overwritten]
