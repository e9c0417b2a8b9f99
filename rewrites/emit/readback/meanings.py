"""What values are, so that those of the input and those of the printed text can be compared.

Index arithmetic is worked out. Any other value is a variable, the same for equal ops on equal operands.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from itertools import count

from eggfuse.analysis.sets import entails
from eggfuse.frontend.ir import Application, Block, CompareForm, ConstantForm, Dim, Expr, Op, Type, Value
from eggfuse.lift.arithmetic import is_index
from eggfuse.lift.extremes import LIMIT
from eggfuse.model.affine import ZERO, Affine, constant
from eggfuse.model.memory import SHAPES_KEPT
from eggfuse.model.program import Parameter
from eggfuse.ruleset.ops import OpTable


def _evaluate(expression: Expr, operands: Sequence[Affine]) -> Affine | None:
    if isinstance(expression, int):
        return constant(expression)
    if isinstance(expression, Dim):
        return operands[expression.position]
    operator = expression.operator
    left, right = _evaluate(expression.left, operands), _evaluate(expression.right, operands)
    if left is None or right is None:
        return None
    if operator == "+":
        return left + right
    if operator == "*" and not (left.terms and right.terms):
        return right * left.constant if right.terms else left * right.constant
    if right.terms or right.constant <= 0:
        return None
    if operator == "ceildiv":
        return left.ceildiv(right.constant)
    return left // right.constant if operator == "floordiv" else left % right.constant


@lru_cache(SHAPES_KEPT)
def _results(results: tuple[Expr, ...], operands: tuple[Affine, ...]) -> tuple[Affine, ...] | None:
    found = tuple([term for result in results if (term := _evaluate(result, operands))])
    return found if len(found) == len(results) else None


def equal(a: Affine, b: Affine) -> bool:
    """For all values of their variables. Only quotients can be spelled in several ways."""
    return a == b or (bool((a - b).divided()) and entails((), a - b) and entails((), b - a))


def _copies(op: Op) -> Sequence[Value] | None:
    """The values that an `scf.execute_region` does nothing but pass on."""
    if op.name != "scf.execute_region" or len(op.regions[0]) != 1:
        return None
    body = op.regions[0][0].ops
    return body[0].operands if len(body) == 1 and len(body[0].operands) == len(op.results) else None


class Meanings:
    def __init__(self, table: OpTable, parameters: Mapping[str, Parameter], same: Mapping[Value, Value]):
        """`same` has the input's value for each that the text takes from outside."""
        self.known: dict[object, Affine] = {}
        self._table, self._parameters = table, parameters
        self._numbers = count()
        self._variables: dict[str, Affine] = {}
        self._computed: dict[Hashable, Affine] = {}
        self._indices: dict[tuple[Affine, ...], tuple[Affine, ...]] = {}
        for printed, value in same.items():
            is_constant = isinstance(value.owner, Op) and isinstance(value.owner.form, ConstantForm)
            self.known[printed] = self.known[value] = self.of(value) if is_constant else self.new()
        for parameter in parameters.values():
            if parameter.value and parameter.extent_of:  # it may be printed either way
                self._computed[self._extent(*parameter.extent_of)] = self.of(parameter.value)

    def bind(self, name: str, value: Affine) -> None:
        self._variables[name] = value

    def new(self) -> Affine:
        return Affine(((f"x{next(self._numbers)}", 1),), 0)

    def named(self, key: Hashable) -> Affine:
        return self._computed.get(key) or self._computed.setdefault(key, self.new())

    def literal(self, text: str | None, type: Type) -> Affine:
        """A constant, or poison."""
        if text is None:
            return self.named(("ub.poison", (), (), (), 0))
        return constant(int(text)) if type.kind == "index" else self.named((text, type))

    def _extent(self, memref: Value, dimension: int) -> Hashable:
        return "memref.dim", (self.of(memref), constant(dimension)), (), (), 0

    def is_pure(self, op: Op) -> bool:
        """Whether all that it does is to give its results."""
        return _copies(op) is not None if op.regions else self._table[op.name].movable

    def of(self, value: Value) -> Affine:
        if value not in self.known:
            op = value.owner
            self.known[value] = self.new()
            if not isinstance(op, Block) and self.is_pure(op):
                self.define(op)
        return self.known[value]

    def define(self, op: Op) -> None:
        """Work out the results of a pure op."""
        operands = tuple([self.of(value) for value in self.operands(op)])
        self.known.update(zip(op.results, self.results(op, operands), strict=True))

    def operands(self, op: Op) -> Sequence[Value]:
        """Of a pure op, in an order that does not depend on how it is spelled."""
        return op.form.operands if isinstance(op.form, Application) else _copies(op) or op.operands

    def results(self, op: Op, operands: tuple[Affine, ...]) -> Sequence[Affine]:
        form = op.form
        details: Hashable = ()
        if op.regions:
            return operands
        if isinstance(form, ConstantForm) and (type := op.results[0].type):
            is_number = type.kind == "index" and isinstance(form.value, int)
            return [self.literal(str(form.value) if is_number else form.literal, type)]
        if isinstance(form, Application):
            if (found := _results(form.results, operands)) and len(found) == 1:
                return found
            if found and found[1:] == (constant(LIMIT if op.name == "affine.min" else -LIMIT),):
                return found[:1]  # lifting has shown that this clamp changes nothing
            details = form.results
        elif isinstance(form, CompareForm):
            details = form
        elif op.name == "arith.addi" and operands[1] == ZERO and is_index(op.results[0]):
            return operands[:1]
        attributes = tuple(op.attributes.items())
        return [self.named((op.name, operands, details, attributes, k)) for k in range(len(op.results))]

    def applied(self, application: Application) -> tuple[Affine, ...] | None:
        """None if the results are not affine."""
        return _results(application.results, tuple([self.of(value) for value in application.operands]))

    def indices(self, expressions: tuple[Affine, ...]) -> tuple[Affine, ...]:
        """Expressions of the lowered code, with each parameter replaced by what it is."""
        if (found := self._indices.get(expressions)) is None:
            names = {name for e in expressions for name in e.variables() if name in self._parameters}
            values = {name: self._parameter(self._parameters[name]) for name in names}
            found = self._indices[expressions] = tuple(
                [e.substitute(self._variables | values) for e in expressions]
            )
        return found

    def index(self, expression: Affine) -> Affine:
        return self.indices((expression,))[0]

    def _parameter(self, parameter: Parameter) -> Affine:
        if parameter.value:
            return self.of(parameter.value)
        assert parameter.extent_of is not None
        return self.named(self._extent(*parameter.extent_of))
