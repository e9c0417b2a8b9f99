"""Finding the regions of a file, inner ones first."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise

from eggfuse.analysis.dependences import TooDense
from eggfuse.analysis.effort import Budget, TooHard
from eggfuse.emit.document import Document
from eggfuse.frontend.ir import Block, LoopForm, Module, Op, ancestors, function_around
from eggfuse.frontend.symbols import as_function
from eggfuse.lift.origins import Origins
from eggfuse.lift.regions import has_loops, lift, on_device
from eggfuse.lift.scopes import is_top_level, runs_in_order, top_level_stretches
from eggfuse.model.program import Program
from eggfuse.model.statement import PARALLEL
from eggfuse.region import Choice, Region
from eggfuse.remarks.applied import rules_of
from eggfuse.search.session import Session

WINDOW = 48  # loops in each region, when a block has too many dependences to be one
# The operations that isl may spend on a region; it does about two million in a second. Once a region has run
# out, the later ones in its function get no reserve: those around it are usually as hard.
RESERVE, PER_STATEMENT = 6_000_000, 40_000


class Walk:
    """The caller applies each region's edit to `document` before asking for the next region."""

    def __init__(self, module: Module, session: Session) -> None:
        self.document = Document(module)
        self.given_up: list[tuple[Op, str]] = []
        self._session = session
        self._table = session.ruleset.ops
        self._origins = Origins(module, self._table, session.options.assume_noalias, session.options.only)
        self._visited: set[Block] = set()
        self._function: Op | None = None  # of the latest region
        self._reserve, self._budget = RESERVE, Budget(0)
        for op in module.walk():
            if op.regions and not op.form and "function" in self._table[op.name].flags:
                op.form = as_function(op, module)

    def regions(self, within: Block | None = None) -> Iterator[Region]:
        return self._block(within or self.document.module.body, runs=True)

    def _inside(self, op: Op, *, runs: bool) -> Iterator[Region]:
        for block in op.blocks():
            if block not in self._visited:
                self._visited.add(block)
                yield from self._block(block, runs=runs_in_order(op, self._table, around=runs))

    def _block(self, block: Block, *, runs: bool) -> Iterator[Region]:
        """`runs` says that its ops are known to run, one after the other."""
        stretches = self._stretches(block) if runs and has_loops(block.ops) else [(False, block.ops)]
        for is_region, ops in stretches:
            if is_region:
                yield from self._region(ops)
            else:
                for inner in ops:
                    yield from self._inside(inner, runs=runs)

    def _stretches(self, block: Block) -> list[tuple[bool, Sequence[Op]]]:
        """Where threads may wait for each other, an op that could be the barrier is in no region."""
        first = block.ops[0]
        if is_top_level(block):
            return list(top_level_stretches(block, self.document.module))
        if not (on_device(first, self._origins) or any(op.name in PARALLEL for op in ancestors(first))):
            return [(True, block.ops)]
        return [(not waits, list(ops)) for waits, ops in groupby(block.ops, self._origins.may_synchronize)]

    def _region(self, ops: Sequence[Op]) -> Iterator[Region]:
        """The regions inside these ops, and then their own."""
        try:
            program = lift(ops, self._origins, self.document.added)
            additions = len(self.document.added)
            for op in program.opaque:
                yield from self._inside(op, runs=True)
            if len(self.document.added) > additions:  # the inner edits use further values
                program = lift(ops, self._origins, self.document.added)
            if any(statement.axes for statement in program.statements):
                yield self._analysed(program)
        except TooHard as reason:
            loops = [k for k, op in enumerate(ops) if isinstance(op.form, LoopForm)]
            if isinstance(reason, TooDense) and len(loops) > WINDOW:
                starts = [0, *loops[WINDOW::WINDOW], len(ops)]
                for start, end in pairwise(starts):
                    yield from self._region(ops[start:end])
            else:
                self.given_up.append((ops[loops[0] if loops else 0], str(reason)))

    def _analysed(self, program: Program) -> Region:
        """The dependences are worked out here, where a region that has too many can still be cut."""
        function = function_around(program.ops[0])
        if function is not self._function:
            self._function, self._reserve = function, RESERVE
        elif self._budget.left < 0:
            self._reserve = 0
        self._budget = Budget(self._reserve + PER_STATEMENT * len(program.statements))
        with self._budget.in_force():
            region = Region(self._session, self._origins, self.document, program)
            _ = region.base.dependences.edges
        return region

    def decisions(
        self, saved: Callable[[Region], Choice | None], within: Block | None = None
    ) -> Iterator[tuple[Region, Choice]]:
        """Each region with its `saved` schedule or its best, if that is found within the region's budget."""
        for region in self.regions(within):
            try:
                with self._budget.in_force():
                    choice = saved(region) or next(filter(self._is_wanted, region.choices()))
            except TooHard as reason:
                self.given_up.append((region.base.program.ops[0], str(reason)))
            else:
                yield region, choice

    def _is_wanted(self, choice: Choice) -> bool:
        """One of `mlir-opt`'s passes has nothing to do where it fuses nothing."""
        if not (choice.emitted and (job := self._session.options.only)):
            return True
        rules = self._session.ruleset.rules
        return any(
            name in job.fusing or not rules[name].built_in for name in rules_of(choice) if name in rules
        )
