"""What the search knows about one program."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from eggfuse.analysis.dependences import Dependences
from eggfuse.cost.gpu import FewestKernels
from eggfuse.cost.objectives import FewestLoops, Objective, PredictedTime
from eggfuse.cost.sizes import sized_for
from eggfuse.cost.target import Target
from eggfuse.cost.threads import OnThreads
from eggfuse.model.program import Program
from eggfuse.model.schedule import Node, as_written
from eggfuse.search.release import released
from eggfuse.search.session import Level, Problem, Session

SMALL_REGION = 4096  # instances; below it, time does not matter and the fewest loops win
THOROUGH_STATEMENTS = 64  # in loops; above it, only the most promising choices are tried
SHRUNK_STATEMENTS = 32  # unless recomputing leaves no more than this, under a named machine


@dataclass(eq=False)
class Analysis:
    """A program with its dependences and its predicted time."""

    session: Session
    program: Program
    target: Target  # with a guess for run-time extents, which all variants of a region share

    @staticmethod
    def of(session: Session, program: Program) -> Analysis:
        return Analysis(session, released(session, program), sized_for(program, session.target))

    def variant(self, program: Program) -> Analysis:
        return self if program is self.program else replace(self, program=program)

    @cached_property
    def dependences(self) -> Dependences:
        return Dependences(self.program)

    @cached_property
    def time(self) -> PredictedTime:
        model = OnThreads if self.target.threads > 1 else PredictedTime
        return model(self.program, self.dependences, self.target)

    @cached_property
    def hot(self) -> bool:
        instances = sum(statement.most_instances() for statement in self.program.statements if statement.axes)
        return instances >= SMALL_REGION and not (self.session.options.maximal or self.target.gpu)

    @cached_property
    def loop_statements(self) -> int:
        return sum(bool(statement.axes) for statement in self.program.statements)

    @cached_property
    def thorough(self) -> bool:
        return self.loop_statements <= THOROUGH_STATEMENTS and not self.session.brief

    @cached_property
    def caches(self) -> int:
        return self.time.caches(dict.fromkeys(self.program.statements, ()))

    @cached_property
    def written(self) -> tuple[Node, ...]:
        """A program lists its frees last, even after the op that ends the block."""
        return as_written(sorted(self.program.statements, key=lambda statement: statement.top.start))

    def outermost(self, base: Analysis) -> Level:
        """Its first level of loops. Every variant of a region is judged by the objective of its `base`."""
        cold = FewestKernels(self.dependences) if self.target.gpu else FewestLoops()
        objective: Objective = self.time if base.hot else cold
        shrunk = self.target.vectors and self.thorough and self.loop_statements <= SHRUNK_STATEMENTS
        thorough = base.thorough or shrunk
        problem = Problem(self.session, self.program, self.dependences, objective, self.target, thorough)
        paths = dict.fromkeys(self.program.statements, ())
        return Level(problem, paths, self.dependences.edges, caches=base.caches if base.hot else 0)
