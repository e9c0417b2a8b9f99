"""The rules of storage.egg that shrink or remove a buffer."""

from unittest.mock import patch

import pytest

from eggfuse import Source
from eggfuse.search import values
from support.programs import allocations, enclosing, kernel, loops, nests, optimized
from support.rules import FUSION, assert_fires, assert_protects, assert_refuses, assert_unused, only
from support.storage import CONCATENATED, flattened, roll, stencil

POINTWISE = kernel("""
    affine.for i in 0..8: t[i] = x[i] * 2
    affine.for i in 0..8: y[i] = t[i] + x[i]
""")


class TestForwardStores:
    def test_a_load_takes_the_value_that_was_just_stored(self):
        program = kernel("""
            affine.for i in 0..8: a[i] = x[i] * 2
            affine.for i in 0..8: y[i] = a[i] + x[i]
        """)
        forwarded, plain = assert_fires("forward-stores", program)
        assert [forwarded.count(op) for op in ("load %a", "load %x", "affine.store")] == [0, 1, 2]
        assert [plain.count(op) for op in ("load %a", "load %x", "affine.store")] == [1, 2, 2]

    def test_not_past_a_store_that_may_hit_the_same_element(self):
        program = kernel("""
            affine.for i in 0..9: a[i] = x[i] * 2; a[8 - i] = 3; y[i] = a[i]
            affine.for i in 0..9: b[i] = x[i]
        """)
        text = optimized(program).text
        assert (loops(text), text.count("load %a")) == (["affine.for"], 1)

    def test_not_in_a_nest_that_is_left_as_written(self):
        program = kernel("affine.for i in 0..8: a[i] = x[i] * 2; y[i] = a[i] + x[i]")
        assert "unguarded" in assert_refuses("forward-stores", "(rewritten x)", program).rules

    def test_no_credit_if_the_value_is_not_known_to_be_there(self):
        program = kernel("""
            affine.for i in 0..9: a[i] = x[i] * 2; a[8 - i] = 3; y[i] = a[i]
            affine.for i in 0..9: b[i] = z[i]
        """)
        assert list(optimized(program).report.rules) == ["fuse-siblings"]


def row_sums(rows):
    return kernel(f"""
        affine.for i in 0..{rows}, j in 0..200: t[i, j] = x[i, j] * 2
        affine.for i in 0..{rows}, j in 0..200: y[i] += t[i, j]
    """)


class TestPromoteReductions:
    ALONE = only("fuse-producer", "contract", "forward-stores", "promote-reductions")

    def test_a_running_total_is_carried_by_the_loop(self):
        promoted, plain = assert_fires("promote-reductions", row_sums("n"), disabled_rules=self.ALONE)
        assert "iter_args" in promoted
        assert (max(map(len, enclosing(promoted, "%y["))), max(map(len, enclosing(plain, "%y[")))) == (1, 2)

    def test_not_in_a_nest_that_is_left_as_written(self):
        program = kernel("affine.for i in 0..n, j in 0..200: y[i] += x[i, j]")
        assert_refuses("promote-reductions", "(rewritten x)", program, disabled_rules=self.ALONE)

    def test_no_credit_if_the_loop_may_not_run(self):
        program = kernel(
            """
            affine.for i in 0..n, j in 0..m: t[i, j] = x[i, j] * 2
            affine.for i in 0..n, j in 0..m: y[i] += t[i, j]
        """,
            runs=["4,4", "4,0"],
        )
        text, report = optimized(program, disabled_rules=self.ALONE)
        assert "fuse-producer" in report.rules
        assert "iter_args" not in text and "promote-reductions" not in report.rules

    def test_a_loop_that_may_not_run_carries_a_total_that_was_just_set(self):
        program = kernel(
            """
            affine.for i in 0..n: y[i] = 0
            affine.for i in 0..n, j in 0..m: t[i, j] = x[i, j] * 2
            affine.for i in 0..n, j in 0..m: y[i] += t[i, j]
        """,
            runs=["4,4", "4,0"],
        )
        assert "iter_args" in assert_fires("promote-reductions", program, disabled_rules=self.ALONE)[0]

    def test_not_in_a_small_region(self):
        assert_refuses("promote-reductions", "(hot x)", row_sums(2), disabled_rules=self.ALONE)


