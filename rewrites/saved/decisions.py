"""What a saved schedule says besides its loops: which runtime checks it has, and how it keeps its buffers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from eggfuse.frontend.ir import Op
from eggfuse.model.memory import Buffer
from eggfuse.model.plan import Plan, Variant
from eggfuse.model.program import Program
from eggfuse.model.statement import Statement
from eggfuse.ruleset.arguments import string_of
from eggfuse.ruleset.loader import RuleSet
from eggfuse.ruleset.rule import Rule
from eggfuse.ruleset.schedules import DEFAULTS, PER_STATEMENT, names_in
from eggfuse.ruleset.sexpr import Expression, Form
from eggfuse.ruleset.signature import Wish
from eggfuse.saved.names import buffer_names, statement_names
from eggfuse.search.session import Credited, Session
from eggfuse.search.terms import THE_BUFFER, Alternative, Term


class Decision(NamedTuple):
    """A term of sort `Version` or `Storage`, with names in place of its subject."""

    kind: str
    buffer: str = ""
    statement: str = ""  # empty for every statement
    arguments: Term = ()  # empty for the defaults

    @staticmethod
    def read(form: Form) -> Decision:
        names = [*map(string_of, names_in(form))]
        buffer, statement, *_ = *names, "", ""
        return Decision(form.head, buffer, statement, tuple(map(_value, form.arguments[len(names) :])))

    @property
    def is_late(self) -> bool:
        """Whether it is made once the loops are settled."""
        return self.kind in ("Private", "Window", "Share", "Prefetch", "Recycle", "Borrow", "Unwrap")

    def spellings(self) -> list[Decision]:
        """Itself, and those that leave something out and so cover it."""
        return [
            Decision(self.kind, self.buffer, s, a) for s in ("", self.statement) for a in ((), self.arguments)
        ]


def _value(expression: Expression) -> object:
    if isinstance(expression, Form):
        return (expression.head, *map(_value, expression.arguments))
    return expression.integer if expression.string is None else expression.string


def of_region(rules: Iterable[str], ruleset: RuleSet) -> Iterator[Decision]:
    """The versions that these rules make."""
    made = {kind for name in rules if name in ruleset.rules for kind in ruleset.rules[name].makes()}
    for kind, signature in ruleset.signatures.items():
        if kind in made and signature.result == "Version" and not signature.definition:
            yield Decision(kind)


def of_variant(variant: Variant) -> Iterator[Decision]:
    buffers, statements = buffer_names(variant.lifted), statement_names(variant.lifted)
    for change in variant.changes:
        kind, _, *arguments = change.term
        statement = statements[change.statements[0]] if kind in PER_STATEMENT else ""
        yield Decision(kind, buffers.get(change.buffer, change.buffer.name), statement, tuple(arguments))


def of_memory(plan: Plan) -> Iterator[Decision]:
    names = buffer_names(plan.variant.lifted, plan.program)
    for buffer, fold in plan.folds.items():
        if fold.window is not None:
            yield Decision("Window", names[buffer], "", (fold.extents[fold.window].constant,))
        elif fold.rules:
            yield Decision("Private", names[buffer], "", (fold.depth,))
    for allocation in plan.allocations:
        yield from (Decision("Share", names[buffer]) for buffer in allocation.tenants[1:])
    for buffer, prefetch in plan.prefetches.items():
        yield Decision("Prefetch", names[buffer], "", (prefetch.distance,))
    kinds: dict[object, str] = {renewal.new: "Recycle" for renewal in plan.recycled}
    kinds |= {start.target: "Borrow" for start in plan.borrowed}
    for buffer in plan.program.accessors:
        if kind := kinds.get(buffer.origin.value):
            yield Decision(kind, names[buffer])


class Dictation(Session):
    """In place of the rules, it answers every question with the decisions of one saved schedule."""

    def __init__(self, session: Session, rule: Rule, decisions: Sequence[Decision]) -> None:
        only = replace(session.ruleset, rules={rule.name: replace(rule, actions=(rule.form,))})
        super().__init__(only, session.target, session.options)
        self.policies, self._session, self._rules = session.policies, session, (rule.name,)
        self._kinds = {decision.kind for decision in decisions}
        self._decisions: dict[str, list[Decision]] = {}
        for decision in decisions:
            self._decisions.setdefault(decision.buffer, []).append(decision)
        self._buffers: dict[Buffer, str] = {}
        self._statements: dict[int, str] = {}
        self._given: dict[int, tuple[Credited, Decision]] = {}  # by identity, as terms name no buffer
        self.objections: dict[Decision, str] = {}

    def refuse(self, alternative: Credited, op: Op, why: str, *, void: bool = False) -> None:
        if not void and id(alternative) in self._given:
            self.objections.setdefault(self._given[id(alternative)][1], why)

    def turn_to(self, lifted: Program, program: Program) -> None:
        """`program` is the variant that the next questions are about, or `lifted` until there is one."""
        self._buffers = buffer_names(lifted, program)
        self._statements = {statement.order: name for statement, name in statement_names(lifted).items()}

    def forms(self, kind: str, facts: object) -> list[Alternative]:
        return []

    def versions(self, facts: object) -> list[Alternative]:
        """The rules still have to allow a check: no checker knows where one can be printed."""
        return [found for found in self._session.versions(facts) if found.term[0] in self._kinds]

    def storages(self, facts: object) -> list[Alternative]:
        buffer: Buffer = vars(facts)["buffer"]
        statement: Statement | None = vars(facts).get("statement")
        name = self._buffers.get(buffer) or self._buffers.get(buffer.first or buffer, buffer.name)
        found = []
        for decision in self._decisions.get(name, ()):
            kind, _, about, arguments = decision
            if kind in DEFAULTS and not arguments:
                arguments = (getattr(facts, DEFAULTS[kind], lambda: None)(),)
            applies = not about or (statement and self._statements[statement.parts[-1].key[0]] == about)
            if applies and None not in arguments:
                found.append(Alternative((kind, THE_BUFFER, *arguments), self._rules, wish=Wish.REQUIRE))
                self._given[id(found[-1])] = found[-1], decision
        return found
