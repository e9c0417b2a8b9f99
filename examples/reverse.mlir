// The second loop reads the running totals back to front, so it can share the first only if it runs backward.
func.func @mirror(%x: memref<64xf32> {llvm.noalias}, %sums: memref<65xf32> {llvm.noalias},
                  %out: memref<64xf32> {llvm.noalias}) {
  affine.for %i = 0 to 64 {
    %sum = affine.load %sums[%i] : memref<65xf32>
    %v = affine.load %x[%i] : memref<64xf32>
    %next = arith.addf %sum, %v : f32
    affine.store %next, %sums[%i + 1] : memref<65xf32>
  }
  affine.for %i = 0 to 64 {
    %sum = affine.load %sums[64 - %i] : memref<65xf32>
    %square = arith.mulf %sum, %sum : f32
    affine.store %square, %out[%i] : memref<64xf32>
  }
  return
}
