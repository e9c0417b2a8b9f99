"""`Promote`: a location that a serial loop keeps updating is loaded before it and stored after it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Sequence

from eggfuse.analysis.dependences import Overlaps
from eggfuse.emit.code import (
    Allocate,
    Array,
    Compute,
    For,
    If,
    Instruction,
    Place,
    PlaceKey,
    Read,
    Reduce,
    Release,
    Temp,
    Write,
    walk,
)
from eggfuse.emit.registers import fit_registers, rivals_of
from eggfuse.frontend.ir import Value
from eggfuse.model.affine import variables_of
from eggfuse.model.memory import Buffer, Origin, Provenance

_Location = tuple[Buffer | Array, PlaceKey]


def promote(code: Sequence[Instruction], overlaps: Overlaps) -> list[Instruction]:
    """Inside the loop, the location is a new array of one element, which `scalarize` makes a variable."""
    result: list[Instruction] = []
    stored: set[_Location] = set()
    for step in code:
        if isinstance(step, For | If):
            step.body = promote(step.body, overlaps)
        if isinstance(step, Write):
            stored.add((step.place.storage, step.place.key))
        elif stored and any(map(_has_other_effects, walk([step]))):
            stored.clear()
        if isinstance(step, For) and (totals := _running_totals(step, overlaps, stored)):
            result += _with_cells(step, totals)
        else:
            result.append(step)
    return result


def _with_cells(loop: For, totals: Sequence[Place]) -> list[Instruction]:
    before: list[Instruction] = []
    after: list[Instruction] = []
    cells = {}
    for place in totals:
        origin = Origin("%total", Provenance.PRIVATE)
        array = Array(Buffer(origin.name, origin, place.type, (), cell=True), ())
        cell = cells[place.storage, place.key] = Place(array, (), place.type, array, ())
        first, last, outside = Temp("%start"), Temp("%total"), place._replace(operands=None)
        before += [Allocate(array), Read(first, outside), Write(first, cell)]
        after += [Read(last, cell), Write(last, outside), Release(array)]
    for k, step in enumerate(loop.body):
        if isinstance(step, Read | Write):
            loop.body[k] = step._replace(place=cells.get((step.place.storage, step.place.key), step.place))
    return [*before, loop, *after]


def _has_other_effects(step: Instruction) -> bool:
    return isinstance(step, Reduce) or (isinstance(step, Compute) and not step.pure)


def _running_totals(loop: For, overlaps: Overlaps, stored: Container[_Location]) -> list[Place]:
    """If the loop may not run, only those `stored` just before it: the others need not exist."""
    dimension = loop.dimensions[0]
    if loop.parallel or loop.attributes:
        return []
    places: dict[Buffer | Array, dict[PlaceKey, Place]] = defaultdict(dict)
    totals = {}
    for step in loop.body:
        if isinstance(step, Read | Write):
            place = places[step.place.storage][step.place.key] = step.place
            if isinstance(step, Write) and dimension.counter not in variables_of(
                place.element + place.subscripts
            ):
                totals[place.storage, place.key] = place
    if not dimension.range.trips():
        totals = {location: place for location, place in totals.items() if location in stored}
    if not totals or any(map(_has_other_effects, walk(loop.body))):
        return []
    nested = [inner for step in loop.body if isinstance(step, For | If) for inner in walk(step.body)]
    elsewhere: set[Buffer | Array] = {step.place.storage for step in nested if isinstance(step, Read | Write)}
    elsewhere.update(step.array for step in loop.body if isinstance(step, Allocate))

    def is_promotable(place: Place) -> bool:
        # A memref that the nest computes may not exist before the loop, and a scalar array needs no help.
        eligible = bool(place.element) if isinstance(place.memref, Array) else isinstance(place.memref, Value)
        if not eligible or place.storage in elsewhere:
            return False
        aliased = any(rival in places or rival in elsewhere for rival in rivals_of(place.storage, overlaps))
        return not aliased and fit_registers(list(places[place.storage].values()))

    return list(filter(is_promotable, totals.values()))
