"""The dependence graph and the e-graph as SVG."""

from __future__ import annotations

import math
from collections import defaultdict
from itertools import groupby
from statistics import mean

from eggfuse.alternatives.listing import Arc, DependenceGraph, EClass, EGraph, ENode
from eggfuse.alternatives.markup import Content, Markup, tag
from eggfuse.alternatives.wording import duration, source_lines

ROW, GROUP_GAP, ARC_ROOM, LABELS = 19, 9, 112, 200
BOX, BOX_GAP, HEADER, NODE, LAYER_GAP, PER_ROW = 188, 14, 24, 36, 34, 6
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


def _layout(classes: tuple[EClass, ...]) -> tuple[dict[int, tuple[float, float]], float, float]:
    """Each class lies below its parts, and as near to their middle as its row allows."""
    depths: list[int] = []
    layers: dict[int, list[int]] = defaultdict(list)
    for k, eclass in enumerate(classes):
        depths.append(1 + max((depths[part] for part in eclass.parts), default=0))
        layers[depths[k]].append(k)
    width = min(max(map(len, layers.values())), PER_ROW) * (BOX + BOX_GAP)
    places: dict[int, tuple[float, float]] = {}
    y = 2.0
    for _, layer in sorted(layers.items()):
        layer.sort(
            key=lambda k: (mean([places[part][0] for part in classes[k].parts] or [0]), classes[k].lines)
        )
        for start in range(0, len(layer), PER_ROW):
            row = layer[start : start + PER_ROW]
            places |= {k: ((n + 0.5) * width / len(row), y) for n, k in enumerate(row)}
            y += max(_height(classes[k]) for k in row) + LAYER_GAP
    return places, width, y - LAYER_GAP + 2


def _height(eclass: EClass) -> int:
    return HEADER + NODE * len(eclass.nodes) + 3


def _is_chosen(eclass: EClass) -> bool:
    return any(node.chosen for node in eclass.nodes)


def egraph(graph: EGraph) -> Markup:
    """A dashed box for each e-class, around its e-nodes."""
    places, width, height = _layout(graph.classes)
    derived = {k for k, eclass in enumerate(graph.classes) if _is_chosen(eclass)}
    for k, eclass in reversed(list(enumerate(graph.classes))):
        derived.update(eclass.parts if k in derived else ())

    def link(whole: int, part: int) -> Markup:
        (x1, top), (x2, y2) = places[part], places[whole]
        y1 = top + _height(graph.classes[part])
        path = f"M{x1:g} {y1:g}C{x1:g} {y1 + 24:g} {x2:g} {y2 - 24:g} {x2:g} {y2:g}"
        return tag(f"path.link.{'chosen' * (whole in derived)}", d=path)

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
        return tag(
            f"g.eclass.{'chosen' * _is_chosen(eclass)}",
            tag("title", source_lines(eclass.lines, 40)),
            tag("rect", width=BOX, height=_height(eclass), rx=8),
            tag("text", source_lines(eclass.lines, 5), x=10, y=16),
            (node(found, HEADER + n * NODE) for n, found in enumerate(eclass.nodes)),
            transform=f"translate({x - BOX / 2:g} {y:g})",
        )

    links = [link(k, part) for k, eclass in enumerate(graph.classes) for part in eclass.parts]
    return _svg(width, height, "E-graph", links, (box(k, eclass) for k, eclass in enumerate(graph.classes)))