class TestSplitBuffer:
    def test_each_value_of_a_reused_buffer_is_stored_on_its_own(self):
        program = kernel("""
            affine.for i in 0..8: t[i] = x[i] * 2
            affine.for i in 0..8: a[i] = t[i] + 1
            affine.for i in 0..8: t[7 - i] = x[i] * 3
            affine.for i in 0..8: b[i] = t[7 - i] + 1
        """)
        split, whole = assert_fires("split-buffer", program, disabled_rules=["recompute"])
        assert (loops(split), allocations(split)) == (["affine.for"], [])
        assert len(loops(whole)) == 2

    def test_not_while_a_value_is_live(self):
        program = kernel("""
            affine.for i in 0..8: t[i] = x[i] * 2
            affine.for i in 0..8: a[i] = t[i] + 1
            affine.for i in 0..7: t[i] = x[i] * 3
            affine.for i in 0..8: b[i] = t[7 - i] + 1
        """)
        assert_refuses("split-buffer", "(>= (live-ranges b) 2)", program)


class TestDropStores:
    ALONE = only("drop-stores")

    def test_a_total_that_only_its_own_updates_read(self):
        program = kernel("""
            affine.for i in 0..80: t[i] = 0
            affine.for i in 0..80, j in 0..80: t[i] += x[i, j]; y[i, j] = x[i, j] * 2
        """)
        pruned, written = assert_fires("drop-stores", program, disabled_rules=self.ALONE)
        assert (allocations(pruned), nests(pruned), written) == ([], ["affine.for"], program)
        assert "addf" not in pruned

    def test_one_of_two_stores_that_share_their_work(self):
        pruned, _ = assert_fires("drop-stores", ARGMAX, disabled_rules=self.ALONE)
        assert [op in pruned for op in ("arith.cmpf", "index_cast", "xi64")] == [True, False, False]

    def test_not_one_that_is_read(self):
        assert_unused("drop-stores", "(unread b)", row_sums(80))


ARGMAX = """
func.func @f(%x: memref<80x80xf32> {llvm.noalias}, %best: memref<80xf32> {llvm.noalias}) {
  %where = memref.alloc() : memref<80xi64>
  affine.for %i = 0 to 80 {
    affine.for %j = 0 to 80 {
      %v = affine.load %x[%i, %j] : memref<80x80xf32>
      %b = affine.load %best[%i] : memref<80xf32>
      %w = affine.load %where[%i] : memref<80xi64>
      %k = arith.index_cast %j : index to i64
      %more = arith.cmpf ogt, %v, %b : f32
      %nb = arith.select %more, %v, %b : f32
      %nw = arith.select %more, %k, %w : i64
      affine.store %nb, %best[%i] : memref<80xf32>
      affine.store %nw, %where[%i] : memref<80xi64>
    }
  }
  memref.dealloc %where : memref<80xi64>
  return
}
"""

TINY_CACHES = Source("target.toml", "cache_bytes = [2000, 4000, 8000]")


class TestUnflatten:
    def test_a_flat_temporary_shrinks_to_a_few_rows(self):
        rows, _ = assert_fires("unflatten", flattened(64), disabled_rules=["recompute"], target=TINY_CACHES)
        assert nests(rows) == ["affine.for"]
        assert [found.split()[1] for found in allocations(rows)] in (["3x64xf32"], ["4x64xf32"])

    def test_not_into_short_rows(self):
        assert_refuses("unflatten", "(>= (row-length b) 64)", flattened(32))

    def test_not_if_a_read_runs_over_the_end_of_its_row(self):
        assert "unflatten" not in optimized(flattened(64, further=1)).report.rules


class TestReadRolled:
    @pytest.mark.parametrize("shift", [1, 3, 32, 63])
    def test_a_rolled_buffer_is_read_in_place(self, shift):
        rolled, _ = assert_fires("read-rolled", roll(shift), disabled_rules=["cut-at-pieces", *FUSION])
        assert allocations(rolled) == []

    def test_not_two_copies_that_are_no_rotation(self):
        assert_unused("read-rolled", "(rolled b)", roll(3, back=60))


