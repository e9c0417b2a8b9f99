// Orthogonalises a vector against 24 scaled basis rows by classical Gram-Schmidt, twice, and normalises it.
// Linalg on tensors, bufferized and lowered to affine loops.
module {
  func.func @gram_schmidt(%arg0: memref<24x100000xf64>, %arg1: memref<100000xf64>, %arg2: memref<100000xf64>, %arg3: memref<24xf64>) -> f64 {
    %cst = arith.constant 4.1666666666666667E-7 : f64
    %cst_0 = arith.constant 0.000000e+00 : f64
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<24xf64>
    affine.for %arg4 = 0 to 24 {
      affine.store %cst_0, %alloc[%arg4] : memref<24xf64>
    }
    %alloc_1 = memref.alloc() {alignment = 64 : i64} : memref<24xf64>
    memref.copy %alloc, %alloc_1 : memref<24xf64> to memref<24xf64>
    affine.for %arg4 = 0 to 24 {
      affine.for %arg5 = 0 to 100000 {
        %2 = affine.load %arg0[%arg4, %arg5] : memref<24x100000xf64>
        %3 = affine.load %arg1[%arg5] : memref<100000xf64>
        %4 = affine.load %alloc_1[%arg4] : memref<24xf64>
        %5 = arith.mulf %2, %3 : f64
        %6 = arith.addf %4, %5 : f64
        affine.store %6, %alloc_1[%arg4] : memref<24xf64>
      }
    }
    %alloc_2 = memref.alloc() {alignment = 64 : i64} : memref<24xf64>
    affine.for %arg4 = 0 to 24 {
      %2 = affine.load %alloc_1[%arg4] : memref<24xf64>
      %3 = arith.mulf %2, %cst : f64
      affine.store %3, %alloc_2[%arg4] : memref<24xf64>
    }
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<100000xf64>
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<100000xf64>
    affine.for %arg4 = 0 to 100000 {
      affine.store %cst_0, %alloc_4[%arg4] : memref<100000xf64>
    }
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<100000xf64>
    memref.copy %alloc_4, %alloc_5 : memref<100000xf64> to memref<100000xf64>
    affine.for %arg4 = 0 to 100000 {
      affine.for %arg5 = 0 to 24 {
        %2 = affine.load %alloc_2[%arg5] : memref<24xf64>
        %3 = affine.load %arg0[%arg5, %arg4] : memref<24x100000xf64>
        %4 = affine.load %alloc_5[%arg4] : memref<100000xf64>
        %5 = arith.mulf %2, %3 : f64
        %6 = arith.addf %4, %5 : f64
        affine.store %6, %alloc_5[%arg4] : memref<100000xf64>
      }
    }
    affine.for %arg4 = 0 to 100000 {
      %2 = affine.load %arg1[%arg4] : memref<100000xf64>
      %3 = affine.load %alloc_5[%arg4] : memref<100000xf64>
      %4 = arith.subf %2, %3 : f64
      affine.store %4, %alloc_3[%arg4] : memref<100000xf64>
    }
    affine.for %arg4 = 0 to 24 {
      affine.for %arg5 = 0 to 100000 {
        %2 = affine.load %arg0[%arg4, %arg5] : memref<24x100000xf64>
        %3 = affine.load %alloc_3[%arg5] : memref<100000xf64>
        %4 = affine.load %alloc[%arg4] : memref<24xf64>
        %5 = arith.mulf %2, %3 : f64
        %6 = arith.addf %4, %5 : f64
        affine.store %6, %alloc[%arg4] : memref<24xf64>
      }
    }
    affine.for %arg4 = 0 to 24 {
      %2 = affine.load %alloc[%arg4] : memref<24xf64>
      %3 = arith.mulf %2, %cst : f64
      affine.store %3, %alloc[%arg4] : memref<24xf64>
    }
    affine.for %arg4 = 0 to 100000 {
      affine.for %arg5 = 0 to 24 {
        %2 = affine.load %alloc[%arg5] : memref<24xf64>
        %3 = affine.load %arg0[%arg5, %arg4] : memref<24x100000xf64>
        %4 = affine.load %alloc_4[%arg4] : memref<100000xf64>
        %5 = arith.mulf %2, %3 : f64
        %6 = arith.addf %4, %5 : f64
        affine.store %6, %alloc_4[%arg4] : memref<100000xf64>
      }
    }
    affine.for %arg4 = 0 to 100000 {
      %2 = affine.load %alloc_3[%arg4] : memref<100000xf64>
      %3 = affine.load %alloc_4[%arg4] : memref<100000xf64>
      %4 = arith.subf %2, %3 : f64
      affine.store %4, %alloc_3[%arg4] : memref<100000xf64>
    }
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<f64>
    affine.store %cst_0, %alloc_6[] : memref<f64>
    affine.for %arg4 = 0 to 100000 {
      %2 = affine.load %alloc_3[%arg4] : memref<100000xf64>
      %3 = affine.load %alloc_6[] : memref<f64>
      %4 = arith.mulf %2, %2 : f64
      %5 = arith.addf %3, %4 : f64
      affine.store %5, %alloc_6[] : memref<f64>
    }
    %0 = memref.load %alloc_6[] : memref<f64>
    %1 = math.sqrt %0 : f64
    affine.for %arg4 = 0 to 100000 {
      %2 = affine.load %alloc_3[%arg4] : memref<100000xf64>
      %3 = arith.divf %2, %1 : f64
      affine.store %3, %arg2[%arg4] : memref<100000xf64>
    }
    affine.for %arg4 = 0 to 24 {
      %2 = affine.load %alloc_2[%arg4] : memref<24xf64>
      %3 = affine.load %alloc[%arg4] : memref<24xf64>
      %4 = arith.addf %2, %3 : f64
      affine.store %4, %arg3[%arg4] : memref<24xf64>
    }
    memref.dealloc %alloc : memref<24xf64>
    memref.dealloc %alloc_1 : memref<24xf64>
    memref.dealloc %alloc_2 : memref<24xf64>
    memref.dealloc %alloc_3 : memref<100000xf64>
    memref.dealloc %alloc_4 : memref<100000xf64>
    memref.dealloc %alloc_5 : memref<100000xf64>
    memref.dealloc %alloc_6 : memref<f64>
    return %1 : f64
  }
}
