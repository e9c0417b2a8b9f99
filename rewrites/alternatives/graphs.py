"""A region's dependence graph and e-graph, cut down to what a reader can take in."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from eggfuse.alternatives.fingerprints import originals
from eggfuse.alternatives.listing import Arc, DependenceGraph, EClass, EGraph, ENode, Vertex
from eggfuse.alternatives.numbering import RegionRanking
from eggfuse.model.plan import Plan
from eggfuse.model.schedule import Loop, Node, chains
from eggfuse.model.statement import Statement
from eggfuse.search.graph import Candidate

MOST_VERTICES = 80
MOST_CLASSES = 20
MOST_CONSIDERED = 128
MOST_NODES = 3  # in each class


def _groups(nodes: Sequence[Node]) -> Iterator[Loop]:
    """The outermost loops, looking through one that the input already has around several nests."""
    for loop in nodes:
        if isinstance(loop, Loop):
            inner = [node for node in loop.body if isinstance(node, Loop)]
            wraps = len(loop.axes()) == 1 and len(inner) == len(loop.body)
            yield from _groups(inner) if wraps else [loop]


def dependence_graph(ranking: RegionRanking, plan: Plan) -> DependenceGraph:
    original = originals(plan)
    writes: dict[tuple[int, int, bool], dict[str, None]] = {}
    for group, loop in enumerate(_groups(plan.nodes)):
        for statement, _ in chains([loop]):
            for part in statement.parts:
                source = original[part.key[0]]
                written = [b.name for b, slot in source.slots if slot.written and not b.cell]
                key = (ranking.line(source), group, part is not statement.parts[-1])
                writes.setdefault(key, {}).update(dict.fromkeys(written))
    vertices = [Vertex(line, tuple(w), group, again) for (line, group, again), w in writes.items()]
    shown = vertices[:MOST_VERTICES]
    places: dict[int, list[int]] = defaultdict(list)
    for k, vertex in enumerate(shown):
        places[vertex.line].append(k)
    kinds: dict[tuple[int, int], Literal["flow", "order", "alias"]] = {}
    for edge in ranking.region.base.dependences.edges:
        if edge.relation and edge.source.axes and edge.sink.axes:
            pair = ranking.line(edge.source), ranking.line(edge.sink)
            if not edge.aliased:
                kinds[pair] = "flow" if edge.relation.flow or kinds.get(pair) == "flow" else "order"
            elif edge.buffers and plan.program.assumptions.overlap(*edge.buffers):
                kinds.setdefault(pair, "alias")
    arcs = [
        Arc(max((k for k in places[first] if k < sink), default=places[first][0]), sink, kind)
        for (first, second), kind in kinds.items()
        if first != second and first in places
        for sink in places.get(second, ())
    ]
    return DependenceGraph(tuple(shown), tuple(arcs), len(vertices) - len(shown))


def egraph(ranking: RegionRanking) -> EGraph:
    """Of the search that found the best schedule. Classes and nodes that it uses are the last to be cut."""
    choice, base = ranking.schedules[0].choice, ranking.region.base
    extracted = {frozenset(n.bands): n for n in choice.proof.plan.nodes if isinstance(n, Loop)}
    offered: dict[frozenset[Statement], list[Candidate]] = defaultdict(list)
    for group in choice.trace.classes:
        offered[frozenset(group.statements)] += group.loops
    known = sorted(offered, key=lambda members: (members not in extracted, len(members)))[:MOST_CONSIDERED]
    derivation = [members for members in known if members in extracted][:MOST_CLASSES]
    for members in derivation:
        derivation += _parts(members, known)
    wanted = list(dict.fromkeys([*derivation, *known]))[:MOST_CLASSES]
    kept = sorted(wanted, key=lambda members: (len(members), min(s.order for s in members)))
    unit = base.session.target.gigahertz if base.hot else 1

    def nodes(members: frozenset[Statement]) -> tuple[ENode, ...]:
        costs, loop = choice.trace.costs, extracted.get(members)
        different = {
            (c.kind, frozenset(c.bands.items())): c for c in sorted(offered[members], key=costs.__contains__)
        }
        ranked = sorted(different.values(), key=lambda c: (c not in costs, costs.get(c, c.estimate)))
        chosen = next((c for c in ranked if loop and _became(c, loop)), None)
        return tuple(
            ENode(
                _label(c),
                tuple(dict.fromkeys(c.rules)),
                costs.get(c, c.estimate) / unit,
                c in costs,
                c is chosen,
            )
            for c in sorted(ranked, key=lambda c: c is not chosen)[:MOST_NODES]
        )

    classes = tuple(
        EClass(ranking.lines(members), nodes(members), tuple(map(kept.index, _parts(members, kept))))
        for members in kept
    )
    return EGraph(classes, base.hot, len(offered) - len(kept))


def _parts(whole: frozenset[Statement], known: Sequence[frozenset[Statement]]) -> list[frozenset[Statement]]:
    """Smaller classes, as large as they come, that together have its statements; or none."""
    left, found = whole, []
    for other in sorted(known, key=len, reverse=True):
        if other != whole and other <= left:
            left -= other
            found.append(other)
    return [] if left else found


def _became(candidate: Candidate, loop: Loop) -> bool:
    return all(loop.bands[s].undivided().time.terms == b.time.terms for s, b in candidate.bands.items())


def leader(statements: Iterable[Statement]) -> Statement:
    """The one whose name for a shared loop is shown."""
    return max(statements, key=lambda statement: (len(statement.axes), statement.order))


def _label(candidate: Candidate) -> str:
    """Such as `for %i/%j +2`: the indices that it runs side by side, and how far they are shifted apart."""
    indices = dict.fromkeys(s.axes[band.axis].name for s, band in candidate.bands.items())
    offsets = [band.offset for band in candidate.bands.values()]
    shift = f" +{max(offsets) - min(offsets)}" * (len(set(offsets)) > 1)
    return f"{candidate.kind.partition('.')[2]} {'/'.join(indices)}{shift}"
