"""Input text, places in it, and errors that point at them."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

SHOWN_COLUMNS = 160


class InputError(Exception):
    """Something is wrong with what the user gave us. The message is ready to print."""


class Place(NamedTuple):
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


def decode(data: bytes) -> str:
    """Text that `encode` turns back into the same bytes, less a byte order mark."""
    return data.decode("utf-8-sig", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


@dataclass(frozen=True)
class Source:
    name: str
    text: str

    @staticmethod
    def read(path: str | Path) -> Source:
        try:
            return Source(str(path), decode(Path(path).read_bytes()))
        except OSError as error:
            raise InputError(f"{path}:1:1: error: cannot read the file: {error.strerror}") from None

    @staticmethod
    def of(name: str, text: str) -> Source:
        """Of a caller's text, which loses its byte order mark as a file's does."""
        return Source(name, text.removeprefix("\ufeff"))

    def spliced(self, pieces: Iterable[tuple[int, int, str]]) -> str:
        """The text with each piece in place of the span from its start to its end. They come in order."""
        texts, done = [], 0
        for start, end, text in pieces:
            texts += [self.text[done:start], text]
            done = end
        return "".join(texts) + self.text[done:]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def place(self, offset: int) -> Place:
        line = bisect_right(self._line_starts, offset)
        return Place(self.name, line, offset - self._line_starts[line - 1] + 1)

    def offset(self, place: Place) -> int:
        return self._line_starts[place.line - 1] + place.column - 1

    def excerpt(self, offset: int) -> str:
        """The line that holds `offset`, with a caret under it."""
        start = max(self._line_starts[self.place(offset).line - 1], offset - SHOWN_COLUMNS // 2)
        line = self.text[start : start + SHOWN_COLUMNS].split("\n")[0].rstrip()
        return "".join(c if c.isprintable() else " " for c in line) + "\n" + " " * (offset - start) + "^"

    def error(self, offset: int, message: str) -> InputError:
        return InputError(f"{self.place(offset)}: error: {message}\n{self.excerpt(offset)}")
