"""Reading an e-graph: the subjects that facts are wanted for, and the alternatives with their rules."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from egglog.bindings import EGraph, Value

from eggfuse.ruleset.loader import RuleSet
from eggfuse.ruleset.sexpr import unquoted
from eggfuse.ruleset.signature import EQUATABLE, PRIMITIVE, Wish
from eggfuse.search.terms import Alternative, Progress, Subject, Term, subterms

LARGEST_TERM = 100
LARGEST_FORM = 1000


def _is_small(term: Term) -> bool:
    """A term that uses its parts twice is exponentially larger than its e-graph."""
    return not any(islice(subterms(term), LARGEST_FORM if term[0] == "Formed" else LARGEST_TERM, None))


class Snapshot:
    """The rows of an e-graph, as Python terms."""

    def __init__(self, graph: EGraph, ruleset: RuleSet) -> None:
        self._graph = graph
        self._ruleset = ruleset
        self._tables = {
            name.removeprefix("e."): (table.input_sorts, table.output_sort, rows)
            for name, table in graph.freeze().functions.items()
            if (rows := table.rows)
        }
        self.size = sum(len(rows) for _, _, rows in self._tables.values())
        self._terms: dict[tuple[str, Value], Term] = {}
        self._nodes = {
            (result, row.output): (name, sorts, row.inputs)
            for name, (sorts, result, rows) in self._tables.items()
            if self._is_term(name) and result not in EQUATABLE
            for row in rows
        }

    def _is_term(self, table: str) -> bool:
        return table in self._ruleset.signatures and self._ruleset.signatures[table].kind == "constructor"

    def _value(self, sort: str, value: Value) -> Any:
        if sort in PRIMITIVE:
            return (
                self._graph.value_to_i64(value)
                if sort == "i64"
                else unquoted(self._graph.value_to_string(value))
            )
        if sort in EQUATABLE:
            return value  # an e-class
        if (sort, value) not in self._terms:
            name, sorts, inputs = self._nodes[sort, value]
            self._terms[sort, value] = (name, *map(self._value, sorts, inputs))
        return self._terms[sort, value]

    def _rows(self, table: str) -> list[tuple[tuple[Any, ...], Value]]:
        sorts, _, rows = self._tables.get(table, ([], "", []))
        return [(tuple(map(self._value, sorts, row.inputs)), row.output) for row in rows]

    def subjects(self, most: int) -> set[Subject] | None:
        """Those that the rules want facts about. None if they are too many, or any body is too large."""
        found = {row for table in self._tables if table.startswith("asked.") for row, _ in self._rows(table)}
        bodies = [self._value(*key) for key in self._nodes if key[0] == "Body"]
        fits = most > 0 and len(found) <= most and all(map(_is_small, bodies))
        return found if fits else None

    @cached_property
    def _authors(self) -> dict[Term, list[tuple[str, Wish]]]:
        """The rules that made each term or row, in the order of their definitions."""
        authors, order = defaultdict(list), list(self._ruleset.rules)
        for table in self._tables:
            if table.startswith("by."):
                for (rule, wish, *arguments), _ in self._rows(table):
                    authors[(table.removeprefix("by."), *arguments)].append((rule, Wish(wish)))
        return {term: sorted(own, key=lambda author: order.index(author[0])) for term, own in authors.items()}

    def _credit(self, parts: Iterable[Term]) -> Iterator[tuple[str, Wish]]:
        """For each part, all the rules that insist on it, or else the first that made it."""
        for authors in (self._authors[part] for part in parts if part in self._authors):
            yield from [(rule, wish) for rule, wish in authors if wish.insists] or authors[:1]

    def _equal_to(self, root: Term) -> Iterator[Term]:
        classes = {
            (table, *arguments): eclass
            for table, (_, result, _) in self._tables.items()
            if result in EQUATABLE
            for arguments, eclass in self._rows(table)
        }

        def canonical(term: Any) -> Any:
            if not isinstance(term, tuple):
                return term
            return classes.get((term[0], *map(canonical, term[1:])), term)

        goal = canonical(root)
        return (term for term, eclass in classes.items() if eclass == goal)

    def alternatives(self, root: Term) -> tuple[Alternative, ...]:
        """The e-nodes in the class of `root`, those with the fewest rules first."""
        penalties: Counter[Term] = Counter()
        for (body, percent), _ in self._rows("penalty"):
            penalties[body] += percent
        found = []
        for term in self._equal_to(root):
            if term[0] == "Seq" or not _is_small(term):
                continue
            parts = list(dict.fromkeys(subterms(term)))
            credit = list(self._credit([term] if term[0] == "Formed" else parts))
            rules = tuple(dict.fromkeys(rule for rule, _ in credit))
            partial = root[0] == "Seq" and all(part[0] != "Join" for part in parts)
            if partial and all(self._ruleset.rules[rule].built_in for rule in rules):
                continue  # another rule equated the pair with one of its loops, and is blamed for that
            wish = max((wish for _, wish in credit), default=Wish.UNION)
            vetoes = [rule for part in parts for rule, _ in self._authors.get(("forbid", part), ())]
            veto = "" if wish.insists else min(vetoes, default="")
            penalty = sum(penalties[part] for part in parts)
            plain = term[1] if term[0] == "Formed" else ("Loop", *term[1:]) if term[0] == "Wished" else term
            found.append(Alternative(plain, rules, penalty, veto, wish))
        return tuple(sorted(found, key=lambda option: (len(option.rules), repr(option))))

    def forbidden(self) -> tuple[Term, ...]:
        return tuple([body for (body,), _ in self._rows("forbid")])

    def progress(self) -> tuple[Progress, ...]:
        reached = [row for count in range(3) for row, _ in self._rows(f"reached.{count}")]
        furthest: dict[tuple[str, Subject], int] = {}
        for rule, count, *bodies in sorted(reached, key=repr):
            furthest[rule, tuple(bodies)] = max(count, furthest.get((rule, tuple(bodies)), 0))
        return tuple(Progress(rule, count, bodies) for (rule, bodies), count in furthest.items())
