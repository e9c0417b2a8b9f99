// Multiplies each fibre of a 3D array by a matrix in place, through one scratch row.
module {
  func.func @doitgen(%arg0: memref<48x40x96xf64> {llvm.noalias}, %arg1: memref<96x96xf64> {llvm.noalias}) {
    %cst = arith.constant 0.000000e+00 : f64
    %alloca = memref.alloca() : memref<96xf64>
    affine.for %arg2 = 0 to 48 {
      affine.for %arg3 = 0 to 40 {
        affine.for %arg4 = 0 to 96 {
          affine.store %cst, %alloca[%arg4] : memref<96xf64>
          affine.for %arg5 = 0 to 96 {
            %0 = affine.load %alloca[%arg4] : memref<96xf64>
            %1 = affine.load %arg0[%arg2, %arg3, %arg5] : memref<48x40x96xf64>
            %2 = affine.load %arg1[%arg5, %arg4] : memref<96x96xf64>
            %3 = arith.mulf %1, %2 : f64
            %4 = arith.addf %0, %3 : f64
            affine.store %4, %alloca[%arg4] : memref<96xf64>
          }
        }
        affine.for %arg4 = 0 to 96 {
          %0 = affine.load %alloca[%arg4] : memref<96xf64>
          affine.store %0, %arg0[%arg2, %arg3, %arg4] : memref<48x40x96xf64>
        }
      }
    }
    return
  }
}
