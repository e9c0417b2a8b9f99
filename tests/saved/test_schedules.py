"""Saving a schedule, replaying it, and editing it."""

import re
from pathlib import Path
from random import Random

import pytest

from eggfuse import InputError, Source, explore, optimize
from eggfuse.execution.generate import Recipe
from support.alternatives import chain, nested
from support.commands import process
from support.pipelines import STAGES, pipeline
from support.programs import allocations, assert_same, kernel, nests

ROOT = Path(__file__).parents[2]
STENCIL = """
affine.for i in 0..{n}, j in 0..{n}: t[i, j] = sqrt(x[i, j])
affine.for i in 0..{n} - 1, j in 0..{n}: y[i, j] = t[i, j] / t[i + 1, j]
"""


def stencil(size=70):
    text = STENCIL.replace("{n} - 1", str(size - 1)).format(n=size)
    return kernel(text, **dict.fromkeys("xty", f"{size}x{size}xf32"))


def saved(program, **settings):
    return optimize(program, save_schedule=True, **settings).schedule


def replayed(program, schedule):
    return optimize(program, rules=[Source("saved.egg", schedule)])


def assert_replays(program, **settings):
    result = optimize(program, save_schedule=True, **settings)
    again = replayed(program, result.schedule)
    assert (again.text, again.report.warnings) == (result.text, []), result.schedule
    return result


@pytest.mark.parametrize("name", ["ml-softmax", "linalg-gemver", "image-blur", "ml-matmul-epilogue"])
def test_workloads_replay(name):
    [path] = ROOT.glob(f"benchmarks/workloads/*/{name}.mlir")
    assert assert_replays(path.read_text()).text != path.read_text()


def test_a_check_that_leaves_out_a_late_operand_replays():
    program = Path(__file__).with_name("late_operand.mlir").read_text()
    assert "check-overlap" in assert_replays(program).report.rules


def test_generated_programs_replay():
    for seed in range(8):
        assert_replays(Recipe.draw(Random(seed)).program())
    for seed, stage in enumerate(STAGES[::5]):
        assert_replays(pipeline(Random(seed), stage))


@pytest.mark.parametrize("program", [chain(), nested()], ids=["one region", "nested regions"])
def test_every_listed_schedule_replays(program):
    for schedule in explore(program, top=4).schedules:
        assert assert_replays(program, pick=schedule.number).text == schedule.text


@pytest.mark.parametrize("size", [5, 33, 200])
def test_a_schedule_survives_other_sizes(size):
    result = optimize(stencil(70), save_schedule=True, disabled_rules=["recompute"])
    assert "(Window" in result.schedule
    assert replayed(stencil(size), result.schedule).text == resized(result.text, size)


def resized(text, size):
    return re.sub(r"(?<![\d%_])(69|70)(?!\d)", lambda found: str(int(found[0]) - 70 + size), text)


FUSED = """(require (Region "@kernel" 1)
  (Window "%t")
  (For "affine.for" (Join "%i" (Among (Code "%y") (Shift "%i" 1)))
    (For "affine.for" "%j" (Code "%t"))
    (For "affine.for" "%j" (Code "%y"))))"""


def test_a_schedule_can_be_edited():
    later = FUSED.replace('"%i" 1', '"%i" 3')
    strips = '(For "affine.for" (Div "%j" 4) :separate (For "affine.for" (Mod "%j" 4) :unrolled (Code "%y")))'
    halves = "".join(f'(For "affine.for" (Where "%j" ({test} "%j" 9)) (Code "%t"))' for test in ("<", ">="))
    edits = {
        FUSED: "alloca 2x20xf32",
        later: "alloca 4x20xf32",
        FUSED.replace('(For "affine.for" "%j" (Code "%y"))', strips): "alloca 2x20xf32",
        FUSED.replace('(For "affine.for" "%j" (Code "%t"))', halves): "alloca 2x20xf32",
        FUSED.replace('(Window "%t")', ""): "alloc 20x20xf32",
    }
    texts = [replayed(stencil(20), schedule).text for schedule in edits]
    assert len(set(texts)) == len(edits)
    for text, storage in zip(texts, edits.values(), strict=True):
        assert [found.split()[1] for found in allocations(text)] == [storage.split()[1]]
        assert_same(stencil(20), text)


