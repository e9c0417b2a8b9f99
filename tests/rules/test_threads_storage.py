"""The rules of threads.egg that give each thread storage of its own."""

import pytest

from eggfuse import InputError, Source, optimize
from support.programs import KINDS, allocations, enclosing, kernel, loops, optimized
from support.rules import assert_fires, assert_refuses, assert_unused, rule_file
from support.threads import (
    FIXED,
    GPU,
    NAMED,
    THREADS,
    THREE,
    assert_scratch_is_per_task,
    parallel,
    reassociated,
    rows,
    scan,
    total,
    with_scratch,
)

SMALL_CACHES = {
    "threads": 2,
    "target": Source("small.toml", "region = 600\ncache_bytes = [2000, 4000, 16000]"),
    "disabled_rules": ["recompute"],
}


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


class TestThreadReduction:
    def test_each_thread_adds_up_a_chunk(self):
        text, _ = assert_fires("thread-reduction", total(), **NAMED)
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
        assert_refuses("thread-reduction", "(only-sums x)", total(), **THREADS)

    def test_not_if_the_loop_reads_the_total(self):
        program = total(body="y[0] += x[i]; z[i] = y[0]")
        forced = rule_file(
            '(rule ((= n (Built k x))) ((require n (Totals (Chunks x 2500 x))) ) :name "forced")'
        )
        with pytest.raises(InputError, match=r"race|reverses"):
            optimize(program, rules=[forced], **NAMED)

    def test_not_for_one_thread(self):
        assert_unused("thread-reduction", "(= t (idle-threads x))", total(), **NAMED | {"threads": 1})

    def test_not_a_loop_of_unknown_length(self):
        assert_unused("thread-reduction", "(= m (trips x))", total("i in 0..n"), **NAMED)

    def test_not_a_loop_with_an_attribute(self):
        assert_refuses("thread-reduction", "(any-kind x)", total("i in 0..5000 {tag}"), **NAMED)
