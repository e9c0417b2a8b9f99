"""The integer ops that are affine operators, and what they make of affine operands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from eggfuse.frontend.ir import Application, Binary, ConstantForm, Dim, Expr, Op, Value
from eggfuse.model.affine import Affine, Quotient, constant, variable
from eggfuse.ruleset.ops import OpTable

LARGEST_FACTOR = 1 << 40  # above it, arithmetic that is exact here could wrap around in 64 bits
MOST_TEXT = 400  # in an expression; nested divisions double it each time
MOST_NESTED = 2  # divisions of a sum that has a quotient in it; isl takes seconds over three

# The affine operator that each op is. The second table holds only for a dividend that is not negative.
OPERATORS = {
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
TRUNCATING = {
    **dict.fromkeys(("arith.divsi", "arith.divui", "index.divs", "index.divu"), "floordiv"),
    **dict.fromkeys(("arith.remsi", "arith.remui", "index.rems", "index.remu"), "mod"),
}
SIGNED_CASTS = ("arith.index_cast", "index.casts", "arith.extsi", "arith.trunci")
UNSIGNED_CASTS = ("arith.index_castui", "index.castu", "arith.extui")
LOGIC = ("arith.andi", "arith.ori", "arith.xori")
_EXTREMA = {"arith.minsi": "min", "index.mins": "min", "arith.maxsi": "max", "index.maxs": "max"}
# Ops whose name and operands decide their result.
NUMBERED = {*SIGNED_CASTS, *UNSIGNED_CASTS, *OPERATORS, *TRUNCATING, *_EXTREMA, *LOGIC, "memref.dim"}
NUMBERED |= {"arith.minui", "arith.maxui"}


class Extremum(NamedTuple):
    kind: str  # "min" or "max", of signed values
    among: Application


def is_index(value: Value) -> bool:
    return value.type is not None and value.type.kind == "index"


def is_integer(value: Value) -> bool:
    """Of a fixed width, and more than a condition."""
    return (
        value.type is not None
        and value.type.text[0] == "i"
        and 1 < (value.type.bits or 0) <= 64
        and not is_index(value)
    )


def never_wraps(op: Op, bits: int) -> bool:
    """Whether its integer result is as good as an `index` of so many bits."""
    type = op.results[0].type
    return "nsw" in op.attributes.get("overflowFlags", "") or bool(type and type.bits == bits)


def extremum(application: Application, position: int) -> Extremum | None:
    """What that result is the least or the greatest of."""
    result = application.results[position]
    op = application.operands[result.position].owner if isinstance(result, Dim) else None
    if not isinstance(op, Op):
        return None
    if op.name in ("affine.min", "affine.max") and isinstance(op.form, Application):
        return Extremum(op.name.removeprefix("affine."), op.form)
    if op.name in _EXTREMA and len(op.operands) == 2:
        return Extremum(_EXTREMA[op.name], Application((Dim(0), Dim(1)), tuple(op.operands)))
    return None


def _nesting(expression: Affine) -> int:
    """How deep its divisions nest. The quotient of a lone quotient is a single division."""
    depth = 0
    for atom, _ in expression.terms:
        if isinstance(atom, Quotient):
            inner = _nesting(atom.dividend)
            depth = max(depth, inner if inner and [f for _, f in atom.dividend.terms] == [1] else inner + 1)
    return depth


def _is_tangled(expression: Affine) -> bool:
    """Whether a variable is divided both inside a quotient and beside it, other than as a remainder.

    isl can take seconds over a few thousand operations on such an expression, so no budget would stop it.
    """
    for dividend in (atom.dividend for atom, _ in expression.terms if isinstance(atom, Quotient)):
        for inner, factor in dividend.terms:
            if isinstance(inner, Quotient):
                rest = dividend - variable(inner) * factor
                less_remainder = rest + inner.dividend * (factor // inner.divisor)
                if all(part.variables() & inner.dividend.variables() for part in (rest, less_remainder)):
                    return True
    return False


def combine(operator: str, left: Affine | None, right: Affine | None) -> Affine | None:
    """None if the result is not affine, or too large to be trusted."""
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
    easy = tame and _nesting(result) <= MOST_NESTED and not _is_tangled(result)
    return result if easy and abs(result.constant) < LARGEST_FACTOR else None


def evaluate(expression: Expr, operands: Sequence[Affine | None]) -> Affine | None:
    if isinstance(expression, int):
        return constant(expression) if abs(expression) < LARGEST_FACTOR else None
    if isinstance(expression, Dim):
        return operands[expression.position]
    return combine(
        expression.operator, evaluate(expression.left, operands), evaluate(expression.right, operands)
    )


def may_trap(op: Op, table: OpTable) -> bool:
    """Whether it must not run where the input did not run it, though it touches no memory."""
    if op.name == "memref.dim" and len(op.operands) == 2:  # it may read past the last extent
        type, position = op.operands[0].type, op.operands[1].owner
        is_constant = isinstance(position, Op) and isinstance(position.form, ConstantForm)
        return not is_constant or bool(type and type.shape is None)
    divides = isinstance(op.form, Application) and any(map(_divides, op.form.results))
    return divides or "traps" in table[op.name].flags


def _divides(expression: Expr) -> bool:
    """By something other than a constant that is not zero."""
    if not isinstance(expression, Binary):
        return False
    safe = expression.operator in ("+", "*") or (isinstance(expression.right, int) and expression.right)
    return not safe or _divides(expression.left) or _divides(expression.right)
