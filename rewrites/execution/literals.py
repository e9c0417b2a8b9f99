"""The values of constants and of the initialisers of globals."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from eggfuse.execution.elements import HELD_AS, Element, round_bf16, wrap
from eggfuse.execution.outcome import Undecided

NUMBER = re.compile(r"true|false|-?0x[0-9a-fA-F]+|-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?")


def _number(word: str, element: Element) -> Any:
    if element.bits:
        truth = {"true": 1, "false": 0}
        return wrap(truth[word] if word in truth else int(word, 16 if "x" in word else 10), element.bits)
    if "x" in word:
        return element.cells(np.array([int(word, 16)], f"u{element.size}").view(element.dtype))[0]
    value = HELD_AS[element.name](float(word))
    return round_bf16(value) if element.name == "bf16" else value


def values(literal: str, element: Element, count: int) -> list[Any]:
    """The `count` values of a scalar, or of a `dense<...>` that lists them, repeats one, or holds bytes."""
    if blob := re.match(r'dense<\s*"0x([0-9a-fA-F]*)"', literal):
        found = element.cells(np.frombuffer(bytes.fromhex(blob[1]), element.dtype))
    elif re.match(r"(?!dense\s*<|true|false)[a-z#]", literal):
        raise Undecided(f"the embedded engine cannot read the constant {literal[:40]}")
    elif element.dtype.kind == "c":
        part = np.dtype(f"f{element.size // 2}")
        parts = values(literal, Element(f"f{8 * part.itemsize}", part), len(NUMBER.findall(literal)))
        found = element.cells(np.array(parts, part).view(element.dtype))
    else:
        found = [_number(word, element) for word in NUMBER.findall(literal)]
    if len(found) not in (1, count):
        raise Undecided(f"a constant has {len(found)} values where its type has {count}")
    return found * count if len(found) == 1 else found
