"""The rules of threads.egg that make a loop parallel, and the output as a whole."""

from random import Random

import pytest

from eggfuse import optimize
from eggfuse.execution.generate import generate
from eggfuse.execution.toolchain import run_tool
from support.programs import PARALLEL_KINDS, enclosing, kernel, loops, optimized
from support.rules import assert_fires, assert_refuses, assert_unused, only, rule_file
from support.threads import (
    FIXED,
    GPU,
    NAMED,
    THREADS,
    THREE,
    assert_scratch_is_per_task,
    parallel,
    rows,
    scan,
    total,
    with_scratch,
)


def in_strips(length):
    strips = f'(StripMine "same" x {length})'
    return [rule_file(f'(rule ((= n (Built k x)) (outermost x)) ((require n {strips})) :name "strips")')]


class TestReleaseParallel:
    SMALL = rows("scf.parallel i in 0..8", "scf.parallel j in 0..8")

    @pytest.mark.parametrize("kind", PARALLEL_KINDS)
    def test_small_work_opens_no_region(self, kind):
        serial, kept = assert_fires("release-parallel", rows(f"{kind} i in 0..80"), threads=2)
        assert (parallel(serial), parallel(kept)) == ([], [kind])

    def test_the_report_says_so(self):
        assert "runs in order, since threads would not pay" in str(optimize(self.SMALL, threads=2).report)

    def test_nested_parallel_loops_become_one_level(self):
        program = rows("scf.parallel i in 0..64", "scf.parallel j in 0..64")
        assert enclosing(optimized(program, **THREADS).text, "math.sqrt") == [["scf.parallel", "scf.for"]]

    @pytest.mark.parametrize("op", ["func.call @f() : () -> ()", "%s = memref.alloca() : memref<64xf32>"])
    def test_a_loop_that_calls_or_takes_stack_stays(self, op):
        program = kernel(f"scf.parallel i in 0..8: y[i] = x[i]; {op}", outside="func.func @f() { return }")
        assert optimized(program, threads=2).text == program

    def test_inside_a_loop_that_stays_the_others_become_sequential(self):
        program = rows("scf.parallel i in 0..8 {tag}", "scf.parallel j in 0..8")
        assert loops(optimized(program, threads=2).text) == ["scf.parallel", "scf.for"]

    def test_it_still_promises_that_there_is_no_race(self):
        program = kernel("scf.parallel i in 0..5000: y[i] = sqrt(x[i])", noalias=False)
        assert parallel(optimize(program, runtime_checks=False, **THREADS).text)

    def test_not_for_one_thread(self):
        assert_unused("release-parallel", "(many-threads r)", self.SMALL)

    def test_not_on_a_device(self):
        program = kernel("scf.parallel i in 0..8: y[i] = x[i]", y="8xf32, 3")
        assert_refuses("release-parallel", "(host r)", program, threads=2)


class TestThreadLoop:
    @pytest.mark.parametrize("kind", ["scf", "affine"])
    def test_an_independent_loop_becomes_parallel(self, kind):
        text, _ = assert_fires(
            "thread-loop", rows(f"{kind}.for i in 0..64", f"{kind}.for j in 0..64"), **THREADS
        )
        assert loops(text) == [f"{kind}.parallel", f"{kind}.for"]

    def test_a_loop_that_a_rule_requires_serial_stays_so(self):
        serial = rule_file('(rule ((= n (Built k x))) ((require n (Mark "serial" x))) :name "serial")')
        assert not parallel(optimized(rows(), rules=[serial], **THREADS).text)

    def test_not_for_a_gpu(self):
        others = ["gpu-dimension"]
        assert_refuses(
            "thread-loop",
            "(> (idle-threads x) 1)",
            rows(),
            instead="(on-gpu x)",
            disabled_rules=others,
            **GPU,
        )

    def test_not_a_loop_that_carries_a_dependence(self):
        assert_refuses("thread-loop", "(race-free x)", scan(), **THREADS, **FIXED)

    def test_not_a_loop_with_an_attribute(self):
        assert_refuses("thread-loop", "(any-kind x)", rows("scf.for i in 0..64 {tag}"), **THREADS)

    def test_not_a_loop_in_pieces(self):
        program = kernel("scf.for i in 0..5000: y[i] = sqrt(x[i])")
        assert_refuses("thread-loop", "(one-piece x)", program, rules=in_strips(64), **THREADS)

    def test_not_a_loop_with_scratch(self):
        assert_refuses("thread-loop", "(scratch-free x)", with_scratch(), **THREADS)


