"""What variants have in common: constant ranges, subscripts that follow a counter, and respelling both."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

from eggfuse.model.affine import ZERO, Affine, Interval, Quotient, constant, counters_of, variable
from eggfuse.model.memory import Access
from eggfuse.model.statement import Header, Statement, domain_of, serial_kind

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


def redirected(statement: Statement, moved: Mapping[Access, Access]) -> Statement:
    return statement.running(part.map_accesses(lambda a: moved.get(a, a)) for part in statement.parts)


def strip_mined(statement: Statement, axis: int, length: int) -> Statement | None:
    """With a loop over strips and one within them in place of one loop. Its instances keep their order."""
    whole, old = range_of(statement, axis), statement.axes[axis]
    if statement.pinned or statement.shape.affine_only or not whole or whole[0] or (whole[1] + 1) % length:
        return None
    if counters_of(
        e for header in statement.shape.domain.headers for e in (*header.lower, *header.upper, header.start)
    ):
        return None
    kinds, ends = (old.header.kind, serial_kind(old.header.kind)), (whole[1] // length, length - 1)
    both = [replace(old, header=Header(k, (ZERO,), (constant(n),))) for k, n in zip(kinds, ends, strict=True)]
    axes = (*map(replace, statement.axes[:axis]), *both, *map(replace, statement.axes[axis + 1 :]))
    counters = {f"i{k}": variable(f"i{k + 1}") for k in range(axis, len(statement.axes))}
    counters[f"i{axis}"] += variable(f"i{axis}") * length
    change = substitution(counters, domain_of(axes).box)
    return statement.running([part.map_expressions(change) for part in statement.parts], axes)
