// One PageRank step on a dense weighted graph: row normalisation, the damped product and the L1 change.
// Linalg on tensors, bufferized and lowered to scf.parallel.
// expect: text >= 1 scf.parallel
module {
  func.func @pagerank(%arg0: memref<1600x1600xf64>, %arg1: memref<1600xf64>) -> (memref<1600xf64>, f64) {
    %c1 = arith.constant 1 : index
    %c1600 = arith.constant 1600 : index
    %c0 = arith.constant 0 : index
    %cst = arith.constant 9.375000e-05 : f64
    %cst_0 = arith.constant 8.500000e-01 : f64
    %cst_1 = arith.constant 0.000000e+00 : f64
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1600x1xf64>
    scf.parallel (%arg2) = (%c0) to (%c1600) step (%c1) {
      memref.store %cst_1, %alloc[%arg2, %c0] : memref<1600x1xf64>
      scf.reduce 
    }
    scf.parallel (%arg2) = (%c0) to (%c1600) step (%c1) {
      scf.for %arg3 = %c0 to %c1600 step %c1 {
        %1 = memref.load %arg0[%arg2, %arg3] : memref<1600x1600xf64>
        %2 = memref.load %alloc[%arg2, %c0] : memref<1600x1xf64>
        %3 = arith.addf %1, %2 : f64
        memref.store %3, %alloc[%arg2, %c0] : memref<1600x1xf64>
      }
      scf.reduce 
    }
    %alloc_2 = memref.alloc() {alignment = 64 : i64} : memref<1600x1600xf64>
    scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c1600, %c1600) step (%c1, %c1) {
      %1 = memref.load %arg0[%arg2, %arg3] : memref<1600x1600xf64>
      %2 = memref.load %alloc[%arg2, %c0] : memref<1600x1xf64>
      %3 = arith.divf %1, %2 : f64
      memref.store %3, %alloc_2[%arg2, %arg3] : memref<1600x1600xf64>
      scf.reduce 
    }
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<f64>
    memref.store %cst_1, %alloc_3[] : memref<f64>
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<f64>
    memref.copy %alloc_3, %alloc_4 : memref<f64> to memref<f64>
    scf.for %arg2 = %c0 to %c1600 step %c1 {
      %1 = memref.load %arg1[%arg2] : memref<1600xf64>
      %2 = memref.load %alloc_4[] : memref<f64>
      %3 = arith.addf %1, %2 : f64
      memref.store %3, %alloc_4[] : memref<f64>
    }
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<1600xf64>
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<1600xf64>
    scf.parallel (%arg2) = (%c0) to (%c1600) step (%c1) {
      %1 = memref.load %arg1[%arg2] : memref<1600xf64>
      %2 = memref.load %alloc_4[] : memref<f64>
      %3 = arith.divf %1, %2 : f64
      memref.store %3, %alloc_6[%arg2] : memref<1600xf64>
      scf.reduce 
    }
    scf.parallel (%arg2) = (%c0) to (%c1600) step (%c1) {
      memref.store %cst_1, %alloc_5[%arg2] : memref<1600xf64>
      scf.reduce 
    }
    scf.parallel (%arg2) = (%c0) to (%c1600) step (%c1) {
      scf.for %arg3 = %c0 to %c1600 step %c1 {
        %1 = memref.load %alloc_6[%arg3] : memref<1600xf64>
        %2 = memref.load %alloc_2[%arg3, %arg2] : memref<1600x1600xf64>
        %3 = memref.load %alloc_5[%arg2] : memref<1600xf64>
        %4 = arith.mulf %1, %2 : f64
        %5 = arith.addf %3, %4 : f64
        memref.store %5, %alloc_5[%arg2] : memref<1600xf64>
      }
      scf.reduce 
    }
    scf.parallel (%arg2) = (%c0) to (%c1600) step (%c1) {
      %1 = memref.load %alloc_5[%arg2] : memref<1600xf64>
      %2 = arith.mulf %1, %cst_0 : f64
      memref.store %2, %alloc_5[%arg2] : memref<1600xf64>
      scf.reduce 
    }
    %alloc_7 = memref.alloc() {alignment = 64 : i64} : memref<1600xf64>
    scf.parallel (%arg2) = (%c0) to (%c1600) step (%c1) {
      %1 = memref.load %alloc_5[%arg2] : memref<1600xf64>
      %2 = arith.addf %1, %cst : f64
      memref.store %2, %alloc_7[%arg2] : memref<1600xf64>
      scf.reduce 
    }
    scf.parallel (%arg2) = (%c0) to (%c1600) step (%c1) {
      %1 = memref.load %alloc_7[%arg2] : memref<1600xf64>
      %2 = memref.load %alloc_6[%arg2] : memref<1600xf64>
      %3 = arith.subf %1, %2 : f64
      memref.store %3, %alloc_5[%arg2] : memref<1600xf64>
      scf.reduce 
    }
    scf.parallel (%arg2) = (%c0) to (%c1600) step (%c1) {
      %1 = memref.load %alloc_5[%arg2] : memref<1600xf64>
      %2 = math.absf %1 : f64
      memref.store %2, %alloc_5[%arg2] : memref<1600xf64>
      scf.reduce 
    }
    scf.for %arg2 = %c0 to %c1600 step %c1 {
      %1 = memref.load %alloc_5[%arg2] : memref<1600xf64>
      %2 = memref.load %alloc_3[] : memref<f64>
      %3 = arith.addf %1, %2 : f64
      memref.store %3, %alloc_3[] : memref<f64>
    }
    %0 = memref.load %alloc_3[] : memref<f64>
    memref.dealloc %alloc : memref<1600x1xf64>
    memref.dealloc %alloc_2 : memref<1600x1600xf64>
    memref.dealloc %alloc_3 : memref<f64>
    memref.dealloc %alloc_4 : memref<f64>
    memref.dealloc %alloc_5 : memref<1600xf64>
    memref.dealloc %alloc_6 : memref<1600xf64>
    return %alloc_7, %0 : memref<1600xf64>, f64
  }
}