class TestThreadEach:
    def test_a_loop_of_two_iterations_with_scratch(self):
        program = with_scratch("i in 0..2").replace("64", "1024").replace("63", "1023")
        text, _ = assert_fires("thread-each", program, disabled_rules=["interchange"], **THREADS)
        assert_scratch_is_per_task(text)

    def test_not_a_loop_in_pieces(self):
        assert_refuses("thread-each", "(one-piece x)", rows(), rules=in_strips(40), **THREADS)

    def test_not_a_longer_loop(self):
        assert_refuses(
            "thread-each",
            "(<= (trips x) (idle-threads x))",
            with_scratch(),
            instead="(> (idle-threads x) 1)",
            **THREADS,
        )

    def test_not_a_loop_that_carries_a_dependence(self):
        program = scan("scf.for i in 1..3", "scf.for j in 0..2048")
        assert_refuses("thread-each", "(race-free x)", program, **THREADS, **FIXED)

    def test_not_a_loop_with_an_attribute(self):
        program = rows("scf.for i in 0..2 {tag}", "scf.for j in 0..2048")
        assert_refuses("thread-each", "(any-kind x)", program, **THREADS)


class TestThreadTwoLoops:
    ALONE = THREE | {"disabled_rules": only("thread-two-loops")}

    @staticmethod
    def batches(outer="0..2", inner="j in 0..9", body="y[i, j, k] = sqrt(x[i, j, k])", width=96):
        return rows(f"scf.for i in {outer}", f"scf.for {inner}, k in 0..{width}", body)

    def test_a_short_loop_is_merged_with_the_next(self):
        text, _ = assert_fires("thread-two-loops", self.batches(width=256), **THREE, **FIXED)
        assert "scf.parallel (%i, %j)" in text

    def test_not_a_long_loop(self):
        instead = "(> (idle-threads x) 1)"
        assert_refuses(
            "thread-two-loops",
            "(< (expected-trips x) (* 8 (idle-threads x)))",
            self.batches("0..24", "j in 0..24", width=24),
            instead=instead,
            **self.ALONE,
        )

    def test_not_a_loop_that_carries_a_dependence(self):
        program = self.batches("1..3", "j in 0..24", "y[i, j, k] = y[i - 1, j, k]")
        assert_refuses("thread-two-loops", "(race-free x)", program, **self.ALONE)

    def test_not_a_loop_with_an_attribute(self):
        assert_refuses(
            "thread-two-loops", "(any-kind x)", self.batches("0..2 {tag}", "j in 0..24"), **self.ALONE
        )

    def test_not_a_loop_in_pieces(self):
        assert_refuses("thread-two-loops", "(one-piece x)", rows(), rules=in_strips(32), **self.ALONE)

    def test_not_if_the_next_carries_one(self):
        program = self.batches(inner="j in 1..25", body="y[i, j, k] = y[i, j - 1, k]")
        assert_refuses("thread-two-loops", "(next-dimension x)", program, **self.ALONE)

    def test_not_a_loop_with_scratch(self):
        program = kernel("""
            scf.for i in 0..2, j in 0..24:
                scf.for k in 0..64: t[i, j, k] = sqrt(x[i, j, k])
                scf.for k in 0..64: y[i, j, k] = t[i, j, 63 - k]
        """)
        assert_refuses("thread-two-loops", "(scratch-free x)", program, **self.ALONE)

    def test_not_a_loop_with_none_inside(self):
        program = kernel("scf.for i in 0..5000: y[i] = sqrt(x[i])")
        assert_unused("thread-two-loops", "(child x y)", program, **THREE | {"threads": 1000})


class TestThreadInnerChunks:
    def test_one_region_for_all_iterations_of_a_sequential_loop(self):
        text, other = assert_fires("thread-inner-chunks", scan(), **THREADS, **FIXED)
        assert loops(text) == ["scf.parallel", "scf.for", "scf.for"]
        assert loops(other) == ["scf.for", "scf.parallel", "scf.for"]

    def test_not_for_a_gpu(self):
        assert_unused("thread-inner-chunks", "(> (idle-threads x) 1)", scan(), **GPU)

    def test_not_a_loop_with_an_attribute(self):
        assert_refuses("thread-inner-chunks", "(any-kind x)", scan("scf.for i in 1..64 {tag}"), **THREADS)

    def test_not_if_a_dependence_crosses_the_chunks(self):
        program = rows("scf.for i in 1..64", "scf.for j in 1..128", "y[i, j] = sqrt(y[i - 1, j - 1])")
        instead = "(child x y) (= c 64)"
        assert_refuses("thread-inner-chunks", "(across x y c)", program, instead=instead, **THREADS, **FIXED)


