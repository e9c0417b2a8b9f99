"""The rules of vector.egg that put a loop in the lanes."""

import re

import pytest

from eggfuse import optimize
from support.programs import kernel, optimized
from support.rules import assert_fires, assert_refuses, assert_unused, only
from support.vector_rules import COLUMN_SUMS, PRODUCT, SQUARES, alone, program

SUM = "affine.for i in {}: y[0] += x[i]"

ROW_SUMS = "affine.for i in {}:\n  affine.for j in {}: y[i] += x[i, j]"


class TestVectorize:
    ALONE = alone("vectorize")

    @pytest.mark.parametrize(("target", "lanes"), [("x86-64-v3", 8), ("x86-64-v4", 16), ("aarch64", 4)])
    def test_an_innermost_loop_fills_a_register(self, target, lanes):
        text, _ = assert_fires("vectorize", program(SQUARES), **{**self.ALONE, "target": target})
        assert re.search(rf"arith.mulf .* vector<{lanes}xf32>", text)

    @pytest.mark.parametrize(("flags", "lanes"), [("", 8), (" fastmath<afn>", 16)])
    def test_a_call_gets_no_wider_vectors_than_the_library_has(self, flags, lanes):
        source = re.sub(r"arith\.mulf (%\w+), %\w+", rf"math.exp \1{flags}", program(SQUARES))
        text = optimize(source, target="x86-64-v4", disabled_rules=["vectorize-polynomials"]).text
        assert set(re.findall(r"math.exp .*vector<(\d+)", text)) == {str(lanes)}

    @pytest.mark.parametrize("scale", ["200", "1000000000"])
    def test_an_exponential_that_underflows_is_zero_without_the_call(self, scale):
        source = program(f"affine.for i in {{}}: y[i] = (0 - x[i] * {scale}) + 0")
        source = re.sub(r"arith\.addf (%\w+), %\w+", r"math.exp \1", source)
        text, _ = assert_fires("vectorize", source, **self.ALONE)
        assert "math.exp %chosen" in text

    def test_not_in_a_small_region(self):
        assert_refuses("vectorize", "(hot x)", program(SQUARES, "0..64"), **self.ALONE)

    def test_not_under_the_default_target(self):
        assert_refuses("vectorize", "(= w (lanes x))", program(SQUARES), instead="(= w 8)")

    def test_not_an_outer_loop(self):
        nests = "affine.for i in 0..n, j in 1..n: y[i, j] = y[i, j - 1] * 2"
        assert_refuses("vectorize", "(= (height x) 0)", program(nests), **self.ALONE)

    def test_not_a_sum_that_keeps_its_order(self):
        assert_refuses("vectorize", "(vectorizable x)", program(SUM), **self.ALONE)

    def test_not_a_very_short_loop(self):
        nests = "affine.for i in 1..n, j in 0..3: y[i, j] = y[i - 1, j] * 2"
        assert_refuses("vectorize", "(>= (expected-trips x) 4)", program(nests), **self.ALONE)

    def test_not_a_loop_with_an_attribute(self):
        assert_refuses("vectorize", '(allows x "tile")', program(SQUARES, "0..n {tag}"), **self.ALONE)


class TestVectorizeReduction:
    ALONE = alone("vectorize-reduction")

    def test_a_sum_that_may_be_reordered_runs_over_four_vectors(self):
        text, _ = assert_fires("vectorize-reduction", program(SUM, flags=True), **self.ALONE)
        assert "vector<32xf32>" in text and "vector.reduction" in text

    def test_not_in_a_small_region(self):
        assert_refuses("vectorize-reduction", "(hot x)", program(SUM, "0..640", flags=True), **self.ALONE)

    def test_not_under_the_default_target(self):
        assert_refuses("vectorize-reduction", "(= w (lanes x))", program(SUM, flags=True), instead="(= w 8)")

    def test_not_an_outer_loop(self):
        sums = program("affine.for i in 0..n, j in 0..n: y[j] += x[i, j]", flags=True)
        assert_refuses("vectorize-reduction", "(= (height x) 0)", sums, **self.ALONE)

    def test_not_a_sum_that_keeps_its_order(self):
        assert_refuses("vectorize-reduction", "(vectorizable x)", program(SUM), **self.ALONE)

    def test_not_a_loop_without_a_reduction(self):
        assert_refuses("vectorize-reduction", "(not (independent x))", program(SQUARES), **self.ALONE)

    def test_not_a_short_sum(self):
        sums = program("affine.for i in 0..n, j in 0..40: y[i] += x[i, j]", flags=True)
        assert_refuses("vectorize-reduction", "(>= (expected-trips x) (* 8 w))", sums, **self.ALONE)

    def test_not_a_loop_with_an_attribute(self):
        sums = program(SUM, "0..n {tag}", flags=True)
        assert_refuses("vectorize-reduction", '(allows x "tile")', sums, **self.ALONE)


