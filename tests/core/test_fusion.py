"""Which loops come together, whatever their kind, spelling, place and range."""

import itertools

import pytest

from eggfuse import optimize
from eggfuse.execution.toolchain import run_tool
from support.programs import (
    KINDS,
    PARALLEL_KINDS,
    SERIAL_KINDS,
    assert_same,
    enclosing,
    kernel,
    loops,
    optimized,
)

CHAIN = """
    {kind} i in 0..{end}, j in 0..6: t[i, j] = x[i, j] * 2
    {kind} i in 0..{end}, j in 0..6: y[i, j] = t[i, j] + x[i, j]
"""


def fused(nests, **types):
    return optimized(kernel(nests, **types)).text


@pytest.mark.parametrize("end", ["4", "n"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_chain_becomes_one_nest_of_its_own_kind_without_its_temporary(kind, end):
    text = optimized(kernel(CHAIN.format(kind=kind, end=end)), disabled_rules=["unroll", "recompute"]).text
    assert loops(text) == [kind] * (2 if kind in SERIAL_KINDS else 1)
    assert "memref.alloc" not in text


@pytest.mark.parametrize(("first", "second"), list(itertools.permutations(KINDS, 2)))
def test_loops_of_different_kinds_fuse_and_lose_no_parallelism(first, second):
    [kind] = loops(
        fused(f"""
        {first} i in 0..8: a[i] = x[i] * 2
        {second} i in 0..8: y[i] = a[i] + 1
    """)
    )
    assert (kind in PARALLEL_KINDS) == (first in PARALLEL_KINDS or second in PARALLEL_KINDS)


def test_unrelated_code_between_two_loops_does_not_part_them():
    text = fused("""
        affine.for i in 0..8: a[i] = x[i] * 2
        %half = arith.constant 0.5 : f32
        b[0] = z[1] + half
        affine.for i in 0..8: y[i] = a[i] * half
    """)
    assert loops(text) == ["affine.for"]


def test_imperfect_nests_fuse_on_every_level():
    text = fused("""
        affine.for i in 0..4:
            s[i] = 0
            affine.for j in 0..6: s[i] += x[i, j]
        affine.for i in 0..4:
            affine.for j in 0..6: y[i, j] = x[i, j] * 2
            z[i] = s[i] / 6
    """)
    assert loops(text) == ["affine.for"] * 2


@pytest.mark.parametrize(
    "opening",
    [
        "%wanted = arith.cmpi sgt, %n, %m : index\n    scf.if %wanted {",
        "affine.if affine_set<()[s0] : (s0 - 2 >= 0)>()[%n] {",
    ],
    ids=["scf.if", "affine.if"],
)
def test_loops_inside_a_branch_fuse(opening):
    text = fused(f"""
    {opening}
    affine.for i in 0..8: a[i] = x[i] * 2
    affine.for i in 0..8: y[i] = a[i] + 1
    }}
    """)
    assert loops(text) == ["affine.for"]


@pytest.mark.parametrize("outer", KINDS)
def test_loops_inside_another_loop_fuse(outer):
    text = fused(f"""
        {outer} k in 0..3 {{tag}}:
            scf.for i in 0..8: a[k, i] = x[k, i] * 2
            scf.for i in 0..8: y[k, i] = a[k, i] + 1
    """)
    assert loops(text) == [outer, "scf.for"]


def test_bodies_with_branches_fuse():
    text = fused("""
        affine.for i in 0..8:
            affine.if affine_set<(d0) : (d0 - 2 >= 0)>(%i) {
            a[i] = x[i] * 2
            }
        affine.for i in 0..8:
            %value = affine.load %a[%i] : type(a)
            %large = arith.cmpf ogt, %value, %f1 : f32
            scf.if %large {
            y[i] = value + 1
            }
    """)
    assert loops(text) == ["affine.for"]


@pytest.mark.parametrize(
    ("producer", "consumer", "read"),
    [
        ("0..12", "2..10", "a[i]"),
        ("0..12", "0..8", "a[i + 4]"),
        ("0..12 step 2", "0..6", "a[2 * i]"),
        ("1..13 step 3", "1..13 step 3", "a[i]"),
        ("0..n", "1..n - 1", "a[i - 1] + a[i + 1]"),
    ],
)
@pytest.mark.parametrize("kind", SERIAL_KINDS)
def test_loops_with_different_ranges_or_steps_fuse(kind, producer, consumer, read):
    program = kernel(f"""
        {kind} i in {producer}: a[i] = x[i] * 2
        {kind} i in {consumer}: y[i] = {read} + 1
    """)
    assert loops(optimized(program, maximal=True).text) == [kind]


def test_a_live_out_producer_shares_a_loop_with_all_its_consumers():
    text = fused("""
        affine.for i in 0..8: a[i] = x[i] * 2
        affine.for i in 0..8: y[i] = a[i] + 1
        affine.for i in 0..8: z[i] = a[i] * y[i]
    """)
    assert (loops(text), text.count("affine.store")) == (["affine.for"], 3)


def test_a_unit_loop_does_not_hide_a_match():
    text = fused("""
        affine.for b in 0..1, i in 0..8: a[b, i] = x[i] * 2
        affine.for i in 0..8: y[i] = a[0, i] + 1
    """)
    assert loops(text) == ["affine.for"]


class TestParallelStores:
    def test_several_stores_to_the_same_indices_fuse(self):
        text = fused("""
            scf.parallel i in 0..8: a[i] = x[i]; a[i] += 1
            scf.parallel i in 0..8: y[i] = a[i] * 2
        """)
        assert loops(text) == ["scf.parallel"]

    @pytest.mark.parametrize("second", ["y[i] = a[7 - i]", "a[7 - i] = y[i]", "x[7 - i] = y[i]"])
    def test_what_another_iteration_touches_keeps_them_apart(self, second):
        program = kernel(f"""
            scf.parallel i in 0..8: a[i] = x[i] * 2
            scf.parallel i in 0..8: {second}
        """)
        assert optimized(program, maximal=True).text == program


class TestReductions:
    @pytest.mark.parametrize("maximal", [False, True])
    @pytest.mark.parametrize("mode", ["greedy", "producer", "sibling"])
    def test_a_reduction_beside_a_map_runs_once_in_every_mode(self, mode, maximal):
        program = kernel("""
            affine.for i in 0..10: y[i] = x[i] * 2
            affine.for i in 0..10: total[0] += x[i]
        """)
        text = optimized(program, mode=mode, maximal=maximal).text
        assert enclosing(text, "arith.addf") == [["affine.for"]]
        assert len(loops(text)) == (2 if mode == "producer" else 1)

    SUMS = {  # noqa: RUF012
        "affine.for": """%sum = affine.for %i = 0 to 8 iter_args(%sofar = %f2) -> (f32) {
            %term = affine.load %a[%i] : type(a)
            %next = arith.addf %sofar, %term : f32
            affine.yield %next : f32
        }""",
        "scf.for": """%sum = scf.for %i = %c0 to %c8 step %c1 iter_args(%sofar = %f2) -> (f32) {
            %term = memref.load %a[%i] : type(a)
            %next = arith.addf %sofar, %term : f32
            scf.yield %next : f32
        }""",
        "affine.parallel": """%sum = affine.parallel (%i) = (0) to (8) reduce ("addf") -> (f32) {
            %term = affine.load %a[%i] : type(a)
            affine.yield %term : f32
        }""",
        "scf.parallel": """%sum = scf.parallel (%i) = (%c0) to (%c8) step (%c1) init (%f2) -> f32 {
            %term = memref.load %a[%i] : type(a)
            scf.reduce(%term : f32) {
            ^bb0(%left: f32, %right: f32):
                %both = arith.addf %left, %right : f32
                scf.reduce.return %both : f32
            }
        }""",
    }

    @pytest.mark.parametrize("kind", SUMS)
    def test_a_loop_with_a_result_takes_in_its_producer(self, kind):
        text = fused(f"""
        {kind} i in 0..8: a[i] = x[i] * 2
        {self.SUMS[kind]}
        total[0] = sum
        """)
        assert loops(text) == [kind]

    @pytest.mark.parametrize("kind", SUMS)
    def test_a_loop_that_needs_the_result_waits_for_it(self, kind):
        program = kernel(f"""
        {self.SUMS[kind]}
        {kind} i in 0..8: y[i] = a[i] / sum * 2
        """)
        assert optimized(program, maximal=True).text == program

    @pytest.mark.parametrize("kind", SUMS)
    def test_also_if_the_loops_are_inner_ones_that_run_once(self, kind):
        once = self.SUMS[kind].replace("8", "1").replace("\n", "\n    ")
        program = kernel(f"""
        affine.for k in 0..4:
            {once}
            {kind} i in 0..1: y[k, i] = a[i] / sum * 2
        """)
        assert_same(program, optimize(program).text)


class TestSpellings:
    GENERIC = """
        "func.func"() <{function_type = (memref<8xf32>, memref<8xf32>) -> (), sym_name = "kernel"}> ({
        ^bb0(%x: memref<8xf32>, %y: memref<8xf32>):
          %c0 = "arith.constant"() <{value = 0 : index}> : () -> index
          %c1 = "arith.constant"() <{value = 1 : index}> : () -> index
          %c8 = "arith.constant"() <{value = 8 : index}> : () -> index
          "scf.for"(%c0, %c8, %c1) ({
          ^bb0(%i: index):
            %v = "memref.load"(%x, %i) : (memref<8xf32>, index) -> f32
            "memref.store"(%v, %y, %i) : (f32, memref<8xf32>, index) -> ()
            "scf.yield"() : () -> ()
          }) : (index, index, index) -> ()
          "scf.for"(%c0, %c8, %c1) ({
          ^bb0(%i: index):
            %v = "memref.load"(%y, %i) : (memref<8xf32>, index) -> f32
            %w = "arith.mulf"(%v, %v) : (f32, f32) -> f32
            "memref.store"(%w, %x, %i) : (f32, memref<8xf32>, index) -> ()
            "scf.yield"() : () -> ()
          }) : (index, index, index) -> ()
          "func.return"() : () -> ()
        }) : () -> ()
    """

    def test_the_generic_form_fuses(self):
        assert loops(optimized(self.GENERIC, assume_noalias=True).text) == ["scf.for"]

    @pytest.mark.llvm
    def test_the_generic_form_of_every_kind_fuses(self):
        pretty = "// -----\n".join(kernel(CHAIN.format(kind=kind, end=4)) for kind in KINDS)
        generic = run_tool("mlir-opt", ["--split-input-file", "--mlir-print-op-generic"], pretty)
        outputs = [optimized(piece).text for piece in generic.split("// -----")]
        assert [len(loops(text)) for text in outputs] == [2, 2, 1, 1, 1]
        assert "memref.alloc" not in run_tool("mlir-opt", ["--split-input-file"], "// -----\n".join(outputs))

    def test_a_bare_func_fuses_and_stays_bare(self):
        program = kernel(CHAIN.format(kind="affine.for", end=4))
        old = optimize(program.replace("func.func", "func")).text
        assert old == optimized(program).text.replace("func.func", "func")

    def test_a_parallel_loop_that_ends_in_yield_fuses(self):
        text = fused("""
            scf.parallel i in 0..8: a[i] = x[i] * 2; scf.yield
            scf.parallel i in 0..8: y[i] = a[i] + 1; scf.yield
        """)
        assert loops(text) == ["scf.parallel"]


class TestNestedParallelLoops:
    def test_three_levels_merge(self):
        text = fused("""
            scf.parallel i in 0..n:
                scf.parallel j in 0..m:
                    scf.parallel k in 0..12: y[i, j, k] = x[i, j, k] * 2
        """)
        assert loops(text) == ["scf.parallel"]

    def test_the_innermost_of_three_may_be_bounded_by_the_outermost(self):
        text = fused("""
            scf.parallel i in 0..6:
                scf.parallel j in 0..4:
                    scf.parallel k in 0..i: y[i, j, k] = x[i, j, k] * 2
        """)
        assert loops(text) == ["scf.parallel"] * 2

    def test_an_imperfect_nest_does_not(self):
        program = kernel("""
            scf.parallel i in 0..4:
                z[i] += 1
                scf.parallel j in 0..6: y[i, j] = x[i, j] * z[i]
        """)
        assert optimized(program).text == program
