"""What the terms of sort `Form` mean: other loops for the statements of a finished nest.

Nothing here asks whether the result is right. That is for the checker to say.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias

from eggfuse.frontend.errors import Malformed
from eggfuse.frontend.lexer import tidy
from eggfuse.frontend.reading import dictionary
from eggfuse.frontend.text import attribute_dictionary
from eggfuse.model.affine import Affine
from eggfuse.model.band import Band
from eggfuse.model.inverse import is_settled
from eggfuse.model.schedule import Loop, Node, Paths, chains, loops_in, statements_in, statements_of
from eggfuse.model.statement import KINDS, Statement, parallel_kind, serial_kind
from eggfuse.search.bodies import Bands, Bodies, Meaningless, Values
from eggfuse.search.built import is_rectangular, numbered_loops
from eggfuse.search.terms import Alternative, Term, subterms

Forms: TypeAlias = Mapping[Loop, Sequence[Alternative]]  # for each loop, those that it takes, in order


class _Scope(NamedTuple):
    """What a part of a form has to run."""

    # For each statement, the loops around it. Those of a `SinkInto` count already, before they are put in.
    paths: Paths
    where: Mapping[Statement, tuple[Affine, ...]]  # filters that the next loop has to take on

    def only(self, statements: Sequence[Statement]) -> _Scope:
        return self._replace(paths={statement: self.paths[statement] for statement in statements})

    def filtered(self, bands: Bands) -> Bands:
        """These bands, for its statements and with its filters."""
        return {
            s: Band(band.time, band.where + self.where[s]) if s in self.where else band
            for s, band in bands.items()
            if s in self.paths
        }

    def inside(self, bands: Bands) -> _Scope:
        return _Scope({statement: (*self.paths[statement], band) for statement, band in bands.items()}, {})


def with_body(loop: Loop, body: Sequence[Node], **changes: object) -> Loop:
    """It stays merged only if its body is still one whole loop of its kind."""
    loop = loop.changed(body=tuple(body), **changes)
    child = body[0]
    whole = len(body) == 1 and isinstance(child, Loop) and not (child.unrolled or child.peeled)
    stays = whole and loop.parallel and isinstance(child, Loop) and child.kind == loop.kind
    return loop.changed(merged=False) if loop.merged and not stays else loop


def _is_straight(node: Node) -> bool:
    return isinstance(node, Statement) or (
        (node.unrolled or node.vector) and all(map(_is_straight, node.body))
    )


def _below(bands: Bands, body: Sequence[Node]) -> Bands:
    return {statement: bands[statement] for statement in statements_in(body)}


class _Shaping:
    """One form of one loop."""

    def __init__(
        self, loops: Mapping[Term, Loop], outer: Paths, values: Values, rules: Sequence[str]
    ) -> None:
        """`loops` has the loop itself first, and then those inside it."""
        self._loops, self._outer, self._root = loops, outer, next(iter(loops.values()))
        self._bodies = Bodies({leaf: loop.bands for leaf, loop in loops.items()}, outer, values)
        self._lineage = frozenset([*self._root.lineage, *rules])
        self._sunk: set[Loop] = set()

    def whole(self, form: Term) -> list[Node]:
        return self._nodes(form, _Scope({s: self._outer.get(s, ()) for s in self._root.bands}, {}))

    def _nodes(self, form: Term, scope: _Scope) -> list[Node]:
        if not scope.paths:
            return []
        match form:
            case ("Inside", body):
                source = self._loops.get(body, self._root)
                if not scope.paths.keys() <= source.bands.keys():
                    raise Meaningless("leaves out the statements that are not inside that inner loop")
                return list(self._kept(source.body, scope))
            case ("For", mark, body, inner):
                return list(self._for(mark, body, inner, scope))
            case ("SinkInto", into, mark, body, inner):
                bands = {s: band for s, band in self._bodies.bands(body).items() if s in scope.paths}
                nodes = self._nodes(inner, scope._replace(paths={**scope.paths, **scope.inside(bands).paths}))
                return list(self._sink(nodes, self._loop(mark, body, bands, sunk=True), into))
            case ("Only", chosen, inner):
                found = {statement: self._bodies.selection(chosen, statement) for statement in scope.paths}
                where = {s: scope.where.get(s, ()) + own for s, own in found.items() if own}
                kept = scope.only([statement for statement, own in found.items() if own is not None])
                return self._nodes(inner, kept._replace(where={**scope.where, **where}))
            case ("Then", first, second):
                return self._nodes(first, scope) + self._nodes(second, scope)
            case ("Separate", inner):
                return self._changed(inner, scope, self._separated)
            case ("Totals", inner):
                return self._changed(inner, scope, lambda loop: loop.changed(totals=True))
            case ("Merged", inner):
                return self._changed(inner, scope, lambda loop: loop.changed(merged=True))
            case ("Annotate", key, value, inner):
                return self._changed(inner, scope, lambda loop: _annotated(loop, key, value))
        raise Meaningless(f"uses `{form[0]}` where a form has to stand")

    def _changed(self, form: Term, scope: _Scope, change: Callable[[Loop], Loop]) -> list[Node]:
        return [change(node) if isinstance(node, Loop) else node for node in self._nodes(form, scope)]

    def _separated(self, loop: Loop) -> Loop:
        """A loop of one iteration is never made, and those that take its place stay as they are."""
        return loop.changed(peeled=True) if loop.lineage is self._lineage else loop

    def _kept(self, nodes: Sequence[Node], scope: _Scope) -> Iterator[Node]:
        """The part of `nodes` that `scope` has, without the loops that those around have made needless."""
        for node in nodes:
            if isinstance(node, Statement):
                if node in scope.paths and node in scope.where:
                    raise Meaningless("cuts a range where no loop is left to cut")
                yield from [node] * (node in scope.paths)
            elif bands := scope.filtered(node.bands):
                cases = {(s.shape.domain, scope.paths[s], band) for s, band in bands.items()}
                if all(is_settled(*case) for case in cases):
                    where = {s: band.where for s, band in bands.items() if band.where}
                    yield from self._kept(node.body, _Scope(scope.only(list(bands)).paths, where))
                else:
                    yield with_body(node, list(self._kept(node.body, scope.inside(bands))), bands=bands)

    def _for(self, mark: str, body: Term, inner: Term, scope: _Scope) -> Iterator[Node]:
        """Statements that the body says nothing about run before or after the loop, as they stood."""
        stays_parallel = mark == "same" and self._root.parallel
        bands = scope.filtered(self._bodies.bands(body, even_once=stays_parallel))
        order = dict.fromkeys(s for s, _ in chains([self._root]) if s in scope.paths)
        for is_covered, run in groupby(order if len(bands) < len(order) else bands, bands.__contains__):
            statements = list(run)
            if not is_covered:
                yield from self._nodes(inner, scope.only(statements))
                continue
            own = {statement: bands[statement] for statement in statements}
            if nodes := self._nodes(inner, scope.inside(own)):
                yield with_body(self._loop(mark, body, own), nodes, bands=_below(own, nodes))

    def _loop(self, mark: str, body: Term, bands: Bands, *, sunk: bool = False) -> Loop:
        """With no body yet. It is made from the loop over the same index, or else from the first named."""
        named = next((self._loops[part] for part in subterms(body) if part in self._loops), self._root)
        statement, band = next(iter(bands.items()), (None, None))
        alike = (
            loop
            for loop in (named, *self._loops.values())
            if statement and band and statement in loop.bands and loop.bands[statement].axis == band.axis
        )
        source = next(alike, named)
        kinds = {"same": source.kind, "parallel": parallel_kind(source.kind)}
        kind = mark if mark in KINDS else kinds.get(mark, serial_kind(source.kind))
        stays = all(s in source.bands and band.time == source.bands[s].time for s, band in bands.items())
        if mark == "same" and stays:
            return source.changed(bands=bands, rules=(), lineage=self._lineage)
        return Loop(
            kind,
            bands,
            (),
            merged=mark == "same" and source.merged,
            unrolled=mark == "unrolled",
            vector=mark == "vector",
            peeled=stays and source.peeled and not sunk,
            annotations=() if sunk or mark in ("unrolled", "vector") else source.annotations,
            marked=source.marked or not (sunk or mark in ("same", "unrolled")),
            lineage=self._lineage,
        )

    def _sink(self, nodes: Sequence[Node], point: Loop, into: Term) -> Iterator[Node]:
        """With `point` innermost in the loops that `into` selects, and as a plain loop around the others."""

        def is_entered(node: Node) -> bool:
            if isinstance(node, Statement) or node in self._sunk or point.bands.keys().isdisjoint(node.bands):
                return False
            is_shared = not node.bands.keys() <= point.bands.keys()
            return is_shared or (not _is_straight(node) and self._bodies.selects(into, node.bands, node))

        def treatment(node: Node) -> tuple[bool, bool]:
            return is_entered(node), next(iter(statements_of(node))) in point.bands

        for (entered, covered), stretch in groupby(nodes, treatment):
            body = tuple(stretch)
            if entered:
                for loop in body:
                    assert isinstance(loop, Loop)
                    yield with_body(loop, list(self._sink(loop.body, point, into)))
            elif covered:
                unrolled = point.unrolled and all(node in self._sunk or _is_straight(node) for node in body)
                loop = with_body(point, body, bands=_below(point.bands, body), unrolled=unrolled)
                self._sunk.add(loop)
                yield loop
            else:
                yield from body


def _annotated(loop: Loop, key: str, value: str) -> Loop:
    """An empty value is a unit attribute."""
    entry = attribute_dictionary({key: value})
    try:
        is_one_entry = entry.isprintable() and "//" not in entry and dictionary(entry) == {key: tidy(value)}
    except Malformed:
        is_one_entry = False
    if not (key and is_one_entry):
        raise Meaningless(f"sets `{key}` to something that is not one attribute value")
    return loop.changed(annotations=tuple(sorted((dict(loop.annotations) | {key: value}).items())))


def _rules_in(nodes: Sequence[Node]) -> Counter[str]:
    return Counter(rule for loop, _ in loops_in(nodes) for rule in loop.rules)


def shaped(loops: Mapping[Term, Loop], outer: Paths, values: Values, form: Alternative) -> list[Node]:
    """What takes the place of the first of `loops`. The others are inside it. Raises `Meaningless`."""
    root = next(iter(loops.values()))
    nodes = _Shaping(loops, outer, values, form.rules).whole(form.term)
    lineage = root.lineage.union(form.rules)  # also of an inner loop that has come to stand here
    nodes = [n.changed(lineage=n.lineage | lineage) if isinstance(n, Loop) else n for n in nodes]
    first = next((k for k, node in enumerate(nodes) if isinstance(node, Loop)), None)
    if first is None or not isinstance(loop := nodes[first], Loop):
        raise Meaningless("leaves no loop")
    credit = (*loop.rules, *(_rules_in([root]) - _rules_in(nodes)).elements(), *form.rules)
    nodes[first] = loop.changed(rules=credit)
    return nodes


def apply_forms(nest: Loop, outer: Paths, values: Values, forms: Forms) -> list[Node]:
    """The nest, with each of its loops in the forms that `forms` has for it, inner ones first."""
    current: dict[Loop, Loop] = {}  # each loop, around what its inner loops have become

    def formed(loop: Loop, around: Paths) -> list[Node]:
        paths = loop.enter(around)
        body = [n for c in loop.body for n in (formed(c, paths) if isinstance(c, Loop) else [c])]
        nodes: list[Node] = [loop if tuple(body) == loop.body and not loop.merged else with_body(loop, body)]
        for form in (None, *forms.get(loop, ())):
            assert isinstance(nodes[0], Loop)
            current[loop] = nodes[0]
            if form:
                loops = {leaf: current[inner] for leaf, inner in numbered_loops(loop).items()}
                nodes = shaped(loops, around, values, form)
        if any(forms.get(child) for child in loop.body if isinstance(child, Loop)):
            nodes = [with_body(node, node.body) if isinstance(node, Loop) else node for node in nodes]
        return [_parted(node, around) if isinstance(node, Loop) else node for node in nodes]

    return formed(nest, outer)


def _parted(loop: Loop, outer: Paths) -> Loop:
    """Loops further in may have merged or moved, so that one of them is now bounded by this one."""
    if loop.merged and not is_rectangular(loop.body, loop.enter(outer)):
        return loop.changed(merged=False)
    return loop
