import re

from support.programs import kernel, loops, nests
from support.rules import assert_fires, assert_protects, assert_refuses, assert_unused


def by_columns(outer="affine.for j in 1..n", inner="affine.for i in 1..n", body="y[i, j] = x[i, j] * 2"):
    return kernel(f"""
        {outer}:
            {inner}: {body}
    """)


def recurrence_beside_a_map(header="affine.for i in 1..n"):
    return kernel(f"{header}: a[i] = a[i - 1] + x[i]; b[i] = exp(exp(y[i])) / sqrt(y[i])")


def indices(text):
    return re.findall(r"affine\.for %(\w+)", text)


class TestInterchange:
    def test_the_inner_loop_gets_unit_stride(self):
        turned, written = assert_fires("interchange", by_columns())
        assert (indices(turned), written) == (["i", "j"], by_columns())

    def test_a_transposed_consumer_is_turned_to_fuse(self):
        program = kernel("""
            affine.for i in 0..4, j in 0..6: a[i, j] = x[i, j] * 2
            affine.for j in 0..6, i in 0..4: y[j, i] = a[i, j] + 1
        """)
        fused, _ = assert_fires("interchange", program)
        assert len(loops(fused)) == 2

    def test_not_a_loop_that_is_around_only_some_statements(self):
        program = kernel("""
            affine.for j in 0..4:
                y[j] = 0
                affine.for i in 0..4: y[j] += x[i, j]
        """)
        assert_unused("interchange", "(inner-axis x y k2)", program)

    def test_not_an_inner_loop_with_an_attribute(self):
        assert_protects(
            "interchange", '(allows y "interchange")', by_columns(inner="affine.for i in 1..n {tag}")
        )

    def test_not_past_a_loop_with_an_attribute(self):
        assert_protects(
            "interchange", '(allows y "interchange")', by_columns(outer="affine.for j in 1..n {tag}")
        )

    def test_not_past_a_parallel_loop(self):
        assert_protects("interchange", "(keeps-parallelism y)", by_columns(outer="affine.parallel j in 1..n"))

    def test_not_against_a_dependence(self):
        assert_protects("interchange", "(may-lead y)", by_columns(body="y[i, j] = y[i + 1, j - 1] * 2"))


class TestDistribute:
    def test_a_map_leaves_the_loop_of_a_recurrence(self):
        split, written = assert_fires("distribute", recurrence_beside_a_map())
        assert (nests(split), written) == (["affine.for"] * 2, recurrence_beside_a_map())

    def test_not_in_a_small_region(self):
        assert_refuses("distribute", "(hot x)", recurrence_beside_a_map("affine.for i in 1..8"))

    def test_not_statements_on_a_cycle(self):
        program = kernel("affine.for i in 1..n: a[i] = b[i - 1] + x[i]; b[i] = exp(a[i])")
        assert_refuses("distribute", "(>= (parts x) 2)", program)

    def test_not_a_loop_with_an_attribute(self):
        program = recurrence_beside_a_map("affine.for i in 1..n {tag}")
        assert_refuses("distribute", '(allows x "distribute")', program)

    def test_not_through_an_inner_loop_with_an_attribute(self):
        program = kernel("""
            affine.for i in 1..n:
                affine.for j in 0..n {tag}: a[i, j] = a[i - 1, j] + x[i, j]; b[i, j] = exp(x[i, j])
        """)
        assert_refuses("distribute", '(allows x "distribute")', program)
