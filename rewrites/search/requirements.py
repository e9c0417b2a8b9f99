"""`require`: ranking plans by the wishes that they meet, and the error if the chosen one falls short."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from eggfuse.frontend.ir import Op
from eggfuse.frontend.source import InputError, Source
from eggfuse.model.plan import Plan
from eggfuse.model.schedule import Node, loops_in
from eggfuse.ruleset.loader import RuleSet
from eggfuse.ruleset.rule import Rule
from eggfuse.ruleset.sexpr import printable
from eggfuse.ruleset.signature import Wish
from eggfuse.search.analysis import Analysis
from eggfuse.search.completion import complete
from eggfuse.search.ledger import Ledger, Ruling, standing
from eggfuse.search.plans import Proposal
from eggfuse.search.wishes import Rank, rank


def credits(plan: Plan, ledger: Ledger) -> Iterator[tuple[str, Sequence[Op]]]:
    """Each rule whose term is in the plan, even if the input has it too, with what that stands for."""
    assert ledger.site
    yield from ((rule, [op]) for rule, op in ledger.kept)
    for loop, _ in loops_in(plan.nodes):
        rules = (*loop.rules, *loop.forwarded, *loop.promoted)
        yield from ((rule, [axis.op for axis in loop.axes()]) for rule in rules)
    yield from ((rule, [renewal.allocation]) for renewal, rules in plan.recycled.items() for rule in rules)
    yield from ((rule, [start.copy]) for start, rules in plan.borrowed.items() for rule in rules)
    stored = [(buffer, fold.rules) for buffer, fold in plan.folds.items()]
    stored += [(buffer, prefetch.rules) for buffer, prefetch in plan.prefetches.items()]
    stored += [(change.buffer, change.rules) for change in plan.variant.changes]
    stored += [(buffer, allocation.rules) for allocation in plan.allocations for buffer in allocation.tenants]
    yield from ((rule, [b.origin.allocation or ledger.site]) for b, rules in stored for rule in rules)
    yield from ((rule, [ledger.site]) for rule in (*plan.rules, *plan.program.assumptions.rules))


def refusals(ruleset: RuleSet, ledger: Ledger, nodes: tuple[Node, ...]) -> tuple[Ruling, ...]:
    """Those that concern these finished loops, a buffer or the region."""
    general = {name for name, rule in ruleset.rules.items() if rule.stages in (("Stored",), ("Always",))}
    return ledger.refusals(nodes) + standing(v for v in ledger.rulings if v.rule in general)


def stayed_scalar(ruleset: RuleSet, plan: Plan, reasons: Mapping[Op, str]) -> tuple[Ruling, ...]:
    """For the rules whose vector mark could not be followed. `reasons` are by a loop of the input."""
    marked = [loop for loop, _ in loops_in(plan.nodes) if loop.vector] if reasons else []
    rulings = [
        Ruling(name, op, "refused", f"the loop stays scalar, since {reasons[op]}")
        for loop in marked
        if (op := loop.axes()[0].op) in reasons
        for name in sorted(loop.lineage & ruleset.rules.keys())
        if any('"vector"' in str(effect) for effect in ruleset.rules[name].effects)
    ]
    return tuple(dict.fromkeys(rulings))


def ranked(base: Analysis, searched: Sequence[Proposal], written: Proposal) -> list[Proposal]:
    """By the wishes that they meet, then by cost. Those that meet too few requirements are left out."""
    session, ledger = base.session, base.session.ledger
    proposals = sorted([*searched, written], key=lambda proposal: proposal.cost)
    if not session.ruleset.wishes:
        return proposals

    def rank_of(proposal: Proposal) -> Rank:
        rules = (rule for rule, _ in credits(complete(base, proposal), ledger))
        return rank(session, rules, ledger.refusals(proposal.nodes))

    ranks = [(rank_of(proposal), proposal) for proposal in proposals if proposal is not written]
    if ranks:  # what the best of them is refused, the input does not do either
        ledger.hold(written.nodes, ledger.refusals(min(ranks, key=lambda both: both[0])[1].nodes))
    ranks.append((rank_of(written), written))
    ranks.sort(key=lambda both: (both[0], both[1].cost))
    return [proposal for own, proposal in ranks if own[0] == ranks[0][0][0]]


class Requirements:
    """Those of one file."""

    def __init__(self, ruleset: RuleSet, source: Source) -> None:
        self._required = {n: ruleset.rules[n] for n, wish in ruleset.wishes.items() if wish is Wish.REQUIRE}
        self._unmet, self._source = dict(self._required), source
        self._refused: dict[str, Ruling] = {}  # in a schedule that was not chosen
        self._closest: dict[str, tuple[int, Op]] = {}
        self._binding: list[Ruling] = []

    def settle(
        self, credited: Iterable[tuple[str, object]], ledger: Ledger, binding: Iterable[Ruling]
    ) -> None:
        """Once a region's plan is chosen. `binding` are the refusals that it stands for."""
        if not self._required:
            return
        self._binding += [ruling for ruling in binding if ruling.rule in self._required]
        for name, _ in credited:
            self._unmet.pop(name, None)
        for ruling in standing(ledger.rulings, void=True):
            self._refused.setdefault(ruling.rule, ruling)
        for (name, op), passed in ledger.progress.items():
            if passed > self._closest.get(name, (0,))[0]:
                self._closest[name] = passed, op

    def close(self) -> None:
        """Once every region is settled."""
        for name, place, _, why in self._binding:
            raise self._error(self._required[name], f"cannot be met: {why}", place, "it is required here")
        for name, rule in self._unmet.items():
            if refusal := self._refused.get(name):
                raise self._error(rule, f"cannot be met: {refusal.why}", refusal.op, "it is required here")
            passed, op = self._closest.get(name, (0, None))
            nowhere = f"is applied nowhere in {self._source.name}"
            if passed == len(rule.premises):
                why = "its term fits none of the schedules that were tried"
                raise self._error(rule, f"{nowhere}: {why}", op, "it matches here")
            why = f"nothing gets past {rule.spelled(passed)}"
            raise self._error(rule, f"{nowhere}: {why}", op, "this comes closest")

    def _error(self, rule: Rule, failure: str, op: Op | None, note: str) -> InputError:
        text = str(rule.form.source.error(rule.form.offset, printable(f"rule `{rule.name}` {failure}")))
        if op:
            place = printable(str(self._source.place(op.start)))
            text += f"\n{place}: note: {note}\n{self._source.excerpt(op.start)}"
        return InputError(text)
