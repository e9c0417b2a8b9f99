"""Loads and stores in a vector loop: broadcast, as a run, gathered, or else one lane at a time."""

from __future__ import annotations

from collections.abc import Sequence

from eggfuse.analysis.sets import entails
from eggfuse.emit.code import ANYWHERE, Array, Operand, Place, Read, Temp, Write, unset
from eggfuse.emit.made import made
from eggfuse.emit.syntax import definition
from eggfuse.emit.vectors.lanes import LANE, TOTAL, Lanes, StaysScalar, in_lane, stride
from eggfuse.emit.vectors.runs import is_contiguous, is_dense, run_of
from eggfuse.frontend.ir import Op, Type
from eggfuse.frontend.types import BOOLEAN, INDEX
from eggfuse.model.affine import ZERO, Affine, constant, variable


def unplanned(op: Op, memref: Operand, view: Type, subscripts: Sequence[Operand]) -> Place:
    """The place of an access that lifting could not follow."""
    assert view.element is not None
    affine = tuple(subscript for subscript in subscripts if isinstance(subscript, Affine))
    if len(affine) == len(subscripts):
        return Place(ANYWHERE, (), view.element, memref, affine, view, op)
    return Place(ANYWHERE, (), view.element, memref, (), view, op, tuple(subscripts))


def _with_uniform_names(lanes: Lanes, place: Place) -> Place:
    """A computed subscript that all lanes share becomes a variable, so that the row it picks is a run."""
    if not place.operands or not lanes.vectors.isdisjoint(place.operands):
        return place
    if not any(map(lanes.varies, place.operands)):
        return place
    return place._replace(subscripts=tuple(filter(None, map(lanes.affine, place.operands))), operands=None)


def _subscripts(place: Place) -> Sequence[Operand]:
    return place.operands or place.subscripts


def _is_along_row(lanes: Lanes, place: Place) -> bool:
    """Whether the lanes differ only in their last subscript, and memory lies there as in a vector."""
    *outer, last = _subscripts(place) or (ZERO,)
    return lanes.varies(last) and not any(map(lanes.varies, outer)) and is_dense(place)


def _lane(lanes: Lanes, place: Place, k: int) -> Place:
    return place._replace(
        element=tuple(in_lane(e, k) for e in place.element),
        subscripts=tuple(in_lane(e, k) for e in place.subscripts),
        operands=place.operands and tuple(lanes.lane(operand, k, INDEX) for operand in place.operands),
    )


def _strided(lanes: Lanes, place: Place) -> Place | None:
    """The place of the whole vector, for `strided.py`, if each lane lies the same step beyond the last."""
    steps = [step for e in place.element if (step := stride(e)) is not None and step >= 0]
    if lanes.mask.bits or len(steps) < len(place.element) or not any(steps) or is_contiguous(lanes, place):
        return None
    reach = tuple(step * (lanes.width - 1) for step in steps)
    return _lane(lanes, place, 0)._replace(type=lanes.type(place.type), reach=reach, lane=place)


def _indexed(lanes: Lanes, place: Place) -> tuple[str, str, list[Operand]] | None:
    """For a gather or a scatter: its address and mask, their types, and the operands in them."""
    if not (place.storage is ANYWHERE and _is_along_row(lanes, place)):
        return None
    assert place.view is not None and not isinstance(place.memref, Array)
    *outer, last = _subscripts(place)
    start = ", ".join(f"%i{k}" for k in range(len(outer) + 1))
    types = ", ".join(type.text for type in (place.view, *map(lanes.type, (INDEX, BOOLEAN, place.type))))
    mask = lanes.mask.bits or lanes.literal("true", BOOLEAN, "%all")
    return f"%m[{start}] [%o], %on", types, [place.memref, *outer, ZERO, lanes.vector(last, INDEX), mask]


