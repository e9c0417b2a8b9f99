"""Turning small arrays into SSA values, and clearing up after that."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations, takewhile

from eggfuse.analysis.dependences import Overlaps
from eggfuse.emit.code import (
    Allocate,
    Array,
    Assign,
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
    Unprintable,
    Variable,
    Write,
    used_by,
)
from eggfuse.emit.made import result_of, selection
from eggfuse.model.memory import Buffer
from eggfuse.model.schedule import common_prefix

MOST_REGISTERS = 64  # for one buffer


def rivals_of(storage: Buffer | Array, overlaps: Overlaps) -> Sequence[Buffer]:
    """The other buffers that may share memory with it."""
    return overlaps.of(storage) if isinstance(storage, Buffer) else ()


def fit_registers(places: Sequence[Place]) -> bool:
    return len(places) <= MOST_REGISTERS and all(a.is_apart_from(b) for a, b in combinations(places, 2))


def _whole(place: Place) -> PlaceKey:
    """A variable holds all the lanes, whatever the mask."""
    return place._replace(mask=None).key if place.mask else place.key


def _is_parallel(step: For | If) -> bool:
    return isinstance(step, For) and step.parallel


@dataclass
class _Usage:
    depth: int  # of the loops and guards around its allocation
    home: Sequence[For | If] | None = None  # those around all of its accesses
    places: dict[PlaceKey, Place] = field(default_factory=dict)
    shared: bool = False  # iterations of a parallel loop write it


def _survey(code: Sequence[Instruction], around: tuple[For | If, ...], usages: dict[Array, _Usage]) -> None:
    for step in code:
        if isinstance(step, For | If):
            _survey(step.body, (*around, step), usages)
        elif isinstance(step, Allocate):
            usages[step.array] = _Usage(len(around))
        elif isinstance(step, Read | Write | Reduce):
            place = step.total if isinstance(step, Reduce) else step.place
            if isinstance(place, Place) and isinstance(place.storage, Array):
                usage = usages[place.storage]
                usage.places[_whole(place)] = place
                usage.home = around if usage.home is None else around[: common_prefix(around, usage.home)]
                loops = around[usage.depth : len(around) - isinstance(step, Reduce)]
                if not isinstance(step, Read) and any(map(_is_parallel, loops)):
                    usage.shared = True


def _variables(array: Array, usage: _Usage) -> dict[PlaceKey, Variable] | None:
    """One for each element, if the array can do without memory."""
    places = list(usage.places.values())
    indexed = any(subscript.terms for place in places for subscript in place.element)
    if usage.shared or indexed or not fit_registers(places):
        return None
    # A loop inside the allocation has to carry the values from one iteration to the next.
    around = usage.home or ()
    home = [*around[: usage.depth], *takewhile(lambda outer: isinstance(outer, If), around[usage.depth :])]
    return {_whole(place): Variable(array.buffer.name, place.type, home) for place in places}


def scalarize(items: Sequence[list[Instruction]]) -> None:
    """Turn each array that is only indexed by constants into variables."""
    usages: dict[Array, _Usage] = {}
    for code in items:
        _survey(code, (), usages)
    variables: dict[Buffer | Array, dict[PlaceKey, Variable]] = {
        array: found for array, usage in usages.items() if (found := _variables(array, usage)) is not None
    }

    def variable(place: Place) -> Variable | None:
        return variables[place.storage][_whole(place)] if place.storage in variables else None

    def rewritten(code: Sequence[Instruction]) -> list[Instruction]:
        result: list[Instruction] = []
        for step in code:
            if isinstance(step, For | If):
                step.body = rewritten(step.body)
            elif isinstance(step, Read) and (found := variable(step.place)):
                step = Assign(step.result, found)
            elif isinstance(step, Write) and (found := variable(step.place)):
                value = step.value
                if step.place.mask:
                    old = Temp(found.hint)
                    merged = selection(step.place.mask, value, old, found.type.text)
                    result += [Assign(old, found), merged]
                    value = result_of(merged)
                step = Assign(found, value)
            elif isinstance(step, Reduce) and isinstance(step.total, Place):
                if not (found := variable(step.total)):
                    raise Unprintable("a parallel reduction would have to go through memory")
                step = step._replace(total=found)
            elif isinstance(step, Allocate | Release) and step.array in variables:
                continue
            result.append(step)
        return result

    for code in items if usages else ():
        code[:] = rewritten(code)


def _is_dead(step: Instruction, used: set[object]) -> bool:
    if isinstance(step, Assign):
        return isinstance(step.target, Temp) and step.target not in used
    if not (isinstance(step, Compute) and step.pure and used.isdisjoint(step.results.values())):
        return False
    op = step.ops[0]
    return step.text is not None or (not op.attributes and any(result.users for result in op.results))


def drop_unused(code: Sequence[Instruction], used: set[object]) -> list[Instruction]:
    """Drop the computations that lowering left without users. What had none in the input stays."""
    kept: list[Instruction] = []
    for step in reversed(code):
        if _is_dead(step, used):
            continue
        if isinstance(step, For | If):
            step.body = drop_unused(step.body, used)
        used.update(used_by(step))
        kept.append(step)
    return kept[::-1]


def hoist_arrays(code: Sequence[Instruction]) -> list[Instruction]:
    """Allocate outside serial loops and guards. Iterations of a parallel loop each need their own."""
    result: list[Instruction] = []
    for step in code:
        moved: list[Allocate] = []
        if isinstance(step, For | If):
            step.body = hoist_arrays(step.body)
            if not _is_parallel(step):
                moved = [inner for inner in step.body if isinstance(inner, Allocate)]
                step.body = [inner for inner in step.body if not isinstance(inner, Allocate | Release)]
        result += [*moved, step, *(Release(allocation.array) for allocation in moved)]
    return result
