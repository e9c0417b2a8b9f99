"""Reading the arguments of a top-level form: strings, words from a list, and `:keyword` values."""

from __future__ import annotations

from collections.abc import Sequence

from eggfuse.ruleset.sexpr import Expression, Form, mistake
from eggfuse.ruleset.typecheck import suggestion


def string_of(expression: Expression, what: str = "a name") -> str:
    if isinstance(expression, Form) or expression.string is None:
        raise mistake(expression, f"expected {what} in double quotes")
    return expression.string


def one_of(expression: Expression, choices: Sequence[str], what: str) -> str:
    if str(expression) not in choices:
        hint = suggestion(str(expression), choices)
        raise mistake(expression, f"expected {what}: one of {', '.join(choices)}{hint}")
    return str(expression)


def keywords(form: Form, *allowed: str) -> tuple[list[Expression], dict[str, Expression]]:
    """Its other arguments, and what follows each `:keyword`."""
    arguments, options, items = [], {}, iter(form.arguments)
    for item in items:
        if not str(item).startswith(":"):
            arguments.append(item)
        elif (keyword := one_of(item, allowed, "an option")) in options or not (value := next(items, None)):
            raise mistake(item, f"`{keyword}` takes exactly one value")
        else:
            options[keyword] = value
    return arguments, options
