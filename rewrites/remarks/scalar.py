"""The loops that have the vector mark, and stay scalar all the same."""

from __future__ import annotations

from collections.abc import Iterator

from eggfuse.model.schedule import loops_in
from eggfuse.region import Choice
from eggfuse.remarks.reason import Reason, Setting
from eggfuse.report import Remark


def scalar_loops(setting: Setting, choice: Choice) -> Iterator[Remark]:
    for op, clause in choice.emitted.scalar.items() if choice.emitted else ():
        loops = (loop for loop, _ in loops_in(choice.proof.plan.nodes) if loop.vector)
        rules = {rule for loop in loops if loop.axes()[0].op is op for rule in loop.lineage}
        reason = Reason("scalar", clause, rules=tuple(sorted(rules)))
        yield reason.remark(setting.place(op), "this loop has the vector mark, but stays scalar")
