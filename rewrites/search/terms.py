"""Terms of the e-graph as Python tuples, and what saturating one finds."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from eggfuse.ruleset.sexpr import quoted
from eggfuse.ruleset.signature import Wish

Term: TypeAlias = tuple[Any, ...]  # a constructor's name, then its arguments
Subject: TypeAlias = tuple[Term, ...]  # one term, or the two bodies of a `Seq`
# Gives an object with a method for each fact that applies, or None if there is nothing to say.
Oracle: TypeAlias = Callable[[Subject], object]


class Alternative(NamedTuple):
    """An e-node in the seed's class, or a form that is offered for it."""

    term: Term
    rules: tuple[str, ...]
    penalty: int = 0  # percent
    forbidden_by: str = ""
    wish: Wish = Wish.UNION


class Progress(NamedTuple):
    """The first `passed` premises of `rule` hold, and no more, for the first two bodies that they name."""

    rule: str
    passed: int
    bodies: Subject


class Saturation(NamedTuple):
    alternatives: tuple[Alternative, ...]
    progress: tuple[Progress, ...] = ()
    runaway: str | None = None  # the rule that used up the budget
    forbidden: tuple[Term, ...] = ()  # bodies


# The subject of an e-graph that is about a single thing.
THE_LOOP, THE_BUFFER, THE_REGION = ("Leaf", 0, 0), ("Temporary",), ("Region",)


def weight_of(percent: int) -> float:
    """The factor on a cost that carries these penalties."""
    return max(1 + percent / 100, 0.01)


def rules_for(constructor: str, alternatives: Iterable[Alternative]) -> tuple[str, ...]:
    """The rules behind the first alternative of this kind. Empty if none is offered."""
    return next((found.rules for found in alternatives if found.term[0] == constructor), ())


@lru_cache(1 << 12, typed=True)
def text(term: Term | str | int) -> str:
    if isinstance(term, tuple):
        return f"(e.{' '.join([term[0], *map(text, term[1:])])})"
    return quoted(term) if isinstance(term, str) else str(term)


@lru_cache(1 << 12)
def subterms(term: Term) -> tuple[Term, ...]:
    """Inner ones first, and itself last."""
    arguments = (argument for argument in term[1:] if isinstance(argument, tuple))
    return *(part for argument in arguments for part in subterms(argument)), term


def union(first: Term, second: Term) -> str:
    return f"(union {text(first)} {text(second)})"
