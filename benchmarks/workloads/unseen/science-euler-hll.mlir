// One Godunov step of 1D gas dynamics from primitive variables: conserved state, wave speeds, HLL fluxes and the update.
// Loops in the style of a C front end.
// time: dims=700000 ints=700000
// run: dims=37 ints=37
// run: dims=3 ints=3
// run: dims=24 ints=10
#map = affine_map<()[s0] -> (s0 - 1)>
module {
  func.func @euler_hll(%arg0: i32, %arg1: memref<?xf64> {llvm.noalias}, %arg2: memref<?xf64> {llvm.noalias}, %arg3: memref<?xf64> {llvm.noalias}, %arg4: memref<?xf64> {llvm.noalias}, %arg5: memref<?xf64> {llvm.noalias}, %arg6: memref<?xf64> {llvm.noalias}, %arg7: f64) -> f64 {
    %cst = arith.constant 1.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f64
    %cst_1 = arith.constant 1.400000e+00 : f64
    %cst_2 = arith.constant 5.000000e-01 : f64
    %cst_3 = arith.constant 2.500000e+00 : f64
    %0 = arith.index_cast %arg0 : i32 to index
    %alloc = memref.alloc(%0) : memref<?xf64>
    %alloc_4 = memref.alloc(%0) : memref<?xf64>
    %alloc_5 = memref.alloc(%0) : memref<?xf64>
    %alloc_6 = memref.alloc(%0) : memref<?xf64>
    %alloc_7 = memref.alloc(%0) : memref<?xf64>
    %alloc_8 = memref.alloc(%0) : memref<?xf64>
    %alloc_9 = memref.alloc(%0) : memref<?xf64>
    %alloc_10 = memref.alloc(%0) : memref<?xf64>
    affine.for %arg8 = 0 to %0 {
      %4 = affine.load %arg2[%arg8] : memref<?xf64>
      %5 = affine.load %arg1[%arg8] : memref<?xf64>
      %6 = arith.mulf %5, %4 : f64
      affine.store %6, %alloc[%arg8] : memref<?xf64>
      %7 = affine.load %arg3[%arg8] : memref<?xf64>
      %8 = arith.mulf %7, %cst_3 : f64
      %9 = arith.mulf %6, %cst_2 : f64
      %10 = arith.mulf %9, %4 : f64
      %11 = arith.addf %8, %10 : f64
      affine.store %11, %alloc_4[%arg8] : memref<?xf64>
    }
    affine.for %arg8 = 0 to %0 {
      %4 = affine.load %arg3[%arg8] : memref<?xf64>
      %5 = arith.mulf %4, %cst_1 : f64
      %6 = affine.load %arg1[%arg8] : memref<?xf64>
      %7 = arith.divf %5, %6 : f64
      %8 = math.sqrt %7 : f64
      affine.store %8, %alloc_5[%arg8] : memref<?xf64>
    }
    affine.for %arg8 = 0 to #map()[%0] {
      %4 = affine.load %arg2[%arg8] : memref<?xf64>
      %5 = affine.load %alloc_5[%arg8] : memref<?xf64>
      %6 = arith.subf %4, %5 : f64
      %7 = affine.load %arg2[%arg8 + 1] : memref<?xf64>
      %8 = affine.load %alloc_5[%arg8 + 1] : memref<?xf64>
      %9 = arith.subf %7, %8 : f64
      %10 = arith.cmpf olt, %6, %9 : f64
      %11 = arith.select %10, %6, %9 : f64
      %12 = arith.cmpf olt, %11, %cst_0 : f64
      %13 = arith.select %12, %11, %cst_0 : f64
      affine.store %13, %alloc_6[%arg8] : memref<?xf64>
      %14 = affine.load %arg2[%arg8] : memref<?xf64>
      %15 = affine.load %alloc_5[%arg8] : memref<?xf64>
      %16 = arith.addf %14, %15 : f64
      %17 = affine.load %arg2[%arg8 + 1] : memref<?xf64>
      %18 = affine.load %alloc_5[%arg8 + 1] : memref<?xf64>
      %19 = arith.addf %17, %18 : f64
      %20 = arith.cmpf ogt, %16, %19 : f64
      %21 = arith.select %20, %16, %19 : f64
      %22 = arith.cmpf ogt, %21, %cst_0 : f64
      %23 = arith.select %22, %21, %cst_0 : f64
      affine.store %23, %alloc_7[%arg8] : memref<?xf64>
    }
    %1 = affine.for %arg8 = 0 to #map()[%0] iter_args(%arg9 = %cst_0) -> (f64) {
      %4 = affine.load %alloc_7[%arg8] : memref<?xf64>
      %5 = affine.load %alloc_6[%arg8] : memref<?xf64>
      %6 = arith.negf %5 : f64
      %7 = arith.cmpf ogt, %4, %6 : f64
      %8 = arith.select %7, %4, %6 : f64
      %9 = arith.cmpf ogt, %arg9, %8 : f64
      %10 = arith.select %9, %arg9, %8 : f64
      affine.yield %10 : f64
    }
    %2 = arith.mulf %arg7, %cst_2 : f64
    %3 = arith.divf %2, %1 : f64
    affine.for %arg8 = 0 to #map()[%0] {
      %4 = affine.load %alloc_6[%arg8] : memref<?xf64>
      %5 = affine.load %alloc_7[%arg8] : memref<?xf64>
      %6 = arith.subf %5, %4 : f64
      %7 = arith.divf %cst, %6 : f64
      %8 = affine.load %alloc[%arg8] : memref<?xf64>
      %9 = arith.mulf %5, %8 : f64
      %10 = affine.load %alloc[%arg8 + 1] : memref<?xf64>
      %11 = arith.mulf %4, %10 : f64
      %12 = arith.subf %9, %11 : f64
      %13 = arith.mulf %4, %5 : f64
      %14 = affine.load %arg1[%arg8 + 1] : memref<?xf64>
      %15 = affine.load %arg1[%arg8] : memref<?xf64>
      %16 = arith.subf %14, %15 : f64
      %17 = arith.mulf %13, %16 : f64
      %18 = arith.addf %12, %17 : f64
      %19 = arith.mulf %18, %7 : f64
      affine.store %19, %alloc_8[%arg8] : memref<?xf64>
      %20 = affine.load %alloc[%arg8] : memref<?xf64>
      %21 = affine.load %arg2[%arg8] : memref<?xf64>
      %22 = arith.mulf %20, %21 : f64
      %23 = affine.load %arg3[%arg8] : memref<?xf64>
      %24 = arith.addf %22, %23 : f64
      %25 = arith.mulf %5, %24 : f64
      %26 = affine.load %alloc[%arg8 + 1] : memref<?xf64>
      %27 = affine.load %arg2[%arg8 + 1] : memref<?xf64>
      %28 = arith.mulf %26, %27 : f64
      %29 = affine.load %arg3[%arg8 + 1] : memref<?xf64>
      %30 = arith.addf %28, %29 : f64
      %31 = arith.mulf %4, %30 : f64
      %32 = arith.subf %25, %31 : f64
      %33 = arith.subf %26, %20 : f64
      %34 = arith.mulf %13, %33 : f64
      %35 = arith.addf %32, %34 : f64
      %36 = arith.mulf %35, %7 : f64
      affine.store %36, %alloc_9[%arg8] : memref<?xf64>
      %37 = affine.load %alloc_4[%arg8] : memref<?xf64>
      %38 = affine.load %arg3[%arg8] : memref<?xf64>
      %39 = arith.addf %37, %38 : f64
      %40 = affine.load %arg2[%arg8] : memref<?xf64>
      %41 = arith.mulf %39, %40 : f64
      %42 = arith.mulf %5, %41 : f64
      %43 = affine.load %alloc_4[%arg8 + 1] : memref<?xf64>
      %44 = affine.load %arg3[%arg8 + 1] : memref<?xf64>
      %45 = arith.addf %43, %44 : f64
      %46 = affine.load %arg2[%arg8 + 1] : memref<?xf64>
      %47 = arith.mulf %45, %46 : f64
      %48 = arith.mulf %4, %47 : f64
      %49 = arith.subf %42, %48 : f64
      %50 = arith.subf %43, %37 : f64
      %51 = arith.mulf %13, %50 : f64
      %52 = arith.addf %49, %51 : f64
      %53 = arith.mulf %52, %7 : f64
      affine.store %53, %alloc_10[%arg8] : memref<?xf64>
    }
    affine.for %arg8 = 1 to #map()[%0] {
      %4 = affine.load %arg1[%arg8] : memref<?xf64>
      %5 = affine.load %alloc_8[%arg8] : memref<?xf64>
      %6 = affine.load %alloc_8[%arg8 - 1] : memref<?xf64>
      %7 = arith.subf %5, %6 : f64
      %8 = arith.mulf %3, %7 : f64
      %9 = arith.subf %4, %8 : f64
      affine.store %9, %arg4[%arg8] : memref<?xf64>
      %10 = affine.load %alloc[%arg8] : memref<?xf64>
      %11 = affine.load %alloc_9[%arg8] : memref<?xf64>
      %12 = affine.load %alloc_9[%arg8 - 1] : memref<?xf64>
      %13 = arith.subf %11, %12 : f64
      %14 = arith.mulf %3, %13 : f64
      %15 = arith.subf %10, %14 : f64
      affine.store %15, %arg5[%arg8] : memref<?xf64>
      %16 = affine.load %alloc_4[%arg8] : memref<?xf64>
      %17 = affine.load %alloc_10[%arg8] : memref<?xf64>
      %18 = affine.load %alloc_10[%arg8 - 1] : memref<?xf64>
      %19 = arith.subf %17, %18 : f64
      %20 = arith.mulf %3, %19 : f64
      %21 = arith.subf %16, %20 : f64
      affine.store %21, %arg6[%arg8] : memref<?xf64>
    }
    memref.dealloc %alloc : memref<?xf64>
    memref.dealloc %alloc_4 : memref<?xf64>
    memref.dealloc %alloc_5 : memref<?xf64>
    memref.dealloc %alloc_6 : memref<?xf64>
    memref.dealloc %alloc_7 : memref<?xf64>
    memref.dealloc %alloc_8 : memref<?xf64>
    memref.dealloc %alloc_9 : memref<?xf64>
    memref.dealloc %alloc_10 : memref<?xf64>
    return %3 : f64
  }
}
