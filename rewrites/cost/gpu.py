"""What extraction minimizes for a GPU: the fewest loops that lose no parallel dimension."""

from __future__ import annotations

from collections.abc import Sequence

from eggfuse.analysis.dependences import Dependence, Dependences
from eggfuse.analysis.parallelism import is_free
from eggfuse.cost.objectives import FewestLoops
from eggfuse.model.bounds import ranges
from eggfuse.model.schedule import Band, Loop, Path, Paths, remaining_axes
from eggfuse.model.statement import Statement

LOST = 100  # in loops, for each independent loop of a statement that one GPU thread would have to run


class FewestKernels(FewestLoops):
    """Only perfectly nested parallel loops at the head of a nest become the dimensions of a kernel."""

    def __init__(self, dependences: Dependences) -> None:
        self._dependences = dependences
        self._free: dict[Statement, set[int]] = {}

    def _free_axes(self, statement: Statement, path: Path) -> list[int]:
        """Those left open by `path` that could be dimensions if it had a kernel to itself."""
        if statement not in self._free:
            edges, axes = list(self._dependences.among([statement])), range(len(statement.axes))
            self._free[statement] = {k for k in axes if is_free(edges, {statement: (Band.along(k),)})}
        return [k for k in remaining_axes(statement, path) if k in self._free[statement]]

    def _lost(self, outer: Paths) -> float:
        return LOST * sum(len(self._free_axes(statement, path)) for statement, path in outer.items())

    def estimate(self, kind: str, paths: Paths, edges: Sequence[Dependence], caches: int) -> float:
        """The statements are taken to share their further independent loops, in the input's order."""
        kept, inner = {statement: path[:-1] for statement, path in paths.items()}, paths
        while is_free(edges, inner) and (inner is paths or len(ranges(inner)) == 1):
            kept = dict(inner)
            following = {s: self._free_axes(s, path) for s, path in kept.items()}
            if not all(following.values()):
                break
            inner = {s: (*kept[s], Band.along(axes[0])) for s, axes in following.items()}
        return super().estimate(kind, paths, edges, caches) + self._lost(kept)

    def price(self, loop: Loop, outer: Paths, caches: int) -> float:
        edges = list(self._dependences.among(loop.bands))
        kept, inner = {statement: outer.get(statement, ()) for statement in loop.bands}, loop
        while is_free(edges, inner.enter(kept)):
            kept, (child, *others) = inner.enter(kept), inner.body
            if others or not isinstance(child, Loop):
                break
            inner = child
        return FewestLoops().price(loop, outer, caches) + self._lost(kept)
