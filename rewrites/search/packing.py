"""`Pack`: a transposed copy of an operand, made just before the nest that reads it with a stride."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from eggfuse.analysis import packing
from eggfuse.cost import sizes
from eggfuse.cost.objectives import PredictedTime
from eggfuse.cost.target import Target
from eggfuse.model.plan import Packing, Variant
from eggfuse.model.program import Program
from eggfuse.model.statement import Statement
from eggfuse.search.session import Session
from eggfuse.search.terms import rules_for

WORTH_PACKING = 0.7  # what a statement may cost with transposed operands, as a share of what it did
MOST_USES = 10**9  # a fact has to fit an `i64`


@dataclass
class _OperandFacts:
    uses: float
    overwritten: bool

    def strided_uses(self) -> int:
        return int(min(self.uses, MOST_USES))

    def read_only(self) -> bool:
        return not self.overwritten


def _offered(
    session: Session, program: Program, nest: Sequence[Statement], user: Statement, target: Target
) -> Iterator[Packing]:
    """The copies that the rules allow for the operands of a reduction."""
    if not (user.axes and sizes.reduces(user.shape)):
        return
    runs = math.prod(sizes.trips(user.shape.domain, target))
    for load, dimension in packing.strided_operands(user):
        if memref := packing.whole_memref(user, load):
            elements = math.prod(max(sizes.expected(extent, target), 1) for extent in load.buffer.extents)
            facts = _OperandFacts(runs / elements, packing.is_overwritten(program, nest, load.buffer))
            if rules := rules_for("Pack", session.storages(facts)):
                yield packing.pack(user, load, dimension, memref)._replace(rules=rules)


def pack(session: Session, variant: Variant, time: PredictedTime) -> Variant:
    """With each offered copy that pays. Device code cannot allocate any."""
    program = variant.split
    if program.device:
        return variant
    statements: list[Statement] = []
    packings: list[Packing] = []
    for _, group in groupby(program.statements, lambda statement: statement.top):
        nest = list(group)
        for position, user in enumerate(nest):
            if offered := list(_offered(session, program, nest, user, time.target)):
                reader = packing.reading(user, offered)
                if time.alone(reader, ()) < WORTH_PACKING * time.alone(user, ()):
                    nest[position] = reader
                    statements += [step.copy for step in offered]
                    packings += offered
        statements += nest
    if not packings:
        return variant
    final = packing.renumbered(statements)
    program = replace(program, statements=list(final.values()))
    packings = [step._replace(copy=final[step.copy]) for step in packings]
    return replace(variant, split=program, program=program, packings=packings)
