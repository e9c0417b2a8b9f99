"""Cutting a nest into nests over parts of its range, in each of which a load has a simpler source.

for j in 0..767: y[j] = x[(j + 1) mod 768]      for j in 0..766: y[j] = x[j + 1]
                                                for j in 767..767: y[j] = x[0]

Pieces that share a row stay in one loop over the rows.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, product

from eggfuse.analysis.dependences import Overlaps
from eggfuse.model.affine import Quotient, constant, variable
from eggfuse.model.memory import Buffer
from eggfuse.model.statement import Slot, Statement, domain_of
from eggfuse.variants.boxes import Span, followed, range_of, span_of, substitution
from eggfuse.variants.reordering import has_effects

SHORT = 8  # iterations; neighbouring stretches that are shorter share a loop, and keep their wrapping
MOST_PIECES = 27

Cuts = Mapping[int, Collection[int]]  # for some axes, the values of the counter that start a new piece


def may_cut(statement: Statement, axis: int, overlaps: Overlaps) -> bool:
    """For a statement that is alone in its nest. Instances that share an element have to keep their order."""
    if statement.pinned or statement.shape.affine_only or range_of(statement, axis) is None:
        return False
    if axis == 0:
        return True
    for _, slot in statement.slots:
        index, *others = {accessed.index for accessed in slot.patterns}
        own = set(map(followed, index))
        if slot.written and (others or not (axis in own or own >= set(range(axis)))):
            return False
    return not has_effects(statement, overlaps)


def _stretches(whole: Span, starts: Collection[int]) -> list[Span]:
    ends = sorted({whole[0], whole[1] + 1, *(start for start in starts if whole[0] < start <= whole[1])})
    return [(first, after - 1) for first, after in pairwise(ends)]


def cut(statement: Statement, cuts: Cuts) -> list[Statement]:
    """Just itself if there would be too many pieces."""
    ranges = {axis: range_of(statement, axis) for axis in sorted(cuts)}
    choices = {axis: _stretches(whole, cuts[axis]) for axis, whole in ranges.items() if whole}
    boxes = list(product(*choices.values()))
    if not 1 < len(boxes) <= MOST_PIECES:
        return [statement]
    pieces = [_piece(statement, dict(zip(choices, box, strict=True))) for box in boxes]
    across = any(axis and len(spans) > 1 for axis, spans in choices.items())
    return _in_one_nest(statement, pieces) if across else pieces


def _in_one_nest(statement: Statement, pieces: Sequence[Statement]) -> list[Statement]:
    """Under its own outermost loop again, each guarded by its range, so that the rows are walked once."""
    rows, counter = statement.axes[0], variable("i0")

    def guarded(piece: Statement) -> Statement:
        header, (*inputs, own) = piece.axes[0].header, piece.parts
        guards = [counter - e for e in header.lower if e not in rows.header.lower]
        guards += [e - counter for e in header.upper if e not in rows.header.upper]
        return piece.running([*inputs, own._replace(guards=(*own.guards, *guards))], (rows, *piece.axes[1:]))

    return list(map(guarded, pieces))


def _piece(statement: Statement, spans: Mapping[int, Span]) -> Statement:
    headers = [axis.header for axis in statement.axes]
    for k, (first, last) in spans.items():
        headers[k] = headers[k]._replace(lower=(constant(first),), upper=(constant(last),))
    axes = tuple([replace(a, header=header) for a, header in zip(statement.axes, headers, strict=True)])
    simplify = substitution({}, domain_of(axes).box)
    return statement.running([part.map_expressions(simplify) for part in statement.parts], axes)


def interior(statement: Statement) -> Statement:
    """Its longest piece in which no last subscript wraps around."""
    spans = {
        axis: max(_stretches(whole, starts), key=lambda span: span[1] - span[0])
        for axis, starts in at_wraps(statement).items()
        if (whole := range_of(statement, axis))
    }
    return _piece(statement, spans) if spans else statement


def _quotients(slot: Slot) -> set[Quotient]:
    lasts = {accessed.index[-1] for accessed in slot.patterns if accessed.index}
    return {atom for last in lasts if last for atom, _ in last.terms if isinstance(atom, Quotient)}


def wrapped(statement: Statement) -> list[Buffer]:
    """The buffers whose last subscript may wrap around."""
    return [buffer for buffer, slot in statement.slots if _quotients(slot)]


def at_wraps(statement: Statement) -> Cuts:
    """Where a last subscript wraps around or is clamped. In a loop, that keeps it from being vectorized."""
    found: dict[int, set[int]] = defaultdict(set)
    for atom in {atom for slot in statement.shape.slots for atom in _quotients(slot)}:
        axis, values = followed(atom.dividend), span_of(statement, atom.dividend)
        if axis is not None and values and values[1] // atom.divisor == values[0] // atom.divisor + 1:
            found[axis].add(values[1] // atom.divisor * atom.divisor - atom.dividend.constant)
    cuts = {}
    for axis, starts in found.items():
        stretches = _stretches(range_of(statement, axis) or (0, 0), starts)
        cuts[axis] = {end for low, high in stretches if high - low >= SHORT for end in (low, high + 1)}
    return cuts


def at_pieces(reader: Statement, buffer: Buffer, writers: Sequence[Statement]) -> Cuts | None:
    """Where its loads pass from the box of one writer to that of another. None if that is not a box too."""
    found: dict[int, set[int]] = defaultdict(set)
    boxes = [[span_of(s, e) for e in a.pattern.index] for s in writers for a in s.accesses_to(buffer)]
    for load in reader.accesses_to(buffer):
        for subscript, spans in zip(load.pattern.index, zip(*boxes, strict=True), strict=True):
            if len(set(spans)) == 1 and None not in spans:
                continue
            if None in spans or subscript is None or span_of(reader, subscript) is None:
                return None
            if (axis := followed(subscript)) is not None:
                ends = [end for low, high in filter(None, spans) for end in (low, high + 1)]
                found[axis].update(end - subscript.constant for end in ends)
    return found
