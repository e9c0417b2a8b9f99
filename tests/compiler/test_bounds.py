"""A compiled function raises an error rather than reach outside an array."""

import numpy as np
import pytest

import eggfuse
from support.tensors import LOOP, checked

pytestmark = pytest.mark.llvm
X = np.arange(8, dtype="f4")

# As JAX broadcasts a run-time shape: the length is passed as data, and an `x` of one element is repeated.
BROADCAST = """\
func.func @main(%length: tensor<1xi32>, %x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %room = tensor.empty() : tensor<2xi32>
  %shape = tensor.insert_slice %length into %room[0] [1] [1] : tensor<1xi32> into tensor<2xi32>
  %first = tensor.extract %shape[%c0] : tensor<2xi32>
  %n = arith.index_cast %first : i32 to index
  %size = tensor.dim %x, %c0 : tensor<?xf32>
  %one = arith.cmpi eq, %size, %c1 : index
  %empty = tensor.empty(%n) : tensor<?xf32>
  %r = linalg.map outs(%empty : tensor<?xf32>) (%old: f32) {
    %i = linalg.index 0 : index
    %k = arith.select %one, %c0, %i : index
    %v = tensor.extract %x[%k] : tensor<?xf32>
    linalg.yield %v : f32
  }
  return %r : tensor<?xf32>
}
"""
# y[i] = x[i - 1], but for the first; and then y[k[i]] = 0, in a callee.
PLAIN = """\
!m = memref<?xf32>
func.func private @clear(%y: !m, %k: memref<2xindex>) {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 2 {
    %at = affine.load %k[%i] : memref<2xindex>
    memref.store %zero, %y[%at] : !m
  }
  return
}
func.func @main(%x: !m, %y: !m, %k: memref<2xindex>, %n: index) {
  affine.for %i = 0 to %n {
    affine.if affine_set<(i) : (i - 1 >= 0)>(%i) {
      %v = affine.load %x[(%i - 1) mod 8] : !m
      affine.store %v, %y[%i] : !m
    }
  }
  call @clear(%y, %k) : (!m, memref<2xindex>) -> ()
  return
}
"""
CLAMPED = """\
func.func @main(%x: tensor<8xf32>, %k: index) -> f32 {
  %c7 = arith.constant 7 : index
  %at = arith.minui %k, %c7 : index
  %v = tensor.extract %x[%at] : tensor<8xf32>
  return %v : f32
}
"""
COPY = """\
!m = memref<?xf32>
func.func @main(%x: !m, %y: !m) {
  memref.copy %x, %y : !m to !m
  return
}
"""
ONE_OP = """\
!t = tensor<?x?xf32>
func.func @main(%x: !t, %y: !t, %n: index) -> !t {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1 : index
  %r = OP
  return %r : !t
}
"""
ZEROS = "{ ^bb0(%i: index, %j: index): tensor.yield %zero : f32 }"
ATOMIC = """\
!m = memref<?xi32>
func.func @main(%x: !m, %k: index, %new: i32) {
  %old = memref.atomic_rmw assign %new, %x[%k] : (i32, !m) -> i32
  return
}
"""
# The assertion reads what the function has written, so it cannot run beforehand.
DIVIDING = """\
func.func @main(%x: memref<8xf32>, %n: index, %valid: memref<1xi1>) -> f32 {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %some = arith.cmpi ne, %n, %c0 : index
  memref.store %some, %valid[%c0] : memref<1xi1>
  %ok = memref.load %valid[%c0] : memref<1xi1>
  cf.assert %ok, "access 1"
  %k = arith.divui %c8, %n : index
  %v = memref.load %x[%k] : memref<8xf32>
  return %v : f32
}
"""
SIZED = """\
func.func @main(%x: tensor<Nxf32>, %m: index, %sizes: tensor<2xindex>, %n: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  SIZE
  %empty = tensor.empty(%size) : tensor<?xf32>
  %part = tensor.extract_slice %x[0] [%m] [1] : tensor<Nxf32> to tensor<?xf32>
  %r = linalg.negf ins(%part : tensor<?xf32>) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
"""
NOT_ZERO = '%some = arith.cmpi ne, %n, %c0 : index\n  cf.assert %some, "no parts"'


def test_a_subscript_that_follows_from_the_arguments_is_checked_before_the_loops():
    loops, _, guards = checked(BROADCAST)
    assert "cf.assert" not in loops.text and "f32" not in guards["bounds"].replace("xf32", "")
    function, length = eggfuse.compile(BROADCAST), np.array([8], "i4")
    assert function(length, X).tolist() == X.tolist() and function(length, X[3:4]).tolist() == [3] * 8
    with pytest.raises(ValueError, match=r"memref.load on line \d+ of the loops is out of bounds"):
        function(length, X[:7])


