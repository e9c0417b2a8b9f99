"""Finding the regions of a file, inner ones first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from eggfuse.analysis.dependences import TooDense
from eggfuse.analysis.sets import TooHard
from eggfuse.emit.document import Document
from eggfuse.frontend.ir import Block, FunctionForm, LoopForm, Module, Op
from eggfuse.lift.origins import Origins, ancestors
from eggfuse.lift.regions import has_loops, lift, on_device
from eggfuse.model.statement import PARALLEL
from eggfuse.region import Region
from eggfuse.search.session import Session

WINDOW = 48  # loops in each region, when a block has too many dependences to be one


class Walk:
    """The caller applies each region's edit to `document` before asking for the next region."""

    def __init__(self, module: Module, session: Session) -> None:
        self.document = Document(module)
        self.given_up: list[tuple[Op, str]] = []
        self._session = session
        self._table = session.ruleset.ops
        self._origins = Origins(module, self._table, session.options.assume_noalias)
        self._visited: set[Block] = set()

    def regions(self) -> Iterator[Region]:
        for op in self.document.module.body.ops:
            yield from self._inside(op, in_function=False)

    def _inside(self, op: Op, *, in_function: bool) -> Iterator[Region]:
        """The regions of an unknown op may not run in order, so only functions within them are entered."""
        transparent = not self._table[op.name].flags.isdisjoint(("sequential", "launches"))
        runs = isinstance(op.form, FunctionForm) or (in_function and transparent)
        for block in op.blocks():
            if block in self._visited:
                continue
            self._visited.add(block)
            stretches = self._stretches(block) if runs and has_loops(block.ops) else [(False, block.ops)]
            for is_region, ops in stretches:
                if is_region:
                    yield from self._region(ops)
                else:
                    for inner in ops:
                        yield from self._inside(inner, in_function=runs)

    def _stretches(self, block: Block) -> list[tuple[bool, Sequence[Op]]]:
        """Where threads may wait for each other, an op that could be the barrier is in no region."""
        first = block.ops[0]
        if not (on_device(first, self._origins) or any(op.name in PARALLEL for op in ancestors(first))):
            return [(True, block.ops)]
        return [(not waits, list(ops)) for waits, ops in groupby(block.ops, self._origins.may_synchronize)]

    def _region(self, ops: Sequence[Op]) -> Iterator[Region]:
        """The regions inside these ops, and then their own."""
        try:
            program = lift(ops, self._origins, self.document.added)
            additions = len(self.document.added)
            for op in program.opaque:
                yield from self._inside(op, in_function=True)
            if len(self.document.added) > additions:  # the inner edits use further values
                program = lift(ops, self._origins, self.document.added)
            region = Region(self._session, self._origins, self.document, program)
            # The dependences are worked out here, where a region that has too many can still be cut.
            if any(statement.axes for statement in program.statements) and region.base.dependences:
                yield region
        except TooHard as reason:
            loops = [k for k, op in enumerate(ops) if isinstance(op.form, LoopForm)]
            if isinstance(reason, TooDense) and len(loops) > WINDOW:
                starts = [0, *loops[WINDOW::WINDOW], len(ops)]
                for start, end in pairwise(starts):
                    yield from self._region(ops[start:end])
            else:
                self.given_up.append((ops[loops[0] if loops else 0], str(reason)))
