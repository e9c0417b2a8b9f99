"""A region that is too hard to analyse is left alone, and the rest of the file is not."""

import pytest

from eggfuse import optimize, walk
from eggfuse.emit.names import FunctionNames, Names
from support.programs import kernel, loops, optimized

TANGLED = kernel("""
    affine.for i in 0..n, j in 0..n, k in 0..n, l in 0..n:
        a[(31 * i + 17 * j + (13 * k + l) // 7) % 101, (29 * k + (11 * i + 5 * l) % 23 + j // 3) % 103] += 1
    affine.for i in 0..n, j in 0..n, k in 0..n, l in 0..n:
        a[(37 * l + 19 * k + (7 * j + i) // 5) % 97, (41 * j + (3 * l + 43 * i) % 19 + k // 11) % 89] += 2
""")
EASY = kernel("""
    affine.for i in 0..8: a[i] = x[i] * 2
    affine.for i in 0..8: y[i] = a[i] + 1
""").replace("@kernel", "@easy")


def test_a_region_that_isl_gives_up_on_is_left_alone_with_a_remark():
    text, report = optimize(TANGLED + EASY)
    assert text.startswith(TANGLED)
    assert loops(text.removeprefix(TANGLED)) == ["affine.for"]
    [remark] = [remark for remark in report.remarks if remark.cause == "effort"]
    assert remark.kind == "missed"
    assert remark.place.line <= TANGLED.count("\n")
    assert remark.remedy


IMPERFECT = kernel("""
    affine.for i in 0..n:
        y[i] = x[i]
        affine.for j in 0..n:
            y[j] = x[j]
            affine.for k in 0..n:
                y[k] = x[k]
                affine.for l in 0..n: y[l] = x[l]
""")


def given_up(report):
    return [remark.place.line for remark in report.remarks if "more work than one region" in remark.message]


def test_a_region_runs_out_of_budget_whether_or_not_its_answers_are_remembered(monkeypatch):
    program = IMPERFECT + EASY
    assert not given_up(optimize(program).report)
    monkeypatch.setattr(walk, "RESERVE", 20_000)
    monkeypatch.setattr(walk, "PER_STATEMENT", 0)
    text, report = optimize(program)
    assert len(given_up(report)) == 1
    assert text.startswith(IMPERFECT)
    assert loops(text.removeprefix(IMPERFECT)) == ["affine.for"]


@pytest.mark.parametrize(
    ("subscript", "fused"),
    [
        ("(3 * i % 17 + 2) % 7", True),
        ("(i // 2 * 3 + i) % 7", False),
        ("i // 2 // 3 // 5 % 7", True),
        ("((3 * i % 17) * 5 % 13) * 2 % 7", False),
    ],
)
def test_a_subscript_with_divisions_nested_too_deep_is_anywhere(subscript, fused):
    program = kernel(
        f"""
        affine.for i in 0..64: a[16 * i + {subscript}] = x[i]
        affine.for i in 0..64: y[i] = a[16 * i + {subscript}]
        """,
        a="2048xf32",
    )
    assert (len(loops(optimized(program).text)) == 1) == fused


def test_the_search_for_a_free_name_does_not_start_over_in_each_region():
    looked_up = []

    class Watched(FunctionNames):
        def __contains__(self, name):
            looked_up.append(name)
            return super().__contains__(name)

    in_function = Watched(["%c"])
    for _ in range(200):
        in_function.add(Names([], in_function, ()).claim("%c"))
    assert in_function == {"%c", *(f"%c_{k}" for k in range(1, 201))}
    assert len(looked_up) < 1000
