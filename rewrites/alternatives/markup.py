"""HTML and SVG in which a plain string is always text."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape
from typing import TypeAlias

from eggfuse.ruleset.sexpr import printable


class Markup(str):
    """Already escaped."""


Content: TypeAlias = "str | Iterable[Content] | None"


def join(*content: Content) -> Markup:
    def flat(item: Content) -> str:
        if isinstance(item, str):
            return item if isinstance(item, Markup) else _escaped(item)
        return "".join(map(flat, item or ()))

    return Markup(flat(content))


def _escaped(text: str) -> str:
    return escape(text if text.isprintable() else "\n".join(map(printable, text.split("\n"))))


def tag(name: str, /, *content: Content, **attributes: str | float | None) -> Markup:
    """`name` may end in `.class`es. An underscore in an attribute's name stands for a hyphen."""
    element, *classes = name.split(".")
    spelled = [
        f' {key.replace("_", "-")}="{_escaped(value) if isinstance(value, str) else format(value, "g")}"'
        for key, value in {"class": " ".join(classes).strip() or None, **attributes}.items()
        if value is not None
    ]
    return Markup(f"<{element}{''.join(spelled)}>{join(content)}</{element}>")
