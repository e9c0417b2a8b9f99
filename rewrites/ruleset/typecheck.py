"""Checking rules against the schema, so that mistakes are reported in the author's terms.

Only what passes here reaches egglog. That excludes its commands and primitives that run Python or touch files.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Literal, NamedTuple

from eggfuse.ruleset.sexpr import Atom, Expression, Form, mistake, quoted

ARITHMETIC = ("+", "-", "*", "/", "%", "min", "max")
COMPARISONS = ("<", "<=", ">", ">=", "!=")
EQUATABLE = ("Nest", "Storage", "Version")
_NAME = re.compile(r"[A-Za-z_?][\w?-]*", re.ASCII)


class Signature(NamedTuple):
    kind: Literal["constructor", "relation", "function"]
    parameters: tuple[str, ...]
    result: str = ""


def suggestion(word: str, choices: Iterable[str]) -> str:
    return "".join(f"; did you mean `{close}`?" for close in get_close_matches(word, list(choices), 1))


def is_name(expression: Expression) -> bool:
    return isinstance(expression, Atom) and bool(_NAME.fullmatch(expression.text))


def calls(expression: Expression) -> Iterator[Form]:
    if isinstance(expression, Form):
        yield expression
        for argument in expression.arguments:
            yield from calls(argument)


def spell(expression: Expression) -> str:
    """For egglog. Every name gets a prefix, so none can mean something built into it."""
    if isinstance(expression, Form):
        head = expression.head
        builtin = head in (*ARITHMETIC, *COMPARISONS, "=", "union")
        return f"({' '.join([head if builtin else f'e.{head}', *map(spell, expression.arguments)])})"
    if expression.string is not None:
        return quoted(expression.string)
    return expression.text if expression.integer is not None else f"v.{expression.text}"


class Scope:
    """The variables of one rule and their sorts."""

    def __init__(self, signatures: Mapping[str, Signature]) -> None:
        self.variables: dict[str, str] = {}
        self._signatures = signatures

    def premise(self, premise: Expression) -> None:
        if isinstance(premise, Form) and premise.head in ("=", *COMPARISONS):
            left, right = self._operands(premise, 2)
            if premise.head == "=" and isinstance(right, Form):
                left, right = right, left
            sort = self._term(left, None if premise.head in ("=", "!=") else "i64", True, False)
            self._term(right, sort, True, premise.head == "=")
        elif isinstance(premise, Form) and self._signature(premise).kind == "function":
            raise mistake(
                premise, f"`{premise.head}` gives a value; compare it, or name it with (= x {premise})"
            )
        elif isinstance(premise, Form):
            self._arguments(premise, True)
        else:
            raise mistake(premise, "expected a premise in parentheses")

    def action(self, action: Expression) -> None:
        if isinstance(action, Form) and action.head == "union":
            left, right = self._operands(action, 2)
            sort = self._term(left, None, False, False)
            if sort not in EQUATABLE:
                raise mistake(left, f"`union` equates a {' or '.join(EQUATABLE)}, but this is a {sort}")
            self._term(right, sort, False, False)
        elif isinstance(action, Form) and self._signature(action).kind == "relation":
            self._arguments(action, False)
        else:
            raise mistake(action, "an action is a `union` or a row of a relation, such as (forbid x)")

    def _signature(self, form: Form) -> Signature:
        if form.head not in self._signatures:
            what = f"`{form.head}` is not a known term or fact" if form.head else "expected a name after `(`"
            raise mistake(form, what + suggestion(form.head, self._signatures))
        return self._signatures[form.head]

    def _operands(self, form: Form, count: int) -> tuple[Expression, ...]:
        if len(form.arguments) != count:
            raise mistake(form, f"`{form.head}` takes {count} arguments, not {len(form.arguments)}")
        return form.arguments

    def _arguments(self, form: Form, matching: bool) -> Signature:
        signature = self._signature(form)
        for argument, sort in zip(
            self._operands(form, len(signature.parameters)), signature.parameters, strict=True
        ):
            self._term(argument, sort, matching, matching)
        return signature

    def _term(self, term: Expression, expected: str | None, matching: bool, binds: bool) -> str:
        if isinstance(term, Atom):
            sort = self._atom(term, expected if binds else None)
        elif term.head in ARITHMETIC:
            for operand in self._operands(term, 2):
                self._term(operand, "i64", matching, False)
            sort = "i64"
        else:
            kind, _, sort = self._arguments(term, matching)
            if kind == "relation":
                raise mistake(term, f"`{term.head}` is a fact and has no value; make it a premise of its own")
            if kind == "function" and not matching:
                raise mistake(term, f"name {term} in a premise, with (= x {term}), and use the name here")
        if expected and sort != expected:
            raise mistake(term, f"expected a {expected} here, but `{term}` is a {sort}")
        return sort

    def _atom(self, atom: Atom, new: str | None) -> str:
        if atom.string is not None or atom.integer is not None:
            return "i64" if atom.string is None else "String"
        if not is_name(atom):
            raise mistake(atom, "expected a variable, a string or an integer of at most 18 digits")
        if atom.text not in self.variables:
            if new is None:
                raise mistake(
                    atom, f"no earlier premise gives `{atom}` a value{suggestion(atom.text, self.variables)}"
                )
            self.variables[atom.text] = new
        return self.variables[atom.text]
