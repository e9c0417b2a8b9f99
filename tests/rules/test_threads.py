import re
from random import Random

import pytest

from eggfuse import InputError, Source, optimize
from eggfuse.execution.generate import generate
from eggfuse.execution.toolchain import run_tool
from support.programs import KINDS, PARALLEL_KINDS, allocations, enclosing, kernel, loops, optimized
from support.rules import assert_fires, assert_refuses, assert_unused, only, rule_file

# On this machine threads start so quickly that programs which are small enough to interpret gain from them.
THREADS = {"threads": 2, "target": Source("quick.toml", "region = 20\ntask = 0.01")}
THREE = THREADS | {"threads": 3}
NAMED = {"threads": 3, "target": Source("named.toml", "region = 20\nvectors = true")}
SMALL_CACHES = {
    "threads": 2,
    "target": Source("small.toml", "region = 600\ncache_bytes = [2000, 4000, 16000]"),
    "disabled_rules": ["recompute"],
}
GPU = {"target": "gpu"}
FIXED = {"disabled_rules": ["interchange"]}


def rows(outer="scf.for i in 0..64", inner="scf.for j in 0..64", body="y[i, j] = sqrt(x[i, j])"):
    return kernel(f"{outer}:\n    {inner}: {body}", runs=("5,3", "0,0"))


def with_scratch(outer="i in 0..64"):
    return kernel(
        f"""
        scf.for {outer}, j in 0..64: t[i, j] = sqrt(sqrt(sqrt(x[i, j])))
        scf.for {outer}, j in 0..64: y[i, j] = t[i, j] + t[i, 63 - j]
        """,
        runs=("300,1", "5,1", "0,0"),
    )


def scan(outer="scf.for i in 1..64", inner="scf.for j in 0..128"):
    return rows(outer, inner, "y[i, j] = sqrt(y[i - 1, j])")


def reassociated(program):
    return re.sub(r"(arith.addf .*) :", r"\1 fastmath<reassoc> :", program)


def in_strips(length):
    strips = f'(StripMine "same" x {length})'
    return [rule_file(f'(rule ((= n (Built k x)) (outermost x)) ((require n {strips})) :name "strips")')]


def parallel(text):
    return [kind for kind in loops(text) if kind in PARALLEL_KINDS]


def assert_scratch_is_per_task(text):
    assert allocations(text)
    assert {tuple(around) for around in enclosing(text, "memref.alloc")} == {("scf.parallel",)}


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
        assert_unused("thread-two-loops", "(child x y)", kernel("scf.for i in 0..5000: y[i] = x[i]"), **THREE)


class TestThreadChunks:
    def test_scratch_is_allocated_once_for_each_thread(self):
        text, _ = assert_fires("thread-chunks", with_scratch(), **THREE)
        assert_scratch_is_per_task(text)
        assert "step (%c22)" in text

    @pytest.mark.parametrize("kind", KINDS)
    def test_a_long_single_loop(self, kind):
        text, _ = optimized(kernel(f"{kind} i in 3..5000: y[i] = sqrt(x[i])"), **THREADS)
        dialect = kind.partition(".")[0]
        assert loops(text) == [f"{dialect}.parallel", f"{dialect}.for"]

    def test_not_for_a_gpu(self):
        assert_refuses("thread-chunks", "(= t (idle-threads x))", rows(), instead="(on-gpu x) (= t 2)", **GPU)

    def test_not_a_loop_of_unknown_length(self):
        program = rows("scf.for i in 0..n")
        assert_refuses("thread-chunks", "(= m (trips x))", program, instead="(= m 64)", **THREADS)

    def test_not_a_loop_that_carries_a_dependence(self):
        assert_refuses("thread-chunks", "(race-free x)", scan(), **THREADS, **FIXED)

    def test_not_a_loop_with_an_attribute(self):
        program = rows("scf.for i in 0..64 {tag}", "scf.for j in 0..64 {tag}")
        assert_refuses("thread-chunks", "(any-kind x)", program, **THREADS)


class TestThreadRunTimeChunks:
    def test_scratch_is_allocated_once_for_each_chunk(self):
        text, _ = assert_fires("thread-run-time-chunks", with_scratch("i in 0..n"), **THREADS)
        assert_scratch_is_per_task(text)

    def test_not_a_loop_of_known_length(self):
        assert_refuses(
            "thread-run-time-chunks",
            "(= g (grain x))",
            rows(),
            instead="(> (idle-threads x) 1) (= g 8)",
            **THREADS,
        )

    def test_not_a_loop_that_carries_a_dependence(self):
        program = scan("scf.for i in 1..n")
        assert_refuses("thread-run-time-chunks", "(race-free x)", program, **THREADS, **FIXED)

    def test_not_a_loop_with_an_attribute(self):
        assert_refuses("thread-run-time-chunks", "(any-kind x)", rows("scf.for i in 0..n {tag}"), **THREADS)


