"""`offer`, `prefer` and `require`, and the facts by which a rule says where."""

import re

import pytest

from eggfuse import InputError, Source, explore, optimize
from eggfuse.commands.main import main
from support.manual import page
from support.programs import assert_same, kernel, loops, optimized
from support.rules import rule_file

ROWS = kernel("affine.for i in 0..80, j in 0..80: y[i, j] = x[i, j] * 2")
SWEEP = kernel("affine.for i in 1..80, j in 0..79: y[i, j] = y[i - 1, j + 1] * 2")
CHAIN = kernel("affine.for i in 0..8: y[i] = sqrt(x[i])\naffine.for i in 0..8: z[i] = y[i] + 1")
MIRROR = kernel("affine.for i in 0..8: y[i] = sqrt(x[i])\naffine.for i in 0..8: z[i] = y[7 - i] + 1")
STRANGERS = kernel("affine.for i in 0..5000: y[i] = x[i]\naffine.for i in 0..9000: z[i] = a[i]")
J_FIRST = '(rule ((= n (Loop k x)) (index x "%i")) (({} n (Loop k (Index x "%j")))) :name "r")'
FUSE = '(rule ((= s (Seq (Loop k x) (Loop m y))) {1}) (({0} s (Loop k (Join x y)))) :name "r")'


def rules(text):
    return [Source("my.egg", text)]


def ruled(program, text, **settings):
    output, report = optimized(program, rules=rules(text), **settings)
    assert not report.warnings
    return output


def order(text):
    return "".join(re.findall(r"for %([a-z])", text))


def failure(program, text):
    with pytest.raises(InputError) as raised:
        optimize(program, rules=rules(text))
    return str(raised.value).splitlines()


@pytest.mark.parametrize(("verb", "result"), [("offer", "ij"), ("prefer", "ji"), ("require", "ji")])
def test_only_a_wish_outweighs_the_cost(verb, result):
    assert order(ruled(ROWS, J_FIRST.format(verb))) == result
    assert ("r" in optimize(STRANGERS, rules=rules(FUSE.format(verb, ""))).report.rules) == (verb != "offer")


@pytest.mark.parametrize("verb", ["offer", "prefer"])
def test_what_is_illegal_is_silently_left_out(verb):
    assert ruled(SWEEP, J_FIRST.format(verb)) == SWEEP
    assert ruled(MIRROR, FUSE.format(verb, "")) == MIRROR


def test_a_requirement_that_the_input_meets_changes_nothing():
    assert ruled(ROWS, "(rule ((= n (Loop k x))) ((require n (Loop k x))))") == ROWS
    columns = kernel("affine.for i in 0..80, j in 0..80: y[j, i] = x[j, i] * 2")
    assert order(optimize(columns).text) == "ji"
    assert ruled(columns, '(rule ((= n (Loop k x)) (index x "%i")) ((require n (Loop k x))))') == columns


@pytest.mark.parametrize(
    ("program", "text", "words", "line"),
    [
        (SWEEP, J_FIRST.format("require"), "cannot be met: it would reverse a dependence on %y", 0),
        (MIRROR, FUSE.format("require", ""), "cannot be met: it would reverse a dependence on %y", 1),
        (CHAIN, J_FIRST.format("require"), "names the index %j, which this nest does not have", 0),
        (
            CHAIN,
            FUSE.format("require", "(hot y)"),
            "applied nowhere in <input>: nothing gets past (hot y)",
            1,
        ),
        (CHAIN, '(rule ((= n (Loop k x))) ((require n (Distribute x))) :name "r")', "one statement", 0),
        (SWEEP, '(rule ((= n (Built k x))) ((require n (Mark "parallel" x))) :name "r")', "cannot be met", 0),
    ],
)
def test_a_requirement_that_is_not_met_names_the_rule_and_the_loop(program, text, words, line):
    first, _, _, note, *_ = failure(program, "\n" + text)
    assert first.startswith("my.egg:2:1: error: rule `r` ") and words in first
    lines = [number for number, own in enumerate(program.splitlines(), 1) if "affine.for" in own]
    assert note.startswith(f"<input>:{lines[line]}:")


