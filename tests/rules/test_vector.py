import re

import pytest

from eggfuse import InputError, optimize
from support.programs import kernel, optimized
from support.rules import assert_fires, assert_refuses, assert_unused, only, rule_file

SQUARES = "affine.for i in {}: y[i] = x[i] * x[i]"
SUM = "affine.for i in {}: y[0] += x[i]"
ROW_SUMS = "affine.for i in {}:\n  affine.for j in {}: y[i] += x[i, j]"
COLUMN_SUMS = "affine.for j in {}:\n  affine.for i in {}: y[j] += x[i, j]"
PRODUCT = "affine.for i in {}:\n  affine.for k in {}:\n    affine.for j in {}: c[i, j] += a[i, k] * b[k, j]"


def program(nests, *ranges, flags=False):
    text = kernel(nests.format(*ranges or ["0..n"] * 3), runs=["35", "3", "0"])
    return re.sub(r"(arith\.addf .*) : f32", r"\1 fastmath<reassoc> : f32", text) if flags else text


def alone(*rules, target="x86-64-v3"):
    return {"target": target, "disabled_rules": only(*rules, "promote-reductions")}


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


class TestRegisterColumns:
    ALONE = alone("register-columns")
    SUMS = "affine.for k in {}:\n  affine.for j in {}: y[j] += x[k, j]"

    def test_totals_stay_in_registers_while_the_reduction_runs(self):
        text, _ = assert_fires("register-columns", program(self.SUMS, "0..128", "0..32"), **self.ALONE)
        assert re.search(r"for %k .* iter_args.*-> \(vector<16xf32>\)", text)

    def test_not_in_a_small_region(self):
        assert_refuses("register-columns", "(hot x)", program(self.SUMS, "0..32", "0..32"), **self.ALONE)

    def test_not_under_the_default_target(self):
        assert_refuses("register-columns", "(= w (tile-width x))", program(self.SUMS), instead="(= w 8)")

    def test_only_as_wide_as_the_registers_allow(self):
        sums = program(self.SUMS, "0..64", "0..128")
        assert "vector<64xf32>" in optimized(sums, **{**self.ALONE, "target": "x86-64-v4"}).text
        assert "vector<64xf32>" not in optimized(sums, **self.ALONE).text

    def test_not_across_an_outer_loop(self):
        nests = "affine.for k in 0..n, j in 0..n, l in 1..n: y[j, l] += y[j, l - 1]"
        assert_refuses("register-columns", "(= (height y) 0)", program(nests), **self.ALONE)

    def test_not_without_totals(self):
        nests = "affine.for k in 0..n, j in 0..n: y[k, j] = x[k, j]"
        assert_refuses(
            "register-columns", "(accumulates x y)", program(nests), instead="(child x y)", **self.ALONE
        )

    def test_not_across_the_reduction_itself(self):
        total = program("affine.for k in 0..n, j in 0..n: y[0] += x[k, j]", flags=True)
        assert_refuses("register-columns", "(independent y)", total, **self.ALONE)

    def test_not_around_an_op_without_lanes(self):
        paired = r"%z = complex.create %v0, %v1 : complex<f32>\n\1 = complex.abs %z : complex<f32>"
        sums = re.sub(r"(%v\d+) = arith.addf .*", paired, program(self.SUMS))
        assert_refuses("register-columns", "(vectorizable y)", sums, **self.ALONE)

    def test_not_very_few_columns(self):
        sums = program(self.SUMS, "0..n", "0..3")
        assert_refuses("register-columns", "(>= (expected-trips y) 4)", sums, **self.ALONE)

    def test_not_a_loop_with_an_attribute(self):
        sums = program(self.SUMS, "0..n", "0..n {tag}")
        assert_refuses("register-columns", '(allows y "tile")', sums, **self.ALONE)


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


