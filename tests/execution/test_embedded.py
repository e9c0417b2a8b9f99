"""The embedded engine against compiled code, op by op."""

from pathlib import Path

import pytest

from eggfuse.execution.embedded import arithmetic
from support.engines import assert_engines_agree, outcomes

STRUCTURES = Path(__file__).with_name("structures.mlir").read_text()


def mapping(number, source, result, body):
    """A function that computes `%r` from the elements `%x` and `%y`."""
    inputs, output = f"memref<64x{source}>", f"memref<64x{result}>"
    return f"""func.func @f{number}(%a: {inputs}, %b: {inputs}, %c: {output}) {{
      affine.for %i = 0 to 64 {{
        %x = affine.load %a[%i] : {inputs}
        %y = affine.load %b[%i] : {inputs}
        {body}
        affine.store %r, %c[%i] : {output}
      }}
      return
    }}\n"""


def integer_cases(type):
    """On `%p`, which takes both signs and overflows, and `%q`, which is from 1 to 4."""
    operands = f"""%k = arith.constant -77 : {type}
        %one = arith.constant 1 : {type}
        %p = arith.muli %x, %k : {type}
        %q = arith.addi %y, %one : {type}\n"""
    for name, template in arithmetic.INTEGER.items():
        if name.startswith("arith") and "b}" in template:
            yield type, type, f"{operands}%r = {name} %p, %q : {type}"
        elif name == "math.ipowi":
            continue  # LLVM's lowering needs a pass of its own
        elif name.startswith("math"):
            yield type, type, f"{operands}%r = {name} %p : {type}"
    yield type, "i1", f"{operands}%low, %r = arith.addui_extended %p, %k : {type}, i1"
    for sign in "su":
        yield type, type, f"{operands}%low, %r = arith.mul{sign}i_extended %p, %k : {type}"
    for predicate in arithmetic.INTEGER_PREDICATES:
        yield type, "i1", f"{operands}%r = arith.cmpi {predicate}, %p, %y : {type}"
    for name, result in (
        ("extsi", "i64"),
        ("extui", "i64"),
        ("trunci", "i4"),
        ("sitofp", "f32"),
        ("uitofp", "f32"),
    ):
        yield type, result, f"{operands}%r = arith.{name} %p : {type} to {result}"


def float_cases(type):
    for name in ("addf", "subf", "mulf", "divf", "remf", "maximumf", "minimumf", "maxnumf", "minnumf"):
        yield type, type, f"%p = math.sqrt %x : {type}\n%r = arith.{name} %p, %y : {type}"
    for name in ("exp", "log", "tanh", "rsqrt", "absf", "floor", "roundeven"):
        yield type, type, f"%r = math.{name} %x : {type}"
    yield type, "i32", f"%r = arith.fptosi %x : {type} to i32"


def other_cases():
    for predicate in arithmetic.FLOAT_PREDICATES:
        yield "f32", "i1", f"%p = math.sqrt %x : f32\n%r = arith.cmpf {predicate}, %p, %y : f32"
    for result in ("f16", "bf16"):
        yield "f32", result, f"%r = arith.truncf %x : f32 to {result}"
    yield "f32", "i32", "%r = arith.bitcast %x : f32 to i32"
    yield "f32", "f32", "%s, %r = math.sincos %x : f32"
    yield "f32", "f32", "%r = math.fma %x, %y, %x : f32"
    yield "index", "index", "%p = index.sub %x, %y\n%r = index.maxu %p, %y"
    for name in ("add", "sub", "mul"):
        yield "complex<f32>", "complex<f32>", f"%r = complex.{name} %x, %y : complex<f32>"


CASES = {
    "i8": list(integer_cases("i8")),
    **{type: list(float_cases(type)) for type in ("f16", "bf16", "f32")},
    "other": list(other_cases()),
}


@pytest.mark.llvm
@pytest.mark.parametrize("group", CASES)
def test_arithmetic_is_bit_exact(group, tmp_path):
    text = "".join(mapping(number, *case) for number, case in enumerate(CASES[group]))
    assert_engines_agree(text, tmp_path / "program.so", signed=True)


@pytest.mark.llvm
def test_control_flow_views_and_vectors(tmp_path):
    assert_engines_agree(STRUCTURES, tmp_path / "program.so")


def test_known_results():
    results = {symbol: outcome.observed.get("result 0") for symbol, outcome in outcomes(STRUCTURES)}
    assert results["collatz"].values == 7
    assert results["triangle"].values == 3
    assert results["bytes"].values == 0x3F
