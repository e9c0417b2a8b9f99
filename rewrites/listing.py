"""Messages as a compiler would print them, for a pipe, a terminal or a notebook."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from html import escape
from typing import TYPE_CHECKING

from eggfuse.frontend.source import Place, Source
from eggfuse.ruleset.sexpr import printable

if TYPE_CHECKING:
    from rich.text import Text

# For each role of a piece of text: its style in a terminal, and in a page.
_STYLES = {
    "": ("", ""),
    "place": ("bold", "font-weight:bold"),
    "applied": ("bold green", "font-weight:bold;color:#2e9e4f"),
    "missed": ("bold magenta", "font-weight:bold;color:#b44fc4"),
    "warning": ("bold yellow", "font-weight:bold;color:#c98200"),
    "rule": ("bold blue", "font-weight:bold;color:#4a72d8"),
    "facts": ("bold blue", "font-weight:bold;color:#4a72d8"),
    "note": ("bold cyan", "font-weight:bold;color:#2b8fb8"),
    "soft": ("dim", "opacity:.7"),
}
Piece = tuple[str, str]  # text, and its role


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def located(
    sources: Mapping[str, Source], place: Place, label: str, message: str, tags: str = ""
) -> Iterator[Piece]:
    yield from ((f"{printable(str(place))}: ", "place"), (f"{label}: ", label), (printable(message), ""))
    yield f" [{tags}]\n" if tags else "\n", "soft"
    if source := sources.get(place.file):
        line, caret = source.excerpt(source.offset(place)).split("\n")
        indent = min(len(line) - len(line.lstrip()), len(caret) - 1)
        yield from ((f"{place.line:>5} | ", "soft"), (line[indent:] + "\n", ""))
        if caret[indent:] != "^":
            yield from ((f"{'':>5} | ", "soft"), (caret[indent:] + "\n", label))


def coloured(pieces: Iterable[Piece]) -> Text:
    from rich.text import Text

    return Text.assemble(*((text, _STYLES[role][0]) for text, role in pieces))


def html(pieces: Iterable[Piece]) -> str:
    spans = (f'<span style="{_STYLES[role][1]}">{escape(text)}</span>' for text, role in pieces)
    return f'<pre style="white-space:pre-wrap">{"".join(spans)}</pre>'
