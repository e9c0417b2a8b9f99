"""Exploring a file: its first few numbered schedules, described and, on request, timed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import Unpack

from eggfuse.alternatives.describe import breakdown, region_listing
from eggfuse.alternatives.labels import AS_WRITTEN, labels
from eggfuse.alternatives.listing import Alternative, Listing, Schedule
from eggfuse.alternatives.notebook import exploration_view
from eggfuse.alternatives.numbering import Numbering
from eggfuse.alternatives.page import page
from eggfuse.file_walk import FileWalk, read, without_collection
from eggfuse.frontend.source import Source
from eggfuse.lock import exclusively
from eggfuse.options import Options, Settings, options_from


class Exploration(Listing):
    """A listing that can show itself."""

    def to_html(self) -> str:
        """One self-contained page."""
        return page(self)

    def _repr_html_(self) -> str:
        return exploration_view(self)

    def __repr__(self) -> str:
        return f"<Exploration of {self.source.name}: {len(self.schedules)} of {self.available} schedules>"


@exclusively()
def run(source: Source, options: Options, top: int) -> Exploration:
    source, options = read(source, options)
    walk = FileWalk(source, options)
    with without_collection():
        numbering = Numbering(walk)
        rows = numbering.schedules[:top]
        composed = [numbering.compose(number) for number in range(1, len(rows) + 1)]
        for region, choice in composed[0].choices:
            walk.remarks.record(region, choice, reasons=False)
        regions, columns = [], []
        for ranking, column in zip(numbering.rankings, zip(*rows, strict=True), strict=True):
            used = list(dict.fromkeys(column))
            regions.append(region_listing(ranking, used))
            columns.append(list(map(used.index, column)))
    choices = [tuple(column[k] for column in columns) for k in range(len(rows))]
    parts = [[region.alternatives[k] for region, k in zip(regions, row, strict=True)] for row in choices]
    schedules = [
        _schedule(k + 1, composed[k].text, choices[k], parts[k], label)
        for k, label in enumerate(labels(parts))
    ]
    written = _schedule(0, source.text, (), [region.written for region in regions], AS_WRITTEN)
    warnings = tuple(dict.fromkeys(walk.report.notices))
    return Exploration(source, tuple(schedules), len(numbering.schedules), written, tuple(regions), warnings)


def _schedule(
    number: int, text: str, choices: tuple[int, ...], parts: Sequence[Alternative], label: str
) -> Schedule:
    costs, rules = [part.cost for part in parts], Counter[str]()
    for part in parts:
        rules.update(part.rules)
    traffic = map(sum, zip_longest(*(cost.traffic for cost in costs), fillvalue=0.0))
    return Schedule(
        number,
        text,
        choices,
        breakdown(
            sum(cost.compute for cost in costs),
            traffic,
            sum(cost.checks for cost in costs),
            sum(cost.total for cost in costs),
        ),
        sum(part.temporary_bytes for part in parts),
        dict(sorted(rules.items())),
        all(part.as_written for part in parts),
        label,
    )


def explore(
    text: str, *, top: int = 5, filename: str = "<input>", measure: bool = False, **settings: Unpack[Settings]
) -> Exploration:
    """What `eggfuse explore` does. Raises `InputError` for bad MLIR, a bad rule file or a failure to time."""
    if top < 1:
        raise ValueError("`top` must be at least 1")
    options = options_from(settings)
    found = run(Source.of(filename, text), options, top)
    if not measure:
        return found

    from eggfuse.alternatives.measure import measured
    from eggfuse.execution.backend import Backend

    return measured(found, backend=Backend.of(options))
