"""The variants of a program that are worth scheduling."""

from __future__ import annotations

import math
from collections.abc import Callable

from eggfuse.cost import sizes
from eggfuse.model.plan import Variant
from eggfuse.model.program import Program
from eggfuse.search import values
from eggfuse.search.analysis import Analysis
from eggfuse.search.buffers import Offers
from eggfuse.search.expansion import per_iteration
from eggfuse.search.layouts import layouts
from eggfuse.search.packing import pack
from eggfuse.search.preconditions import survey
from eggfuse.search.recomputation import (
    MUCH_EXTRA_WORK,
    NO_EXTRA_WORK,
    ONLY_COPIES,
    SOME_EXTRA_WORK,
    WorkLimit,
    recompute,
)
from eggfuse.search.tiling import in_tiles
from eggfuse.search.vetoes import is_vetoed

MOSTLY = 0.8  # of the instances of a region
BRIEF_STATEMENTS = 80  # in loops; a brief search does not cut nests into more
HUGE_REGION = 512  # statements in loops; above it, only the most promising variant is scheduled
TILED_VARIANTS = 2  # that are also tried in tiles


def _limits(base: Analysis) -> list[WorkLimit]:
    if not base.thorough:
        # Vector code of our own would store and load each value that fusion leaves in a row of scratch.
        return [NO_EXTRA_WORK if base.session.brief or base.target.vectors else ONLY_COPIES]
    if not base.hot or (base.target.vectors and _is_mostly_products(base)):
        return [NO_EXTRA_WORK]
    return [NO_EXTRA_WORK, SOME_EXTRA_WORK, MUCH_EXTRA_WORK]


def _is_mostly_products(base: Analysis) -> bool:
    """Such a region is slow to schedule, and gains nothing from keeping what it can recompute for free."""
    statements, products = base.program.statements, 0.0
    runs = [math.prod(sizes.trips(statement.shape.domain, base.target)) for statement in statements]
    for statement, count in zip(statements, runs, strict=True):
        if len(statement.axes) > 2 and sizes.reduces(statement.shape):
            products += count
    return products > MOSTLY * sum(runs)


def variants(
    base: Analysis,
    program: Program,
    analysis_of: Callable[[Program], Analysis],
    is_unbeatable: Callable[[Variant], bool] = lambda _: False,
) -> list[Variant]:
    """`program` is `base` read under some assumptions. A large region gets few.

    No others are made if the one that only splits and drops buffers `is_unbeatable`.
    """
    session = base.session
    survey(session, program)
    split = values.split(Offers(session), Variant(program, program))
    pruned = values.drop(Offers(session, wishes_only=not base.hot), split)
    if base.thorough and is_unbeatable(pruned):
        return [pruned]
    return [found for start in layouts(session, pruned) for found in _from(start, base, analysis_of)]


def _from(start: Variant, base: Analysis, analysis_of: Callable[[Program], Analysis]) -> list[Variant]:
    session, program = base.session, start.lifted
    always, if_hot = Offers(session), Offers(session, wishes_only=not base.hot)
    if_thorough = Offers(session, wishes_only=not (base.hot and base.thorough))

    def recomputed(variant: Variant, limit: WorkLimit) -> Variant:
        return recompute(always, variant, lambda program: analysis_of(program).time, limit)

    unpacked = values.unflatten(if_hot, start)
    if base.hot and base.target.threads > 1:
        unpacked = per_iteration(if_hot, unpacked, analysis_of(unpacked.program).dependences)
    stored = pack(if_hot, unpacked, analysis_of(unpacked.program).time)
    keeps_all = base.thorough and not (base.hot and _is_mostly_products(base))
    found = [stored] if keeps_all or Offers(session, wishes_only=True).wanted("ComputeAt") else []
    found += [recomputed(stored, limit) for limit in _limits(base)]
    # No fusion can shrink a buffer that is read from both ends at once, so recomputing is worth more here.
    if (rotated := values.rotate(if_hot, stored)) is not stored:
        found += [
            recomputed(rotated, limit)
            for limit in ([NO_EXTRA_WORK, MUCH_EXTRA_WORK] if base.thorough else [MUCH_EXTRA_WORK])
        ]
    whole = found[-1]
    only_one = session.brief or (
        analysis_of(program).loop_statements > HUGE_REGION and not session.ruleset.wishes
    )
    if (cut := values.cut(if_hot, whole)) is not whole:
        pieces = recomputed(cut, SOME_EXTRA_WORK)
        kept = any(change.buffer in pieces.program.accessors for change in cut.of_kind("Piecewise"))
        many = session.brief and analysis_of(pieces.program).loop_statements > BRIEF_STATEMENTS
        found += [] if only_one and (kept or many) else [pieces]

    level = analysis_of(program).outermost(base)
    distinct = {tuple([(change.term, change.statements) for change in v.changes]): v for v in found}
    allowed = (values.align_edges(if_hot, v) for v in distinct.values() if not is_vetoed(level, v))
    found = [values.cut_borders(if_hot, v) for v in allowed] or [stored]
    # Recomputing can bring a strided load into a reduction.
    if base.hot and (base.thorough or base.target.vectors):
        found = [pack(if_hot, v, analysis_of(v.program).time) if v.of_kind("Recompute") else v for v in found]
    if base.thorough and stored is not unpacked:
        found.append(unpacked)
    for variant in found[:TILED_VARIANTS] if if_thorough.wanted("ComputeAt") else ():
        found += in_tiles(if_thorough, variant, analysis_of(variant.program).dependences)
    return found[-1:] if only_one else found
