"""Saturating small e-graphs: one for each nest, pair of nests, loop, buffer or region.

Rules and facts take turns. Whenever the rules have made a new body, Python answers the facts about it, and
the rules run again. What egglog does depends only on the seed and on those answers, so a dialogue that was
held once is replayed from memory.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from egglog import bindings

from eggfuse.ruleset.loader import RuleSet, load
from eggfuse.ruleset.matches import Query, Rows
from eggfuse.ruleset.rule import STAGES, Rule
from eggfuse.ruleset.sexpr import quoted
from eggfuse.ruleset.translate import program
from eggfuse.ruleset.typecheck import calls

# The budget of one e-graph.
MOST_NODES = 2000
MOST_SUBJECTS = 300
MOST_STEPS = 40
MOST_MATCHES = 20_000  # of one rule in one step
LARGEST_TERM = 100
MOST_SALVAGED = 12  # of the terms in an e-graph that ran out of budget, the smallest
MOST_DIALOGUES = 50_000
_SUBJECTS = ("Body", "Buffer", "Code")

Term: TypeAlias = tuple[Any, ...]  # a constructor's name, then its arguments
Subject: TypeAlias = tuple[Term, ...]  # one term, or the two bodies of a `Seq`
# Gives an object with a method for each fact that applies, or None if there is nothing to say.
Oracle: TypeAlias = Callable[[Subject], object]


class Alternative(NamedTuple):
    """An e-node in the seed's class."""

    term: Term
    rules: tuple[str, ...]
    penalty: int = 0  # percent
    forbidden_by: str = ""


class Progress(NamedTuple):
    """The first `passed` premises of `rule` hold, and no more, for the first two bodies that they name."""

    rule: str
    passed: int
    bodies: Subject


class Outcome(NamedTuple):
    alternatives: tuple[Alternative, ...]
    progress: tuple[Progress, ...] = ()
    runaway: str | None = None  # the rule that used up the budget
    forbidden: tuple[Term, ...] = ()  # bodies


def text(term: Term | str | int) -> str:
    if isinstance(term, tuple):
        return f"(e.{' '.join([term[0], *map(text, term[1:])])})"
    return quoted(term) if isinstance(term, str) else str(term)


def subterms(term: Term) -> Iterator[Term]:
    for argument in term[1:]:
        if isinstance(argument, tuple):
            yield from subterms(argument)
    yield term


def _is_small(term: Term) -> bool:
    """A term that uses its parts twice is exponentially larger than its e-graph."""
    return not any(islice(subterms(term), LARGEST_TERM, None))


@lru_cache(16)
def engine(ruleset: RuleSet) -> Engine:
    return Engine(ruleset)


