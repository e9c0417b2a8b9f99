"""`explain --facts`: what a premise would find to be true of each loop, as the input has it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from eggfuse.analysis.dependences import Dependence
from eggfuse.model.schedule import Loop, Node, statements_of
from eggfuse.region import Region
from eggfuse.remarks.reason import Reporter
from eggfuse.report import Remark
from eggfuse.search.built import BuiltFacts
from eggfuse.search.facts import PairFacts
from eggfuse.search.graph import grouped
from eggfuse.search.levels import inside
from eggfuse.search.names import BufferFacts, whereabouts
from eggfuse.search.session import Level
from eggfuse.search.spelling import spelled, spelled_facts


def facts_of(reporter: Reporter, region: Region) -> Iterator[Remark]:
    base, ledger, first = region.base, region.ledger, region.first_loop
    signatures = base.session.ruleset.signatures
    general = [*map(spelled, whereabouts(first)), *ledger.facts[""]]
    yield Remark("facts", reporter.place(first), "of the region r: " + " ".join(general))
    for buffer in (buffer for buffer in base.program.accessors if not buffer.cell and buffer.element):
        op = buffer.origin.allocation or first
        stored = ledger.facts[buffer.name]
        rows = dict.fromkeys([*spelled_facts(signatures, BufferFacts(buffer), b="Buffer"), *stored])
        yield Remark("facts", reporter.place(op), f"of the buffer b, {buffer.name}: " + " ".join(rows))
    yield from _level(reporter, base.outermost(base), base.written)


def _level(reporter: Reporter, level: Level, nodes: Sequence[Node]) -> Iterator[Remark]:
    signatures = level.problem.session.ruleset.signatures
    groups = grouped([list(statements_of(node)) for node in nodes], level.edges)
    loops = [(node, group.edges) for node, group in zip(nodes, groups, strict=True) if isinstance(node, Loop)]
    bodies = [BuiltFacts(level, loop, loop.enter(level.outer), edges) for loop, edges in loops]
    for (loop, edges), body in zip(loops, bodies, strict=True):
        rows = " ".join(spelled_facts(signatures, body, x="Body"))
        subject = f'of the "{loop.kind}" loop x over {body.axes[0].name}'
        yield Remark("facts", reporter.place(body.axes[0].op), f"{subject}: {rows}")
        yield from _level(reporter, inside(level, loop.kind, body.paths, edges), loop.body)
    leaving: dict[object, list[Dependence]] = defaultdict(list)
    for edge in level.edges:
        leaving[edge.source].append(edge)
    for x, y in pairwise(bodies):
        crossing = [edge for statement in x.bands for edge in leaving[statement] if edge.sink in y.bands]
        rows = " ".join(spelled_facts(signatures, PairFacts(x, y, crossing), x="Body", y="Body"))
        subject = f"of the loop x on line {reporter.place(x.axes[0].op).line}, and this loop y"
        yield Remark("facts", reporter.place(y.axes[0].op), f"{subject}: {rows}")
