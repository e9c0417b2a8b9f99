// Morphological closing of a grey image with a 3x3 square, as loops over the window.
module {
  func.func @closing(%arg0: memref<1500x2000xf32> {llvm.noalias}, %arg1: memref<1496x1996xf32> {llvm.noalias}) {
    %cst = arith.constant 2.550000e+02 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %alloc = memref.alloc() : memref<1498x1998xf32>
    affine.for %arg2 = 0 to 1498 {
      affine.for %arg3 = 0 to 1998 {
        affine.store %cst_0, %alloc[%arg2, %arg3] : memref<1498x1998xf32>
        affine.for %arg4 = 0 to 3 {
          affine.for %arg5 = 0 to 3 {
            %0 = affine.load %alloc[%arg2, %arg3] : memref<1498x1998xf32>
            %1 = affine.load %arg0[%arg2 + %arg4, %arg3 + %arg5] : memref<1500x2000xf32>
            %2 = arith.maximumf %0, %1 : f32
            affine.store %2, %alloc[%arg2, %arg3] : memref<1498x1998xf32>
          }
        }
      }
    }
    affine.for %arg2 = 0 to 1496 {
      affine.for %arg3 = 0 to 1996 {
        affine.store %cst, %arg1[%arg2, %arg3] : memref<1496x1996xf32>
        affine.for %arg4 = 0 to 3 {
          affine.for %arg5 = 0 to 3 {
            %0 = affine.load %arg1[%arg2, %arg3] : memref<1496x1996xf32>
            %1 = affine.load %alloc[%arg2 + %arg4, %arg3 + %arg5] : memref<1498x1998xf32>
            %2 = arith.minimumf %0, %1 : f32
            affine.store %2, %arg1[%arg2, %arg3] : memref<1496x1996xf32>
          }
        }
      }
    }
    memref.dealloc %alloc : memref<1498x1998xf32>
    return
  }
}
