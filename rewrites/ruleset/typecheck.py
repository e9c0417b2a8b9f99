"""Checking rules against the schema, so that mistakes are reported in the author's terms.

Only what passes here reaches egglog, which excludes all in it that runs Python or touches files.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Literal, NamedTuple

from eggfuse.model.statement import KINDS
from eggfuse.ruleset.policies import POLICIES
from eggfuse.ruleset.sexpr import Atom, Expression, Form, mistake

ARITHMETIC = ("+", "-", "*", "/", "%", "min", "max")
COMPARISONS = ("<", "<=", ">", ">=", "!=")
EQUATABLE = ("Nest", "Storage", "Version")
_NAME = re.compile(r"[A-Za-z_?$][\w?-]*", re.ASCII)
# The strings that mean something in these. Any other would silently never match.
_WORDS = {
    **dict.fromkeys(("Loop", "Built", "inner-axis", "serial", "parallel"), KINDS),
    "allows": tuple(name for name in POLICIES if name not in ("fuse", "merge", "recompute")),
}
_SEALED = "a rule file is data: it cannot run Python, or read or write files"
_REMOVES = "nothing is ever removed from the e-graph; to keep a loop from being chosen, use (forbid x)"
_UNSUPPORTED = {
    head: hint
    for heads, hint in {
        "py-eval py-exec py-call py-object input output print-function print-size print-stats": _SEALED,
        "include": "pass each file with a --rules of its own; later files see the relations of earlier ones",
        "run run-schedule push pop": "eggfuse runs the rules itself, until they find nothing new",
        "check extract query-extract fail panic": "`eggfuse rules check NAME.egg` tries it on NAME.mlir",
        "set": "the values of functions come from the program; declare a (relation ...) and add a row to it",
        "function": "declare a (relation ...) whose last column is the value",
        "datatype datatype* sort constructor": "only the terms of schema.egg can be proved and printed",
        "birewrite": "write a `rewrite` for each direction",
        "delete subsume": _REMOVES,
        "not": "a premise cannot be negated; state the opposite fact, compare with `!=`, or use (forbid x)",
        "and": "list the premises one after the other; all of them have to hold",
        "or": "write a rule for each case",
    }.items()
    for head in heads.split()
}


class Hidden(Atom):
    """A variable that the author did not name."""

    @staticmethod
    def at(blank: Atom) -> Hidden:
        return Hidden(blank.source, blank.offset, f"_.{blank.offset}")

    def __str__(self) -> str:
        return "_"


class Signature(NamedTuple):
    kind: Literal["constructor", "relation", "function"]
    parameters: tuple[str, ...]
    result: str = ""


def suggestion(word: str, choices: Iterable[str]) -> str:
    return "".join(f"; did you mean `{close}`?" for close in get_close_matches(word, list(choices), 1))


def is_name(expression: Expression) -> bool:
    return isinstance(expression, Hidden) or bool(_NAME.fullmatch(str(expression)))


def refuse_unsupported(form: Form) -> None:
    """For what egglog has and rule files do not."""
    if form.head in _UNSUPPORTED:
        raise mistake(form, f"`{form.head}` is not supported: {_UNSUPPORTED[form.head]}")


def _an(sort: str) -> str:
    return {"i64": "an integer", "String": "a string"}.get(sort, f"a {sort}")


def calls(expression: Expression) -> Iterator[Form]:
    if isinstance(expression, Form):
        yield expression
        for argument in expression.arguments:
            yield from calls(argument)


class Scope:
    """The variables of one rule and their sorts."""

    def __init__(self, signatures: Mapping[str, Signature]) -> None:
        self.variables: dict[str, str] = {}
        self._signatures = signatures

    def premise(self, premise: Expression) -> None:
        if isinstance(premise, Form) and premise.head in ("=", *COMPARISONS):
            left, right = self._operands(premise, 2)
            if premise.head == "=" and isinstance(left, Atom) and is_name(left):
                known = left.text in self.variables and isinstance(right, Atom)
                left, right = (left, right) if known else (right, left)
            sort = self._term(left, None if premise.head in ("=", "!=") else "i64", True, False)
            self._term(right, sort, True, premise.head == "=")
        elif isinstance(premise, Form) and premise.head in ("union", "let"):
            raise mistake(premise, f"`{premise.head}` is an action; a premise names a term with (= x TERM)")
        elif isinstance(premise, Form) and (
            premise.head in ARITHMETIC or self._signature(premise).kind == "function"
        ):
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
                hint = "; rewrite the (Loop k x) around it" if sort == "Body" else ""
                raise mistake(
                    left, f"only a {' or '.join(EQUATABLE)} can be rewritten, not {_an(sort)}{hint}"
                )
            self._term(right, sort, False, False)
            if isinstance(left, Atom) and isinstance(right, Atom):
                raise mistake(action, "one side of a `union` spells out a term, such as (Loop k (Join x y))")
        elif isinstance(action, Form) and action.head in ("serial", "parallel"):
            raise mistake(action, "the kinds of loop are fixed")
        elif isinstance(action, Form) and action.head != "=" and self._signature(action).kind == "relation":
            self._arguments(action, False)
        else:
            raise mistake(action, "an action is a `union` or a row of a relation, such as (forbid x)")

    def _signature(self, form: Form) -> Signature:
        if form.head in ("=", *COMPARISONS):
            raise mistake(form, f"`{form.head}` makes a premise of its own, and has no value")
        if form.head not in self._signatures:
            refuse_unsupported(form)
            what = f"`{form.head}` is not a known term or fact" if form.head else "expected a name after `(`"
            raise mistake(form, what + suggestion(form.head, self._signatures))
        return self._signatures[form.head]

    def _operands(self, form: Form, count: int) -> tuple[Expression, ...]:
        if len(form.arguments) != count:
            sorts = self._signatures[form.head].parameters if form.head in self._signatures else ()
            usage = f": ({form.head} {' '.join(sorts)})" if sorts else ""
            noun = "argument" if count == 1 else "arguments"
            raise mistake(form, f"`{form.head}` takes {count} {noun}, not {len(form.arguments)}{usage}")
        return form.arguments

    def _arguments(self, form: Form, matching: bool) -> Signature:
        signature = self._signature(form)
        for argument, sort in zip(
            self._operands(form, len(signature.parameters)), signature.parameters, strict=True
        ):
            self._term(argument, sort, matching, matching)
            word, words = isinstance(argument, Atom) and argument.string, _WORDS.get(form.head)
            if isinstance(word, str) and words and word not in words:
                raise mistake(argument, f"expected one of {', '.join(words)}{suggestion(word, words)}")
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
            raise mistake(term, f"expected {_an(expected)} here, but `{term}` is {_an(sort)}")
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
