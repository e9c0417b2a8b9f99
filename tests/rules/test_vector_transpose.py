import re

from support.programs import kernel
from support.rules import assert_fires, assert_refuses, assert_unused, only

ALONE = {"target": "x86-64-v3", "disabled_rules": only("vectorize", "register-transpose")}


def transposition(rows="0..n", columns="0..n", term=""):
    nest = f"affine.for i in {rows}:\n  affine.for j in {columns}: y[i, j] = x[j, i]{term}"
    return kernel(nest, runs=["35", "3", "0"])


class TestRegisterTranspose:
    def test_blocks_are_turned_in_registers(self):
        text, _ = assert_fires("register-transpose", transposition("0..64", "0..72"), **ALONE)
        assert "vector.shuffle" in text
        assert not re.search(r"affine\.(load|store)", text)

    def test_not_in_a_small_region(self):
        assert_refuses("register-transpose", "(hot x)", transposition("0..16", "0..16"), **ALONE)

    def test_not_under_the_default_target(self):
        assert_refuses("register-transpose", "(= w (lanes x))", transposition(), instead="(= w 8)")

    def test_not_around_two_long_loops(self):
        nests = """affine.for i in 0..n:
            affine.for j in 0..n: y[i, j] = x[j, i]
            affine.for j in 0..n, k in 1..n: z[i, j, k] = z[i, j, k - 1]"""
        assert_refuses("register-transpose", "(= (height x) 1)", kernel(nests), **ALONE)

    def test_not_without_a_loop_inside(self):
        assert_unused(
            "register-transpose", "(child x y)", kernel("affine.for i in 0..n: y[i] = x[i]"), **ALONE
        )

    def test_not_around_loops_that_are_unrolled_too(self):
        nest = "affine.for i in 0..n, j in 0..n, k in 0..3: y[k, i, j] = x[k, j, i]"
        assert_refuses("register-transpose", "(innermost y)", kernel(nest), **ALONE)

    def test_not_a_plain_copy(self):
        assert_refuses(
            "register-transpose",
            "(transposes x)",
            kernel("affine.for i in 0..n, j in 0..n: y[i, j] = x[i, j]"),
            **ALONE,
        )

    def test_not_rows_that_wait_for_each_other(self):
        assert_refuses(
            "register-transpose", "(independent x)", transposition("1..n", term=" + y[i - 1, j]"), **ALONE
        )

    def test_not_rows_of_different_lengths(self):
        assert_refuses("register-transpose", "(uniform x)", transposition(columns="0..i"), **ALONE)

    def test_only_a_listed_number_of_rows(self):
        assert_refuses(
            "register-transpose", "(transposed-rows f)", transposition("0..3"), instead="(= f 3)", **ALONE
        )

    def test_not_more_rows_than_there_are(self):
        assert_refuses("register-transpose", "(>= (expected-trips x) f)", transposition("0..3"), **ALONE)

    def test_not_a_loop_with_an_attribute(self):
        assert_refuses("register-transpose", '(allows x "tile")', transposition("0..n {tag}"), **ALONE)
