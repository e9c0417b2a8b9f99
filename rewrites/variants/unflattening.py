"""Rows for a buffer that some nests walk as one long vector, and others row by row.

for k in 0..11: t[k] = f(x[k])                  for i in 0..2, j in 0..3: t[i][j] = f(x[4 * i + j])
for i in 0..1, j in 0..3: .. t[4 * i + j + 4]   for i in 0..1, j in 0..3: .. t[i + 1][j]

Those nests can then fuse, and the buffer shrink to a few rows.
"""

from __future__ import annotations

from collections.abc import Sequence

from eggfuse.model.affine import ZERO, Affine, constant
from eggfuse.model.memory import Access, Buffer, new_cells, pattern
from eggfuse.model.statement import Statement
from eggfuse.variants.boxes import followed, redirected, strip_mined


def row_length(buffer: Buffer, accessors: Sequence[Statement]) -> int | None:
    """By how much its last subscript grows from one row to the next, in the nests that have rows."""
    length = buffer.extents[-1].as_int() if buffer.extents and buffer.extents[-1] else None
    lasts = [a.pattern.index[-1] for s in accessors for a in s.accesses_to(buffer)] if length else []
    factors = {factor for last in lasts if last for _, factor in last.terms} - {1}
    flat = any(followed(last) is not None for last in lasts)
    if not (length and flat and len(factors) == 1):
        return None
    (row,) = factors
    return row if 1 < row < length and length % row == 0 else None


def unflattened(buffer: Buffer, accessors: Sequence[Statement], row: int) -> list[Statement] | None:
    """For each of `accessors`, which are alone in their nests. None unless every access stays in a row."""
    *outer, length = filter(None, buffer.extents)
    rows = new_cells(buffer.name, buffer.element, (*outer, length // row, constant(row)))
    found = []
    for statement in accessors:
        axes = {followed(access.pattern.index[-1]) for access in statement.accesses_to(buffer)}
        long = [k for k in axes if k is not None and statement.shape.domain.box[f"i{k}"][1] >= row]
        split = strip_mined(statement, long[0], row) if long else statement
        moved = split and {access: _moved(split, access, rows) for access in split.accesses_to(buffer)}
        if not (split and moved and all(moved.values())):
            return None
        found.append(redirected(split, {old: new for old, new in moved.items() if new}))
    return found


def _moved(statement: Statement, access: Access, rows: Buffer) -> Access | None:
    *outer, last = access.pattern.index
    row, box = (rows.extents[-1] or ZERO).constant, statement.shape.domain.box
    if last is None or access.pattern.where:
        return None
    index: tuple[Affine, ...] = (last // row).simplified(box), (last % row).simplified(box)
    if index[0].divided():
        return None
    return access._replace(buffer=rows, pattern=pattern((*outer, *index), (), access.write, True))
