import pytest

from eggfuse import Source
from support.programs import PARALLEL_KINDS, enclosing, kernel, loops, optimized
from support.rules import DISCOUNT, assert_fires, assert_protects, assert_refuses, only, rule_file


def nest(outer, inner, body="y[i, j] = x[i, j] * 2", **types):
    return kernel(
        f"""
        {outer}:
            {inner}: {body}
    """,
        **types,
    )


class TestMergeParallel:
    @pytest.mark.parametrize("kind", PARALLEL_KINDS)
    def test_nested_parallel_loops_become_one(self, kind):
        program = nest(f"{kind} i in 0..4", f"{kind} j in 0..6")
        merged, written = assert_fires("merge-parallel", program)
        assert (loops(merged), written) == ([kind], program)

    def test_not_serial_loops(self):
        assert_protects("merge-parallel", "(parallel k)", nest("scf.for i in 0..4", "scf.for j in 0..6"))

    def test_not_loops_of_two_kinds(self):
        assert_refuses("merge-parallel", "(perfect x)", nest("scf.parallel i in 0..4", "scf.for j in 0..6"))

    def test_not_if_the_inner_bounds_use_the_outer_index(self):
        program = nest("scf.parallel i in 0..4", "scf.parallel j in 0..i")
        assert_refuses("merge-parallel", "(rectangular x)", program)

    def test_not_a_loop_with_an_attribute(self):
        program = nest("scf.parallel i in 0..4", "scf.parallel j in 0..6 {tag}")
        assert_protects("merge-parallel", "(attributes-merge x)", program)


def around_a_nest(end):
    return kernel(f"""
        affine.for i in 0..8: a[i] = x[i] * 2
        affine.for i in 0..8: b[i] = a[i] + 1
        affine.for i in 0..{end}: c[i] = b[7 - i]
        affine.for i in 0..8: y[i] = c[0] * 2
        affine.for i in 0..8: z[i] = y[i] + 1
    """)


class TestUnwrapUnitLoops:
    ALONE = only("fuse-producer", "unwrap-unit-loops")

    def test_a_nest_that_runs_once_loses_its_loops(self):
        unwrapped, kept = assert_fires("unwrap-unit-loops", around_a_nest(1), disabled_rules=self.ALONE)
        assert (len(loops(unwrapped)), len(loops(kept))) == (2, 3)

    def test_not_a_nest_that_runs_twice(self):
        assert_refuses("unwrap-unit-loops", "(has-unit-nests r)", around_a_nest(2), disabled_rules=self.ALONE)


def copy(size, layout):
    nests = "memref.copy %x, %y : type(x) to type(y)"
    return kernel(nests, x=f"{size}x{size}xf32{layout}", y=f"{size}x{size}xf32")


class TestExpandCopy:
    def test_a_large_strided_copy_becomes_loops(self):
        program = copy(64, ", strided<[100, 1]>")
        expanded, written = assert_fires("expand-copy", program)
        assert (loops(expanded), written) == (["scf.for"] * 2, program)
        assert "memref.copy" not in expanded

    def test_not_a_small_one(self):
        assert_refuses("expand-copy", "(hot x)", copy(4, ", strided<[100, 1]>"))

    def test_not_a_contiguous_one(self):
        assert_refuses("expand-copy", "(strided x)", copy(64, ""))


def taps(outer="0..n", inner="0..3"):
    return nest(f"affine.for i in {outer}", f"affine.for j in {inner}", "y[i] += x[i + j] * k[j]")


class TestUnroll:
    ALONE = only("unroll")

    def test_filter_taps_become_straight_line_code(self):
        unrolled, written = assert_fires("unroll", taps(), rules=[DISCOUNT], disabled_rules=self.ALONE)
        assert (loops(unrolled), written) == (["affine.for"], taps())
        assert unrolled.count("arith.mulf") == 3

    def test_not_in_a_small_region(self):
        assert_refuses("unroll", "(hot x)", taps(outer="0..20"), disabled_rules=self.ALONE)

    def test_not_an_outermost_loop(self):
        program = kernel("""
            affine.for i in 0..3: a[i] = 0
            affine.for i in 0..n: y[i] = x[i] * 2
        """)
        assert_refuses("unroll", "(nested x)", program, disabled_rules=self.ALONE)

    def test_not_around_a_long_loop(self):
        program = kernel("affine.for i in 0..n, c in 0..2, j in 0..12: y[i, j] += x[c, j]")
        assert_refuses("unroll", "(= (height x) 0)", program, disabled_rules=self.ALONE)

    def test_not_into_too_much_code(self):
        # The attribute keeps the rule from matching the inner loop on its own.
        program = nest("affine.for i in 0..n, c in 0..5", "affine.for j in 0..7 {tag}", "y[i] += x[c, j]")
        assert_refuses("unroll", "(<= (copies x) 32)", program, disabled_rules=self.ALONE)

    def test_not_a_long_loop(self):
        assert_refuses("unroll", "(<= (trips x) 8)", taps(inner="0..9"), disabled_rules=self.ALONE)

    def test_not_a_loop_with_an_attribute(self):
        assert_protects("unroll", '(allows x "unroll")', taps(inner="0..3 {tag}"), disabled_rules=self.ALONE)


def upsampling(header="0..n", factor=2):
    return kernel(f"affine.for i in {header}: y[i] = x[i // {factor}] * 2")


