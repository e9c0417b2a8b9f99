"""From a schedule to a plan: what keeps its text, and where the values of the rest are kept."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, groupby

from eggfuse.frontend.ir import LoopForm, Op
from eggfuse.model.plan import Plan
from eggfuse.model.program import Program
from eggfuse.model.schedule import Loop, Node, as_written, layout, statements_of, top_of
from eggfuse.model.statement import Statement
from eggfuse.search.allocation import allocations
from eggfuse.search.analysis import Analysis
from eggfuse.search.buffers import Offers
from eggfuse.search.folding import folds
from eggfuse.search.plans import Proposal
from eggfuse.search.prefetching import prefetches
from eggfuse.search.shaping import finished
from eggfuse.search.states import borrowed, recycled
from eggfuse.search.terms import rules_for
from eggfuse.search.threads import with_threads


@dataclass
class _NestFacts:
    is_rewritten: bool
    is_hot: bool

    def rewritten(self) -> bool:
        return self.is_rewritten

    def hot(self) -> bool:
        return self.is_hot


@dataclass
class _RegionFacts:
    unit_nests: Collection[Op]

    def has_unit_nests(self) -> bool:
        return bool(self.unit_nests)


def _untouched(program: Program, nodes: Sequence[Node]) -> set[Op]:
    """The ops whose loops stand in `nodes` just as the input has them."""
    own: dict[Op, list[Statement]] = defaultdict(list)
    for statement in program.statements:
        own[statement.top].append(statement)

    def is_intact(top: Op, together: list[Node]) -> bool:
        statements = own[top]
        placed = sum(len(statements_of(node)) for node in together)
        if placed != len(statements) or any(statement.derived for statement in statements):
            return False
        if together == statements:
            return True
        return list(map(layout, together)) == list(map(layout, as_written(statements)))

    return {top for top, stretch in groupby(nodes, top_of) if is_intact(top, list(stretch))}


def _unit_nests(program: Program, nodes: Sequence[Node], untouched: Collection[Op]) -> set[Op]:
    """Nests whose loops all run once, and that stand between rewritten ones."""
    changed = [top_of(node).start for node in nodes if top_of(node) not in untouched]
    first, last = min(changed, default=0), max(changed, default=0)
    loops = {top for top in untouched if isinstance(top.form, LoopForm) and first < top.start < last}
    return loops - {statement.top for statement in program.statements if statement.axes} - set(program.opaque)


def complete(base: Analysis, proposal: Proposal) -> Plan:
    """Put the schedule to the rules about storage. An op that any of them applies to is rewritten."""
    session, program = base.session, proposal.variant.program
    level = proposal.analysis.outermost(base)
    nests = (with_threads(level, finished(level, n)) if isinstance(n, Loop) else [n] for n in proposal.nodes)
    nodes = tuple(chain.from_iterable(nests))
    proposal = proposal._replace(nodes=nodes)
    untouched = _untouched(program, proposal.nodes) - {
        statement.top for statement in proposal.variant.dropped
    }
    loops = [node for node in proposal.nodes if isinstance(node, Loop)]

    # Cold code is not worth rewriting just to save memory.
    if_hot = Offers(session, wishes_only=not base.hot)
    rewritten = [loop for loop in loops if base.hot or top_of(loop) not in untouched]
    folded = folds(Offers(session), program, rewritten, base.target if base.hot else None)
    if not base.hot and (if_hot.wanted("Private") or if_hot.wanted("Window")):
        folded |= folds(if_hot, program, [loop for loop in loops if top_of(loop) in untouched], None)
    untouched -= {program.accessors[buffer][0].top for buffer in folded if not buffer.cell}

    unit_nests = _unit_nests(program, proposal.nodes, untouched)
    unwrapping = rules_for("Unwrap", session.versions(_RegionFacts(unit_nests)))
    unwrapped = unit_nests if unwrapping else set()
    untouched -= unwrapped

    @cache
    def register_rules(kind: str, rewritten: bool) -> tuple[tuple[str, ...], tuple[str, ...]]:
        offered = session.forms(kind, _NestFacts(rewritten, base.hot))
        return rules_for("Forward", offered), rules_for("Promote", offered)

    marked: dict[Node, Loop] = {}
    for loop in loops:
        forwarded, promoted = register_rules(loop.kind, top_of(loop) not in untouched)
        if forwarded or promoted:
            marked[loop] = loop.changed(forwarded=forwarded, promoted=promoted)
    untouched -= set(map(top_of, marked))
    nodes = tuple([marked.get(node, node) for node in proposal.nodes])
    rules = program.rules + (unwrapping if unwrapped else ())
    plan = Plan(proposal.variant, nodes, folded, frozenset(untouched), rules)
    given = allocations(if_hot, plan)
    moved = {
        s.top for allocation in given for buffer in allocation.tenants for s in program.accessors[buffer]
    }
    fetched = prefetches(Offers(session), plan, base.target)
    plan = replace(plan, untouched=plan.untouched - moved, allocations=given, prefetches=fetched)
    plan = replace(plan, recycled=recycled(if_hot, plan))
    return replace(plan, borrowed=borrowed(Offers(session), plan))
