"""The forms of the ops that make one memref a view of another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from eggfuse.frontend import lexer
from eggfuse.frontend.affine import Map, named_map
from eggfuse.frontend.errors import Unsupported
from eggfuse.frontend.ir import Dim, ReshapeForm, SliceForm, TransposeForm, Type
from eggfuse.frontend.reading import Binding, Mixed, Reading, Syntax, bind_mixed, merge, mixed, places
from eggfuse.frontend.types import INDEX


def _convert(reading: Reading, conversion: Sequence[Any]) -> None:
    attributes, source, result = conversion
    reading.add_attributes(attributes)
    reading.state(range(reading.tokens.count("%")), INDEX)
    reading.operands[0], reading.results = reading.type(source), [reading.type(result)]


def _shape(type: Type | None) -> tuple[int | None, ...]:
    if type is None or type.kind != "memref" or type.shape is None:
        raise Unsupported
    return type.shape


def _source_shape(reading: Reading) -> tuple[int | None, ...]:
    return _shape(reading.operands.get(0))


def _result_shape(reading: Reading) -> tuple[int | None, ...]:
    return _shape(reading.results[0] if reading.results else None)


def _slice(reading: Reading, offsets: list[Mixed], sizes: list[Mixed], strides: list[Mixed]) -> Binding:
    rank = len(_result_shape(reading))
    expected = (1, rank, 0 if reading.name == "memref.view" else rank)
    if reading.name == "memref.subview":
        expected = (len(_source_shape(reading)),) * 3
    if (len(offsets), len(sizes), len(strides)) != expected:
        raise Unsupported
    return lambda op: SliceForm(*[bind_mixed(entries, op.operands) for entries in (offsets, sizes, strides)])


def _strided(reading: Reading) -> Binding:
    _, offsets, sizes, strides, conversion = reading.parse(reading.name.removeprefix("memref."))
    _convert(reading, conversion)
    return _slice(reading, mixed(offsets), mixed(sizes), mixed(strides))


def _generic_strided(reading: Reading) -> Binding:
    groups = zip(("static_offsets", "static_sizes", "static_strides"), reading.groups(4)[1:], strict=True)
    return _slice(reading, *[reading.take_mixed(key, dynamic) for key, dynamic in groups])


def _view(reading: Reading) -> Binding:
    _, offsets, sizes, conversion = reading.parse("view")
    _convert(reading, conversion)
    return _slice(reading, mixed(offsets), merge(_result_shape(reading), places(sizes)), [])


def _generic_view(reading: Reading) -> Binding:
    operands = list(reading.operands)
    return _slice(reading, list(map(Dim, operands[1:2])), merge(_result_shape(reading), operands[2:]), [])


def _regroup(reading: Reading, groups: Sequence[Sequence[Any]], sizes: list[Mixed] | None) -> Binding:
    expands = reading.name == "memref.expand_shape"
    narrow, wide = (_source_shape(reading), _result_shape(reading))[:: 1 if expands else -1]
    if sizes is None:
        sizes = merge(wide, ()) if expands else []
    covered = [dimension for group in groups for dimension in group]
    if len(groups) != len(narrow) or (narrow and covered != list(range(len(wide)))) or not all(groups):
        raise Unsupported
    if len(sizes) != (len(wide) if expands else 0):
        raise Unsupported
    frozen = tuple(map(tuple, groups))
    return lambda op: ReshapeForm(frozen, bind_mixed(sizes, op.operands))


def _reshape(reading: Reading) -> Binding:
    _, groups, sizes, conversion = reading.parse("reshape")
    _convert(reading, conversion)
    return _regroup(reading, groups, None if sizes is None else mixed(sizes))


def _generic_reshape(reading: Reading) -> Binding:
    groups = [
        [reading.integer(n) for n in lexer.items(group)] for group in reading.take_list("reassociation")
    ]
    has_sizes = "static_output_shape" in reading.attributes
    sizes = reading.take_mixed("static_output_shape", list(reading.operands)[1:]) if has_sizes else None
    return _regroup(reading, groups, sizes)


def _permute(reading: Reading, map: Map) -> Binding:
    order = places(map.results)
    if sorted(order) != list(range(len(_source_shape(reading)))):
        raise Unsupported
    form = TransposeForm(tuple(order))
    return lambda op: form


def _transpose(reading: Reading) -> Binding:
    _, map, conversion = reading.parse("transpose")
    _convert(reading, conversion)
    return _permute(reading, named_map(*map))


def _generic_transpose(reading: Reading) -> Binding:
    return _permute(reading, reading.map(reading.take("permutation")))


SYNTAX = {
    "memref.subview": Syntax(_strided, _generic_strided),
    "memref.reinterpret_cast": Syntax(_strided, _generic_strided),
    "memref.view": Syntax(_view, _generic_view),
    "memref.collapse_shape": Syntax(_reshape, _generic_reshape),
    "memref.expand_shape": Syntax(_reshape, _generic_reshape),
    "memref.transpose": Syntax(_transpose, _generic_transpose),
}
