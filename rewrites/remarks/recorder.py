"""Filling in the report as regions are decided."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from eggfuse.remarks.apart import reasons_in
from eggfuse.frontend.ir import Op
from eggfuse.frontend.source import Place, Source
from eggfuse.model.schedule import Loop, Node, Plan, as_written, loops_in, statements_of
from eggfuse.region import Choice, Region
from eggfuse.report import Note, Remark, Report
from eggfuse.search.session import Session

MOST_NOTES = 8


def rules_in(plan: Plan, node: Node) -> list[str]:
    """Those behind one outermost node, as often as each was applied."""
    rules = [rule for loop, _ in loops_in([node]) for rule in loop.rules]
    buffers = dict.fromkeys([buffer for statement in statements_of(node) for buffer in statement.buffers])
    rules += [rule for buffer in buffers if buffer in plan.folds for rule in plan.folds[buffer].rules]
    return rules + list(node.forwarded + node.promoted if isinstance(node, Loop) else ())


def rules_of(choice: Choice) -> Counter[str]:
    """Those that shaped the printed program."""
    plan, emitted = choice.proof.plan, choice.emitted
    if emitted is None:
        return Counter()
    changed = [node for node in plan.nodes if next(iter(statements_of(node))).top not in plan.untouched]
    rules = Counter(rule for node in changed for rule in rules_in(plan, node))
    rules.update(rule for step in plan.variant.recomputations for rule in step.rules)
    touched = {
        buffer for node in changed for statement in statements_of(node) for buffer in statement.buffers
    }
    touched.update(buffer for step in plan.variant.recomputations for buffer in step.producer.buffers)
    rules.update(
        rule for buffer, own in plan.variant.split_rules.items() if buffer in touched for rule in own
    )
    rules.update(
        decision.rule for decision in choice.proof.decisions if decision.op.start >= emitted.edit.start
    )
    rules.update(plan.program.assumptions.rules if emitted.tests else ())
    return rules


class Remarks:
    def __init__(self, source: Source, session: Session, report: Report) -> None:
        self._source, self._session, self._report = source, session, report

    def _place(self, op: Op) -> Place:
        return self._source.place(op.start)

    def given_up(self, op: Op, reason: str) -> None:
        message = f"this region is left alone: {reason}"
        remedy = "simplify its `mod` and `floordiv` subscripts, or split the function"
        self._report.remarks.append(Remark("missed", self._place(op), message, cause="effort", remedy=remedy))

    def record(self, region: Region, choice: Choice, *, reasons: bool) -> None:
        report, base, emitted = self._report, region.base, choice.emitted
        nanoseconds = 1 / self._session.target.gigahertz
        before = region.cost(base, base.written).total
        after = (
            region.cost(choice.analysis, choice.proof.plan.nodes, emitted.tests).total if emitted else before
        )
        report.cost_before += round(before * nanoseconds, 1)
        report.cost_after += round(after * nanoseconds, 1)
        report.remarks += self._warnings(region)
        if emitted:
            report.loops_after -= emitted.loops_saved
            report.runtime_checks += emitted.tests > 0
            report.rules += rules_of(choice)
            report.remarks += self._dropped(choice)
        if reasons:
            found = [
                *(self._applied(region, choice) if emitted else ()),
                *reasons_in(region, choice, self._source),
            ]
            report.remarks += sorted(found, key=lambda remark: remark.place)

    def _warnings(self, region: Region) -> Iterator[Remark]:
        consequence = "the rule is not used in the rest of this file"
        for rejection in region.rejections:
            violation, rules = rejection.violation, (rejection.rule,) if rejection.rule else ()
            who = f"rule `{rejection.rule}`" if rules else "the search"
            message = f"{who} proposed a schedule that {violation.message}; {consequence if rules else 'it was dropped'}"
            yield Remark(
                "warning",
                self._place(violation.op),
                message,
                rules,
                "unsound",
                remedy="run `eggfuse rules check` on its file",
            )
        first = next(statement.op for statement in region.base.program.statements if statement.axes)
        while self._session.faults:
            rule, cause, what = self._session.faults.pop(0)
            yield Remark(
                "warning", self._place(first), f"rule `{rule}` {what}; {consequence}", (rule,), cause
            )

    def _dropped(self, choice: Choice) -> Iterator[Remark]:
        for op, key, transformation, action, rule in choice.proof.decisions:
            if action == "drop":
                message = f"attribute `{key}` is dropped, as its policy for `{transformation}` says"
                yield Remark("applied", self._place(op), message, (rule,), "attribute")

    def _applied(self, region: Region, choice: Choice) -> Iterator[Remark]:
        plan, base = choice.proof.plan, region.base
        assert choice.emitted is not None
        for step in plan.variant.recomputations:
            notes = tuple(Note(self._place(reader.op), "recomputed here") for reader, _ in step.consumers)
            yield Remark(
                "applied",
                self._place(step.producer.op),
                "this nest is recomputed where it is read",
                step.rules,
                notes=notes,
            )
        original = {statement.order: statement for statement in plan.variant.split.statements}
        for node in plan.nodes:
            if isinstance(node, Loop) and next(iter(node.bands)).top not in plan.untouched:
                orders = sorted({part.key[0] for statement in node.bands for part in statement.parts})
                first, *others = dict.fromkeys(original[order].op for order in orders)
                gain = ""
                if base.hot:
                    unsplit = region.analysis_of(plan.variant.split)
                    ratio = (
                        region.cost(unsplit, as_written(original[k] for k in orders)).total
                        / region.cost(choice.analysis, [node]).total
                    )
                    gain = f", predicted {ratio:.1f}x faster"
                shrunk = [b.name for s in node.bands for b in s.buffers if b in plan.folds and not b.cell]
                what = (
                    f"{len(others) + 1} nests now share this loop" if others else "this nest is rescheduled"
                )
                storage = (
                    f"; smaller storage for {', '.join(list(dict.fromkeys(shrunk))[:MOST_NOTES])}"
                    if shrunk
                    else ""
                )
                notes = tuple(Note(self._place(op), "fused from here") for op in others[:MOST_NOTES])
                yield Remark(
                    "applied",
                    self._place(first),
                    what + gain + storage,
                    tuple(dict.fromkeys(rules_in(plan, node))),
                    notes=notes,
                )
        if choice.emitted.tests:
            message = f"a runtime check of {choice.emitted.tests} comparisons chooses between the new loops and the old"
            remedy = (
                "mark arguments {llvm.noalias} or pass --assume-noalias to do without it"
                if plan.program.assumptions.distinct
                else ""
            )
            yield Remark(
                "applied",
                self._source.place(choice.emitted.edit.start),
                message,
                plan.program.assumptions.rules,
                remedy=remedy,
            )
