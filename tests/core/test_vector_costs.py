"""Vector code that looks cheap and is not: the cost model has to pass it over."""

import re

import pytest

from eggfuse import optimize
from support.programs import enclosing, kernel, optimized

AVX512 = {"target": "x86-64-v4"}


def running_sum(test, first, later):
    return kernel(f"""
        %zero = arith.constant 0 : index
        %one = arith.constant 1 : index
        scf.for i in 0..128, j in 0..64:
            {test}
            scf.if %test {{
            {first}
            }} else {{
            {later}
            }}
    """)


START = "y[i, j] = x[i, j]"
STEP = """%before = arith.subi %j, %one : index
            %sum = memref.load %y[%i, %before] : type(y)
            y[i, j] = sum + x[i, j]"""


@pytest.mark.parametrize(("predicate", "sides"), [("eq", (START, STEP)), ("ne", (STEP, START))])
def test_the_first_step_of_a_running_sum_is_a_statement_of_its_own(predicate, sides):
    program = running_sum(f"%test = arith.cmpi {predicate}, %j, %zero : index", *sides)
    assert "%test" not in optimized(program, **AVX512).text


@pytest.mark.parametrize("column", [0, 1, 62, 63, 64])
@pytest.mark.parametrize("predicate", ["eq", "ne"])
def test_each_side_of_a_test_for_one_column_keeps_its_iterations(predicate, column):
    test = f"%at = arith.constant {column} : index\n%test = arith.cmpi {predicate}, %j, %at : index"
    program = running_sum(test.replace("\n", "\n" + " " * 12), START, "y[i, j] = x[i, j] * 3")
    assert "mulf" in optimized(program, **AVX512).text or (predicate, column) == ("ne", 64)


def test_a_branch_on_data_is_not_repeated_for_each_lane():
    test = "%flag = memref.load %f[%j] : memref<64xi1>\n            %inner = arith.cmpi ne, %j, %zero : index"
    test += "\n            %test = arith.andi %flag, %inner : i1"
    program = running_sum(test, STEP, START).replace("@kernel(", "@kernel(%f: memref<64xi1> {llvm.noalias}, ")
    assert optimized(program, **AVX512).text.count("scf.if") <= 8


def test_the_channels_of_a_pixel_are_stored_together():
    program = kernel("affine.for i in 0..720, j in 0..1280, c in 0..3: y[i, j, c] = x[i, j, c] / s[c]")
    text = optimize(program, **AVX512).text
    assert "masked" not in text and max(map(len, enclosing(text, "store"))) == 2


def test_jamming_does_not_multiply_many_streams():
    outputs = "; ".join(f"{name}[k, i, j] = x{n}[k, i, j] * 2" for n, name in enumerate("abcd"))
    program = kernel(f"affine.for k in 0..40, i in 0..256, j in 0..256: {outputs}; y[i, j] += a[k, i, j]")
    assert len(re.findall(r"load %x\d", optimize(program, **AVX512).text)) <= 12


def test_a_loop_that_a_branch_may_skip_stays_innermost():
    program = kernel("""
        %zero = arith.constant 0.0 : f32
        affine.for i in 0..256, k in 0..256, j in 0..256:
            %factor = affine.load %a[%i, %k] : memref<256x256xf32>
            %test = arith.cmpf one, %factor, %zero : f32
            scf.if %test {
            y[i, j] += factor * x[k, j]
            }
    """).replace("@kernel(", "@kernel(%a: memref<256x256xf32> {llvm.noalias}, ")
    assert optimize(program, **AVX512).text.count("scf.if") == 1
