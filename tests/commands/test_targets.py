"""`--target NAME`, `--threads` and `--fast-math`."""

from pathlib import Path

import numpy as np
import pytest

import eggfuse
from eggfuse import machines
from eggfuse.execution.toolchain import run_tool
from eggfuse.fastmath import relaxed
from eggfuse.optimizer import prepare
from eggfuse.options import options_from
from support.programs import kernel

ALL = "reassoc,nsz,arcp,contract,afn"
OPS = """\
func.func @f(%a: f32, %k: i32) {
  %0 = arith.addf %a, %a : f32 // arith.mulf %a, %a : f32
  %1 = math.exp %0 fastmath<nnan, afn> {tag} : f32
  %2 = "arith.mulf"(%1, %a) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
  %3 = "math.fma"(%2, %a, %a) : (f32, f32, f32) -> f32
  %4 = arith.divf %3, %a fastmath<fast> : f32
  %5 = arith.addi %k, %k : i32
  return
}
"""


def target(name, **settings):
    return prepare(options_from({"target": name, **settings})).target


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Makes this machine an x86 with the features that are given, and with two caches."""

    def pretend(features):
        (tmp_path / "cpuinfo").write_text(f"flags : {features}\n")
        for k, (kind, size) in enumerate([("Data", "32K"), ("Instruction", "64K"), ("Unified", "2M")]):
            (tmp_path / f"index{k}").mkdir(exist_ok=True)
            (tmp_path / f"index{k}/type").write_text(kind)
            (tmp_path / f"index{k}/size").write_text(size)
        machines.host_figures.cache_clear()

    monkeypatch.setattr(machines, "CPU_INFO", tmp_path / "cpuinfo")
    monkeypatch.setattr(machines, "CACHES", tmp_path)
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    yield pretend
    machines.host_figures.cache_clear()


def test_each_name_is_a_machine():
    assert [target(name).vector_bytes for name in ("x86-64-v4", "x86-64-v3", "aarch64")] == [64, 32, 16]
    assert [target(name).vectors for name in (None, "native", "aarch64", "gpu")] == [False, True, True, False]
    assert target("gpu").gpu and target(None, threads=3).threads == 3


@pytest.mark.parametrize(
    ("features", "width"),
    [("sse2", 16), ("avx2 fma avx512f", 32), ("avx512f avx512bw avx512dq avx512vl", 64)],
)
def test_native_is_read_from_the_host(host, features, width):
    host(features)
    found = target("native")
    assert (found.vector_bytes, found.cache_bytes) == (width, [32 << 10, 2 << 20, 2 << 20])


def test_options_keep_the_machine_that_they_were_made_on(host):
    host("avx2 fma")
    options = options_from({"target": eggfuse.Source("t.toml", "base = 'native'\nregisters = 9\n")})
    host("sse2")
    found = prepare(options).target
    assert (found.vector_bytes, found.registers) == (32, 9)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('base = "vax"', "one of native"),
        ("vectors = 1", "true or false"),
        ('cpu = "a b"', "-march"),
        ("threads = 2", "not a figure"),
    ],
)
def test_a_bad_line_of_a_target_is_named(opt, line, complaint):
    Path("t.toml").write_text(f"\n{line}\n")
    status, _, err = opt("--target=t.toml")
    assert status == 2 and err.startswith("t.toml:2:1: error:") and complaint in err


def test_fast_math_adds_its_flags_to_those_of_every_float_op(opt):
    lines = opt("--fast-math", stdin=OPS).out.splitlines()
    assert lines[1:7] == [
        f"  %0 = arith.addf %a, %a fastmath<{ALL}> : f32 // arith.mulf %a, %a : f32",
        "  %1 = math.exp %0 fastmath<nnan,afn,reassoc,nsz,arcp,contract> {tag} : f32",
        f'  %2 = "arith.mulf"(%1, %a) <{{fastmath = #arith.fastmath<{ALL}>}}> : (f32, f32) -> f32',
        f'  %3 = "math.fma"(%2, %a, %a) <{{fastmath = #arith.fastmath<{ALL}>}}> : (f32, f32, f32) -> f32',
        *OPS.splitlines()[5:7],
    ]


@pytest.mark.llvm
def test_mlir_opt_reads_the_flags():
    assert run_tool("mlir-opt", [], relaxed(eggfuse.Source("a", OPS)).text).count("fastmath<") == 5


@pytest.mark.llvm
@pytest.mark.parametrize("fast", [False, True])
def test_compile_expands_exp_only_with_fast_math(fast):
    function = eggfuse.compile(kernel("affine.for i in 0..8192: y[i] = exp(x[i])"), fast_math=fast)
    x, y = np.linspace(-5, 5, 8192, dtype="f4"), np.empty(8192, "f4")
    function(x, y)
    np.testing.assert_allclose(y, np.exp(x), rtol=1e-5)
    assert (b"\0expf\0" in function.__reduce__()[1][0]) != fast


@pytest.mark.llvm
def test_compile_runs_parallel_loops_on_threads():
    program = kernel("scf.parallel i in 0..512:\n  scf.for j in 0..2048: y[i, j] = sqrt(x[i, j]) + 1")
    function = eggfuse.compile(program, threads=2)
    x, y = np.random.default_rng(0).random((2, 512, 2048), np.float32)
    function(x, y)
    assert np.array_equal(y, np.sqrt(x) + 1) and b"__kmpc_fork_call" in function.__reduce__()[1][0]
