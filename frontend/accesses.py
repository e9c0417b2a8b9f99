"""The form of loads and stores."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from eggfuse.frontend import lexer
from eggfuse.frontend.affine import Pattern, subscript_pattern
from eggfuse.frontend.errors import Malformed, Unsupported
from eggfuse.frontend.ir import AccessForm, Dim, Op, Type
from eggfuse.frontend.reading import Binding, Reading, Syntax, places
from eggfuse.frontend.types import INDEX, rank


class Layout(NamedTuple):
    """The roles of the operands on either side of the subscripts, and of the types after the colon."""

    before: tuple[str, ...]
    after: tuple[str, ...]
    types: tuple[str, ...]


_LOAD, _STORE = ("memref",), ("value", "memref")
LAYOUTS = {
    "affine.load": Layout(_LOAD, (), ("memref",)),
    "affine.store": Layout(_STORE, (), ("memref",)),
    "memref.load": Layout(_LOAD, (), ("memref",)),
    "memref.store": Layout(_STORE, (), ("memref",)),
    "affine.vector_load": Layout(_LOAD, (), ("memref", "value")),
    "affine.vector_store": Layout(_STORE, (), ("memref", "value")),
    "vector.load": Layout(_LOAD, (), ("memref", "value")),
    "vector.store": Layout(_STORE, (), ("memref", "value")),
    "vector.maskedload": Layout(_LOAD, ("mask", "padding"), ("memref", "mask", "padding", "value")),
    "vector.maskedstore": Layout(_LOAD, ("mask", "value"), ("memref", "mask", "value")),
    "vector.transfer_read": Layout(_LOAD, ("padding", "mask"), ("memref", "value")),
    "vector.transfer_write": Layout(_STORE, ("mask",), ("value", "memref")),
}


def _is_transfer(reading: Reading) -> bool:
    return reading.name.startswith("vector.transfer")


def _roles(reading: Reading, before: Sequence[int], after: Sequence[int]) -> dict[str, int]:
    layout = LAYOUTS[reading.name]
    missing = len(layout.after) - len(after)
    if len(before) != len(layout.before) or not 0 <= missing <= _is_transfer(reading):  # its mask is optional
        raise Malformed("wrong number of operands")
    return dict(zip(layout.before + layout.after, [*before, *after], strict=False))


def _identity(indices: Sequence[int]) -> Pattern:
    return Pattern(tuple(map(Dim, range(len(indices)))), tuple(indices))


def _check_memref(reading: Reading, memref: Type) -> tuple[int, Type]:
    """Its rank and its element type."""
    if _is_transfer(reading) and memref.kind != "memref":
        raise Unsupported
    if memref.kind != "memref" or memref.shape is None or memref.element is None:
        raise Malformed(f"expected a ranked memref type, found {lexer.shown(memref.text)}")
    return len(memref.shape), memref.element


def _transfer(reading: Reading, dimensions: int, element: Type, vector: Type) -> tuple[Any, tuple[bool, ...]]:
    """Its permutation and `in_bounds`."""
    if element.kind == "vector":
        raise Unsupported
    width = rank(vector)
    results: Sequence[Any] = [Dim(position) for position in range(max(dimensions - width, 0), dimensions)]
    if "permutation_map" in reading.attributes:
        results = reading.map(reading.take("permutation_map")).results
    flags = reading.take_list("in_bounds") if "in_bounds" in reading.attributes else ["false"] * width
    is_projection = all(r == 0 or (isinstance(r, Dim) and r.position < dimensions) for r in results)
    if not (is_projection and len(results) == len(flags) == width):
        raise Malformed("expected a 'permutation_map' and 'in_bounds' with an entry per vector dimension")
    permutation = tuple(result.position if isinstance(result, Dim) else None for result in results)
    return permutation, tuple(flag in ("true", "1 : i1") for flag in flags)


def _access(reading: Reading, roles: dict[str, int], index: Pattern, types: dict[str, Type]) -> Binding:
    dimensions, element = _check_memref(reading, types["memref"])
    if len(index.results) != dimensions:
        raise Malformed(
            f"expected {dimensions} subscripts for {lexer.shown(types['memref'].text)}, "
            f"found {len(index.results)}",
            token=reading.tokens.index("[") if "[" in reading.tokens else None,
        )
    if "value" in LAYOUTS[reading.name].types and types["value"].kind != "vector":
        raise Malformed(f"expected a vector type, found {lexer.shown(types['value'].text)}")
    type = types.setdefault("value", element)
    types.setdefault("padding", element)
    reading.operands.update((place, types[role]) for role, place in roles.items() if role in types)
    reading.state(index.places, INDEX)
    reading.results = [] if "value" in roles else [type]
    transfer = _transfer(reading, dimensions, element, type) if _is_transfer(reading) else (None, ())
    memref, stored, mask, padding = (
        roles["memref"],
        roles.get("value"),
        roles.get("mask"),
        roles.get("padding"),
    )

    def bind(op: Op) -> AccessForm:
        operands = op.operands
        return AccessForm(
            operands[memref],
            index.bind(operands),
            type,
            None if stored is None else operands[stored],
            None if mask is None else operands[mask],
            None if padding is None else operands[padding],
            *transfer,
        )

    return bind


def _pretty(reading: Reading) -> Binding:
    before, subscripts, after, attributes, listed, into = reading.parse("access")
    reading.add_attributes(attributes)
    expected, types = LAYOUTS[reading.name].types, reading.types([*listed, into] if into else listed)
    if len(types) != len(expected):
        raise Malformed(f"expected {len(expected)} types, found {len(types)}")
    is_affine = reading.name.startswith("affine.")
    index = subscript_pattern(subscripts) if is_affine else _identity(places(subscripts))
    roles = _roles(reading, places(before), places(after))
    return _access(reading, roles, index, dict(zip(expected, types, strict=True)))


def _generic(reading: Reading) -> Binding:
    layout, operands = LAYOUTS[reading.name], list(reading.operands)
    first = len(layout.before)
    if len(operands) < first:
        raise Malformed("wrong number of operands")
    dimensions, _ = _check_memref(reading, reading.operands[first - 1])
    last = first + dimensions if _is_transfer(reading) else len(operands) - len(layout.after)
    index = _identity(operands[first:last])
    if reading.name.startswith("affine.") and "map" in reading.attributes:
        index = reading.map(reading.take("map")).applied(index.places)
    roles = _roles(reading, operands[:first], operands[max(first, last) :])
    types = {role: reading.operands[place] for role, place in roles.items()}
    if len(reading.results or ()) != ("value" not in roles):
        raise Malformed("wrong number of results")
    if reading.results:
        types["value"] = reading.results[0]
    return _access(reading, roles, index, types)


SYNTAX = dict.fromkeys(LAYOUTS, Syntax(_pretty, _generic, strict=True))
