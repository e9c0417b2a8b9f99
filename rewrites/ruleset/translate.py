"""Checked rules as a program for egglog."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from eggfuse.model.statement import KINDS, PARALLEL
from eggfuse.ruleset.loader import RuleSet
from eggfuse.ruleset.rule import STAGES, Rule
from eggfuse.ruleset.sexpr import Expression, Form, quoted
from eggfuse.ruleset.typecheck import ARITHMETIC, COMPARISONS, Scope, Signature, calls

_SEEDED = (*STAGES, "inner-axis", "Unit", "Leaf", "Temporary", "Region")


def _spell(expression: Expression, sums: dict[str, str] | None = None) -> str:
    """Every name gets a prefix, so none can mean something that is built into egglog.

    With `sums`, arithmetic is left to variables, and added there.
    """
    if not isinstance(expression, Form):
        if expression.string is not None:
            return quoted(expression.string)
        return f"v.{expression.text}" if expression.integer is None else str(expression.integer)
    head = expression.head
    if head in ARITHMETIC and sums is not None:
        return sums.setdefault(_spell(expression), f"a.{len(sums)}")
    prefix = "" if head in (*ARITHMETIC, *COMPARISONS, "=", "union") else "e."
    return f"({' '.join([prefix + head, *(_spell(argument, sums) for argument in expression.arguments)])})"


def _credited(rule: Rule, signatures: Mapping[str, Signature]) -> list[Form]:
    made = [call for action in rule.actions for call in calls(action)]
    return [call for call in made if call.head in signatures and call.head != "penalty"]


def _declarations(ruleset: RuleSet, rules: Sequence[Rule]) -> Iterator[str]:
    """Only what the rules mention: the time to copy an e-graph grows with its tables."""
    signatures = ruleset.signatures
    used = {call.head for rule in rules for part in rule.premises + rule.actions for call in calls(part)}
    made = {call.head for rule in rules for call in _credited(rule, signatures)}
    sorts = dict.fromkeys(s.result for s in signatures.values() if s.kind == "constructor")
    yield "(ruleset rules) (ruleset probes)" + "".join(f"(sort {sort})" for sort in sorts)
    for name, (kind, parameters, result) in signatures.items():
        if name in used or name in _SEEDED:
            yield f"({kind} e.{name} ({' '.join(parameters)}) {result}{' :no-merge' * (kind == 'function')})"
        if name in made:
            yield f"(relation by.{name} (String {' '.join(parameters)}))"
    rows = [("parallel" if kind in PARALLEL else "serial", kind) for kind in KINDS]
    yield "".join(f"(e.{relation} {quoted(kind)})" for relation, kind in rows if relation in used)
    yield "".join(_spell(row) for row in ruleset.rows if row.head in used)


def _rule(rule: Rule, signatures: Mapping[str, Signature]) -> str:
    """With an action for each thing that it makes, which records who made it.

    Arithmetic moves to the premises. There an overflow only fails to match; in an action it is an error.
    """
    sums: dict[str, str] = {}
    actions = [_spell(action, sums) for action in rule.actions]
    for call in _credited(rule, signatures):
        actions.append(
            f"(by.{call.head} {quoted(rule.name)} {' '.join(_spell(a, sums) for a in call.arguments)})"
        )
    premises = [*map(_spell, rule.premises), *(f"(= {name} {value})" for value, name in sums.items())]
    return f"(rule ({' '.join(premises)}) ({' '.join(actions)}) :ruleset rules :name {quoted(rule.name)})"


def _probes(rule: Rule, signatures: Mapping[str, Signature]) -> Iterator[str]:
    """For each prefix of a rule's premises, a rule that records for which first two bodies it holds."""
    scope = Scope(signatures)
    for count, premise in enumerate(rule.premises, 1):
        scope.premise(premise)
        bodies = [f"v.{name}" for name, sort in scope.variables.items() if sort == "Body"][:2]
        prefix = " ".join(map(_spell, rule.premises[:count]))
        action = f"(reached.{len(bodies)} {quoted(rule.name)} {count} {' '.join(bodies)})"
        yield f"(rule ({prefix}) ({action}) :ruleset probes :name {quoted(f'{rule.name} {count}')})"


def program(ruleset: RuleSet, rules: Sequence[Rule], probe: bool) -> Iterator[str]:
    yield from _declarations(ruleset, rules)
    yield from (_rule(rule, ruleset.signatures) for rule in rules)
    if probe:
        yield from (f"(relation reached.{count} (String i64{' Body' * count}))" for count in range(3))
        yield from (line for rule in rules for line in _probes(rule, ruleset.signatures))
