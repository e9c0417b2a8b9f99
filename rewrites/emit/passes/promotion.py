"""`Promote`: a location that a serial loop keeps updating is loaded before it and stored after it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Sequence

from eggfuse.analysis.dependences import Overlaps
from eggfuse.emit.code import (
    Allocate,
    Array,
    For,
    If,
    Instruction,
    Place,
    PlaceKey,
    Read,
    Release,
    Temp,
    Write,
    defined_by,
    has_other_effects,
    new_cell,
    walk,
)
from eggfuse.emit.passes.registers import fit_registers, rivals_of
from eggfuse.frontend.ir import Value
from eggfuse.model.affine import Affine, variables_of
from eggfuse.model.memory import Buffer

_Location = tuple[Buffer | Array, PlaceKey]


def promote(
    code: Sequence[Instruction], overlaps: Overlaps, known: Sequence[Affine] = ()
) -> list[Instruction]:
    """Inside the loop, the location is a new cell. `known` are the guards right around `code`."""
    result: list[Instruction] = []
    stored: set[_Location] = set()
    for step in code:
        if isinstance(step, For | If):
            step.body = promote(step.body, overlaps, step.constraints if isinstance(step, If) else ())
        if stored and any(map(has_other_effects, walk([step]))):
            stored.clear()
        elif isinstance(step, Write):
            stored.add((step.place.storage, step.place.key))
        result += _promoted(step, overlaps, stored, known) if isinstance(step, For) else [step]
    return result


def _promoted(
    loop: For, overlaps: Overlaps, stored: Container[_Location], known: Sequence[Affine]
) -> list[Instruction]:
    """If the loop may not run, only what was `stored` before it must exist. Vectors are worth a guard."""
    totals = _running_totals(loop, overlaps)
    if totals and (runs := [constraint for constraint in loop.runs_if() if constraint not in known]):
        existing = [place for place in totals if (place.storage, place.key) in stored]
        if len(existing) < len(totals) and any(place.reach for place in totals):
            return [If(runs, _with_cells(loop, totals))]
        totals = existing
    return _with_cells(loop, totals) if totals else [loop]


def _with_cells(loop: For, totals: Sequence[Place]) -> list[Instruction]:
    before: list[Instruction] = []
    after: list[Instruction] = []
    cells = {}
    for place in totals:
        array, cell = new_cell("%total", place.type)
        cells[place.storage, place.key] = cell
        first, last, outside = Temp("%start"), Temp("%total"), place._replace(operands=None)
        before += [Allocate(array), Read(first, outside), Write(first, cell)]
        after += [Read(last, cell), Write(last, outside), Release(array)]
    for k, step in enumerate(loop.body):
        if isinstance(step, Read | Write):
            loop.body[k] = step._replace(place=cells.get((step.place.storage, step.place.key), step.place))
    return [*before, loop, *after]


def _running_totals(loop: For, overlaps: Overlaps) -> list[Place]:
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
    if not totals or any(map(has_other_effects, walk(loop.body))):
        return []
    nested = [inner for step in loop.body if isinstance(step, For | If) for inner in walk(step.body)]
    elsewhere: set[Buffer | Array] = {step.place.storage for step in nested if isinstance(step, Read | Write)}
    elsewhere.update(step.array for step in loop.body if isinstance(step, Allocate))
    defined = {value for step in loop.body for value in defined_by(step)}

    def is_promotable(place: Place) -> bool:
        # A memref that the nest computes may not exist before the loop, and a scalar array needs no help.
        eligible = bool(place.element) if isinstance(place.memref, Array) else isinstance(place.memref, Value)
        if not eligible or place.storage in elsewhere or place.mask in defined:
            return False
        aliased = any(rival in places or rival in elsewhere for rival in rivals_of(place.storage, overlaps))
        return not aliased and fit_registers(list(places[place.storage].values()))

    return list(filter(is_promotable, totals.values()))
