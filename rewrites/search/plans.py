"""The cheapest plans for one program: each variant of it is scheduled, and the results are compared."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

from eggfuse.analysis.dependences import Dependences
from eggfuse.cost.objectives import FewestLoops, Objective, PredictedTime
from eggfuse.cost.sizes import sized_for
from eggfuse.cost.target import Target
from eggfuse.model.plan import Variant
from eggfuse.model.program import Program
from eggfuse.model.schedule import Node, as_written
from eggfuse.search.levels import Trace, solve
from eggfuse.search.packing import pack
from eggfuse.search.recomputation import COPIES, EAGER, FREE, THRIFTY, Appetite, recompute
from eggfuse.search.session import Level, Problem, Session
from eggfuse.search.splitting import split
from eggfuse.search.strips import in_strips
from eggfuse.search.vetoes import is_vetoed

SMALL_REGION = 4096  # instances; below it, time does not matter and the fewest loops win
THOROUGH_STATEMENTS = 64  # in loops; above it, only the most promising choices are tried
IN_STRIPS = 1.04  # overlapping strips have to be better by this much
RECOMPUTED = 1.02  # and recomputing by this much
CUT_VARIANTS = 2  # that are also tried in strips


@dataclass(eq=False)
class Analysis:
    """A program with its dependences and its predicted time."""

    session: Session
    program: Program
    target: Target  # with a guess for run-time extents, which all variants of a region share

    @staticmethod
    def of(session: Session, program: Program) -> Analysis:
        return Analysis(session, program, sized_for(program, session.target))

    def variant(self, program: Program) -> Analysis:
        return self if program is self.program else replace(self, program=program)

    @cached_property
    def dependences(self) -> Dependences:
        return Dependences(self.program)

    @cached_property
    def time(self) -> PredictedTime:
        return PredictedTime(self.program, self.dependences, self.target)

    @cached_property
    def hot(self) -> bool:
        instances = sum(statement.most_instances() for statement in self.program.statements if statement.axes)
        return instances >= SMALL_REGION and not self.session.options.maximal

    @cached_property
    def thorough(self) -> bool:
        return sum(bool(statement.axes) for statement in self.program.statements) <= THOROUGH_STATEMENTS

    @cached_property
    def caches(self) -> int:
        return self.time.caches(dict.fromkeys(self.program.statements, ()))

    @cached_property
    def written(self) -> tuple[Node, ...]:
        return as_written(self.program.statements)

    def outermost(self, base: Analysis) -> Level:
        """Its first level of loops. Every variant of a region is judged by the objective of its `base`."""
        objective: Objective = self.time if base.hot else FewestLoops()
        problem = Problem(self.session, self.program, self.dependences, objective, self.target, base.thorough)
        paths = dict.fromkeys(self.program.statements, ())
        return Level(problem, paths, self.dependences.edges, caches=base.caches if base.hot else 0)


class Proposal(NamedTuple):
    """A schedule that has not been checked yet."""

    cost: float
    variant: Variant
    analysis: Analysis
    nodes: tuple[Node, ...]
    trace: Trace


def _appetites(base: Analysis) -> list[Appetite]:
    if not base.thorough:
        return [COPIES]
    return [FREE, THRIFTY, EAGER] if base.hot else [FREE]


def _variants(base: Analysis, program: Program, analysis_of: Callable[[Program], Analysis]) -> list[Variant]:
    """The ways of keeping its temporaries that are worth scheduling. A large region gets only one."""
    session = base.session
    unpacked = split(session, program)
    stored = pack(session, unpacked, analysis_of(unpacked.split).time) if base.hot else unpacked
    analysis = analysis_of(stored.split)
    found = [stored] if base.thorough else []
    found += [recompute(session, stored, analysis.time, appetite) for appetite in _appetites(base)]
    distinct = {tuple(step.producer.order for step in v.recomputations): v for v in found}
    variants = [v for v in distinct.values() if not is_vetoed(analysis.outermost(base), v)] or [stored]
    if base.thorough and stored is not unpacked:
        variants.append(unpacked)
    if base.thorough and base.hot:
        for variant in variants[:CUT_VARIANTS]:
            variants += in_strips(session, variant, analysis_of(variant.program).dependences)
    return variants


def propose(base: Analysis, assumed: Analysis, count: int) -> list[Proposal]:
    """Up to `count` for each variant of `assumed`, which is `base` read under some assumptions."""
    analysis_of, proposals = cache(assumed.variant), []
    for variant in _variants(base, assumed.program, analysis_of):
        analysis, trace = analysis_of(variant.program), Trace()
        weight = (RECOMPUTED if variant.recomputations else 1) * (IN_STRIPS if variant.strips else 1)
        for cost, nodes in solve(analysis.outermost(base), count, trace):
            proposals.append(Proposal(cost * weight, variant, analysis, nodes, trace))
    return proposals