class TestRegisterRows:
    ALONE = alone("register-rows", "register-columns")

    @pytest.mark.parametrize(("target", "lanes"), [("x86-64-v3", 16), ("x86-64-v4", 64)])
    def test_a_product_gets_a_tile_that_fills_the_registers(self, target, lanes):
        product = program(PRODUCT, "0..12", "0..16", "0..64")
        text, _ = assert_fires("register-rows", product, **{**self.ALONE, "target": target})
        assert re.search(rf"-> \((vector<{lanes}xf32>,? ?){{6}}\)", text)

    def test_not_in_a_small_region(self):
        assert_refuses("register-rows", "(hot x)", program(PRODUCT, "0..8", "0..16", "0..16"), **self.ALONE)

    def test_not_under_the_default_target(self):
        assert_refuses("register-rows", "(= w (lanes x))", program(PRODUCT))

    def test_not_rows_that_share_nothing(self):
        assert_refuses("register-rows", "(shares-operand x)", program(COLUMN_SUMS), **self.ALONE)

    def test_not_rows_that_add_to_the_same_totals(self):
        nests = """
            affine.for i in 0..n:
                affine.for k in 0..n: z[i] += a[i, k] * b[k]
                affine.for k in 0..n: y[k] += a[i, k]
        """
        assert_refuses("register-rows", "(independent x)", program(nests), **self.ALONE)

    def test_not_rows_of_different_lengths(self):
        assert_refuses("register-rows", "(uniform x)", program(PRODUCT, "0..n", "0..i", "0..n"), **self.ALONE)

    def test_not_past_a_loop_with_an_attribute(self):
        product = program(PRODUCT, "0..n", "0..n {tag}", "0..n")
        assert_refuses("register-rows", "(sinkable x)", product, **self.ALONE)

    def test_only_a_listed_number_of_rows(self):
        product = program(PRODUCT, "0..3", "0..n", "0..n")
        assert_refuses("register-rows", "(tile-rows f)", product, instead="(= f 3)", **self.ALONE)

    def test_not_more_rows_than_there_are(self):
        product = program(PRODUCT, "0..3", "0..n", "0..n")
        assert_refuses("register-rows", "(>= (expected-trips x) f)", product, **self.ALONE)

    def test_not_a_loop_with_an_attribute(self):
        product = program(PRODUCT, "0..n {tag}", "0..n", "0..n")
        assert_refuses("register-rows", '(allows x "tile")', product, **self.ALONE)


def test_the_default_target_prints_no_vector_code():
    assert "vector" not in optimize(program(PRODUCT)).text


