"""Saturating small e-graphs: one for each nest, pair of nests, loop, buffer or region.

Rules and facts take turns. Whenever the rules have made a new body, Python answers the facts about it, and
the rules run again. What egglog does depends only on the seed and on those answers, so a dialogue that was
held once is replayed from memory.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

from egglog.bindings import EGraph

from eggfuse.ruleset.loader import RuleSet, load
from eggfuse.ruleset.matches import Query, Rows
from eggfuse.ruleset.rule import STAGES, Rule
from eggfuse.ruleset.sexpr import Atom, Form
from eggfuse.ruleset.translate import program
from eggfuse.ruleset.typecheck import calls
from eggfuse.search.scratch import borrowed
from eggfuse.search.snapshot import Snapshot
from eggfuse.search.terms import SUBJECT_SORTS, Oracle, Outcome, Subject, Term, text

# The budget of one e-graph.
MOST_NODES = 2000
MOST_SUBJECTS = 300
MOST_STEPS = 40
MOST_MATCHES = 20_000  # of one rule in one step
MOST_SALVAGED = 12  # of the terms in an e-graph that ran out of budget, the smallest
MOST_DIALOGUES = 50_000


class _Question(NamedTuple):
    """A fact that some rule needs."""

    name: str
    method: str  # that answers it
    sorts: list[str]  # of its subject
    tails: frozenset[tuple[str, ...]] | None  # the only further arguments that a premise can match


def _literal_tails(uses: Iterable[Form], subjects: int) -> frozenset[tuple[str, ...]] | None:
    """The arguments after the subject, if they are all strings, as in `(allows x "shift")`."""
    tails = set()
    for use in uses:
        rest = use.arguments[subjects:]
        strings = [part.string for part in rest if isinstance(part, Atom) and part.string is not None]
        if len(strings) < len(rest):
            return None
        tails.add(tuple(strings))
    return frozenset(tails)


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
        self._questions = {stage: list(self._asked_in(rules)) for stage, rules in self._rules.items()}
        self._dialogues: dict[object, Outcome | tuple[Subject, ...]] = {}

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

    def _asked_in(self, rules: Iterable[Rule]) -> Iterator[_Question]:
        uses: dict[str, list[Form]] = defaultdict(list)
        for call in (call for rule in rules for premise in rule.premises for call in calls(premise)):
            uses[call.head].append(call)
        for name, own in sorted(uses.items()):
            signature = load().signatures.get(name)
            if signature and signature.kind != "constructor":
                sorts = [sort for sort in signature.parameters if sort in SUBJECT_SORTS]
                yield _Question(name, name.replace("-", "_"), sorts, _literal_tails(own, len(sorts)))

    def _answer(self, stage: str, subject: Subject, facts: object) -> str:
        """The rows that hold of `subject`, as egglog commands."""
        rows = []
        about = " ".join(map(text, subject))
        sorts = [self._signatures[term[0]].result for term in subject]
        for name, method, wanted, matched in self._questions[stage]:
            if wanted == sorts and hasattr(facts, method):
                value = getattr(facts, method)()
                if self._signatures[name].kind == "function":
                    rows += [] if value is None else [f"(set (e.{name} {about}) {text(value)})"]
                else:
                    tails = [()] * value if isinstance(value, bool) else value
                    tails = (tail for tail in tails if matched is None or tail in matched)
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
        """Run egglog itself, and record each turn under `key` extended by the answers so far."""
        own = [rule.name for rule in self._rules[stage] if not rule.built_in]
        asked: set[Subject] = set()
        matches: Counter[str] = Counter()
        runaway: str | None = None
        rules = partial(program, self._ruleset, self._rules[stage], probe)
        with borrowed((self._ruleset, stage, probe), rules) as scratch:
            graph = scratch.graph
            scratch.run(seed)
            changed = True
            for step in range(MOST_STEPS + 1):
                snapshot = Snapshot(graph, self._ruleset)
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
                    scratch.run(rows)
                elif not changed:
                    break
                if runaway := self._explosive(graph, own):
                    break
                report = scratch.step("rules")
                changed = report.updated
                if own:
                    matches.update(report.num_matches_per_rule)
            if probe and not runaway:
                runaway = self._explosive(graph, own)
            if probe and not runaway:
                scratch.step("probes")
                snapshot = Snapshot(graph, self._ruleset)
            alternatives = snapshot.alternatives(root)
            if runaway:
                alternatives = tuple(sorted(alternatives, key=lambda a: len(text(a.term)))[:MOST_SALVAGED])
            outcome = Outcome(alternatives, snapshot.progress(), runaway, snapshot.forbidden())
        self._dialogues[key] = outcome
        return outcome

    def _can_grow(self, name: str) -> bool:
        """Any other rule only adds rows about what is already there."""
        rule = self._ruleset.rules[name]
        made = [self._signatures[head].kind for head in rule.makes() if head in self._signatures]
        return "constructor" in made or rule.computes()

    def _explosive(self, graph: EGraph, own: list[str]) -> str | None:
        """A user's rule that could match too often in the next step."""
        tables = graph.freeze().functions if own else {}

        @cache
        def rows(name: str) -> Rows:
            return [(*row.inputs, row.output) for row in tables[f"e.{name}"].rows]

        return next((name for name in own if self._queries[name].exceeds(MOST_MATCHES, rows)), None)
