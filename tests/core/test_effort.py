"""A region that is too hard to analyse is left alone, and the rest of the file is not."""

import pytest

from eggfuse import optimize, walk
from eggfuse.analysis.sets import parse_map, relation
from eggfuse.emit.names import FunctionNames, Names
from eggfuse.model.affine import variable
from eggfuse.search import plans, variants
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


def variants_of(program, monkeypatch):
    """For each variant that is scheduled, whether it recomputes anything."""
    found = []
    with monkeypatch.context() as patch:
        patch.setattr(plans, "variants", lambda *given: found.extend(own := variants.variants(*given)) or own)
        optimize(program, assume_noalias=True)
    return [bool(variant.of_kind("Recompute")) for variant in found]


@pytest.mark.parametrize(("subscript", "tried"), [("i", [False]), ("7 - i", [False, True])])
def test_small_code_is_recomputed_only_if_it_could_have_fewer_loops(subscript, tried, monkeypatch):
    program = kernel(f"affine.for i in 0..8: t[i] = x[i]\naffine.for i in 0..8: y[i] = t[i] + t[{subscript}]")
    assert variants_of(program, monkeypatch) == tried


def test_a_huge_region_is_scheduled_once(monkeypatch):
    program = kernel("affine.for i in 0..n: t[i] = x[i] * 2\naffine.for i in 0..n: y[i] = t[i] + 1")
    assert variants_of(program, monkeypatch) == [False, True]
    monkeypatch.setattr(variants, "HUGE_REGION", 1)
    assert variants_of(program, monkeypatch) == [True]


@pytest.mark.parametrize("size", [7, 1 << 70])
def test_a_relation_means_what_isl_reads_it_as(size):
    i, e, p = map(variable, ("i0", "e0", "p0"))
    built = relation(["i0"], [(i + p) // 3 // 2 + e, None, i % 4], [i, -i + size, e, p // 2 - e])
    spelled = f"""[p0] -> {{ [i] -> [a, b, i mod 4] :
        0 <= i <= {size} and exists e: a = floor((i + p0) / 6) + e and 0 <= 2e <= p0 }}"""
    assert built.is_equal(parse_map(spelled))
