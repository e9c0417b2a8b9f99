"""What the search makes of products and their neighbours under a named machine."""

import math
import re

import numpy as np
import pytest

import eggfuse
from eggfuse import optimize
from support.programs import allocations, kernel, optimized
from support.vectors import body, settings, sunk


def vector_code(nests, disabled_rules=(), **types):
    """These are too large to interpret, and are only proved."""
    result = optimize(
        kernel(nests, **types), target="x86-64-v4", fast_math=True, disabled_rules=disabled_rules
    )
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


@pytest.mark.parametrize(
    ("operands", "number", "flags", "expanded"),
    [
        ("%a, %c", 2.2, "afn", True),
        ("%a, %c", -0.3, "afn", True),
        ("%c, %a", 10.0, "afn", True),
        ("%a, %c", 2.2, "reassoc", False),
        ("%a, %c", 3.0, "afn", False),
        ("%a, %c", 16777216.75, "afn", False),
        ("%c, %a", -2.2, "afn", False),
        ("%c, %a", 1.0, "afn", False),
    ],
)
def test_a_power_with_a_logarithm_is_an_exponential(operands, number, flags, expanded):
    """The bases run from minus infinity, through zero, to plus infinity."""
    nest = body(
        "%k = arith.index_cast %i : index to i32",
        "%f = arith.sitofp %k : i32 to f32",
        "%edge = arith.constant 4.0 : f32",
        "%size = math.absf %f : f32",
        "%room = arith.subf %edge, %size : f32",
        "%a = arith.divf %f, %room : f32",
        f"%c = arith.constant {number} : f32",
        f"%r = math.powf {operands} fastmath<{flags}> : f32",
        "affine.store %r, %y[%i + 4] : type(y)",
        over="-4..5",
    )
    text = optimized(kernel(nest, y="9xf32"), **settings(sunk())).text
    assert ("math.powf" not in text) == expanded


@pytest.mark.llvm
def test_the_power_of_a_denormal_is_not_that_of_the_least_normal_number():
    nest = body(
        "%a = affine.load %x[%i] : type(x)",
        "%c = arith.constant -0.3 : f32",
        "%r = math.powf %a, %c fastmath<afn> : f32",
        "affine.store %r, %y[%i] : type(y)",
        over="0..8",
    )
    x, y = np.float32([0, 1e-45, 1e-42, 1e-39, 2e-38, 3, -1e-42, -3e38]), np.zeros(8, np.float32)
    eggfuse.compile(kernel(nest, x="8xf32", y="8xf32"), **settings(sunk(), "require"))(x, y)
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(y, x**-0.3, rtol=1e-4)


def test_a_power_is_a_library_call_even_where_it_may_be_approximate():
    source = kernel("affine.for i in 0..n: y[i] = x[i] * z[i]").replace("arith.mulf", "math.powf")
    text = optimize(source, target="x86-64-v4", fast_math=True).text
    assert set(re.findall(r"math.powf .*vector<(\d+)", text)) == {"8"}


def test_two_products_in_one_loop_share_the_registers():
    nests = """affine.for i in 0..240, k in 0..200, j in 0..64:
        c[i, j] += a[i, k] * b[k, j]
        d[i, j] += a[i, k] * e[k, j]"""
    text = vector_code(nests, disabled_rules=["distribute"])
    assert tiles(text) == [12]
    assert "vector<64" not in text


def test_an_operand_that_is_reshaped_is_still_read_along_its_rows():
    nest = "affine.for i in 0..48, j in 0..192, k in 0..300: c[i, j] += a[i, k] * b[k, j // 3, j % 3]"
    text = vector_code(nest, b="300x64x3xf32")
    assert "from_elements" not in text
    assert set(tiles(text)) <= {4, 6}


def test_a_dear_factor_is_not_worked_out_again_for_each_tile():
    text = vector_code("""
        affine.for i in 0..48, k in 0..300: t[i, k] = exp(x[i, k])
        affine.for i in 0..48, j in 0..4096, k in 0..300: c[i, j] += t[i, k] * b[k, j]
    """)
    assert not re.search(r"math.exp .*: f32", text)


def test_attention_keeps_a_few_rows_of_scores():
    scores = "affine.for h in 0..8, i in 0..512, j in 0..512"
    nests = f"""
        {scores}: t[h, i, j] = 0
        {scores}, d in 0..64: t[h, i, j] += q[h, i, d] * keys[h, d, j]
        {scores}: u[h, i, j] = exp(t[h, i, j])
        affine.for h in 0..8, i in 0..512: v[h, i] = 0
        {scores}: v[h, i] += u[h, i, j]
        {scores}: t1[h, i, j] = u[h, i, j] / v[h, i]
        {scores}, d in 0..64: y[h, i, d] += t1[h, i, j] * rows[h, j, d]
    """
    text = optimize(kernel(nests), target="x86-64-v3", fast_math=True).text
    shapes = [re.findall(r"(\d+)x", found) for found in allocations(text)]
    assert 0 < max(math.prod(map(int, shape)) for shape in shapes) <= 16 * 512


def test_a_short_loop_does_not_cost_a_long_reduction_its_rows():
    nests = [
        "affine.for i in 0..12000, k in 0..100: y[i] += a[i, k] * x[k]",
        *(f"affine.for i in 0..100: z{k}[i] = x[i] * {k}" for k in range(2, 10)),
        "affine.for i in 0..12000: e[i] = exp(y[i])",
        "affine.for i in 0..12000: f[i] = e[i] + b[i]",
        "affine.for k in 0..100, i in 0..12000: c[k] += a[i, k] * f[i]",
    ]
    assert len(re.findall(r"affine.for .* to 12000", vector_code("\n".join(nests)))) == 1


def test_a_tile_leaves_registers_for_an_operand():
    """Three rows of four vectors would have the fewest loads, but need 17 of the 16 registers."""
    nest = """affine.for i in 0..48, j in 0..384:
        c[i, j] = 0
        affine.for k in 0..128: c[i, j] += a[i, k] * b[k, j]"""
    text = optimize(kernel(nest), target="x86-64-v3", fast_math=True).text
    assert tiles(text) == [6]
    assert "vector<32" not in text


def test_rows_a_page_apart_still_get_a_whole_tile():
    nest = "affine.for i in 0..240, j in 0..1024, k in 0..256: c[i, j] += a[i, k] * b[k, j]"
    assert tiles(optimize(kernel(nest), target="x86-64-v3", fast_math=True).text) == [6]


@pytest.mark.parametrize("target", ["x86-64-v3", "x86-64-v4"])
def test_the_totals_of_a_tile_are_finished_in_registers(target):
    every = "affine.for h in 0..4, i in 0..48, j in 0..128"
    nests = f"""
        {every}: t[h, i, j] = 0
        {every}, k in 0..16: t[h, i, j] += a[h, i, k] * b[h, k, j]
        {every}: y[h, i, j] = t[h, i, j] * 2 + x[j]
    """
    text = optimize(kernel(nests), target=target, fast_math=True).text
    (rows,) = tiles(text)
    assert 4 <= rows >= text.count("load %t")
