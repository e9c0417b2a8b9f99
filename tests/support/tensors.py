"""Small programs above the level of loops."""

from eggfuse import Source
from eggfuse.compiler.entries import signatures_of
from eggfuse.compiler.library import lowered_with_checks
from eggfuse.options import Options

# (a + b) * b, for any number of rows.
ROWS = """\
!t = tensor<?x8xf32>
func.func @main(%a: !t, %b: !t) -> !t {
  %sum = linalg.add ins(%a, %b : !t, !t) outs(%a : !t) -> !t
  %product = linalg.mul ins(%sum, %b : !t, !t) outs(%sum : !t) -> !t
  return %product : !t
}
"""

# exp(x) + x
TOSA = """\
func.func @main(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %e = tosa.exp %x : (tensor<4x8xf32>) -> tensor<4x8xf32>
  %r = tosa.add %e, %x : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
  return %r : tensor<4x8xf32>
}
"""

# y = 2 * x, and then z = y * y.
ON_MEMREFS = """\
!m = memref<?xf32>
func.func @main(%x: !m, %y: !m, %z: !m) {
  linalg.add ins(%x, %x : !m, !m) outs(%y : !m)
  linalg.mul ins(%y, %y : !m, !m) outs(%z : !m)
  return
}
"""

# Squares x[:k] in step k, for k below n. The extent of the slice is no affine symbol.
LOOP = """\
!t = tensor<?xf32>
func.func @main(%x: tensor<8xf32>, %n: index) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %k = %c0 to %n step %c1 iter_args(%t = %x) -> tensor<8xf32> {
    %part = tensor.extract_slice %t[0] [%k] [1] : tensor<8xf32> to !t
    %squared = arith.mulf %part, %part : !t
    %next = tensor.insert_slice %squared into %t[0] [%k] [1] : !t into tensor<8xf32>
    scf.yield %next : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}
"""

SOFTMAX = """\
!t = tensor<4x8xf32>
func.func @main(%x: !t) -> !t {
  %empty = tensor.empty() : !t
  %r = linalg.softmax dimension(1) ins(%x : !t) outs(%empty : !t) -> !t
  return %r : !t
}
"""

# x + x in 2 by 4 tiles, through a buffer that the program frees itself.
MIXED = """\
!m = memref<4x8xf32>
func.func @main(%x: !m) -> tensor<2x2x2x4xf32> {
  %sum = memref.alloc() : !m
  linalg.add ins(%x, %x : !m, !m) outs(%sum : !m)
  %t = bufferization.to_tensor %sum restrict : !m to tensor<4x8xf32>
  %empty = tensor.empty() : tensor<2x2x2x4xf32>
  %r = linalg.pack %t inner_dims_pos = [0, 1] inner_tiles = [2, 4] into %empty
    : tensor<4x8xf32> -> tensor<2x2x2x4xf32>
  memref.dealloc %sum : !m
  return %r : tensor<2x2x2x4xf32>
}
"""

# Doubles x until it is at least 100.
STABLEHLO = """\
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %r = stablehlo.while(%v = %x) : tensor<f32>
  cond {
    %c = stablehlo.constant dense<100.0> : tensor<f32>
    %less = stablehlo.compare LT, %v, %c : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  } do {
    %twice = stablehlo.add %v, %v : tensor<f32>
    stablehlo.return %twice : tensor<f32>
  }
  return %r : tensor<f32>
}
"""


def checked(text):
    """As `compile` hands it to the optimizer, with its guards."""
    source = Source("a.mlir", text)
    return lowered_with_checks(source, signatures_of(source, Options(), None, every=True), Options())
