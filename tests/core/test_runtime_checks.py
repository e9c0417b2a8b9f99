"""Unmarked code is fused behind one test. `optimized` also runs it on arguments that do overlap."""

import pytest

from eggfuse import optimize
from support.programs import enclosing, kernel, loops, optimized, sides

CHAIN = """
    scf.for i in 0..8: a[i] = x[i] * 2
    scf.for i in 0..8: b[i] = a[i] + 1
    scf.for i in 0..8: y[i] = b[i] * a[i]
"""
LAUNCH = """
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) \
threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
"""
DEVICE_CODE = {
    "gpu.launch": lambda noalias: kernel(LAUNCH + CHAIN + "    gpu.terminator\n    }", noalias=noalias),
    "mapped loop": lambda noalias: kernel(
        "scf.forall k in 0..1 {mapping = [#gpu.block<x>]}:" + CHAIN, noalias=noalias
    ),
    "memory space": lambda noalias: kernel(CHAIN, noalias=noalias, **dict.fromkeys("abxy", "8xf32, 3")),
}


def test_a_region_gets_one_test_with_the_original_on_its_other_side():
    program = kernel(CHAIN, noalias=False)
    text, report = optimized(program)
    fast, slow = sides(text)
    assert (report.runtime_checks, report.loops_before, report.loops_after) == (1, 3, 1)
    assert loops(fast) == ["scf.for"]
    assert " ".join(slow.split()) in " ".join(program.split())
    assert len(loops(slow)) == 3


@pytest.mark.parametrize(
    "inside", ["?xf32", "8xf32, strided<[2], offset: 1>", "?xf32, strided<[?], offset: ?>"]
)
def test_the_test_covers_dynamic_sizes_and_strided_layouts(inside):
    program = kernel(CHAIN.replace("8", "n" if "?" in inside else "8"), noalias=False, a=inside, y=inside)
    assert optimized(program, maximal=True).report.runtime_checks == 1


def test_arguments_that_are_only_read_are_not_compared():
    program = kernel(
        """
        scf.for i in 0..8: y[i] = p[i] * q[i]
        scf.for i in 0..8: y[i] += p[i] + q[i]
        """,
        noalias=False,
    )
    assert optimized(program).text.count("arith.ori") == 2


def test_overlap_and_extents_share_one_test():
    program = kernel(
        """
        scf.for i in 0..n: a[i] = x[i] * 2
        scf.for i in 0..m: y[i] = a[i] + x[i]
        """,
        noalias=False,
    )
    text, report = optimized(program, maximal=True)
    assert {"check-overlap", "check-extents"} <= set(report.rules)
    assert [len(loops(side)) for side in sides(text)] == [1, 2]


@pytest.mark.parametrize(("first", "second"), [("%rows", "%columns"), ("%columns", "%rows")])
def test_extents_are_compared_with_each_other_whichever_is_used_first(first, second):
    program = f"""
    // run: dims=5,7,9
    // run: dims=7,5,9
    // run: dims=6,6,9
    func.func @kernel(%x: memref<?x?xf32> {{llvm.noalias}}, %y: memref<?xf32> {{llvm.noalias}}) -> index {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %rows = memref.dim %x, %c0 : memref<?x?xf32>
      %columns = memref.dim %x, %c1 : memref<?x?xf32>
      %size = arith.muli %rows, %columns : index
      %one = arith.constant 1.0 : f32
      scf.for %i = %c0 to {first} step %c1 {{
        memref.store %one, %y[%i] : memref<?xf32>
      }}
      scf.for %i = %c0 to {second} step %c1 {{
        %v = memref.load %y[%i] : memref<?xf32>
        %w = arith.addf %v, %one : f32
        memref.store %w, %y[%i] : memref<?xf32>
      }}
      return %size : index
    }}
    """
    assert "check-extents" in optimized(program, maximal=True).report.rules


def test_there_is_no_test_where_it_gains_nothing():
    program = kernel(
        """
        scf.for i in 0..8: a[i] = x[i] * 2
        scf.for i in 0..8: y[i] = a[7 - i]
        """,
        noalias=False,
    )
    assert optimized(program).text == program


def test_the_test_stands_outside_every_loop():
    program = kernel("scf.for k in 0..3:" + CHAIN, noalias=False)
    assert enclosing(optimized(program).text, "scf.if") == [[]]


def test_checks_can_be_forbidden():
    program = kernel(CHAIN, noalias=False)
    assert optimized(program, runtime_checks=False).text == program


@pytest.mark.parametrize("place", DEVICE_CODE)
def test_device_code_is_fused_but_never_gets_a_test(place):
    assert optimize(DEVICE_CODE[place](True)).report.rules["fuse-producer"] == 2
    assert optimize(DEVICE_CODE[place](False)).text == DEVICE_CODE[place](False)


@pytest.mark.parametrize(
    "line",
    [
        "call @idle() : () -> ()",
        "%r = call @one() : () -> f32",
        "%p:2 = // a = b\n call @two() : () -> (f32, f32)",
        '"func.call"() {callee = @idle} : () -> ()',
    ],
)
def test_an_op_without_its_dialect_gets_it_when_it_moves_behind_the_test(line):
    callees = """
        func.func private @idle() { return }
        func.func private @one() -> f32 { %c = arith.constant 1.0 : f32 return %c : f32 }
        func.func private @two() -> (f32, f32) { %c = arith.constant 1.0 : f32 return %c, %c : f32, f32 }
    """
    program = kernel(CHAIN + "    HERE.marker\n" + CHAIN.replace("8", "5"), noalias=False, outside=callees)
    text = optimized(program.replace("HERE.marker", line), maximal=True).text
    assert text.count("func.call") == 2
