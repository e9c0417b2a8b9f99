// Implicit vertical diffusion of every column of a 3D field: tridiagonal coefficients and a Thomas solve, in place.
// Loops in the style of a C front end.
// time: dims=48,160,192 ints=48,160,192
// run: dims=7,9,11 ints=7,9,11
// run: dims=8,8,8 ints=3,2,5
#map = affine_map<()[s0] -> (s0 - 1)>
module {
  func.func @vertical_diffusion(%arg0: i32, %arg1: i32, %arg2: i32, %arg3: memref<?x?x?xf64>, %arg4: memref<?x?x?xf64>, %arg5: memref<?x?x?xf64>, %arg6: f64) {
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 1.000000e+00 : f64
    %cst_1 = arith.constant -5.000000e-01 : f64
    %0 = arith.index_cast %arg0 : i32 to index
    %1 = arith.index_cast %arg1 : i32 to index
    %2 = arith.index_cast %arg2 : i32 to index
    %alloc = memref.alloc(%0, %1, %2) : memref<?x?x?xf64>
    %alloc_2 = memref.alloc(%0, %1, %2) : memref<?x?x?xf64>
    %alloc_3 = memref.alloc(%0, %1, %2) : memref<?x?x?xf64>
    %alloc_4 = memref.alloc(%0, %1, %2) : memref<?x?x?xf64>
    affine.for %arg7 = 1 to #map()[%0] {
      affine.for %arg8 = 0 to %1 {
        affine.for %arg9 = 0 to %2 {
          %3 = arith.mulf %arg6, %cst_1 : f64
          %4 = affine.load %arg5[%arg7, %arg8, %arg9] : memref<?x?x?xf64>
          %5 = arith.divf %3, %4 : f64
          %6 = affine.load %arg4[%arg7 - 1, %arg8, %arg9] : memref<?x?x?xf64>
          %7 = affine.load %arg4[%arg7, %arg8, %arg9] : memref<?x?x?xf64>
          %8 = arith.addf %6, %7 : f64
          %9 = arith.mulf %5, %8 : f64
          %10 = affine.load %arg4[%arg7 + 1, %arg8, %arg9] : memref<?x?x?xf64>
          %11 = arith.addf %7, %10 : f64
          %12 = arith.mulf %5, %11 : f64
          affine.store %9, %alloc[%arg7, %arg8, %arg9] : memref<?x?x?xf64>
          affine.store %12, %alloc_3[%arg7, %arg8, %arg9] : memref<?x?x?xf64>
          %13 = arith.subf %cst_0, %9 : f64
          %14 = arith.subf %13, %12 : f64
          affine.store %14, %alloc_2[%arg7, %arg8, %arg9] : memref<?x?x?xf64>
        }
      }
    }
    affine.for %arg7 = 0 to %1 {
      affine.for %arg8 = 0 to %2 {
        affine.store %cst, %alloc_3[0, %arg7, %arg8] : memref<?x?x?xf64>
        %3 = affine.load %arg3[0, %arg7, %arg8] : memref<?x?x?xf64>
        affine.store %3, %alloc_4[0, %arg7, %arg8] : memref<?x?x?xf64>
      }
    }
    affine.for %arg7 = 1 to #map()[%0] {
      affine.for %arg8 = 0 to %1 {
        affine.for %arg9 = 0 to %2 {
          %3 = affine.load %alloc[%arg7, %arg8, %arg9] : memref<?x?x?xf64>
          %4 = affine.load %alloc_2[%arg7, %arg8, %arg9] : memref<?x?x?xf64>
          %5 = affine.load %alloc_3[%arg7 - 1, %arg8, %arg9] : memref<?x?x?xf64>
          %6 = arith.mulf %3, %5 : f64
          %7 = arith.subf %4, %6 : f64
          %8 = arith.divf %cst_0, %7 : f64
          %9 = affine.load %alloc_3[%arg7, %arg8, %arg9] : memref<?x?x?xf64>
          %10 = arith.mulf %9, %8 : f64
          affine.store %10, %alloc_3[%arg7, %arg8, %arg9] : memref<?x?x?xf64>
          %11 = affine.load %arg3[%arg7, %arg8, %arg9] : memref<?x?x?xf64>
          %12 = affine.load %alloc_4[%arg7 - 1, %arg8, %arg9] : memref<?x?x?xf64>
          %13 = arith.mulf %3, %12 : f64
          %14 = arith.subf %11, %13 : f64
          %15 = arith.mulf %14, %8 : f64
          affine.store %15, %alloc_4[%arg7, %arg8, %arg9] : memref<?x?x?xf64>
        }
      }
    }
    affine.for %arg7 = 1 to #map()[%0] {
      affine.for %arg8 = 0 to %1 {
        affine.for %arg9 = 0 to %2 {
          %3 = affine.load %alloc_4[-%arg7 + symbol(%0) - 1, %arg8, %arg9] : memref<?x?x?xf64>
          %4 = affine.load %alloc_3[-%arg7 + symbol(%0) - 1, %arg8, %arg9] : memref<?x?x?xf64>
          %5 = affine.load %arg3[-%arg7 + symbol(%0), %arg8, %arg9] : memref<?x?x?xf64>
          %6 = arith.mulf %4, %5 : f64
          %7 = arith.subf %3, %6 : f64
          affine.store %7, %arg3[-%arg7 + symbol(%0) - 1, %arg8, %arg9] : memref<?x?x?xf64>
        }
      }
    }
    memref.dealloc %alloc : memref<?x?x?xf64>
    memref.dealloc %alloc_2 : memref<?x?x?xf64>
    memref.dealloc %alloc_3 : memref<?x?x?xf64>
    memref.dealloc %alloc_4 : memref<?x?x?xf64>
    return
  }
}
