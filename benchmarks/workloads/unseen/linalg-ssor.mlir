// One SSOR correction for a dense matrix with a shifted diagonal: residual, two triangular solves and the update; returns the residual norm.
// Loops in the style of a C front end.
#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0) -> (-d0 + 1900)>
module {
  func.func @ssor(%arg0: memref<1900x1900xf64>, %arg1: memref<1900xf64>, %arg2: memref<1900xf64>, %arg3: f64) -> f64 {
    %cst = arith.constant 2.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f64
    %cst_1 = arith.constant 1.900000e+03 : f64
    %alloc = memref.alloc() : memref<1900xf64>
    %alloc_2 = memref.alloc() : memref<1900xf64>
    %alloc_3 = memref.alloc() : memref<1900xf64>
    %alloc_4 = memref.alloc() : memref<1900xf64>
    affine.for %arg4 = 0 to 1900 {
      %2 = affine.load %arg0[%arg4, %arg4] : memref<1900x1900xf64>
      %3 = arith.addf %2, %cst_1 : f64
      %4 = arith.divf %3, %arg3 : f64
      affine.store %4, %alloc[%arg4] : memref<1900xf64>
    }
    affine.for %arg4 = 0 to 1900 {
      %2 = affine.load %arg1[%arg4] : memref<1900xf64>
      %3 = affine.load %arg2[%arg4] : memref<1900xf64>
      %4 = arith.mulf %3, %cst_1 : f64
      %5 = arith.subf %2, %4 : f64
      %6 = affine.for %arg5 = 0 to 1900 iter_args(%arg6 = %cst_0) -> (f64) {
        %8 = affine.load %arg0[%arg4, %arg5] : memref<1900x1900xf64>
        %9 = affine.load %arg2[%arg5] : memref<1900xf64>
        %10 = arith.mulf %8, %9 : f64
        %11 = arith.addf %arg6, %10 : f64
        affine.yield %11 : f64
      }
      %7 = arith.subf %5, %6 : f64
      affine.store %7, %alloc_2[%arg4] : memref<1900xf64>
    }
    %0 = affine.for %arg4 = 0 to 1900 iter_args(%arg5 = %cst_0) -> (f64) {
      %2 = affine.load %alloc_2[%arg4] : memref<1900xf64>
      %3 = arith.mulf %2, %2 : f64
      %4 = arith.addf %arg5, %3 : f64
      affine.yield %4 : f64
    }
    %1 = math.sqrt %0 : f64
    affine.for %arg4 = 0 to 1900 {
      %2 = affine.load %alloc_2[%arg4] : memref<1900xf64>
      %3 = affine.for %arg5 = 0 to #map(%arg4) iter_args(%arg6 = %cst_0) -> (f64) {
        %7 = affine.load %arg0[%arg4, %arg5] : memref<1900x1900xf64>
        %8 = affine.load %alloc_3[%arg5] : memref<1900xf64>
        %9 = arith.mulf %7, %8 : f64
        %10 = arith.addf %arg6, %9 : f64
        affine.yield %10 : f64
      }
      %4 = arith.subf %2, %3 : f64
      %5 = affine.load %alloc[%arg4] : memref<1900xf64>
      %6 = arith.divf %4, %5 : f64
      affine.store %6, %alloc_3[%arg4] : memref<1900xf64>
    }
    affine.for %arg4 = 0 to 1900 {
      %2 = affine.load %alloc_3[%arg4] : memref<1900xf64>
      %3 = affine.load %alloc[%arg4] : memref<1900xf64>
      %4 = arith.mulf %2, %3 : f64
      %5 = arith.subf %cst, %arg3 : f64
      %6 = arith.mulf %4, %5 : f64
      affine.store %6, %alloc_3[%arg4] : memref<1900xf64>
    }
    affine.for %arg4 = 0 to 1900 {
      %2 = affine.load %alloc_3[-%arg4 + 1899] : memref<1900xf64>
      %3 = affine.for %arg5 = #map1(%arg4) to 1900 iter_args(%arg6 = %cst_0) -> (f64) {
        %7 = affine.load %arg0[-%arg4 + 1899, %arg5] : memref<1900x1900xf64>
        %8 = affine.load %alloc_4[%arg5] : memref<1900xf64>
        %9 = arith.mulf %7, %8 : f64
        %10 = arith.addf %arg6, %9 : f64
        affine.yield %10 : f64
      }
      %4 = arith.subf %2, %3 : f64
      %5 = affine.load %alloc[-%arg4 + 1899] : memref<1900xf64>
      %6 = arith.divf %4, %5 : f64
      affine.store %6, %alloc_4[-%arg4 + 1899] : memref<1900xf64>
    }
    affine.for %arg4 = 0 to 1900 {
      %2 = affine.load %arg2[%arg4] : memref<1900xf64>
      %3 = affine.load %alloc_4[%arg4] : memref<1900xf64>
      %4 = arith.addf %2, %3 : f64
      affine.store %4, %arg2[%arg4] : memref<1900xf64>
    }
    memref.dealloc %alloc : memref<1900xf64>
    memref.dealloc %alloc_2 : memref<1900xf64>
    memref.dealloc %alloc_3 : memref<1900xf64>
    memref.dealloc %alloc_4 : memref<1900xf64>
    return %1 : f64
  }
}
