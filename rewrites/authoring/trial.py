"""Trying rules on one program, so that the checker sees what they propose whether it is cheap or not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from eggfuse.analysis.effort import TooHard
from eggfuse.frontend.ir import Op
from eggfuse.frontend.parser import parse
from eggfuse.frontend.source import Source
from eggfuse.optimizer import prepare
from eggfuse.options import Options
from eggfuse.search.session import Session
from eggfuse.search.terms import Oracle, Saturation, Term
from eggfuse.steps import TimeLoops
from eggfuse.walk import Walk

SCHEDULES = 6  # that are checked for each region
FAVOUR = -90  # percent, on the cost of what a rule on trial makes


class Failure(NamedTuple):
    rule: str
    message: str  # completes "the rule ..."


class _WatchedSession(Session):
    def __init__(self, options: Options, favoured: Collection[str], progress: Counter[str]) -> None:
        plain = prepare(options)
        super().__init__(plain.ruleset, plain.target, options)
        self._favoured, self._progress = frozenset(favoured), progress

    def saturate(
        self, stage: str, root: Term, seed: str, oracle: Oracle, ops: Sequence[Op], *, probe: bool = False
    ) -> Saturation:
        saturation = super().saturate(stage, root, seed, oracle, ops, probe=True)
        for rule, passed, _ in saturation.progress:
            self._progress[rule] = max(self._progress[rule], passed)
        alternatives = [
            found if self._favoured.isdisjoint(found.rules) else found._replace(penalty=FAVOUR)
            for found in saturation.alternatives
        ]
        return saturation._replace(alternatives=tuple(alternatives))


class Trials:
    """Keeps count, over all programs, of how far each rule has come."""

    def __init__(self, options: Options, names: Collection[str]) -> None:
        self.options, self.names = options, names
        self.progress: Counter[str] = Counter()  # the most premises that held at once
        self.policies_used: set[str] = set()

    def failures(self, program: Source, favoured: Collection[str]) -> Iterator[Failure]:
        session = _WatchedSession(self.options, favoured, self.progress)
        walk = Walk(parse(program), session)
        time_loops = TimeLoops(walk.document, range(len(program.text)))
        for region in walk.regions():
            with suppress(TooHard):
                choices = list(islice(region.choices(SCHEDULES), SCHEDULES))
                self.policies_used.update(d.rule for choice in choices for d in choice.proof.policy_uses)
                time_loops.with_steps(region, choices[0])
            found = [
                Failure(rejection.rule, f"proposes a schedule that {rejection.violation.message}")
                for rejection in region.rejections
                if rejection.rule
            ]
            found += [Failure(rule, message) for rule, _, message in session.faults]
            yield from (failure for failure in found if failure.rule in self.names)
