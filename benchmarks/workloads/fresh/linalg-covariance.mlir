// Centres the columns of a data matrix in place and forms their covariance from one triangle.
#map = affine_map<(d0) -> (d0)>
module {
  func.func @covariance(%arg0: memref<600x240xf64> {llvm.noalias}, %arg1: memref<240x240xf64> {llvm.noalias}, %arg2: memref<240xf64> {llvm.noalias}) {
    %cst = arith.constant 5.990000e+02 : f64
    %cst_0 = arith.constant 6.000000e+02 : f64
    %cst_1 = arith.constant 0.000000e+00 : f64
    affine.for %arg3 = 0 to 240 {
      affine.store %cst_1, %arg2[%arg3] : memref<240xf64>
      affine.for %arg4 = 0 to 600 {
        %2 = affine.load %arg2[%arg3] : memref<240xf64>
        %3 = affine.load %arg0[%arg4, %arg3] : memref<600x240xf64>
        %4 = arith.addf %2, %3 : f64
        affine.store %4, %arg2[%arg3] : memref<240xf64>
      }
      %0 = affine.load %arg2[%arg3] : memref<240xf64>
      %1 = arith.divf %0, %cst_0 : f64
      affine.store %1, %arg2[%arg3] : memref<240xf64>
    }
    affine.for %arg3 = 0 to 600 {
      affine.for %arg4 = 0 to 240 {
        %0 = affine.load %arg0[%arg3, %arg4] : memref<600x240xf64>
        %1 = affine.load %arg2[%arg4] : memref<240xf64>
        %2 = arith.subf %0, %1 : f64
        affine.store %2, %arg0[%arg3, %arg4] : memref<600x240xf64>
      }
    }
    affine.for %arg3 = 0 to 240 {
      affine.for %arg4 = #map(%arg3) to 240 {
        affine.store %cst_1, %arg1[%arg3, %arg4] : memref<240x240xf64>
        affine.for %arg5 = 0 to 600 {
          %3 = affine.load %arg1[%arg3, %arg4] : memref<240x240xf64>
          %4 = affine.load %arg0[%arg5, %arg3] : memref<600x240xf64>
          %5 = affine.load %arg0[%arg5, %arg4] : memref<600x240xf64>
          %6 = arith.mulf %4, %5 : f64
          %7 = arith.addf %3, %6 : f64
          affine.store %7, %arg1[%arg3, %arg4] : memref<240x240xf64>
        }
        %0 = affine.load %arg1[%arg3, %arg4] : memref<240x240xf64>
        %1 = arith.divf %0, %cst : f64
        affine.store %1, %arg1[%arg3, %arg4] : memref<240x240xf64>
        %2 = affine.load %arg1[%arg3, %arg4] : memref<240x240xf64>
        affine.store %2, %arg1[%arg4, %arg3] : memref<240x240xf64>
      }
    }
    return
  }
}
