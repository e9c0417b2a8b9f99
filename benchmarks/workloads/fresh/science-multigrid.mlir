// The way down a multigrid level: a weighted Jacobi sweep, the residual and its restriction.
module {
  func.func @multigrid(%arg0: memref<1537x1537xf64>, %arg1: memref<1537x1537xf64>, %arg2: memref<1537x1537xf64>, %arg3: memref<769x769xf64>) {
    %cst = arith.constant 6.250000e-02 : f64
    %cst_0 = arith.constant 1.250000e-01 : f64
    %c2 = arith.constant 2 : index
    %cst_1 = arith.constant 2.500000e-01 : f64
    %c768 = arith.constant 768 : index
    %cst_2 = arith.constant 4.000000e+00 : f64
    %cst_3 = arith.constant 2.000000e-01 : f64
    %c1536 = arith.constant 1536 : index
    %c1 = arith.constant 1 : index
    %alloc = memref.alloc() : memref<1537x1537xf64>
    scf.for %arg4 = %c1 to %c1536 step %c1 {
      scf.for %arg5 = %c1 to %c1536 step %c1 {
        %0 = memref.load %arg0[%arg4, %arg5] : memref<1537x1537xf64>
        %1 = arith.mulf %0, %cst_3 : f64
        %2 = arith.subi %arg4, %c1 : index
        %3 = memref.load %arg0[%2, %arg5] : memref<1537x1537xf64>
        %4 = arith.addi %arg4, %c1 : index
        %5 = memref.load %arg0[%4, %arg5] : memref<1537x1537xf64>
        %6 = arith.addf %3, %5 : f64
        %7 = arith.subi %arg5, %c1 : index
        %8 = memref.load %arg0[%arg4, %7] : memref<1537x1537xf64>
        %9 = arith.addf %6, %8 : f64
        %10 = arith.addi %arg5, %c1 : index
        %11 = memref.load %arg0[%arg4, %10] : memref<1537x1537xf64>
        %12 = arith.addf %9, %11 : f64
        %13 = memref.load %arg1[%arg4, %arg5] : memref<1537x1537xf64>
        %14 = arith.addf %12, %13 : f64
        %15 = arith.mulf %14, %cst_3 : f64
        %16 = arith.addf %1, %15 : f64
        memref.store %16, %arg2[%arg4, %arg5] : memref<1537x1537xf64>
      }
    }
    scf.for %arg4 = %c1 to %c1536 step %c1 {
      scf.for %arg5 = %c1 to %c1536 step %c1 {
        %0 = memref.load %arg1[%arg4, %arg5] : memref<1537x1537xf64>
        %1 = memref.load %arg2[%arg4, %arg5] : memref<1537x1537xf64>
        %2 = arith.mulf %1, %cst_2 : f64
        %3 = arith.subi %arg4, %c1 : index
        %4 = memref.load %arg2[%3, %arg5] : memref<1537x1537xf64>
        %5 = arith.subf %2, %4 : f64
        %6 = arith.addi %arg4, %c1 : index
        %7 = memref.load %arg2[%6, %arg5] : memref<1537x1537xf64>
        %8 = arith.subf %5, %7 : f64
        %9 = arith.subi %arg5, %c1 : index
        %10 = memref.load %arg2[%arg4, %9] : memref<1537x1537xf64>
        %11 = arith.subf %8, %10 : f64
        %12 = arith.addi %arg5, %c1 : index
        %13 = memref.load %arg2[%arg4, %12] : memref<1537x1537xf64>
        %14 = arith.subf %11, %13 : f64
        %15 = arith.subf %0, %14 : f64
        memref.store %15, %alloc[%arg4, %arg5] : memref<1537x1537xf64>
      }
    }
    scf.for %arg4 = %c1 to %c768 step %c1 {
      scf.for %arg5 = %c1 to %c768 step %c1 {
        %0 = arith.muli %arg4, %c2 : index
        %1 = arith.muli %arg5, %c2 : index
        %2 = memref.load %alloc[%0, %1] : memref<1537x1537xf64>
        %3 = arith.mulf %2, %cst_1 : f64
        %4 = arith.subi %0, %c1 : index
        %5 = memref.load %alloc[%4, %1] : memref<1537x1537xf64>
        %6 = arith.addi %0, %c1 : index
        %7 = memref.load %alloc[%6, %1] : memref<1537x1537xf64>
        %8 = arith.addf %5, %7 : f64
        %9 = arith.subi %1, %c1 : index
        %10 = memref.load %alloc[%0, %9] : memref<1537x1537xf64>
        %11 = arith.addf %8, %10 : f64
        %12 = arith.addi %1, %c1 : index
        %13 = memref.load %alloc[%0, %12] : memref<1537x1537xf64>
        %14 = arith.addf %11, %13 : f64
        %15 = arith.mulf %14, %cst_0 : f64
        %16 = arith.addf %3, %15 : f64
        %17 = memref.load %alloc[%4, %9] : memref<1537x1537xf64>
        %18 = memref.load %alloc[%4, %12] : memref<1537x1537xf64>
        %19 = arith.addf %17, %18 : f64
        %20 = memref.load %alloc[%6, %9] : memref<1537x1537xf64>
        %21 = arith.addf %19, %20 : f64
        %22 = memref.load %alloc[%6, %12] : memref<1537x1537xf64>
        %23 = arith.addf %21, %22 : f64
        %24 = arith.mulf %23, %cst : f64
        %25 = arith.addf %16, %24 : f64
        memref.store %25, %arg3[%arg4, %arg5] : memref<769x769xf64>
      }
    }
    memref.dealloc %alloc : memref<1537x1537xf64>
    return
  }
}
