"""The syntax of saved schedules: `(require (Region "@f" 1) ITEM...)`, which stands outside any rule.

Such an action has no premises and spells out a whole region, so it needs no e-graph.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import takewhile

from eggfuse.model.statement import KINDS
from eggfuse.ruleset.arguments import string_of
from eggfuse.ruleset.sexpr import Atom, Expression, Form, mistake
from eggfuse.ruleset.signature import Signatures
from eggfuse.ruleset.typecheck import Scope, suggestion

SAVED = "saved-schedule"  # the rule that reports credit
# Each with the field of a loop that it sets.
FLAGS = {
    ":merged": "merged",
    ":unrolled": "unrolled",
    ":vector": "vector",
    ":totals": "totals",
    ":separate": "peeled",
    ":forward": "forwarded",
    ":promote": "promoted",
}
# Decided for each statement that writes the buffer, or that reads it.
PER_STATEMENT = ("Recompute", "Pack", "Panels")
# The fact that stands in for a missing number.
DEFAULTS = {"Private": "private_depth", "Window": "live_slices"}
LARGEST = 1 << 30

# For each sort, its terms and the sorts of their arguments. The one before `...` may be repeated.
_TIME = {
    "Shift": "time integer",
    "Scale": "time integer",
    "Div": "time divisor",
    "Mod": "time divisor",
    "Sum": "time time",
    "Value": "name",
}
_BAND = _TIME | {"Where": "time condition ..."}
_CODE = {"Code": "name ..."}
_NODE = _CODE | {"For": "kind times inside ..."}
_GRAMMAR: Mapping[str, Mapping[str, str]] = {
    "region": {"Region": "name divisor"},
    "time": _TIME,
    "band": _BAND,
    "share": _BAND | {"Among": "code band"},
    "times": _BAND | {"Join": "share ..."},
    "condition": {"<": "time integer", ">=": "time integer"},
    "code": _CODE,
    "inside": _NODE | {"Annotate": "name name"},
}
_ATOMS = {
    **dict.fromkeys(("time", "band", "share", "times"), 'an index such as "%i"'),
    "name": "a name in double quotes",
    "kind": f"one of {', '.join(KINDS)}, in double quotes",
    "integer": f"an integer between -{LARGEST} and {LARGEST}",
    "divisor": f"an integer between 1 and {LARGEST}",
    "inside": f"one of {', '.join(FLAGS)}",
}


def _fits(atom: Atom, sort: str) -> bool:
    if sort in ("integer", "divisor"):
        return atom.integer is not None and (-LARGEST if sort == "integer" else 1) <= atom.integer <= LARGEST
    if sort == "inside":
        return atom.text in FLAGS
    return atom.string in KINDS if sort == "kind" else sort in _ATOMS and atom.string is not None


def _check(expression: Expression, sort: str, terms: Mapping[str, str]) -> None:
    if isinstance(expression, Atom) and _fits(expression, sort):
        return
    if isinstance(expression, Atom) or expression.head not in terms:
        word = expression.text if isinstance(expression, Atom) else expression.head
        choices = [*([_ATOMS[sort]] if sort in _ATOMS else []), *(f"({head} ...)" for head in terms)]
        raise mistake(expression, f"expected {', or '.join(choices)}{suggestion(word, [*terms, *FLAGS])}")
    sorts, count = terms[expression.head].split(), len(expression.arguments)
    if sorts[-1:] == ["..."]:
        sorts = sorts[:-1] + sorts[-2:-1] * (count + 1 - len(sorts))
    if len(sorts) != count:
        raise mistake(
            expression, f"expected ({f'{expression.head} {terms[expression.head].upper()}'.strip()})"
        )
    for argument, own in zip(expression.arguments, sorts, strict=True):
        _check(argument, own, _GRAMMAR.get(own, {}))
    if expression.head == "For" and not any(map(is_node, expression.arguments[2:])):
        raise mistake(expression, "this loop is empty: it needs a (Code ...) or a (For ...)")


def is_node(expression: Expression) -> bool:
    return isinstance(expression, Form) and expression.head in _NODE


def names_in(decision: Form) -> list[Expression]:
    """The buffer that a term about storage starts with, and the statement that may follow it."""
    leading = decision.arguments[: 2 if decision.head in PER_STATEMENT else 1]
    return list(takewhile(lambda name: isinstance(name, Atom) and name.string is not None, leading))


def _check_decision(decision: Form, signatures: Signatures) -> None:
    """A term about the region has no argument, and one about a buffer has names in place of the first."""
    head, signature = decision.head, signatures[decision.head]
    names, sorts = len(names_in(decision)), signature.parameters[1:]
    rest = decision.arguments[names:]
    counts = (0,) if signature.result == "Version" else (1, 2) if head in PER_STATEMENT else (1,)
    if names not in counts or (len(rest) != len(sorts) and (rest or head not in DEFAULTS)):
        usage = " ".join([head, *['"%BUFFER"'][: counts[0]], *sorts])
        raise mistake(decision, f"expected ({usage})")
    for argument, sort in zip(rest, sorts, strict=False):
        if Scope(signatures).term(argument) != sort:
            raise mistake(argument, f"expected a term of sort {sort}")


def read_schedule(form: Form, signatures: Signatures) -> tuple[str, int]:
    """Check it, and return the function that it is about and the number of the region there."""
    arguments = form.arguments
    if not arguments or not isinstance(region := arguments[0], Form) or region.head != "Region":
        usage = f'outside one, it takes a saved schedule: ({form.head} (Region "@f" 1) ...)'
        raise mistake(form, f"`{form.head}` belongs inside a rule: (rule (PREMISE...) (ACTION...)); {usage}")
    _check(region, "region", _GRAMMAR["region"])
    decisions = [
        head
        for head, signature in signatures.items()
        if signature.result in ("Version", "Storage")
        and not (signature.definition or head in ("Always", "Stored"))
    ]
    for item in arguments[1:]:
        if isinstance(item, Form) and item.head in decisions:
            _check_decision(item, signatures)
        else:
            _check(item, "item", _NODE | dict.fromkeys(decisions, ""))
    function, number = region.arguments
    return string_of(function), int(str(number))
