"""Reading an e-graph: the subjects that facts are wanted for, and the alternatives with their rules."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from egglog.bindings import EGraph, Value

from eggfuse.ruleset.loader import RuleSet, load
from eggfuse.search.terms import SUBJECT_SORTS, Alternative, Progress, Subject, Term, subterms

LARGEST_TERM = 100


def _is_small(term: Term) -> bool:
    """A term that uses its parts twice is exponentially larger than its e-graph."""
    return not any(islice(subterms(term), LARGEST_TERM, None))


class Snapshot:
    """The rows of an e-graph, as Python terms."""

    def __init__(self, graph: EGraph, ruleset: RuleSet) -> None:
        self._graph = graph
        self._ruleset = ruleset
        self._tables = {
            name: (t.input_sorts, t.output_sort, t.rows) for name, t in graph.freeze().functions.items()
        }
        self.size = sum(len(rows) for _, _, rows in self._tables.values())
        self._nodes: dict[tuple[str, Value], tuple[str, list[str], list[Value]]] = {}
        self._terms: dict[tuple[str, Value], Term] = {}
        for name, (sorts, result, rows) in self._tables.items():
            if result in SUBJECT_SORTS:
                self._nodes.update({(result, row.output): (name[2:], sorts, row.inputs) for row in rows})

    def _value(self, sort: str, value: Value) -> Any:
        if sort in ("i64", "String"):
            return self._graph.value_to_i64(value) if sort == "i64" else self._graph.value_to_string(value)
        if sort not in SUBJECT_SORTS:
            return value  # an e-class
        if (sort, value) not in self._terms:
            name, sorts, inputs = self._nodes[sort, value]
            self._terms[sort, value] = (name, *map(self._value, sorts, inputs))
        return self._terms[sort, value]

    def _rows(self, table: str) -> list[tuple[tuple[Any, ...], Value]]:
        sorts, _, rows = self._tables.get(table, ([], "", []))
        return [(tuple(map(self._value, sorts, row.inputs)), row.output) for row in rows]

    def subjects(self, most: int, with_joins: bool) -> set[Subject] | None:
        """None if they are too many or too large. No built-in rule looks at a fused body again."""
        terms = [
            self._value(*key) for key, (name, _, _) in self._nodes.items() if with_joins or name != "Join"
        ]
        if len(terms) > most or not all(map(_is_small, terms)):
            return None
        found: set[Subject] = {(term,) for term in terms}
        bodies = defaultdict(list)
        for (_, body), eclass in self._rows("e.Loop"):
            bodies[eclass].append(body)
        for (first, second), _ in self._rows("e.Seq"):
            if len(found) + len(bodies[first]) * len(bodies[second]) > most:
                return None
            found.update((x, y) for x in bodies[first] for y in bodies[second])
        return found

    @cached_property
    def _authors(self) -> dict[Term, list[str]]:
        """The rules that made each term or row."""
        authors = defaultdict(list)
        for table in self._tables:
            if table.startswith("by."):
                for (rule, *arguments), _ in self._rows(table):
                    authors[(table.removeprefix("by."), *arguments)].append(rule)
        return dict(authors)

    def _author(self, term: Term) -> str:
        """Of several, the one that is defined first."""
        return min(self._authors[term], key=list(self._ruleset.rules).index)

    @cached_property
    def _vouched(self) -> list[tuple[str, set[Term]]]:
        """Each rule that asserted a built-in fact, with the bodies that the fact is about."""
        facts = {name for name, signature in load().signatures.items() if signature.kind == "relation"}
        return [
            (self._author(row), {part for part in row[1:] if isinstance(part, tuple)})
            for row in self._authors
            if row[0] in facts and row[0] != "forbid"
        ]

    def _credit(self, parts: Sequence[Term]) -> tuple[str, ...]:
        """The rules behind a term. One that vouches for a fact shares in what is made of its bodies."""
        makers = [self._author(part) for part in parts if part in self._authors]
        if not makers:
            return ()
        vouchers = sorted(rule for rule, about in self._vouched if about.issubset(parts))
        return tuple(dict.fromkeys([*vouchers, *makers]))

    def _equal_to(self, root: Term) -> Iterator[Term]:
        classes = {
            (table.removeprefix("e."), *arguments): eclass
            for table, (_, result, _) in self._tables.items()
            if result in ("Nest", "Storage", "Version") and not table.startswith("by.")
            for arguments, eclass in self._rows(table)
        }
        goal = classes[(root[0], *(classes.get(argument, argument) for argument in root[1:]))]
        return (term for term, eclass in classes.items() if eclass == goal)

    def alternatives(self, root: Term) -> tuple[Alternative, ...]:
        """The e-nodes in the class of `root`, those with the fewest rules first."""
        penalties: Counter[Term] = Counter()
        for (body, percent), _ in self._rows("e.penalty"):
            penalties[body] += percent
        found = []
        for term in self._equal_to(root):
            if term[0] == "Seq" or not _is_small(term):
                continue
            parts = list(subterms(term))
            rules = self._credit(parts)
            partial = root[0] == "Seq" and all(part[0] != "Join" for part in parts)
            if partial and all(self._ruleset.rules[rule].built_in for rule in rules):
                continue  # another rule equated the pair with one of its loops, and is blamed for that
            veto = min(
                (rule for part in parts for rule in self._authors.get(("forbid", part), ())), default=""
            )
            found.append(Alternative(term, rules, sum(penalties[part] for part in parts), veto))
        return tuple(sorted(found, key=lambda option: (len(option.rules), repr(option))))

    def forbidden(self) -> tuple[Term, ...]:
        return tuple([body for (body,), _ in self._rows("e.forbid")])

    def progress(self) -> tuple[Progress, ...]:
        reached = [row for count in range(3) for row, _ in self._rows(f"reached.{count}")]
        furthest: dict[tuple[str, Subject], int] = {}
        for rule, count, *bodies in sorted(reached, key=repr):
            furthest[rule, tuple(bodies)] = max(count, furthest.get((rule, tuple(bodies)), 0))
        return tuple(Progress(rule, count, bodies) for (rule, bodies), count in furthest.items())
