"""A time loop may start from the source of a copy if nothing changes that source until the loop is over."""

from __future__ import annotations

from eggfuse.check.violation import Violation
from eggfuse.model.plan import Plan
from eggfuse.model.program import InitialCopy
from eggfuse.model.schedule import statements_of


def objection(plan: Plan, start: InitialCopy) -> str:
    """Empty if it is right to borrow."""
    lifted = plan.variant.lifted
    if lifted.assumptions.tests or start.loop not in plan.untouched or start not in lifted.initial_copies:
        return "the time loop does not stay as it is"
    copying = [statement for statement in lifted.statements if statement.top is start.copy]
    sources = {access.buffer for s in copying for access in s.accesses if not access.write}
    if any(buffer.origin.value is renewal.old for buffer in sources for renewal in plan.recycled):
        return f"{start.source.name} is the state of another time loop, which updates it in place"
    scheduled = [statement for node in plan.nodes for statement in statements_of(node)]
    for statements in (lifted.statements, scheduled):
        last = max(k for k, statement in enumerate(statements) if statement.top is start.loop)
        accesses = (access for s in statements[: last + 1] for access in s.accesses)
        for buffer in {access.buffer for access in accesses if access.write and access.op not in start.frees}:
            if any(b is buffer or lifted.assumptions.overlap(b, buffer) for b in sources):
                return f"{start.source.name} may change before the time loop is over"
    return ""


def check_borrowing(plan: Plan) -> None:
    for start, rules in plan.borrowed.items():
        if why := objection(plan, start):
            raise Violation(f"leaves out the copy to {start.target.name}, although {why}", start.copy, rules)
