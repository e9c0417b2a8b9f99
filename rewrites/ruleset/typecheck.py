"""Checking rules against the schema, so that mistakes are reported in the author's terms.

Only what passes here reaches egglog, which excludes all in it that runs Python or touches files.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Iterator
from difflib import get_close_matches
from functools import partial

from eggfuse.model.statement import KINDS, MARKS
from eggfuse.ruleset.policies import POLICIES
from eggfuse.ruleset.sexpr import Atom, Expression, Form, mistake
from eggfuse.ruleset.signature import EQUATABLE, VERBS, Signature, Signatures

ARITHMETIC = ("+", "-", "*", "/", "%", "min", "max")
COMPARISONS = ("<", "<=", ">", ">=", "!=")
CONNECTIVES = ("and", "or", "not")
_NAME = re.compile(r"[A-Za-z_?$][\w?-]*", re.ASCII)
# The strings that mean something in these. Any other would silently never match.
_WORDS = {
    **dict.fromkeys(("Loop", "Built", "inner-axis", "serial", "parallel"), KINDS),
    **dict.fromkeys(("For", "SinkInto"), (*MARKS, *KINDS[1:])),
    "allows": tuple(name for name in POLICIES if name not in ("fuse", "merge", "recompute")),
}
# And how a name starts in these.
_SIGILS = {
    **dict.fromkeys(("index", "Index", "Value"), ("%",)),
    **dict.fromkeys(("named", "Array", "Reading", "Writing"), ("%", "@")),
    "in-function": ("@",),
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


def _gives(sort: str | None, signature: Signature) -> bool:
    """Whether it has a value of that sort, or of any if that is None. A form can stand for a nest."""
    return signature.kind != "relation" and (
        sort in (None, signature.result) or (sort, signature.result) == ("Nest", "Form")
    )


def _takes_rows(signature: Signature) -> bool:
    return signature.kind == "relation" and not (signature.stages or signature.definition)


def calls(expression: Expression) -> Iterator[Form]:
    if isinstance(expression, Form):
        yield expression
        for argument in expression.arguments:
            yield from calls(argument)


class Scope:
    """The variables of one rule and their sorts. `parameters` have the sort of their first use."""

    def __init__(self, signatures: Signatures, parameters: Container[str] = ()) -> None:
        self.variables: dict[str, str] = {}
        self._signatures, self._parameters = signatures, parameters
        self._sums: list[Form] = []  # in a pattern, they may use variables that stand later

    def copy(self) -> Scope:
        twin = Scope(self._signatures, self._parameters)
        twin.variables = dict(self.variables)
        return twin

    def sort(self, term: Expression) -> str:
        """Of a term that has been checked."""
        if isinstance(term, Atom):
            return self._atom(term, None, False)
        return "i64" if term.head in ARITHMETIC else self._signatures[term.head].result

    def term(self, term: Expression) -> str:
        """Check a term to be built, and return its sort."""
        return self._term(term, None, False, False)

    def premise(self, premise: Expression) -> None:
        if not isinstance(premise, Form):
            raise mistake(premise, "expected a premise in parentheses")
        if premise.head in CONNECTIVES:
            self._connective(premise)
        elif premise.head in ("=", *COMPARISONS):
            self._comparison(premise)
        elif premise.head in (*VERBS, "let"):
            raise mistake(premise, f"`{premise.head}` is an action; a premise names a term with (= x TERM)")
        elif (
            premise.head in ARITHMETIC
            or self._signature(premise, lambda s: s.kind != "function").kind == "function"
        ):
            raise mistake(
                premise, f"`{premise.head}` gives a value; compare it, or name it with (= x {premise})"
            )
        else:
            self._arguments(premise, True)
        while self._sums:
            for operand in self._sums.pop().arguments:
                self._term(operand, "i64", True, False)

    def _connective(self, premise: Form) -> None:
        """A name that is new in a `not`, or in only some cases of an `or`, has no value afterwards."""
        if not premise.arguments or (premise.head == "not" and len(premise.arguments) > 1):
            usage = "one premise; join several with `and`" if premise.head == "not" else "some premises"
            raise mistake(premise, f"`{premise.head}` takes {usage}")
        scopes = [self if premise.head == "and" else self.copy() for _ in premise.arguments]
        for scope, part in zip(scopes, premise.arguments, strict=True):
            scope.premise(part)
        for name, sort in [item for scope in scopes for item in scope.variables.items()]:
            everywhere = premise.head == "or" and all(s.variables.get(name) == sort for s in scopes)
            if everywhere or name in self._parameters:
                self.variables.setdefault(name, sort)

    def _comparison(self, premise: Form) -> None:
        left, right = self._operands(premise, 2)
        if premise.head in ("=", "!=") and isinstance(left, Atom) and is_name(left):
            known = left.text in self.variables and isinstance(right, Atom)
            left, right = (left, right) if known else (right, left)
        sort = self._term(left, None if premise.head in ("=", "!=") else "i64", True, False)
        if premise.head != "=":
            self._term(right, sort, True, False)
        elif sort == "Form" and isinstance(right, Atom) and self.variables.get(right.text) != "Form":
            self._term(right, "Nest", True, True)  # the loop for which that form is offered
        else:
            self._equal(right, sort, True)

    def _equal(self, term: Expression, sort: str, matching: bool) -> None:
        """A nest may also be equal to a form."""
        if isinstance(term, Form):
            found = self._signatures[term.head].result if term.head in self._signatures else None
        else:
            found = self.variables.get(term.text)
        self._term(term, found if {found, sort} == {"Nest", "Form"} else sort, matching, matching)

    def action(self, action: Expression) -> None:
        if isinstance(action, Form) and action.head in VERBS:
            left, right = self._operands(action, 2)
            sort = self.term(left)
            if sort not in EQUATABLE and (sort, self.term(right)) != ("Form", "Nest"):
                hints = {"Body": "; rewrite the (Loop k x) around it", "Form": "; name its (Built k x)"}
                kinds = " or ".join(EQUATABLE)
                raise mistake(left, f"only a {kinds} can be rewritten, not {_an(sort)}{hints.get(sort, '')}")
            self._equal(right, sort, False)
            if isinstance(left, Atom) and isinstance(right, Atom) and self.sort(right) == sort:
                example = "such as (Loop k (Join x y))"
                raise mistake(action, f"one side of a `{action.head}` spells out a term, {example}")
        elif isinstance(action, Form) and action.head in ("serial", "parallel"):
            raise mistake(action, "the kinds of loop are fixed")
        elif (
            not isinstance(action, Form)
            or action.head == "="
            or self._signature(action, _takes_rows).kind != "relation"
        ):
            verbs = ", ".join(f"`{verb}`" for verb in VERBS)
            raise mistake(action, f"an action is one of {verbs}, or a row of a relation, such as (forbid x)")
        elif (signature := self._signature(action)).stages or signature.definition:
            hint = "make it a premise, or declare a (relation ...) of your own"
            raise mistake(action, f"`{action.items[0]}` is a fact, which only the program can state; {hint}")
        else:
            self._arguments(action, False)

    def _signature(self, form: Form, fits: Callable[[Signature], bool] = lambda _: True) -> Signature:
        """`fits` says what could stand there."""
        if form.head in ("=", *COMPARISONS, *CONNECTIVES):
            raise mistake(form, f"`{form.head}` makes a premise of its own, and has no value")
        if form.head not in self._signatures:
            refuse_unsupported(form)
            what = f"`{form.head}` is not a known term or fact" if form.head else "expected a name after `(`"
            fitting = (name for name, signature in self._signatures.items() if fits(signature))
            raise mistake(form, what + suggestion(form.head, fitting))
        return self._signatures[form.head]

    def _operands(self, form: Form, count: int) -> tuple[Expression, ...]:
        if len(form.arguments) != count:
            sorts = self._signatures[form.head].parameters if form.head in self._signatures else ()
            usage = f": ({form.items[0]} {' '.join(sorts)})" if sorts else ""
            noun = "argument" if count == 1 else "arguments"
            raise mistake(form, f"`{form.items[0]}` takes {count} {noun}, not {len(form.arguments)}{usage}")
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
            if isinstance(word, str) and not word.startswith(sigils := _SIGILS.get(form.head, ("",))):
                raise mistake(argument, f'expected the name as MLIR spells it: "{sigils[0]}{word}"')
        return signature

    def _term(self, term: Expression, expected: str | None, matching: bool, binds: bool) -> str:
        if isinstance(term, Atom):
            sort = self._atom(term, expected, binds)
        elif term.head in ARITHMETIC:
            self._sums += [term] * matching
            for operand in self._operands(term, 2):
                if not matching:
                    self._term(operand, "i64", False, False)
            sort = "i64"
        else:
            self._signature(term, partial(_gives, expected))
            kind, _, sort, *_ = self._arguments(term, matching)
            if kind == "relation":
                raise mistake(term, f"`{term.head}` is a fact and has no value; make it a premise of its own")
            if kind == "function" and not matching:
                raise mistake(term, f"name {term} in a premise, with (= x {term}), and use the name here")
        if expected and sort != expected:
            raise mistake(term, f"expected {_an(expected)} here, but `{term}` is {_an(sort)}")
        return sort

    def _atom(self, atom: Atom, expected: str | None, binds: bool) -> str:
        if atom.string is not None or atom.integer is not None:
            return "i64" if atom.string is None else "String"
        if not is_name(atom):
            raise mistake(atom, "expected a variable, a string or an integer of at most 18 digits")
        if atom.text not in self.variables:
            if expected is None or not (binds or atom.text in self._parameters):
                fitting = (name for name, sort in self.variables.items() if expected in (None, sort))
                raise mistake(
                    atom, f"no earlier premise gives `{atom}` a value{suggestion(atom.text, fitting)}"
                )
            self.variables[atom.text] = expected
        return self.variables[atom.text]
