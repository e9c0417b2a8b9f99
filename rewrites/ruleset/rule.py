"""One rule: its spellings (`rule`, `rewrite`, `let`, `_`), and the e-graphs that it runs in."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from eggfuse.ruleset.sexpr import Atom, Expression, Form, mistake
from eggfuse.ruleset.typecheck import ARITHMETIC, Hidden, Scope, Signature, calls, is_name

# A rule runs in the e-graph of the first of these terms that its premises mention.
STAGES = ("Seq", "Built", "Stored", "Always", "Loop")
MOST_PREMISES = 24
MOST_CALLS = 100  # in one premise or action, once its `let`s are written out
_OPEN_NESTS = ("Unit", "Loop", "Seq", "Distribute")  # every other nest is a form of a `Built` loop


@dataclass(frozen=True)
class Rule:
    """A rewrite, or an attribute policy, which has no premises."""

    name: str
    form: Form
    built_in: bool
    premises: tuple[Expression, ...] = ()
    actions: tuple[Expression, ...] = ()
    stages: tuple[str, ...] = ()

    @property
    def meaning(self) -> str:
        return self.form.comment() or str(self.form)

    def makes(self) -> set[str]:
        """The terms, relations and operators in its actions."""
        return {call.head for action in self.actions for call in calls(action)}

    def computes(self) -> bool:
        return any(call.head in ARITHMETIC for part in self.premises + self.actions for call in calls(part))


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


def _stages(
    premises: Sequence[Expression], actions: Sequence[Expression], signatures: Mapping[str, Signature]
) -> tuple[str, ...]:
    mentioned = {call.head for premise in premises for call in calls(premise)}
    stage = next((stage for stage in STAGES if stage in mentioned), None)
    if stage is None:
        return STAGES
    for call in (call for action in actions for call in calls(action)):
        if call.head in signatures and signatures[call.head].result == "Nest":
            if stage == "Built" and call.head in _OPEN_NESTS:
                raise mistake(call, f"a `Built` loop is settled, and cannot become a `{call.head}` again")
            if stage != "Built" and call.head not in _OPEN_NESTS:
                raise mistake(call, f"`{call.head}` applies to a settled loop: match (Built k x) instead")
    if stage != "Loop":
        return (stage,)
    if "Join" in mentioned:
        return ("Seq",)
    # What a rule says about a loop without rewriting it is also wanted where that loop meets another.
    return ("Loop",) if any(call.head == "union" for a in actions for call in calls(a)) else ("Loop", "Seq")


def read_rule(
    name: str,
    form: Form,
    arguments: Sequence[Expression],
    when: Expression | None,
    constants: Mapping[str, Expression],
    signatures: Mapping[str, Signature],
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
    return Rule(name, form, False, premises, actions, _stages(premises, actions, signatures))
