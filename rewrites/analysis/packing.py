"""Transposed copies of operands, which give a reduction a unit-stride loop that is not the reduction's own.

for i, j, k: c[i, j] += a[i, k] * b[j, k]       for k, j: packed[k, j] = b[j, k]
                                                for i, j, k: c[i, j] += a[i, k] * packed[k, j]
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from eggfuse.frontend.ir import Op, SymbolForm, Value
from eggfuse.model.affine import ONE, ZERO, numbered, variable, variables_of
from eggfuse.model.memory import Access, Buffer, new_cells, pattern
from eggfuse.model.plan import Packing
from eggfuse.model.program import Program
from eggfuse.model.statement import Axis, Header, Move, Part, Statement, serial_kind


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


def whole_memref(user: Statement, access: Access) -> Value | None:
    """A value that names all of the buffer, in its own coordinates."""
    buffer, view = access.buffer, access.memref
    if buffer.cell or buffer.origin.name != buffer.name or view is None or view.type is None:
        return None
    is_global = isinstance(view.owner, Op) and isinstance(view.owner.form, SymbolForm)
    return buffer.origin.value or (view if is_global and view in user.uses() else None)


def is_overwritten(program: Program, nest: Iterable[Statement], buffer: Buffer) -> bool:
    written = (other for statement in nest for other, slot in statement.slots if slot.written)
    return any(other is buffer or program.assumptions.overlap(other, buffer) for other in written)


def pack(user: Statement, load: Access, dimension: int, memref: Value) -> Packing:
    """Copy the buffer of `load`, which `memref` names, with `dimension` moved to the end."""
    source = load.buffer
    layout = [*(k for k in range(len(source.extents)) if k != dimension), dimension]
    extents = tuple(source.extents[k] or ZERO for k in layout)
    name = f"%{source.name[1:].replace('#', '_')}_packed" if source.name[1:].isidentifier() else "%packed"
    packed = new_cells(name, source.element, extents)
    long = [k for k, extent in enumerate(extents) if extent != ONE]
    outermost = user.axes[0]
    kinds = [outermost.header.kind, *[serial_kind(outermost.header.kind)] * len(long)]
    axes = tuple(
        Axis(Header(kinds[n], (ZERO,), (extents[k] - 1,)), outermost.op, f"%p{n}") for n, k in enumerate(long)
    )
    at = tuple(variable(f"i{long.index(k)}") if k in long else ZERO for k in range(len(layout)))
    original = tuple(at[layout.index(k)] for k in range(len(layout)))
    value = Value("%element", outermost.op, source.element)
    read = Access(source, pattern(original, (), False, True), outermost.op, source.element, memref, original)
    write = Access(packed, pattern(at, (), True, True), outermost.op, source.element)
    key, steps = (user.order, numbered("i", len(axes))), (Move(value, read), Move(value, write))
    code = Part(key, steps, indices=(), work=(), uses=user.uses() | {memref})
    transposed = pattern(tuple(load.pattern.index[k] for k in layout), (), False, True)
    return Packing(user.running([code], axes), load, load._replace(buffer=packed, pattern=transposed))


def reading(user: Statement, packings: Sequence[Packing]) -> Statement:
    """`user`, with its loads redirected to the copies."""
    moved = {packing.old: packing.new for packing in packings}
    return user.running(part.map_accesses(lambda access: moved.get(access, access)) for part in user.parts)


def renumbered(statements: Sequence[Statement]) -> dict[Statement, Statement]:
    """Each with its place among the others as its order."""

    def at(order: int, old: Statement) -> Statement:
        (part,) = old.parts
        return Statement(old.top, order, old.axes, (part._replace(key=(order, part.key[1])),), old.derived)

    return {statement: at(order, statement) for order, statement in enumerate(statements)}
