// Cross-entropy of logits against soft labels: the loss of each row and the gradient of the logits.
// Linalg on tensors, bufferized and lowered to scf.parallel.
// time: dims=1024,2000
// run: dims=19,37
// run: dims=1,1
// run: dims=8,3
// expect: text >= 1 scf.parallel
module {
  func.func @cross_entropy(%arg0: memref<?x?xf32>, %arg1: memref<?x?xf32>, %arg2: f32) -> (memref<?xf32>, memref<?x?xf32>) {
    %cst = arith.constant 0xFF800000 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg0, %c0 : memref<?x?xf32>
    %dim_1 = memref.dim %arg0, %c1 : memref<?x?xf32>
    %dim_2 = memref.dim %arg1, %c0 : memref<?x?xf32>
    %dim_3 = memref.dim %arg1, %c1 : memref<?x?xf32>
    %alloc = memref.alloc(%dim_2) {alignment = 64 : i64} : memref<?x1xf32>
    scf.parallel (%arg3) = (%c0) to (%dim_2) step (%c1) {
      memref.store %cst_0, %alloc[%arg3, %c0] : memref<?x1xf32>
      scf.reduce 
    }
    scf.parallel (%arg3) = (%c0) to (%dim_2) step (%c1) {
      scf.for %arg4 = %c0 to %dim_3 step %c1 {
        %0 = memref.load %arg1[%arg3, %arg4] : memref<?x?xf32>
        %1 = memref.load %alloc[%arg3, %c0] : memref<?x1xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc[%arg3, %c0] : memref<?x1xf32>
      }
      scf.reduce 
    }
    %alloc_4 = memref.alloc(%dim_2, %dim_3) {alignment = 64 : i64} : memref<?x?xf32>
    %alloc_5 = memref.alloc(%dim_2, %dim_3) {alignment = 64 : i64} : memref<?x?xf32>
    scf.parallel (%arg3, %arg4) = (%c0, %c0) to (%dim_2, %dim_3) step (%c1, %c1) {
      %0 = memref.load %arg1[%arg3, %arg4] : memref<?x?xf32>
      %1 = memref.load %alloc[%arg3, %c0] : memref<?x1xf32>
      %2 = arith.divf %0, %1 : f32
      memref.store %2, %alloc_5[%arg3, %arg4] : memref<?x?xf32>
      scf.reduce 
    }
    %alloc_6 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x1xf32>
    scf.parallel (%arg3) = (%c0) to (%dim) step (%c1) {
      memref.store %cst, %alloc_6[%arg3, %c0] : memref<?x1xf32>
      scf.reduce 
    }
    scf.parallel (%arg3) = (%c0) to (%dim) step (%c1) {
      scf.for %arg4 = %c0 to %dim_1 step %c1 {
        %0 = memref.load %arg0[%arg3, %arg4] : memref<?x?xf32>
        %1 = memref.load %alloc_6[%arg3, %c0] : memref<?x1xf32>
        %2 = arith.maximumf %0, %1 : f32
        memref.store %2, %alloc_6[%arg3, %c0] : memref<?x1xf32>
      }
      scf.reduce 
    }
    %alloc_7 = memref.alloc(%dim, %dim_1) {alignment = 64 : i64} : memref<?x?xf32>
    %alloc_8 = memref.alloc(%dim, %dim_1) {alignment = 64 : i64} : memref<?x?xf32>
    scf.parallel (%arg3, %arg4) = (%c0, %c0) to (%dim, %dim_1) step (%c1, %c1) {
      %0 = memref.load %arg0[%arg3, %arg4] : memref<?x?xf32>
      %1 = memref.load %alloc_6[%arg3, %c0] : memref<?x1xf32>
      %2 = arith.subf %0, %1 : f32
      memref.store %2, %alloc_8[%arg3, %arg4] : memref<?x?xf32>
      scf.reduce 
    }
    scf.parallel (%arg3, %arg4) = (%c0, %c0) to (%dim, %dim_1) step (%c1, %c1) {
      %0 = memref.load %alloc_8[%arg3, %arg4] : memref<?x?xf32>
      %1 = math.exp %0 : f32
      memref.store %1, %alloc_7[%arg3, %arg4] : memref<?x?xf32>
      scf.reduce 
    }
    scf.parallel (%arg3) = (%c0) to (%dim) step (%c1) {
      memref.store %cst_0, %alloc_6[%arg3, %c0] : memref<?x1xf32>
      scf.reduce 
    }
    scf.parallel (%arg3) = (%c0) to (%dim) step (%c1) {
      scf.for %arg4 = %c0 to %dim_1 step %c1 {
        %0 = memref.load %alloc_7[%arg3, %arg4] : memref<?x?xf32>
        %1 = memref.load %alloc_6[%arg3, %c0] : memref<?x1xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc_6[%arg3, %c0] : memref<?x1xf32>
      }
      scf.reduce 
    }
    scf.parallel (%arg3) = (%c0) to (%dim) step (%c1) {
      %0 = memref.load %alloc_6[%arg3, %c0] : memref<?x1xf32>
      %1 = math.log %0 : f32
      memref.store %1, %alloc_6[%arg3, %c0] : memref<?x1xf32>
      scf.reduce 
    }
    scf.parallel (%arg3, %arg4) = (%c0, %c0) to (%dim, %dim_1) step (%c1, %c1) {
      %0 = memref.load %alloc_8[%arg3, %arg4] : memref<?x?xf32>
      %1 = memref.load %alloc_6[%arg3, %c0] : memref<?x1xf32>
      %2 = arith.subf %0, %1 : f32
      memref.store %2, %alloc_7[%arg3, %arg4] : memref<?x?xf32>
      scf.reduce 
    }
    scf.parallel (%arg3, %arg4) = (%c0, %c0) to (%dim_2, %dim_3) step (%c1, %c1) {
      %0 = memref.load %alloc_5[%arg3, %arg4] : memref<?x?xf32>
      %1 = memref.load %alloc_7[%arg3, %arg4] : memref<?x?xf32>
      %2 = arith.mulf %0, %1 : f32
      memref.store %2, %alloc_4[%arg3, %arg4] : memref<?x?xf32>
      scf.reduce 
    }
    %alloc_9 = memref.alloc(%dim_2) {alignment = 64 : i64} : memref<?xf32>
    scf.parallel (%arg3) = (%c0) to (%dim_2) step (%c1) {
      memref.store %cst_0, %alloc_9[%arg3] : memref<?xf32>
      scf.reduce 
    }
    scf.parallel (%arg3) = (%c0) to (%dim_2) step (%c1) {
      scf.for %arg4 = %c0 to %dim_3 step %c1 {
        %0 = memref.load %alloc_4[%arg3, %arg4] : memref<?x?xf32>
        %1 = memref.load %alloc_9[%arg3] : memref<?xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc_9[%arg3] : memref<?xf32>
      }
      scf.reduce 
    }
    scf.parallel (%arg3) = (%c0) to (%dim_2) step (%c1) {
      %0 = memref.load %alloc_9[%arg3] : memref<?xf32>
      %1 = arith.negf %0 : f32
      memref.store %1, %alloc_9[%arg3] : memref<?xf32>
      scf.reduce 
    }
    scf.parallel (%arg3, %arg4) = (%c0, %c0) to (%dim, %dim_1) step (%c1, %c1) {
      %0 = memref.load %alloc_7[%arg3, %arg4] : memref<?x?xf32>
      %1 = math.exp %0 : f32
      memref.store %1, %alloc_7[%arg3, %arg4] : memref<?x?xf32>
      scf.reduce 
    }
    scf.parallel (%arg3, %arg4) = (%c0, %c0) to (%dim, %dim_1) step (%c1, %c1) {
      %0 = memref.load %alloc_7[%arg3, %arg4] : memref<?x?xf32>
      %1 = memref.load %alloc_5[%arg3, %arg4] : memref<?x?xf32>
      %2 = arith.subf %0, %1 : f32
      memref.store %2, %alloc_7[%arg3, %arg4] : memref<?x?xf32>
      scf.reduce 
    }
    scf.parallel (%arg3, %arg4) = (%c0, %c0) to (%dim, %dim_1) step (%c1, %c1) {
      %0 = memref.load %alloc_7[%arg3, %arg4] : memref<?x?xf32>
      %1 = arith.mulf %0, %arg2 : f32
      memref.store %1, %alloc_7[%arg3, %arg4] : memref<?x?xf32>
      scf.reduce 
    }
    memref.dealloc %alloc : memref<?x1xf32>
    memref.dealloc %alloc_4 : memref<?x?xf32>
    memref.dealloc %alloc_5 : memref<?x?xf32>
    memref.dealloc %alloc_6 : memref<?x1xf32>
    memref.dealloc %alloc_8 : memref<?x?xf32>
    return %alloc_9, %alloc_7 : memref<?xf32>, memref<?x?xf32>
  }
}
