"""How many iterations of a loop a dependence spans."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import islpy as isl

from eggfuse.analysis.dependences import Dependence, Relation
from eggfuse.analysis.effort import question
from eggfuse.analysis.sets import bounds_of, parse_map, with_zeros
from eggfuse.analysis.times import timing
from eggfuse.model.affine import Interval
from eggfuse.model.band import relative
from eggfuse.model.schedule import Path, Paths

NO_DISTANCE: Interval = (math.inf, -math.inf)


class Witness(NamedTuple):
    """Two instances, by their counters."""

    source: tuple[int, ...]
    sink: tuple[int, ...]


def _in_time(relation: Relation, source: Path, sink: Path, ordered: bool) -> isl.Map:
    pairs = relation.ordered if ordered else relation.pairs
    return pairs.apply_domain(timing(relation.ranks[0], source)).apply_range(timing(relation.ranks[1], sink))


@question
def _distance(relation: Relation, source: Path, sink: Path, ordered: bool) -> Interval:
    depth = len(source) - 1
    deltas = with_zeros(_in_time(relation, source, sink, ordered).deltas(), depth)
    return NO_DISTANCE if deltas.is_empty() else bounds_of(deltas, depth)


@question
def _meets(relation: Relation, source: Path, sink: Path) -> bool:
    return not with_zeros(_in_time(relation, source, sink, False).deltas(), len(source)).is_empty()


def distance(edges: Iterable[Dependence], paths: Paths, *, ordered: bool = False) -> Interval:
    """Sink minus source in the last loop of the paths, over the pairs that the outer loops do not part."""
    cases = dict.fromkeys(
        [(relation, paths[source], paths[sink]) for source, sink, relation, _ in edges if relation]
    )
    least, most = NO_DISTANCE
    for relation, source, sink in cases:
        races_differ = relation.ordered is not relation.pairs  # if not, the answers can be shared
        shifted = relative(source, source), relative(sink, source)
        low, high = _distance(relation, *shifted, ordered and races_differ)
        least, most = min(least, low), max(most, high)
    return least, most


def carries(edges: Iterable[Dependence], paths: Paths, *, ordered: bool = False) -> bool:
    least, most = distance(edges, paths, ordered=ordered)
    return least < 0 or most > 0


def still_open(edges: Iterable[Dependence], paths: Paths) -> list[Dependence]:
    """Those that have a pair of instances in one iteration of every loop of the paths."""
    return [e for e in edges if e.relation and _meets(e.relation, paths[e.source], paths[e.sink])]


@question
def witness(relation: Relation, source: Path, sink: Path, backward: bool) -> Witness | None:
    """A small pair of instances that the last loop runs backward, or else in different iterations."""
    depth = len(source) - 1
    first, second = timing(relation.ranks[0], source), timing(relation.ranks[1], sink)
    outer = "".join(f"t{k}, " for k in range(depth))
    parted = parse_map(f"{{ [{outer}a] -> [{outer}b] : b {'<' if backward else '!='} a }}")
    pairs = relation.pairs.intersect(first.apply_range(parted).apply_range(second.reverse())).wrap()
    pairs = pairs.project_out(isl.dim_type.param, 0, pairs.dim(isl.dim_type.param)).flatten()
    if pairs.is_empty():
        return None
    natural = pairs.intersect(isl.Set.nat_universe(pairs.get_space()))
    point = (pairs if natural.is_empty() else natural.lexmin()).sample_point()
    values = [point.get_coordinate_val(isl.dim_type.set, k).to_python() for k in range(sum(relation.ranks))]
    return Witness(tuple(values[: relation.ranks[0]]), tuple(values[relation.ranks[0] :]))
