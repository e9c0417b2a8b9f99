"""Versions of a program: what the optimizer prints under some options, with the schedule behind it."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from eggfuse.analysis.effort import TooHard
from eggfuse.cost import sizes
from eggfuse.emit.unrolling import TimeLoop
from eggfuse.file_walk import FileWalk, without_collection
from eggfuse.frontend.ir import Application, ConstantForm, Dim, LoopForm, Op, ancestors
from eggfuse.frontend.source import Source
from eggfuse.lock import exclusively
from eggfuse.model.schedule import Loop
from eggfuse.options import Options
from eggfuse.region import Choice, Region
from eggfuse.report import Report
from eggfuse.ruleset.loader import load
from eggfuse.saved.names import buffer_names, leaf_names
from eggfuse.saved.save import saved_region
from eggfuse.saved.spelling import string
from eggfuse.tuning.trees import Items, Tree, items_of, spelled

RegionName = tuple[str, int]

RUNNERS_UP = 5  # of a small region, besides its best schedule
FAR_BEHIND = 1.3  # times the best one's prediction; no runner-up is looked for after such a one
WORTH_PREFETCHING = 1 << 20  # bytes


class SavedRegion(NamedTuple):
    """Statements and buffers go by their names in the schedule."""

    text: str
    items: Items
    nanoseconds: Mapping[Tree, float]  # predicted for each statement, in one call of its function
    is_guess: bool  # those times rest on extents that are known only at run time
    temporaries: Sequence[str]
    users: Mapping[Tree, Sequence[Tree]]  # of each large buffer that has not shrunk
    is_step: bool  # it is the body of a time loop
    runners_up: Mapping[Items, float]  # each with its predicted time, as a multiple of this one's


class Version(NamedTuple):
    text: str
    regions: Mapping[RegionName, SavedRegion]
    report: Report

    def schedule(self) -> str:
        return "\n".join(region.text for region in self.regions.values())

    def edited(self, name: RegionName, items: Items) -> str:
        """The schedule with these items for one region, whose temporaries shrink if its loops let them."""
        shrinking = [(kind, own) for own in self.regions[name].temporaries for kind in ("Private", "Window")]
        edited = spelled(("require", *items, *(item for item in shrinking if item not in items)))
        return "\n".join(edited if own == name else region.text for own, region in self.regions.items())


def _constant(bound: Application) -> int | None:
    match bound.results:
        case (int(number),):
            return number
        case (Dim(position),) if isinstance(op := bound.operands[position].owner, Op):
            value = op.form.value if isinstance(op.form, ConstantForm) else None
            return value if isinstance(value, int) else None
    return None


def _runs(region: Region) -> float | None:
    """How often the loops around it run it, if their bounds are constants."""
    forms = (op.form for op in ancestors(region.base.program.ops[0]))
    runs = 1.0
    for _, lower, upper, step in (
        each for form in forms if isinstance(form, LoopForm) for each in form.ranges
    ):
        if (first := _constant(lower)) is None or (end := _constant(upper)) is None:
            return None
        runs *= max(end - first, 1) / (step if isinstance(step, int) else 1)
    return runs


def _nanoseconds(region: Region, choice: Choice) -> dict[Tree, float]:
    """The time of each nest is shared out by the instructions that its statements run."""
    plan, target = choice.proof.plan, region.base.target
    names, found = leaf_names(plan.variant), defaultdict[Tree, float](float)
    for nest in (node for node in plan.nodes if isinstance(node, Loop)):
        work = {
            s: math.prod(sizes.trips(s.shape.domain, target)) * sizes.instructions(s.shape)
            for s in nest.bands
        }
        whole = region.cost(choice.analysis, [nest]).total / target.gigahertz * (_runs(region) or 1)
        for statement, own in work.items():
            found[string(names[statement])] += whole * own / (sum(work.values()) or 1)
    if choice.steps:  # which run it in less time
        share = choice.steps.cost / region.cost(choice.analysis, plan.nodes).total
        return {name: share * own for name, own in found.items()}
    return dict(found)


def _users(region: Region, choice: Choice) -> dict[Tree, list[Tree]]:
    plan, target = choice.proof.plan, region.base.target
    names, buffers = leaf_names(plan.variant), buffer_names(plan.variant.lifted, plan.program)
    found: dict[Tree, list[Tree]] = {}
    for statement in (s for node in plan.nodes if isinstance(node, Loop) for s in node.bands):
        for buffer, size in zip(statement.buffers, sizes.footprint(statement.shape, (), target), strict=True):
            if size.bytes >= WORTH_PREFETCHING and buffer not in plan.folds:
                found.setdefault(string(buffers[buffer]), []).append(string(names[statement]))
    return found


def _runners_up(source: Source, name: RegionName, region: Region, best: Choice) -> dict[Items, float]:
    """The schedules that the search found next best, in this variant and in others."""

    def predicted(choice: Choice) -> float:
        return sum(_nanoseconds(region, choice).values()) or 1

    found = {}
    if region.base.hot and region.base.thorough and not best.replayed:
        with suppress(TooHard):
            for choice in islice(region.choices(2), 1, 1 + RUNNERS_UP):
                found[items_of(saved_region(source, name, region, choice))] = predicted(choice) / predicted(
                    best
                )
                if predicted(choice) > FAR_BEHIND * predicted(best):
                    break
    return found


def _saved(source: Source, name: RegionName, region: Region, choice: Choice, runners_up: bool) -> SavedRegion:
    text, program = saved_region(source, name, region, choice), choice.proof.plan.program
    names = buffer_names(choice.proof.plan.variant.lifted, program)
    return SavedRegion(
        text,
        items_of(text),
        _nanoseconds(region, choice),
        _runs(region) is None or any(statement.shape.domain.parameters for statement in program.statements),
        [string(names[b]) for b in program.accessors if b in program.temporaries and not b.cell],
        _users(region, choice),
        TimeLoop.around(program.ops[0].parent) is not None,
        _runners_up(source, name, region, choice) if runners_up else {},
    )


@exclusively()
def searched(
    source: Source, options: Options, *, runners_up: bool = False, tentative: bool = False
) -> Version:
    """`tentative` is for `Replay`."""
    walk, regions = FileWalk(source, options), {}
    walk.replay.tentative = tentative
    with without_collection():
        for _, region, choice in walk.decisions():
            walk.remarks.record(region, choice, reasons=False)
            name = walk.replay.names[region]
            regions[name] = _saved(source, name, region, choice, runners_up)
        return Version(walk.text({}), regions, walk.remarks.finish(reasons=False))


def replayed(source: Source, options: Options, schedule: str, *, tentative: bool = False) -> Version:
    """Raises `InputError` if it does not fit, or if the checker refuses it."""
    disabled = (*options.disabled_rules, *load(options.rules).wishes)
    rules = (*options.rules, Source("<schedule>", schedule))
    return searched(source, replace(options, rules=rules, disabled_rules=disabled), tentative=tentative)
