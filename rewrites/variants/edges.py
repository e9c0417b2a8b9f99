"""The thin pieces of a padded buffer in loops over its own rows, so that they can fuse with the large one.

for j: t[0, j] = x[1, j]                 for i in 0..0, j: t[0, j] = x[1, j]
for i in 0..1, j: t[i + 98, j] = 0       for i in 98..99, j: t[i, j] = 0
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eggfuse.model.affine import Affine, constant, variable
from eggfuse.model.memory import Buffer
from eggfuse.model.statement import Header, Statement
from eggfuse.variants.boxes import Span, followed, span_of
from eggfuse.variants.cutting import SHORT

MOSTLY = 0.75  # of a dimension, in its largest piece


def _box(statement: Statement, buffer: Buffer) -> list[Span] | None:
    """What it fills, if each loop walks one dimension, in their order."""
    store, *others = statement.accesses_to(buffer)
    spans = [span_of(statement, subscript) for subscript in store.pattern.index]
    axes = [axis for axis in map(followed, store.pattern.index) if axis is not None]
    plain = not (others or statement.guards or statement.shape.affine_only or None in spans)
    return list(filter(None, spans)) if plain and axes and axes == list(range(len(statement.axes))) else None


def _over_rows(statement: Statement, buffer: Buffer, box: Sequence[Span]) -> Statement:
    """With a loop for each dimension but a last one that it does not walk. Its counter is the subscript."""
    index = statement.accesses_to(buffer)[0].pattern.index
    counters: dict[str, Affine] = {}
    axes = []
    for k, (subscript, (first, last)) in enumerate(zip(index, box, strict=True)):
        assert subscript is not None
        own = followed(subscript)
        if own is not None:
            counters[f"i{own}"] = variable(f"i{k}") - subscript.constant
        if own is not None or k < len(box) - 1:
            old = statement.axes[own or 0]
            axes.append(replace(old, header=Header(old.header.kind, (constant(first),), (constant(last),))))
    parts = [part.map_expressions(lambda e: e.substitute(counters)) for part in statement.parts]
    return statement.running(parts, tuple(axes))


def aligned(buffer: Buffer, writers: Sequence[Statement]) -> dict[Statement, Statement]:
    """For those of its pieces that are a few rows beside a large one, and do not count these rows yet."""
    boxes = {statement: box for statement in writers if (box := _box(statement, buffer))}
    found = {}
    for k, extent in enumerate(buffer.extents[:-1]):
        rows = {statement: box[k][1] - box[k][0] + 1 for statement, box in boxes.items()}
        if extent and not extent.terms and max(rows.values(), default=0) >= MOSTLY * extent.constant > SHORT:
            for statement, count in rows.items():
                subscript = statement.accesses_to(buffer)[0].pattern.index[k]
                if count <= SHORT and subscript != variable(f"i{k}"):
                    found[statement] = _over_rows(statement, buffer, boxes[statement])
    return found
