"""The rules of shape.egg that cut a loop into strips."""

import pytest

from eggfuse import Source
from support.nests import nest
from support.programs import PARALLEL_KINDS, kernel, loops, optimized
from support.rules import assert_fires, assert_protects, assert_refuses, only


def row_sums(rows="0..n", columns="0..n", body="y[i] += x[i, j]"):
    return nest(f"affine.for i in {rows}", f"affine.for j in {columns}", body)


ONE_ROW = Source("target.toml", "dynamic_extent = 1")

# No shape says more about `n` than that target does.
FIXED_SHAPES = nest("affine.for i in 0..n", "affine.for j in 0..n", "y[i] += x[i, j]", x="9x9xf32", y="9xf32")

SKEWED = "y[j] += y[j + 1] * x[j, i]"  # an iteration of `i` reads what the one before it stores later


class TestUnrollAndJam:
    ALONE = only("unroll-and-jam", "promote-reductions")

    def test_several_rows_are_summed_side_by_side(self):
        jammed, written = assert_fires("unroll-and-jam", row_sums(), disabled_rules=self.ALONE)
        assert max(loop.count("arith.addf") for loop in jammed.split("affine.for")) >= 2
        assert written == row_sums()

    def test_not_in_a_small_region(self):
        assert_refuses("unroll-and-jam", "(hot x)", row_sums("0..20", "0..20"), disabled_rules=self.ALONE)

    def test_not_an_innermost_loop(self):
        program = kernel("affine.for i in 0..n: y[0] += x[i]")
        assert_refuses("unroll-and-jam", "(>= (height x) 1)", program, disabled_rules=self.ALONE)

    def test_not_far_from_the_innermost_loop(self):
        program = kernel(
            "affine.for i in 0..n, j in 0..n, k in 0..n, l in 0..n: y[i] += x[j, l]", runs=["4,1"]
        )
        assert_refuses("unroll-and-jam", "(<= (height x) 2)", program, disabled_rules=self.ALONE)

    def test_not_from_an_unknown_start(self):
        assert_refuses("unroll-and-jam", "(uniform x)", row_sums("m..n"), disabled_rules=self.ALONE)

    def test_not_a_pointwise_nest(self):
        program = row_sums(body="y[i, j] = x[i, j] * 2")
        assert_refuses("unroll-and-jam", "(reuses x)", program, disabled_rules=self.ALONE)

    def test_not_against_a_dependence(self):
        assert_protects("unroll-and-jam", "(sinkable x)", row_sums(body=SKEWED), disabled_rules=self.ALONE)

    def test_not_a_loop_with_an_attribute(self):
        assert_protects(
            "unroll-and-jam", '(allows x "tile")', row_sums("0..n {tag}"), disabled_rules=self.ALONE
        )

    def test_only_by_a_listed_factor(self):
        assert_refuses(
            "unroll-and-jam",
            "(jam-factor f)",
            FIXED_SHAPES,
            instead="(= f 1)",
            target=ONE_ROW,
            disabled_rules=self.ALONE,
        )

    def test_not_by_more_than_the_trip_count(self):
        assert_refuses(
            "unroll-and-jam",
            "(>= (expected-trips x) f)",
            FIXED_SHAPES,
            target=ONE_ROW,
            disabled_rules=self.ALONE,
        )


