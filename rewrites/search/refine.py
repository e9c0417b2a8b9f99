"""Choosing a form for each loop of a nest whose contents are settled."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from eggfuse.analysis.dependences import Dependence
from eggfuse.model.schedule import Loop, Node, Paths, loops_in
from eggfuse.search.built import BuiltFacts, holds_reduction
from eggfuse.search.forms import apply_forms, with_body
from eggfuse.search.session import Level
from eggfuse.search.terms import Alternative, weight_of

CLEAR_GAIN = 0.9  # what a harder-to-read loop may cost at most, as a share of the plain one
LOCAL_GAIN = 0.95  # a nest in which only a part becomes harder to read
SOME_GAIN = 0.97  # and one that is no harder to read
LARGEST_NEST = (12, 48)  # statements that are refined as a whole, in a quick search and in a thorough one
LONGEST_STRIP = 1 << 20
MOST_JAMMED = 16  # copies of a statement
MOST_JAMMED_OFTEN = 4  # in a large region, where many nests may be jammed

BY_COST = attrgetter("cost")
_Forms: TypeAlias = dict[Loop, list[Alternative]]
_Trial: TypeAlias = tuple[Loop, Alternative]


class Shaped(NamedTuple):
    cost: float  # with the penalties on its forms
    nest: Loop


def _factor(form: Alternative) -> int:
    """How many copies of a statement it puts side by side."""
    return int(form.term[2]) if form.term[0] in ("Jam", "Interleave") else 1


def _most_copies(node: Node, forms: _Forms) -> int:
    if not isinstance(node, Loop):
        return 1
    own = node.bands[next(iter(node.bands))].strip if node.unrolled else 0
    own = own or math.prod(map(_factor, forms.get(node, ())))
    return own * max(_most_copies(child, forms) for child in node.body)


def _interleaves_in_a_strip(node: Node, forms: _Forms, in_strip: bool = False) -> bool:
    """Iterations are offered as independent for one outer iteration, which a sunk strip no longer is."""
    if not isinstance(node, Loop):
        return False
    own = forms.get(node, ())
    if in_strip and _of_kind(own, "Interleave"):
        return True
    in_strip = in_strip or bool(_of_kind(own, "Jam", "Tile"))
    return any(_interleaves_in_a_strip(child, forms, in_strip) for child in node.body)


def _worth_trying(level: Level, offered: Sequence[Alternative]) -> list[Alternative]:
    """A quick search tries only the widest jam that each rule offers."""
    forms = _of_kind(offered, "Peel", "Expand", "Interleave", "Jam", "Tile")
    if level.problem.thorough:
        return forms
    fitting = sorted((form for form in forms if _factor(form) <= MOST_JAMMED_OFTEN), key=_factor)
    return list({form.rules if form.term[0] == "Jam" else form: form for form in fitting}.values())


def _is_sensible(form: Alternative) -> bool:
    match form.term:
        case ("Jam", _, int(factor)):
            return 2 <= factor <= MOST_JAMMED
        case ("Interleave", _, int(factor), int(gap)):
            return 2 <= factor <= MOST_JAMMED and 1 <= gap <= LONGEST_STRIP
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


def _shaped(level: Level, nest: Loop, outer: Paths, forms: _Forms) -> Shaped:
    most = MOST_JAMMED if level.problem.thorough else MOST_JAMMED_OFTEN
    if _most_copies(nest, forms) > most or _interleaves_in_a_strip(nest, forms):
        return Shaped(math.inf, nest)
    loop = apply_forms(nest, outer, forms)
    percent = sum(form.penalty for own in forms.values() for form in own if form.term[0] != "Merge")
    return Shaped(level.problem.objective.price(loop, outer, level.caches) * weight_of(percent), loop)


def _improved(level: Level, nest: Loop, outer: Paths, chosen: _Forms, trials: Sequence[_Trial]) -> Shaped:
    """Coordinate descent: each loop in turn takes its best form, given the forms of the others."""
    best, stale = _shaped(level, nest, outer, chosen), 0
    for loop, form in list(trials) * (2 if level.problem.thorough else 1):
        plain = _of_kind(chosen[loop], "Merge")
        if (stale := stale + 1) > len(trials):
            break
        if form in chosen[loop]:
            continue
        tried = _shaped(level, nest, outer, chosen | {loop: [*plain, form]})
        needed = CLEAR_GAIN if len(loop.bands) == len(nest.bands) else LOCAL_GAIN
        if tried.cost < best.cost * (needed if chosen[loop] == plain else SOME_GAIN):
            best, chosen, stale = tried, chosen | {loop: [*plain, form]}, 0
    return best


def _descend(level: Level, nest: Loop, edges: Sequence[Dependence], outer: Paths) -> Shaped:
    """Short loops are unrolled first, and together: a strip can sink past them only then."""
    offers = {loop: _offered(level, loop, paths, edges) for loop, paths in loops_in([nest], outer)}
    plain = {loop: _of_kind(offered, "Merge")[:1] for loop, offered in offers.items()}
    unrolled = {loop: plain[loop] + _of_kind(offered, "Unroll")[:1] for loop, offered in offers.items()}
    trials = [(loop, form) for loop, offered in offers.items() for form in _worth_trying(level, offered)]
    if unrolled == plain:
        return _improved(level, nest, outer, plain, trials)
    rolled, flat = (_shaped(level, nest, outer, forms) for forms in (plain, unrolled))
    if flat.cost < rolled.cost * SOME_GAIN:
        return _improved(level, nest, outer, unrolled, trials)
    rolled, flat = (_improved(level, nest, outer, forms, trials) for forms in (plain, unrolled))
    return flat if flat.cost < rolled.cost * SOME_GAIN else rolled


def _piecewise(level: Level, nest: Loop, edges: Sequence[Dependence], outer: Paths) -> Shaped:
    """Each inner nest is refined on its own, and the loop around them can only merge."""
    paths = nest.enter(outer)
    inner = replace(level, caches=level.problem.objective.caches(paths))
    body = [refined(inner, n, _among(edges, n), paths).nest if isinstance(n, Loop) else n for n in nest.body]
    merges = _of_kind(_offered(level, nest, paths, edges), "Merge")[:1]
    nest = with_body(nest, tuple(body))
    return _shaped(level, nest, outer, {nest: merges})


def _is_tiled(nest: Loop) -> bool:
    rolled = (loop for loop, _ in loops_in([nest]) if not loop.unrolled)
    return any(band.point and band.strip > MOST_JAMMED for loop in rolled for band in loop.bands.values())


def refined(level: Level, nest: Loop, edges: Sequence[Dependence], outer: Paths) -> Shaped:
    """The nest with each loop in the form that makes it cheapest."""
    problem = level.problem
    large = len(nest.bands) > LARGEST_NEST[problem.thorough]
    if large and problem.objective.hot and holds_reduction(nest, outer):
        return _piecewise(level, nest, edges, outer)
    once = _descend(level, nest, edges, outer)
    # Tiling makes new inner loops, so what was innermost before may now be worth jamming.
    return min(once, _descend(level, once.nest, edges, outer), key=BY_COST) if _is_tiled(once.nest) else once
