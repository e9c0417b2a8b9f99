"""Neighbouring columns of a matrix whose rows are the lanes, as a block that is transposed in registers.

Each row gives one 16-byte piece. Shuffles within such pieces are the cheapest that processors have.
"""

from __future__ import annotations

from collections.abc import Sequence

from eggfuse.emit.code import Operand, Place, Read, Temp, Write
from eggfuse.emit.vectors.lanes import Lanes, in_lane
from eggfuse.emit.vectors.runs import is_dense

PIECE_BITS = 128


def block_columns(width: int, lane: Place) -> int | None:
    """How many columns make a block, if so many lanes at this place can be the rows of one."""
    if not (lane.subscripts and is_dense(lane)) or width.bit_count() > 1:
        return None
    assert lane.type.bits is not None
    columns = PIECE_BITS // lane.type.bits
    return columns if columns <= width else None


def _piece(lanes: Lanes, first: Place, row: int, columns: int) -> Place:
    return first._replace(
        element=tuple(in_lane(e, row) for e in first.element),
        subscripts=tuple(in_lane(e, row) for e in first.subscripts),
        type=lanes.type(first.type, columns),
    )


def _transposed(lanes: Lanes, vectors: Sequence[Operand], first: Place) -> Sequence[Operand]:
    """Element `j` of each piece of vector `i` changes places with element `i` of that piece of vector `j`."""
    count, width, type = len(vectors), lanes.width, lanes.type(first.type)
    half = count // 2
    low = [lane - lane % count + lane % count // 2 + lane % 2 * width for lane in range(width)]
    zips = low, [pick + half for pick in low]
    for _ in range(half.bit_length()):
        vectors = [lanes.shuffled(vectors[k], vectors[k + half], type, z) for k in range(half) for z in zips]
    return vectors


def load_block(lanes: Lanes, first: Place, columns: int) -> Sequence[Operand]:
    """The vector of each column. `first` is the place of a lane in the first."""
    reads = [Read(Temp("%row"), _piece(lanes, first, row, columns)) for row in range(lanes.width)]
    lanes.code += reads
    vectors: list[Operand] = []
    for k in range(columns):
        parts: list[Operand] = [read.result for read in reads[k::columns]]
        while len(parts) > 1:
            length = lanes.width // len(parts)
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [
                lanes.shuffled(*pair, lanes.type(first.type, length), range(2 * length)) for pair in pairs
            ]
        vectors += parts
    return _transposed(lanes, vectors, first)


def store_block(lanes: Lanes, first: Place, vectors: Sequence[Operand]) -> None:
    columns, rows = len(vectors), _transposed(lanes, vectors, first)
    for row in range(lanes.width):
        vector, start = rows[row % columns], row - row % columns
        piece = lanes.shuffled(vector, vector, lanes.type(first.type), range(start, start + columns))
        lanes.code.append(Write(piece, _piece(lanes, first, row, columns)))
