"""`eggfuse opt` in place of `mlir-opt`."""

import argparse
import json
import re
from pathlib import Path

import pytest

from eggfuse import list_rules, passes
from eggfuse.commands import opt as command
from eggfuse.execution.toolchain import run_tool
from support.programs import allocations, assert_same, kernel, loops


def function(name, nests):
    return kernel(nests).replace("@kernel", f"@{name}")


def pair(name, kind, second):
    return function(name, f"{kind} i in 0..8: a[i] = x[i] * 2\n{kind} i in 0..8: y[i] = {second}")


PAIRS = {
    "producer": pair("producer", "affine.for", "a[i]"),
    "sibling": pair("sibling", "affine.for", "x[i]"),
    "parallel": pair("parallel", "scf.parallel", "a[i]"),
}
EVERYTHING, AFFINE = {"producer", "sibling", "parallel"}, {"producer", "sibling"}


@pytest.mark.parametrize(
    ("words", "fused"),
    [
        ([], EVERYTHING),
        (["--affine-loop-fusion"], AFFINE),
        (["-affine-loop-fusion"], AFFINE),
        (["-scf-parallel-loop-fusion"], {"parallel"}),
        (["-affine-loop-fusion", "--scf-parallel-loop-fusion"], EVERYTHING),
        (["--affine-loop-fusion=mode=greedy"], AFFINE),
        (["--affine-loop-fusion=mode=producer"], {"producer"}),
        (["-affine-loop-fusion=mode=sibling fusion-maximal"], {"sibling"}),
        (["-allow-unregistered-dialect", "-split-input-file", "-affine-loop-fusion"], AFFINE),
        (["--pass-pipeline=builtin.module(func.func(affine-loop-fusion))"], AFFINE),
        (
            ["-pass-pipeline", "builtin.module(func.func(affine-loop-fusion{mode=producer maximal}))"],
            {"producer"},
        ),
        (["--pass-pipeline=any(func.func(affine-loop-fusion), scf-parallel-loop-fusion)"], EVERYTHING),
        (["-p", "builtin.module(func.func(affine-loop-fusion{mode='sibling'}))"], {"sibling"}),
        (['--p=any(affine-loop-fusion{mode={producer} maximal="true"})'], {"producer"}),
        (['--affine-loop-fusion=mode="sibling"'], {"sibling"}),
        (["--affine-loop-fusion=mode=producer", "--affine-loop-fusion=mode=sibling"], AFFINE),
        (["-p", "any(affine-loop-fusion{mode=sibling},affine-loop-fusion{mode=producer})"], AFFINE),
        (["-p", "any(affine-loop-fusion)", "-p", "any(scf-parallel-loop-fusion)"], {"parallel"}),
        (["-p", "builtin.module()"], set()),
    ],
)
def test_passes_and_modes_select_rules(opt, words, fused):
    status, out, err = opt(*words, stdin="".join(PAIRS.values()))
    assert (status, err) == (0, "")
    assert {name for name, text in PAIRS.items() if text not in out} == fused


@pytest.mark.parametrize(
    ("setting", "left"), [("maximal", 1), ("fusion-maximal", 1), ("maximal=true", 1), ("maximal=0", 2)]
)
def test_maximal_fuses_even_where_nothing_is_gained(opt, setting, left):
    program = kernel("""
        affine.for i in 0..5000: a[i] = x[i] * 2
        affine.for i in 1..5000: y[i] += y[i - 1]
    """)
    out = opt(f"--affine-loop-fusion={setting}", stdin=program).out
    assert len(loops(out)) == left
    assert_same(program, out)


@pytest.mark.parametrize(("tolerance", "recomputed"), [("0", False), ("10", True)])
def test_the_compute_tolerance_limits_recomputation(opt, tolerance, recomputed):
    program = kernel("""
        affine.for i in 0..n: t[i] = sqrt(x[i]) / 3
        affine.for i in 0..n: y[i] = t[i] + t[n - 1 - i]
    """)
    Path("slow-memory.toml").write_text("miss_cycles_per_byte = [10, 10, 10]")
    out = opt(
        f"--affine-loop-fusion=compute-tolerance={tolerance}", "--target=slow-memory.toml", stdin=program
    ).out
    assert (allocations(out) == []) == recomputed