def clamped(reach, n=72):
    """A stencil that repeats the edges of its temporary."""
    return f"""
    func.func @f(%x: memref<{n}x{n}xf32> {{llvm.noalias}}, %y: memref<{n}x{n}xf32> {{llvm.noalias}}) {{
      %t = memref.alloc() : memref<{n}x{n}xf32>
      affine.for %i = 0 to {n} {{
        affine.for %j = 0 to {n} {{
          %v = affine.load %x[%i, %j] : memref<{n}x{n}xf32>
          %e = math.exp %v : f32
          affine.store %e, %t[%i, %j] : memref<{n}x{n}xf32>
        }}
      }}
      affine.for %i = 0 to {n} {{
        affine.for %j = 0 to {n} {{
          %up = affine.max affine_map<(d) -> (d - {reach}, 0)>(%i)
          %right = affine.min affine_map<(d) -> (d + {reach}, {n - 1})>(%j)
          %a = memref.load %t[%up, %j] : memref<{n}x{n}xf32>
          %b = memref.load %t[%i, %right] : memref<{n}x{n}xf32>
          %s = arith.addf %a, %b : f32
          affine.store %s, %y[%i, %j] : memref<{n}x{n}xf32>
        }}
      }}
      memref.dealloc %t : memref<{n}x{n}xf32>
      return
    }}
    """


class TestCutBorders:
    def test_the_long_loop_over_a_roll_does_not_wrap_around(self):
        cut, _ = assert_fires("cut-borders", roll(1), disabled_rules=["cut-at-pieces"])
        assert " mod " not in cut and "63 to 64" in cut

    @pytest.mark.parametrize("reach", [1, 3])
    def test_a_temporary_that_is_read_through_clamps_shrinks(self, reach):
        text, report = optimized(clamped(reach), disabled_rules=["recompute"], target=TINY_CACHES)
        assert "cut-borders" in report.rules
        assert [found.split()[1] for found in allocations(text)] == [f"{reach + 1}x72xf32"]

    def test_not_a_subscript_that_stays_in_its_range(self):
        assert_unused("cut-borders", "(wraps b)", row_sums(80))


class TestCutAtPieces:
    def test_a_concatenation_is_read_in_place(self):
        cut, _ = assert_fires("cut-at-pieces", CONCATENATED)
        assert allocations(cut) == []

    def test_a_stencil_over_a_padded_buffer(self):
        program = kernel("""
            affine.for i in 0..66, j in 0..66: t[i, j] = 0
            affine.for i in 0..64, j in 0..64: t[i + 1, j + 1] = x[i, j]
            affine.for i in 0..64, j in 0..64: y[i, j] = t[i, j + 1] + t[i + 2, j + 1] + t[i + 1, j]
        """)
        assert allocations(assert_fires("cut-at-pieces", program, disabled_rules=FUSION)[0]) == []

    @pytest.mark.parametrize(("far", "alone"), [("i + 64, j", 2), ("i, j + 64", 0)])
    def test_pieces_with_rows_of_their_own_can_be_transformed_further(self, far, alone):
        size = "i in 0..128, j in 0..64" if alone else "i in 0..64, j in 0..128"
        program = kernel(f"""
            affine.for i in 0..64, j in 0..64: t[{far}] = x[i, j]
            affine.for i in 0..64, j in 0..64: t[i, j] = z[i, j]
            affine.for {size}: y[i, j] = t[i, j] * 2
        """)
        made, cut = [], values.cut
        with patch.object(values, "cut", lambda *given: made.append(cut(*given).program) or cut(*given)):
            optimized(program)
        pieces = [statement for statement in made[0].statements if statement.derived]
        assert len(pieces) == 2 and sum(map(made[0].is_alone, pieces)) == alone

    def test_not_across_the_order_of_a_sum(self):
        program = CONCATENATED.replace("%y[%i, %j]", "%y[0, 0]")
        assert "cut-at-pieces" not in optimized(program).report.rules

    def test_not_a_buffer_with_one_writer(self):
        assert_unused("cut-at-pieces", "(>= (pieces b) 2)", row_sums(80))