class TestInterleaveRows:
    ALONE = only("interleave-rows", "promote-reductions")

    def test_rows_that_lie_apart_are_summed_side_by_side(self):
        program = sized_sums(320)
        spaced, written = assert_fires("interleave-rows", program, disabled_rules=self.ALONE)
        assert (loops(spaced), written) == (["affine.for"] * 3, program)
        assert spaced.count("arith.addf") == 4
        assert "%i_1 + %i + 24" in spaced

    @pytest.mark.parametrize("kind", ["affine.for", "scf.for", *PARALLEL_KINDS])
    def test_the_rows_that_are_left_over_need_no_test(self, kind):
        inner = "affine.for" if kind.startswith("affine") else "scf.for"
        program = kernel(
            f"""
            {kind} i in 1..n:
                y[i] = 0
                {inner} j in 0..m: y[i] += x[i, j]
            """,
            runs=["0,3", "1,3", "2,0", "9,2", "32,2", "33,2", "34,1", "79,3"],
        )
        spaced, _ = assert_fires("interleave-rows", program, disabled_rules=self.ALONE)
        assert [loop for loop in loops(spaced) if loop != inner] == [kind] * 2 * (kind != inner)
        assert ".if" not in spaced

    def test_not_in_a_small_region(self):
        assert_refuses("interleave-rows", "(hot x)", row_sums("0..20", "0..20"), disabled_rules=self.ALONE)

    def test_not_a_reduction_that_vectorizes(self):
        program = row_sums().replace("arith.addf", "arith.maximumf")
        assert_refuses("interleave-rows", "(sums-in-order x)", program, disabled_rules=self.ALONE)

    def test_not_far_from_the_innermost_loop(self):
        program = kernel(
            "affine.for i in 0..n, j in 0..n, k in 0..n, l in 0..n: y[i] += x[j, l]", runs=["4,1"]
        )
        assert_refuses("interleave-rows", "(<= (height x) 2)", program, disabled_rules=self.ALONE)

    def test_not_from_an_unknown_start(self):
        assert_refuses("interleave-rows", "(uniform x)", row_sums("m..n"), disabled_rules=self.ALONE)

    def test_not_rows_that_add_to_the_same_totals(self):
        program = kernel("""
            affine.for i in 0..n:
                affine.for j in 0..n: y[i] += x[i, j]
                affine.for j in 0..n: z[j] += x[i, j]
        """)
        assert_protects("interleave-rows", "(independent x)", program, disabled_rules=self.ALONE)

    def test_not_inside_strips_of_an_outer_loop_that_carries_a_dependence(self):
        nests = "affine.for i in 1..n, j in 1..n, l in 0..m: y[i, j] += x[j, l] * y[i - 1, j - 1]"
        assert not optimized(kernel(nests, runs=["40,2"])).report.warnings

    def test_not_past_an_inner_loop_with_an_attribute(self):
        assert_protects(
            "interleave-rows", "(sinkable x)", row_sums(columns="0..n {tag}"), disabled_rules=self.ALONE
        )

    def test_not_a_loop_with_an_attribute(self):
        assert_protects(
            "interleave-rows", '(allows x "tile")', row_sums("0..n {tag}"), disabled_rules=self.ALONE
        )

    def test_only_by_a_listed_spacing(self):
        blind = "(= f 2) (= d 2) (= least 0) (= most 9)"
        assert_refuses(
            "interleave-rows",
            "(row-spacing f d least most)",
            sized_sums(5),
            instead=blind,
            disabled_rules=self.ALONE,
        )

    def test_not_too_few_rows(self):
        assert_refuses(
            "interleave-rows", "(>= (expected-trips x) least)", sized_sums(5), disabled_rules=self.ALONE
        )

    def test_not_closely_spaced_when_there_are_more_rows_than_any_spacing_is_for(self):
        endless = Source("target.toml", "dynamic_extent = 1e13")
        assert_refuses(
            "interleave-rows",
            "(< (expected-trips x) most)",
            FIXED_SHAPES,
            target=endless,
            disabled_rules=self.ALONE,
        )


def sized_sums(rows):
    columns = 5000 // rows + 60
    loops = f"affine.for i in 0..{rows}", f"affine.for j in 0..{columns}"
    return nest(*loops, "y[i] += x[i, j]", x=f"{rows}x{columns}xf32", y=f"{rows}xf32")


