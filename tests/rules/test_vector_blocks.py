import re

from support.programs import kernel, optimized
from support.rules import assert_fires, assert_refuses, assert_unused, only

ALONE = {"target": "x86-64-v3", "disabled_rules": only("block-reduction", "promote-reductions")}


def product(steps="0..n", inner="i in 0..7, j in 0..18", total="c[i, j]", runs=("3",)):
    nest = f"affine.for k in {steps}:\n  affine.for {inner}: {total} += a[k, i] * b[k, j]"
    return kernel(nest, runs=runs)


class TestBlockReduction:
    def test_each_tile_takes_a_block_of_steps_in_their_order(self):
        text, _ = assert_fires("block-reduction", product(runs=["131", "0"]), **ALONE)
        assert re.search(r"affine.for %k.* step 128", text)
        assert "vector<16xf32>" in text

    def test_not_under_the_default_target(self):
        assert_refuses("block-reduction", "(= w (tile-width x))", product(), instead="(= w 8)")

    def test_not_a_short_reduction(self):
        assert_refuses("block-reduction", "(>= (expected-trips x) 1024)", product("0..40"), **ALONE)

    def test_not_a_single_loop(self):
        assert_unused("block-reduction", "(child x y)", kernel("affine.for k in 0..n: y[0] += x[k]"), **ALONE)

    def test_not_a_product_with_a_vector(self):
        program = kernel("affine.for k in 0..n, j in 0..18: y[j] += x[k] * b[k, j]")
        assert_unused("block-reduction", "(child y z)", program, **ALONE)

    def test_not_a_loop_that_adds_nothing_up(self):
        assert_refuses("block-reduction", "(accumulates x z)", product(total="c[k, i, j]"), **ALONE)

    def test_not_around_a_further_loop(self):
        program = product(inner="i in 0..4, h in 0..2, j in 0..18", total="c[i, h, j]")
        assert_refuses("block-reduction", "(= (height z) 0)", program, **ALONE)

    def test_only_a_listed_number_of_rows(self):
        program = product(inner="i in 0..3, j in 0..18")
        assert_refuses("block-reduction", "(tile-rows f)", program, instead="(= f 3)", **ALONE)

    def test_not_more_rows_than_there_are(self):
        program = product(inner="i in 0..3, j in 0..18")
        assert_refuses("block-reduction", "(>= (expected-trips y) f)", program, **ALONE)

    def test_a_loop_with_an_attribute_stays(self):
        assert "block-reduction" not in optimized(product("0..n {tag}"), **ALONE).report.rules
