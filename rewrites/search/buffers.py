"""Asking the rules of the `Stored` stage about one buffer."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

from eggfuse.frontend.ir import Op
from eggfuse.model.memory import Buffer
from eggfuse.model.plan import Change, Variant
from eggfuse.model.statement import Statement
from eggfuse.ruleset.loader import RuleSet
from eggfuse.ruleset.signature import Wish
from eggfuse.search.names import BufferFacts
from eggfuse.search.session import Session
from eggfuse.search.terms import Alternative


@lru_cache(64)
def _made(ruleset: RuleSet, wishes_only: bool) -> frozenset[str]:
    names = ruleset.wishes if wishes_only else ruleset.rules
    return frozenset(kind for name in names if name in ruleset.rules for kind in ruleset.rules[name].makes())


@dataclass(frozen=True)
class Offers:
    """The answers of the rules. Where a change would not be tried of itself, only wishes count."""

    session: Session
    wishes_only: bool = False

    def wanted(self, kind: str) -> bool:
        """Whether any rule that counts could make such a term."""
        return kind in _made(self.session.ruleset, self.wishes_only)

    def all(self, facts: BufferFacts, *kinds: str) -> list[Alternative]:
        """The strongest wishes first."""
        terms = self.session.storages(facts)
        # A buffer that got the layout of a wish has to stay.
        stays = facts.buffer.cell and any(a.wish.insists and a.term[0] in ("Permute", "Pad") for a in terms)
        found = [a for a in terms if a.term[0] in kinds and not (stays and a.term[0] == "Recompute")]
        return sorted((a for a in found if a.wish.insists or not self.wishes_only), key=lambda a: -a.wish)

    def best(
        self, kind: str, facts: BufferFacts, op: Op, obstacle: Callable[[], str] = lambda: ""
    ) -> Alternative | None:
        """`obstacle` says why it is not legal. A rule that claims that it is is left to the checker."""
        for option in self.all(facts, kind):
            if option.wish is Wish.UNION or not (why := obstacle()):
                return option
            self.session.refuse(option, place_of(facts.buffer, op), why)
        return None

    def taken(
        self, option: Alternative, variant: Variant, buffer: Buffer, statements: Iterable[Statement]
    ) -> Change:
        """`statements` are those of `variant` whose code it moves or drops."""
        originals = tuple(dict.fromkeys(map(variant.original, statements)))
        self.session.grant(option, place_of(buffer, originals[0].op))
        return Change(option.term, buffer.first or buffer, option.rules, originals)


def place_of(buffer: Buffer, otherwise: Op) -> Op:
    return buffer.origin.allocation or otherwise
