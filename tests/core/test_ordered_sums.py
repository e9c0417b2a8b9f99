"""Sums that keep their order, under a named machine."""

from eggfuse import optimize
from support.programs import allocations, kernel


def test_a_costly_sum_takes_in_its_producer_although_estimates_are_scalar():
    apart = "(x[j, c] - x[i, c])"
    forces = f"""
        affine.for i in 0..1536, j in 0..1536: t[i, j] = 0
        affine.for i in 0..1536, j in 0..1536, c in 0..3: t[i, j] += {apart} * {apart}
        affine.for i in 0..1536, j in 0..1536: w[i, j] = sqrt(t[i, j] + 1)
        affine.for i in 0..1536, c in 0..3: u[i, c] = 0
        affine.for i in 0..1536, c in 0..3, j in 0..1536:
            u[i, c] += {apart} * (z[j] * (w[i, j] * w[i, j] * w[i, j]))
        affine.for i in 0..1536, c in 0..3: y[i, c] += u[i, c] * 2
    """
    text = optimize(kernel(forces).replace("math.sqrt", "math.rsqrt"), target="x86-64-v4").text
    assert "vector<" in text and "alloc 1536x1536xf32" not in allocations(text)