class TestGpu:
    SOFTMAX = kernel("""
        scf.parallel i in 0..8, j in 0..6: t[i, j] = exp(x[i, j])
        scf.parallel i in 0..8: u[i] = 0
        scf.parallel i in 0..8:
            scf.for j in 0..6: u[i] += t[i, j]
        scf.parallel i in 0..8, j in 0..6: w[i, j] = t[i, j] / u[i]
        scf.parallel i in 0..8, j in 0..6: y[i, j] = w[i, j] * 2
    """)
    SUM = kernel("scf.for i in 0..8: y[0] += x[i]")

    def test_nests_fuse_only_where_no_dimension_is_lost(self):
        text, _ = optimized(self.SOFTMAX, **GPU)
        assert [text.count(f"scf.parallel ({indices})") for indices in ("%i, %j", "%i")] == [2, 1]
        assert not any(enclosing(text, "memref.alloc"))

    def test_an_independent_loop_is_a_dimension(self):
        text, _ = assert_fires("gpu-dimension", rows(body="y[i] += x[i, j]"), **GPU)
        assert loops(text) == ["scf.parallel", "scf.for"]

    def test_and_so_is_the_next(self):
        text, _ = assert_fires("gpu-dimensions", rows(), **GPU)
        assert "scf.parallel (%i, %j)" in text

    def test_not_for_threads(self):
        instead = "(> (idle-threads x) 1)"
        assert_refuses("gpu-dimension", "(on-gpu x)", with_scratch(), instead=instead, **THREADS)
        assert_refuses("gpu-dimensions", "(on-gpu x)", rows(), instead=instead, **THREADS)

    def test_not_a_loop_that_carries_a_dependence(self):
        assert_refuses("gpu-dimension", "(race-free x)", self.SUM, **GPU)
        assert_refuses("gpu-dimensions", "(race-free x)", scan(), **GPU, **FIXED)

    def test_not_a_loop_with_an_attribute(self):
        program = rows("scf.for i in 0..8 {tag}")
        assert_refuses("gpu-dimension", "(any-kind x)", program, **GPU)
        assert_refuses("gpu-dimensions", "(any-kind x)", program, **GPU)

    def test_not_a_next_loop_whose_bounds_vary(self):
        assert_refuses(
            "gpu-dimensions", "(next-dimension x)", rows(inner="scf.for j in 0..i"), **GPU, **FIXED
        )


@pytest.mark.parametrize("settings", [THREADS, NAMED, GPU], ids=["threads", "named", "gpu"])
@pytest.mark.parametrize("seed", range(3))
def test_a_random_program_computes_the_same(settings, seed):
    optimized(generate(Random(f"threads {seed}"), 4, large=True), **settings)


def test_a_saved_schedule_gives_the_same_text():
    program = total() + rows("scf.parallel i in 0..64").replace("@kernel", "@other")
    result = optimize(program, save_schedule=True, **NAMED)
    assert len(parallel(result.text)) == 2
    assert optimize(program, rules=[rule_file(result.schedule)], **NAMED).text == result.text


def lowered(text, passes):
    return run_tool("mlir-opt", ["--lower-affine", *passes.split()], text)


@pytest.mark.llvm
def test_each_parallel_nest_becomes_one_openmp_region():
    text = optimize(with_scratch(), **NAMED).text
    assert (
        lowered(text, "--convert-scf-to-openmp --canonicalize --convert-scf-to-cf").count("omp.parallel") == 1
    )


@pytest.mark.llvm
def test_no_nest_stays_on_the_host():
    route = "--canonicalize --gpu-map-parallel-loops --convert-parallel-loops-to-gpu --gpu-kernel-outlining"
    host, _, _ = lowered(optimize(TestGpu.SOFTMAX, **GPU).text, route).partition("gpu.module")
    assert (loops(host), host.count("gpu.launch_func")) == ([], 3)
