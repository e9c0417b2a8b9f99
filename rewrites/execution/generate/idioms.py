"""What front ends and bufferization print: integer counters, computed subscripts, piecewise buffers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from eggfuse.execution.generate.accesses import load, store
from eggfuse.execution.generate.draft import RUNS, Draft, Extent, Loop, Memref, Root
from eggfuse.execution.generate.expressions import combine, expression, recent
from eggfuse.execution.generate.loops import Span, nest, spans_of
from eggfuse.execution.generate.memrefs import allocation, argument, temporary, window
from eggfuse.execution.generate.nests import copy, fill, fold, map_nest, maps_under, pointwise, temporary_from


def _index_op(draft: Draft, name: str, left: str, right: str) -> str:
    return draft.define(f"arith.{name} {left}, {right} : index")


def _read(draft: Draft, source: Memref, indices: Sequence[str]) -> str:
    source.root.unread = False
    return draft.define(f"memref.load {source.name}[{', '.join(indices)}] : {source.type}")


def integer_counters(draft: Draft, source: Memref) -> None:
    type = draft.random.choice(("i32", "i64"))

    @contextmanager
    def outer(extent: Extent) -> Iterator[None]:
        lower, step = (draft.hoist(f"arith.constant {number} : {type}", "cst_") for number in (0, 1))
        if extent.symbol:
            upper = draft.define(f"arith.index_cast {draft.value_of(extent)} : index to {type}")
        else:
            upper = draft.hoist(f"arith.constant {extent.plus} : {type}", "cst_")
        index = Loop("%i0", 0, extent, affine=False, parallel=False)
        with draft.region(f"scf.for %count = {lower} to {upper} step {step} : {type}", [index]):
            draft.emit(
                f"%i0 = arith.index_cast{draft.random.choice(('', '', 'ui'))} %count : {type} to index"
            )
            yield

    maps_under(draft, source, outer)


def computed_subscripts(draft: Draft, source: Memref) -> None:
    """Squares, products with `%k`, rotations and clamps, on one axis."""
    axis, style = draft.random.randrange(len(source.shape)), draft.random.randrange(4)
    extent = draft.value_of(source.shape[axis])

    def value(loops: Sequence[Loop]) -> str:
        indices = [loop.name for loop in loops]
        index, distance = indices[axis], draft.index(draft.random.randint(1, 2))
        if style == 3:
            moved = _index_op(draft, draft.random.choice(("addi", "subi")), index, distance)
            last = _index_op(draft, "subi", extent, draft.index(1))
            indices[axis] = _index_op(draft, "minsi", _index_op(draft, "maxsi", moved, draft.index(0)), last)
        else:
            name, other = (("muli", index), ("muli", "%k"), ("addi", distance))[style]
            indices[axis] = _index_op(draft, "remui", _index_op(draft, name, index, other), extent)
        return combine(draft, _read(draft, source, indices), expression(draft, source))

    temporary_from(draft, source.shape, value)


def flat_subscripts(draft: Draft, source: Memref) -> None:
    """Writes `i * n + j`, and reads it back, perhaps transposed or with rows of another length."""
    shape = source.shape[-2:] if source.shape[1:] else (*source.shape, Extent(3))
    rows, columns = map(draft.value_of, shape)
    type = f"memref<?x{draft.element}>"
    flat = draft.define(f"memref.alloc({_index_op(draft, 'muli', rows, columns)}) : {type}")

    def place(row: str, length: str, column: str) -> str:
        return f"{flat}[{_index_op(draft, 'addi', _index_op(draft, 'muli', row, length), column)}] : {type}"

    with nest(draft, spans_of(shape)):
        draft.emit(f"memref.store {expression(draft, source)}, {place('%i0', columns, '%i1')}")
    same = ("%i0", columns, "%i1")
    read = draft.random.choice((same, same, ("%i1", rows, "%i0"), ("%i0", draft.index(1), "%i1")))
    temporary_from(draft, shape, lambda _: draft.define(f"memref.load {place(*read)}"))
    draft.emit(f"memref.dealloc {flat} : {type}")


def broadcast(draft: Draft, source: Memref) -> None:
    """Of an argument whose extents are 1 in some runs."""
    extents = [tuple(1 if draft.chance(0.3) else extent.at(run) for run in RUNS) for extent in source.shape]
    other = argument(draft, [Extent(0, "?", values) for values in extents], exact=True)

    def value(loops: Sequence[Loop]) -> str:
        indices = []
        for loop, extent in zip(loops, other.shape, strict=True):
            unit = draft.define(f"arith.cmpi eq, {extent.symbol}, {draft.index(1)} : index")
            indices.append(draft.define(f"arith.select {unit}, {draft.index(0)}, {loop.name} : index"))
        return combine(draft, _read(draft, other, indices), expression(draft, recent(draft)))

    for _ in range(draft.random.randint(1, 2)):
        temporary_from(draft, source.shape, value)


def repeated_branch(draft: Draft, source: Memref) -> None:
    """Nests under one condition, spelled once or each time, with or without a nest between them."""
    test = f"arith.cmpi sgt, %k, {draft.index(1)} : index"
    shared = draft.define(test)
    for _ in range(2):
        target = temporary_from(draft, source.shape, lambda _: expression(draft, source))
    for _ in range(2):
        with draft.region(f"scf.if {shared if draft.chance(0.7) else draft.define(test)}"):
            with nest(draft, spans_of(target.shape)) as loops:
                cell = pointwise(target, loops)
                store(draft, cell, combine(draft, load(draft, cell), draft.constant()))
            if draft.chance(0.3):
                map_nest(draft, target)
        if draft.chance(0.3):
            map_nest(draft, target)


def carried_memrefs(draft: Draft, source: Memref) -> None:
    """A time loop that swaps two buffers, or that makes a new one in each step and frees those it owns."""
    first, second = (
        temporary_from(draft, source.shape, lambda _: expression(draft, source)) for _ in range(2)
    )
    draft.memrefs = [memref for memref in draft.memrefs if memref not in (first, second)]
    swaps, name, type = draft.chance(0.5), draft.fresh(), first.type
    false, true = (draft.hoist(f"arith.constant {flag}", "flag") for flag in ("false", "true"))
    steps = f"{draft.index(0)} to {draft.random.choice(('%k', draft.index(3)))} step {draft.index(1)}"
    other, types = (second.name, f"{type}, {type}") if swaps else (false, f"{type}, i1")
    header = (
        f"{name}:2 = scf.for %step = {steps} iter_args(%old = {first.name}, %other = {other}) -> ({types})"
    )
    with draft.region(header) as ending:
        old = replace(first, name="%old", root=Root("heap"))
        new = replace(old, name="%other" if swaps else allocation(draft, old), root=Root("heap"))
        draft.memrefs.append(old)
        made = temporary_from(draft, source.shape, lambda _: expression(draft, old))
        with nest(draft, spans_of(source.shape)) as loops:
            store(draft, pointwise(new, loops), expression(draft, made))
        if not swaps:
            draft.emit(f"scf.if %other {{ memref.dealloc %old : {type} }}")
        ending.append(f"scf.yield {new.name}, {'%old' if swaps else true} : {types}")
    last = replace(first, name=f"{name}#0", root=Root("heap"))
    temporary_from(draft, source.shape, lambda loops: load(draft, pointwise(last, loops)))
    if not swaps:
        draft.emit(f"scf.if {name}#1 {{ memref.dealloc {last.name} : {type} }}")


def _slab(draft: Draft, whole: Memref, axis: int, start: int, extent: Extent) -> Memref:
    offsets, shape = [0] * len(whole.shape), list(whole.shape)
    offsets[axis], shape[axis] = start, extent
    return window(draft, whole, offsets, shape, [1] * len(shape))


def _move(draft: Draft, source: Memref, target: Memref) -> None:
    if draft.chance(0.5):
        copy(draft, source, target)
        return
    with nest(draft, spans_of(source.shape)) as loops:
        store(draft, pointwise(target, loops), load(draft, pointwise(source, loops)))


def pieces(draft: Draft, source: Memref) -> None:
    """`pad`, `concatenate` or `roll` along one axis, and a nest that reads the whole."""
    axis, style = (
        draft.random.randrange(len(source.shape)),
        draft.random.choice(("pad", "concatenate", "roll")),
    )
    extent, width, shape = source.shape[axis], draft.random.randint(1, 2), list(source.shape)
    if style == "roll" and (extent.static or 0) > width:
        whole, rest = temporary(draft, shape), extent.shifted(-width)
        for start, part, to in ((rest.plus, Extent(width), 0), (0, rest, width)):
            _move(draft, _slab(draft, source, axis, start, part), _slab(draft, whole, axis, to, part))
    else:
        shape[axis] = extent.shifted(width * (2 if style == "pad" else 1))
        whole = temporary(draft, shape)
        if style == "pad":
            fill(draft, whole)
        else:
            head = _slab(draft, whole, axis, 0, Extent(width))
            _move(draft, temporary_from(draft, head.shape, lambda _: expression(draft, source)), head)
        _move(draft, source, _slab(draft, whole, axis, width, extent))
    draft.memrefs.append(whole)
    map_nest(draft, whole)


def dead_code(draft: Draft, source: Memref) -> None:
    """A sum that nothing uses, a buffer that nothing reads, or stores of which a later nest hides some."""
    term = partial(expression, draft, source)
    if draft.chance(0.3):
        fold(draft, spans_of(source.shape), [draft.constant()], term)
        return
    target = temporary_from(draft, source.shape, lambda _: term())
    draft.memrefs.remove(target)
    if draft.chance(0.5):
        with nest(draft, [Span(extent, int(draft.chance(0.3))) for extent in target.shape]) as loops:
            store(draft, pointwise(target, loops), term())
        draft.memrefs.append(target)
