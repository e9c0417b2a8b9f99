"""Several steps of a time loop in one iteration compute what they do one by one."""

import pytest

from eggfuse import InputError, explore, optimize
from eggfuse.frontend.parser import parse
from support.programs import optimized
from support.rules import rule_file
from support.steps import CPU, NORMALIZE, RELEASE, time_loop


def wish(count=4, verb="require"):
    return [rule_file(f'(rule ((= v (Always r))) (({verb} v (Steps r {count}))) :name "together")')]


def frees(program, type):
    lines = optimized(program, rules=wish(), disabled_rules=["contract", "slide-window"]).text.splitlines()
    found = [line for line in lines if "memref.dealloc" in line and type in line]
    assert found
    return found


@pytest.mark.parametrize("steps", [0, 1, 3, 6, 7, None])
def test_any_number_of_steps(steps):
    text = optimized(time_loop(steps), rules=wish(3)).text
    assert ("%alone" in text) == (steps is None or steps % 3 > 0)


@pytest.mark.parametrize(
    "loop",
    [
        {"start": -3},
        {"start": 116, "index": "i8"},
        {"start": 120, "index": "i8", "sign": "unsigned "},
        {"release": ""},
        {"flag": "%false"},
        {"passed": ["%u"], "release": ""},
        {"passed": ["%next"], "release": ""},
        {"passed": ["%w", "%v"]},
    ],
    ids=str,
)
def test_other_bounds_and_buffers_that_alias_or_swap(loop):
    assert "together" in optimized(time_loop(rows=7, **loop), rules=wish()).report.rules


def test_the_steps_free_what_they_pass_on_unless_it_is_not_owned():
    text = optimized(time_loop(4, rows=7), rules=wish()).text
    assert text.count("scf.if %owned") == text.count("memref.alloc() : memref<7x64xf32>") == 1


@pytest.mark.parametrize(("steps", "together"), [(3, 2), (13, 4), (16, 8)])
def test_the_count_that_leaves_the_fewest_sweeps_is_taken(steps, together):
    assert f"%steps = arith.constant {together} " in optimized(time_loop(steps), target=CPU).text


def test_an_attribute_of_the_terminator_stays():
    program = time_loop(4, rows=7).replace("scf.yield %next", "scf.yield {mine} %next")
    assert optimize(program, rules=wish(verb="prefer")).text == optimize(program).text


def test_the_terminator_keeps_its_location():
    program = time_loop(4, rows=7).replace("xf32>, i1\n", 'xf32>, i1 loc("end")\n')
    assert optimized(program, rules=wish()).text.count('loc("end")') == 1


def test_a_free_that_is_written_out_keeps_its_location():
    program = time_loop(4, rows=7).replace("%base : memref<f32>", '%base : memref<f32> loc("free")')
    assert all(line.endswith('loc("free")') for line in frees(program, "memref<7x64xf32>"))
    assert len(frees(program, "memref<f32>")) == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("%base : memref<f32>", "%base {mine} : memref<f32>"),
        ("memref<f32>\n    }", "memref<f32>\n    } {mine}"),
        ("index, index\n", "index, index {mine}\n"),
    ],
    ids=["free", "branch", "base"],
)
def test_an_attribute_on_the_way_to_a_free_is_in_every_step_or_the_steps_stay_apart(old, new):
    program = time_loop(4, rows=7).replace(old, new)
    text, report = optimized(program, rules=wish(verb="prefer"))
    assert text.count("{mine}") == (4 if "together" in report.rules else 1)


def test_line_ends_stay():
    program = time_loop(5, rows=7)
    text = optimized("\ufeff" + program.replace("\n", "\r\n"), rules=wish()).text
    assert text == optimize(program, rules=wish()).text.replace("\n", "\r\n")


@pytest.mark.parametrize(
    "loop",
    [
        {"by": 2},
        {"attributes": " {mine}"},
        {"release": RELEASE + "%stack = memref.alloca() : memref<f32>"},
        {"then": NORMALIZE},
    ],
    ids=["stride", "attribute", "stack", "no fusion"],
)
def test_other_loops_stay_as_they_are(loop):
    program = time_loop(8, **loop)
    assert optimize(program, rules=wish(verb="prefer")).text == optimize(program).text
    with pytest.raises(InputError, match="rule `together` is applied nowhere"):
        optimize(program, rules=wish())


def test_a_saved_schedule_replays_with_its_steps_and_without():
    program = time_loop(4)
    result = optimized(program, target=CPU, save_schedule=True)
    assert "(Steps 4)" in result.schedule
    assert "4 steps of this loop now share one sweep" in str(result.report)
    assert "passes another memref on" not in str(result.report)
    without = rule_file(result.schedule.replace("(Steps 4)", ""))
    expected = optimize(program, target=CPU, disabled_rules=["fuse-steps"]).text
    assert optimize(program, target=CPU, rules=[without]).text == expected


@pytest.mark.parametrize(("loop", "count"), [({"by": 2}, 4), ({"then": NORMALIZE}, 4), ({}, 65), ({}, 0)])
def test_saved_steps_that_cannot_be_fused_are_an_error_or_a_warning(loop, count):
    program, schedule = time_loop(4, rows=7, **loop), f'(require (Region "@run" 1) (Steps {count}))'
    with pytest.raises(InputError, match=rf"1:28: error: .*\(Steps {count}\) is not possible there"):
        optimize(program, rules=[rule_file(schedule)])
    [warning] = optimize(program, rules=[rule_file(schedule.replace("require", "prefer"))]).report.warnings
    assert "is not possible there" in warning.message


def test_explore_lists_required_steps_and_nothing_without_them():
    program = time_loop(4, rows=7)
    [schedule] = explore(program, rules=wish()).schedules
    assert schedule.text == optimize(program, rules=wish()).text and not schedule.as_written


def test_steps_with_a_barrier_between_them_stay_apart():
    program = time_loop(8).replace("    %next =", "    gpu.barrier\n    %next =")
    assert optimize(program, rules=wish(verb="prefer")).text == optimize(program).text


@pytest.mark.parametrize("together", [False, True], ids=["two functions", "one function"])
def test_time_loops_share_one_copy_of_the_file(together, monkeypatch):
    first = time_loop(8, rows=7)
    second = first[first.index("func.func") :].replace("@run", "@again")
    if together:
        loop = first[first.index("  %end:") : first.index("  return")]
        first, second = (
            first.replace(loop, loop + loop.replace("%end", "%later").replace("= %in", "= %out")),
            "",
        )
    copies = []
    monkeypatch.setattr(
        "eggfuse.steps.parse", lambda *arguments: copies.append(arguments) or parse(*arguments)
    )
    assert optimized(first + second, rules=wish()).report.rules["together"] == 2
    assert len(copies) == 1
