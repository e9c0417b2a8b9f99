// Group normalisation in 32 groups, a scale and shift per channel and SiLU, in NCHW layout.
// TOSA, bufferized and lowered to affine loops.
module {
  memref.global "private" constant @__constant_1x1x1xf32_0 : memref<1x1x1xf32> = dense<3.05175781E-5> {alignment = 64 : i64}
  memref.global "private" constant @__constant_1x1x1xf32 : memref<1x1x1xf32> = dense<9.99999974E-6> {alignment = 64 : i64}
  func.func @groupnorm_silu(%arg0: memref<2x256x64x64xf32>, %arg1: memref<256xf32>, %arg2: memref<256xf32>) -> memref<2x256x64x64xf32> {
    %cst = arith.constant 9.99999974E-6 : f32
    %cst_0 = arith.constant 3.05175781E-5 : f32
    %cst_1 = arith.constant 0.000000e+00 : f32
    %cst_2 = arith.constant 1.000000e+00 : f32
    %collapse_shape = memref.collapse_shape %arg0 [[0], [1, 2, 3]] : memref<2x256x64x64xf32> into memref<2x1048576xf32>
    %expand_shape = memref.expand_shape %collapse_shape [[0], [1, 2]] output_shape [2, 32, 32768] : memref<2x1048576xf32> into memref<2x32x32768xf32>
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<2x32xf32>
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 32 {
        affine.store %cst_1, %alloc[%arg3, %arg4] : memref<2x32xf32>
      }
    }
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<2x32xf32>
    memref.copy %alloc, %alloc_3 : memref<2x32xf32> to memref<2x32xf32>
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 32 {
        affine.for %arg5 = 0 to 32768 {
          %0 = affine.load %expand_shape[%arg3, %arg4, %arg5] : memref<2x32x32768xf32>
          %1 = affine.load %alloc_3[%arg3, %arg4] : memref<2x32xf32>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %alloc_3[%arg3, %arg4] : memref<2x32xf32>
        }
      }
    }
    %expand_shape_4 = memref.expand_shape %alloc_3 [[0], [1, 2]] output_shape [2, 32, 1] : memref<2x32xf32> into memref<2x32x1xf32>
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<2x32x1xf32>
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 32 {
        affine.for %arg5 = 0 to 1 {
          %0 = affine.load %expand_shape_4[%arg3, %arg4, %arg5] : memref<2x32x1xf32>
          %1 = arith.mulf %0, %cst_0 : f32
          affine.store %1, %alloc_5[%arg3, %arg4, %arg5] : memref<2x32x1xf32>
        }
      }
    }
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<2x32x32768xf32>
    %alloc_7 = memref.alloc() {alignment = 64 : i64} : memref<2x32x32768xf32>
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 32 {
        affine.for %arg5 = 0 to 32768 {
          %0 = affine.load %expand_shape[%arg3, %arg4, %arg5] : memref<2x32x32768xf32>
          %1 = affine.load %alloc_5[%arg3, %arg4, 0] : memref<2x32x1xf32>
          %2 = arith.subf %0, %1 : f32
          affine.store %2, %alloc_7[%arg3, %arg4, %arg5] : memref<2x32x32768xf32>
        }
      }
    }
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 32 {
        affine.for %arg5 = 0 to 32768 {
          %0 = affine.load %alloc_7[%arg3, %arg4, %arg5] : memref<2x32x32768xf32>
          %1 = arith.mulf %0, %0 : f32
          affine.store %1, %alloc_6[%arg3, %arg4, %arg5] : memref<2x32x32768xf32>
        }
      }
    }
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 32 {
        affine.for %arg5 = 0 to 32768 {
          %0 = affine.load %alloc_6[%arg3, %arg4, %arg5] : memref<2x32x32768xf32>
          %1 = affine.load %alloc[%arg3, %arg4] : memref<2x32xf32>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %alloc[%arg3, %arg4] : memref<2x32xf32>
        }
      }
    }
    %expand_shape_8 = memref.expand_shape %alloc [[0], [1, 2]] output_shape [2, 32, 1] : memref<2x32xf32> into memref<2x32x1xf32>
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 32 {
        affine.for %arg5 = 0 to 1 {
          %0 = affine.load %expand_shape_8[%arg3, %arg4, %arg5] : memref<2x32x1xf32>
          %1 = arith.mulf %0, %cst_0 : f32
          affine.store %1, %alloc_5[%arg3, %arg4, %arg5] : memref<2x32x1xf32>
        }
      }
    }
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 32 {
        affine.for %arg5 = 0 to 1 {
          %0 = affine.load %alloc_5[%arg3, %arg4, %arg5] : memref<2x32x1xf32>
          %1 = arith.addf %0, %cst : f32
          affine.store %1, %alloc_5[%arg3, %arg4, %arg5] : memref<2x32x1xf32>
        }
      }
    }
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 32 {
        affine.for %arg5 = 0 to 1 {
          %0 = affine.load %alloc_5[%arg3, %arg4, %arg5] : memref<2x32x1xf32>
          %1 = math.rsqrt %0 : f32
          affine.store %1, %alloc_5[%arg3, %arg4, %arg5] : memref<2x32x1xf32>
        }
      }
    }
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 32 {
        affine.for %arg5 = 0 to 32768 {
          %0 = affine.load %alloc_7[%arg3, %arg4, %arg5] : memref<2x32x32768xf32>
          %1 = affine.load %alloc_5[%arg3, %arg4, 0] : memref<2x32x1xf32>
          %2 = arith.mulf %0, %1 : f32
          affine.store %2, %alloc_6[%arg3, %arg4, %arg5] : memref<2x32x32768xf32>
        }
      }
    }
    %collapse_shape_9 = memref.collapse_shape %alloc_6 [[0], [1, 2]] : memref<2x32x32768xf32> into memref<2x1048576xf32>
    %expand_shape_10 = memref.expand_shape %collapse_shape_9 [[0], [1, 2, 3]] output_shape [2, 256, 64, 64] : memref<2x1048576xf32> into memref<2x256x64x64xf32>
    %expand_shape_11 = memref.expand_shape %arg1 [[0, 1, 2, 3]] output_shape [1, 256, 1, 1] : memref<256xf32> into memref<1x256x1x1xf32>
    %alloc_12 = memref.alloc() {alignment = 64 : i64} : memref<2x256x64x64xf32>
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 256 {
        affine.for %arg5 = 0 to 64 {
          affine.for %arg6 = 0 to 64 {
            %0 = affine.load %expand_shape_10[%arg3, %arg4, %arg5, %arg6] : memref<2x256x64x64xf32>
            %1 = affine.load %expand_shape_11[0, %arg4, 0, 0] : memref<1x256x1x1xf32>
            %2 = arith.mulf %0, %1 : f32
            affine.store %2, %alloc_12[%arg3, %arg4, %arg5, %arg6] : memref<2x256x64x64xf32>
          }
        }
      }
    }
    %expand_shape_13 = memref.expand_shape %arg2 [[0, 1, 2, 3]] output_shape [1, 256, 1, 1] : memref<256xf32> into memref<1x256x1x1xf32>
    %alloc_14 = memref.alloc() {alignment = 64 : i64} : memref<2x256x64x64xf32>
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 256 {
        affine.for %arg5 = 0 to 64 {
          affine.for %arg6 = 0 to 64 {
            %0 = affine.load %alloc_12[%arg3, %arg4, %arg5, %arg6] : memref<2x256x64x64xf32>
            %1 = affine.load %expand_shape_13[0, %arg4, 0, 0] : memref<1x256x1x1xf32>
            %2 = arith.addf %0, %1 : f32
            affine.store %2, %alloc_14[%arg3, %arg4, %arg5, %arg6] : memref<2x256x64x64xf32>
          }
        }
      }
    }
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 256 {
        affine.for %arg5 = 0 to 64 {
          affine.for %arg6 = 0 to 64 {
            %0 = affine.load %alloc_14[%arg3, %arg4, %arg5, %arg6] : memref<2x256x64x64xf32>
            %1 = arith.negf %0 : f32
            %2 = math.exp %1 : f32
            %3 = arith.addf %2, %cst_2 : f32
            %4 = arith.divf %cst_2, %3 : f32
            affine.store %4, %alloc_12[%arg3, %arg4, %arg5, %arg6] : memref<2x256x64x64xf32>
          }
        }
      }
    }
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 256 {
        affine.for %arg5 = 0 to 64 {
          affine.for %arg6 = 0 to 64 {
            %0 = affine.load %alloc_14[%arg3, %arg4, %arg5, %arg6] : memref<2x256x64x64xf32>
            %1 = affine.load %alloc_12[%arg3, %arg4, %arg5, %arg6] : memref<2x256x64x64xf32>
            %2 = arith.mulf %0, %1 : f32
            affine.store %2, %alloc_12[%arg3, %arg4, %arg5, %arg6] : memref<2x256x64x64xf32>
          }
        }
      }
    }
    memref.dealloc %alloc : memref<2x32xf32>
    memref.dealloc %alloc_3 : memref<2x32xf32>
    memref.dealloc %alloc_5 : memref<2x32x1xf32>
    memref.dealloc %alloc_6 : memref<2x32x32768xf32>
    memref.dealloc %alloc_7 : memref<2x32x32768xf32>
    memref.dealloc %alloc_14 : memref<2x256x64x64xf32>
    return %alloc_12 : memref<2x256x64x64xf32>
  }
}
