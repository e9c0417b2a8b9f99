// The relativistic Boris push of charged particles in given fields, in place; returns their kinetic energy.
// Linalg on tensors, elementwise ops fused, bufferized and lowered to affine loops.
module {
  func.func @boris_push(%arg0: memref<3x300000xf64> {llvm.noalias}, %arg1: memref<3x300000xf64> {llvm.noalias}, %arg2: memref<3x300000xf64> {llvm.noalias}, %arg3: memref<3x300000xf64> {llvm.noalias}, %arg4: f64, %arg5: f64) -> f64 {
    %cst = arith.constant 2.000000e+00 : f64
    %cst_0 = arith.constant 1.000000e+00 : f64
    %cst_1 = arith.constant 0.000000e+00 : f64
    %cst_2 = arith.constant 5.000000e-01 : f64
    %cst_3 = arith.constant 1.000000e-01 : f64
    %0 = arith.mulf %arg4, %cst_3 : f64
    %1 = arith.mulf %0, %arg5 : f64
    %2 = arith.mulf %1, %cst_2 : f64
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<3x300000xf64>
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<3x300000xf64>
    affine.for %arg6 = 0 to 3 {
      affine.for %arg7 = 0 to 300000 {
        %4 = affine.load %arg1[%arg6, %arg7] : memref<3x300000xf64>
        %5 = affine.load %arg2[%arg6, %arg7] : memref<3x300000xf64>
        %6 = arith.mulf %5, %2 : f64
        %7 = arith.addf %4, %6 : f64
        affine.store %7, %alloc_4[%arg6, %arg7] : memref<3x300000xf64>
      }
    }
    %subview = memref.subview %alloc[0, 0] [1, 300000] [1, 1] : memref<3x300000xf64> to memref<300000xf64, strided<[1]>>
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<300000xf64>
    affine.for %arg6 = 0 to 300000 {
      affine.store %cst_1, %alloc_5[%arg6] : memref<300000xf64>
    }
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<300000xf64>
    memref.copy %alloc_5, %alloc_6 : memref<300000xf64> to memref<300000xf64>
    affine.for %arg6 = 0 to 3 {
      affine.for %arg7 = 0 to 300000 {
        %4 = affine.load %alloc_4[%arg6, %arg7] : memref<3x300000xf64>
        %5 = affine.load %alloc_6[%arg7] : memref<300000xf64>
        %6 = arith.mulf %4, %4 : f64
        %7 = arith.addf %6, %5 : f64
        affine.store %7, %alloc_6[%arg7] : memref<300000xf64>
      }
    }
    %alloc_7 = memref.alloc() {alignment = 64 : i64} : memref<3x300000xf64>
    affine.for %arg6 = 0 to 3 {
      affine.for %arg7 = 0 to 300000 {
        %4 = affine.load %arg3[%arg6, %arg7] : memref<3x300000xf64>
        %5 = affine.load %alloc_6[%arg7] : memref<300000xf64>
        %6 = arith.addf %5, %cst_0 : f64
        %7 = math.sqrt %6 : f64
        %8 = arith.divf %2, %7 : f64
        %9 = arith.mulf %4, %8 : f64
        affine.store %9, %alloc_7[%arg6, %arg7] : memref<3x300000xf64>
      }
    }
    %alloc_8 = memref.alloc() {alignment = 64 : i64} : memref<300000xf64>
    memref.copy %alloc_5, %alloc_8 : memref<300000xf64> to memref<300000xf64>
    affine.for %arg6 = 0 to 3 {
      affine.for %arg7 = 0 to 300000 {
        %4 = affine.load %alloc_7[%arg6, %arg7] : memref<3x300000xf64>
        %5 = affine.load %alloc_8[%arg7] : memref<300000xf64>
        %6 = arith.mulf %4, %4 : f64
        %7 = arith.addf %6, %5 : f64
        affine.store %7, %alloc_8[%arg7] : memref<300000xf64>
      }
    }
    %alloc_9 = memref.alloc() {alignment = 64 : i64} : memref<3x300000xf64>
    affine.for %arg6 = 0 to 3 {
      affine.for %arg7 = 0 to 300000 {
        %4 = affine.load %alloc_7[%arg6, %arg7] : memref<3x300000xf64>
        %5 = affine.load %alloc_8[%arg7] : memref<300000xf64>
        %6 = arith.addf %5, %cst_0 : f64
        %7 = arith.divf %cst, %6 : f64
        %8 = arith.mulf %4, %7 : f64
        affine.store %8, %alloc_9[%arg6, %arg7] : memref<3x300000xf64>
      }
    }
    %subview_10 = memref.subview %alloc_4[1, 0] [1, 300000] [1, 1] : memref<3x300000xf64> to memref<300000xf64, strided<[1], offset: 300000>>
    %subview_11 = memref.subview %alloc_7[2, 0] [1, 300000] [1, 1] : memref<3x300000xf64> to memref<300000xf64, strided<[1], offset: 600000>>
    %subview_12 = memref.subview %alloc_4[2, 0] [1, 300000] [1, 1] : memref<3x300000xf64> to memref<300000xf64, strided<[1], offset: 600000>>
    %subview_13 = memref.subview %alloc_7[1, 0] [1, 300000] [1, 1] : memref<3x300000xf64> to memref<300000xf64, strided<[1], offset: 300000>>
    affine.for %arg6 = 0 to 300000 {
      %4 = affine.load %subview_10[%arg6] : memref<300000xf64, strided<[1], offset: 300000>>
      %5 = affine.load %subview_11[%arg6] : memref<300000xf64, strided<[1], offset: 600000>>
      %6 = affine.load %subview_12[%arg6] : memref<300000xf64, strided<[1], offset: 600000>>
      %7 = affine.load %subview_13[%arg6] : memref<300000xf64, strided<[1], offset: 300000>>
      %8 = arith.mulf %6, %7 : f64
      %9 = arith.mulf %4, %5 : f64
      %10 = arith.subf %9, %8 : f64
      affine.store %10, %subview[%arg6] : memref<300000xf64, strided<[1]>>
    }
    %subview_14 = memref.subview %alloc[1, 0] [1, 300000] [1, 1] : memref<3x300000xf64> to memref<300000xf64, strided<[1], offset: 300000>>
    %subview_15 = memref.subview %alloc_7[0, 0] [1, 300000] [1, 1] : memref<3x300000xf64> to memref<300000xf64, strided<[1]>>
    %subview_16 = memref.subview %alloc_4[0, 0] [1, 300000] [1, 1] : memref<3x300000xf64> to memref<300000xf64, strided<[1]>>
    affine.for %arg6 = 0 to 300000 {
      %4 = affine.load %subview_12[%arg6] : memref<300000xf64, strided<[1], offset: 600000>>
      %5 = affine.load %subview_15[%arg6] : memref<300000xf64, strided<[1]>>
      %6 = affine.load %subview_16[%arg6] : memref<300000xf64, strided<[1]>>
      %7 = affine.load %subview_11[%arg6] : memref<300000xf64, strided<[1], offset: 600000>>
      %8 = arith.mulf %6, %7 : f64
      %9 = arith.mulf %4, %5 : f64
      %10 = arith.subf %9, %8 : f64
      affine.store %10, %subview_14[%arg6] : memref<300000xf64, strided<[1], offset: 300000>>
    }
    %subview_17 = memref.subview %alloc[2, 0] [1, 300000] [1, 1] : memref<3x300000xf64> to memref<300000xf64, strided<[1], offset: 600000>>
    affine.for %arg6 = 0 to 300000 {
      %4 = affine.load %subview_16[%arg6] : memref<300000xf64, strided<[1]>>
      %5 = affine.load %subview_13[%arg6] : memref<300000xf64, strided<[1], offset: 300000>>
      %6 = affine.load %subview_10[%arg6] : memref<300000xf64, strided<[1], offset: 300000>>
      %7 = affine.load %subview_15[%arg6] : memref<300000xf64, strided<[1]>>
      %8 = arith.mulf %6, %7 : f64
      %9 = arith.mulf %4, %5 : f64
      %10 = arith.subf %9, %8 : f64
      affine.store %10, %subview_17[%arg6] : memref<300000xf64, strided<[1], offset: 600000>>
    }
    %alloc_18 = memref.alloc() {alignment = 64 : i64} : memref<3x300000xf64>
    affine.for %arg6 = 0 to 3 {
      affine.for %arg7 = 0 to 300000 {
        %4 = affine.load %alloc_4[%arg6, %arg7] : memref<3x300000xf64>
        %5 = affine.load %alloc[%arg6, %arg7] : memref<3x300000xf64>
        %6 = arith.addf %4, %5 : f64
        affine.store %6, %alloc_18[%arg6, %arg7] : memref<3x300000xf64>
      }
    }
    %subview_19 = memref.subview %alloc_18[1, 0] [1, 300000] [1, 1] : memref<3x300000xf64> to memref<300000xf64, strided<[1], offset: 300000>>
    %subview_20 = memref.subview %alloc_9[2, 0] [1, 300000] [1, 1] : memref<3x300000xf64> to memref<300000xf64, strided<[1], offset: 600000>>
    %subview_21 = memref.subview %alloc_18[2, 0] [1, 300000] [1, 1] : memref<3x300000xf64> to memref<300000xf64, strided<[1], offset: 600000>>
    %subview_22 = memref.subview %alloc_9[1, 0] [1, 300000] [1, 1] : memref<3x300000xf64> to memref<300000xf64, strided<[1], offset: 300000>>
    affine.for %arg6 = 0 to 300000 {
      %4 = affine.load %subview_19[%arg6] : memref<300000xf64, strided<[1], offset: 300000>>
      %5 = affine.load %subview_20[%arg6] : memref<300000xf64, strided<[1], offset: 600000>>
      %6 = affine.load %subview_21[%arg6] : memref<300000xf64, strided<[1], offset: 600000>>
      %7 = affine.load %subview_22[%arg6] : memref<300000xf64, strided<[1], offset: 300000>>
      %8 = arith.mulf %6, %7 : f64
      %9 = arith.mulf %4, %5 : f64
      %10 = arith.subf %9, %8 : f64
      affine.store %10, %subview[%arg6] : memref<300000xf64, strided<[1]>>
    }
    %subview_23 = memref.subview %alloc_9[0, 0] [1, 300000] [1, 1] : memref<3x300000xf64> to memref<300000xf64, strided<[1]>>
    %subview_24 = memref.subview %alloc_18[0, 0] [1, 300000] [1, 1] : memref<3x300000xf64> to memref<300000xf64, strided<[1]>>
    affine.for %arg6 = 0 to 300000 {
      %4 = affine.load %subview_21[%arg6] : memref<300000xf64, strided<[1], offset: 600000>>
      %5 = affine.load %subview_23[%arg6] : memref<300000xf64, strided<[1]>>
      %6 = affine.load %subview_24[%arg6] : memref<300000xf64, strided<[1]>>
      %7 = affine.load %subview_20[%arg6] : memref<300000xf64, strided<[1], offset: 600000>>
      %8 = arith.mulf %6, %7 : f64
      %9 = arith.mulf %4, %5 : f64
      %10 = arith.subf %9, %8 : f64
      affine.store %10, %subview_14[%arg6] : memref<300000xf64, strided<[1], offset: 300000>>
    }
    affine.for %arg6 = 0 to 300000 {
      %4 = affine.load %subview_24[%arg6] : memref<300000xf64, strided<[1]>>
      %5 = affine.load %subview_22[%arg6] : memref<300000xf64, strided<[1], offset: 300000>>
      %6 = affine.load %subview_19[%arg6] : memref<300000xf64, strided<[1], offset: 300000>>
      %7 = affine.load %subview_23[%arg6] : memref<300000xf64, strided<[1]>>
      %8 = arith.mulf %6, %7 : f64
      %9 = arith.mulf %4, %5 : f64
      %10 = arith.subf %9, %8 : f64
      affine.store %10, %subview_17[%arg6] : memref<300000xf64, strided<[1], offset: 600000>>
    }
    %alloc_25 = memref.alloc() {alignment = 64 : i64} : memref<3x300000xf64>
    affine.for %arg6 = 0 to 3 {
      affine.for %arg7 = 0 to 300000 {
        %4 = affine.load %alloc_4[%arg6, %arg7] : memref<3x300000xf64>
        %5 = affine.load %alloc[%arg6, %arg7] : memref<3x300000xf64>
        %6 = affine.load %arg2[%arg6, %arg7] : memref<3x300000xf64>
        %7 = arith.mulf %6, %2 : f64
        %8 = arith.addf %4, %5 : f64
        %9 = arith.addf %8, %7 : f64
        affine.store %9, %alloc_25[%arg6, %arg7] : memref<3x300000xf64>
      }
    }
    affine.for %arg6 = 0 to 3 {
      affine.for %arg7 = 0 to 300000 {
        %4 = affine.load %alloc_25[%arg6, %arg7] : memref<3x300000xf64>
        %5 = affine.load %alloc_5[%arg7] : memref<300000xf64>
        %6 = arith.mulf %4, %4 : f64
        %7 = arith.addf %6, %5 : f64
        affine.store %7, %alloc_5[%arg7] : memref<300000xf64>
      }
    }
    affine.for %arg6 = 0 to 300000 {
      %4 = affine.load %alloc_5[%arg6] : memref<300000xf64>
      %5 = arith.addf %4, %cst_0 : f64
      %6 = math.sqrt %5 : f64
      affine.store %6, %alloc_5[%arg6] : memref<300000xf64>
    }
    affine.for %arg6 = 0 to 3 {
      affine.for %arg7 = 0 to 300000 {
        %4 = affine.load %arg0[%arg6, %arg7] : memref<3x300000xf64>
        %5 = affine.load %alloc_25[%arg6, %arg7] : memref<3x300000xf64>
        %6 = affine.load %alloc_5[%arg7] : memref<300000xf64>
        %7 = arith.divf %0, %6 : f64
        %8 = arith.mulf %5, %7 : f64
        %9 = arith.addf %4, %8 : f64
        affine.store %9, %alloc[%arg6, %arg7] : memref<3x300000xf64>
      }
    }
    %alloc_26 = memref.alloc() {alignment = 64 : i64} : memref<f64>
    affine.store %cst_1, %alloc_26[] : memref<f64>
    affine.for %arg6 = 0 to 300000 {
      %4 = affine.load %alloc_5[%arg6] : memref<300000xf64>
      %5 = affine.load %alloc_26[] : memref<f64>
      %6 = arith.subf %4, %cst_0 : f64
      %7 = arith.addf %6, %5 : f64
      affine.store %7, %alloc_26[] : memref<f64>
    }
    %3 = memref.load %alloc_26[] : memref<f64>
    memref.copy %alloc, %arg0 : memref<3x300000xf64> to memref<3x300000xf64>
    memref.copy %alloc_25, %arg1 : memref<3x300000xf64> to memref<3x300000xf64>
    memref.dealloc %alloc : memref<3x300000xf64>
    memref.dealloc %alloc_4 : memref<3x300000xf64>
    memref.dealloc %alloc_5 : memref<300000xf64>
    memref.dealloc %alloc_6 : memref<300000xf64>
    memref.dealloc %alloc_7 : memref<3x300000xf64>
    memref.dealloc %alloc_8 : memref<300000xf64>
    memref.dealloc %alloc_9 : memref<3x300000xf64>
    memref.dealloc %alloc_18 : memref<3x300000xf64>
    memref.dealloc %alloc_25 : memref<3x300000xf64>
    memref.dealloc %alloc_26 : memref<f64>
    return %3 : f64
  }
}
