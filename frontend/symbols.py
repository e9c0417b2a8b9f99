"""The forms of functions and globals, and of the ops that refer to them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from eggfuse.frontend import lexer
from eggfuse.frontend.errors import Malformed, Unsupported
from eggfuse.frontend.grammar import parse_tokens
from eggfuse.frontend.ir import FunctionForm, GlobalForm, Module, Op, SymbolForm, Type
from eggfuse.frontend.reading import Aliases, Binding, Reading, Syntax, dictionary
from eggfuse.frontend.segments import read_segment
from eggfuse.frontend.signatures import phrases
from eggfuse.frontend.text import attribute_dictionary


def _reference(symbol: str) -> Binding:
    form = SymbolForm(lexer.unquote(str(symbol)))
    return lambda op: form


def _call(reading: Reading) -> Binding:
    symbol, operands, attributes, type = reading.parse("call")
    reading.add_attributes(attributes)
    inputs, reading.results = reading.signature(type)
    if len(inputs) != len(operands):
        raise Unsupported
    reading.operands.update(enumerate(inputs))
    return _reference(symbol)


def _get_global(reading: Reading) -> Binding:
    symbol, type, attributes = reading.parse("get_global")
    reading.add_attributes(attributes)
    reading.results = [reading.type(type)]
    return _reference(symbol)


def _define_global(reading: Reading, symbol: str, type: Type, constant: bool, literal: str) -> Binding:
    text = reading.aliases.source

    def bind(op: Op) -> GlobalForm:
        span = None
        if literal not in ("", "uninitialized"):
            start = text.find(literal, op.start, op.end)
            if start < 0:  # it is in the definition of an alias
                start = text.rfind(literal, 0, op.start)
            if start < 0:
                raise Unsupported
            span = (start, start + len(literal))
        return GlobalForm(lexer.unquote(symbol), type, constant, span)

    reading.results = []
    return bind


def _untyped(attribute: str) -> str:
    return lexer.tokenize(attribute)[0] if attribute else ""


def _global(reading: Reading) -> Binding:
    visibility, constant, symbol, type, initializer, attributes = reading.parse("global")
    if visibility:
        reading.attributes["sym_visibility"] = str(visibility)
    reading.add_attributes(attributes)
    literal = str(initializer[0]) if initializer else ""
    literal = _untyped(reading.aliases[literal]) if literal.startswith("#") else literal
    return _define_global(reading, str(symbol), reading.type(type), bool(constant), literal)


def _generic_global(reading: Reading) -> Binding:
    literal = _untyped(reading.take("initial_value")) if "initial_value" in reading.attributes else ""
    constant = reading.attributes.pop("constant", None) is not None
    return _define_global(
        reading, reading.take("sym_name"), reading.type(reading.take("type")), constant, literal
    )


def _noalias(reading: Reading, count: int) -> tuple[bool, ...]:
    """Expects the attributes as the generic form has them."""
    listed = reading.attributes.get("arg_attrs")
    promises = [dictionary(item) for item in lexer.items(reading.aliases[listed])] if listed else []
    noalias = tuple(each.get("llvm.noalias") in ("", "true") for each in promises or [{}] * count)
    if len(noalias) != count:
        raise Malformed("expected attributes for each argument")
    return noalias


def _define_function(reading: Reading, symbol: str, parameters: list[Type], results: list[Type]) -> Binding:
    noalias = _noalias(reading, len(parameters))
    public = reading.attributes.pop("sym_visibility", '"public"') == '"public"'
    form = FunctionForm(lexer.unquote(symbol), public, tuple(parameters), tuple(results), noalias)
    reading.results = []
    return lambda op: form


def _parameter_types(reading: Reading, parameters: Sequence[Any], key: str) -> list[Type]:
    """Their types; their attributes go under `key`."""
    attributes = [dictionary(str(given[0])) if given else {} for _, _, given in parameters]
    if any(attributes):
        reading.attributes[key] = f"[{', '.join(attribute_dictionary(each) or '{}' for each in attributes)}]"
    return reading.types(type for _, type, _ in parameters)


def _function(reading: Reading) -> Binding:
    visibility, symbol, parameters, outputs, clauses = reading.parse("function")
    if visibility:
        reading.attributes["sym_visibility"] = f'"{visibility}"'
    inputs = _parameter_types(reading, parameters, "arg_attrs")
    results = _parameter_types(reading, outputs, "res_attrs")
    reading.arguments = list(inputs)
    for head, *attributions in clauses:
        if attributions:
            reading.arguments += _parameter_types(reading, attributions[0], f"{head}_attrib_attrs")
        elif head == "kernel":
            reading.attributes["gpu.kernel"] = ""
        elif head != "{":
            reading.add_attributes([head])
    return _define_function(reading, str(symbol), inputs, results)


def _generic_function(reading: Reading) -> Binding:
    reading.attributes.pop("workgroup_attributions", None)
    return _define_function(
        reading, reading.take("sym_name"), *reading.signature(reading.take("function_type"))
    )


def as_function(op: Op, module: Module) -> FunctionForm:
    """The form of a function of another dialect. Its header promises nothing unless it can be read."""
    text = module.source.text
    header = read_segment(text, op.start, op.end, None, False).segment
    reading = Reading(op.name, header.tokens, Aliases(module.aliases, text))
    reading.attributes = dict(op.attributes)
    names = (token for token in header.tokens if token.startswith("@"))
    symbol = lexer.unquote(op.attributes.get("sym_name") or next(names, op.name))
    types = tuple(value.type or Type("") for block in op.regions[0][:1] for value in block.arguments)
    noalias = (False,) * len(types)
    with suppress(Malformed):
        if not header.generic:
            parameters = next((part for part in phrases(header.tokens) if part[0] == "("), ())
            _parameter_types(reading, parse_tokens("parameters", parameters), "arg_attrs")
        noalias = _noalias(reading, len(types))
    return FunctionForm(symbol, True, types, (), noalias)


SYNTAX = {
    "func.call": Syntax(_call, lambda reading: _reference(reading.take("callee"))),
    "memref.get_global": Syntax(_get_global, lambda reading: _reference(reading.take("name"))),
    "memref.global": Syntax(_global, _generic_global),
    "func.func": Syntax(_function, _generic_function),
    "gpu.func": Syntax(_function, _generic_function),
}
