"""Cells: arrays that hold an SSA value, with an element for each iteration of the loops around it."""

from __future__ import annotations

from dataclasses import dataclass

from eggfuse.frontend.ir import Op, Value
from eggfuse.lift.cuts import is_storable
from eggfuse.model.affine import Affine, variable
from eggfuse.model.bounds import extent
from eggfuse.model.memory import Access, Buffer, new_cells, pattern
from eggfuse.model.schedule import Band
from eggfuse.model.statement import Domain


@dataclass(frozen=True, slots=True)
class Cell:
    buffer: Buffer
    index: tuple[Affine, ...]

    def access(self, op: Op, *, write: bool) -> Access:
        return Access(self.buffer, pattern(self.index, (), write, True), op, self.buffer.element)


def cell_for(value: Value, instances: Domain) -> Cell | None:
    """None if no memref can hold the value, or the instances fit in no box."""
    ranges = [extent(instances, (Band.along(k),))[0] for k in range(len(instances.headers))]
    if not is_storable(value) or not all(r.lower and r.upper for r in ranges):
        return None
    name = value.name.replace("#", "_")
    extents = tuple(r.upper[0] - r.lower[0] + 1 for r in ranges)
    index = tuple(variable(f"i{k}") - r.lower[0] for k, r in enumerate(ranges))
    return Cell(new_cells(name, value.type, extents), index)
