"""What the search keeps while it works through one file."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from eggfuse.analysis.dependences import Dependence, Dependences
from eggfuse.cost.objectives import Objective
from eggfuse.cost.target import Target
from eggfuse.model.program import Program
from eggfuse.model.schedule import Path, relative
from eggfuse.model.statement import Statement
from eggfuse.options import Options
from eggfuse.ruleset.loader import RuleSet, without
from eggfuse.search.egraph import Oracle, Outcome, Term, engine, text


class Session:
    def __init__(self, ruleset: RuleSet, target: Target, options: Options) -> None:
        self.ruleset = ruleset
        self.target = target
        self.options = options
        self.policies = ruleset.policies()
        self.memo: dict[Hashable, Any] = {}  # repeated layers of a model are solved once
        self.faults: list[tuple[str, str, str]] = []  # rule, cause and message, until they are reported

    def saturate(self, stage: str, root: Term, seed: str, oracle: Oracle, *, probe: bool = False) -> Outcome:
        outcome = engine(self.ruleset).saturate(stage, root, seed, oracle, probe=probe)
        if outcome.runaway:
            self.retire(outcome.runaway, "budget", "does not come to an end within its budget")
        return outcome

    def alternatives(self, stage: str, subject: Term, facts: object, kind: str | None = None) -> list[Any]:
        """What the rules make of one loop, buffer or region, which `facts` describes."""
        root = (stage, kind, subject) if kind else (stage, subject)
        outcome = self.saturate(stage, root, "", lambda asked: facts if asked == (subject,) else None)
        return [a for a in outcome.alternatives if a.rules and a.term[1] == subject and not a.forbidden_by]

    def retire(self, rule: str, cause: str = "", message: str = "") -> None:
        """Go on without a rule that misbehaved. Without a message, the caller reports it."""
        if rule in self.ruleset.rules:
            self.faults += [(rule, cause, message)] if message else []
            self.ruleset = without(self.ruleset, frozenset({rule}))
            self.memo.clear()

    def culprit(self, rules: Sequence[str]) -> str | None:
        """Of the rules behind a bad term, a user's if there is one."""
        active = [self.ruleset.rules[name] for name in rules if name in self.ruleset.rules]
        return min(reversed(active), key=lambda rule: rule.built_in).name if active else None


@dataclass(frozen=True)
class Problem:
    """One program to schedule."""

    session: Session
    program: Program
    dependences: Dependences
    objective: Objective
    target: Target
    thorough: bool  # it is small enough to try more than the most promising choices


@dataclass(frozen=True)
class Level:
    """Statements that share their outer loops, and whose next loops are to be chosen."""

    problem: Problem
    outer: Mapping[Statement, Path]
    edges: Sequence[Dependence]  # those that the outer loops leave open
    inside_parallel: bool = False
    caches: int = field(default=0)

    @property
    def depth(self) -> int:
        return len(next(iter(self.outer.values())))

    def signature(self, statements: Sequence[Statement], edges: Sequence[Dependence]) -> Hashable:
        """Equal for groups of statements that differ only in names, and so have the same schedules."""
        program, outer = self.problem.program, self.outer
        numbers: dict[object, int] = {}
        counts: dict[Any, int] = {}
        shapes = []
        for statement in statements:
            for buffer in statement.buffers:
                counts[buffer] = counts.get(buffer, 0) + 1
            parts = [
                numbers.setdefault(part, len(numbers))
                for part in (statement, *statement.buffers, *statement.axes)
            ]
            shapes.append((statement.shape, relative(outer[statement], outer[statements[0]]), *parts))
        storage = [
            b in program.temporaries and 1 + (n == len(program.accessors[b])) for b, n in counts.items()
        ]
        links = [(numbers[e.source], numbers[e.sink], e.relation, e.aliased) for e in edges]
        setting = (
            self.problem.objective.hot,
            self.problem.target,
            self.problem.thorough,
            self.inside_parallel,
            self.caches,
        )
        return setting, tuple(shapes), tuple(storage), tuple(links)


def union(first: Term, second: Term) -> str:
    return f"(union {text(first)} {text(second)})"
