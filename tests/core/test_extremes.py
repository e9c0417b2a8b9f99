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
