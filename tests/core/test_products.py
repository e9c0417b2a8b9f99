"""What the search makes of products and their neighbours under a named machine."""

import re

import pytest

from eggfuse import optimize
from support.programs import kernel


def vector_code(nests, target="x86-64-v4", **settings):
    """These are too large to interpret, and are only proved."""
    result = optimize(kernel(nests), target=target, fast_math=True, **settings)
    assert not result.report.warnings
    return result.text


def tiles(text):
    """How many vectors each innermost loop that multiplies by a broadcast value carries."""
    loops = re.findall(r"-> \(((?:vector<\w+>,? ?)+)\) \{\n([^{}]*)\}", text)
    return [types.count("vector") for types, body in loops if "broadcast" in body and "mulf" in body]


@pytest.mark.parametrize("channels", [16, 32])
def test_a_narrow_last_dimension_stays_in_the_lanes(channels):
    text = vector_code(f"affine.for i in 0..96, j in 0..96, k in 0..{channels}: y[i, j, k] = exp(x[i, j, k])")
    assert "vector<16xf32>" in text
    assert "from_elements" not in text


def test_a_product_in_a_large_region_keeps_its_tile():
    others = "".join(f"\naffine.for i in 0..9: z{k}[i] = x{k}[i] * 2" for k in range(64))
    nests = """
affine.for i in 0..240, j in 0..64, k in 0..400: c[i, j] += a[i, k] * b[k, j]
affine.for i in 1..240, j in 0..64: y[i, j] = y[i - 1, 63 - j] + c[i, j]"""
    assert min(tiles(vector_code(nests + others))) >= 4


def test_a_power_is_a_library_call_even_where_it_may_be_approximate():
    source = kernel("affine.for i in 0..n: y[i] = x[i] * z[i]").replace("arith.mulf", "math.powf")
    text = optimize(source, target="x86-64-v4", fast_math=True).text
    assert set(re.findall(r"math.powf .*vector<(\d+)", text)) == {"8"}
