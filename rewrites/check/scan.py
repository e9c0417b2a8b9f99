"""The loops and guards that will be printed run each instance once, at the time that was proved for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from eggfuse.analysis.effort import question
from eggfuse.analysis.sets import entails, names, relation, union
from eggfuse.check.violation import Violation
from eggfuse.model.affine import Affine, numbered, variable, variables_of
from eggfuse.model.band import Path, filters
from eggfuse.model.bounds import Range
from eggfuse.model.scan import Guard, Pieces, Scan, Visit
from eggfuse.model.schedule import Chain, Loop, Node, chains, path_of
from eggfuse.model.statement import Domain, Statement


class _Place(NamedTuple):
    """A point in a scan."""

    constraints: tuple[Affine, ...] = ()  # of the bounds and guards around it
    times: tuple[Affine, ...] = ()  # of each loop around it: its variable, unless it is unrolled
    counters: tuple[Affine, ...] = ()  # of the instance that is visited there


_Visits = dict[tuple[Statement, Chain], list[_Place]]


def check_scan(nodes: Sequence[Node], scans: Sequence[Scan]) -> None:
    visits: _Visits = defaultdict(list)
    _follow(nodes, scans, (), _Place(), visits)
    for statement, chain in chains(nodes):
        if not _is_exact(statement.shape.domain, path_of(statement, chain), tuple(visits[statement, chain])):
            raise Violation("is printed with bounds or guards that run other instances", statement.op, ())


def _unguarded(scans: Sequence[Scan], place: _Place) -> Iterator[tuple[Pieces | Visit, _Place]]:
    for scan in scans:
        if isinstance(scan, Guard):
            yield from _unguarded(scan.body, place._replace(constraints=place.constraints + scan.constraints))
        else:
            yield scan, place


def _follow(nodes: Sequence[Node], scans: Sequence[Scan], chain: Chain, at: _Place, visits: _Visits) -> None:
    """Note where each leaf is visited. `scans` may leave out some of `nodes`, but keep their order."""
    remaining, index = iter(nodes), variable(f"t{len(chain)}")
    for scan, place in _unguarded(scans, at):
        node = scan.loop if isinstance(scan, Pieces) else scan.statement
        in_order = node in remaining
        if isinstance(scan, Visit):
            counters = tuple([scan.counters[name] for name in names("i", len(scan.statement.axes))])
            visits[scan.statement, chain].append(place._replace(counters=counters))
        else:
            in_order &= _ascend(place.constraints, tuple([piece.times for piece in scan.pieces]))
            for times, body, _ in scan.pieces:
                if isinstance(times, Range):
                    inner = _Place((*place.constraints, *times.holding(index)), (*place.times, index))
                else:
                    inner = _Place(place.constraints, (*place.times, times))
                _follow(scan.loop.body, body, (*chain, scan.loop), inner, visits)
        if not in_order:
            first = next(iter(node.bands)) if isinstance(node, Loop) else node
            raise Violation("is printed in another order than was proved", first.op, ())


def _ascend(known: tuple[Affine, ...], pieces: Sequence[Range | Affine]) -> bool:
    """Whether each piece of a loop ends before any later one starts."""
    early, late = variable("early"), variable("late")

    def holding(piece: Range | Affine, time: Affine) -> list[Affine]:
        return (piece if isinstance(piece, Range) else Range((piece,), (piece,))).holding(time)

    copies = [piece for piece in pieces if isinstance(piece, Affine)]
    if len(copies) == len(pieces) and all(((b - a).as_int() or 0) > 0 for a, b in pairwise(copies)):
        return True
    return all(
        entails((*known, *holding(a, early), *holding(b, late)), late - early - 1)
        for a, b in combinations(pieces, 2)
    )


@question
def _is_exact(domain: Domain, path: Path, places: tuple[_Place, ...]) -> bool:
    """Whether the pairs of a time and an instance that these places run are those of the schedule."""
    counters = numbered("i", len(domain.headers))
    wanted = relation((), [*(band.time for band in path), *counters], domain.constraints + filters(path))
    runs = []
    for constraints, times, visited in places:
        # Any other variable would be quantified away, though the code has no value for it.
        bound = {time for k, time in enumerate(times) if time == variable(f"t{k}")}
        if any(v[0] != "p" and variable(v) not in bound for v in variables_of(constraints + times + visited)):
            return False
        runs.append(relation((), times + visited, constraints))
    return union(runs).is_equal(wanted) if runs else wanted.is_empty()
