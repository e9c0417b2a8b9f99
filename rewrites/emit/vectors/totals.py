"""Reductions across the lanes of a vector loop. Each lane keeps a partial total for as long as it can.

    for j in 0..n step 8:              partial = [0, ..., 0]
      s[i] += x[i, j : j + 8]    ->    for j in 0..n step 8: partial += x[i, j : j + 8]
                                       s[i] += sum(partial)

A *contribution* is a `Write` of a vector to the place of a scalar total, which has a `combiner`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from eggfuse.analysis.dependences import Overlaps
from eggfuse.emit.code import (
    Allocate,
    Array,
    Compute,
    For,
    If,
    Instruction,
    Operand,
    Place,
    Read,
    Release,
    Temp,
    Write,
    defined_by,
    has_other_effects,
    new_cell,
    walk,
)
from eggfuse.emit.made import made, result_of
from eggfuse.emit.passes.registers import rivals_of
from eggfuse.frontend.ir import Op, Type
from eggfuse.frontend.types import BOOLEAN
from eggfuse.model.affine import variables_of
from eggfuse.model.reductions import liberties

_EXPONENT_BITS = {"f16": 5, "bf16": 8, "f32": 8, "f64": 11}
_KINDS = {
    "addf": "add",
    "addi": "add",
    "mulf": "mul",
    "muli": "mul",
    "andi": "and",
    "ori": "or",
    "xori": "xor",
}


def identity(op: Op, type: Type) -> str:
    """The literal that leaves every total as it is."""
    assert type.bits is not None
    name, sign = op.name.removeprefix("arith."), 1 << (type.bits - 1)
    if type.kind == "integer":
        number = {"muli": 1, "andi": -1, "minui": -1, "maxsi": -sign, "minsi": sign - 1}.get(name, 0)
        return str(bool(number)).lower() if type.bits == 1 else str(number)
    unit = sign >> _EXPONENT_BITS[type.text]  # the lowest bit of the exponent
    infinity = sign - unit
    bits = {"maximumf": sign | infinity, "minimumf": infinity}.get(name, infinity | unit >> 1)  # or else NaN
    return {"addf": "-0.0", "mulf": "1.0"}.get(name, f"0x{bits:X}")


def _flags_of(op: Op) -> str:
    """Those that hold in any order, and of an identity too."""
    kept = sorted(liberties(op) - {"nnan", "ninf"})
    return f" fastmath<{','.join(kept)}>" if kept else ""


def combined(op: Op, first: Operand, second: Operand, type: Type) -> Compute:
    """A step of a reordered reduction. The input's promises about its own totals, such as `nsw`, are void."""
    where = f" loc({op.location})" if op.location else ""
    return made(f"%partial = {op.name} %a, %b{_flags_of(op)} : {type.text}{where}", first, second)


def _contributed(step: Instruction) -> Place | None:
    is_one = isinstance(step, Write) and step.place.combiner and step.place.type.kind == "vector"
    return step.place if is_one and isinstance(step, Write) else None


def _total(place: Place) -> Place:
    assert place.type.element is not None
    return place._replace(type=place.type.element, mask=None, combiner=None)


def _open(step: Instruction) -> list[Place]:
    """The contributions in a step whose totals are the same throughout it."""
    if not isinstance(step, For | If):
        return [place] if (place := _contributed(step)) else []
    if isinstance(step, For) and (step.parallel or step.attributes):
        return []
    own = {value for inner in step.body for value in defined_by(inner)}
    own.update(d.counter for d in (step.dimensions if isinstance(step, For) else ()))
    places = (place for inner in step.body for place in _open(inner))
    return [p for p in places if own.isdisjoint([p.memref, *variables_of(p.element + p.subscripts)])]


def _joins(place: Place, other: Place) -> bool:
    """Whether two contributions can share their partial totals."""
    assert place.combiner and other.combiner
    same_op = (place.combiner.name, _flags_of(place.combiner)) == (
        other.combiner.name,
        _flags_of(other.combiner),
    )
    return same_op and (place.storage, place.element, place.type) == (
        other.storage,
        other.element,
        other.type,
    )


