"""The page, and results in a notebook."""

import json
import os
import re
import subprocess
from html import unescape
from html.parser import HTMLParser

import pytest

from eggfuse import optimize
from eggfuse.alternatives.explorer import explore
from support.alternatives import chain

MARKUP = "<img src=x onerror=alert(1)></pre></title><script>alert(2)</script>"
MARKED_UP = f"// {MARKUP} \udcff\n" + chain(name=f'"{MARKUP}"') + chain(4, name="other")
CHROMIUM = (
    "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1400,1000 --dump-dom"
)
# Clicks through the page as a reader would, and leaves what was visible in the title.
TOUR = """<script>
const visible = name => [...document.querySelectorAll(name)].filter(element => element.checkVisibility());
const seen = () => visible("h2").map(heading => heading.textContent);
const views = [seen()];
document.querySelector('[data-pick="schedule"][value="2"]').click();
document.querySelector('[data-pick="region"][value="1"]').click();
views.push(seen());
const fits = visible("svg").map(svg => {
  const {x, y, width, height} = svg.getBBox(), box = svg.viewBox.baseVal;
  return x >= 0 && y >= 0 && x + width <= box.width && y + height <= box.height;
});
const wide = document.documentElement.scrollWidth > innerWidth;
document.title = JSON.stringify({views, fits, wide, images: document.images.length});
</script>"""


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html.encode().decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def found():
    return explore(MARKED_UP, filename=MARKUP)


def test_source_text_stays_text_and_nothing_is_fetched(found):
    page = Parsed(found.to_html())
    assert page.tags.count("script") == 1 and "img" not in page.tags
    assert not page.attributes & {"src", "href", "onerror"}
    assert f"// {MARKUP}" in page.text and "url(" not in page.text


def test_notebook_views_have_no_scripts(found):
    result = optimize(MARKED_UP, filename=MARKUP)
    for view, expected in [(found, "#2"), (result, result.report.summary())]:
        cell = Parsed(view._repr_html_())
        assert not {"script", "img"} & set(cell.tags)
        assert MARKUP in cell.text and expected in cell.text


def test_the_page_of_a_large_input_is_abridged():
    html = explore(chain(200, 4), top=1).to_html()
    assert "... 120 more nests" in html and "... 136 more<" in html and "more lines" in html
    assert len(html) < 150_000


@pytest.mark.chromium
def test_buttons_choose_the_schedule_and_the_region(found, tmp_path):
    path = tmp_path / "page.html"
    path.write_text(found.to_html().replace("</body>", f"{TOUR}</body>"), "utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [*CHROMIUM.split(), *as_root, f"--user-data-dir={tmp_path / 'profile'}", path.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    tour = json.loads(unescape(re.search(r"<title>(.*?)</title>", dom)[1]))
    first, second = ("|".join(view) for view in tour["views"])
    assert MARKUP in first and "|After#1|" in first and first.endswith("Output#1")
    assert "Before@other" in second and "|After#2|" in second and second.endswith("Output#2")
    assert [len(view) for view in tour["views"]] == [7, 7]
    assert (tour["fits"], tour["wide"], tour["images"]) == ([True, True], False, 0)


def test_no_two_schedules_have_the_same_label():
    labels = [schedule.label for schedule in explore(chain(4), top=13).schedules]
    assert len(set(labels)) == len(labels) > 3 and "as written" in labels


def test_edges_of_the_egraph_pass_between_the_boxes():
    html = explore(chain(6), top=1).to_html()
    pattern = r'translate\(([\d.]+) ([\d.]+)\)".*?<rect width="(\d+)" height="(\d+)"'
    boxes = [tuple(map(float, box)) for box in re.findall(pattern, html)]
    # Within a row an edge runs straight down, from the end of one curve to the start of the next.
    passages = [tuple(map(float, found)) for found in re.findall(r" ([\d.]+) ([\d.]+)V([\d.]+)C", html)]
    passages = [(x, top, bottom) for x, top, bottom in passages if any(top == y for _, y, _, _ in boxes)]
    assert passages
    for x, top, _ in passages:
        assert not any(y == top and left <= x <= left + width for left, y, width, _ in boxes)
