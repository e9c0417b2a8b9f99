"""What a name in a rule stands for: a term, a fact, a table of the author's, or a definition."""

from __future__ import annotations

from collections.abc import Mapping
from enum import IntEnum
from typing import Literal, NamedTuple, TypeAlias

from eggfuse.ruleset.sexpr import Expression

EQUATABLE = ("Nest", "Storage", "Version")  # terms of all other sorts are equal only if spelled alike
PRIMITIVE = ("i64", "String")


class Wish(IntEnum):
    """How strongly an action asks for its term."""

    UNION = 0  # claims that it is legal, and leaves the choice to the cost
    OFFER = 1  # the same, wherever it is legal
    PREFER = 2  # take it wherever it is legal
    REQUIRE = 3  # take it, or fail

    @property
    def insists(self) -> bool:
        return self >= Wish.PREFER


VERBS = {wish.name.lower(): wish for wish in Wish}


class Definition(NamedTuple):
    parameters: tuple[str, ...]
    body: Expression


class Signature(NamedTuple):
    kind: Literal["constructor", "relation", "function"]
    parameters: tuple[str, ...]
    result: str = ""
    stages: tuple[str, ...] = ()  # in which the program answers it, if it is a fact
    subject: tuple[str, ...] = ()  # the sorts of the first arguments, which a fact is asked about
    definition: Definition | None = None
    decisions: frozenset[tuple[str, ...]] = frozenset()  # the lines of `decisions.egg` that list it


Signatures: TypeAlias = Mapping[str, Signature]
