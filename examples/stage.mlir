// Wanted: column %j of %b in a contiguous buffer, which the loop over %k reads in its place.
// expect: regex >= 1 memref.alloca.*memref<64xf32>
// expect: regex <= 1 load.%b\[
func.func @product(%a: memref<64x64xf32> {llvm.noalias}, %b: memref<64x64xf32> {llvm.noalias},
                   %c: memref<64x64xf32> {llvm.noalias}) {
  affine.for %j = 0 to 64 {
    affine.for %i = 0 to 64 {
      affine.for %k = 0 to 64 {
        %left = affine.load %a[%i, %k] : memref<64x64xf32>
        %right = affine.load %b[%k, %j] : memref<64x64xf32>
        %sum = affine.load %c[%i, %j] : memref<64x64xf32>
        %term = arith.mulf %left, %right : f32
        %next = arith.addf %sum, %term : f32
        affine.store %next, %c[%i, %j] : memref<64x64xf32>
      }
    }
  }
  return
}