class TestVectorizeOuter:
    ALONE = alone("vectorize-outer")

    def test_sums_run_side_by_side_and_keep_their_order(self):
        text, _ = assert_fires("vectorize-outer", program(COLUMN_SUMS), **self.ALONE)
        assert re.search(r"iter_args.*-> \(vector<", text) and "vector.reduction" not in text

    def test_not_in_a_small_region(self):
        assert_refuses("vectorize-outer", "(hot x)", program(COLUMN_SUMS, "0..32", "0..32"), **self.ALONE)

    def test_not_under_the_default_target(self):
        assert_refuses("vectorize-outer", "(= w (lanes x))", program(COLUMN_SUMS), instead="(= w 8)")

    def test_not_around_short_loops(self):
        nests = "affine.for j in 0..n:\n  affine.for i in 0..3: y[j] += x[i, j]"
        assert_refuses("vectorize-outer", "(>= (height x) 1)", program(nests), **self.ALONE)

    def test_not_far_from_the_innermost_loop(self):
        nests = "affine.for j in 0..n, i in 0..n, k in 0..n, l in 0..n: y[j] += x[i, j] * z[k, l]"
        assert_refuses("vectorize-outer", "(<= (height x) 2)", kernel(nests, runs=["9"]), **self.ALONE)

    def test_not_without_a_reduction(self):
        nests = "affine.for i in 0..n, j in 0..n: y[i, j] = x[i, j]"
        assert_refuses("vectorize-outer", "(reuses x)", program(nests), **self.ALONE)

    def test_not_the_loop_of_a_reduction(self):
        total = program("affine.for i in 0..n, j in 0..n: y[0] += x[i, j]", flags=True)
        assert_refuses("vectorize-outer", "(independent x)", total, **self.ALONE)

    def test_not_past_a_loop_with_an_attribute(self):
        sums = program(COLUMN_SUMS, "0..n", "0..n {tag}")
        assert_refuses("vectorize-outer", "(vectorizable x)", sums, **self.ALONE)

    def test_only_over_a_listed_number_of_vectors(self):
        sums = program(COLUMN_SUMS, "0..4", "0..n")
        assert_refuses("vectorize-outer", "(outer-vectors u)", sums, instead="(= u 0)", **self.ALONE)

    def test_not_if_most_lanes_stay_empty(self):
        sums = program(COLUMN_SUMS, "0..4", "0..n")
        assert_refuses("vectorize-outer", "(> (expected-trips x) (/ (* u w) 2))", sums, **self.ALONE)

    def test_not_a_loop_with_an_attribute(self):
        sums = program(COLUMN_SUMS, "0..n {tag}", "0..n")
        assert_refuses("vectorize-outer", '(allows x "tile")', sums, **self.ALONE)


class TestRowsInLanes:
    ALONE = alone("rows-in-lanes", "unroll-sum", "vectorize")
    NORMALIZED = """
        affine.for i in {}:
            affine.for j in {}: y[i] += x[i, j]
            affine.for j in {}: z[i, j] = x[i, j] / y[i]
    """

    def test_only_the_sums_have_a_row_in_each_lane(self):
        text, _ = assert_fires("rows-in-lanes", program(self.NORMALIZED), **self.ALONE)
        assert re.search(r"arith.addf .* vector<8xf32>", text) and "vector.reduction" not in text
        assert re.search(r"vector_store .*%z.* vector<8xf32>", text) and "scf.if" not in text

    def test_a_total_of_the_rows_keeps_its_order_too(self):
        nests = "affine.for i in 0..n:\n  affine.for j in 0..n: y[i] += x[i, j]\n  z[0] += y[i]"
        assert_fires("rows-in-lanes", program(nests), **alone("rows-in-lanes", "unroll-sum"))

    def test_not_in_a_small_region(self):
        assert_refuses("rows-in-lanes", "(hot x)", program(ROW_SUMS, "0..32", "0..32"), **self.ALONE)

    def test_not_under_the_default_target(self):
        assert_refuses("rows-in-lanes", "(= w (sum-lanes x))", program(ROW_SUMS), instead="(= w 8)")

    def test_not_sums_that_may_be_reordered(self):
        sums = program(ROW_SUMS, flags=True)
        assert_refuses("rows-in-lanes", "(= w (sum-lanes x))", sums, instead="(= w 8)", **self.ALONE)

    def test_not_the_loop_of_the_sum(self):
        assert_refuses("rows-in-lanes", "(>= (height x) 1)", program(SUM), **self.ALONE)

    def test_not_far_from_the_innermost_loop(self):
        nests = "affine.for j in 0..n, i in 0..4, k in 0..4, l in 0..n: y[j] += x[j, l] * z[i, k]"
        assert_refuses("rows-in-lanes", "(<= (height x) 2)", kernel(nests, runs=["9"]), **self.ALONE)

    def test_not_rows_of_different_lengths(self):
        assert_refuses("rows-in-lanes", "(uniform x)", program(ROW_SUMS, "0..n", "0..i"), **self.ALONE)

    def test_not_one_sum_over_all_rows(self):
        total = program("affine.for i in 0..n, j in 0..n: y[0] += x[i, j]")
        assert_refuses("rows-in-lanes", "(sinkable x)", total, **self.ALONE)

    def test_not_too_few_rows(self):
        sums = program(ROW_SUMS, "0..7", "0..n")
        assert_refuses("rows-in-lanes", "(>= (expected-trips x) w)", sums, **self.ALONE)

    def test_not_a_loop_with_an_attribute(self):
        assert_refuses(
            "rows-in-lanes", '(allows x "tile")', program(ROW_SUMS, "0..n {tag}", "0..n"), **self.ALONE
        )


