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
    rejoined,
    statements_of,
)
from eggfuse.model.statement import COPY, Statement
from eggfuse.search.egraph import Alternative
from eggfuse.search.facts import BodyFacts
from eggfuse.search.session import Level

CLEAR_GAIN = 0.9  # what a harder-to-read loop may cost at most, as a share of the plain one
LONGEST_STRIP = 1 << 20
MOST_JAMMED = 16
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
        return any(map(_reduces, self.bands))

    def strided(self) -> bool:
        return self.outermost() and any(map(is_strided, self.bands))

    def height(self) -> int:
        def long(statement: Statement, around: Sequence[Loop]) -> int:
            axes = [loop.bands[statement].axis for loop in around]
            while axes and axes[-1] in sizes.short_axes(statement.shape.domain):
                axes.pop()
            return len(axes)

        return max(long(statement, around) for statement, around in chains(self._loop.body))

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


def _serial_kind(kind: str) -> str:
    return "affine.for" if kind.startswith("affine.") else "scf.for" if kind != COPY else kind


def _reduces(statement: Statement) -> bool:
    short = sizes.short_axes(statement.shape.domain)
    counters = {f"i{k}" for k in range(len(statement.axes)) if k not in short}
    patterns = (pattern for slot in statement.shape.slots for pattern in slot.patterns)
    return any(pattern.write and not counters <= pattern.variables for pattern in patterns)


def _is_straight(node: Node) -> bool:
    return isinstance(node, Statement) or (node.unrolled and all(map(_is_straight, node.body)))


def _sunk(nodes: Sequence[Node], point: Loop) -> Iterator[Node]:
    """With `point` innermost in the loops that reduce, and as a plain loop around the others."""

    def is_entered(node: Node) -> bool:
        return not _is_straight(node) and any(map(_reduces, statements_of(node)))

    for entered, stretch in groupby(nodes, is_entered):
        body = tuple(stretch)
        if entered:
            yield from (_with_body(n, tuple(_sunk(n.body, point))) for n in body if isinstance(n, Loop))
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
                body = tuple(_sunk(body, Loop(_serial_kind(loop.kind), points, (), unrolled=how == "Jam")))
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


def refined(level: Level, nest: Loop, edges: Sequence[Dependence]) -> Loop:
    """Tiling makes new inner loops, so what was innermost before may then be worth jamming."""
    once = _restyled(level, nest, edges)
    tiled = any(band.strip > MOST_JAMMED for loop, _ in loops_in([once]) for band in loop.bands.values())
    return _restyled(level, once, edges) if tiled else once


def _restyled(level: Level, nest: Loop, edges: Sequence[Dependence]) -> Loop:
    """Each loop in turn takes the form that makes the whole nest cheapest, given the forms of the others."""
    session, objective = level.problem.session, level.problem.objective
    styles: dict[Loop, Sequence[Alternative]] = {}
    open_choices: list[tuple[Loop, list[Alternative]]] = []
    for loop, paths in loops_in([nest]):
        if loop.unrolled or any(band.strip for band in loop.bands.values()):
            styles[loop] = ()
            continue
        own = [edge for edge in edges if edge.source in paths and edge.sink in paths]
        offered = session.alternatives("Built", THE_LOOP, BuiltFacts(level, loop, paths, own), loop.kind)
        offered = list(filter(_is_sensible, offered))
        styles[loop] = [style for style in offered if style.term[0] == "Merge"][:1]
        if others := [style for style in offered if style.term[0] != "Merge"]:
            open_choices.append((loop, others))
    # Short loops go first: only once they are straight-line code can a strip sink past them.
    short = [(loop, [s for s in offered if s.term[0] == "Unroll"]) for loop, offered in open_choices]
    best = _styled(nest, {}, styles) if any(styles.values()) else nest
    if not open_choices:
        return best
    price = objective.price(best, {}, level.caches)
    plain = dict(styles)
    trials = [{loop: offered[:1] for loop, offered in short if offered}]
    for _ in range(2 if level.problem.thorough else 1):
        trials += [
            {loop: [style]}
            for loop, offered in open_choices
            for style in offered
            if style.term[0] != "Unroll"
        ]
    for trial in filter(None, trials):
        changed = {loop: [*plain[loop], *style] for loop, style in trial.items()}
        if all(styles[loop] != style for loop, style in changed.items()):
            tried = _styled(nest, {}, styles | changed)
            if _most_copies(tried) > MOST_JAMMED:
                continue
            cost = objective.price(tried, {}, level.caches)
            cost *= 1 + sum(style.penalty for own in trial.values() for style in own) / 100
            replaces = any(styles[loop] != plain[loop] for loop in trial)
            if cost < price * (0.97 if replaces or trial is trials[0] else CLEAR_GAIN):
                best, price, styles = tried, cost, styles | changed
    return rejoined(best) if best is nest else best
