"""`Steps`: several steps of a time loop in one iteration, if they then share one sweep over their data.

The steps are written out in a copy of the file. There they are a region, and go through every stage.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from eggfuse.cost.sizes import expected
from eggfuse.emit.document import Document, Edit, lies_within
from eggfuse.emit.names import Names, names_in
from eggfuse.emit.region import count_loops
from eggfuse.emit.unrolling import MOST_STEPS, TimeLoop
from eggfuse.frontend.ir import Block, Op, Value
from eggfuse.frontend.parser import parse
from eggfuse.frontend.source import Source
from eggfuse.lift.regions import has_loops
from eggfuse.model.memory import size_in_bytes
from eggfuse.region import Choice, Region, Steps
from eggfuse.ruleset.schedules import SAVED
from eggfuse.walk import Walk

GAIN = 0.9  # of the time for the same steps one by one
NEARLY_ALL = 0.9  # of a region's time


def _costs(region: Region, choice: Choice) -> list[float]:
    return [region.cost(choice.analysis, [node]).total for node in choice.proof.plan.nodes]


def _is_one_sweep(costs: list[float]) -> bool:
    return max(costs) >= NEARLY_ALL * sum(costs)


@dataclass
class _StepFacts:
    loop: TimeLoop
    region: Region
    choice: Choice

    def time_steps(self) -> int:
        return int(self.region.base.target.dynamic_extent) if self.loop.trips is None else self.loop.trips

    def state_bytes(self) -> int:
        base, passed = self.region.base, {self.loop.passed[memref] for memref in self.loop.renewed}
        sizes = [
            math.prod(expected(e, base.target) for e in buffer.extents) * (size_in_bytes(buffer.element) or 0)
            for buffer in base.program.accessors
            if buffer.origin.value in passed
        ]
        return min(int(sum(sizes)), 1 << 62)

    def step_statements(self) -> int:
        return sum(bool(statement.axes) for statement in self.choice.proof.plan.program.statements)

    def one_sweep(self) -> bool:
        return _is_one_sweep(_costs(self.region, self.choice))

    def for_cpu(self) -> bool:
        target = self.region.base.target
        return target.vectors and not (target.gpu or self.region.base.program.device)


class _Copy:
    """The file with `count` steps written out in the body of one loop."""

    def __init__(self, loop: TimeLoop, region: Region, document: Document, span: range, count: int) -> None:
        self._loop, self._document, module = loop, document, document.module
        body, text = loop.body, module.source.text
        names = Names(document.visible_names(body), document.function_names(body), ())
        new = f"\n{document.indent(body.ops[0])}".join(loop.unrolled(module, names, count))
        self._start, self._end = body.ops[0].start, body.ops[-1].end
        source = Source(module.source.name, text[: self._start] + new + text[self._end :])
        copy = parse(source, span.start, span.stop + len(source.text) - len(text))
        self.session = region.base.session.fork()
        self.session.watching = self.session.listing_facts = False
        self.walk = Walk(copy, self.session)
        (self.body,) = next(op for op in copy.walk() if op.start == loop.op.start).blocks()
        self.walk.document.function_names(self.body).update(document.function_names(body))
        self.walk.document.visible_names(self.body)[0].update(*document.visible_names(loop.op.parent))
        self.loops = count_loops(self.body.ops) - count_loops(body.ops)  # gained

    def optimize(self, block: Block) -> list[float]:
        """The costs of the nests of all its regions."""
        costs: list[float] = []
        for region, choice in self.walk.decisions(lambda _: None, block):
            costs += _costs(region, choice)
            if choice.emitted:
                self.walk.document.apply(choice.emitted.edit, region.base.program.ops[0].parent)
                self.loops -= choice.emitted.loops_saved
        return costs

    def edit(self) -> Edit | None:
        """Of the file itself. None if it needs a value that is no longer there."""
        loop, document, copy = self._loop, self._document, self.walk.document
        text = copy.render(self.body.ops[0].start, self.body.ops[-1].end).replace("\r\n", "\n")
        added = [value for values in copy.added.values() for value in values]
        outer = [document.value_named(value.name, loop.op.parent) for value in added if self._is_outer(value)]
        if not all(value and not document.has_dropped(value) for value in outer):
            return None
        uses = dict.fromkeys([*loop.op.operands[:2], *filter(None, outer)])
        visible = document.visible_names(loop.op.parent)
        names = frozenset(name for name in names_in(text) if not any(name in known for known in visible))
        return Edit(self._start, self._end, text, names, tuple(uses))

    def _is_outer(self, value: Value) -> bool:
        op: Op | None = value.owner.parent if isinstance(value.owner, Block) else value.owner
        return op is None or not (op is self.body.parent or lies_within(op, self.body.ops))


def _fused(copy: _Copy, most: float) -> tuple[Edit, float] | None:
    """If the steps become one nest, and cost no more than that."""
    together, remainder = copy.body.ops[-2].blocks()
    copy.session.brief = True
    costs = copy.optimize(together)
    if not (costs and _is_one_sweep(costs) and sum(costs) <= most):
        return None
    copy.session.brief = False
    copy.optimize(remainder)
    edit = None if copy.walk.given_up else copy.edit()
    return (edit, sum(costs)) if edit else None


def with_steps(region: Region, choice: Choice, document: Document, span: range) -> Choice:
    """`choice`, with the steps that a rule or a saved schedule asks for, if the region is one such step.

    `span` is the part of the file that `document` has.
    """
    program, session = region.base.program, region.base.session
    body = program.ops[0].parent
    loop = TimeLoop.around(body)
    if not loop or len(program.ops) < len(body.ops) - 1 or has_loops(program.opaque):
        return choice
    facts = _StepFacts(loop, region, choice)
    if choice.replayed:
        wanted: list[tuple[int, tuple[str, ...], bool]] = [(choice.saved_steps, (SAVED,), True)]
    else:
        # A user's schedule for one step is not traded for one that we find for several.
        ours = session.are_built_in(rule for rule, _ in choice.credits(region))
        offers = [a for a in session.versions(facts) if a.term[0] == "Steps"]
        wanted = [
            (a.term[2], a.rules, a.wish.insists) for a in offers if ours or not session.are_built_in(a.rules)
        ]
    if not (wanted := [each for each in wanted if 1 < each[0] <= MOST_STEPS]):
        return choice
    # A try is a search, so there is only one: for a wish, or else for the fewest sweeps.
    trips = facts.time_steps()
    count, rules, insists = min(wanted, key=lambda w: (not w[2], sum(divmod(trips, w[0])), w[0]))
    copy = _Copy(loop, region, document, span, count)
    fused = _fused(copy, math.inf if insists else GAIN * count * sum(_costs(region, choice)))
    return choice._replace(steps=fused and Steps(count, rules, fused[0], fused[1] / count, copy.loops))
