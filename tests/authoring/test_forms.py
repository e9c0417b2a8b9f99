"""Transformations that rules compose from the primitives. `optimized` runs each result against its input."""

import re
from random import Random

import pytest

from support.forms import random_rules
from support.pipelines import EXAMPLES, pipeline
from support.programs import allocations, enclosing, kernel, loops, optimized
from support.rules import only, rule_file

SCALE = "affine.for i in 0..n, j in 0..m: y[i, j] = x[i, j] * 2"
SEIDEL = "affine.for i in 1..n, j in 1..m: y[i, j] = y[i - 1, j + 1] + y[i, j - 1]"
PAIR = "affine.for i in 0..n: t[i] = x[i] * 2; y[i] = exp(t[i])"


def formed(nests, form, when="(outermost x)", keeping=(), **types):
    """The output with `form` preferred, and no built-in rule but those that it is `keeping`."""
    rule = rule_file(f'(rule ((= n (Built k x)) {when}) ((prefer n {form})) :name "mine")')
    text, report = optimized(kernel(nests, **types), rules=[rule], disabled_rules=only(*keeping))
    return text if "mine" in report.rules else None


def indices(text):
    return re.findall(r"(?:for|parallel) \(?%([a-z]+)", text)


def test_loops_are_reordered_by_naming_the_one_that_goes_first():
    assert indices(formed(SCALE, '(For "serial" (Index x "%j") (Keep x))')) == ["j", "i"]


def test_strips_go_to_any_depth():
    text = formed(SCALE, '(For "same" (Div x 8) (For "serial" (Div x 4) (For "serial" (Div x 2) (Keep x))))')
    assert re.findall(r"step (\d+)", text) == ["8", "4", "2"]


def test_a_skewed_nest_runs_its_wavefronts_in_parallel():
    wavefront = '(For "serial" (Skew y x {}) (For "parallel" x (Inside x)))'
    assert loops(formed(SEIDEL, wavefront.format(2), "(child x y)")) == ["affine.for", "affine.parallel"]
    assert formed(SEIDEL, wavefront.format(1), "(child x y)") is None


def test_the_skew_fact_makes_a_nest_tileable():
    tiles = '(For "same" (Div x 2) (For "serial" (Div (Skew y x {}) 3) (Keep x)))'
    assert len(loops(formed(SEIDEL, tiles.format("f"), "(skew x y f)"))) == 4
    assert formed(SEIDEL, tiles.format(0), "(child x y)") is None


def test_two_loops_are_coalesced_only_if_each_instance_keeps_its_own_time():
    nests, flat = (
        "affine.for i in 0..n, j in 0..6: y[i, j] = x[i, j]",
        '(For "same" (Coalesce x y w) (Inside x))',
    )
    assert len(loops(formed(nests, flat, "(child x y) (= w (trips y))"))) == 1
    assert len(loops(formed(nests, flat, "(child x y) (= w 5)"))) == 2


@pytest.mark.parametrize("bound", ["(At 2)", '(Value "%m")', "(Plus (End x) -1)", "(Plus (Start x) 1)"])
def test_a_range_is_cut_and_each_part_has_a_form_of_its_own(bound):
    text = formed(
        f"{PAIR}; z[i] = x[i + m]", f'(Cut x {bound} (Keep x) (Mark "parallel" x))', keeping=["contract"]
    )
    assert loops(text) == ["affine.for", "affine.parallel"]
    assert ".if" not in text and allocations(text) == []


def test_a_cut_may_name_an_argument_that_no_loop_uses():
    nests = "affine.for i in 0..n: y[i] = x[i]\n%unused = arith.addi %m, %m : index"
    assert len(loops(formed(nests, '(Cut x (Value "%m") (Keep x) (Keep x))'))) == 2
    assert formed(nests, '(Cut x (Value "%unused") (Keep x) (Keep x))') is None


def test_the_parts_of_a_range_keep_the_order_that_dependences_need():
    backward = "(Apart (Not (Below x (At 3))) (Keep x) (Keep x))"
    assert len(loops(formed(SCALE, backward))) == 4
    assert formed(SEIDEL, backward) is None


