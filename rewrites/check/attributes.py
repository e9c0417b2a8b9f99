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
from eggfuse.model.bounds import hull, ranges, same_header
from eggfuse.model.inverse import counters
from eggfuse.model.schedule import Chain, Loop, Node, Path, Paths, chains, loops_in, path_of, statements_of
from eggfuse.model.statement import Attributes, Axis, Statement
from eggfuse.ruleset.policies import Conflict, Policies


class PolicyUse(NamedTuple):
    """A policy was applied to an attribute."""

    op: Op
    key: str
    transformation: str
    action: str
    rule: str


class AttributeCheck:
    def __init__(self, nodes: Sequence[Node], policies: Policies, around: Chain = ()) -> None:
        """`nodes` stand in the loops `around`."""
        self.attributes: dict[Loop, Attributes] = {}  # of the first loop of each op that is printed
        self.policy_uses: dict[PolicyUse, None] = {}
        self._policies = policies
        outer = {s: path_of(s, around) for node in nodes for s in statements_of(node)} if around else None
        loops = list(loops_in(nodes, outer))
        pinned = [
            (loop, paths)
            for loop, paths in loops
            if loop.annotations or any(axis.header.pinned for axis in loop.axes())
        ]
        self._copies = Counter(axis for loop, paths in pinned for axis in _begun(paths))
        for loop, paths in pinned:
            try:
                self.attributes[loop] = self._of(loop, paths)
            except Violation as violation:  # a rule that moved an outer loop can be what displaced this one
                chain = next(chain for _, chain in chains(nodes) if loop in chain)
                rules = [*rules_of(chain), *violation.rules]
                raise Violation(violation.message, violation.op, rules) from None
        if pinned:
            for loop, _ in reversed(loops):
                self._merge(loop)

    def recompute(self, producer: Statement, rules: Sequence[str]) -> None:
        """Its loops are gone."""
        for axis in producer.axes:
            self._apply("recompute", [axis.header.attributes], axis.op, rules)

    def _apply(
        self, transformation: str, loops: Sequence[Attributes], op: Op, rules: Sequence[str]
    ) -> Attributes:
        try:
            result = self._policies.apply(transformation, loops)
        except Conflict as conflict:
            message = f"would {transformation} a loop against the policy for `{conflict.key}`"
            raise Violation(message, op, rules) from None
        for key in sorted({key for attributes in loops for key, _ in attributes}):
            self.policy_uses[PolicyUse(op, key, transformation, *self._policies.of(key, transformation))] = (
                None
            )
        return result

    def _undergone(self, loop: Loop, paths: Paths, axis: Axis) -> Iterator[str]:
        own = [(s, path) for s, path in paths.items() if axis in (s.axes[k] for k in path[-1].axes)]
        if not all(_is_in_place(*member) for member in own):
            yield "interchange"
        if loop.peeled or not all(path[-1].whole for _, path in own) or hull(ranges(paths)) is None:
            yield "tile"
        elif not same_header(paths):
            yield "shift"
        if loop.unrolled or loop.vector:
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
            needs_its_kind = header.reduces or header.waits or attributes
            if header.tied != axes[0].header.tied or (needs_its_kind and header.kind != loop.kind):
                raise Violation("fuses loops of different forms", axis.op, loop.rules)
            results.append(attributes)
        fused = self._apply("fuse", results, axes[0].op, loop.rules) if len(results) > 1 else results[0]
        return self._annotated(loop, fused)

    def _annotated(self, loop: Loop, inherited: Attributes) -> Attributes:
        """A rule may add an attribute to a loop that is printed, but not replace one of the input's."""
        for key, value in loop.annotations:
            if loop.unrolled or loop.vector:
                raise Violation(f"sets `{key}` on a loop that is not printed", loop.axes()[0].op, loop.rules)
            if dict(inherited).get(key, value) != value:
                raise Violation(f"would replace the input's `{key}`", loop.axes()[0].op, loop.rules)
        return tuple(sorted({**dict(inherited), **dict(loop.annotations)}.items()))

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
            own = tuple(a for a in self.attributes.get(loop, ()) if a not in loop.annotations)
            merged = self._apply("merge", [own, self.attributes.pop(child, ())], axes[0].op, loop.rules)
            self.attributes[loop] = self._annotated(loop, merged)
        else:
            self.attributes[loop] = self._annotated(loop, self.attributes.pop(child))


def _is_in_place(statement: Statement, path: Path) -> bool:
    """Whether the indices that are known around the last loop are those that the input knew around it."""
    return counters(statement.shape.domain, path[:-1]).keys() == {f"i{k}" for k in range(path[-1].axes[0])}


def _begun(paths: Paths) -> set[Axis]:
    """The input's loops of which the last of `paths` is the outermost part."""
    return {
        statement.axes[k]
        for statement, path in paths.items()
        for k in path[-1].axes
        if not any(k in band.axes for band in path[:-1])
    }
