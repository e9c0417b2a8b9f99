// Two chained matrix products: D = alpha * A * B * C + beta * D.
module {
  func.func @kernel_2mm(%arg0: f64, %arg1: f64, %arg2: memref<200x220xf64>, %arg3: memref<200x240xf64>, %arg4: memref<240x220xf64>, %arg5: memref<220x260xf64>, %arg6: memref<200x260xf64>) {
    %cst = arith.constant 0.000000e+00 : f64
    affine.for %arg7 = 0 to 200 {
      affine.for %arg8 = 0 to 220 {
        affine.store %cst, %arg2[%arg7, %arg8] : memref<200x220xf64>
        affine.for %arg9 = 0 to 240 {
          %0 = affine.load %arg2[%arg7, %arg8] : memref<200x220xf64>
          %1 = affine.load %arg3[%arg7, %arg9] : memref<200x240xf64>
          %2 = arith.mulf %arg0, %1 : f64
          %3 = affine.load %arg4[%arg9, %arg8] : memref<240x220xf64>
          %4 = arith.mulf %2, %3 : f64
          %5 = arith.addf %0, %4 : f64
          affine.store %5, %arg2[%arg7, %arg8] : memref<200x220xf64>
        }
      }
    }
    affine.for %arg7 = 0 to 200 {
      affine.for %arg8 = 0 to 260 {
        %0 = affine.load %arg6[%arg7, %arg8] : memref<200x260xf64>
        %1 = arith.mulf %0, %arg1 : f64
        affine.store %1, %arg6[%arg7, %arg8] : memref<200x260xf64>
        affine.for %arg9 = 0 to 220 {
          %2 = affine.load %arg6[%arg7, %arg8] : memref<200x260xf64>
          %3 = affine.load %arg2[%arg7, %arg9] : memref<200x220xf64>
          %4 = affine.load %arg5[%arg9, %arg8] : memref<220x260xf64>
          %5 = arith.mulf %3, %4 : f64
          %6 = arith.addf %2, %5 : f64
          affine.store %6, %arg6[%arg7, %arg8] : memref<200x260xf64>
        }
      }
    }
    return
  }
}
