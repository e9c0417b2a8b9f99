"""The strict tier: reads the tokens of an op by the syntax that its name has."""

from __future__ import annotations

from contextlib import suppress
from itertools import accumulate, pairwise

from eggfuse.frontend import accesses, loops, scalars, structured, symbols, views
from eggfuse.frontend.errors import LimitExceeded, Malformed, Unsupported
from eggfuse.frontend.reading import Aliases, Reading
from eggfuse.frontend.signatures import infer_types, phrases

SYNTAX = loops.SYNTAX | accesses.SYNTAX | views.SYNTAX | scalars.SYNTAX | symbols.SYNTAX


def read_op(name: str, generic: bool, tokens: tuple[str, ...], aliases: Aliases) -> Reading:
    syntax = structured.SYNTAX if name.startswith("linalg.") else SYNTAX.get(name)
    if syntax:
        reading = Reading(name, tokens, aliases)
        try:
            if generic:
                _read_generic(reading)
            reading.form = (syntax.generic if generic else syntax.pretty)(reading)
            return reading
        except Unsupported:
            pass
        except Malformed as fault:
            if syntax.strict or isinstance(fault, LimitExceeded):
                raise
    reading = Reading(name, tokens, aliases)
    (_read_generic if generic else _read_unknown)(reading)
    return reading


def _read_generic(reading: Reading) -> None:
    operands, _, properties, _, attributes, type = reading.parse("generic")
    inputs, reading.results = reading.signature(type)
    if len(inputs) != len(operands):
        raise Malformed(f"expected {len(operands)} operand types, found {len(inputs)}")
    reading.operands.update(enumerate(inputs))
    for token in properties:
        # The properties of an unregistered op may be any attribute.
        with suppress(Malformed):
            inside = token[1:-1].strip()
            reading.add_attributes([inside if inside.startswith("{") else reading.aliases[inside]])
    reading.add_attributes(attributes)
    for key in ("operandSegmentSizes", "operand_segment_sizes"):
        if key in reading.attributes:
            with suppress(Malformed):
                sizes = reading.take_integers(key)
                if sum(sizes) == len(inputs) and min(sizes, default=0) >= 0:
                    reading.segments = [range(*span) for span in pairwise([0, *accumulate(sizes)])]


def _read_unknown(reading: Reading) -> None:
    parts = phrases(reading.tokens)
    for head, *_ in parts:
        if head.startswith("{") and head != "{":
            # Custom syntax may put anything in braces.
            with suppress(Malformed):
                reading.add_attributes([head])
    if reading.name.startswith(("arith.", "math.", "complex.", "vector.")):
        reading.add_flags(head for head, *_ in parts)
    with suppress(Unsupported):
        infer_types(reading, parts)
