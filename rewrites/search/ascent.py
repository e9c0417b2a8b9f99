"""Choosing forms from the innermost loops outward, each by the cost of what is inside it.

This suits a machine for which we print vector code ourselves: a loop's cost then depends on little outside.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from eggfuse.cost import sizes
from eggfuse.cost.compute import gives_columns
from eggfuse.model.schedule import Loop, loops_in, statements_in
from eggfuse.search.bodies import in_order
from eggfuse.search.built import numbered_loops
from eggfuse.search.forms import Forms
from eggfuse.search.shaping import Site
from eggfuse.search.terms import THE_LOOP, Alternative
from eggfuse.search.trials import Shaped, effect, is_legal, offered, priced

MOST_JAMMED = 16  # copies of a statement
REMAINDER = 1.02  # on the cost of a form that leaves iterations over, whose code is printed a second time

_Trial = tuple[Shaped, Alternative]  # a loop in this form


class _Choices(NamedTuple):
    """Forms for the loops of one subtree. Which are best depends on what a loop around it does."""

    alone: Forms  # if it does nothing
    jammed: Forms  # if it runs several iterations side by side, as the rows of a register tile
    scalar: Forms  # if it runs in vector lanes itself
    sums: Forms  # if it runs only its ordered sums in lanes; this has just their loops


def _together(parts: Sequence[_Choices]) -> _Choices:
    return _Choices(*({loop: own for part in parts for loop, own in part[k].items()} for k in range(4)))


def _choose(site: Site, loop: Loop) -> _Choices:
    """A subtree recurs in each fusion that it could be part of, and in each variant."""
    loops = list(numbered_loops(loop).values())
    key = ("forms", site.signature(loop))
    choices, twins = site.level.problem.session.remembered(key, lambda: (_cheapest(site, loop), loops))
    own = dict(zip(twins, loops, strict=True))
    return _Choices(*({own[twin]: forms for twin, forms in choice.items()} for choice in choices))


def _lanes(formed: Shaped) -> int:
    vectors = (loop for loop, _ in loops_in(formed.nodes) if loop.vector)
    return max((band.radix or 0 for loop in vectors for band in loop.bands.values()), default=0)


def _columns(site: Site, loop: Loop, trials: Sequence[_Trial]) -> list[_Trial]:
    """The forms that make one row of a register tile, the best first."""
    paths = loop.enter(site.outer)
    if not gives_columns(paths, site.level.problem.target):
        return [trial for trial in trials if effect(trial[1].term).lanes not in (None, THE_LOOP)]
    most = site.facts([loop], loop, paths).tile_width() or 0
    fitting = (trial for trial in trials if effect(trial[1].term).lanes and 0 < _lanes(trial[0]) <= most)
    return sorted(fitting, key=lambda trial: -_lanes(trial[0]))


def _cheapest(site: Site, loop: Loop) -> _Choices:
    children = [child for child in loop.body if isinstance(child, Loop)]
    inner = _together([_choose(site.inside(loop, child), child) for child in children])
    merge, unroll, others = offered(site, [loop], loop, loop.enter(site.outer))
    plain = _Choices(*({**forms, loop: merge + unroll} for forms in inner))._replace(sums=inner.sums)
    if not others:
        return plain

    def taking(form: Alternative) -> Forms:
        _, _, jams, lanes, only_sums = effect(form.term)
        around = dict(inner.jammed if jams > 1 else inner.alone)
        if lanes:
            in_lanes = set(
                statements_in(inner.sums if only_sums else [numbered_loops(loop).get(lanes, loop)])
            )
            around |= {
                other: own for other, own in inner.scalar.items() if not in_lanes.isdisjoint(other.bands)
            }
        return {**around, **(inner.sums if only_sums else {}), loop: [*merge, form]}

    target, session = site.level.problem.target, site.level.problem.session
    before = priced(site, [loop], plain.alone)
    # LLVM may vectorize an innermost loop just as well, but only if it can prove what we already have.
    left_to_llvm = plain.alone == plain.scalar and not unroll
    trials = [(priced(site, [loop], taking(form), MOST_JAMMED), form) for form in others]
    trips = max(sizes.band_trips(s.shape.domain, path, target) for s, path in loop.enter(site.outer).items())

    def score(tried: Shaped, form: Alternative) -> float:
        _, _, jams, lanes, _ = effect(form.term)
        margin = target.vector_gain if left_to_llvm and lanes else 1 / target.local_gain
        return tried.cost * margin * (REMAINDER if trips % jams else 1)

    best, least = plain.alone, before.cost
    for tried, form in sorted(trials, key=lambda trial: score(*trial)):
        if best is plain.alone and score(tried, form) < least and is_legal(site, taking(form), tried):
            best, least = taking(form), tried.cost
        else:
            session.outbid(form, loop.axes()[0].op, tried.cost, least)
    # The columns of a register tile may lose on their own, since they wait for each other without rows.
    columns = _columns(site, loop, trials)
    tile = next((taking(form) for tried, form in columns if is_legal(site, taking(form), tried)), None)
    # Nor does an unrolled sum gain anything until its rows are in lanes.
    steps = (form for _, form in trials if in_order([loop.bands]) and not children)
    sums = next(({loop: [form]} for form in steps if not effect(form.term).lanes), inner.sums)
    return _Choices(best, tile or (plain.jammed if best is plain.alone else best), plain.scalar, sums)


def ascended(site: Site, nest: Loop) -> Shaped:
    """Vector code that was preferred to the plain loops has to be preferred to the input as well."""
    choices = _choose(site, nest)
    best = priced(site, [nest], choices.alone)
    if choices.alone == choices.scalar:
        return best
    plain = site.level.problem.objective.price(nest, site.outer, site.level.caches)
    return best._replace(cost=min(best.cost, plain * site.level.problem.target.some_gain))
