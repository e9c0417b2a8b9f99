"""`Pack`: a transposed copy of an operand, made just before the nest that reads it with a stride."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from eggfuse.cost import sizes
from eggfuse.cost.objectives import PredictedTime
from eggfuse.cost.target import Target
from eggfuse.model.plan import Change, Variant
from eggfuse.model.program import Program
from eggfuse.model.statement import Statement
from eggfuse.search.buffers import Offers
from eggfuse.search.names import LARGEST_FACT, BufferFacts
from eggfuse.search.terms import Alternative
from eggfuse.variants import packing


@dataclass
class _OperandFacts(BufferFacts):
    statement: Statement
    uses: float
    overwritten: bool

    def strided_uses(self) -> int:
        return int(min(self.uses, LARGEST_FACT))

    def read_only(self) -> bool:
        return not self.overwritten

    def obstacle(self) -> str:
        return f"the nest also writes {self.buffer.name}" if self.overwritten else ""


def _offered(
    offers: Offers, program: Program, nest: Sequence[Statement], user: Statement, target: Target
) -> Iterator[tuple[packing.Packing, Alternative]]:
    """The copies that the rules allow for the operands of a reduction."""
    if not (user.axes and sizes.reduces(user.shape)):
        return
    runs = math.prod(sizes.trips(user.shape.domain, target))
    for load, dimension in packing.strided_operands(user):
        if not any(s.may_not_return() for s in nest) and (step := packing.pack(user, load, dimension)):
            elements = math.prod(max(sizes.expected(extent, target), 1) for extent in step.new.buffer.extents)
            facts = _OperandFacts(
                load.buffer, user, runs / elements, packing.is_overwritten(program, nest, load.buffer)
            )
            if option := offers.best("Pack", facts, user.op, facts.obstacle):
                yield step, option


def pack(offers: Offers, variant: Variant, time: PredictedTime) -> Variant:
    """With each offered copy that pays. Device code cannot allocate any."""
    program = variant.program
    if program.device or not offers.wanted("Pack"):
        return variant
    statements: list[Statement] = []
    changes: list[Change] = []
    for _, group in groupby(program.statements, lambda statement: statement.top):
        nest = list(group)
        for position, user in enumerate(nest):
            if not (offered := dict(_offered(offers, program, nest, user, time.target))):
                continue
            cost, before = time.alone(packing.reading(user, list(offered)), ()), time.alone(user, ())
            for step, option in list(offered.items()):
                if not option.wish.insists and cost >= time.target.pack_gain * before:
                    offers.session.outbid(offered.pop(step), user.op, cost, time.target.pack_gain * before)
                    continue
                statements.append(step.copy)
                change = offers.taken(option, variant, step.old.buffer, [user])
                changes.append(change._replace(load=step.new))
            nest[position] = packing.reading(user, list(offered)) if offered else user
        statements += nest
    return variant.then(statements, changes) if changes else variant
