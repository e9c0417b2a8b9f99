"""Whether anything outside a region, or a later run of it, sees what it leaves in an allocation."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from eggfuse.analysis.lifetimes import defines, reads_of
from eggfuse.frontend.ir import Block, Op, ancestors
from eggfuse.model.memory import Origin, Provenance
from eggfuse.model.statement import Statement
from eggfuse.ruleset.ops import OpTable

_BRANCHES = {"scf.if", "affine.if"}
_SEQUENTIAL_LOOPS = {"scf.for", "affine.for"}


def is_confined(origin: Origin, ops: Sequence[Op], table: OpTable, statements: Sequence[Statement]) -> bool:
    """`statements` are those of the region `ops`."""
    allocation, start, end = origin.allocation, ops[0].start, ops[-1].end
    if allocation is None or origin.provenance is not Provenance.PRIVATE:
        return False
    if set(allocation.attributes) - {"alignment"}:
        return False
    if any("returns" in table[op.name].flags for op in origin.users):
        return False
    around = list(takewhile(lambda op: op is not allocation.parent.parent, ancestors(ops[0])))
    between, has_branches = {op.name for op in around}, len(_region_of(allocation)) > 1
    if outside := [op for op in origin.users if not start <= op.start < end]:
        # They have to be done with it before the region first runs.
        if has_branches or any(op.end > (around or ops[:1])[-1].start for op in outside):
            return False
    elif between <= _BRANCHES and not (has_branches and ops[0].parent is not allocation.parent):
        return True
    return between <= _BRANCHES | _SEQUENTIAL_LOOPS and _is_scratch(origin, statements)


def _region_of(op: Op) -> list[Block]:
    parent = op.parent.parent
    return next(region for region in parent.regions if op.parent in region) if parent else [op.parent]


def _is_scratch(origin: Origin, statements: Sequence[Statement]) -> bool:
    """Whether the region defines all that it reads of it, so that no value lives from one run to the next."""
    first, *others = [s for s in statements if any(buffer.origin is origin for buffer in s.buffers)]
    buffers = {buffer for s in (first, *others) for buffer in s.buffers if buffer.origin is origin}
    if len(buffers) > 1 or any(other.top is first.top for other in others):
        return False
    buffer = buffers.pop()
    return defines(first, buffer, reads_of(buffer, others))
