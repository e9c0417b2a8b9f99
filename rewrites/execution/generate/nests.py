"""The loop nests of a random program: maps, reductions, products, and the ops between them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from math import prod

from eggfuse.execution.generate.accesses import (
    SCALAR,
    Access,
    Lanes,
    Subscript,
    claim,
    load,
    mirrored,
    store,
    writable,
)
from eggfuse.execution.generate.draft import Draft, Extent, Loop, Memref
from eggfuse.execution.generate.expressions import (
    accumulate,
    branch_on,
    combine,
    expression,
    operand_from,
    recent,
)
from eggfuse.execution.generate.loops import PARALLEL, Span, loop, nest, pick_kind, span_over, spans_of
from eggfuse.execution.generate.memrefs import external, temporary, view, window

PRODUCT_ELEMENTS = 2000  # the largest matrix that is multiplied by another


def pointwise(memref: Memref, loops: Sequence[Loop]) -> Access:
    return Access(memref, tuple(Subscript(((1, loop),)) for loop in loops))


def fill(draft: Draft, memref: Memref) -> None:
    if draft.unusual(0.1):
        draft.emit(
            f"linalg.fill ins({draft.constant()} : {draft.element}) outs({memref.name} : {memref.type})"
        )
        return
    with nest(draft, spans_of(memref.shape)) as loops:
        store(draft, pointwise(memref, loops), draft.constant())


@contextmanager
def _output(draft: Draft, spans: Sequence[Span], covered: bool = True) -> Iterator[Memref]:
    """A memref that the spans fit in, which stays out of scope meanwhile if it starts uninitialised."""
    shape = [span.upper._replace(plus=max(span.upper.plus, 0 if span.upper.symbol else 1)) for span in spans]
    covered = covered and all(span.full and span.upper == e for span, e in zip(spans, shape, strict=True))
    fitting = [
        memref
        for memref in draft.memrefs
        if len(memref.shape) == len(shape)
        and memref.root.kind != "constant"
        and all(map(Extent.covers, memref.shape, shape))
    ]
    if fitting and draft.chance(0.35):
        target = draft.random.choice(fitting)
    elif draft.chance(0.7 if covered else 0.3 * (draft.size > 1)):
        padding = 2 * (draft.size > 1 and draft.unusual(0.1))
        target = temporary(draft, [extent.shifted(padding) for extent in shape])
        if padding or not covered:
            fill(draft, target)
            draft.memrefs.append(target)
    else:
        target = external(draft, [extent.shifted(draft.chance(0.15)) for extent in shape])
    yield target
    draft.memrefs = [*(memref for memref in draft.memrefs if memref != target), target]


def _destination(draft: Draft, target: Memref, loops: Sequence[Loop]) -> Access:
    """Where a nest writes the memref that `_output` gave it."""
    if target in draft.memrefs and draft.chance(0.5) and (access := writable(draft, target)):
        return access
    subscripts = (
        mirrored(loop, extent) if draft.chance(0.05) else Subscript(((1, loop),))
        for loop, extent in zip(loops, target.shape, strict=True)
    )
    return claim(draft, Access(target, tuple(subscripts)))


def _spans(draft: Draft, source: Memref) -> list[Span]:
    spans = [span_over(draft, extent) for extent in source.shape]
    return spans[::-1] if draft.unusual(0.15) else spans


def map_nest(draft: Draft, source: Memref) -> None:
    """Pointwise code, stencils, updates in place and recurrences."""
    spans = _spans(draft, source)
    with _output(draft, spans) as target, nest(draft, spans) as loops:
        destination = _destination(draft, target, loops)
        value = expression(draft, source)
        if target in draft.memrefs and draft.unusual(0.15):
            with draft.region(branch_on(draft, value)):
                store(draft, destination, value)
        else:
            store(draft, destination, value)
        if draft.unusual(0.15) and (second := writable(draft, draft.random.choice(draft.memrefs))):
            store(draft, second, combine(draft, value, operand_from(draft, source, SCALAR)))


def maps_under(
    draft: Draft,
    source: Memref,
    outer: Callable[[Extent], AbstractContextManager[None]],
    covered: bool = True,
) -> None:
    """Two maps in a row, whose outermost loops `outer` writes."""
    for _ in range(2):
        spans = spans_of(source.shape)
        with _output(draft, spans, covered) as target, outer(source.shape[0]), nest(draft, spans[1:]):
            destination = _destination(draft, target, draft.loops)
            store(draft, destination, expression(draft, source))
        source = target


def temporary_from(
    draft: Draft,
    shape: Sequence[Extent],
    value: Callable[[Sequence[Loop]], str],
    space: str = "",
    parallel: bool = True,
) -> Memref:
    """A new buffer with a `value` in each element, in scope from here on."""
    target = temporary(draft, shape, space)
    with nest(draft, spans_of(shape), parallel) as loops:
        store(draft, pointwise(target, loops), value(loops))
    draft.memrefs.append(target)
    return target


def _vector_nest(draft: Draft, source: Memref) -> None:
    lanes = Lanes(draft.random.choice((2, 4, 3)), clipped=draft.chance(0.25))
    *outer, last = source.shape
    if not last.symbol and last.plus < lanes.width + 1:
        lanes = lanes._replace(clipped=True)
    slack = 0 if lanes.clipped else lanes.width - 1 + draft.chance(0.3)
    spans = spans_of(source.shape)
    with _output(draft, spans, covered=False) as target:
        spans[len(outer)] = Span(last.shifted(-slack), step=lanes.width)
        with nest(draft, spans) as loops:
            lanes = lanes if target.strides[-1] == 1 else SCALAR
            destination = claim(draft, pointwise(target, loops)._replace(lanes=lanes))
            store(draft, destination, expression(draft, source, lanes))


def fold(draft: Draft, spans: Sequence[Span], inits: Sequence[str], term: Callable[[], str]) -> list[str]:
    """Sums of `term` that loops carry as values."""
    kind = pick_kind(draft)
    count = len(spans) if kind in PARALLEL else 1
    with loop(draft, kind, spans[:count], inits) as carried:
        if spans[count:]:
            carried.yielded = fold(draft, spans[count:], carried.current, term)
        elif carried.current:
            carried.yielded = [accumulate(draft, total, term()) for total in carried.current]
            if draft.unusual(0.1):
                carried.yielded = carried.yielded[::-1]
        else:
            carried.yielded = [term() for _ in inits]
    return carried.results


def _total(draft: Draft, source: Memref) -> None:
    """A reduction to scalars, which later nests may use."""
    inits = [draft.constant() for _ in range(draft.random.randint(1, 2))]
    draft.scalars += fold(draft, _spans(draft, source), inits, lambda: expression(draft, source))


def _reduce_into(draft: Draft, kept: Sequence[Span], folded: Span, term: Callable[[], str]) -> None:
    style = draft.random.choice(("carried", "initialised inside", "initialised before"))
    with _output(draft, kept, style != "initialised before") as target, nest(draft, kept) as loops:
        cell = _destination(draft, target, loops)
        if style == "carried":
            store(draft, cell, fold(draft, [folded], [draft.constant()], term)[0])
            return
        if style == "initialised inside":
            store(draft, cell, draft.constant())
        with nest(draft, [folded], parallel=False):
            store(draft, cell, accumulate(draft, load(draft, cell), term()))


def _reduction(draft: Draft, source: Memref) -> None:
    *kept, folded = _spans(draft, source)
    _reduce_into(draft, kept, folded, lambda: expression(draft, source))


def _product_of(draft: Draft, left: Memref, right: Memref) -> str:
    factors = ", ".join(operand_from(draft, memref, SCALAR) for memref in (left, right))
    return draft.define(f"arith.mul{draft.element[0]} {factors} : {draft.element}")


def _product(draft: Draft, source: Memref) -> None:
    """A matrix times a vector or a matrix."""
    *rows, inner = source.shape[-2:]
    columns = [Extent(draft.random.randint(20, 24) if draft.large else draft.random.randint(2, 5))]
    small = prod(extent.at(0) for extent in source.shape) <= PRODUCT_ELEMENTS
    columns *= small and (not rows or draft.chance(0.6))
    weights = external(draft, [inner, *columns], writable=False)
    kept = [Span(extent) for extent in (*rows, *columns)]
    _reduce_into(draft, kept, Span(inner), lambda: _product_of(draft, source, weights))


def _convolution(draft: Draft, source: Memref) -> None:
    """Has a short constant inner loop."""
    *outer, last = source.shape
    taps = Extent(draft.random.randint(2, 3))
    weights = external(draft, [taps], writable=False)
    upper = last.shifted(1 - taps.plus) if last.symbol or last.plus >= taps.plus else last
    _reduce_into(
        draft, [*map(Span, outer), Span(upper)], Span(taps), lambda: _product_of(draft, source, weights)
    )


def _imperfect(draft: Draft, source: Memref) -> None:
    """Row by row, with values and scratch rows that pass between the inner loops."""
    first, *inner = spans = _spans(draft, source)
    if not inner:
        map_nest(draft, source)
        return
    with _output(draft, spans) as target, nest(draft, [first], parallel=target not in draft.memrefs) as rows:
        draft.scalars.append(expression(draft, source))
        if draft.chance(0.5):
            scratch = temporary(draft, source.shape[1:])
            with nest(draft, spans_of(scratch.shape)) as loops:
                store(draft, pointwise(scratch, loops), expression(draft, source))
            draft.memrefs.append(scratch)
        if draft.chance(0.6):
            draft.scalars += fold(draft, inner, draft.scalars[-1:], lambda: expression(draft, recent(draft)))
        with nest(draft, inner) as loops:
            destination = _destination(draft, target, [*rows, *loops])
            store(draft, destination, combine(draft, expression(draft, recent(draft)), draft.scalars[-1]))


def copy(draft: Draft, source: Memref, target: Memref) -> None:
    draft.emit(f"memref.copy {source.name}, {target.name} : {source.type} to {target.type}")
    source.root.unread, target.root.unread = False, True


def _copy(draft: Draft, source: Memref) -> None:
    """Into a new temporary, or into the middle of a padded one."""
    padding = draft.random.randint(0, 1)
    target = inside = temporary(draft, [extent.shifted(2 * padding) for extent in source.shape])
    if padding:
        fill(draft, target)
        ones = [1] * len(source.shape)
        inside = window(draft, target, ones, source.shape, ones)
    copy(draft, source, inside)
    draft.memrefs.append(target)


def _between(draft: Draft, source: Memref) -> None:
    """A single access outside any nest."""
    if draft.chance(0.5) and (access := writable(draft, source)):
        store(draft, access, expression(draft, source))
    else:
        draft.scalars.append(expression(draft, source))


def _call(draft: Draft, source: Memref) -> None:
    """A private function that runs a recurrence along the first dimension."""
    if source.root.kind == "constant" or not all(extent.covers(Extent(1)) for extent in source.shape[1:]):
        return
    symbol, element, rest = f"@sweep{len(draft.preamble)}", draft.element, ", 0" * len(source.shape[1:])
    draft.preamble.append(f"""func.func private {symbol}(%m: {source.type}) {{
  %c0 = arith.constant 0 : index
  %n = memref.dim %m, %c0 : {source.type}
  affine.for %i = 1 to %n {{
    %a = affine.load %m[%i - 1{rest}] : {source.type}
    %b = affine.load %m[%i{rest}] : {source.type}
    %c = arith.sub{element[0]} %b, %a : {element}
    affine.store %c, %m[%i{rest}] : {source.type}
  }}
  return
}}""")
    draft.emit(f"func.call {symbol}({source.name}) : ({source.type}) -> ()")


NESTS: dict[Callable[[Draft, Memref], None], float] = {
    _reduction: 2,
    _total: 2,
    _imperfect: 2,
    _product: 1.5,
    _vector_nest: 1.5,
    _convolution: 1,
    _copy: 1,
}


def any_nests(draft: Draft, count: int) -> None:
    """That many nests in a row, some of them under a time loop or a condition."""
    while count:
        if count > 1 and draft.depth == 1 and draft.unusual(0.1):
            inside = draft.random.randint(2, count)
            steps = [Span(Extent(draft.random.randint(1, 3)))]
            with nest(draft, steps, parallel=False) if draft.chance(0.6) else draft.region(branch_on(draft)):
                any_nests(draft, inside)
            count -= inside
            continue
        if draft.unusual(0.1):
            draft.random.choice((_between, _between, _call))(draft, recent(draft))
        if draft.unusual(0.1):
            draft.emit("// a comment with %names, a { and an affine.for")
        if draft.chance(0.25):
            external(draft, recent(draft).shape, writable=False)
            draft.memrefs[-2:] = draft.memrefs[:-3:-1]
        source = view(draft, recent(draft)) if draft.unusual(0.2) else recent(draft)
        (draft.weighted(NESTS) if draft.unusual(0.45) else map_nest)(draft, source)
        spent = [memref for memref in draft.owned if not memref.root.unread]
        if (
            spent
            and draft.chance(0.2)
            and any(m.shape and m.root is not spent[0].root for m in draft.memrefs)
        ):
            draft.free(spent[0])
        count -= 1
