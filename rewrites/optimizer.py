"""Optimizing a file."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Unpack

from eggfuse.frontend.source import Source
from eggfuse.lock import exclusively
from eggfuse.options import Options, Settings, options_from
from eggfuse.report import Report
from eggfuse.sweep import Sweep, without_collection
from eggfuse.sweep import prepare as prepare
from eggfuse.sweep import read as read


class Result(NamedTuple):
    text: str
    report: Report

    def _repr_html_(self) -> str:
        from eggfuse.alternatives.notebook import result_view

        return result_view(self.text, self.report)


@exclusively()
def run(source: Source, options: Options, *, reasons: bool = True, facts: bool = False) -> Result:
    """Without `reasons`, the report does not say why loops stayed apart, which takes time to find out.

    With `facts`, it also lists what rules can ask about each loop, buffer and region.
    """
    sweep = Sweep(*read(source, options))
    sweep.session.watching, sweep.session.listing_facts = reasons and bool(sweep.remarks.accounts), facts
    with without_collection():
        if options.pick == 1:
            for _, region, choice in sweep.decisions():
                sweep.remarks.record(region, choice, reasons=reasons)
            return Result(sweep.text({}), sweep.remarks.finish(reasons=reasons))

        from eggfuse.alternatives.numbering import Numbering

        picked = Numbering(sweep).compose(options.pick)
        for region, choice in picked.choices:
            sweep.remarks.record(region, choice, reasons=reasons)
        return Result(picked.text, sweep.remarks.finish(reasons=reasons))


def run_in_sequence(source: Source, passes: Sequence[Options], *, reasons: bool = True) -> Result:
    """Each pass reads what the one before it printed."""
    text, report, name = source.text, Report(source.name), source.name
    for number, options in enumerate(passes, 1):
        result = run(Source(name, text), options, reasons=reasons)
        if result.text != text:
            name = f"{source.name} (after pass {number})"
        text, report = result.text, report.then(result.report) if number > 1 else result.report
    return Result(text, report)


def optimize(text: str, *, filename: str = "<input>", **settings: Unpack[Settings]) -> Result:
    """What `eggfuse opt` does. Raises `InputError` for bad MLIR or a bad rule file."""
    return run(Source(filename, text.removeprefix("\ufeff")), options_from(settings))