class TestSkewSteps:
    ALONE = alone("skew-steps", "shift", "fuse-producer")
    STEPS = """
        affine.for t in 0..m{tag}:
            affine.for i in 1..{rows} - 1:
                affine.for j in 0..{rows}: b[i, j] = a[i - 1, j] + a[i + 1, j]
            affine.for i in 1..{rows} - 1:
                affine.for j in 0..{rows}: a[i, j] = b[i - 1, j] - b[i + 1, j]{more}
    """

    def steps(self, rows="n", tag="", more=""):
        runs = [f"9,{steps}" for steps in (0, 1, 4, 7, 9)] + ["2,5"]
        return kernel(self.STEPS.format(rows=rows, tag=tag, more=more), runs=runs)

    def test_steps_in_place_share_a_sweep(self):
        text, _ = assert_fires("skew-steps", self.steps(), **self.ALONE)
        assert re.search(r"affine.for %t = .* step 4", text)

    def test_not_for_threads_or_an_unnamed_machine(self):
        for other in ({"threads": 2}, {"target": None}):
            assert_refuses("skew-steps", "(one-cpu-thread x)", self.steps(), **self.ALONE | other)

    def test_not_steps_over_a_vector(self):
        line = "affine.for t in 0..m:\n  affine.for i in 1..4000000: a[i] = a[i - 1] + a[i + 1]"
        program = kernel(line, runs=["0,0"], a="4000001xf32")
        assert_refuses("skew-steps", "(>= (height x) 2)", program, **self.ALONE)

    def test_not_grids_that_stay_in_cache(self):
        assert_refuses("skew-steps", "(>= (bytes x) 8388608)", self.steps(rows="9"), **self.ALONE)

    def test_not_steps_of_several_sweeps(self):
        more = "\n            affine.for i in 0..n: y[i] = a[n - 2, i]"
        assert_refuses("skew-steps", "(perfect x)", self.steps(more=more), **self.ALONE)

    def test_only_the_outermost_loop_of_a_step(self):
        nest = (
            "affine.for t in 0..m:\n  affine.for i in 0..n:\n    affine.for j in 1..n: a[i, j - 1] += a[i, j]"
        )
        program = kernel(nest, runs=["5,5"])
        assert_refuses("skew-steps", "(child x y)", program, instead="(encloses x y)", **self.ALONE)
        assert_refuses("skew-steps", "(> f 0)", program, **self.ALONE)

    def test_not_steps_that_need_rows_from_far_ahead(self):
        nest = (
            "affine.for t in 0..m:\n  affine.for i in 0..n:\n    affine.for j in 0..n: a[i, j] += a[n - 1, j]"
        )
        program = kernel(nest, runs=["5,5"])
        assert_refuses("skew-steps", "(skew x y f)", program, instead="(= f 1)", **self.ALONE)

    def test_not_a_loop_with_an_attribute(self):
        assert_refuses("skew-steps", '(allows x "tile")', self.steps(tag=" {tag}"), **self.ALONE)


class TestPrefetchStreams:
    ALONE = alone("vectorize", "prefetch-streams")
    BLUR = "affine.for i in 0..n, j in 0..n: y[i, j] = x[i, j] + x[i + 1, j] + x[i + 1, j + 1]"

    def test_the_leading_row_of_each_array_is_asked_for_within_its_bounds(self):
        text, _ = assert_fires("prefetch-streams", program(self.BLUR), **self.ALONE)
        fetched = re.findall(r"memref.prefetch (%\w+)\[(%\w+),", text)
        assert sorted(array for array, _ in fetched) == ["%x", "%y"]
        assert all(f"{row} = arith.minsi" in text for _, row in fetched)

    def test_a_saved_schedule_keeps_it(self):
        result = optimize(program(self.BLUR), target="x86-64-v3", save_schedule=True)
        assert '(Prefetch "%x" 8192)' in result.schedule
        replayed = optimize(program(self.BLUR), target="x86-64-v3", rules=[rule_file(result.schedule)])
        assert replayed.text == result.text

    def test_a_distance_has_to_be_positive(self):
        rule = rule_file("(rule ((= s (Stored b))) ((require s (Prefetch b -64))))")
        with pytest.raises(InputError, match="has to be between 1 and"):
            optimize(program(self.BLUR), target="x86-64-v3", rules=[rule])

    def test_not_an_array_that_fits_a_cache(self):
        small = program("affine.for i in 0..80, j in 0..400: y[i, j] = x[i, j] * 2")
        assert_refuses("prefetch-streams", "(>= (streamed-bytes b) 4194304)", small, **self.ALONE)

    @staticmethod
    def streams(count):
        terms = " + ".join(f"x{k}[i, j]" for k in range(count - 1))
        return program(f"affine.for i in 0..n, j in 0..n: y[i, j] = {terms}")

    def test_many_streams_look_less_far(self):
        schedule = optimize(self.streams(6), target="x86-64-v3", save_schedule=True).schedule
        assert set(re.findall(r'Prefetch "%\w+" (\d+)', schedule)) == {"1024"}

    def test_not_among_more_streams_than_the_table_has(self):
        source, blind = self.streams(13), "(= d 64) (= least 1) (= most 99)"
        assert_refuses("prefetch-streams", "(<= (streams b) most)", source, **self.ALONE)
        assert_refuses("prefetch-streams", "(look-ahead d least most)", source, instead=blind, **self.ALONE)

    def test_not_by_the_row_for_more_streams(self):
        table = rule_file("(look-ahead 64 20 30)")
        assert_refuses(
            "prefetch-streams", "(>= (streams b) least)", self.streams(13), rules=[table], **self.ALONE
        )

    def test_not_one_long_vector(self):
        assert_refuses("prefetch-streams", "(>= (nest-depth b) 2)", program(SQUARES), **self.ALONE)


