"""One region through every stage: lift, search, check, emit."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

from eggfuse.check.memory import Unbounded
from eggfuse.check.proof import Proof, prove
from eggfuse.check.violation import Violation
from eggfuse.cost.objectives import Cost
from eggfuse.emit.code import Unprintable
from eggfuse.emit.document import Document, Edit
from eggfuse.emit.region import Emitted, emit
from eggfuse.emit.versioning import Baseline
from eggfuse.frontend.ir import Op
from eggfuse.lift.origins import Origins
from eggfuse.lift.regions import lift
from eggfuse.model.plan import Plan, Variant
from eggfuse.model.program import Assumptions, Program
from eggfuse.model.schedule import Loop, Node, statements_of
from eggfuse.search.analysis import Analysis
from eggfuse.search.completion import complete
from eggfuse.search.ledger import Ledger, Ruling
from eggfuse.search.levels import Trace
from eggfuse.search.plans import Proposal, propose
from eggfuse.search.release import released
from eggfuse.search.requirements import credits, ranked, refusals, stayed_scalar
from eggfuse.search.session import Session
from eggfuse.search.versions import assumptions

AS_WRITTEN = 1 + 1e-9  # the input loses a tie, whatever the rounding


class FusedSteps(NamedTuple):
    """Several runs of a region that is the body of a time loop, in one iteration of that loop."""

    number: int
    rules: tuple[str, ...]
    edit: Edit  # of the whole body
    cost: float  # for each step
    loops: int  # that the body gains


class Choice(NamedTuple):
    """A schedule that was proved and can be printed."""

    proof: Proof
    analysis: Analysis
    emitted: Emitted | None  # None if it is the input
    trace: Trace
    refusals: tuple[Ruling, ...] = ()  # of what the user's rules wanted for it
    replayed: bool = False  # from a saved schedule, with no search
    saved_steps: int = 1  # that such a schedule asks for
    steps: FusedSteps | None = None  # printed in place of `emitted`

    @property
    def edit(self) -> Edit | None:
        """None if it is the input."""
        printed = self.steps or self.emitted
        return printed.edit if printed else None

    def credits(self, region: Region) -> Iterator[tuple[str, Sequence[Op]]]:
        """Each rule whose term is in it, with what that stands for."""
        yield from credits(self.proof.plan, region.ledger)
        yield from ((rule, [region.first_loop]) for rule in (self.steps.rules if self.steps else ()))


@dataclass
class Rejection:
    """A plan that the checker stopped, and the rule that is held responsible."""

    rule: str | None
    violation: Violation


class Region:
    """Consecutive ops of one block, and the schedules that could replace them."""

    def __init__(self, session: Session, origins: Origins, document: Document, program: Program) -> None:
        self.base = Analysis.of(session, program)
        self.rejections: list[Rejection] = []
        self.unprintable: list[str] = []
        self.analysis_of = cache(self.base.variant)
        self._session, self._origins, self._document = session, origins, document

    @property
    def first_loop(self) -> Op:
        """Where remarks about the region as a whole are placed."""
        return next(statement.op for statement in self.base.program.statements if statement.axes)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.first_loop)

    def choices(self, count: int = 1) -> Iterator[Choice]:
        """Different programs, cheapest first. The input is always among them."""
        seen = set()
        for choice in self._proved(count):
            text = choice.emitted.edit.text if choice.emitted else None
            if text not in seen:
                seen.add(text)
                yield choice
        if None not in seen:
            yield self.as_written()

    def _proved(self, count: int) -> Iterator[Choice]:
        """If the parts of a distributed nest would pass on too many values, all nests are kept whole."""
        try:
            yield from self._searched(count, whole_nests=False)
        except Unbounded:
            yield from self._searched(count, whole_nests=True)

    def _searched(self, count: int, *, whole_nests: bool) -> Iterator[Choice]:
        """When the checker catches a rule, that is retired or barred, and the search starts again."""
        session, trusted = self._session, None
        while trusted != self._trusted():
            session.ledger, trusted = self.ledger, self._trusted()
            for proposal in self._proposals(self._undistributed() if whole_nests else self.base, count):
                session.ledger = self.ledger  # other regions may have been searched meanwhile
                if choice := self._realize(proposal, must_fit=not whole_nests):
                    yield choice
                elif self._trusted() != trusted:
                    break
            else:
                return

    def _undistributed(self) -> Analysis:
        rules = self._session.ruleset.rules
        return self._without(name for name, rule in rules.items() if "Distribute" in rule.makes())

    def _without(self, rules: Iterable[str]) -> Analysis:
        return replace(self.base, session=self._session.fork(rules))

    def _trusted(self) -> object:
        """It changes whenever a rule is retired or barred."""
        return self._session.ruleset, len(self.ledger.barred)

    def as_written(self) -> Choice:
        base, program = self.base, self.base.program
        plan = Plan(Variant(program, program), base.written, {}, frozenset(program.ops))
        return Choice(prove(plan, base.dependences, self._session.policies), base, None, Trace())

    def cost(self, analysis: Analysis, nodes: Sequence[Node], tests: int = 0) -> Cost:
        """The predicted time of `nodes`, behind a runtime check of so many `tests`."""
        caches = self.base.caches
        costs = [
            analysis.time.cost(node, {}, caches) for node in nodes if isinstance(node, Loop) or node.accesses
        ]
        traffic = tuple(map(sum, zip(*(cost.traffic for cost in costs), strict=True)))
        return Cost(
            sum(cost.compute for cost in costs),
            traffic,
            tests * self._session.target.check,
            sum(cost.hidden for cost in costs),
        )

    def _proposals(self, base: Analysis, count: int) -> list[Proposal]:
        program = base.program
        proposals = propose(base, base, count)
        if base.thorough or self._session.has_users("Always") or self._worth_assuming():
            for assumed in assumptions(base.session, program, base.dependences):
                proposals += self._behind_check(base, assumed, count)
        level = base.outermost(base)
        loops = [node for node in base.written if isinstance(node, Loop)]
        cost = sum(level.problem.objective.price(loop, {}, level.caches) for loop in loops)
        variant = Variant(program, program)
        return ranked(base, proposals, Proposal(cost * AS_WRITTEN, variant, base, base.written, Trace()))

    def assuming(self, assumed: Assumptions) -> Program:
        """The region as it reads behind a runtime check."""
        program = self.base.program
        read = lift(program.ops, self._origins, self._document.added, assumed, program.parameters)
        # Runs that pass the check and runs that fail it can alternate, and must agree on what is scratch.
        return released(self._session, replace(read, confined=read.confined & program.confined))

    def _behind_check(self, base: Analysis, assumed: Assumptions, count: int) -> Iterator[Proposal]:
        analysis = base.variant(self.assuming(assumed))
        check = assumed.tests * self._session.target.check
        gain, check = (base.target.check_gain, check) if base.hot else (1, base.target.check_loops)
        for proposal in propose(base, analysis, count):
            yield proposal._replace(cost=proposal.cost / gain + check)

    def _worth_assuming(self) -> bool:
        """Whether unknown extents, or possible overlap in enough of its work, hold a large region back."""
        base = self.base
        if base.program.parameters:
            return True
        edges = [edge for edge in base.dependences.edges if edge.source.axes and edge.sink.axes]
        linked = {(edge.source, edge.sink) for edge in edges if not edge.aliased}
        hindered = {
            e.sink for e in edges if e.aliased and (e.source is e.sink or (e.source, e.sink) in linked)
        }
        total = at_stake = 0.0
        for statements in map(statements_of, base.written):
            instances = sum(statement.most_instances() for statement in statements)
            total += instances
            if not hindered.isdisjoint(statements):
                at_stake += instances
        return at_stake > base.target.check_stake * total

    def printed(self, proof: Proof, document: Document | None = None) -> Emitted | None:
        """For its own document, or for another of the same module."""
        session, base = self._session, self.base
        baseline = Baseline(base.program, base.dependences, self._origins.table)
        return emit(proof, baseline, document or self._document, session.options, session.target)

    def _realize(self, proposal: Proposal, *, must_fit: bool) -> Choice | None:
        """Prove and print it, or else record why not. With `must_fit`, it may also raise `Unbounded`."""
        session = self._session
        try:
            proof = _proof(self.base, proposal)
        except Violation as violation:
            self._reject(violation)
            return None
        except Unbounded as reason:
            self.unprintable.append(str(reason))
            if must_fit:
                raise
            return None
        try:
            emitted = self.printed(proof)
        except Violation as violation:  # the plan was proved, so no rule is to blame
            self.rejections.append(Rejection(None, violation))
        except Unprintable as reason:
            self.unprintable.append(str(reason))
        else:
            refused = refusals(session.ruleset, self.ledger, proposal.nodes)
            refused += stayed_scalar(session.ruleset, proof.plan, emitted.scalar if emitted else {})
            return Choice(proof, proposal.analysis, emitted, proposal.trace, refused)
        return None

    def _reject(self, violation: Violation) -> None:
        session, rule = self._session, self._culprit(violation)
        nest = next((op for op in self.base.program.ops if op.start <= violation.op.start < op.end), None)
        if not (rule and session.bar(rule, nest, f"it {violation.message}")):
            self.rejections.append(Rejection(rule, violation))
            if rule:
                session.retire(rule)

    def _culprit(self, violation: Violation) -> str | None:
        """A built-in rule may only have built on a user's. So those are left out in turn."""
        session = self._session
        blamed = session.culprit(violation.rules)
        if blamed is None or session.are_built_in([blamed]):
            for rule in session.ruleset.rules.values():
                if rule.wish is not None and not rule.built_in:
                    base = self._without([rule.name])
                    with suppress(Violation, Unbounded):
                        _proof(base, self._proposals(base, 1)[0])
                        return rule.name
        return blamed


def _proof(base: Analysis, proposal: Proposal) -> Proof:
    return prove(complete(base, proposal), proposal.analysis.dependences, base.session.policies)