class Engine:
    def __init__(self, ruleset: RuleSet) -> None:
        self._signatures = ruleset.signatures
        self._ruleset = ruleset
        self._rules = {
            stage: [rule for rule in ruleset.rules.values() if stage in rule.stages] for stage in STAGES
        }
        self._queries = {
            name: Query(rule.premises, ruleset.signatures)
            for name, rule in ruleset.rules.items()
            if not rule.built_in
        }
        self._facts = {stage: list(self._asked_in(rules)) for stage, rules in self._rules.items()}
        self._dialogues: dict[object, Outcome | tuple[Subject, ...]] = {}
        self._graphs: dict[tuple[str, bool], tuple[bindings.EGraph, dict[str, Any]]] = {}

    def saturate(self, stage: str, root: Term, seed: str, oracle: Oracle, *, probe: bool = False) -> Outcome:
        """The e-nodes that are equal to `root`. With `probe`, also how far each rule got."""
        if not self._rules[stage]:
            return Outcome(())
        answers: dict[Subject, str] = {}

        def answer(subjects: tuple[Subject, ...]) -> str:
            for subject in subjects:
                if subject not in answers:
                    answers[subject] = self._answer(stage, subject, oracle(subject))
            return "".join([answers[subject] for subject in subjects])

        start: object = (stage, probe, root, seed)
        key = start
        while (step := self._dialogues.get(key)) is not None:
            if isinstance(step, Outcome):
                return step
            key = (key, answer(step))
        if len(self._dialogues) > MOST_DIALOGUES:
            self._dialogues.clear()
        return self._converse(stage, probe, root, seed + text(root), start, answer)

    def _asked_in(self, rules: Iterable[Rule]) -> Iterator[tuple[str, str, list[str]]]:
        """The facts that these rules need: name, method, and the sorts of its subject."""
        for name in sorted({call.head for rule in rules for p in rule.premises for call in calls(p)}):
            signature = load().signatures.get(name)
            if signature and signature.kind != "constructor":
                yield name, name.replace("-", "_"), [s for s in signature.parameters if s in _SUBJECTS]

    def _answer(self, stage: str, subject: Subject, facts: object) -> str:
        rows = []
        about = " ".join(map(text, subject))
        sorts = [self._signatures[term[0]].result for term in subject]
        for name, method, wanted in self._facts[stage]:
            if wanted == sorts and hasattr(facts, method):
                value = getattr(facts, method)()
                if self._signatures[name].kind == "function":
                    rows += [] if value is None else [f"(set (e.{name} {about}) {text(value)})"]
                else:
                    tails = [()] * value if isinstance(value, bool) else value
                    rows += [f"(e.{name} {' '.join([about, *map(text, tail)])})" for tail in tails]
        return "".join(rows)

    def _converse(
        self,
        stage: str,
        probe: bool,
        root: Term,
        seed: str,
        key: object,
        answer: Callable[[tuple[Subject, ...]], str],
    ) -> Outcome:
        graph, commands = self._graph(stage, probe)
        own = [rule.name for rule in self._rules[stage] if not rule.built_in]
        asked: set[Subject] = set()
        matches: Counter[str] = Counter()
        runaway: str | None = None
        graph.run_program(*commands["push"])
        try:
            graph.run_program(*graph.parse_program(seed))
            changed = True
            for step in range(MOST_STEPS + 1):
                snapshot = _Snapshot(graph, self._ruleset)
                room = MOST_SUBJECTS if step < MOST_STEPS and snapshot.size <= MOST_NODES else 0
                found = snapshot.subjects(room, with_joins=bool(own))
                if found is None:
                    runaway = max(filter(self._can_grow, own), key=matches.__getitem__, default=None)
                    break
                subjects = tuple(sorted(found - asked, key=repr))
                if subjects:
                    asked.update(subjects)
                    self._dialogues[key] = subjects
                    key = (key, rows := answer(subjects))
                    graph.run_program(*graph.parse_program(rows))
                elif not changed:
                    break
                if runaway := self._explosive(graph, own):
                    break
                report = graph.run_program(*commands["step"])[0].report  # type: ignore[union-attr]
                changed = report.updated
                matches.update(report.num_matches_per_rule if own else {})
            if probe and not (runaway or (runaway := self._explosive(graph, own))):
                graph.run_program(*commands["probe"])
                snapshot = _Snapshot(graph, self._ruleset)
            alternatives = snapshot.alternatives(root)
            if runaway:
                alternatives = tuple(sorted(alternatives, key=lambda a: len(text(a.term)))[:MOST_SALVAGED])
            outcome = Outcome(alternatives, snapshot.progress(), runaway, snapshot.forbidden())
        finally:
            graph.run_program(*commands["pop"])
        self._dialogues[key] = outcome
        return outcome

    def _can_grow(self, name: str) -> bool:
        """Any other rule only adds rows about what is already there."""
        rule = self._ruleset.rules[name]
        made = [self._signatures[head].kind for head in rule.makes() if head in self._signatures]
        return "constructor" in made or rule.computes()

    def _explosive(self, graph: bindings.EGraph, own: list[str]) -> str | None:
        """A user's rule that could match too often in the next step."""
        tables = graph.freeze().functions if own else {}

        @cache
        def rows(name: str) -> Rows:
            return [(*row.inputs, row.output) for row in tables[f"e.{name}"].rows]

        return next((name for name in own if self._queries[name].exceeds(MOST_MATCHES, rows)), None)

    def _graph(self, stage: str, probe: bool) -> tuple[bindings.EGraph, dict[str, Any]]:
        if (stage, probe) not in self._graphs:
            graph = bindings.EGraph()
            for line in program(self._ruleset, self._rules[stage], probe):
                graph.run_program(*graph.parse_program(line))
            commands = {"push": "(push)", "pop": "(pop)", "step": "(run rules 1)", "probe": "(run probes 1)"}
            self._graphs[stage, probe] = graph, {name: graph.parse_program(c) for name, c in commands.items()}
        return self._graphs[stage, probe]


