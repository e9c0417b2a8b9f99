"""`Private` and `Window`: smaller storage for temporaries, once the schedule is settled."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from eggfuse.analysis import lifetimes
from eggfuse.cost import sizes
from eggfuse.cost.target import Target
from eggfuse.model.affine import constant
from eggfuse.model.memory import Buffer
from eggfuse.model.plan import Fold
from eggfuse.model.program import Program
from eggfuse.model.schedule import Node, leaves
from eggfuse.search.session import Session

MOST_USES = 200  # of one buffer; the analysis compares every pair
WORTH_ALLOCATING = 64  # instances that share one allocation inside a parallel loop


@dataclass
class _FoldFacts:
    buffer: Buffer
    around: lifetimes.Enclosure
    target: Target | None  # None for cold code
    device: bool

    def fold(self, depth: int) -> Fold:
        """The part that one iteration of `depth` outer loops uses."""
        extents = tuple(filter(None, self.buffer.extents))
        return lifetimes.privatized(self.around.uses, max(0, min(depth, len(self.around.levels))), extents)

    @cached_property
    def deepest(self) -> Fold:
        return self.fold(self.private_depth())

    @cached_property
    def window(self) -> tuple[int, int] | None:
        """The dimension that the next loop slides along, and how many slices of it are live."""
        depth = self.private_depth()
        if not self.around.can_slide(depth):
            return None
        return lifetimes.window(self.around.uses, self.deepest)

    def private_depth(self) -> int:
        return lifetimes.private_depth(self.around.uses)

    def live_slices(self) -> int | None:
        return self.window[1] if self.window else None

    def affordable(self) -> bool:
        if self._fits_registers():
            return True
        if self.device:
            return False
        # Storage is hoisted out of serial loops, but each iteration of a parallel one allocates its own.
        levels = enumerate(self.around.levels[: self.deepest.depth])
        parallel = [depth for depth, loops in levels if any(loop.parallel for loop in loops)]
        if not parallel or self.target is None:
            return True
        return (
            max(_instances(use, parallel[-1] + 1, self.target) for use in self.around.uses)
            >= WORTH_ALLOCATING
        )

    def _fits_registers(self) -> bool:
        """It is a scalar, or it lives within one run of straight-line code."""
        if all(extent == constant(1) for extent in self.deepest.extents):
            return True
        innermost = all(len(use.path) == len(use.domain.headers) for use in self.around.uses)
        return innermost and self.deepest.depth == len(self.around.levels)


def _instances(use: lifetimes.Use, depth: int, target: Target) -> float:
    """In one iteration of the `depth` outermost loops."""
    return math.prod(sizes.spans(use.domain, use.path[:depth], target).values())


def _smallest(session: Session, facts: _FoldFacts) -> Fold | None:
    # A cell was a value in the input, and needs no rule to be one again.
    found = facts.deepest if facts.buffer.cell else None
    for option in session.storages(facts):
        match option.term:
            case ("Private", _, depth) if found is None:
                found = facts.fold(depth)._replace(rules=option.rules)
            case ("Window", _, slices) if facts.window and slices > 0:
                dimension, extents = facts.window[0], list(facts.deepest.extents)
                extents[dimension] = constant(slices)
                found = facts.deepest._replace(extents=tuple(extents), window=dimension, rules=option.rules)
    return found


def folds(
    session: Session, program: Program, nodes: Sequence[Node], target: Target | None
) -> Mapping[Buffer, Fold]:
    """For the temporaries that one of `nodes` has to itself. `target` is None for cold code."""
    placed = leaves(nodes)
    found = {}
    for buffer in dict.fromkeys([b for s in placed for b in s.buffers if b in program.temporaries]):
        accessors = program.accessors[buffer]
        if not all(statement in placed for statement in accessors):
            continue
        around = lifetimes.enclosure(buffer, accessors, placed)
        uses = around.uses if around.levels else ()
        passes_values = buffer.cell or {use.pattern.write for use in uses} == {False, True}
        if not (passes_values and 0 < len(uses) <= MOST_USES):
            continue
        fold = _smallest(session, _FoldFacts(buffer, around, target, program.device))
        if fold and (buffer.cell or fold.extents != buffer.extents):
            found[buffer] = fold
    return found
