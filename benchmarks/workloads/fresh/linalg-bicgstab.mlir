// One BiCGSTAB iteration on a convection-diffusion stencil; returns the new rho.
// time: dims=1200000 ints=1200000
// run: dims=37 ints=37
#map = affine_map<()[s0] -> (s0 - 1)>
module {
  func.func @bicgstab(%arg0: i32, %arg1: memref<?xf64> {llvm.noalias}, %arg2: memref<?xf64> {llvm.noalias}, %arg3: memref<?xf64> {llvm.noalias}, %arg4: memref<?xf64> {llvm.noalias}, %arg5: f64) -> f64 {
    %cst = arith.constant 7.500000e-01 : f64
    %cst_0 = arith.constant 1.250000e+00 : f64
    %cst_1 = arith.constant 3.000000e+00 : f64
    %cst_2 = arith.constant 0.000000e+00 : f64
    %0 = arith.index_cast %arg0 : i32 to index
    %alloc = memref.alloc(%0) : memref<?xf64>
    %alloc_3 = memref.alloc(%0) : memref<?xf64>
    %alloc_4 = memref.alloc(%0) : memref<?xf64>
    affine.store %cst_2, %alloc_3[0] : memref<?xf64>
    affine.store %cst_2, %alloc_3[symbol(%0) - 1] : memref<?xf64>
    affine.for %arg6 = 1 to #map()[%0] {
      %10 = affine.load %arg4[%arg6] : memref<?xf64>
      %11 = arith.mulf %10, %cst_1 : f64
      %12 = affine.load %arg4[%arg6 - 1] : memref<?xf64>
      %13 = arith.mulf %12, %cst_0 : f64
      %14 = arith.subf %11, %13 : f64
      %15 = affine.load %arg4[%arg6 + 1] : memref<?xf64>
      %16 = arith.mulf %15, %cst : f64
      %17 = arith.subf %14, %16 : f64
      affine.store %17, %alloc[%arg6] : memref<?xf64>
    }
    %1 = affine.for %arg6 = 1 to #map()[%0] iter_args(%arg7 = %cst_2) -> (f64) {
      %10 = affine.load %arg3[%arg6] : memref<?xf64>
      %11 = affine.load %alloc[%arg6] : memref<?xf64>
      %12 = arith.mulf %10, %11 : f64
      %13 = arith.addf %arg7, %12 : f64
      affine.yield %13 : f64
    }
    %2 = arith.divf %arg5, %1 : f64
    affine.for %arg6 = 1 to #map()[%0] {
      %10 = affine.load %arg2[%arg6] : memref<?xf64>
      %11 = affine.load %alloc[%arg6] : memref<?xf64>
      %12 = arith.mulf %2, %11 : f64
      %13 = arith.subf %10, %12 : f64
      affine.store %13, %alloc_3[%arg6] : memref<?xf64>
    }
    affine.for %arg6 = 1 to #map()[%0] {
      %10 = affine.load %alloc_3[%arg6] : memref<?xf64>
      %11 = arith.mulf %10, %cst_1 : f64
      %12 = affine.load %alloc_3[%arg6 - 1] : memref<?xf64>
      %13 = arith.mulf %12, %cst_0 : f64
      %14 = arith.subf %11, %13 : f64
      %15 = affine.load %alloc_3[%arg6 + 1] : memref<?xf64>
      %16 = arith.mulf %15, %cst : f64
      %17 = arith.subf %14, %16 : f64
      affine.store %17, %alloc_4[%arg6] : memref<?xf64>
    }
    %3 = affine.for %arg6 = 1 to #map()[%0] iter_args(%arg7 = %cst_2) -> (f64) {
      %10 = affine.load %alloc_4[%arg6] : memref<?xf64>
      %11 = affine.load %alloc_3[%arg6] : memref<?xf64>
      %12 = arith.mulf %10, %11 : f64
      %13 = arith.addf %arg7, %12 : f64
      affine.yield %13 : f64
    }
    %4 = affine.for %arg6 = 1 to #map()[%0] iter_args(%arg7 = %cst_2) -> (f64) {
      %10 = affine.load %alloc_4[%arg6] : memref<?xf64>
      %11 = arith.mulf %10, %10 : f64
      %12 = arith.addf %arg7, %11 : f64
      affine.yield %12 : f64
    }
    %5 = arith.divf %3, %4 : f64
    affine.for %arg6 = 1 to #map()[%0] {
      %10 = affine.load %arg1[%arg6] : memref<?xf64>
      %11 = affine.load %arg4[%arg6] : memref<?xf64>
      %12 = arith.mulf %2, %11 : f64
      %13 = affine.load %alloc_3[%arg6] : memref<?xf64>
      %14 = arith.mulf %5, %13 : f64
      %15 = arith.addf %12, %14 : f64
      %16 = arith.addf %10, %15 : f64
      affine.store %16, %arg1[%arg6] : memref<?xf64>
    }
    affine.for %arg6 = 1 to #map()[%0] {
      %10 = affine.load %alloc_3[%arg6] : memref<?xf64>
      %11 = affine.load %alloc_4[%arg6] : memref<?xf64>
      %12 = arith.mulf %5, %11 : f64
      %13 = arith.subf %10, %12 : f64
      affine.store %13, %arg2[%arg6] : memref<?xf64>
    }
    %6 = affine.for %arg6 = 1 to #map()[%0] iter_args(%arg7 = %cst_2) -> (f64) {
      %10 = affine.load %arg3[%arg6] : memref<?xf64>
      %11 = affine.load %arg2[%arg6] : memref<?xf64>
      %12 = arith.mulf %10, %11 : f64
      %13 = arith.addf %arg7, %12 : f64
      affine.yield %13 : f64
    }
    %7 = arith.divf %6, %arg5 : f64
    %8 = arith.divf %2, %5 : f64
    %9 = arith.mulf %7, %8 : f64
    affine.for %arg6 = 1 to #map()[%0] {
      %10 = affine.load %arg2[%arg6] : memref<?xf64>
      %11 = affine.load %arg4[%arg6] : memref<?xf64>
      %12 = affine.load %alloc[%arg6] : memref<?xf64>
      %13 = arith.mulf %5, %12 : f64
      %14 = arith.subf %11, %13 : f64
      %15 = arith.mulf %9, %14 : f64
      %16 = arith.addf %10, %15 : f64
      affine.store %16, %arg4[%arg6] : memref<?xf64>
    }
    memref.dealloc %alloc : memref<?xf64>
    memref.dealloc %alloc_3 : memref<?xf64>
    memref.dealloc %alloc_4 : memref<?xf64>
    return %6 : f64
  }
}
