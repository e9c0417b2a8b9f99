"""The coarse tier: where ops and regions begin and end, in any dialect's syntax.

The text of an op is cut at its regions into segments. With the names of values taken out, most segments
are the same as an earlier one, so a line is scanned only the first time that it is seen.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from eggfuse.frontend import lexer
from eggfuse.frontend.binders import Binder, find_binders
from eggfuse.frontend.errors import Malformed
from eggfuse.frontend.lexer import CLOSERS, GAP, STRING, SUFFIX, VALUE, WORD, pattern

LONGEST_REMEMBERED = 2000  # characters of a segment
MOST_REMEMBERED = 1 << 15  # segments
MOST_RESULTS = 1 << 16

# What follows one of these belongs to the same op.
CONNECTIVES = {",", "=", ":", "->", "affine.for", "scf.for", "emitc.call_opaque", "llvm.call_intrinsic"}
CLAUSES = {"to", "into", "in", "step", "else", "do", "case", "default", "attributes"}
# `{}` and `{name}` could be a region or a dictionary. In these ops the first one is a region,
BODIED = {"func", "func.func", "gpu.func", "module", "builtin.module", "gpu.module", "memref.alloca_scope"}
BODIED |= {"affine.for", "affine.parallel", "affine.if", "gpu.launch"}
# and in the other ops of these dialects it is not.
BODILESS = {"arith", "math", "index", "complex", "memref", "affine", "vector", "func", "call", "return"}

_DOTTED = r"[A-Za-z_][\w$]*+\.[\w$.]*+"
_BARE = (
    r"(?:return|call_indirect|unrealized_conversion_cast)\b"
    r"|(?:call|func|module)\s*+(?:[@{]|(?:private|public|nested|attributes)\b)"
)
_NAMED = pattern(rf"(?:%{SUFFIX}{GAP}(?::{GAP}\w++{GAP})?+(?:,{GAP}|(?==)))++={GAP}")
_NAME = pattern(rf"{STRING}{GAP}\(|{_DOTTED}|{_BARE}")
_ANY_NAME = pattern(rf"(?!(?:max|min)\b){WORD}(?!<)")
# A line that is plainly followed by another op or by the end of a region.
_LINE = pattern(
    rf"[^\n\r]{{1,{LONGEST_REMEMBERED}}}+(?=[\n\r]{GAP}(?:(?P<close>\}})"
    r'|\^\w++(?:\(%[^()]*+\))?+:\s*+[%"]'
    rf"|(?:%{SUFFIX}(?::\d++)?+(?:, %{SUFFIX})*+ = )?+"
    rf"(?:{STRING}\(|{_DOTTED}|{_BARE})(?P<key>\s*+[=,:}}/])?+))"
)
_PLAIN_LOCATION = pattern(r' loc\((#\w++|unknown|"[^"\\]*+":\d++:\d++)\)\Z')
_SPLIT_AT_VALUES = pattern(f"({VALUE})").split
_KEY = pattern(rf"{GAP}({WORD}|{STRING})?+{GAP}")
_TERMINATOR = pattern(r"(?:yield|return|terminator|\.end)\Z")


@dataclass(frozen=True, slots=True, eq=False)
class Segment:
    """The text of an op up to a region, between two, or up to its end."""

    name: str  # of the op, as written but without quotes
    generic: bool
    results: tuple[int, ...]  # how many values each name before the `=` stands for
    tokens: tuple[str, ...]  # a use is `%`, a binder `%=`, and the start of a region `{`
    binders: tuple[Binder | None, ...]  # for each value among the tokens; empty if all are uses
    opens: bool  # whether a region follows
    brackets: str  # those that are open at its end
    context: str  # all that the scan of the op's next segment depends on


class Occurrence(NamedTuple):
    segment: Segment
    names: list[str]  # of the results, then of the values among the tokens
    end: int
    location: str


_lines: dict[str, Segment] = {}


def read_segment(text: str, start: int, end: int, previous: Segment | None, bare_ops: bool) -> Occurrence:
    """The segment at the start of an op, or at the `}` that closes the region after `previous`.

    `bare_ops` says that the ops around may be named without their dialect.
    """
    found = _LINE.match(text, start, end)
    line = found[0] if found else ""
    # What follows the line must leave no doubt that it ends its op or opens a region.
    if not found or (line[-1] == "{" and found.lastgroup):
        return Scan(text, start, end, previous, bare_ops).run()
    location = _PLAIN_LOCATION.search(line) if line[-1] == ")" else None
    parts = _SPLIT_AT_VALUES(line[: location.start()] if location else line)
    key = "\n".join(parts[::2]) + previous.context if previous else "\n".join(parts[::2])
    segment = _lines.get(key)
    if segment and not (location and segment.opens):
        return Occurrence(segment, parts[1::2], found.end(), location[1] if location else "")
    scan = Scan(text, start, end, previous, bare_ops)
    seen = scan.run()
    is_whole = seen.end == found.end() and seen.names == parts[1::2] and scan.last not in CONNECTIVES
    if is_whole and seen.location == (location[1] if location else ""):
        if len(_lines) >= MOST_REMEMBERED:
            _lines.clear()
        _lines[key] = seen.segment
    return seen


def _segment(
    name: str, generic: bool, results: tuple[int, ...], tokens: tuple[str, ...], brackets: str
) -> Segment:
    binders = () if generic else find_binders(name, tokens)
    if binders:
        roles = iter(binders)
        tokens = tuple(
            "%=" if token == "%" and (b := next(roles)) and b.certain else token for token in tokens
        )
    context = f"\r{name} {generic} {brackets}"
    return Segment(name, generic, results, tokens, binders, tokens[-1:] == ("{",), brackets, context)


_shared_segment = lru_cache(MOST_REMEMBERED)(_segment)


class Scan:
    """One pass over the tokens of a segment."""

    def __init__(self, text: str, start: int, end: int, previous: Segment | None, bare_ops: bool) -> None:
        self.text, self.start, self.end, self.bare_ops = text, start, end, bare_ops
        self.resumed = previous is not None
        self.name, self.generic = (previous.name, previous.generic) if previous else ("", False)
        self.opened = [(bracket, start) for bracket in previous.brackets] if previous else []
        self.position = start + self.resumed  # past the last token
        self.last = "}" if previous else "="
        self.defined: list[str] = []
        self.results: list[int] = []
        self.names: list[str] = []
        self.tokens: list[str] = []
        self.offsets: list[int] = []
        self.location = ""

    def run(self) -> Occurrence:
        if not self.resumed:
            self._read_results()
            self._read_name()
        self.read_tokens()
        make = _shared_segment if self.position - self.start <= LONGEST_REMEMBERED else _segment
        brackets = "".join(bracket for bracket, _ in self.opened)
        segment = make(self.name, self.generic, tuple(self.results), tuple(self.tokens), brackets)
        return Occurrence(segment, self.defined + self.names, self.position, self.location)

    def _take(self) -> tuple[str, int]:
        _, first, self.position = lexer.next_token(self.text, self.position, self.end)
        return self.text[first : self.position], first

    def _read_results(self) -> None:
        token = "," if self.text[self.start] == "%" else "="
        while token == ",":
            name, first = self._take()
            if not name.startswith("%"):
                raise Malformed("expected the name of a result", offset=first)
            count, (token, first) = "1", self._take()
            if token == ":":
                count, first = self._take()
                if not (count.isdigit() and len(count) < 9 and 0 < int(count) <= MOST_RESULTS):
                    raise Malformed(f"expected a number of results from 1 to {MOST_RESULTS}", offset=first)
                token, first = self._take()
            if token not in (",", "="):
                raise Malformed("expected '=' after the names of the results", offset=first)
            self.defined.append(name)
            self.results.append(int(count))

    def _read_name(self) -> None:
        self.last, first = self._take()
        self.name, self.generic = lexer.unquote(self.last), self.last.startswith('"')
        if not (self.name and (self.generic or self.last[0].isalpha() or self.last[0] == "_")):
            raise Malformed(f"expected an operation, found {lexer.shown(self.last)}", offset=first)

    def read_tokens(self) -> None:
        """Reads to the end of the op, or past the `{` of its next region."""
        text, end, opened = self.text, self.end, self.opened
        while True:
            kind, first, last = lexer.next_token(text, self.position, end)
            token = text[first:last]
            if kind == "end" or token in ("}", "{-#"):
                if opened:
                    raise self._unclosed()
                return
            if not opened and kind != "mark" and self.last not in CONNECTIVES and self._begins(first, last):
                return
            inside: list[str] = []
            if kind == "value":
                inside.append(token)
            elif token == "{" and self._is_region(first):
                self._add(token, first, last)
                return
            elif token in ("(", "["):
                opened.append((token, first))
                lexer.check_depth(len(opened), first)
            elif token in (")", "]"):
                if not opened:
                    raise Malformed(f"this '{token}' closes nothing", offset=first)
                if CLOSERS[opened[-1][0]] != token:
                    raise self._unclosed()
                opened.pop()
            else:
                last = lexer.extend_token(text, first, last, end, inside)
            if token == "loc" and last > first + 3 and self.last != "=":
                self.location = lexer.tidy(text[first:last])[len("loc(") : -1]
                self.position, self.last = last, ")"
            elif kind != "value":
                self._add(text[first:last], first, last)
            for name in inside:
                self.names.append(name)
                self._add("%", first, last)

    def _add(self, token: str, first: int, last: int) -> None:
        self.tokens.append(token)
        self.offsets.append(first)
        self.position, self.last, self.location = last, token, ""

    def _unclosed(self) -> Malformed:
        bracket, offset = self.opened[-1]
        return Malformed(f"expected a '{CLOSERS[bracket]}' to match the '{bracket}'", offset=offset)

    def _begins(self, first: int, last: int) -> bool:
        """Whether the token here begins another op, a block or the definition of an alias."""
        text, end, mark = self.text, self.end, self.text[first]
        on_new_line = text.find("\n", self.position, first) >= 0
        if mark == "%":
            results = _NAMED.match(text, first, end)
            if results is None:
                return False
            name = results.end()
            may_be_bare = on_new_line or text.startswith("constant", name)
            return bool(_NAME.match(text, name, end) or (may_be_bare and _ANY_NAME.match(text, name, end)))
        if mark == "^":
            return self._is_label(last)
        if mark in "#!":
            is_alias = "." not in text[first:last]
            return is_alias and text.startswith("=", lexer.skip_gap(text, last, end), end)
        if _NAME.match(text, first, end):
            return on_new_line or bool(self.tokens) or self.resumed or not self._may_take_a_name()
        return self.bare_ops and on_new_line and self._is_bare_op(first, last)

    def _may_take_a_name(self) -> bool:
        """Whether the op could go on like `my.call "f"(%x)` or `my.pick a.b`."""
        dialect = self.name.partition(".")[0]
        return dialect not in BODILESS | {"scf", "gpu", "ub"} and not _TERMINATOR.search(self.name)

    def _is_bare_op(self, first: int, last: int) -> bool:
        text = self.text
        if not text[first].isalpha() or text[first:last] in CLAUSES or text.startswith(("(", "<"), last):
            return False
        return first - text.rfind("\n", 0, first) <= self.start - text.rfind("\n", 0, self.start)

    def _is_label(self, position: int) -> bool:
        """A successor may be followed by a colon too, but then by a type."""
        text, end = self.text, self.end
        position = lexer.skip_gap(text, position, end)
        if text.startswith("(", position, end):
            position = lexer.skip_gap(text, lexer.skip_group(text, position, end), end)
        if not text.startswith(":", position, end):
            return False
        first = lexer.skip_gap(text, position + 1, end)
        if text.startswith(("%", "^", "}"), first, end) or _NAME.match(text, first, end):
            return True
        return self.bare_ops and "\n" in text[position:first]

    def _is_region(self, brace: int) -> bool:
        text, end = self.text, self.end
        if self.generic:
            return bool(self.opened)
        if self.last in ("attributes", "="):
            return False
        entry = _KEY.match(text, brace + 1, end)
        assert entry
        key, following = entry[1] or "", text[entry.end() : min(entry.end() + 1, end)]
        if following == "}":
            return not self.opened and self._is_short_region(key, brace, entry.end() + 1)
        if not key:
            is_body = self._has_body() and not self.opened
            return is_body or following == "^" or _NAMED.match(text, entry.end(), end) is not None
        if key.startswith('"'):
            return following == "("
        is_field = following == ":" and "\n" not in entry[0]  # as in `{a: i32}`
        return following not in "=," and ("." in key or not (self.opened or is_field))

    def _has_body(self) -> bool:
        if self.resumed:
            return self.name.startswith(("scf.", "affine.")) and self.last != "}"
        return self.name in BODIED or (self.name.startswith("scf.") and self.name != "scf.yield")

    def _is_short_region(self, key: str, first: int, last: int) -> bool:
        """Whether `{}` or `{key}` is a region."""
        if self._has_body():
            return True
        if self.last == "}" or key.startswith('"'):
            return False
        if self.name.partition(".")[0] in BODILESS and self.name != "vector.mask":
            return False
        if key:
            return bool(_TERMINATOR.search(key)) or ("." in key and "\n" in self.text[first:last])
        return not self.text.startswith(":", lexer.skip_gap(self.text, last, self.end), self.end)