def test_a_requirement_has_to_hold_wherever_it_matches():
    both = ROWS.replace("@kernel", "@first") + SWEEP
    assert "cannot be met" in failure(both, J_FIRST.format("require"))[0]
    chosen = J_FIRST.format("require").replace("(index", '(in-function "@first") (index')
    assert order(optimize(both, rules=rules(chosen)).text) == "jiij"


def test_two_requirements_that_clash_are_an_error():
    other = '(rule ((= n (Loop k x)) (index x "%i")) ((require n (Loop k x))) :name "other")'
    assert "insists on another loop" in " ".join(failure(ROWS, J_FIRST.format("require") + other))


def test_the_command_writes_nothing_then(tmp_path, capfd):
    (tmp_path / "in.mlir").write_text(SWEEP)
    (tmp_path / "my.egg").write_text(J_FIRST.format("require"))
    paths = [str(tmp_path / name) for name in ("in.mlir", "my.egg", "out.mlir")]
    assert main(["opt", paths[0], "--rules", paths[1], "-o", paths[2]]) == 2
    assert not (tmp_path / "out.mlir").exists() and "Traceback" not in capfd.readouterr().err


def test_a_wished_fusion_takes_the_shift_that_it_needs():
    program = kernel("affine.for i in 0..9: y[i] = x[i]\naffine.for i in 0..8: z[i] = y[i + 1]")
    assert len(loops(ruled(program, FUSE.format("require", ""), disabled_rules=["fuse-producer"]))) == 1


def test_a_wished_fusion_beats_recomputation():
    program = kernel("affine.for i in 0..8: t[i] = x[i] * 2\naffine.for i in 0..8: y[i] = t[i]")
    _, report = optimized(program, rules=rules(FUSE.format("require", "")))
    assert "r" in report.rules and "recompute" not in report.rules


def test_wishes_hold_in_a_large_region():
    nests = "\n".join(f"affine.for i in 0..64, j in 0..2: y{k}[i, j] = x{k}[i, j]" for k in range(70))
    text = optimize(
        kernel(nests),
        rules=rules(J_FIRST.format("require") + FUSE.format("prefer", "").replace('"r"', '"s"')),
    )[0]
    assert order(text) == "ji"


def test_an_inner_wish_is_not_dodged_by_another_outer_loop():
    program = kernel("affine.for i in 0..40, j in 0..40, k in 0..40: y[i, j, k] = x[i, j, k]")
    rule = '(rule ((= n (Loop k x)) (index x "%j") (nested x)) ((prefer n (Loop k (Index x "%k")))))'
    assert order(ruled(program, rule)) == "ikj"


@pytest.mark.parametrize("size", [4, 40])
def test_an_imperfect_nest_is_distributed_as_far_as_a_wished_order_needs(size):
    program = kernel(f"""
        affine.for i in 0..{size}, j in 0..{size}:
            y[i, j] = 0
            affine.for k in 0..{size}: y[i, j] += x[i, k] * z[k, j]
    """)
    rule = '(rule ((= n (Loop k x)) (outermost x)) ((require n (Loop k (Index x "%k")))))'
    output = ruled(program, rule + "(rule ((= n (Built k x))) ((prefer n (Built k x))))")
    assert re.search(r"(?m)^  affine.for %k", output)


def test_a_wish_is_not_applied_to_its_own_result():
    rule = '(rule ((= n (Loop k x)) (index x "%j")) ((require n (Loop k (Div x 16)))))'
    assert order(ruled(ROWS, rule)).count("j") == 2


def test_required_parts_do_not_fuse_again():
    program = kernel("affine.for i in 0..8: y[i] = x[i]; z[i] = y[i] + 1; a[i] = x[i] * 2")
    assert len(loops(ruled(program, "(rule ((= n (Loop k x))) ((require n (Distribute x))))"))) == 3


def test_what_only_the_checker_refuses_is_left_out_of_that_nest_alone():
    program = kernel("affine.for i in 0..8 {tag = 1}: y[i] = x[i]\naffine.for j in 0..9: z[j] = a[j]")
    rule = '(rule ((= n (Loop k (Leaf u v)))) (({} n (Loop k (Scale (Leaf u v) -1)))) :name "r")'
    output = ruled(program, rule.format("prefer"))
    assert "%y[%i]" in output and "%z[%j]" not in output
    assert "cannot be met" in failure(program, rule.format("require"))[0]


