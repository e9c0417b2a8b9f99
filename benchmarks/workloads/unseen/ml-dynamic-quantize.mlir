// Smooths activations by channel and quantises each token to int8 by its largest magnitude; returns codes and scales.
// Linalg on tensors, bufferized and lowered to scf.for.
// time: dims=1536,1280,1280
// run: dims=19,37,37
// run: dims=1,1,1
// run: dims=8,3,3
module {
  func.func @dynamic_quantize(%arg0: memref<?x?xf32>, %arg1: memref<?xf32>) -> (memref<?x?xi8>, memref<?x1xf32>) {
    %cst = arith.constant 1.270000e+02 : f32
    %cst_0 = arith.constant -1.270000e+02 : f32
    %cst_1 = arith.constant 0.00787401571 : f32
    %cst_2 = arith.constant 9.99999974E-6 : f32
    %cst_3 = arith.constant 0xFF800000 : f32
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg0, %c0 : memref<?x?xf32>
    %dim_4 = memref.dim %arg0, %c1 : memref<?x?xf32>
    %alloc = memref.alloc(%dim, %dim_4) {alignment = 64 : i64} : memref<?x?xf32>
    %alloc_5 = memref.alloc(%dim, %dim_4) {alignment = 64 : i64} : memref<?x?xf32>
    scf.for %arg2 = %c0 to %dim step %c1 {
      scf.for %arg3 = %c0 to %dim_4 step %c1 {
        %0 = memref.load %arg0[%arg2, %arg3] : memref<?x?xf32>
        %1 = memref.load %arg1[%arg3] : memref<?xf32>
        %2 = arith.divf %0, %1 : f32
        memref.store %2, %alloc_5[%arg2, %arg3] : memref<?x?xf32>
      }
    }
    scf.for %arg2 = %c0 to %dim step %c1 {
      scf.for %arg3 = %c0 to %dim_4 step %c1 {
        %0 = memref.load %alloc_5[%arg2, %arg3] : memref<?x?xf32>
        %1 = math.absf %0 : f32
        memref.store %1, %alloc[%arg2, %arg3] : memref<?x?xf32>
      }
    }
    %alloc_6 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x1xf32>
    scf.for %arg2 = %c0 to %dim step %c1 {
      memref.store %cst_3, %alloc_6[%arg2, %c0] : memref<?x1xf32>
    }
    scf.for %arg2 = %c0 to %dim step %c1 {
      scf.for %arg3 = %c0 to %dim_4 step %c1 {
        %0 = memref.load %alloc[%arg2, %arg3] : memref<?x?xf32>
        %1 = memref.load %alloc_6[%arg2, %c0] : memref<?x1xf32>
        %2 = arith.maximumf %0, %1 : f32
        memref.store %2, %alloc_6[%arg2, %c0] : memref<?x1xf32>
      }
    }
    scf.for %arg2 = %c0 to %dim step %c1 {
      %0 = memref.load %alloc_6[%arg2, %c0] : memref<?x1xf32>
      %1 = arith.maximumf %0, %cst_2 : f32
      memref.store %1, %alloc_6[%arg2, %c0] : memref<?x1xf32>
    }
    scf.for %arg2 = %c0 to %dim step %c1 {
      %0 = memref.load %alloc_6[%arg2, %c0] : memref<?x1xf32>
      %1 = arith.mulf %0, %cst_1 : f32
      memref.store %1, %alloc_6[%arg2, %c0] : memref<?x1xf32>
    }
    scf.for %arg2 = %c0 to %dim step %c1 {
      scf.for %arg3 = %c0 to %dim_4 step %c1 {
        %0 = memref.load %alloc_5[%arg2, %arg3] : memref<?x?xf32>
        %1 = memref.load %alloc_6[%arg2, %c0] : memref<?x1xf32>
        %2 = arith.divf %0, %1 : f32
        memref.store %2, %alloc[%arg2, %arg3] : memref<?x?xf32>
      }
    }
    scf.for %arg2 = %c0 to %dim step %c1 {
      scf.for %arg3 = %c0 to %dim_4 step %c1 {
        %0 = memref.load %alloc[%arg2, %arg3] : memref<?x?xf32>
        %1 = math.roundeven %0 : f32
        memref.store %1, %alloc[%arg2, %arg3] : memref<?x?xf32>
      }
    }
    scf.for %arg2 = %c0 to %dim step %c1 {
      scf.for %arg3 = %c0 to %dim_4 step %c1 {
        %0 = memref.load %alloc[%arg2, %arg3] : memref<?x?xf32>
        %1 = arith.maximumf %0, %cst_0 : f32
        memref.store %1, %alloc[%arg2, %arg3] : memref<?x?xf32>
      }
    }
    scf.for %arg2 = %c0 to %dim step %c1 {
      scf.for %arg3 = %c0 to %dim_4 step %c1 {
        %0 = memref.load %alloc[%arg2, %arg3] : memref<?x?xf32>
        %1 = arith.minimumf %0, %cst : f32
        memref.store %1, %alloc[%arg2, %arg3] : memref<?x?xf32>
      }
    }
    %alloc_7 = memref.alloc(%dim, %dim_4) {alignment = 64 : i64} : memref<?x?xi8>
    scf.for %arg2 = %c0 to %dim step %c1 {
      scf.for %arg3 = %c0 to %dim_4 step %c1 {
        %0 = memref.load %alloc[%arg2, %arg3] : memref<?x?xf32>
        %1 = arith.fptosi %0 : f32 to i8
        memref.store %1, %alloc_7[%arg2, %arg3] : memref<?x?xi8>
      }
    }
    memref.dealloc %alloc : memref<?x?xf32>
    memref.dealloc %alloc_5 : memref<?x?xf32>
    return %alloc_7, %alloc_6 : memref<?x?xi8>, memref<?x1xf32>
  }
}