def _interrupts(step: Instruction, place: Place, overlaps: Overlaps) -> bool:
    """Whether it may do anything else with that total than contribute to it."""
    total, rivals = _total(place), rivals_of(place.storage, overlaps)
    joined = {id(other) for other in _open(step) if _joins(place, other)}
    for inner in walk([step]):
        if isinstance(inner, Allocate | Release) and inner.array is place.storage:
            return True
        if has_other_effects(inner) and not isinstance(place.storage, Array):
            return True
        if isinstance(inner, Read | Write) and id(inner.place) not in joined:
            other = _total(inner.place) if _contributed(inner) else inner.place
            if other.storage in rivals or (other.storage is total.storage and not total.is_apart_from(other)):
                return True
    return False


def _surely_reaches(code: Iterable[Instruction], place: Place) -> bool:
    return any(
        (not step.runs_if() and _surely_reaches(step.body, place))
        if isinstance(step, For)
        else (other := _contributed(step)) is not None and _joins(place, other)
        for step in code
    )


def _redirected(
    code: Iterable[Instruction], place: Place, cell: Place, note: Sequence[Write]
) -> list[Instruction]:
    """With the contributions that join `place` going to `cell`, each followed by `note`."""
    result: list[Instruction] = []
    for step in code:
        if isinstance(step, For | If):
            step.body = _redirected(step.body, place, cell, note)
        if isinstance(step, Write) and _contributed(step) and _joins(place, step.place):
            op, old = step.place.combiner, Temp("%partial")
            assert op is not None
            new = combined(op, old, step.value, cell.type)
            result += [
                Read(old, cell),
                new,
                Write(result_of(new), cell._replace(mask=step.place.mask)),
                *note,
            ]
        else:
            result.append(step)
    return result


def _bracketed(code: Sequence[Instruction], place: Place) -> list[Instruction]:
    """Where no contribution is made the total need not exist, so a flag notes whether one was."""
    op, vector, total = place.combiner, place.type.text, _total(place)
    assert op is not None
    array, cell = new_cell("%partial", place.type)
    start = made(f"%identity = arith.constant dense<{identity(op, total.type)}> : {vector}")
    old, partial = Temp("%total"), Temp("%partial")
    kind = _KINDS.get(name := op.name.removeprefix("arith."), name)
    text = f"%total = vector.reduction <{kind}>, %a, %b{_flags_of(op)} : {vector} into {total.type.text}"
    new = made(text, partial, old)
    before: list[Instruction] = [Allocate(array), start, Write(result_of(start), cell)]
    after: list[Instruction] = [Read(partial, cell), Read(old, total), new, Write(result_of(new), total)]
    note = []
    if not _surely_reaches(code, place):
        (storage, flag), reached = new_cell("%reached", BOOLEAN), Temp("%reached")
        no, yes = made("%false = arith.constant false"), made("%true = arith.constant true")
        before += [Allocate(storage), no, yes, Write(result_of(no), flag)]
        after = [Read(reached, flag), If((), after, reached), Release(storage)]
        note = [Write(result_of(yes), flag)]
    return [*before, *_redirected(code, place, cell, note), *after, Release(array)]


def keep_partial_totals(code: Sequence[Instruction], overlaps: Overlaps) -> list[Instruction]:
    """Each contribution gets the outermost stretch of code in which nothing else needs its total."""
    result, k = list(code), 0
    while k < len(result):
        step = result[k]
        place = next((place for place in _open(step) if not _interrupts(step, place, overlaps)), None)
        if place is None:
            if isinstance(step, For | If):
                step.body = keep_partial_totals(step.body, overlaps)
            k += 1
            continue
        end = k + 1
        for position, later in enumerate(result[end:], end):
            if _interrupts(later, place, overlaps):
                break
            if any(_joins(place, other) for other in _open(later)):
                end = position + 1
        result[k:end] = _bracketed(result[k:end], place)
    return result
