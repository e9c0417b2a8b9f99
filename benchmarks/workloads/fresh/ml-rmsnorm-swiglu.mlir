// A transformer feed-forward block with scaled weights: RMSNorm, SwiGLU and a residual.
module {
  func.func @rmsnorm_swiglu(%arg0: memref<48x256xf32> {llvm.noalias}, %arg1: memref<256xf32> {llvm.noalias}, %arg2: memref<384x256xf32> {llvm.noalias}, %arg3: memref<384x256xf32> {llvm.noalias}, %arg4: memref<256x384xf32> {llvm.noalias}, %arg5: memref<48x256xf32>) {
    %cst = arith.constant 1.000000e+00 : f32
    %cst_0 = arith.constant 7.812500e-03 : f32
    %cst_1 = arith.constant 9.99999997E-7 : f32
    %cst_2 = arith.constant 2.560000e+02 : f32
    %cst_3 = arith.constant 0.000000e+00 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<48x256xf32>
    affine.for %arg6 = 0 to 48 {
      affine.for %arg7 = 0 to 256 {
        %0 = affine.load %arg0[%arg6, %arg7] : memref<48x256xf32>
        %1 = arith.mulf %0, %0 : f32
        affine.store %1, %alloc[%arg6, %arg7] : memref<48x256xf32>
      }
    }
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<48xf32>
    affine.for %arg6 = 0 to 48 {
      affine.store %cst_3, %alloc_4[%arg6] : memref<48xf32>
    }
    affine.for %arg6 = 0 to 48 {
      affine.for %arg7 = 0 to 256 {
        %0 = affine.load %alloc[%arg6, %arg7] : memref<48x256xf32>
        %1 = affine.load %alloc_4[%arg6] : memref<48xf32>
        %2 = arith.addf %1, %0 : f32
        affine.store %2, %alloc_4[%arg6] : memref<48xf32>
      }
    }
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<48xf32>
    affine.for %arg6 = 0 to 48 {
      %0 = affine.load %alloc_4[%arg6] : memref<48xf32>
      %1 = arith.divf %0, %cst_2 : f32
      %2 = arith.addf %1, %cst_1 : f32
      %3 = math.rsqrt %2 : f32
      affine.store %3, %alloc_5[%arg6] : memref<48xf32>
    }
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<48x256xf32>
    affine.for %arg6 = 0 to 48 {
      affine.for %arg7 = 0 to 256 {
        %0 = affine.load %arg0[%arg6, %arg7] : memref<48x256xf32>
        %1 = affine.load %alloc_5[%arg6] : memref<48xf32>
        %2 = arith.mulf %0, %1 : f32
        affine.store %2, %alloc_6[%arg6, %arg7] : memref<48x256xf32>
      }
    }
    %alloc_7 = memref.alloc() {alignment = 64 : i64} : memref<48x256xf32>
    affine.for %arg6 = 0 to 48 {
      affine.for %arg7 = 0 to 256 {
        %0 = affine.load %alloc_6[%arg6, %arg7] : memref<48x256xf32>
        %1 = affine.load %arg1[%arg7] : memref<256xf32>
        %2 = arith.mulf %0, %1 : f32
        affine.store %2, %alloc_7[%arg6, %arg7] : memref<48x256xf32>
      }
    }
    %alloc_8 = memref.alloc() {alignment = 64 : i64} : memref<48x384xf32>
    affine.for %arg6 = 0 to 48 {
      affine.for %arg7 = 0 to 384 {
        affine.store %cst_3, %alloc_8[%arg6, %arg7] : memref<48x384xf32>
      }
    }
    affine.for %arg6 = 0 to 48 {
      affine.for %arg7 = 0 to 256 {
        affine.for %arg8 = 0 to 384 {
          %0 = affine.load %alloc_7[%arg6, %arg7] : memref<48x256xf32>
          %1 = affine.load %arg2[%arg8, %arg7] : memref<384x256xf32>
          %2 = affine.load %alloc_8[%arg6, %arg8] : memref<48x384xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc_8[%arg6, %arg8] : memref<48x384xf32>
        }
      }
    }
    %alloc_9 = memref.alloc() {alignment = 64 : i64} : memref<48x384xf32>
    affine.for %arg6 = 0 to 48 {
      affine.for %arg7 = 0 to 384 {
        %0 = affine.load %alloc_8[%arg6, %arg7] : memref<48x384xf32>
        %1 = arith.mulf %0, %cst_0 : f32
        affine.store %1, %alloc_9[%arg6, %arg7] : memref<48x384xf32>
      }
    }
    %alloc_10 = memref.alloc() {alignment = 64 : i64} : memref<48x384xf32>
    affine.for %arg6 = 0 to 48 {
      affine.for %arg7 = 0 to 384 {
        %0 = affine.load %alloc_9[%arg6, %arg7] : memref<48x384xf32>
        %1 = arith.negf %0 : f32
        %2 = math.exp %1 : f32
        %3 = arith.addf %2, %cst : f32
        %4 = arith.divf %cst, %3 : f32
        affine.store %4, %alloc_10[%arg6, %arg7] : memref<48x384xf32>
      }
    }
    %alloc_11 = memref.alloc() {alignment = 64 : i64} : memref<48x384xf32>
    affine.for %arg6 = 0 to 48 {
      affine.for %arg7 = 0 to 384 {
        %0 = affine.load %alloc_9[%arg6, %arg7] : memref<48x384xf32>
        %1 = affine.load %alloc_10[%arg6, %arg7] : memref<48x384xf32>
        %2 = arith.mulf %0, %1 : f32
        affine.store %2, %alloc_11[%arg6, %arg7] : memref<48x384xf32>
      }
    }
    %alloc_12 = memref.alloc() {alignment = 64 : i64} : memref<48x384xf32>
    affine.for %arg6 = 0 to 48 {
      affine.for %arg7 = 0 to 384 {
        affine.store %cst_3, %alloc_12[%arg6, %arg7] : memref<48x384xf32>
      }
    }
    affine.for %arg6 = 0 to 48 {
      affine.for %arg7 = 0 to 256 {
        affine.for %arg8 = 0 to 384 {
          %0 = affine.load %alloc_7[%arg6, %arg7] : memref<48x256xf32>
          %1 = affine.load %arg3[%arg8, %arg7] : memref<384x256xf32>
          %2 = affine.load %alloc_12[%arg6, %arg8] : memref<48x384xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc_12[%arg6, %arg8] : memref<48x384xf32>
        }
      }
    }
    %alloc_13 = memref.alloc() {alignment = 64 : i64} : memref<48x384xf32>
    affine.for %arg6 = 0 to 48 {
      affine.for %arg7 = 0 to 384 {
        %0 = affine.load %alloc_12[%arg6, %arg7] : memref<48x384xf32>
        %1 = arith.mulf %0, %cst_0 : f32
        affine.store %1, %alloc_13[%arg6, %arg7] : memref<48x384xf32>
      }
    }
    %alloc_14 = memref.alloc() {alignment = 64 : i64} : memref<48x384xf32>
    affine.for %arg6 = 0 to 48 {
      affine.for %arg7 = 0 to 384 {
        %0 = affine.load %alloc_11[%arg6, %arg7] : memref<48x384xf32>
        %1 = affine.load %alloc_13[%arg6, %arg7] : memref<48x384xf32>
        %2 = arith.mulf %0, %1 : f32
        affine.store %2, %alloc_14[%arg6, %arg7] : memref<48x384xf32>
      }
    }
    %alloc_15 = memref.alloc() {alignment = 64 : i64} : memref<48x256xf32>
    affine.for %arg6 = 0 to 48 {
      affine.for %arg7 = 0 to 256 {
        affine.store %cst_3, %alloc_15[%arg6, %arg7] : memref<48x256xf32>
      }
    }
    affine.for %arg6 = 0 to 48 {
      affine.for %arg7 = 0 to 384 {
        affine.for %arg8 = 0 to 256 {
          %0 = affine.load %alloc_14[%arg6, %arg7] : memref<48x384xf32>
          %1 = affine.load %arg4[%arg8, %arg7] : memref<256x384xf32>
          %2 = affine.load %alloc_15[%arg6, %arg8] : memref<48x256xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc_15[%arg6, %arg8] : memref<48x256xf32>
        }
      }
    }
    %alloc_16 = memref.alloc() {alignment = 64 : i64} : memref<48x256xf32>
    affine.for %arg6 = 0 to 48 {
      affine.for %arg7 = 0 to 256 {
        %0 = affine.load %alloc_15[%arg6, %arg7] : memref<48x256xf32>
        %1 = arith.mulf %0, %cst_0 : f32
        affine.store %1, %alloc_16[%arg6, %arg7] : memref<48x256xf32>
      }
    }
    affine.for %arg6 = 0 to 48 {
      affine.for %arg7 = 0 to 256 {
        %0 = affine.load %alloc_16[%arg6, %arg7] : memref<48x256xf32>
        %1 = affine.load %arg0[%arg6, %arg7] : memref<48x256xf32>
        %2 = arith.addf %0, %1 : f32
        affine.store %2, %arg5[%arg6, %arg7] : memref<48x256xf32>
      }
    }
    memref.dealloc %alloc : memref<48x256xf32>
    memref.dealloc %alloc_4 : memref<48xf32>
    memref.dealloc %alloc_5 : memref<48xf32>
    memref.dealloc %alloc_6 : memref<48x256xf32>
    memref.dealloc %alloc_7 : memref<48x256xf32>
    memref.dealloc %alloc_8 : memref<48x384xf32>
    memref.dealloc %alloc_9 : memref<48x384xf32>
    memref.dealloc %alloc_10 : memref<48x384xf32>
    memref.dealloc %alloc_11 : memref<48x384xf32>
    memref.dealloc %alloc_12 : memref<48x384xf32>
    memref.dealloc %alloc_13 : memref<48x384xf32>
    memref.dealloc %alloc_14 : memref<48x384xf32>
    memref.dealloc %alloc_15 : memref<48x256xf32>
    memref.dealloc %alloc_16 : memref<48x256xf32>
    return
  }
}
