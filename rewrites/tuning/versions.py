"""Versions of a program: what the optimizer prints under some options, with the schedule behind it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from eggfuse.frontend.source import Source
from eggfuse.lock import exclusively
from eggfuse.model.schedule import Loop
from eggfuse.options import Options
from eggfuse.report import Report
from eggfuse.ruleset.loader import load
from eggfuse.saved.save import saved_region
from eggfuse.sweep import Sweep, without_collection
from eggfuse.tuning.edits import Items, items_of, nests, spelled

RegionName = tuple[str, int]


class SavedRegion(NamedTuple):
    text: str
    items: Items
    nanoseconds: Mapping[int, float]  # predicted for each nest, by its position among the items


class Version(NamedTuple):
    text: str
    regions: Mapping[RegionName, SavedRegion]
    report: Report

    def schedule(self, instead: Mapping[RegionName, Items] | None = None) -> str:
        edited = {name: spelled(("require", *items)) for name, items in (instead or {}).items()}
        return "\n".join(edited.get(name, region.text) for name, region in self.regions.items())


@exclusively()
def searched(source: Source, options: Options) -> Version:
    sweep, regions = Sweep(source, options), {}
    with without_collection():
        for _, region, choice in sweep.decisions():
            sweep.remarks.record(region, choice, reasons=False)
            name = sweep.replay.names[region]
            items = items_of(text := saved_region(source, name, region, choice))
            loops: Iterable[Loop] = (node for node in choice.proof.plan.nodes if isinstance(node, Loop))
            costs = (
                region.cost(choice.analysis, [loop]).total / sweep.session.target.gigahertz for loop in loops
            )
            regions[name] = SavedRegion(text, items, dict(zip(nests(items), costs, strict=False)))
        return Version(sweep.text({}), regions, sweep.remarks.finish(reasons=False))


def replayed(source: Source, options: Options, schedule: str) -> Version:
    """Raises `InputError` if it does not fit, or if the checker refuses it."""
    disabled = (*options.disabled_rules, *load(options.rules).wishes)
    rules = (*options.rules, Source("<schedule>", schedule))
    return searched(source, replace(options, rules=rules, disabled_rules=disabled))
