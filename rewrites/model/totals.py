"""Reductions that cross the iterations of a parallel loop, each of which then keeps totals of its own."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from eggfuse.frontend.ir import Op
from eggfuse.model.affine import counters_of
from eggfuse.model.band import Band
from eggfuse.model.memory import SHAPES_KEPT, Access, Buffer
from eggfuse.model.reductions import reductions_of
from eggfuse.model.schedule import Loop
from eggfuse.model.statement import Statement

MOST_TOTALS = 1 << 18  # of one buffer, in each iteration
MOST_COPIES = 1024  # iterations that have totals of their own


class Totals(NamedTuple):
    """There is one for each value of the counters that choose an element. The input updates them all."""

    store: Access
    combiner: Op
    counters: Mapping[str, range]

    @property
    def size(self) -> int:
        return math.prod(map(len, self.counters.values()))


@lru_cache(SHAPES_KEPT)
def _totals(statement: Statement) -> list[Totals]:
    domain, found = statement.shape.domain, []
    if (
        statement.guards
        or any(c.terms for h in domain.headers for c in h.lower + h.upper)
        or not domain.exact
    ):
        return []
    for buffer, combiner in reductions_of(statement).items():
        store = next(access for access in statement.accesses_to(buffer) if access.write)
        if store.plain and (buffer.cell or store.memref in statement.uses()):
            names = sorted(counters_of([*store.pattern.index, *store.subscripts]))
            counters = {name: range(int(domain.box[name][0]), int(domain.box[name][1]) + 1) for name in names}
            found.append(Totals(store, combiner, counters))
    return [totals for totals in found if 0 < totals.size <= MOST_TOTALS]


def totals_across(bands: Mapping[Statement, Band]) -> dict[Buffer, Totals]:
    """Those that every iteration of an outermost loop updates, and that nothing else in it touches."""
    found = {
        totals.store.buffer: totals
        for statement, band in bands.items()
        for totals in _totals(statement)
        if totals.counters.keys().isdisjoint(f"i{axis}" for axis in band.axes)
    }
    users = Counter(buffer for statement in bands for buffer in statement.buffers) if found else {}
    return {buffer: totals for buffer, totals in found.items() if users[buffer] == 1}


def own_totals(nest: Loop) -> dict[Buffer, Totals]:
    """Those of which each iteration of this outermost loop has a copy. A long loop has none."""
    if not (nest.totals and nest.parallel) or nest.merged:
        return {}
    spans = (band.time.interval(statement.shape.domain.box) for statement, band in nest.bands.items())
    firsts, lasts = zip(*spans, strict=True)
    return totals_across(nest.bands) if max(lasts) - min(firsts) < MOST_COPIES else {}
