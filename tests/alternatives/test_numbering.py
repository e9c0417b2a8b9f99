"""Which schedules are listed, and that `opt --pick` agrees."""

import json
import re
from pathlib import Path

import pytest

from eggfuse import InputError, Source, optimize
from eggfuse.alternatives.explorer import explore
from eggfuse.alternatives.listing import Code
from eggfuse.execution.compare import verify
from support.alternatives import chain, nested
from support.programs import kernel

ROOT = Path(__file__).parents[2]
BICG = (ROOT / "benchmarks/workloads/tuned/linalg-bicg.mlir").read_text()
TWO = chain(3, 5, "short") + chain(5, 6, "long", noalias=False)
FILES = {
    "chain": (chain(), {}),
    "bicg": (BICG, {}),
    "functions": (TWO, {}),
    "nested": (nested(), {}),
    "pieces": (chain(2, 4) + "// -----\n" + chain(4, 4), {"split_input_file": True}),
}


@pytest.mark.parametrize("name", FILES)
def test_pick_prints_the_listed_schedule_however_many_are_listed(name):
    text, settings = FILES[name]
    found = explore(text, top=100, **settings)
    texts = [schedule.text for schedule in found.schedules]
    assert len(set(texts)) == len(texts) == found.available >= 3
    assert texts[0] == optimize(text, **settings).text
    assert texts == [optimize(text, pick=k + 1, **settings).text for k in range(len(texts))]
    assert texts[:2] == [schedule.text for schedule in explore(text, top=2, **settings).schedules]
    assert [schedule.text for schedule in found.schedules if schedule.as_written] == [text]


@pytest.mark.parametrize("name", ["functions", "nested"])
def test_every_schedule_computes_what_the_input_does(name):
    text, _ = FILES[name]
    found = explore(text, top=100)
    assert len(found.regions) > 1
    assert {verify(Source("input", text), s.text).status for s in found.schedules} == {"same"}


@pytest.mark.parametrize("pick", [0, 99])
def test_a_pick_that_does_not_exist_is_an_error(pick):
    with pytest.raises(InputError, match=rf"cannot pick schedule {pick}: .* finds \d+ schedules"):
        optimize(chain(), pick=pick)


def test_a_file_without_loops_has_one_schedule():
    text = "func.func @f() {\n  return\n}\n"
    assert [(s.text, s.as_written) for s in explore(text).schedules] == [(text, True)]
    with pytest.raises(InputError, match="only one schedule"):
        optimize(text, pick=2)


def test_schedules_differ_in_their_hot_loops():
    def hot(node):
        if isinstance(node, Code):
            return frozenset(node.lines) & {8, 21}  # the two products; the other nests fill vectors
        inner = frozenset(filter(None, map(hot, node.body)))
        return inner and (node.trips, tuple(mark for mark in node.marks if mark != "shifted"), inner)

    (region,) = explore(BICG, top=100).regions
    shapes = [frozenset(filter(None, map(hot, alternative.loops))) for alternative in region.alternatives]
    assert len(set(shapes)) == len(shapes) >= 4


def test_after_the_first_the_cheapest_come_first():
    costs = [schedule.cost.total for schedule in explore(BICG, top=100).schedules[1:]]
    assert costs == sorted(costs)


def test_a_rule_left_out_is_named_and_not_used():
    (region,) = explore(BICG, top=100).regions
    omitted = [(a.detour.split()[1], a.rules) for a in region.alternatives if "without" in (a.detour or "")]
    assert omitted
    assert all(rule not in rules for rule, rules in omitted)


def test_a_region_with_few_schedules_is_searched_with_a_bias():
    heat = (ROOT / "benchmarks/workloads/fresh/science-heat-3d.mlir").read_text()
    found = explore(heat, top=100, disabled_rules=["unroll-and-jam", "tile"])
    biased = [a for region in found.regions for a in region.alternatives if "favouring" in (a.detour or "")]
    assert biased
    for alternative in biased:
        assert not any("favours" in rule or rule == "tile" for rule in alternative.rules)


def test_settings_reach_every_schedule():
    found = explore(BICG, top=100, disabled_rules=["interchange"], runtime_checks=False)
    assert not {"interchange", "check-overlap"} & {rule for s in found.schedules for rule in s.rules}


def test_costs_and_temporaries():
    found, report = explore(chain(3, 512)), optimize(chain(3, 512)).report
    best = found.schedules[0]
    assert found.written.temporary_bytes == 2 * 512 * 512 * 4
    assert best.temporary_bytes <= 8
    assert found.written.cost.total == pytest.approx(report.cost_before)
    assert best.cost.total == pytest.approx(report.cost_after)
    assert best.rules == report.rules


def test_the_graph_has_the_dependences_and_the_fused_groups():
    (region,) = explore(chain(3)).regions
    assert [(v.line, v.group) for v in region.written.graph.vertices] == [(4, 0), (11, 1), (18, 2)]
    assert set(region.written.graph.arcs) == {(0, 1, "flow"), (1, 2, "flow")}
    assert {vertex.group for vertex in region.alternatives[0].graph.vertices} == {0}
    assert sum(node.chosen for eclass in region.egraph.classes for node in eclass.nodes) == 1


def test_the_manual_has_every_field_of_the_json():
    data = explore(chain()).to_json()
    fields = set(re.findall(r'"(\w+)":', re.sub(r'"rules": \{.*?\}', '"rules": 0', json.dumps(data))))
    schema = (ROOT / "docs/explore.md").read_text().partition("## JSON")[2]
    assert fields <= set(re.findall(r"`(\w+)`", schema))
    assert f"version {data['version']}" in schema


def test_the_rows_of_strips_count_as_temporaries():
    nests = "affine.for i in 0..n: t[i] = sqrt(x[i])\naffine.for i in 0..n - 1: y[i] = t[i] * t[i + 1]"
    [best] = explore(kernel(nests), top=1, disabled_rules=["recompute"]).schedules
    assert "overlap-vectors" in best.rules
    [rows] = re.findall(r"memref\.alloca?\(.*memref<1x(\d+)xf32>", best.text)
    assert best.temporary_bytes == 4 * int(rows)


def schedules_of(name):
    [path] = ROOT.glob(f"benchmarks/workloads/*/{name}.mlir")
    found = explore(path.read_text(), top=100)
    return [(s, found.regions[0].alternatives[s.choices[0]]) for s in found.schedules]


def test_plain_fusion_of_rows_is_listed_beside_faster_schedules():
    plain = [a for _, a in schedules_of("ml-softmax") if len(a.loops) == 1 and not a.loops[0].marks]
    assert plain


def test_a_stencil_is_listed_in_tiles_with_and_without_overlap():
    labels = {alternative.detour: schedule.label for schedule, alternative in schedules_of("image-harris")}
    assert "strips of 32" in labels["favouring tiles"] and "strips of 256" in labels["favouring tiles"]
    assert "overlapping tiles" in labels["favouring overlapping tiles"]
