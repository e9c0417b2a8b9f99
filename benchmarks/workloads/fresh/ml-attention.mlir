// Scaled dot-product attention of four heads with an additive mask.
module {
  func.func @attention(%arg0: memref<4x192x64xf32>, %arg1: memref<4x192x64xf32>, %arg2: memref<4x192x64xf32>, %arg3: memref<192x192xf32>) -> memref<4x192x64xf32> {
    %cst = arith.constant -3.000000e+38 : f32
    %cst_0 = arith.constant 1.250000e-01 : f32
    %cst_1 = arith.constant 0.000000e+00 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<4x192x192xf32>
    affine.for %arg4 = 0 to 4 {
      affine.for %arg5 = 0 to 192 {
        affine.for %arg6 = 0 to 192 {
          affine.store %cst_1, %alloc[%arg4, %arg5, %arg6] : memref<4x192x192xf32>
        }
      }
    }
    affine.for %arg4 = 0 to 4 {
      affine.for %arg5 = 0 to 192 {
        affine.for %arg6 = 0 to 64 {
          affine.for %arg7 = 0 to 192 {
            %0 = affine.load %arg0[%arg4, %arg5, %arg6] : memref<4x192x64xf32>
            %1 = affine.load %arg1[%arg4, %arg7, %arg6] : memref<4x192x64xf32>
            %2 = affine.load %alloc[%arg4, %arg5, %arg7] : memref<4x192x192xf32>
            %3 = arith.mulf %0, %1 : f32
            %4 = arith.addf %2, %3 : f32
            affine.store %4, %alloc[%arg4, %arg5, %arg7] : memref<4x192x192xf32>
          }
        }
      }
    }
    %alloc_2 = memref.alloc() {alignment = 64 : i64} : memref<4x192x192xf32>
    affine.for %arg4 = 0 to 4 {
      affine.for %arg5 = 0 to 192 {
        affine.for %arg6 = 0 to 192 {
          %0 = affine.load %alloc[%arg4, %arg5, %arg6] : memref<4x192x192xf32>
          %1 = arith.mulf %0, %cst_0 : f32
          affine.store %1, %alloc_2[%arg4, %arg5, %arg6] : memref<4x192x192xf32>
        }
      }
    }
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<4x192x192xf32>
    affine.for %arg4 = 0 to 4 {
      affine.for %arg5 = 0 to 192 {
        affine.for %arg6 = 0 to 192 {
          %0 = affine.load %alloc_2[%arg4, %arg5, %arg6] : memref<4x192x192xf32>
          %1 = affine.load %arg3[%arg5, %arg6] : memref<192x192xf32>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %alloc_3[%arg4, %arg5, %arg6] : memref<4x192x192xf32>
        }
      }
    }
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<4x192xf32>
    affine.for %arg4 = 0 to 4 {
      affine.for %arg5 = 0 to 192 {
        affine.store %cst, %alloc_4[%arg4, %arg5] : memref<4x192xf32>
      }
    }
    affine.for %arg4 = 0 to 4 {
      affine.for %arg5 = 0 to 192 {
        affine.for %arg6 = 0 to 192 {
          %0 = affine.load %alloc_3[%arg4, %arg5, %arg6] : memref<4x192x192xf32>
          %1 = affine.load %alloc_4[%arg4, %arg5] : memref<4x192xf32>
          %2 = arith.maximumf %1, %0 : f32
          affine.store %2, %alloc_4[%arg4, %arg5] : memref<4x192xf32>
        }
      }
    }
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<4x192x192xf32>
    affine.for %arg4 = 0 to 4 {
      affine.for %arg5 = 0 to 192 {
        affine.for %arg6 = 0 to 192 {
          %0 = affine.load %alloc_3[%arg4, %arg5, %arg6] : memref<4x192x192xf32>
          %1 = affine.load %alloc_4[%arg4, %arg5] : memref<4x192xf32>
          %2 = arith.subf %0, %1 : f32
          affine.store %2, %alloc_5[%arg4, %arg5, %arg6] : memref<4x192x192xf32>
        }
      }
    }
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<4x192x192xf32>
    affine.for %arg4 = 0 to 4 {
      affine.for %arg5 = 0 to 192 {
        affine.for %arg6 = 0 to 192 {
          %0 = affine.load %alloc_5[%arg4, %arg5, %arg6] : memref<4x192x192xf32>
          %1 = math.exp %0 : f32
          affine.store %1, %alloc_6[%arg4, %arg5, %arg6] : memref<4x192x192xf32>
        }
      }
    }
    %alloc_7 = memref.alloc() {alignment = 64 : i64} : memref<4x192xf32>
    affine.for %arg4 = 0 to 4 {
      affine.for %arg5 = 0 to 192 {
        affine.store %cst_1, %alloc_7[%arg4, %arg5] : memref<4x192xf32>
      }
    }
    affine.for %arg4 = 0 to 4 {
      affine.for %arg5 = 0 to 192 {
        affine.for %arg6 = 0 to 192 {
          %0 = affine.load %alloc_6[%arg4, %arg5, %arg6] : memref<4x192x192xf32>
          %1 = affine.load %alloc_7[%arg4, %arg5] : memref<4x192xf32>
          %2 = arith.addf %1, %0 : f32
          affine.store %2, %alloc_7[%arg4, %arg5] : memref<4x192xf32>
        }
      }
    }
    %alloc_8 = memref.alloc() {alignment = 64 : i64} : memref<4x192x192xf32>
    affine.for %arg4 = 0 to 4 {
      affine.for %arg5 = 0 to 192 {
        affine.for %arg6 = 0 to 192 {
          %0 = affine.load %alloc_6[%arg4, %arg5, %arg6] : memref<4x192x192xf32>
          %1 = affine.load %alloc_7[%arg4, %arg5] : memref<4x192xf32>
          %2 = arith.divf %0, %1 : f32
          affine.store %2, %alloc_8[%arg4, %arg5, %arg6] : memref<4x192x192xf32>
        }
      }
    }
    %alloc_9 = memref.alloc() {alignment = 64 : i64} : memref<4x192x64xf32>
    affine.for %arg4 = 0 to 4 {
      affine.for %arg5 = 0 to 192 {
        affine.for %arg6 = 0 to 64 {
          affine.store %cst_1, %alloc_9[%arg4, %arg5, %arg6] : memref<4x192x64xf32>
        }
      }
    }
    affine.for %arg4 = 0 to 4 {
      affine.for %arg5 = 0 to 192 {
        affine.for %arg6 = 0 to 64 {
          affine.for %arg7 = 0 to 192 {
            %0 = affine.load %alloc_8[%arg4, %arg5, %arg7] : memref<4x192x192xf32>
            %1 = affine.load %arg2[%arg4, %arg7, %arg6] : memref<4x192x64xf32>
            %2 = affine.load %alloc_9[%arg4, %arg5, %arg6] : memref<4x192x64xf32>
            %3 = arith.mulf %0, %1 : f32
            %4 = arith.addf %2, %3 : f32
            affine.store %4, %alloc_9[%arg4, %arg5, %arg6] : memref<4x192x64xf32>
          }
        }
      }
    }
    memref.dealloc %alloc : memref<4x192x192xf32>
    memref.dealloc %alloc_2 : memref<4x192x192xf32>
    memref.dealloc %alloc_3 : memref<4x192x192xf32>
    memref.dealloc %alloc_4 : memref<4x192xf32>
    memref.dealloc %alloc_5 : memref<4x192x192xf32>
    memref.dealloc %alloc_6 : memref<4x192x192xf32>
    memref.dealloc %alloc_7 : memref<4x192xf32>
    memref.dealloc %alloc_8 : memref<4x192x192xf32>
    return %alloc_9 : memref<4x192x64xf32>
  }
}
