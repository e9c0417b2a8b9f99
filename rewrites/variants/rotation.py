"""The two copies of a roll as one, whose subscript wraps around. That one can be recomputed like any other.

t[0..6] = x[1..7]; t[7] = x[0]      for i in 0..7: t[i] = x[(i + 1) mod 8]
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from eggfuse.analysis.dependences import Overlaps
from eggfuse.model.affine import Affine, constant, variable
from eggfuse.model.memory import Access, Buffer, pattern
from eggfuse.model.program import Program
from eggfuse.model.statement import Axis, Header, Move, Part, PartKey, Statement
from eggfuse.model.steps import as_copy, whole_memref
from eggfuse.variants.boxes import Span, followed, span_of

FARTHEST = 16  # statements from one copy to the other


class _Piece(NamedTuple):
    """A box of the target, which gets the elements of the source that lie `shifts` further on."""

    statement: Statement
    read: Access
    write: Access
    box: tuple[Span, ...]
    shifts: tuple[int, ...]

    def key(self, element: tuple[Affine, ...]) -> PartKey:
        """The instance that stores `element`, followed by its distance from each constant subscript."""
        pairs = zip(self.write.pattern.index, element, strict=True)
        offsets = [(followed(own), wanted - own.constant) for own, wanted in pairs if own]
        counters = {f"i{axis}": offset for axis, offset in offsets if axis is not None}
        order, instance = self.statement.parts[0].key
        zeros = [offset for axis, offset in offsets if axis is None]
        return order, (*(counter.substitute(counters) for counter in instance), *zeros)


def _piece(statement: Statement) -> _Piece | None:
    accesses = as_copy(statement.parts[0])
    if not accesses or statement.guards or len(accesses[0].pattern.index) != len(accesses[1].pattern.index):
        return None
    if not all(a.type == a.buffer.element and whole_memref(a.buffer) for a in accesses):
        return None
    source, target = (access.pattern.index for access in accesses)
    box = tuple(filter(None, [span_of(statement, subscript) for subscript in target]))
    shifts = [(a - b).as_int() for a, b in zip(source, target, strict=True) if a and b]
    axes = sorted(axis for axis in map(followed, target) if axis is not None)
    if len(box) < len(target) or None in shifts or axes != list(range(len(statement.axes))):
        return None
    return _Piece(statement, *accesses, box, tuple([shift or 0 for shift in shifts]))


def _joined(first: _Piece, second: _Piece) -> Statement | None:
    """It stands where the second does."""
    differing = [k for k, spans in enumerate(zip(first.box, second.box, strict=True)) if spans[0] != spans[1]]
    if len(differing) != 1 or first.read.buffer is not second.read.buffer:
        return None
    (along,) = differing
    low, high = sorted((first, second), key=lambda piece: piece.box[along])
    (start, middle), (after, end) = low.box[along], high.box[along]
    period = end - start + 1
    gaps = [a - b for a, b in zip(low.shifts, high.shifts, strict=True)]
    if middle + 1 != after or gaps != [period * (k == along) for k in range(len(gaps))]:
        return None
    longer = max((second, first), key=lambda piece: len(piece.statement.axes))
    if followed(longer.write.pattern.index[along]) is None:
        return None
    axes: dict[int, Axis] = {}
    element = []
    for k, subscript in enumerate(longer.write.pattern.index):
        least, most = (start, end) if k == along else longer.box[k]
        element.append(constant(least))
        if (axis := followed(subscript)) is not None:
            old, element[k] = longer.statement.axes[axis], variable(f"i{axis}")
            axes[axis] = replace(old, header=Header(old.header.kind, (constant(least),), (constant(most),)))
    source = [e + shift for e, shift in zip(element, low.shifts, strict=True)]
    base = after + high.shifts[along]
    source[along] = (source[along] - base) % period + base

    def whole(access: Access, index: list[Affine]) -> Move:
        at, memref = tuple(index), whole_memref(access.buffer)
        touched = pattern(at, (), access.write, True)
        return Move(value, Access(access.buffer, touched, second.statement.top, access.type, memref, at))

    (own,) = second.statement.parts
    value = next(step.value for step in own.steps if isinstance(step, Move))
    steps = whole(second.read, source), whole(second.write, element)
    uses = own.uses.union(filter(None, [step.access.memref for step in steps]))
    part = Part(second.key(tuple(element)), steps, (), (), uses, also=(first.key(tuple(element)),))
    joined = second.statement.running([part], tuple([axes[k] for k in range(len(axes))]))
    return joined if joined.parallel >= max(first.statement.parallel, second.statement.parallel) else None


def rolls(program: Program, overlaps: Overlaps) -> Iterator[tuple[Buffer, Statement, Statement, Statement]]:
    """Each temporary that two copies fill with a rotation of another buffer, both, and the one copy."""
    for buffer, accessors in program.accessors.items():
        if len(accessors) < 3 or buffer not in program.temporaries:
            continue
        writers = [s if s.accesses[-1].buffer is buffer and as_copy(s.parts[0]) else None for s in accessors]
        for a, b in pairwise(writers):
            if not (
                a and b and b.order - a.order <= FARTHEST and program.is_alone(a) and program.is_alone(b)
            ):
                continue
            if (first := _piece(a)) and (second := _piece(b)) and (joined := _joined(first, second)):
                between = program.statements[a.order : b.order + 1]
                written = {other for statement in between for other, slot in statement.slots if slot.written}
                if written.isdisjoint([first.read.buffer, *overlaps.of(first.read.buffer)]):
                    yield buffer, a, b, joined
                    break
