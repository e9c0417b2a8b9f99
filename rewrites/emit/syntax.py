"""Affine expressions, types and locations as MLIR spells them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache

from eggfuse.emit.code import Literal
from eggfuse.frontend.ir import Module, Op
from eggfuse.frontend.text import expand_aliases
from eggfuse.model.affine import Affine, Quotient
from eggfuse.model.memory import SHAPES_KEPT


def dialect_of(name: str) -> str:
    return name.partition(".")[0]


def spelled(expression: Affine, atom: Callable[[str], str]) -> str:
    """With `x - n * (x floordiv n)` as `x mod n`."""
    parts: list[tuple[str, int]] = []
    for quotient, factor in expression.terms:
        if isinstance(quotient, Quotient) and factor % quotient.divisor == 0:
            times = -factor // quotient.divisor
            rest = expression - quotient.dividend % quotient.divisor * times
            if len(rest.terms) < len(expression.terms) and not rest.coefficient(quotient):
                parts.append((f"{_operand(quotient.dividend, atom)} mod {quotient.divisor}", times))
                expression = rest
    for name, factor in expression.terms:
        if isinstance(name, Quotient):
            parts.append((f"{_operand(name.dividend, atom)} floordiv {name.divisor}", factor))
        else:
            parts.append((atom(name), factor))
    text = ""
    for part, factor in sorted(parts, key=lambda part: part[1] < 0):
        part = f"({part})" if " " in part and factor != 1 else part
        if text:
            text += " - " if factor < 0 else " + "
        elif factor < 0:
            text = "-"
        text += part if abs(factor) == 1 else f"{part} * {abs(factor)}"
    if text and expression.constant:
        return f"{text} {'+' if expression.constant > 0 else '-'} {abs(expression.constant)}"
    return text or str(expression.constant)


@lru_cache(SHAPES_KEPT)
def template(expression: Affine) -> tuple[str, list[str]]:
    """Its spelling as a format string, and the variables that go into that."""
    names = sorted(expression.variables())
    return spelled(expression, lambda name: f"{{{names.index(name)}}}"), names


def _operand(expression: Affine, atom: Callable[[str], str]) -> str:
    text = spelled(expression, atom)
    return f"({text})" if " " in text or text[0] == "-" else text


def definition(literal: Literal) -> str:
    op = "ub.poison" if literal.text is None else f"arith.constant {literal.text}"
    return f"{op} : {literal.type.text}"


def location(module: Module, ops: Sequence[Op | None]) -> str:
    """The trailing location of what is made from these ops."""
    found = list(dict.fromkeys([op.location for op in ops if op and op.location]))
    if len(found) <= 1:
        return f" loc({found[0]})" if found else ""
    expanded = [expand_aliases(module, text) for text in found]  # a nested alias cannot point forward
    return f" loc(fused[{', '.join(expanded)}])"
