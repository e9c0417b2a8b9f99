"""A rule as clauses that egglog can run: no `not`, no `or`, and no action but `union` and rows.

Beside the clause that does its work, a rule has clauses that say which subjects it wants facts about, and
clauses that fill a helper table for each `or` and `not`. An e-graph only grows, so a `not` is decided last:
once all facts are in and no rule finds anything new.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from eggfuse.ruleset.rule import Rule
from eggfuse.ruleset.sexpr import Atom, Expression, Form
from eggfuse.ruleset.signature import VERBS, Signature, Signatures, Wish
from eggfuse.ruleset.typecheck import ARITHMETIC, Hidden, Scope, calls, is_name

# Where the subjects stand that a premise asks about without having matched them first.
_EVERY: dict[tuple[str, ...], tuple[str, ...]] = {
    ("Body",): ("Loop", "Built"),
    ("Buffer",): ("Stored",),
    ("Code",): ("Always",),
}


class Clause(NamedTuple):
    rule: str
    phase: str  # "rules", "demands", "probes", or one that decides a `not`
    premises: tuple[Form, ...]
    actions: tuple[Form, ...]


def _variables(*parts: Expression) -> dict[str, Atom]:
    found: dict[str, Atom] = {}
    for part in parts:
        if isinstance(part, Form):
            found |= _variables(*part.arguments)
        elif is_name(part):
            found[part.text] = part
    return found


def _binders(context: Sequence[Form], needed: Iterable[str]) -> Sequence[Form]:
    """The first premises, as many as it takes to give these variables their values."""
    unbound = set(needed)
    for count, premise in enumerate(context):
        if not unbound:
            return context[:count]
        unbound -= _variables(premise).keys()
    return context


class Clauses:
    """Those of one rule, with the helper tables that they use."""

    def __init__(self, rule: Rule, signatures: Signatures, number: int) -> None:
        """`number` tells its tables from those of other rules."""
        self.clauses: list[Clause] = []
        self.tables: dict[str, Signature] = {}
        self._rule, self._signatures, self._number = rule, signatures, number
        scope, context = Scope(signatures), list[Form]()
        for passed, premise in enumerate(rule.pattern, 1):
            context += self._premise(premise, context, scope)
            self._probe(passed, context, scope)
        self._act(context, scope)

    def _call(self, head: str, *arguments: Expression | str | int) -> Form:
        """A Python string stands for a string literal."""
        source, offset, _ = self._rule.form
        parts = [
            Atom(source, offset, f'"{a}"' if isinstance(a, str) else str(a))
            if isinstance(a, str | int)
            else a
            for a in arguments
        ]
        return Form(source, offset, (Atom(source, offset, head), *parts))

    def _row(self, table: str, sorts: Iterable[str], *arguments: Expression | str | int) -> Form:
        self.tables[table] = Signature("relation", tuple(sorts))
        return self._call(table, *arguments)

    def _helper(self, purpose: str, variables: Sequence[Atom], scope: Scope) -> Form:
        sorts = [scope.variables[variable.text] for variable in variables]
        return self._row(f"{purpose}.{self._number}.{len(self.tables)}", sorts, *variables)

    def _add(self, phase: str, premises: Iterable[Form], *actions: Form) -> None:
        self.clauses.append(Clause(self._rule.name, phase, tuple(premises), actions))

    def _variable(self, name: str) -> Atom:
        return Hidden(self._rule.form.source, self._rule.form.offset, name)

    def _facts(self, premise: Expression) -> Iterator[tuple[Form, tuple[str, ...], Sequence[Expression]]]:
        """Each use of a fact, with the sorts and the terms of its subject."""
        for call in calls(premise):
            if call.head in self._signatures and (sorts := self._signatures[call.head].subject):
                yield call, sorts, call.arguments[: len(sorts)]

    def _premise(self, premise: Expression, context: Sequence[Form], scope: Scope) -> list[Form]:
        """What takes its place, after the premises in `context`."""
        assert isinstance(premise, Form)
        if premise.head == "and":
            parts: list[Form] = []
            for part in premise.arguments:
                parts += self._premise(part, [*context, *parts], scope)
            return parts
        if premise.head in ("or", "not"):
            return [(self._either if premise.head == "or" else self._unless)(premise, context, scope)]
        for _, sorts, subject in self._facts(premise):
            self._demand(sorts, subject, context, scope)
        scope.premise(premise)
        return [self._between_nests(premise, scope) if premise.head == "=" else premise]

    def _demand(
        self, sorts: tuple[str, ...], subject: Sequence[Expression], context: Sequence[Form], scope: Scope
    ) -> None:
        table, needed = "asked." + ".".join(sorts), _variables(*subject)
        x, y, k, m = map(self._variable, "xykm")
        if needed.keys() <= scope.variables.keys():
            self._add("demands", _binders(context, needed), self._row(table, sorts, *subject))
        elif sorts == ("Body", "Body"):
            pair = self._call("Seq", self._call("Loop", k, x), self._call("Loop", m, y))
            self._add("demands", [pair], self._row(table, sorts, x, y))
        else:
            for head in _EVERY.get(sorts, ()):
                root = self._call(head, k, x) if sorts == ("Body",) else self._call(head, x)
                self._add("demands", [root], self._row(table, sorts, x))

    def _either(self, premise: Form, context: Sequence[Form], scope: Scope) -> Form:
        cases = [self._premise(case, context, scope.copy()) for case in premise.arguments]
        scope.premise(premise)
        known = [atom for name, atom in _variables(premise).items() if name in scope.variables]
        holds = self._helper("or", known, scope)
        for case in cases:
            self._add("rules", [*context, *case], holds)
        return holds

    def _unless(self, premise: Form, context: Sequence[Form], scope: Scope) -> Form:
        """Of a subject that the program says nothing about, a fact is neither true nor false."""
        (denied,) = premise.arguments
        given = [atom for name, atom in _variables(denied).items() if name in scope.variables]
        parts = self._premise(denied, context, scope.copy())
        answered = [
            self._row(f"known.{call.head}", sorts, *subject)
            for call, sorts, subject in self._facts(denied)
            if _variables(*subject).keys() <= scope.variables.keys()
        ]
        state, absent = self._helper("holds", given, scope), self._helper("not", given, scope)
        self.tables[state.head] = self.tables[state.head]._replace(kind="function", result="i64")
        self._add("rules", [*context, *answered], self._call("set", state, 0))
        self._add("rules", [*context, *parts], self._call("set", state, 1))
        # Those that ask only the program are decided together. The others may depend on each other.
        tables = [self._signatures[call.head] for call in calls(denied) if call.head in self._signatures]
        alone = all(t.stages for t in tables) and all(call.head != "not" for call in calls(denied))
        self._add("absences" if alone else absent.head, [self._call("=", 0, state)], absent)
        return absent

    def _between_nests(self, equation: Form, scope: Scope) -> Form:
        """A form that is equated with a nest stands for that nest in this form."""
        sorts = [scope.sort(side) for side in equation.arguments]
        if sorted(sorts) != ["Form", "Nest"]:
            return equation
        sides = zip(equation.arguments, sorts, strict=True)
        return self._call(
            equation.head, *(self._call("Formed", s) if sort == "Form" else s for s, sort in sides)
        )

    def _probe(self, passed: int, context: Sequence[Form], scope: Scope) -> None:
        """Records for which first two bodies the premises so far hold."""
        bodies = [self._variable(name) for name, sort in scope.variables.items() if sort == "Body"][:2]
        sorts = ("String", "i64", *["Body"] * len(bodies))
        self._add(
            "probes", context, self._row(f"reached.{len(bodies)}", sorts, self._rule.name, passed, *bodies)
        )

    def _act(self, premises: list[Form], scope: Scope) -> None:
        """Arithmetic moves to the premises, where an overflow only fails to match and is no error."""

        def computed(part: Expression) -> Expression:
            if not isinstance(part, Form):
                return part
            if part.head not in ARITHMETIC:
                return part._replace(items=(part.items[0], *map(computed, part.arguments)))
            premises.append(self._call("=", value := self._variable(f"sum.{len(premises)}"), part))
            return value

        actions: list[Form] = []
        for action in self._rule.effects:
            assert isinstance(action, Form)
            wish = VERBS.get(action.head)
            if wish is not None:
                action = self._between_nests(self._call("union", *action.arguments), scope)
            if wish and wish.insists and self._rule.stages == ("Loop",):
                action = self._call("union", *map(self._final, action.arguments))
            plain = computed(action)
            assert isinstance(plain, Form)
            actions.append(plain)
            for term in self._credited(plain, wish or Wish.UNION):
                sorts = ("String", "i64", *self._signatures[term.head].parameters)
                actions.append(
                    self._row(f"by.{term.head}", sorts, self._rule.name, int(wish or 0), *term.arguments)
                )
        self._add("rules", premises, *actions)

    def _final(self, term: Expression) -> Expression:
        """A wish that matched its own result would strip-mine or shift a loop for ever."""
        return (
            self._call("Wished", *term.arguments) if isinstance(term, Form) and term.head == "Loop" else term
        )

    def _credited(self, action: Form, wish: Wish) -> Iterator[Form]:
        """What the rule answers for. Of a form that is the whole, since rules share its parts."""
        if action.head == "forbid":
            yield action
        if action.head == "union":
            yield from chain.from_iterable(self._made(side, wish) for side in action.arguments)

    def _made(self, term: Expression, wish: Wish) -> Iterator[Form]:
        """A wish is for the whole term too, or for the new bodies in a `Seq`."""
        if not isinstance(term, Form):
            return
        if term.head == "Seq":
            for loop in (part for part in term.arguments if isinstance(part, Form)):
                yield from self._made(loop.arguments[-1] if loop.head == "Loop" else loop, wish)
        elif wish or term.head == "Formed":
            yield term
        else:
            yield from calls(term)
