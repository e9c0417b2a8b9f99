"""Whether the instances of a statement may run in another order."""

from __future__ import annotations

from eggfuse.analysis.dependences import Overlaps
from eggfuse.model.statement import Combine, Run, Statement


def is_pure(statement: Statement) -> bool:
    """Whether it only loads, computes and stores."""
    steps = (step for part in statement.parts for step in part.steps)
    return not any(isinstance(s, Combine) or (isinstance(s, Run) and not s.pure) for s in steps)


def has_effects(statement: Statement, overlaps: Overlaps) -> bool:
    """Whether it does anything whose order the subscripts do not tell."""
    return not is_pure(statement) or any(slot.written and overlaps.of(b) for b, slot in statement.slots)
