"""Carrying out the storage decisions of a plan: which loads and stores become SSA values."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

from eggfuse.analysis.dependences import Overlaps
from eggfuse.emit.code import (
    Allocate,
    Array,
    Assign,
    Compute,
    Export,
    For,
    If,
    Instruction,
    Operand,
    Place,
    Read,
    Reduce,
    Release,
    Temp,
    Unprintable,
    Variable,
    Write,
    walk,
)
from eggfuse.frontend.ir import Type, Value
from eggfuse.model.affine import Affine, variables_of
from eggfuse.model.memory import Buffer, Origin, Provenance
from eggfuse.model.schedule import common_prefix
from eggfuse.model.statement import PARALLEL

MOST_REGISTERS = 64  # for one buffer
_Key = tuple[tuple[Affine, ...], Type]


def _key(place: Place) -> _Key:
    return place.index, place.type


def _rivals(storage: Buffer | Array, overlaps: Overlaps) -> Sequence[Buffer]:
    return overlaps.of(storage) if isinstance(storage, Buffer) else ()


def _are_distinct(places: Sequence[Place]) -> bool:
    return len(places) <= MOST_REGISTERS and all(a.is_apart_from(b) for a, b in combinations(places, 2))


def promote(code: list[Instruction], overlaps: Overlaps) -> list[Instruction]:
    """Give each location that a serial loop updates in every iteration storage of its own around that loop."""
    result: list[Instruction] = []
    for instruction in code:
        before: list[Instruction] = []
        after: list[Instruction] = []
        if isinstance(instruction, For | If):
            instruction.body = promote(instruction.body, overlaps)
        if isinstance(instruction, For) and (totals := _running_totals(instruction, overlaps)):
            cells = {}
            for place in totals:
                origin = Origin("%total", Provenance.PRIVATE)
                array = Array(Buffer(origin.name, origin, place.type, (), cell=True), ())
                cell = cells[place.storage, _key(place)] = Place(array, (), place.type, array, ())
                first, last, outside = Temp("%start"), Temp("%total"), place._replace(operands=None)
                before += [Allocate(array), Read(first, outside), Write(first, cell)]
                after += [Read(last, cell), Write(last, outside), Release(array)]
            instruction.body = [
                step._replace(place=cells.get((step.place.storage, _key(step.place)), step.place))
                if isinstance(step, Read | Write)
                else step
                for step in instruction.body
            ]
        result += [*before, instruction, *after]
    return result


def _running_totals(loop: For, overlaps: Overlaps) -> list[Place]:
    """Only for a loop that certainly runs, since otherwise the location need not exist."""
    dimension = loop.dimensions[0]
    if loop.kind in PARALLEL or not dimension.range.trips() or loop.attributes:
        return []
    places: dict[Buffer | Array, dict[_Key, Place]] = defaultdict(dict)
    totals = {}
    for step in loop.body:
        if isinstance(step, Read | Write):
            places[step.place.storage][_key(step.place)] = step.place
            if isinstance(step, Write) and dimension.counter not in variables_of(
                step.place.index + step.place.subscripts
            ):
                totals[step.place.storage, _key(step.place)] = step.place
    if not totals or any(
        isinstance(step, Compute | Reduce) and not getattr(step, "pure", False) for step in walk(loop.body)
    ):
        return []
    nested = [inner for step in loop.body if isinstance(step, For | If) for inner in walk(step.body)]
    elsewhere: set[Buffer | Array] = {step.place.storage for step in nested if isinstance(step, Read | Write)}
    elsewhere.update(step.array for step in loop.body if isinstance(step, Allocate))
    return [
        place
        for (storage, _), place in totals.items()
        if storage not in elsewhere
        and (isinstance(place.memref, Value) or (isinstance(place.memref, Array) and place.index))
        and _are_distinct(list(places[storage].values()))
        and not any(rival in places or rival in elsewhere for rival in _rivals(storage, overlaps))
    ]


@dataclass
class _Usage:
    depth: int  # of the loops and guards around its allocation
    home: Sequence[For | If] | None = None
    places: dict[_Key, Place] = field(default_factory=dict)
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
                usage.places[_key(place)] = place
                usage.home = around if usage.home is None else around[: common_prefix(around, usage.home)]
                loops = around[usage.depth : len(around) - isinstance(step, Reduce)]
                usage.shared |= not isinstance(step, Read) and any(
                    isinstance(o, For) and o.kind in PARALLEL for o in loops
                )


def scalarize(items: Sequence[list[Instruction]]) -> None:
    """Turn each array that is only indexed by constants into variables."""
    usages: dict[Array, _Usage] = {}
    for code in items:
        _survey(code, (), usages)
    variables: dict[Array, dict[_Key, Variable]] = {}
    for array, usage in usages.items():
        places = list(usage.places.values())
        if (
            not usage.shared
            and not any(e.terms for place in places for e in place.index)
            and _are_distinct(places)
        ):
            home = list(usage.home or ())
            loops = [k for k, outer in enumerate(home) if k >= usage.depth and isinstance(outer, For)]
            home = home[: loops[0]] if loops else home
            variables[array] = {
                key: Variable(array.buffer.name, place.type, home) for key, place in usage.places.items()
            }

    def variable(place: Place) -> Variable | None:
        return variables[place.storage][_key(place)] if place.storage in variables else None  # type: ignore[index]

    def rewritten(code: Sequence[Instruction]) -> list[Instruction]:
        result: list[Instruction] = []
        for step in code:
            if isinstance(step, For | If):
                step.body = rewritten(step.body)
            elif isinstance(step, Read) and (found := variable(step.place)):
                step = Assign(step.result, found)
            elif isinstance(step, Write) and (found := variable(step.place)):
                step = Assign(found, step.value)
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


@dataclass
class _Known:
    place: Place
    value: Operand
    store: int | None  # where the store of it is, while nothing can have seen that store


def forward(code: Sequence[Instruction], overlaps: Overlaps) -> list[Instruction]:
    """In straight-line code, loads take the values known to be there, and stores that nobody saw are dropped."""
    result: list[Instruction | None] = []
    known: dict[Buffer | Array, dict[_Key, _Known]] = defaultdict(dict)
    for step in code:
        if isinstance(step, For | If):
            step.body = forward(step.body, overlaps)
            known.clear()
        elif isinstance(step, Compute) and not step.pure:
            known.clear()
        elif isinstance(step, Read | Write):
            place, key = step.place, _key(step.place)
            own = known[place.storage]
            rivals = [known[rival] for rival in _rivals(place.storage, overlaps) if rival in known]
            if isinstance(step, Write):
                if key in own and (overwritten := own[key].store) is not None:
                    result[overwritten] = None
                for table in rivals:
                    table.clear()
                for stale in [k for k, entry in own.items() if not entry.place.is_apart_from(place)]:
                    del own[stale]
                own[key] = _Known(place, step.value, len(result))
            elif key in own:
                step = Assign(step.result, own[key].value)
            else:
                for entry in [
                    entry for table in (own, *rivals) for entry in table.values() if entry.store is not None
                ]:
                    entry.store = entry.store if entry.place.is_apart_from(place) else None
                own[key] = _Known(place, step.result, None)
            if len(own) > MOST_REGISTERS:
                del own[next(iter(own))]
        result.append(step)
    return [step for step in result if step]


def sweep(code: Sequence[Instruction], used: set[object]) -> list[Instruction]:
    """Drop the computations that lowering left without users. What had none in the input stays."""
    kept: list[Instruction] = []
    for step in reversed(code):
        if isinstance(step, For | If):
            step.body = sweep(step.body, used)
        elif isinstance(step, Compute):
            op = step.ops[0] if step.pure else None
            if (
                op
                and not op.attributes
                and any(r.users for r in op.results)
                and used.isdisjoint(step.results.values())
            ):
                continue
            used.update(step.inputs.values())
        elif isinstance(step, Assign | Export):
            if isinstance(step, Assign) and isinstance(step.target, Temp) and step.target not in used:
                continue
            used.add(step.source)
        elif isinstance(step, Read | Write):
            used.update((step.place.memref, *(step.place.operands or ())))
        if isinstance(step, Write | Reduce):
            used.add(step.value)
        kept.append(step)
    return kept[::-1]


def hoist_arrays(code: Sequence[Instruction]) -> list[Instruction]:
    """Allocate outside serial loops and guards. Iterations of a parallel loop each need their own."""
    result: list[Instruction] = []
    for step in code:
        moved: list[Allocate] = []
        if isinstance(step, For | If):
            step.body = hoist_arrays(step.body)
            if not (isinstance(step, For) and step.kind in PARALLEL):
                moved = [inner for inner in step.body if isinstance(inner, Allocate)]
                step.body = [inner for inner in step.body if not isinstance(inner, Allocate | Release)]
        result += [*moved, step, *(Release(allocation.array) for allocation in moved)]
    return result
