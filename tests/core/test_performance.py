"""What holds of the output however fast it is made: parallelism, storage, readability and the target."""

import math

import pytest

from eggfuse import InputError, Source, optimize
from support.programs import KINDS, PARALLEL_KINDS, allocations, enclosing, kernel, loops, nests, optimized

PIPELINES = {
    "normalize": """
        {kind} i in 0..n: u[i] = 0
        {kind} i in 0..n, j in 0..n: t[i, j] = exp(x[i, j])
        {kind} i in 0..n:
            scf.for j in 0..n: u[i] += t[i, j]
        {kind} i in 0..n, j in 0..n: y[i, j] = t[i, j] / u[i]
    """,
    "short rows": """
        {kind} i in 0..n, j in 0..100: t[i, j] = exp(x[i, j])
        {kind} i in 0..n, j in 0..100: y[i, j] = t[i, j] + t[i, 99 - j]
    """,
    "long rows": """
        {kind} i in 0..2, j in 0..20000: t[i, j] = exp(x[i, j])
        {kind} i in 0..2, j in 0..20000: y[i, j] = t[i, j] + t[i, 19999 - j]
    """,
    "blur": """
        {kind} i in 0..n, j in 0..n: t[i, j] = exp(x[i, j])
        {kind} i in 1..n - 1, j in 0..n: y[i, j] = t[i - 1, j] + t[i, j] + t[i + 1, j]
    """,
    "matmul": """
        {kind} i in 0..n, j in 0..n:
            y[i, j] = 0
            scf.for k in 0..n: y[i, j] += a[i, k] * b[k, j]
    """,
}
LARGEST_ON_STACK = 1 << 14  # elements


@pytest.fixture(
    scope="module", params=[(n, k) for n in PIPELINES for k in ("scf.for", "scf.parallel")], ids=str
)
def pipeline(request):
    name, kind = request.param
    text, report = optimized(kernel(PIPELINES[name].format(kind=kind), runs=["35", "2", "0"]))
    assert report.rules
    return kind, text


def test_the_outermost_loop_is_parallel_if_it_was(pipeline):
    kind, text = pipeline
    assert set(nests(text)) == {kind}


def test_nothing_is_put_on_the_stack_inside_a_loop(pipeline):
    assert not any(enclosing(pipeline[1], "memref.alloca("))


def test_stack_buffers_are_small(pipeline):
    for how, shape in map(str.split, allocations(pipeline[1])):
        assert how == "alloc" or ("?" not in shape and elements(shape) <= LARGEST_ON_STACK)


def elements(shape):
    return math.prod(map(int, shape.split("x")[:-1]))


def test_heap_buffers_are_freed_where_they_are_made(pipeline):
    assert sorted(enclosing(pipeline[1], "memref.alloc(")) == sorted(enclosing(pipeline[1], "memref.dealloc"))


@pytest.mark.parametrize("kind", PARALLEL_KINDS)
def test_each_iteration_of_a_parallel_loop_has_its_own_row_buffer(kind):
    text = optimized(kernel(PIPELINES["short rows"].format(kind=kind)), disabled_rules=["recompute"]).text
    assert enclosing(text, "memref.alloc(") == [[kind]]
    assert [elements(found.split()[1]) for found in allocations(text)] == [100]


@pytest.mark.parametrize("kind", KINDS)
def test_a_pointwise_nest_stays_plain(kind):
    alone = f"{kind} i in 0..n, j in 0..n: a[i, j] = x[i, j] * 2"
    assert optimized(kernel(alone)).text == kernel(alone)
    text = optimized(kernel(f"{alone}\n{kind} i in 0..n, j in 0..n: y[i, j] = a[i, j] + x[i, j]")).text
    assert (loops(text), text.count("arith.addf")) == (loops(kernel(alone)), 1)


def test_a_small_region_just_takes_the_fewest_loops():
    program = kernel("""
        affine.for i in 0..12, j in 0..12: y[i, j] = 0
        affine.for i in 0..12, j in 0..12, k in 0..3: y[i, j] += a[i, k] * b[k, j]
    """)
    text = optimized(program).text
    assert (loops(text), text.count("arith.mulf")) == (["affine.for"] * 3, 1)


def test_a_report_predicts_a_gain_for_what_it_changes():
    report = optimize(kernel(PIPELINES["matmul"].format(kind="scf.for"))).report
    assert 0 < report.cost_after < report.cost_before


class TestTarget:
    BY_COLUMNS = kernel("affine.for j in 0..n, i in 0..n: y[i, j] = x[i, j] * 2")

    def result(self, figures, program=BY_COLUMNS):
        return optimize(program, target=Source("machine.toml", figures))

    def test_an_empty_file_is_the_default(self):
        assert self.result("") == optimize(self.BY_COLUMNS)

    def test_a_faster_clock_scales_the_prediction(self):
        slow, fast = (self.result(f"gigahertz = {speed}").report.cost_before for speed in (1, 4))
        assert slow == pytest.approx(4 * fast)

    def test_the_cost_of_an_op_decides_whether_it_is_recomputed(self):
        program = kernel("""
            affine.for i in 0..n: t[i] = exp(x[i])
            affine.for i in 0..n: y[i] = t[i] + t[n - 1 - i]
        """)
        cheap, dear = (self.result(f'ops."math.exp" = [{c}, {c}]', program).report for c in (0, 10_000))
        assert ("recompute" in cheap.rules, "recompute" in dear.rules) == (True, False)

    def test_a_target_is_read_from_a_path(self, tmp_path):
        (tmp_path / "machine.toml").write_text("gigahertz = 1")
        assert optimize(self.BY_COLUMNS, target=tmp_path / "machine.toml") == self.result("gigahertz = 1")

    @pytest.mark.parametrize(
        ("figures", "complaint"),
        [
            ("load = 1\nstore = =\n", r"2:\d+: error: "),
            ("load = 1\nstore = ", r"2:\d+: error: "),
            ("\nvector_byte = 32", r"2:1: error: `vector_byte` is not a figure.*vector_bytes"),
            ("gigahertz = 0", "1:1: error: `gigahertz` must be a positive number"),
            ("gigahertz = nan", "1:1: error: `gigahertz` must be a positive number"),
            ("gigahertz = true", "1:1: error: `gigahertz` must be a positive number"),
            ('line_bytes = "64"', "1:1: error: `line_bytes` must be a positive number"),
            ("cache_bytes = 1000", "1:1: error: `cache_bytes` must be a list"),
            ("cache_bytes = [1000]", "1:1: error: .* must be equally long"),
            ('[ops]\n"math.exp" = 3', "2:1: error: expected a table"),
            ("ops = 3", "1:1: error: expected a table"),
        ],
    )
    def test_a_mistake_is_shown_where_it_is(self, figures, complaint):
        with pytest.raises(InputError, match=rf"^machine\.toml:{complaint}"):
            self.result(figures)

    @pytest.mark.parametrize(
        "figures",
        [
            "cache_bytes = [1]\nmiss_cycles_per_byte = [1]",
            "cache_bytes = []\nmiss_cycles_per_byte = []",
            "vector_bytes = 1\nregisters = 1",
            "dynamic_extent = 0.5",
            "dynamic_extent = 1e14",
        ],
    )
    def test_extreme_figures_are_refused_or_give_a_right_program(self, figures):
        program = kernel(PIPELINES["normalize"].format(kind="scf.for"))
        try:
            optimized(program, target=Source("machine.toml", figures))
        except InputError as error:
            assert str(error).startswith("machine.toml:")
