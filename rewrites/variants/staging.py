"""A small copy of what one iteration of a loop reads of a buffer, made at the start of that iteration.

for j:                                  for j:
    for i, k: .. b[k, j]                    for k: staged[k] = b[k, j]
                                            for i, k: .. staged[k]

Every iteration uses the same copy, so dependences keep it in that loop under any schedule.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from eggfuse.analysis.sets import entails, greatest, names, relation
from eggfuse.model.affine import ONE, ZERO, Affine, constant, counters_of, variable, variables_of
from eggfuse.model.memory import Access, Buffer, new_cells, pattern
from eggfuse.model.statement import Axis, Header, Statement, serial_kind
from eggfuse.variants.boxes import redirected
from eggfuse.variants.packing import copy_name, copying, kept_apart

Load = tuple[Statement, Access]


class Staging(NamedTuple):
    copies: list[Statement]
    readers: dict[Statement, Statement]  # as each has become


class _Side(NamedTuple):
    """The subscripts of one dimension are among `first + stride * k`, for `k` from 0 to less than `size`."""

    first: Affine
    stride: int
    size: Affine

    def position(self, subscript: Affine) -> Affine:
        return (subscript - self.first) // self.stride


def _ends(statement: Statement, expression: Affine, depth: int, sign: int) -> list[Affine]:
    """Its lower (`sign` -1) or upper (1) bounds in one iteration of the `depth` outermost loops."""
    domain, found = statement.shape.domain, [expression]
    for k in reversed(range(depth, len(domain.headers))):
        name, header = f"i{k}", domain.headers[k]
        if any(name in e.divided() for e in found):
            end = greatest(domain.constraints, expression * sign)
            return [constant(int(end) * sign)] if end < math.inf else []
        sides = [(e, header.upper if e.coefficient(name) * sign > 0 else header.lower) for e in found]
        found = list(dict.fromkeys(e.substitute({name: end}) for e, side in sides for end in side))
    return found


def _common_ends(uses: Sequence[tuple[Statement, Affine]], depth: int, sign: int) -> list[Affine]:
    """The bounds of one of these expressions that hold for them all."""
    ends = dict.fromkeys(end for statement, e in uses for end in _ends(statement, e, depth, sign))
    return [
        end for end in ends if all(entails(s.shape.domain.constraints, (end - e) * sign) for s, e in uses)
    ]


def _side(uses: Sequence[tuple[Statement, Affine]], depth: int) -> _Side | None:
    """The shortest that holds these subscripts in each iteration of the `depth` outermost loops."""
    sides = []
    for first in _common_ends(uses, depth, -1):
        offsets = [(statement, subscript - first) for statement, subscript in uses]
        stride = math.gcd(*(n for _, e in offsets for n in (e.constant, *dict(e.terms).values()))) or 1
        sides += [_Side(first, stride, last // stride + 1) for last in _common_ends(offsets, 0, 1)]
    return min(sides, key=lambda side: (len(side.size.terms), side.size.constant), default=None)


def _subscripts(loads: Iterable[Load], dimension: int) -> list[tuple[Statement, Affine]]:
    return [(statement, load.pattern.index[dimension] or ZERO) for statement, load in loads]


class _Source(NamedTuple):
    """Loops inside the staged one, and the element that each of their iterations copies for `user`."""

    user: Statement
    inner: tuple[Axis, ...]
    guards: tuple[Affine, ...]
    read: Access


def _as_box(loads: Sequence[Load], sides: Sequence[_Side], depth: int) -> _Source | None:
    """A loop for each dimension, over the box around these loads of one statement."""
    (user, load), index = loads[0], []
    if load.subscripts != load.pattern.index or any(other.memref is not load.memref for _, other in loads):
        return None
    loop, inner = user.axes[depth - 1], list[Axis]()
    for dimension, side in enumerate(sides):
        positions = [(user, side.position(e)) for _, e in _subscripts(loads, dimension)]
        lower, upper = (tuple(_common_ends(positions, depth, sign)) for sign in (-1, 1))
        if not (lower and upper):
            return None
        index.append(
            side.first + (lower[0] if lower == upper else variable(f"i{depth + len(inner)}")) * side.stride
        )
        if lower != upper:
            inner.append(
                Axis(Header(serial_kind(loop.header.kind), lower, upper), loop.op, f"%p{len(inner)}")
            )
    guards = tuple(guard for guard in user.guards if counters_of([guard]) <= set(names("i", depth)))
    read = load._replace(pattern=pattern(tuple(index), (), False, True), subscripts=tuple(index))
    return _Source(user, tuple(inner), guards, read)


def _as_loaded(user: Statement, load: Access, depth: int) -> _Source:
    """The statement's own loops. One that makes no difference to the element runs at most once."""
    headers = [axis.header for axis in user.axes[depth:]]
    bounds = [e for header in headers for e in (*header.lower, *header.upper)]
    needed = variables_of([*load.subscripts, *load.pattern.index, *user.guards, *bounds])
    inner = []
    for k, axis in enumerate(user.axes[depth:], depth):
        lower, upper = axis.header.lower, axis.header.upper
        if f"i{k}" not in needed:
            lengths = [high - low for high in upper for low in lower]
            lower, upper = (ZERO,), (ZERO, *(length for length in lengths if not entails((), length)))
        inner.append(
            replace(axis, header=Header(serial_kind(axis.header.kind), lower, upper), name=f"%p{k - depth}")
        )
    return _Source(user, tuple(inner), user.guards, load)


