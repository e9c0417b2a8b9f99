"""`Pack` and `Panels`: a copy of an operand, made just before the nest that reads it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from eggfuse.analysis.dependences import Overlaps
from eggfuse.cost import sizes
from eggfuse.cost.objectives import PredictedTime
from eggfuse.cost.target import Target
from eggfuse.model.memory import Access, size_in_bytes
from eggfuse.model.plan import Change, Variant
from eggfuse.model.program import Program
from eggfuse.model.statement import Statement
from eggfuse.search.buffers import Offers
from eggfuse.search.names import LARGEST_FACT, BufferFacts
from eggfuse.search.terms import Alternative
from eggfuse.variants import packing
from eggfuse.variants.boxes import span_of


@dataclass
class _OperandFacts(BufferFacts):
    statement: Statement
    load: Access
    dimension: int | None  # that moves along the rows which the statement stores
    overwritten: bool
    target: Target

    def uses(self) -> int:
        trips = sizes.trips(self.statement.shape.domain, self.target)
        others = (count for k, count in enumerate(trips) if f"i{k}" not in self.load.pattern.variables)
        return int(min(math.prod(others), LARGEST_FACT))

    def strided_uses(self) -> int | None:
        return self.uses() if self.dimension not in (None, len(self.buffer.extents) - 1) else None

    def columns(self) -> int | None:
        span = (
            None
            if self.dimension is None
            else span_of(self.statement, self.load.pattern.index[self.dimension])
        )
        return span and span[1] - span[0] + 1

    def cache_percent(self) -> int:
        trips, used = sizes.trips(self.statement.shape.domain, self.target), self.load.pattern.variables
        again = next((k for k in range(len(trips)) if f"i{k}" not in used), len(trips))
        elements = math.prod(count for k, count in enumerate(trips) if k > again and f"i{k}" in used)
        size = elements * (size_in_bytes(self.buffer.element) or 0)
        return int(min(100 * size / self.target.cache_bytes[:2][-1], LARGEST_FACT))

    def element_lanes(self) -> int | None:
        width = size_in_bytes(self.buffer.element)
        return int(self.target.vector_bytes // width) if width and self.target.vectors else None

    def read_only(self) -> bool:
        return not self.overwritten

    def obstacle(self) -> str:
        return f"the nest also writes {self.buffer.name}" if self.overwritten else ""


def _operands(
    program: Program, nest: Sequence[Statement], user: Statement, target: Target
) -> list[_OperandFacts]:
    """Those of a statement that is sure to run once its nest has begun."""
    if not user.axes or user.parts[-1].added or any(s.may_not_return() for s in nest):
        return []
    return [
        _OperandFacts(
            load.buffer, user, load, dimension, packing.is_overwritten(program, nest, load.buffer), target
        )
        for load, dimension in packing.operands(user)
    ]


_Packed = tuple[list[Statement], dict[packing.Packing, Alternative]]  # statements that read these copies


def _in_panels(offers: Offers, operands: Sequence[_OperandFacts], overlaps: Overlaps) -> _Packed | None:
    for facts in operands:
        if option := offers.best("Panels", facts, facts.statement.op, facts.obstacle):
            if (
                option.term[2] > 1
                and facts.columns()
                and (found := packing.in_panels(facts.statement, facts.load, option.term[2], overlaps))
            ):
                return found[0], {found[1]: option}
            offers.session.refuse(option, facts.statement.op, "its columns cannot be cut into such panels")
    return None


def _transposed(
    offers: Offers, user: Statement, operands: Sequence[_OperandFacts], time: PredictedTime
) -> _Packed:
    offered = {}
    for facts in operands:
        if option := offers.best("Pack", facts, user.op, facts.obstacle):
            if step := packing.transposed(user, facts.load, facts.dimension):
                offered[step] = option
            else:
                offers.session.refuse(option, user.op, f"what it reads of {facts.buffer.name} is not a box")
    if offered:
        cost = time.alone(packing.reading(user, list(offered)), ())
        most = time.target.pack_gain * time.alone(user, ())
        for step in [step for step, option in offered.items() if cost >= most and not option.wish.insists]:
            offers.session.outbid(offered.pop(step), user.op, cost, most)
    return [packing.reading(user, list(offered)) if offered else user], offered


def pack(offers: Offers, variant: Variant, time: PredictedTime) -> Variant:
    """With each offered copy that pays. Device code cannot allocate any."""
    program = variant.program
    if program.device or not (offers.wanted("Pack") or offers.wanted("Panels")):
        return variant
    statements: list[Statement] = []
    changes: list[Change] = []
    overlaps, wishes = Overlaps(program), Offers(offers.session, wishes_only=True)
    wished = wishes.wanted("Pack") or wishes.wanted("Panels")
    for _, group in groupby(program.statements, lambda statement: statement.top):
        nest, readers = list(group), []
        for user in nest:
            reduces = bool(user.axes) and sizes.reduces(user.shape)
            asked = offers if reduces else wishes
            operands = _operands(program, nest, user, time.target) if reduces or wished else []
            panels = _in_panels(asked, operands, overlaps) if len(nest) == 1 else None
            pieces, copies = panels or _transposed(asked, user, operands, time)
            readers += pieces
            for step, option in copies.items():
                statements.append(
                    packing.kept_apart(step.copy) if option.wish.insists and not panels else step.copy
                )
                changes.append(offers.taken(option, variant, step.old.buffer, [user])._replace(load=step.new))
        statements += readers
    return variant.then(statements, changes) if changes else variant
