"""Saturating small e-graphs: one for each nest, pair of nests, loop, buffer or region.

Rules and facts take turns. Whenever a rule asks about a new subject, Python answers the facts about it, and
the rules run again. What egglog does depends only on the seed and on those answers, so a dialogue that was
held once is replayed from memory.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache, partial

from egglog.bindings import EGraph

from eggfuse.ruleset.clauses import Clauses
from eggfuse.ruleset.loader import RuleSet
from eggfuse.ruleset.matches import Query, Rows
from eggfuse.ruleset.translate import program
from eggfuse.search.questions import Answers, Questions
from eggfuse.search.scratch import Scratch, borrowed
from eggfuse.search.snapshot import Snapshot
from eggfuse.search.terms import Oracle, Saturation, Subject, Term, text

# The budget of one e-graph.
MOST_NODES = 2000
MOST_SUBJECTS = 300
MOST_STEPS = 40
MOST_MATCHES = 20_000  # of one rule in one step
MOST_SALVAGED = 12  # of the terms in an e-graph that ran out of budget, the smallest
MOST_DIALOGUES = 10_000


@lru_cache(96)
def engine(ruleset: RuleSet, stage: str) -> Engine:
    return Engine(ruleset, stage)


class Engine:
    """The rules of one stage."""

    def __init__(self, ruleset: RuleSet, stage: str) -> None:
        self._ruleset, self._signatures = ruleset, ruleset.signatures
        rules = [rule for rule in ruleset.rules.values() if stage in rule.stages]
        self._rules = [Clauses(rule, ruleset.signatures, number) for number, rule in enumerate(rules)]
        clauses = [clause for rule in self._rules for clause in rule.clauses]
        self._own = [rule.name for rule in rules if not rule.built_in]
        self._queries = [(c.rule, c.phase, Query(c.premises)) for c in clauses if c.rule in self._own]
        phases = dict.fromkeys(c.phase for c in clauses if c.phase not in ("rules", "demands", "probes"))
        self._negations = sorted(phases, key=lambda phase: phase != "absences")
        self._asked = {name for rule in rules for name in rule.asks()}
        self._questions = cache(
            lambda probe: Questions((c for c in clauses if probe or c.phase != "probes"), ruleset.signatures)
        )
        given = {"serial", "parallel", *(row.head for row in ruleset.rows)}
        self._constant = {f"e.{name}" for name in given.difference(*(rule.makes() for rule in rules))}
        self._dialogues: dict[object, Saturation | tuple[Subject, ...]] = {}

    def saturate(
        self, root: Term, seed: str, given: Iterable[Term], oracle: Oracle, *, probe: bool = False
    ) -> Saturation:
        """The e-nodes that are equal to `root`. With `probe`, also how far each rule got.

        `seed` has commands to start with, and `given` has rows, of which a rule may ask for none.
        """
        if not self._rules:
            return Saturation(())
        seed += "".join([text(row) for row in given if row[0] in self._asked])
        answers = Answers(self._questions(probe), oracle)
        start: object = (probe, root, seed)
        key = start
        while (step := self._dialogues.get(key)) is not None:
            if isinstance(step, Saturation):
                return step
            key = (key, answers.about(step))
        if len(self._dialogues) > MOST_DIALOGUES:
            self._dialogues.clear()
        rules = partial(program, self._ruleset, self._rules, probe)
        with borrowed((self, probe), rules, self._constant) as scratch:
            scratch.run(seed + text(root))
            return self._converse(scratch, probe, root, start, answers)

    def _converse(
        self,
        scratch: Scratch,
        probe: bool,
        root: Term,
        key: object,
        answers: Answers,
    ) -> Saturation:
        """Run egglog itself, and record each turn under `key` extended by the answers so far."""
        graph, asked, matches = scratch.graph, set[Subject](), Counter[str]()
        steps, changed = MOST_STEPS * (1 + len(self._negations)), True
        for step in range(steps + 1):
            if not (runaway := self._explosive(graph, "demands")):
                changed |= scratch.step("demands").updated
            snapshot = Snapshot(graph, self._ruleset)
            found = snapshot.subjects(MOST_SUBJECTS if step < steps and snapshot.size <= MOST_NODES else 0)
            if runaway or found is None:
                growing = filter(self._can_grow, self._own)
                runaway = runaway or max(growing, key=matches.__getitem__, default=None)
                break
            if subjects := tuple(sorted(found - asked, key=repr)):
                asked.update(subjects)
                self._dialogues[key] = subjects
                key = (key, rows := answers.about(subjects))
                scratch.run(self._questions(probe).commands(rows))
            elif not changed and not any(scratch.step(phase).updated for phase in self._negations):
                break
            if runaway := self._explosive(graph, "rules"):
                break
            report = scratch.step("rules")
            changed = report.updated
            for clause, count in report.num_matches_per_rule.items() if self._own else ():
                matches[clause.partition(" ")[0]] += count
        if probe and not (runaway := runaway or self._explosive(graph, "probes")):
            scratch.step("probes")
            snapshot = Snapshot(graph, self._ruleset)
        alternatives = snapshot.alternatives(root)
        if runaway:
            alternatives = tuple(sorted(alternatives, key=lambda a: len(text(a.term)))[:MOST_SALVAGED])
        saturation = Saturation(alternatives, snapshot.progress(), runaway, snapshot.forbidden())
        self._dialogues[key] = saturation
        return saturation

    def _can_grow(self, name: str) -> bool:
        """Any other rule only adds rows about what is already there."""
        rule = self._ruleset.rules[name]
        made = [self._signatures[head].kind for head in rule.makes() if head in self._signatures]
        return "constructor" in made or rule.computes()

    def _explosive(self, graph: EGraph, phase: str) -> str | None:
        """A user's rule that could match too often in the next step."""
        queries = [(rule, query) for rule, own, query in self._queries if own == phase]
        tables = graph.freeze().functions if queries else {}

        @cache
        def rows(name: str) -> Rows:
            return [(*row.inputs, row.output) for row in tables[f"e.{name}"].rows]

        return next((rule for rule, query in queries if query.exceeds(MOST_MATCHES, rows)), None)
