"""The cheapest plans for one program: each variant of it is scheduled, and the results are compared."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from eggfuse.analysis.dependences import Dependences
from eggfuse.cost.objectives import FewestLoops, Objective, PredictedTime
from eggfuse.cost.sizes import sized_for
from eggfuse.model.program import Program
from eggfuse.model.schedule import Node, Variant, as_written
from eggfuse.search import buffers
from eggfuse.search.levels import Solution, Trace, outermost, solve
from eggfuse.search.session import Problem, Session
from eggfuse.search.vetoes import is_vetoed

SMALL_REGION = 4096  # instances; below it, time does not matter and the fewest loops win
THOROUGH_STATEMENTS = 64
IN_STRIPS = 1.1
RECOMPUTED = 1.02  # what recomputing has to be better by


@dataclass(eq=False)
class Analysis:
    """A program with its dependences and its predicted time."""

    session: Session
    program: Program

    @cached_property
    def dependences(self) -> Dependences:
        return Dependences(self.program)

    @cached_property
    def time(self) -> PredictedTime:
        return PredictedTime(self.program, self.dependences, sized_for(self.program, self.session.target))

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

    def problem(self, like: Analysis) -> Problem:
        objective: Objective = self.time if like.hot else FewestLoops()
        return Problem(
            self.session, self.program, self.dependences, objective, self.time.target, like.thorough
        )


class Proposal(NamedTuple):
    """A schedule that has not been checked yet."""

    cost: float
    variant: Variant
    analysis: Analysis
    nodes: tuple[Node, ...]
    trace: Trace


def propose(base: Analysis, assumed: Analysis, count: int) -> list[Proposal]:
    """For `assumed`, which is `base` read under some assumptions."""
    session = base.session
    whole = buffers.split(session, assumed.program)
    analyses = {assumed.program: assumed}

    def time(variant: Variant) -> PredictedTime:
        return analyses.setdefault(variant.split, Analysis(session, variant.split)).time

    packed = buffers.packed(session, whole, time(whole)) if base.hot else whole
    appetites: Sequence[buffers.Appetite] = (
        ("copies",) if not base.thorough else ("free", "eager")[: 1 + base.hot]
    )
    found = [packed] * base.thorough + [
        buffers.recompute(session, packed, time(packed), a) for a in appetites
    ]
    variants = list({tuple(step.producer.order for step in v.recomputations): v for v in found}.values())
    variants = [v for v in variants if not is_vetoed(analyses[packed.split].problem(base), v)] or [packed]
    variants += [whole] if base.thorough and packed is not whole else []
    for variant in variants[:2] if base.hot and base.thorough else ():
        analysis = analyses.setdefault(variant.program, Analysis(session, variant.program))
        variants += buffers.in_strips(session, variant, analysis.dependences)
    proposals = []
    for variant in variants:
        analysis, trace = analyses.setdefault(variant.program, Analysis(session, variant.program)), Trace()
        level = outermost(analysis.problem(base), base.caches if base.hot else 0)
        weight = (RECOMPUTED if variant.recomputations else 1) * (IN_STRIPS if variant.strips else 1)
        solutions: list[Solution] = solve(level, count, trace)
        proposals += [Proposal(cost * weight, variant, analysis, nodes, trace) for cost, nodes in solutions]
    return proposals
