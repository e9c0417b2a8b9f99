"""The checker. It sees the lifted program and the finished plan, and nothing that the e-graph said."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from eggfuse.analysis.dependences import Dependences
from eggfuse.check.attributes import AttributeCheck, Decision
from eggfuse.check.folds import check_folds
from eggfuse.check.instances import check_instances
from eggfuse.check.order import check_dependences
from eggfuse.check.storage import (
    check_packings,
    check_recomputations,
    check_splits,
    check_strips,
)
from eggfuse.model.plan import Plan
from eggfuse.model.schedule import Loop, leaves
from eggfuse.model.statement import Attributes
from eggfuse.ruleset.policies import Policies


class Proof(NamedTuple):
    """The emitter accepts nothing else, so there is no way around the check."""

    plan: Plan
    attributes: Mapping[Loop, Attributes]
    decisions: Sequence[Decision]


def prove(plan: Plan, dependences: Dependences, policies: Policies) -> Proof:
    """`dependences` are those of `plan.program`. Raises `Violation`."""
    check_splits(plan.variant)
    check_packings(plan.variant)
    check_recomputations(plan.variant)
    check_strips(plan.variant)
    check_instances(plan.program.statements, plan.nodes)
    check_dependences(dependences.edges, plan.nodes, policies)
    check_folds(plan.program, plan.folds, leaves(plan.nodes))
    outcome = AttributeCheck(plan.nodes, policies)
    for step in plan.variant.recomputations:
        outcome.recompute(step.producer, step.rules)
    return Proof(plan, outcome.attributes, list(outcome.decisions))
