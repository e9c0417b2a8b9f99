"""Each instance runs once, every dependence keeps its direction, and no parallel loop gains a race."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import islpy as isl

from eggfuse.analysis.dependences import Dependence, Relation
from eggfuse.analysis.sets import question, timing
from eggfuse.check.violation import Violation
from eggfuse.model.affine import variables_of
from eggfuse.model.bounds import counters, hull, ranges
from eggfuse.model.schedule import Loop, Node, Path, Paths, common_prefix, loops_in, statements_of
from eggfuse.model.statement import KINDS, PARALLEL, Statement
from eggfuse.ruleset.policies import Policies

Chains = Mapping[Statement, Sequence[Loop]]


def _rules(loops: Iterable[Loop]) -> list[str]:
    return [rule for loop in loops for rule in loop.rules]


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
        own = {
            k: [loop for loop in loops if loop.bands[statement].axis == k] for k in range(len(statement.axes))
        }
        for k, placing in own.items():
            bands = [loop.bands[statement] for loop in placing]
            whole = len(bands) == 1 and not (bands[0].strip or bands[0].point)
            mined = (
                len(bands) == 2
                and bands[0].strip > 0
                and bands == [bands[0]._replace(point=p) for p in (False, True)]
            )
            if not ((whole or mined) and bands[0].scale) or sum(map(len, own.values())) != len(loops):
                raise Violation("does not run each instance once", statement.op, _rules(loops))
            kind = statement.axes[k].header.kind
            if kind in PARALLEL and not placing[0].parallel:
                raise Violation("makes a parallel loop sequential", statement.axes[k].op, placing[0].rules)
            if kind.startswith("affine.") and placing[0].kind == "scf.for":
                raise Violation(
                    "takes a loop out of the affine dialect", statement.axes[k].op, placing[0].rules
                )
        if statement.parallel and (loops[0].unrolled or not loops[0].parallel):
            raise Violation("moves a parallel loop away from the outside", statement.op, loops[0].rules)


def _differing(times: isl.Map, depth: int) -> tuple[isl.Map, isl.Map]:
    """The pairs whose source is later in loop `depth`, and those whose source is earlier."""
    sides = (isl.dim_type.in_, depth, isl.dim_type.out, depth)
    return times.order_gt(*sides), times.order_lt(*sides)


@question
def _fault(
    relation: Relation, source: Path, sink: Path, demands: tuple[str, ...], in_order: bool
) -> tuple[int, str] | None:
    """The first shared loop that breaks the dependence, and how."""
    first, second = timing(relation.ranks[0], source), timing(relation.ranks[1], sink)
    pairs, ordered = (p.apply_domain(first).apply_range(second) for p in (relation.pairs, relation.ordered))
    for depth, demand in enumerate(demands):
        backward, forward = _differing(pairs, depth)
        if not backward.is_empty():
            return depth, "reverses a dependence"
        if demand == "parallel" and not _differing(ordered, depth)[1].is_empty():
            return depth, "lets the iterations of a parallel loop race"
        if demand == "claimed" and not forward.is_empty():
            return depth, "makes a loop's annotation untrue"
        pairs, ordered = (
            p.equate(isl.dim_type.in_, depth, isl.dim_type.out, depth) for p in (pairs, ordered)
        )
    return None if in_order or pairs.is_empty() else (len(demands) - 1, "reverses a dependence")


def check_dependences(edges: Iterable[Dependence], around: Chains, policies: Policies) -> None:
    place = {statement: k for k, statement in enumerate(around)}
    paths = {s: tuple([loop.bands[s] for loop in loops]) for s, loops in around.items()}

    def demand(loop: Loop, edge: Dependence) -> str:
        a, b = (s.axes[loop.bands[s].axis] for s in (edge.source, edge.sink))
        if a is not b and policies.claim_independence([a.header.attributes, b.header.attributes]):
            return "claimed"
        return "parallel" if loop.parallel else ""

    for edge in edges:
        source, sink, relation, _ = edge
        shared = around[source][: common_prefix(around[source], around[sink])]
        in_order = place[source] < place[sink]
        if not (shared and relation):
            fault = None if in_order and not shared else (-1, "reverses a dependence")
        else:
            demands = tuple([demand(loop, edge) for loop in shared])
            fault = _fault(
                relation, paths[source][: len(shared)], paths[sink][: len(shared)], demands, in_order
            )
        if early := [
            k for k, loop in enumerate(shared) if loop.parallel and edge.needs_result_of(loop.bands)
        ]:
            fault = early[0], "uses the result of a parallel reduction inside its loop"
        if fault:
            depth, message = fault
            nearby = shared[depth].rules if depth >= 0 and shared[depth].rules else ()
            raise Violation(message, sink.op, nearby or _rules((*around[source], *around[sink])))
