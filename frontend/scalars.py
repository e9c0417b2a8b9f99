"""The forms of constants and comparisons."""

from __future__ import annotations

import struct

from eggfuse.frontend import lexer
from eggfuse.frontend.errors import Malformed, Unsupported
from eggfuse.frontend.grammar import parse_text
from eggfuse.frontend.ir import CompareForm, ConstantForm, Form, Type
from eggfuse.frontend.reading import Binding, Reading, Syntax
from eggfuse.frontend.types import BOOLEAN, INDEX, parse_type, with_element

# In the order of their numbers in the generic form.
_INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_ORDERED = ("oeq", "ogt", "oge", "olt", "ole", "one", "ord")
_UNORDERED = ("ueq", "ugt", "uge", "ult", "ule", "une", "uno")
PREDICATES = {
    "arith.cmpi": _INTEGER_PREDICATES,
    "arith.cmpf": ("false", *_ORDERED, *_UNORDERED, "true"),
    "index.cmp": _INTEGER_PREDICATES,
}
# The `struct` code for the bits of a float, and how far to shift them to fill it.
_ENCODINGS = {"f16": (">e", 0), "bf16": (">f", 16), "f32": (">f", 0), "f64": (">d", 0)}


def _fixed(form: Form) -> Binding:
    return lambda op: form


def _value(literal: str, type: Type) -> int | float | None:
    """An integer is signed, except that true is 1."""
    if literal in ("true", "false"):
        return int(literal == "true")
    if type.bits is None or not literal.lstrip("-")[:1].isdigit():
        return None
    if type.kind != "float":
        number, half = lexer.integer(literal), 1 << type.bits >> 1
        return number % 2 if type.bits <= 1 else (number + half) % (2 * half) - half
    if "x" not in literal:
        return float(literal)
    if type.text not in _ENCODINGS:
        return None
    code, shift = _ENCODINGS[type.text]
    bits = lexer.integer(literal) % (1 << type.bits) << shift
    return float(struct.unpack(code, bits.to_bytes(struct.calcsize(code)))[0])


def _typed_constant(reading: Reading, parts: list[str], stated: str | None) -> Binding:
    literal = "".join(parts)
    if stated:
        type = reading.type(stated)
    elif literal in ("true", "false"):
        type = BOOLEAN
    elif literal.lstrip("-")[0].isdigit():
        type = parse_type("f64" if "." in literal else "i64")
    else:
        raise Unsupported
    reading.results = [type]
    return _fixed(ConstantForm(_value(literal, type), literal))


def _constant(reading: Reading) -> Binding:
    attributes, parts, stated = reading.parse("constant")
    reading.add_attributes(attributes)
    if parts[0].startswith("#") and not stated:
        _, parts, stated = parse_text("constant", reading.aliases[str(parts[0])])
    return _typed_constant(reading, parts, stated)


def _generic_constant(reading: Reading) -> Binding:
    _, parts, stated = parse_text("constant", reading.take("value"))
    return _typed_constant(reading, parts, stated)


def _index_constant(reading: Reading) -> Binding:
    attributes, number = reading.parse("index_constant")
    reading.add_attributes(attributes)
    return _typed_constant(reading, [str(number)], "index")


def _mask(sizes: list[int]) -> Binding:
    if not all(isinstance(size, int) for size in sizes):
        raise Malformed("expected constant sizes")
    return _fixed(ConstantForm(tuple(sizes), str(sizes)))


def _constant_mask(reading: Reading) -> Binding:
    sizes, attributes, type = reading.parse("constant_mask")
    reading.add_attributes(attributes)
    reading.results = [reading.type(type)]
    return _mask(sizes)


def _generic_constant_mask(reading: Reading) -> Binding:
    return _mask(reading.take_integers("mask_dim_sizes"))


def _comparison(reading: Reading, predicate: str, type: Type) -> Binding:
    if predicate not in PREDICATES[reading.name] or reading.tokens.count("%") != 2:
        raise Unsupported
    reading.state((0, 1), type)
    reading.results = [with_element(type, BOOLEAN)]
    return _fixed(CompareForm(predicate))


def _compare(reading: Reading) -> Binding:
    predicate, _, flags, attributes, type = reading.parse("compare")
    reading.add_attributes(attributes)
    reading.add_flags([flags] if flags else [])
    return _comparison(reading, lexer.unquote(str(predicate)), reading.type(type))


def _index_compare(reading: Reading) -> Binding:
    predicate, _, attributes = reading.parse("index_compare")
    reading.add_attributes(attributes)
    return _comparison(reading, str(predicate), INDEX)


def _generic_compare(reading: Reading) -> Binding:
    by_number = dict(enumerate(PREDICATES[reading.name]))
    predicate = by_number.get(reading.integer(reading.take("predicate")), "")
    return _comparison(reading, predicate, reading.operands.get(0, INDEX))


def _generic_index_compare(reading: Reading) -> Binding:
    return _comparison(reading, reading.take("pred").rstrip("> ").replace("<", " ").rpartition(" ")[2], INDEX)


SYNTAX = {
    "arith.constant": Syntax(_constant, _generic_constant),
    "index.constant": Syntax(_index_constant, _generic_constant),
    "vector.constant_mask": Syntax(_constant_mask, _generic_constant_mask),
    "arith.cmpi": Syntax(_compare, _generic_compare),
    "arith.cmpf": Syntax(_compare, _generic_compare),
    "index.cmp": Syntax(_index_compare, _generic_index_compare),
}
