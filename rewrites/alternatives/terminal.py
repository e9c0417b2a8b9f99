"""An exploration in a terminal. Everything is passed as `Text`, so no name is read as markup."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from eggfuse.alternatives import wording
from eggfuse.alternatives.listing import Listing, Schedule
from eggfuse.alternatives.wording import duration, speedup
from eggfuse.listing import counted
from eggfuse.ruleset.sexpr import printable

if TYPE_CHECKING:
    from eggfuse.execution.timing import Progress

MOST_REGIONS = 8
STYLES = {"branch": "dim", "loop": "bold", "trips": "dim", "mark": "magenta", "code": "cyan"}


def listing(found: Listing) -> str:
    """For the caller to print: rich would answer a closed pipe with an exit status of its own."""
    terminal = sys.stdout.isatty()
    console = Console(force_terminal=terminal, width=None if terminal else 200, soft_wrap=True)
    with console.capture() as captured:
        _show(console, found)
    return captured.get()


def _show(console: Console, found: Listing) -> None:
    def say(*parts: tuple[str, str]) -> None:
        console.print(Text.assemble(*((printable(text), style) for text, style in parts)))

    say((found.source.name, "bold"), (f": {wording.headline(found)}", ""))
    for region in found.heaviest(MOST_REGIONS):
        own = found.regions[region]
        say()
        say((own.title, "bold underline"))
        for k, (numbers, alternative) in enumerate(found.alternatives_of(region)):
            say()
            say((f"{wording.numbered(numbers)}  ", "bold green"), (wording.cost_line(alternative), ""))
            for line in wording.tree(alternative.loops, (own.alternatives[0] if k else own.written).loops):
                say(("    ", ""), *((text, STYLES[role]) for role, text in line))
            say((f"    {'' if alternative.as_written else 'by '}{wording.origin(alternative)}", "dim"))
    if (hidden := len(found.regions) - MOST_REGIONS) > 0:
        say()
        say((f"... and {counted(hidden, 'lighter region')}, which --json lists", "dim"))
    say()
    console.print(_table(found))
    for schedule in found.schedules:
        if schedule.failure:
            say((f"#{schedule.number} was not timed: {schedule.failure}", "red"))


def _table(found: Listing) -> Table:
    written, timed = found.written, found.written.seconds is not None

    def cells(schedule: Schedule) -> list[str]:
        cost, seconds = schedule.cost, schedule.seconds
        row = [f"#{schedule.number}" if schedule.number else "input", duration(cost.total)]
        row += [speedup(written.cost.total, cost.total), wording.size(schedule.temporary_bytes)]
        if timed:
            row += [
                "failed" if seconds is None else duration(seconds * 1e9),
                speedup(written.seconds, seconds),
            ]
        return [*row, "fastest; " * (schedule is found.fastest) + printable(schedule.label)]

    titles = ["predicted", "gain", "temporaries", *(["measured", "gain"] if timed else [])]
    table = Table("", *(Column(title, justify="right") for title in titles), "", box=None, pad_edge=False)
    for schedule in found.with_input:
        table.add_row(*map(Text, cells(schedule)), style="bold green" if schedule is found.fastest else None)
    return table


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Drawn without a thread of its own, since timed calls run in forked processes."""
    from rich.progress import BarColumn, TaskProgressColumn
    from rich.progress import Progress as Bar

    terminal = sys.stderr.isatty()
    console = Console(stderr=True, force_terminal=terminal)
    columns = ("{task.description}", BarColumn(), TaskProgressColumn())
    with Bar(*columns, console=console, transient=True, auto_refresh=False, disable=not terminal) as bar:
        task = bar.add_task("compiling")
        yield lambda what, done, total: bar.update(
            task, description=what, completed=done, total=total, refresh=True
        )
