"""Flat subscripts such as `i * n + j`, as a row and a column."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple, TypeAlias

from eggfuse.analysis.sets import entails
from eggfuse.frontend.ir import Application, Dim, Expr, Op, Value
from eggfuse.lift.arithmetic import OPERATORS, SIGNED_CASTS, evaluate, never_wraps
from eggfuse.lift.indices import Indices
from eggfuse.model.affine import ONE, ZERO, Affine, parameters_of

DEEPEST_SUBSCRIPT = 10
MOST_TERMS = 8

# For each product of run-time widths, what it is multiplied by.
Polynomial: TypeAlias = dict[tuple[Affine, ...], Affine]


class Rows(NamedTuple):
    index: tuple[Affine, ...]  # type: ignore[assignment]  # hides tuple.index
    widths: tuple[Affine, ...]  # of each dimension but the first


def _is_invariant(expression: Affine) -> bool:
    return expression.variables() == parameters_of([expression])


def _combine(operator: str, left: Polynomial | None, right: Polynomial | None) -> Polynomial | None:
    if left is None or right is None or operator not in "+-*" or len(left) * len(right) > MOST_TERMS:
        return None
    if operator != "*":
        sign = 1 if operator == "+" else -1
        return {key: left.get(key, ZERO) + right.get(key, ZERO) * sign for key in left | right}
    total: Polynomial = {}
    for (first, a), (second, b) in product(left.items(), right.items()):
        widths = [e for e in (a, b) if e.terms and _is_invariant(e)]
        small, large = sorted((ONE if e in widths else e for e in (a, b)), key=lambda e: len(e.terms))
        if small.terms:
            return None
        key = tuple(sorted((*first, *second, *widths)))
        total[key] = total.get(key, ZERO) + large * small.constant
    return total


def _of_expression(
    expression: Expr, operands: Sequence[Value], indices: Indices, depth: int
) -> Polynomial | None:
    if isinstance(expression, int):
        return {(): number} if (number := evaluate(expression, [])) else None
    if isinstance(expression, Dim):
        return _of_value(operands[expression.position], indices, depth + 1)
    left, right = (
        _of_expression(side, operands, indices, depth) for side in (expression.left, expression.right)
    )
    return _combine(expression.operator, left, right)


def _of_value(value: Value, indices: Indices, depth: int) -> Polynomial | None:
    """A product of parameters is a parameter too, but here it is taken apart."""
    op, affine, found = value.owner, indices.of(value), None
    if isinstance(op, Op) and depth < DEEPEST_SUBSCRIPT:
        operator = OPERATORS.get(op.name)
        if operator and (operator == "*" or not affine) and never_wraps(op, indices.bits):
            found = _combine(operator, *(_of_value(operand, indices, depth + 1) for operand in op.operands))
        elif op.name == "affine.apply" and isinstance(op.form, Application) and not affine:
            found = _of_expression(op.form.results[0], op.form.operands, indices, depth)
        elif op.name in SIGNED_CASTS and never_wraps(op, indices.bits) and not affine:
            found = _of_value(op.operands[0], indices, depth + 1)
    return found or (affine and {(): affine})


def row_count(size: Value, widths: Sequence[Affine], indices: Indices) -> Affine | None:
    """If `size` is spelled as a product of it and the widths."""
    match list((_of_value(size, indices, 0) or {}).items()):
        case [(factors, times)] if not times.terms and not Counter(widths) - Counter(factors):
            rest = list((Counter(factors) - Counter(widths)).elements())
            return (rest[0] if rest else ONE) * times.constant if len(rest) < 2 else None
    return None


def in_rows(subscript: Application, known: tuple[Affine, ...], indices: Indices) -> Rows | None:
    """None unless each column stays within its row wherever the constraints `known` hold."""
    polynomial = {(): ZERO} | (_of_expression(subscript.results[0], subscript.operands, indices, 0) or {})
    keys = sorted(polynomial, key=len)
    index, widths = [polynomial[()]], list[Affine]()
    for inner, outer in pairwise(keys):
        added = list((Counter(outer) - Counter(inner)).elements())
        if len(added) != 1 or len(outer) != len(inner) + 1:
            return None
        (width,), column = added, index[0]
        atom, factor = width.terms[0]
        for carry in dict.fromkeys((0, column.coefficient(atom) // factor)):  # `k - n` is the row above `k`
            if entails(known, column - width * carry) and entails(known, width * (carry + 1) - column - 1):
                index[:1] = [polynomial[outer] + carry, column - width * carry]
                widths.insert(0, width)
                break
        else:
            return None
    return Rows(tuple(index), tuple(widths)) if widths else None
