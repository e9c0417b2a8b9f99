"""Every dependence keeps its direction, and no parallel loop or vector gains a race."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from itertools import product
from typing import NamedTuple

import islpy as isl

from eggfuse.analysis.dependences import Dependence, Relation
from eggfuse.analysis.effort import question
from eggfuse.analysis.parallelism import only_links
from eggfuse.analysis.times import timing
from eggfuse.check.violation import Violation, rules_of
from eggfuse.model.band import Path
from eggfuse.model.schedule import Chain, Loop, Node, chains, common_prefix, path_of
from eggfuse.model.statement import Statement
from eggfuse.model.totals import own_totals
from eggfuse.ruleset.policies import Policies

_REVERSES = "reverses a dependence"


class _Demand(Enum):
    """What a loop asks of the pairs of instances in different iterations."""

    ANY_ORDER = auto()  # they are steps of a reduction that vector lanes or threads may reorder
    SIDE_BY_SIDE = auto()  # likewise, and they are lanes, so the loops inside run them together
    FORWARD = auto()
    NO_NEW_RACE = auto()  # it is parallel
    NONE_AT_ALL = auto()  # it runs them in vector lanes, or an attribute claims that they are independent


class _Fault(NamedTuple):
    depth: int | None  # of the shared loop that is to blame
    message: str


@question
def _first_fault(
    relation: Relation, source: Path, sink: Path, demands: tuple[_Demand, ...], in_order: bool
) -> _Fault | None:
    """In the loops that both ends share. `in_order` says whether the source comes first in their body."""
    first, second = timing(relation.ranks[0], source), timing(relation.ranks[1], sink)
    pairs, ordered = (p.apply_domain(first).apply_range(second) for p in (relation.pairs, relation.ordered))
    for depth, demand in enumerate(demands):
        if demand is _Demand.SIDE_BY_SIDE:
            continue
        times = (isl.dim_type.in_, depth, isl.dim_type.out, depth)  # the source's and the sink's
        if demand is not _Demand.ANY_ORDER and not pairs.order_gt(*times).is_empty():
            return _Fault(depth, _REVERSES)
        if demand is _Demand.NO_NEW_RACE and not ordered.order_lt(*times).is_empty():
            return _Fault(depth, "lets the iterations of a parallel loop race")
        if demand is _Demand.NONE_AT_ALL and not pairs.order_lt(*times).is_empty():
            return _Fault(depth, "takes iterations for independent that depend on each other")
        pairs, ordered = pairs.equate(*times), ordered.equate(*times)
    return None if in_order or pairs.is_empty() else _Fault(len(demands) - 1 if demands else None, _REVERSES)


def _demand(loop: Loop, edge: Dependence, policies: Policies, reordered: bool) -> _Demand:
    a, b = (statement.axes[loop.bands[statement].axis] for statement in (edge.source, edge.sink))
    is_new = a is not b or reordered  # the input's claims were not about these pairs
    claims = [loop.annotations, *([a.header.attributes, b.header.attributes] if is_new else ())]
    if (loop.vector and not reordered) or policies.claim_independence(claims):
        return _Demand.NONE_AT_ALL
    if loop.parallel:
        return _Demand.NO_NEW_RACE
    if not reordered:
        return _Demand.FORWARD
    return _Demand.SIDE_BY_SIDE if loop.vector else _Demand.ANY_ORDER


def _fault(
    edge: Dependence, first: Chain, second: Chain, in_order: bool, policies: Policies
) -> _Fault | None:
    """Between one leaf of the source and one of the sink."""
    shared = first[: common_prefix(first, second)]
    if edge.relation is None:
        return None if in_order and not shared else _Fault(None, _REVERSES)
    reordered = any(loop.vector for loop in (*first, *second)) and edge.reorderable
    in_order |= reordered
    if in_order and not shared:
        return None
    for depth, loop in enumerate(shared):
        if loop.parallel and edge.needs_result_of(loop.bands):
            return _Fault(depth, "uses the result of a parallel reduction inside its loop")
    source, sink = _visible(path_of(edge.source, first), shared), _visible(path_of(edge.sink, second), shared)
    demands = [_demand(loop, edge, policies, reordered) for loop in shared]
    if shared and shared[0].totals and only_links(edge, own_totals(shared[0])):
        demands[0] = _Demand.ANY_ORDER
    return _first_fault(edge.relation, source, sink, tuple(demands), in_order)


def _visible(path: Path, shared: Chain) -> Path:
    """Below the shared loops, bands matter only if they say which instances a leaf has."""
    return path if any(band.where for band in path[len(shared) :]) else path[: len(shared)]


def check_dependences(
    edges: Iterable[Dependence], nodes: Sequence[Node], policies: Policies, around: Chain = ()
) -> None:
    """`nodes` hold both ends of every edge, and stand in the loops `around`."""
    leaves: dict[Statement, list[tuple[int, Chain]]] = defaultdict(list)
    for place, (statement, chain) in enumerate(chains(nodes, around)):
        leaves[statement].append((place, chain))
    for edge in edges:
        for (early, first), (late, second) in product(leaves[edge.source], leaves[edge.sink]):
            if fault := _fault(edge, first, second, early < late, policies):
                nearest = () if fault.depth is None else first[fault.depth].rules
                through = f" on {edge.buffers[1].name}" if fault.message == _REVERSES and edge.buffers else ""
                raise Violation(fault.message + through, edge.sink.op, nearest or rules_of((*first, *second)))
