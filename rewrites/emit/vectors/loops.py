"""Loops that are marked "vector" as vector code. The checker has proved their iterations independent.

for i in a..min(a + 7, n - 1):          on = a + [0, ..., 7] <= n - 1
  for j in 0..m:                   ->   for j in 0..m:
    y[i] += w[j] * x[j, i]                y[a : a + 8] += broadcast(w[j]) * x[j, a : a + 8]  where on
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, zip_longest

from eggfuse.analysis.sets import entails, greatest
from eggfuse.cost.sizes import WIDEST_CALL, calls_library
from eggfuse.emit.code import (
    Allocate,
    Array,
    Compute,
    Dimension,
    For,
    If,
    Instruction,
    Operand,
    Place,
    Read,
    Release,
    Temp,
    Write,
    walk,
)
from eggfuse.emit.document import Document
from eggfuse.emit.vectors import accesses
from eggfuse.emit.vectors.lanes import LANE, Lanes, Mask, StaysScalar, in_lane, stride
from eggfuse.emit.vectors.ops import Ops
from eggfuse.frontend.ir import Op
from eggfuse.model.affine import Affine, constant, variable, variables_of
from eggfuse.model.bounds import Range
from eggfuse.model.reductions import liberties
from eggfuse.ruleset.ops import OpTable

MOST_LANES = 1024
Known = tuple[Affine, ...]  # constraints that hold, each `>= 0`


def _within(dimensions: Iterable[Dimension]) -> Known:
    found: list[Affine] = []
    for dimension in dimensions:
        counter = variable(dimension.counter)
        found += [counter - e for e in dimension.range.lower] + [e - counter for e in dimension.range.upper]
    return tuple(found)


def _lanes_of(loop: For, known: Known) -> tuple[Affine, int]:
    """The counter of lane 0, and how many lanes there are. Where some are off, that is a power of two."""
    dimension = loop.dimensions[0]
    if len(loop.dimensions) > 1 or dimension.stride:
        raise StaysScalar("it has several dimensions, or a step that is only known at run time")
    if loop.attributes:
        raise StaysScalar("it would lose its attributes")
    inside, counter = known + _within([dimension]), variable(dimension.counter)
    if entails(inside, constant(-1)):
        return counter, 0
    most, first = min((greatest(inside, counter - e) + 1, e) for e in dimension.range.lower)
    if most > MOST_LANES:
        raise StaysScalar(f"it may have more than {MOST_LANES} iterations; cut it into strips first")
    full = all(entails(known, last - first - (int(most) - 1)) for last in dimension.range.upper)
    return first, int(most) if full else 1 << (int(most) - 1).bit_length()


def _pieces(width: int, per_register: int) -> Iterator[int]:
    """LLVM takes a vector apart into scalars if it is wider than a register and not a power of two."""
    while width:
        piece = width if width <= per_register else 1 << (width.bit_length() - 1)
        yield piece
        width -= piece


def _call_lanes(code: Iterable[Instruction]) -> int | None:
    """How many lanes the math library takes in all its calls, if this vector code would give it more."""
    ops = (op for step in walk(code) if isinstance(step, Compute) and step.text for op in step.ops)
    limits = []
    for type in (op.results[0].type for op in ops if calls_library(op.name, "afn" in liberties(op))):
        if type and type.shape and type.element and (bits := type.element.bits):
            most = max(8 * WIDEST_CALL // bits, 1)
            if (type.shape[0] or 0) > most:
                limits.append(most)
    return min(limits, default=None)


def _may_take_turns(loop: For) -> bool:
    """Whether no piece can update a total between the load and the store of it in another.

    Only the steps of one reduction can meet. They do not if one subscript tells the iterations apart, and a
    total that all of them share is updated in one step.
    """
    counter = loop.dimensions[0].counter
    totals: dict[Hashable, list[tuple[Affine, ...]]] = defaultdict(list)
    for place in (step.place for step in walk(loop.body) if isinstance(step, Write) and step.place.combiner):
        totals[place.storage, place.combiner].append(place.element)
    for elements in totals.values():
        common = (first for first, *others in zip(*elements, strict=True) if set(others) <= {first})
        apart = any(e.coefficient(counter) and counter not in e.divided() for e in common)
        if not apart and counter in variables_of(chain(*elements)):
            return False
    return True


class _Widening:
    """The body of one vector loop."""

    def __init__(self, lanes: Lanes, counter: str, first: Affine, document: Document, table: OpTable) -> None:
        self._lanes, self._document, self._table = lanes, document, table
        self._counter = {counter: first + variable(LANE)}
        self._temps: dict[Temp, Operand] = {}
        self._arrays: dict[Array, tuple[Array, Mask]] = {}  # those of one iteration, and where they are made

    def index(self, expression: Affine) -> Affine:
        return expression.substitute(self._counter).simplified({LANE: (0, self._lanes.width - 1)})

    def _operand(self, operand: Operand) -> Operand:
        if isinstance(operand, Affine):
            return self.index(operand)
        return self._temps.get(operand, operand) if isinstance(operand, Temp) else operand

    def add(self, code: Iterable[Instruction], known: Known) -> None:
        lanes = self._lanes
        for step in code:
            if isinstance(step, Read | Write):
                self._access(step)
            elif isinstance(step, Compute):
                values = {value: self._operand(operand) for value, operand in step.inputs.items()}
                Ops(lanes, self._document, self._table, values, step.text).add(step.ops)
                self._temps.update((temp, values[value]) for value, temp in step.results.items())
            elif isinstance(step, If):
                self.guard(step.constraints, step.body, known)
            elif isinstance(step, For):
                self._loop(step, known)
            elif isinstance(step, Allocate):
                extents = (*step.array.extents, constant(lanes.width))
                self._arrays[step.array] = replace(step.array, extents=extents), lanes.mask
                lanes.code.append(step._replace(array=self._arrays[step.array][0]))
            elif isinstance(step, Release):
                lanes.code.append(step._replace(array=self._arrays[step.array][0]))
            else:
                raise StaysScalar("it holds a parallel reduction")

    def _access(self, step: Read | Write) -> None:
        """An array of one iteration gets a last dimension for the lanes, and needs no mask there."""
        lanes, place, mask = self._lanes, step.place, self._lanes.mask
        element, subscripts = (tuple(map(self.index, side)) for side in (place.element, place.subscripts))
        if isinstance(place.storage, Array) and place.storage in self._arrays:
            (array, home), own = self._arrays[place.storage], (*element, variable(LANE))
            mask = Mask() if home == mask and not any(e.terms for e in element) else mask
            place = Place(array, own, place.type, array, own, None, place.op)
        else:
            memref = place.memref if isinstance(place.memref, Array) else self._operand(place.memref)
            place = place._replace(element=element, memref=memref, subscripts=subscripts, operands=None)
        with lanes.into(lanes.code, mask):
            if isinstance(step, Read):
                self._temps[step.result] = accesses.load(lanes, place, step.result.hint)
            else:
                accesses.store(lanes, place, self._operand(step.value))

    def guard(self, constraints: Sequence[Affine], body: Sequence[Instruction], known: Known) -> None:
        """What differs between lanes becomes a mask, and the rest stays a guard."""
        lanes, (bits, first_on) = self._lanes, self._lanes.mask
        every_lane = (*known, variable(LANE), -variable(LANE) + (lanes.width - 1))
        needed = [c for c in map(self.index, constraints) if not entails(every_lane, c)]
        if any(entails(every_lane, -constraint - 1) for constraint in needed):
            return
        varying, uniform = ([c for c in needed if lanes.varies(c) == side] for side in (True, False))
        for constraint in varying:
            bits = lanes.both(bits, lanes.test(constraint))
            if (stride(constraint) or 0) < 0:  # no lane is on unless the first is
                uniform += [c for c in [in_lane(constraint, 0)] if not entails(known, c)]
            else:
                first_on = False
        code = lanes.code
        if uniform:
            code = []
            lanes.code.append(If(uniform, code))
        with lanes.into(code, Mask(bits, first_on)):
            self.add(body, (*known, *uniform))

    def _loop(self, loop: For, known: Known) -> None:
        """It runs while any lane needs it, and a mask keeps each lane to its own bounds."""
        lanes = self._lanes
        dimensions, own = [self._dimension(d) for d in loop.dimensions], _within(loop.dimensions)
        differing = [bound for bound in own if lanes.varies(self.index(bound))]
        if differing and (loop.attributes or any(d.stride for d in dimensions)):
            raise StaysScalar("a loop inside it must keep its bounds, which differ between the lanes")
        wide = replace(loop, dimensions=dimensions, body=[])
        lanes.code.append(wide)
        with lanes.into(wide.body, lanes.mask):
            self.guard(differing, loop.body, known + _within(dimensions))

    def _dimension(self, dimension: Dimension) -> Dimension:
        def widest(bound: Affine, sign: int) -> Affine:
            bound = self.index(bound)
            if (step := stride(bound)) is None:
                raise StaysScalar("a loop inside it has a bound that divides its index")
            return in_lane(bound, self._lanes.width - 1 if step * sign > 0 else 0)

        lower, upper = dimension.range
        span = Range(tuple(widest(e, -1) for e in lower), tuple(widest(e, 1) for e in upper))
        start = self.index(dimension.start)
        if self._lanes.varies(start):  # the body names only the counter, so any index will do
            return dimension._replace(range=span, start=in_lane(start, 0))
        return dimension._replace(range=span, start=start)


class Vectorizer:
    def __init__(self, document: Document, table: OpTable, register_bytes: int) -> None:
        self.refused: list[tuple[For, str]] = []  # the marked loops that stay scalar, and why
        self._document, self._table, self.register_bits = document, table, 8 * register_bytes
        self._atoms: Iterator[str] = (f"b{k}" for k in count())
        self._branch_free: set[tuple[Op, ...]] = set()  # the origins of loops whose vector code has no branch

    def vectorize(
        self, code: Iterable[Instruction], known: Known = (), *, inside: bool = False
    ) -> list[Instruction]:
        """`inside` says that the code is vector code already."""
        result: list[Instruction] = []
        for step in code:
            if isinstance(step, For) and step.vector:
                try:
                    if inside:
                        raise StaysScalar("a loop around it is a vector loop")
                    if not self._is_slow_remainder(step, wide := self._widen(step, known)):
                        result += self.vectorize(wide, inside=True)
                        continue
                except StaysScalar as reason:
                    self.refused.append((step, str(reason)))
            if isinstance(step, For | If):
                holds = _within(step.dimensions) if isinstance(step, For) else tuple(step.constraints)
                step.body = self.vectorize(step.body, known + holds, inside=inside)
            result.append(step)
        return result

    def _is_slow_remainder(self, loop: For, wide: Sequence[Instruction]) -> bool:
        """Whether it is a partial strip that would branch for each lane, where the whole strips do not."""
        if any(isinstance(step, If) and step.condition for step in walk(wide)):
            return tuple(loop.origins) in self._branch_free
        self._branch_free.add(tuple(loop.origins))
        return False

    def _widen(self, loop: For, known: Known) -> list[Instruction]:
        first, width = _lanes_of(loop, known)
        accessed = (step.place.type.bits or 0 for step in walk(loop.body) if isinstance(step, Read | Write))
        pieces = _pieces(width, self.register_bits // max([8, *accessed]))
        code = [step for own in self._in_pieces(loop, known, first, pieces) for step in own]
        if most := _call_lanes(code):  # narrower pieces then take turns, op by op
            codes = self._in_pieces(loop, known, first, (min(most, left) for left in range(width, 0, -most)))
            turns = zip_longest(*codes) if _may_take_turns(loop) else codes
            code = [step for steps in turns for step in steps if step is not None]
        return code

    def _in_pieces(
        self, loop: For, known: Known, first: Affine, widths: Iterable[int]
    ) -> Iterator[list[Instruction]]:
        for width in widths:
            lanes = Lanes(width, self._atoms)
            body = _Widening(lanes, loop.dimensions[0].counter, first, self._document, self._table)
            body.guard(_within(loop.dimensions), loop.body, known)
            yield lanes.code
            first += width
