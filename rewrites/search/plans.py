"""The cheapest plans for one program: each variant of it is scheduled, and the results are compared."""

from __future__ import annotations

import math
from functools import cache
from typing import NamedTuple

from eggfuse.model.plan import Variant
from eggfuse.model.schedule import Node
from eggfuse.search.analysis import Analysis
from eggfuse.search.levels import Trace, solve
from eggfuse.search.variants import variants


class Proposal(NamedTuple):
    """A schedule that has not been checked yet."""

    cost: float
    variant: Variant
    analysis: Analysis
    nodes: tuple[Node, ...]
    trace: Trace


def propose(base: Analysis, assumed: Analysis, count: int) -> list[Proposal]:
    """Up to `count` for each variant of `assumed`, which is `base` read under some assumptions."""
    analysis_of, proposals = cache(assumed.variant), []
    gains = {"Recompute": base.target.recompute_gain, "ComputeAt": base.target.tile_gain}
    for variant in variants(base, assumed.program, analysis_of):
        analysis, trace = analysis_of(variant.program), Trace()
        share = math.prod(gain for kind, gain in gains.items() if variant.of_kind(kind))
        for cost, nodes in solve(analysis.outermost(base), count, trace):
            proposals.append(Proposal(cost / share, variant, analysis, nodes, trace))
    return proposals
