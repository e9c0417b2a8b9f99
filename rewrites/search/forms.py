"""What `Merge`, `Unroll`, `Peel`, `Expand`, `Tile`, `Jam` and `Interleave` do to a schedule."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from eggfuse.model.bounds import hull, ranges
from eggfuse.model.schedule import Band, Loop, Node, Paths, statements_of
from eggfuse.model.statement import Statement, serial_kind
from eggfuse.search.built import holds_reduction, holds_transposition, is_narrow, is_rectangular
from eggfuse.search.terms import Alternative


def with_body(loop: Loop, body: tuple[Node, ...]) -> Loop:
    """It stays merged only if its child is still one whole loop of its kind."""
    child = body[0]
    whole = isinstance(child, Loop) and not (child.unrolled or child.peeled) and child.kind == loop.kind
    return replace(loop, body=body, merged=loop.merged and whole)


def _is_straight(node: Node) -> bool:
    return isinstance(node, Statement) or (node.unrolled and all(map(_is_straight, node.body)))


def _sunk(nodes: Sequence[Node], point: Loop, outer: Paths) -> Iterator[Node]:
    """With `point` innermost in the loops that gain from it, and as a plain loop around the others."""

    def is_entered(node: Node) -> bool:
        if _is_straight(node):
            return False
        return holds_reduction(node, outer) or (
            is_narrow(node) if point.unrolled else holds_transposition(node)
        )

    for entered, stretch in groupby(nodes, is_entered):
        body = tuple(stretch)
        if entered:
            for loop in body:
                assert isinstance(loop, Loop)
                yield with_body(loop, tuple(_sunk(loop.body, point, outer)))
        else:
            bands = {s: point.bands[s] for node in body for s in statements_of(node)}
            unrolled = point.unrolled and all(map(_is_straight, body))
            yield replace(point, bands=bands, body=body, unrolled=unrolled)


def _strips(loop: Loop, paths: Paths, length: int, gap: int = 1) -> dict[Statement, Band]:
    """The first strip starts where the loop does, if that is a constant."""
    whole = hull(ranges(paths))
    start = next((e.constant for e in whole.lower if not e.terms), 0) if whole else 0
    return {
        s: Band(band.axis, band.scale, band.offset - start, length, gap=gap) for s, band in loop.bands.items()
    }


def apply_forms(loop: Loop, outer: Paths, forms: Mapping[Loop, Sequence[Alternative]]) -> Loop:
    """The nest, with each of its loops in the forms that `forms` has for it."""
    paths, own = loop.enter(outer), forms.get(loop, ())
    body = tuple([apply_forms(node, paths, forms) if isinstance(node, Loop) else node for node in loop.body])
    merges = loop.merged or (bool(own) and loop.parallel and is_rectangular(loop.body, paths))
    if merges and not is_rectangular(body, paths):
        # Loops further in have merged or moved, and one of them is bounded by this one.
        loop, own = replace(loop, merged=False), [form for form in own if form.term[0] != "Merge"]
    result = replace(loop, rules=loop.rules + tuple(rule for form in own for rule in form.rules))
    for form in own:
        match form.term:
            case ("Merge", _):
                result = replace(result, merged=True)
            case ("Unroll", _):
                result = replace(result, unrolled=True, merged=False)
            case ("Peel", _):
                result = replace(result, peeled=True)
            case ("Expand", _):
                result = replace(result, kind="scf.for")
            case ("Jam" | "Tile" | "Interleave" as how, _, *sizes):
                strips = _strips(loop, paths, *sizes)
                points = {statement: band._replace(point=True) for statement, band in strips.items()}
                point = Loop(serial_kind(loop.kind), points, (), unrolled=how != "Tile")
                body = tuple(_sunk(body, point, outer))
                result = replace(result, bands=strips, peeled=True)
    return with_body(result, body)
