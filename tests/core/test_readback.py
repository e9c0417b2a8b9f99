"""Bugs are injected into the printer, and the check of the printed text has to stop each."""

import re

import pytest

from eggfuse import optimize
from eggfuse.emit import headers, printer, splice, syntax, writer
from support.programs import kernel, optimized

SHIFTED = """
    {0} i in 0..n: t[i] = x[i] * 2; x[i] = 1
    {0} i in 1..n: y[i] = t[i] + t[i - 1]
"""
STEPPED = """
    {0} i in 1..n step 3: t[i] = x[i] * 2
    {0} i in 1..n step 3: y[i] = t[i] - z[i]
"""
GUARDED = """
    {0} i in 0..9: y[i] = x[i] * 2
    {0} i in 0..7: z[i] = x[i] - y[i]
"""
ESCAPING = """
func.func @kernel(%x: memref<8xf32> {llvm.noalias}, %y: memref<8xf32> {llvm.noalias}) -> f32 {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 8 {
    %v = affine.load %x[%i] : memref<8xf32>
    affine.store %v, %y[%i] : memref<8xf32>
  }
  %sum = affine.for %i = 0 to 8 iter_args(%s = %zero) -> f32 {
    %v = affine.load %y[%i] : memref<8xf32>
    %t = arith.addf %s, %v : f32
    affine.yield %t : f32
  }
  cf.br ^done
^done:
  return %sum : f32
}
"""
FORWARDED_INDEX = """
func.func @kernel(%x: memref<64xf32> {llvm.noalias}, %y: memref<8xf32> {llvm.noalias}) {
  %k = memref.alloc() : memref<8xindex>
  affine.for %i = 0 to 8 {
    affine.store %i, %k[%i] : memref<8xindex>
  }
  affine.for %i = 0 to 8 {
    %j = affine.load %k[%i] : memref<8xindex>
    USE
    %v = memref.load %x[%r] : memref<64xf32>
    affine.store %v, %y[%i] : memref<8xf32>
  }
  memref.dealloc %k : memref<8xindex>
  return
}
"""
SYMBOL_USES = [
    "%r = affine.apply affine_map<()[s] -> (63 - s)>()[%j]",
    "%r = affine.apply affine_map<(d)[s] -> (d * s)>(%i)[%j]",
    """%m = affine.apply affine_map<(d) -> (d + 1)>(%j)
    %r = affine.apply affine_map<()[s] -> (s * 2)>()[%m]""",
]


def assert_stopped(program, complaint):
    result = optimize(program, maximal=True)
    assert result.text == program
    assert any(re.search(f"printed wrongly .*{complaint}", w.message) for w in result.report.warnings)


def after(monkeypatch, owner, name, change):
    """Passes what a function returns through `change`."""
    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments, **keywords: change(original(*arguments, **keywords)))


def edit_text(monkeypatch, pattern, replacement):
    def change(edit):
        text, count = re.subn(pattern, replacement, edit.text, count=1)
        assert count, edit.text
        return edit._replace(text=text)

    after(monkeypatch, splice.Splice, "edit", change)


