"""Index values as affine expressions of loop counters and parameters."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Literal

from eggfuse.frontend.ir import (
    Application,
    Binary,
    Block,
    ConstantForm,
    Dim,
    Expr,
    FunctionForm,
    LoopForm,
    Op,
    Value,
)
from eggfuse.lift.origins import home
from eggfuse.model.affine import Affine, Interval, constant, variable
from eggfuse.model.program import Parameter
from eggfuse.ruleset.ops import OpTable

LONGEST_CHAIN = 60  # of definitions that we follow; what lies behind is a parameter
LARGEST_FACTOR = 1 << 40  # above it, arithmetic that is exact here could wrap around in 64 bits
MOST_TEXT = 400  # in an expression; nested divisions double it each time

# The affine operator that each op is. The second table holds only for a dividend that is not negative.
_OPERATORS = {
    "arith.addi": "+",
    "arith.subi": "-",
    "arith.muli": "*",
    "arith.shli": "<<",
    "index.add": "+",
    "index.sub": "-",
    "index.mul": "*",
    "index.shl": "<<",
    "arith.floordivsi": "floordiv",
    "arith.ceildivsi": "ceildiv",
    "index.floordivs": "floordiv",
    "index.ceildivs": "ceildiv",
}
_TRUNCATING = {
    **dict.fromkeys(("arith.divsi", "arith.divui", "index.divs", "index.divu"), "floordiv"),
    **dict.fromkeys(("arith.remsi", "arith.remui", "index.rems", "index.remu"), "mod"),
}
_EXTREMA = ("arith.minsi", "arith.maxsi", "arith.minui", "arith.maxui", "index.mins", "index.maxs")
_SIGNED_CASTS = ("arith.index_cast", "index.casts")


def _apply(operator: str, left: Affine | None, right: Affine | None) -> Affine | None:
    if left is None or right is None:
        return None
    if operator == "*" and right.terms:
        left, right = right, left
    if operator in ("+", "-"):
        result = left + right if operator == "+" else left - right
    elif right.terms:
        return None
    elif operator == "*":
        result = left * right.constant
    elif operator == "<<" and 0 <= right.constant < 32:
        result = left * (1 << right.constant)
    elif operator == "<<" or right.constant <= 0:
        return None
    elif operator == "ceildiv":
        result = left.ceildiv(right.constant)
    else:
        result = left // right.constant if operator == "floordiv" else left % right.constant
    tame = all(abs(factor) < LARGEST_FACTOR and len(atom) < MOST_TEXT for atom, factor in result.terms)
    return result if tame and abs(result.constant) < LARGEST_FACTOR else None


def _evaluate(expression: Expr, operands: list[Affine | None]) -> Affine | None:
    if isinstance(expression, int):
        return constant(expression) if abs(expression) < LARGEST_FACTOR else None
    if isinstance(expression, Dim):
        return operands[expression.position]
    return _apply(
        expression.operator, _evaluate(expression.left, operands), _evaluate(expression.right, operands)
    )


def _may_trap(expression: Expr) -> bool:
    if not isinstance(expression, Binary):
        return False
    divides = expression.operator not in ("+", "*") and not isinstance(expression.right, int)
    return divides or _may_trap(expression.left) or _may_trap(expression.right)


class Indices:
    """Values that are computed the same way are one parameter, however often they are spelled."""

    def __init__(
        self,
        table: OpTable,
        extent: Callable[[Value, int], Affine | None],
        named: Mapping[str, Parameter],
        equal: Mapping[str, str],
    ) -> None:
        self.parameters = {name: replace(p, value=None) if p.extent_of else p for name, p in named.items()}
        self.box: dict[str, Interval] = {}  # of the counters in scope, and of extents
        self.nest: Op | None = None  # values defined inside it can change from one iteration to the next
        self._table = table
        self._extent = extent
        self._equal = equal
        self._known: dict[Value, Affine | None] = {}
        self._names = {parameter.key: name for name, parameter in named.items()}
        self._depth = 0

    def bind(self, value: Value, expression: Affine | None) -> None:
        self._known[value] = expression

    def forget(self, value: Value) -> None:
        self._known.pop(value, None)

    def inside(self, value: Value) -> bool:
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
            self._known[value] = expression or self._opaque(value)
            self._depth -= 1
        return self._known[value]

    def either(self, operand: int | Value) -> Affine | None:
        return constant(operand) if isinstance(operand, int) else self.of(operand)

    def apply(self, application: Application) -> tuple[Affine | None, ...]:
        operands = [self.of(value) for value in application.operands]
        results = (_evaluate(result, operands) for result in application.results)
        return tuple([result and result.simplified(self.box) for result in results])

    def bounds(self, application: Application, extremum: str) -> tuple[Affine, ...] | None:
        """Expressions whose "min" or "max" is the bound, looking through ops that take one."""
        found = self.apply(application)
        if None in found and len(found) == 1 and isinstance(result := application.results[0], Dim):
            op = application.operands[result.position].owner
            if isinstance(op, Op) and op.name == f"affine.{extremum}" and isinstance(op.form, Application):
                found = self.apply(op.form)
            elif isinstance(op, Op) and op.name in (f"arith.{extremum}si", f"index.{extremum}s"):
                found = tuple(map(self.of, op.operands))
        known = tuple(bound for bound in found if bound)
        return known if known and len(known) == len(found) else None

    def _arithmetic(self, value: Value) -> Affine | None:
        op = value.owner
        if isinstance(op, Block) or value.type is None or value.type.kind != "index":
            return None
        if isinstance(op.form, ConstantForm):
            return _evaluate(op.form.value, []) if isinstance(op.form.value, int) else None
        if op.name == "affine.apply" and isinstance(op.form, Application):
            return self.apply(op.form)[0]
        if op.name in _SIGNED_CASTS and op.operands:
            return self._integer(op.operands[0])
        if len(op.operands) != 2:
            return None
        if op.name == "memref.dim":
            position = self.of(op.operands[1])
            extent = (
                self._extent(op.operands[0], position.constant) if position and not position.terms else None
            )
            self._adopt(extent, value)
            return extent
        if op.name in _OPERATORS:
            return _apply(_OPERATORS[op.name], *map(self.of, op.operands))
        if op.name in _TRUNCATING and (left := self.of(op.operands[0])) and left.interval(self.box)[0] >= 0:
            return _apply(_TRUNCATING[op.name], left, self.of(op.operands[1]))
        return None

    def _integer(self, value: Value, depth: int = 0) -> Affine | None:
        """A fixed-width integer, as C front ends compute subscripts, if it provably does not wrap around."""
        op = value.owner
        if isinstance(op, Block) or value.type is None or not value.type.bits or depth > 6:
            return None
        result = None
        if isinstance(op.form, ConstantForm) and isinstance(op.form.value, int):
            result = _evaluate(op.form.value, [])
        elif op.name in _SIGNED_CASTS and op.operands:
            result = self.of(op.operands[0])
        elif op.name in _OPERATORS and len(op.operands) == 2:
            result = _apply(_OPERATORS[op.name], *(self._integer(v, depth + 1) for v in op.operands))
        limit = 1 << (value.type.bits - 1)
        return result if result and all(-limit <= end < limit for end in result.interval(self.box)) else None

    def extent_parameter(self, memref: Value, dimension: int) -> Affine | None:
        if self.inside(memref):
            return None
        name = self._name(Parameter((memref, dimension), None, (memref, dimension), self._role(memref)))
        self.box[name] = (0, float("inf"))
        return variable(name)

    def _adopt(self, extent: Affine | None, value: Value) -> None:
        """Let an extent be printed as the `memref.dim` that the input has for it."""
        parameter = self.parameters.get(str(extent))
        if parameter and not (parameter.value or self.inside(value)) and parameter.role == self._role(value):
            parameter.value = value

    def _opaque(self, value: Value) -> Affine | None:
        key = self._number(value, 0)
        if key is None or value.type is None or value.type.kind != "index":
            return None
        return variable(self._name(Parameter(key, value, None, self._role(value))))

    def _number(self, value: Value, depth: int) -> Hashable | None:
        """Equal for values that are computed alike from equal values. None if it varies within the nest."""
        op = value.owner
        flags = self._table[op.name].flags if isinstance(op, Op) and len(op.results) == 1 else frozenset()
        if (
            isinstance(op, Op)
            and depth < 4
            and ("pure" in flags or ("traps" in flags and not self.inside(value)))
        ):
            operands = [self._number(operand, depth + 1) for operand in op.operands]
            if None not in operands:
                if isinstance(op.form, Application) and not any(map(_may_trap, op.form.results)):
                    return op.name, op.form.results, *operands
                if isinstance(op.form, ConstantForm) and value.type:
                    return op.form.literal, value.type
                if op.name in (*_SIGNED_CASTS, *_OPERATORS, *_TRUNCATING, *_EXTREMA):
                    return op.name, value.type, *operands
        return None if self.inside(value) else value

    def _name(self, parameter: Parameter) -> str:
        name = self._names.setdefault(parameter.key, f"p{len(self._names)}")
        self.parameters.setdefault(name, parameter)
        return self._equal.get(name, name)

    def _role(self, value: Value, depth: int = 0) -> Literal["symbol", "dimension", "neither"]:
        parent, op = home(value).parent, value.owner
        if self.nest and self.inside(value):  # it will be worked out again in front of the nest
            parent = self.nest.parent.parent
        if parent is None or isinstance(parent.form, FunctionForm) or parent.name == "gpu.launch":
            return "symbol"
        if isinstance(op, Block):
            form = parent.form
            affine = parent.name.startswith("affine.") and isinstance(form, LoopForm)
            return (
                "dimension"
                if affine and isinstance(form, LoopForm) and value not in form.carried
                else "neither"
            )
        if depth > 8 or "pure" not in self._table[op.name].flags:
            return "neither"
        if op.name != "memref.dim" and any(not (v.type and v.type.kind == "index") for v in op.operands):
            return "neither"
        roles = {self._role(operand, depth + 1) for operand in op.operands}
        if roles <= {"symbol"}:
            return "symbol"
        return "dimension" if op.name == "affine.apply" and "neither" not in roles else "neither"

    def sources(self, names: Iterable[str]) -> set[Value]:
        """The values outside any nest that the parameters among `names` are printed from."""
        found: set[Value] = set()
        for name in names:
            if parameter := self.parameters.get(name):
                pending = [parameter.value] if parameter.value else []
                pending += parameter.extent_of[:1] if parameter.extent_of else ()
                while pending:
                    value = pending.pop()
                    found.add(value)
                    if isinstance(value.owner, Op) and "pure" in self._table[value.owner.name].flags:
                        pending += [
                            v for v in value.owner.operands if v not in found and len(found) < LONGEST_CHAIN
                        ]
        return found
