"""Where `prefetch-streams` asks for a row that several loops walk."""

import re

from eggfuse import optimize
from support.programs import kernel
from support.rules import rule_file

ROWS = """
    affine.for i in 0..1024:
        affine.for j in 0..2048: a[i] += x[i, j]
        affine.for j in 0..2048: b[i] += sqrt(x[i, j] - a[i])
        affine.for j in 0..2048: y[i, j] = x[i, j] * b[i]
"""


def fetched(op, **types):
    """For each innermost loop, the arrays that it asks for."""
    source = kernel(ROWS, **types).replace("math.sqrt", op)
    text = optimize(source, target="x86-64-v3", fast_math=True).text
    return [set(re.findall(r"prefetch (%\w+)", loop)) for loop in text.split("affine.for")[-3:]]


def test_a_loop_that_is_busy_with_math_asks_for_all():
    assert fetched("math.exp") == [set(), {"%x", "%y"}, set()]


def test_not_for_an_array_of_another_shape():
    assert fetched("math.exp", y="1024x2050xf32") == [set(), {"%x"}, {"%y"}]


def test_not_a_loop_of_plain_arithmetic():
    assert "%y" in fetched("math.absf")[2]


def test_not_through_a_view_that_the_loop_itself_makes():
    flat = """
    func.func @f(%x: memref<?x?xf32> {llvm.noalias}, %n: index, %m: index) -> memref<?xf32> {
      %size = arith.muli %n, %m : index
      %y = memref.alloc(%size) : memref<?xf32>
      affine.for %i = 0 to %n {
        affine.parallel (%j) = (0) to (symbol(%m)) {
          %0 = affine.load %x[%i, %j] : memref<?x?xf32>
          %1 = arith.muli %i, %m : index
          %2 = arith.addi %1, %j : index
          memref.store %0, %y[%2] : memref<?xf32>
        }
      }
      return %y : memref<?xf32>
    }"""
    assert re.findall(r"prefetch (%\w+)", optimize(flat, target="x86-64-v3").text) == ["%x"]


def test_a_sum_does_not_ask_for_a_loop_of_several_dimensions():
    nests = """
    affine.for i in 0..4096:
        affine.for j in 0..32: s[i] += z[i, j]
        affine.parallel k in 0..4, l in 0..32: y[i, k, l] = x[i, k, l] * s[i]
    """
    rules = rule_file("""
    (rule ((= n (Built k x)) (outermost x)) ((prefer n (Keep x))) :name "keep")
    (rule ((= n (Built k x)) (= (height x) 1) (child x y))
          ((prefer n (Merged (For "parallel" x
             (For "parallel" (Strip y 8) (For "vector" (Point y 8) (Inside y)))))))
          :name "lanes")
    (rule ((= s (Stored b))) ((prefer s (Prefetch b 512))) :name "ahead")""")
    text = optimize(kernel(nests), rules=[rules], target="x86-64-v3").text
    before, inside = text.split("affine.parallel")
    assert "iter_args" in before and "prefetch" not in before
    assert re.search(r"prefetch %x\[%ahead, %k, %l\]", inside)


def test_not_for_the_lines_that_a_loop_steps_over():
    source = kernel("affine.for i in 0..200000, j in 0..16: y[4096 * i + j] = x[4096 * i + j] * 2")
    assert sorted(re.findall(r"prefetch (%\w+)", optimize(source, target="x86-64-v4").text)) == ["%x", "%y"]