def test_a_wish_for_a_runtime_check_or_for_none():
    rule = "(rule ((= v (Always r))) ((require v ({} r))))"
    overlapping = kernel(
        "affine.for i in 0..8: y[i] = x[i]\naffine.for i in 0..8: z[i] = y[i]", noalias=False
    )
    assert optimize(overlapping).report.runtime_checks == 1
    assert ruled(overlapping, rule.format("Always")) == overlapping
    dear = optimized(overlapping, rules=rules(rule.format("IfDistinct")), disabled_rules=["check-overlap"])
    assert dear[1].runtime_checks == 1


@pytest.mark.parametrize(
    ("premise", "holds"),
    [
        ('(in-function "@kernel") (in-region 1) (loop-number x 1) (loop-number y 2)', True),
        ('(in-function "@other")', False),
        ('(not (in-function "@other"))', True),
        ('(passes x y b) (named b "%y") (element-type b "f32") (memory-space b "")', True),
        (
            "(passes x y b) (= (buffer-bytes b) 32)",
            True,
        ),
        ('(passes x y (Array "%x"))', False),
        ('(reads x (Array "%x")) (writes y (Array "%z")) (not (writes x (Array "%x")))', True),
        ("(innermost x) (= (depth x) 0) (not (fused x)) (fused (Join x y))", True),
        ("(< (bytes x) (bytes (Join x y))) (< (bytes (Join x y)) (+ (bytes x) (bytes y)))", True),
    ],
)
def test_facts_to_select_on(premise, holds):
    output = ruled(CHAIN, FUSE.format("offer", premise), disabled_rules=["fuse-producer"])
    assert len(loops(output)) == (1 if holds else 2)


def test_twins_are_told_apart_by_name():
    program = kernel("\n".join(f"affine.for i in 0..80, j in 0..80: {y}[i, j] = 1" for y in "yza"))
    rule = J_FIRST.format("prefer").replace("(index", '(writes x (Array "%z")) (index')
    assert order(ruled(program, rule)) == "ijjiij"


def test_three_loops_fuse_only_if_all_of_them_can():
    three = """
        affine.for i in 0..8: y[i] = x[i]
        affine.for i in 0..8: z[i] = y[i] + 1
        affine.for i in 0..8: a[i] = z[{}]
    """
    rule = page("examples/triple.egg").replace("math.exp", "arith.addf")
    assert [len(loops(ruled(kernel(three.format(read)), rule))) for read in ("i", "7 - i")] == [1, 3]


def test_a_margin_is_a_figure_of_the_target():
    columns = kernel("affine.for i in 0..80, j in 0..80: y[j, i] = x[j, i] * 2")
    assert order(optimize(columns, target=Source("my.toml", "reorder_gain = 0.001")).text)[0] == "i"


def test_a_built_in_rule_is_not_blamed_for_what_it_built_on():
    program = kernel("scf.parallel i in 0..8: y[i] = x[i]\nscf.parallel i in 0..8: z[i] = y[i]")
    rule = '(rule ((Seq (Loop k x) (Loop m y))) ((union (Loop k x) (Loop k y))) :name "r")'
    output, report = optimize(program, rules=rules(rule))
    assert all(warning.rules == ("r",) for warning in report.warnings)
    assert_same(program, output)


@pytest.mark.parametrize(
    "term", ["Split b", "Recompute b", "Pack b", "PerIteration b", "Share b", "Window b 3"]
)
def test_a_wish_about_storage_that_has_nothing_to_work_on(term):
    program = kernel("affine.for i in 0..8: y[i] = 1")
    rules = [rule_file(f"(rule ((= s (Stored b))) ((prefer s ({term}))))")]
    assert optimize(program, rules=rules).text == program


@pytest.mark.parametrize("saved", [False, True])
def test_no_schedule_that_can_be_picked_misses_a_requirement(saved):
    wish = rules(J_FIRST.format("require"))
    wish = rules(optimize(ROWS, rules=wish, save_schedule=True).schedule) if saved else wish
    found = explore(ROWS, rules=wish, top=20)
    assert all(order(schedule.text).startswith("j") for schedule in found.schedules)
    assert found.with_input[-1].text == ROWS
    with pytest.raises(InputError, match="cannot pick"):
        optimize(ROWS, rules=wish, pick=found.available + 1)
    assert ROWS in [s.text for s in explore(ROWS, rules=rules(J_FIRST.format("prefer")), top=20).schedules]
