// Two Sinkhorn scalings of the Gibbs kernel of a cost matrix; returns the transport plan and its cost.
// Linalg on tensors, bufferized and lowered to scf.parallel.
// time: dims=1000,1200,1000,1200
// run: dims=19,37,19,37
// run: dims=1,1,1,1
// run: dims=8,3,8,3
// expect: text >= 1 scf.parallel
module {
  func.func @sinkhorn(%arg0: memref<?x?xf64>, %arg1: memref<?xf64>, %arg2: memref<?xf64>, %arg3: f64) -> (memref<?x?xf64>, f64) {
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 1.000000e+00 : f64
    %cst_1 = arith.constant -1.000000e+00 : f64
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg0, %c0 : memref<?x?xf64>
    %dim_2 = memref.dim %arg0, %c1 : memref<?x?xf64>
    %0 = arith.divf %cst_1, %arg3 : f64
    %alloc = memref.alloc(%dim, %dim_2) {alignment = 64 : i64} : memref<?x?xf64>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%dim, %dim_2) step (%c1, %c1) {
      %2 = memref.load %arg0[%arg4, %arg5] : memref<?x?xf64>
      %3 = arith.mulf %2, %0 : f64
      memref.store %3, %alloc[%arg4, %arg5] : memref<?x?xf64>
      scf.reduce 
    }
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%dim, %dim_2) step (%c1, %c1) {
      %2 = memref.load %alloc[%arg4, %arg5] : memref<?x?xf64>
      %3 = math.exp %2 : f64
      memref.store %3, %alloc[%arg4, %arg5] : memref<?x?xf64>
      scf.reduce 
    }
    %alloc_3 = memref.alloc(%dim_2) {alignment = 64 : i64} : memref<?xf64>
    scf.parallel (%arg4) = (%c0) to (%dim_2) step (%c1) {
      memref.store %cst_0, %alloc_3[%arg4] : memref<?xf64>
      scf.reduce 
    }
    %alloc_4 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?xf64>
    %alloc_5 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?xf64>
    scf.parallel (%arg4) = (%c0) to (%dim) step (%c1) {
      memref.store %cst, %alloc_5[%arg4] : memref<?xf64>
      scf.reduce 
    }
    %alloc_6 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?xf64>
    memref.copy %alloc_5, %alloc_6 : memref<?xf64> to memref<?xf64>
    scf.parallel (%arg4) = (%c0) to (%dim) step (%c1) {
      scf.for %arg5 = %c0 to %dim_2 step %c1 {
        %2 = memref.load %alloc[%arg4, %arg5] : memref<?x?xf64>
        %3 = memref.load %alloc_3[%arg5] : memref<?xf64>
        %4 = memref.load %alloc_6[%arg4] : memref<?xf64>
        %5 = arith.mulf %2, %3 : f64
        %6 = arith.addf %4, %5 : f64
        memref.store %6, %alloc_6[%arg4] : memref<?xf64>
      }
      scf.reduce 
    }
    %dim_7 = memref.dim %arg1, %c0 : memref<?xf64>
    scf.parallel (%arg4) = (%c0) to (%dim_7) step (%c1) {
      %2 = memref.load %arg1[%arg4] : memref<?xf64>
      %3 = memref.load %alloc_6[%arg4] : memref<?xf64>
      %4 = arith.divf %2, %3 : f64
      memref.store %4, %alloc_4[%arg4] : memref<?xf64>
      scf.reduce 
    }
    %alloc_8 = memref.alloc(%dim_2) {alignment = 64 : i64} : memref<?xf64>
    scf.parallel (%arg4) = (%c0) to (%dim_2) step (%c1) {
      memref.store %cst, %alloc_8[%arg4] : memref<?xf64>
      scf.reduce 
    }
    %alloc_9 = memref.alloc(%dim_2) {alignment = 64 : i64} : memref<?xf64>
    memref.copy %alloc_8, %alloc_9 : memref<?xf64> to memref<?xf64>
    scf.parallel (%arg4) = (%c0) to (%dim_2) step (%c1) {
      scf.for %arg5 = %c0 to %dim step %c1 {
        %2 = memref.load %alloc_4[%arg5] : memref<?xf64>
        %3 = memref.load %alloc[%arg5, %arg4] : memref<?x?xf64>
        %4 = memref.load %alloc_9[%arg4] : memref<?xf64>
        %5 = arith.mulf %2, %3 : f64
        %6 = arith.addf %4, %5 : f64
        memref.store %6, %alloc_9[%arg4] : memref<?xf64>
      }
      scf.reduce 
    }
    %dim_10 = memref.dim %arg2, %c0 : memref<?xf64>
    scf.parallel (%arg4) = (%c0) to (%dim_10) step (%c1) {
      %2 = memref.load %arg2[%arg4] : memref<?xf64>
      %3 = memref.load %alloc_9[%arg4] : memref<?xf64>
      %4 = arith.divf %2, %3 : f64
      memref.store %4, %alloc_3[%arg4] : memref<?xf64>
      scf.reduce 
    }
    scf.parallel (%arg4) = (%c0) to (%dim) step (%c1) {
      scf.for %arg5 = %c0 to %dim_2 step %c1 {
        %2 = memref.load %alloc[%arg4, %arg5] : memref<?x?xf64>
        %3 = memref.load %alloc_3[%arg5] : memref<?xf64>
        %4 = memref.load %alloc_5[%arg4] : memref<?xf64>
        %5 = arith.mulf %2, %3 : f64
        %6 = arith.addf %4, %5 : f64
        memref.store %6, %alloc_5[%arg4] : memref<?xf64>
      }
      scf.reduce 
    }
    scf.parallel (%arg4) = (%c0) to (%dim_7) step (%c1) {
      %2 = memref.load %arg1[%arg4] : memref<?xf64>
      %3 = memref.load %alloc_5[%arg4] : memref<?xf64>
      %4 = arith.divf %2, %3 : f64
      memref.store %4, %alloc_4[%arg4] : memref<?xf64>
      scf.reduce 
    }
    scf.parallel (%arg4) = (%c0) to (%dim_2) step (%c1) {
      scf.for %arg5 = %c0 to %dim step %c1 {
        %2 = memref.load %alloc_4[%arg5] : memref<?xf64>
        %3 = memref.load %alloc[%arg5, %arg4] : memref<?x?xf64>
        %4 = memref.load %alloc_8[%arg4] : memref<?xf64>
        %5 = arith.mulf %2, %3 : f64
        %6 = arith.addf %4, %5 : f64
        memref.store %6, %alloc_8[%arg4] : memref<?xf64>
      }
      scf.reduce 
    }
    scf.parallel (%arg4) = (%c0) to (%dim_10) step (%c1) {
      %2 = memref.load %arg2[%arg4] : memref<?xf64>
      %3 = memref.load %alloc_8[%arg4] : memref<?xf64>
      %4 = arith.divf %2, %3 : f64
      memref.store %4, %alloc_3[%arg4] : memref<?xf64>
      scf.reduce 
    }
    %expand_shape = memref.expand_shape %alloc_4 [[0, 1]] output_shape [%dim, 1] : memref<?xf64> into memref<?x1xf64>
    %dim_11 = memref.dim %expand_shape, %c0 : memref<?x1xf64>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%dim_11, %dim_2) step (%c1, %c1) {
      %2 = memref.load %expand_shape[%arg4, %c0] : memref<?x1xf64>
      %3 = memref.load %alloc[%arg4, %arg5] : memref<?x?xf64>
      %4 = arith.mulf %2, %3 : f64
      memref.store %4, %alloc[%arg4, %arg5] : memref<?x?xf64>
      scf.reduce 
    }
    %alloc_12 = memref.alloc(%dim, %dim_2) {alignment = 64 : i64} : memref<?x?xf64>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%dim, %dim_2) step (%c1, %c1) {
      %2 = memref.load %alloc[%arg4, %arg5] : memref<?x?xf64>
      %3 = memref.load %alloc_3[%arg5] : memref<?xf64>
      %4 = arith.mulf %2, %3 : f64
      memref.store %4, %alloc_12[%arg4, %arg5] : memref<?x?xf64>
      scf.reduce 
    }
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%dim, %dim_2) step (%c1, %c1) {
      %2 = memref.load %alloc_12[%arg4, %arg5] : memref<?x?xf64>
      %3 = memref.load %arg0[%arg4, %arg5] : memref<?x?xf64>
      %4 = arith.mulf %2, %3 : f64
      memref.store %4, %alloc[%arg4, %arg5] : memref<?x?xf64>
      scf.reduce 
    }
    %alloc_13 = memref.alloc() {alignment = 64 : i64} : memref<f64>
    memref.store %cst, %alloc_13[] : memref<f64>
    scf.for %arg4 = %c0 to %dim step %c1 {
      scf.for %arg5 = %c0 to %dim_2 step %c1 {
        %2 = memref.load %alloc[%arg4, %arg5] : memref<?x?xf64>
        %3 = memref.load %alloc_13[] : memref<f64>
        %4 = arith.addf %2, %3 : f64
        memref.store %4, %alloc_13[] : memref<f64>
      }
    }
    %1 = memref.load %alloc_13[] : memref<f64>
    memref.dealloc %alloc : memref<?x?xf64>
    memref.dealloc %alloc_3 : memref<?xf64>
    memref.dealloc %alloc_4 : memref<?xf64>
    memref.dealloc %alloc_5 : memref<?xf64>
    memref.dealloc %alloc_6 : memref<?xf64>
    memref.dealloc %alloc_8 : memref<?xf64>
    memref.dealloc %alloc_9 : memref<?xf64>
    memref.dealloc %alloc_13 : memref<f64>
    return %alloc_12, %1 : memref<?x?xf64>, f64
  }
}