def test_plain_loops_are_checked_exactly():
    assert checked(PLAIN).loops.text.count("cf.assert") == 1  # a store to `y` could change `k`
    function, y, k = eggfuse.compile(PLAIN), np.ones(8, "f4"), np.array([0, 7])
    function(X[:7], y, k, 8)
    assert y.tolist() == [0, 0, 1, 2, 3, 4, 5, 0]
    for arguments, complaint in [
        ((X[:6], y, k, 8), "affine.load on line 13"),
        ((X, y, k, 9), "affine.store on line 14"),
        ((X, y, k + 1, 8), "memref.store on line 6"),
        ((X, y, k - 1, 8), "memref.store on line 6"),
    ]:
        with pytest.raises(ValueError, match=complaint):
            function(*arguments)


def test_a_slice_is_checked_though_every_shape_is_constant():
    function = eggfuse.compile(LOOP)
    assert function(np.ones(8, "f4"), 9).tolist() == [1] * 8
    with pytest.raises(ValueError, match="subview on line"):
        function(X, 10)


def test_a_stride_that_wraps_around_is_refused():
    view = "memref<5xf32, strided<[?]>>"
    function = eggfuse.compile(f"""
    func.func @f(%x: memref<8xf32>, %stride: index) -> f32 {{
      %view = memref.subview %x[0] [5] [%stride] : memref<8xf32> to {view}
      %v = affine.load %view[1] : {view}
      return %v : f32
    }}""")
    assert function(X, 1) == X[1]
    with pytest.raises(ValueError, match="subview on line"):
        function(X, 2**62)


def test_a_subscript_that_is_sure_to_fit_costs_nothing():
    loops, _, guards = checked(CLAMPED)
    assert not guards and "cf.assert" not in loops.text


def test_a_copy_needs_equal_sizes():
    function = eggfuse.compile(COPY)
    function(X, y := np.zeros(8, "f4"))
    assert y.tolist() == X.tolist()
    with pytest.raises(ValueError, match="copy on line 3"):
        function(X, y[:7])


@pytest.mark.parametrize(
    ("op", "result", "misfit", "complaint"),
    [
        ("tensor.insert_slice %x into %y[0, 0] [%one, %n] [1, 1] : !t into !t", [[0, 1]], (3, 2), "copy"),
        ("tensor.concat dim(0) %x, %y : (!t, !t) -> !t", [[0, 1], [7, 7]], (3, 2), "copy"),
        (f"tensor.pad %x low[0, %n] high[0, 0] {ZEROS} : !t to !t", [[0, 0, 0, 1]], (2, -1), "subview"),
    ],
)
def test_ops_that_become_copies_are_checked(op, result, misfit, complaint):
    function, y = eggfuse.compile(ONE_OP.replace("OP", op)), np.full((1, 2), 7, "f4")
    assert function(X[None, :2], y, 2).tolist() == result
    columns, n = misfit
    with pytest.raises(ValueError, match=f"{complaint} on line"):
        function(X[None, :columns], y, n)


def test_an_atomic_update_is_checked():
    function, x = eggfuse.compile(ATOMIC), np.zeros(3, "i4")
    function(x[:2], 1, 5)
    with pytest.raises(ValueError, match="atomic_rmw on line 3"):
        function(x[:2], 2, 5)
    assert x.tolist() == [0, 5, 0]


def test_a_division_waits_for_the_assertion_before_it():
    function = eggfuse.compile(DIVIDING)
    assert function(X, 2, np.ones(1, "?")) == 4
    with pytest.raises(ValueError, match="access 1"):
        function(X, 0, np.ones(1, "?"))


@pytest.mark.parametrize(
    ("size", "good", "bad", "complaint"),
    [
        ("%size = arith.addi %n, %c0 : index", 8, 7, "do not fit"),
        ("%size = tensor.extract %sizes[%n] : tensor<2xindex>", 1, 1 << 40, "do not fit"),
        (f"{NOT_ZERO}\n  %size = arith.divui %c8, %n : index", 1, 0, "no parts"),
    ],
)
@pytest.mark.parametrize("extent", ["8", "?"])
def test_a_size_that_is_worked_out_from_the_arguments(extent, size, good, bad, complaint):
    function, sizes = eggfuse.compile(SIZED.replace("SIZE", size).replace("N", extent)), np.array([3, 8])
    assert function(X, 8, sizes, good).tolist() == (-X).tolist()
    with pytest.raises(ValueError, match=complaint):
        function(X, 8, sizes, bad)
