"""One rule: its spellings (`rule`, `rewrite`, `let`, `_`)."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice

from eggfuse.ruleset.definitions import expanded
from eggfuse.ruleset.sexpr import Atom, Expression, Form, mistake
from eggfuse.ruleset.signature import VERBS, Signatures, Wish
from eggfuse.ruleset.stages import stages_of
from eggfuse.ruleset.typecheck import ARITHMETIC, Hidden, Scope, calls, is_name

MOST_PREMISES = 24
MOST_CALLS = 100  # in one premise or action, once its `let`s are written out


@dataclass(frozen=True)
class Rule:
    """A rewrite, or an attribute policy, which has no premises."""

    name: str
    form: Form
    built_in: bool
    premises: tuple[Expression, ...] = ()
    actions: tuple[Expression, ...] = ()
    pattern: tuple[Expression, ...] = ()  # the premises, with their definitions written out
    effects: tuple[Expression, ...] = ()  # and the actions
    stages: tuple[str, ...] = ()

    @property
    def meaning(self) -> str:
        return self.form.comment() or str(self.form)

    @cached_property
    def wish(self) -> Wish | None:
        """The strongest among its actions. None if it only adds rows."""
        return max((VERBS[head] for head in self.makes() & VERBS.keys()), default=None)

    def spelled(self, position: int) -> str:
        """A premise as the author wrote it."""
        premise = self.premises[position]
        unnamed = isinstance(premise, Form) and str(premise).startswith("(= _ ")
        return str(premise.arguments[1] if isinstance(premise, Form) and unnamed else premise)

    def asks(self) -> set[str]:
        """The terms, facts, definitions and operators in its premises."""
        return {call.head for premise in self.premises + self.pattern for call in calls(premise)}

    def makes(self) -> frozenset[str]:
        """The terms, relations, definitions and operators in its actions."""
        return self._made

    @cached_property
    def _made(self) -> frozenset[str]:
        return frozenset(call.head for action in self.actions + self.effects for call in calls(action))

    def computes(self) -> bool:
        return not (self.asks() | self.makes()).isdisjoint(ARITHMETIC)


def written_out(expression: Expression, names: Mapping[str, Expression]) -> Expression:
    """With what `let` has named in place of each name, and a variable of its own for each `_`."""

    def replaced(part: Expression) -> Expression:
        if isinstance(part, Form):
            return part._replace(items=(*part.items[:1], *map(replaced, part.arguments)))
        return Hidden.at(part) if part.text == "_" else names.get(part.text, part)

    result = replaced(expression)
    if any(islice(calls(result), MOST_CALLS, None)):
        raise mistake(expression, f"this has more than {MOST_CALLS} parts")
    return result


def binding(form: Form, names: Mapping[str, Expression], taken: Container[str] = ()) -> dict[str, Expression]:
    if len(form.arguments) != 2 or not is_name(form.arguments[0]):
        raise mistake(form, "expected (let NAME TERM)")
    if str(form.arguments[0]) in names or str(form.arguments[0]) in taken:
        raise mistake(form.arguments[0], f"`{form.arguments[0]}` already has a value")
    return {str(form.arguments[0]): written_out(form.arguments[1], names)}


def _list(expression: Expression, what: str) -> tuple[Expression, ...]:
    if not isinstance(expression, Form) or expression.head:
        raise mistake(expression, f"expected the list of {what}, in parentheses of its own: ((...) (...))")
    return expression.items


def _halves(
    form: Form, arguments: Sequence[Expression], when: Expression | None
) -> tuple[Sequence[Expression], Sequence[Expression]]:
    if form.head == "rule":
        if len(arguments) != 2:
            raise mistake(form, 'expected (rule (PREMISE...) (ACTION...) :name "NAME")')
        return _list(arguments[0], "premises"), _list(arguments[1], "actions")
    if len(arguments) != 2 or not isinstance(arguments[0], Form):
        raise mistake(form, 'expected (rewrite PATTERN TERM :when (PREMISE...) :name "NAME")')

    def about_root(head: str, term: Expression) -> Form:
        root = Hidden(form.source, arguments[0].offset, f"_.{form.offset}")
        return Form(term.source, term.offset, (Atom(term.source, term.offset, head), root, term))

    guards = _list(when, "premises") if when else ()
    return (about_root("=", arguments[0]), *guards), (about_root("union", arguments[1]),)


def read_rule(
    name: str,
    form: Form,
    arguments: Sequence[Expression],
    when: Expression | None,
    constants: Mapping[str, Expression],
    signatures: Signatures,
) -> Rule:
    """`arguments` are those of `form`, less its options."""
    given, wanted = _halves(form, arguments, when)
    if not (0 < len(given) <= MOST_PREMISES and 0 < len(wanted) <= MOST_PREMISES):
        raise mistake(form, f"a rule has between 1 and {MOST_PREMISES} premises, and as many actions")
    scope, names = Scope(signatures), dict(constants)
    premises = tuple(written_out(premise, names) for premise in given)
    for premise in premises:
        scope.premise(premise)

    def checked() -> Iterator[Expression]:
        for action in wanted:
            if isinstance(action, Form) and action.head == "let":
                names.update(binding(action, names, scope.variables))
            else:
                action = written_out(action, names)
                scope.action(action)
                yield action

    actions = tuple(checked())
    if not actions:
        raise mistake(form, "this rule does nothing: it needs a `union` or a row of a relation")
    uses, scope = count(), Scope(signatures)
    pattern, effects = ([expanded(part, signatures, uses) for part in half] for half in (premises, actions))
    # Only now is it known which arguments of a definition a pattern gives a value, and which are words.
    for premise in pattern:
        scope.premise(premise)
    for action in effects:
        scope.action(action)
    stages = stages_of(pattern, effects, signatures)
    return Rule(name, form, False, premises, actions, tuple(pattern), tuple(effects), stages)
