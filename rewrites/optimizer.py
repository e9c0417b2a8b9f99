"""Optimizing a file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple, Unpack

from eggfuse.file_walk import FileWalk, without_collection
from eggfuse.file_walk import prepare as prepare
from eggfuse.file_walk import read as read
from eggfuse.frontend.source import InputError, Source
from eggfuse.lock import exclusively
from eggfuse.options import Options, Settings, options_from
from eggfuse.region import Choice, Region
from eggfuse.report import Remark, Report
from eggfuse.saved.save import saved_file, saved_region


class Result(NamedTuple):
    text: str
    report: Report

    @property
    def schedule(self) -> str:
        """A rule file that replays this result. Empty without `save_schedule`."""
        return self.report.schedule

    def _repr_html_(self) -> str:
        from eggfuse.alternatives.notebook import result_view

        return result_view(self.text, self.report)


class FailedWithFacts(InputError):
    """`report` has the facts that were found before the error."""

    report: Report


@contextmanager
def _keeping_facts(walk: FileWalk) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if not walk.report.facts:
            raise
        failure, source = FailedWithFacts(str(error)), walk.source
        failure.report = Report(source.name, facts=walk.report.facts, sources={source.name: source})
        raise failure from None


@exclusively()
def run(
    source: Source, options: Options, *, reasons: bool = True, costs: bool = True, facts: bool = False
) -> Result:
    """Without `reasons`, the report does not say why loops stayed apart, which takes time to find out.

    Without `costs`, it predicts no times. With `facts`, it also lists what rules can ask about each loop,
    buffer and region.
    """
    source, options = read(source, options)
    walk, saved = FileWalk(source, options), []
    walk.session.watching, walk.session.listing_facts = reasons and bool(walk.remarks.accounts), facts

    def record(region: Region, choice: Choice) -> None:
        walk.remarks.record(region, choice, reasons=reasons, costs=costs)
        if options.save_schedule:
            saved.append(saved_region(source, walk.replay.names[region], region, choice))

    with without_collection(), _keeping_facts(walk):
        if options.pick == 1:
            for _, region, choice in walk.decisions():
                record(region, choice)
            text = walk.text({})
        else:
            from eggfuse.alternatives.numbering import Numbering

            text, choices = Numbering(walk).compose(options.pick)
            for region, choice in choices:
                record(region, choice)
        report = walk.remarks.finish(reasons=reasons)
    if options.save_schedule:
        report.schedule = saved_file(source, saved)
        report.remarks += _unless_it_replays(walk, Result(text, report))
    return Result(text, report)


def _unless_it_replays(walk: FileWalk, result: Result) -> list[Remark]:
    """A warning, so that nobody relies on a schedule that gives another program."""
    options, schedule = walk.session.options, Source("<saved schedule>", result.schedule)
    disabled = (*options.disabled_rules, *walk.session.ruleset.wishes)
    again = replace(
        options, rules=(*options.rules, schedule), disabled_rules=disabled, pick=1, save_schedule=False
    )
    try:
        why = "" if run(walk.source, again, reasons=False).text == result.text else "it gives another program"
    except InputError as error:
        why = str(error).partition("\n")[0]
    message = f"the saved schedule does not replay exactly: {why}"
    return [Remark("warning", walk.source.place(0), message, cause="schedule")] if why else []


def run_in_sequence(source: Source, passes: Sequence[Options], *, reasons: bool = True) -> Result:
    """Each pass reads what the one before it printed. Without `reasons`, the report has no costs either."""
    text, report, name = source.text, Report(source.name), source.name
    for number, options in enumerate(passes, 1):
        result = run(Source(name, text), options, reasons=reasons, costs=reasons)
        if result.text != text:
            name = f"{source.name} (after pass {number})"
        text, report = result.text, report.then(result.report) if number > 1 else result.report
    return Result(text, report)


def optimize(text: str, *, filename: str = "<input>", **settings: Unpack[Settings]) -> Result:
    """What `eggfuse opt` does. Raises `InputError` for bad MLIR or a bad rule file."""
    return run(Source.of(filename, text), options_from(settings))


def explain(
    text: str, *, filename: str = "<input>", facts: bool = False, **settings: Unpack[Settings]
) -> Report:
    """What `optimize` does to each loop, and why the rest stay apart. Print it, or read its `remarks`.

    With `facts`, it also lists what rules can ask about each loop.
    """
    return run(Source.of(filename, text), options_from(settings), facts=facts).report
