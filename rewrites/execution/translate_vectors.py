"""Python for the `vector` dialect. A vector is a tuple of its lanes in row-major order."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np

from eggfuse.execution import memory
from eggfuse.execution.memory import View
from eggfuse.execution.outcome import Fault, Undecided
from eggfuse.execution.writer import Writer, form_of, lane_count, packed, scalar_of, shape_of, type_of
from eggfuse.frontend.ir import AccessForm, ConstantForm, Op, Value

COMBINERS = {"and": "andi", "or": "ori", "xor": "xori"}


class Footprint:
    """Where the lanes of a vector access lie, relative to its indices."""

    def __init__(self, form: AccessForm, transfer: bool) -> None:
        shape, rank = shape_of(form.type), len(form.index.results)
        axes = form.permutation if form.permutation is not None else range(rank - len(shape), rank)
        in_bounds = form.in_bounds or [not transfer] * len(shape)
        self.clipped = {axis for axis, inside in zip(axes, in_bounds, strict=True) if not inside}
        # A transfer's mask has the memref's order of dimensions, and none for a broadcast.
        masked = sorted((axis, size) for axis, size in zip(axes, shape, strict=True) if axis is not None)
        mask_strides = dict(zip(dict(masked), memory.row_major([size for _, size in masked]), strict=True))
        self.lanes = []
        for lane in product(*map(range, shape)):
            steps = dict(zip(axes, lane, strict=True))
            flag = sum(steps[axis] * stride for axis, stride in mask_strides.items())
            self.lanes.append(([steps.get(axis, 0) for axis in range(rank)], flag))

    def __call__(self, view: View, origin: Sequence[int], mask: Sequence[int] | None) -> list[int | None]:
        """The position of each lane, or None if it is masked off or clipped."""
        if mask and None in mask:
            raise Fault("uses an uninitialised mask")
        return [
            None if mask and not mask[flag] else self._find(view, origin, steps) for steps, flag in self.lanes
        ]

    def _find(self, view: View, origin: Sequence[int], steps: Sequence[int]) -> int | None:
        index = [start + step for start, step in zip(origin, steps, strict=True)]
        outside = [axis for axis, size in enumerate(view.sizes) if not 0 <= index[axis] < size]
        if not outside:
            return view.start + sum(k * stride for k, stride in zip(index, view.strides, strict=True))
        if any(axis in self.clipped and index[axis] >= 0 for axis in outside):
            return None
        raise memory.out_of_bounds(view, index)


def _access(out: Writer, op: Op) -> None:
    form, transfer = form_of(op, AccessForm), "transfer" in op.name
    if (element := type_of(form.memref).element) and element.kind == "vector":
        raise Undecided("the embedded engine has no memrefs of vectors")
    view, mask = out.name(form.memref), out.name(form.mask) if form.mask else None
    positions = f"{out.constant(Footprint(form, transfer))}({view}, {packed(out.apply(form.index))}, {mask})"
    if form.stored:
        out.emit(f"m.scatter({view}, {positions}, {out.name(form.stored)}, {op.start})")
        return
    others = out.name(form.padding) if form.padding else "None"
    if transfer or not form.padding:
        others = f"[{others}] * {lane_count(form.type)}"
    out.result(f"m.gather({view}, {positions}, {others}, {op.start})")


def _mask(out: Writer, op: Op) -> None:
    lanes = list(product(*map(range, shape_of(type_of(op.results[0])) or (1,))))

    def mask(limits: Sequence[int]) -> tuple[int, ...]:
        return tuple(-all(k < limit for k, limit in zip(lane, limits, strict=True)) for lane in lanes)

    limits = out.names_of(op.operands) if op.operands else out.constant(form_of(op, ConstantForm).value)
    out.result(f"{out.constant(mask)}({limits})")


def _broadcast(out: Writer, op: Op) -> None:
    source, shape = op.operands[0], shape_of(type_of(op.results[0]))
    lanes = np.arange(lane_count(type_of(source))).reshape(shape_of(type_of(source)))
    picks = out.constant(np.broadcast_to(lanes, shape).ravel().tolist())
    out.result(f"tuple(map({_lanes(out, source)}.__getitem__, {picks}))")


def _lanes(out: Writer, value: Value) -> str:
    return out.name(value) if type_of(value).kind == "vector" else out.names_of([value])


def _spelled(out: Writer, op: Op, pattern: str) -> str:
    found = re.search(pattern, out.text[op.start : op.end])
    if not found:
        raise Undecided(f"the embedded engine cannot read this {op.name}")
    return found[1]


def _part(out: Writer, op: Op, vector: Value, dynamic: Sequence[Value]) -> None:
    """Sets `lanes` to the slice at the position of an extract or an insert."""
    shape, operands = shape_of(type_of(vector)), iter(dynamic)
    words = re.findall(r"%[^,\s]+|-?\d+", _spelled(out, op, r"\[([^\]]*)\]"))
    position = out.names_of(next(operands) if word.startswith("%") else int(word) for word in words)

    def part(index: Sequence[int]) -> slice:
        if not all(0 <= k < size for k, size in zip(index, shape, strict=False)):
            raise Fault(f"takes the lane {list(index)} of a vector of shape {list(shape)}")
        first = sum(k * stride for k, stride in zip(index, memory.row_major(shape), strict=False))
        return slice(first, first + prod(shape[len(index) :]))

    out.emit(f"lanes = {out.constant(part)}({position})")


def _extract(out: Writer, op: Op) -> None:
    _part(out, op, op.operands[0], op.operands[1:])
    out.result(
        f"{out.name(op.operands[0])}[lanes{'' if type_of(op.results[0]).kind == 'vector' else '.start'}]"
    )


def _insert(out: Writer, op: Op) -> None:
    _part(out, op, op.operands[1], op.operands[2:])
    whole = out.name(op.operands[1])
    out.result(f"{whole}[: lanes.start] + {_lanes(out, op.operands[0])} + {whole}[lanes.stop :]")


def _reduction(out: Writer, op: Op) -> None:
    """In lane order, after the accumulator if there is one."""
    kind, type = (
        _spelled(out, op, r"(?:reduction\s*|vector\.kind)<(\w+)>"),
        scalar_of(type_of(op.operands[0])),
    )
    name = (
        kind + ("f" if type.kind == "float" else "i") if kind in ("add", "mul") else COMBINERS.get(kind, kind)
    )
    total, lane = Value("", op, type), Value("", op, type)
    out.emit(f"{out.name(total)}, *lanes = {out.names_of(op.operands[1:])} + {out.name(op.operands[0])}")
    with out.suite(f"for {out.name(lane)} in lanes"):
        out.emit(f"{out.name(total)} = {out.compute(f'arith.{name}', [total, lane], type)}")
    out.assign(op.results, [total])


ACCESSES = ("load", "store", "maskedload", "maskedstore", "transfer_read", "transfer_write")
VECTOR_OPS: dict[str, Callable[[Writer, Op], Any]] = {
    **{f"vector.{name}": _access for name in ACCESSES},
    "affine.vector_load": _access,
    "affine.vector_store": _access,
    "vector.constant_mask": _mask,
    "vector.create_mask": _mask,
    "vector.broadcast": _broadcast,
    "vector.splat": _broadcast,
    "vector.extract": _extract,
    "vector.insert": _insert,
    "vector.reduction": _reduction,
    "vector.shape_cast": lambda out, op: out.assign(op.results, op.operands),
    "vector.from_elements": lambda out, op: out.result(out.names_of(op.operands)),
    "vector.to_elements": lambda out, op: out.emit(
        f"{out.names_of(op.results)} = {out.name(op.operands[0])}"
    ),
    "vector.step": lambda out, op: out.result(f"tuple(range({lane_count(type_of(op.results[0]))}))"),
}
