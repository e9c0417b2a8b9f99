"""Statements whose loops have constant ranges, and subscripts that follow one counter."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache

from eggfuse.model.affine import Affine, Interval, Quotient
from eggfuse.model.statement import Statement

Span = tuple[int, int]  # both ends included


def range_of(statement: Statement, axis: int) -> Span | None:
    header = statement.axes[axis].header
    match header.lower, header.upper:
        case (Affine((), low),), (Affine((), high),) if not header.pinned:
            return low, high
    return None


def followed(subscript: Affine | None) -> int | None:
    """The axis whose counter it is, but for a constant."""
    match subscript:
        case Affine(((atom, 1),), _) if atom[0] == "i" and not isinstance(atom, Quotient):
            return int(atom[1:])
    return None


def span_of(statement: Statement, subscript: Affine | None) -> Span | None:
    """Its values, if they are all those between two constants."""
    if subscript is None:
        return None
    axis = followed(subscript)
    counted = (0, 0) if not subscript.terms else None if axis is None else range_of(statement, axis)
    return counted and (counted[0] + subscript.constant, counted[1] + subscript.constant)


def substitution(counters: Mapping[str, Affine], box: Mapping[str, Interval]) -> Callable[[Affine], Affine]:
    """Quotients that are constant in `box` go, so that a shift there and back again is no shift."""
    return cache(lambda expression: expression.substitute(counters).simplified(box))
