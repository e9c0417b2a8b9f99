"""From the search's objects to the plain values of a listing."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from eggfuse.alternatives.fingerprints import originals
from eggfuse.alternatives.graphs import dependence_graph, egraph, leader
from eggfuse.alternatives.listing import Alternative, Breakdown, Code, LoopTree, RegionListing
from eggfuse.alternatives.numbering import RegionRanking
from eggfuse.alternatives.ranking import Priced
from eggfuse.cost.sizes import expected
from eggfuse.cost.target import Target
from eggfuse.model.memory import Buffer, size_in_bytes
from eggfuse.model.plan import Plan
from eggfuse.model.schedule import Loop, Node
from eggfuse.model.statement import COPY, Statement
from eggfuse.remarks.applied import arrays, rules_of
from eggfuse.saved.names import function_of


def region_listing(ranking: RegionRanking, schedules: Iterable[Priced]) -> RegionListing:
    program, source = ranking.region.base.program, ranking.document.module.source
    tops = [statement.top for statement in program.statements if statement.axes]
    return RegionListing(
        function_of(program) or "the top level",
        source.place(min(op.start for op in tops)).line,
        source.place(max(op.end for op in tops) - 1).line,
        _alternative(ranking, ranking.written),
        tuple(_alternative(ranking, schedule) for schedule in schedules),
        egraph(ranking),
    )


def breakdown(compute: float, traffic: Iterable[float], checks: float, total: float) -> Breakdown:
    compute, checks, total = round(compute, 1), round(checks, 1), round(total, 1)
    levels = tuple(round(time, 1) for time in traffic)
    return Breakdown(total, compute, levels, checks, max(round(compute + sum(levels) + checks - total, 1), 0))


def _alternative(ranking: RegionRanking, schedule: Priced) -> Alternative:
    choice, cost, target = schedule.choice, schedule.cost, ranking.region.base.time.target
    plan, rate = choice.proof.plan, target.gigahertz
    trees = _Trees(ranking, plan).of([node for node in plan.nodes if isinstance(node, Loop)])
    return Alternative(
        breakdown(
            cost.compute / rate,
            (cycles / rate for cycles in cost.traffic),
            cost.checks / rate,
            cost.total / rate,
        ),
        _temporary_bytes(plan, target),
        dict(sorted(rules_of(choice).items())),
        schedule.change.name if schedule.change else None,
        bool(choice.emitted and choice.emitted.tests),
        choice.edit is None,
        tuple(tree for tree in trees if isinstance(tree, LoopTree)),
        dependence_graph(ranking, plan),
    )


def _temporary_bytes(plan: Plan, target: Target) -> int:
    """The live ranges of one allocation share it again, unless they shrink."""
    sizes: dict[tuple[Buffer, bool], float] = {}
    for buffer in arrays(plan):
        if buffer.cell or buffer in plan.program.temporaries:
            fold = plan.folds.get(buffer)
            elements = math.prod(max(expected(e, target), 0) for e in (fold or buffer).extents)
            key = (buffer, True) if fold else (buffer.first or buffer, False)
            sizes[key] = elements * (size_in_bytes(buffer.element) or 0)
    return round(sum(sizes.values()))


class _Trees:
    def __init__(self, ranking: RegionRanking, plan: Plan) -> None:
        self._ranking, self._originals = ranking, originals(plan)

    def of(self, nodes: Sequence[Node]) -> Iterator[LoopTree | Code]:
        for is_loop, run in groupby(nodes, lambda node: isinstance(node, Loop)):
            if is_loop:
                yield from (self._loop(loop) for loop in run if isinstance(loop, Loop))
            else:
                statements = [statement for statement in run if isinstance(statement, Statement)]
                inlined = [self._originals[part.key[0]] for s in statements for part in s.parts[:-1]]
                yield Code(self._ranking.lines(statements), self._ranking.lines(inlined))

    def _loop(self, loop: Loop) -> LoopTree:
        band = loop.bands[leader(loop.bands)]
        boxes = [s.shape.domain.box[f"i{b.axis}"] for s, b in loop.bands.items()]
        trips = max(max(high - low + 1, 0) for low, high in boxes)
        trips = min(trips / band.unit, band.radix or math.inf)
        bands = [b.undivided() for b in loop.bands.values() if not b.radix]
        computes = sum(len(statement.parts) for statement in loop.bands) > 1
        tiles = len(leader(loop.bands).axes) - len(self._originals[leader(loop.bands).parts[-1].key[0]].axes)
        marks = {
            "overlapping tiles": band.axis < tiles and not leader(loop.bands).parts[-1].added,
            f"strips of {band.unit}": band.unit > 1 and not band.radix,
            f"{band.unit} apart": band.unit > 1 and band.radix,
            "shifted": len({b.offset for b in bands}) > 1,
            "scaled": any(abs(b.scale) > 1 for b in bands),
            "reversed": any(b.scale < 0 for b in bands),
            "skewed": len(band.axes) > 1,
            "unrolled": loop.unrolled,
            "vector": loop.vector,
            "peeled": loop.peeled and band.whole,
        }
        return LoopTree(
            "loop" if loop.kind == COPY and computes else loop.kind,
            leader(loop.bands).axes[band.axis].name,
            math.ceil(trips) if math.isfinite(trips) else None,
            tuple(mark for mark, applies in marks.items() if applies),
            tuple(self.of(loop.body)),
        )
