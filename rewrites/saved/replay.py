"""Building the plan that a saved schedule spells out. It is proved like any other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from weakref import WeakKeyDictionary

from eggfuse.check.instances import check_instances
from eggfuse.check.memory import Unbounded
from eggfuse.check.proof import prove
from eggfuse.check.violation import Violation
from eggfuse.emit.code import Unprintable
from eggfuse.emit.unrolling import MOST_STEPS
from eggfuse.frontend.source import InputError, Source
from eggfuse.listing import counted
from eggfuse.model.plan import Variant
from eggfuse.model.schedule import Loop, top_of
from eggfuse.region import Choice, Region
from eggfuse.report import Remark, Report
from eggfuse.ruleset.rule import Rule
from eggfuse.ruleset.schedules import is_node
from eggfuse.ruleset.sexpr import Form, mistake
from eggfuse.ruleset.typecheck import suggestion
from eggfuse.saved.decisions import Decision, Dictation, of_memory, of_region, of_variant
from eggfuse.saved.loops import Mismatch, Tree, named
from eggfuse.saved.names import buffer_names, function_of
from eggfuse.search.completion import complete
from eggfuse.search.levels import Trace
from eggfuse.search.plans import Proposal
from eggfuse.search.preconditions import lacking
from eggfuse.search.session import Session
from eggfuse.search.variants import variants
from eggfuse.search.versions import assumptions

MOST_ERRORS = 10


def _unmet(wanted: Mapping[Decision, Form], taken: Iterable[Decision]) -> list[Form]:
    met = {each for decision in taken for each in decision.spellings()}
    return [form for decision, form in wanted.items() if decision not in met]


def _replayed(region: Region, rule: Rule, tentative: bool, check: int = 0) -> Choice:
    """Behind the runtime check of that rank, or a weaker one if it cannot be printed. Raises `Mismatch`."""
    session, items = region.base.session, [item for item in rule.form.arguments[1:] if isinstance(item, Form)]
    wanted = {Decision.read(item): item for item in items if not is_node(item)}
    dictation = Dictation(session, rule, list(wanted))
    base = replace(region.base, session=dictation)
    base.hot = True  # so that sizes have no say in which questions are asked

    assumed = assumptions(dictation, base.program, region.base.dependences)[check:]
    lifted = region.assuming(assumed[0]) if assumed else base.program
    dictation.turn_to(lifted, lifted)
    found = variants(base, lifted, cache(base.variant))
    variant = min(found, key=lambda each: len(_unmet(wanted, of_variant(each))))
    early = {d: form for d, form in wanted.items() if d.buffer and not d.is_late}
    _insist(dictation, variant, early, of_variant(variant))

    analysis = region.analysis_of(variant.program)
    nodes = tuple(Tree(variant, rule.name).whole(rule.form, items, analysis.dependences.edges))
    dictation.turn_to(lifted, variant.program)
    try:
        check_instances(variant.program.statements, nodes)
        plan = complete(base, Proposal(0, variant, analysis, nodes, Trace()))
        registers = {top_of(n) for n in nodes if isinstance(n, Loop) and (n.forwarded or n.promoted)}
        proof = prove(
            replace(plan, untouched=plan.untouched - registers), analysis.dependences, session.policies
        )
        emitted = region.printed(proof)
    except Violation as violation:
        taken = set(of_region((*lifted.assumptions.rules, *lifted.rules), session.ruleset))
        unchecked = [d.kind for d in wanted if not (d.buffer or d.arguments or d in taken or d.is_late)]
        hint = f"; its ({unchecked[0]}) is not allowed or not possible here" if unchecked else ""
        raise Mismatch(rule.form, f"it {violation.message}{hint}", violation.op) from None
    except (Unprintable, Unbounded) as reason:
        if assumed[1:]:
            return _replayed(region, rule, tentative, check + 1)
        raise Mismatch(rule.form, f"it cannot be printed: {reason}") from None
    late = {d: form for d, form in wanted.items() if d.buffer and d.is_late and not tentative}
    _insist(dictation, variant, late, of_memory(plan))
    steps = next((decision.arguments[0] for decision in wanted if decision.kind == "Steps"), 1)
    return Choice(proof, analysis, emitted, Trace(), replayed=True, saved_steps=steps)


def _insist(
    dictation: Dictation, variant: Variant, wanted: Mapping[Decision, Form], taken: Iterable[Decision]
) -> None:
    for form in _unmet(wanted, taken):
        buffer = named(form.arguments[0], buffer_names(variant.lifted, variant.program), "buffer")
        program = variant.lifted if buffer in variant.lifted.accessors else variant.program
        why = dictation.objections.get(Decision.read(form)) or lacking(program, buffer, form.head)
        raise Mismatch(form, f"{form} is not possible there: {why}")


class Replay:
    """Numbers the regions of each function as they come, and gives those with a saved schedule that one."""

    def __init__(self, session: Session, source: Source, report: Report) -> None:
        self.names: WeakKeyDictionary[Region, tuple[str, int]] = WeakKeyDictionary()
        # For trying schedules out: storage that is not possible is left out, and a misfit raises at once.
        self.tentative = False
        self._source, self._report = source, report
        self._schedules = session.ruleset.schedules
        self._waiting = dict(self._schedules)
        self._counts = Counter[str]()
        self._errors: list[InputError] = []

    def choice(self, region: Region) -> Choice | None:
        function = function_of(region.base.program)
        self._counts[function] += 1
        name = self.names[region] = function, self._counts[function]
        if (rule := self._waiting.pop(name, None)) is None:
            return None
        try:
            return _replayed(region, rule, self.tentative)
        except Mismatch as mismatch:
            self._does_not_fit(region, mismatch)
            return None

    def is_required(self, region: Region) -> bool:
        """Whether it may have no other schedule than its saved one."""
        rule = self._schedules.get(self.names[region])
        return rule is not None and rule.form.head == "require"

    def check_steps(self, region: Region, choice: Choice) -> None:
        """Once the steps that a saved schedule asks for have been tried."""
        if choice.saved_steps != 1 and not choice.steps:
            items = self._schedules[self.names[region]].form.arguments
            form = next(item for item in items if isinstance(item, Form) and item.head == "Steps")
            why = (
                f"it needs from 1 to {MOST_STEPS} steps that become one nest, no `--pick`, "
                "and an `scf.for` that counts up by one, has no attribute and passes on a new memref"
            )
            self._does_not_fit(region, Mismatch(form, f"{form} is not possible there: {why}"))

    def _does_not_fit(self, region: Region, mismatch: Mismatch) -> None:
        place = self._source.place((mismatch.op or region.first_loop).start)
        rule = self._schedules[self.names[region]]
        self._complain(rule, mismatch, f"this schedule does not fit the loops at {place}")

    def close(self) -> None:
        """Raises `InputError` for the required schedules that did not fit."""
        for (function, _), rule in self._waiting.items():
            if count := self._counts[function]:
                why = f"{function} has only {counted(count, 'region')} with loops"
            else:
                why = f"no function {function} has loops{suggestion(function, self._counts)}"
            self._complain(rule, Mismatch(rule.form.arguments[0], why), "this schedule matches nothing")
        if self._errors:
            more = [f"... and {len(self._errors) - MOST_ERRORS} more"] * (len(self._errors) > MOST_ERRORS)
            raise InputError("\n".join([*map(str, self._errors[:MOST_ERRORS]), *more]))

    def _complain(self, rule: Rule, mismatch: Mismatch, what: str) -> None:
        at, message = mismatch.at, f"{what}: {mismatch}"
        if self.tentative:
            raise mistake(at, message)
        if rule.form.head == "require":
            self._errors.append(mistake(at, message))
        else:
            place, remedy = at.source.place(at.offset), "edit it, or save it again"
            self._report.remarks.append(
                Remark("warning", place, message, (rule.name,), "schedule", remedy=remedy)
            )