def test_other_regions_are_searched_as_usual():
    first, second = chain(name="first"), chain(name="second")
    text = replayed(first + second, '(require (Region "@first" 1))').text
    assert text == first + optimize(second).text != first + second


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"%i" 1', '"%i" 0', r"1:1: error: this schedule does not fit the loops at <input>:\d+:3: it .*"),
        ('(Code "%t")', '(Code "%u")', r'4:34: error: .* there is no statement "%u"'),
        ('"%j" (Code "%y")', '"%k" (Code "%y")', r'5:23: .* no loop around "%y" with the index "%k"'),
        ('(Window "%t")', '(Window "%t" 1)', r'2:3: .* \(Window "%t" 1\) is not possible there'),
        ('(Window "%t")', '(Window "%tt")', r'no buffer "%tt"; did you mean `%t`'),
        ('(Window "%t")', '(Recompute "%x")', r"is not possible there"),
        ('"%j" (Code "%t")', '(Div "%j" 2) (Code "%t")', r"does not fit"),
        (
            '"@kernel" 1',
            '"@kernel" 2',
            r"1:10: error: this schedule matches nothing: @kernel has only 1 region",
        ),
        ("@kernel", "@kernal", r"no function @kernal has loops; did you mean `@kernel`"),
    ],
)
def test_what_no_longer_fits_is_an_error_or_with_prefer_a_warning(old, new, message):
    schedule = FUSED.replace(old, new)
    with pytest.raises(InputError, match=message):
        replayed(stencil(), schedule)
    text, report = replayed(stencil(), schedule.replace("require", "prefer"))
    assert (text, len(report.warnings)) == (optimize(stencil()).text, 1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Shift", "Shfit", "did you mean `Shift`"),
        ('"%i" 1', '"%i"', r"expected \(Shift TIME INTEGER\)"),
        ('"affine.for" "%j"', '"for" "%j"', "expected one of memref.copy, scf.for"),
        ('(Code "%t")', ":unrolled", "this loop is empty"),
        ('(Code "%t")', ':unroled (Code "%t")', "did you mean `:unrolled`"),
        ('(Window "%t")', "(Window)", r'expected \(Window "%BUFFER" i64\)'),
        ('(Region "@kernel" 1)', "n", "belongs inside a rule"),
    ],
)
def test_a_malformed_schedule_is_an_error_at_load(old, new, message):
    with pytest.raises(InputError, match=rf"saved.egg:\d+:\d+: error: .*{message}"):
        replayed("", FUSED.replace(old, new))


def test_a_missing_runtime_check_is_named():
    program = chain(noalias=False)
    schedule = saved(program)
    assert "(IfDistinct)" in schedule and len(nests(replayed(program, schedule).text)) == 0
    with pytest.raises(InputError, match=r"\(IfDistinct\) is not allowed"):
        optimize(program, rules=[Source("saved.egg", schedule)], runtime_checks=False)


def test_the_command_saves_and_replays(tmp_path):
    program, schedule, first, second = (str(tmp_path / name) for name in ("a.mlir", "a.egg", "1", "2"))
    Path(program).write_text(chain())
    assert process("opt", program, "--pick", "2", "--save-schedule", schedule, "-o", first).returncode == 0
    assert process("opt", program, "--rules", schedule, "-o", second).returncode == 0
    assert Path(first).read_text() == Path(second).read_text() != optimize(chain()).text
    assert process("opt", program, "--save-schedule", program).returncode != 0
    assert Path(program).read_text() == chain()


def test_panels_are_saved_for_the_product_that_reads_them():
    program = kernel("""
        affine.for i in 0..64, j in 0..64, k in 0..32: y[i, j] += x[i, k] * b[k, j]
        affine.for i in 0..2, j in 0..64, k in 0..32: z[i, j] += x[i, k] * b[k, j]
    """)
    own = '(rule ((= s (Stored b)) (>= (uses b) 64) (= (columns b) 64)) ((prefer s (Panels b 16))) :name "p")'
    result = optimize(program, rules=[Source("mine.egg", own)], save_schedule=True)
    assert '(Panels "%b" "%y" 16)' in result.schedule and not result.report.warnings
