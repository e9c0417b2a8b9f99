// One Horn-Schunck iteration written with slices: image derivatives, flow averages and the new flow.
// Linalg on tensors, bufferized and lowered to scf.parallel.
// expect: text >= 1 scf.parallel
module {
  func.func @optical_flow(%arg0: memref<900x1440xf32>, %arg1: memref<900x1440xf32>, %arg2: memref<900x1440xf32>, %arg3: memref<900x1440xf32>) -> (memref<898x1438xf32>, memref<898x1438xf32>) {
    %c1438 = arith.constant 1438 : index
    %c1 = arith.constant 1 : index
    %c898 = arith.constant 898 : index
    %c0 = arith.constant 0 : index
    %cst = arith.constant 4.000000e-02 : f32
    %cst_0 = arith.constant 2.500000e-01 : f32
    %cst_1 = arith.constant 5.000000e-01 : f32
    %subview = memref.subview %arg0[1, 2] [898, 1438] [1, 1] : memref<900x1440xf32> to memref<898x1438xf32, strided<[1440, 1], offset: 1442>>
    %subview_2 = memref.subview %arg0[1, 0] [898, 1438] [1, 1] : memref<900x1440xf32> to memref<898x1438xf32, strided<[1440, 1], offset: 1440>>
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<898x1438xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %subview[%arg4, %arg5] : memref<898x1438xf32, strided<[1440, 1], offset: 1442>>
      %1 = memref.load %subview_2[%arg4, %arg5] : memref<898x1438xf32, strided<[1440, 1], offset: 1440>>
      %2 = arith.subf %0, %1 : f32
      memref.store %2, %alloc[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<898x1438xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc[%arg4, %arg5] : memref<898x1438xf32>
      %1 = arith.mulf %0, %cst_1 : f32
      memref.store %1, %alloc_3[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    %subview_4 = memref.subview %arg0[2, 1] [898, 1438] [1, 1] : memref<900x1440xf32> to memref<898x1438xf32, strided<[1440, 1], offset: 2881>>
    %subview_5 = memref.subview %arg0[0, 1] [898, 1438] [1, 1] : memref<900x1440xf32> to memref<898x1438xf32, strided<[1440, 1], offset: 1>>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %subview_4[%arg4, %arg5] : memref<898x1438xf32, strided<[1440, 1], offset: 2881>>
      %1 = memref.load %subview_5[%arg4, %arg5] : memref<898x1438xf32, strided<[1440, 1], offset: 1>>
      %2 = arith.subf %0, %1 : f32
      memref.store %2, %alloc[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<898x1438xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc[%arg4, %arg5] : memref<898x1438xf32>
      %1 = arith.mulf %0, %cst_1 : f32
      memref.store %1, %alloc_6[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    %subview_7 = memref.subview %arg1[1, 1] [898, 1438] [1, 1] : memref<900x1440xf32> to memref<898x1438xf32, strided<[1440, 1], offset: 1441>>
    %subview_8 = memref.subview %arg0[1, 1] [898, 1438] [1, 1] : memref<900x1440xf32> to memref<898x1438xf32, strided<[1440, 1], offset: 1441>>
    %alloc_9 = memref.alloc() {alignment = 64 : i64} : memref<898x1438xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %subview_7[%arg4, %arg5] : memref<898x1438xf32, strided<[1440, 1], offset: 1441>>
      %1 = memref.load %subview_8[%arg4, %arg5] : memref<898x1438xf32, strided<[1440, 1], offset: 1441>>
      %2 = arith.subf %0, %1 : f32
      memref.store %2, %alloc_9[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    %subview_10 = memref.subview %arg2[0, 1] [898, 1438] [1, 1] : memref<900x1440xf32> to memref<898x1438xf32, strided<[1440, 1], offset: 1>>
    %subview_11 = memref.subview %arg2[2, 1] [898, 1438] [1, 1] : memref<900x1440xf32> to memref<898x1438xf32, strided<[1440, 1], offset: 2881>>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %subview_10[%arg4, %arg5] : memref<898x1438xf32, strided<[1440, 1], offset: 1>>
      %1 = memref.load %subview_11[%arg4, %arg5] : memref<898x1438xf32, strided<[1440, 1], offset: 2881>>
      %2 = arith.addf %0, %1 : f32
      memref.store %2, %alloc[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    %subview_12 = memref.subview %arg2[1, 0] [898, 1438] [1, 1] : memref<900x1440xf32> to memref<898x1438xf32, strided<[1440, 1], offset: 1440>>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc[%arg4, %arg5] : memref<898x1438xf32>
      %1 = memref.load %subview_12[%arg4, %arg5] : memref<898x1438xf32, strided<[1440, 1], offset: 1440>>
      %2 = arith.addf %0, %1 : f32
      memref.store %2, %alloc[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    %subview_13 = memref.subview %arg2[1, 2] [898, 1438] [1, 1] : memref<900x1440xf32> to memref<898x1438xf32, strided<[1440, 1], offset: 1442>>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc[%arg4, %arg5] : memref<898x1438xf32>
      %1 = memref.load %subview_13[%arg4, %arg5] : memref<898x1438xf32, strided<[1440, 1], offset: 1442>>
      %2 = arith.addf %0, %1 : f32
      memref.store %2, %alloc[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    %alloc_14 = memref.alloc() {alignment = 64 : i64} : memref<898x1438xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc[%arg4, %arg5] : memref<898x1438xf32>
      %1 = arith.mulf %0, %cst_0 : f32
      memref.store %1, %alloc_14[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    %subview_15 = memref.subview %arg3[0, 1] [898, 1438] [1, 1] : memref<900x1440xf32> to memref<898x1438xf32, strided<[1440, 1], offset: 1>>
    %subview_16 = memref.subview %arg3[2, 1] [898, 1438] [1, 1] : memref<900x1440xf32> to memref<898x1438xf32, strided<[1440, 1], offset: 2881>>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %subview_15[%arg4, %arg5] : memref<898x1438xf32, strided<[1440, 1], offset: 1>>
      %1 = memref.load %subview_16[%arg4, %arg5] : memref<898x1438xf32, strided<[1440, 1], offset: 2881>>
      %2 = arith.addf %0, %1 : f32
      memref.store %2, %alloc[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    %subview_17 = memref.subview %arg3[1, 0] [898, 1438] [1, 1] : memref<900x1440xf32> to memref<898x1438xf32, strided<[1440, 1], offset: 1440>>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc[%arg4, %arg5] : memref<898x1438xf32>
      %1 = memref.load %subview_17[%arg4, %arg5] : memref<898x1438xf32, strided<[1440, 1], offset: 1440>>
      %2 = arith.addf %0, %1 : f32
      memref.store %2, %alloc[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    %subview_18 = memref.subview %arg3[1, 2] [898, 1438] [1, 1] : memref<900x1440xf32> to memref<898x1438xf32, strided<[1440, 1], offset: 1442>>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc[%arg4, %arg5] : memref<898x1438xf32>
      %1 = memref.load %subview_18[%arg4, %arg5] : memref<898x1438xf32, strided<[1440, 1], offset: 1442>>
      %2 = arith.addf %0, %1 : f32
      memref.store %2, %alloc[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    %alloc_19 = memref.alloc() {alignment = 64 : i64} : memref<898x1438xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc[%arg4, %arg5] : memref<898x1438xf32>
      %1 = arith.mulf %0, %cst_0 : f32
      memref.store %1, %alloc_19[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    %alloc_20 = memref.alloc() {alignment = 64 : i64} : memref<898x1438xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc_3[%arg4, %arg5] : memref<898x1438xf32>
      %1 = memref.load %alloc_14[%arg4, %arg5] : memref<898x1438xf32>
      %2 = arith.mulf %0, %1 : f32
      memref.store %2, %alloc_20[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc_6[%arg4, %arg5] : memref<898x1438xf32>
      %1 = memref.load %alloc_19[%arg4, %arg5] : memref<898x1438xf32>
      %2 = arith.mulf %0, %1 : f32
      memref.store %2, %alloc[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc_20[%arg4, %arg5] : memref<898x1438xf32>
      %1 = memref.load %alloc[%arg4, %arg5] : memref<898x1438xf32>
      %2 = arith.addf %0, %1 : f32
      memref.store %2, %alloc[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    %alloc_21 = memref.alloc() {alignment = 64 : i64} : memref<898x1438xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc[%arg4, %arg5] : memref<898x1438xf32>
      %1 = memref.load %alloc_9[%arg4, %arg5] : memref<898x1438xf32>
      %2 = arith.addf %0, %1 : f32
      memref.store %2, %alloc_21[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    %alloc_22 = memref.alloc() {alignment = 64 : i64} : memref<898x1438xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc_3[%arg4, %arg5] : memref<898x1438xf32>
      %1 = arith.mulf %0, %0 : f32
      memref.store %1, %alloc_22[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc_6[%arg4, %arg5] : memref<898x1438xf32>
      %1 = arith.mulf %0, %0 : f32
      memref.store %1, %alloc[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc_22[%arg4, %arg5] : memref<898x1438xf32>
      %1 = memref.load %alloc[%arg4, %arg5] : memref<898x1438xf32>
      %2 = arith.addf %0, %1 : f32
      memref.store %2, %alloc[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc[%arg4, %arg5] : memref<898x1438xf32>
      %1 = arith.addf %0, %cst : f32
      memref.store %1, %alloc[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    %alloc_23 = memref.alloc() {alignment = 64 : i64} : memref<898x1438xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc_21[%arg4, %arg5] : memref<898x1438xf32>
      %1 = memref.load %alloc[%arg4, %arg5] : memref<898x1438xf32>
      %2 = arith.divf %0, %1 : f32
      memref.store %2, %alloc_23[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc_3[%arg4, %arg5] : memref<898x1438xf32>
      %1 = memref.load %alloc_23[%arg4, %arg5] : memref<898x1438xf32>
      %2 = arith.mulf %0, %1 : f32
      memref.store %2, %alloc[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    %alloc_24 = memref.alloc() {alignment = 64 : i64} : memref<898x1438xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc_14[%arg4, %arg5] : memref<898x1438xf32>
      %1 = memref.load %alloc[%arg4, %arg5] : memref<898x1438xf32>
      %2 = arith.subf %0, %1 : f32
      memref.store %2, %alloc_24[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc_6[%arg4, %arg5] : memref<898x1438xf32>
      %1 = memref.load %alloc_23[%arg4, %arg5] : memref<898x1438xf32>
      %2 = arith.mulf %0, %1 : f32
      memref.store %2, %alloc[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c898, %c1438) step (%c1, %c1) {
      %0 = memref.load %alloc_19[%arg4, %arg5] : memref<898x1438xf32>
      %1 = memref.load %alloc[%arg4, %arg5] : memref<898x1438xf32>
      %2 = arith.subf %0, %1 : f32
      memref.store %2, %alloc[%arg4, %arg5] : memref<898x1438xf32>
      scf.reduce 
    }
    memref.dealloc %alloc_3 : memref<898x1438xf32>
    memref.dealloc %alloc_6 : memref<898x1438xf32>
    memref.dealloc %alloc_9 : memref<898x1438xf32>
    memref.dealloc %alloc_14 : memref<898x1438xf32>
    memref.dealloc %alloc_19 : memref<898x1438xf32>
    memref.dealloc %alloc_20 : memref<898x1438xf32>
    memref.dealloc %alloc_21 : memref<898x1438xf32>
    memref.dealloc %alloc_22 : memref<898x1438xf32>
    memref.dealloc %alloc_23 : memref<898x1438xf32>
    return %alloc_24, %alloc : memref<898x1438xf32>, memref<898x1438xf32>
  }
}
