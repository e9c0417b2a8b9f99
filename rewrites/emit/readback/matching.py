"""Whether printed ops do what lowered code says. It shares nothing with the printer.

Ops with effects are matched with the instructions one by one. Pure ops count only through their results.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from eggfuse.emit.code import (
    Allocate,
    Array,
    Assign,
    Bind,
    Compute,
    Dimension,
    Export,
    Fetch,
    For,
    If,
    Instruction,
    Misprint,
    Operand,
    Place,
    Read,
    Reduce,
    Release,
    Variable,
    Write,
    carried_by,
    unset,
)
from eggfuse.emit.readback.meanings import Meanings, equal
from eggfuse.frontend.ir import (
    AccessForm,
    Application,
    CompareForm,
    ConditionForm,
    LoopForm,
    Op,
    Range,
    ReshapeForm,
    Value,
)
from eggfuse.model.affine import ZERO, Affine, constant, variable
from eggfuse.ruleset.ops import OpTable

_TERMINATORS = ("affine.yield", "scf.yield", "scf.reduce")


def _require(holds: object, what: str) -> None:
    if not holds:
        raise Misprint(f"{what} is not what was planned")


def _all_equal(found: Sequence[Affine] | None, wanted: Sequence[Affine]) -> bool:
    return found == wanted or (
        found is not None and len(found) == len(wanted) and all(map(equal, found, wanted))
    )


def _same_set(found: Sequence[Affine], wanted: Sequence[Affine]) -> bool:
    def covered(some: Sequence[Affine], others: Sequence[Affine]) -> bool:
        return all(e in others or any(equal(e, other) for other in others) for e in some)

    return covered(found, wanted) and covered(wanted, found)


def _unmerged(view: Value, count: int) -> Value:
    """The memref whose last `count` dimensions are one in `view`."""
    op = view.owner
    if not (isinstance(op, Op) and op.name == "memref.collapse_shape" and isinstance(op.form, ReshapeForm)):
        raise Misprint("a view is missing")
    *outer, last = map(len, op.form.groups)
    _require(set(outer) <= {1} and last == count, "a view")
    return op.operands[0]


class Matcher:
    def __init__(self, meanings: Meanings, table: OpTable, current: Callable[[Compute], Compute]) -> None:
        """`current` gives a step's ops as they now stand, after the edits inside them."""
        self.meanings, self._known, self._table, self._current = meanings, meanings.known, table, current
        self._on_heap: set[Affine] = set()

    def effects(self, ops: Iterable[Op]) -> Iterator[Op]:
        """Of printed ops, those that have to be matched. The input's frees may move, and are left out."""
        meanings = self.meanings
        for op in ops:
            if meanings.is_pure(op):
                meanings.define(op)
            elif not self._is_free(op) or meanings.of(op.operands[0]) in self._on_heap:
                yield op

    def _is_free(self, op: Op) -> bool:
        return op.name == "memref.dealloc" and len(op.operands) == 1

    def match(self, code: Iterable[Instruction], ops: Iterator[Op]) -> None:
        """Consumes the `effects` that stand for `code`."""
        known = self._known
        for step in code:
            if isinstance(step, Compute):
                step = self._current(step)
                local = {value: self._value(operand) for value, operand in step.inputs.items()}
                self.copies(step.ops, ops, local)
                for value, temp in step.results.items():
                    known[temp] = local[value]
            elif isinstance(step, Read):
                op = _next(ops)
                _require(self._access(op, step.place).stored is None, "a load")
                known[step.result] = self.meanings.of(op.results[0])
            elif isinstance(step, Write):
                stored = self._access(_next(ops), step.place).stored
                _require(stored and self._are([stored], [step.value]), "a stored value")
            elif isinstance(step, Fetch):
                _require(_next(ops).name == "memref.prefetch", "a prefetch")
            elif isinstance(step, Assign):
                known[step.target] = self._value(step.source)
            elif isinstance(step, Bind):
                self.meanings.bind(step.variable, self._value(step.source))
            elif isinstance(step, For):
                self._loop(step, _next(ops))
            elif isinstance(step, If):
                self._guard(step, _next(ops))
            elif isinstance(step, Export):
                known[step.value] = self._value(step.source)
            elif isinstance(step, Allocate):
                self._allocation(step.array, _next(ops))
            elif isinstance(step, Release) and known[step.array] in self._on_heap:
                op = _next(ops)
                _require(self._is_free(op) and self._are(op.operands, [step.array]), "a free")

    def copies(self, originals: Iterable[Op], ops: Iterator[Op], local: dict[Value, Affine]) -> None:
        """Match ops of the input whose operands are replaced by `local`, and add their results to it."""
        meanings = self.meanings
        for original in originals:
            pure = meanings.is_pure(original)
            named = meanings.operands(original) if pure else original.operands
            operands = tuple([local.get(value) or meanings.of(value) for value in named])
            if pure:
                local.update(zip(original.results, meanings.results(original, operands), strict=True))
            elif not self._is_free(original):
                op = _next(ops)
                _require((op.name, len(op.results)) == (original.name, len(original.results)), op.name)
                # Where the syntax is unknown, the parser has to guess which names before a region are uses.
                if self._table[op.name].known or not op.regions:
                    _require(
                        _all_equal(tuple(map(meanings.of, op.operands)), operands), f"an operand of {op.name}"
                    )
                local.update(zip(original.results, map(meanings.of, op.results), strict=True))

    def _value(self, operand: Operand | Variable | Array) -> Affine:
        if isinstance(operand, Affine):
            return self.meanings.index(operand)
        if isinstance(operand, Value):
            return self.meanings.of(operand)
        if isinstance(operand, Variable) and operand not in self._known:
            return self.meanings.literal(*unset(operand.type))
        return self._known[operand]

    def _are(self, values: Sequence[Value], operands: Sequence[Operand | Variable | Array]) -> bool:
        return _all_equal(list(map(self.meanings.of, values)), list(map(self._value, operands)))

    def _access(self, op: Op, place: Place) -> AccessForm:
        form = op.form
        if not isinstance(form, AccessForm):
            raise Misprint(f"{op.name} stands where a load or a store was planned")
        _require(form.type == place.type and form.permutation is None, "the type of an access")
        _require(self._are([form.mask] if form.mask else [], [place.mask] if place.mask else []), "a mask")
        memref = _unmerged(form.memref, place.merged) if place.merged else form.memref
        _require(self.meanings.of(memref) == self._value(place.memref), "the memref of an access")
        found = self.meanings.applied(form.index)
        is_copied = place.operands and not op.name.startswith("affine.")
        wanted = tuple(map(self._value, place.operands or ())) if is_copied else None
        _require(_all_equal(found, wanted or self.meanings.indices(place.subscripts)), "a subscript")
        return form

    def _allocation(self, array: Array, op: Op) -> None:
        type = op.results[0].type if op.name in ("memref.alloc", "memref.alloca") else None
        shape = tuple(extent.as_int() for extent in array.extents)
        _require(type and (type.shape, type.element) == (shape, array.buffer.element), "a new buffer")
        sizes = self.meanings.indices(tuple(extent for extent in array.extents if extent.terms))
        _require(len(sizes) == len(op.operands), "the size of a new buffer")
        for size, value in zip(sizes, op.operands, strict=True):
            clamped = _same_set(self._choices(value, "affine.max"), [size, ZERO])
            _require(clamped or equal(self.meanings.of(value), size), "the size of a new buffer")
        self._known[array] = self.meanings.of(op.results[0])
        if op.name == "memref.alloc":
            self._on_heap.add(self._known[array])

    def _choices(self, value: Value, extremum: str) -> Sequence[Affine]:
        """What a value is the least or the greatest of."""
        op = value.owner
        if isinstance(op, Op) and op.name == extremum and isinstance(op.form, Application):
            return self.meanings.applied(op.form) or ()
        return ()

    def _bounds(self, bound: Application, extremum: str) -> list[Sequence[Affine]]:
        """The ways to read it: as its own results, or as those of the op that it names."""
        found: list[Sequence[Affine]] = [self.meanings.applied(bound) or ()]
        if len(bound.operands) == 1 and found[0] == (self.meanings.of(bound.operands[0]),):
            found.append(self._choices(bound.operands[0], extremum))
        return found

    def _range(self, dimension: Dimension, printed: Range) -> None:
        """The index takes the value `start + step * counter` for exactly the counters in the range."""
        meanings, step = self.meanings, dimension.step
        start, (lower, upper) = meanings.index(dimension.start), map(meanings.indices, dimension.range)
        found = constant(printed.step) if isinstance(printed.step, int) else meanings.of(printed.step)
        _require(equal(found, meanings.index(dimension.stride or constant(step))), "the step of a loop")
        firsts = [start + first * step for first in lower]
        lowers, uppers = self._bounds(printed.lower, "affine.max"), self._bounds(printed.upper, "affine.min")
        _require(any(_same_set(side, firsts) for side in lowers), "the lower bound of a loop")
        lasts = ([(end - 1 - start) // step for end in side] for side in uppers)
        _require(any(_same_set(side, upper) for side in lasts), "the upper bound of a loop")
        self._known[printed.index] = start + variable(dimension.counter) * step

    def _block(
        self, code: Iterable[Instruction], ops: Sequence[Op], yielded: Sequence[Operand | Variable]
    ) -> None:
        last = ops[-1] if ops and ops[-1].name in _TERMINATORS else None
        effects = self.effects(ops[:-1] if last else ops)
        self.match(code, effects)
        finish(effects)
        _require(self._are(last.operands if last else (), yielded), "a value that is passed on")

    def _set(self, variables: Sequence[Variable], values: Sequence[Value]) -> None:
        _require(len(variables) == len(values), "the number of carried values")
        self._known.update(zip(variables, map(self.meanings.of, values), strict=True))

    def _loop(self, loop: For, op: Op) -> None:
        form, carried = op.form, carried_by(loop)
        if not (isinstance(form, LoopForm) and op.name in (loop.kind, loop.kind.replace("affine.", "scf."))):
            raise Misprint(f"{op.name} stands where {loop.kind} was planned")
        _require(len(form.ranges) == len(loop.dimensions) and not form.unsigned, "the header of a loop")
        _require(op.attributes == dict(loop.attributes), "an attribute of a loop")
        for dimension, printed in zip(loop.dimensions, form.ranges, strict=True):
            self._range(dimension, printed)
        _require(op.name == "affine.parallel" or self._are(form.inits, carried), "an initial value")
        if loop.parallel:
            reductions = [step for step in loop.body if isinstance(step, Reduce)]
            _require(
                not form.reductions or list(form.reductions) == [r.kind for r in reductions], "a reduction"
            )
            self._block(loop.body, op.regions[0][0].ops, [step.value for step in reductions])
        else:
            self._set(carried, form.carried)
            self._block(loop.body, op.regions[0][0].ops, carried)
        self._set(carried, op.results)

    def _constraints(self, condition: Value) -> list[Affine]:
        """Each `>= 0`."""
        op = condition.owner
        if isinstance(op, Op) and op.name == "arith.andi":
            return [constraint for operand in op.operands for constraint in self._constraints(operand)]
        if not (
            isinstance(op, Op) and isinstance(op.form, CompareForm) and op.form.predicate in ("sge", "sle")
        ):
            raise Misprint("a guard is not a comparison")
        left, right = map(self.meanings.of, op.operands)
        return [left - right if op.form.predicate == "sge" else right - left]

    def _tested(self, op: Op) -> Sequence[Affine]:
        if isinstance(op.form, ConditionForm) and not any(op.form.equalities):
            return self.meanings.applied(op.form.constraints) or ()
        return self._constraints(op.operands[0]) if op.name == "scf.if" else ()

    def _guard(self, guard: If, op: Op) -> None:
        if guard.condition:
            _require(op.name == "scf.if" and self._are(op.operands, [guard.condition]), "a guard")
        else:
            _require(_same_set(self._tested(op), self.meanings.indices(tuple(guard.constraints))), "a guard")
        carried, otherwise = carried_by(guard), op.regions[1][0].ops if len(op.regions) > 1 else ()
        self._block((), otherwise, carried)
        self._block(guard.body, op.regions[0][0].ops, carried)
        self._set(carried, op.results)


def _next(ops: Iterator[Op]) -> Op:
    for op in ops:
        return op
    raise Misprint("an op is missing")


def finish(ops: Iterator[Op]) -> None:
    for op in ops:
        raise Misprint(f"{op.name} stands where nothing was planned")
