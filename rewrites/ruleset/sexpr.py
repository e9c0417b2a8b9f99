"""The syntax of rule files: s-expressions that remember their place."""

from __future__ import annotations

import re
from typing import NamedTuple, TypeAlias

from eggfuse.frontend.source import InputError, Source

MOST_BYTES = 1 << 20
DEEPEST = 32
LONGEST_MESSAGE = 400

_TOKEN = re.compile(r'[\s\ufeff]+|;[^\r\n]*|(?P<token>[()]|"(?:[^"\\\n]|\\["\\])*"|[^\s()";]+)|(?P<stray>.)')


class Atom(NamedTuple):
    source: Source
    offset: int
    text: str

    def __str__(self) -> str:
        return self.text

    @property
    def string(self) -> str | None:
        return re.sub(r"\\(.)", r"\1", self.text[1:-1]) if self.text[0] == '"' else None

    @property
    def integer(self) -> int | None:
        return int(self.text) if re.fullmatch(r"-?[0-9]{1,18}", self.text) else None


class Form(NamedTuple):
    source: Source
    offset: int
    items: tuple[Expression, ...]

    def __str__(self) -> str:
        return f"({' '.join(map(str, self.items))})"

    @property
    def head(self) -> str:
        return self.items[0].text if self.items and isinstance(self.items[0], Atom) else ""

    @property
    def arguments(self) -> tuple[Expression, ...]:
        return self.items[1:]

    def comment(self) -> str:
        """The comment lines right above it, as one line."""
        lines = self.source.text[: self.offset].lstrip("\ufeff").split("\n")[:-1]
        found: list[str] = []
        while lines and lines[-1].lstrip().startswith(";"):
            found.append(lines.pop().strip().lstrip("; \t"))
        return " ".join(" ".join(reversed(found)).split())


Expression: TypeAlias = Atom | Form


def printable(text: str) -> str:
    """With an escape for each character that a terminal would act on, or could not show."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def mistake(at: Expression, message: str) -> InputError:
    return at.source.error(at.offset, printable(message[:LONGEST_MESSAGE]))


def quoted(text: str) -> str:
    """As a string literal for egglog. Every different text gets a different literal."""
    return '"' + re.sub(r'[^ -~]|["\\%]', lambda match: f"%{ord(match[0]):x};", text) + '"'


def unquoted(literal: str) -> str:
    """The text that `quoted` stands for, given what is between its quotes."""
    return re.sub(r"%([0-9a-f]+);", lambda match: chr(int(match[1], 16)), literal)


def read(source: Source) -> list[Form]:
    if len(source.text) > MOST_BYTES:
        raise source.error(0, f"a rule file may have at most {MOST_BYTES} characters")
    stack: list[tuple[int, list[Expression]]] = [(0, [])]
    for match in _TOKEN.finditer(source.text):
        token, offset = match["token"], match.start()
        if match["stray"]:
            raise source.error(
                offset, 'this string does not end on its line; its only escapes are \\" and \\\\'
            )
        if token == "(":
            if len(stack) > DEEPEST:
                raise source.error(offset, f"parentheses may be nested at most {DEEPEST} deep")
            stack.append((offset, []))
        elif token and len(stack) == 1:
            hint = "; a comment starts with `;`" if token.startswith(("#", "//")) else ""
            raise mistake(Atom(source, offset, token), f"expected `(` but found `{token[:40]}`{hint}")
        elif token == ")":
            start, items = stack.pop()
            stack[-1][1].append(Form(source, start, tuple(items)))
        elif token:
            stack[-1][1].append(Atom(source, offset, token))
    if len(stack) > 1:
        raise source.error(stack[1][0], "this `(` is never closed")
    return [form for form in stack[0][1] if isinstance(form, Form)]
