"""Buffers that share memory are never live together, and new storage is bounded.

It is bounded if it is small, or no larger than a few times a buffer that the input already has. The emitter
allocates it just before the first nest that uses it, and frees it just after the last.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from eggfuse.analysis.effort import question
from eggfuse.analysis.sets import names, relation
from eggfuse.check.violation import Violation
from eggfuse.frontend.ir import Op
from eggfuse.model.affine import Affine, numbered
from eggfuse.model.memory import Access, Buffer, Index
from eggfuse.model.plan import Plan
from eggfuse.model.statement import Domain, Statement

SMALL = 1 << 16  # elements
TIMES_LARGER = 4  # than a buffer of the input, or than one of its dimensions
SLACK = 1024  # on an extent that is known only at run time, and on the product of dimensions that match none


class Unbounded(Exception):
    """The plan is right, but may need far more memory than the input."""


def check_memory(plan: Plan) -> None:
    """Raises `Violation` or `Unbounded`."""
    _check_turns(plan)
    _check_bounds(plan)


def _check_turns(plan: Plan) -> None:
    program, moved = plan.program, {b for allocation in plan.allocations for b in allocation.tenants}
    homes: dict[Buffer, list[Buffer]] = defaultdict(list)
    for buffer in program.accessors:
        if buffer not in moved and buffer not in plan.folds:
            homes[buffer.first or buffer].append(buffer)
    split = [rule for change in plan.variant.of_kind("Split") for rule in change.rules]
    for tenants, rules in (*plan.allocations, *((own, split) for own in homes.values() if len(own) > 1)):
        for earlier, later in pairwise(sorted(tenants, key=plan.lifetime)):
            alike = (earlier.element, earlier.extents) == (later.element, later.extents)
            done = earlier in program.temporaries and plan.lifetime(earlier)[1] < plan.lifetime(later)[0]
            if not (alike and done):
                message = f"gives the memory of {earlier.name} away while it is live"
                raise Violation(message, program.accessors[later][0].op, rules)
    for tenants, rules in plan.allocations:
        for buffer in tenants:
            accessors = program.accessors[buffer]
            if buffer not in program.temporaries or any(s.top in plan.untouched for s in accessors):
                raise Violation(f"moves {buffer.name} from where it is looked for", accessors[0].op, rules)


def _elements(extents: Index) -> float:
    return math.prod(max(e.constant, 0) if e and not e.terms else math.inf for e in extents)


def _check_bounds(plan: Plan) -> None:
    """Only our own buffers need it. Any other is at most as large as the allocation that it replaces."""
    program, lifted = plan.program, plan.variant.lifted
    sizes = (_elements(buffer.extents) for buffer in lifted.accessors if not buffer.cell)
    enough = max([SMALL, *(TIMES_LARGER * size for size in sizes if size < math.inf)])
    nests: dict[Op, list[Statement]] = defaultdict(list)
    for statement in lifted.statements:
        nests[statement.top].append(statement)
    for buffer, accessors in program.accessors.items():
        extents = plan.folds.get(buffer, buffer).extents
        if not buffer.cell or accessors[0].top in plan.untouched or _elements(extents) <= enough:
            continue
        witnesses = (
            (statement.shape.domain, access)
            for top in dict.fromkeys(statement.top for statement in accessors)
            for statement in nests[top]
            for access in statement.accesses
            if statement.shape.domain.exact and access.pattern.certain and not access.buffer.cell
        )
        if not any(_bounds(*witness, list(filter(None, extents))) for witness in witnesses):
            raise Unbounded(f"keeping {buffer.name} would take more memory than the input's buffers do")


def _bounds(domain: Domain, access: Access, extents: Sequence[Affine]) -> bool:
    """Whether the buffer of `access` has a dimension to match nearly each of the extents."""
    dimensions = list(zip(access.pattern.index, access.buffer.extents, strict=True))
    unmatched = []
    for extent in sorted(extents, key=lambda extent: -_elements((extent,))):
        fits = (d for d in dimensions if extent == d[1] or (d[0] and _spans(domain, d[0], extent)))
        if match := next(fits, None):
            dimensions.remove(match)
        else:
            unmatched.append(extent)
    return _elements(tuple(unmatched)) <= SLACK


@question
def _spans(domain: Domain, subscript: Affine, extent: Affine) -> bool:
    """Whether the subscript runs over a fair part of `extent` values, if it runs at all."""
    rank = len(domain.headers)
    other = dict(zip(names("i", rank), numbered("j", rank), strict=True))
    reach = (subscript.substitute(other) - subscript + 1) * TIMES_LARGER + (SLACK if extent.terms else 0)
    twice = [*domain.constraints, *(constraint.substitute(other) for constraint in domain.constraints)]
    return relation((), (), domain.constraints).is_subset(relation((), (), [*twice, reach - extent]))
