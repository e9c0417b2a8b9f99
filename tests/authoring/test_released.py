"""The rule files of the first release, which `released/` keeps as they were, load and do what they did."""

from pathlib import Path

import pytest

from eggfuse import Source, optimize
from eggfuse.authoring.catalogue import list_rules
from support.manual import page
from support.programs import kernel, loops, optimized
from support.rules import only

RELEASED = Path(__file__).with_name("released")
RULES = sorted(RELEASED.glob("rules/*.egg"))
# Under other names, so that they stand in for the built-in rules.
RENAMED = [Source(path.name, path.read_text().replace(':name "', ':name "old-')) for path in RULES]
ROWS = "affine.for i in 0..n, j in 0..m: y[i] += x[i, j]"
STENCIL = """
    {0} i in 0..n, j in 0..m: t[i, j] = sqrt(x[i, j])
    {0} i in 0..n - 1, j in 0..m: y[i, j] = t[i, j] + t[i + 1, j]
"""


@pytest.mark.parametrize("path", RULES, ids=lambda path: path.name)
def test_each_file_loads_alone(path):
    names = {entry.name for entry in list_rules([path])}
    assert all(f':name "{name}"' in path.read_text() for name in names - {e.name for e in list_rules()})


@pytest.mark.parametrize(
    ("nests", "rules"),
    [
        ("affine.for i in 0..8: t[i] = x[i] * 2\naffine.for i in 0..8: y[i] = t[7 - i]", "recompute"),
        ("scf.parallel i in 0..4:\n    scf.parallel j in 0..6: y[i, j] = x[i, j]", "merge-parallel"),
        ("affine.for i in 0..n, j in 0..m: y[j, i] = x[j, i]", "interchange"),
        ("affine.for i in 0..n, j in 0..n: y[j, i] = x[i, j]", "tile-transpose"),
        ("affine.for i in 0..n: y[i] = x[i // 2]", "unroll-period"),
        (ROWS, "unroll-and-jam"),
        (ROWS, "interleave-rows"),
        (STENCIL.format("affine.for"), "fuse-producer shift slide-window"),
        (STENCIL.format("scf.parallel"), "overlap-strips fuse-parallel"),
    ],
)
def test_a_rule_does_what_it_did(nests, rules):
    wanted = {f"old-{name}" for name in rules.split()}
    others = [e.name for e in list_rules(RENAMED) if e.kind == "rewrite" and e.name not in wanted]
    _, report = optimized(kernel(nests, runs=["9,9", "1,1"]), rules=RENAMED, disabled_rules=only() + others)
    assert wanted <= report.rules.keys()


@pytest.mark.parametrize(
    ("name", "count"),
    [("dialect", 1), ("forbid", 2), ("gpu-mapping", 1), ("reverse", 1), ("unroll", 1), ("unsound", 2)],
)
def test_an_example_does_what_it_did(name, count):
    text, report = optimize(page(f"examples/{name}.mlir"), rules=[*RULES, RELEASED / f"examples/{name}.egg"])
    assert (len(loops(text)), len(report.warnings)) == (count, name == "unsound")
