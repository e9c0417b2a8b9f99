"""Reductions across the lanes of a vector loop."""

import re

import pytest

from eggfuse import optimize
from eggfuse.execution.compare import verify
from support.programs import kernel, optimized
from support.vectors import RUNS, body, in_place, innermost_body, settings, sunk

REASSOC = "fastmath<reassoc,nnan,ninf>"


def row_totals(op, type="f32", extra=(), total="%y[%i]"):
    nest = body(
        "affine.for j in 0..m:",
        "  %a = affine.load %x[%i, %j] : type(x)",
        f"  %s = affine.load {total} : type(y)",
        f"  %t = arith.{op.format('%s, %a')} : {type}",
        f"  affine.store %t, {total} : type(y)",
        *extra,
    )
    runs = [",".join(run.split(",")[::-1]) for run in RUNS]
    return kernel(nest, runs=runs, x=f"?x?x{type}", y=f"?x{type}")


ALONG_ROWS = settings("(Vectorize x 8)", where="(not (outermost x))")


def reduced(program):
    return optimized(program, **ALONG_ROWS).text


@pytest.mark.parametrize(
    ("op", "type"),
    [
        *(
            (f"{name} {{}}", "i8")
            for name in ("muli", "andi", "ori", "xori", "maxsi", "maxui", "minsi", "minui")
        ),
        ("addi {} overflow<nsw>", "i64"),
        ("andi {}", "i1"),
        ("maximumf {}", "f16"),
        ("minimumf {}", "f64"),
        *((f"{name} {{}} {REASSOC}", "f32") for name in ("addf", "mulf", "maxnumf", "minnumf")),
    ],
)
def test_a_row_is_reduced_once_after_all_its_strips(op, type):
    text = reduced(row_totals(op, type))
    assert len(re.findall("vector.reduction", text)) == 1
    assert "store" not in innermost_body(text)
    assert not re.search("nsw|nnan", text)


@pytest.mark.parametrize("op", ["addf {}", "addf {} fastmath<nsz,contract>", f"subf {{}} {REASSOC}"])
def test_other_sums_keep_their_order(op):
    assert "vector<" not in reduced(row_totals(op))


@pytest.mark.parametrize("seen", ["%s", "%t"])
def test_a_total_that_something_else_sees_keeps_its_order(seen):
    program = row_totals("addi {}", "i32", [f"  affine.store {seen}, %x[%i, %j] : type(x)"])
    assert "vector<" not in reduced(program)


def test_a_total_that_may_overlap_its_terms_keeps_its_order():
    program = row_totals("addi {}", "i32").replace(" {llvm.noalias}", "")
    assert "vector<" not in optimized(program, runtime_checks=False, **ALONG_ROWS).text


@pytest.mark.parametrize("lanes", [ALONG_ROWS, settings(sunk()), settings(in_place())])
def test_one_total_of_a_whole_nest(lanes):
    text = optimized(row_totals("addi {}", "i32", total="%y[0]"), **lanes).text
    assert re.findall(r"(?m)^( +)%\w+ = vector.reduction", text) == ["    "]


def test_a_total_is_not_touched_if_nothing_is_added_to_it():
    program = row_totals("addi {}", "i32", total="%y[symbol(%m) - 1]")
    assert "vector.reduction" in reduced(program)


def test_lanes_that_share_only_some_totals_stay_scalar():
    result = optimized(row_totals("addi {}", "i32", total="%y[%j floordiv 2]"), **ALONG_ROWS)
    assert "vector<" not in result.text
    assert any("same total" in remark.message for remark in result.report.remarks)


def test_a_carried_total():
    nest = body(
        "%zero = arith.constant 0.0 : f32",
        "%r = affine.for %j = 0 to 24 iter_args(%s = %zero) -> f32 {",
        "  %a = affine.load %x[%i, %j] : type(x)",
        f"  %t = arith.addf %a, %s {REASSOC} : f32",
        "  affine.yield %t : f32",
        "}",
        "affine.store %r, %y[%i] : type(y)",
        over="0..3",
    )
    program = kernel(nest, x="3x24xf32", y="3xf32")
    text = reduced(program)
    assert "vector.reduction" in text
    assert not re.search("alloc|scf.if", text)


