"""Choosing a form for each loop of a nest whose contents are settled: by cost, or as a rule wishes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from eggfuse.analysis.dependences import Dependence
from eggfuse.cost import sizes
from eggfuse.model.memory import SHAPES_KEPT
from eggfuse.model.schedule import Chain, Loop, Node, chains, loops_in, path_of, statements_of
from eggfuse.model.statement import Statement
from eggfuse.ruleset.signature import Wish
from eggfuse.search.bodies import Meaningless
from eggfuse.search.built import holds_reduction
from eggfuse.search.forms import Forms, with_body
from eggfuse.search.session import Level
from eggfuse.search.shaping import Site, copies, granted
from eggfuse.search.terms import THE_LOOP, Alternative, Term, subterms, weight_of

LARGEST_NEST = (12, 48)  # statements that are refined as a whole, in a quick search and in a thorough one
MOST_JAMMED = (4, 16)  # copies of a statement, likewise
WISHED = 0.95  # on the cost of a nest in which a wish is met, so that it wins among its equals
SEQUENCE = "sequence"  # the kind of a stand-in for several loops, where the search expects one

BY_COST = attrgetter("cost")
_Trial: TypeAlias = tuple[Loop, Alternative]


class Shaped(NamedTuple):
    cost: float  # with the penalties on its forms
    nodes: Sequence[Node]


def _merges(form: Alternative) -> bool:
    """Whether it only joins a loop to its child, which costs nothing and goes with any other form."""
    return form.term[0] == "Merged" and all(
        part[0] in ("For", "Inside", "Leaf") for part in subterms(form.term[1])
    )


def _unrolls(form: Alternative) -> bool:
    match form.term:
        case ("For", "unrolled", ("Leaf", *_), ("Inside", _)):
            return True
    return False


@lru_cache(SHAPES_KEPT)
def _vectorized(form: Term) -> Term | None:
    """The loop whose iterations it puts into vector lanes."""
    marked = (part[-2] for part in subterms(form) if part[0] in ("For", "SinkInto") and part[-3] == "vector")
    return next((leaf for body in marked for leaf in subterms(body) if leaf[0] == "Leaf"), None)


def _is_innermost(loop: Loop) -> bool:
    return all(
        sizes.unrollable(s.shape.domain, tuple(b.axis for b in path_of(s, c))) for s, c in chains(loop.body)
    )


def _jam_factor(form: Alternative) -> int:
    """How many copies of a statement it puts side by side."""
    sunk = (part[3] for part in subterms(form.term) if part[0] == "SinkInto" and part[2] == "unrolled")
    return math.prod(body[2] for body in sunk if body[0] == "Mod")


def _worth_trying(level: Level, offered: Sequence[Alternative]) -> list[Alternative]:
    """A quick search tries only the widest jam that each rule offers."""
    forms = [form for form in offered if not (_merges(form) or _unrolls(form))]
    if level.problem.thorough:
        return forms
    fitting = sorted((form for form in forms if _jam_factor(form) <= MOST_JAMMED[0]), key=_jam_factor)
    return list({form.rules if _jam_factor(form) > 1 else form: form for form in fitting}.values())


@dataclass
class _Descent:
    """Coordinate descent: each loop in turn takes its best form, given the forms of the others."""

    site: Site
    nodes: Sequence[Node]

    @cached_property
    def _around(self) -> Mapping[Loop, Chain]:
        return {loop: chain[:k] for _, chain in chains(self.nodes) for k, loop in enumerate(chain)}

    def run(self) -> Shaped:
        """Short loops are unrolled first, and together: a strip can sink past them only then."""
        site, margin = self.site, self.site.level.problem.target.some_gain
        offers = {
            loop: [form for form in site.offered(self.nodes, loop, paths) if not form.wish.insists]
            for loop, paths in loops_in(self.nodes, site.outer)
        }
        plain = {loop: self._first(loop, list(filter(_merges, own))) for loop, own in offers.items()}
        unrolled = {
            loop: plain[loop] + self._first(loop, list(filter(_unrolls, own))) for loop, own in offers.items()
        }
        trials = [(loop, form) for loop, own in offers.items() for form in _worth_trying(site.level, own)]
        trials = [trial for trial in trials if self._stands_alone(*trial)]
        if any(_vectorized(form.term) for _, form in trials) and site.level.problem.target.vectors:
            return self._improved(self._in_vectors(unrolled, trials), trials)
        if unrolled == plain:
            return self._improved(plain, trials)
        rolled, flat = self.priced(plain), self.priced(unrolled)
        if flat.cost < rolled.cost * margin:
            return self._improved(unrolled, trials)
        rolled, flat = self._improved(plain, trials), self._improved(unrolled, trials)
        return flat if flat.cost < rolled.cost * margin else rolled

    def _in_vectors(self, plain: Forms, trials: Sequence[_Trial]) -> Forms:
        """Where the descent starts: each innermost loop in the first vector form that a rule offers for it.

        Gains such as those of a register tile's rows show only then.
        """
        start, covered = dict(plain), set[Statement]()
        for loop, form in trials:
            lanes = _vectorized(form.term)
            is_open = covered.isdisjoint(loop.bands) and not any(map(_unrolls, start[loop]))
            if lanes and is_open and (lanes != THE_LOOP or _is_innermost(loop)):
                start[loop] = [*start[loop], form]
                covered.update(loop.bands)
        vectors, scalars = self.priced(start), self.priced(plain)
        pays = vectors.cost * self.site.level.problem.target.vector_gain < scalars.cost
        return start if pays and self.site.objection(vectors.nodes) is None else plain

    def _first(self, loop: Loop, forms: Sequence[Alternative]) -> list[Alternative]:
        return next(([form] for form in forms if self._stands_alone(loop, form)), [])

    def _stands_alone(self, loop: Loop, form: Alternative) -> bool:
        """A built-in rule's guards see to that. A user's form is put to the checker at once."""
        return self.site.is_built_in(form) or self.site.attempt(self.nodes, loop, form) is not None

    def priced(self, forms: Forms) -> Shaped:
        level = self.site.level
        try:
            nodes = self.site.apply(self.nodes, forms)
        except Meaningless:  # the form of an inner loop has taken away what this one names
            return Shaped(math.inf, self.nodes)
        if copies(nodes) > max(MOST_JAMMED[level.problem.thorough], copies(self.nodes)):
            return Shaped(math.inf, self.nodes)
        percent = sum(form.penalty for own in forms.values() for form in own if not _merges(form))
        loops = (node for node in nodes if isinstance(node, Loop))
        cost = sum(level.problem.objective.price(loop, self.site.outer, level.caches) for loop in loops)
        return Shaped(cost * weight_of(percent), nodes)

    def _improved(self, chosen: Forms, trials: Sequence[_Trial]) -> Shaped:
        site, problem = self.site, self.site.level.problem
        everything = {statement for node in self.nodes for statement in statements_of(node)}
        best, stale = self.priced(chosen), 0
        for loop, form in list(trials) * (2 if problem.thorough else 1):
            plain = list(filter(_merges, chosen[loop]))
            if (stale := stale + 1) > len(trials):
                break
            if form in chosen[loop]:
                continue
            forms = {**chosen, loop: [*plain, form]}
            if _vectorized(form.term):  # no vector holds another
                if any(_vectorized(f.term) for outer in self._around[loop] for f in chosen[outer]):
                    continue
                for inner in (inner for inner, around in self._around.items() if loop in around):
                    forms[inner] = [f for f in forms[inner] if not _vectorized(f.term)]
            tried, target = self.priced(forms), problem.target
            needed = target.clear_gain if len(loop.bands) == len(everything) else target.local_gain
            if tried.cost >= best.cost * (needed if chosen[loop] == plain else target.some_gain):
                site.level.problem.session.outbid(form, loop.axes()[0].op, tried.cost, best.cost)
                continue
            # Each form was offered for the nest as it stood, and two that are right alone can clash.
            moving = [f for own in forms.values() for f in own if not (_merges(f) or _unrolls(f))]
            if (len(moving) == 1 and form.wish is Wish.UNION) or site.objection(tried.nodes) is None:
                best, chosen, stale = tried, forms, 0
        return best


def _piecewise(site: Site, nest: Loop) -> Shaped:
    """Each inner nest is refined on its own, and the loop around them can only merge."""
    body = [
        node
        for child in nest.body
        for node in (
            _cheapest(site.inside(nest, child), [child]).nodes if isinstance(child, Loop) else [child]
        )
    ]
    merges = list(filter(_merges, site.offered([nest], nest, nest.enter(site.outer))))[:1]
    nest = with_body(nest, body)
    return _Descent(site, [nest]).priced({nest: merges})


def _has_long_strips(nodes: Sequence[Node]) -> bool:
    rolled = (loop for loop, _ in loops_in(nodes) if not (loop.unrolled or loop.vector))
    return any((band.radix or 0) > MOST_JAMMED[1] for loop in rolled for band in loop.bands.values())


def _cheapest(site: Site, nodes: Sequence[Node]) -> Shaped:
    problem, nest = site.level.problem, nodes[0]
    if len(nodes) == 1 and isinstance(nest, Loop) and len(nest.bands) > LARGEST_NEST[problem.thorough]:
        uncut = len(list(chains(nodes))) == len(nest.bands)
        if uncut and problem.objective.hot and holds_reduction(nest, site.outer):
            return _piecewise(site, nest)
    once = _Descent(site, nodes).run()
    # Tiling makes new inner loops, so what was innermost before may now be worth jamming.
    if _has_long_strips(once.nodes) or any(map(site.is_users, (n for n, _ in loops_in(once.nodes)))):
        return min(once, _Descent(site, once.nodes).run(), key=BY_COST)
    return once


def refined(level: Level, nest: Loop, edges: Sequence[Dependence]) -> tuple[float, Loop]:
    """An outermost loop in its best form, and its cost.

    A wish does not make a nest dearer, or the search would pick loops to which it does not apply.
    """
    site = Site(level, edges, nest.bands.keys())
    cost, nodes = _cheapest(site, [nest])
    if wished := granted(site, nest):
        own, nodes = _cheapest(site, wished)
        cost = min(cost, own) * WISHED
    only = nodes[0]
    return cost, only if len(nodes) == 1 and isinstance(only, Loop) else Loop(
        SEQUENCE, nest.bands, tuple(nodes)
    )


def spliced(nodes: Sequence[Node]) -> tuple[Node, ...]:
    """With the loops that each stand-in holds in its place."""
    found: list[Node] = []
    for node in nodes:
        if isinstance(node, Loop) and node.kind == SEQUENCE:
            first = next(child for child in node.body if isinstance(child, Loop))
            found += [replace(first, rules=node.rules + first.rules) if c is first else c for c in node.body]
        else:
            found.append(node)
    return tuple(found)
