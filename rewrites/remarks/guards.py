"""From the premise at which a rule stopped to a reason. A premise that has no wording here is quoted."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from eggfuse.model.schedule import Loop
from eggfuse.model.statement import PARALLEL, Axis
from eggfuse.remarks.conflicts import broken
from eggfuse.remarks.reason import Reason, Reporter
from eggfuse.report import Note
from eggfuse.ruleset.loader import RuleSet
from eggfuse.ruleset.policies import Conflict
from eggfuse.ruleset.rule import Rule
from eggfuse.ruleset.sexpr import Expression
from eggfuse.ruleset.typecheck import Scope, calls
from eggfuse.search.facts import BodyFacts, PairFacts
from eggfuse.search.terms import Progress, Subject

# These only say which rule is the one for a pair.
_SELECTORS = frozenset({"Seq", "Built", "serial", "parallel", "feeds", "siblings"})


class Stop(NamedTuple):
    """The first premise of a rule that does not hold."""

    rule: Rule
    passed: int
    bodies: Subject
    fact: str  # that the premise asks about
    about: tuple[int, ...]  # which of `bodies` it asks about; empty if it is about something else

    @property
    def premise(self) -> Expression:
        return self.rule.premises[self.passed]

    @property
    def applicable(self) -> bool:
        return self.fact not in _SELECTORS

    @property
    def closeness(self) -> tuple[bool, int]:
        return self.applicable, self.passed - len(self.rule.premises)

    def note(self) -> Note:
        return Note(
            self.premise.source.place(self.premise.offset), f"rule `{self.rule.name}` stops at this premise"
        )

    def credited(self, reason: Reason | None) -> Reason:
        quoted = Reason("guard", f"rule `{self.rule.name}` needs {self.premise}, which does not hold")
        return (reason or quoted)._replace(rules=(self.rule.name,), guard=str(self.premise))


def stops(ruleset: RuleSet, progress: Iterable[Progress]) -> list[Stop]:
    furthest = {(rule, bodies): passed for rule, passed, bodies in progress}
    further = {(rule, bodies[:k]) for rule, bodies in furthest for k in range(len(bodies))}
    found = []
    for (name, bodies), passed in furthest.items():
        rule = ruleset.rules.get(name)
        if rule and passed < len(rule.premises) and (name, bodies) not in further:
            found.append(Stop(rule, passed, bodies, *_question(ruleset, rule, passed)))
    return found


def _question(ruleset: RuleSet, rule: Rule, passed: int) -> tuple[str, tuple[int, ...]]:
    scope = Scope(ruleset.signatures)
    for premise in rule.premises[:passed]:
        scope.premise(premise)
    bodies = [name for name, sort in scope.variables.items() if sort == "Body"][:2]
    for call in calls(rule.premises[passed]):
        if call.head in ruleset.signatures:
            names = [str(argument) for argument in call.arguments]
            return call.head, tuple(map(bodies.index, names)) if set(names) <= set(bodies) else ()
    return "", ()


def _by_policy(reporter: Reporter, conflict: Conflict, axes: Iterable[Axis]) -> Reason:
    key, how = conflict.key, conflict.transformation
    values = {axis.op: dict(axis.header.attributes).get(key) for axis in axes}
    notes = [
        reporter.note(
            op, f"this has no `{key}`" if value is None else f"this has `{key}{value and ' = '}{value}`"
        )
        for op, value in values.items()
    ]
    present = [value for value in values.values() if value is not None]
    policy = "keep" if len(set(present)) == 1 else "drop"
    if len(present) == len(values) and how == "merge" and all(value.startswith("[") for value in present):
        policy = "concat"
    elif policy == "drop" and all(value[:1].isdigit() for value in present):
        policy = "max"
    remedy = f'give it a policy in a rule file, such as (attribute "{key}" ({how} {policy}))'
    return Reason(
        "attribute", f"no policy lets these loops {how} with their `{key}` attributes", remedy, (*notes[:4],)
    )


def _spans(reporter: Reporter, pair: PairFacts) -> tuple[Note, ...]:
    def span(body: BodyFacts) -> Note:
        header = body.axes[0].header
        first, last = (
            reporter.spell(header.start + side[0] * header.step) for side in (header.lower, header.upper)
        )
        step = reporter.spell(header.stride) if header.stride else str(header.step)
        steps = "" if step == "1" else f" in steps of {step}"
        return reporter.note(body.axes[0].op, f"{body.axes[0].name} runs from {first} to {last}{steps}")

    return span(pair.x), span(pair.y)


def _rigid(axis: Axis, conflict: Conflict | None) -> Reason:
    """Why a loop has to keep its range."""
    if conflict:
        remedy = (
            f'if the attribute allows it, say so in a rule file: (attribute "{conflict.key}" (shift keep))'
        )
        return Reason("attribute", f"a loop with `{conflict.key}` has to keep its range", remedy)
    if axis.header.reduces:
        return Reason("kind", "a parallel reduction has to keep its range")
    if axis.header.waits:
        clause = (
            "a parallel loop with an op that could make threads wait for each other has to keep its range"
        )
        return Reason("unknown-op", clause, "describe the op in a rule file, or inline the function")
    if axis.header.extreme:
        return Reason("range", "a loop has to keep its range, since any other bounds could overflow")
    if axis.header.stride:
        return Reason("range", "a loop whose step is known only at run time has to keep its range")
    return Reason("attribute", "a loop of several dimensions that has attributes has to keep its ranges")


def _order(reporter: Reporter, pair: PairFacts) -> Reason | None:
    reason = broken(
        reporter, pair.edges, pair.paths, "fusing would reverse a dependence on {}", parallel=False
    )
    return reason and _without_delay(reporter, pair, reason)


def _lockstep(reporter: Reporter, pair: PairFacts) -> Reason | None:
    clause = "different iterations of the fused parallel loop would race on {}"
    reason = broken(reporter, pair.edges, pair.paths, clause, parallel=True)
    return reason and _without_delay(reporter, pair, reason)


def crosswise(reporter: Reporter, pair: PairFacts) -> Reason:
    """For a pair that is not put to the rules, as one of them has its loops in a new order."""
    reason = (_lockstep if {pair.x.kind, pair.y.kind} & PARALLEL else _order)(reporter, pair)
    return reason or Reason("order", "in the order chosen for their loops, they walk different dimensions")


def _without_delay(reporter: Reporter, pair: PairFacts, reason: Reason) -> Reason:
    """With what stands in the way of the usual way out."""
    if reason.cause == "dependence" and pair.opposed():
        remedy = "they walk the buffer in opposite directions; reverse one of them, by hand or with a rule"
        return reason._replace(remedy=reason.remedy or remedy)
    if reason.cause == "dependence" and pair.lag() and (obstacle := pair.y.obstacle("shift")):
        rigid = _rigid(*obstacle)
        note = reporter.note(obstacle[0].op, f"this cannot be delayed: {rigid.clause}")
        return reason._replace(remedy=reason.remedy or rigid.remedy).noting(note)
    return reason


def _attributes(reporter: Reporter, pair: PairFacts) -> Reason | None:
    axes = pair.x.axes + pair.y.axes
    if conflict := pair.attribute_conflict():
        return _by_policy(reporter, conflict, axes)
    if len({axis.header.tied for axis in axes}) > 1:
        clause = (
            "they differ in their dimensions, which a loop with attributes or results has to keep in one op"
        )
        return Reason("kind", clause)
    if pair.x.policies.claim_independence(axis.header.attributes for axis in axes) and not pair.lockstep():
        clause = (
            "their annotation may claim that iterations are independent, and fusing would make that untrue"
        )
        found = broken(reporter, pair.edges, pair.paths, "", parallel=True)
        return Reason("attribute", clause, "remove the annotation", found.notes if found else ())
    if obstacle := pair.x.obstacle("shift") or pair.y.obstacle("shift"):
        rigid, notes = _rigid(*obstacle), _spans(reporter, pair)
        if pair.x.ranges == pair.y.ranges and obstacle[0].header.tied[1]:
            clause = "their other dimensions differ or depend on each other"
            return rigid._replace(clause=f"{clause}, and {rigid.clause}")
        return rigid._replace(clause=f"their ranges differ, and {rigid.clause}", notes=notes)
    return None


def _ranges(reporter: Reporter, pair: PairFacts) -> Reason:
    if pair.x.trips() is not None and pair.y.trips() is not None:
        return Reason("range", "too few of their iterations would overlap", notes=_spans(reporter, pair))
    remedy = "if the bounds are equal, compute them from the same value"
    return Reason("range", "their bounds do not differ by constants", remedy, _spans(reporter, pair))


def _kinds(_: Reporter, pair: PairFacts) -> Reason:
    headers = [axis.header for axis in pair.x.axes + pair.y.axes]
    why = "affine ops in one of them need an affine loop"
    if any(header.reduces or header.attributes for header in headers):
        why = "a loop with attributes or a parallel reduction has to keep its kind"
    clause = f"one is `{pair.x.kind}`, the other `{pair.y.kind}`, and {why}"
    return Reason("kind", clause, "make them loops of one kind")


UNRELATED = Reason("unrelated", "they share no data, so there is nothing to gain")
_OF_A_PAIR: Mapping[str, Callable[[Reporter, PairFacts], Reason | None]] = {
    "lag": _order,
    "lockstep": _lockstep,
    "attributes-agree": _attributes,
    "ranges-meet": _ranges,
    "common-kind": _kinds,
    "feeds": lambda _, pair: None if pair.shared else UNRELATED,
    "siblings": lambda _, pair: None if pair.shared else UNRELATED,
}


def not_fused(reporter: Reporter, stop: Stop, pair: PairFacts | None) -> Reason:
    reason = None
    if pair and stop.about == (0, 1) and stop.fact in _OF_A_PAIR and _is_lacking(stop, pair):
        reason = _OF_A_PAIR[stop.fact](reporter, pair)
    elif pair and len(stop.about) == 1 and stop.fact in ("race-free", "independent"):
        body = (pair.x, pair.y)[stop.about[0]]
        clause = "the fused loop would be parallel, but one of them carries a dependence on {}"
        reason = broken(reporter, body.edges, body.paths, clause, parallel=True)
    return reason if reason is UNRELATED else stop.credited(reason)


def _is_lacking(stop: Stop, pair: PairFacts) -> bool:
    """A user's premise can also fail by asking for another value than the fact has."""
    return stop.fact != "common-kind" or pair.common_kind() is None


def not_merged(reporter: Reporter, stop: Stop, outer: Loop, inner: Loop, facts: BodyFacts) -> Reason:
    reason, axes = None, outer.axes() + inner.axes()
    if stop.fact == "perfect" and inner.kind != outer.kind:
        reason = Reason(
            "kind", f"one is `{outer.kind}` and the other `{inner.kind}`", "make them loops of one kind"
        )
    elif stop.fact == "perfect":
        clause = "the outer loop also runs other code, which a merged loop would repeat"
        reason = Reason("imperfect", clause, "move that code to a loop of its own")
    elif stop.fact == "rectangular":
        reason = Reason("range", "the range of the inner loop depends on the index of the outer")
    elif stop.fact == "attributes-merge" and any(axis.header.reduces for axis in axes):
        reason = Reason("kind", "a parallel reduction has to keep its dimensions")
    elif stop.fact == "attributes-merge":
        conflict = facts.policies.conflict("merge", [axis.header.attributes for axis in axes])
        reason = _by_policy(reporter, conflict, axes) if conflict else None
    return stop.credited(reason)
