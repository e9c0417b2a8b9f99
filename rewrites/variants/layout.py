"""A temporary with its dimensions in another order, or with unused elements at their ends."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from eggfuse.model.affine import ZERO
from eggfuse.model.memory import Access, Buffer, new_cells, pattern
from eggfuse.model.statement import Statement
from eggfuse.variants.boxes import redirected


def laid_out(
    buffer: Buffer, accessors: Sequence[Statement], order: Sequence[int], padding: Mapping[int, int]
) -> list[Statement]:
    """For each of `accessors`. `order` and `padding` number the dimensions as `buffer` has them."""
    extents = tuple((buffer.extents[k] or ZERO) + padding.get(k, 0) for k in order)
    cells = new_cells(buffer.name, buffer.element, extents)
    cells.origin.allocation = buffer.origin.allocation  # for its alignment and its location

    def moved(access: Access) -> Access:
        index = tuple(access.pattern.index[k] for k in order)
        return access._replace(buffer=cells, pattern=pattern(index, (), access.write, access.pattern.certain))

    return [redirected(s, {access: moved(access) for access in s.accesses_to(buffer)}) for s in accessors]
