"""A schedule runs each instance exactly once, in loops of a kind that may stand for the input's."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import reduce
from itertools import combinations

import islpy as isl

from eggfuse.analysis.effort import question
from eggfuse.analysis.sets import names, relation
from eggfuse.analysis.times import timing
from eggfuse.check.violation import Violation, rules_of
from eggfuse.model.affine import variables_of
from eggfuse.model.band import Path
from eggfuse.model.bounds import ranges
from eggfuse.model.inverse import counters
from eggfuse.model.schedule import (
    Chain,
    Loop,
    Node,
    Paths,
    depth_of,
    leaves,
    loops_in,
    path_of,
    statements_of,
)
from eggfuse.model.statement import KINDS, PARALLEL, Domain, Statement


def check_instances(statements: Collection[Statement], nodes: Sequence[Node], around: Chain = ()) -> None:
    """`nodes` stand in the loops `around`."""
    for loop, paths in loops_in(nodes, {s: path_of(s, around) for s in statements} if around else None):
        below = {statement for child in loop.body for statement in statements_of(child)}
        if below != loop.bands.keys() or loop.kind not in KINDS or (loop.vector and loop.parallel):
            raise Violation("has a loop that does not fit its body", next(iter(loop.bands)).op, loop.rules)
        if not _is_one_op(loop, paths):
            raise Violation("merges loops that cannot be one op", next(iter(loop.bands)).op, loop.rules)
    placed = leaves(nodes, around)
    for statement in placed.keys() ^ set(statements):
        raise Violation("loses or adds a statement", statement.op, rules_of(n for n, _ in loops_in(nodes)))
    for statement, chains in placed.items():
        if not _runs_once(statement.shape.domain, tuple([path_of(statement, chain) for chain in chains])):
            rules = rules_of(loop for chain in chains for loop in chain)
            raise Violation("does not run each instance once", statement.op, rules)
        for chain in chains:
            _check_kinds(statement, chain)


def _is_one_op(loop: Loop, paths: Paths) -> bool:
    """Whether a loop and those merged into it are perfectly nested, parallel, and free of its index."""
    index = f"t{depth_of(paths) - 1}"
    while loop.merged:
        child, *others = loop.body
        if others or not (loop.parallel and isinstance(child, Loop) and child.kind == loop.kind):
            return False
        loop, paths = child, child.enter(paths)
        starts = [
            s.axes[path[-1].axis].header.start.substitute(counters(s.shape.domain, path))
            for s, path in paths.items()
        ]
        if index in variables_of([*starts, *(e for r in ranges(paths) for e in (*r.lower, *r.upper))]):
            return False
    return True


@question
def _runs_once(domain: Domain, paths: tuple[Path, ...]) -> bool:
    """Whether the paths share out the domain, and each gives its instances different times."""
    rank = len(domain.headers)
    if any({axis for band in path for axis in band.axes} != set(range(rank)) for path in paths):
        return False
    if len(paths) == 1 and all(band.whole for band in paths[0]):
        return True
    instances = relation(names("i", rank), (), domain.constraints).domain()
    times = [timing(rank, path).intersect_domain(instances) for path in paths]
    parts = [time.domain() for time in times]
    shared_out = reduce(isl.Set.union, parts).is_equal(instances) and all(
        a.is_disjoint(b) for a, b in combinations(parts, 2)
    )
    return shared_out and all(time.is_injective() for time in times)


def _check_kinds(statement: Statement, chain: Chain) -> None:
    """Later passes rely on them, so only a rule that names a kind may give up parallelism or a dialect."""
    for k, axis in enumerate(statement.axes):
        depth, loop = next((d, loop) for d, loop in enumerate(chain) if k in loop.bands[statement].axes)
        if loop.marked or loop.unrolled:
            continue
        if axis.header.kind in PARALLEL and not any(outer.parallel for outer in chain[: depth + 1]):
            raise Violation("makes a parallel loop sequential", axis.op, loop.rules)
        if axis.header.kind.startswith("affine.") and loop.kind == "scf.for":
            raise Violation("takes a loop out of the affine dialect", axis.op, loop.rules)
    if statement.parallel and not chain[0].marked and (chain[0].unrolled or not chain[0].parallel):
        raise Violation("moves a parallel loop away from the outside", statement.op, chain[0].rules)
