"""Python for the `vector` dialect. A vector is a tuple of its lanes in row-major order."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np

from eggfuse.execution.elements import wrap
from eggfuse.execution.embedded import memory
from eggfuse.execution.embedded.memory import View
from eggfuse.execution.embedded.writer import Writer, form_of, lane_count, packed, shape_of, type_of
from eggfuse.execution.outcome import Fault, Undecided
from eggfuse.frontend.ir import AccessForm, ConstantForm, Op, Value
from eggfuse.frontend.types import scalar_of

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


def _regrouped(values: Sequence[int | None], width: int, new_width: int) -> tuple[int | None, ...]:
    """The same bits, lowest first, as integers of another width."""
    bits = [None if value is None else value >> k & 1 for value in values for k in range(width)]
    groups = [bits[start : start + new_width] for start in range(0, len(bits), new_width)]
    return tuple(
        None if None in group else wrap(sum((bit or 0) << k for k, bit in enumerate(group)), new_width)
        for group in groups
    )


def _packed_access(out: Writer, form: AccessForm, positions: str, bits: int) -> None:
    """Lanes narrower than a byte lie side by side in the first bytes, although each element has its own."""
    view, count, regrouped = out.name(form.memref), lane_count(form.type), out.constant(_regrouped)
    positions = f"{positions}[:{(count * bits + 7) // 8}]"
    if form.stored:
        out.emit(
            f"m.scatter({view}, {positions}, {regrouped}({out.name(form.stored)}, {bits}, 8), {out.op.start})"
        )
    else:
        out.result(
            f"{regrouped}(m.gather({view}, {positions}, [0] * {count}, {out.op.start}), 8, {bits})[:{count}]"
        )


def _indexed(
    view: View, origin: Sequence[int], offsets: Sequence[int], mask: Sequence[int]
) -> list[int | None]:
    """The positions of a gather or a scatter. An offset may lead into another row of the memref."""
    if None in mask:
        raise Fault("uses an uninitialised mask")
    base = view.start + sum(k * stride for k, stride in zip(origin, view.strides, strict=True))
    low, high = view.reach()
    for offset, active in zip(offsets, mask, strict=True):
        if active and (0 in view.sizes or not low <= base + offset <= high):
            raise memory.out_of_bounds(view, [*origin[:-1], sum(origin[-1:]) + offset])
    return [base + offset if active else None for offset, active in zip(offsets, mask, strict=True)]


def _gather_or_scatter(out: Writer, op: Op) -> None:
    view, *origin, offsets, mask, lanes = map(out.name, op.operands)
    if type_of(op.operands[0]).kind != "memref":
        raise Undecided(f"the embedded engine runs {op.name} only on memrefs")
    positions = f"{out.constant(_indexed)}({view}, {packed(origin)}, {offsets}, {mask})"
    call = f"m.{op.name.removeprefix('vector.')}({view}, {positions}, {lanes}, {op.start})"
    (out.result if op.results else out.emit)(call)


def _shuffle(out: Writer, op: Op) -> None:
    """Picks rows from both operands; -1 picks poison."""
    row, lanes = prod(shape_of(type_of(op.operands[0]))[1:]), " + ".join(map(out.name, op.operands))
    rows = map(int, re.findall(r"-?\b\d+", op.attributes.get("mask") or out.spelled(r"\[([^\]]*)\]")))
    picks = [max(-1, number * row + k) for number in rows for k in range(row)]
    out.result(f"tuple(map(({lanes} + (None,)).__getitem__, {out.constant(picks)}))")


def _access(out: Writer, op: Op) -> None:
    form, transfer = form_of(op, AccessForm), "transfer" in op.name
    if (element := type_of(form.memref).element) and element.kind == "vector":
        raise Undecided("the embedded engine has no memrefs of vectors")
    view, mask = out.name(form.memref), out.name(form.mask) if form.mask else None
    positions = f"{out.constant(Footprint(form, transfer))}({view}, {packed(out.apply(form.index))}, {mask})"
    bits = scalar_of(form.type).bits or 8
    if bits < 8 and not form.mask and all(form.in_bounds):
        _packed_access(out, form, positions, bits)
        return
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


def _part(out: Writer, op: Op, vector: Value, dynamic: Sequence[Value]) -> None:
    """Sets `lanes` to the slice at the position of an extract or an insert."""
    shape, operands = shape_of(type_of(vector)), iter(dynamic)
    words = re.findall(r"%[^,\s]+|-?\d+", out.spelled(r"\[([^\]]*)\]"))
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
        out.spelled(r"(?:reduction\s*|vector\.kind)<(\w+)>"),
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
    "vector.gather": _gather_or_scatter,
    "vector.scatter": _gather_or_scatter,
    "vector.shuffle": _shuffle,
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
