"""Transposed copies of operands, which give a reduction a unit-stride loop that is not the reduction's own.

for i, j, k: c[i, j] += a[i, k] * b[j, k]       for k, j: packed[k, j] = b[j, k]
                                                for i, j, k: c[i, j] += a[i, k] * packed[k, j]
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from eggfuse.analysis.footprints import Footprint, lies_within
from eggfuse.analysis.sets import entails, question, touched
from eggfuse.frontend.ir import Value
from eggfuse.model.affine import ZERO, Affine, counters_of, variable, variables_of
from eggfuse.model.bounds import Range, extent
from eggfuse.model.memory import Access, Buffer, new_cells, pattern
from eggfuse.model.program import Program
from eggfuse.model.schedule import Band
from eggfuse.model.statement import Axis, Header, Move, Part, Statement, serial_kind


class Packing(NamedTuple):
    """`copy` fills a new buffer, and the load `old` becomes `new`."""

    copy: Statement
    old: Access
    new: Access


def strided_operands(statement: Statement) -> Iterator[tuple[Access, int]]:
    """Loads, each with a dimension other than its last that follows the last subscript of the only store."""
    stores = [access for access in statement.accesses if access.write]
    if len(stores) != 1 or not stores[0].plain:
        return
    along = variables_of(stores[0].pattern.index[-1:])
    if len(along) != 1:
        return
    for access in dict.fromkeys(statement.accesses):
        moving = [k for k, e in enumerate(access.pattern.index) if along <= variables_of([e])]
        scalar = access.type == access.buffer.element and None not in access.buffer.extents
        if scalar and not access.write and len(moving) == 1 and moving[0] < len(access.pattern.index) - 1:
            yield access, moving[0]


def is_overwritten(program: Program, nest: Iterable[Statement], buffer: Buffer) -> bool:
    written = (other for statement in nest for other, slot in statement.slots if slot.written)
    return any(other is buffer or program.assumptions.overlap(other, buffer) for other in written)


@question
def _is_one_to_one(footprint: Footprint) -> bool:
    return touched(*footprint).is_injective()


def _at_most_once(ranges: Iterable[Range]) -> Header | None:
    """A loop that runs only if none of the ranges is empty. None if that is certain."""
    lengths = [span.upper[0] - span.lower[0] for span in ranges]
    unknown = tuple(dict.fromkeys(length for length in lengths if not entails((), length)))
    return Header("", (ZERO,), (ZERO, *unknown)) if unknown else None


def pack(user: Statement, load: Access, dimension: int) -> Packing | None:
    """Copy the elements that `load` reads, with `dimension` moved to the end. None unless they are a box.

    The copy reads no others: they may not exist, or another thread may be writing them.
    """
    source, index, outermost = load.buffer, load.pattern.index, user.axes[0]
    ranges = {f"i{k}": extent(user.shape.domain, (Band.along(k),))[0] for k in range(len(user.axes))}
    bounded = all(r.lower and r.upper for r in ranges.values()) and not any(
        a.header.extreme for a in user.axes
    )
    if load.memref not in user.uses() or not bounded:
        return None
    order = [*index[:dimension], *index[dimension + 1 :], index[dimension]]
    used = list(dict.fromkeys(name for subscript in order for name in sorted(counters_of([subscript]))))
    headers = [Header("", ranges[name].lower[:1], ranges[name].upper[:1]) for name in used]
    headers[:0] = filter(None, [_at_most_once(span for name, span in ranges.items() if name not in used)])
    kinds = [outermost.header.kind, *[serial_kind(outermost.header.kind)] * len(headers)]
    axes = tuple(Axis(h._replace(kind=kinds[n]), outermost.op, f"%p{n}") for n, h in enumerate(headers))
    counters = {name: variable(f"i{len(axes) - len(used) + n}") for n, name in enumerate(used)}

    def renamed(expression: Affine) -> Affine:
        return expression.substitute(counters)

    name = f"%{source.name[1:].replace('#', '_')}_packed" if source.name[1:].isidentifier() else "%packed"
    packed = new_cells(name, source.element, tuple(ranges[c].upper[0] - ranges[c].lower[0] + 1 for c in used))
    at = tuple(variable(counter) - ranges[counter].lower[0] for counter in used)
    read = load._replace(op=outermost.op).map_expressions(renamed)
    write = Access(packed, pattern(tuple(map(renamed, at)), (), True, True), outermost.op, source.element)
    value = Value("%element", outermost.op, source.element)
    steps = Move(value, read), Move(value, write)
    guards = tuple(guard for guard in user.guards if not counters_of([guard]))
    part = Part((user.parts[-1].key[0], ()), steps, (), (), user.uses(), guards=guards, added=True)
    copy = user.running([part], axes)
    if not (user.shape.domain.exact and counters_of(load.subscripts) <= counters.keys()):
        return None
    copied, loaded = Footprint(copy.shape.domain, read.pattern), Footprint(user.shape.domain, load.pattern)
    if not (_is_one_to_one(copied) and lies_within(copied, (loaded,))):
        return None
    return Packing(copy, load, load._replace(buffer=packed, pattern=pattern(at, (), False, True)))


def reading(user: Statement, packings: Sequence[Packing]) -> Statement:
    """`user`, with its loads redirected to the copies."""
    moved = {packing.old: packing.new for packing in packings}
    return user.running(part.map_accesses(lambda access: moved.get(access, access)) for part in user.parts)
