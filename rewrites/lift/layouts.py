"""The arithmetic of shapes and strides. A view's own subscripts are `v0`, `v1`..."""

from __future__ import annotations

import math
from collections.abc import Sequence

from eggfuse.frontend.ir import Type, Value
from eggfuse.model.affine import ONE, ZERO, Affine, variable
from eggfuse.model.memory import Index


def constants(expressions: Sequence[Affine | None]) -> list[int] | None:
    values = [e.constant for e in expressions if e and not e.terms]
    return values if len(values) == len(expressions) else None


def _linearize(subscripts: Sequence[Affine], extents: Index) -> Affine | None:
    sizes = constants(extents[1:])
    if sizes is None:
        return None
    return sum((subscript * math.prod(sizes[k:]) for k, subscript in enumerate(subscripts)), ZERO)


def delinearize(position: Affine, extents: Index) -> Index | None:
    sizes = constants(extents[1:])
    if sizes is None or 0 in sizes:
        return None
    index: list[Affine | None] = []
    for size in reversed(sizes):
        index.append(position % size)
        position //= size
    return (position, *reversed(index)) if extents else ()


def _long_dimensions(group: Sequence[int], extents: Index) -> list[int]:
    """Those of a reassociation group that matter; none if it does not fit the extents."""
    if not group or max(group) >= len(extents):
        return []
    return [k for k in group if extents[k] != ONE] or [group[0]]


def expanded(groups: Sequence[Sequence[int]], extents: Index) -> Index | None:
    """The subscripts under an `expand_shape` whose result has these extents."""
    subscripts = []
    for group in groups:
        long = _long_dimensions(group, extents)
        position = _linearize([variable(f"v{k}") for k in long], tuple(extents[k] for k in long))
        if not long or position is None:
            return None
        subscripts.append(position)
    return tuple(subscripts)


def collapsed(groups: Sequence[Sequence[int]], extents: Index) -> Index | None:
    """The subscripts under a `collapse_shape` whose source has these extents."""
    subscripts = []
    for position, group in enumerate(groups):
        long = _long_dimensions(group, extents)
        parts = delinearize(variable(f"v{position}"), tuple(extents[k] for k in long))
        if not parts:
            return None
        subscripts += [parts[long.index(k)] if k in long else ZERO for k in group]
    return tuple(subscripts)


def overlaps_itself(type: Type, trusted: bool) -> bool:
    """MLIR forbids layouts that do, but broadcasts are spelled that way.

    A `trusted` layout is taken to obey unless its strides show otherwise.
    """
    if type.strides is None or type.shape is None:
        return bool(type.layout) and not trusted
    if type.layout and None in type.strides and not trusted:
        return True
    dimensions = zip(type.strides, type.shape, strict=True)
    reach = 0
    for stride, size in sorted((abs(s), n or 2) for s, n in dimensions if s is not None):
        if size > 1 and stride <= reach:
            return True
        reach += stride * (size - 1)
    return False


def dropped_dimensions(sizes: Sequence[int | Value], shape: Sequence[int | None]) -> set[int] | None:
    """Which unit dimensions a subview drops. Any choice that fits gives the same elements."""
    dropped, kept = set(), 0
    for position, size in enumerate(sizes):
        if kept < len(shape) and (size != 1 or shape[kept] == 1):
            kept += 1
        elif size == 1:
            dropped.add(position)
        else:
            return None
    return dropped if kept == len(shape) else None
