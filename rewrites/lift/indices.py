"""Index values as affine expressions of loop counters and parameters."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Literal

from eggfuse.frontend.ir import (
    Application,
    Block,
    CompareForm,
    ConstantForm,
    FunctionForm,
    LoopForm,
    Op,
    Value,
    home,
)
from eggfuse.frontend.types import BOOLEAN
from eggfuse.lift.arithmetic import (
    LARGEST_FACTOR,
    NUMBERED,
    OPERATORS,
    SIGNED_CASTS,
    TRUNCATING,
    UNSIGNED_CASTS,
    combine,
    evaluate,
    extremum,
    is_index,
    is_integer,
    may_trap,
    never_wraps,
)
from eggfuse.lift.casts import widened
from eggfuse.lift.extremes import ENDLESS, is_wide
from eggfuse.model.affine import UNBOUNDED, Affine, Interval, constant, parameters_of, variable
from eggfuse.model.memory import Index
from eggfuse.model.program import Assumptions, Parameter, Role
from eggfuse.ruleset.ops import OpTable

LONGEST_CHAIN = 60  # of definitions that we follow; what lies behind is a parameter
DEEPEST_INTEGER = 6  # of fixed-width arithmetic
DEEPEST_NUMBERING = 4
DEEPEST_ROLE = 8
_AFFINE_SCOPES = ("gpu.launch", "builtin.module")


def _range_of(value: Value) -> Interval:
    half = 1 << ((value.type and value.type.bits) or 64) - 1
    return -half, half - 1


class Indices:
    """Values that are computed the same way are one parameter, however often they are spelled."""

    def __init__(
        self,
        table: OpTable,
        extent: Callable[[Value, int], Affine | None],
        named: Mapping[str, Parameter],
        assumptions: Assumptions,
        first: Op,
        bits: int,
    ) -> None:
        self.parameters = {name: replace(p, value=None) if p.extent_of else p for name, p in named.items()}
        self.box: dict[str, Interval] = {}  # of the counters in scope, and of extents
        self.nest: Op | None = None  # values defined inside it can change from one iteration to the next
        self.choices: dict[tuple[str, int], set[Op]] = {}  # for `Program.choices`
        self.bits = bits  # of an `index`
        self._table = table
        self._extent = extent
        self._first = first  # of the region
        self._equal, self._chosen = dict(assumptions.equal), dict(assumptions.chosen)
        self._known: dict[Value, Affine | None] = {}
        self._names = {parameter.key: name for name, parameter in named.items()}
        self._depth = 0

    def bind(self, value: Value, expression: Affine | None) -> None:
        self._known[value] = expression

    def forget(self, value: Value) -> None:
        self._known.pop(value, None)

    def inside(self, value: Value) -> bool:
        """Whether the nest that is being lifted defines it. The nest's own results lie outside."""
        nest, owner = self.nest, value.owner
        if nest is None:
            return False
        op = owner.parent if isinstance(owner, Block) else owner
        return op is not None and nest.start <= op.start < nest.end and owner is not nest

    def of(self, value: Value) -> Affine | None:
        if value not in self._known:
            self._known[value] = None  # ends the cycles that graph regions allow
            self._depth += 1
            expression = self._arithmetic(value) if self._depth < LONGEST_CHAIN else None
            self._known[value] = self._unless_wrapped(expression) or self._opaque(value)
            self._depth -= 1
        return self._known[value]

    def _unless_wrapped(self, expression: Affine | None) -> Affine | None:
        """None if it is known to leave the range of an `index`."""
        ends = (expression.constant, *expression.interval(self.box)) if expression else ()
        return None if any(1 << self.bits - 1 <= abs(end) < math.inf for end in ends) else expression

    def either(self, operand: int | Value) -> Affine | None:
        return constant(operand) if isinstance(operand, int) else self.of(operand)

    def apply(self, application: Application) -> Index:
        operands = [self.of(value) for value in application.operands]
        results = (evaluate(result, operands) for result in application.results)
        return tuple([result and result.simplified(self.box) for result in results])

    def bounds(self, application: Application, kind: Literal["min", "max"]) -> tuple[Affine, ...] | None:
        """Expressions whose least or greatest is the bound, looking through an op that chooses it."""
        found = self.apply(application)
        if found == (None,) and (choice := extremum(application, 0)) and choice.kind == kind:
            found = self.apply(choice.among)
        known = tuple(bound for bound in found if bound)
        return known if known and len(known) == len(found) else None

    def _arithmetic(self, value: Value) -> Affine | None:
        op = value.owner
        if is_integer(value):
            return self._integer(value, widen=True)
        if isinstance(op, Block) or not is_index(value):
            return None
        if isinstance(op.form, ConstantForm):
            return evaluate(op.form.value, []) if isinstance(op.form.value, int) else None
        if op.name == "affine.apply" and isinstance(op.form, Application):
            return self.apply(op.form)[0]
        if op.name in (*SIGNED_CASTS, *UNSIGNED_CASTS) and op.operands:
            return self._cast(op, self._integer(op.operands[0], widen=self.inside(value)))
        if op.name == "arith.select" and len(op.operands) == 3 and self.inside(value):
            return self._selection(*op.operands)
        if len(op.operands) != 2:
            return None
        if op.name == "memref.dim":
            return self._dimension(value, *op.operands)
        return self._binary(op, self.of)

    def _binary(self, op: Op, read: Callable[[Value], Affine | None]) -> Affine | None:
        operator = OPERATORS.get(op.name) or TRUNCATING.get(op.name)
        if not (operator and (left := read(op.operands[0]))):
            return None
        if op.name in TRUNCATING and left.interval(self.box)[0] < 0:
            return None
        if operator in ("floordiv", "ceildiv", "mod") and self.may_wrap(op.operands[0], left):
            return None
        return combine(operator, left, read(op.operands[1]))

    def may_wrap(self, value: Value, expression: Affine | None) -> bool:
        """Whether it may equal its expression only modulo 2^64, as a hash does.

        That is good enough for sums and products, but not for a division or a comparison.
        """
        if not (expression and expression.terms) or isinstance(value.owner, Block):
            return False
        box = {name: self.box.get(name, UNBOUNDED) for name in expression.variables()}
        if expression in map(variable, box):
            return False
        reached = {name: (max(low, -ENDLESS), min(high, ENDLESS)) for name, (low, high) in box.items()}
        if max(map(abs, expression.interval(reached))) >= 1 << 63:
            return True
        return any(low == -math.inf for low, _ in box.values()) and is_wide(value, self._table)

    def _cast(self, op: Op, operand: Affine | None) -> Affine | None:
        changes = operand and op.name in UNSIGNED_CASTS and operand.interval(self.box)[0] < 0
        return None if changes else operand

    def _integer(self, value: Value, *, widen: bool, depth: int = 0) -> Affine | None:
        """A fixed-width integer, as C front ends count with, if it provably does not wrap around.

        With `widen`, one that does not change within the nest is a parameter.
        """
        op = value.owner
        if not is_integer(value) or depth > DEEPEST_INTEGER:
            return self.of(value) if is_index(value) else None
        if known := self._known.get(value):
            return known if widen or not known.terms else None
        result, read = None, partial(self._integer, widen=widen, depth=depth + 1)
        if isinstance(op, Op):
            if isinstance(op.form, ConstantForm) and isinstance(op.form.value, int):
                result = evaluate(op.form.value, [])
            elif op.name in (*SIGNED_CASTS, *UNSIGNED_CASTS) and op.operands:
                result = self._cast(op, read(op.operands[0]))
            elif len(op.operands) == 2:
                result = self._binary(op, read)
            if result and (never_wraps(op, self.bits) or self.fits(result, value)):
                return result
        return self.widened(value) if widen else None

    def fits(self, expression: Affine, value: Value) -> bool:
        """Whether the type of `value` can hold it."""
        (least, most), (low, high) = _range_of(value), expression.interval(self.box)
        return least <= low and high <= most

    def widened(self, value: Value) -> Affine | None:
        """An integer or a condition as a parameter, if it does not change within the nest."""
        if not value.type or (value.type.bits or 0) > self.bits or self._number(value, 1) is None:
            return None
        return self._opaque(widened(value, self.nest or self._first))

    def _selection(self, condition: Value, *sides: Value) -> Affine | None:
        """Such as `extent == 1 ? 0 : i`, by which front ends broadcast. It is `i` if that is assumed."""
        true, false = map(self.of, sides)
        varies = [side.variables() != parameters_of([side]) for side in (true, false) if side]
        if (
            sorted(varies) != [False, True]
            or condition.type != BOOLEAN
            or not (test := self.widened(condition))
        ):
            return None
        name, wanted = str(test), int(varies[0])
        if name in self._chosen:
            return true if self._chosen[name] else false
        assert self.nest is not None
        self.choices.setdefault((name, wanted), set()).add(self.nest)
        return None

    def extent_parameter(self, memref: Value, dimension: int) -> Affine | None:
        if self.inside(memref):
            return None
        name = self._name(Parameter((memref, dimension), None, (memref, dimension), self._role(memref)))
        self.box[name] = (0, math.inf)
        return self._standing_for(name)

    def _dimension(self, result: Value, memref: Value, position: Value) -> Affine | None:
        """Of a `memref.dim`. If that extent is a parameter, it can be printed as `result` from now on."""
        dimension = self.of(position)
        extent = self._extent(memref, dimension.constant) if dimension and not dimension.terms else None
        # One that stands for others may be here for one of those, and the runtime check needs its own value.
        parameter = None if str(extent) in self._equal.values() else self.parameters.get(str(extent))
        if (
            parameter
            and not (parameter.value or self.inside(result))
            and parameter.role == self._role(result)
        ):
            parameter.value = result
        return extent

    def _opaque(self, value: Value) -> Affine | None:
        key, op = self._number(value, 0), value.owner
        if key is None or not is_index(value):
            return None
        name = self._name(Parameter(key, value, None, self._role(value), is_wide(value, self._table)))
        if isinstance(op, Op) and op.name in SIGNED_CASTS and _range_of(op.operands[0])[1] < LARGEST_FACTOR:
            self.box[name] = _range_of(op.operands[0])
        return self._standing_for(name)

    def _number(self, value: Value, depth: int) -> Hashable | None:
        """Equal for values that are computed alike from equal values. None if it varies within the nest."""
        computation = self._computation(value, depth) if depth < DEEPEST_NUMBERING else None
        return computation or (None if self.inside(value) else value)

    def _computation(self, value: Value, depth: int) -> Hashable | None:
        op = value.owner
        if isinstance(op, Block) or len(op.results) != 1:
            return None
        if not self._table[op.name].movable or (may_trap(op, self._table) and self.inside(value)):
            return None
        operands = [self._number(operand, depth + 1) for operand in op.operands]
        if None in operands:
            return None
        if isinstance(op.form, Application):
            return op.name, op.form.results, *operands
        if isinstance(op.form, CompareForm):
            return op.name, op.form, *operands
        if isinstance(op.form, ConstantForm) and value.type:
            return op.form.literal, value.type
        return (op.name, value.type, *operands) if op.name in NUMBERED else None

    def _name(self, parameter: Parameter) -> str:
        name = self._names.setdefault(parameter.key, f"p{len(self._names)}")
        self.parameters.setdefault(name, parameter)
        return name

    def _standing_for(self, name: str) -> Affine:
        return variable(self._equal.get(name, name))

    def _role(self, value: Value, depth: int = 0) -> Role:
        parent, op = home(value).parent, value.owner
        # Such a value will be worked out in front of the nest.
        if self.inside(value) or (isinstance(op, Op) and op.text):
            parent = self._first.parent.parent
        if parent is None or isinstance(parent.form, FunctionForm) or parent.name in _AFFINE_SCOPES:
            return "symbol"
        if isinstance(op, Block):
            form = parent.form if parent.name.startswith("affine.") else None
            return "dimension" if isinstance(form, LoopForm) and value not in form.carried else "neither"
        if depth > DEEPEST_ROLE or "pure" not in self._table[op.name].flags:
            return "neither"
        if op.name != "memref.dim" and not all(map(is_index, op.operands)):
            return "neither"
        roles = {self._role(operand, depth + 1) for operand in op.operands}
        if roles <= {"symbol"}:
            return "symbol"
        return "dimension" if op.name == "affine.apply" and "neither" not in roles else "neither"

    def sources(self, names: Iterable[str]) -> set[Value]:
        """The values that the parameters among `names` are printed from."""
        found: set[Value] = set()
        for parameter in filter(None, map(self.parameters.get, names)):
            pending = [parameter.value] if parameter.value else []
            if parameter.extent_of:
                pending.append(parameter.extent_of[0])
            while pending:
                value = pending.pop()
                found.add(value)
                op = value.owner
                if isinstance(op, Op) and "pure" in self._table[op.name].flags and len(found) < LONGEST_CHAIN:
                    pending += [operand for operand in op.operands if operand not in found]
        return found
