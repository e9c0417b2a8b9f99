"""What the search keeps while it works through one file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from eggfuse.analysis.dependences import Dependence, Dependences
from eggfuse.cost.objectives import Objective
from eggfuse.cost.sizes import likeness
from eggfuse.cost.target import Target
from eggfuse.frontend.ir import Op
from eggfuse.model.band import relative
from eggfuse.model.program import Program
from eggfuse.model.schedule import Path
from eggfuse.model.statement import Statement
from eggfuse.options import Options
from eggfuse.ruleset.loader import RuleSet, without
from eggfuse.search.egraph import engine
from eggfuse.search.terms import THE_BUFFER, THE_LOOP, THE_REGION, Alternative, Oracle, Outcome, Subject, Term


class Fault(NamedTuple):
    """Why a rule was retired."""

    rule: str
    cause: str
    deed: str  # completes "the rule ..."


class Verdict(NamedTuple):
    """What became of a term that a user's rule made for a loop, a buffer or a region."""

    rule: str
    op: Op
    result: Literal["granted", "refused", "outbid"]
    why: str = ""  # a clause, such as "it would reverse a dependence on %a"


class Session:
    """The rules that are still trusted, and the answers that they have given."""

    def __init__(self, ruleset: RuleSet, target: Target, options: Options) -> None:
        self.ruleset = ruleset
        self.target = target
        self.options = options
        self.policies = ruleset.policies()
        self.memo: dict[Hashable, Any] = {}  # repeated layers of a model are solved once
        self.faults: list[Fault] = []  # until they are reported
        self.verdicts: list[Verdict] = []  # likewise

    def saturate(self, stage: str, root: Term, seed: str, oracle: Oracle, *, probe: bool = False) -> Outcome:
        outcome = engine(self.ruleset, stage).saturate(root, seed, oracle, probe=probe)
        if outcome.runaway:
            self.retire(outcome.runaway, "budget", "does not come to an end within its budget")
        return outcome

    def forms(self, kind: str, facts: object) -> list[Alternative]:
        """What the rules make of the finished loop that `facts` describes."""
        return self._alternatives(("Built", kind, THE_LOOP), facts)

    def storages(self, facts: object) -> list[Alternative]:
        """What they make of a buffer."""
        return self._alternatives(("Stored", THE_BUFFER), facts)

    def versions(self, facts: object) -> list[Alternative]:
        """What they make of a region."""
        return self._alternatives(("Always", THE_REGION), facts)

    def ask(self, root: Term, facts: object, *, probe: bool = False) -> Outcome:
        """Saturate a term about one subject, which `facts` describes. `facts.about` describes any other."""

        def oracle(subject: Subject) -> object:
            if subject == root[-1:]:
                return facts
            return facts.about(subject) if hasattr(facts, "about") else None

        return self.saturate(root[0], root, "", oracle, probe=probe)

    def _alternatives(self, root: Term, facts: object) -> list[Alternative]:
        found = self.ask(root, facts).alternatives
        return [a for a in found if a.rules and not a.forbidden_by]

    def grant(self, alternative: Alternative, op: Op) -> None:
        """It is taken for this loop or allocation. Its rules also have to be credited in the plan."""
        self._record(alternative.rules, op, "granted", "")

    def refuse(self, alternative: Alternative, op: Op, why: str) -> None:
        """It is not legal there, which is an error if it is required."""
        self._record(alternative.rules, op, "refused", why)

    def outbid(self, alternative: Alternative, op: Op, cost: float, best: float) -> None:
        """It is legal there, but lost to something that costs `best`."""
        share = f"{cost / best:.0%} of" if best else "more than"
        self._record(alternative.rules, op, "outbid", f"it is predicted to cost {share} what was chosen")

    def _record(
        self, rules: Iterable[str], op: Op, result: Literal["granted", "refused", "outbid"], why: str
    ) -> None:
        own = [name for name in rules if name in self.ruleset.rules and not self.ruleset.rules[name].built_in]
        self.verdicts += [Verdict(name, op, result, why) for name in own]

    def retire(self, rule: str, cause: str = "", deed: str = "") -> None:
        """Go on without a rule that misbehaved. Without a `deed`, the caller reports it."""
        if rule in self.ruleset.rules:
            if deed:
                self.faults.append(Fault(rule, cause, deed))
            self.ruleset = without(self.ruleset, frozenset({rule}))
            self.memo.clear()

    def are_built_in(self, rules: Iterable[str]) -> bool:
        return all(name in self.ruleset.rules and self.ruleset.rules[name].built_in for name in rules)

    def has_users(self, stage: str) -> bool:
        """Whether a user's rule runs in that stage."""
        return any(stage in rule.stages and not rule.built_in for rule in self.ruleset.rules.values())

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
    caches: int = 0

    @property
    def depth(self) -> int:
        return len(next(iter(self.outer.values())))

    def signature(self, statements: Sequence[Statement], edges: Sequence[Dependence]) -> Hashable:
        """Equal for groups of statements that differ only in names, and so have the same schedules."""
        problem, outer = self.problem, self.outer
        numbers: dict[object, int] = {}  # in the order of first appearance, in place of names
        shapes, by_name = [], "has-op" in problem.session.ruleset.asked
        for statement in statements:
            named = (statement, *statement.buffers, *statement.axes)
            parts = [numbers.setdefault(part, len(numbers)) for part in named]
            shape = statement.shape if by_name else likeness(statement.shape, problem.target)
            shapes.append((shape, relative(outer[statement], outer[statements[0]]), *parts))
        temporaries, accessors = problem.program.temporaries, problem.program.accessors
        users = Counter([buffer for statement in statements for buffer in statement.buffers])
        # For a temporary, whether the group has it to itself.
        storage = [n == len(accessors[b]) if b in temporaries else None for b, n in users.items()]
        links = [(numbers[e.source], numbers[e.sink], e.relation, e.aliased) for e in edges]
        setting = (problem.objective.hot, problem.target, problem.thorough, self.inside_parallel, self.caches)
        return setting, tuple(shapes), tuple(storage), tuple(links)
