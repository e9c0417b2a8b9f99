"""The dependence graph and the e-graph as SVG."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from itertools import groupby, pairwise
from statistics import mean
from typing import NamedTuple

from eggfuse.alternatives.listing import Arc, DependenceGraph, EClass, EGraph, ENode
from eggfuse.alternatives.markup import Content, Markup, tag
from eggfuse.alternatives.wording import duration, source_lines

ROW, GROUP_GAP, ARC_ROOM, LABELS = 19, 9, 112, 200
BOX, BOX_GAP, HEADER, NODE, LAYER_GAP, PER_ROW = 196, 30, 24, 36, 56, 6
LANES = (0, -5, 5, -10, 10)  # for edges, from the middle of a gap between boxes
CROWDING = 40  # how far an edge goes out of its way to have one neighbour fewer
HUES = 6


def _svg(width: float, height: float, label: str, *content: Content) -> Markup:
    box = f"0 0 {width:g} {height:g}"
    return tag("svg", content, viewBox=box, width=width, height=height, role="img", aria_label=label)


def _clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def dependences(graph: DependenceGraph) -> Markup:
    """An arc diagram: a row for each nest, and a band behind the rows that share a loop."""
    ys = [12 + k * ROW + vertex.group * GROUP_GAP for k, vertex in enumerate(graph.vertices)]
    bands, rows = [], []
    for group, run in groupby(zip(graph.vertices, ys, strict=True), lambda row: row[0].group):
        members = list(run)
        hue = f"hue{group % HUES}" if len(members) > 1 else "alone"
        top, height = members[0][1] - 11, members[-1][1] - members[0][1] + 22
        bands.append(tag(f"rect.band.{hue}", x=ARC_ROOM - 12, y=top, width=LABELS + 11, height=height, rx=7))
        for vertex, y in members:
            what = ", ".join(vertex.writes)
            note = _clipped(what, 9) + " recomputed" if vertex.recomputed else _clipped(what, 20)
            label = tag("text", f"line {vertex.line}", x=ARC_ROOM + 10, y=y + 4)
            detail = tag("text.soft", note, x=ARC_ROOM + 72, y=y + 4)
            dot = tag(f"circle.{hue}.{'hollow' * vertex.recomputed}", cx=ARC_ROOM, cy=y, r=4)
            rows.append(
                tag("g", tag("title", f"line {vertex.line} writes {what or 'no memref'}"), dot, label, detail)
            )

    def curve(arc: Arc) -> Markup:
        start, end, x = ys[arc.source], ys[arc.sink], ARC_ROOM - 5
        left = round(x - 10 - 130 * (1 - math.exp(-abs(end - start) / 170)))
        inside = graph.vertices[arc.source].group == graph.vertices[arc.sink].group
        path = f"M{x} {start}C{left} {start} {left} {end} {x} {end}m-4 -3l4 3l-4 3"
        return tag(f"path.arc.{arc.kind}.{'fused' * inside}", d=path)

    return _svg(ARC_ROOM + LABELS, ys[-1] + 12, "Dependence graph", bands, map(curve, graph.arcs), rows)


class _Row(NamedTuple):
    top: float
    bottom: float
    gaps: list[float]  # where edges can pass it: between its boxes, and beside them


def _layout(classes: tuple[EClass, ...]) -> tuple[dict[int, tuple[float, float]], list[_Row], float]:
    """Each class lies below its parts, and as near to their middle as its row allows."""
    depths: list[int] = []
    layers: dict[int, list[int]] = defaultdict(list)
    for k, eclass in enumerate(classes):
        depths.append(1 + max((depths[part] for part in eclass.parts), default=0))
        layers[depths[k]].append(k)
    pitch = BOX + BOX_GAP
    width = min(max(map(len, layers.values())), PER_ROW) * pitch + BOX_GAP
    places: dict[int, tuple[float, float]] = {}
    rows: list[_Row] = []
    for _, layer in sorted(layers.items()):
        layer.sort(
            key=lambda k: (mean([places[part][0] for part in classes[k].parts] or [0]), classes[k].lines)
        )
        for start in range(0, len(layer), PER_ROW):
            row, top = layer[start : start + PER_ROW], rows[-1].bottom + LAYER_GAP if rows else 2
            gaps = [(width - len(row) * pitch) / 2 + n * pitch for n in range(len(row) + 1)]
            places |= {k: (gaps[n] + pitch / 2, top) for n, k in enumerate(row)}
            beside = [
                x
                for x in range(BOX_GAP, width - BOX_GAP, BOX_GAP)
                if abs(x - width / 2) > gaps[-1] - width / 2 + BOX_GAP
            ]
            rows.append(_Row(top, top + max(_height(classes[k]) for k in row), [*gaps, *beside]))
    return places, rows, width


def _route(
    start: tuple[float, float], end: tuple[float, float], rows: list[_Row], taken: Counter[object]
) -> str:
    """A path down to an arrowhead. It passes each row between two boxes, in a lane not yet `taken`."""
    x, y = start
    path = f"M{x:g} {y:g}"
    for row, below in pairwise(rows):
        if row.bottom >= start[1] and below.top <= end[1]:
            to = end[0]
            if below.top < end[1]:
                aim = (x + to) / 2
                _, gap = min((abs(gap - aim) + CROWDING * taken[below.top, gap], gap) for gap in below.gaps)
                to = gap + LANES[taken[below.top, gap] % len(LANES)]
                taken[below.top, gap] += 1
            middle = (row.bottom + below.top) / 2
            path += f"V{row.bottom:g}C{x:g} {middle:g} {to:g} {middle:g} {to:g} {below.top:g}"
            x = to
    return path + "m-3 -5l3 5l3 -5"


def _height(eclass: EClass) -> int:
    return HEADER + NODE * len(eclass.nodes) + 3


def _is_chosen(eclass: EClass) -> bool:
    return any(node.chosen for node in eclass.nodes)


def egraph(graph: EGraph) -> Markup:
    """A dashed box for each e-class, around its e-nodes, with an arrow from each class that it joins."""
    places, rows, width = _layout(graph.classes)
    derived = {k for k, eclass in enumerate(graph.classes) if _is_chosen(eclass)}
    for k, eclass in reversed(list(enumerate(graph.classes))):
        derived.update(eclass.parts if k in derived else ())

    edges = [(k, part) for k, eclass in enumerate(graph.classes) for part in eclass.parts]
    taken = Counter[object]()

    def port(k: int, other: int, others: list[int]) -> float:
        """Where an edge meets box `k`. Edges are spread along it in the order of their far ends."""
        others = sorted(others, key=places.__getitem__)
        return places[k][0] + BOX * ((others.index(other) + 1) / (len(others) + 1) - 0.5)

    def link(whole: int, part: int) -> Markup:
        wholes, eclass = [k for k, other in edges if other == part], graph.classes[whole]
        start = port(part, whole, wholes), places[part][1] + _height(graph.classes[part])
        path = _route(start, (port(whole, part, [*eclass.parts]), places[whole][1]), rows, taken)
        title = tag("title", f"e{part + 1} is a part of e{whole + 1}")
        return tag(
            f"path.link.{'chosen' * (whole in derived)}", title, d=path, data_part=part, data_whole=whole
        )

    def node(found: ENode, y: int) -> Markup:
        cost = "~" * (not found.finished) + (duration(found.cost) if graph.timed else f"{found.cost:.2f}")
        rules = ", ".join(found.rules) or "as written"
        return tag(
            f"g.enode.{'chosen' * found.chosen}",
            tag("title", f"{found.label}: {rules}"),
            tag("rect", x=5, y=y, width=BOX - 10, height=NODE - 3, rx=5),
            tag("text", _clipped(found.label, 19), x=10, y=y + 14),
            tag("text.cost", cost, x=BOX - 10, y=y + 14),
            tag("text.soft", _clipped(rules, 31), x=10, y=y + 27),
        )

    def box(k: int, eclass: EClass) -> Markup:
        x, y = places[k]
        joined = " + ".join(f"e{part + 1}" for part in sorted(eclass.parts))
        return tag(
            f"g.eclass.{'chosen' * _is_chosen(eclass)}",
            tag("title", source_lines(eclass.lines, 40)),
            tag("rect", width=BOX, height=_height(eclass), rx=8),
            tag("text", _clipped(f"e{k + 1} = {joined or source_lines(eclass.lines, 3)}", 27), x=10, y=16),
            (node(found, HEADER + n * NODE) for n, found in enumerate(eclass.nodes)),
            transform=f"translate({x - BOX / 2:g} {y:g})",
            data_eclass=k,
            tabindex=0,
        )

    links = [link(*edge) for edge in edges]
    boxes = (box(k, eclass) for k, eclass in enumerate(graph.classes))
    return _svg(width, rows[-1].bottom + 2, "E-graph", links, boxes)
