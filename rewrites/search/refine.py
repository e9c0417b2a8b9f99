"""Merging, unrolling, tiling and jamming: the rules about loops whose contents are settled."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from eggfuse.analysis.dependences import Dependence
from eggfuse.analysis.distances import carries, distance
from eggfuse.cost import sizes
from eggfuse.cost.objectives import is_strided
from eggfuse.model.affine import Quotient, variables_of
from eggfuse.model.bounds import hull, ranges
from eggfuse.model.schedule import (
    Band,
    Loop,
    Node,
    Paths,
    chains,
    common_prefix,
    loops_in,
    statements_of,
)
from eggfuse.model.statement import Statement, serial_kind
from eggfuse.search.egraph import Alternative
from eggfuse.search.facts import BodyFacts
from eggfuse.search.session import Level

CLEAR_GAIN = 0.9  # what a harder-to-read loop may cost at most, as a share of the plain one
SOME_GAIN = 0.97
LARGEST_NEST = (12, 48)  # statements that are refined as a whole, in a quick search and in a thorough one
LONGEST_STRIP = 1 << 20
MOST_JAMMED = 16  # copies of a statement
MOST_JAMMED_OFTEN = 4  # in a large region, where many nests may be jammed
THE_LOOP = ("Leaf", 0, 0)


class BuiltFacts(BodyFacts):
    def __init__(self, level: Level, loop: Loop, paths: Paths, edges: Sequence[Dependence]) -> None:
        super().__init__(replace(level, outer={s: path[:-1] for s, path in paths.items()}), loop.bands, edges)
        self._loop = loop
        self._child = loop.body[0] if len(loop.body) == 1 and isinstance(loop.body[0], Loop) else None

    def perfect(self) -> bool:
        return self._child is not None and self._child.kind == self._loop.kind and not self._loop.merged

    def rectangular(self) -> bool:
        """Loops that are already dimensions of the child count too."""
        paths, child, used = self.paths, self._child, set[str]()
        while child:
            paths = child.enter(paths)
            starts = [s.axes[band.axis].header.start for s, band in child.bands.items()]
            used |= variables_of([*starts, *(e for r in ranges(paths) for e in (*r.lower, *r.upper))])
            child = child.body[0] if child.merged and isinstance(child.body[0], Loop) else None
        return all(name[0] == "p" or int(name[1:]) < self.level.depth for name in used)

    def attributes_merge(self) -> bool:
        if self._child is None or any(axis.header.reduces for axis in self.axes + self._child.axes()):
            return False
        attributes = [[axis.header.attributes for axis in loop.axes()] for loop in (self._loop, self._child)]
        if any(self.policies.conflict("fuse", own) for own in attributes if len(own) > 1):
            return False
        fused = [self.policies.apply("fuse", own) if len(own) > 1 else own[0] for own in attributes]
        return self.policies.conflict("merge", fused) is None

    def guarded(self) -> bool:
        ends = {(len(r.lower), len(r.upper)) for r in self.ranges}
        return len(self.ranges) > 1 and ends == {(1, 1)}

    def uniform(self) -> bool:
        (lower, upper), *others = self.ranges
        steady = all(abs(band.scale) == 1 for band in self.bands.values())
        inner = [r for _, paths in loops_in(self._loop.body, self.paths) for r in ranges(paths)]
        steady = steady and f"t{self.level.depth}" not in variables_of(
            e for r in inner for e in r.lower + r.upper
        )
        return steady and not others and len(lower) == len(upper) == 1 and not lower[0].terms

    def sinkable(self) -> bool:
        if any(axis.header.pinned for inner, _ in loops_in(self._loop.body) for axis in inner.axes()):
            return False
        if self.independent():
            return True
        below = dict(chains(self._loop.body))
        place = {statement: k for k, statement in enumerate(below)}
        for edge in (edge for edge in self.edges if carries([edge], self.paths)):
            paths = {s: self.level.outer[s] for s in (edge.source, edge.sink)}
            for inner in below[edge.source][: common_prefix(below[edge.source], below[edge.sink])]:
                paths = {s: (*path, inner.bands[s]) for s, path in paths.items()}
                least, most = distance([edge], paths)
                if least < 0 or (inner.parallel and most > 0):
                    return False
            if place[edge.source] > place[edge.sink]:
                return False
        return True

    def reuses(self) -> bool:
        return _reduces(self._loop, self.level.outer)

    def transposes(self) -> bool:
        return not self.reuses() and any(sizes.transposes(statement.shape) for statement in self.bands)

    def strided(self) -> bool:
        return self.outermost() and any(map(is_strided, self.bands))

    def height(self) -> int:
        def long(statement: Statement, around: Sequence[Loop]) -> int:
            axes = [loop.bands[statement].axis for loop in around]
            return next(
                k for k in range(len(axes) + 1) if sizes.unrollable(statement.shape.domain, tuple(axes[k:]))
            )

        return max(long(statement, around) for statement, around in chains(self._loop.body))

    def copies(self) -> int | None:
        def runs(statement: Statement, around: Sequence[Loop]) -> float:
            box = statement.shape.domain.box
            spans = [box[f"i{loop.bands[statement].axis}"] for loop in around]
            counts = [
                loop.bands[statement].strip or high - low + 1
                for loop, (low, high) in zip(around, spans, strict=True)
            ]
            return math.prod(counts) * max([1, *(work.times for work in statement.shape.work)])

        most = max(runs(statement, around) for statement, around in chains([self._loop]))
        return int(most) if most < LONGEST_STRIP else None

    def period(self) -> int | None:
        divisors = {
            atom.divisor
            for statement, band in self.bands.items()
            for slot in statement.shape.slots
            for pattern in slot.patterns
            for subscript in filter(None, pattern.index)
            for atom, _ in subscript.terms
            if isinstance(atom, Quotient) and f"i{band.axis}" in atom.dividend.variables()
        }
        return math.lcm(*divisors) if divisors else None


def _reduces(node: Node, outer: Paths) -> bool:
    return any(sizes.reduces(statement.shape, outer.get(statement, ())) for statement in statements_of(node))


def _is_straight(node: Node) -> bool:
    return isinstance(node, Statement) or (node.unrolled and all(map(_is_straight, node.body)))


def _sunk(nodes: Sequence[Node], point: Loop, outer: Paths) -> Iterator[Node]:
    """With `point` innermost in the loops that reduce or transpose, and as a plain loop around the others."""

    def is_entered(node: Node) -> bool:
        transposes = not point.unrolled and any(sizes.transposes(s.shape) for s in statements_of(node))
        return not _is_straight(node) and (transposes or _reduces(node, outer))

    for entered, stretch in groupby(nodes, is_entered):
        body = tuple(stretch)
        if entered:
            yield from (
                _with_body(n, tuple(_sunk(n.body, point, outer))) for n in body if isinstance(n, Loop)
            )
        else:
            bands = {s: point.bands[s] for node in body for s in statements_of(node)}
            yield replace(
                point, bands=bands, body=body, unrolled=point.unrolled and all(map(_is_straight, body))
            )


def _with_body(loop: Loop, body: tuple[Node, ...]) -> Loop:
    child = body[0]
    whole = isinstance(child, Loop) and not (child.unrolled or child.peeled) and child.kind == loop.kind
    return replace(loop, body=body, merged=loop.merged and whole)


def _styled(loop: Loop, outer: Paths, styles: Mapping[Loop, Sequence[Alternative]]) -> Loop:
    paths = loop.enter(outer)
    chosen = styles.get(loop, ())
    merged = loop.merged or any(style.term[0] == "Merge" for style in chosen)
    body = tuple([_styled(node, paths, styles) if isinstance(node, Loop) else node for node in loop.body])
    result = replace(loop, merged=merged, rules=loop.rules + tuple(rule for s in chosen for rule in s.rules))
    for style in chosen:
        match style.term:
            case ("Unroll", _):
                result = replace(result, unrolled=True, merged=False)
            case ("Peel", _):
                result = replace(result, peeled=True)
            case ("Expand", _):
                result = replace(result, kind="scf.for")
            case ("Jam" | "Tile" as how, _, length):
                start = next((e.constant for e in (hull(ranges(paths)) or [()])[0] if not e.terms), 0)
                strips = {s: Band(b.axis, b.scale, b.offset - start, length) for s, b in loop.bands.items()}
                points = {s: band._replace(point=True) for s, band in strips.items()}
                body = tuple(
                    _sunk(body, Loop(serial_kind(loop.kind), points, (), unrolled=how == "Jam"), outer)
                )
                result = replace(result, bands=strips, peeled=True)
    return _with_body(result, body)


def _most_copies(nest: Loop) -> int:
    """Of one statement, that jamming makes."""
    return max(
        math.prod(loop.bands[s].strip or 1 for loop in around if loop.unrolled)
        for s, around in chains([nest])
    )


def _is_sensible(style: Alternative) -> bool:
    limits = {"Jam": MOST_JAMMED, "Tile": LONGEST_STRIP}
    if style.term[0] in limits:
        return bool(2 <= style.term[2] <= limits[style.term[0]])
    return style.term[0] in ("Merge", "Unroll", "Peel", "Expand")


def refined(level: Level, nest: Loop, edges: Sequence[Dependence], outer: Paths | None = None) -> Loop:
    """The nest with each loop in the form that makes it cheapest."""
    outer = outer or {}
    if (
        level.problem.objective.hot
        and len(nest.bands) > LARGEST_NEST[level.problem.thorough]
        and _reduces(nest, outer)
    ):
        paths = nest.enter(outer)
        inner = replace(level, caches=level.problem.objective.caches(paths))
        body = tuple(
            refined(inner, n, _among(edges, n), paths) if isinstance(n, Loop) else n for n in nest.body
        )
        merges = [style for style in _offered(level, nest, paths, edges) if style.term[0] == "Merge"]
        nest = _with_body(nest, body)
        return _styled(nest, outer, {nest: merges[:1]})
    once = _restyled(level, nest, edges, outer)
    # Tiling makes new inner loops, so what was innermost before may now be worth jamming.
    tiled = any(
        band.point and not loop.unrolled and band.strip > MOST_JAMMED
        for loop, _ in loops_in([once])
        for band in loop.bands.values()
    )
    return _restyled(level, once, edges, outer) if tiled else once


def _among(edges: Sequence[Dependence], loop: Loop) -> list[Dependence]:
    return [edge for edge in edges if edge.source in loop.bands and edge.sink in loop.bands]


def _offered(level: Level, loop: Loop, paths: Paths, edges: Sequence[Dependence]) -> list[Alternative]:
    if loop.unrolled or any(band.strip for band in loop.bands.values()):
        return []
    facts = BuiltFacts(level, loop, paths, _among(edges, loop))
    return list(filter(_is_sensible, level.problem.session.alternatives("Built", THE_LOOP, facts, loop.kind)))


def _restyled(level: Level, nest: Loop, edges: Sequence[Dependence], outer: Paths) -> Loop:
    """Each loop in turn takes its best form, given the forms of the others."""
    objective, thorough = level.problem.objective, level.problem.thorough
    offers = {loop: _offered(level, loop, paths, edges) for loop, paths in loops_in([nest], outer)}

    def of_kind(*kinds: str) -> dict[Loop, list[Alternative]]:
        return {loop: [s for s in offered if s.term[0] in kinds] for loop, offered in offers.items()}

    plain = styles = {loop: merges[:1] for loop, merges in of_kind("Merge").items()}
    best = _styled(nest, outer, styles) if any(styles.values()) else nest
    # Short loops go first, and together: only once they are straight-line code can a strip sink past them.
    unrolling = {loop: offered[:1] for loop, offered in of_kind("Unroll").items() if offered}
    trials = [
        {loop: [s]} for loop, offered in of_kind("Peel", "Expand", "Jam", "Tile").items() for s in offered
    ]
    price = objective.price(best, outer, level.caches) if unrolling or trials else 0
    for trial in filter(None, [unrolling, *trials * (1 + thorough)]):
        changed = {loop: plain[loop] + style for loop, style in trial.items()}
        if any(styles[loop] == style for loop, style in changed.items()):
            continue
        tried = _styled(nest, outer, styles | changed)
        if _most_copies(tried) <= (MOST_JAMMED if thorough else MOST_JAMMED_OFTEN):
            cost = objective.price(tried, outer, level.caches)
            cost *= 1 + sum(style.penalty for own in trial.values() for style in own) / 100
            as_readable = trial is unrolling or any(styles[loop] != plain[loop] for loop in trial)
            if cost < price * (SOME_GAIN if as_readable else CLEAR_GAIN):
                best, price, styles = tried, cost, styles | changed
    return best
