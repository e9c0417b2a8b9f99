"""Saturating small e-graphs: one for each nest, pair of nests, loop, buffer or region.

Rules and facts take turns. Whenever the rules have made a new body, Python answers the facts about it, and
the rules run again. What egglog does depends only on the seed and on those answers, so a dialogue that was
held once is replayed from memory.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from egglog import bindings

from eggfuse.model.statement import KINDS, PARALLEL
from eggfuse.ruleset.loader import STAGES, Rule, RuleSet, load
from eggfuse.ruleset.sexpr import Form, quoted
from eggfuse.ruleset.typecheck import Scope, calls, spell

MOST_NODES = 1500
MOST_STEPS = 40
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
    """Premise number `passed` is the first of `rule` that failed for these bodies."""

    rule: str
    passed: int
    bodies: Subject


class Outcome(NamedTuple):
    alternatives: tuple[Alternative, ...]
    progress: tuple[Progress, ...] = ()
    runaway: str | None = None  # the rule that used up the budget, or that egglog could not run


def text(term: Term | str | int) -> str:
    if isinstance(term, tuple):
        return f"(e.{' '.join([term[0], *map(text, term[1:])])})"
    return quoted(term) if isinstance(term, str) else str(term)


def subterms(term: Term) -> Iterator[Term]:
    for argument in term[1:]:
        if isinstance(argument, tuple):
            yield from subterms(argument)
    yield term


@lru_cache(16)
def engine(ruleset: RuleSet) -> Engine:
    return Engine(ruleset)


class Engine:
    def __init__(self, ruleset: RuleSet) -> None:
        self._signatures = ruleset.signatures
        self._ruleset = ruleset
        self._rules = {
            stage: [rule for rule in ruleset.rules.values() if rule.premises and rule.stage in (stage, None)]
            for stage in STAGES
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

    def _asked_in(self, rules: Iterable[Rule]) -> Iterator[tuple[str, str, int]]:
        """The facts that these rules need: name, method, and how many of its arguments are the subject."""
        for name in sorted({call.head for rule in rules for p in rule.premises for call in calls(p)}):
            signature = load().signatures.get(name)
            if signature and signature.kind != "constructor":
                yield name, name.replace("-", "_"), sum(sort in _SUBJECTS for sort in signature.parameters)

    def _answer(self, stage: str, subject: Subject, facts: object) -> str:
        rows = []
        about = " ".join(map(text, subject))
        for name, method, arity in self._facts[stage]:
            if arity == len(subject) and hasattr(facts, method):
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
                if step == MOST_STEPS or snapshot.size > MOST_NODES:
                    runaway = max(own, key=matches.__getitem__, default=None)
                    break
                subjects = tuple(sorted(snapshot.subjects(with_joins=bool(own)) - asked, key=repr))
                if subjects:
                    asked.update(subjects)
                    self._dialogues[key] = subjects
                    key = (key, rows := answer(subjects))
                    graph.run_program(*graph.parse_program(rows))
                elif not changed:
                    break
                try:
                    report = graph.run_program(*commands["step"])[0].report  # type: ignore[union-attr]
                except bindings.EggSmolError:  # arithmetic in an action overflowed or divided by zero
                    runaway = self._arithmetic_rule(stage)
                    break
                changed = report.updated
                matches.update(report.num_matches_per_rule if own else {})
            if probe and not runaway:
                graph.run_program(*commands["probe"])
                snapshot = _Snapshot(graph, self._ruleset)
            outcome = Outcome(snapshot.alternatives(root), snapshot.progress(), runaway)
        finally:
            graph.run_program(*commands["pop"])
        self._dialogues[key] = outcome
        return outcome

    def _arithmetic_rule(self, stage: str) -> str:
        def computes(rule: Rule) -> bool:
            return any(call.head in "+-*/%" for action in rule.actions for call in calls(action))

        return max(self._rules[stage], key=lambda rule: (not rule.built_in, computes(rule))).name

    def _graph(self, stage: str, probe: bool) -> tuple[bindings.EGraph, dict[str, Any]]:
        if (stage, probe) not in self._graphs:
            graph = bindings.EGraph()
            rules = self._rules[stage]
            program = [*self._declarations(rules), *map(self._compile, rules)]
            program += [line for rule in rules if probe for line in self._probes(rule)]
            for line in program:
                graph.run_program(*graph.parse_program(line))
            commands = {"push": "(push)", "pop": "(pop)", "step": "(run rules 1)", "probe": "(run probes 1)"}
            self._graphs[stage, probe] = graph, {name: graph.parse_program(c) for name, c in commands.items()}
        return self._graphs[stage, probe]

    def _declarations(self, rules: list[Rule]) -> Iterator[str]:
        """Only what the stage's rules mention: the time to copy an e-graph grows with its tables."""
        parts = [part for rule in rules for part in (*rule.premises, *rule.actions)]
        used = {call.head for part in parts for call in calls(part)} | {"inner-axis", "Unit", "Leaf", "Loop"}
        made = {call.head for rule in rules for action in rule.actions for call in calls(action)}
        sorts = dict.fromkeys(s.result for s in self._signatures.values() if s.kind == "constructor")
        yield "(ruleset rules) (ruleset probes)" + "".join(f"(sort {sort})" for sort in sorts)
        yield "(relation reached (String i64 Body Body))"
        for name, (kind, parameters, result) in self._signatures.items():
            if name in used or name in (*STAGES, "Temporary", "Region"):
                merge = " :no-merge" if kind == "function" else ""
                yield f"({kind} e.{name} ({' '.join(parameters)}) {result}{merge})"
            if name in made and (kind == "constructor" or name == "forbid"):
                yield f"(relation by.{name} (String {' '.join(parameters)}))"
        rows = [(("parallel" if kind in PARALLEL else "serial"), kind) for kind in KINDS]
        yield "".join(text(row) for row in rows if row[0] in used)
        yield "".join(spell(row) for row in self._ruleset.rows if row.head in used)

    def _compile(self, rule: Rule) -> str:
        """With an action for each term that it makes, which records who made it."""
        credits = [
            f"(by.{call.head} {quoted(rule.name)} {' '.join(map(spell, call.arguments))})"
            for action in rule.actions
            for call in calls(action)
            if call.head == "forbid" or getattr(self._signatures.get(call.head), "kind", "") == "constructor"
        ]
        premises, actions = (
            " ".join(map(spell, rule.premises)),
            " ".join([*map(spell, rule.actions), *credits]),
        )
        return f"(rule ({premises}) ({actions}) :ruleset rules :name {quoted(rule.name)})"

    def _probes(self, rule: Rule) -> Iterator[str]:
        """For each prefix of a rule's premises, a rule that records for which two bodies it holds."""
        scope = Scope(self._signatures)
        for count, premise in enumerate(rule.premises, 1):
            scope.premise(premise)
            bodies = [f"v.{name}" for name, sort in scope.variables.items() if sort == "Body"]
            if len(bodies) >= 2 and isinstance(premise, Form):
                prefix = " ".join(map(spell, rule.premises[:count]))
                action = f"(reached {quoted(rule.name)} {count} {bodies[0]} {bodies[1]})"
                yield f"(rule ({prefix}) ({action}) :ruleset probes :name {quoted(f'{rule.name} {count}')})"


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

    def subjects(self, with_joins: bool) -> set[Subject]:
        """No built-in rule looks at a fused body again in the same e-graph."""
        found: set[Subject] = {
            (self._value(*key),) for key, (name, _, _) in self._nodes.items() if with_joins or name != "Join"
        }
        bodies = defaultdict(list)
        for (_, body), eclass in self._rows("e.Loop"):
            bodies[eclass].append(body)
        for (first, second), _ in self._rows("e.Seq"):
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
        found = []
        for term in (term for term, eclass in nodes.items() if eclass == goal and term[0] != "Seq"):
            parts = list(subterms(term))
            rules = dict.fromkeys(min(authors[part], key=order.index) for part in parts if authors[part])
            vetoes = sorted(rule for part in parts for rule in authors["forbid", part])
            found.append(
                Alternative(term, tuple(rules), sum(penalties[p] for p in parts), "".join(vetoes[:1]))
            )
        return tuple(sorted(found, key=lambda option: (len(option.rules), repr(option))))

    def progress(self) -> tuple[Progress, ...]:
        reached = sorted(self._rows("reached"), key=lambda row: repr(row[0]))
        furthest: dict[tuple[str, Subject], int] = {}
        for (rule, count, x, y), _ in reached:
            furthest[rule, (x, y)] = max(count, furthest.get((rule, (x, y)), 0))
        return tuple(Progress(rule, count, bodies) for (rule, bodies), count in furthest.items())
