"""Giving out memory, once the schedule says when each temporary is live."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

from eggfuse.model.memory import Buffer
from eggfuse.model.plan import Allocation, Plan
from eggfuse.search.buffers import Offers
from eggfuse.search.names import BufferFacts

RECENT = 16  # allocations of one type that a temporary may move into


@dataclass
class _TurnFacts(BufferFacts):
    vacancy: bool

    def follows_another(self) -> bool:
        return self.vacancy

    def obstacle(self) -> str:
        return "" if self.vacancy else "no other temporary of its type is done with by then"


def _evicted(plan: Plan, whole: list[Buffer]) -> set[Buffer]:
    """Live ranges of a split buffer take turns in its allocation. These are live while another has it."""
    program, split = plan.program, {buffer.first for buffer in whole}
    # One that others see afterwards has the allocation from its first use on.
    taken = {b: plan.lifetime(b)[0] for b in whole if b in split and b not in program.temporaries}
    busy: dict[Buffer, int] = {}
    evicted = set()
    for buffer in sorted((b for b in whole if (b.first or b) in split and b not in taken), key=plan.lifetime):
        home, (first, last) = buffer.first or buffer, plan.lifetime(buffer)
        if busy.get(home, -1) < first and last < taken.get(home, math.inf):
            busy[home] = last
        else:
            evicted.add(buffer)
    return evicted


def _sharers(plan: Plan, whole: list[Buffer], evicted: set[Buffer]) -> list[Buffer]:
    """Temporaries that could leave their allocation without any more code being rewritten."""
    program = plan.program
    split = {buffer.first for buffer in whole if buffer not in evicted}
    return [
        buffer
        for buffer in whole
        if buffer in program.temporaries and not (buffer.first or buffer in split or buffer in evicted)
        if not any(statement.top in plan.untouched for statement in program.accessors[buffer])
    ]


def allocations(offers: Offers, plan: Plan) -> list[Allocation]:
    """For the temporaries that cannot stay in the input's allocation, and those that `Share` one."""
    program = plan.program
    whole = [buffer for buffer in program.accessors if not buffer.cell and buffer not in plan.folds]
    evicted, sharing = _evicted(plan, whole), offers.wanted("Share") and not program.device
    freed = {origin: op.start for op, origin in program.frees.items()}
    movable = [b for b in whole if b in evicted] + (_sharers(plan, whole, evicted) if sharing else [])
    groups: list[list[Buffer]] = []
    credit: dict[Buffer, tuple[str, ...]] = {}
    alike: dict[Hashable, list[list[Buffer]]] = defaultdict(list)
    for buffer in sorted(movable, key=plan.lifetime):
        allocation, first = buffer.origin.allocation, program.accessors[buffer][0]
        recent = alike[buffer.element, buffer.extents, allocation and tuple(allocation.attributes.items())]
        done = [group for group in recent if plan.lifetime(group[-1])[1] < plan.lifetime(buffer)[0]]
        # Memory that the input has freed by now must not be kept until here.
        vacant = [group for group in done if freed.get(group[-1].origin, math.inf) > first.top.start]
        facts = _TurnFacts(buffer, bool(vacant))
        if sharing and recent and (option := offers.best("Share", facts, first.op, facts.obstacle)):
            credit[buffer] = offers.taken(option, plan.variant, buffer, [first]).rules
            (vacant or recent)[-1].append(buffer)
        else:
            groups.append([buffer])
            recent[:] = [*recent[1 - RECENT :], groups[-1]]
    return [
        Allocation(tuple(group), tuple([rule for buffer in group for rule in credit.get(buffer, ())]))
        for group in groups
        if len(group) > 1 or group[0] in evicted
    ]
