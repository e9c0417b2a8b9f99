"""Sums that keep their order, under a named machine."""

from eggfuse import optimize
from support.programs import allocations, kernel


def test_a_costly_sum_takes_in_its_producer_although_estimates_are_scalar():
    forces = """
        affine.for i in 0..1536, j in 0..1536: t[i, j] = 0
        affine.for i in 0..1536, j in 0..1536, c in 0..3: t[i, j] += (x[j, c] - x[i, c]) * (x[j, c] - x[i, c])
        affine.for i in 0..1536, c in 0..3, j in 0..1536: y[i, c] += (x[j, c] - x[i, c]) / sqrt(t[i, j])
    """
    text = optimize(kernel(forces), target="x86-64-v4").text
    assert "vector<" in text and "alloc 1536x1536xf32" not in allocations(text)
