"""Making a program smaller while something stays true of it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from eggfuse.frontend.ir import FunctionForm, Op
from eggfuse.frontend.parser import parse
from eggfuse.frontend.source import InputError, Source

MOST_TRIES = 400
_ENDINGS = ("yield", "return", "reduce", "terminator", "in_parallel", "condition")


def _without(text: str, op: Op, rest: str) -> str:
    """`rest` is the text after `op`."""
    return text[: op.start].rstrip(" \t") + rest.removeprefix("\r").removeprefix("\n")


def _smaller(text: str) -> Iterator[str]:
    """Without one op or argument. Later ops go first, since they are what uses the earlier ones."""
    ops = list(parse(Source("", text)).walk())
    for op in sorted(ops, key=lambda op: (-op.end, op.start)):
        if op.name.endswith(_ENDINGS):
            continue
        if not any(result.users for result in op.results):
            yield _without(text, op, text[op.end :])
        elif len(op.results) == 1 and (result := op.results[0]).type and result.type.kind != "index":
            for operand in dict.fromkeys(value for value in op.operands if value.type == result.type):
                end = max(user.end for user in result.users)
                uses = re.sub(re.escape(result.name) + r"(?![\w$.#-])", operand.name, text[op.end : end])
                yield _without(text, op, uses + text[end:])
    for op in ops:
        if not (isinstance(op.form, FunctionForm) and any(op.blocks())):
            continue
        if f"@{op.form.symbol}(" not in text[: op.start] + text[op.end :]:  # nothing calls it
            for argument in (argument for argument in op.regions[0][0].arguments if not argument.users):
                declared = re.escape(argument.name) + r": (?:[^%()]|\([^%()]*\))*?"
                pattern = rf"{declared},\s*(?=%)|(,\s*)?{declared}(?=\))"
                yield text[: op.start] + re.sub(pattern, "", text[op.start :], count=1)


def _swept(text: str) -> str:
    """Without unused values: a load that nothing depends on would make a poor witness."""
    ops = [op for op in parse(Source("", text)).walk() if op.results and not op.regions]
    dead: set[Op] = set()
    for op in reversed(ops):
        if all(dead.issuperset(result.users) for result in op.results):
            dead.add(op)
            text = _without(text, op, text[op.end :])
    return text


def shrink(text: str, holds: Callable[[str], bool]) -> str:
    """No single op can be taken from the result, unless the tries run out first."""
    text = re.sub(r"(?m)^[ \t]*//.*\n", "", text)
    tries, skipped, progressed = 0, 0, False
    while tries < MOST_TRIES:
        candidates = list(_smaller(text))
        for position in range(skipped, min(len(candidates), skipped + MOST_TRIES - tries)):
            tries += 1
            with suppress(InputError):
                if len(candidate := _swept(candidates[position])) < len(text) and holds(candidate):
                    text, skipped, progressed = candidate, position, True
                    break
        else:
            if not progressed:
                break
            skipped, progressed = 0, False
    return text
