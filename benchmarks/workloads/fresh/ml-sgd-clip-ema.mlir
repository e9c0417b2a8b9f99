// Clips a gradient by its norm, takes a Nesterov step with weight decay and averages the weights, in place.
// Linalg on tensors, bufferized and lowered to scf.for.
// time: dims=2000000
// run: dims=37
// run: dims=1
module {
  func.func @sgd_clip_ema(%arg0: memref<?xf32> {llvm.noalias}, %arg1: memref<?xf32> {llvm.noalias}, %arg2: memref<?xf32> {llvm.noalias}, %arg3: memref<?xf32> {llvm.noalias}, %arg4: f32, %arg5: f32) -> f32 {
    %c1 = arith.constant 1 : index
    %cst = arith.constant 1.000000e-03 : f32
    %cst_0 = arith.constant 9.990000e-01 : f32
    %cst_1 = arith.constant 0.899999976 : f32
    %cst_2 = arith.constant 9.99999974E-5 : f32
    %cst_3 = arith.constant 1.000000e+00 : f32
    %cst_4 = arith.constant 9.99999997E-7 : f32
    %cst_5 = arith.constant 0.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg0, %c0 : memref<?xf32>
    %dim_6 = memref.dim %arg1, %c0 : memref<?xf32>
    %dim_7 = memref.dim %arg2, %c0 : memref<?xf32>
    %dim_8 = memref.dim %arg3, %c0 : memref<?xf32>
    %alloc = memref.alloc(%dim_6) {alignment = 64 : i64} : memref<?xf32>
    scf.for %arg6 = %c0 to %dim_6 step %c1 {
      %5 = memref.load %arg1[%arg6] : memref<?xf32>
      %6 = arith.mulf %5, %5 : f32
      memref.store %6, %alloc[%arg6] : memref<?xf32>
    }
    %alloc_9 = memref.alloc() {alignment = 64 : i64} : memref<f32>
    memref.store %cst_5, %alloc_9[] : memref<f32>
    scf.for %arg6 = %c0 to %dim_6 step %c1 {
      %5 = memref.load %alloc[%arg6] : memref<?xf32>
      %6 = memref.load %alloc_9[] : memref<f32>
      %7 = arith.addf %5, %6 : f32
      memref.store %7, %alloc_9[] : memref<f32>
    }
    %0 = memref.load %alloc_9[] : memref<f32>
    %1 = math.sqrt %0 : f32
    %2 = arith.addf %1, %cst_4 : f32
    %3 = arith.divf %arg5, %2 : f32
    %4 = arith.minimumf %3, %cst_3 : f32
    scf.for %arg6 = %c0 to %dim_6 step %c1 {
      %5 = memref.load %arg1[%arg6] : memref<?xf32>
      %6 = arith.mulf %5, %4 : f32
      memref.store %6, %alloc[%arg6] : memref<?xf32>
    }
    %alloc_10 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?xf32>
    scf.for %arg6 = %c0 to %dim step %c1 {
      %5 = memref.load %arg0[%arg6] : memref<?xf32>
      %6 = arith.mulf %5, %cst_2 : f32
      memref.store %6, %alloc_10[%arg6] : memref<?xf32>
    }
    scf.for %arg6 = %c0 to %dim_6 step %c1 {
      %5 = memref.load %alloc[%arg6] : memref<?xf32>
      %6 = memref.load %alloc_10[%arg6] : memref<?xf32>
      %7 = arith.addf %5, %6 : f32
      memref.store %7, %alloc[%arg6] : memref<?xf32>
    }
    %alloc_11 = memref.alloc(%dim_7) {alignment = 64 : i64} : memref<?xf32>
    scf.for %arg6 = %c0 to %dim_7 step %c1 {
      %5 = memref.load %arg2[%arg6] : memref<?xf32>
      %6 = arith.mulf %5, %cst_1 : f32
      memref.store %6, %alloc_11[%arg6] : memref<?xf32>
    }
    %alloc_12 = memref.alloc(%dim_7) {alignment = 64 : i64} : memref<?xf32>
    scf.for %arg6 = %c0 to %dim_7 step %c1 {
      %5 = memref.load %alloc_11[%arg6] : memref<?xf32>
      %6 = memref.load %alloc[%arg6] : memref<?xf32>
      %7 = arith.addf %5, %6 : f32
      memref.store %7, %alloc_12[%arg6] : memref<?xf32>
    }
    scf.for %arg6 = %c0 to %dim_7 step %c1 {
      %5 = memref.load %alloc_12[%arg6] : memref<?xf32>
      %6 = arith.mulf %5, %cst_1 : f32
      memref.store %6, %alloc_11[%arg6] : memref<?xf32>
    }
    scf.for %arg6 = %c0 to %dim_6 step %c1 {
      %5 = memref.load %alloc[%arg6] : memref<?xf32>
      %6 = memref.load %alloc_11[%arg6] : memref<?xf32>
      %7 = arith.addf %5, %6 : f32
      memref.store %7, %alloc[%arg6] : memref<?xf32>
    }
    scf.for %arg6 = %c0 to %dim_6 step %c1 {
      %5 = memref.load %alloc[%arg6] : memref<?xf32>
      %6 = arith.mulf %5, %arg4 : f32
      memref.store %6, %alloc[%arg6] : memref<?xf32>
    }
    %alloc_13 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?xf32>
    scf.for %arg6 = %c0 to %dim step %c1 {
      %5 = memref.load %arg0[%arg6] : memref<?xf32>
      %6 = memref.load %alloc[%arg6] : memref<?xf32>
      %7 = arith.subf %5, %6 : f32
      memref.store %7, %alloc_13[%arg6] : memref<?xf32>
    }
    %alloc_14 = memref.alloc(%dim_8) {alignment = 64 : i64} : memref<?xf32>
    scf.for %arg6 = %c0 to %dim_8 step %c1 {
      %5 = memref.load %arg3[%arg6] : memref<?xf32>
      %6 = arith.mulf %5, %cst_0 : f32
      memref.store %6, %alloc_14[%arg6] : memref<?xf32>
    }
    scf.for %arg6 = %c0 to %dim step %c1 {
      %5 = memref.load %alloc_13[%arg6] : memref<?xf32>
      %6 = arith.mulf %5, %cst : f32
      memref.store %6, %alloc_10[%arg6] : memref<?xf32>
    }
    scf.for %arg6 = %c0 to %dim_8 step %c1 {
      %5 = memref.load %alloc_14[%arg6] : memref<?xf32>
      %6 = memref.load %alloc_10[%arg6] : memref<?xf32>
      %7 = arith.addf %5, %6 : f32
      memref.store %7, %alloc_14[%arg6] : memref<?xf32>
    }
    memref.copy %alloc_12, %arg2 : memref<?xf32> to memref<?xf32>
    memref.copy %alloc_13, %arg0 : memref<?xf32> to memref<?xf32>
    memref.copy %alloc_14, %arg3 : memref<?xf32> to memref<?xf32>
    memref.dealloc %alloc : memref<?xf32>
    memref.dealloc %alloc_9 : memref<f32>
    memref.dealloc %alloc_10 : memref<?xf32>
    memref.dealloc %alloc_11 : memref<?xf32>
    memref.dealloc %alloc_12 : memref<?xf32>
    memref.dealloc %alloc_13 : memref<?xf32>
    memref.dealloc %alloc_14 : memref<?xf32>
    return %1 : f32
  }
}