class TestUnrollPeriod:
    ALONE = only("unroll-period")

    def test_an_upsampling_loop_does_a_whole_period_at_a_time(self):
        unrolled, written = assert_fires("unroll-period", upsampling(), disabled_rules=self.ALONE)
        assert unrolled.count("affine.store") >= 2
        assert written == upsampling()

    def test_not_in_a_small_region(self):
        assert_refuses("unroll-period", "(hot x)", upsampling("0..20"), disabled_rules=self.ALONE)

    def test_not_an_outer_loop(self):
        program = kernel("affine.for i in 0..n, j in 0..n: y[i, j] = x[i // 2, j]")
        assert_refuses("unroll-period", "(= (height x) 0)", program, disabled_rules=self.ALONE)

    def test_not_from_an_unknown_start(self):
        assert_refuses("unroll-period", "(uniform x)", upsampling("m..n"), disabled_rules=self.ALONE)

    def test_not_without_a_division(self):
        program = kernel("affine.for i in 0..n: y[i] = x[i] * 2")
        assert_refuses(
            "unroll-period", "(= p (period x))", program, instead="(= p 2)", disabled_rules=self.ALONE
        )

    def test_not_for_a_long_period(self):
        assert_refuses("unroll-period", "(<= p 8)", upsampling(factor=9), disabled_rules=self.ALONE)

    def test_not_against_a_dependence_in_a_short_inner_loop(self):
        program = kernel("affine.for i in 1..n, j in 0..3: y[i, j] = y[i - 1, j + 1] + x[i // 2]")
        assert_refuses("unroll-period", "(sinkable x)", program, disabled_rules=self.ALONE)

    def test_not_a_loop_with_an_attribute(self):
        assert_protects(
            "unroll-period", '(allows x "tile")', upsampling("0..n {tag}"), disabled_rules=self.ALONE
        )


def unequal(end="n", attributes=""):
    return kernel(f"""
        affine.for i in 0..{end}: t[i] = x[i] / 3
        affine.for i in 1..{end}{attributes}: y[i] = t[i] / x[i]
        affine.for i in 2..{end} - 1{attributes}: z[i] = t[i] / y[i]
    """)


class TestPeel:
    ALONE = only("fuse-producer", "contract", "forward-stores", "peel")

    def test_the_main_part_of_a_fused_loop_has_no_guard(self):
        peeled, _ = assert_fires("peel", unequal(), disabled_rules=self.ALONE)
        [main] = [loop for loop in peeled.split("affine.for")[1:] if "%z[" in loop]
        assert main.count("arith.divf") == 3
        assert ".if" not in main

    def test_not_in_a_small_region(self):
        assert_refuses("peel", "(hot x)", unequal(end=20), disabled_rules=self.ALONE)

    def test_not_an_outer_loop(self):
        program = kernel("""
            affine.for i in 0..n, j in 0..n: t[i, j] = x[i, j] * 2
            affine.for i in 1..n, j in 0..n: y[i, j] = t[i, j] + x[i, j]
        """)
        assert_refuses("peel", "(= (height x) 0)", program, disabled_rules=self.ALONE)

    def test_not_without_guards(self):
        program = kernel("affine.for i in 0..n: y[i] = x[i] * 2")
        assert_refuses("peel", "(guarded x)", program, disabled_rules=self.ALONE)

    def test_not_a_loop_whose_attribute_may_be_shifted_but_not_tiled(self):
        policy = rule_file('(attribute "tag" (fuse keep) (shift keep))')
        program = unequal(attributes=" {tag}")
        assert_protects("peel", '(allows x "tile")', program, rules=[policy], disabled_rules=self.ALONE)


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


class TestSerializeNested:
    @staticmethod
    def rows(kind="scf.parallel"):
        """Its two nests can share only their outer loop."""
        return kernel(f"""
            {kind} i in 0..n, j in 0..64: y[i, j] = x[i, j] * 2
            {kind} i in 0..n, j in 0..64: z[i, j] = y[i, 63 - j] + y[i, j]
        """)

    @pytest.mark.parametrize("kind", PARALLEL_KINDS)
    def test_dimensions_that_cannot_stay_in_one_op_run_in_order(self, kind):
        serial, nested = assert_fires("serialize-nested", self.rows(kind))
        inner = "affine.for" if kind.startswith("affine") else "scf.for"
        assert (loops(serial), loops(nested)) == ([kind, inner, inner], [kind] * 3)

    def test_strips_nest_no_deeper_than_the_input(self):
        program = nest("scf.parallel i in 0..6", "scf.parallel j in 0..6, k in 0..5", "y[i, j, k] = 1")
        lanes = rule_file("(rule ((= n (Built k x))) ((prefer n (Vectorize x 4))))")
        text = optimized(program, rules=[lanes]).text
        assert max(around.count("scf.parallel") for around in enclosing(text, "store")) == 2

    def test_a_loop_stays_serial_around_a_parallel_one_that_is_copied_as_it_is(self):
        program = kernel("""
            scf.for i in 0..64:
                %row = memref.alloc() : memref<512xf32>
                scf.parallel j in 0..512: y[i, j] = sqrt(x[i, j])
                memref.dealloc %row : memref<512xf32>
            scf.parallel i in 0..64: z[i] = y[i, 0]
        """)
        text = optimized(program, maximal=True).text
        assert max(around.count("scf.parallel") for around in enclosing(text, "store")) == 1

    def test_not_what_the_input_nested(self):
        program = kernel("""
            scf.parallel i in 0..4:
                z[i] = 1
                scf.parallel j in 0..6: y[i, j] = x[i, j] * 2
        """)
        assert_refuses("serialize-nested", "(nested-parallel x)", program)

    def test_not_a_loop_with_an_attribute(self):
        program = kernel("""
            scf.for i in 0..n:
                scf.parallel j in 0..64 {tag}: y[i, j] = x[i, j] * 2
        """)
        anyway = rule_file('(rule ((= n (Built k x)) (outermost x)) ((prefer n (Mark "parallel" x))))')
        assert_refuses("serialize-nested", "(any-kind x)", program, rules=[anyway])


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