@pytest.mark.parametrize("kind", ["affine.for", "scf.for"])
class TestSabotage:
    @pytest.mark.parametrize("nests", [SHIFTED, STEPPED, GUARDED])
    def test_the_true_printer_passes(self, kind, nests):
        program = kernel(nests.format(kind))
        assert optimized(program, maximal=True).text != program

    def test_an_upper_bound_that_is_one_short(self, monkeypatch, kind):
        after(monkeypatch, headers, "_end", lambda end: end - 1)
        assert_stopped(kernel(STEPPED.format(kind)), "upper bound")

    def test_a_lower_bound_that_is_out_of_step(self, monkeypatch, kind):
        after(monkeypatch, headers, "_lower", lambda bounds: [bound + 1 for bound in bounds])
        assert_stopped(kernel(STEPPED.format(kind)), "lower bound")

    def test_a_lost_step(self, monkeypatch, kind):
        edit_text(monkeypatch, r"step (%c)?3", "step 1" if kind == "affine.for" else "step %c1")
        assert_stopped(kernel(STEPPED.format(kind)), "step")

    def test_a_counter_that_is_taken_for_the_index(self, monkeypatch, kind):
        after(monkeypatch, writer, "_in_steps", lambda e: e // 3 if "u0" in e.variables() else e)
        assert_stopped(kernel(STEPPED.format(kind)), "subscript")

    def test_a_misspelled_expression(self, monkeypatch, kind):
        monkeypatch.setattr(writer, "spelled", lambda e, atom: syntax.spelled(e - e.constant, atom))
        assert_stopped(
            kernel(GUARDED.format(kind)) if kind == "affine.for" else kernel(SHIFTED.format(kind)), ""
        )

    def test_a_guard_that_points_the_wrong_way(self, monkeypatch, kind):
        edit_text(monkeypatch, *((r"\(-d0 \+ 6", "(d0 - 6") if kind == "affine.for" else ("sle", "sge")))
        assert_stopped(kernel(GUARDED.format(kind)), "guard")

    def test_a_lost_store(self, monkeypatch, kind):
        edit_text(monkeypatch, r"\w+\.store [^\n]*%z[^\n]*", "")
        assert_stopped(kernel(GUARDED.format(kind)), "missing")

    def test_swapped_operands(self, monkeypatch, kind):
        edit_text(monkeypatch, r"subf (%\w+), (%\w+)", r"subf \2, \1")
        assert_stopped(kernel(GUARDED.format(kind)), "stored value")

    def test_a_buffer_that_is_too_small(self, monkeypatch, kind):
        after(
            monkeypatch,
            splice.Splice,
            "edit",
            lambda e: e._replace(text=e.text.replace("<2xf32>", "<1xf32>")),
        )
        assert_stopped(kernel(SHIFTED.format(kind)), "new buffer")

    def test_a_definition_after_its_use(self, monkeypatch, kind):
        edit_text(monkeypatch, r"(?s)(%t\w* = memref.alloc[^\n]*)(.*)", r"\2\n\1")
        assert_stopped(kernel(SHIFTED.format(kind)), "used before it is defined")

    def test_a_value_that_does_not_exist(self, monkeypatch, kind):
        edit_text(monkeypatch, r"%x\[", "%nowhere[")
        assert_stopped(kernel(GUARDED.format(kind)), "%nowhere is used where it is not defined")

    def test_a_name_that_is_taken(self, monkeypatch, kind):
        edit_text(monkeypatch, r"\{\n", "{\n%y_too = arith.constant 1 : index\n")
        program = kernel(GUARDED.format(kind)).replace(") {\n", ", %y_too: index) {\n", 1)
        assert_stopped(program, "%y_too is defined twice")


def test_an_affine_access_on_the_index_of_an_scf_loop(monkeypatch):
    edit_text(monkeypatch, "memref.load", "affine.load")
    assert_stopped(kernel(GUARDED.format("scf.for")), "as a dimension, which it is not")


def test_a_total_that_is_not_passed_on(monkeypatch):
    edit_text(monkeypatch, r"(?s)(iter_args\((%\w+).*?yield )%\w+", r"\1\2")
    assert_stopped(ESCAPING, "passed on")


def test_a_result_that_another_block_loses(monkeypatch):
    assert optimized(ESCAPING, maximal=True).text != ESCAPING
    edit_text(monkeypatch, r"%sum = ", "%other = ")
    assert_stopped(ESCAPING, "%sum is no longer defined")


@pytest.mark.parametrize("use", SYMBOL_USES)
def test_an_index_that_is_forwarded_to_a_symbol(monkeypatch, use):
    program = FORWARDED_INDEX.replace("USE", use)
    assert "memref.alloc" not in optimized(program).text
    monkeypatch.setattr(printer, "_becomes_symbol", lambda value: False)
    warnings = optimize(program).report.warnings
    assert any("takes the dimension" in warning.message for warning in warnings)


def test_an_op_after_the_end_of_the_block(monkeypatch):
    edit_text(monkeypatch, "^", "func.return\n")
    assert_stopped(kernel(GUARDED.format("scf.for")), "func.return is not the last op")
