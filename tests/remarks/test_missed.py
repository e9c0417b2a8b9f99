import re
from random import Random

import pytest

from eggfuse import Source, explain
from eggfuse.execution.generate import generate
from eggfuse.optimizer import run
from eggfuse.options import Options
from support.manual import first_column, page, section
from support.programs import kernel

PRODUCER, CONSUMER = "affine.for i in 0..8: y[i] = x[i]", "affine.for i in 0..8: z[i] = y[i]"
CHAIN = f"{PRODUCER}\n{CONSUMER}"
CAUSES = first_column(section(page("docs/explain.md"), "Remarks"))


def only(program, **settings):
    [remark] = [remark for remark in explain(program, **settings).missed if remark.cause != "level"]
    assert remark.cause in CAUSES
    return remark


def line_of(program, place):
    return program.splitlines()[place.line - 1]


def function(parameters, body):
    return f"func.func @f({parameters}) {{\n{body}\nreturn\n}}"


@pytest.mark.parametrize("kind", ["affine.for", "scf.for", "scf.parallel"])
def test_a_dependence_has_both_accesses_and_two_iterations_that_meet(kind):
    program = kernel(f"{kind} i in 2..30 step 2: y[i] = x[i]\n{kind} j in 2..30 step 2: z[j] = y[30 - j]")
    remark = only(program)
    store, load = remark.notes[:2]
    i, written = map(int, re.fullmatch(r"iteration %i = (\d+) writes %y\[(\d+)\]", store.message).groups())
    j, read = map(int, re.fullmatch(r"then iteration %j = (\d+) reads %y\[(\d+)\]", load.message).groups())
    assert i == written == read == 30 - j and j < i and i in range(2, 30, 2)
    assert "store" in line_of(program, store.place) and "load" in line_of(program, load.place)
    assert remark.cause == "dependence" and re.search("lag|lockstep", remark.guard)


def test_of_several_loads_the_one_at_fault_is_named():
    program = kernel(f"{PRODUCER}\naffine.for i in 0..8: z[i] = y[i] + y[7]")
    assert "%y[7]" in line_of(program, only(program).notes[1].place)


def test_loops_inside_a_fused_loop_are_explained():
    program = kernel(
        "affine.for i in 0..8, j in 0..8: y[i] += x[i, j]\naffine.for i in 0..8, j in 0..8: z[i, j] = y[i]"
    )
    remark = only(program)
    assert remark.cause == "dependence" and "%j" in line_of(program, remark.place)


@pytest.mark.parametrize(
    ("nests", "cause", "words"),
    [
        (f'{PRODUCER}\n"my.op"() : () -> ()\n{CONSUMER}', "unknown-op", '(op EFFECT... "my.op")'),
        (
            f'{PRODUCER}\n%r = "my.abs"(%n) : (index) -> index\n{CONSUMER}',
            "unknown-op",
            '(op (pure) "my.abs")',
        ),
        (f"{PRODUCER}\nfunc.call @g(%y) : (type(y)) -> ()\n{CONSUMER}", "call", "@g on line"),
        (f"{PRODUCER}\ny[0] = y[7]\n{CONSUMER}", "dependence", "has to run between them"),
        (CHAIN.replace(":", " {a = 1}:", 1), "attribute", '(attribute "a" (fuse keep))'),
        (CHAIN.replace(":", " {a}:").replace("8", "9", 1), "attribute", '(attribute "a" (shift keep))'),
        ("scf.for i in 0..8: y[i] = x[i]\nscf.for i in 0..n: z[i] = x[i]", "range", "differ by constants"),
        ("affine.for i in 0..8 {a}: y[i] = x[i]\nscf.for i in 0..8 {a}: z[i] = y[i]", "kind", "`scf.for`"),
        ("affine.for i in 0..8: y[i] = x[i]\naffine.for i in 0..9: z[i] = v[i]", "unrelated", "no data"),
        ("scf.parallel i in 0..8: y[i] = x[i]\nscf.for i in 0..8: z[0] += y[i]", "dependence", "carries"),
        ("scf.parallel i in 0..8:\n  scf.parallel j in 0..i: y[i, j] = 1", "range", "depends on the index"),
        (
            "scf.parallel i in 0..8:\n  x[i] = 1\n  scf.parallel j in 0..8: y[i, j] = 1",
            "imperfect",
            "other code",
        ),
        ("scf.parallel i in 0..8 {a}:\n  scf.parallel j in 0..8: y[i, j] = 1", "attribute", "(merge keep)"),
        (
            'scf.parallel i in 0..8:\n  scf.for j in 0..8: y[i] = 1; "my.op"() : () -> ()',
            "unknown-op",
            "wait for each other",
        ),
        (f"{PRODUCER}\nlinalg.copy ins(%y : type(y)) outs(%x : type(x))", "kind", "--lower"),
    ],
)
def test_each_obstacle_has_its_cause(nests, cause, words):
    remark = only(kernel(nests, outside="func.func private @g(memref<8xf32>)"))
    assert remark.cause == cause and words in remark.message + remark.remedy


