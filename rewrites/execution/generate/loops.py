"""The loops of a random program, in each of the five kinds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from eggfuse.execution.generate.draft import Draft, Extent, Loop

SEQUENTIAL = {"affine.for": 3.0, "scf.for": 1.0}
PARALLEL = {"scf.parallel": 3.0, "affine.parallel": 1.0, "scf.forall": 0.5}
PROCESSORS = ("block_x", "block_y", "thread_x", "thread_y")
RUN_TIME_STEP = 0  # stands for the argument `%k`


class Span(NamedTuple):
    upper: Extent
    lower: int = 0
    step: int = 1
    band: tuple[int | None, int] | None = None  # also stay within these distances of the enclosing index

    @property
    def full(self) -> bool:
        return self == Span(self.upper)


def spans_of(shape: Sequence[Extent]) -> list[Span]:
    return [Span(extent) for extent in shape]


def span_over(draft: Draft, extent: Extent) -> Span:
    """All of `extent` or a part of it."""
    span = Span(extent)
    if (extent.symbol or extent.plus > 2) and draft.chance(0.25):
        lower, margin = draft.random.choice(((0, 1), (1, 0), (1, 1), (0, 2), (2, 0)))
        span = Span(extent.shifted(-margin), lower)
    elif not extent.symbol and draft.unusual(0.08):
        span = Span(Extent(min(extent.plus, draft.random.choice((extent.plus // 2, extent.plus // 2, 1, 0)))))
    if draft.unusual(0.08):
        span = span._replace(step=draft.random.choice((2, 3, RUN_TIME_STEP)))
    if draft.unusual(0.08):
        span = span._replace(band=draft.random.choice(((None, 0), (None, 1), (-1, 2), (0, 4))))
    return span


def pick_kind(draft: Draft, parallel: bool = True) -> str:
    if not draft.oddity:
        return draft.random.choice(("affine.for", "scf.parallel")) if parallel else "affine.for"
    return draft.weighted(PARALLEL if parallel and draft.chance(0.4) else SEQUENTIAL)


def _affine_bounds(span: Span, outer: str, symbol: str) -> tuple[list[str], list[str]]:
    upper = f"{symbol} + {span.upper.plus}" if span.upper.symbol else str(span.upper.plus)
    below, above = span.band or (None, None)
    return (
        [str(span.lower), *([] if below is None else [f"{outer} + {below}"])],
        [upper, *([] if above is None else [f"{outer} + {above}"])],
    )


def _affine_for(draft: Draft, span: Span, index: str) -> str:
    outer = draft.loops[-1].name if span.band else ""
    bounds = []
    for terms, extremum in zip(_affine_bounds(span, "d0", "s0"), ("max", "min"), strict=True):
        dim, symbol = outer if len(terms) > 1 else "", span.upper.symbol if "s0" in terms[0] else ""
        applied = f"affine_map<({dim and 'd0'})[{symbol and 's0'}] -> ({', '.join(terms)})>({dim})[{symbol}]"
        simple = symbol if terms[0] == "s0 + 0" else applied if symbol else terms[0]
        bounds.append(f"{extremum} {applied}" if dim else simple)
    return f"affine.for {index} = {bounds[0]} to {bounds[1]}" + (
        f" step {span.step}" if span.step > 1 else ""
    )


def _affine_parallel(draft: Draft, spans: Sequence[Span]) -> list[list[str]]:
    outer = draft.loops[-1].name if draft.loops else ""
    bounds = [_affine_bounds(span, outer, f"symbol({span.upper.symbol})") for span in spans]
    return [
        [f"{extremum}({', '.join(bound[side])})" if bound[side][1:] else bound[side][0] for bound in bounds]
        for side, extremum in enumerate(("max", "min"))
    ] + [[str(span.step) for span in spans]]


def _scf_bounds(draft: Draft, span: Span) -> list[str]:
    bounds = [draft.index(span.lower), draft.value_of(span.upper)]
    for side, distance in enumerate(span.band or ()):
        if distance is not None:
            edge = draft.define(f"arith.addi {draft.loops[-1].name}, {draft.index(distance)} : index")
            bounds[side] = draft.define(f"arith.{('maxsi', 'minsi')[side]} {bounds[side]}, {edge} : index")
    return [*bounds, "%k" if span.step == RUN_TIME_STEP else draft.index(span.step)]


def _attributes(draft: Draft, kind: str, rank: int) -> str:
    if draft.unusual(0.06):
        return f" {{tune.unroll = {draft.random.choice((2, 2, 4))} : i64}}"
    if kind == "scf.parallel" and len(draft.loops) + rank <= len(PROCESSORS) and draft.unusual(0.05):
        maps = "map = (d0) -> (d0), bound = (d0) -> (d0)"
        mapping = (
            f"#gpu.loop_dim_map<processor = {p}, {maps}>" for p in PROCESSORS[len(draft.loops) :][:rank]
        )
        return f" {{mapping = [{', '.join(mapping)}]}}"
    return ""


@dataclass
class Carried:
    """The values that a loop carries. Its body sets `yielded`, to contributions if the loop is parallel."""

    inits: Sequence[str] = ()
    current: Sequence[str] = ()  # empty if the loop is parallel
    yielded: Sequence[str] = ()
    results: list[str] = field(default_factory=list)


def _reduce(draft: Draft, contributions: Sequence[str], types: str) -> list[str]:
    element = draft.element
    combiners = ("addi", "maxsi") if element == "i32" else ("addf", "maximumf")
    regions = (
        f"{{ ^bb0(%lhs: {element}, %rhs: {element}): "
        f"%both = arith.{draft.random.choice(combiners)} %lhs, %rhs : {element} "
        f"scf.reduce.return %both : {element} }}"
        for _ in contributions
    )
    return [f"scf.reduce({', '.join(contributions)} : {types}) {', '.join(regions)}"]


@contextmanager
def loop(draft: Draft, kind: str, spans: Sequence[Span], inits: Sequence[str] = ()) -> Iterator[Carried]:
    """One loop op. An affine kind gives way to its scf counterpart where the bounds are not affine."""
    spans = [span if draft.loops else span._replace(band=None) for span in spans]
    if any(span.step == RUN_TIME_STEP or (span.band and not draft.loops[-1].affine) for span in spans):
        kind = kind.replace("affine", "scf")
    if inits and kind == "scf.forall":
        kind = "scf.parallel"
    affine, parallel = kind.startswith("affine"), kind in PARALLEL
    indices = [f"%i{len(draft.loops) + k}" for k in range(len(spans))]
    carried, types = Carried(inits), ", ".join([draft.element] * len(inits))
    if kind == "affine.for":
        header = _affine_for(draft, spans[0], indices[0])
    elif kind == "scf.for":
        header = "scf.for {} = {} to {} step {}".format(indices[0], *_scf_bounds(draft, spans[0]))
    else:
        rows = (
            _affine_parallel(draft, spans)
            if affine
            else zip(*(_scf_bounds(draft, s) for s in spans), strict=True)
        )
        header = "{} ({}) = ({}) to ({}) step ({})".format(kind, *map(", ".join, [indices, *rows]))
    if inits:
        name = draft.fresh()
        carried.results = [f"{name}#{k}" for k in range(len(inits))] if inits[1:] else [name]
        header = f"{name}{f':{len(inits)}' if inits[1:] else ''} = {header}"
        if not parallel:
            carried.current = [f"%acc{len(draft.loops)}_{k}" for k in range(len(inits))]
            header += f" iter_args({', '.join(map('{} = {}'.format, carried.current, inits))})"
        elif affine:
            kinds = ['"addi"' if draft.element == "i32" else '"addf"'] * len(inits)
            header += f" reduce ({', '.join(kinds)})"
        else:
            header += f" init ({', '.join(inits)})"
        header += f" -> ({types})"
    loops = [
        Loop(i, span.lower, span.upper, affine, parallel) for i, span in zip(indices, spans, strict=True)
    ]
    with draft.region(header, loops, "}" + _attributes(draft, kind, len(spans))) as ending:
        yield carried
        if inits and kind == "scf.parallel":
            ending += _reduce(draft, carried.yielded, types)
        elif inits:
            ending.append(f"{kind.split('.')[0]}.yield {', '.join(carried.yielded)} : {types}")


@contextmanager
def nest(draft: Draft, spans: Sequence[Span], parallel: bool = True) -> Iterator[list[Loop]]:
    """A perfect nest, whose loops are mostly of one kind."""
    kind, depth = pick_kind(draft, parallel), len(draft.loops)
    with ExitStack() as stack:
        while spans:
            count = len(spans) if kind in PARALLEL and not draft.unusual(0.3) else 1
            stack.enter_context(loop(draft, kind, spans[:count]))
            spans = spans[count:]
            if draft.unusual(0.2):
                kind = pick_kind(draft, parallel)
        yield draft.loops[depth:]