def _lies_within(inner: Load, outer: Iterable[Load], depth: int) -> bool:
    """Whether in each iteration of the `depth` outermost loops, it touches only what the others do."""
    rest, *others = (
        relation(names("i", depth), access.pattern.index, statement.shape.domain.constraints)
        for statement, access in (inner, *outer)
    )
    for other in others:
        rest = rest.subtract(other)
    return rest.is_empty()


def staged(buffer: Buffer, loads: Sequence[Load], depth: int, private: int) -> Staging | None:
    """For scalar loads in `depth` shared loops. Each iteration of the first `private` has its own copy.

    The copies read only what the loads do: other elements may not exist, or another thread may write them.
    None if there is no bound on how much that is.
    """
    first = loads[0][0]
    found = [_side([(s, variable(f"i{k}")) for s, _ in loads], 0) for k in range(private)]
    found += [_side(_subscripts(loads, dimension), depth) for dimension in range(len(buffer.extents))]
    if len(sides := list(filter(None, found))) < len(found):
        return None
    extents = tuple(side.size for side in sides if side.size != ONE)
    cells = new_cells(copy_name(buffer, "staged"), buffer.element, extents)

    def place(load: Access) -> tuple[Affine, ...]:
        index = [*map(variable, names("i", private)), *filter(None, load.pattern.index)]
        return tuple(side.position(e) for side, e in zip(sides, index, strict=True) if side.size != ONE)

    def copy(source: _Source) -> Load:
        axes = first.axes[:depth] + source.inner
        statement = copying(source.user, axes, source.guards, source.read, cells, place(source.read))
        return statement, statement.accesses[0]

    def box(own: Sequence[Load]) -> Load | None:
        source = _as_box(own, sides[private:], depth)
        whole = source and copy(source)
        return whole if whole and _lies_within(whole, own, depth) else None

    copies: list[Load] = []
    readers = {}
    for user in dict.fromkeys(statement for statement, _ in loads):
        own = [load for load in loads if load[0] is user]
        together = box(own)
        for load in own:
            if not _lies_within(load, copies, depth):
                copies.append(together or box([load]) or copy(_as_loaded(*load, depth)))
        moved = {a: a._replace(buffer=cells, pattern=pattern(place(a), (), False, True)) for _, a in own}
        readers[user] = redirected(user, moved)
    return Staging([kept_apart(statement, depth) for statement, _ in copies], readers)