class TestRegisterStencil:
    ALONE = alone("vectorize", "register-stencil")
    BLUR = "affine.for i in {}, j in {}: y[i, j] = x[i, j] + x[i + 1, j] + x[i + 2, j] + x[i + 3, j]"

    def test_rows_share_their_loads(self):
        text, other = assert_fires("register-stencil", program(self.BLUR), **self.ALONE)
        assert re.search(r"affine.for %i\w* = .* step [248]", text)
        assert not re.search(r"affine.for %i\w* = .* step", other)

    def test_rows_share_what_they_recompute(self):
        nests = """affine.for i in 0..34, j in 0..256: t[i, j] = x[i, j] * x[i, j + 1] + x[i, j + 2]
affine.for i in 0..32, j in 0..256: y[i, j] = t[i, j] + t[i + 1, j] + t[i + 2, j]"""
        text, report = optimized(program(nests), target="x86-64-v4")
        assert "register-stencil" in report.rules and "memref.alloc" not in text

    def test_not_in_a_small_region(self):
        assert_refuses("register-stencil", "(hot x)", program(self.BLUR, "0..16", "0..16"), **self.ALONE)

    def test_not_under_the_default_target(self):
        assert_refuses("register-stencil", "(= w (lanes x))", program(self.BLUR), instead="(= w 8)")

    def test_not_an_innermost_loop(self):
        nests = "affine.for i in 0..n: y[i] = x[i] + x[i + 1]"
        assert_refuses("register-stencil", "(= (height x) 1)", program(nests), **self.ALONE)

    def test_not_rows_that_share_nothing(self):
        nests = "affine.for i in 0..n, j in 0..n: y[i, j] = x[i, j] + x[i, j + 1]"
        assert_refuses("register-stencil", "(shares-rows x)", program(nests), **self.ALONE)

    def test_not_rows_that_wait_for_each_other(self):
        nests = "affine.for i in 1..n, j in 0..n: y[i, j] = y[i - 1, j + 1] + x[i, j] + x[i + 1, j]"
        assert_refuses("register-stencil", "(independent x)", program(nests), **self.ALONE)

    def test_not_rows_of_different_lengths(self):
        source = program(self.BLUR, "0..n", "0..i")
        assert_refuses("register-stencil", "(uniform x)", source, **self.ALONE)

    def test_not_by_a_factor_outside_the_table(self):
        source = program(self.BLUR, "0..7", "0..n")
        assert_refuses("register-stencil", "(stencil-rows f)", source, instead="(= f 1)", **self.ALONE)

    def test_not_few_rows(self):
        source = program(self.BLUR, "0..7", "0..n")
        assert_refuses("register-stencil", "(>= (expected-trips x) (* 4 f))", source, **self.ALONE)

    def test_not_many_arrays(self):
        terms = " + ".join(f"x{k}[i, j] + x{k}[i + 1, j]" for k in range(12))
        source = program(f"affine.for i in 0..n, j in 0..n: y[i, j] = {terms}")
        assert_refuses("register-stencil", "(<= (* f (arrays x)) 24)", source, **self.ALONE)

    def test_not_a_loop_with_an_attribute(self):
        nests = "affine.for i in 0..n {{tag}}:\n  affine.for j in 0..n: y[i, j] = x[i, j] + x[i + 1, j]"
        assert_refuses("register-stencil", '(allows x "tile")', program(nests), **self.ALONE)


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
