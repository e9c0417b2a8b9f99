"""An account of each of the user's rules: where it was applied, and what stopped it everywhere else."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from eggfuse.frontend.ir import Op, ancestors
from eggfuse.frontend.source import Source
from eggfuse.listing import counted
from eggfuse.report import Note, Remark
from eggfuse.ruleset.loader import RuleSet
from eggfuse.ruleset.rule import Rule
from eggfuse.search.ledger import Ledger, standing

MOST_PLACES = 4  # that are shown for one outcome
_APPLIED, _MATCHES = "it is applied here", "it matches here"


def _times(count: int) -> str:
    return f"in {counted(count, 'place')}"


class Accounts:
    def __init__(self, ruleset: RuleSet, source: Source) -> None:
        self._rules = {n: rule for n, rule in ruleset.rules.items() if rule.premises and not rule.built_in}
        self._source = source
        # For each rule, where each outcome was. An outcome is how many premises held, and a sentence.
        self._places: dict[str, dict[tuple[int, str], dict[Op, None]]] = defaultdict(
            lambda: defaultdict(dict)
        )

    def __bool__(self) -> bool:
        return bool(self._rules)

    def record(self, ledger: Ledger, credits: Iterable[tuple[str, Sequence[Op]]]) -> None:
        """`credits` are those of the region's chosen plan."""
        own = [(name, ops) for name, ops in credits if name in self._rules]
        applied = {(name, op) for name, ops in own for op in ops}
        around = {(name, outer) for name, op in applied for outer in ancestors(op)}
        lost = {
            (v.rule, v.op): f"it is legal here, but {v.why}" for v in ledger.rulings if v.result == "outbid"
        }
        refused = {
            (v.rule, v.op): f"it is not legal here: {v.why}" for v in standing(ledger.rulings, void=True)
        }
        for name, (op, *_) in own:
            self._places[name][len(self._rules[name].premises) + 1, _APPLIED][op] = None
        for (name, op), passed in ledger.progress.items():
            if (rule := self._rules.get(name)) is None or (name, op) in applied:
                continue
            # A rule that is applied to a nest can match at one of its loops, and show at another.
            nearby = (name, op) in around or any((name, outer) in applied for outer in ancestors(op))
            if passed < len(rule.premises):
                outcome = f"it stops here at {rule.spelled(passed)}"
            elif rule.wish is None:
                outcome = _MATCHES
            elif (name, op) in refused and (name, op) not in lost:
                outcome = refused[name, op]
            elif nearby:
                continue
            else:
                outcome = lost.get(
                    (name, op), f"{_MATCHES}, but its term is not chosen, or an earlier rule makes it too"
                )
            self._places[name][passed, outcome][op] = None

    def remarks(self, active: RuleSet) -> Iterator[Remark]:
        """`active` has the rules that were not retired."""
        for name, rule in self._rules.items():
            outcomes = sorted(self._places[name].items(), key=lambda item: (-item[0][0], item[0][1]))
            notes = tuple(note for (_, outcome), ops in outcomes for note in self._notes(outcome, ops))
            summary, guard = self._summary(rule)
            retired = "" if name in active.rules else ", and was retired after a warning"
            place = rule.form.source.place(rule.form.offset)
            yield Remark("rule", place, f"`{name}` {summary}{retired}", (name,), guard=guard, notes=notes)

    def _summary(self, rule: Rule) -> tuple[str, str]:
        """With the premise that it never got past, if there is one."""
        places, whole = self._places[rule.name], len(rule.premises)
        furthest = max((passed for passed, _ in places), default=0)
        count = sum(len(ops) for (passed, _), ops in places.items() if passed == furthest)
        if furthest < whole:
            return f"matches nowhere: nothing gets past {rule.spelled(furthest)}", str(
                rule.premises[furthest]
            )
        if furthest > whole:
            return f"is applied {_times(count)}", ""
        return f"matches {_times(count)}{'' if rule.wish is None else ', and is applied nowhere'}", ""

    def _notes(self, outcome: str, ops: Iterable[Op]) -> Iterator[Note]:
        starts = sorted({op.start for op in ops})
        for position, start in enumerate(starts[:MOST_PLACES], 1):
            more = len(starts) - MOST_PLACES if position == MOST_PLACES else 0
            yield Note(self._source.place(start), outcome + f", and likewise {_times(more)}" * (more > 0))