@pytest.mark.parametrize(
    "form",
    [
        "(Only (Below x (At 3)) (Keep x))",
        "(Then (Keep x) (Keep x))",
        "(Then (Only (Below x (At 3)) (Keep x)) (Only (Not (Below x (At 2))) (Keep x)))",
        '(For "same" (Div x 2) (Inside x))',
        '(For "same" (Mod x 2) (Inside x))',
        "(Inside x)",
    ],
)
def test_no_instance_is_lost_or_repeated(form):
    assert formed(SCALE, form) is None


@pytest.mark.parametrize("chosen", ['(WithOp "arith.mulf")', '(Writing "%t")', '(Reading "%x")'])
def test_statements_are_selected(chosen):
    text = formed(PAIR, f"(Apart {chosen} (Keep x) (Keep x))")
    assert len(loops(text)) == 2 and text.index("mulf") < text.rindex("affine.for") < text.index("math.exp")
    assert formed(PAIR, f"(Apart (Not {chosen}) (Keep x) (Keep x))") is None


def test_a_statement_that_lacks_an_index_runs_beside_the_new_loop():
    nests = "affine.for i in 0..n:\n  y[i] = 0\n  affine.for j in 0..m: y[i] += x[i, j]"
    text = formed(nests, '(For "serial" (Index x "%j") (Keep x))')
    assert indices(text) == ["i", "j", "i"]


def test_a_sunk_loop_passes_only_the_loops_that_its_filter_selects():
    nests = "affine.for i in 0..8:\n  affine.for j in 0..m: y[i, j] = 1\n  affine.for k in 0..m: z[i, k] = 2"
    text = formed(nests, '(Strips x 8 (SinkInto (Writing "%y") "serial" x (Inside x)))')
    assert indices(text) == ["j", "i", "i", "k"]


@pytest.mark.parametrize("mark", ["parallel", "scf.parallel", "vector"])
def test_dependent_iterations_do_not_run_at_once(mark):
    assert formed(SEIDEL, f'(StripMine "{mark}" x 4)') is None


def test_a_parallel_loop_becomes_serial_only_by_name():
    nests = "scf.parallel i in 0..4: y[i] = x[i]"
    assert loops(formed(nests, '(Mark "serial" x)')) == ["scf.for"]
    assert formed(nests, "(Unroll x)") is None


def test_an_attribute_is_set_but_never_replaced():
    annotate = '(Annotate "tag" "1" (Keep x))'
    assert "{tag = 1}" in formed(SCALE, annotate)
    assert "{other, tag = 1}" in formed("affine.for i in 0..n {other}: y[i] = x[i]", annotate)
    assert formed("affine.for i in 0..n {tag = 2}: y[i] = x[i]", annotate) is None


@pytest.mark.parametrize("value", ["1} {", "[1", '\\"open', "1, other = 2"])
def test_an_attribute_value_stays_one_value(value):
    assert formed(SCALE, f'(Annotate "tag" "{value}" (Keep x))') is None


def test_an_attribute_that_claims_independence_has_to_be_true():
    assert formed(SEIDEL, '(Annotate "loop_annotation" "#llvm.loop_annotation<>" (Keep x))') is None


def test_a_loop_with_an_attribute_is_not_swallowed_by_another():
    nests = "affine.for i in 0..n {tag}:\n  affine.for j in 0..6: y[i, j] = x[i, j]"
    assert formed(nests, '(For "same" (Coalesce x y 6) (Inside x))', "(child x y)") is None


def test_one_rule_reshapes_the_loops_that_another_makes():
    rules = """
        (rule ((= n (Built k x)) (outermost x)) ((prefer n (StripMine "serial" x 2))) :name "strips")
        (rule ((= n (Built k x)) (= (trips x) 2)) ((prefer n (Unroll x))) :name "flatten")
    """
    program = kernel("affine.for i in 0..8: y[i] = x[i] * 2")
    text, _ = optimized(program, rules=[rule_file(rules)], disabled_rules=only())
    assert enclosing(text, "mulf") == [["affine.for"]] * 2


def test_a_rule_can_ask_whether_a_form_is_legal():
    when = '(outermost x) (not (legal (Mark "parallel" x)))'
    assert formed(SEIDEL, "(Strips x 2 (Keep x))", when)
    assert formed(SCALE, "(Strips x 2 (Keep x))", when) is None


@pytest.mark.parametrize("seed", range(EXAMPLES))
def test_any_form_that_is_taken_keeps_the_results(seed):
    random = Random(seed)
    optimized(pipeline(random), rules=[random_rules(random, 2)])