@pytest.mark.parametrize(("kibibytes", "space"), [(4, ", 2"), (1, "")])
def test_a_buffer_under_the_threshold_goes_into_fast_memory(opt, kibibytes, space):
    program = kernel("""
        affine.for i in 0..4, j in 0..512: t[i, j] = x[i, j] * 2
        affine.for i in 0..4, j in 0..512: y[i, j] = t[i, j] + t[i, 511 - j]
    """)
    flag = f"--affine-loop-fusion=maximal fast-mem-space=2 local-buf-threshold={kibibytes}"
    [buffer] = allocations(opt(flag, "--disable-rule=recompute", stdin=program).out)
    assert buffer.endswith(f"1x512xf32{space}")


@pytest.mark.parametrize(
    ("words", "pipe"),
    [
        (["--canonicalize"], "mlir-opt --canonicalize FILE | eggfuse opt"),
        (["-affine-loop-fusion", "-cse"], "mlir-opt --cse FILE | eggfuse opt"),
        (["--pass-pipeline=any(affine-loop-fusion,cse)"], "mlir-opt --cse FILE | eggfuse opt"),
        (["--some-pass=a=1 b=2"], "mlir-opt '--some-pass=a=1 b=2' FILE | eggfuse opt"),
    ],
)
def test_another_pass_is_an_error_that_shows_the_pipe_to_use(opt, words, pipe):
    status, out, err = opt(*words)
    assert (status, out) == (2, "")
    assert pipe in err


@pytest.mark.parametrize(
    ("word", "complaint"),
    [
        ("--affine-loop-fusion=mode=all", "`mode=all` is not an option"),
        ("--affine-loop-fusion=maximal=perhaps", "`maximal=perhaps` is not an option"),
        ("--affine-loop-fusion=compute-tolerance=-1", "`compute-tolerance=-1` is not an option"),
        ("--affine-loop-fusion=compute-tolerance=nan", "`compute-tolerance=nan` is not an option"),
        ("--affine-loop-fusion=fast-mem-space=two", "`fast-mem-space=two` is not an option"),
        ("--scf-parallel-loop-fusion=maximal", "has no option `maximal`"),
        ("--pass-pipeline=any(affine-loop-fusion))", "cannot read the pass pipeline"),
        ("--pass-pipeline=any(affine-loop-fusion", "cannot read the pass pipeline"),
        ("--pass-pipeline=any(affine-loop-fusion{maximal)", "cannot read the pass pipeline"),
    ],
)
def test_a_bad_pass_option_is_named(opt, word, complaint):
    status, out, err = opt(word)
    assert (status, out) == (2, "")
    assert complaint in err


PRODUCER = pair("NAME", "affine.for", "a[i]")
PLACES = {
    "host": PRODUCER.replace("NAME", "host"),
    "nested": PRODUCER.replace("NAME", "nested"),
    "helper": PRODUCER.replace("NAME", "helper"),
    "device": PRODUCER.replace("NAME", "device")
    .replace("func.func", "gpu.func")
    .replace("return", "gpu.return"),
}
MODULES = "{host}module @inner {{\n{nested}}}\ngpu.module @kernels {{\n{helper}{device}}}\n".format(**PLACES)
ANCHORED = {
    "builtin.module(affine-loop-fusion)": set(PLACES),
    "builtin.module(func.func(affine-loop-fusion))": {"host"},
    "builtin.module(builtin.module(func.func(affine-loop-fusion)))": {"nested"},
    "builtin.module(gpu.module(gpu.func(affine-loop-fusion)))": {"device"},
    "builtin.module(gpu.module(affine-loop-fusion))": {"helper", "device"},
    "any(any(func.func(affine-loop-fusion)))": {"nested", "helper"},
    "builtin.module(gpu.func(affine-loop-fusion))": set(),
}


def fused_functions(text):
    functions = re.findall(r"(?s)\.func @(\w+)(.*?)return", text)
    return {name for name, body in functions if body.count("affine.for") == 1}


@pytest.mark.parametrize("text", [MODULES, f"module {{\n{MODULES}}}\n"], ids=["implicit", "explicit"])
@pytest.mark.parametrize("pipeline", ANCHORED)
def test_a_pass_runs_only_under_its_anchors(opt, pipeline, text):
    assert fused_functions(opt("-p", pipeline, stdin=text).out) == ANCHORED[pipeline]


