"""Trying forms on a nest: what sort each is, going by its primitives, and what the nest then costs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from eggfuse.model.memory import SHAPES_KEPT
from eggfuse.model.schedule import Loop, Node, Paths
from eggfuse.ruleset.signature import Wish
from eggfuse.search.bodies import Meaningless
from eggfuse.search.forms import Forms
from eggfuse.search.shaping import Site, copies
from eggfuse.search.terms import Alternative, Term, subterms, weight_of


class Shaped(NamedTuple):
    cost: float  # with the penalties on its forms
    nodes: Sequence[Node]


class Effect(NamedTuple):
    merges: bool  # it only joins a loop to its child, which costs nothing and goes with any other form
    unrolls: bool  # it only writes the loop out
    jams: int  # how many copies of a statement it puts side by side
    lanes: Term | None  # the loop whose iterations it puts into vector lanes
    only_sums: bool  # it does that just for the statements of ordered sums


@lru_cache(SHAPES_KEPT)
def effect(form: Term) -> Effect:
    parts = subterms(form)
    heads = [part[0] for part in parts]
    keeps = heads[:4] == ["Leaf", "Leaf", "Inside", "For"]
    sunk = (part[3] for part in parts if part[0] == "SinkInto" and part[2] == "unrolled")
    vectors = (part[-2] for part in parts if part[0] in ("For", "SinkInto") and part[-3] == "vector")
    return Effect(
        merges=keeps and heads[4:] == ["Merged"],
        unrolls=keeps and not heads[4:] and form[1] == "unrolled",
        jams=math.prod(body[2] for body in sunk if body[0] == "Mod"),
        lanes=next((leaf for body in vectors for leaf in subterms(body) if leaf[0] == "Leaf"), None),
        only_sums="InOrder" in heads,
    )


class OfferedForms(NamedTuple):
    """The forms that a loop may take, if they pay."""

    merge: list[Alternative]  # one at most
    unroll: list[Alternative]  # likewise
    others: list[Alternative]


def offered(site: Site, nodes: Sequence[Node], loop: Loop, paths: Paths) -> OfferedForms:
    """A built-in rule's guards make its form legal. A user's form is put to the checker at once."""
    found = OfferedForms([], [], [])
    for form in site.offered(nodes, loop, paths):
        if not form.wish.insists and (site.is_built_in(form) or site.attempt(nodes, loop, form)):
            merges, unrolls, *_ = effect(form.term)
            (found.merge if merges else found.unroll if unrolls else found.others).append(form)
    return OfferedForms(found.merge[:1], found.unroll[:1], found.others)


def _moving(forms: Forms) -> Iterable[Alternative]:
    return (form for own in forms.values() for form in own if not any(effect(form.term)[:2]))


def priced(site: Site, nodes: Sequence[Node], forms: Forms, most_copies: float = math.inf) -> Shaped:
    try:
        formed = site.apply(nodes, forms)
    except Meaningless:  # the form of an inner loop has taken away what another names
        return Shaped(math.inf, nodes)
    if most_copies < math.inf and copies(formed) > most_copies:
        return Shaped(math.inf, nodes)
    percent = sum(form.penalty for own in forms.values() for form in own if not effect(form.term).merges)
    price, loops = site.level.problem.objective.price, (node for node in formed if isinstance(node, Loop))
    return Shaped(
        sum(price(loop, site.outer, site.level.caches) for loop in loops) * weight_of(percent), formed
    )


def is_legal(site: Site, forms: Forms, formed: Shaped) -> bool:
    """Each form was offered for the nest as it stood, and two that are right alone can clash."""
    wishes = [form.wish for form in _moving(forms)]
    return wishes in ([], [Wish.UNION]) or site.objection(formed.nodes) is None
