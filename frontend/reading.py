"""What the text of an op says, whatever the names of its values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from eggfuse.frontend import lexer
from eggfuse.frontend.affine import Map, parse_map
from eggfuse.frontend.errors import MAX_DEPTH, Malformed
from eggfuse.frontend.grammar import FunctionType, parse_text, parse_tokens
from eggfuse.frontend.ir import Dim, Form, Op, Type, Value
from eggfuse.frontend.lexer import STRING, WORD, pattern
from eggfuse.frontend.text import expand
from eggfuse.frontend.types import parse_type

# Makes the form of one op that has the text that was read.
Binding: TypeAlias = Callable[[Op], Form]
# A number, or the place of an operand.
Mixed: TypeAlias = int | Dim

DYNAMIC = -(1 << 63)  # stands for an operand in a list of static numbers
_ENTRY = pattern(rf"({WORD}|{STRING})(?: ?= ?(?=.)|\Z)")
_FLAGS = {"fastmath": "fastmath", "overflow": "overflowFlags"}
_DEFAULTS = {
    ("nontemporal", "false"),
    ("fastmath", "#arith.fastmath<none>"),
    ("overflowFlags", "#arith.overflow<none>"),
}


class Syntax(NamedTuple):
    """How to read an op that has a form. If it is `strict`, text that does not fit is an error."""

    pretty: Callable[[Reading], Binding]
    generic: Callable[[Reading], Binding]
    strict: bool = False


class Aliases(dict[str, str]):
    """Texts with their aliases expanded, as they are asked for."""

    def __init__(self, definitions: Mapping[str, str], source: str) -> None:
        self.definitions, self.source = definitions, source

    def __missing__(self, text: str) -> str:
        self[text] = expand(self.definitions, text)
        return self[text]


def dictionary(text: str) -> dict[str, str]:
    entries = {}
    for item in lexer.items(text):
        found = _ENTRY.match(item)
        if not found:
            raise Malformed(f"expected an attribute, found {lexer.shown(item)}")
        value = item[found.end() :]
        entries[lexer.unquote(found[1])] = "" if value == "unit" else value
    return entries


def bind_mixed(entries: Iterable[Mixed], operands: Sequence[Value]) -> tuple[int | Value, ...]:
    return tuple([entry if isinstance(entry, int) else operands[entry.position] for entry in entries])


def mixed(entries: Sequence[Any]) -> list[Mixed]:
    """Checks that parsed expressions are plain numbers and values."""
    if not all(isinstance(entry, int | Dim) for entry in entries):
        raise Malformed("expected a number or a value, found an expression")
    return list(entries)


def places(entries: Sequence[Any]) -> list[int]:
    """Checks that parsed expressions are plain values."""
    if not all(isinstance(entry, Dim) for entry in entries):
        raise Malformed("expected a value, found a number or an expression")
    return [entry.position for entry in entries]


class Reading:
    """One is shared by all the ops of a file that have the same tokens."""

    def __init__(self, name: str, tokens: tuple[str, ...], aliases: Aliases) -> None:
        self.name, self.tokens, self.aliases = name, tokens, aliases
        self.attributes: dict[str, str] = {}
        self.operands: dict[int, Type] = {}  # the types that are stated, by place
        self.results: list[Type] | None = None
        self.arguments: list[Type] = []  # of the entry block, if the header defines them
        self.segments: list[range] = []  # the places of each group of operands, in the generic form
        self.form: Binding | None = None

    def parse(self, rule: str) -> Any:
        return parse_tokens(rule, self.tokens)

    def type(self, text: str) -> Type:
        return parse_type(self.aliases[str(text)])

    def types(self, texts: Iterable[str]) -> list[Type]:
        return [self.type(text) for text in texts]

    def signature(self, text: str) -> tuple[list[Type], list[Type]]:
        function = text if isinstance(text, FunctionType) else parse_text("function_type", self.aliases[text])
        return self.types(function.inputs), self.types(function.results)

    def map(self, text: str) -> Map:
        return parse_map(self.aliases[str(text)])

    def integer(self, text: str) -> int:
        return lexer.integer(self.aliases[str(text)].partition(":")[0].replace(" ", ""))

    def state(self, places: Iterable[int], type: Type) -> None:
        self.operands.update(dict.fromkeys(places, type))

    def add_attributes(self, dictionaries: Iterable[str]) -> None:
        for text in dictionaries:
            entries = dictionary(str(text)).items()
            self.attributes.update(entry for entry in entries if entry not in _DEFAULTS)

    def add_flags(self, tokens: Iterable[str]) -> None:
        """Adds the attributes that the pretty form spells `fastmath<fast>` and `overflow<nsw>`."""
        for token in tokens:
            if key := _FLAGS.get(token.partition("<")[0].strip()):
                self.add_attributes([f"{{{key} = #arith.{lexer.tidy(token)}}}"])

    def take(self, key: str) -> str:
        """Removes an attribute that the form holds, and gives its value with aliases expanded."""
        if key not in self.attributes:
            raise Malformed(f"expected the attribute '{key}'")
        return self.aliases[self.attributes.pop(key)]

    def take_list(self, key: str) -> list[str]:
        """The items of `[1, 2]` or of `array<i64: 1, 2>`, or of the older `dense<[1, 2]> : tensor<2xi32>`."""
        text = self.take(key)
        if text.startswith("array<"):
            return lexer.items("<" + (text.partition(":")[2] or ">"))
        if not text.startswith("dense<"):
            return lexer.items(text)
        literal, _, type = text.rpartition(" : ")
        elements = literal.removeprefix("dense<").removesuffix(">").strip()
        if elements.startswith("["):
            return lexer.items(elements)
        (count, *_) = parse_type(type).shape or (0,)
        return [elements] * min(count or 0, MAX_DEPTH)

    def take_integers(self, key: str) -> list[int]:
        return [self.integer(item) for item in self.take_list(key)]

    def take_mixed(self, key: str, dynamic: Iterable[int]) -> list[Mixed]:
        return merge([None if n == DYNAMIC else n for n in self.take_integers(key)], dynamic)

    def groups(self, count: int) -> list[range]:
        if len(self.segments) != count:
            raise Malformed(f"expected {count} 'operandSegmentSizes' that add up to the number of operands")
        return self.segments


def merge(static: Sequence[int | None], dynamic: Iterable[int]) -> list[Mixed]:
    """Fills the gaps among static numbers with operands."""
    operands = [Dim(place) for place in dynamic]
    if len(operands) != static.count(None):
        raise Malformed(f"expected {static.count(None)} dynamic operands, found {len(operands)}")
    remaining = iter(operands)
    return [next(remaining) if number is None else number for number in static]
