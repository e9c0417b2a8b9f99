"""An exploration as one page. It holds every view, and its script only chooses which to show."""

from __future__ import annotations

from eggfuse.alternatives import drawings, widgets, wording
from eggfuse.alternatives.listing import Alternative, EGraph, Listing, Schedule
from eggfuse.alternatives.markup import Content, Markup, join, tag
from eggfuse.listing import counted

MOST_REGIONS = 8
MOST_LOOPS = 64  # in a row, in a tree
CONTEXT = 12  # lines before the first that differs, where a long text starts
POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
)


def page(found: Listing) -> str:
    name, regions = found.source.name, found.heaviest(MOST_REGIONS)
    body = tag(
        "body.eggfuse.page",
        tag("h1", name, tag("small", f"eggfuse explore: {wording.headline(found)}")),
        (tag("p.warning", f"{warning.place}: warning: {warning.message}") for warning in found.warnings),
        _card(
            "Schedules",
            "Choose one to see it below. eggfuse opt --pick N prints it.",
            widgets.chart(found, selectable=True),
        ),
        _region_picker(found, regions) if len(found.regions) > 1 else None,
        (tag("div", _region(found, region), data_region=region) for region in regions),
        (tag("div", _texts(found, s), data_schedule=s.number) for s in found.schedules),
        tag("script", widgets.asset("page.js")),
    )
    head = tag("head", HEAD, tag("title", f"{name} - eggfuse"), tag("style", widgets.asset("style.css")))
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _card(title: str, hint: Content, *content: Content) -> Markup:
    return tag("section", tag("h2", title, tag("small", hint)), content)


def _region_picker(found: Listing, regions: list[int]) -> Markup:
    hidden = len(found.regions) - len(regions)
    return tag(
        "nav",
        (tag("button", found.regions[k].title, data_pick="region", value=k) for k in regions),
        tag("span.soft", f"and {counted(hidden, 'lighter region')}") if hidden else None,
    )


def _region(found: Listing, region: int) -> Markup:
    listing = found.regions[region]
    before = _card("Before", listing.title, widgets.loops(listing.written, most=MOST_LOOPS))
    views = [
        tag(
            "div.after",
            _card(
                "After",
                wording.numbered(numbers),
                widgets.loops(after, listing.written.loops, MOST_LOOPS),
            ),
            _dependences(after),
            data_schedule=" ".join(map(str, numbers)),
        )
        for numbers, after in found.alternatives_of(region)
    ]
    return join(tag("div.columns", before, views), _egraph(listing.egraph))


def _dependences(alternative: Alternative) -> Markup:
    graph = alternative.graph
    meanings = {"flow": "data", "order": "overwrite", "alias": "may overlap"}
    kinds = {arc.kind for arc in graph.arcs}
    legend = [
        tag("span.key", tag(f"i.line.{kind}"), text) for kind, text in meanings.items() if kind in kinds
    ]
    hidden = tag("p.soft", f"... {graph.hidden} more nests") if graph.hidden else None
    return _card(
        "Dependences", "a band is one loop", tag("p.soft", legend), drawings.dependences(graph), hidden
    )


def _egraph(graph: EGraph) -> Markup:
    if not graph.classes:
        return _card("E-graph", "The search found nothing cheaper than the input.")
    hint = (
        "Outermost loops. A dashed e-class holds the loops that can run its nests, "
        "with arrows from the classes that it joins; point at one to follow them. "
        f"Green is schedule 1; ~ is an estimate{'' if graph.timed else '; costs count loops'}."
    )
    hidden = tag("p.soft", f"... {graph.hidden} more e-classes") if graph.hidden else None
    return _card("E-graph", hint, tag("div.figure", drawings.egraph(graph)), hidden)


def _texts(found: Listing, schedule: Schedule) -> Markup:
    before, after = found.source.text, schedule.text
    pairs = enumerate(zip(before.split("\n"), after.split("\n"), strict=False))
    same = next((k for k, (old, new) in pairs if old != new), 0)
    start = max(same - CONTEXT, 0) if before.count("\n") > widgets.MOST_LINES else 0
    return tag(
        "div.pair",
        _card("Input", None, widgets.program_text(before, start)),
        _card("Output", f"#{schedule.number}", widgets.program_text(after, start)),
    )
