// One step of Perona-Malik denoising written with slices: differences, edge-stopping weights and the divergence.
// Linalg on tensors, bufferized and lowered to scf.parallel.
// expect: text >= 1 scf.parallel
module {
  func.func @perona_malik(%arg0: memref<1200x1600xf32>, %arg1: f32) -> memref<1198x1598xf32> {
    %c1599 = arith.constant 1599 : index
    %c1198 = arith.constant 1198 : index
    %c1598 = arith.constant 1598 : index
    %c1 = arith.constant 1 : index
    %c1199 = arith.constant 1199 : index
    %c0 = arith.constant 0 : index
    %cst = arith.constant 2.000000e-01 : f32
    %subview = memref.subview %arg0[1, 1] [1199, 1598] [1, 1] : memref<1200x1600xf32> to memref<1199x1598xf32, strided<[1600, 1], offset: 1601>>
    %subview_0 = memref.subview %arg0[0, 1] [1199, 1598] [1, 1] : memref<1200x1600xf32> to memref<1199x1598xf32, strided<[1600, 1], offset: 1>>
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1199x1598xf32>
    %alloc_1 = memref.alloc() {alignment = 64 : i64} : memref<1199x1598xf32>
    scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c1199, %c1598) step (%c1, %c1) {
      %0 = memref.load %subview[%arg2, %arg3] : memref<1199x1598xf32, strided<[1600, 1], offset: 1601>>
      %1 = memref.load %subview_0[%arg2, %arg3] : memref<1199x1598xf32, strided<[1600, 1], offset: 1>>
      %2 = arith.subf %0, %1 : f32
      memref.store %2, %alloc_1[%arg2, %arg3] : memref<1199x1598xf32>
      scf.reduce 
    }
    scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c1199, %c1598) step (%c1, %c1) {
      %0 = memref.load %alloc_1[%arg2, %arg3] : memref<1199x1598xf32>
      %1 = arith.divf %0, %arg1 : f32
      memref.store %1, %alloc[%arg2, %arg3] : memref<1199x1598xf32>
      scf.reduce 
    }
    scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c1199, %c1598) step (%c1, %c1) {
      %0 = memref.load %alloc[%arg2, %arg3] : memref<1199x1598xf32>
      %1 = arith.mulf %0, %0 : f32
      memref.store %1, %alloc[%arg2, %arg3] : memref<1199x1598xf32>
      scf.reduce 
    }
    scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c1199, %c1598) step (%c1, %c1) {
      %0 = memref.load %alloc[%arg2, %arg3] : memref<1199x1598xf32>
      %1 = arith.negf %0 : f32
      memref.store %1, %alloc[%arg2, %arg3] : memref<1199x1598xf32>
      scf.reduce 
    }
    scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c1199, %c1598) step (%c1, %c1) {
      %0 = memref.load %alloc[%arg2, %arg3] : memref<1199x1598xf32>
      %1 = math.exp %0 : f32
      memref.store %1, %alloc[%arg2, %arg3] : memref<1199x1598xf32>
      scf.reduce 
    }
    scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c1199, %c1598) step (%c1, %c1) {
      %0 = memref.load %alloc_1[%arg2, %arg3] : memref<1199x1598xf32>
      %1 = memref.load %alloc[%arg2, %arg3] : memref<1199x1598xf32>
      %2 = arith.mulf %0, %1 : f32
      memref.store %2, %alloc[%arg2, %arg3] : memref<1199x1598xf32>
      scf.reduce 
    }
    %subview_2 = memref.subview %arg0[1, 1] [1198, 1599] [1, 1] : memref<1200x1600xf32> to memref<1198x1599xf32, strided<[1600, 1], offset: 1601>>
    %subview_3 = memref.subview %arg0[1, 0] [1198, 1599] [1, 1] : memref<1200x1600xf32> to memref<1198x1599xf32, strided<[1600, 1], offset: 1600>>
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<1198x1599xf32>
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<1198x1599xf32>
    scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c1198, %c1599) step (%c1, %c1) {
      %0 = memref.load %subview_2[%arg2, %arg3] : memref<1198x1599xf32, strided<[1600, 1], offset: 1601>>
      %1 = memref.load %subview_3[%arg2, %arg3] : memref<1198x1599xf32, strided<[1600, 1], offset: 1600>>
      %2 = arith.subf %0, %1 : f32
      memref.store %2, %alloc_5[%arg2, %arg3] : memref<1198x1599xf32>
      scf.reduce 
    }
    scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c1198, %c1599) step (%c1, %c1) {
      %0 = memref.load %alloc_5[%arg2, %arg3] : memref<1198x1599xf32>
      %1 = arith.divf %0, %arg1 : f32
      memref.store %1, %alloc_4[%arg2, %arg3] : memref<1198x1599xf32>
      scf.reduce 
    }
    scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c1198, %c1599) step (%c1, %c1) {
      %0 = memref.load %alloc_4[%arg2, %arg3] : memref<1198x1599xf32>
      %1 = arith.mulf %0, %0 : f32
      memref.store %1, %alloc_4[%arg2, %arg3] : memref<1198x1599xf32>
      scf.reduce 
    }
    scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c1198, %c1599) step (%c1, %c1) {
      %0 = memref.load %alloc_4[%arg2, %arg3] : memref<1198x1599xf32>
      %1 = arith.negf %0 : f32
      memref.store %1, %alloc_4[%arg2, %arg3] : memref<1198x1599xf32>
      scf.reduce 
    }
    scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c1198, %c1599) step (%c1, %c1) {
      %0 = memref.load %alloc_4[%arg2, %arg3] : memref<1198x1599xf32>
      %1 = math.exp %0 : f32
      memref.store %1, %alloc_4[%arg2, %arg3] : memref<1198x1599xf32>
      scf.reduce 
    }
    scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c1198, %c1599) step (%c1, %c1) {
      %0 = memref.load %alloc_5[%arg2, %arg3] : memref<1198x1599xf32>
      %1 = memref.load %alloc_4[%arg2, %arg3] : memref<1198x1599xf32>
      %2 = arith.mulf %0, %1 : f32
      memref.store %2, %alloc_4[%arg2, %arg3] : memref<1198x1599xf32>
      scf.reduce 
    }
    %subview_6 = memref.subview %arg0[1, 1] [1198, 1598] [1, 1] : memref<1200x1600xf32> to memref<1198x1598xf32, strided<[1600, 1], offset: 1601>>
    %subview_7 = memref.subview %alloc[1, 0] [1198, 1598] [1, 1] : memref<1199x1598xf32> to memref<1198x1598xf32, strided<[1598, 1], offset: 1598>>
    %subview_8 = memref.subview %alloc[0, 0] [1198, 1598] [1, 1] : memref<1199x1598xf32> to memref<1198x1598xf32, strided<[1598, 1]>>
    %alloc_9 = memref.alloc() {alignment = 64 : i64} : memref<1198x1598xf32>
    %alloc_10 = memref.alloc() {alignment = 64 : i64} : memref<1198x1598xf32>
    scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c1198, %c1598) step (%c1, %c1) {
      %0 = memref.load %subview_7[%arg2, %arg3] : memref<1198x1598xf32, strided<[1598, 1], offset: 1598>>
      %1 = memref.load %subview_8[%arg2, %arg3] : memref<1198x1598xf32, strided<[1598, 1]>>
      %2 = arith.subf %0, %1 : f32
      memref.store %2, %alloc_10[%arg2, %arg3] : memref<1198x1598xf32>
      scf.reduce 
    }
    %subview_11 = memref.subview %alloc_4[0, 1] [1198, 1598] [1, 1] : memref<1198x1599xf32> to memref<1198x1598xf32, strided<[1599, 1], offset: 1>>
    %subview_12 = memref.subview %alloc_4[0, 0] [1198, 1598] [1, 1] : memref<1198x1599xf32> to memref<1198x1598xf32, strided<[1599, 1]>>
    scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c1198, %c1598) step (%c1, %c1) {
      %0 = memref.load %subview_11[%arg2, %arg3] : memref<1198x1598xf32, strided<[1599, 1], offset: 1>>
      %1 = memref.load %subview_12[%arg2, %arg3] : memref<1198x1598xf32, strided<[1599, 1]>>
      %2 = arith.subf %0, %1 : f32
      memref.store %2, %alloc_9[%arg2, %arg3] : memref<1198x1598xf32>
      scf.reduce 
    }
    scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c1198, %c1598) step (%c1, %c1) {
      %0 = memref.load %alloc_10[%arg2, %arg3] : memref<1198x1598xf32>
      %1 = memref.load %alloc_9[%arg2, %arg3] : memref<1198x1598xf32>
      %2 = arith.addf %0, %1 : f32
      memref.store %2, %alloc_9[%arg2, %arg3] : memref<1198x1598xf32>
      scf.reduce 
    }
    scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c1198, %c1598) step (%c1, %c1) {
      %0 = memref.load %alloc_9[%arg2, %arg3] : memref<1198x1598xf32>
      %1 = arith.mulf %0, %cst : f32
      memref.store %1, %alloc_9[%arg2, %arg3] : memref<1198x1598xf32>
      scf.reduce 
    }
    scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c1198, %c1598) step (%c1, %c1) {
      %0 = memref.load %subview_6[%arg2, %arg3] : memref<1198x1598xf32, strided<[1600, 1], offset: 1601>>
      %1 = memref.load %alloc_9[%arg2, %arg3] : memref<1198x1598xf32>
      %2 = arith.addf %0, %1 : f32
      memref.store %2, %alloc_9[%arg2, %arg3] : memref<1198x1598xf32>
      scf.reduce 
    }
    memref.dealloc %alloc : memref<1199x1598xf32>
    memref.dealloc %alloc_1 : memref<1199x1598xf32>
    memref.dealloc %alloc_4 : memref<1198x1599xf32>
    memref.dealloc %alloc_5 : memref<1198x1599xf32>
    memref.dealloc %alloc_10 : memref<1198x1598xf32>
    return %alloc_9 : memref<1198x1598xf32>
  }
}
