// A degree-3 Chebyshev filter of a symmetric tridiagonal matrix on a block of vectors, then their Rayleigh quotients.
// Loops in the style of a C front end.
// time: dims=50000,50000,50000,16,50000,16,16 ints=50000,16
// run: dims=37,37,37,5,37,5,5 ints=37,5
// run: dims=9,9,9,1,9,1,1 ints=9,1
// run: dims=24 ints=13,10
#map = affine_map<()[s0] -> (s0 - 1)>
#map1 = affine_map<()[s0] -> (s0 - 2)>
#map2 = affine_map<()[s0] -> (s0 - 3)>
#map3 = affine_map<()[s0] -> (s0 - 4)>
module {
  func.func @chebyshev_filter(%arg0: i32, %arg1: i32, %arg2: memref<?xf64> {llvm.noalias}, %arg3: memref<?xf64> {llvm.noalias}, %arg4: memref<?x?xf64> {llvm.noalias}, %arg5: memref<?x?xf64> {llvm.noalias}, %arg6: memref<?xf64> {llvm.noalias}, %arg7: f64, %arg8: f64) {
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 2.000000e+00 : f64
    %cst_1 = arith.constant 1.000000e+00 : f64
    %0 = arith.index_cast %arg0 : i32 to index
    %1 = arith.index_cast %arg1 : i32 to index
    %alloc = memref.alloc(%0, %1) : memref<?x?xf64>
    %alloc_2 = memref.alloc(%0, %1) : memref<?x?xf64>
    %alloc_3 = memref.alloc(%0, %1) : memref<?x?xf64>
    %alloc_4 = memref.alloc(%1) : memref<?xf64>
    %2 = arith.divf %cst_1, %arg8 : f64
    affine.for %arg9 = 1 to #map()[%0] {
      affine.for %arg10 = 0 to %1 {
        %3 = affine.load %arg3[%arg9 - 1] : memref<?xf64>
        %4 = affine.load %arg4[%arg9 - 1, %arg10] : memref<?x?xf64>
        %5 = arith.mulf %3, %4 : f64
        %6 = affine.load %arg2[%arg9] : memref<?xf64>
        %7 = affine.load %arg4[%arg9, %arg10] : memref<?x?xf64>
        %8 = arith.mulf %6, %7 : f64
        %9 = arith.addf %5, %8 : f64
        %10 = affine.load %arg3[%arg9] : memref<?xf64>
        %11 = affine.load %arg4[%arg9 + 1, %arg10] : memref<?x?xf64>
        %12 = arith.mulf %10, %11 : f64
        %13 = arith.addf %9, %12 : f64
        affine.store %13, %alloc[%arg9, %arg10] : memref<?x?xf64>
      }
    }
    affine.for %arg9 = 1 to #map()[%0] {
      affine.for %arg10 = 0 to %1 {
        %3 = affine.load %alloc[%arg9, %arg10] : memref<?x?xf64>
        %4 = affine.load %arg4[%arg9, %arg10] : memref<?x?xf64>
        %5 = arith.mulf %arg7, %4 : f64
        %6 = arith.subf %3, %5 : f64
        %7 = arith.mulf %6, %2 : f64
        affine.store %7, %alloc_2[%arg9, %arg10] : memref<?x?xf64>
      }
    }
    affine.for %arg9 = 2 to #map1()[%0] {
      affine.for %arg10 = 0 to %1 {
        %3 = affine.load %arg3[%arg9 - 1] : memref<?xf64>
        %4 = affine.load %alloc_2[%arg9 - 1, %arg10] : memref<?x?xf64>
        %5 = arith.mulf %3, %4 : f64
        %6 = affine.load %arg2[%arg9] : memref<?xf64>
        %7 = affine.load %alloc_2[%arg9, %arg10] : memref<?x?xf64>
        %8 = arith.mulf %6, %7 : f64
        %9 = arith.addf %5, %8 : f64
        %10 = affine.load %arg3[%arg9] : memref<?xf64>
        %11 = affine.load %alloc_2[%arg9 + 1, %arg10] : memref<?x?xf64>
        %12 = arith.mulf %10, %11 : f64
        %13 = arith.addf %9, %12 : f64
        affine.store %13, %alloc[%arg9, %arg10] : memref<?x?xf64>
      }
    }
    affine.for %arg9 = 2 to #map1()[%0] {
      affine.for %arg10 = 0 to %1 {
        %3 = arith.mulf %2, %cst_0 : f64
        %4 = affine.load %alloc[%arg9, %arg10] : memref<?x?xf64>
        %5 = affine.load %alloc_2[%arg9, %arg10] : memref<?x?xf64>
        %6 = arith.mulf %arg7, %5 : f64
        %7 = arith.subf %4, %6 : f64
        %8 = arith.mulf %3, %7 : f64
        %9 = affine.load %arg4[%arg9, %arg10] : memref<?x?xf64>
        %10 = arith.subf %8, %9 : f64
        affine.store %10, %alloc_3[%arg9, %arg10] : memref<?x?xf64>
      }
    }
    affine.for %arg9 = 3 to #map2()[%0] {
      affine.for %arg10 = 0 to %1 {
        %3 = affine.load %arg3[%arg9 - 1] : memref<?xf64>
        %4 = affine.load %alloc_3[%arg9 - 1, %arg10] : memref<?x?xf64>
        %5 = arith.mulf %3, %4 : f64
        %6 = affine.load %arg2[%arg9] : memref<?xf64>
        %7 = affine.load %alloc_3[%arg9, %arg10] : memref<?x?xf64>
        %8 = arith.mulf %6, %7 : f64
        %9 = arith.addf %5, %8 : f64
        %10 = affine.load %arg3[%arg9] : memref<?xf64>
        %11 = affine.load %alloc_3[%arg9 + 1, %arg10] : memref<?x?xf64>
        %12 = arith.mulf %10, %11 : f64
        %13 = arith.addf %9, %12 : f64
        affine.store %13, %alloc[%arg9, %arg10] : memref<?x?xf64>
      }
    }
    affine.for %arg9 = 3 to #map2()[%0] {
      affine.for %arg10 = 0 to %1 {
        %3 = arith.mulf %2, %cst_0 : f64
        %4 = affine.load %alloc[%arg9, %arg10] : memref<?x?xf64>
        %5 = affine.load %alloc_3[%arg9, %arg10] : memref<?x?xf64>
        %6 = arith.mulf %arg7, %5 : f64
        %7 = arith.subf %4, %6 : f64
        %8 = arith.mulf %3, %7 : f64
        %9 = affine.load %alloc_2[%arg9, %arg10] : memref<?x?xf64>
        %10 = arith.subf %8, %9 : f64
        affine.store %10, %arg5[%arg9, %arg10] : memref<?x?xf64>
      }
    }
    affine.for %arg9 = 4 to #map3()[%0] {
      affine.for %arg10 = 0 to %1 {
        %3 = affine.load %arg3[%arg9 - 1] : memref<?xf64>
        %4 = affine.load %arg5[%arg9 - 1, %arg10] : memref<?x?xf64>
        %5 = arith.mulf %3, %4 : f64
        %6 = affine.load %arg2[%arg9] : memref<?xf64>
        %7 = affine.load %arg5[%arg9, %arg10] : memref<?x?xf64>
        %8 = arith.mulf %6, %7 : f64
        %9 = arith.addf %5, %8 : f64
        %10 = affine.load %arg3[%arg9] : memref<?xf64>
        %11 = affine.load %arg5[%arg9 + 1, %arg10] : memref<?x?xf64>
        %12 = arith.mulf %10, %11 : f64
        %13 = arith.addf %9, %12 : f64
        affine.store %13, %alloc[%arg9, %arg10] : memref<?x?xf64>
      }
    }
    affine.for %arg9 = 0 to %1 {
      affine.store %cst, %arg6[%arg9] : memref<?xf64>
      affine.store %cst, %alloc_4[%arg9] : memref<?xf64>
    }
    affine.for %arg9 = 4 to #map3()[%0] {
      affine.for %arg10 = 0 to %1 {
        %3 = affine.load %arg5[%arg9, %arg10] : memref<?x?xf64>
        %4 = affine.load %arg6[%arg10] : memref<?xf64>
        %5 = affine.load %alloc[%arg9, %arg10] : memref<?x?xf64>
        %6 = arith.mulf %3, %5 : f64
        %7 = arith.addf %4, %6 : f64
        affine.store %7, %arg6[%arg10] : memref<?xf64>
        %8 = affine.load %alloc_4[%arg10] : memref<?xf64>
        %9 = arith.mulf %3, %3 : f64
        %10 = arith.addf %8, %9 : f64
        affine.store %10, %alloc_4[%arg10] : memref<?xf64>
      }
    }
    affine.for %arg9 = 0 to %1 {
      %3 = affine.load %arg6[%arg9] : memref<?xf64>
      %4 = affine.load %alloc_4[%arg9] : memref<?xf64>
      %5 = arith.divf %3, %4 : f64
      affine.store %5, %arg6[%arg9] : memref<?xf64>
    }
    memref.dealloc %alloc : memref<?x?xf64>
    memref.dealloc %alloc_2 : memref<?x?xf64>
    memref.dealloc %alloc_3 : memref<?x?xf64>
    memref.dealloc %alloc_4 : memref<?xf64>
    return
  }
}
