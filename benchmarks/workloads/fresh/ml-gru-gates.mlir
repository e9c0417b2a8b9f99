// The gates and state update of a GRU cell, given both projections, for a batch of any size.
// time: dims=2048
// run: dims=5
module {
  func.func @gru_gates(%arg0: memref<?x768xf32>, %arg1: memref<?x768xf32>, %arg2: memref<?x256xf32>) -> memref<?x256xf32> {
    %c256 = arith.constant 256 : index
    %c1 = arith.constant 1 : index
    %cst = arith.constant 1.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg2, %c0 : memref<?x256xf32>
    %subview = memref.subview %arg0[0, 0] [%dim, 256] [1, 1] : memref<?x768xf32> to memref<?x256xf32, strided<[768, 1]>>
    %subview_0 = memref.subview %arg1[0, 0] [%dim, 256] [1, 1] : memref<?x768xf32> to memref<?x256xf32, strided<[768, 1]>>
    %alloc = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x256xf32>
    scf.for %arg3 = %c0 to %dim step %c1 {
      scf.for %arg4 = %c0 to %c256 step %c1 {
        %0 = memref.load %subview[%arg3, %arg4] : memref<?x256xf32, strided<[768, 1]>>
        %1 = memref.load %subview_0[%arg3, %arg4] : memref<?x256xf32, strided<[768, 1]>>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc[%arg3, %arg4] : memref<?x256xf32>
      }
    }
    %alloc_1 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x256xf32>
    scf.for %arg3 = %c0 to %dim step %c1 {
      scf.for %arg4 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc[%arg3, %arg4] : memref<?x256xf32>
        %1 = arith.negf %0 : f32
        %2 = math.exp %1 : f32
        %3 = arith.addf %2, %cst : f32
        %4 = arith.divf %cst, %3 : f32
        memref.store %4, %alloc_1[%arg3, %arg4] : memref<?x256xf32>
      }
    }
    %subview_2 = memref.subview %arg0[0, 256] [%dim, 256] [1, 1] : memref<?x768xf32> to memref<?x256xf32, strided<[768, 1], offset: 256>>
    %subview_3 = memref.subview %arg1[0, 256] [%dim, 256] [1, 1] : memref<?x768xf32> to memref<?x256xf32, strided<[768, 1], offset: 256>>
    %alloc_4 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x256xf32>
    scf.for %arg3 = %c0 to %dim step %c1 {
      scf.for %arg4 = %c0 to %c256 step %c1 {
        %0 = memref.load %subview_2[%arg3, %arg4] : memref<?x256xf32, strided<[768, 1], offset: 256>>
        %1 = memref.load %subview_3[%arg3, %arg4] : memref<?x256xf32, strided<[768, 1], offset: 256>>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc_4[%arg3, %arg4] : memref<?x256xf32>
      }
    }
    %alloc_5 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x256xf32>
    scf.for %arg3 = %c0 to %dim step %c1 {
      scf.for %arg4 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc_4[%arg3, %arg4] : memref<?x256xf32>
        %1 = arith.negf %0 : f32
        %2 = math.exp %1 : f32
        %3 = arith.addf %2, %cst : f32
        %4 = arith.divf %cst, %3 : f32
        memref.store %4, %alloc_5[%arg3, %arg4] : memref<?x256xf32>
      }
    }
    %subview_6 = memref.subview %arg0[0, 512] [%dim, 256] [1, 1] : memref<?x768xf32> to memref<?x256xf32, strided<[768, 1], offset: 512>>
    %subview_7 = memref.subview %arg1[0, 512] [%dim, 256] [1, 1] : memref<?x768xf32> to memref<?x256xf32, strided<[768, 1], offset: 512>>
    %alloc_8 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x256xf32>
    scf.for %arg3 = %c0 to %dim step %c1 {
      scf.for %arg4 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc_1[%arg3, %arg4] : memref<?x256xf32>
        %1 = memref.load %subview_7[%arg3, %arg4] : memref<?x256xf32, strided<[768, 1], offset: 512>>
        %2 = arith.mulf %0, %1 : f32
        memref.store %2, %alloc_8[%arg3, %arg4] : memref<?x256xf32>
      }
    }
    %alloc_9 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x256xf32>
    scf.for %arg3 = %c0 to %dim step %c1 {
      scf.for %arg4 = %c0 to %c256 step %c1 {
        %0 = memref.load %subview_6[%arg3, %arg4] : memref<?x256xf32, strided<[768, 1], offset: 512>>
        %1 = memref.load %alloc_8[%arg3, %arg4] : memref<?x256xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc_9[%arg3, %arg4] : memref<?x256xf32>
      }
    }
    %alloc_10 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x256xf32>
    scf.for %arg3 = %c0 to %dim step %c1 {
      scf.for %arg4 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc_9[%arg3, %arg4] : memref<?x256xf32>
        %1 = math.tanh %0 : f32
        memref.store %1, %alloc_10[%arg3, %arg4] : memref<?x256xf32>
      }
    }
    %alloc_11 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x256xf32>
    scf.for %arg3 = %c0 to %dim step %c1 {
      scf.for %arg4 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc_5[%arg3, %arg4] : memref<?x256xf32>
        %1 = arith.subf %cst, %0 : f32
        memref.store %1, %alloc_11[%arg3, %arg4] : memref<?x256xf32>
      }
    }
    %alloc_12 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x256xf32>
    scf.for %arg3 = %c0 to %dim step %c1 {
      scf.for %arg4 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc_11[%arg3, %arg4] : memref<?x256xf32>
        %1 = memref.load %alloc_10[%arg3, %arg4] : memref<?x256xf32>
        %2 = arith.mulf %0, %1 : f32
        memref.store %2, %alloc_12[%arg3, %arg4] : memref<?x256xf32>
      }
    }
    %alloc_13 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x256xf32>
    scf.for %arg3 = %c0 to %dim step %c1 {
      scf.for %arg4 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc_5[%arg3, %arg4] : memref<?x256xf32>
        %1 = memref.load %arg2[%arg3, %arg4] : memref<?x256xf32>
        %2 = arith.mulf %0, %1 : f32
        memref.store %2, %alloc_13[%arg3, %arg4] : memref<?x256xf32>
      }
    }
    %alloc_14 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x256xf32>
    scf.for %arg3 = %c0 to %dim step %c1 {
      scf.for %arg4 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc_12[%arg3, %arg4] : memref<?x256xf32>
        %1 = memref.load %alloc_13[%arg3, %arg4] : memref<?x256xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc_14[%arg3, %arg4] : memref<?x256xf32>
      }
    }
    memref.dealloc %alloc : memref<?x256xf32>
    memref.dealloc %alloc_1 : memref<?x256xf32>
    memref.dealloc %alloc_4 : memref<?x256xf32>
    memref.dealloc %alloc_5 : memref<?x256xf32>
    memref.dealloc %alloc_8 : memref<?x256xf32>
    memref.dealloc %alloc_9 : memref<?x256xf32>
    memref.dealloc %alloc_10 : memref<?x256xf32>
    memref.dealloc %alloc_11 : memref<?x256xf32>
    memref.dealloc %alloc_12 : memref<?x256xf32>
    memref.dealloc %alloc_13 : memref<?x256xf32>
    return %alloc_14 : memref<?x256xf32>
  }
}
