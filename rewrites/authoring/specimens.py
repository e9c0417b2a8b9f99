"""Small programs with what the random ones seldom or never have."""

_LOOP_ATTRIBUTES = """
#hint = #llvm.loop_annotation<unroll = <disable = true>>
func.func @kernel(%x: memref<8xf32> {llvm.noalias}, %y: memref<8xf32> {llvm.noalias}) {
  affine.for %i = 0 to 8 {
    %v = affine.load %x[%i] : memref<8xf32>
    affine.store %v, %y[%i] : memref<8xf32>
  } {tag = 1, loop_annotation = #hint, llvm.loop_annotation = #hint}
  affine.for %i = 0 to 8 {
    %v = affine.load %y[%i] : memref<8xf32>
    %w = arith.mulf %v, %v : f32
    affine.store %w, %x[%i] : memref<8xf32>
  } {tag = 1, loop_annotation = #hint, llvm.loop_annotation = #hint}
  return
}
"""

_REUSED_TEMPORARY_AROUND_A_UNIT_LOOP = """
func.func @kernel(%x: memref<8xf32> {llvm.noalias}, %y: memref<8xf32> {llvm.noalias}) {
  %t = memref.alloc() : memref<8xf32>
  affine.for %i = 0 to 8 {
    %v = affine.load %x[%i] : memref<8xf32>
    affine.store %v, %t[%i] : memref<8xf32>
  }
  affine.for %i = 0 to 8 {
    %v = affine.load %t[%i] : memref<8xf32>
    affine.store %v, %y[%i] : memref<8xf32>
  }
  affine.for %i = 0 to 1 {
    %v = affine.load %y[7 - %i] : memref<8xf32>
    affine.store %v, %x[%i] : memref<8xf32>
  }
  affine.for %i = 0 to 8 {
    %v = affine.load %x[%i] : memref<8xf32>
    affine.store %v, %t[7 - %i] : memref<8xf32>
  }
  affine.for %i = 0 to 8 {
    %v = affine.load %t[7 - %i] : memref<8xf32>
    affine.store %v, %y[%i] : memref<8xf32>
  }
  memref.dealloc %t : memref<8xf32>
  return
}
"""

_PRODUCT_WITH_A_TRANSPOSED_MATRIX = """
!matrix = memref<128x128xf32>
func.func @kernel(%a: !matrix {llvm.noalias}, %b: !matrix {llvm.noalias}, %c: !matrix {llvm.noalias}) {
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 128 {
      affine.for %k = 0 to 128 {
        %left = affine.load %a[%i, %k] : !matrix
        %right = affine.load %b[%j, %k] : !matrix
        %old = affine.load %c[%i, %j] : !matrix
        %product = arith.mulf %left, %right : f32
        %new = arith.addf %old, %product : f32
        affine.store %new, %c[%i, %j] : !matrix
      }
    }
  }
  return
}
"""

_PARALLEL_STENCIL = """
!image = memref<130x64xf32>
func.func @kernel(%x: !image {llvm.noalias}, %y: !image {llvm.noalias}) {
  %t = memref.alloc() : !image
  affine.parallel (%i, %j) = (0, 0) to (130, 64) {
    %v = affine.load %x[%i, %j] : !image
    %w = math.exp %v : f32
    affine.store %w, %t[%i, %j] : !image
  }
  affine.parallel (%i, %j) = (0, 0) to (128, 64) {
    %above = affine.load %t[%i, %j] : !image
    %below = affine.load %t[%i + 2, %j] : !image
    %sum = arith.addf %above, %below : f32
    affine.store %sum, %y[%i, %j] : !image
  }
  memref.dealloc %t : !image
  return
}
"""

_STENCIL_OVER_A_VECTOR = """
// run: dims=300
func.func @kernel(%x: memref<?xf32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  %t = memref.alloc(%n) : memref<?xf32>
  affine.for %i = 0 to %n {
    %v = affine.load %x[%i] : memref<?xf32>
    %w = math.sqrt %v : f32
    affine.store %w, %t[%i] : memref<?xf32>
  }
  affine.for %i = 1 to %n {
    %before = affine.load %t[%i - 1] : memref<?xf32>
    %here = affine.load %t[%i] : memref<?xf32>
    %step = arith.subf %here, %before : f32
    affine.store %step, %x[%i] : memref<?xf32>
  }
  memref.dealloc %t : memref<?xf32>
  return
}
"""

_TWO_BATCHES_AND_THEIR_SUM = """
!batches = memref<2x6x512xf32>
func.func @kernel(%x: !batches {llvm.noalias}, %y: memref<3072xf32> {llvm.noalias}) -> f32 {
  affine.for %b = 0 to 2 {
    affine.for %i = 0 to 6 {
      affine.for %j = 0 to 512 {
        %v = affine.load %x[%b, %i, %j] : !batches
        %w = math.exp %v : f32
        affine.store %w, %x[%b, %i, %j] : !batches
      }
    }
  }
  %zero = arith.constant 0.0 : f32
  %total = affine.for %j = 0 to 3072 iter_args(%sum = %zero) -> f32 {
    %v = affine.load %y[%j] : memref<3072xf32>
    %next = arith.addf %sum, %v fastmath<reassoc> : f32
    affine.yield %next : f32
  }
  return %total : f32
}
"""

SPECIMENS = (
    _LOOP_ATTRIBUTES,
    _REUSED_TEMPORARY_AROUND_A_UNIT_LOOP,
    _PRODUCT_WITH_A_TRANSPOSED_MATRIX,
    _PARALLEL_STENCIL,
    _STENCIL_OVER_A_VECTOR,
    _TWO_BATCHES_AND_THEIR_SUM,
)
