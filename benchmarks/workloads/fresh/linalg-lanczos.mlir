// One Lanczos step on a symmetric pentadiagonal matrix, rotating the vectors in place; returns alpha and beta.
// Loops in the style of a C front end.
// time: dims=1500000 ints=1500000
// run: dims=37 ints=37
// run: dims=5 ints=5
// run: dims=24 ints=10
#map = affine_map<()[s0] -> (s0 - 2)>
module {
  func.func @lanczos(%arg0: i32, %arg1: memref<?xf64> {llvm.noalias}, %arg2: memref<?xf64> {llvm.noalias}, %arg3: memref<?xf64> {llvm.noalias}, %arg4: memref<?xf64> {llvm.noalias}, %arg5: memref<?xf64> {llvm.noalias}, %arg6: f64) -> (f64, f64) {
    %cst = arith.constant 0.000000e+00 : f64
    %0 = arith.index_cast %arg0 : i32 to index
    %alloc = memref.alloc(%0) : memref<?xf64>
    affine.for %arg7 = 2 to #map()[%0] {
      %4 = affine.load %arg3[%arg7 - 2] : memref<?xf64>
      %5 = affine.load %arg4[%arg7 - 2] : memref<?xf64>
      %6 = arith.mulf %4, %5 : f64
      %7 = affine.load %arg2[%arg7 - 1] : memref<?xf64>
      %8 = affine.load %arg4[%arg7 - 1] : memref<?xf64>
      %9 = arith.mulf %7, %8 : f64
      %10 = arith.addf %6, %9 : f64
      %11 = affine.load %arg1[%arg7] : memref<?xf64>
      %12 = affine.load %arg4[%arg7] : memref<?xf64>
      %13 = arith.mulf %11, %12 : f64
      %14 = arith.addf %10, %13 : f64
      %15 = affine.load %arg2[%arg7] : memref<?xf64>
      %16 = affine.load %arg4[%arg7 + 1] : memref<?xf64>
      %17 = arith.mulf %15, %16 : f64
      %18 = arith.addf %14, %17 : f64
      %19 = affine.load %arg3[%arg7] : memref<?xf64>
      %20 = affine.load %arg4[%arg7 + 2] : memref<?xf64>
      %21 = arith.mulf %19, %20 : f64
      %22 = arith.addf %18, %21 : f64
      affine.store %22, %alloc[%arg7] : memref<?xf64>
    }
    affine.for %arg7 = 2 to #map()[%0] {
      %4 = affine.load %alloc[%arg7] : memref<?xf64>
      %5 = affine.load %arg5[%arg7] : memref<?xf64>
      %6 = arith.mulf %arg6, %5 : f64
      %7 = arith.subf %4, %6 : f64
      affine.store %7, %alloc[%arg7] : memref<?xf64>
    }
    %1 = affine.for %arg7 = 2 to #map()[%0] iter_args(%arg8 = %cst) -> (f64) {
      %4 = affine.load %alloc[%arg7] : memref<?xf64>
      %5 = affine.load %arg4[%arg7] : memref<?xf64>
      %6 = arith.mulf %4, %5 : f64
      %7 = arith.addf %arg8, %6 : f64
      affine.yield %7 : f64
    }
    affine.for %arg7 = 2 to #map()[%0] {
      %4 = affine.load %alloc[%arg7] : memref<?xf64>
      %5 = affine.load %arg4[%arg7] : memref<?xf64>
      %6 = arith.mulf %1, %5 : f64
      %7 = arith.subf %4, %6 : f64
      affine.store %7, %alloc[%arg7] : memref<?xf64>
    }
    %2 = affine.for %arg7 = 2 to #map()[%0] iter_args(%arg8 = %cst) -> (f64) {
      %4 = affine.load %alloc[%arg7] : memref<?xf64>
      %5 = arith.mulf %4, %4 : f64
      %6 = arith.addf %arg8, %5 : f64
      affine.yield %6 : f64
    }
    %3 = math.sqrt %2 : f64
    affine.for %arg7 = 2 to #map()[%0] {
      %4 = affine.load %arg4[%arg7] : memref<?xf64>
      affine.store %4, %arg5[%arg7] : memref<?xf64>
    }
    affine.for %arg7 = 2 to #map()[%0] {
      %4 = affine.load %alloc[%arg7] : memref<?xf64>
      %5 = arith.divf %4, %3 : f64
      affine.store %5, %arg4[%arg7] : memref<?xf64>
    }
    memref.dealloc %alloc : memref<?xf64>
    return %1, %3 : f64, f64
  }
}
