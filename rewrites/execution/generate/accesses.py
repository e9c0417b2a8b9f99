"""Loads and stores of a random program that are in bounds and free of races."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations
from math import prod
from typing import NamedTuple

from eggfuse.execution.generate.draft import Draft, Extent, Loop, Memref
from eggfuse.execution.generate.memrefs import argument

READ_ONLY = "read only"  # a claim; the other kind is the one `Access` by which a root is written
TABLE_VALUES = 4  # integer data is below this


class Subscript(NamedTuple):
    """A sum of multiples of loop indices and an extent, perhaps divided or looked up in a table."""

    terms: tuple[tuple[int, Loop], ...]
    constant: Extent = Extent(0)
    operator: str = ""  # floordiv, mod or lookup
    divisor: int = 1

    def fits(self, extent: Extent, width: int, runs: Sequence[int]) -> bool:
        for run in runs:
            ends = [sorted((k * loop.lower, k * (loop.upper.at(run) - 1))) for k, loop in self.terms]
            low, high = (self.constant.at(run) + sum(end[side] for end in ends) for side in (0, 1))
            if self.operator:
                high = high // self.divisor if self.operator == "floordiv" else self.divisor - 1
            if low < 0 or high + width > extent.at(run):
                return False
        return True

    @property
    def injective(self) -> bool:
        return len(self.terms) == 1 and not self.operator

    def spelled(self, names: Sequence[str], symbol: str) -> str:
        terms = [name if k == 1 else f"{name} * {k}" for (k, _), name in zip(self.terms, names, strict=True)]
        terms += [symbol] if self.constant.symbol else []
        terms += [str(self.constant.plus)] if self.constant.plus or not terms else []
        total = " + ".join(terms).replace("+ -", "- ")
        return f"({total}) {self.operator} {self.divisor}" if self.operator else total


class Lanes(NamedTuple):
    width: int = 1
    clipped: bool = False  # whether a vector may reach past the end, which takes a transfer op

    def of(self, element: str) -> str:
        return f"vector<{self.width}x{element}>" if self.width > 1 else element


SCALAR = Lanes()


class Access(NamedTuple):
    memref: Memref
    subscripts: tuple[Subscript, ...]
    lanes: Lanes = SCALAR

    def loops(self) -> set[Loop]:
        return {loop for subscript in self.subscripts for _, loop in subscript.terms}


def mirrored(loop: Loop, extent: Extent) -> Subscript:
    return Subscript(((-1, loop),), extent.shifted(-1))


def _subscripts(draft: Draft, loop: Loop | None, extent: Extent) -> dict[Subscript, float]:
    """Each with its weight; not all of them fit."""
    options = {Subscript(()): 0.02, Subscript((), extent.shifted(-1)): 0.02}
    if loop is None:
        return options
    once, oddity = ((1, loop),), draft.oddity
    options |= {
        Subscript(once, Extent(k)): weight for k, weight in ((0, 8), (1, 3), (-1, 3), (2, 1), (-2, 1))
    }
    options[mirrored(loop, extent)] = 0.6
    options |= {Subscript(((2, loop),), Extent(k)): 3 * oddity for k in (0, 1)}
    options[Subscript(once, operator="floordiv", divisor=2)] = 0.3 * oddity
    options[Subscript(once, operator="mod", divisor=3)] = 0.15 * oddity
    options[Subscript(once, operator="lookup", divisor=TABLE_VALUES)] = 0.15 * oddity
    for other in draft.loops:
        if other is not loop:
            options |= {Subscript(((k, loop), (1, other))): 2 * oddity for k in (1, 2)}
    return options


def _affinity(loop: Loop | None, extent: Extent) -> float:
    if loop is None:
        return 0.01
    return 1 if abs(loop.upper.at(0) - extent.at(0)) > 2 else 5 if loop.upper.at(0) != extent.at(0) else 10


def _choose(draft: Draft, memref: Memref, lanes: Lanes, apart: Sequence[Loop]) -> Access | None:
    """An access that touches different elements in different iterations of the loops `apart`."""
    runs, rank = draft.live_runs(), len(memref.shape)
    loops: list[Loop | None] = [*draft.loops, *[None] * max(1, rank - len(draft.loops))]
    fitting = {
        (loop, axis): {
            subscript: weight
            for subscript, weight in _subscripts(draft, loop, extent).items()
            if weight
            and (subscript.injective or loop not in apart)
            and subscript.fits(extent, 1 if lanes.clipped or axis < rank - 1 else lanes.width, runs)
        }
        for loop in loops
        for axis, extent in enumerate(memref.shape)
    }
    orders = {
        order: (6 if list(order) == sorted(order, key=loops.index) else 1)
        * prod(
            _affinity(loop, memref.shape[axis]) * min(1, sum(fitting[loop, axis].values()))
            for axis, loop in enumerate(order)
        )
        for order in permutations(loops, rank)
        if set(apart) <= set(order) and (lanes.width == 1 or order[-1:] == (draft.loops[-1],))
    }
    if not any(orders.values()) or (lanes.width > 1 and memref.strides[-1] != 1):
        return None
    order = draft.weighted(orders)
    return Access(memref, tuple(draft.weighted(fitting[loop, k]) for k, loop in enumerate(order)), lanes)


def claim(draft: Draft, access: Access) -> Access:
    """Until its parallel loops end, the root is touched only in this way."""
    if draft.racing(access.memref.root):
        access.memref.root.claim = access
    return access


def _claimed(draft: Draft, memref: Memref, lanes: Lanes) -> Access | None:
    access = memref.root.claim
    if isinstance(access, Access) and access.lanes == lanes and access.loops() <= set(draft.loops):
        return access if access.memref in draft.memrefs else None
    return None


def readable(draft: Draft, memref: Memref, lanes: Lanes = SCALAR) -> Access | None:
    if memref.root.claim not in (None, READ_ONLY):
        return _claimed(draft, memref, lanes)
    if draft.racing(memref.root):
        memref.root.claim = READ_ONLY
    return _choose(draft, memref, lanes, ())


def writable(draft: Draft, memref: Memref, lanes: Lanes = SCALAR) -> Access | None:
    if memref.root.claim or memref.root.kind == "constant":
        return None
    access = _choose(draft, memref, lanes, draft.racing(memref.root))
    return access and claim(draft, access)


def _index_value(draft: Draft, subscript: Subscript) -> str:
    names = [loop.name for _, loop in subscript.terms]
    if subscript.operator == "lookup":
        upper = subscript.terms[0][1].upper
        table = argument(draft, [upper._replace(plus=max(upper.plus, 0))], "i32")
        entry = draft.define(f"memref.load {table.name}[{names[0]}] : {table.type}")
        return draft.define(f"arith.index_cast {entry} : i32 to index")
    if len(names) > 0 and draft.chance(0.3):
        dims = [f"d{k}" for k in range(len(names))]
        symbol = subscript.constant.symbol
        affine_map = f"({', '.join(dims)})[{'s0' if symbol else ''}] -> ({subscript.spelled(dims, 's0')})"
        return draft.define(f"affine.apply affine_map<{affine_map}>({', '.join(names)})[{symbol}]")
    total = draft.value_of(subscript.constant) if subscript.constant != Extent(0) or not names else ""
    for k, loop in subscript.terms:
        term = draft.define(f"arith.muli {loop.name}, {draft.index(k)} : index") if k > 1 else loop.name
        if total or k < 0:
            term = draft.define(
                f"arith.{'subi' if k < 0 else 'addi'} {total or draft.index(0)}, {term} : index"
            )
        total = term
    if subscript.operator:
        op = draft.random.choice(("remui", "remsi") if subscript.operator == "mod" else ("divui", "divsi"))
        return draft.define(f"arith.{op} {total}, {draft.index(subscript.divisor)} : index")
    return total


def _helper(draft: Draft, access: Access, indices: Sequence[str], stored: str) -> str:
    """A call of a new private function that does the access."""
    memref, symbol = access.memref, f"@{'put' if stored else 'get'}{len(draft.preamble)}"
    names = [f"%i{k}" for k in range(len(indices))]
    parameters = (
        {"%m": memref.type} | dict.fromkeys(names, "index") | ({"%v": memref.element} if stored else {})
    )
    place, result = f"%m[{', '.join(names)}] : {memref.type}", "()" if stored else memref.element
    body = (
        f"memref.store %v, {place}\n  return"
        if stored
        else f"%v = memref.load {place}\n  return %v : {result}"
    )
    signature = ", ".join(f"{name}: {type}" for name, type in parameters.items())
    draft.preamble.append(f"func.func private {symbol}({signature}) -> {result} {{\n  {body}\n}}")
    operands = ", ".join(filter(None, [memref.name, *indices, stored]))
    return f"func.call {symbol}({operands}) : ({', '.join(parameters.values())}) -> {result}"


def _mask(draft: Draft, lanes: Lanes) -> str:
    active = draft.random.randint(1, lanes.width)
    if draft.chance(0.3):
        return draft.define(f"vector.create_mask %k : {lanes.of('i1')}")
    return draft.define(f"vector.constant_mask [{active}] : {lanes.of('i1')}")


def _vector_op(draft: Draft, access: Access, place: str, stored: str) -> str:
    memref, lanes = access.memref.type, access.lanes
    vector = lanes.of(draft.element)
    if lanes.clipped or draft.chance(0.3):
        mask = f", {_mask(draft, lanes)}" if draft.chance(0.3) else ""
        flags = "" if lanes.clipped else " {in_bounds = [true]}"
        if stored:
            return f"vector.transfer_write {stored}, {place}{mask}{flags} : {vector}, {memref}"
        return f"vector.transfer_read {place}, {draft.constant()}{mask}{flags} : {memref}, {vector}"
    if draft.chance(0.3):
        operands, types = f"{place}, {_mask(draft, lanes)}", f"{memref}, {lanes.of('i1')}, {vector}"
        if stored:
            return f"vector.maskedstore {operands}, {stored} : {types}"
        passed = draft.hoist(f"arith.constant dense<{draft.literal()}> : {vector}", "cst_")
        return f"vector.maskedload {operands}, {passed} : {types} into {vector}"
    return f"vector.{f'store {stored},' if stored else 'load'} {place} : {memref}, {vector}"


def _op(draft: Draft, access: Access, stored: str) -> str:
    memref, subscripts, lanes = access
    memref.root.unread = bool(stored)
    verb = f"store {stored}," if stored else "load"
    affine = all(loop.affine for loop in access.loops()) and all(s.operator != "lookup" for s in subscripts)
    if affine and not lanes.clipped and not draft.unusual(0.1 if lanes.width == 1 else 0.5):
        spelled = (
            s.spelled([loop.name for _, loop in s.terms], f"symbol({s.constant.symbol})") for s in subscripts
        )
        place = f"{memref.name}[{', '.join(spelled)}] : {memref.type}"
        return (
            f"affine.vector_{verb} {place}, {lanes.of(draft.element)}"
            if lanes.width > 1
            else f"affine.{verb} {place}"
        )
    indices = [
        s.terms[0][1].name
        if s.injective and s == Subscript(((1, s.terms[0][1]),))
        else _index_value(draft, s)
        for s in subscripts
    ]
    place = f"{memref.name}[{', '.join(indices)}]"
    if lanes.width > 1:
        return _vector_op(draft, access, place, stored)
    if draft.unusual(0.03):
        return _helper(draft, access, indices, stored)
    return f"memref.{verb} {place} : {memref.type}"


def load(draft: Draft, access: Access) -> str:
    return draft.define(_op(draft, access, ""))


def store(draft: Draft, access: Access, value: str) -> None:
    draft.emit(_op(draft, access, value))
