"""Choosing a form for each loop of a nest whose contents are settled: by cost, or as a rule wishes."""

from __future__ import annotations

from collections.abc import Sequence

from eggfuse.analysis.dependences import Dependence
from eggfuse.cost import sizes
from eggfuse.cost.compute import gives_columns
from eggfuse.model.schedule import Loop, Node, Paths, loops_in
from eggfuse.search.ascent import ascended
from eggfuse.search.descent import descended
from eggfuse.search.session import Level
from eggfuse.search.shaping import Site, granted

WISHED = 0.95  # on the cost of a nest in which a wish is met, so that it wins among its equals
SEQUENCE = "sequence"  # the kind of a stand-in for several loops, where the search expects one


def refined(level: Level, nest: Loop, edges: Sequence[Dependence]) -> tuple[float, Loop]:
    """An outermost loop in its best form, and its cost.

    A wish does not make a nest dearer, or the search would pick loops to which it does not apply.
    """
    site = Site(level, edges, nest.bands.keys())
    in_vectors = level.problem.target.vectors and level.problem.objective.hot
    cost, nodes = ascended(site, nest) if in_vectors else descended(site, [nest])
    if wished := granted(site, nest):
        own, nodes = descended(site, wished)
        cost = min(cost, own) * WISHED
    if len(nodes) == 1 and isinstance(nodes[0], Loop):
        return cost, nodes[0]
    return cost, Loop(SEQUENCE, nest.bands, tuple(nodes))


def _holds_tile(level: Level, nest: Loop) -> bool:
    """Whether it has a reduction around its columns, or columns around their reduction."""

    def is_side(loop: Loop, paths: Paths) -> bool:
        reduces = all(sizes.stays(statement.shape, band.axis) for statement, band in loop.bands.items())
        return (reduces and isinstance(loop.body[0], Loop)) or gives_columns(paths, level.problem.target)

    return any(is_side(*each) for each in loops_in([nest], level.outer))


def inner_cost(level: Level, loop: Loop, edges: Sequence[Dependence]) -> float:
    """Of a loop whose form is chosen later. A product is worth keeping to itself only as a register tile."""
    problem = level.problem
    if not (problem.target.vectors and problem.objective.hot and _holds_tile(level, loop)):
        return problem.objective.price(loop, level.outer, level.caches)
    around = [{s: level.outer[s][depth] for s in loop.bands} for depth in range(level.depth)]
    stand_ins = tuple(Loop("scf.for", bands, (), marked=True) for bands in around)
    return ascended(Site(level, edges, loop.bands.keys(), stand_ins), loop).cost


def spliced(nodes: Sequence[Node]) -> tuple[Node, ...]:
    """With the loops that each stand-in holds in its place."""
    found: list[Node] = []
    for node in nodes:
        if isinstance(node, Loop) and node.kind == SEQUENCE:
            first = next(child for child in node.body if isinstance(child, Loop))
            found += [first.changed(rules=node.rules + first.rules) if c is first else c for c in node.body]
        else:
            found.append(node)
    return tuple(found)
