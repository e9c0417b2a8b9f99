"""`forbid` for recomputation, which moves a producer into its readers without any rule about loops."""

from __future__ import annotations

from eggfuse.model.plan import Variant
from eggfuse.search.graph import grouped
from eggfuse.search.offers import orient, saturate_sequence, sequence
from eggfuse.search.session import Level


def is_vetoed(level: Level, variant: Variant) -> bool:
    """Whether a producer may not share a loop with a reader. `level` is the outermost of `variant.lifted`."""
    problem = level.problem
    rules = problem.session.ruleset.rules.values()
    if not any("forbid" in rule.makes() for rule in rules if not rule.built_in):
        return False
    for change in variant.of_kind("Recompute"):
        for reader in (reader for reader in change.readers if reader.axes):
            both = [change.statements[0], reader]
            edges = list(problem.dependences.among(both))
            first, second = grouped([[statement] for statement in both], edges)
            orient(level, first)
            orient(level, second)
            crossing = [edge for edge in edges if [edge.source, edge.sink] == both]
            saturation = saturate_sequence(level, (first, second), sequence(level, (first, second), crossing))
            if any(body[0] in ("Leaf", "Join") for body in saturation.forbidden):
                return True
    return False
