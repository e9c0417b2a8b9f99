"""Which facts to work out, and to tell egglog.

A clause asks several things of one subject, such as `(hot x)` and `(<= (trips x) 8)`. They are tried in
their order, and only if all hold does the clause need their rows. So a costly fact that follows a false one
is never computed, and subjects that fail in different ways look alike to the engine's cache.
"""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from eggfuse.model.statement import PARALLEL
from eggfuse.ruleset.clauses import Clause
from eggfuse.ruleset.sexpr import Atom, Expression, Form
from eggfuse.ruleset.signature import Signatures
from eggfuse.ruleset.typecheck import calls
from eggfuse.search.spelling import rows_of
from eggfuse.search.terms import THE_LOOP, Oracle, Subject, text

_Values: TypeAlias = tuple[Any, ...]  # what a fact gives for its subject
Row: TypeAlias = tuple[str, Subject, _Values]

_KNOWN = "known."  # with a fact's name, the table of the subjects for which it was answered
_CHECKS: Mapping[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "parallel": lambda kind, _: kind in PARALLEL,
    "serial": lambda kind, _: kind not in PARALLEL,
}


class _Test(NamedTuple):
    """A fact has to have a row that passes each check: a column, an operator and a literal."""

    fact: str
    checks: tuple[tuple[int, str, str | int | None], ...] = ()


class _Question(NamedTuple):
    sorts: tuple[str, ...]  # of its subject
    tests: tuple[_Test, ...]
    at_root: bool  # it is only about the body of the `Built` loop, and not about those inside it
    after: _Question | None  # in the same clause; it has to hold of some subject first


def _literal(term: Expression) -> str | int | None:
    return None if isinstance(term, Form) else term.integer if term.string is None else term.string


def _key(term: Expression) -> object:
    return term.text if isinstance(term, Atom) else (term.head, *map(_key, term.arguments))


def _questions(clause: Clause, signatures: Signatures) -> Iterator[_Question]:
    tests: dict[tuple[tuple[str, ...], object], list[_Test]] = defaultdict(list)
    values: dict[object, tuple[list[_Test], str]] = {}  # the terms and variables that stand for a function
    for premise in clause.premises:
        for call in calls(premise):
            signature = signatures.get(call.head.removeprefix(_KNOWN))
            if signature and (sorts := signature.subject):
                own = tests[sorts, tuple(map(_key, call.arguments[: len(sorts)]))]
                given = enumerate(map(_literal, call.arguments[len(sorts) :]))
                own.append(_Test(call.head, tuple((k, "=", v) for k, v in given if v is not None)))
                values[_key(call)] = own, call.head
        if premise.head in _CHECKS:
            left, right = premise.arguments[0], premise.arguments[-1]
            if _key(left) in values and (len(premise.arguments) == 1 or _literal(right) is not None):
                own, fact = values[_key(left)]
                own.append(_Test(fact, ((0, premise.head, _literal(right)),)))
            elif premise.head == "=" and _key(right) in values:
                values.setdefault(_key(left), values[_key(right)])
    built = [
        (_key(c.arguments[1]),) for premise in clause.premises for c in calls(premise) if c.head == "Built"
    ]
    question = None
    for (sorts, about), own in sorted(tests.items(), key=lambda item: -len(item[0][0])):  # pairs fail most
        yield (question := _Question(sorts, tuple(own), about in built, question))


class Questions:
    """Those of some clauses."""

    def __init__(self, clauses: Iterable[Clause], signatures: Signatures) -> None:
        distinct = dict.fromkeys(q for clause in clauses for q in _questions(clause, signatures))
        numbers = {question: number for number, question in enumerate(distinct)}
        self.signatures = signatures
        # By the sorts of a subject and whether it is the root: each question's number and tests, and `after`.
        self.by_sorts: dict[tuple[tuple[str, ...], bool], list[tuple[int, Sequence[_Test], int | None]]] = (
            defaultdict(list)
        )
        for question, number in numbers.items():
            after = numbers[question.after] if question.after else None
            for is_root in (True,) if question.at_root else (True, False):
                self.by_sorts[question.sorts, is_root].append((number, question.tests, after))

    def commands(self, rows: Iterable[Row]) -> str:
        """That put these rows into an e-graph."""

        def command(fact: str, subject: Subject, values: _Values) -> str:
            if fact in self.signatures and self.signatures[fact].kind == "function":
                return f"(set {text((fact, *subject))} {text(values[0])})"
            return text((fact, *subject, *values))

        return "".join([command(*row) for row in rows])


class _Facts(dict[str, Sequence[_Values]]):
    """The rows of each fact about one subject, worked out when they are first wanted."""

    def __init__(self, source: object, signatures: Signatures) -> None:
        self._source, self._signatures = source, signatures

    def __missing__(self, fact: str) -> Sequence[_Values]:
        method = getattr(self._source, fact.removeprefix(_KNOWN).replace("-", "_"), None)
        if method is None or fact.startswith(_KNOWN):
            rows: Sequence[_Values] = [()] if method else []
        else:
            rows = rows_of(self._signatures[fact].kind, method())
        self[fact] = rows
        return rows

    def passing(self, tests: Sequence[_Test]) -> list[tuple[str, Sequence[_Values]]] | None:
        """The rows that pass each test, if some do for all."""
        found = []
        for fact, checks in tests:
            rows = self[fact]
            for column, check, literal in checks:
                rows = [row for row in rows if _CHECKS[check](row[column], literal)]
            if not rows:
                return None
            found.append((fact, rows))
        return found


class Answers:
    """What one oracle says, as a dialogue goes on."""

    def __init__(self, questions: Questions, oracle: Oracle) -> None:
        self._questions, self._oracle = questions, oracle
        self._turns: dict[tuple[Subject, ...], tuple[Row, ...]] = {}
        self._held: set[int | None] = {None}  # the questions that have held of some subject
        self._waiting: list[tuple[Subject, _Facts, int, Sequence[_Test], int | None]] = []

    def about(self, subjects: tuple[Subject, ...]) -> tuple[Row, ...]:
        """The rows that are needed now that these are asked about too."""
        if subjects not in self._turns:
            self._turns[subjects] = self._rows(subjects)
        return self._turns[subjects]

    def _rows(self, subjects: Iterable[Subject]) -> tuple[Row, ...]:
        signatures, rows = self._questions.signatures, dict[Row, None]()
        asked, self._waiting = self._waiting, []
        for subject in subjects:
            if (source := self._oracle(subject)) is not None:
                facts, sorts = _Facts(source, signatures), tuple([signatures[t[0]].result for t in subject])
                own = self._questions.by_sorts[sorts, subject == (THE_LOOP,)]
                asked += [(subject, facts, *question) for question in own]
        for entry in sorted(asked, key=lambda entry: entry[2]):
            subject, facts, number, tests, after = entry
            if after not in self._held:
                self._waiting.append(entry)
            elif passing := facts.passing(tests):
                self._held.add(number)
                rows.update({(fact, subject, values): None for fact, own in passing for values in own})
        return tuple(rows)