@pytest.mark.llvm
@pytest.mark.parametrize("pipeline", ANCHORED)
def test_mlir_opt_reads_the_anchors_alike(pipeline):
    assert fused_functions(run_tool("mlir-opt", ["-p", pipeline], MODULES)) == ANCHORED[pipeline]


@pytest.mark.parametrize(
    ("flag", "nests"),
    [
        (
            "--scf-parallel-loop-fusion",
            "affine.for i in 0..8: t[i] = x[i]\naffine.for i in 0..8: y[i] = t[7 - i]",
        ),
        ("--scf-parallel-loop-fusion", "scf.parallel i in 0..8: a[i] = x[i]\nscf.for i in 0..8: y[i] = a[i]"),
        (
            "--scf-parallel-loop-fusion",
            "scf.parallel i in 0..8:\n  scf.parallel j in 0..8: y[i, j] = x[i, j]",
        ),
        ("--affine-loop-fusion", "scf.for i in 0..8: t[i] = x[i]\nscf.for i in 0..8: y[i] = t[i]"),
        (
            "--affine-loop-fusion",
            "scf.parallel i in 0..8: t[i] = x[i]\nscf.parallel i in 0..8: y[i] = t[7 - i]",
        ),
        ("--affine-loop-fusion", "affine.for j in 0..512, i in 0..512: y[i, j] = x[i, j] * 2"),
    ],
)
def test_a_pass_leaves_what_is_not_its_job(opt, flag, nests):
    program = kernel(nests)
    assert opt(stdin=program).out != program
    assert opt(flag, stdin=program).out == program


def test_a_pass_fuses_its_loops_inside_and_across_loops_of_another_kind(opt):
    program = kernel("""
        scf.for k in 0..3:
            affine.for i in 0..8: a[i] = x[i] * 2
            scf.for i in 0..8: z[i] += 1
            affine.for i in 0..8: y[i] += a[i]
    """)
    out = opt("--affine-loop-fusion", stdin=program).out
    assert sorted(loops(out)) == ["affine.for", "scf.for", "scf.for"]
    assert_same(program, out)


def test_the_tolerance_is_upstreams_unless_it_is_given(opt):
    program = kernel("""
        affine.for i in 0..n: t[i] = sqrt(x[i]) / 3
        affine.for i in 0..n: y[i] = t[i] + t[n - 1 - i]
    """)
    Path("slow-memory.toml").write_text("miss_cycles_per_byte = [10, 10, 10]")
    assert allocations(opt("--target=slow-memory.toml", stdin=program).out) == []
    assert allocations(opt("--target=slow-memory.toml", "--affine-loop-fusion", stdin=program).out) != []


def test_the_report_covers_every_pass(opt):
    program = "".join(PAIRS.values())
    opt("--scf-parallel-loop-fusion", "--affine-loop-fusion=mode=sibling", "--report=r.json", stdin=program)
    report = json.loads(Path("r.json").read_text())
    assert (report["loops_before"], report["loops_after"]) == (6, 4)
    assert {"fuse-parallel", "fuse-siblings"} <= report["rules"].keys()
    assert {"pass", "disabled"} <= {remark["cause"] for remark in report["remarks"]}


@pytest.mark.parametrize(
    ("flag", "marker"), [("-split-input-file=// (*)", "// (*)"), ("--split-input-file=", "// -----")]
)
def test_the_file_is_split_at_the_marker_that_is_given(opt, flag, marker):
    piece = "#map = affine_map<(d0) -> (d0)>\n" + PAIRS["producer"]
    status, out, err = opt(flag, "--verify", stdin=f"{piece}{marker}\n{piece}")
    assert (status, err) == (0, "")
    assert [len(loops(part)) for part in out.split(marker)] == [1, 1]


def test_the_passes_name_rules_that_exist():
    named = {name for job in (passes.AFFINE, passes.PARALLEL) for name in (*job.fusing, *job.helping)}
    assert named <= {entry.name for entry in list_rules()}


def test_no_option_of_opt_is_taken_for_a_pass():
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    options = re.findall(r"\[(--[\w-]+)", parser.format_usage())
    assert "--threads" in options
    assert list(command.respell(options)) == options