class _Snapshot:
    """The rows of an e-graph, as Python terms."""

    def __init__(self, graph: bindings.EGraph, ruleset: RuleSet) -> None:
        self._graph = graph
        self._ruleset = ruleset
        self._tables = {
            name: (t.input_sorts, t.output_sort, t.rows) for name, t in graph.freeze().functions.items()
        }
        self.size = sum(len(rows) for _, _, rows in self._tables.values())
        self._nodes: dict[tuple[str, bindings.Value], tuple[str, list[str], list[bindings.Value]]] = {}
        self._terms: dict[tuple[str, bindings.Value], Term] = {}
        for name, (sorts, result, rows) in self._tables.items():
            if result in _SUBJECTS:
                self._nodes.update({(result, row.output): (name[2:], sorts, row.inputs) for row in rows})

    def _value(self, sort: str, value: bindings.Value) -> Any:
        if sort in ("i64", "String"):
            return self._graph.value_to_i64(value) if sort == "i64" else self._graph.value_to_string(value)
        if sort not in _SUBJECTS:
            return value  # an e-class
        if (sort, value) not in self._terms:
            name, sorts, inputs = self._nodes[sort, value]
            self._terms[sort, value] = (name, *map(self._value, sorts, inputs))
        return self._terms[sort, value]

    def _rows(self, table: str) -> list[tuple[tuple[Any, ...], bindings.Value]]:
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

    def alternatives(self, root: Term) -> tuple[Alternative, ...]:
        authors: dict[Term, list[str]] = defaultdict(list)
        nodes: dict[Term, bindings.Value] = {}
        for table, (_, result, _) in self._tables.items():
            if table.startswith("by."):
                for (rule, *arguments), _ in self._rows(table):
                    authors[(table[3:], *arguments)].append(rule)
            elif result in ("Nest", "Storage", "Version"):
                nodes.update({(table[2:], *arguments): eclass for arguments, eclass in self._rows(table)})
        penalties: Counter[Term] = Counter()
        for (body, percent), _ in self._rows("e.penalty"):
            penalties[body] += percent
        goal = nodes[(root[0], *(nodes.get(argument, argument) for argument in root[1:]))]
        order = list(self._ruleset.rules)
        # A user's rule that vouches for a fact shares in whatever is made of the bodies that it is about.
        vouched = [
            (min(names, key=order.index), {part for part in row[1:] if isinstance(part, tuple)})
            for row, names in authors.items()
            if self._ruleset.signatures[row[0]].kind == "relation" and row[0] != "forbid"
            if row[0] in load().signatures
        ]
        found = []
        for term in (t for t, eclass in nodes.items() if eclass == goal and t[0] != "Seq" and _is_small(t)):
            parts = list(subterms(term))
            rules = dict.fromkeys(min(authors[part], key=order.index) for part in parts if authors[part])
            if rules and vouched:
                rules = dict.fromkeys(
                    [*sorted(rule for rule, about in vouched if about <= set(parts)), *rules]
                )
            partial = root[0] == "Seq" and all(part[0] != "Join" for part in parts)
            if partial and all(self._ruleset.rules[rule].built_in for rule in rules):
                continue  # another rule equated the pair with one of its loops, and is blamed for that
            vetoes = sorted(rule for part in parts for rule in authors["forbid", part])
            found.append(
                Alternative(term, tuple(rules), sum(penalties[p] for p in parts), "".join(vetoes[:1]))
            )
        return tuple(sorted(found, key=lambda option: (len(option.rules), repr(option))))

    def forbidden(self) -> tuple[Term, ...]:
        return tuple([body for (body,), _ in self._rows("e.forbid")])

    def progress(self) -> tuple[Progress, ...]:
        reached = [row for count in range(3) for row, _ in self._rows(f"reached.{count}")]
        furthest: dict[tuple[str, Subject], int] = {}
        for rule, count, *bodies in sorted(reached, key=repr):
            furthest[rule, tuple(bodies)] = max(count, furthest.get((rule, tuple(bodies)), 0))
        return tuple(Progress(rule, count, bodies) for (rule, bodies), count in furthest.items())
