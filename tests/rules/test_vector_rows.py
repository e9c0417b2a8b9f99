"""The rule of vector.egg for short rows that share their math."""

from support.programs import enclosing
from support.rules import assert_fires, assert_refuses
from support.vector_rules import alone, program

SCALED = "affine.for i in {}, j in {}: y[i, j] = x[i, j] / sqrt(z[j])"
ROWS = program(SCALED, "0..n", "0..48")
ALONE = alone("vectorize", "vectorize-row")


def test_a_row_is_one_vector():
    text, without = assert_fires("vectorize-row", ROWS, **ALONE)
    assert {len(around) for around in enclosing(text, "math.sqrt")} <= {0, 1}
    assert {len(around) for around in enclosing(without, "math.sqrt")} == {2}


def test_not_in_a_small_region():
    assert_refuses("vectorize-row", "(hot x)", program(SCALED, "0..9", "0..48"), **ALONE)


def test_not_under_the_default_target():
    assert_refuses("vectorize-row", "(= w (lanes x))", ROWS, instead="(= w 8)")


def test_not_an_outer_loop():
    source = program("affine.for i in 0..n, j in 0..48, k in 0..n: y[i, j] += sqrt(x[k, j])")
    assert_refuses("vectorize-row", "(= (height x) 0)", source, **ALONE)


def test_not_if_each_row_has_its_own_math():
    source = program("affine.for i in 0..n, j in 0..48: y[i, j] = sqrt(x[i, j]) * (z[j] * 2)")
    assert_refuses("vectorize-row", "(repeats-math x)", source, **ALONE)


def test_not_down_a_column():
    source = program("affine.for i in 0..n, j in 0..48: y[j, i] = x[j, i] / sqrt(z[j])")
    assert_refuses("vectorize-row", "(along-rows x)", source, **ALONE)


def test_not_a_row_of_unknown_length():
    assert_refuses("vectorize-row", "(= t (trips x))", program(SCALED), instead="(= t 48)", **ALONE)


def test_not_a_long_row():
    assert_refuses("vectorize-row", "(<= t (* 16 w))", program(SCALED, "0..n", "0..129"), **ALONE)


def test_not_a_recurrence():
    source = program("affine.for i in 0..n, j in 1..48: y[i, j] = y[i, j - 1] / sqrt(z[j])")
    assert_refuses("vectorize-row", "(vectorizable x)", source, **ALONE)


def test_not_a_loop_with_an_attribute():
    source = program("affine.for i in 0..n:\n  affine.for j in 0..48 {{tag}}: y[i, j] = x[i, j] / sqrt(z[j])")
    assert_refuses("vectorize-row", '(allows x "tile")', source, **ALONE)
