"""What the search keeps while it works through one file."""

from __future__ import annotations

from collections import ChainMap, Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple, Protocol, TypeVar, cast

from eggfuse.analysis.dependences import Dependence, Dependences
from eggfuse.cost.objectives import Objective
from eggfuse.cost.sizes import canonical_shape
from eggfuse.cost.target import Target
from eggfuse.frontend.ir import Op
from eggfuse.model.band import relative
from eggfuse.model.program import Program
from eggfuse.model.schedule import Path, depth_of
from eggfuse.model.statement import Statement
from eggfuse.options import Options
from eggfuse.ruleset.loader import RuleSet, without
from eggfuse.search.egraph import engine
from eggfuse.search.ledger import Ledger, Result, Ruling
from eggfuse.search.names import BufferFacts, array_facts, tells_apart, whereabouts
from eggfuse.search.spelling import spelled_facts
from eggfuse.search.terms import (
    THE_BUFFER,
    THE_LOOP,
    THE_REGION,
    Alternative,
    Oracle,
    Saturation,
    Subject,
    Term,
)

_Answer = TypeVar("_Answer")


class Credited(Protocol):
    """A term or a loop."""

    @property
    def rules(self) -> tuple[str, ...]: ...


class Retirement(NamedTuple):
    """Why a rule was retired."""

    rule: str
    cause: str
    clause: str  # completes "the rule ..."


@lru_cache(64)
def _user_stages(ruleset: RuleSet) -> frozenset[str]:
    return frozenset(stage for rule in ruleset.rules.values() if not rule.built_in for stage in rule.stages)


