"""Searching under other rules, beside the main search and without disturbing it."""

from __future__ import annotations

from collections import ChainMap, defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any, NamedTuple, cast

from eggfuse.frontend.source import Source
from eggfuse.region import Region
from eggfuse.ruleset.loader import RuleSet, load, without
from eggfuse.search.ledger import Ledger
from eggfuse.search.session import Session


class RuleChange(NamedTuple):
    """Leaves out rules, and adds files from this package. Results are priced without their discounts."""

    name: str  # completes "found ..."
    omitted: frozenset[str] = frozenset()
    added: tuple[str, ...] = ()

    def sources(self) -> list[Source]:
        folder = files("eggfuse.alternatives")
        return [Source(name, folder.joinpath(name).read_text("utf-8")) for name in self.added]

    def ruleset(self, session: Session) -> RuleSet:
        own, added = session.options.rules, self.sources()
        active = session.ruleset.rules.keys() - self.omitted
        return without(load((*own, *added)), frozenset(load(own).rules.keys() - active))


BIASES = (
    RuleChange("favouring fusion", added=("fusion.egg",)),
    RuleChange("favouring interchange", added=("interchange.egg",)),
)


def textbook(ruleset: RuleSet) -> list[RuleChange]:
    """Those that find what one would write by hand, to compare the best schedule with."""
    strip_mining = frozenset(
        name for name, rule in ruleset.rules.items() if rule.makes() & {"Div", "ComputeAt"}
    )
    storing = strip_mining | {name for name, rule in ruleset.rules.items() if "Recompute" in rule.makes()}
    return [
        RuleChange("favouring plain fusion", storing, ("fusion.egg",)),
        RuleChange("favouring tiles", storing, ("tiling.egg",)),
        RuleChange("favouring overlapping tiles", storing, ("overlap.egg",)),
    ]


class _Overlay(ChainMap[Hashable, Any]):
    """Reads what the main search has solved, and adds nothing. Retiring a rule makes both layers stale."""

    def clear(self) -> None:
        self.maps = [{}]


class SideSearches:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._memos: dict[Hashable, dict[Hashable, Any]] = defaultdict(dict)

    def solved(self, change: RuleChange | None) -> int:
        """How many subproblems, in this file so far: a measure of effort that is the same in every run."""
        return len(self._memos[self._session.ruleset, change] if change else self._session.memo)

    @contextmanager
    def under(self, region: Region, change: RuleChange | None) -> Iterator[None]:
        """Whatever the session learns or retires meanwhile is undone afterwards."""
        session = self._session
        before, ruleset, memo = dict(vars(session)), session.ruleset, session.memo
        own = self._memos[ruleset, change]
        session.ruleset = change.ruleset(session) if change else ruleset
        session.memo = cast("dict[Hashable, Any]", _Overlay(own) if change else _Overlay(own, memo))
        session.faults, session.watching = [], False
        ledger, region.ledger = region.ledger, Ledger(region.first_loop)
        try:
            yield
        finally:
            vars(session).update(before)
            region.ledger = ledger
