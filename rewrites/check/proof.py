"""The checker. It sees the lifted program and the finished plan, and nothing that the e-graph said."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from eggfuse.analysis.dependences import Dependences
from eggfuse.check.attributes import AttributeCheck, PolicyUse
from eggfuse.check.borrowing import check_borrowing
from eggfuse.check.folds import check_folds
from eggfuse.check.instances import check_instances
from eggfuse.check.memory import check_memory
from eggfuse.check.order import check_dependences
from eggfuse.check.recycling import check_recycling
from eggfuse.check.variants import check_variant
from eggfuse.model.plan import Plan
from eggfuse.model.schedule import Loop, leaves
from eggfuse.model.statement import Attributes
from eggfuse.ruleset.policies import Policies


class Proof(NamedTuple):
    """The emitter accepts nothing else, so there is no way around the check."""

    plan: Plan
    attributes: Mapping[Loop, Attributes]
    policy_uses: Sequence[PolicyUse]


def prove(plan: Plan, dependences: Dependences, policies: Policies) -> Proof:
    """`dependences` are those of `plan.program`. Raises `Violation` or `Unbounded`."""
    check_variant(plan.variant, plan.untouched)
    check_instances(plan.program.statements, plan.nodes)
    check_dependences(dependences.edges, plan.nodes, policies)
    check_folds(plan.program, plan.folds, leaves(plan.nodes))
    check_memory(plan)
    check_recycling(plan, policies)
    check_borrowing(plan)
    checked = AttributeCheck(plan.nodes, policies)
    credit = {statement: change.rules for change in plan.variant.changes for statement in change.statements}
    for statement in plan.variant.dropped:
        checked.recompute(statement, credit.get(statement, ()))
    return Proof(plan, checked.attributes, list(checked.policy_uses))