class Session:
    """The rules that are still trusted, and the answers that they have given."""

    def __init__(self, ruleset: RuleSet, target: Target, options: Options) -> None:
        self.ruleset = ruleset
        self.target = target
        self.options = options
        self.policies = ruleset.policies()
        self.memo: dict[Hashable, Any] = {}  # repeated layers of a model are solved once
        self.faults: list[Retirement] = []  # until they are reported
        self.ledger = Ledger()  # of the region that is being searched
        self.watching = False  # how far each of the user's rules gets, for `explain`
        self.listing_facts = False
        self.brief = False  # only the most promising variant of a region is scheduled

    @property
    def by_name(self) -> bool:
        """Whether each statement needs answers of its own, though others have the same shape."""
        return self.watching or tells_apart(self.ruleset)

    def saturate(
        self, stage: str, root: Term, seed: str, oracle: Oracle, ops: Sequence[Op], *, probe: bool = False
    ) -> Saturation:
        """`ops` are what the subject stands for in the input. Rulings are placed at the first."""
        ledger, watched = self.ledger, bool(self.watching or self.ruleset.wishes) and self.has_users(stage)
        given = whereabouts(ledger.site) if ledger.site and self.by_name else ()
        saturation = engine(self.ruleset, stage).saturate(root, seed, given, oracle, probe=probe or watched)
        if saturation.runaway:
            self.retire(saturation.runaway, "budget", "does not come to an end within its budget")
        for rule, passed, _ in saturation.progress if ops else ():
            ledger.progress[rule, ops[0]] = max(passed, ledger.progress.get((rule, ops[0]), 0))
        if not ledger.barred:
            return saturation
        objections = {found: ledger.objection(found.rules, ops) for found in saturation.alternatives}
        for found, why in objections.items():
            if why and ops:
                self.refuse(found, ops[0], why)
        return saturation._replace(
            alternatives=tuple([found for found, why in objections.items() if not why])
        )

    def remembered(self, key: Hashable, find: Callable[[], _Answer]) -> _Answer:
        """The rulings that were passed in finding an answer are passed again each time that it is used."""
        if (known := self.memo.get(key)) is None:
            with self.ledger.recording() as rulings:
                answer = find()
            self.memo[key] = answer, rulings
            return answer
        self.ledger.rulings += known[1] if self.by_name else ()
        return cast(_Answer, known[0])

    def forms(self, kind: str, facts: object) -> list[Alternative]:
        """What the rules make of the finished loop that `facts` describes."""
        return self._alternatives(("Built", kind, THE_LOOP), facts)

    def storages(self, facts: object) -> list[Alternative]:
        """What they make of a buffer."""
        return self._alternatives(("Stored", THE_BUFFER), facts)

    def versions(self, facts: object) -> list[Alternative]:
        """What they make of a region."""
        return self._alternatives(("Always", THE_REGION), facts)

    def ask(self, root: Term, facts: object, *, probe: bool = False) -> Saturation:
        """Saturate a term about one subject, which `facts` describes. `facts.about` describes any other."""

        def oracle(subject: Subject) -> object:
            if subject == root[-1:]:
                return facts
            if subject[0][0] == "Array":
                return array_facts(subject, getattr(facts, "bands", ()))
            return facts.about(subject) if hasattr(facts, "about") else None

        ops = self._ops(root, facts)
        if self.listing_facts and root[0] != "Built":
            variable = {"b": "Buffer"} if root[0] == "Stored" else {"r": "Code"}
            rows = spelled_facts(self.ruleset.signatures, facts, **variable)
            self.ledger.facts[facts.buffer.name if isinstance(facts, BufferFacts) else ""].update(
                dict.fromkeys(rows)
            )
        return self.saturate(root[0], root, "", oracle, ops, probe=probe)

    def _ops(self, root: Term, facts: object) -> list[Op]:
        if root[0] == "Built":
            return [axis.op for axis in getattr(facts, "axes", ())]
        op = (isinstance(facts, BufferFacts) and facts.buffer.origin.allocation) or self.ledger.site
        return [op] if op else []

    def _alternatives(self, root: Term, facts: object) -> list[Alternative]:
        """None at all, if a rule insists on the root itself."""
        found = [a for a in self.ask(root, facts).alternatives if a.rules and not a.forbidden_by]
        if keeping := [rule for a in found if a.term == root and a.wish.insists for rule in a.rules]:
            self.ledger.kept.update(product(keeping, self._ops(root, facts)[:1]))
            return []
        return [alternative for alternative in found if alternative.term != root]

    def grant(self, alternative: Credited, op: Op) -> None:
        """It is taken for this loop or allocation. Its rules also have to be credited in the plan."""
        self._record(alternative.rules, op, "granted", "")

    def refuse(self, alternative: Credited, op: Op, why: str, *, void: bool = False) -> None:
        """It is not legal there, which is an error if it is required."""
        self._record(alternative.rules, op, "void" if void else "refused", why)

    def outbid(self, alternative: Credited, op: Op, cost: float, best: float) -> None:
        """It is legal there, but lost to something that costs `best`."""
        share = f"{cost / best:.0%} of" if best else "more than"
        self._record(alternative.rules, op, "outbid", f"it is predicted to cost {share} what was chosen")

    def _record(self, rules: Iterable[str], op: Op, result: Result, why: str) -> None:
        own = [name for name in rules if name in self.ruleset.rules and not self.ruleset.rules[name].built_in]
        self.ledger.rulings += [Ruling(name, op, result, why) for name in own]

    def retire(self, rule: str, cause: str = "", clause: str = "") -> None:
        """Go on without a rule that misbehaved. Without a `clause`, the caller reports it."""
        if rule in self.ruleset.rules:
            if clause:
                self.faults.append(Retirement(rule, cause, clause))
            self.ruleset = without(self.ruleset, frozenset({rule}))
            self.memo.clear()

    def bar(self, rule: str, nest: Op | None, why: str) -> bool:
        """Go on without a rule's offers in a nest. False for a `union`, which claims to be right."""
        if not self.ruleset.rules[rule].wish or not self.ledger.bar(rule, nest, why):
            return False
        self.memo.clear()
        return True

    def fork(self, without_rules: Iterable[str] = ()) -> Session:
        """One that has no effect on what this one finds. With the same rules, it knows what was found."""
        twin, names = copy(self), frozenset(without_rules)
        twin.ruleset, twin.faults = without(self.ruleset, names) if names else self.ruleset, []
        twin.memo = {} if names else cast("dict[Hashable, Any]", ChainMap({}, self.memo))
        return twin

    def are_built_in(self, rules: Iterable[str]) -> bool:
        return all(name in self.ruleset.rules and self.ruleset.rules[name].built_in for name in rules)

    def has_users(self, stage: str) -> bool:
        """Whether a user's rule runs in that stage."""
        return stage in _user_stages(self.ruleset)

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
        return depth_of(self.outer)

    def signature(self, statements: Sequence[Statement], edges: Sequence[Dependence]) -> Hashable:
        """Equal for groups of statements that differ only in names, and so have the same schedules."""
        problem, outer = self.problem, self.outer
        numbers: dict[object, int] = {}  # in the order of first appearance, in place of names
        shapes, by_op = [], "has-op" in problem.session.ruleset.asked
        for statement in statements:
            named = (statement, *statement.buffers, *statement.axes)
            parts = [numbers.setdefault(part, len(numbers)) for part in named]
            shape = statement.shape if by_op else canonical_shape(statement.shape, problem.target)
            shapes.append((shape, relative(outer[statement], outer[statements[0]]), *parts))
        temporaries, accessors = problem.program.temporaries, problem.program.accessors
        users = Counter([buffer for statement in statements for buffer in statement.buffers])
        # For a temporary, whether the group has it to itself.
        storage = [n == len(accessors[b]) if b in temporaries else None for b, n in users.items()]
        links = [(numbers[e.source], numbers[e.sink], e.relation, e.aliased) for e in edges]
        setting = (problem.objective.hot, problem.target, problem.thorough, self.inside_parallel, self.caches)
        own = tuple([(s, outer[s]) for s in statements]) if problem.session.by_name else ()
        return setting, tuple(shapes), tuple(storage), tuple(links), own
