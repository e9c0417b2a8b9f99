"""From a schedule to a plan: what keeps its text, and where the values of the rest are kept."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from eggfuse.frontend.ir import LoopForm, Op
from eggfuse.model.program import Program
from eggfuse.model.schedule import Loop, Node, Plan, as_written, layout, statements_of, top_of
from eggfuse.model.statement import Statement
from eggfuse.search import buffers
from eggfuse.search.plans import Analysis, Proposal
from eggfuse.search.refine import THE_LOOP
from eggfuse.search.versions import THE_REGION


@dataclass
class _RewrittenFacts:
    is_hot: bool
    once: Collection[Op] = ()

    def rewritten(self) -> bool:
        return True

    def hot(self) -> bool:
        return self.is_hot

    def has_unit_nests(self) -> bool:
        return bool(self.once)


def _untouched(program: Program, nodes: Sequence[Node]) -> set[Op]:
    """The ops whose loops stand in `nodes` just as the input has them."""
    own: dict[Op, list[Statement]] = defaultdict(list)
    for statement in program.statements:
        own[statement.top].append(statement)

    def is_intact(top: Op, together: list[Node]) -> bool:
        statements = own[top]
        if any(s.derived for s in statements) or sum(len(statements_of(n)) for n in together) != len(
            statements
        ):
            return False
        return together == statements or list(map(layout, together)) == list(
            map(layout, as_written(statements))
        )

    return {top for top, stretch in groupby(nodes, top_of) if is_intact(top, list(stretch))}


def _unit_nests(program: Program, nodes: Sequence[Node], untouched: Collection[Op]) -> set[Op]:
    """Nests whose loops all run once, and that stand between rewritten ones."""
    changed = [top_of(node).start for node in nodes if top_of(node) not in untouched]
    first, last = min(changed, default=0), max(changed, default=0)
    loops = {top for top in untouched if isinstance(top.form, LoopForm) and first < top.start < last}
    return loops - {statement.top for statement in program.statements if statement.axes} - set(program.opaque)


def complete(base: Analysis, proposal: Proposal) -> Plan:
    session, program = base.session, proposal.variant.program
    untouched = _untouched(program, proposal.nodes)
    loops = [n for n in proposal.nodes if isinstance(n, Loop) and (base.hot or top_of(n) not in untouched)]
    folds = buffers.folds(session, program, loops, base.time if base.hot else None)
    untouched -= {program.accessors[buffer][0].top for buffer in folds if not buffer.cell}
    facts, rules = _RewrittenFacts(base.hot, _unit_nests(program, proposal.nodes, untouched)), ()
    for option in session.alternatives("Always", THE_REGION, facts) if facts.once else ():
        if option.term[0] == "Unwrap":
            untouched, rules = untouched.difference(facts.once), option.rules

    def finished(loop: Loop) -> Loop:
        offered = {a.term[0]: a.rules for a in session.alternatives("Built", THE_LOOP, facts, loop.kind)}
        return replace(loop, forwarded=offered.get("Forward", ()), promoted=offered.get("Promote", ()))

    nodes = [finished(n) if isinstance(n, Loop) and top_of(n) not in untouched else n for n in proposal.nodes]
    return Plan(proposal.variant, tuple(nodes), folds, frozenset(untouched), rules)
