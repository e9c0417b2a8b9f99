"""`PerIteration`: scratch that is all that keeps the iterations of an outermost loop from running at once."""

from __future__ import annotations

from collections import defaultdict

from eggfuse.analysis.dependences import Dependences
from eggfuse.analysis.parallelism import is_free, may_change_threads
from eggfuse.frontend.ir import Op
from eggfuse.model.band import Band
from eggfuse.model.memory import Buffer
from eggfuse.model.plan import Variant
from eggfuse.model.statement import Statement
from eggfuse.search.buffers import Offers
from eggfuse.search.names import BufferFacts
from eggfuse.variants.expansion import expanded, is_refilled


class _ScratchFacts(BufferFacts):
    def holds_up_threads(self) -> bool:
        return True


def _carriers(dependences: Dependences) -> dict[Op, dict[Buffer | None, None]]:
    """For each nest, the buffers that order its outermost iterations; None for any other cause."""
    found: dict[Op, dict[Buffer | None, None]] = defaultdict(dict)
    for edge in dependences.edges:
        source, sink = edge.source, edge.sink
        if source.axes and source.axes[:1] == sink.axes[:1]:
            free = is_free([edge], dict.fromkeys((source, sink), (Band.along(0),)))
            if not (free or edge.reorderable):
                plain = edge.buffers and not edge.aliased and may_change_threads(sink)
                found[source.top][edge.buffers[0] if edge.buffers and plain else None] = None
    return found


def per_iteration(offers: Offers, variant: Variant, dependences: Dependences) -> Variant:
    """From the last nest backwards, since no later one may still need what a nest leaves in its scratch."""
    program, changes = variant.program, []
    current = {statement: statement for statement in program.statements}

    def refillers(top: Op, buffer: Buffer) -> list[Statement]:
        users = [s for s in program.accessors[buffer] if buffer in current[s].buffers]
        own = [statement for statement in users if statement.top is top]
        return (
            own if buffer in program.temporaries and users[-1].top is top and is_refilled(buffer, own) else []
        )

    for top, carriers in sorted(_carriers(dependences).items(), key=lambda nest: -nest[0].start):
        scratch = {buffer: own for buffer in carriers if buffer and (own := refillers(top, buffer))}
        for buffer, own in scratch.items() if len(scratch) == len(carriers) else ():
            if option := offers.best("PerIteration", _ScratchFacts(buffer), own[0].op):
                changes.append(offers.taken(option, variant, buffer, own))
                current.update(zip(own, expanded(buffer, [current[s] for s in own]), strict=True))
    return variant.then(current.values(), changes) if changes else variant
