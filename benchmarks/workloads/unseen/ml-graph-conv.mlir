// A graph convolution on a thresholded dense adjacency: symmetric degree normalisation, two products, bias and ReLU.
// Linalg on tensors, bufferized and lowered to scf.parallel.
// expect: text >= 1 scf.parallel
module {
  func.func @graph_conv(%arg0: memref<720x720xf32>, %arg1: memref<720x64xf32>, %arg2: memref<64x16xf32>, %arg3: memref<16xf32>) -> memref<720x16xf32> {
    %c64 = arith.constant 64 : index
    %c16 = arith.constant 16 : index
    %c1 = arith.constant 1 : index
    %c720 = arith.constant 720 : index
    %c0 = arith.constant 0 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<720x720xi1>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c720, %c720) step (%c1, %c1) {
      %0 = memref.load %arg0[%arg4, %arg5] : memref<720x720xf32>
      %1 = arith.cmpf ogt, %0, %cst_0 : f32
      memref.store %1, %alloc[%arg4, %arg5] : memref<720x720xi1>
      scf.reduce 
    }
    %alloc_1 = memref.alloc() {alignment = 64 : i64} : memref<720x720xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c720, %c720) step (%c1, %c1) {
      %0 = memref.load %alloc[%arg4, %arg5] : memref<720x720xi1>
      %1 = memref.load %arg0[%arg4, %arg5] : memref<720x720xf32>
      %2 = arith.select %0, %1, %cst : f32
      memref.store %2, %alloc_1[%arg4, %arg5] : memref<720x720xf32>
      scf.reduce 
    }
    %alloc_2 = memref.alloc() {alignment = 64 : i64} : memref<720xf32>
    scf.parallel (%arg4) = (%c0) to (%c720) step (%c1) {
      memref.store %cst, %alloc_2[%arg4] : memref<720xf32>
      scf.reduce 
    }
    scf.parallel (%arg4) = (%c0) to (%c720) step (%c1) {
      scf.for %arg5 = %c0 to %c720 step %c1 {
        %0 = memref.load %alloc_1[%arg4, %arg5] : memref<720x720xf32>
        %1 = memref.load %alloc_2[%arg4] : memref<720xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc_2[%arg4] : memref<720xf32>
      }
      scf.reduce 
    }
    scf.parallel (%arg4) = (%c0) to (%c720) step (%c1) {
      %0 = memref.load %alloc_2[%arg4] : memref<720xf32>
      %1 = arith.addf %0, %cst_0 : f32
      memref.store %1, %alloc_2[%arg4] : memref<720xf32>
      scf.reduce 
    }
    scf.parallel (%arg4) = (%c0) to (%c720) step (%c1) {
      %0 = memref.load %alloc_2[%arg4] : memref<720xf32>
      %1 = math.rsqrt %0 : f32
      memref.store %1, %alloc_2[%arg4] : memref<720xf32>
      scf.reduce 
    }
    %expand_shape = memref.expand_shape %alloc_2 [[0, 1]] output_shape [720, 1] : memref<720xf32> into memref<720x1xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c720, %c720) step (%c1, %c1) {
      %0 = memref.load %expand_shape[%arg4, %c0] : memref<720x1xf32>
      %1 = memref.load %alloc_1[%arg4, %arg5] : memref<720x720xf32>
      %2 = arith.mulf %0, %1 : f32
      memref.store %2, %alloc_1[%arg4, %arg5] : memref<720x720xf32>
      scf.reduce 
    }
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c720, %c720) step (%c1, %c1) {
      %0 = memref.load %alloc_1[%arg4, %arg5] : memref<720x720xf32>
      %1 = memref.load %alloc_2[%arg5] : memref<720xf32>
      %2 = arith.mulf %0, %1 : f32
      memref.store %2, %alloc_1[%arg4, %arg5] : memref<720x720xf32>
      scf.reduce 
    }
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<720x16xf32>
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<720x16xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c720, %c16) step (%c1, %c1) {
      memref.store %cst, %alloc_4[%arg4, %arg5] : memref<720x16xf32>
      scf.reduce 
    }
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<720x16xf32>
    memref.copy %alloc_4, %alloc_5 : memref<720x16xf32> to memref<720x16xf32>
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c720, %c16) step (%c1, %c1) {
      scf.for %arg6 = %c0 to %c64 step %c1 {
        %0 = memref.load %arg1[%arg4, %arg6] : memref<720x64xf32>
        %1 = memref.load %arg2[%arg6, %arg5] : memref<64x16xf32>
        %2 = memref.load %alloc_5[%arg4, %arg5] : memref<720x16xf32>
        %3 = arith.mulf %0, %1 : f32
        %4 = arith.addf %2, %3 : f32
        memref.store %4, %alloc_5[%arg4, %arg5] : memref<720x16xf32>
      }
      scf.reduce 
    }
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c720, %c16) step (%c1, %c1) {
      scf.for %arg6 = %c0 to %c720 step %c1 {
        %0 = memref.load %alloc_1[%arg4, %arg6] : memref<720x720xf32>
        %1 = memref.load %alloc_5[%arg6, %arg5] : memref<720x16xf32>
        %2 = memref.load %alloc_4[%arg4, %arg5] : memref<720x16xf32>
        %3 = arith.mulf %0, %1 : f32
        %4 = arith.addf %2, %3 : f32
        memref.store %4, %alloc_4[%arg4, %arg5] : memref<720x16xf32>
      }
      scf.reduce 
    }
    scf.parallel (%arg4) = (%c0) to (%c720) step (%c1) {
      %0 = memref.load %alloc_2[%arg4] : memref<720xf32>
      %1 = arith.mulf %0, %0 : f32
      memref.store %1, %alloc_2[%arg4] : memref<720xf32>
      scf.reduce 
    }
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c720, %c16) step (%c1, %c1) {
      %0 = memref.load %expand_shape[%arg4, %c0] : memref<720x1xf32>
      %1 = memref.load %alloc_5[%arg4, %arg5] : memref<720x16xf32>
      %2 = arith.mulf %0, %1 : f32
      memref.store %2, %alloc_3[%arg4, %arg5] : memref<720x16xf32>
      scf.reduce 
    }
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c720, %c16) step (%c1, %c1) {
      %0 = memref.load %alloc_4[%arg4, %arg5] : memref<720x16xf32>
      %1 = memref.load %alloc_3[%arg4, %arg5] : memref<720x16xf32>
      %2 = arith.addf %0, %1 : f32
      memref.store %2, %alloc_3[%arg4, %arg5] : memref<720x16xf32>
      scf.reduce 
    }
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c720, %c16) step (%c1, %c1) {
      %0 = memref.load %alloc_3[%arg4, %arg5] : memref<720x16xf32>
      %1 = memref.load %arg3[%arg5] : memref<16xf32>
      %2 = arith.addf %0, %1 : f32
      memref.store %2, %alloc_3[%arg4, %arg5] : memref<720x16xf32>
      scf.reduce 
    }
    scf.parallel (%arg4, %arg5) = (%c0, %c0) to (%c720, %c16) step (%c1, %c1) {
      %0 = memref.load %alloc_3[%arg4, %arg5] : memref<720x16xf32>
      %1 = arith.maximumf %0, %cst : f32
      memref.store %1, %alloc_3[%arg4, %arg5] : memref<720x16xf32>
      scf.reduce 
    }
    memref.dealloc %alloc : memref<720x720xi1>
    memref.dealloc %alloc_1 : memref<720x720xf32>
    memref.dealloc %alloc_2 : memref<720xf32>
    memref.dealloc %alloc_4 : memref<720x16xf32>
    memref.dealloc %alloc_5 : memref<720x16xf32>
    return %alloc_3 : memref<720x16xf32>
  }
}
