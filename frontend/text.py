"""Edits to pieces of MLIR text that leave strings and comments alone."""

from __future__ import annotations

import re
from collections.abc import Mapping

from eggfuse.frontend import lexer
from eggfuse.frontend.errors import MAX_CHARACTERS, MAX_EXPANSIONS, LimitExceeded, Malformed
from eggfuse.frontend.ir import Module
from eggfuse.frontend.lexer import COMMENT, GAP, STRING, SUFFIX, WORD, pattern
from eggfuse.frontend.source import InputError

_NAME = pattern(rf"{STRING}|{COMMENT}|(%{SUFFIX})(?: *+#(\d++)|(?=\s*+(:\s*+\d++\s*+[,=])))?+")
_ALIAS = pattern(rf"{STRING}|{COMMENT}|([#!]{SUFFIX})(<)?")
_NAME_GOES_ON = pattern(r"[\w$.-]")
_BARE_OP = pattern(rf"((?:%(?:{COMMENT}|[^=])*+={GAP})?+)[A-Za-z_]\w*+(?![.$])")
_KEY = pattern(WORD)


def rename(text: str, mapping: Mapping[str, str]) -> str:
    """Renames values, both where they are defined and where they are used.

    Keys are spelled like `Value.name`. `%r#1` replaces that use whole; `%r` renames the definition `%r:2`
    and each `%r#k` that has no key of its own.
    """

    def renamed(found: re.Match[str]) -> str:
        name, digits, is_group = found.groups()
        if name is None:
            return found[0]
        if is_group:
            return mapping.get(name, name)
        if digits is None:
            return mapping.get(name + "#0") or mapping.get(name, name)
        number = digits.lstrip("0") or "0"
        if whole := mapping.get(f"{name}#{number}"):
            return whole
        new = mapping.get(name)
        if new is None:
            return found[0]
        return new if "#" in new else f"{new}#{number}"

    def separated(found: re.Match[str]) -> str:
        # A numeric name ends at its last digit, but the new one would swallow the rest of `%0-1`.
        new = renamed(found)
        return new + " " if new != found[0] and _NAME_GOES_ON.match(text, found.end()) else new

    return _NAME.sub(separated, text) if mapping else text


def qualified(text: str, name: str) -> str:
    """An op called `name`, with its dialect spelled out. `call` is only valid right inside a function."""
    found = _BARE_OP.match(text)
    return found[1] + name + text[found.end() :] if found else text


def find_name(text: str, name: str, start: int) -> int:
    """Where a value is first mentioned at or after `start`, whichever of its results is meant."""
    stem = name.partition("#")[0].rstrip()
    return next((found.start() for found in _NAME.finditer(text, start) if found[1] == stem), start)


def expand_aliases(module: Module, text: str) -> str:
    """Replaces each alias in a location with what it stands for, and so on within that.

    Like `Op.location`, the result is what stands inside `loc(...)`, where no other `loc(...)` may nest.
    """
    try:
        return expand(module.aliases, text, in_location=True)
    except Malformed as fault:
        raise InputError(f"{module.source.place(0)}: error: {fault}") from None


def expand(aliases: Mapping[str, str], text: str, in_location: bool = False) -> str:
    """An unregistered dialect's type is its very text, so outside locations the aliases within one stay."""
    pieces, pending, size, expansions = [], [(text, 0)], 0, 0
    while pending:
        current, start = pending.pop()
        position = start
        while (found := _ALIAS.search(current, position)) and (found[2] or found[1] not in aliases):
            position = found.end()
            if found[2] and not in_location:
                position = lexer.skip_group(current, position - 1, len(current), opaque=True)
        pieces.append(current[start : found.start()] if found else current[start:])
        if found:
            meaning = aliases[found[1]]
            is_attribute = pieces[-1].rstrip().endswith(("=", "<"))
            if in_location and not is_attribute and meaning.startswith("loc("):
                meaning = meaning[len("loc(") : -1]
            pending += [(current, found.end()), (meaning, 0)]
            expansions, size = expansions + 1, size + len(meaning)
            if expansions > MAX_EXPANSIONS or size > MAX_CHARACTERS:
                raise LimitExceeded(f"the aliases in {lexer.shown(text)} are circular or expand too far")
    return "".join(pieces)


def attribute_dictionary(attributes: Mapping[str, str]) -> str:
    """`{a = 1, b}`, or nothing if there are no attributes."""
    entries = [
        (key if _KEY.fullmatch(key) else f'"{key}"') + (value and f" = {value}")
        for key, value in attributes.items()
    ]
    return "{" + ", ".join(entries) + "}" if entries else ""
