"""Which loops of a schedule could run on different threads."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from eggfuse.analysis.dependences import Dependence
from eggfuse.analysis.distances import carries
from eggfuse.frontend.ir import Op
from eggfuse.model.bounds import Range, hull, ranges
from eggfuse.model.memory import Buffer
from eggfuse.model.schedule import Loop, Paths
from eggfuse.model.statement import Statement
from eggfuse.model.totals import totals_across


class Section(NamedTuple):
    """Loops that stand equally deep in a nest and hold all its statements."""

    loops: Sequence[Loop]
    paths: Paths  # as if they were one loop, around the nest
    span: Range


def dimensions(loop: Loop) -> list[Loop]:
    """The loop and those that are merged into it."""
    child = loop.body[0]
    return [loop, *dimensions(child)] if loop.merged and isinstance(child, Loop) else [loop]


def is_free(edges: Iterable[Dependence], paths: Paths) -> bool:
    """Whether the last loop, run in parallel, would race only where the input does."""
    return not carries(edges, paths, ordered=True)


def only_links(edge: Dependence, totals: Container[Buffer]) -> bool:
    """Whether it does no more than order the steps that add to one of these."""
    return edge.buffers is not None and edge.buffers[0] in totals and edge.reorderable


def summed_totals(edges: Iterable[Dependence], paths: Paths) -> int:
    """How many totals each iteration of an outermost loop needs to be free of races. 0 if none would do."""
    totals = totals_across({statement: path[0] for statement, path in paths.items()})
    others = (edge for edge in edges if not only_links(edge, totals))
    return sum(own.size for own in totals.values()) if totals and is_free(others, paths) else 0


@lru_cache(256)
def _holds(top: Op, word: str) -> bool:
    return any(word in op.name for op in top.walk())


def takes_stack(statement: Statement) -> bool:
    """A parallel loop gives back the stack in each iteration, which a sequential one does not."""
    return _holds(statement.top, "alloca")


def may_change_threads(statement: Statement) -> bool:
    """A callee, or a loop that is not understood, may take any time and have threads of its own."""
    is_opaque = _holds(statement.top, "call") or any(work.times > 1 for work in statement.shape.work)
    return not (is_opaque or takes_stack(statement))


def cross_sections(nest: Loop, outer: Paths) -> Iterator[Section]:
    """From the outside in, those whose range is known outside the nest."""
    loops = [nest]
    while True:
        below = [child for loop in loops for child in loop.body]
        loops = [c for c in below if isinstance(c, Loop) and not (c.unrolled or c.vector)]
        if len(loops) < len(below) or sum(len(loop.bands) for loop in loops) > len(nest.bands):
            return
        paths = {statement: path for loop in loops for statement, path in loop.enter(outer).items()}
        plain = not any(path[-1].radix or path[-1].where for path in paths.values())
        if plain and (span := hull(ranges(paths))):
            yield Section(loops, paths, span)