def test_the_remedy_for_aliasing_works():
    program = kernel(CHAIN, noalias=False)
    remark = only(program, runtime_checks=False)
    assert remark.cause == "aliasing" and "--assume-noalias" in remark.remedy
    assert not explain(program, runtime_checks=False, assume_noalias=True).missed


def test_a_real_dependence_is_named_before_aliasing():
    program = kernel(f"{PRODUCER}\naffine.for i in 0..8: z[i] = y[7]", noalias=False)
    assert only(program, runtime_checks=False).cause == "dependence"


@pytest.mark.parametrize("values", [("a = 1", "a = 2"), ("a", "b"), ('a = "p"', 'a = "q"')])
def test_the_remedy_for_an_attribute_works(values):
    program = kernel(
        "\n".join(n.replace(":", f" {{{v}}}:") for n, v in zip((PRODUCER, CONSUMER), values, strict=True))
    )
    policies = ""
    for _ in values:
        for remark in explain(program, rules=[Source("my.egg", policies)]).missed:
            policies += re.search(r"\(attribute .*", remark.remedy)[0]
    assert policies and explain(program, rules=[Source("my.egg", policies)]).loops_after == 1


@pytest.mark.parametrize(
    ("nests", "rule"),
    [
        (CHAIN, "fuse-producer"),
        ("scf.parallel i in 0..8:\n  scf.parallel j in 0..8: y[i, j] = 1", "merge-parallel"),
    ],
)
def test_a_disabled_rule_is_named(nests, rule):
    remark = only(kernel(nests), disabled_rules=[rule])
    assert (remark.cause, remark.rules) == ("disabled", (rule,))


def test_a_veto_points_at_its_rule():
    remark = only(kernel(CHAIN), rules=[Source("my.egg", '\n(rule ((Loop _ x)) ((forbid x)) :name "no")')])
    assert (remark.cause, remark.rules, remark.notes[0].place) == ("veto", ("no",), ("my.egg", 2, 1))


def test_a_users_rule_is_explained_by_its_own_premise():
    rule = '(rewrite (Seq (Loop k a) (Loop k b)) (Loop k (Join a b)) :when (\n(> (trips a) 99)) :name "long")'
    remark = only(kernel(CHAIN), rules=[Source("my.egg", rule)], disabled_rules=["fuse-producer"])
    assert (remark.cause, remark.rules, remark.guard) == ("guard", ("long",), "(> (trips a) 99)")
    assert ("my.egg", 2, 1) in [note.place for note in remark.notes]


def test_a_cost_has_both_figures():
    dear = Source("my.egg", "(rule ((Loop _ (Join x y))) ((penalty (Join x y) 500)))")
    remark = only(kernel(CHAIN.replace("8", "100000")), rules=[dear])
    fused, apart = re.search(r"predicted ([\d.]+) us fused, ([\d.]+) us apart", remark.message).groups()
    assert remark.cause == "cost" and float(fused) > float(apart)


@pytest.mark.parametrize(
    ("parameters", "body", "cause", "words"),
    [
        ("%n: i32", "scf.for %i = %n to %n step %n : i32 {\n}", "form", "%i is `i32`"),
        (
            "%t: tensor<4xf32>",
            "%r = affine.for %i = 0 to 4 iter_args(%a = %t) -> tensor<4xf32> {\n"
            "affine.yield %a : tensor<4xf32>\n}",
            "form",
            "tensors",
        ),
        (
            "",
            '"my.scope"() ({\naffine.for %i = 0 to 4 {\n}\n}) : () -> ()',
            "unknown-op",
            "inside `my.scope`",
        ),
    ],
)
def test_a_loop_that_is_not_modelled_says_why(parameters, body, cause, words):
    remark = only(function(parameters, body))
    assert remark.cause == cause and words in remark.message and remark.place.line == 2


def test_a_barrier_in_device_code_parts_its_neighbours():
    program = kernel(f"{PRODUCER}\ngpu.barrier\n{CONSUMER}").replace("return", "gpu.return")
    module = f"gpu.module @m {{\n{re.sub('(?m)^func.func', 'gpu.func', program)}}}"
    assert "`gpu.barrier` could make threads wait" in only(module).message


def test_a_long_block_has_a_linear_number_of_remarks():
    nests = "affine.for i in 0..8: y[i] = x[7]\naffine.for i in 0..8: x[i] = y[7]\n" * 20
    assert len(explain(kernel(nests)).missed) == 39


@pytest.mark.parametrize("seed", range(24))
def test_explaining_changes_nothing_and_gives_documented_causes(seed):
    source = Source("a.mlir", generate(Random(seed), 4, large=seed % 3 == 0))
    text, report = run(source, Options())
    assert text == run(source, Options(), reasons=False).text
    assert {remark.cause for remark in report.missed} <= set(CAUSES) - {"guard"}
    assert str(report).endswith(report.outcome())
