"""Filling in the report as regions are decided."""

from __future__ import annotations

from collections.abc import Iterator

from eggfuse.frontend.ir import LoopForm, Module, Op, ancestors
from eggfuse.frontend.source import Place, Source
from eggfuse.lowering.needs import needs_lowering
from eggfuse.region import Choice, Region
from eggfuse.remarks.accounts import Accounts
from eggfuse.remarks.applied import applied, dropped, rules_of
from eggfuse.remarks.reason import Reason, Reporter
from eggfuse.remarks.scalar import scalar_loops
from eggfuse.remarks.unlifted import UnliftedLoops, first_loop_remark
from eggfuse.report import Remark, Report
from eggfuse.ruleset.loader import built_in_sources, load
from eggfuse.search.session import Session


def _cycles(region: Region, choice: Choice) -> float:
    """Predicted for one run of the region."""
    if choice.emitted:
        return region.cost(choice.analysis, choice.proof.plan.nodes, choice.emitted.tests).total
    return region.cost(region.base, region.base.written).total


class Remarks:
    def __init__(self, source: Source, session: Session, report: Report) -> None:
        self._source, self._session, self._report = source, session, report
        self._modules: list[Module] = []
        self._time_loops: set[Place] = set()  # whose steps are fused
        self._unlifted = UnliftedLoops(source, session.ruleset.ops)
        self.accounts = Accounts(session.ruleset, source)
        everything = load(session.options.rules)
        complete = everything.rules.keys() == session.ruleset.rules.keys()
        self._enabled = None if complete else Session(everything, session.target, session.options)

    def read(self, module: Module) -> None:
        self._modules.append(module)
        if not self._session.options.only and (op := next(filter(needs_lowering, module.walk()), None)):
            reason = Reason(
                "level", "only loops on memrefs are optimized; `--lower` makes them", "add `--lower`"
            )
            subject = f"`{op.name}` and ops like it are left alone"
            self._report.remarks.append(reason.remark(self._source.place(op.start), subject))

    def given_up(self, op: Op, clause: str) -> None:
        reason = Reason(
            "effort", clause, "simplify its `mod` and `floordiv` subscripts, or make its nests shallower"
        )
        self._report.remarks.append(reason.remark(self._source.place(op.start), "this region is left alone"))
        self._unlifted.give_up(op)

    def record(self, region: Region, choice: Choice, *, reasons: bool, costs: bool = True) -> None:
        report, base, emitted = self._report, region.base, choice.emitted
        reporter = Reporter(self._source, choice.analysis.program, self._session.options)
        report.remarks += self._warnings(reporter, region)
        if emitted:
            report.loops_after -= emitted.loops_saved
            report.runtime_checks += emitted.tests > 0
            report.rules += rules_of(choice)
            report.remarks += [*dropped(reporter, choice), *scalar_loops(reporter, choice)]
        if (steps := choice.steps) and (loop := base.program.ops[0].parent.parent):
            place = self._source.place(loop.start)
            if reasons:
                message = f"{steps.number} steps of this loop now share one sweep over their data"
                message += f", predicted {_cycles(region, choice) / steps.cost:.1f}x as fast as one by one"
                report.remarks.append(Remark("applied", place, message, steps.rules))
            self._time_loops.add(place)
            report.rules.update(steps.rules)
            report.loops_after += steps.loops + (emitted.loops_saved if emitted else 0)
        if costs:
            before = region.cost(base, base.written).total
            after = steps.cost if steps else _cycles(region, choice)
            report.cost_before += round(before / self._session.target.gigahertz, 1)
            report.cost_after += round(after / self._session.target.gigahertz, 1)
        if self._session.watching:
            self.accounts.record(region.ledger, choice.credits(region))
        if self._session.listing_facts:
            from eggfuse.remarks.facts import facts_of

            report.facts += sorted(facts_of(reporter, region), key=lambda remark: remark.place)
        if reasons:
            from eggfuse.remarks.apart import MissedRemarks

            self._unlifted.enter(base.program)
            report.remarks += applied(reporter, region, choice) if emitted else ()
            if not choice.replayed:
                report.remarks += MissedRemarks(region, choice, self._source, self._enabled).remarks()

    def finish(self, *, reasons: bool) -> Report:
        """Once every region is recorded."""
        report = self._report
        if reasons:
            report.remarks += [remark for module in self._modules for remark in self._unread(module)]
            if not report.remarks:
                report.remarks += filter(None, map(first_loop_remark, self._modules))
            report.accounts += self.accounts.remarks(self._session.ruleset)
            files = (*built_in_sources(), *self._session.options.rules, self._source)
            report.sources = {source.name: source for source in files}
        report.remarks.sort(key=lambda remark: remark.place)
        return report

    def _unread(self, module: Module) -> list[Remark]:
        """About the loops that were in no region."""
        remarks = [
            remark for remark in self._unlifted.remarks(module) if remark.place not in self._time_loops
        ]
        if not (job := self._session.options.only):
            return remarks
        loops = [op for op in module.walk() if isinstance(op.form, LoopForm)]
        others = {self._source.place(op.start) for op in loops if not job.covers(op, ancestors(op))}
        reason = Reason("pass", f"--{job.name} only fuses {job.scope()}", "name no pass")
        return [
            reason.remark(r.place, "this loop is left alone") if r.place in others else r for r in remarks
        ]

    def _warnings(self, reporter: Reporter, region: Region) -> Iterator[Remark]:
        retired = "the rule is not used in the rest of this file"
        remedy = "run `eggfuse rules check` on its file"
        for rejection in region.rejections:
            place, clause = reporter.place(rejection.violation.op), rejection.violation.message
            if rule := rejection.rule:
                message = f"rule `{rule}` proposed a schedule that {clause}; {retired}"
                yield Remark("warning", place, message, (rule,), "unsound", remedy=remedy)
            else:
                message = f"the search proposed a schedule that {clause}; it was dropped"
                yield Remark("warning", place, message, cause="unsound")
        while self._session.faults:
            rule, cause, clause = self._session.faults.pop(0)
            message = f"rule `{rule}` {clause}; {retired}"
            yield Remark("warning", reporter.place(region.first_loop), message, (rule,), cause, remedy=remedy)
