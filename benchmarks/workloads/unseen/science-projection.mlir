// One projection step of 2D incompressible flow: predicted velocities, divergence, four pressure sweeps and the correction.
// Loops in the style of a C front end.
module {
  func.func @projection(%arg0: memref<800x1100xf64>, %arg1: memref<800x1100xf64>, %arg2: memref<800x1100xf64>, %arg3: memref<800x1100xf64>, %arg4: memref<800x1100xf64>, %arg5: f64) {
    %cst = arith.constant 2.500000e-02 : f64
    %cst_0 = arith.constant 2.500000e-01 : f64
    %cst_1 = arith.constant 1.000000e+01 : f64
    %cst_2 = arith.constant 5.000000e-02 : f64
    %cst_3 = arith.constant 5.000000e-01 : f64
    %cst_4 = arith.constant 4.000000e+00 : f64
    %alloc = memref.alloc() : memref<800x1100xf64>
    %alloc_5 = memref.alloc() : memref<800x1100xf64>
    %alloc_6 = memref.alloc() : memref<800x1100xf64>
    %alloc_7 = memref.alloc() : memref<800x1100xf64>
    affine.for %arg6 = 1 to 799 {
      affine.for %arg7 = 1 to 1099 {
        %0 = affine.load %arg0[%arg6, %arg7] : memref<800x1100xf64>
        %1 = affine.load %arg0[%arg6 - 1, %arg7] : memref<800x1100xf64>
        %2 = affine.load %arg0[%arg6 + 1, %arg7] : memref<800x1100xf64>
        %3 = arith.addf %1, %2 : f64
        %4 = affine.load %arg0[%arg6, %arg7 - 1] : memref<800x1100xf64>
        %5 = arith.addf %3, %4 : f64
        %6 = affine.load %arg0[%arg6, %arg7 + 1] : memref<800x1100xf64>
        %7 = arith.addf %5, %6 : f64
        %8 = arith.mulf %0, %cst_4 : f64
        %9 = arith.subf %7, %8 : f64
        %10 = arith.mulf %arg5, %9 : f64
        %11 = arith.subf %6, %4 : f64
        %12 = arith.mulf %0, %11 : f64
        %13 = affine.load %arg1[%arg6, %arg7] : memref<800x1100xf64>
        %14 = arith.subf %2, %1 : f64
        %15 = arith.mulf %13, %14 : f64
        %16 = arith.addf %12, %15 : f64
        %17 = arith.mulf %16, %cst_3 : f64
        %18 = arith.subf %10, %17 : f64
        %19 = arith.mulf %18, %cst_2 : f64
        %20 = arith.addf %0, %19 : f64
        affine.store %20, %alloc[%arg6, %arg7] : memref<800x1100xf64>
      }
    }
    affine.for %arg6 = 1 to 799 {
      affine.for %arg7 = 1 to 1099 {
        %0 = affine.load %arg1[%arg6, %arg7] : memref<800x1100xf64>
        %1 = affine.load %arg1[%arg6 - 1, %arg7] : memref<800x1100xf64>
        %2 = affine.load %arg1[%arg6 + 1, %arg7] : memref<800x1100xf64>
        %3 = arith.addf %1, %2 : f64
        %4 = affine.load %arg1[%arg6, %arg7 - 1] : memref<800x1100xf64>
        %5 = arith.addf %3, %4 : f64
        %6 = affine.load %arg1[%arg6, %arg7 + 1] : memref<800x1100xf64>
        %7 = arith.addf %5, %6 : f64
        %8 = arith.mulf %0, %cst_4 : f64
        %9 = arith.subf %7, %8 : f64
        %10 = arith.mulf %arg5, %9 : f64
        %11 = affine.load %arg0[%arg6, %arg7] : memref<800x1100xf64>
        %12 = arith.subf %6, %4 : f64
        %13 = arith.mulf %11, %12 : f64
        %14 = arith.subf %2, %1 : f64
        %15 = arith.mulf %0, %14 : f64
        %16 = arith.addf %13, %15 : f64
        %17 = arith.mulf %16, %cst_3 : f64
        %18 = arith.subf %10, %17 : f64
        %19 = arith.mulf %18, %cst_2 : f64
        %20 = arith.addf %0, %19 : f64
        affine.store %20, %alloc_5[%arg6, %arg7] : memref<800x1100xf64>
      }
    }
    affine.for %arg6 = 2 to 798 {
      affine.for %arg7 = 2 to 1098 {
        %0 = affine.load %alloc[%arg6, %arg7 + 1] : memref<800x1100xf64>
        %1 = affine.load %alloc[%arg6, %arg7 - 1] : memref<800x1100xf64>
        %2 = arith.subf %0, %1 : f64
        %3 = affine.load %alloc_5[%arg6 + 1, %arg7] : memref<800x1100xf64>
        %4 = arith.addf %2, %3 : f64
        %5 = affine.load %alloc_5[%arg6 - 1, %arg7] : memref<800x1100xf64>
        %6 = arith.subf %4, %5 : f64
        %7 = arith.mulf %6, %cst_1 : f64
        affine.store %7, %alloc_6[%arg6, %arg7] : memref<800x1100xf64>
      }
    }
    affine.for %arg6 = 0 to 4 {
      affine.for %arg7 = 2 to 798 {
        affine.for %arg8 = 2 to 1098 {
          %0 = affine.load %arg2[%arg7 - 1, %arg8] : memref<800x1100xf64>
          %1 = affine.load %arg2[%arg7 + 1, %arg8] : memref<800x1100xf64>
          %2 = arith.addf %0, %1 : f64
          %3 = affine.load %arg2[%arg7, %arg8 - 1] : memref<800x1100xf64>
          %4 = arith.addf %2, %3 : f64
          %5 = affine.load %arg2[%arg7, %arg8 + 1] : memref<800x1100xf64>
          %6 = arith.addf %4, %5 : f64
          %7 = affine.load %alloc_6[%arg7, %arg8] : memref<800x1100xf64>
          %8 = arith.subf %6, %7 : f64
          %9 = arith.mulf %8, %cst_0 : f64
          affine.store %9, %alloc_7[%arg7, %arg8] : memref<800x1100xf64>
        }
      }
      affine.for %arg7 = 2 to 798 {
        affine.for %arg8 = 2 to 1098 {
          %0 = affine.load %alloc_7[%arg7, %arg8] : memref<800x1100xf64>
          affine.store %0, %arg2[%arg7, %arg8] : memref<800x1100xf64>
        }
      }
    }
    affine.for %arg6 = 2 to 798 {
      affine.for %arg7 = 2 to 1098 {
        %0 = affine.load %alloc[%arg6, %arg7] : memref<800x1100xf64>
        %1 = affine.load %arg2[%arg6, %arg7 + 1] : memref<800x1100xf64>
        %2 = affine.load %arg2[%arg6, %arg7 - 1] : memref<800x1100xf64>
        %3 = arith.subf %1, %2 : f64
        %4 = arith.mulf %3, %cst : f64
        %5 = arith.subf %0, %4 : f64
        affine.store %5, %arg3[%arg6, %arg7] : memref<800x1100xf64>
        %6 = affine.load %alloc_5[%arg6, %arg7] : memref<800x1100xf64>
        %7 = affine.load %arg2[%arg6 + 1, %arg7] : memref<800x1100xf64>
        %8 = affine.load %arg2[%arg6 - 1, %arg7] : memref<800x1100xf64>
        %9 = arith.subf %7, %8 : f64
        %10 = arith.mulf %9, %cst : f64
        %11 = arith.subf %6, %10 : f64
        affine.store %11, %arg4[%arg6, %arg7] : memref<800x1100xf64>
      }
    }
    memref.dealloc %alloc : memref<800x1100xf64>
    memref.dealloc %alloc_5 : memref<800x1100xf64>
    memref.dealloc %alloc_6 : memref<800x1100xf64>
    memref.dealloc %alloc_7 : memref<800x1100xf64>
    return
  }
}
