"""The output is the input, except where loops changed."""

import pytest

from eggfuse import InputError, optimize
from support.programs import loops, optimized

BEFORE = """\
// A header,   spaced oddly, with ünïcödé.
#unused   = affine_map<(d0)->(d0+1)>
#origin = loc("model.py":3:4)

func.func   @other( %p : f32 )->f32{ return %p:f32 }   // stays
func.func @kernel(%x: memref<8xf32> {llvm.noalias},
\t\t%a: memref<8xf32> {llvm.noalias}, %y: memref<8xf32> {llvm.noalias}) attributes {note = "}"} {
  %two   =   arith.constant 2.000 : f32    // not touched
"""
LOOPS = """\
  affine.for %row = 0 to 8 {
    %input = affine.load %x[%row] : memref<8xf32> loc("load.py":1:1)
    // Doubling is exact.
    %doubled = arith.mulf %input, %two fastmath<nnan> {my.note = "kept"} : f32 loc(#origin)
    affine.store %doubled, %a[%row] {my.hint = 3 : i8} : memref<8xf32> loc("store.py":2:2)
  } loc("first.py":5:5)
  // The second stage.
  affine.for %row = 0 to 8 {
    %again = affine.load %a[%row] : memref<8xf32>
    %squared = arith.mulf %again, %again : f32  // A square.
    affine.store %squared, %y[%row] : memref<8xf32>
  } loc("second.py":6:6)
"""
AFTER = """\
  return   // the end
}


// No newline after this."""
PROGRAM = BEFORE + LOOPS + AFTER


def test_text_outside_the_loops_stays_byte_for_byte():
    text = optimized(PROGRAM).text
    assert loops(text) == ["affine.for"]
    assert text.startswith(BEFORE)
    assert text.endswith(AFTER)


@pytest.mark.parametrize(
    "kept",
    [
        "affine.for %row = 0 to 8",
        '%input = affine.load %x[%row] : memref<8xf32> loc("load.py":1:1)',
        '%doubled = arith.mulf %input, %two fastmath<nnan> {my.note = "kept"} : f32 loc(#origin)',
        'affine.store %doubled, %a[%row] {my.hint = 3 : i8} : memref<8xf32> loc("store.py":2:2)',
        "%squared = arith.mulf",
        '"first.py":5:5',
        '"second.py":6:6',
        "// The second stage.",
    ],
)
def test_rewritten_code_keeps_names_locations_attributes_and_comments(kept):
    assert kept in optimize(PROGRAM).text


def test_names_that_meet_in_one_loop_are_told_apart():
    program = PROGRAM.replace("%squared", "%doubled").replace("%again", "%input")
    assert loops(optimized(program).text) == ["affine.for"]


def test_windows_line_endings_are_kept_and_used():
    assert optimize(PROGRAM.replace("\n", "\r\n")).text == optimize(PROGRAM).text.replace("\n", "\r\n")


def test_a_byte_order_mark_is_skipped():
    assert optimize("\ufeff" + PROGRAM).text == optimize(PROGRAM).text


def test_optimizing_again_changes_nothing():
    once = optimize(PROGRAM).text
    assert optimize(once).text == once


@pytest.mark.parametrize(
    "text", ["", "\n", "// only a comment", "module {}", 'my.op "x" { other.op } : !my.t']
)
def test_a_file_without_loops_comes_back_as_it_is(text):
    result = optimize(text)
    assert (result.text, result.report.summary()) == (text, "nothing changed")


def test_the_pieces_of_a_split_file_are_optimized_on_their_own():
    text, report = optimize(f"{PROGRAM}\n// -----\n{PROGRAM}", split_input_file=True)
    assert text == "{0}\n// -----\n{0}".format(optimize(PROGRAM).text)
    assert (report.loops_before, report.loops_after) == (4, 2)


def test_bad_input_is_reported_under_the_given_name():
    with pytest.raises(InputError, match=r"model\.mlir:18:27: error: .*%missing"):
        optimize(PROGRAM.replace("%again, %again", "%missing, %again"), filename="model.mlir")
