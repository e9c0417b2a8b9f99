"""The form of `linalg` ops with `ins` and `outs`."""

from __future__ import annotations

from typing import Any

from eggfuse.frontend import lexer
from eggfuse.frontend.errors import Unsupported
from eggfuse.frontend.grammar import parse_tokens
from eggfuse.frontend.ir import StructuredForm
from eggfuse.frontend.reading import Binding, Reading, Syntax
from eggfuse.frontend.signatures import phrases

# The generic form of these has no segment sizes, because the last operand is the only output.
_ONE_OUTPUT = ("linalg.map", "linalg.transpose", "linalg.broadcast", "linalg.softmax", "linalg.winograd")


def _split(inputs: int) -> Binding:
    return lambda op: StructuredForm(tuple(op.operands[:inputs]), tuple(op.operands[inputs:]))


def _pretty(reading: Reading) -> Binding:
    """These ops differ in what stands around `ins` and `outs`, but all of it is attributes."""
    clauses: list[str] = []
    parts = phrases(reading.tokens)
    for (head, *_), following, value in zip(parts, parts[1:], [*parts[2:], ()], strict=False):
        if head in ("ins", "outs"):
            clauses += [head, *following]
        elif following == ("=",) and head != "attrs":
            reading.attributes[head] = lexer.tidy(" ".join(value))
        elif head == "dimension":
            reading.attributes[head] = "".join(following[1:-1])
    reading.add_attributes(head for head, *_ in parts if head.startswith("{") and head != "{")
    groups: list[Any] = [group or ([], None) for group in parse_tokens("structured", tuple(clauses))]
    inputs, outputs = (reading.types(types or ()) for _, types in groups)
    if not clauses or [len(inputs), len(outputs)] != [len(values) for values, _ in groups]:
        raise Unsupported
    if "%" in reading.tokens[: reading.tokens.index(clauses[0])]:
        raise Unsupported
    reading.operands.update(enumerate(inputs + outputs))
    reading.results = [type for type in outputs if type.kind == "tensor"]
    return _split(len(inputs))


def _generic(reading: Reading) -> Binding:
    if reading.name.startswith(_ONE_OUTPUT):
        return _split(len(reading.operands) - 1)
    if reading.name == "linalg.reduce":
        return _split(len(reading.operands) // 2)
    return _split(len(reading.groups(2)[0]))


SYNTAX = Syntax(_pretty, _generic)
