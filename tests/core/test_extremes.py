"""A rewritten bound does not overflow where the input's did not."""

import pytest

from eggfuse import optimize
from support.programs import loops, optimized

MOST, LEAST = 2**63 - 1, -(2**63)


def shifted(bounds, subscript, *runs):
    """Two loops that fuse only if the second is shifted."""
    type = "memref<128xf32>"
    arguments = ", ".join(f"%{name}: {type} {{llvm.noalias}}" for name in "xty")
    nests = [
        f"""  affine.for %i = {bounds} {{
    %v = affine.load %{source}[{subscript} + {offset}] : {type}
    affine.store %v, %{target}[{subscript}] : {type}
  }}\n"""
        for source, target, offset in (("x", "t", 0), ("t", "y", 1))
    ]
    lines = "".join(f"// run: ints={a},{b}\n" for a, b in runs)
    return f"{lines}func.func @f(%a: index, %b: index, {arguments}) {{\n{''.join(nests)}  return\n}}\n"


@pytest.mark.parametrize(
    ("bounds", "runs"),
    [
        ("0 to %a", [(LEAST, 0), (9, 0)]),
        ("0 to min affine_map<()[s] -> (s, 100)>()[%a]", [(MOST, 0), (LEAST, 0), (9, 0)]),
        ("max affine_map<()[s] -> (s, 0)>()[%a] to 100", [(MOST, 0), (LEAST, 0), (9, 0)]),
        ("%a to %b", [(MOST, MOST), (MOST, LEAST), (LEAST, LEAST), (3, 9)]),
    ],
)
def test_loops_still_fuse_with_their_bounds_clamped(bounds, runs):
    text = optimized(shifted(bounds, "%i", *runs)).text
    assert any(len(loops(nest)) == 1 and "%x[" in nest and "%y[" in nest for nest in text.split("\n  }"))
    assert "_clamped" in text


@pytest.mark.parametrize(
    ("bounds", "subscript"),
    [
        ("%a to %b", "%i - symbol(%a)"),
        ("0 to min affine_map<()[a, b] -> (a - b, 100)>()[%a, %b]", "%i"),
    ],
)
def test_a_loop_keeps_its_range_if_clamping_would_change_it(bounds, subscript):
    program = shifted(bounds, subscript)
    text, report = optimize(program)
    assert text == program
    assert any("could overflow" in note.message for remark in report.remarks for note in remark.notes)


def test_a_bound_that_stays_as_it_is_needs_no_clamp():
    text = optimized(shifted("0 to %a", "%i", (9, 0)).replace("+ 1]", "+ 0]")).text
    assert len(loops(text)) == 1
    assert "_clamped" not in text


def test_a_narrow_index_leaves_no_room_for_a_clamp():
    program = shifted("0 to min affine_map<()[s] -> (s, 100)>()[%a]", "%i")
    module = f"module attributes {{dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<index, 32>>}} {{\n{program}}}"
    assert optimize(module).text == module


def computing(lines, bounds="0 to 8"):
    """Loops that fuse if the second is shifted. These lines end its body."""
    return f"""// run: ints={MOST}
// run: ints=30000000000
// run: ints=5
func.func @f(%a: index, %x: memref<9xindex> {{llvm.noalias}}, %y: memref<9xindex> {{llvm.noalias}}) {{
  %zero = arith.constant 0 : index
  %factor = arith.constant 1103515245 : index
  affine.for %i = {bounds} {{
    affine.store %i, %x[%i] : memref<9xindex>
  }}
  affine.for %i = {bounds} {{
    %v = affine.load %x[%i + 1] : memref<9xindex>
    affine.store %v, %y[%i] : memref<9xindex>
    {lines}
  }}
  return
}}"""


HASH = "%sum = arith.addi %a, %i : index\n%hash = arith.muli %sum, %factor : index\n"
STORE = "\naffine.store %r, %y[%i] : memref<9xindex>\n"


def test_a_hash_wraps_around_before_it_is_divided():
    lines = """%wide = arith.index_cast %hash : index to i64
        %divisor = arith.constant 5 : i64
        %q = arith.floordivsi %wide, %divisor : i64
        %r = arith.index_cast %q : i64 to index"""
    assert "arith.floordivsi" in optimized(computing(HASH + lines + STORE), maximal=True).text


def test_a_guard_on_a_hash_is_not_solved_for_the_counter():
    branch = "%on = arith.cmpi slt, %hash, %zero : index\nscf.if %on {\n{}\n}"
    body = "%v = affine.load %x[%i + 1] : memref<9xindex>\n    affine.store %v, %y[%i] : memref<9xindex>"
    program = computing("").replace(body, HASH + branch.replace("{}", body))
    assert "%factor :" in optimized(program, maximal=True).text


def test_a_bound_that_is_also_data_is_not_clamped():
    once = "affine.for %r = %a to affine_map<()[s] -> (s + 1)>()[%a] {" + STORE + "}"
    program = computing(once, "0 to min affine_map<()[s] -> (s, 8)>()[%a]").replace(str(MOST), str(2**60))
    assert "_clamped" not in optimized(program, maximal=True).text
