"""Choosing a form for each loop of a nest whose contents are settled."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from eggfuse.analysis.dependences import Dependence
from eggfuse.model.schedule import Loop, Paths, chains, loops_in
from eggfuse.search.built import BuiltFacts, holds_reduction
from eggfuse.search.forms import apply_forms, with_body
from eggfuse.search.session import Level
from eggfuse.search.terms import Alternative

CLEAR_GAIN = 0.9  # what a harder-to-read loop may cost at most, as a share of the plain one
SOME_GAIN = 0.97  # and one that is no harder to read
LARGEST_NEST = (12, 48)  # statements that are refined as a whole, in a quick search and in a thorough one
LONGEST_STRIP = 1 << 20
MOST_JAMMED = 16  # copies of a statement
MOST_JAMMED_OFTEN = 4  # in a large region, where many nests may be jammed


def _most_copies(nest: Loop) -> int:
    """Of one statement, that jamming makes."""
    return max(
        math.prod(loop.bands[s].strip or 1 for loop in around if loop.unrolled)
        for s, around in chains([nest])
    )


def _is_sensible(form: Alternative) -> bool:
    match form.term:
        case ("Jam", _, int(factor)):
            return 2 <= factor <= MOST_JAMMED
        case ("Tile", _, int(length)):
            return 2 <= length <= LONGEST_STRIP
    return form.term[0] in ("Merge", "Unroll", "Peel", "Expand")


def _among(edges: Sequence[Dependence], loop: Loop) -> list[Dependence]:
    return [edge for edge in edges if edge.source in loop.bands and edge.sink in loop.bands]


def _offered(level: Level, loop: Loop, paths: Paths, edges: Sequence[Dependence]) -> list[Alternative]:
    if loop.unrolled or any(band.strip for band in loop.bands.values()):
        return []
    facts = BuiltFacts(level, loop, paths, _among(edges, loop))
    return list(filter(_is_sensible, level.problem.session.forms(loop.kind, facts)))


def _of_kind(offered: Sequence[Alternative], *kinds: str) -> list[Alternative]:
    return [form for form in offered if form.term[0] in kinds]


def _trials(offers: Mapping[Loop, Sequence[Alternative]], rounds: int) -> list[dict[Loop, Alternative]]:
    """Short loops go first, and together: a strip can sink past them only once they are unrolled."""
    unrolling = {loop: form for loop, offered in offers.items() for form in _of_kind(offered, "Unroll")[:1]}
    singly = [
        {loop: form}
        for loop, offered in offers.items()
        for form in _of_kind(offered, "Peel", "Expand", "Jam", "Tile")
    ]
    return [trial for trial in (unrolling, *singly * rounds) if trial]


def _descend(level: Level, nest: Loop, edges: Sequence[Dependence], outer: Paths) -> Loop:
    """Coordinate descent: each loop in turn takes its best form, given the forms of the others."""
    objective, thorough = level.problem.objective, level.problem.thorough
    offers = {loop: _offered(level, loop, paths, edges) for loop, paths in loops_in([nest], outer)}
    plain = chosen = {loop: _of_kind(offered, "Merge")[:1] for loop, offered in offers.items()}
    best = apply_forms(nest, outer, plain) if any(plain.values()) else nest
    trials = _trials(offers, rounds=2 if thorough else 1)
    price = objective.price(best, outer, level.caches) if trials else 0
    for trial in trials:
        changed = {loop: [*plain[loop], form] for loop, form in trial.items()}
        if any(chosen[loop] == forms for loop, forms in changed.items()):
            continue
        tried = apply_forms(nest, outer, chosen | changed)
        if _most_copies(tried) > (MOST_JAMMED if thorough else MOST_JAMMED_OFTEN):
            continue
        cost = objective.price(tried, outer, level.caches)
        cost *= 1 + sum(form.penalty for form in trial.values()) / 100
        as_readable = any(
            form.term[0] == "Unroll" or chosen[loop] != plain[loop] for loop, form in trial.items()
        )
        if cost < price * (SOME_GAIN if as_readable else CLEAR_GAIN):
            best, price, chosen = tried, cost, chosen | changed
    return best


def _piecewise(level: Level, nest: Loop, edges: Sequence[Dependence], outer: Paths) -> Loop:
    """Each inner nest is refined on its own, and the loop around them can only merge."""
    paths = nest.enter(outer)
    inner = replace(level, caches=level.problem.objective.caches(paths))
    body = [refined(inner, n, _among(edges, n), paths) if isinstance(n, Loop) else n for n in nest.body]
    merges = _of_kind(_offered(level, nest, paths, edges), "Merge")[:1]
    nest = with_body(nest, tuple(body))
    return apply_forms(nest, outer, {nest: merges})


def _is_tiled(nest: Loop) -> bool:
    rolled = (loop for loop, _ in loops_in([nest]) if not loop.unrolled)
    return any(band.point and band.strip > MOST_JAMMED for loop in rolled for band in loop.bands.values())


def refined(level: Level, nest: Loop, edges: Sequence[Dependence], outer: Paths) -> Loop:
    """The nest with each loop in the form that makes it cheapest."""
    problem = level.problem
    large = len(nest.bands) > LARGEST_NEST[problem.thorough]
    if large and problem.objective.hot and holds_reduction(nest, outer):
        return _piecewise(level, nest, edges, outer)
    once = _descend(level, nest, edges, outer)
    # Tiling makes new inner loops, so what was innermost before may now be worth jamming.
    return _descend(level, once, edges, outer) if _is_tiled(once) else once
