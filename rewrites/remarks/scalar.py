"""The loops that have the vector mark, and stay scalar all the same."""

from __future__ import annotations

from collections.abc import Iterator

from eggfuse.region import Choice
from eggfuse.remarks.reason import Reason, Reporter
from eggfuse.report import Remark


def scalar_loops(reporter: Reporter, choice: Choice) -> Iterator[Remark]:
    for op, clause in choice.emitted.scalar.items() if choice.emitted else ():
        rules = (refusal.rule for refusal in choice.refusals if refusal.op is op and clause in refusal.why)
        reason = Reason("scalar", clause, rules=tuple(rules))
        yield reason.remark(reporter.place(op), "this loop has the vector mark, but stays scalar")
