"""A temporary that has been shrunk still has a place of its own for each element that is live."""

from __future__ import annotations

from collections.abc import Mapping

from eggfuse.analysis.effort import question
from eggfuse.analysis.lifetimes import Use, enclosure
from eggfuse.analysis.sets import names, relation, union
from eggfuse.check.violation import Violation
from eggfuse.model.affine import ZERO, numbered, parameters_of, variable
from eggfuse.model.memory import Buffer, Index
from eggfuse.model.plan import Fold
from eggfuse.model.program import Program
from eggfuse.model.schedule import Leaves


def check_folds(program: Program, folds: Mapping[Buffer, Fold], leaves: Leaves) -> None:
    for buffer, fold in folds.items():
        if not (buffer in program.temporaries and _is_sound(program, buffer, fold, leaves)):
            first = program.accessors[buffer][0]
            raise Violation(f"shrinks {buffer.name} below what is live", first.op, fold.rules)


def _is_sound(program: Program, buffer: Buffer, fold: Fold, leaves: Leaves) -> bool:
    around = enclosure(buffer, program.accessors[buffer], leaves)
    if len(around.levels) < fold.depth or not (fold.window is None or around.can_slide(fold.depth)):
        return False
    return _holds_its_elements(around.uses, fold._replace(rules=()), buffer.extents)


@question
def _holds_its_elements(uses: tuple[Use, ...], fold: Fold, extents: Index) -> bool:
    """Each element belongs to one copy, lies in that copy's box, and has its place to itself while live."""
    owned = union(use.elements(fold.depth) for use in uses)
    points, outer = owned.wrap().flatten(), names("t", fold.depth)
    for k, (base, extent) in enumerate(zip(fold.base, fold.extents, strict=True)):
        stride = fold.strides[k]
        if stride == 1 and (k == fold.window or (base, extent) == (ZERO, extents[k])):
            continue
        offset = variable(f"v{k}") - base
        inside = [offset, (extent - 1) * stride - offset, -(offset % stride)]
        box = relation([*outer, *names("v", len(extents))], (), inside).domain()
        steady = base.variables() <= {*outer, *parameters_of([base])}
        if not (steady and points.is_subset(box)):
            return False
    return owned.is_injective() and (fold.window is None or not _collides(uses, fold, fold.window))


def _collides(uses: tuple[Use, ...], fold: Fold, window: int) -> bool:
    """Whether two elements that wrap around to the same place are live together.

    They are if each is touched no later than the other in the sliding loop.
    """
    depth, rank, later = fold.depth, len(fold.extents), variable("later")
    touches = union(use.elements(depth + 1) for use in uses)
    onwards = relation(names("t", depth + 1), [*numbered("t", depth), later], [later - variable(f"t{depth}")])
    no_later = touches.reverse().apply_range(onwards).apply_range(touches)
    rivals = list(numbered("v", rank))
    rivals[window] += variable("k") * fold.extents[window].constant
    same_place = relation(names("v", rank), rivals, [variable("k") - 1])
    return not no_later.intersect(no_later.reverse()).intersect(same_place).is_empty()