class TestUnrollSum:
    ALONE = alone("rows-in-lanes", "unroll-sum")

    def test_four_columns_are_loaded_as_a_block(self):
        text, _ = assert_fires("unroll-sum", program(ROW_SUMS, "0..64", "0..96"), **self.ALONE)
        assert len(re.findall(r"vector_load %x.*vector<4xf32>", text)) == 8 and "from_elements" not in text

    def test_not_in_a_small_region(self):
        assert_refuses("unroll-sum", "(hot x)", program(ROW_SUMS, "0..32", "0..32"), **self.ALONE)

    def test_not_under_the_default_target(self):
        assert_refuses("unroll-sum", "(= w (sum-lanes x))", program(ROW_SUMS))

    def test_not_an_outer_loop(self):
        nests = "affine.for k in 0..n, i in 0..n, j in 0..7, l in 0..7: y[k, i] += x[k, i, j, l]"
        assert_refuses("unroll-sum", "(= (height x) 0)", kernel(nests, runs=["9"]), **self.ALONE)

    def test_not_a_lone_sum(self):
        assert_refuses("unroll-sum", "(nested x)", program(SUM), **self.ALONE)

    def test_not_a_sum_that_may_be_reordered(self):
        assert_refuses("unroll-sum", "(= w (sum-lanes x))", program(ROW_SUMS, flags=True), **self.ALONE)

    def test_not_a_short_sum(self):
        assert_refuses(
            "unroll-sum", "(>= (expected-trips x) 8)", program(ROW_SUMS, "0..n", "0..7"), **self.ALONE
        )

    def test_not_a_loop_with_an_attribute(self):
        assert_refuses(
            "unroll-sum", '(allows x "tile")', program(ROW_SUMS, "0..n", "0..n {tag}"), **self.ALONE
        )


def test_a_wide_total_is_stored_as_the_next_loop_loads_it():
    nests = """
        affine.for i in 0..200:
            affine.for j in 0..32: t[i, j] = 0
            affine.for k in 0..40, j in 0..32: t[i, j] += a[i, k] * b[k, j]
            affine.for j in 0..32: c[i, j] = t[i, j] * 2
    """
    rules = only("vectorize", "register-columns", "contract", "promote-reductions")
    text = optimized(kernel(nests), target="x86-64-v4", disabled_rules=rules).text
    assert "vector<32xf32>" in text and not re.search(r"vector_store.*vector<32xf32>", text)


def test_a_total_over_short_rows_is_vector_code():
    total = program("affine.for i in 0..900, j in 0..32: y[0] += x[i, j]", flags=True)
    assert "vector.reduction" in optimize(total, target="x86-64-v4").text


def test_the_default_target_prints_no_vector_code():
    assert "vector" not in optimize(program(PRODUCT)).text


def exponentials(nests=SQUARES, *ranges, flags=" fastmath<afn>"):
    return re.sub(r"arith\.mulf (%\w+), %\w+", rf"math.exp \1{flags}", program(nests, *ranges))


class TestVectorizePolynomials:
    ALONE = alone("vectorize", "vectorize-polynomials", target="x86-64-v4")

    def test_four_vectors_run_side_by_side(self):
        text, other = assert_fires("vectorize-polynomials", exponentials(), **self.ALONE)
        assert "vector<64xf32>" in text and "vector<64xf32>" not in other

    def test_not_in_a_small_region(self):
        assert_refuses("vectorize-polynomials", "(hot x)", exponentials(SQUARES, "0..256"), **self.ALONE)

    def test_not_under_the_default_target(self):
        assert_unused("vectorize-polynomials", "(= w (tile-width x))", exponentials())

    def test_not_an_outer_loop(self):
        source = exponentials("affine.for i in 0..n, j in 0..64: y[i, j] = x[i, j] * x[i, j]")
        assert_refuses("vectorize-polynomials", "(= (height x) 0)", source, **self.ALONE)

    def test_not_calls_to_a_library(self):
        assert_refuses(
            "vectorize-polynomials", "(>= (polynomials x) 1)", exponentials(flags=""), **self.ALONE
        )

    def test_not_a_recurrence(self):
        source = exponentials("affine.for i in 1..n: y[i] = y[i - 1] * y[i - 1]")
        assert_refuses("vectorize-polynomials", "(vectorizable x)", source, **self.ALONE)

    def test_not_a_short_loop(self):
        source = exponentials("affine.for i in 0..n, j in 0..64: y[i, j] = x[i, j] * x[i, j]")
        assert_refuses("vectorize-polynomials", "(>= (expected-trips x) (* 2 w))", source, **self.ALONE)

    def test_not_a_loop_with_an_attribute(self):
        source = exponentials(SQUARES, "0..n {tag}")
        assert_refuses("vectorize-polynomials", '(allows x "tile")', source, **self.ALONE)
