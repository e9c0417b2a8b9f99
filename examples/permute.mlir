// Wanted: %t stored in the order in which the second nest reads it.
// expect: regex >= 1 memref<48x40xf32>
// expect: regex <= 0 %t\[%i
func.func @mirror(%x: memref<32x48xf32> {llvm.noalias}, %out: memref<48x32xf32> {llvm.noalias}) {
  %t = memref.alloc() : memref<32x48xf32>
  affine.for %i = 0 to 32 {
    affine.for %j = 0 to 48 {
      %v = affine.load %x[%i, %j] : memref<32x48xf32>
      %square = arith.mulf %v, %v : f32
      affine.store %square, %t[%i, %j] : memref<32x48xf32>
    }
  }
  affine.for %j = 0 to 48 {
    affine.for %i = 0 to 32 {
      %here = affine.load %t[%i, %j] : memref<32x48xf32>
      %opposite = affine.load %t[31 - %i, 47 - %j] : memref<32x48xf32>
      %sum = arith.addf %here, %opposite : f32
      affine.store %sum, %out[%j, %i] : memref<48x32xf32>
    }
  }
  memref.dealloc %t : memref<32x48xf32>
  return
}
