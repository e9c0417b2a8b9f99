"""Types, from their text."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

from eggfuse.frontend import lexer
from eggfuse.frontend.affine import Map, parse_map
from eggfuse.frontend.errors import Malformed, Unsupported
from eggfuse.frontend.ir import Dim, Expr, Type
from eggfuse.frontend.lexer import pattern

Extents: TypeAlias = tuple[int | None, ...]

INDEX = Type("index", "index", 64)
BOOLEAN = Type("i1", "integer", 1)

_INTEGER = pattern(r"[su]?i(\d{1,8})")
_FLOAT = pattern(r"(?:f|bf|tf)(\d{1,3})(?:E\d\w+)?")
_EXTENTS = pattern(r"(?:(?:\d++|[?*]|\[\d++\]) ?x ?)*+")
_STRIDED = pattern(r"strided<\[([^\]]*+)\](?:, offset ?: ?([^>]++))?>")
_NUMBERED_SPACE = pattern(r"(\d++|0x[\da-fA-F]++)(?: : (\w++))?")


@lru_cache(1 << 14)
def parse_type(text: str) -> Type:
    """A text without aliases. Whatever is not a well-formed builtin type is of the kind `other`."""
    try:
        text = lexer.tidy(text)
        keyword, bracket, body = text.partition("<")
        if bracket and keyword in ("memref", "vector", "tensor", "complex"):
            return _container(keyword, lexer.items(bracket + body))
    except Malformed:
        return Type(text)
    if found := _INTEGER.fullmatch(text):
        return BOOLEAN if text == "i1" else Type(text, "integer", int(found[1]))
    if found := _FLOAT.fullmatch(text):
        return Type(text, "float", int(found[1]))
    return INDEX if text == "index" else Type(text)


def memref_of(shape: Sequence[int | None], element: Type, space: str = "") -> Type:
    """A memref with the identity layout."""
    extents = "".join(f"{_spelled(extent)}x" for extent in shape)
    return parse_type(f"memref<{extents}{element.text}{space and ', '}{space}>")


def scalar_of(type: Type) -> Type:
    """The element type of a vector, and any other type itself."""
    return type.element if type.kind == "vector" and type.element else type


def with_element(type: Type, element: Type) -> Type:
    """A vector or tensor of the same shape, or `element` itself in place of a scalar."""
    if type.kind not in ("vector", "tensor") or type.element is None:
        return element
    extents, rest = _split_extents(type.text.partition("<")[2])
    rest = rest.removeprefix(type.element.text)
    return parse_type(f"{type.kind}<{'x'.join([*extents, element.text])}{rest}")


def rank(type: Type) -> int:
    """The number of dimensions of a vector, scalable or not."""
    return len(_split_extents(type.text.partition("<")[2])[0])


def _split_extents(text: str) -> tuple[list[str], str]:
    found = _EXTENTS.match(text)
    assert found
    return found[0].replace(" ", "").split("x")[:-1], text[found.end() :]


def _container(kind: str, parts: list[str]) -> Type:
    extents, rest = _split_extents(parts[0] if parts else "")
    if not rest:
        raise Malformed("expected an element type")
    element, extras = parse_type(rest), parts[1:]
    head = "".join(f"{extent}x" for extent in extents) + element.text
    is_plain = kind != "complex" and not any(extent[0] in "*[" for extent in extents)
    shape = tuple(map(_number, extents)) if is_plain else None
    if kind != "memref":
        return Type(f"{kind}<{', '.join([head, *extras])}>", kind, element=element, shape=shape)
    has_layout = len(extras) > 1 or any(extra.startswith(("strided<", "affine_map<")) for extra in extras)
    layout, strides, offset = _layout(extras.pop(0) if has_layout else "", shape)
    space = _space(extras[-1]) if extras else ""
    text = f"memref<{', '.join(filter(None, [head, layout, space]))}>"
    return Type(text, kind, None, element, shape, layout, strides, offset, space)


def _number(text: str) -> int | None:
    return None if text.strip() == "?" else lexer.integer(text.replace(" ", ""))


def _spelled(number: int | None) -> str:
    return "?" if number is None else str(number)


def _space(text: str) -> str:
    found = _NUMBERED_SPACE.fullmatch(text)
    if not found:
        return text
    number = lexer.integer(found[1])
    return "" if number == 0 else str(number) if found[2] in (None, "i64") else text


def _layout(text: str, shape: Extents | None) -> tuple[str, Extents | None, int | None]:
    """The canonical text, the strides and the offset."""
    if shape is None:
        return text, None, None
    if found := _STRIDED.fullmatch(text):
        strides = tuple(map(_number, found[1].split(","))) if found[1] else ()
        offset = _number(found[2] or "0")
        if len(strides) != len(shape):
            raise Malformed("expected a stride for each dimension")
        tail = "" if offset == 0 else f", offset: {_spelled(offset)}"
        return f"strided<[{', '.join(map(_spelled, strides))}]{tail}>", strides, offset
    if not text:
        return "", _row_major(shape), 0
    try:
        layout = parse_map(text)
        if layout.inputs - layout.symbols != len(shape):
            raise Unsupported
        if layout.results == tuple(map(Dim, range(len(shape)))):
            return "", _row_major(shape), 0
        return text, *_strides_of(layout, len(shape))
    except (Malformed, Unsupported):
        return text, None, None


def _row_major(shape: Extents) -> Extents:
    strides: list[int | None] = [1]
    for extent in reversed(shape):
        stride = strides[-1]
        strides.append(None if extent is None or stride is None else stride * extent)
    return tuple(reversed(strides[:-1]))


def _strides_of(layout: Map, rank: int) -> tuple[Extents, int | None]:
    if len(layout.results) != 1:
        raise Unsupported
    terms = _linear(layout.results[0], rank)
    return tuple(terms.get(position, 0) for position in range(rank)), terms.get(None, 0)


def _linear(expression: Expr, rank: int) -> dict[int | None, int | None]:
    """The factor of each dimension, and under None the constant. What depends on a symbol is None."""
    if isinstance(expression, int):
        return {None: expression}
    if isinstance(expression, Dim):
        return {expression.position: 1} if expression.position < rank else {None: None}
    left, right = _linear(expression.left, rank), _linear(expression.right, rank)
    if expression.operator == "+":
        pairs = {key: (left.get(key, 0), right.get(key, 0)) for key in left | right}
        return {key: None if a is None or b is None else a + b for key, (a, b) in pairs.items()}
    if list(left) == [None]:
        left, right = right, left
    if expression.operator != "*" or list(right) != [None]:
        raise Unsupported
    factor = right[None]
    return {key: None if term is None or factor is None else term * factor for key, term in left.items()}
