"""What becomes of the user's rules in one region: where they match, and what is done with their terms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from eggfuse.frontend.ir import Op
from eggfuse.model.schedule import Node

# A term is "void" where there is nothing for it to do, as in a nest without the index that it names.
Result: TypeAlias = Literal["granted", "refused", "void", "outbid"]


class Ruling(NamedTuple):
    """On a term that a rule made for a loop, a buffer or a region."""

    rule: str
    op: Op
    result: Result
    why: str = ""  # a clause, such as "it would reverse a dependence on %a"


def standing(rulings: Iterable[Ruling], *, void: bool = False) -> tuple[Ruling, ...]:
    """The refusals, but for those where another term of the same rule was granted."""
    distinct = dict.fromkeys(rulings)
    wanted = ("refused", "void") if void else ("refused",)
    granted = {(rule, op) for rule, op, result, _ in distinct if result == "granted"}
    return tuple([v for v in distinct if v.result in wanted and (v.rule, v.op) not in granted])


@dataclass
class Ledger:
    site: Op | None = None  # the region's first loop
    rulings: list[Ruling] = field(default_factory=list)  # on all that the search tried
    progress: dict[tuple[str, Op], int] = field(default_factory=dict)  # the most premises that held there
    # The refusals that stand in a finished loop, or in the nodes of a solved level.
    within: dict[Node | tuple[Node, ...], tuple[Ruling, ...]] = field(default_factory=dict)
    # For `explain --facts`: what was said of each buffer, by its name, and under "" of the region.
    facts: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))
    kept: set[tuple[str, Op]] = field(default_factory=set)  # wishes to leave something as it is
    # Why the checker stopped a rule's offer in a nest or, with None, in the whole region.
    barred: dict[tuple[str, Op | None], str] = field(default_factory=dict)

    @contextmanager
    def recording(self) -> Iterator[list[Ruling]]:
        """Afterwards, the list has the rulings that were passed meanwhile."""
        start, found = len(self.rulings), list[Ruling]()
        yield found
        found += self.rulings[start:]

    def refusals(self, solved: Node | tuple[Node, ...]) -> tuple[Ruling, ...]:
        return self.within.get(solved, ())

    def hold(self, solved: Node | tuple[Node, ...], refusals: Iterable[Ruling]) -> None:
        if found := tuple(refusals):
            self.within[solved] = found

    def bar(self, rule: str, nest: Op | None, why: str) -> bool:
        """In that nest, and the next time everywhere. False if even that has not helped."""
        for key in ((rule, nest), (rule, None)):
            if key not in self.barred:
                self.barred[key] = why
                return True
        return False

    def objection(self, rules: Iterable[str], ops: Iterable[Op]) -> str:
        """Why one of these rules is barred at one of these ops. Empty if none is."""
        names, starts = set(rules), [op.start for op in ops]
        for (rule, nest), why in self.barred.items():
            if rule in names and (nest is None or any(nest.start <= start < nest.end for start in starts)):
                return why
        return ""