def _may_collide(lanes: Lanes, place: Place) -> bool:
    """Whether two lanes may have the same element."""
    if any(map(stride, place.element)):
        return False
    lane, other = variable(LANE), variable("other")
    gaps = [e - e.substitute({LANE: other}) for e in place.element]
    in_order = (lane, other - lane - 1, -other + (lanes.width - 1))
    return not entails((*in_order, *gaps, *(-gap for gap in gaps)), constant(-1))


def _is_shared_total(lanes: Lanes, place: Place) -> bool:
    """The steps of a reduction are the only iterations that may depend on each other."""
    if place.combiner is None:
        return False
    shared = not any(map(lanes.varies, place.element + place.subscripts))
    if not shared and _may_collide(lanes, place):
        raise StaysScalar("some of its iterations, but not all, add to the same total")
    return shared


def _contribute(lanes: Lanes, place: Place, value: Operand) -> None:
    """`totals.py` takes it from here."""
    whole = place._replace(type=lanes.type(place.type), mask=lanes.mask.bits)
    write = Write(lanes.vector(value, place.type), whole)

    def run() -> Sequence[Operand]:
        lanes.code.append(write)
        return ()

    lanes.once(run, ())


def _read(lanes: Lanes, place: Place, hint: str) -> Temp:
    lanes.code.append(step := Read(Temp(hint), place))
    return step.result


def load(lanes: Lanes, place: Place, hint: str) -> Operand:
    if _is_shared_total(lanes, place):
        return TOTAL
    place = _with_uniform_names(lanes, place._replace(combiner=None))
    if not any(map(lanes.varies, _subscripts(place))):
        return lanes.once(lambda: [_read(lanes, place, hint)], [place.type])[0]
    if whole := _strided(lanes, place):
        lanes.vectors.add(result := _read(lanes, whole, hint))
        return result
    return load_lanes(lanes, place, hint)


def load_lanes(lanes: Lanes, place: Place, hint: str) -> Operand:
    type = lanes.type(place.type)
    if run := run_of(lanes, place):
        lanes.vectors.add(whole := _read(lanes, run.place, hint))
        return lanes.shuffled(whole, whole, run.place.type, run.positions)
    if indexed := _indexed(lanes, place):
        address, types, operands = indexed
        zero = lanes.add(made(f"%unset = {definition(unset(type))}"))
        text = f"%gathered = vector.gather {address}, %else : {types} into {type.text}"
        return lanes.add(made(text, *operands, zero, pure=False))
    return lanes.one_by_one(lambda k: [_read(lanes, _lane(lanes, place, k), hint)], [place.type])[0]


def store(lanes: Lanes, place: Place, value: Operand) -> None:
    if _is_shared_total(lanes, place):
        _contribute(lanes, place, value)
        return
    place = _with_uniform_names(lanes, place._replace(combiner=None))
    strides = [stride(e) for e in place.element]
    if isinstance(place.storage, Array) and lanes.width > 1 and (None in strides or not any(strides)):
        raise StaysScalar(f"its iterations take turns in the storage of {place.storage.buffer.name}")
    if whole := _strided(lanes, place):
        lanes.code.append(Write(lanes.vector(value, place.type), whole))
    else:
        store_lanes(lanes, place, value)


def store_lanes(lanes: Lanes, place: Place, value: Operand) -> None:
    def write(k: int) -> Sequence[Operand]:
        lanes.code.append(Write(lanes.lane(value, k, place.type), _lane(lanes, place, k)))
        return ()

    type = lanes.type(place.type)
    if run := run_of(lanes, place):
        vector = lanes.vector(value, place.type)
        lanes.code.append(Write(lanes.shuffled(vector, vector, type, run.lanes_at(0)), run.place))
    elif indexed := _indexed(lanes, place):
        address, types, operands = indexed
        stored = lanes.vector(value, place.type)
        lanes.code.append(made(f"vector.scatter {address}, %v : {types}", *operands, stored, pure=False))
    else:
        lanes.one_by_one(write, ())
