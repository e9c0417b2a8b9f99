"""`Steps`: several steps of a time loop in one iteration, if they then share one sweep over their data.

The steps are written out in a copy of the file. There they are a region, and go through every stage.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import zip_longest

from eggfuse.cost.sizes import expected
from eggfuse.emit.document import Document, Edit, lies_within
from eggfuse.emit.names import Names, names_in
from eggfuse.emit.region import count_loops
from eggfuse.emit.unrolling import MOST_STEPS, TimeLoop
from eggfuse.frontend.ir import Block, Module, Op, Value
from eggfuse.frontend.parser import parse
from eggfuse.frontend.source import Source
from eggfuse.lift.regions import has_loops
from eggfuse.model.memory import size_in_bytes
from eggfuse.region import Choice, FusedSteps, Region
from eggfuse.ruleset.loader import RuleSet
from eggfuse.ruleset.schedules import SAVED
from eggfuse.search.session import Session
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


def _later_loops(module: Module, first: TimeLoop) -> list[TimeLoop]:
    """The time loops after it that hold no other."""
    blocks = (block for op in module.walk() if op.start >= first.op.end for block in op.blocks() if block.ops)
    loops = sorted(filter(None, map(TimeLoop.around, blocks)), key=lambda loop: loop.op.start)
    return [a for a, b in zip_longest(loops, loops[1:]) if not b or b.op.start >= a.op.end]


class _Copy:
    """The file with `count` steps written out in the body of one time loop, and in the later ones."""

    def __init__(
        self, first: TimeLoop, session: Session, document: Document, span: range, count: int
    ) -> None:
        module, text = document.module, document.module.source.text
        pieces, done, growth = [], 0, 0
        self._unrolled: dict[Op, tuple[int, set[str]]] = {}  # where each starts here, and its new names
        for loop in (first, *_later_loops(module, first)):
            body = loop.body
            names = Names(document.visible_names(body), document.function_names(body), ())
            new = f"\n{document.indent(body.ops[0])}".join(loop.unrolled(module, names, count))
            self._unrolled[loop.op] = loop.op.start + growth, names.created
            pieces += [text[done : body.ops[0].start], new]
            done = body.ops[-1].end
            growth += len(new) - (done - body.ops[0].start)
        copy = parse(
            Source(module.source.name, "".join([*pieces, text[done:]])), span.start, span.stop + growth
        )
        self._document, self._ops = document, {op.start: op for op in copy.walk() if op.regions}
        self.session = session.fork()
        self.session.watching = self.session.listing_facts = False
        self.walk = Walk(copy, self.session)

    def body_of(self, loop: TimeLoop) -> Block | None:
        """None if it is not written out here, or if an edit has since taken one of its new names."""
        if loop.op not in self._unrolled:
            return None
        start, names = self._unrolled[loop.op]
        free = all(map(names.isdisjoint, self._document.visible_names(loop.op.parent)))
        return next(iter(self._ops[start].blocks())) if free else None


class _Unrolled:
    """One loop of a copy."""

    def __init__(self, loop: TimeLoop, document: Document, copy: _Copy, body: Block) -> None:
        self._loop, self._document, self._walk, self._body = loop, document, copy.walk, body
        self._session = copy.session
        copy.walk.document.function_names(body).update(document.function_names(loop.body))
        copy.walk.document.visible_names(body)[0].update(*document.visible_names(loop.op.parent))
        self.loops = count_loops(body.ops) - count_loops(loop.body.ops)  # gained

    def fused(self, most: float) -> tuple[Edit, float] | None:
        """If the steps become one nest, and cost no more than that."""
        together, remainder = self._body.ops[-2].blocks()
        self._walk.given_up.clear()
        self._session.brief = True
        costs = self._optimize(together)
        if not (costs and _is_one_sweep(costs) and sum(costs) <= most):
            return None
        self._session.brief = False
        self._optimize(remainder)
        edit = None if self._walk.given_up else self._edit()
        return (edit, sum(costs)) if edit else None

    def _optimize(self, block: Block) -> list[float]:
        """The costs of the nests of all its regions."""
        costs: list[float] = []
        for region, choice in self._walk.decisions(lambda _: None, block):
            costs += _costs(region, choice)
            if choice.emitted:
                self._walk.document.apply(choice.emitted.edit, region.base.program.ops[0].parent)
                self.loops -= choice.emitted.loops_saved
        return costs

    def _edit(self) -> Edit | None:
        """Of the file itself. None if it needs a value that is no longer there."""
        loop, document, copy, ops = self._loop, self._document, self._walk.document, self._body.ops
        text = copy.render(ops[0].start, ops[-1].end).replace("\r\n", "\n")
        added = [value for op in ops for inner in op.walk() for value in copy.added.get(inner, ())]
        outer = [document.value_named(value.name, loop.op.parent) for value in added if self._is_outer(value)]
        if not all(value and not document.has_dropped(value) for value in outer):
            return None
        uses = dict.fromkeys([*loop.op.operands[:2], *filter(None, outer)])
        visible = document.visible_names(loop.op.parent)
        names = frozenset(name for name in names_in(text) if not any(name in known for known in visible))
        return Edit(loop.body.ops[0].start, loop.body.ops[-1].end, text, names, tuple(uses))

    def _is_outer(self, value: Value) -> bool:
        op: Op | None = value.owner.parent if isinstance(value.owner, Block) else value.owner
        return op is None or not (op is self._body.parent or lies_within(op, self._body.ops))


class TimeLoops:
    """Those of `document`, which has the part `span` of its file. They share copies, so time stays linear."""

    def __init__(self, document: Document, span: range) -> None:
        self._document, self._span = document, span
        self._copies: dict[tuple[int, RuleSet], _Copy] = {}

    def with_steps(self, region: Region, choice: Choice) -> Choice:
        """`choice`, with the steps that a rule or a saved schedule asks for, if the region is one."""
        program, session = region.base.program, region.base.session
        body = program.ops[0].parent
        loop = TimeLoop.around(body)
        if not loop or len(program.ops) < len(body.ops) - 1 or has_loops(program.opaque):
            return choice
        facts = _StepFacts(loop, region, choice)
        if choice.replayed:
            wanted: list[tuple[int, tuple[str, ...], bool]] = [(choice.saved_steps, (SAVED,), True)]
        else:
            # A user's schedule for one step is not traded for ours for several.
            ours = session.are_built_in(rule for rule, _ in choice.credits(region))
            offers = [a for a in session.versions(facts) if a.term[0] == "Steps"]
            wanted = [
                (a.term[2], a.rules, a.wish.insists)
                for a in offers
                if ours or not session.are_built_in(a.rules)
            ]
        if not (wanted := [each for each in wanted if 1 < each[0] <= MOST_STEPS]):
            return choice
        # A try is a search, so there is only one: for a wish, or else for the fewest sweeps.
        trips = facts.time_steps()
        count, rules, insists = min(wanted, key=lambda w: (not w[2], sum(divmod(trips, w[0])), w[0]))
        unrolled = self._unrolled(loop, session, count)
        fused = unrolled.fused(math.inf if insists else GAIN * count * sum(_costs(region, choice)))
        return choice._replace(
            steps=fused and FusedSteps(count, rules, fused[0], fused[1] / count, unrolled.loops)
        )

    def _unrolled(self, loop: TimeLoop, session: Session, count: int) -> _Unrolled:
        copy = self._copies.get(key := (count, session.ruleset))
        if not (copy and (body := copy.body_of(loop))):
            copy = self._copies[key] = _Copy(loop, session, self._document, self._span, count)
            body = copy.body_of(loop)
        assert body
        return _Unrolled(loop, self._document, copy, body)
