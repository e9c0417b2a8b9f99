"""Clauses as a program for egglog."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from eggfuse.model.statement import KINDS, PARALLEL
from eggfuse.ruleset.clauses import Clause, Clauses
from eggfuse.ruleset.loader import RuleSet
from eggfuse.ruleset.sexpr import Expression, Form, quoted
from eggfuse.ruleset.typecheck import ARITHMETIC, COMPARISONS, calls

_SEEDED = ("Loop", "Seq", "Built", "Stored", "Always", "inner-axis", "Unit", "Leaf", "Temporary", "Region")


def _spell(expression: Expression) -> str:
    """Every name gets a prefix, so none can mean something that is built into egglog."""
    if not isinstance(expression, Form):
        if expression.string is not None:
            return quoted(expression.string)
        return f"v.{expression.text}" if expression.integer is None else str(expression.integer)
    prefix = "" if expression.head in (*ARITHMETIC, *COMPARISONS, "=", "union", "set") else "e."
    return f"({' '.join([prefix + expression.head, *map(_spell, expression.arguments)])})"


def _declarations(ruleset: RuleSet, rules: Sequence[Clauses], clauses: Sequence[Clause]) -> Iterator[str]:
    """Only what the clauses mention, or facts can give: the time to read an e-graph grows with its tables."""
    signatures = {name: s for name, s in ruleset.signatures.items() if not s.definition}
    helpers = {name: signature for rule in rules for name, signature in rule.tables.items()}
    used = {
        call.head for clause in clauses for part in clause.premises + clause.actions for call in calls(part)
    }
    facts = [signatures[name] for name in used & signatures.keys() if signatures[name].subject]
    given = {sort for fact in facts for sort in (*fact.parameters[len(fact.subject) :], fact.result)}
    sorts = dict.fromkeys(s.result for s in signatures.values() if s.kind == "constructor")
    phases = dict.fromkeys(["rules", "demands", "probes", *(clause.phase for clause in clauses)])
    yield "".join([*(f"(ruleset {phase})" for phase in phases), *(f"(sort {sort})" for sort in sorts)])
    for name, (kind, parameters, result, *_) in (signatures | helpers).items():
        if name in used or name in _SEEDED or (kind == "constructor" and result in given):
            merge = "" if kind != "function" else ":merge (max old new)" if name in helpers else ":no-merge"
            yield f"({kind} e.{name} ({' '.join(parameters)}) {result} {merge})"
    rows = [("parallel" if kind in PARALLEL else "serial", kind) for kind in KINDS]
    yield "".join(f"(e.{relation} {quoted(kind)})" for relation, kind in rows if relation in used)
    yield "".join(_spell(row) for row in ruleset.rows if row.head in used)


def program(ruleset: RuleSet, rules: Sequence[Clauses], probe: bool) -> Iterator[str]:
    """In egglog, a clause is named by its rule, a space and a number."""
    clauses = [clause for rule in rules for clause in rule.clauses if probe or clause.phase != "probes"]
    yield from _declarations(ruleset, rules, clauses)
    distinct: dict[str, str] = {}
    for rule, phase, premises, actions in clauses:
        halves = [" ".join(map(_spell, half)) for half in (premises, actions)]
        distinct.setdefault(f"({halves[0]}) ({halves[1]}) :ruleset {phase}", rule)
    for number, (text, rule) in enumerate(distinct.items()):
        yield f"(rule {text} :name {quoted(f'{rule} {number}')})"
