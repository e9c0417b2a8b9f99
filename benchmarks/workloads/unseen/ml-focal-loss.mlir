// Sigmoid focal loss of the class logits of a detector against clamped soft targets, summed and weighted per anchor.
// TOSA, bufferized and lowered to affine loops.
module {
  memref.global "private" constant @__constant_1x1x1xf32_1 : memref<1x1x1xf32> = dense<1.000000e+00> {alignment = 64 : i64}
  memref.global "private" constant @__constant_1x1x1xf32_0 : memref<1x1x1xf32> = dense<5.000000e-01> {alignment = 64 : i64}
  memref.global "private" constant @__constant_1x1x1xf32 : memref<1x1x1xf32> = dense<7.500000e-01> {alignment = 64 : i64}
  func.func @focal_loss(%arg0: memref<2x8400x80xf32>, %arg1: memref<2x8400x80xf32>, %arg2: memref<2x8400x1xf32>) -> memref<2x8400x1xf32> {
    %cst = arith.constant 7.500000e-01 : f32
    %cst_0 = arith.constant 5.000000e-01 : f32
    %cst_1 = arith.constant 1.000000e+00 : f32
    %cst_2 = arith.constant 0.000000e+00 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<2x8400x80xf32>
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<2x8400x80xf32>
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 80 {
          %0 = affine.load %arg1[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %1 = arith.minimumf %0, %cst_1 : f32
          affine.store %1, %alloc_3[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
        }
      }
    }
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<2x8400x80xf32>
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 80 {
          %0 = affine.load %arg0[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %1 = arith.negf %0 : f32
          %2 = math.exp %1 : f32
          %3 = arith.addf %2, %cst_1 : f32
          %4 = arith.divf %cst_1, %3 : f32
          affine.store %4, %alloc_4[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
        }
      }
    }
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<2x8400x80xf32>
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 80 {
          %0 = affine.load %alloc_3[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %1 = arith.subf %cst_1, %0 : f32
          affine.store %1, %alloc_5[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
        }
      }
    }
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<2x8400x80xf32>
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 80 {
          %0 = affine.load %alloc_4[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %1 = arith.subf %cst_1, %0 : f32
          affine.store %1, %alloc_6[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
        }
      }
    }
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 80 {
          %0 = affine.load %alloc_4[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %1 = math.log %0 : f32
          affine.store %1, %alloc[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
        }
      }
    }
    %alloc_7 = memref.alloc() {alignment = 64 : i64} : memref<2x8400x80xf32>
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 80 {
          %0 = affine.load %alloc_3[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %1 = affine.load %alloc[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %2 = arith.mulf %0, %1 : f32
          affine.store %2, %alloc_7[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
        }
      }
    }
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 80 {
          %0 = affine.load %alloc_6[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %1 = math.log %0 : f32
          affine.store %1, %alloc[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
        }
      }
    }
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 80 {
          %0 = affine.load %alloc_5[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %1 = affine.load %alloc[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %2 = arith.mulf %0, %1 : f32
          affine.store %2, %alloc[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
        }
      }
    }
    %alloc_8 = memref.alloc() {alignment = 64 : i64} : memref<2x8400x80xf32>
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 80 {
          %0 = affine.load %alloc_7[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %1 = affine.load %alloc[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %alloc_8[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
        }
      }
    }
    %alloc_9 = memref.alloc() {alignment = 64 : i64} : memref<2x8400x80xf32>
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 80 {
          %0 = affine.load %alloc_6[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %1 = affine.load %alloc_3[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %2 = arith.mulf %0, %1 : f32
          affine.store %2, %alloc_9[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
        }
      }
    }
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 80 {
          %0 = affine.load %alloc_4[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %1 = affine.load %alloc_5[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %2 = arith.mulf %0, %1 : f32
          affine.store %2, %alloc[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
        }
      }
    }
    %alloc_10 = memref.alloc() {alignment = 64 : i64} : memref<2x8400x80xf32>
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 80 {
          %0 = affine.load %alloc_9[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %1 = affine.load %alloc[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %alloc_10[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
        }
      }
    }
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 80 {
          %0 = affine.load %alloc_3[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %1 = arith.mulf %0, %cst_0 : f32
          affine.store %1, %alloc[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
        }
      }
    }
    %alloc_11 = memref.alloc() {alignment = 64 : i64} : memref<2x8400x80xf32>
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 80 {
          %0 = affine.load %alloc[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %1 = arith.subf %0, %cst : f32
          affine.store %1, %alloc_11[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
        }
      }
    }
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 80 {
          %0 = affine.load %alloc_10[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %1 = arith.mulf %0, %0 : f32
          affine.store %1, %alloc[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
        }
      }
    }
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 80 {
          %0 = affine.load %alloc_11[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %1 = affine.load %alloc[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %2 = arith.mulf %0, %1 : f32
          affine.store %2, %alloc[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
        }
      }
    }
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 80 {
          %0 = affine.load %alloc[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %1 = affine.load %alloc_8[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %2 = arith.mulf %0, %1 : f32
          affine.store %2, %alloc[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
        }
      }
    }
    %alloc_12 = memref.alloc() {alignment = 64 : i64} : memref<2x8400xf32>
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.store %cst_2, %alloc_12[%arg3, %arg4] : memref<2x8400xf32>
      }
    }
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 80 {
          %0 = affine.load %alloc[%arg3, %arg4, %arg5] : memref<2x8400x80xf32>
          %1 = affine.load %alloc_12[%arg3, %arg4] : memref<2x8400xf32>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %alloc_12[%arg3, %arg4] : memref<2x8400xf32>
        }
      }
    }
    %expand_shape = memref.expand_shape %alloc_12 [[0], [1, 2]] output_shape [2, 8400, 1] : memref<2x8400xf32> into memref<2x8400x1xf32>
    %alloc_13 = memref.alloc() {alignment = 64 : i64} : memref<2x8400x1xf32>
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = 0 to 8400 {
        affine.for %arg5 = 0 to 1 {
          %0 = affine.load %expand_shape[%arg3, %arg4, %arg5] : memref<2x8400x1xf32>
          %1 = affine.load %arg2[%arg3, %arg4, %arg5] : memref<2x8400x1xf32>
          %2 = arith.mulf %0, %1 : f32
          affine.store %2, %alloc_13[%arg3, %arg4, %arg5] : memref<2x8400x1xf32>
        }
      }
    }
    memref.dealloc %alloc : memref<2x8400x80xf32>
    memref.dealloc %alloc_3 : memref<2x8400x80xf32>
    memref.dealloc %alloc_4 : memref<2x8400x80xf32>
    memref.dealloc %alloc_5 : memref<2x8400x80xf32>
    memref.dealloc %alloc_6 : memref<2x8400x80xf32>
    memref.dealloc %alloc_7 : memref<2x8400x80xf32>
    memref.dealloc %alloc_8 : memref<2x8400x80xf32>
    memref.dealloc %alloc_9 : memref<2x8400x80xf32>
    memref.dealloc %alloc_10 : memref<2x8400x80xf32>
    memref.dealloc %alloc_11 : memref<2x8400x80xf32>
    memref.dealloc %alloc_12 : memref<2x8400xf32>
    return %alloc_13 : memref<2x8400x1xf32>
  }
}
