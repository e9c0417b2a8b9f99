"""When two schedules really differ: by the loops around the statements that take the time."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from eggfuse.cost.sizes import trips
from eggfuse.frontend.ir import Op
from eggfuse.model.plan import Plan
from eggfuse.model.schedule import Loop, Node, loops_in
from eggfuse.model.statement import Statement
from eggfuse.search.analysis import Analysis

HOT, NOTICEABLE = 0.04, 0.005  # of the work of a region's heaviest nest


class Nests:
    """Names each statement by a loop of the input, which stays the same however the region is lifted."""

    def __init__(self, base: Analysis) -> None:
        statements = [statement for statement in base.program.statements if statement.axes]
        innermost: dict[Op, set[Op]] = defaultdict(set)
        enclosing = {axis.op for s in statements for axis in s.axes if axis.op is not s.axes[-1].op}
        for statement in statements:
            if (last := statement.axes[-1].op) not in enclosing:
                for axis in statement.axes:
                    innermost[axis.op].add(last)
        self._shared = {op for op, loops in innermost.items() if len(loops) > 1}
        work: dict[Op, float] = defaultdict(float)
        for statement in statements:
            steps = len(statement.accesses) + sum(work.times for work in statement.shape.work)
            work[statement.axes[-1].op] += steps * math.prod(trips(statement.shape.domain, base.time.target))
        heaviest = max(work.values())
        self._shares = {op: amount / heaviest for op, amount in work.items()} if base.hot and heaviest else {}

    def of(self, statement: Statement) -> Op:
        """The outermost loop around it that does not also hold other nests."""
        ops = [axis.op for axis in statement.axes]
        return next((op for op in ops if op not in self._shared), ops[-1]) if ops else statement.top

    def share(self, statement: Statement) -> float:
        """Of the heaviest nest's work. Where time does not matter, all nests count alike."""
        return self._shares.get(statement.axes[-1].op, 1) if statement.axes else 0

    def is_hot(self, statement: Statement) -> bool:
        return self.share(statement) >= HOT


class Fingerprint(NamedTuple):
    """Neither counts tiny loops, the order of siblings, shifts, storage or runtime checks."""

    outline: Hashable  # the tree of hot loops: their axes and strips, and whether work is repeated
    placement: Hashable  # the same for all noticeable nests, with where each runs and what is peeled


def originals(plan: Plan) -> dict[int, Statement]:
    """By the first half of a part's key."""
    return {statement.order: statement for statement in plan.variant.lifted.statements}


def fingerprint(plan: Plan, nests: Nests) -> Fingerprint:
    original = originals(plan)

    def bag(items: Iterable[Hashable]) -> Hashable:
        return frozenset(Counter(items).items())

    def described(nodes: Sequence[Node], least: float, detailed: bool) -> Hashable:
        def parts(statement: Statement) -> set[tuple[Op, Hashable]]:
            sources = [(original[part.key[0]], part.key[1]) for part in statement.parts]
            return {(nests.of(source), at) for source, at in sources if nests.share(source) >= least}

        own = {part for node in nodes if isinstance(node, Statement) for part in parts(node)}
        copies = Counter(nest for nest, _ in own)
        loops = []
        for loop in nodes:
            if isinstance(loop, Loop) and (inner := described(loop.body, least, detailed)):
                bands = frozenset((b.axes, b.unit, b.radix) for s, b in loop.bands.items() if parts(s))
                loops.append((bands, loop.unrolled, detailed and loop.peeled, inner))
        code = bag(copies.elements()) if detailed else max(copies.values(), default=0)
        return (code, bag(loops)) if own or loops else None

    return Fingerprint(described(plan.nodes, HOT, False), described(plan.nodes, NOTICEABLE, True))


def shaping_rules(plan: Plan, nests: Nests) -> list[str]:
    """Those without which the hot loops would look different. The least used come first, and change least."""
    rules = Counter(
        rule for loop, _ in loops_in(plan.nodes) if any(map(nests.is_hot, loop.bands)) for rule in loop.rules
    )
    for change in plan.variant.changes:
        if change.term[0] != "Split" and any(map(nests.is_hot, change.statements)):
            rules.update(change.rules)
    return sorted(rules, key=rules.__getitem__)
