"""Whether a loop that a rule offers, prefers or requires is legal. The checker still has the last word."""

from __future__ import annotations

from collections.abc import Iterable

from eggfuse.analysis.distances import carries, distance
from eggfuse.model.statement import PARALLEL
from eggfuse.search.facts import BodyFacts, PairFacts


def pinning(body: BodyFacts, transformation: str) -> str:
    """What about its loops stands in the way. Empty if nothing does."""
    match body.obstacle(transformation):
        case None:
            return ""
        case (_, conflict) if conflict:
            return str(conflict)
        case (axis, _):
            return f"the loop over {axis.name} has to keep its form"
    raise AssertionError


def objection(kind: str, body: BodyFacts, joined: Iterable[PairFacts]) -> str:
    """To a loop of this kind, which fuses these pairs. Empty if there is none."""
    for edge in body.edges:
        first, second = (buffer.name for buffer in edge.buffers) if edge.buffers else ("", "")
        on = f"{first} and {second}, which may overlap" if edge.aliased else first
        if distance([edge], body.paths)[0] < 0:
            return f"it would reverse a dependence on {on}"
        if kind in PARALLEL and carries([edge], body.paths, ordered=True):
            return f"its iterations would race on {on}"
        if edge.needs_result_of(body.bands) and edge.source.top is not edge.sink.top:
            return f"it needs the result of a parallel reduction, {on}, before that has ended"
    if (kind not in PARALLEL and body.kind in PARALLEL) or not body.keeps_parallelism():
        return "it would make a parallel loop sequential, or move it away from the outside"
    for pair in joined:
        if pair.common_kind() is None:
            return f"a `{pair.x.kind}` and a `{pair.y.kind}` like these have no common kind"
        if not pair.attributes_agree():
            return str(pair.attribute_conflict() or "one of the loops has to keep its range")
    return pinning(body, "interchange") if body.overtaken else ""
