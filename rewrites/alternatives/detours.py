"""Searching under other rules, beside a sweep and without disturbing it."""

from __future__ import annotations

from collections import ChainMap, defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any, Literal, NamedTuple, cast

from eggfuse.frontend.source import Source
from eggfuse.ruleset.loader import RuleSet, load, without
from eggfuse.search.session import Session


class Detour(NamedTuple):
    """Leaves out a rule, or adds a file of discounts from this package. Results are priced without those."""

    how: Literal["without", "favouring"]
    what: str

    def __str__(self) -> str:
        return f"{self.how} {self.what}"

    def ruleset(self, session: Session) -> RuleSet:
        if self.how == "without":
            return without(session.ruleset, frozenset(session.ruleset.rules.keys() & {self.what}))
        name, own = f"{self.what}.egg", session.options.rules
        discounts = Source(name, files("eggfuse.alternatives").joinpath(name).read_text("utf-8"))
        return without(load((*own, discounts)), frozenset(load(own).rules.keys() - session.ruleset.rules))


BIASES = (Detour("favouring", "fusion"), Detour("favouring", "interchange"))


class _Overlay(ChainMap[Hashable, Any]):
    """Reads what the sweep has solved and adds nothing to it. Retiring a rule makes both layers stale."""

    def clear(self) -> None:
        self.maps = [{}]


class Sidetrack:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._memos: dict[Hashable, dict[Hashable, Any]] = defaultdict(dict)

    def solved(self, detour: Detour | None) -> int:
        """How many subproblems, in this file so far: a measure of effort that is the same in every run."""
        return len(self._memos[self._session.ruleset, detour] if detour else self._session.memo)

    @contextmanager
    def taking(self, detour: Detour | None) -> Iterator[None]:
        """Whatever the session learns or retires meanwhile is undone afterwards."""
        session = self._session
        ruleset, memo, faults = session.ruleset, session.memo, session.faults
        own = self._memos[ruleset, detour]
        session.ruleset = detour.ruleset(session) if detour else ruleset
        session.memo = cast("dict[Hashable, Any]", _Overlay(own) if detour else _Overlay(own, memo))
        session.faults = []
        try:
            yield
        finally:
            session.ruleset, session.memo, session.faults = ruleset, memo, faults
