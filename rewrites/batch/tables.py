"""The progress bar, the summary and the comparison, as the terminal shows them."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from statistics import geometric_mean

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn
from rich.progress import Progress as Bar
from rich.table import Column, Table
from rich.text import Text

from eggfuse.batch.changes import Change
from eggfuse.batch.driver import Batch, Progress
from eggfuse.batch.records import Record
from eggfuse.ruleset.sexpr import printable

COLOURS = {"now fails": "red", "dearer": "red", "cheaper": "green", "fixed": "green"}
UNWRAPPED = 10_000


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Errors and warnings go to standard error as they come; the bar does only if that is a terminal."""
    console = Console(stderr=True, force_terminal=sys.stderr.isatty())
    columns = (*Bar.get_default_columns(), MofNCompleteColumn())
    with Bar(*columns, console=console, transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("optimizing", total=None)

        def advance(record: Record, done: int, total: int) -> None:
            for message in filter(None, (*record.warnings, record.error)):
                console.out("\n".join(map(printable, message.split("\n"))), highlight=False)
            bar.update(task, completed=done, total=total)

        yield advance


def summary(batch: Batch, seconds: float) -> str:
    statuses = Counter(record.status for record in batch.records.values())
    done = [record for record in batch.records.values() if not record.failed]
    verdicts = Counter(record.verdict for record in done)
    gains = [r.cost_before / r.cost_after for r in done if r.rules and r.cost_before > 0 and r.cost_after > 0]
    counts = [
        *((status, statuses.pop(status, 0)) for status in ("optimized", "unchanged")),
        ("failed", len(batch.failures)),
        *((f"  {status}", count) for status, count in sorted(statuses.items())),
        ("kept from an earlier run", batch.resumed),
        ("verified", verdicts["same"]),
        ("could not be verified", verdicts["undecided"]),
    ]
    rows = [(label, str(count)) for label, count in counts if count or label == "failed"]
    rows.append(("loops", f"{sum(r.loops_before for r in done)} -> {sum(r.loops_after for r in done)}"))
    if gains:
        rows.append(("predicted speed-up, geomean", f"{geometric_mean(gains):.2f}x"))
    rows.append(("time", f"{seconds:.1f} s"))
    return _table(["files", Column(str(len(batch.records)), justify="right")], ((row, "") for row in rows))


def comparison(changes: Sequence[Change]) -> str:
    totals = ", ".join(f"{count} {kind}" for kind, count in Counter(c.kind for c in changes).items())
    rows = [
        ((change.kind, change.file, *_details(change.before, change.after)), COLOURS.get(change.kind, ""))
        for change in changes
        if change.kind != "same"
    ]
    headings = ("change", Column("file", overflow="fold"), "loops", "predicted ns", "rules")
    return (_table(headings, rows) if rows else "") + (totals or "no files") + "\n"


def _details(old: Record | None, new: Record | None) -> tuple[str, ...]:
    if not old or not new or old.failed or new.failed:
        return (" -> ".join(record.status if record else "absent" for record in (old, new)),)
    fired = Counter(new.rules)
    fired.subtract(old.rules)
    ratio = f" ({new.cost_after / old.cost_after - 1:+.0%})" if old.cost_after else ""
    return (
        f"{old.loops_after} -> {new.loops_after}",
        f"{old.cost_after:,.0f} -> {new.cost_after:,.0f}{ratio}",
        ", ".join(f"{rule} {count:+}" for rule, count in sorted(fired.items()) if count),
    )


def _table(headings: Sequence[str | Column], rows: Iterable[tuple[Sequence[str], str]]) -> str:
    table = Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for cells, style in rows:
        table.add_row(*(Text(printable(cell)) for cell in cells), style=style)
    terminal = sys.stdout.isatty()
    console = Console(force_terminal=terminal, width=None if terminal else UNWRAPPED)
    with console.capture() as captured:
        console.print(table)
    return "".join(line.rstrip() + "\n" for line in captured.get().splitlines())