class TestReuseStorage:
    OTHERS = ("recompute", "slide-window")

    def test_a_temporary_takes_the_memory_of_one_that_is_done_with(self):
        shared, apart = assert_fires("reuse-storage", transposes(128), disabled_rules=self.OTHERS)
        assert len(allocations(shared)) == len(allocations(apart)) - 1

    def test_not_while_that_one_is_live(self):
        program = transposes(128, also=" + t[j, i]")
        assert_protects("reuse-storage", "(follows-another b)", program, disabled_rules=self.OTHERS)

    def test_not_a_small_one(self):
        assert_refuses(
            "reuse-storage", "(>= (buffer-bytes b) 65536)", transposes(70), disabled_rules=self.OTHERS
        )


def transposes(n, also=""):
    """Three fused nests, each of which needs all that the one before has computed."""
    each = f"affine.for i in 0..{n}, j in 0..{n}"
    return kernel(f"""
        {each}: w[i, j] = x[i, j] * 2
        {each}: t[i, j] = w[i, j] + 3
        {each}: a[i, j] = t[i, j] + 1
        {each}: b[i, j] = t[j, i] + t[{n - 1} - i, j]
        {each}: c[i, j] = b[i, j] + 1
        {each}: u[i, j] = c[j, i] + c[{n - 1} - i, j]{also}
        {each}: d[i, j] = u[i, j] + 1
        {each}: y[i, j] = u[j, i] + u[{n - 1} - i, j]
        {each}: z[i, j] = y[i, j] + 1
    """)


MIRRORED = kernel("""
    affine.for i in 0..8: t[i] = x[i] * 2
    affine.for i in 0..8: y[i] = t[7 - i] + 1
""")


class TestRecompute:
    def test_a_reader_that_cannot_fuse_works_the_value_out_itself(self):
        recomputed, written = assert_fires("recompute", MIRRORED)
        assert (loops(recomputed), allocations(recomputed), written) == (["affine.for"], [], MIRRORED)

    def test_a_chain_of_producers_that_store_backward_from_an_unknown_end(self):
        program = kernel("""
            affine.for i in 0..n: t[n - 1 - i] = x[i] * 2
            affine.for i in 0..n: u[i] = t[i] + 1
            affine.for i in 0..n: y[i] = u[n - 1 - i] * 3
        """)
        assert allocations(optimized(program).text) == []

    def test_not_a_producer_with_another_effect(self):
        program = kernel("""
            affine.for i in 0..8: x[7 - i] = 3; t[i] = x[i] * 2
            affine.for i in 0..8: y[i] = t[7 - i] + 1
        """)
        assert_protects("recompute", "(pure-producer b)", program)

    def test_not_if_another_nest_also_stores_what_is_read(self):
        program = kernel("""
            affine.for i in 0..8: t[i] = x[i] * 2
            affine.for i in 0..4: t[2 * i] = 5
            affine.for i in 0..8: y[i] = t[7 - i] + 1
        """)
        assert_protects("recompute", "(read-back b)", program, disabled_rules=FUSION)

    def test_not_once_an_input_is_overwritten(self):
        program = kernel("""
            affine.for i in 0..8: t[i] = x[i] * 2
            affine.for i in 0..8: x[i] = t[7 - i] + 1
        """)
        assert_protects("recompute", "(inputs-unchanged b)", program)

    def test_not_parallel_work_in_a_serial_loop(self):
        program = kernel("""
            scf.parallel i in 0..8: t[i] = x[i] * 2
            scf.for i in 0..8: total[0] += t[7 - i]
        """)
        assert_protects("recompute", "(stays-parallel b)", program)


def short_rows(second):
    """Each parallel iteration has too little work to pay for an allocation."""
    return kernel(f"""
        scf.parallel i in 0..n:
            scf.for j in 0..12: t[i, j] = exp(x[i, j])
            scf.for j in 0..11: y[i, j] = {second}
    """)


