"""Copies of operands in the order in which a reduction reads them: transposed, or in panels of columns.

for i, j, k: c[i, j] += a[i, k] * b[j, k]       for k, j: packed[k, j] = b[j, k]
                                                for i, j, k: c[i, j] += a[i, k] * packed[k, j]
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from eggfuse.analysis.dependences import Overlaps
from eggfuse.analysis.effort import question
from eggfuse.analysis.footprints import Footprint, lies_within
from eggfuse.analysis.sets import entails, touched
from eggfuse.frontend.ir import Value
from eggfuse.model.affine import ZERO, Affine, counters_of, variable, variables_of
from eggfuse.model.bounds import Range, extent
from eggfuse.model.memory import Access, Buffer, Index, new_cells, pattern
from eggfuse.model.program import Program
from eggfuse.model.schedule import Band
from eggfuse.model.statement import Axis, Header, Move, Part, Statement, serial_kind
from eggfuse.variants.boxes import range_of, redirected, strip_mined, substitution
from eggfuse.variants.cutting import cut, may_cut


class Packing(NamedTuple):
    """`copy` fills a new buffer, and the load `old` becomes `new`."""

    copy: Statement
    old: Access
    new: Access


def _columns(statement: Statement) -> set[str]:
    """The counter that the last subscript of its only store follows, if there is just one."""
    stores = [access for access in statement.accesses if access.write]
    along = variables_of(stores[0].pattern.index[-1:]) if len(stores) == 1 and stores[0].plain else set()
    return along if len(along) == 1 else set()


def operands(statement: Statement) -> Iterator[tuple[Access, int | None]]:
    """Its loads, each with the dimension that moves along the rows that it stores, if just one does."""
    along, stored = _columns(statement), {a.pattern.index for a in statement.accesses if a.write}
    written = [buffer for buffer, slot in statement.slots if slot.written]
    # The load of a rotated copy is not spelled as any of the input's.
    for access in dict.fromkeys(a for part in statement.parts if not part.also for a in part.accesses()):
        updated = access.buffer in written and access.pattern.index in stored
        if access.type == access.buffer.element and not (access.write or updated or access.buffer.cell):
            moving = [k for k, e in enumerate(access.pattern.index) if along and along <= variables_of([e])]
            yield access, moving[0] if len(moving) == 1 else None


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


def _counters(subscripts: Iterable[Affine | None]) -> list[str]:
    return list(dict.fromkeys(name for subscript in subscripts for name in sorted(counters_of([subscript]))))


def transposed(user: Statement, load: Access, dimension: int | None) -> Packing | None:
    """With `dimension`, if any, moved to the end."""
    index = load.pattern.index
    return pack(
        user, load, _counters([index[k] for k in sorted(range(len(index)), key=lambda k: k == dimension)])
    )


def in_panels(
    user: Statement, load: Access, width: int, overlaps: Overlaps
) -> tuple[list[Statement], Packing] | None:
    """`user` one strip of columns at a time, and a copy in which all that a strip reads is contiguous.

    The loops over strips and rows stay outside, so that a panel is read again while it is in a cache.
    Columns that fill no panel are read in place, by a second statement.
    """
    axis = int(_columns(user).pop()[1:])
    first = next((k for k in range(axis) if f"i{k}" not in load.pattern.variables), axis)
    if not (may_cut(user, axis, overlaps) and (columns := range_of(user, axis))):
        return None
    whole, *rest = cut(user, {axis: [(columns[1] + 1) // width * width]})
    if (strips := strip_mined(whole, axis, width)) is None:
        return None
    order = [*range(first), axis, *range(first, axis), *range(axis + 1, len(strips.axes))]
    axes = [strips.axes[k] for k in order]
    axes[: axis + 1] = [replace(a, header=a.header._replace(leads=True)) for a in axes[: axis + 1]]
    change = substitution({f"i{old}": variable(f"i{new}") for new, old in enumerate(order)}, {})
    strips = strips.running([part.map_expressions(change) for part in strips.parts], tuple(axes))
    load, panel, column = strips.accesses[user.accesses.index(load)], f"i{first}", f"i{axis + 1}"
    others = [name for name in _counters(load.pattern.index) if name not in (panel, column)]
    packing = pack(strips, load, [panel, *others, column]) if strips.parallel >= user.parallel else None
    return packing and ([reading(strips, [packing]), *rest], packing)


def copy_name(source: Buffer, suffix: str) -> str:
    return f"%{source.name[1:]}_{suffix}" if source.name[1:].isidentifier() else f"%{suffix}"


def copying(
    user: Statement,
    axes: tuple[Axis, ...],
    guards: tuple[Affine, ...],
    read: Access,
    cells: Buffer,
    at: Index,
) -> Statement:
    """A statement that the input does not have, which stores in `cells` what `user` is to find there."""
    op = user.op
    value = Value("%element", op, cells.element)
    write = Access(cells, pattern(at, (), True, True), op, cells.element)
    steps = Move(value, read._replace(op=op)), Move(value, write)
    *recomputed, own = dict.fromkeys((part.key[0], ()) for part in user.parts)  # the load is one of theirs
    part = Part(own, steps, (), (), user.uses(), also=tuple(recomputed), guards=guards, added=True)
    return user.running([part], axes)


def kept_apart(copy: Statement, shared: int = 0) -> Statement:
    """Its loops inside the `shared` outermost ones fuse with no others."""
    own = (replace(axis, header=axis.header._replace(apart=True)) for axis in copy.axes[shared:])
    return copy.running(copy.parts, (*copy.axes[:shared], *own))


def pack(user: Statement, load: Access, used: Sequence[str]) -> Packing | None:
    """Copy the elements that `load` reads, with a dimension for each of its counters `used`. They are a box.

    The copy reads no others: they may not exist, or another thread may be writing them.
    """
    source, outermost = load.buffer, user.axes[0]
    ranges = {f"i{k}": extent(user.shape.domain, (Band.along(k),))[0] for k in range(len(user.axes))}
    bounded = all(r.lower and r.upper for r in ranges.values()) and not any(
        a.header.extreme for a in user.axes
    )
    if load.memref not in user.uses() or not (bounded and used):
        return None
    headers = [Header("", ranges[name].lower[:1], ranges[name].upper[:1]) for name in used]
    headers[:0] = filter(None, [_at_most_once(span for name, span in ranges.items() if name not in used)])
    kinds = [outermost.header.kind, *[serial_kind(outermost.header.kind)] * len(headers)]
    axes = tuple(Axis(h._replace(kind=kinds[n]), outermost.op, f"%p{n}") for n, h in enumerate(headers))
    counters = {name: variable(f"i{len(axes) - len(used) + n}") for n, name in enumerate(used)}

    def renamed(expression: Affine) -> Affine:
        return expression.substitute(counters)

    extents = tuple(ranges[c].upper[0] - ranges[c].lower[0] + 1 for c in used)
    packed = new_cells(copy_name(source, "packed"), source.element, extents)
    at = tuple(variable(counter) - ranges[counter].lower[0] for counter in used)
    read = load.map_expressions(renamed)
    guards = tuple(guard for guard in user.guards if not counters_of([guard]))
    copy = copying(user, axes, guards, read, packed, tuple(map(renamed, at)))
    if not (user.shape.domain.exact and counters_of(load.subscripts) <= counters.keys()):
        return None
    copied, loaded = Footprint(copy.shape.domain, read.pattern), Footprint(user.shape.domain, load.pattern)
    if not (_is_one_to_one(copied) and lies_within(copied, (loaded,))):
        return None
    return Packing(copy, load, load._replace(buffer=packed, pattern=pattern(at, (), False, True)))


def reading(user: Statement, packings: Sequence[Packing]) -> Statement:
    """`user`, with its loads redirected to the copies."""
    return redirected(user, {packing.old: packing.new for packing in packings})
