// One multiplicative update of both factors of a rank-8 non-negative matrix factorisation.
// Linalg on tensors, bufferized and lowered to affine loops.
module {
  func.func @nmf_update(%arg0: memref<1000x720xf32> {llvm.noalias}, %arg1: memref<1000x8xf32> {llvm.noalias}, %arg2: memref<8x720xf32> {llvm.noalias}, %arg3: memref<1000x8xf32> {llvm.noalias}, %arg4: memref<8x720xf32> {llvm.noalias}) {
    %cst = arith.constant 9.99999971E-10 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<8x1000xf32>
    affine.for %arg5 = 0 to 8 {
      affine.for %arg6 = 0 to 1000 {
        %0 = affine.load %arg1[%arg6, %arg5] : memref<1000x8xf32>
        affine.store %0, %alloc[%arg5, %arg6] : memref<8x1000xf32>
      }
    }
    %alloc_1 = memref.alloc() {alignment = 64 : i64} : memref<8x720xf32>
    affine.for %arg5 = 0 to 8 {
      affine.for %arg6 = 0 to 720 {
        affine.store %cst_0, %alloc_1[%arg5, %arg6] : memref<8x720xf32>
      }
    }
    %alloc_2 = memref.alloc() {alignment = 64 : i64} : memref<8x720xf32>
    memref.copy %alloc_1, %alloc_2 : memref<8x720xf32> to memref<8x720xf32>
    affine.for %arg5 = 0 to 8 {
      affine.for %arg6 = 0 to 720 {
        affine.for %arg7 = 0 to 1000 {
          %0 = affine.load %alloc[%arg5, %arg7] : memref<8x1000xf32>
          %1 = affine.load %arg0[%arg7, %arg6] : memref<1000x720xf32>
          %2 = affine.load %alloc_2[%arg5, %arg6] : memref<8x720xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc_2[%arg5, %arg6] : memref<8x720xf32>
        }
      }
    }
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<8x720xf32>
    affine.for %arg5 = 0 to 8 {
      affine.for %arg6 = 0 to 720 {
        %0 = affine.load %arg2[%arg5, %arg6] : memref<8x720xf32>
        %1 = affine.load %alloc_2[%arg5, %arg6] : memref<8x720xf32>
        %2 = arith.mulf %0, %1 : f32
        affine.store %2, %alloc_3[%arg5, %arg6] : memref<8x720xf32>
      }
    }
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<8x8xf32>
    affine.for %arg5 = 0 to 8 {
      affine.for %arg6 = 0 to 8 {
        affine.store %cst_0, %alloc_4[%arg5, %arg6] : memref<8x8xf32>
      }
    }
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<8x8xf32>
    memref.copy %alloc_4, %alloc_5 : memref<8x8xf32> to memref<8x8xf32>
    affine.for %arg5 = 0 to 8 {
      affine.for %arg6 = 0 to 8 {
        affine.for %arg7 = 0 to 1000 {
          %0 = affine.load %alloc[%arg5, %arg7] : memref<8x1000xf32>
          %1 = affine.load %arg1[%arg7, %arg6] : memref<1000x8xf32>
          %2 = affine.load %alloc_5[%arg5, %arg6] : memref<8x8xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc_5[%arg5, %arg6] : memref<8x8xf32>
        }
      }
    }
    affine.for %arg5 = 0 to 8 {
      affine.for %arg6 = 0 to 720 {
        affine.for %arg7 = 0 to 8 {
          %0 = affine.load %alloc_5[%arg5, %arg7] : memref<8x8xf32>
          %1 = affine.load %arg2[%arg7, %arg6] : memref<8x720xf32>
          %2 = affine.load %alloc_1[%arg5, %arg6] : memref<8x720xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc_1[%arg5, %arg6] : memref<8x720xf32>
        }
      }
    }
    affine.for %arg5 = 0 to 8 {
      affine.for %arg6 = 0 to 720 {
        %0 = affine.load %alloc_1[%arg5, %arg6] : memref<8x720xf32>
        %1 = arith.addf %0, %cst : f32
        affine.store %1, %alloc_1[%arg5, %arg6] : memref<8x720xf32>
      }
    }
    affine.for %arg5 = 0 to 8 {
      affine.for %arg6 = 0 to 720 {
        %0 = affine.load %alloc_3[%arg5, %arg6] : memref<8x720xf32>
        %1 = affine.load %alloc_1[%arg5, %arg6] : memref<8x720xf32>
        %2 = arith.divf %0, %1 : f32
        affine.store %2, %arg4[%arg5, %arg6] : memref<8x720xf32>
      }
    }
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<720x8xf32>
    affine.for %arg5 = 0 to 720 {
      affine.for %arg6 = 0 to 8 {
        %0 = affine.load %arg4[%arg6, %arg5] : memref<8x720xf32>
        affine.store %0, %alloc_6[%arg5, %arg6] : memref<720x8xf32>
      }
    }
    %alloc_7 = memref.alloc() {alignment = 64 : i64} : memref<1000x8xf32>
    affine.for %arg5 = 0 to 1000 {
      affine.for %arg6 = 0 to 8 {
        affine.store %cst_0, %alloc_7[%arg5, %arg6] : memref<1000x8xf32>
      }
    }
    %alloc_8 = memref.alloc() {alignment = 64 : i64} : memref<1000x8xf32>
    memref.copy %alloc_7, %alloc_8 : memref<1000x8xf32> to memref<1000x8xf32>
    affine.for %arg5 = 0 to 1000 {
      affine.for %arg6 = 0 to 8 {
        affine.for %arg7 = 0 to 720 {
          %0 = affine.load %arg0[%arg5, %arg7] : memref<1000x720xf32>
          %1 = affine.load %alloc_6[%arg7, %arg6] : memref<720x8xf32>
          %2 = affine.load %alloc_8[%arg5, %arg6] : memref<1000x8xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc_8[%arg5, %arg6] : memref<1000x8xf32>
        }
      }
    }
    %alloc_9 = memref.alloc() {alignment = 64 : i64} : memref<1000x8xf32>
    affine.for %arg5 = 0 to 1000 {
      affine.for %arg6 = 0 to 8 {
        %0 = affine.load %arg1[%arg5, %arg6] : memref<1000x8xf32>
        %1 = affine.load %alloc_8[%arg5, %arg6] : memref<1000x8xf32>
        %2 = arith.mulf %0, %1 : f32
        affine.store %2, %alloc_9[%arg5, %arg6] : memref<1000x8xf32>
      }
    }
    affine.for %arg5 = 0 to 8 {
      affine.for %arg6 = 0 to 8 {
        affine.for %arg7 = 0 to 720 {
          %0 = affine.load %arg4[%arg5, %arg7] : memref<8x720xf32>
          %1 = affine.load %alloc_6[%arg7, %arg6] : memref<720x8xf32>
          %2 = affine.load %alloc_4[%arg5, %arg6] : memref<8x8xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc_4[%arg5, %arg6] : memref<8x8xf32>
        }
      }
    }
    affine.for %arg5 = 0 to 1000 {
      affine.for %arg6 = 0 to 8 {
        affine.for %arg7 = 0 to 8 {
          %0 = affine.load %arg1[%arg5, %arg7] : memref<1000x8xf32>
          %1 = affine.load %alloc_4[%arg7, %arg6] : memref<8x8xf32>
          %2 = affine.load %alloc_7[%arg5, %arg6] : memref<1000x8xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc_7[%arg5, %arg6] : memref<1000x8xf32>
        }
      }
    }
    affine.for %arg5 = 0 to 1000 {
      affine.for %arg6 = 0 to 8 {
        %0 = affine.load %alloc_7[%arg5, %arg6] : memref<1000x8xf32>
        %1 = arith.addf %0, %cst : f32
        affine.store %1, %alloc_7[%arg5, %arg6] : memref<1000x8xf32>
      }
    }
    affine.for %arg5 = 0 to 1000 {
      affine.for %arg6 = 0 to 8 {
        %0 = affine.load %alloc_9[%arg5, %arg6] : memref<1000x8xf32>
        %1 = affine.load %alloc_7[%arg5, %arg6] : memref<1000x8xf32>
        %2 = arith.divf %0, %1 : f32
        affine.store %2, %arg3[%arg5, %arg6] : memref<1000x8xf32>
      }
    }
    memref.dealloc %alloc : memref<8x1000xf32>
    memref.dealloc %alloc_1 : memref<8x720xf32>
    memref.dealloc %alloc_2 : memref<8x720xf32>
    memref.dealloc %alloc_3 : memref<8x720xf32>
    memref.dealloc %alloc_4 : memref<8x8xf32>
    memref.dealloc %alloc_5 : memref<8x8xf32>
    memref.dealloc %alloc_6 : memref<720x8xf32>
    memref.dealloc %alloc_7 : memref<1000x8xf32>
    memref.dealloc %alloc_8 : memref<1000x8xf32>
    memref.dealloc %alloc_9 : memref<1000x8xf32>
    return
  }
}
