// The BFGS update of a dense inverse Hessian in place, from outer products, and the next search direction.
// Linalg on tensors, bufferized and lowered to scf.for.
module {
  func.func @bfgs_update(%arg0: memref<1200x1200xf64> {llvm.noalias}, %arg1: memref<1200xf64> {llvm.noalias}, %arg2: memref<1200xf64> {llvm.noalias}, %arg3: memref<1200xf64> {llvm.noalias}, %arg4: memref<1200xf64> {llvm.noalias}) {
    %c1 = arith.constant 1 : index
    %c1200 = arith.constant 1200 : index
    %c0 = arith.constant 0 : index
    %cst = arith.constant 1.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f64
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<f64>
    memref.store %cst_0, %alloc[] : memref<f64>
    %alloc_1 = memref.alloc() {alignment = 64 : i64} : memref<f64>
    memref.copy %alloc, %alloc_1 : memref<f64> to memref<f64>
    scf.for %arg5 = %c0 to %c1200 step %c1 {
      %6 = memref.load %arg2[%arg5] : memref<1200xf64>
      %7 = memref.load %arg1[%arg5] : memref<1200xf64>
      %8 = memref.load %alloc_1[] : memref<f64>
      %9 = arith.mulf %6, %7 : f64
      %10 = arith.addf %8, %9 : f64
      memref.store %10, %alloc_1[] : memref<f64>
    }
    %0 = memref.load %alloc_1[] : memref<f64>
    %1 = arith.divf %cst, %0 : f64
    %alloc_2 = memref.alloc() {alignment = 64 : i64} : memref<1200xf64>
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<1200xf64>
    scf.for %arg5 = %c0 to %c1200 step %c1 {
      memref.store %cst_0, %alloc_3[%arg5] : memref<1200xf64>
    }
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<1200xf64>
    memref.copy %alloc_3, %alloc_4 : memref<1200xf64> to memref<1200xf64>
    scf.for %arg5 = %c0 to %c1200 step %c1 {
      scf.for %arg6 = %c0 to %c1200 step %c1 {
        %6 = memref.load %arg0[%arg5, %arg6] : memref<1200x1200xf64>
        %7 = memref.load %arg2[%arg6] : memref<1200xf64>
        %8 = memref.load %alloc_4[%arg5] : memref<1200xf64>
        %9 = arith.mulf %6, %7 : f64
        %10 = arith.addf %8, %9 : f64
        memref.store %10, %alloc_4[%arg5] : memref<1200xf64>
      }
    }
    scf.for %arg5 = %c0 to %c1200 step %c1 {
      %6 = memref.load %arg2[%arg5] : memref<1200xf64>
      %7 = memref.load %alloc_4[%arg5] : memref<1200xf64>
      %8 = memref.load %alloc[] : memref<f64>
      %9 = arith.mulf %6, %7 : f64
      %10 = arith.addf %8, %9 : f64
      memref.store %10, %alloc[] : memref<f64>
    }
    %2 = memref.load %alloc[] : memref<f64>
    %3 = arith.mulf %1, %2 : f64
    %4 = arith.addf %3, %cst : f64
    %5 = arith.mulf %1, %4 : f64
    %expand_shape = memref.expand_shape %alloc_4 [[0, 1]] output_shape [1200, 1] : memref<1200xf64> into memref<1200x1xf64>
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<1200x1200xf64>
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<1200x1200xf64>
    scf.for %arg5 = %c0 to %c1200 step %c1 {
      scf.for %arg6 = %c0 to %c1200 step %c1 {
        %6 = memref.load %expand_shape[%arg5, %c0] : memref<1200x1xf64>
        %7 = memref.load %arg1[%arg6] : memref<1200xf64>
        %8 = arith.mulf %6, %7 : f64
        memref.store %8, %alloc_6[%arg5, %arg6] : memref<1200x1200xf64>
      }
    }
    %expand_shape_7 = memref.expand_shape %arg1 [[0, 1]] output_shape [1200, 1] : memref<1200xf64> into memref<1200x1xf64>
    scf.for %arg5 = %c0 to %c1200 step %c1 {
      scf.for %arg6 = %c0 to %c1200 step %c1 {
        %6 = memref.load %expand_shape_7[%arg5, %c0] : memref<1200x1xf64>
        %7 = memref.load %alloc_4[%arg6] : memref<1200xf64>
        %8 = arith.mulf %6, %7 : f64
        memref.store %8, %alloc_5[%arg5, %arg6] : memref<1200x1200xf64>
      }
    }
    scf.for %arg5 = %c0 to %c1200 step %c1 {
      scf.for %arg6 = %c0 to %c1200 step %c1 {
        %6 = memref.load %alloc_6[%arg5, %arg6] : memref<1200x1200xf64>
        %7 = memref.load %alloc_5[%arg5, %arg6] : memref<1200x1200xf64>
        %8 = arith.addf %6, %7 : f64
        memref.store %8, %alloc_5[%arg5, %arg6] : memref<1200x1200xf64>
      }
    }
    scf.for %arg5 = %c0 to %c1200 step %c1 {
      scf.for %arg6 = %c0 to %c1200 step %c1 {
        %6 = memref.load %alloc_5[%arg5, %arg6] : memref<1200x1200xf64>
        %7 = arith.mulf %6, %1 : f64
        memref.store %7, %alloc_5[%arg5, %arg6] : memref<1200x1200xf64>
      }
    }
    %alloc_8 = memref.alloc() {alignment = 64 : i64} : memref<1200x1200xf64>
    scf.for %arg5 = %c0 to %c1200 step %c1 {
      scf.for %arg6 = %c0 to %c1200 step %c1 {
        %6 = memref.load %arg0[%arg5, %arg6] : memref<1200x1200xf64>
        %7 = memref.load %alloc_5[%arg5, %arg6] : memref<1200x1200xf64>
        %8 = arith.subf %6, %7 : f64
        memref.store %8, %alloc_8[%arg5, %arg6] : memref<1200x1200xf64>
      }
    }
    scf.for %arg5 = %c0 to %c1200 step %c1 {
      %6 = memref.load %arg1[%arg5] : memref<1200xf64>
      %7 = arith.mulf %6, %5 : f64
      memref.store %7, %alloc_2[%arg5] : memref<1200xf64>
    }
    %expand_shape_9 = memref.expand_shape %alloc_2 [[0, 1]] output_shape [1200, 1] : memref<1200xf64> into memref<1200x1xf64>
    scf.for %arg5 = %c0 to %c1200 step %c1 {
      scf.for %arg6 = %c0 to %c1200 step %c1 {
        %6 = memref.load %expand_shape_9[%arg5, %c0] : memref<1200x1xf64>
        %7 = memref.load %arg1[%arg6] : memref<1200xf64>
        %8 = arith.mulf %6, %7 : f64
        memref.store %8, %alloc_5[%arg5, %arg6] : memref<1200x1200xf64>
      }
    }
    scf.for %arg5 = %c0 to %c1200 step %c1 {
      scf.for %arg6 = %c0 to %c1200 step %c1 {
        %6 = memref.load %alloc_8[%arg5, %arg6] : memref<1200x1200xf64>
        %7 = memref.load %alloc_5[%arg5, %arg6] : memref<1200x1200xf64>
        %8 = arith.addf %6, %7 : f64
        memref.store %8, %alloc_5[%arg5, %arg6] : memref<1200x1200xf64>
      }
    }
    scf.for %arg5 = %c0 to %c1200 step %c1 {
      scf.for %arg6 = %c0 to %c1200 step %c1 {
        %6 = memref.load %alloc_5[%arg5, %arg6] : memref<1200x1200xf64>
        %7 = memref.load %arg3[%arg6] : memref<1200xf64>
        %8 = memref.load %alloc_3[%arg5] : memref<1200xf64>
        %9 = arith.mulf %6, %7 : f64
        %10 = arith.addf %8, %9 : f64
        memref.store %10, %alloc_3[%arg5] : memref<1200xf64>
      }
    }
    scf.for %arg5 = %c0 to %c1200 step %c1 {
      %6 = memref.load %alloc_3[%arg5] : memref<1200xf64>
      %7 = arith.negf %6 : f64
      memref.store %7, %arg4[%arg5] : memref<1200xf64>
    }
    memref.copy %alloc_5, %arg0 : memref<1200x1200xf64> to memref<1200x1200xf64>
    memref.dealloc %alloc : memref<f64>
    memref.dealloc %alloc_1 : memref<f64>
    memref.dealloc %alloc_2 : memref<1200xf64>
    memref.dealloc %alloc_3 : memref<1200xf64>
    memref.dealloc %alloc_4 : memref<1200xf64>
    memref.dealloc %alloc_5 : memref<1200x1200xf64>
    memref.dealloc %alloc_6 : memref<1200x1200xf64>
    memref.dealloc %alloc_8 : memref<1200x1200xf64>
    return
  }
}
