"""Affine maps, sets and subscripts, before they are applied to the values of one op."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from eggfuse.frontend import lexer
from eggfuse.frontend.errors import MAX_DEPTH, Malformed, Unsupported
from eggfuse.frontend.grammar import Symbol, parse_text
from eggfuse.frontend.ir import Application, Binary, Dim, Expr, Value


class Pattern(NamedTuple):
    """An `Application` with places among an op's operands instead of values."""

    results: tuple[Expr, ...]
    places: tuple[int, ...] = ()
    symbols: int = 0

    def bind(self, operands: Sequence[Value]) -> Application:
        return Application(self.results, tuple([operands[place] for place in self.places]), self.symbols)


class Map(NamedTuple):
    """An affine map, or the constraints of an integer set."""

    results: tuple[Expr, ...]
    inputs: int
    symbols: int
    equalities: tuple[bool, ...] = ()

    def applied(self, places: Sequence[int]) -> Pattern:
        if len(places) != self.inputs:
            raise Malformed(f"the map or set takes {self.inputs} operands, but is given {len(places)}")
        return Pattern(self.results, tuple(places), self.symbols)

    def subscripts(self, first: int) -> list[Any]:
        """The results as the pretty form spells them, over the operands from `first` on."""
        dimensions = self.inputs - self.symbols

        def mention(dim: Dim) -> Dim | Symbol:
            return (Dim if dim.position < dimensions else Symbol)(first + dim.position)

        return [_substitute(result, mention) for result in self.results]


def _substitute(expression: Any, leaf: Callable[[Any], Any], depth: int = 0) -> Any:
    if isinstance(expression, int):
        return expression
    if not isinstance(expression, Binary):
        return leaf(expression)
    if depth > MAX_DEPTH:
        raise Unsupported
    operator, left, right = expression
    return Binary(operator, _substitute(left, leaf, depth + 1), _substitute(right, leaf, depth + 1))


def subscript_pattern(expressions: Sequence[Any]) -> Pattern:
    """Expressions over values, with an operand for each value that they mention."""
    is_symbol: dict[int, bool] = {}

    def note(leaf: Any) -> None:
        if isinstance(leaf, str):
            raise Malformed(f"expected a value or a number, found {lexer.shown(str(leaf))}")
        is_symbol[leaf.position] = isinstance(leaf, Symbol)

    for expression in expressions:
        _substitute(expression, note)
    dims = {place: Dim(k) for k, place in enumerate(sorted(is_symbol, key=is_symbol.__getitem__))}
    results = tuple(_substitute(expression, lambda leaf: dims[leaf.position]) for expression in expressions)
    return Pattern(results, tuple(dims), sum(is_symbol.values()))


def named_map(inputs: Sequence[Any], expressions: Sequence[Any]) -> Map:
    """Expressions over the names of dimensions and symbols."""
    names = [*inputs[0], *(inputs[1] or ())]
    dims = {str(name): Dim(position) for position, name in enumerate(names)}
    if len(dims) != len(names):
        raise Malformed("a dimension or symbol is declared twice")

    def declared(leaf: Any) -> Dim:
        if not isinstance(leaf, str) or str(leaf) not in dims:
            raise Malformed("an affine map or set can only use its own dimensions and symbols")
        return dims[str(leaf)]

    return Map(tuple(_substitute(e, declared) for e in expressions), len(names), len(inputs[1] or ()))


def _body(keyword: str, text: str) -> Any:
    name, _, body = text.partition("<")
    if name.strip() != keyword or not body.endswith(">"):
        kind = "an undefined alias" if text.startswith("#") and not body else "something else"
        raise Malformed(f"expected an {keyword}, but {lexer.shown(text)} is {kind}")
    return parse_text(keyword, body[:-1])


@lru_cache(4096)
def parse_map(text: str) -> Map:
    return named_map(*_body("affine_map", text))


@lru_cache(4096)
def parse_set(text: str) -> Map:
    inputs, *constraints = _body("affine_set", text)
    expressions, equalities = zip(*constraints or [(0, True)], strict=True)
    return named_map(inputs, expressions)._replace(equalities=equalities)
