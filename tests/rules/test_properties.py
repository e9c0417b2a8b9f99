"""Rules that random programs seldom reach, each on a family of programs in which it applies."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.programs import KINDS, kernel, optimized

kinds = st.sampled_from(KINDS)
RUNS = ["35,35", "2,2", "0,0"]


@st.composite
def products(draw):
    kind, columns, depth = draw(kinds), draw(st.integers(30, 40)), draw(st.integers(12, 20))
    serial = "affine.for" if kind.startswith("affine.") else "scf.for"
    row = draw(st.sampled_from(["j", "j + 1", f"{columns} - j"]))
    before = draw(st.sampled_from(["", f"{kind} j in 0..{columns}, k in 0..{depth}: b[j, k] = exp(x[j, k])"]))
    nests = f"""
        {before}
        {kind} i in 0..n, j in 0..{columns}:
            {serial} k in {draw(st.integers(0, 2))}..{depth}: c[i, j] += a[i, k] * b[{row}, k]
    """
    return kernel(nests, noalias=draw(st.booleans()), runs=["3,3", "0,0"])


@st.composite
def transpositions(draw):
    kind, start, offset = draw(kinds), draw(st.integers(0, 3)), draw(st.integers(0, 2))
    after = draw(st.sampled_from(["", f"{kind} i in {start}..n, j in 0..n: z[i, j] = y[i, j] * 2"]))
    nests = f"{kind} i in {start}..n, j in 0..n: y[j, i] = x[i, j + {offset}]\n{after}"
    return kernel(nests, noalias=draw(st.booleans()), runs=RUNS)


@st.composite
def unit_nests(draw):
    kind, start = draw(kinds), draw(st.integers(0, 7))
    ranges = f"i in {start}..{start + 1}" + draw(st.sampled_from(["", ", j in 0..1"]))
    return kernel(f"""
        {kind} i in 0..8: a[i] = x[i] * 2
        {kind} i in 0..8: b[i] = a[i] + 1
        {draw(kinds)} {ranges}: c[0] = b[7 - i]
        {kind} i in 0..8: y[i] = c[0] * 2
        {kind} i in 0..8: z[i] = y[i] + 1
    """)


@st.composite
def parallel_stencils(draw):
    kind, reach = draw(st.sampled_from(["affine.parallel", "scf.parallel"])), draw(st.integers(1, 4))
    nests = f"""
        {kind} i in 0..n, j in 0..n: t[i, j] = exp(exp(x[i, j]))
        {kind} i in {draw(st.integers(0, 2))}..n - {reach}, j in 0..n: y[i, j] = t[i, j] + t[i + {reach}, j]
    """
    return kernel(nests, runs=RUNS)


@st.composite
def normalizations(draw):
    kind, start = draw(kinds), draw(st.integers(0, 3))
    serial = "affine.for" if kind.startswith("affine.") else "scf.for"
    rows, term = (
        f"{kind} i in {start}..n",
        draw(st.sampled_from(["x[i, j]", "x[i, j] * k[j]", "x[n - i, j]"])),
    )
    nests = f"""
        {rows}: t[i] = 0
        {rows}:
            {serial} j in 0..m: t[i] += {term}
        {rows}, j in 0..m: y[i, j] = x[i, j] / t[i]
    """
    return kernel(nests, noalias=draw(st.booleans()), runs=["70,2", "35,3", "5,1", "0,0"])


@st.composite
def vector_stencils(draw):
    kind, back, ahead = draw(kinds), draw(st.integers(0, 3)), draw(st.integers(1, 3))
    last = draw(
        st.sampled_from(["y[i] =", "x[i] =", "y[i] = y[i - 1] +" if kind.endswith(".for") else "y[i] +="])
    )
    nests = f"""
        {kind} i in 0..n: t[i] = exp(exp(x[i]))
        {kind} i in {back}..n: u[i] = exp(t[i] * t[i - {back}])
        {kind} i in {back + 1}..n - {ahead}: {last} u[i] + u[i + {ahead}]
    """
    return kernel(nests, noalias=draw(st.booleans()), runs=["530,0", "256,0", "4,0"])


FAMILIES = {
    "overlap-vectors": vector_stencils(),
    "interleave-rows": normalizations(),
    "pack-operand": products(),
    "tile-transpose": transpositions(),
    "unwrap-unit-loops": unit_nests(),
    "overlap-strips": parallel_stencils(),
}


@pytest.mark.parametrize("rule", FAMILIES)
def test_the_rule_is_reached_and_changes_no_result(rule):
    used = set()

    @settings(max_examples=10, derandomize=True, deadline=None, database=None)
    @given(FAMILIES[rule])
    def check(program):
        used.update(optimized(program, disabled_rules=["recompute"]).report.rules)

    check()
    assert rule in used
