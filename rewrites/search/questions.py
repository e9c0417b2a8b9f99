"""Which facts to work out, and to tell egglog.

A clause asks several things of one subject, such as `(hot x)` and `(<= (trips x) 8)`. They are tried in
their order, and only if all hold does the clause need their rows. So a costly fact that follows a false one
is never computed, and subjects that fail in different ways look alike to the engine's cache.
"""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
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
_Kind: TypeAlias = tuple[tuple[str, ...], bool]  # the sorts of a subject, and whether it has to be the root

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


class _Numbered(NamedTuple):
    """A question, with numbers in place of its tests and of the question that it comes after."""

    about: _Kind
    tests: Sequence[int]
    after: int | None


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
        tests = {test: k for k, test in enumerate(dict.fromkeys(t for q in distinct for t in q.tests))}
        self._answerable: dict[type, frozenset[int]] = {}
        self.tests = list(tests)  # each once, though many clauses share it
        self.numbered = [
            _Numbered(
                (q.sorts, q.at_root), [tests[t] for t in q.tests], numbers[q.after] if q.after else None
            )
            for q in distinct
        ]

    def answerable(self, source: object) -> frozenset[int]:
        """The numbers of those for whose every fact `source`, and so any of its class, has a method."""
        if (known := self._answerable.get(type(source))) is None:
            tests = {k for k, test in enumerate(self.tests) if hasattr(source, _method_name(test.fact))}
            known = frozenset(
                k for k, question in enumerate(self.numbered) if tests.issuperset(question.tests)
            )
            self._answerable[type(source)] = known
        return known

    def commands(self, rows: Iterable[Row]) -> str:
        """That put these rows into an e-graph."""

        def command(fact: str, subject: Subject, values: _Values) -> str:
            if fact in self.signatures and self.signatures[fact].kind == "function":
                return f"(set {text((fact, *subject))} {text(values[0])})"
            return text((fact, *subject, *values))

        return "".join([command(*row) for row in rows])


class _Facts(dict[int, Sequence[Row]]):
    """For the number of a test, the rows about one subject that pass it, worked out when they are wanted."""

    def __init__(self, subject: Subject, source: object, questions: Questions) -> None:
        self._subject, self._source, self._questions = subject, source, questions
        self.answerable = questions.answerable(source)
        self._values: dict[str, Sequence[_Values]] = {}

    def __missing__(self, test: int) -> Sequence[Row]:
        fact, checks = self._questions.tests[test]
        if (rows := self._values.get(fact)) is None:
            rows = self._values[fact] = self._answer(fact)
        for column, check, literal in checks:
            rows = [row for row in rows if _CHECKS[check](row[column], literal)]
        passing = self[test] = [(fact, self._subject, row) for row in rows] if rows else ()
        return passing

    def _answer(self, fact: str) -> Sequence[_Values]:
        if fact.startswith(_KNOWN):
            return [()]
        return rows_of(self._questions.signatures[fact].kind, getattr(self._source, _method_name(fact))())


@cache
def _method_name(fact: str) -> str:
    return fact.removeprefix(_KNOWN).replace("-", "_")


class Answers:
    """What one oracle says, as a dialogue goes on."""

    def __init__(self, questions: Questions, oracle: Oracle) -> None:
        self._questions, self._oracle = questions, oracle
        self._turns: dict[tuple[Subject, ...], tuple[Row, ...]] = {}
        self._held: set[int | None] = {None}  # the questions that have held of some subject
        self._subjects: dict[_Kind, list[_Facts]] = defaultdict(list)
        self._seen = [0] * len(questions.numbered)  # how many of its subjects each has been asked about

    def about(self, subjects: tuple[Subject, ...]) -> tuple[Row, ...]:
        """The rows that are needed now that these are asked about too."""
        if (rows := self._turns.get(subjects)) is None:
            self._enter(subjects)
            rows = self._turns[subjects] = self._new_rows()
        return rows

    def _enter(self, subjects: Iterable[Subject]) -> None:
        signatures = self._questions.signatures
        for subject in subjects:
            if (source := self._oracle(subject)) is not None:
                facts = _Facts(subject, source, self._questions)
                sorts = tuple([signatures[term[0]].result for term in subject])
                self._subjects[sorts, False].append(facts)
                if subject == (THE_LOOP,):
                    self._subjects[sorts, True].append(facts)

    def _new_rows(self) -> tuple[Row, ...]:
        rows: list[Row] = []
        held, seen = self._held, self._seen
        for number, (kind, tests, after) in enumerate(self._questions.numbered):
            if after in held and (subjects := self._subjects.get(kind)):
                for facts in subjects[seen[number] :]:
                    if number in facts.answerable and all(map(facts.__getitem__, tests)):
                        held.add(number)
                        rows += chain.from_iterable(map(facts.__getitem__, tests))
                seen[number] = len(subjects)
        return tuple(dict.fromkeys(rows))
