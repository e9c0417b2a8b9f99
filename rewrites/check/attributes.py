"""Attributes follow their declared policies.

What happened to each loop of the input is read off the finished tree, not taken from the rules. The
attributes of the new loops are a product of this check, so no rule can lose one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eggfuse.check.violation import Violation
from eggfuse.frontend.ir import Op
from eggfuse.model.bounds import same_header
from eggfuse.model.schedule import Band, Loop, Paths, Plan, chains, loops_in
from eggfuse.model.statement import Attributes, Axis
from eggfuse.ruleset.policies import Conflict, Policies


class Decision(NamedTuple):
    """A policy was applied to an attribute."""

    op: Op
    key: str
    transformation: str
    action: str
    rule: str


class AttributeCheck:
    def __init__(self, plan: Plan, policies: Policies) -> None:
        self.attributes: dict[Loop, Attributes] = {}  # of the first loop of each op that is printed
        self.decisions: dict[Decision, None] = {}
        self._policies = policies
        loops = [
            (loop, paths) for loop, paths in loops_in(plan.nodes) if any(a.header.pinned for a in loop.axes())
        ]
        self._copies = Counter(
            axis for loop, _ in loops if not _first_band(loop).point for axis in loop.axes()
        )
        for step in plan.variant.recomputations:
            for axis in step.producer.axes:
                self._apply("recompute", [axis.header.attributes], axis.op, step.rules)
        for loop, paths in loops:
            try:
                self.attributes[loop] = self._of(loop, paths)
            except Violation as violation:  # a rule that moved an outer loop can be what displaced this one
                outer = [
                    rule for other in dict(chains(plan.nodes))[next(iter(paths))] for rule in other.rules
                ]
                raise Violation(violation.message, violation.op, [*outer, *violation.rules]) from None
        for loop, _ in reversed(list(loops_in(plan.nodes))) if loops else ():
            self._merge(loop)

    def _apply(
        self, transformation: str, loops: Sequence[Attributes], op: Op, rules: Sequence[str]
    ) -> Attributes:
        try:
            result = self._policies.apply(transformation, loops)
        except Conflict as conflict:
            raise Violation(
                f"would {transformation} a loop against the policy for `{conflict.key}`", op, rules
            ) from None
        for key in sorted({key for attributes in loops for key, _ in attributes}):
            self.decisions[Decision(op, key, transformation, *self._policies.of(key, transformation))] = None
        return result

    def _undergone(self, loop: Loop, paths: Paths, axis: Axis) -> Iterator[str]:
        own = [path for s, path in paths.items() if s.axes[path[-1].axis] is axis]
        if any(
            sorted(band.axis for band in path[:-1] if band.places) != list(range(path[-1].axis))
            for path in own
        ):
            yield "interchange"
        if loop.peeled or _first_band(loop).strip:
            yield "tile"
        elif not same_header(paths):
            yield "shift"
        if loop.unrolled:
            yield "unroll"
        if self._copies[axis] > 1:
            yield "distribute"

    def _of(self, loop: Loop, paths: Paths) -> Attributes:
        axes, results = loop.axes(), []
        for axis in axes:
            header, attributes = axis.header, axis.header.attributes
            for transformation in self._undergone(loop, paths, axis):
                attributes = self._apply(transformation, [attributes], axis.op, loop.rules)
                if header.rigid:
                    raise Violation(
                        f"would {transformation} a loop that has to keep its form", axis.op, loop.rules
                    )
            if header.tied != axes[0].header.tied or (
                header.kind != loop.kind and (header.reduces or attributes)
            ):
                raise Violation("fuses loops of different forms", axis.op, loop.rules)
            results.append(attributes)
        return self._apply("fuse", results, axes[0].op, loop.rules) if len(results) > 1 else results[0]

    def _merge(self, loop: Loop) -> None:
        """Inner loops are done first, so the child has the attributes of all the dimensions after it."""
        axes, child = loop.axes(), loop.body[0]
        tied = axes[0].header.tied[1] > 0
        if not (loop.merged and isinstance(child, Loop)):
            if tied:
                raise Violation("parts the dimensions of a loop", axes[0].op, loop.rules)
        elif not tied:
            if any(axis.header.reduces for axis in axes + child.axes()):
                raise Violation("merges a parallel reduction with another loop", axes[0].op, loop.rules)
            both = [self.attributes.get(loop, ()), self.attributes.pop(child, ())]
            self.attributes[loop] = self._apply("merge", both, axes[0].op, loop.rules)
        else:
            self.attributes[loop] = self.attributes.pop(child)


def _first_band(loop: Loop) -> Band:
    return next(iter(loop.bands.values()))
