"""Expected trip counts, and the bytes that a statement touches in part of its domain."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from eggfuse.cost.target import Target
from eggfuse.model.affine import ZERO, Affine, Quotient, counters_of, parameters_of, variable, variables_of
from eggfuse.model.band import Band, Path, filters, relative
from eggfuse.model.bounds import solved
from eggfuse.model.inverse import counters, unplaced_axes
from eggfuse.model.memory import SHAPES_KEPT, Pattern
from eggfuse.model.program import Program
from eggfuse.model.schedule import Paths
from eggfuse.model.statement import Domain, Shape, Slot, Work, shared_shape

STREAMS = 32
CACHE_WAY = 4096  # bytes
NEAR_BYTES = 256  # a prefetcher follows a stride of this length
SMALLEST_GUESS = 64
MOST_UNROLLED = 32  # copies of a statement that short loops may make
NARROW_TRIPS = 48
SHORT_TRIPS = 8  # LLVM unrolls such an inner loop before it looks for one to vectorize
# LLVM calls libmvec for vectors of these, up to `WIDEST_CALL` bytes. It takes wider ones apart into scalars.
VECTOR_LIBRARY = ("math.cos", "math.exp", "math.log", "math.powf", "math.sin", "math.tan")
WIDEST_CALL = 32
NEVER_EXPANDED = ("math.powf", "math.tan")  # these stay calls even with the `afn` flag
# Reductions that give the same bits in any order, so that LLVM vectorizes them.
_UNORDERED = ("arith.max", "arith.min", "arith.addi", "arith.muli", "arith.andi", "arith.ori", "arith.xori")


class Size(NamedTuple):
    bytes: float
    room: float  # that it takes up in a cache: rows a power of two apart compete for the same few sets
    scattered: float  # of the bytes, those in so many lone lines that nothing prefetches them


class Stream(NamedTuple):
    """How a prefetcher sees the accesses to one buffer."""

    stalled: float  # the share of its time that is added by finding it again after each jump
    abreast: float  # rows that are read side by side


def sized_for(program: Program, target: Target) -> Target:
    """With a guess for run-time extents that makes the largest buffer a `dynamic_extent` squared."""
    guesses = []
    for buffer in program.accessors if program.parameters else ():
        known = [extent.constant for extent in buffer.extents if extent and not extent.terms]
        if unknown := len(buffer.extents) - len(known):
            guesses.append((target.dynamic_extent**2 / max(math.prod(known), 1)) ** (1 / unknown))
    return _with_extent(target, round(max(min(guesses), SMALLEST_GUESS))) if guesses else target


@lru_cache(64)
def _with_extent(target: Target, extent: int) -> Target:
    return target if extent == target.dynamic_extent else replace(target, dynamic_extent=extent)


def expected(expression: Affine | None, target: Target, values: Mapping[str, float] | None = None) -> float:
    if expression is None:
        return target.dynamic_extent
    point = {name: (values or {}).get(name, target.dynamic_extent) for name in expression.variables()}
    return expression.interval({name: (value, value) for name, value in point.items()})[0]


@lru_cache(SHAPES_KEPT)
def trips(domain: Domain, target: Target, where: tuple[Affine, ...] = ()) -> tuple[float, ...]:
    """Of each loop, when those around it are halfway through, and only instances `where` these hold count."""
    middles: dict[str, float] = {}
    counts = []
    where += tuple([guard for guard in domain.guards if not parameters_of([guard])])
    for position, header in enumerate(domain.headers):
        name = f"i{position}"
        cut = solved((c for c in where if counters_of([c]) <= {name, *middles}), name)
        low = max(expected(e, target, middles) for e in header.lower + cut.lower)
        high = min(expected(e, target, middles) for e in header.upper + cut.upper)
        narrowed = any(cut) or len(header.lower + header.upper) > 2
        counts.append(high - low + 1 if high >= low else 1 if narrowed else target.dynamic_extent / 2)
        middles[name] = (low + high) / 2
    return tuple(counts)


@lru_cache(SHAPES_KEPT)
def short_axes(domain: Domain) -> frozenset[int]:
    spans = [
        (k, h.upper[0] - h.lower[0])
        for k, h in enumerate(domain.headers)
        if len(h.lower) == len(h.upper) == 1
    ]
    return frozenset(k for k, span in spans if not span.terms and span.constant < SHORT_TRIPS)


@lru_cache(SHAPES_KEPT)
def unrollable(domain: Domain, axes: tuple[int, ...]) -> bool:
    """Whether these loops together are as good as straight-line code."""
    if not short_axes(domain).issuperset(axes):
        return False
    headers = [domain.headers[k] for k in axes]
    return math.prod((header.upper[0] - header.lower[0]).constant + 1 for header in headers) <= MOST_UNROLLED


@lru_cache(SHAPES_KEPT)
def reduces(shape: Shape, outer: Path = ()) -> bool:
    """Whether it writes the same elements throughout some long loop inside those of `outer`."""
    long = {f"i{k}" for k in unplaced_axes(shape.domain, outer) if k not in short_axes(shape.domain)}
    return any(p.write and not long <= p.variables for slot in shape.slots for p in slot.patterns)


@lru_cache(SHAPES_KEPT)
def canonical_shape(shape: Shape, target: Target) -> Shape:
    """One shape for all those that differ only in ops which cost the same."""

    def priced(op: str) -> str:
        return f"{target.cycles(op)} {op.startswith(_UNORDERED)}" if op.startswith("arith.") else op

    return shared_shape(
        shape.domain, shape.slots, tuple([w._replace(op=priced(w.op)) for w in shape.work]), shape.affine_only
    )


def is_polynomial(work: Work, target: Target) -> bool:
    """Whether the back end expands it inline. Only a named machine does that to `afn` math."""
    return work.approximates and target.vectors and f"afn {work.op}" in target.ops


def cycles_of(work: Work, target: Target) -> tuple[float, ...]:
    """For a scalar, and for a vector if it has such a form."""
    return target.ops[f"afn {work.op}"] if is_polynomial(work, target) else target.cycles(work.op)


def calls_library(op: str, approximates: bool) -> bool:
    """Whether a vector of it is a call to the vector math library, and not inline code."""
    return op in VECTOR_LIBRARY and (op in NEVER_EXPANDED or not approximates)


def calls_along(shape: Shape, axis: int) -> int:
    """Its library calls whose operands change in that loop."""
    return sum(calls_library(w.op, w.approximates) and f"i{axis}" in w.varies for w in shape.work)


def revisits(shape: Shape) -> bool:
    """Whether it writes the same elements throughout some loop, however short."""
    writes = (p for slot in shape.slots for p in slot.patterns if p.write)
    return any(not p.variables.issuperset(shape.domain.box) for p in writes)


def stays(shape: Shape, axis: int) -> bool:
    """Whether it writes the same elements throughout that loop."""
    writes = [p for slot in shape.slots for p in slot.patterns if p.write]
    return bool(writes) and all(f"i{axis}" not in p.variables and None not in p.index for p in writes)


def rereads(shape: Shape, axis: int) -> bool:
    """Whether each iteration of that loop reads all of some array again."""
    operands = (p for slot in shape.slots if not slot.written for p in slot.patterns)
    return any(p.variables and f"i{axis}" not in p.variables for p in operands)


@lru_cache(SHAPES_KEPT)
def overlaps_along(shape: Shape, axis: int) -> bool:
    """Whether an iteration of that loop reads an element that the one before it has read as a neighbour."""
    onward = {f"i{axis}": variable(f"i{axis}") + 1}
    for slot in (slot for slot in shape.slots if not slot.written):
        moving = {p.index for p in slot.patterns if f"i{axis}" in p.variables and None not in p.index}
        if any(tuple([e and e.substitute(onward) for e in index]) in moving for index in moving):
            return True
    return False


@lru_cache(SHAPES_KEPT)
def is_ordered(shape: Shape, axis: int, liberties: bool = False) -> bool:
    """Whether that loop holds a reduction whose steps keep their order. `liberties` are `fastmath` flags."""
    counter, writes = f"i{axis}", (p for slot in shape.slots for p in slot.patterns if p.write)
    steps = (work for work in shape.work if work.accumulates and counter in work.varies)
    stays = any(counter not in p.variables and None not in p.index for p in writes)
    return stays and not all(
        work.op.startswith(_UNORDERED) or (liberties and work.reassociates) for work in steps
    )


@lru_cache(SHAPES_KEPT)
def transposes(shape: Shape) -> bool:
    """Whether one access walks down the columns of its buffer when another walks along a row."""
    short = {f"i{k}" for k in short_axes(shape.domain)}
    indices = {p.index for slot in shape.slots for p in slot.patterns if len(p.index) > 1}
    rows = {name for index in indices for name in variables_of(index[-1:]) - short if name[0] == "i"}
    return any(rows & variables_of(index[:-1]) - variables_of(index[-1:]) for index in indices)


class _Division(NamedTuple):
    trips: float  # of the last loop of a path
    spans: Mapping[str, float]


@lru_cache(SHAPES_KEPT)
def _division(domain: Domain, path: Path, where: tuple[Affine, ...], target: Target) -> _Division:
    whole = {f"i{k}": count for k, count in enumerate(trips(domain, target, where))}
    if not path:
        return _Division(1, whole)
    band, spans = path[-1], dict(_division(domain, path[:-1], where, target).spans)
    if placed := counters(domain, path).keys() - counters(domain, path[:-1]).keys():
        return _Division(math.prod(spans[name] for name in placed), spans | dict.fromkeys(placed, 1))
    name = next((f"i{k}" for k in reversed(band.axes) if spans[f"i{k}"] > 1), f"i{band.axis}")
    strips = [outer.unit for outer in path[:-1] if outer.axis == band.axis and outer.unit > band.unit]
    count = max(min(min([whole[name], *strips]) / band.unit, band.radix or math.inf, spans[name]), 1)
    return _Division(count, spans | {name: spans[name] / count})


@lru_cache(SHAPES_KEPT)
def band_trips(domain: Domain, path: Path, target: Target) -> float:
    """In how many iterations of the last loop of `path` the statement runs."""
    return _division(domain, path, filters(path), target).trips


def spans(domain: Domain, path: Path, target: Target) -> Mapping[str, float]:
    """How many values each counter takes in one iteration of the loops of `path`."""
    return _division(domain, path, filters(path), target).spans


def loop_trips(paths: Paths, target: Target) -> float:
    """Of the last loop of `paths`."""
    members = {(statement.shape.domain, path) for statement, path in paths.items()}
    return max(band_trips(domain, path, target) * abs(path[-1].scale) for domain, path in members)


def is_narrow(shape: Shape, band: Band) -> bool:
    """Whether a loop has a constant length that LLVM may unroll in full."""
    header = shape.domain.headers[band.axis]
    span = header.upper[0] - header.lower[0]
    return (
        band.whole
        and not span.terms
        and len(header.lower + header.upper) == 2
        and span.constant < NARROW_TRIPS
    )


def instructions(shape: Shape) -> float:
    """About how many LLVM counts for one instance; most accesses need one more for their address."""
    return len(shape.work) + 1.6 * sum(len(slot.patterns) for slot in shape.slots)


def slope(expression: Affine, name: str) -> float:
    """By how much it grows on average when `name` grows by one."""
    return sum(
        factor * (slope(atom.dividend, name) / atom.divisor if isinstance(atom, Quotient) else atom == name)
        for atom, factor in expression.terms
    )


@lru_cache(SHAPES_KEPT)
def strides(slot: Slot, target: Target) -> list[float]:
    """In elements."""
    sizes = [max(expected(extent, target), 1) for extent in slot.extents]
    return [math.prod(sizes[k + 1 :]) for k in range(len(sizes))]


@lru_cache(SHAPES_KEPT)
def likely_index(domain: Domain, pattern: Pattern) -> tuple[Affine, ...]:
    """With a guess for each subscript that is not affine: it follows counters that no other subscript has."""
    free = [variable(name) for name in domain.box if name not in pattern.variables]
    unknown = [k for k, subscript in enumerate(pattern.index) if subscript is None]
    guesses = {k: free.pop() for k in reversed(unknown[1:]) if free}
    guesses.update({k: sum(free, ZERO) for k in unknown[:1]})
    return tuple(subscript or guesses.get(k, ZERO) for k, subscript in enumerate(pattern.index))


def _hidden_spans(pattern: Pattern, target: Target) -> dict[str, float]:
    spans = {}
    for name in pattern.variables:
        if name[0] == "e":
            ends = [(c.coefficient(name), c.constant) for c in pattern.where if c.variables() == {name}]
            low = max((-at / factor for factor, at in ends if factor > 0), default=0)
            high = min(
                (at / -factor for factor, at in ends if factor < 0), default=low + target.dynamic_extent
            )
            spans[name] = max(high - low + 1, 1)
    return spans


def _cluster_bytes(
    slot: Slot, cluster: Sequence[tuple[Affine, ...]], spans: Mapping[str, float], target: Target
) -> Size:
    """Subscripts that differ only by constants, as a number of runs of adjacent cache lines."""
    run, runs, alignment = float(slot.element_bytes), 1.0, 0
    for k, stride in reversed(list(enumerate(strides(slot, target)))):
        subscript, offsets = cluster[0][k], {index[k].constant for index in cluster}
        moving = [(abs(slope(subscript, n)), spans[n]) for n in sorted(subscript.variables()) if n in spans]
        width = max(offsets) - min(offsets) + 1 + sum(step * (span - 1) for step, span in moving)
        count = min(width, len(offsets) * math.prod(span for _, span in moving))
        gap = stride * slot.element_bytes * width / max(count, 1)
        if gap <= max(run, target.line_bytes) * 1.25:
            run += (width - 1) * stride * slot.element_bytes
        else:
            runs *= count
            if count > 1 and not any(extent is None or extent.terms for extent in slot.extents[k + 1 :]):
                alignment = math.gcd(alignment, int(stride * slot.element_bytes), CACHE_WAY)
    run = max(run, target.line_bytes)
    return Size(
        max(runs, 1) * run,
        max(runs, 1) * max(run, alignment),
        runs * run * (runs > STREAMS and run == target.line_bytes),
    )


@lru_cache(SHAPES_KEPT)
def footprint(shape: Shape, path: Path, target: Target) -> tuple[Size, ...]:
    """For each slot, the bytes that one iteration of the loops of `path` brings into a cache."""
    if path != (unshifted := relative(path, path)):
        return footprint(shape, unshifted, target)
    moving = dict(spans(shape.domain, path, target))
    sizes = []
    for slot in shape.slots:
        clusters = defaultdict(list)
        for pattern in slot.patterns:
            clusters[tuple(e and e.terms for e in pattern.index)].append(pattern)
        whole = slot.element_bytes * math.prod(max(expected(extent, target), 1) for extent in slot.extents)
        parts = [
            _cluster_bytes(
                slot,
                [likely_index(shape.domain, pattern) for pattern in cluster],
                moving | _hidden_spans(cluster[0], target),
                target,
            )
            for cluster in clusters.values()
        ]
        sizes.append(
            Size(*(min(sum(column), max(whole, target.line_bytes)) for column in zip(*parts, strict=True)))
        )
    return tuple(sizes)


def _stream(slot: Slot, domain: Domain, path: Path, target: Target) -> Stream:
    subscripts = list(zip(likely_index(domain, slot.patterns[0]), strides(slot, target), strict=True))

    def step(band: Band) -> float:
        elements = abs(sum(slope(e, f"i{band.axis}") * stride for e, stride in subscripts))
        return elements * slot.element_bytes * band.unit

    path += tuple(sorted(map(Band.along, unplaced_axes(domain, path)), key=step, reverse=True))
    run, abreast = float(slot.element_bytes), 1.0
    for depth, band in reversed(list(enumerate(path))):
        count = band_trips(domain, path[: depth + 1], target)
        if step(band) <= max(run * 1.25, NEAR_BYTES):
            run = max(run, step(band) * count)
        elif count > SHORT_TRIPS:
            return Stream(min(target.restart_bytes / run, 1), abreast)
        elif run <= NEAR_BYTES:
            abreast *= count
    return Stream(0, abreast)


@lru_cache(SHAPES_KEPT)
def streams(shape: Shape, path: Path, target: Target) -> list[Stream]:
    """For each slot, with the loops that `path` leaves open in the order that suits it best."""
    return [_stream(slot, shape.domain, path, target) for slot in shape.slots]


@lru_cache(SHAPES_KEPT)
def paces(patterns: tuple[Pattern, ...], band: Band) -> list[tuple[int, Fraction]]:
    """The subscripts that move with a band, and by how much in each iteration."""
    slopes = [(k, slope(e, f"i{band.axis}")) for found in patterns for k, e in enumerate(found.index) if e]
    steps = [(k, Fraction(step).limit_denominator(1 << 20)) for k, step in dict.fromkeys(slopes)]
    return [(k, step * band.unit / band.scale) for k, step in steps if step]