def column_sums(columns="0..1100", rows="0..n", body="y[i] += x[j, i]"):
    return kernel(
        f"""
        affine.parallel i in {columns}:
            affine.for j in {rows}: {body}
    """,
        runs=["2,2", "0,0"],
    )


class TestTile:
    ALONE = only("tile")

    def test_a_strip_of_a_parallel_loop_goes_innermost(self):
        tiled, written = assert_fires("tile", column_sums(), disabled_rules=self.ALONE)
        assert loops(tiled)[:3] == ["affine.parallel", "affine.for", "affine.for"]
        assert written == column_sums()

    def test_not_in_a_small_region(self):
        assert_refuses("tile", "(hot x)", column_sums("0..100", "0..20"), disabled_rules=self.ALONE)

    def test_not_an_innermost_loop(self):
        program = kernel("affine.for i in 0..n: y[0] += x[i]")
        assert_refuses("tile", "(>= (height x) 1)", program, disabled_rules=self.ALONE)

    def test_not_from_an_unknown_start(self):
        assert_refuses("tile", "(uniform x)", row_sums("m..n"), disabled_rules=self.ALONE)

    def test_not_a_pointwise_nest(self):
        assert_refuses(
            "tile", "(reuses x)", row_sums(body="y[j, i] = x[j, i] * 2"), disabled_rules=self.ALONE
        )

    def test_not_against_a_dependence(self):
        assert_protects("tile", "(sinkable x)", row_sums(body=SKEWED), disabled_rules=self.ALONE)

    def test_not_a_loop_with_an_attribute(self):
        program = row_sums("0..n {tag}", body="y[i] += x[j, i]")
        assert_protects("tile", '(allows x "tile")', program, disabled_rules=self.ALONE)

    def test_only_to_a_listed_length(self):
        program = row_sums("0..40")
        assert_refuses("tile", "(strip-length w)", program, instead="(= w 16)", disabled_rules=self.ALONE)

    def test_not_a_loop_that_fits_in_one_strip(self):
        assert_refuses("tile", "(> (expected-trips x) w)", row_sums("0..40"), disabled_rules=self.ALONE)


def transposition(rows="0..n", columns="0..n", body="y[j, i] = x[i, j]"):
    return nest(f"affine.for i in {rows}", f"affine.for j in {columns}", body)


class TestTileTranspose:
    ALONE = only("tile-transpose")

    def test_a_strip_of_rows_goes_innermost(self):
        program = kernel("affine.for i in 0..n, j in 0..n: y[j, i] = x[i, j]", runs=["35,35", "3,3", "0,0"])
        tiled, written = assert_fires("tile-transpose", program, disabled_rules=self.ALONE)
        assert (loops(tiled)[:3], written) == (["affine.for"] * 3, program)
        assert "step 16" in tiled

    def test_not_in_a_small_region(self):
        program = transposition("0..20", "0..20")
        assert_refuses("tile-transpose", "(hot x)", program, disabled_rules=self.ALONE)

    def test_not_an_innermost_loop(self):
        program = transposition(rows="m..n")
        assert_refuses("tile-transpose", "(= (height x) 1)", program, disabled_rules=self.ALONE)

    def test_not_from_an_unknown_start(self):
        program = transposition(rows="m..n")
        assert_refuses("tile-transpose", "(uniform x)", program, disabled_rules=self.ALONE)

    def test_not_a_nest_that_walks_only_rows(self):
        program = transposition(body="y[i, j] = x[i, j]")
        assert_refuses("tile-transpose", "(transposes x)", program, disabled_rules=self.ALONE)

    def test_not_against_a_dependence(self):
        program = transposition(body="y[i + 1, j] = y[i, j + 1] + x[j, i]")
        assert_protects("tile-transpose", "(sinkable x)", program, disabled_rules=self.ALONE)

    def test_not_a_loop_with_an_attribute(self):
        program = transposition(rows="0..n {tag}")
        assert_protects("tile-transpose", '(allows x "tile")', program, disabled_rules=self.ALONE)