class TestContract:
    def test_a_pointwise_temporary_goes_away(self):
        small, whole = assert_fires("contract", POINTWISE, disabled_rules=["recompute"])
        assert (allocations(small), allocations(whole)) == ([], ["alloc 8xf32"])

    def test_a_temporary_shrinks_to_a_row(self):
        program = kernel("""
            affine.for i in 0..4, j in 0..6: t[i, j] = x[i, j] * 2
            affine.for i in 0..4, j in 0..6: y[i, j] = t[i, 5 - j] + t[i, j]
        """)
        small, _ = assert_fires("contract", program, disabled_rules=["recompute"])
        assert allocations(small) == ["alloca 1x6xf32"]

    def test_not_deeper_than_elements_are_private(self):
        program = kernel("""
            affine.for i in 0..8: t[i] = x[i] * 2
            affine.for i in 1..8: y[i] = t[i - 1] + t[i]
        """)
        disabled = ["recompute", "slide-window"]
        assert_protects(
            "contract", "(= d (private-depth b))", program, instead="(= d 1)", disabled_rules=disabled
        )

    def test_not_if_iterations_share_elements(self):
        program = kernel("""
            affine.for i in 0..8: t[i] = x[i] * 2
            affine.for i in 1..8: y[i] = t[i - 1] + t[i]
        """)
        assert_refuses("contract", "(> d 0)", program, disabled_rules=["recompute"])

    def test_not_if_allocating_costs_more_than_it_saves(self):
        assert_refuses("contract", "(affordable b)", short_rows("t[i, j] + t[i, 11 - j]"))


class TestSlideWindow:
    def test_only_the_live_rows_are_kept(self):
        program = stencil("affine.for", runs=["9,9", "2,2"])
        window, whole = assert_fires("slide-window", program, disabled_rules=["recompute"])
        assert nests(window) == ["affine.for"]
        assert allocations(window) in (["alloc 3x?xf32"], ["alloc 4x?xf32"])
        assert allocations(whole) == ["alloc ?x?xf32"]

    def test_not_fewer_than_are_live(self):
        program = kernel("""
            affine.for i in 0..8: t[i] = x[i] * 2
            affine.for i in 0..8: y[i] = t[0] + t[i]
        """)
        assert_refuses(
            "slide-window", "(= w (live-slices b))", program, instead="(= w 2)", disabled_rules=["recompute"]
        )

    def test_not_if_allocating_costs_more_than_it_saves(self):
        program = kernel("""
            scf.parallel i in 0..n:
                scf.for j in 1..5, k in 0..9:
                    t[i, j, k] = exp(x[i, j, k])
                    scf.for l in 0..1: y[i, j, k] = t[i, j, k] + t[i, j // 2 * 2, k]
        """)
        assert_refuses("slide-window", "(affordable b)", program, disabled_rules=only("slide-window"))


def test_a_large_region_recomputes_what_is_free_under_a_named_machine():
    def layer(k):
        return f"""
            affine.for i in 0..n: t{k}[i] = x[i] + {k}
            affine.for i in 0..n: y{k}[i] = t{k}[n - 1 - i] * 2
        """

    program = kernel("".join(map(layer, range(33))), runs=["20"])
    assert not allocations(optimized(program, target="x86-64-v3").text)


class TestAlignEdges:
    PADDED = """
        affine.for j in 0..800: t[0, j] = x[1, j]
        affine.for i in 0..800, j in 0..800: t[i + 1, j] = x[i, j] / 3
        affine.for i in 0..2, j in 0..800: t[i + 801, j] = x[799, j]
        affine.for i in 0..800, j in 0..800: y[i, j] = t[i, j] + t[i + 1, j] + t[i + 3, j]
    """
    OTHERS = ("cut-at-pieces",)

    def test_the_rows_at_both_ends_join_the_sweep(self):
        program = kernel(self.PADDED, t="803x800xf32", x="800x800xf32", y="800x800xf32")
        aligned, other = assert_fires("align-edges", program, disabled_rules=self.OTHERS)
        assert "803x800" not in "".join(allocations(aligned)) and "803x800" in "".join(allocations(other))

    def test_not_halves(self):
        assert_unused("align-edges", "(thin-edges b)", CONCATENATED)
