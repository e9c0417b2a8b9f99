"""Runs grammar.lark over tokens."""

from __future__ import annotations

from collections.abc import Callable, Container
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedToken

from eggfuse.frontend import lexer
from eggfuse.frontend.errors import Malformed
from eggfuse.frontend.ir import Binary, Dim
from eggfuse.frontend.segments import LONGEST_REMEMBERED, MOST_REMEMBERED

STARTS = """generic parameters function_type affine_map affine_set affine_for affine_parallel scf_for
    scf_parallel scf_forall affine_if affine_apply access subview view reinterpret_cast reshape transpose
    constant index_constant constant_mask compare index_compare call get_global global function structured"""

_BY_FIRST = {"%": "VALUE", '"': "STRING", "@": "SYMBOL", "^": "LABEL", "{": "DICTIONARY", "<": "PROPERTIES"}
_DESCRIPTIONS = {
    "VALUE": "a value",
    "NAME": "a name",
    "INTEGER": "an integer",
    "FLOAT": "a number",
    "STRING": "a string",
    "SYMBOL": "a symbol",
    "LABEL": "a block",
    "DICTIONARY": "attributes",
    "PROPERTIES": "properties",
    "REGION": "a region",
    "$END": "the end of the op",
}


class Symbol(NamedTuple):
    """`symbol(%n)` in a subscript. A plain value is the `Dim` of its place among the op's operands."""

    position: int


class FunctionType(str):
    inputs: list[str]
    results: list[str]


def combine(operator: str, left: Any, right: Any) -> Any:
    """An affine expression, folded if both sides are numbers."""
    if isinstance(left, int) and isinstance(right, int):
        if operator in "+*":
            return left + right if operator == "+" else left * right
        if right > 0:
            return {"floordiv": left // right, "ceildiv": -(-left // right), "mod": left % right}[operator]
    return Binary(operator, left, right)


class _Callbacks(Transformer[Token, Any]):
    def __default__(self, data: str, children: list[Any], meta: object) -> Any:
        return super().__default__(data, children, meta) if data.startswith("_") else children  # type: ignore[no-untyped-call]

    def first(self, children: list[Any]) -> Any:
        return children[0]

    def value(self, children: list[Token]) -> Dim:
        return Dim(int(children[0]))

    def symbol(self, children: list[Dim]) -> Symbol:
        return Symbol(children[0].position)

    def integer(self, children: list[Token]) -> int:
        return lexer.integer(children[0])

    def negative(self, children: list[Token]) -> int:
        return -lexer.integer(children[0])

    def negate(self, children: list[Any]) -> Any:
        return combine("*", children[0], -1)

    def add(self, children: list[Any]) -> Any:
        return combine("+", *children)

    def subtract(self, children: list[Any]) -> Any:
        left, right = children
        return left if right == 0 else combine("+", left, combine("*", right, -1))

    def binary(self, children: list[Any]) -> Any:
        return combine(str(children[1]), children[0], children[2])

    def at_least(self, children: list[Any]) -> tuple[Any, bool]:
        return self.subtract(children), False

    def at_most(self, children: list[Any]) -> tuple[Any, bool]:
        return self.subtract(children[::-1]), False

    def equal(self, children: list[Any]) -> tuple[Any, bool]:
        return self.subtract(children), True

    def bare_output(self, children: list[Token]) -> list[Any]:
        return [[None, children[0], []]]

    def function_type(self, children: list[list[str]]) -> FunctionType:
        inputs, results = children
        is_bare = len(results) == 1 and not isinstance(results[0], FunctionType)
        type = FunctionType(
            f"({', '.join(inputs)}) -> " + (results[0] if is_bare else f"({', '.join(results)})")
        )
        type.inputs, type.results = inputs, results
        return type


@cache
def _parser() -> tuple[Lark, dict[str, str]]:
    """The parser, and its terminal for each keyword and mark."""
    grammar = Path(__file__).with_suffix(".lark").read_text(encoding="utf-8")
    parser = Lark(grammar, parser="lalr", lexer="basic", start=STARTS.split(), transformer=_Callbacks())
    return parser, {terminal.pattern.value: terminal.name for terminal in parser.terminals} | {"{": "REGION"}


def _terminal(token: str) -> str:
    if token[0].isdigit():
        return "FLOAT" if "." in token else "INTEGER"
    return "NAME" if token[0].isalpha() or token[0] in "_#!" else _BY_FIRST.get(token[0], token)


def _parse(rule: str, tokens: tuple[str, ...]) -> Any:
    parser, keywords = _parser()
    state = parser.parse_interactive("", rule)
    choices: Callable[[], Container[str]] = state.choices
    accepts: Callable[[], set[str]] = state.accepts
    uses = index = 0
    try:
        for index, token in enumerate(tokens):
            terminal = keywords.get(token)
            # Keywords are not reserved: where one cannot stand, it is a name.
            if terminal is None or (token[0].isalpha() and terminal not in choices()):
                terminal = _terminal(token)
            state.feed_token(Token(terminal, str(uses) if terminal == "VALUE" else token, index))
            uses += token == "%"
        index = len(tokens)
        return state.feed_token(Token("$END", ""))
    except UnexpectedToken as error:
        names = _DESCRIPTIONS | {name: f"'{text}'" for text, name in keywords.items() if name != "REGION"}
        found = names.get(error.token.type) if error.token.type in ("VALUE", "REGION", "$END") else None
        expected = sorted(names[name] for name in accepts())
        raise Malformed(
            f"expected {' or '.join(expected)}, found {found or lexer.shown(str(error.token))}", token=index
        ) from None


_remembered = lru_cache(MOST_REMEMBERED)(_parse)


def parse_tokens(rule: str, tokens: tuple[str, ...]) -> Any:
    """The children of a rule. They are shared between calls and must not be changed."""
    return (_remembered if sum(map(len, tokens)) <= LONGEST_REMEMBERED else _parse)(rule, tokens)


def parse_text(rule: str, text: str) -> Any:
    """Like `parse_tokens`, for a text within a token, which faults cannot point into."""
    try:
        return parse_tokens(rule, lexer.tokenize(text))
    except Malformed as fault:
        raise type(fault)(f"in {lexer.shown(text)}: {fault}") from None
