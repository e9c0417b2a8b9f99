"""The pieces of HTML that the page and a notebook share."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.resources import files

from eggfuse.alternatives import wording
from eggfuse.alternatives.listing import Alternative, Listing, LoopTree, Schedule
from eggfuse.alternatives.markup import Markup, join, tag
from eggfuse.alternatives.wording import duration, speedup

MOST_LINES = 600  # of a program's text
MOST_COLUMNS = 240


def asset(name: str) -> Markup:
    return Markup(files("eggfuse.alternatives").joinpath(name).read_text("utf-8"))


def program_text(text: str, start: int = 0) -> Markup:
    """Numbered lines, from the one with index `start`."""
    lines = text.removesuffix("\n").split("\n")
    shown = [
        f"{number:>4}  {line.rstrip().expandtabs()[:MOST_COLUMNS]}{'…' * (len(line) > MOST_COLUMNS)}"
        for number, line in enumerate(lines[start : start + MOST_LINES], start + 1)
    ]
    rest = len(lines) - start - MOST_LINES
    return tag(
        "pre.text", "\n".join(shown), tag("span.soft", f"\n... {rest} more lines") if rest > 0 else None
    )


def loops(
    alternative: Alternative, known: Sequence[LoopTree] = (), most: int = wording.MOST_SIBLINGS
) -> Markup:
    lines = [
        tag("div", (tag(f"span.{role}", text) for role, text in line if text))
        for line in wording.tree(alternative.loops, known, most)
    ]
    return join(
        tag("p.soft", wording.cost_line(alternative)),
        tag("div.tree", lines),
        None if alternative.as_written else tag("p.soft", "by ", wording.origin(alternative)),
    )


def _shade(term: str) -> str:
    return term.lower().replace(" ", ".")


def chart(found: Listing, *, selectable: bool) -> Markup:
    """A stacked bar of predicted time for each schedule, and a plain one of measured time."""
    written, timed = found.written, found.written.seconds is not None
    rows = found.with_input
    longest = max(schedule.cost.total for schedule in rows) or 1
    slowest = max(schedule.seconds or 0 for schedule in rows) or 1

    def bar(shade: str, share: float, title: str) -> Markup:
        return tag(f"i.{shade}", style=f"width:{100 * share:.2f}%", title=title)

    def measurement(schedule: Schedule) -> list[Markup]:
        if (seconds := schedule.seconds) is None:
            return [tag("td.soft", f"not timed: {schedule.failure}", colspan=3)]
        return [
            tag("td.bar", bar("measured", seconds / slowest, "measured")),
            tag("td", duration(seconds * 1e9)),
            tag("td", speedup(written.seconds, seconds)),
        ]

    def row(schedule: Schedule) -> Markup:
        cost, number = schedule.cost, schedule.number
        label = f"#{number}" if number else "input"
        terms = wording.cost_terms(cost)
        scale = cost.total / (cost.total + cost.overlap or 1) / longest
        return tag(
            "tr",
            tag(
                "th",
                tag("button", label, data_pick="schedule", value=number) if selectable and number else label,
            ),
            tag("td.bar", (bar(_shade(name), t * scale, f"{name} {duration(t)}") for name, t in terms)),
            tag("td", duration(cost.total)),
            tag("td", speedup(written.cost.total, cost.total)),
            measurement(schedule) if timed else None,
            tag("td", wording.size(schedule.temporary_bytes)),
            tag(
                "td.note",
                tag("b.fastest", "fastest") if schedule is found.fastest else None,
                schedule.label,
                title=wording.rule_list(schedule.rules),
            ),
        )

    legend = [tag("span.key", tag(f"i.{_shade(name)}"), name) for name, _ in wording.cost_terms(written.cost)]
    titles = [tag("th"), tag("th.left", legend), tag("th", "predicted"), tag("th", "gain")]
    titles += [tag("th"), tag("th", "measured"), tag("th", "gain")] if timed else []
    head = tag("tr", titles, tag("th", "temporaries"), tag("th.left", "loops"))
    return tag(f"table.chart.{'timed' * timed}", tag("thead", head), tag("tbody", map(row, rows)))