@pytest.mark.parametrize(("nudged", "status"), [("%f2", "same"), ("%f3", "different")])
def test_verify_tolerates_rounding_only_where_a_flag_allows_it(nudged, status):
    program = kernel("affine.for i in 0..8: t[i] = x[i] * 2; y[i] = t[i] - x[i]; z[i] = x[i] * 3")
    program = program.replace("%f2 :", "%f2 fastmath<afn> :")
    value = nudged[-1]
    assert (
        verify(program, program.replace(f"constant {value}.0", f"constant {value}.000001")).status == status
    )
    assert (
        verify(program, program.replace(f"constant {value}.0", f"constant {value}.1")).status == "different"
    )


def test_lanes_do_not_race_in_a_parallel_loop_inside():
    nest = kernel("scf.for i in 0..8:\n  scf.parallel j in 0..8: y[i + j] += x[i, j]")
    program, lanes = nest.replace("addf", "maximumf"), settings('(Mark "vector" x)')
    assert "vector<" not in optimized(program, **lanes).text
    assert "vector<" in optimized(program.replace("i + j", "j"), **lanes).text


CHUNKS = '(Totals (For "parallel" (Strip x 8) {}))'


def sums(op, type, total, rows=24):
    nest = body(
        "affine.for j in 0..8:",
        "  %a = affine.load %x[%i mod 24, %j] : type(x)",
        f"  %s = affine.load %y[{total}] : type(y)",
        f'  %t = arith.{op.format("%s, %a")} : {type} loc("sum.py":1:2)',
        f"  affine.store %t, %y[{total}] : type(y)",
        over=f"0..{rows}",
    )
    return kernel(nest, x=f"24x8x{type}", y=f"32x{type}")


@pytest.mark.parametrize("inside", ["(Keep x)", '(Sink "vector" (Index x "%j") (Keep x))'])
@pytest.mark.parametrize("total", ["0", "%j"])
@pytest.mark.parametrize(
    ("op", "type"), [("addi {} overflow<nsw>", "i64"), (f"maxnumf {{}} {REASSOC}", "f32")]
)
def test_the_totals_of_threads_make_no_promises(op, type, total, inside):
    """They start at an identity, such as NaN, and pass through other values than the input's."""
    text = optimized(sums(op, type, total), **settings(CHUNKS.format(inside))).text
    assert "affine.parallel" in text
    assert 'loc("sum.py":1:2)' in text
    assert not re.search("nsw|nnan|ninf", text)


def test_lanes_that_take_turns_at_totals_make_no_promises():
    text = optimized(sums("addi {} overflow<nsw>", "i64", "%i + %j"), **settings(in_place())).text
    assert "vector<" in text
    assert "nsw" not in text


def test_a_long_loop_does_not_get_totals_for_each_iteration():
    program = sums("addi {}", "i32", "0", rows=1 << 30)
    assert "alloc" not in optimize(program, **settings(CHUNKS.format("(Keep x)"))).text


def in_pieces(nest, form, element="f32", **types):
    """A reordered sum in a loop that is too wide for the math library."""
    program = re.sub(r"(arith\.addf .*) :", rf"\1 {REASSOC} :", kernel(nest, **types)).replace("f32", element)
    return optimized(program, target="x86-64-v3", **settings(form)).text


UNROLLED_IN_LANES = '(For "vector" x (For "unrolled" (Index x "%j") (Inside x)))'


@pytest.mark.parametrize("total", ["i + 3 - j", "i + 24 - 8 * j"])
def test_pieces_that_add_to_each_others_totals_lose_no_step(total):
    nest = f"affine.for i in 0..20, j in 0..4: y[{total}] += exp(x[(i + j) // 3])"
    assert "vector<8xf32>" in in_pieces(nest, UNROLLED_IN_LANES)


def test_pieces_whose_totals_wrap_around_lose_no_step():
    nest = "affine.for i in 0..12: y[i % 8] += exp(x[i])"
    assert "vector<4xf64>" in in_pieces(nest, sunk(12), "f64", y="8xf32")


@pytest.mark.parametrize("total", ["i", "j, i", "j"])
def test_pieces_take_turns_if_their_totals_are_their_own_or_shared_by_all(total):
    text = in_pieces(f"affine.for i in 0..16, j in 0..2: y[{total}] += exp(log(x[j, i]))", UNROLLED_IN_LANES)
    assert re.findall(r"math\.(\w+)", text) == ["log", "log", "exp", "exp"] * 2
