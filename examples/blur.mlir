// A 3x3 box filter in two passes: along rows into a temporary image, then along columns.
func.func @blur(%image: memref<2050x2050xf32> {llvm.noalias}, %out: memref<2048x2048xf32> {llvm.noalias}) {
  %rows = memref.alloc() : memref<2050x2048xf32>
  affine.for %y = 0 to 2050 {
    affine.for %x = 0 to 2048 {
      %left = affine.load %image[%y, %x] : memref<2050x2050xf32>
      %middle = affine.load %image[%y, %x + 1] : memref<2050x2050xf32>
      %right = affine.load %image[%y, %x + 2] : memref<2050x2050xf32>
      %pair = arith.addf %left, %middle : f32
      %sum = arith.addf %pair, %right : f32
      affine.store %sum, %rows[%y, %x] : memref<2050x2048xf32>
    }
  }
  affine.for %y = 0 to 2048 {
    affine.for %x = 0 to 2048 {
      %above = affine.load %rows[%y, %x] : memref<2050x2048xf32>
      %level = affine.load %rows[%y + 1, %x] : memref<2050x2048xf32>
      %below = affine.load %rows[%y + 2, %x] : memref<2050x2048xf32>
      %pair = arith.addf %above, %level : f32
      %sum = arith.addf %pair, %below : f32
      affine.store %sum, %out[%y, %x] : memref<2048x2048xf32>
    }
  }
  memref.dealloc %rows : memref<2050x2048xf32>
  return
}
