"""From a schedule to loops with bounds and guards. `check.scan` proves the result."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from eggfuse.analysis.sets import entails
from eggfuse.emit.code import Unprintable
from eggfuse.model.affine import Affine, constant, counters_of, tightened, variable, variables_of
from eggfuse.model.band import Path
from eggfuse.model.bounds import Range, common_bounds, constant_bounds, extent, hull, implied, ranges, solved
from eggfuse.model.inverse import counters
from eggfuse.model.scan import Guard, Piece, Pieces, Scan, Visit
from eggfuse.model.schedule import Loop, Node, Paths, chains, depth_of, path_of, statements_of
from eggfuse.model.statement import Domain, Statement

MOST_COPIES = 64  # iterations that are written out; a longer loop stays a loop
MOST_PIECES = 12  # of one loop


@dataclass(frozen=True)
class _Context:
    paths: Paths = field(default_factory=dict)
    known: tuple[Affine, ...] = ()  # constraints that hold here
    fixed: Mapping[str, Affine] = field(default_factory=dict)  # the variables of unrolled loops
    # The guards that each statement still needs, or None if it cannot run here.
    pending: Mapping[Statement, Sequence[Affine] | None] = field(default_factory=dict)
    intricate: bool = False  # some loop around is cut or divided, so comparing spellings is not enough

    def proves(self, claim: Affine) -> bool:
        """Whether `claim >= 0` here."""
        if implied(claim, self.known):
            return True
        return self.intricate and bool(claim.terms) and entails(self.known, claim)

    def given(self, constraints: Iterable[Affine]) -> _Context:
        return replace(self, known=(*self.known, *map(tightened, constraints)))

    def at(self, expressions: Iterable[Affine]) -> tuple[Affine, ...]:
        return tuple([e.substitute(self.fixed) for e in expressions])


def scan(nodes: Sequence[Node]) -> tuple[Scan, ...]:
    statements = (statement for node in nodes for statement in statements_of(node))
    invariant = {s: [guard for guard in s.guards if not counters_of([guard])] for s in statements}
    return _nodes(nodes, _Context(pending=invariant))


def _nodes(nodes: Sequence[Node], context: _Context, *, guard: bool = True) -> tuple[Scan, ...]:
    """Each behind the guards that all of its statements need."""
    found: list[Scan] = []
    for node in nodes:
        own = [p for s in statements_of(node) if (p := context.pending.get(s, ())) is not None]
        if not own:
            continue
        shared = tuple([c for c in own[0] if guard and all(c in other for other in own)])
        inner = context
        if shared:
            pending = {s: p and [c for c in p if c not in shared] for s, p in context.pending.items()}
            inner = replace(context, known=context.known + shared, pending=pending)
        scanned = _loop(node, inner) if isinstance(node, Loop) else _visit(node, inner)
        if not shared:
            found.append(scanned)
        elif found and isinstance(last := found[-1], Guard) and last.constraints == shared:
            found[-1] = Guard(shared, (*last.body, scanned))
        else:
            found.append(Guard(shared, (scanned,)))
    return tuple(found)


def _visit(statement: Statement, context: _Context) -> Visit:
    placed = counters(statement.shape.domain, context.paths.get(statement, ()))
    if len(placed) < len(statement.axes):
        raise Unprintable("the indices of the input cannot be worked out from the new loops")
    return Visit(statement, {name: e.substitute(context.fixed) for name, e in placed.items()})


def _loop(loop: Loop, context: _Context) -> Pieces:
    paths = loop.enter(context.paths)
    name = f"t{depth_of(paths) - 1}"
    cut = loop.peeled or hull(ranges(paths)) is None
    intricate = context.intricate or cut or not all(band.whole for band in loop.bands.values())
    context = replace(context, paths=paths, intricate=intricate)
    parts = list(_separated(loop, context, name)) if cut else [_span(context, name, ())]
    if len(parts) > MOST_PIECES:
        raise Unprintable("a loop would have to be cut into too many pieces")
    pieces = []
    for whole in filter(None, parts):
        span = _pruned(whole, context, keep_constants=loop.vector)
        trips = span.trips()
        straight = loop.unrolled or (cut and trips == 1 and not loop.parallel and not loop.annotations)
        straight &= trips is not None and trips <= MOST_COPIES
        shared = _body(loop, context.given(whole.holding(variable(name))))
        if not straight or name not in variables_of(_tested(shared)):
            pieces.append(Piece(span, shared, straight))
            continue
        for time in span.values():
            pieces.append(Piece(time, _body(loop, replace(context, fixed={**context.fixed, name: time}))))
    return Pieces(loop, tuple(piece for piece in pieces if piece.body or loop.merged))


def _tested(scans: Iterable[Scan]) -> Iterator[Affine]:
    """Their bounds and guards."""
    for step in scans:
        if isinstance(step, Guard):
            yield from (*step.constraints, *_tested(step.body))
        elif isinstance(step, Pieces):
            for times, body, _ in step.pieces:
                yield from (*times.lower, *times.upper) if isinstance(times, Range) else (times,)
                yield from _tested(body)


def _body(loop: Loop, context: _Context) -> tuple[Scan, ...]:
    @cache
    def needed(domain: Domain, path: Path) -> list[Affine] | None:
        guards = [g for g in map(tightened, context.at(extent(domain, path)[1])) if not context.proves(g)]
        return None if any(context.proves(-guard - 1) for guard in guards) else guards

    pending: dict[Statement, Sequence[Affine] | None] = {}
    for statement, path in context.paths.items():
        earlier, own = context.pending.get(statement, ()), needed(statement.shape.domain, path)
        pending[statement] = None if earlier is None or own is None else list(dict.fromkeys([*earlier, *own]))
    return _nodes(loop.body, replace(context, pending=pending), guard=not loop.merged)


def _span(context: _Context, name: str, within: Sequence[Affine]) -> Range | None:
    """Bounds on the loop variable where `within` holds. None if no statement runs there."""
    members = [Range(*map(context.at, span)) for span in ranges(context.paths)]
    if context.intricate:
        inside = context.given(within)
        members = [m for m in members if not _is_empty(inside.given(m.holding(variable(name))))]
        if not members:
            return None
    (lower, upper), (first, last) = common_bounds(members), solved(within, name)
    return Range(lower + first, upper + last)


def _is_empty(context: _Context) -> bool:
    return entails(context.known, constant(-1))


def _pruned(span: Range, context: _Context, *, keep_constants: bool) -> Range:
    """Without the bounds that another one makes redundant. A constant tells how many lanes a vector needs."""

    def tightest(bounds: Sequence[Affine], sign: int) -> tuple[Affine, ...]:
        kept: list[Affine] = []
        for bound in sorted(bounds, key=lambda bound: context.intricate and len(bound.terms)):
            if not any(context.proves((other - bound) * sign) for other in kept):
                spared = [other for other in kept if keep_constants and sign < 0 and not other.terms]
                kept = [e for e in kept if e in spared or not context.proves((bound - e) * sign)] + [bound]
        return tuple(kept)

    return Range(tightest(span.lower, 1), tightest(span.upper, -1))


def _irregularities(loop: Loop, context: _Context, name: str) -> list[Affine]:
    """Constraints on the loop variable. Where all hold, no guard is needed and every strip is full."""
    found, outer = [], {f"t{k}" for k in range(int(name[1:]) + 1)}
    members = {(s.shape.domain, context.paths[s] + path_of(s, below)): None for s, below in chains(loop.body)}
    for domain, path in members:
        box = {inner: ends for inner, ends in constant_bounds(domain, path).items() if inner not in outer}
        for depth in range(len(outer), len(path) + 1):
            for constraint in context.at(extent(domain, path[:depth])[1]):
                inner = Affine(tuple(term for term in constraint.terms if term[0] in box), 0)
                found.append(constraint - inner + int(inner.interval(box)[0]))
    usable = (c for c in found if all(v in outer or v[0] == "p" for v in c.variables()))
    bounds = solved(usable, name)
    return list(map(tightened, bounds.holding(variable(name))))


def _separated(loop: Loop, context: _Context, name: str, within: Sequence[Affine] = ()) -> Iterator[Range]:
    """The loop's range, cut into the iterations that are regular and those before and after them."""
    if (span := _span(context, name, within)) is None:
        return
    inside = context.given([*within, *span.holding(variable(name))])
    conditions = [c for c in _irregularities(loop, context, name) if not inside.proves(c)]
    conditions = [c for c in conditions if not inside.proves(-c - 1)]
    for condition in list(conditions):
        if inside.given(other for other in conditions if other is not condition).proves(condition):
            conditions.remove(condition)
    if not conditions and not (span.lower and span.upper):
        raise Unprintable("a loop has no bounds that hold for all of its statements")
    conditions.sort(key=lambda c: c.coefficient(name) < 0)
    failing = [[*conditions[:k], -c - 1] for k, c in enumerate(conditions)]
    early = sum(c.coefficient(name) > 0 for c in conditions)
    for part in (*failing[:early], conditions, *reversed(failing[early:])):
        if (piece := _span(context, name, [*within, *part])) and piece.lower and piece.upper:
            yield piece
        elif piece:
            yield from _separated(loop, context, name, [*within, *part])
