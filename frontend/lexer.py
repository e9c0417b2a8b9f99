"""MLIR's tokens.

A token is a string. `name<...>`, `<...>`, `{...}` and `loc(...)` are one token each, so that a type, an
attribute or a large constant is stepped over at once and taken apart only by whoever needs it.
"""

from __future__ import annotations

import re

from eggfuse.frontend.errors import MAX_DEPTH, LimitExceeded, Malformed

COMMENT = r"//[^\n\r]*+"
GAP = rf"(?:[ \n\t\r\0]++|{COMMENT})*+"
STRING = r'"(?:[^"\\\n]++|\\.)*+"'
WORD = r"[A-Za-z_][\w$.]*+"
SUFFIX = r"(?:\d++|[\w$.-]++)"
VALUE = rf"%{SUFFIX}(?: *+#\d++)?+"

CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
# Only these may stand apart from their `<`; after any other word it opens a token of its own.
PARAMETRIC = {"memref", "vector", "tensor", "complex", "tuple", "affine_map", "affine_set", "dense", "array"}
PARAMETRIC |= {"sparse", "dense_resource", "strided", "fastmath", "overflow"}


def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.ASCII)


_GAP = pattern(GAP)
_TOKEN = pattern(
    rf"{GAP}(?:(?P<value>{VALUE})|(?P<word>{WORD}|[#!]{SUFFIX})"
    rf"|(?P<literal>@?{STRING}|[@^][\w$.-]++|0x[0-9a-fA-F]++|\d++(?:\.\d*+(?:[eE][-+]?\d++)?)?)"
    r"|(?P<mark>->|\{-#|[-+*/?|=:,()\[\]{}<>.~&;\\$'`])|(?P<end>\Z)|(?P<stray>.))"
)
_INSIDE = pattern(rf'{STRING}|//|->|{VALUE}|[#!][\w$.-]++<|<\s*+=|["()\[\]{{}}<>,]')
_ELEMENTS = pattern(rf'(?:[^"/%<>{{}}]++|{STRING}|{COMMENT})*+>')
_INTEGER = pattern(r"-?(?:0x[0-9a-fA-F]{1,256}|\d{1,256})")
_COMPARISON = pattern(r"<\s*+[=%]")
_VERBATIM = pattern(rf"{STRING}|{COMMENT}|(?:[#!][\w$.-]++|dense)<")
_SPACING = pattern(
    r"(?<=[(\[{<]) | (?=[)\]}<]|>(?! ?=))|(?<=\bloc) (?=\()"
    r'| ?(,|->|(?<![<>=])=(?!=)|(?<=[\d">]) ?:(?= ?(?:[a-z]{1,2}\d|index|tensor|vector))) ?'
)


def skip_gap(text: str, start: int, end: int) -> int:
    """Where the first token at or after `start` begins."""
    gap = _GAP.match(text, start, end)
    assert gap
    return gap.end()


def next_token(text: str, start: int, end: int) -> tuple[str, int, int]:
    """The kind and the span of the next plain token: value, word, literal, mark or end."""
    found = _TOKEN.match(text, start, end)
    assert found and found.lastgroup
    kind = found.lastgroup
    first, last = found.span(kind)
    if kind == "stray":
        fault = "unterminated string" if text[first] == '"' else f"unexpected character {text[first]!a}"
        raise Malformed(fault, offset=first)
    return kind, first, last


def extend_token(text: str, first: int, last: int, end: int, values: list[str]) -> int:
    """Where a plain token ends once it has taken in the group that belongs to it."""
    token = text[first:last]
    if token == "{" or (token == "<" and not _COMPARISON.match(text, first, end)):
        return skip_group(text, first, end, values)
    if token[0].isalpha() or token[0] in "#!_":
        opener = skip_gap(text, last, end) if token in PARAMETRIC or token == "loc" else last
        if text.startswith("(" if token == "loc" else "<", opener, end):
            is_comparison = token[0] not in "#!" and _COMPARISON.match(text, opener, end)
            return last if is_comparison else skip_group(text, opener, end, values, opaque=token[0] in "#!")
    return last


def tokenize(text: str) -> tuple[str, ...]:
    """The tokens of a type or an attribute."""
    tokens = []
    kind, first, last = next_token(text, 0, len(text))
    while kind != "end":
        last = extend_token(text, first, last, len(text), [])
        tokens.append(text[first:last])
        kind, first, last = next_token(text, last, len(text))
    return tuple(tokens)


