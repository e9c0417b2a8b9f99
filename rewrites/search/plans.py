"""The cheapest plans for one program: each variant of it is scheduled, and the results are compared."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from eggfuse.analysis.dependences import Dependences
from eggfuse.cost.objectives import FewestLoops, Objective, PredictedTime
from eggfuse.cost.target import for_vectors
from eggfuse.frontend.ir import Op
from eggfuse.model.program import Program
from eggfuse.model.schedule import Loop, Node, Plan, Variant, as_written, layout, statements_of
from eggfuse.model.statement import Statement
from eggfuse.search import buffers
from eggfuse.search.levels import Solution, Trace, outermost, solve
from eggfuse.search.refine import THE_LOOP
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
        flat = self.program.parameters and all(len(s.axes) <= 1 for s in self.program.statements)
        target = self.session.target
        return PredictedTime(self.program, self.dependences, for_vectors(target) if flat else target)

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
    time = analyses.setdefault(whole.split, Analysis(session, whole.split)).time
    if not base.thorough:
        variants = [buffers.recompute(session, whole, time, "copies")]
    else:
        appetites: Sequence[buffers.Appetite] = ("free", "eager") if base.hot else ("free",)
        variants = [whole, *(buffers.recompute(session, whole, time, appetite) for appetite in appetites)]
    variants = list({tuple(step.producer.order for step in v.recomputations): v for v in variants}.values())
    variants = [v for v in variants if not is_vetoed(analyses[whole.split].problem(base), v)] or [whole]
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


@dataclass
class _FinalFacts:
    is_hot: bool = field()

    def rewritten(self) -> bool:
        return True

    def hot(self) -> bool:
        return self.is_hot


def untouched(program: Program, nodes: Sequence[Node]) -> dict[Op, list[Node]]:
    """The ops whose loops stand in `nodes` just as the input has them."""
    own: dict[Op, list[Statement]] = {}
    for statement in program.statements:
        own.setdefault(statement.top, []).append(statement)
    found = {}
    for top, stretch in groupby(nodes, lambda node: next(iter(statements_of(node))).top):
        together, statements = list(stretch), own[top]
        whole = sum(len(tuple(statements_of(node))) for node in together) == len(statements)
        if whole and not any(statement.derived for statement in statements):
            if (
                not any(s.axes for s in statements)
                and together == statements
                or list(map(layout, together)) == list(map(layout, as_written(statements)))
            ):
                found[top] = together
    return found


def complete(base: Analysis, proposal: Proposal) -> Plan:
    """Decide where the values of a schedule are kept."""
    session, program = base.session, proposal.variant.program
    kept = untouched(program, proposal.nodes)
    loops = [node for node in proposal.nodes if isinstance(node, Loop)]
    idle = {node for nodes in kept.values() for node in nodes}
    folds = dict(
        buffers.folds(
            session,
            program,
            loops if base.hot else [n for n in loops if n not in idle],
            base.time if base.hot else None,
        )
    )
    for buffer in folds:
        if not buffer.cell:
            kept.pop(program.accessors[buffer][0].top, None)
    idle = {node for nodes in kept.values() for node in nodes}

    def finished(loop: Loop) -> Loop:
        offered = {
            a.term[0]: a.rules
            for a in session.alternatives("Built", THE_LOOP, _FinalFacts(base.hot), loop.kind)
        }
        return replace(loop, forwarded=offered.get("Forward", ()), promoted=offered.get("Promote", ()))

    nodes = tuple(finished(n) if isinstance(n, Loop) and n not in idle else n for n in proposal.nodes)
    return Plan(proposal.variant, nodes, folds, frozenset(kept))
