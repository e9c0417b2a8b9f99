"""What an optimizer has to be wary of: other threads, code that may not return, and extreme values."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from eggfuse.execution.generate.accesses import load, store
from eggfuse.execution.generate.draft import INTEGERS, LARGEST, RECURSIVE_CALL, Draft, Extent, Loop, Memref
from eggfuse.execution.generate.expressions import expression, recent
from eggfuse.execution.generate.loops import Span, nest, spans_of
from eggfuse.execution.generate.memrefs import argument, temporary
from eggfuse.execution.generate.nests import copy, fill, maps_under, pointwise, temporary_from

WORKGROUP = "#gpu.address_space<workgroup>"


def _atomic(draft: Draft, kind: str, operand: int, counter: Memref) -> None:
    value = draft.hoist(f"arith.constant {operand} : i32", "cst_")
    draft.define(f"memref.atomic_rmw {kind} {value}, {counter.name}[] : (i32, {counter.type}) -> i32")


def _synchronize(draft: Draft) -> None:
    if draft.chance(0.4):
        _atomic(draft, "addi", 1, argument(draft, [], "i32"))
    else:
        draft.emit("gpu.barrier")


def barrier(draft: Draft, source: Memref) -> None:
    """Between two nests, or in every iteration of their outer loops."""
    if draft.chance(0.3):

        @contextmanager
        def outer(extent: Extent) -> Iterator[None]:
            with nest(draft, [Span(extent)], parallel=False):
                _synchronize(draft)
                yield

        maps_under(draft, source, outer)
        return
    space = draft.random.choice(("", WORKGROUP, WORKGROUP))
    written = temporary_from(draft, source.shape, lambda _: expression(draft, source), space=space)
    _synchronize(draft)
    temporary_from(draft, source.shape, lambda _: expression(draft, written))


def critical_section(draft: Draft, source: Memref) -> None:
    """Each parallel iteration counts under a lock, and then works on its own row."""
    lock, count = (argument(draft, [], "i32") for _ in range(2))
    rows, *inner = source.shape
    inner = inner or [Extent(5)]
    target, index = temporary(draft, [rows, *inner]), Loop("%i0", 0, rows, affine=False, parallel=True)
    header = f"scf.parallel (%i0) = ({draft.index(0)}) to ({draft.value_of(rows)}) step ({draft.index(1)})"
    with draft.region(header, [index]):
        _atomic(draft, "assign", 1, lock)
        with nest(draft, spans_of(inner), parallel=False):
            old = load(draft, pointwise(count, []))
            one = draft.hoist("arith.constant 1 : i32", "cst_")
            store(draft, pointwise(count, []), draft.define(f"arith.addi {old}, {one} : i32"))
        _atomic(draft, "assign", 0, lock)
        with nest(draft, spans_of(inner), parallel=False):
            store(draft, pointwise(target, draft.loops), expression(draft, source))
    draft.memrefs.append(target)


def _end_unless(draft: Draft, condition: str) -> None:
    assertion = 'cf.assert {}, "too large"'
    match draft.random.choice(("exit", "callee", "assert")):
        case "assert":
            draft.emit(assertion.format(condition))
        case "callee":
            draft.declare(f"func.func private @check(%ok: i1) {{\n  {assertion.format('%ok')}\n  return\n}}")
            draft.emit(f"func.call @check({condition}) : (i1) -> ()")
        case _:
            draft.declare("func.func private @exit(i32)")
            status = draft.hoist("arith.constant 3 : i32", "cst_")
            draft.emit(f"scf.if {condition} {{}} else {{ func.call @exit({status}) : (i32) -> () }}")


def guard(draft: Draft, source: Memref) -> None:
    """Where `%k` is at its largest the program ends, before an access or a division that would fault."""
    limit, extent = max(INTEGERS["%k"]), Extent(0, "%k", INTEGERS["%k"])
    small = temporary(draft, [Extent(limit - 1)])
    fill(draft, small)
    early = temporary_from(draft, [extent], lambda _: expression(draft, source), parallel=False)
    _end_unless(draft, draft.define(f"arith.cmpi slt, %k, {draft.index(limit)} : index"))
    if draft.chance(0.5):
        quotient = f"affine.apply affine_map<()[s0] -> (2 floordiv ({limit} - s0))>()[%k]"
        extent = extent._replace(symbol=draft.define(quotient))
    with nest(draft, [Span(extent)], parallel=False) as loops:
        store(draft, pointwise(small, loops), load(draft, pointwise(early, loops)))
    draft.memrefs[-1:] = [small, source]


def recursion(draft: Draft, source: Memref) -> None:
    """After nests whose temporary could become scratch on the stack."""
    made = temporary_from(draft, source.shape, lambda _: expression(draft, source))
    temporary_from(draft, source.shape, lambda _: expression(draft, made))
    if made in draft.owned and not made.root.unread:
        draft.free(made)
    if not any(RECURSIVE_CALL in line for line in draft.lines):
        with draft.region("scf.if " + draft.define(f"arith.cmpi sgt, %depth, {draft.index(0)} : index")):
            draft.emit(f"%less = arith.subi %depth, {draft.index(1)} : index")
            draft.emit(RECURSIVE_CALL)


def memory_space(draft: Draft, source: Memref) -> None:
    """An argument in another space, or a copy into one."""
    if draft.chance(0.5):
        other = argument(draft, source.shape, space="1")
    else:
        copy(draft, source, other := temporary(draft, source.shape, space="1"))
    draft.memrefs.append(other)
    temporary_from(draft, source.shape, lambda _: expression(draft, other))


def extreme_bounds(draft: Draft, source: Memref) -> None:
    """Loops that `%begin` or `%end` cuts short, or that count up to the largest index."""
    style = draft.random.choice(("end", "end", "begin", "far"))

    @contextmanager
    def outer(extent: Extent) -> Iterator[None]:
        index, upper = Loop("%i0", 0, extent, affine=True, parallel=False), draft.value_of(extent)
        if style == "far" and extent.static:
            first = LARGEST - extent.static
            with draft.region(f"affine.for %far = {first} to {LARGEST}", [index]):
                draft.emit(f"%i0 = affine.apply affine_map<(d0) -> (d0 - {first})>(%far)")
                yield
            return
        bounds = f"0 to min affine_map<()[s0, s1] -> (s0, s1)>()[%end, {upper}]"
        if style == "begin":
            bounds = f"max affine_map<()[s0] -> (s0, 0)>()[%begin] to {upper}"
        with draft.region(f"affine.for %i0 = {bounds}", [index]):
            yield

    maps_under(draft, source, outer, covered=False)


def new_block(draft: Draft, source: Memref) -> None:
    """What follows stands in another block, perhaps after one that is skipped. Blocks are shuffled later."""
    draft.blocks += 1
    label = f"^bb{draft.blocks}"
    if draft.chance(0.5):
        test = draft.define(f"arith.cmpi sgt, %k, {draft.index(1)} : index")
        draft.emit(f"cf.cond_br {test}, {label}_then, {label}")
        draft.lines.append(f"{label}_then:")
        with draft.scope():
            made = temporary_from(draft, source.shape, lambda _: expression(draft, source))
            copy(draft, made, argument(draft, made.shape, exact=True))
    draft.emit(f"cf.br {label}")
    draft.lines.append(f"{label}:")
    temporary_from(draft, source.shape, lambda _: expression(draft, recent(draft)))


def same_bytes(draft: Draft, source: Memref) -> None:
    """Written through one view, and read through another of the same type and another run-time shape."""
    raw, type = "memref<256xi8>", f"memref<?x?x{draft.element}>"
    start = f"memref.view {draft.hoist(f'memref.alloca() : {raw}', 'raw')}[{draft.index(0)}]"
    shapes = [Extent(4), Extent(8)], [Extent(8), Extent(4)]
    first, second = (
        draft.define(f"{start}[{', '.join(map(draft.value_of, shape))}] : {raw} to {type}")
        for shape in shapes
    )
    with nest(draft, spans_of(shapes[0])):
        draft.emit(f"memref.store {expression(draft, source)}, {first}[%i0, %i1] : {type}")
    temporary_from(draft, [Extent(4)] * 2, lambda _: draft.define(f"memref.load {second}[%i0, %i1] : {type}"))


def series(draft: Draft, source: Memref) -> None:
    """A sum over a range of run-time length that needs no memory at all."""
    element, upper = draft.element, draft.define(f"arith.muli %k, {draft.index(300)} : index")
    header = f"scf.for %i0 = {draft.index(0)} to {upper} step {draft.index(1)}"
    total, first = draft.fresh(), draft.random.choice([*draft.scalars, draft.constant()])
    with draft.region(f"{total} = {header} iter_args(%sum = {first}) -> {element}") as ending:
        term = draft.define("arith.index_cast %i0 : index to i32")
        if element != "i32":
            term = draft.define(f"arith.sitofp {term} : i32 to {element}")
        term = draft.define(
            f"arith.{'divsi' if element == 'i32' else 'divf'} {term}, {draft.constant()} : {element}"
        )
        ending.append(
            f"scf.yield {draft.define(f'arith.add{element[0]} %sum, {term} : {element}')} : {element}"
        )
    draft.scalars.append(total)
