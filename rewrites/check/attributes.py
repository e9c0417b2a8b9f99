"""Attributes follow their declared policies.

What happened to each loop of the input is read off the finished tree, not taken from the rules. The
attributes of the new loops are a product of this check, so no rule can lose one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eggfuse.check.violation import Violation, rules_of
from eggfuse.frontend.ir import Op
from eggfuse.model.bounds import same_header
from eggfuse.model.plan import Plan
from eggfuse.model.schedule import Band, Loop, Path, Paths, chains, loops_in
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
        loops = list(loops_in(plan.nodes))
        pinned = [(loop, paths) for loop, paths in loops if any(axis.header.pinned for axis in loop.axes())]
        self._copies = Counter(
            axis for loop, _ in pinned if not _first_band(loop).point for axis in loop.axes()
        )
        for step in plan.variant.recomputations:
            for axis in step.producer.axes:
                self._apply("recompute", [axis.header.attributes], axis.op, step.rules)
        for loop, paths in pinned:
            try:
                self.attributes[loop] = self._of(loop, paths)
            except Violation as violation:  # a rule that moved an outer loop can be what displaced this one
                around = dict(chains(plan.nodes))[next(iter(paths))]
                rules = [*rules_of(around), *violation.rules]
                raise Violation(violation.message, violation.op, rules) from None
        if pinned:
            for loop, _ in reversed(loops):
                self._merge(loop)

    def _apply(
        self, transformation: str, loops: Sequence[Attributes], op: Op, rules: Sequence[str]
    ) -> Attributes:
        try:
            result = self._policies.apply(transformation, loops)
        except Conflict as conflict:
            message = f"would {transformation} a loop against the policy for `{conflict.key}`"
            raise Violation(message, op, rules) from None
        for key in sorted({key for attributes in loops for key, _ in attributes}):
            self.decisions[Decision(op, key, transformation, *self._policies.of(key, transformation))] = None
        return result

    def _undergone(self, loop: Loop, paths: Paths, axis: Axis) -> Iterator[str]:
        own = [path for s, path in paths.items() if s.axes[path[-1].axis] is axis]
        if not all(map(_is_in_place, own)):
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
                    message = f"would {transformation} a loop that has to keep its form"
                    raise Violation(message, axis.op, loop.rules)
            needs_its_kind = header.reduces or attributes
            if header.tied != axes[0].header.tied or (needs_its_kind and header.kind != loop.kind):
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


def _is_in_place(path: Path) -> bool:
    """Whether the loops around the last one are those that the input had around it."""
    return sorted(band.axis for band in path[:-1] if band.places) == list(range(path[-1].axis))


def _first_band(loop: Loop) -> Band:
    return next(iter(loop.bands.values()))
