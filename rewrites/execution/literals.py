"""The values of constants and of the initialisers of globals."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from eggfuse.execution.elements import HELD_AS, Element, round_bf16, wrap
from eggfuse.execution.outcome import Undecided

NUMBER = re.compile(r"true|false|-?0x[0-9a-fA-F]+|-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?")
RESOURCE = re.compile(r'("[^"]*+"|[\w$.]++)\s*:\s*"0x[0-9a-fA-F]{8}([0-9a-fA-F]*+)"')


def _number(word: str, element: Element) -> Any:
    if element.bits:
        truth = {"true": 1, "false": 0}
        return wrap(truth[word] if word in truth else int(word, 16 if "x" in word else 10), element.bits)
    if "x" in word:
        return element.cells(np.array([int(word, 16)], f"u{element.size}").view(element.dtype))[0]
    value = HELD_AS[element.name](float(word))
    return round_bf16(value) if element.name == "bf16" else value


def resources(text: str, after: int) -> dict[str, str]:
    """The data of each `dense_resource` in hexadecimal, without the four bytes that give its alignment."""
    start = text.find("dialect_resources", after)
    entries = RESOURCE.findall(text, start, text.find("#-}", start)) if start >= 0 else []
    return {name.strip('"'): data for name, data in entries}


def _unpacked(data: bytes, element: Element, count: int) -> list[Any]:
    """A `dense<"0x...">` of `i1` has a bit for each element."""
    if element.bits == 1 and len(data) < count:
        bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
        return element.cells(np.resize(bits, count).view(np.int8))
    return element.cells(np.frombuffer(data, element.dtype))


def values(literal: str, element: Element, count: int, blobs: Mapping[str, str]) -> list[Any]:
    """The `count` values of a scalar, of a `dense<...>` in any spelling, or of one of the `blobs`."""
    if blob := re.match(r'dense<\s*"0x([0-9a-fA-F]*)"', literal):
        found = _unpacked(bytes.fromhex(blob[1]), element, count)
    elif named := re.match(r'dense_resource<\s*"?(.*?)"?\s*>', literal):
        if named[1] not in blobs:
            raise Undecided(f"the file does not hold the data of {named[0]}")
        found = _unpacked(bytes.fromhex(blobs[named[1]]), element, count)
    elif re.match(r"(?!dense\s*<|true|false)[a-z#]", literal):
        raise Undecided(f"the embedded engine cannot read the constant {literal[:40]}")
    elif element.dtype.kind == "c":
        part = np.dtype(f"f{element.size // 2}")
        parts = values(literal, Element(f"f{8 * part.itemsize}", part), len(NUMBER.findall(literal)), blobs)
        found = element.cells(np.array(parts, part).view(element.dtype))
    else:
        found = [_number(word, element) for word in NUMBER.findall(literal)]
    if len(found) not in (1, count):
        raise Undecided(f"a constant has {len(found)} values where its type has {count}")
    return found * count if len(found) == 1 else found
