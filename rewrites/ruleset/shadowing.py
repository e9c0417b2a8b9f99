"""A name that a user declares hides the built-in one, so that no new built-in name breaks a rule file."""

from __future__ import annotations

from collections.abc import Container, Sequence

from eggfuse.ruleset.sexpr import Atom, Expression, Form

_SUFFIX = ".own"  # no name that an author can write has a dot


class Own(Atom):
    """The user's name, where a built-in one is spelled the same."""

    @staticmethod
    def of(name: Atom) -> Own:
        return Own(name.source, name.offset, name.text + _SUFFIX)

    def __str__(self) -> str:
        return self.text.removesuffix(_SUFFIX)


def shadowed(form: Form, names: Container[str]) -> Form:
    """With each use of one of `names` marked as the user's."""
    items: list[Expression] = [
        shadowed(item, names) if isinstance(item, Form) else item for item in form.items
    ]
    if form.head in names and isinstance(head := items[0], Atom):
        items[0] = Own.of(head)
    return form._replace(items=tuple(items))


def filled(forms: Sequence[Form]) -> set[str]:
    """The relations that get rows in these forms, given outright or by a rule."""
    lists = [
        [item for item in form.arguments if isinstance(item, Form)] for form in forms if form.head == "rule"
    ]
    actions = [action for halves in lists for half in halves[1:2] for action in half.items]
    return {row.head for row in (*forms, *actions) if isinstance(row, Form)}
