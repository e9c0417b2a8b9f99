// Applies a Householder reflector to a square matrix from both sides, as in a Hessenberg reduction.
// Linalg on tensors, bufferized and lowered to scf.for.
module {
  func.func @householder(%arg0: memref<1200x1200xf64> {llvm.noalias}, %arg1: memref<1200xf64> {llvm.noalias}, %arg2: memref<1200x1200xf64> {llvm.noalias}) {
    %c1 = arith.constant 1 : index
    %c1200 = arith.constant 1200 : index
    %c0 = arith.constant 0 : index
    %cst = arith.constant 2.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f64
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<f64>
    memref.store %cst_0, %alloc[] : memref<f64>
    scf.for %arg3 = %c0 to %c1200 step %c1 {
      %2 = memref.load %arg1[%arg3] : memref<1200xf64>
      %3 = memref.load %alloc[] : memref<f64>
      %4 = arith.mulf %2, %2 : f64
      %5 = arith.addf %3, %4 : f64
      memref.store %5, %alloc[] : memref<f64>
    }
    %0 = memref.load %alloc[] : memref<f64>
    %1 = arith.divf %cst, %0 : f64
    %alloc_1 = memref.alloc() {alignment = 64 : i64} : memref<1200xf64>
    %alloc_2 = memref.alloc() {alignment = 64 : i64} : memref<1200xf64>
    scf.for %arg3 = %c0 to %c1200 step %c1 {
      %2 = memref.load %arg1[%arg3] : memref<1200xf64>
      %3 = arith.mulf %2, %1 : f64
      memref.store %3, %alloc_2[%arg3] : memref<1200xf64>
    }
    %expand_shape = memref.expand_shape %alloc_2 [[0, 1]] output_shape [1200, 1] : memref<1200xf64> into memref<1200x1xf64>
    scf.for %arg3 = %c0 to %c1200 step %c1 {
      memref.store %cst_0, %alloc_1[%arg3] : memref<1200xf64>
    }
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<1200xf64>
    memref.copy %alloc_1, %alloc_3 : memref<1200xf64> to memref<1200xf64>
    scf.for %arg3 = %c0 to %c1200 step %c1 {
      scf.for %arg4 = %c0 to %c1200 step %c1 {
        %2 = memref.load %arg1[%arg4] : memref<1200xf64>
        %3 = memref.load %arg0[%arg4, %arg3] : memref<1200x1200xf64>
        %4 = memref.load %alloc_3[%arg3] : memref<1200xf64>
        %5 = arith.mulf %2, %3 : f64
        %6 = arith.addf %4, %5 : f64
        memref.store %6, %alloc_3[%arg3] : memref<1200xf64>
      }
    }
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<1200x1200xf64>
    scf.for %arg3 = %c0 to %c1200 step %c1 {
      scf.for %arg4 = %c0 to %c1200 step %c1 {
        %2 = memref.load %expand_shape[%arg3, %c0] : memref<1200x1xf64>
        %3 = memref.load %alloc_3[%arg4] : memref<1200xf64>
        %4 = arith.mulf %2, %3 : f64
        memref.store %4, %alloc_4[%arg3, %arg4] : memref<1200x1200xf64>
      }
    }
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<1200x1200xf64>
    scf.for %arg3 = %c0 to %c1200 step %c1 {
      scf.for %arg4 = %c0 to %c1200 step %c1 {
        %2 = memref.load %arg0[%arg3, %arg4] : memref<1200x1200xf64>
        %3 = memref.load %alloc_4[%arg3, %arg4] : memref<1200x1200xf64>
        %4 = arith.subf %2, %3 : f64
        memref.store %4, %alloc_5[%arg3, %arg4] : memref<1200x1200xf64>
      }
    }
    scf.for %arg3 = %c0 to %c1200 step %c1 {
      scf.for %arg4 = %c0 to %c1200 step %c1 {
        %2 = memref.load %alloc_5[%arg3, %arg4] : memref<1200x1200xf64>
        %3 = memref.load %arg1[%arg4] : memref<1200xf64>
        %4 = memref.load %alloc_1[%arg3] : memref<1200xf64>
        %5 = arith.mulf %2, %3 : f64
        %6 = arith.addf %4, %5 : f64
        memref.store %6, %alloc_1[%arg3] : memref<1200xf64>
      }
    }
    %expand_shape_6 = memref.expand_shape %alloc_1 [[0, 1]] output_shape [1200, 1] : memref<1200xf64> into memref<1200x1xf64>
    scf.for %arg3 = %c0 to %c1200 step %c1 {
      scf.for %arg4 = %c0 to %c1200 step %c1 {
        %2 = memref.load %expand_shape_6[%arg3, %c0] : memref<1200x1xf64>
        %3 = memref.load %alloc_2[%arg4] : memref<1200xf64>
        %4 = arith.mulf %2, %3 : f64
        memref.store %4, %alloc_4[%arg3, %arg4] : memref<1200x1200xf64>
      }
    }
    scf.for %arg3 = %c0 to %c1200 step %c1 {
      scf.for %arg4 = %c0 to %c1200 step %c1 {
        %2 = memref.load %alloc_5[%arg3, %arg4] : memref<1200x1200xf64>
        %3 = memref.load %alloc_4[%arg3, %arg4] : memref<1200x1200xf64>
        %4 = arith.subf %2, %3 : f64
        memref.store %4, %arg2[%arg3, %arg4] : memref<1200x1200xf64>
      }
    }
    memref.dealloc %alloc : memref<f64>
    memref.dealloc %alloc_1 : memref<1200xf64>
    memref.dealloc %alloc_2 : memref<1200xf64>
    memref.dealloc %alloc_3 : memref<1200xf64>
    memref.dealloc %alloc_4 : memref<1200x1200xf64>
    memref.dealloc %alloc_5 : memref<1200x1200xf64>
    return
  }
}
