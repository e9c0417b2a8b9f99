"""The rules of shape.egg that merge, unroll and peel single loops."""

import pytest

from support.nests import nest
from support.programs import PARALLEL_KINDS, enclosing, kernel, loops, optimized
from support.rules import DISCOUNT, assert_fires, assert_protects, assert_refuses, only, rule_file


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
