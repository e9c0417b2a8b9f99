"""A report as a compiler would print it, for a pipe, a terminal or a notebook."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING

from eggfuse.frontend.source import Place
from eggfuse.report import Remark, Report
from eggfuse.ruleset.sexpr import printable

if TYPE_CHECKING:
    from rich.text import Text

MOST_IN_A_NOTEBOOK = 200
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
_Piece = tuple[str, str]  # text, and its role


def _located(report: Report, place: Place, label: str, message: str, tags: str = "") -> Iterator[_Piece]:
    yield from ((f"{printable(str(place))}: ", "place"), (f"{label}: ", label), (printable(message), ""))
    yield f" [{tags}]\n" if tags else "\n", "soft"
    if source := report.sources.get(place.file):
        line, caret = source.excerpt(source.offset(place)).split("\n")
        indent = min(len(line) - len(line.lstrip()), len(caret) - 1)
        yield from ((f"{place.line:>5} | ", "soft"), (line[indent:] + "\n", ""))
        if caret[indent:] != "^":
            yield from ((f"{'':>5} | ", "soft"), (caret[indent:] + "\n", label))


def _remark(report: Report, remark: Remark) -> Iterator[_Piece]:
    tags = ", ".join(remark.rules) if remark.kind == "applied" else remark.cause
    yield from _located(report, remark.place, remark.kind, remark.message, tags)
    for note in remark.notes:
        yield from _located(report, note.place, "note", note.message)
    if remark.guard and remark.kind != "rule":
        yield printable(f"      = guard: {remark.guard} in rule `{remark.rules[0]}`"), "soft"
        yield "\n", ""
    if remark.remedy:
        yield from (("      = remedy: ", "note"), (printable(remark.remedy) + "\n", ""))
    yield "\n", ""


def _pieces(report: Report, most: int | None = None) -> Iterator[_Piece]:
    remarks = [*report.facts, *report.remarks, *report.accounts]
    shown = remarks[:most]
    for remark in shown:
        yield from _remark(report, remark)
    if len(shown) < len(remarks):
        yield f"... and {len(remarks) - len(shown)} more remarks\n\n", "soft"
    yield from ((f"{printable(report.file)}: ", "place"), (report.outcome(), ""))


def plain(report: Report) -> str:
    return "".join(text for text, _ in _pieces(report))


def coloured(report: Report) -> Text:
    from rich.text import Text

    return Text.assemble(*((text, _STYLES[role][0]) for text, role in _pieces(report)))


def html(report: Report) -> str:
    pieces = _pieces(report, MOST_IN_A_NOTEBOOK)
    spans = (f'<span style="{_STYLES[role][1]}">{escape(text)}</span>' for text, role in pieces)
    return f'<pre style="white-space:pre-wrap">{"".join(spans)}</pre>'
