// Finite-volume advection of a tracer: minmod slopes, upwind fluxes in both directions and the update.
// Loops in the style of a C front end.
module {
  func.func @muscl_advection(%arg0: memref<1100x1300xf64>, %arg1: memref<1100x1300xf64>, %arg2: memref<1100x1300xf64>, %arg3: memref<1100x1300xf64>, %arg4: f64) {
    %cst = arith.constant 5.000000e-01 : f64
    %cst_0 = arith.constant 0.000000e+00 : f64
    %alloc = memref.alloc() : memref<1100x1300xf64>
    %alloc_1 = memref.alloc() : memref<1100x1300xf64>
    %alloc_2 = memref.alloc() : memref<1100x1300xf64>
    %alloc_3 = memref.alloc() : memref<1100x1300xf64>
    affine.for %arg5 = 1 to 1099 {
      affine.for %arg6 = 1 to 1299 {
        %0 = affine.load %arg0[%arg5, %arg6] : memref<1100x1300xf64>
        %1 = affine.load %arg0[%arg5, %arg6 - 1] : memref<1100x1300xf64>
        %2 = arith.subf %0, %1 : f64
        %3 = affine.load %arg0[%arg5, %arg6 + 1] : memref<1100x1300xf64>
        %4 = arith.subf %3, %0 : f64
        %5 = arith.mulf %2, %4 : f64
        %6 = arith.cmpf ogt, %5, %cst_0 : f64
        %7 = math.absf %2 : f64
        %8 = math.absf %4 : f64
        %9 = arith.cmpf olt, %7, %8 : f64
        %10 = arith.select %9, %2, %4 : f64
        %11 = arith.select %6, %10, %cst_0 : f64
        affine.store %11, %alloc[%arg5, %arg6] : memref<1100x1300xf64>
      }
    }
    affine.for %arg5 = 1 to 1099 {
      affine.for %arg6 = 1 to 1299 {
        %0 = affine.load %arg0[%arg5, %arg6] : memref<1100x1300xf64>
        %1 = affine.load %arg0[%arg5 - 1, %arg6] : memref<1100x1300xf64>
        %2 = arith.subf %0, %1 : f64
        %3 = affine.load %arg0[%arg5 + 1, %arg6] : memref<1100x1300xf64>
        %4 = arith.subf %3, %0 : f64
        %5 = arith.mulf %2, %4 : f64
        %6 = arith.cmpf ogt, %5, %cst_0 : f64
        %7 = math.absf %2 : f64
        %8 = math.absf %4 : f64
        %9 = arith.cmpf olt, %7, %8 : f64
        %10 = arith.select %9, %2, %4 : f64
        %11 = arith.select %6, %10, %cst_0 : f64
        affine.store %11, %alloc_1[%arg5, %arg6] : memref<1100x1300xf64>
      }
    }
    affine.for %arg5 = 2 to 1098 {
      affine.for %arg6 = 2 to 1299 {
        %0 = affine.load %arg1[%arg5, %arg6] : memref<1100x1300xf64>
        %1 = arith.cmpf ogt, %0, %cst_0 : f64
        %2 = affine.load %arg0[%arg5, %arg6 - 1] : memref<1100x1300xf64>
        %3 = affine.load %alloc[%arg5, %arg6 - 1] : memref<1100x1300xf64>
        %4 = arith.mulf %3, %cst : f64
        %5 = arith.addf %2, %4 : f64
        %6 = affine.load %arg0[%arg5, %arg6] : memref<1100x1300xf64>
        %7 = affine.load %alloc[%arg5, %arg6] : memref<1100x1300xf64>
        %8 = arith.mulf %7, %cst : f64
        %9 = arith.subf %6, %8 : f64
        %10 = arith.select %1, %5, %9 : f64
        %11 = arith.mulf %0, %10 : f64
        affine.store %11, %alloc_2[%arg5, %arg6] : memref<1100x1300xf64>
      }
    }
    affine.for %arg5 = 2 to 1099 {
      affine.for %arg6 = 2 to 1298 {
        %0 = affine.load %arg2[%arg5, %arg6] : memref<1100x1300xf64>
        %1 = arith.cmpf ogt, %0, %cst_0 : f64
        %2 = affine.load %arg0[%arg5 - 1, %arg6] : memref<1100x1300xf64>
        %3 = affine.load %alloc_1[%arg5 - 1, %arg6] : memref<1100x1300xf64>
        %4 = arith.mulf %3, %cst : f64
        %5 = arith.addf %2, %4 : f64
        %6 = affine.load %arg0[%arg5, %arg6] : memref<1100x1300xf64>
        %7 = affine.load %alloc_1[%arg5, %arg6] : memref<1100x1300xf64>
        %8 = arith.mulf %7, %cst : f64
        %9 = arith.subf %6, %8 : f64
        %10 = arith.select %1, %5, %9 : f64
        %11 = arith.mulf %0, %10 : f64
        affine.store %11, %alloc_3[%arg5, %arg6] : memref<1100x1300xf64>
      }
    }
    affine.for %arg5 = 2 to 1098 {
      affine.for %arg6 = 2 to 1298 {
        %0 = affine.load %arg0[%arg5, %arg6] : memref<1100x1300xf64>
        %1 = affine.load %alloc_2[%arg5, %arg6 + 1] : memref<1100x1300xf64>
        %2 = affine.load %alloc_2[%arg5, %arg6] : memref<1100x1300xf64>
        %3 = arith.subf %1, %2 : f64
        %4 = affine.load %alloc_3[%arg5 + 1, %arg6] : memref<1100x1300xf64>
        %5 = arith.addf %3, %4 : f64
        %6 = affine.load %alloc_3[%arg5, %arg6] : memref<1100x1300xf64>
        %7 = arith.subf %5, %6 : f64
        %8 = arith.mulf %arg4, %7 : f64
        %9 = arith.subf %0, %8 : f64
        affine.store %9, %arg3[%arg5, %arg6] : memref<1100x1300xf64>
      }
    }
    memref.dealloc %alloc : memref<1100x1300xf64>
    memref.dealloc %alloc_1 : memref<1100x1300xf64>
    memref.dealloc %alloc_2 : memref<1100x1300xf64>
    memref.dealloc %alloc_3 : memref<1100x1300xf64>
    return
  }
}
