"""Each instance runs once, every dependence keeps its direction, and no parallel loop gains a race."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import islpy as isl

from eggfuse.analysis.dependences import Dependence, Relation
from eggfuse.analysis.sets import question, timing
from eggfuse.check.violation import Violation, rules_of
from eggfuse.model.affine import variables_of
from eggfuse.model.bounds import counters, hull, ranges
from eggfuse.model.schedule import (
    Band,
    Chains,
    Loop,
    Node,
    Path,
    Paths,
    common_prefix,
    loops_in,
    statements_of,
)
from eggfuse.model.statement import KINDS, PARALLEL, Statement
from eggfuse.ruleset.policies import Policies

_REVERSES = "reverses a dependence"


class _Demand(Enum):
    """What a loop asks of the pairs of instances in different iterations."""

    FORWARD = auto()
    NO_NEW_RACE = auto()  # it is parallel
    NONE_AT_ALL = auto()  # an attribute claims that its iterations are independent


class _Fault(NamedTuple):
    depth: int | None  # of the shared loop that is to blame
    message: str


def _is_one_op(loop: Loop, paths: Paths) -> bool:
    """Whether a loop and those merged into it are perfectly nested, parallel, and free of its index."""
    index = f"t{len(next(iter(paths.values()))) - 1}"
    while loop.merged:
        child, *others = loop.body
        if others or not (loop.parallel and isinstance(child, Loop) and child.kind == loop.kind):
            return False
        loop, paths = child, child.enter(paths)
        starts = [s.axes[p[-1].axis].header.start.substitute(counters(p)) for s, p in paths.items()]
        if index in variables_of([*starts, *(e for r in ranges(paths) for e in (*r.lower, *r.upper))]):
            return False
    return True


def check_instances(statements: Sequence[Statement], nodes: Sequence[Node], around: Chains) -> None:
    """Time is one-to-one on each domain if every counter is placed by exactly one band with a scale."""
    for loop, paths in loops_in(nodes):
        below = Counter(statement for child in loop.body for statement in statements_of(child))
        if below != Counter(loop.bands.keys()) or loop.kind not in KINDS or hull(ranges(paths)) is None:
            raise Violation("has a loop that does not fit its body", next(iter(loop.bands)).op, loop.rules)
        if not _is_one_op(loop, paths):
            raise Violation("merges loops that cannot be one op", next(iter(loop.bands)).op, loop.rules)
    if Counter(statement for node in nodes for statement in statements_of(node)) != Counter(statements):
        raise Violation("loses or repeats a statement", statements[0].op, ())
    for statement, loops in around.items():
        _check_placement(statement, loops)


def _places_once(bands: Sequence[Band]) -> bool:
    """Whether they are one whole band, or the two halves of a strip-mined one."""
    if not bands or not bands[0].scale:
        return False
    first = bands[0]
    if first.strip > 0 and first.gap > 0:
        return bands == [first._replace(point=False), first._replace(point=True)]
    return len(bands) == 1 and not (first.strip or first.point)


def _check_placement(statement: Statement, loops: Sequence[Loop]) -> None:
    strays = any(loop.bands[statement].axis not in range(len(statement.axes)) for loop in loops)
    for k, axis in enumerate(statement.axes):
        own = [loop for loop in loops if loop.bands[statement].axis == k]
        if strays or not _places_once([loop.bands[statement] for loop in own]):
            raise Violation("does not run each instance once", statement.op, rules_of(loops))
        if axis.header.kind in PARALLEL and not own[0].parallel:
            raise Violation("makes a parallel loop sequential", axis.op, own[0].rules)
        if axis.header.kind.startswith("affine.") and own[0].kind == "scf.for":
            raise Violation("takes a loop out of the affine dialect", axis.op, own[0].rules)
    if statement.parallel and (loops[0].unrolled or not loops[0].parallel):
        raise Violation("moves a parallel loop away from the outside", statement.op, loops[0].rules)


@question
def _first_fault(
    relation: Relation, source: Path, sink: Path, demands: tuple[_Demand, ...], in_order: bool
) -> _Fault | None:
    """In the loops that both ends share. `in_order` says whether the source comes first in their body."""
    first, second = timing(relation.ranks[0], source), timing(relation.ranks[1], sink)
    pairs, ordered = (p.apply_domain(first).apply_range(second) for p in (relation.pairs, relation.ordered))
    for depth, demand in enumerate(demands):
        times = (isl.dim_type.in_, depth, isl.dim_type.out, depth)  # the source's and the sink's
        if not pairs.order_gt(*times).is_empty():
            return _Fault(depth, _REVERSES)
        if demand is _Demand.NO_NEW_RACE and not ordered.order_lt(*times).is_empty():
            return _Fault(depth, "lets the iterations of a parallel loop race")
        if demand is _Demand.NONE_AT_ALL and not pairs.order_lt(*times).is_empty():
            return _Fault(depth, "makes a loop's annotation untrue")
        pairs, ordered = pairs.equate(*times), ordered.equate(*times)
    return None if in_order or pairs.is_empty() else _Fault(len(demands) - 1, _REVERSES)


def _demand(loop: Loop, edge: Dependence, policies: Policies) -> _Demand:
    a, b = (statement.axes[loop.bands[statement].axis] for statement in (edge.source, edge.sink))
    if a is not b and policies.claim_independence([a.header.attributes, b.header.attributes]):
        return _Demand.NONE_AT_ALL
    return _Demand.NO_NEW_RACE if loop.parallel else _Demand.FORWARD


def _fault(edge: Dependence, shared: Sequence[Loop], in_order: bool, policies: Policies) -> _Fault | None:
    if not shared:
        return None if in_order else _Fault(None, _REVERSES)
    if edge.relation is None:
        return _Fault(None, _REVERSES)
    for depth, loop in enumerate(shared):
        if loop.parallel and edge.needs_result_of(loop.bands):
            return _Fault(depth, "uses the result of a parallel reduction inside its loop")
    source = tuple([loop.bands[edge.source] for loop in shared])
    sink = tuple([loop.bands[edge.sink] for loop in shared])
    demands = tuple([_demand(loop, edge, policies) for loop in shared])
    for depth in (k for k, band in enumerate(source) if band.gap > 1 and not band.point):
        # The emitter may run the points of an interleaved strip one after the other.
        ends = [(*path[: depth + 1], path[depth]._replace(point=True)) for path in (source, sink)]
        if _first_fault(edge.relation, ends[0], ends[1], (*demands[: depth + 1], _Demand.NONE_AT_ALL), True):
            return _Fault(depth, "interleaves iterations that depend on each other")
    return _first_fault(edge.relation, source, sink, demands, in_order)


def check_dependences(edges: Iterable[Dependence], around: Chains, policies: Policies) -> None:
    place = {statement: k for k, statement in enumerate(around)}
    for edge in edges:
        first, second = around[edge.source], around[edge.sink]
        shared = first[: common_prefix(first, second)]
        if fault := _fault(edge, shared, place[edge.source] < place[edge.sink], policies):
            nearest = () if fault.depth is None else shared[fault.depth].rules
            raise Violation(fault.message, edge.sink.op, nearest or rules_of((*first, *second)))
