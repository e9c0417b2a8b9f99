// Hard swish, then a squeeze-and-excitation block with scaled weights and a residual, in NHWC layout.
// Linalg on tensors, elementwise ops fused, bufferized and lowered to affine loops.
module {
  func.func @squeeze_excite(%arg0: memref<8x56x56x128xf32> {llvm.noalias}, %arg1: memref<128x32xf32> {llvm.noalias}, %arg2: memref<32xf32> {llvm.noalias}, %arg3: memref<32x128xf32> {llvm.noalias}, %arg4: memref<128xf32> {llvm.noalias}, %arg5: memref<8x56x56x128xf32> {llvm.noalias}, %arg6: memref<8x56x56x128xf32> {llvm.noalias}) {
    %cst = arith.constant 1.000000e+00 : f32
    %cst_0 = arith.constant 3.125000e-02 : f32
    %cst_1 = arith.constant 7.812500e-03 : f32
    %cst_2 = arith.constant 3.18877544E-4 : f32
    %cst_3 = arith.constant 0.166666672 : f32
    %cst_4 = arith.constant 6.000000e+00 : f32
    %cst_5 = arith.constant 0.000000e+00 : f32
    %cst_6 = arith.constant 3.000000e+00 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<8x56x56x128xf32>
    affine.for %arg7 = 0 to 8 {
      affine.for %arg8 = 0 to 56 {
        affine.for %arg9 = 0 to 56 {
          affine.for %arg10 = 0 to 128 {
            %0 = affine.load %arg0[%arg7, %arg8, %arg9, %arg10] : memref<8x56x56x128xf32>
            %1 = arith.addf %0, %cst_6 : f32
            %2 = arith.maximumf %1, %cst_5 : f32
            %3 = arith.minimumf %2, %cst_4 : f32
            %4 = arith.mulf %0, %3 : f32
            %5 = arith.mulf %4, %cst_3 : f32
            affine.store %5, %alloc[%arg7, %arg8, %arg9, %arg10] : memref<8x56x56x128xf32>
          }
        }
      }
    }
    %alloc_7 = memref.alloc() {alignment = 64 : i64} : memref<8x128xf32>
    %expand_shape = memref.expand_shape %alloc_7 [[0, 1, 2], [3]] output_shape [8, 1, 1, 128] : memref<8x128xf32> into memref<8x1x1x128xf32>
    affine.for %arg7 = 0 to 8 {
      affine.for %arg8 = 0 to 1 {
        affine.for %arg9 = 0 to 1 {
          affine.for %arg10 = 0 to 128 {
            affine.store %cst_5, %expand_shape[%arg7, %arg8, %arg9, %arg10] : memref<8x1x1x128xf32>
          }
        }
      }
    }
    %expand_shape_8 = memref.expand_shape %alloc [[0, 1, 2], [3], [4], [5]] output_shape [8, 1, 1, 56, 56, 128] : memref<8x56x56x128xf32> into memref<8x1x1x56x56x128xf32>
    %alloc_9 = memref.alloc() {alignment = 64 : i64} : memref<8x1x1x128xf32>
    memref.copy %expand_shape, %alloc_9 : memref<8x1x1x128xf32> to memref<8x1x1x128xf32>
    affine.for %arg7 = 0 to 8 {
      affine.for %arg8 = 0 to 1 {
        affine.for %arg9 = 0 to 1 {
          affine.for %arg10 = 0 to 56 {
            affine.for %arg11 = 0 to 56 {
              affine.for %arg12 = 0 to 128 {
                %0 = affine.load %expand_shape_8[%arg7, %arg8, %arg9, %arg10, %arg11, %arg12] : memref<8x1x1x56x56x128xf32>
                %1 = affine.load %alloc_9[%arg7, %arg8, %arg9, %arg12] : memref<8x1x1x128xf32>
                %2 = arith.addf %0, %1 : f32
                affine.store %2, %alloc_9[%arg7, %arg8, %arg9, %arg12] : memref<8x1x1x128xf32>
              }
            }
          }
        }
      }
    }
    %alloc_10 = memref.alloc() {alignment = 64 : i64} : memref<8x32xf32>
    %expand_shape_11 = memref.expand_shape %alloc_10 [[0, 1, 2], [3]] output_shape [8, 1, 1, 32] : memref<8x32xf32> into memref<8x1x1x32xf32>
    affine.for %arg7 = 0 to 8 {
      affine.for %arg8 = 0 to 1 {
        affine.for %arg9 = 0 to 1 {
          affine.for %arg10 = 0 to 32 {
            affine.store %cst_5, %expand_shape_11[%arg7, %arg8, %arg9, %arg10] : memref<8x1x1x32xf32>
          }
        }
      }
    }
    affine.for %arg7 = 0 to 8 {
      affine.for %arg8 = 0 to 1 {
        affine.for %arg9 = 0 to 1 {
          affine.for %arg10 = 0 to 32 {
            affine.for %arg11 = 0 to 128 {
              %0 = affine.load %alloc_9[%arg7, %arg8, %arg9, %arg11] : memref<8x1x1x128xf32>
              %1 = affine.load %arg1[%arg11, %arg10] : memref<128x32xf32>
              %2 = affine.load %expand_shape_11[%arg7, %arg8, %arg9, %arg10] : memref<8x1x1x32xf32>
              %3 = arith.mulf %0, %cst_2 : f32
              %4 = arith.mulf %3, %1 : f32
              %5 = arith.addf %2, %4 : f32
              affine.store %5, %expand_shape_11[%arg7, %arg8, %arg9, %arg10] : memref<8x1x1x32xf32>
            }
          }
        }
      }
    }
    affine.for %arg7 = 0 to 8 {
      affine.for %arg8 = 0 to 1 {
        affine.for %arg9 = 0 to 1 {
          affine.for %arg10 = 0 to 128 {
            affine.for %arg11 = 0 to 32 {
              %0 = affine.load %expand_shape_11[%arg7, %arg8, %arg9, %arg11] : memref<8x1x1x32xf32>
              %1 = affine.load %arg2[%arg11] : memref<32xf32>
              %2 = affine.load %arg3[%arg11, %arg10] : memref<32x128xf32>
              %3 = affine.load %expand_shape[%arg7, %arg8, %arg9, %arg10] : memref<8x1x1x128xf32>
              %4 = arith.mulf %0, %cst_1 : f32
              %5 = arith.addf %4, %1 : f32
              %6 = arith.maximumf %5, %cst_5 : f32
              %7 = arith.mulf %6, %2 : f32
              %8 = arith.addf %3, %7 : f32
              affine.store %8, %expand_shape[%arg7, %arg8, %arg9, %arg10] : memref<8x1x1x128xf32>
            }
          }
        }
      }
    }
    affine.for %arg7 = 0 to 8 {
      affine.for %arg8 = 0 to 56 {
        affine.for %arg9 = 0 to 56 {
          affine.for %arg10 = 0 to 128 {
            %0 = affine.load %alloc[%arg7, %arg8, %arg9, %arg10] : memref<8x56x56x128xf32>
            %1 = affine.load %expand_shape[%arg7, 0, 0, %arg10] : memref<8x1x1x128xf32>
            %2 = affine.load %arg4[%arg10] : memref<128xf32>
            %3 = affine.load %arg5[%arg7, %arg8, %arg9, %arg10] : memref<8x56x56x128xf32>
            %4 = arith.mulf %1, %cst_0 : f32
            %5 = arith.addf %4, %2 : f32
            %6 = arith.negf %5 : f32
            %7 = math.exp %6 : f32
            %8 = arith.addf %7, %cst : f32
            %9 = arith.divf %cst, %8 : f32
            %10 = arith.mulf %0, %9 : f32
            %11 = arith.addf %10, %3 : f32
            affine.store %11, %arg6[%arg7, %arg8, %arg9, %arg10] : memref<8x56x56x128xf32>
          }
        }
      }
    }
    memref.dealloc %alloc : memref<8x56x56x128xf32>
    memref.dealloc %alloc_7 : memref<8x128xf32>
    memref.dealloc %alloc_9 : memref<8x1x1x128xf32>
    memref.dealloc %alloc_10 : memref<8x32xf32>
    return
  }
}