class TestThreadReduction:
    @staticmethod
    def total(outer="i in 0..5000", body="y[0] += sqrt(x[i])"):
        return reassociated(kernel(f"scf.for {outer}: {body}"))

    def test_each_thread_adds_up_a_chunk(self):
        text, _ = assert_fires("thread-reduction", self.total(), **NAMED)
        assert parallel(text) == ["scf.parallel"]
        assert enclosing(text, "%y[") == [[], []]

    def test_rows_that_also_add_to_a_row_of_totals(self):
        program = rows(
            "scf.for i in 0..256", "scf.for j in 2..22", "z[i, j] = sqrt(x[i, j]); y[j] += z[i, j]"
        )
        text, _ = assert_fires("thread-reduction", reassociated(program), **NAMED, **FIXED)
        assert len(parallel(text)) == 1

    def test_not_without_the_flag(self):
        program = kernel("scf.for i in 0..5000: y[0] += sqrt(x[i])")
        assert_refuses("thread-reduction", "(only-sums x)", program, **NAMED)

    def test_not_under_the_default_machine(self):
        assert_refuses("thread-reduction", "(only-sums x)", self.total(), **THREADS)

    def test_not_if_the_loop_reads_the_total(self):
        program = self.total(body="y[0] += x[i]; z[i] = y[0]")
        forced = rule_file(
            '(rule ((= n (Built k x))) ((require n (Totals (Chunks x 2500 x))) ) :name "forced")'
        )
        with pytest.raises(InputError, match=r"race|reverses"):
            optimize(program, rules=[forced], **NAMED)

    def test_not_for_one_thread(self):
        assert_unused("thread-reduction", "(= t (idle-threads x))", self.total(), **NAMED | {"threads": 1})

    def test_not_a_loop_of_unknown_length(self):
        assert_unused("thread-reduction", "(= m (trips x))", self.total("i in 0..n"), **NAMED)

    def test_not_a_loop_with_an_attribute(self):
        assert_refuses("thread-reduction", "(any-kind x)", self.total("i in 0..5000 {tag}"), **NAMED)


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


class TestPrivatizeScratch:
    @staticmethod
    def refilling(fill="0..64", outer="0..64", more=""):
        return kernel(
            f"""
            scf.for j in 0..64: t[j] = 1
            scf.for i in {outer}:
                scf.for j in {fill}: t[j] = sqrt(sqrt(sqrt(x[i, j])))
                scf.for j in 0..64: y[i, j] = t[j] + t[63 - j]; {more}
            """,
            runs=("70,1", "0,0"),
        )

    @pytest.mark.parametrize("outer", ["2..66", "0..n"])
    def test_each_thread_gets_its_own(self, outer):
        text, other = assert_fires("privatize-scratch", self.refilling(outer=outer), **THREADS)
        assert enclosing(text, "memref.alloc") == [[], ["scf.parallel"]]
        assert loops(other)[:3] == ["scf.for", "scf.for", "scf.parallel"]

    def test_not_if_an_iteration_reads_what_another_left(self):
        assert_unused("privatize-scratch", "(holds-up-threads b)", self.refilling(fill="0..63"), **THREADS)

    def test_not_if_the_loop_stays_sequential_anyway(self):
        program = self.refilling(more="z[j] += y[i, j]")
        assert_unused("privatize-scratch", "(holds-up-threads b)", program, **THREADS)


class TestThreadStrips:
    @staticmethod
    def blur(height=128, reach=2):
        return kernel(f"""
            scf.for i in 0..{height + reach}, j in 0..64: t[i, j] = sqrt(sqrt(x[i, j]))
            scf.for i in 0..{height}, j in 0..64: y[i, j] = t[i, j] + t[i + {reach}, 63 - j]
        """)

    def test_each_thread_slides_a_window_over_its_strip(self):
        text, _ = assert_fires("thread-strips", self.blur(), **SMALL_CACHES)
        assert_scratch_is_per_task(text)
        assert allocations(text) == ["alloc 1x3x64xf32"]

    @pytest.mark.parametrize(
        ("above", "below"), [("0", "127"), ("2 - i", "126 - i")], ids=["edge", "reflect"]
    )
    def test_padded_rows_belong_to_the_strips_beside_them(self, above, below):
        program = kernel(f"""
            scf.for i in 0..128, j in 0..64: t[i, j] = sqrt(sqrt(x[i, j]))
            scf.for i in 0..2, j in 0..64: u[i, j] = t[{above}, j]
            scf.for i in 0..128, j in 0..64: u[i + 2, j] = t[i, j]
            scf.for i in 0..2, j in 0..64: u[i + 130, j] = t[{below}, j]
            scf.for i in 0..128, j in 0..64: y[i, j] = u[i, j] + u[i + 4, 63 - j] + t[i, j]
        """)
        text, _ = assert_fires("thread-strips", program, **SMALL_CACHES)
        assert_scratch_is_per_task(text)

    def test_not_for_one_thread(self):
        assert_unused("thread-strips", "(= r (thread-rows b))", self.blur())

    def test_not_without_a_halo(self):
        assert_refuses("thread-strips", "(> (thread-halo b) 0)", self.blur(reach=0), **THREADS)

    def test_not_if_the_halo_is_much_of_a_strip(self):
        assert_refuses("thread-strips", "(<= (* 4 (thread-halo b)) r)", self.blur(64, 16), **THREADS)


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
    program = TestThreadReduction.total() + rows("scf.parallel i in 0..64").replace("@kernel", "@other")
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
