import re

import pytest

from eggfuse import optimize
from eggfuse.execution.toolchain import run_tool
from support.manual import ROOT, first_column, page
from support.programs import assert_expected, assert_same, loops

EXAMPLES = ROOT / "examples"


def with_and_without(name):
    text = page(f"examples/{name}.mlir")
    return text, optimize(text, rules=[EXAMPLES / f"{name}.egg"]), optimize(text)


def test_every_rule_file_is_listed():
    assert sorted(first_column(page("examples/README.md"))) == sorted(p.stem for p in EXAMPLES.glob("*.egg"))


@pytest.mark.parametrize(
    ("name", "rule", "mark"),
    [
        ("reverse", "reverse-consumer", r"%out\[(-%i \+ 63|63 - %i)\]"),
        ("unroll", "larger-unroll", r"\} \{tune.unroll = 8 : i32\}"),
        ("gpu-mapping", "concatenate-mapping", r"mapping = \[.*block_x.*thread_x.*\]"),
    ],
)
def test_the_rule_makes_one_loop_of_what_was_left_alone(name, rule, mark):
    text, ruled, plain = with_and_without(name)
    assert plain.text == text
    assert len(loops(ruled.text)) == 1 and re.search(mark, ruled.text)
    assert rule in ruled.report.rules and not ruled.report.warnings
    assert_same(text, ruled.text)


@pytest.mark.parametrize(
    "name", [p.stem for p in sorted(EXAMPLES.glob("*.mlir")) if "// expect" in p.read_text()]
)
def test_the_rule_does_what_its_input_expects(name):
    text = page(f"examples/{name}.mlir")
    output, report = optimize(text, rules=[EXAMPLES / f"{name}.egg"])
    assert not report.warnings
    assert_expected(text, output)


def test_described_ops_fuse_by_their_subscripts():
    text, ruled, plain = with_and_without("dialect")
    assert plain.text == text and len(loops(ruled.text)) == 1
    first = "%first = arith.constant 63 : index\n    " + '%v = "dsp.load"(%loud, %first)'
    stuck = text.replace('%v = "dsp.load"(%loud, %i)', first)
    assert optimize(stuck, rules=[EXAMPLES / "dialect.egg"]).text == stuck


def test_a_forbidden_loop_stays_out():
    text, ruled, plain = with_and_without("forbid")
    assert (len(loops(plain.text)), len(loops(ruled.text))) == (1, 2)
    assert_same(text, ruled.text)


def test_the_unsound_rule_is_named_and_changes_nothing():
    text, ruled, _ = with_and_without("unsound")
    assert ruled.text == text
    assert [(w.cause, w.rules) for w in ruled.report.warnings] == [("unsound", ("fuse-anything",))]


def test_the_chain_becomes_one_loop_without_temporaries():
    output = optimize(page("examples/chain.mlir")).text
    assert len(loops(output)) == 1 and "alloc" not in output


def test_the_blur_needs_no_temporary_image():
    blur = page("examples/blur.mlir")
    assert "2050x2048" in blur and "2050x2048" not in optimize(blur).text
    assert "slide-window" in optimize(blur, disabled_rules=["recompute"]).report.rules


@pytest.mark.llvm
def test_merged_gpu_loops_still_become_a_launch():
    _, ruled, _ = with_and_without("gpu-mapping")
    lowered = run_tool("mlir-opt", ["--convert-parallel-loops-to-gpu"], ruled.text)
    assert "gpu.launch" in lowered and "scf.parallel" not in lowered
