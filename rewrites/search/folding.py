"""`Private` and `Window`: smaller storage for temporaries, once the schedule is settled."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from eggfuse.analysis import lifetimes
from eggfuse.cost import sizes
from eggfuse.cost.target import Target
from eggfuse.frontend.ir import Op
from eggfuse.model.affine import constant
from eggfuse.model.memory import Buffer
from eggfuse.model.plan import Fold
from eggfuse.model.program import Program
from eggfuse.model.schedule import Node, leaves
from eggfuse.ruleset.signature import Wish
from eggfuse.search.buffers import Offers, place_of
from eggfuse.search.names import BufferFacts
from eggfuse.search.terms import Term

MOST_USES = 200  # of one buffer; the analysis compares every pair
WORTH_ALLOCATING = 64  # instances that share one allocation inside a parallel loop


@dataclass
class _FoldFacts(BufferFacts):
    around: lifetimes.Enclosure
    target: Target | None  # None for cold code
    device: bool

    def fold(self, depth: int) -> Fold:
        """The part that one iteration of `depth` outer loops uses."""
        extents = tuple(filter(None, self.buffer.extents))
        return lifetimes.privatized(
            self.around.uses, self.around.sample, max(0, min(depth, len(self.around.levels))), extents
        )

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


def _obstacle(facts: _FoldFacts, term: Term) -> str:
    if term[0] == "Private":
        return "" if term[2] <= facts.private_depth() else "iterations of those loops share its elements"
    return "" if facts.window and term[2] >= facts.window[1] else "more of it is live at once"


def _smallest(offers: Offers, facts: _FoldFacts, op: Op) -> Fold | None:
    """A window is smaller than any private part, but a wish goes first."""
    options = offers.all(facts, "Window", "Private")
    for option in sorted(options, key=lambda option: (not option.wish.insists, option.term[0] != "Window")):
        kind, _, number = option.term
        if option.wish is not Wish.UNION and (why := _obstacle(facts, option.term)):
            offers.session.refuse(option, op, why)
        elif kind == "Window" and facts.window and number > 0:
            offers.session.grant(option, op)
            dimension, extents = facts.window[0], list(facts.deepest.extents)
            extents[dimension] = constant(number)
            return facts.deepest._replace(extents=tuple(extents), window=dimension, rules=option.rules)
        elif kind == "Private" and (option.wish.insists or not facts.buffer.cell):
            offers.session.grant(option, op)
            return facts.fold(number)._replace(rules=option.rules)
    # A cell was a value in the input, and needs no rule to be one again.
    return facts.deepest if facts.buffer.cell and not offers.wishes_only else None


def folds(
    offers: Offers, program: Program, nodes: Sequence[Node], target: Target | None
) -> dict[Buffer, Fold]:
    """For the temporaries that one of `nodes` has to itself. `target` is None for cold code."""
    placed, device = leaves(nodes), program.device or offers.session.target.gpu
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
        fold = _smallest(
            offers, _FoldFacts(buffer, around, target, device), place_of(buffer, accessors[0].op)
        )
        if fold and (buffer.cell or fold.extents != buffer.extents):
            found[buffer] = fold
    return found
