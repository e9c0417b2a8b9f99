"""Results in a notebook cell: no scripts, and styles that reach nothing outside it."""

from __future__ import annotations

from eggfuse.alternatives import widgets, wording
from eggfuse.alternatives.listing import Listing
from eggfuse.alternatives.markup import Content, tag
from eggfuse.report import Report

MOST_REGIONS = 4
MOST_REMARKS = 30


def _cell(name: str, summary: str, *content: Content) -> str:
    title = tag("p", tag("b", name), f": {summary}")
    return str(tag("div.eggfuse.cell", tag("style", widgets.asset("style.css")), title, content))


def exploration_view(found: Listing) -> str:
    details = [
        tag(
            "details",
            tag("summary", f"{wording.numbered(numbers)} ", tag("span.soft", found.regions[region].title)),
            widgets.loops(alternative),
            open="" if 1 in numbers else None,
        )
        for region in found.heaviest(MOST_REGIONS)
        for numbers, alternative in found.alternatives_of(region)
    ]
    return _cell(found.source.name, wording.headline(found), widgets.chart(found, selectable=False), details)


def result_view(text: str, report: Report) -> str:
    remarks = [
        tag("li", tag("span.soft", f"line {remark.place.line}, {remark.kind}: "), remark.message)
        for remark in report.remarks[:MOST_REMARKS]
    ]
    if (hidden := len(report.remarks) - MOST_REMARKS) > 0:
        remarks.append(tag("li.soft", f"... {hidden} more"))
    program = tag("details", tag("summary", "program"), widgets.program_text(text), open="")
    return _cell(report.file, report.summary(), tag("ul", remarks) if remarks else None, program)
