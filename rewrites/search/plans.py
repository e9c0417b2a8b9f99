"""The cheapest plans for one program: each variant of it is scheduled, and the results are compared."""

from __future__ import annotations

import math
from functools import cache
from typing import NamedTuple

from eggfuse.model.plan import Variant
from eggfuse.model.program import Program
from eggfuse.model.schedule import Node
from eggfuse.model.statement import PARALLEL
from eggfuse.search.analysis import Analysis
from eggfuse.search.levels import Solution, Trace, solve
from eggfuse.search.variants import variants


class Proposal(NamedTuple):
    """A schedule that has not been checked yet."""

    cost: float
    variant: Variant
    analysis: Analysis
    nodes: tuple[Node, ...]
    trace: Trace


def _fewest_loops(program: Program) -> int:
    """That any variant has: the last store to memory that outlives the region stays, with its loops."""
    last = {
        buffer: found[-1] for buffer, found in program.accessors.items() if buffer not in program.temporaries
    }
    staying = (s for buffer, s in last.items() if any(access.write for access in s.accesses_to(buffer)))
    kinds = ([axis.header.kind in PARALLEL for axis in statement.axes] for statement in staying)
    return max((parallel.count(False) + any(parallel) for parallel in kinds), default=0)


def propose(base: Analysis, assumed: Analysis, count: int) -> list[Proposal]:
    """Up to `count` for each variant of `assumed`, which is `base` read under some assumptions."""
    analysis_of = cache(assumed.variant)
    gains = {"Recompute": base.target.recompute_gain, "ComputeAt": base.target.tile_gain}
    counts_loops = not (
        base.hot or base.target.gpu or base.session.has_users("Stored") or base.session.ruleset.wishes
    )

    @cache
    def scheduled(program: Program) -> tuple[list[Solution], Trace]:
        trace = Trace()
        return solve(analysis_of(program).outermost(base), count, trace), trace

    def is_unbeatable(variant: Variant) -> bool:
        if count > 1 or not counts_loops:
            return False
        solutions, _ = scheduled(variant.program)
        least = _fewest_loops(variant.program) / base.target.recompute_gain
        return any(solution.cost < least for solution in solutions)

    proposals = []
    for variant in variants(base, assumed.program, analysis_of, is_unbeatable):
        solutions, trace = scheduled(variant.program)
        share = math.prod(gain for kind, gain in gains.items() if variant.of_kind(kind))
        analysis = analysis_of(variant.program)
        proposals += [Proposal(cost / share, variant, analysis, nodes, trace) for cost, nodes in solutions]
    return proposals
