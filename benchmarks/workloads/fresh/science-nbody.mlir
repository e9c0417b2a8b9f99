// One step of softened gravity between all pairs of bodies: accelerations, kick and drift.
// time: dims=1800 ints=1800
// run: dims=37 ints=37
module {
  func.func @nbody(%arg0: i32, %arg1: memref<?x3xf32>, %arg2: memref<?x3xf32>, %arg3: memref<?xf32>, %arg4: f32) {
    %cst = arith.constant 0.00999999977 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %0 = arith.index_cast %arg0 : i32 to index
    %alloc = memref.alloc(%0) : memref<?x3xf32>
    affine.for %arg5 = 0 to %0 {
      affine.for %arg6 = 0 to 3 {
        affine.store %cst_0, %alloc[%arg5, %arg6] : memref<?x3xf32>
      }
    }
    affine.for %arg5 = 0 to %0 {
      affine.for %arg6 = 0 to %0 {
        %1 = affine.load %arg1[%arg6, 0] : memref<?x3xf32>
        %2 = affine.load %arg1[%arg5, 0] : memref<?x3xf32>
        %3 = arith.subf %1, %2 : f32
        %4 = affine.load %arg1[%arg6, 1] : memref<?x3xf32>
        %5 = affine.load %arg1[%arg5, 1] : memref<?x3xf32>
        %6 = arith.subf %4, %5 : f32
        %7 = affine.load %arg1[%arg6, 2] : memref<?x3xf32>
        %8 = affine.load %arg1[%arg5, 2] : memref<?x3xf32>
        %9 = arith.subf %7, %8 : f32
        %10 = arith.mulf %3, %3 : f32
        %11 = arith.mulf %6, %6 : f32
        %12 = arith.addf %10, %11 : f32
        %13 = arith.mulf %9, %9 : f32
        %14 = arith.addf %12, %13 : f32
        %15 = arith.addf %14, %cst : f32
        %16 = affine.load %arg3[%arg6] : memref<?xf32>
        %17 = math.sqrt %15 : f32
        %18 = arith.mulf %15, %17 : f32
        %19 = arith.divf %16, %18 : f32
        %20 = affine.load %alloc[%arg5, 0] : memref<?x3xf32>
        %21 = arith.mulf %3, %19 : f32
        %22 = arith.addf %20, %21 : f32
        affine.store %22, %alloc[%arg5, 0] : memref<?x3xf32>
        %23 = affine.load %alloc[%arg5, 1] : memref<?x3xf32>
        %24 = arith.mulf %6, %19 : f32
        %25 = arith.addf %23, %24 : f32
        affine.store %25, %alloc[%arg5, 1] : memref<?x3xf32>
        %26 = affine.load %alloc[%arg5, 2] : memref<?x3xf32>
        %27 = arith.mulf %9, %19 : f32
        %28 = arith.addf %26, %27 : f32
        affine.store %28, %alloc[%arg5, 2] : memref<?x3xf32>
      }
    }
    affine.for %arg5 = 0 to %0 {
      affine.for %arg6 = 0 to 3 {
        %1 = affine.load %arg2[%arg5, %arg6] : memref<?x3xf32>
        %2 = affine.load %alloc[%arg5, %arg6] : memref<?x3xf32>
        %3 = arith.mulf %arg4, %2 : f32
        %4 = arith.addf %1, %3 : f32
        affine.store %4, %arg2[%arg5, %arg6] : memref<?x3xf32>
      }
    }
    affine.for %arg5 = 0 to %0 {
      affine.for %arg6 = 0 to 3 {
        %1 = affine.load %arg1[%arg5, %arg6] : memref<?x3xf32>
        %2 = affine.load %arg2[%arg5, %arg6] : memref<?x3xf32>
        %3 = arith.mulf %arg4, %2 : f32
        %4 = arith.addf %1, %3 : f32
        affine.store %4, %arg1[%arg5, %arg6] : memref<?x3xf32>
      }
    }
    memref.dealloc %alloc : memref<?x3xf32>
    return
  }
}
