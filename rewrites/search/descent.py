"""Choosing forms by coordinate descent: each loop in turn takes its best, given those of the others.

This suits code that LLVM is left to vectorize, where a form of one loop changes what happens to all.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import attrgetter

from eggfuse.model.schedule import Loop, Node, chains, loops_in, statements_of
from eggfuse.search.built import holds_reduction
from eggfuse.search.forms import Forms, with_body
from eggfuse.search.shaping import Site, copies
from eggfuse.search.terms import Alternative
from eggfuse.search.trials import Shaped, effect, is_legal, offered, priced

LARGEST_NEST = (12, 48)  # statements that are refined as a whole, in a quick search and in a thorough one
MOST_JAMMED = (4, 16)  # copies of a statement, likewise


def _worth_trying(site: Site, forms: Sequence[Alternative]) -> Sequence[Alternative]:
    """A quick search tries only the widest jam that each rule offers."""
    if site.level.problem.thorough:
        return forms
    jams = {form: effect(form.term).jams for form in forms}
    fitting = sorted((form for form in forms if jams[form] <= MOST_JAMMED[0]), key=jams.__getitem__)
    return list({form.rules if jams[form] > 1 else form: form for form in fitting}.values())


def _improved(
    site: Site, nodes: Sequence[Node], chosen: Forms, trials: Sequence[tuple[Loop, Alternative]]
) -> Shaped:
    problem, target = site.level.problem, site.level.problem.target
    everything = {statement for node in nodes for statement in statements_of(node)}
    most = max(MOST_JAMMED[problem.thorough], copies(nodes))
    best, stale = priced(site, nodes, chosen), 0
    for loop, form in list(trials) * (2 if problem.thorough else 1):
        plain = [own for own in chosen[loop] if effect(own.term).merges]
        if (stale := stale + 1) > len(trials):
            break
        if form in chosen[loop]:
            continue
        forms = {**chosen, loop: [*plain, form]}
        tried = priced(site, nodes, forms, most)
        needed = target.clear_gain if len(loop.bands) == len(everything) else target.local_gain
        if tried.cost >= best.cost * (needed if chosen[loop] == plain else target.some_gain):
            if tried.cost < math.inf:
                problem.session.outbid(form, loop.axes()[0].op, tried.cost, best.cost)
        elif is_legal(site, forms, tried):
            best, chosen, stale = tried, forms, 0
    return best


def _once(site: Site, nodes: Sequence[Node]) -> Shaped:
    """Short loops are unrolled first, and together: a strip can sink past them only then."""
    offers = {loop: offered(site, nodes, loop, paths) for loop, paths in loops_in(nodes, site.outer)}
    plain = {loop: own.merge for loop, own in offers.items()}
    unrolled = {loop: own.merge + own.unroll for loop, own in offers.items()}
    trials = [(loop, form) for loop, own in offers.items() for form in _worth_trying(site, own.others)]
    if unrolled == plain:
        return _improved(site, nodes, plain, trials)
    margin = site.level.problem.target.some_gain
    if priced(site, nodes, unrolled).cost < priced(site, nodes, plain).cost * margin:
        return _improved(site, nodes, unrolled, trials)
    rolled, flat = (_improved(site, nodes, forms, trials) for forms in (plain, unrolled))
    return flat if flat.cost < rolled.cost * margin else rolled


def _piecewise(site: Site, nest: Loop) -> Shaped:
    """Each inner nest is refined on its own, and the loop around them can only merge."""
    body: list[Node] = []
    for child in nest.body:
        body += descended(site.inside(nest, child), [child]).nodes if isinstance(child, Loop) else [child]
    merge = offered(site, [nest], nest, nest.enter(site.outer)).merge
    nest = with_body(nest, body)
    return priced(site, [nest], {nest: merge})


def _has_long_strips(nodes: Sequence[Node]) -> bool:
    rolled = (loop for loop, _ in loops_in(nodes) if not (loop.unrolled or loop.vector))
    return any((band.radix or 0) > MOST_JAMMED[1] for loop in rolled for band in loop.bands.values())


def descended(site: Site, nodes: Sequence[Node]) -> Shaped:
    problem, nest = site.level.problem, nodes[0]
    if len(nodes) == 1 and isinstance(nest, Loop) and len(nest.bands) > LARGEST_NEST[problem.thorough]:
        uncut = len(list(chains(nodes))) == len(nest.bands)
        if uncut and problem.objective.hot and holds_reduction(nest, site.outer):
            return _piecewise(site, nest)
    once = _once(site, nodes)
    # Tiling makes new inner loops, so what was innermost before may now be worth jamming.
    if _has_long_strips(once.nodes) or any(site.is_users(loop) for loop, _ in loops_in(once.nodes)):
        return min(once, _once(site, once.nodes), key=attrgetter("cost"))
    return once
