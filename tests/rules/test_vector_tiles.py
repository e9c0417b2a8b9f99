"""The rules of vector.egg that make register tiles, skew time steps or prefetch."""

import re

import pytest

from eggfuse import InputError, optimize
from support.programs import kernel, optimized
from support.rules import assert_fires, assert_refuses, rule_file
from support.vector_rules import COLUMN_SUMS, PRODUCT, SQUARES, alone, program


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
        text, _ = assert_fires("prefetch-streams", program(self.BLUR), **self.ALONE | {"target": "x86-64-v4"})
        fetched = re.findall(r"memref.prefetch (%\w+)\[(%\w+),", text)
        assert sorted(array for array, _ in fetched) == ["%x", "%y"]
        assert all(f"{row} = arith.minsi" in text for _, row in fetched)

    def test_a_saved_schedule_keeps_it(self):
        result = optimize(program(self.BLUR), target="x86-64-v3", save_schedule=True)
        assert '(Prefetch "%x" 640)' in result.schedule
        replayed = optimize(program(self.BLUR), target="x86-64-v3", rules=[rule_file(result.schedule)])
        assert replayed.text == result.text

    def test_an_ordered_sum_asks_for_the_rows_of_the_loop_beside_it(self):
        source = program("""affine.for i in 0..1100:
  affine.for j in 0..1024: y[i, j] = x[i, j] / 3
  affine.for j in 0..1024: total[0] += y[i, j]""")
        text = optimize(source, **self.ALONE).text
        assert re.search(r"to 1024 iter_args[^}]*memref.prefetch %x", text)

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
        schedule = optimize(self.streams(6), target="x86-64-v4", save_schedule=True).schedule
        assert set(re.findall(r'Prefetch "%\w+" (\d+)', schedule)) == {"1024"}

    def test_the_machine_limits_the_distance(self):
        schedule = optimize(self.streams(2), target="x86-64-v3", save_schedule=True).schedule
        assert set(re.findall(r'Prefetch "%\w+" (\d+)', schedule)) == {"640"}

    def test_not_on_a_machine_that_looks_less_than_a_line_ahead(self, tmp_path):
        machine = tmp_path / "machine.toml"
        machine.write_text('base = "x86-64-v3"\nprefetch_bytes = 1\n')
        settings = self.ALONE | {"target": machine, "instead": "(= p 64)"}
        assert_refuses("prefetch-streams", "(= p (prefetch-bytes b))", self.streams(2), **settings)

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
        settings = self.ALONE | {"target": "x86-64-v4"}
        text, other = assert_fires("register-stencil", program(self.BLUR), **settings)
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
        blind = "(= f 1) (= r 0)"
        assert_refuses("register-stencil", "(stencil-rows f r)", source, instead=blind, **self.ALONE)

    def test_not_with_few_registers(self, tmp_path):
        machine = tmp_path / "machine.toml"
        machine.write_text('base = "x86-64-v3"\nregisters = 7\n')
        settings = self.ALONE | {"target": machine}
        assert_refuses("register-stencil", "(>= (registers x) r)", program(self.BLUR), **settings)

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