def skip_group(
    text: str,
    start: int,
    end: int,
    values: list[str] | None = None,
    commas: list[int] | None = None,
    opaque: bool = False,
) -> int:
    """Past the bracket that closes the one at `start`, noting the values and the outermost commas inside.

    The body of a dialect's type or attribute is `opaque`: it holds neither comments nor values.
    """
    opened: list[tuple[int, bool]] = []
    position = start
    while found := _INSIDE.search(text, position, end):
        first, position = found.span()
        mark, final = text[first], text[position - 1]
        if mark == "%":
            if values is not None and not opaque:
                values.append(found[0])
        elif mark == ",":
            if commas is not None and len(opened) == 1:
                commas.append(first)
        elif mark == "/":
            position = position if opaque else skip_gap(text, first, end)
        elif mark == '"':
            if position == first + 1:
                raise Malformed("unterminated string", offset=first)
        elif final == "<" and (past := _skip_elements(text, position, end)):
            position = past
        elif final in CLOSERS:
            opened.append((position - 1, opaque))
            opaque = opaque or mark in "#!"
            check_depth(len(opened), first)
        elif mark in ")]}>" and opened:
            if CLOSERS[text[opened[-1][0]]] == mark:
                opaque = opened.pop()[1]
            elif mark != ">":
                break
        if not opened:
            return position
    raise unclosed(text, opened[-1][0] if opened else start)


def _skip_elements(text: str, start: int, end: int) -> int | None:
    """Past the `>` of a `dense<`, without visiting each of its brackets."""
    found = _ELEMENTS.match(text, start, end) if text.endswith("dense<", 0, start) else None
    if found and text.count("[", start, found.end()) == text.count("]", start, found.end()):
        return found.end()
    return None


def check_depth(depth: int, offset: int) -> None:
    if depth > MAX_DEPTH:
        raise LimitExceeded(f"nested deeper than the limit of {MAX_DEPTH} levels", offset=offset)


def unclosed(text: str, offset: int) -> Malformed:
    return Malformed(f"this '{text[offset]}' has no matching '{CLOSERS[text[offset]]}'", offset=offset)


def items(group: str) -> list[str]:
    """What the commas separate in a bracketed group, tidied."""
    commas: list[int] = []
    if group[:1] not in CLOSERS or skip_group(group, 0, len(group), commas=commas) != len(group):
        raise Malformed("expected a list in brackets")
    parts = [tidy(group[a + 1 : b]) for a, b in zip([0, *commas], [*commas, len(group) - 1], strict=True)]
    return [] if parts == [""] else parts


def tidy(text: str) -> str:
    """Text without comments and spaced as MLIR prints it. Strings, constants and dialect bodies stay."""
    plain, kept, position = [], [], 0
    while found := _VERBATIM.search(text, position):
        first, last = found.span()
        plain.append(text[position:first] + (" " if text[first] == "/" else '"'))
        if text[first] in "#!d":
            last = skip_group(text, last - 1, len(text), opaque=text[first] != "d")
        if text[first] != "/":
            kept.append(text[first:last])
        position = last
    spaced = _SPACING.sub(_respace, " ".join(("".join(plain) + text[position:]).split()))
    pieces = spaced.split('"', len(kept))
    return "".join(piece for pair in zip(pieces, [*kept, ""], strict=True) for piece in pair)


def _respace(found: re.Match[str]) -> str:
    mark = (found[1] or "").strip()
    return mark and (", " if mark == "," else f" {mark} ")


def integer(literal: str) -> int:
    if not _INTEGER.fullmatch(literal):
        raise Malformed(f"expected an integer, found {shown(literal)}")
    return int(literal, 16 if "x" in literal else 10)


def unquote(name: str) -> str:
    r"""A string, a key or a symbol without its `@` and quotes, and with only the escapes that it needs.

    >>> unquote(r'@"\67"') == "g" and unquote(r'"\""') == r"\22"
    True
    """
    name = name.removeprefix("@")
    if not name.startswith('"'):
        return name
    raw = re.sub(rb"\\([\da-fA-F]{2}|.)", _unescaped, name[1:-1].encode(errors="surrogateescape"))
    return re.sub(r'["\\\x00-\x1f\udc80-\udcff]', _escaped, raw.decode(errors="surrogateescape"))


def _unescaped(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    return bytes([int(code, 16)]) if len(code) == 2 else {b"n": b"\n", b"t": b"\t"}.get(code, code)


def _escaped(character: re.Match[str]) -> str:
    return f"\\{ord(character[0]) & 0xFF:02X}"


def shown(text: str) -> str:
    """A user's text, short and printable enough for a message."""
    return ascii(text if len(text) <= 60 else text[:57] + "...")
