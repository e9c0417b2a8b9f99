"""The rule of vector.egg for loops that call the math library."""

import re

from eggfuse import optimize
from support.rules import assert_fires, assert_refuses
from support.vector_rules import alone, program

TWO_CALLS = "affine.for i in {}: y[i] = sqrt(sqrt(x[i]) * 2)"
IN_ROWS = "affine.for i in 0..n, j in 0..40: y[i, j] = sqrt(sqrt(x[i, j]) * 2)"
ALONE = alone("vectorize", "vectorize-calls", target="x86-64-v4")


def calls(nests, *ranges):
    return program(nests, *ranges).replace("math.sqrt", "math.log", 1).replace("math.sqrt", "math.exp")


def test_pieces_that_the_library_takes_run_in_turn():
    text, _ = assert_fires("vectorize-calls", calls(TWO_CALLS), **ALONE)
    assert re.findall(r"math.(\w+) .*vector<8xf32>", text)[:8] == ["log"] * 4 + ["exp"] * 4


def test_a_call_that_all_lanes_share_does_not_narrow_them():
    source = calls("affine.for i in 0..n, j in 0..n: y[i, j] = x[i, j] * sqrt(z[i])")
    assert "vector<16xf32>" in optimize(source, **ALONE).text


def test_not_in_a_small_region():
    assert_refuses("vectorize-calls", "(hot x)", calls(TWO_CALLS, "0..256"), **ALONE)


def test_not_under_the_default_target():
    assert_refuses("vectorize-calls", "(= w (lanes x))", calls(TWO_CALLS), instead="(= w 8)")


def test_not_an_outer_loop():
    assert_refuses("vectorize-calls", "(= (height x) 0)", calls(IN_ROWS), **ALONE)


def test_not_a_single_call():
    source = calls("affine.for i in {}: y[i] = sqrt(x[i])")
    assert_refuses("vectorize-calls", "(>= (library-calls x) 2)", source, **ALONE)


def test_not_a_recurrence():
    source = calls("affine.for i in 1..n: y[i] = sqrt(sqrt(y[i - 1]))")
    assert_refuses("vectorize-calls", "(vectorizable x)", source, **ALONE)


def test_not_a_short_loop():
    assert_refuses("vectorize-calls", "(>= (expected-trips x) (* 8 w))", calls(IN_ROWS), **ALONE)


def test_not_a_loop_with_an_attribute():
    assert_refuses("vectorize-calls", '(allows x "tile")', calls(TWO_CALLS, "0..n {tag}"), **ALONE)
