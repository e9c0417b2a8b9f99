"""The arguments, globals, temporaries and views of a random program."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import prod

from eggfuse.execution.generate.draft import ELEMENT_BYTES, Draft, Extent, Memref, Root, dense_strides

ARENA_TYPE = "memref<ARENAxi8>"  # its size is known only when the program is complete
NOALIAS = " {llvm.noalias}"
STACK_ELEMENTS = 256
GLOBAL_ELEMENTS = 64


def static_count(shape: Sequence[Extent]) -> int | None:
    return None if any(extent.symbol for extent in shape) else prod(extent.plus for extent in shape)


def argument(
    draft: Draft, shape: Sequence[Extent], element: str = "", exact: bool = False, space: str = ""
) -> Memref:
    """A new parameter. Unless `exact`, dynamic extents may be larger, with a `memref.dim` of their own."""
    memref = Memref(
        f"%arg{len(draft.parameters)}", tuple(shape), element or draft.element, Root("argument"), space=space
    )
    if shape and draft.unusual(0.06):
        memref = replace(memref, layout=((*[None] * (len(shape) - 1), draft.random.choice((1, None))), None))
    extents = list(shape)
    for axis, extent in enumerate(shape):
        if extent.symbol == "?" or (extent.symbol and not exact and draft.chance(0.4)):
            symbol = draft.hoist(f"memref.dim {memref.name}, {draft.index(axis)} : {memref.type}", "n")
            values = [value + extent.plus for value in extent.symbol_values]
            values[1] += 0 if exact else draft.random.choice((0, 1, 3))
            extents[axis] = Extent(0, symbol, tuple(values))
    draft.dynamic_extents += [extent for extent in extents if extent.symbol]
    noalias = "" if not element and draft.unusual(0.4) else NOALIAS
    draft.parameters.append(f"{memref.name}: {memref.type}{noalias}")
    return replace(memref, shape=tuple(extents))


def external(draft: Draft, shape: Sequence[Extent], writable: bool = True) -> Memref:
    """A new argument or global, in scope from here on."""
    count = static_count(shape)
    if count and count <= GLOBAL_ELEMENTS and draft.unusual(0.1):
        memref = Memref("", tuple(shape), draft.element, Root("global" if writable else "constant"))
        symbol = f"@table{len(draft.preamble)}"
        values = draft.literal()
        if len(shape) == 1:
            values = f"[{', '.join(draft.literal() for _ in range(count))}]"
        kind = "" if writable else "constant "
        draft.preamble.append(f'memref.global "private" {kind}{symbol} : {memref.type} = dense<{values}>')
        memref = replace(memref, name=draft.define(f"memref.get_global {symbol} : {memref.type}"))
    else:
        memref = argument(draft, shape)
    draft.memrefs.append(memref)
    return memref


def allocation(draft: Draft, memref: Memref) -> str:
    sizes = ", ".join(draft.value_of(extent) for extent in memref.shape if extent.symbol)
    return draft.define(f"memref.alloc({sizes}) : {memref.type}")


def temporary(draft: Draft, shape: Sequence[Extent], space: str = "") -> Memref:
    """Uninitialised, so the caller brings it into scope once it is written."""
    count = None if space else static_count(shape)
    memref = Memref("", tuple(shape), draft.element, Root("heap", len(draft.loops)), space=space)
    if count and not any(loop.parallel for loop in draft.loops) and draft.unusual(0.1):
        memref.root.kind = "arena"
        arena = draft.hoist(f"memref.alloc() : {ARENA_TYPE}", "arena")
        view = f"memref.view {arena}[{draft.index(draft.arena_bytes)}][] : {ARENA_TYPE} to {memref.type}"
        draft.arena_bytes += count * ELEMENT_BYTES[draft.element]
        return replace(memref, name=draft.define(view))
    if count is not None and count <= STACK_ELEMENTS and draft.unusual(0.2):
        memref.root.kind = "stack"
        return replace(memref, name=draft.define(f"memref.alloca() : {memref.type}"))
    memref = replace(memref, name=allocation(draft, memref))
    draft.owned.append(memref)
    return memref


def _convert(draft: Draft, source: Memref, result: Memref, op: str, joint: str = "to") -> Memref:
    return replace(result, name=draft.define(f"memref.{op} : {source.type} {joint} {result.type}"))


def _mixed(draft: Draft, extents: Sequence[Extent]) -> str:
    return ", ".join(draft.value_of(extent) if extent.symbol else str(extent.plus) for extent in extents)


def window(
    draft: Draft, source: Memref, offsets: Sequence[int], shape: Sequence[Extent], steps: Sequence[int]
) -> Memref:
    """A `memref.subview`."""
    offset = source.offset
    for start, stride in zip(offsets, source.strides, strict=True):
        if start:
            offset = None if offset is None or stride is None else offset + start * stride
    strides = tuple(stride and stride * step for stride, step in zip(source.strides, steps, strict=True))
    result = replace(source, shape=tuple(shape), layout=(strides, offset), erased=False)
    op = f"subview {source.name}{list(offsets)} [{_mixed(draft, shape)}] {list(steps)}"
    return _convert(draft, source, result, op)


def _subview(draft: Draft, source: Memref) -> Memref | None:
    offsets, shape, steps = [], [], []
    for extent in source.shape:
        offset = draft.random.randint(0, 2 if extent.plus > 3 else max(0, min(1, extent.plus - 1)))
        step = 2 if not extent.symbol and extent.plus > 4 and draft.chance(0.3) else 1
        offsets.append(offset)
        steps.append(step)
        shape.append(extent._replace(plus=(extent.plus - offset + step - 1) // step))
    return window(draft, source, offsets, shape, steps)


def _row(draft: Draft, source: Memref) -> Memref | None:
    """A subview that drops the first dimension."""
    if len(source.shape) < 2 or source.layout or source.erased or not static_count(source.shape):
        return None
    row, rest = draft.random.randrange(source.shape[0].plus), source.shape[1:]
    result = replace(source, shape=rest, layout=(source.strides[1:], row * (source.strides[0] or 0)))
    op = f"subview {source.name}{[row] + [0] * len(rest)} [1, {_mixed(draft, rest)}] {[1] * (len(rest) + 1)}"
    return _convert(draft, source, result, op)


def _cast(draft: Draft, source: Memref) -> Memref | None:
    return _convert(draft, source, replace(source, erased=True), f"cast {source.name}")


def _transpose(draft: Draft, source: Memref) -> Memref | None:
    if len(source.shape) < 2:
        return None
    result = replace(source, shape=source.shape[::-1], layout=(source.strides[::-1], source.offset))
    axes = [f"d{axis}" for axis in range(len(source.shape))]
    op = f"memref.transpose {source.name} ({', '.join(axes)}) -> ({', '.join(axes[::-1])})"
    return replace(result, name=draft.define(f"{op} : {source.type} to {result.type}"))


def _reshape(draft: Draft, source: Memref) -> Memref | None:
    """Merges the first two dimensions, or splits the only one."""
    count = static_count(source.shape)
    if not count or source.layout or source.erased:
        return None
    if len(source.shape) > 1:
        merged = Extent(source.shape[0].plus * source.shape[1].plus)
        groups = [[0, 1], *([axis] for axis in range(2, len(source.shape)))]
        result = replace(source, shape=(merged, *source.shape[2:]))
        return _convert(draft, source, result, f"collapse_shape {source.name} {groups}", "into")
    rows = draft.random.choice([rows for rows in range(1, 9) if count % rows == 0])
    result = replace(source, shape=(Extent(rows), Extent(count // rows)))
    op = f"expand_shape {source.name} [[0, 1]] output_shape {[rows, count // rows]}"
    return _convert(draft, source, result, op, "into")


def _reinterpret(draft: Draft, source: Memref) -> Memref | None:
    count = static_count(source.shape)
    if not count or count < 4 or source.layout:
        return None
    offset, rows = draft.random.randint(0, 1), draft.random.randint(1, 3)
    sizes = [rows, (count - offset) // rows] if rows > 1 else [count - offset]
    strides = dense_strides(sizes)
    result = replace(source, shape=tuple(map(Extent, sizes)), layout=(strides, offset), erased=False)
    op = f"reinterpret_cast {source.name} to offset: [{offset}], sizes: {sizes}, strides: {list(strides)}"
    return _convert(draft, source, result, op)


def _aligned(draft: Draft, source: Memref) -> Memref | None:
    return replace(source, name=draft.define(f"memref.assume_alignment {source.name}, 4 : {source.type}"))


def _distinct(draft: Draft, source: Memref) -> Memref | None:
    """From here on, `source` and a temporary are reached only through the results."""
    others = [other for other in draft.owned if other.root is not source.root and other in draft.memrefs]
    if not others:
        return None
    pair, name = (source, others[-1]), draft.fresh()
    operands, types = ", ".join(m.name for m in pair), ", ".join(m.type for m in pair)
    draft.emit(f"{name}:2 = memref.distinct_objects {operands} : {types}")
    draft.memrefs = [memref for memref in draft.memrefs if all(memref.root is not m.root for m in pair)]
    draft.memrefs.append(replace(others[-1], name=f"{name}#1"))
    return replace(source, name=f"{name}#0")


VIEWS: dict[Callable[[Draft, Memref], Memref | None], float] = {
    _subview: 4,
    _row: 1,
    _cast: 1,
    _transpose: 2,
    _reshape: 3,
    _reinterpret: 1,
    _aligned: 0.5,
    _distinct: 2,
}


def view(draft: Draft, source: Memref) -> Memref:
    """Another way to see `source`, in scope from here on. No view has two indices for one element."""
    result = draft.weighted(VIEWS)(draft, source)
    if result:
        draft.memrefs.append(result)
    return result or source
