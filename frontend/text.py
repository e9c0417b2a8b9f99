"""Edits to pieces of MLIR text that leave strings and comments alone."""

from __future__ import annotations

import re
from collections.abc import Mapping

from eggfuse.frontend import lexer
from eggfuse.frontend.errors import MAX_CHARACTERS, MAX_EXPANSIONS, LimitExceeded, Malformed
from eggfuse.frontend.ir import Module
from eggfuse.frontend.lexer import COMMENT, STRING, SUFFIX, WORD, pattern
from eggfuse.frontend.source import InputError

_NAME = pattern(rf"{STRING}|{COMMENT}|(%{SUFFIX})(?: *+#(\d++)|(?=\s*+(:\s*+\d++\s*+[,=])))?+")
_ALIAS = pattern(rf"{STRING}|{COMMENT}|([#!]{SUFFIX})(<)?")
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

    return _NAME.sub(renamed, text) if mapping else text


def find_name(text: str, name: str, start: int) -> int:
    """Where a value is first mentioned at or after `start`, whichever of its results is meant."""
    stem = name.partition("#")[0].rstrip()
    return next((found.start() for found in _NAME.finditer(text, start) if found[1] == stem), start)


def expand_aliases(module: Module, text: str) -> str:
    """Replaces each alias with what it stands for, and so on within that."""
    try:
        return expand(module.aliases, text, within_dialects=True)
    except Malformed as fault:
        raise InputError(f"{module.source.place(0)}: error: {fault}") from None


def expand(aliases: Mapping[str, str], text: str, within_dialects: bool = False) -> str:
    """An unregistered dialect's type is its very text, so by default the aliases within one stay."""
    pieces, pending, size, expansions = [], [(text, 0)], 0, 0
    while pending:
        current, start = pending.pop()
        position = start
        while (found := _ALIAS.search(current, position)) and (found[2] or found[1] not in aliases):
            position = found.end()
            if found[2] and not within_dialects:
                position = lexer.skip_group(current, position - 1, len(current), opaque=True)
        pieces.append(current[start : found.start()] if found else current[start:])
        if found:
            pending += [(current, found.end()), (aliases[found[1]], 0)]
            expansions, size = expansions + 1, size + len(aliases[found[1]])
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
