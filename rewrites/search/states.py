"""`Recycle` and `Borrow`: where the states of a time loop are kept, once the schedule is settled."""

from __future__ import annotations

from dataclasses import dataclass

from eggfuse.check import borrowing
from eggfuse.check.recycling import buffer_of, objection
from eggfuse.model.plan import Plan
from eggfuse.model.program import InitialCopy, Renewal
from eggfuse.model.schedule import loops_in
from eggfuse.ruleset.policies import Policies
from eggfuse.search.buffers import Offers
from eggfuse.search.names import BufferFacts


@dataclass
class _StateFacts(BufferFacts):
    plan: Plan
    renewal: Renewal
    policies: Policies

    def written_in_lanes(self) -> bool:
        in_lanes = {s for loop, _ in loops_in(self.plan.nodes) if loop.vector for s in loop.bands}
        accessors = self.plan.program.accessors[self.buffer]
        return all(s in in_lanes for s in accessors if any(a.write for a in s.accesses_to(self.buffer)))

    def may_overwrite(self) -> bool:
        return not self.obstacle()

    def obstacle(self) -> str:
        return objection(self.plan, self.renewal, self.policies)


@dataclass
class _StartFacts(BufferFacts):
    why_not: str

    def source_stays(self) -> bool:
        return not self.why_not

    def obstacle(self) -> str:
        return self.why_not


def borrowed(offers: Offers, plan: Plan) -> dict[InitialCopy, tuple[str, ...]]:
    """Each with its rules."""
    program, found = plan.program, {}
    for start in program.initial_copies if offers.wanted("Borrow") else ():
        if buffer := next((b for b in program.accessors if b.origin.value is start.target), None):
            facts = _StartFacts(buffer, borrowing.objection(plan, start))
            if option := offers.best("Borrow", facts, start.copy, facts.obstacle):
                found[start] = offers.taken(option, plan.variant, buffer, program.accessors[buffer]).rules
    return found


def recycled(offers: Offers, plan: Plan) -> dict[Renewal, tuple[str, ...]]:
    """Each with its rules."""
    program, found = plan.program, {}
    for renewal in program.renewals if offers.wanted("Recycle") else ():
        if buffer := buffer_of(program, renewal.new):
            facts = _StateFacts(buffer, plan, renewal, offers.session.policies)
            if option := offers.best("Recycle", facts, renewal.allocation, facts.obstacle):
                found[renewal] = offers.taken(option, plan.variant, buffer, program.accessors[buffer]).rules
    return found
