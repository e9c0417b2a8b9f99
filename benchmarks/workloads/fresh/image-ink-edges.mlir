// Converts planar RGB to YCbCr, darkens the luma on Laplacian edges and converts back.
module {
  func.func @ink_edges(%arg0: memref<3x1080x1920xf32>, %arg1: memref<1078x1918xf32>, %arg2: memref<1078x1918xf32>, %arg3: memref<1078x1918xf32>) {
    %c1918 = arith.constant 1918 : index
    %c1078 = arith.constant 1078 : index
    %c1920 = arith.constant 1920 : index
    %c1 = arith.constant 1 : index
    %c1080 = arith.constant 1080 : index
    %c0 = arith.constant 0 : index
    %cst = arith.constant 1.773000e+00 : f32
    %cst_0 = arith.constant 7.140000e-01 : f32
    %cst_1 = arith.constant 3.440000e-01 : f32
    %cst_2 = arith.constant 1.403000e+00 : f32
    %cst_3 = arith.constant 2.500000e-01 : f32
    %cst_4 = arith.constant 6.000000e-01 : f32
    %cst_5 = arith.constant 4.000000e+00 : f32
    %cst_6 = arith.constant 0.712999999 : f32
    %cst_7 = arith.constant 5.640000e-01 : f32
    %cst_8 = arith.constant 1.140000e-01 : f32
    %cst_9 = arith.constant 5.870000e-01 : f32
    %cst_10 = arith.constant 2.990000e-01 : f32
    %subview = memref.subview %arg0[0, 0, 0] [1, 1080, 1920] [1, 1, 1] : memref<3x1080x1920xf32> to memref<1080x1920xf32, strided<[1920, 1]>>
    %subview_11 = memref.subview %arg0[1, 0, 0] [1, 1080, 1920] [1, 1, 1] : memref<3x1080x1920xf32> to memref<1080x1920xf32, strided<[1920, 1], offset: 2073600>>
    %subview_12 = memref.subview %arg0[2, 0, 0] [1, 1080, 1920] [1, 1, 1] : memref<3x1080x1920xf32> to memref<1080x1920xf32, strided<[1920, 1], offset: 4147200>>
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1080x1920xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c1080, %c1920) step (%c1, %c1) {
      %0 = memref.load %subview[%arg4, %arg5] : memref<1080x1920xf32, strided<[1920, 1]>>
      %1 = memref.load %subview_11[%arg4, %arg5] : memref<1080x1920xf32, strided<[1920, 1], offset: 2073600>>
      %2 = memref.load %subview_12[%arg4, %arg5] : memref<1080x1920xf32, strided<[1920, 1], offset: 4147200>>
      %3 = arith.mulf %0, %cst_10 : f32
      %4 = arith.mulf %1, %cst_9 : f32
      %5 = arith.addf %3, %4 : f32
      %6 = arith.mulf %2, %cst_8 : f32
      %7 = arith.addf %5, %6 : f32
      memref.store %7, %alloc[%arg4, %arg5] : memref<1080x1920xf32>
      scf.reduce 
    }
    %alloc_13 = memref.alloc() {alignment = 64 : i64} : memref<1080x1920xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c1080, %c1920) step (%c1, %c1) {
      %0 = memref.load %subview_12[%arg4, %arg5] : memref<1080x1920xf32, strided<[1920, 1], offset: 4147200>>
      %1 = memref.load %alloc[%arg4, %arg5] : memref<1080x1920xf32>
      %2 = arith.subf %0, %1 : f32
      %3 = arith.mulf %2, %cst_7 : f32
      memref.store %3, %alloc_13[%arg4, %arg5] : memref<1080x1920xf32>
      scf.reduce 
    }
    %alloc_14 = memref.alloc() {alignment = 64 : i64} : memref<1080x1920xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c1080, %c1920) step (%c1, %c1) {
      %0 = memref.load %subview[%arg4, %arg5] : memref<1080x1920xf32, strided<[1920, 1]>>
      %1 = memref.load %alloc[%arg4, %arg5] : memref<1080x1920xf32>
      %2 = arith.subf %0, %1 : f32
      %3 = arith.mulf %2, %cst_6 : f32
      memref.store %3, %alloc_14[%arg4, %arg5] : memref<1080x1920xf32>
      scf.reduce 
    }
    %subview_15 = memref.subview %alloc[1, 1] [1078, 1918] [1, 1] : memref<1080x1920xf32> to memref<1078x1918xf32, strided<[1920, 1], offset: 1921>>
    %subview_16 = memref.subview %alloc[0, 1] [1078, 1918] [1, 1] : memref<1080x1920xf32> to memref<1078x1918xf32, strided<[1920, 1], offset: 1>>
    %subview_17 = memref.subview %alloc[2, 1] [1078, 1918] [1, 1] : memref<1080x1920xf32> to memref<1078x1918xf32, strided<[1920, 1], offset: 3841>>
    %subview_18 = memref.subview %alloc[1, 0] [1078, 1918] [1, 1] : memref<1080x1920xf32> to memref<1078x1918xf32, strided<[1920, 1], offset: 1920>>
    %subview_19 = memref.subview %alloc[1, 2] [1078, 1918] [1, 1] : memref<1080x1920xf32> to memref<1078x1918xf32, strided<[1920, 1], offset: 1922>>
    %alloc_20 = memref.alloc() {alignment = 64 : i64} : memref<1078x1918xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c1078, %c1918) step (%c1, %c1) {
      %0 = memref.load %subview_15[%arg4, %arg5] : memref<1078x1918xf32, strided<[1920, 1], offset: 1921>>
      %1 = memref.load %subview_16[%arg4, %arg5] : memref<1078x1918xf32, strided<[1920, 1], offset: 1>>
      %2 = memref.load %subview_17[%arg4, %arg5] : memref<1078x1918xf32, strided<[1920, 1], offset: 3841>>
      %3 = memref.load %subview_18[%arg4, %arg5] : memref<1078x1918xf32, strided<[1920, 1], offset: 1920>>
      %4 = memref.load %subview_19[%arg4, %arg5] : memref<1078x1918xf32, strided<[1920, 1], offset: 1922>>
      %5 = arith.mulf %0, %cst_5 : f32
      %6 = arith.subf %5, %1 : f32
      %7 = arith.subf %6, %2 : f32
      %8 = arith.subf %7, %3 : f32
      %9 = arith.subf %8, %4 : f32
      %10 = math.absf %9 : f32
      memref.store %10, %alloc_20[%arg4, %arg5] : memref<1078x1918xf32>
      scf.reduce 
    }
    %alloc_21 = memref.alloc() {alignment = 64 : i64} : memref<1078x1918xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c1078, %c1918) step (%c1, %c1) {
      %0 = memref.load %subview_15[%arg4, %arg5] : memref<1078x1918xf32, strided<[1920, 1], offset: 1921>>
      %1 = memref.load %alloc_20[%arg4, %arg5] : memref<1078x1918xf32>
      %2 = arith.cmpf ogt, %1, %cst_4 : f32
      %3 = arith.mulf %0, %cst_3 : f32
      %4 = arith.select %2, %3, %0 : f32
      memref.store %4, %alloc_21[%arg4, %arg5] : memref<1078x1918xf32>
      scf.reduce 
    }
    %subview_22 = memref.subview %alloc_14[1, 1] [1078, 1918] [1, 1] : memref<1080x1920xf32> to memref<1078x1918xf32, strided<[1920, 1], offset: 1921>>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c1078, %c1918) step (%c1, %c1) {
      %0 = memref.load %alloc_21[%arg4, %arg5] : memref<1078x1918xf32>
      %1 = memref.load %subview_22[%arg4, %arg5] : memref<1078x1918xf32, strided<[1920, 1], offset: 1921>>
      %2 = arith.mulf %1, %cst_2 : f32
      %3 = arith.addf %0, %2 : f32
      memref.store %3, %arg1[%arg4, %arg5] : memref<1078x1918xf32>
      scf.reduce 
    }
    %subview_23 = memref.subview %alloc_13[1, 1] [1078, 1918] [1, 1] : memref<1080x1920xf32> to memref<1078x1918xf32, strided<[1920, 1], offset: 1921>>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c1078, %c1918) step (%c1, %c1) {
      %0 = memref.load %alloc_21[%arg4, %arg5] : memref<1078x1918xf32>
      %1 = memref.load %subview_23[%arg4, %arg5] : memref<1078x1918xf32, strided<[1920, 1], offset: 1921>>
      %2 = memref.load %subview_22[%arg4, %arg5] : memref<1078x1918xf32, strided<[1920, 1], offset: 1921>>
      %3 = arith.mulf %1, %cst_1 : f32
      %4 = arith.subf %0, %3 : f32
      %5 = arith.mulf %2, %cst_0 : f32
      %6 = arith.subf %4, %5 : f32
      memref.store %6, %arg2[%arg4, %arg5] : memref<1078x1918xf32>
      scf.reduce 
    }
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c1078, %c1918) step (%c1, %c1) {
      %0 = memref.load %alloc_21[%arg4, %arg5] : memref<1078x1918xf32>
      %1 = memref.load %subview_23[%arg4, %arg5] : memref<1078x1918xf32, strided<[1920, 1], offset: 1921>>
      %2 = arith.mulf %1, %cst : f32
      %3 = arith.addf %0, %2 : f32
      memref.store %3, %arg3[%arg4, %arg5] : memref<1078x1918xf32>
      scf.reduce 
    }
    memref.dealloc %alloc : memref<1080x1920xf32>
    memref.dealloc %alloc_13 : memref<1080x1920xf32>
    memref.dealloc %alloc_14 : memref<1080x1920xf32>
    memref.dealloc %alloc_20 : memref<1078x1918xf32>
    memref.dealloc %alloc_21 : memref<1078x1918xf32>
    return
  }
}
