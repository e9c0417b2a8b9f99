// The structural similarity map of two images under a 3x3 Gaussian window; returns its mean.
// Linalg on tensors, bufferized and lowered to affine loops.
module {
  memref.global "private" constant @__constant_3x3xf32 : memref<3x3xf32> = dense<[[6.250000e-02, 1.250000e-01, 6.250000e-02], [1.250000e-01, 2.500000e-01, 1.250000e-01], [6.250000e-02, 1.250000e-01, 6.250000e-02]]> {alignment = 64 : i64}
  func.func @ssim(%arg0: memref<720x1280xf32> {llvm.noalias}, %arg1: memref<720x1280xf32> {llvm.noalias}, %arg2: memref<718x1278xf32> {llvm.noalias}) -> f32 {
    %cst = arith.constant 9.176040e+05 : f32
    %cst_0 = arith.constant 8.99999984E-4 : f32
    %cst_1 = arith.constant 9.99999974E-5 : f32
    %cst_2 = arith.constant 2.000000e+00 : f32
    %cst_3 = arith.constant 0.000000e+00 : f32
    %0 = memref.get_global @__constant_3x3xf32 : memref<3x3xf32>
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<718x1278xf32>
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<718x1278xf32>
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        affine.store %cst_3, %alloc_4[%arg3, %arg4] : memref<718x1278xf32>
      }
    }
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<718x1278xf32>
    memref.copy %alloc_4, %alloc_5 : memref<718x1278xf32> to memref<718x1278xf32>
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        affine.for %arg5 = 0 to 3 {
          affine.for %arg6 = 0 to 3 {
            %3 = affine.load %arg0[%arg3 + %arg5, %arg4 + %arg6] : memref<720x1280xf32>
            %4 = affine.load %0[%arg5, %arg6] : memref<3x3xf32>
            %5 = affine.load %alloc_5[%arg3, %arg4] : memref<718x1278xf32>
            %6 = arith.mulf %3, %4 : f32
            %7 = arith.addf %5, %6 : f32
            affine.store %7, %alloc_5[%arg3, %arg4] : memref<718x1278xf32>
          }
        }
      }
    }
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<718x1278xf32>
    memref.copy %alloc_4, %alloc_6 : memref<718x1278xf32> to memref<718x1278xf32>
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        affine.for %arg5 = 0 to 3 {
          affine.for %arg6 = 0 to 3 {
            %3 = affine.load %arg1[%arg3 + %arg5, %arg4 + %arg6] : memref<720x1280xf32>
            %4 = affine.load %0[%arg5, %arg6] : memref<3x3xf32>
            %5 = affine.load %alloc_6[%arg3, %arg4] : memref<718x1278xf32>
            %6 = arith.mulf %3, %4 : f32
            %7 = arith.addf %5, %6 : f32
            affine.store %7, %alloc_6[%arg3, %arg4] : memref<718x1278xf32>
          }
        }
      }
    }
    %alloc_7 = memref.alloc() {alignment = 64 : i64} : memref<718x1278xf32>
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        %3 = affine.load %alloc_5[%arg3, %arg4] : memref<718x1278xf32>
        %4 = arith.mulf %3, %3 : f32
        affine.store %4, %alloc_7[%arg3, %arg4] : memref<718x1278xf32>
      }
    }
    %alloc_8 = memref.alloc() {alignment = 64 : i64} : memref<718x1278xf32>
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        %3 = affine.load %alloc_6[%arg3, %arg4] : memref<718x1278xf32>
        %4 = arith.mulf %3, %3 : f32
        affine.store %4, %alloc_8[%arg3, %arg4] : memref<718x1278xf32>
      }
    }
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        %3 = affine.load %alloc_5[%arg3, %arg4] : memref<718x1278xf32>
        %4 = affine.load %alloc_6[%arg3, %arg4] : memref<718x1278xf32>
        %5 = arith.mulf %3, %4 : f32
        affine.store %5, %alloc[%arg3, %arg4] : memref<718x1278xf32>
      }
    }
    %alloc_9 = memref.alloc() {alignment = 64 : i64} : memref<720x1280xf32>
    affine.for %arg3 = 0 to 720 {
      affine.for %arg4 = 0 to 1280 {
        %3 = affine.load %arg0[%arg3, %arg4] : memref<720x1280xf32>
        %4 = arith.mulf %3, %3 : f32
        affine.store %4, %alloc_9[%arg3, %arg4] : memref<720x1280xf32>
      }
    }
    %alloc_10 = memref.alloc() {alignment = 64 : i64} : memref<718x1278xf32>
    memref.copy %alloc_4, %alloc_10 : memref<718x1278xf32> to memref<718x1278xf32>
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        affine.for %arg5 = 0 to 3 {
          affine.for %arg6 = 0 to 3 {
            %3 = affine.load %alloc_9[%arg3 + %arg5, %arg4 + %arg6] : memref<720x1280xf32>
            %4 = affine.load %0[%arg5, %arg6] : memref<3x3xf32>
            %5 = affine.load %alloc_10[%arg3, %arg4] : memref<718x1278xf32>
            %6 = arith.mulf %3, %4 : f32
            %7 = arith.addf %5, %6 : f32
            affine.store %7, %alloc_10[%arg3, %arg4] : memref<718x1278xf32>
          }
        }
      }
    }
    %alloc_11 = memref.alloc() {alignment = 64 : i64} : memref<718x1278xf32>
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        %3 = affine.load %alloc_10[%arg3, %arg4] : memref<718x1278xf32>
        %4 = affine.load %alloc_7[%arg3, %arg4] : memref<718x1278xf32>
        %5 = arith.subf %3, %4 : f32
        affine.store %5, %alloc_11[%arg3, %arg4] : memref<718x1278xf32>
      }
    }
    affine.for %arg3 = 0 to 720 {
      affine.for %arg4 = 0 to 1280 {
        %3 = affine.load %arg1[%arg3, %arg4] : memref<720x1280xf32>
        %4 = arith.mulf %3, %3 : f32
        affine.store %4, %alloc_9[%arg3, %arg4] : memref<720x1280xf32>
      }
    }
    %alloc_12 = memref.alloc() {alignment = 64 : i64} : memref<718x1278xf32>
    memref.copy %alloc_4, %alloc_12 : memref<718x1278xf32> to memref<718x1278xf32>
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        affine.for %arg5 = 0 to 3 {
          affine.for %arg6 = 0 to 3 {
            %3 = affine.load %alloc_9[%arg3 + %arg5, %arg4 + %arg6] : memref<720x1280xf32>
            %4 = affine.load %0[%arg5, %arg6] : memref<3x3xf32>
            %5 = affine.load %alloc_12[%arg3, %arg4] : memref<718x1278xf32>
            %6 = arith.mulf %3, %4 : f32
            %7 = arith.addf %5, %6 : f32
            affine.store %7, %alloc_12[%arg3, %arg4] : memref<718x1278xf32>
          }
        }
      }
    }
    %alloc_13 = memref.alloc() {alignment = 64 : i64} : memref<718x1278xf32>
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        %3 = affine.load %alloc_12[%arg3, %arg4] : memref<718x1278xf32>
        %4 = affine.load %alloc_8[%arg3, %arg4] : memref<718x1278xf32>
        %5 = arith.subf %3, %4 : f32
        affine.store %5, %alloc_13[%arg3, %arg4] : memref<718x1278xf32>
      }
    }
    affine.for %arg3 = 0 to 720 {
      affine.for %arg4 = 0 to 1280 {
        %3 = affine.load %arg0[%arg3, %arg4] : memref<720x1280xf32>
        %4 = affine.load %arg1[%arg3, %arg4] : memref<720x1280xf32>
        %5 = arith.mulf %3, %4 : f32
        affine.store %5, %alloc_9[%arg3, %arg4] : memref<720x1280xf32>
      }
    }
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        affine.for %arg5 = 0 to 3 {
          affine.for %arg6 = 0 to 3 {
            %3 = affine.load %alloc_9[%arg3 + %arg5, %arg4 + %arg6] : memref<720x1280xf32>
            %4 = affine.load %0[%arg5, %arg6] : memref<3x3xf32>
            %5 = affine.load %alloc_4[%arg3, %arg4] : memref<718x1278xf32>
            %6 = arith.mulf %3, %4 : f32
            %7 = arith.addf %5, %6 : f32
            affine.store %7, %alloc_4[%arg3, %arg4] : memref<718x1278xf32>
          }
        }
      }
    }
    %alloc_14 = memref.alloc() {alignment = 64 : i64} : memref<718x1278xf32>
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        %3 = affine.load %alloc_4[%arg3, %arg4] : memref<718x1278xf32>
        %4 = affine.load %alloc[%arg3, %arg4] : memref<718x1278xf32>
        %5 = arith.subf %3, %4 : f32
        affine.store %5, %alloc_14[%arg3, %arg4] : memref<718x1278xf32>
      }
    }
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        %3 = affine.load %alloc[%arg3, %arg4] : memref<718x1278xf32>
        %4 = arith.mulf %3, %cst_2 : f32
        affine.store %4, %alloc[%arg3, %arg4] : memref<718x1278xf32>
      }
    }
    %alloc_15 = memref.alloc() {alignment = 64 : i64} : memref<718x1278xf32>
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        %3 = affine.load %alloc[%arg3, %arg4] : memref<718x1278xf32>
        %4 = arith.addf %3, %cst_1 : f32
        affine.store %4, %alloc_15[%arg3, %arg4] : memref<718x1278xf32>
      }
    }
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        %3 = affine.load %alloc_14[%arg3, %arg4] : memref<718x1278xf32>
        %4 = arith.mulf %3, %cst_2 : f32
        affine.store %4, %alloc[%arg3, %arg4] : memref<718x1278xf32>
      }
    }
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        %3 = affine.load %alloc[%arg3, %arg4] : memref<718x1278xf32>
        %4 = arith.addf %3, %cst_0 : f32
        affine.store %4, %alloc[%arg3, %arg4] : memref<718x1278xf32>
      }
    }
    %alloc_16 = memref.alloc() {alignment = 64 : i64} : memref<718x1278xf32>
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        %3 = affine.load %alloc_15[%arg3, %arg4] : memref<718x1278xf32>
        %4 = affine.load %alloc[%arg3, %arg4] : memref<718x1278xf32>
        %5 = arith.mulf %3, %4 : f32
        affine.store %5, %alloc_16[%arg3, %arg4] : memref<718x1278xf32>
      }
    }
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        %3 = affine.load %alloc_7[%arg3, %arg4] : memref<718x1278xf32>
        %4 = affine.load %alloc_8[%arg3, %arg4] : memref<718x1278xf32>
        %5 = arith.addf %3, %4 : f32
        affine.store %5, %alloc[%arg3, %arg4] : memref<718x1278xf32>
      }
    }
    %alloc_17 = memref.alloc() {alignment = 64 : i64} : memref<718x1278xf32>
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        %3 = affine.load %alloc[%arg3, %arg4] : memref<718x1278xf32>
        %4 = arith.addf %3, %cst_1 : f32
        affine.store %4, %alloc_17[%arg3, %arg4] : memref<718x1278xf32>
      }
    }
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        %3 = affine.load %alloc_11[%arg3, %arg4] : memref<718x1278xf32>
        %4 = affine.load %alloc_13[%arg3, %arg4] : memref<718x1278xf32>
        %5 = arith.addf %3, %4 : f32
        affine.store %5, %alloc[%arg3, %arg4] : memref<718x1278xf32>
      }
    }
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        %3 = affine.load %alloc[%arg3, %arg4] : memref<718x1278xf32>
        %4 = arith.addf %3, %cst_0 : f32
        affine.store %4, %alloc[%arg3, %arg4] : memref<718x1278xf32>
      }
    }
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        %3 = affine.load %alloc_17[%arg3, %arg4] : memref<718x1278xf32>
        %4 = affine.load %alloc[%arg3, %arg4] : memref<718x1278xf32>
        %5 = arith.mulf %3, %4 : f32
        affine.store %5, %alloc[%arg3, %arg4] : memref<718x1278xf32>
      }
    }
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        %3 = affine.load %alloc_16[%arg3, %arg4] : memref<718x1278xf32>
        %4 = affine.load %alloc[%arg3, %arg4] : memref<718x1278xf32>
        %5 = arith.divf %3, %4 : f32
        affine.store %5, %arg2[%arg3, %arg4] : memref<718x1278xf32>
      }
    }
    %alloc_18 = memref.alloc() {alignment = 64 : i64} : memref<f32>
    affine.store %cst_3, %alloc_18[] : memref<f32>
    affine.for %arg3 = 0 to 718 {
      affine.for %arg4 = 0 to 1278 {
        %3 = affine.load %arg2[%arg3, %arg4] : memref<718x1278xf32>
        %4 = affine.load %alloc_18[] : memref<f32>
        %5 = arith.addf %3, %4 : f32
        affine.store %5, %alloc_18[] : memref<f32>
      }
    }
    %1 = memref.load %alloc_18[] : memref<f32>
    %2 = arith.divf %1, %cst : f32
    memref.dealloc %alloc : memref<718x1278xf32>
    memref.dealloc %alloc_4 : memref<718x1278xf32>
    memref.dealloc %alloc_5 : memref<718x1278xf32>
    memref.dealloc %alloc_6 : memref<718x1278xf32>
    memref.dealloc %alloc_7 : memref<718x1278xf32>
    memref.dealloc %alloc_8 : memref<718x1278xf32>
    memref.dealloc %alloc_9 : memref<720x1280xf32>
    memref.dealloc %alloc_10 : memref<718x1278xf32>
    memref.dealloc %alloc_11 : memref<718x1278xf32>
    memref.dealloc %alloc_12 : memref<718x1278xf32>
    memref.dealloc %alloc_13 : memref<718x1278xf32>
    memref.dealloc %alloc_14 : memref<718x1278xf32>
    memref.dealloc %alloc_15 : memref<718x1278xf32>
    memref.dealloc %alloc_16 : memref<718x1278xf32>
    memref.dealloc %alloc_17 : memref<718x1278xf32>
    memref.dealloc %alloc_18 : memref<f32>
    return %2 : f32
  }
}
