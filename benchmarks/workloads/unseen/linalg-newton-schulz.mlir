// Two Newton-Schulz iterations towards the orthogonal polar factor of a wide matrix, after scaling by its norm.
// Linalg on tensors, bufferized and lowered to affine loops.
module {
  func.func @newton_schulz(%arg0: memref<48x1200xf32> {llvm.noalias}, %arg1: memref<48x1200xf32> {llvm.noalias}) {
    %cst = arith.constant 5.000000e-01 : f32
    %cst_0 = arith.constant 1.500000e+00 : f32
    %cst_1 = arith.constant 1.000000e-07 : f32
    %cst_2 = arith.constant 0.000000e+00 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<48x1200xf32>
    affine.for %arg2 = 0 to 48 {
      affine.for %arg3 = 0 to 1200 {
        %3 = affine.load %arg0[%arg2, %arg3] : memref<48x1200xf32>
        %4 = arith.mulf %3, %3 : f32
        affine.store %4, %alloc[%arg2, %arg3] : memref<48x1200xf32>
      }
    }
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<f32>
    affine.store %cst_2, %alloc_3[] : memref<f32>
    affine.for %arg2 = 0 to 48 {
      affine.for %arg3 = 0 to 1200 {
        %3 = affine.load %alloc[%arg2, %arg3] : memref<48x1200xf32>
        %4 = affine.load %alloc_3[] : memref<f32>
        %5 = arith.addf %3, %4 : f32
        affine.store %5, %alloc_3[] : memref<f32>
      }
    }
    %0 = memref.load %alloc_3[] : memref<f32>
    %1 = math.sqrt %0 : f32
    %2 = arith.addf %1, %cst_1 : f32
    affine.for %arg2 = 0 to 48 {
      affine.for %arg3 = 0 to 1200 {
        %3 = affine.load %arg0[%arg2, %arg3] : memref<48x1200xf32>
        %4 = arith.divf %3, %2 : f32
        affine.store %4, %alloc[%arg2, %arg3] : memref<48x1200xf32>
      }
    }
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<48x1200xf32>
    affine.for %arg2 = 0 to 48 {
      affine.for %arg3 = 0 to 1200 {
        %3 = affine.load %alloc[%arg2, %arg3] : memref<48x1200xf32>
        %4 = arith.mulf %3, %cst_0 : f32
        affine.store %4, %alloc_4[%arg2, %arg3] : memref<48x1200xf32>
      }
    }
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<1200x48xf32>
    affine.for %arg2 = 0 to 1200 {
      affine.for %arg3 = 0 to 48 {
        %3 = affine.load %alloc[%arg3, %arg2] : memref<48x1200xf32>
        affine.store %3, %alloc_5[%arg2, %arg3] : memref<1200x48xf32>
      }
    }
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<48x48xf32>
    affine.for %arg2 = 0 to 48 {
      affine.for %arg3 = 0 to 48 {
        affine.store %cst_2, %alloc_6[%arg2, %arg3] : memref<48x48xf32>
      }
    }
    %alloc_7 = memref.alloc() {alignment = 64 : i64} : memref<48x48xf32>
    memref.copy %alloc_6, %alloc_7 : memref<48x48xf32> to memref<48x48xf32>
    affine.for %arg2 = 0 to 48 {
      affine.for %arg3 = 0 to 48 {
        affine.for %arg4 = 0 to 1200 {
          %3 = affine.load %alloc[%arg2, %arg4] : memref<48x1200xf32>
          %4 = affine.load %alloc_5[%arg4, %arg3] : memref<1200x48xf32>
          %5 = affine.load %alloc_7[%arg2, %arg3] : memref<48x48xf32>
          %6 = arith.mulf %3, %4 : f32
          %7 = arith.addf %5, %6 : f32
          affine.store %7, %alloc_7[%arg2, %arg3] : memref<48x48xf32>
        }
      }
    }
    %alloc_8 = memref.alloc() {alignment = 64 : i64} : memref<48x1200xf32>
    affine.for %arg2 = 0 to 48 {
      affine.for %arg3 = 0 to 1200 {
        affine.store %cst_2, %alloc_8[%arg2, %arg3] : memref<48x1200xf32>
      }
    }
    %alloc_9 = memref.alloc() {alignment = 64 : i64} : memref<48x1200xf32>
    memref.copy %alloc_8, %alloc_9 : memref<48x1200xf32> to memref<48x1200xf32>
    affine.for %arg2 = 0 to 48 {
      affine.for %arg3 = 0 to 1200 {
        affine.for %arg4 = 0 to 48 {
          %3 = affine.load %alloc_7[%arg2, %arg4] : memref<48x48xf32>
          %4 = affine.load %alloc[%arg4, %arg3] : memref<48x1200xf32>
          %5 = affine.load %alloc_9[%arg2, %arg3] : memref<48x1200xf32>
          %6 = arith.mulf %3, %4 : f32
          %7 = arith.addf %5, %6 : f32
          affine.store %7, %alloc_9[%arg2, %arg3] : memref<48x1200xf32>
        }
      }
    }
    affine.for %arg2 = 0 to 48 {
      affine.for %arg3 = 0 to 1200 {
        %3 = affine.load %alloc_9[%arg2, %arg3] : memref<48x1200xf32>
        %4 = arith.mulf %3, %cst : f32
        affine.store %4, %alloc[%arg2, %arg3] : memref<48x1200xf32>
      }
    }
    affine.for %arg2 = 0 to 48 {
      affine.for %arg3 = 0 to 1200 {
        %3 = affine.load %alloc_4[%arg2, %arg3] : memref<48x1200xf32>
        %4 = affine.load %alloc[%arg2, %arg3] : memref<48x1200xf32>
        %5 = arith.subf %3, %4 : f32
        affine.store %5, %alloc[%arg2, %arg3] : memref<48x1200xf32>
      }
    }
    %alloc_10 = memref.alloc() {alignment = 64 : i64} : memref<48x1200xf32>
    affine.for %arg2 = 0 to 48 {
      affine.for %arg3 = 0 to 1200 {
        %3 = affine.load %alloc[%arg2, %arg3] : memref<48x1200xf32>
        %4 = arith.mulf %3, %cst_0 : f32
        affine.store %4, %alloc_10[%arg2, %arg3] : memref<48x1200xf32>
      }
    }
    affine.for %arg2 = 0 to 1200 {
      affine.for %arg3 = 0 to 48 {
        %3 = affine.load %alloc[%arg3, %arg2] : memref<48x1200xf32>
        affine.store %3, %alloc_5[%arg2, %arg3] : memref<1200x48xf32>
      }
    }
    affine.for %arg2 = 0 to 48 {
      affine.for %arg3 = 0 to 48 {
        affine.for %arg4 = 0 to 1200 {
          %3 = affine.load %alloc[%arg2, %arg4] : memref<48x1200xf32>
          %4 = affine.load %alloc_5[%arg4, %arg3] : memref<1200x48xf32>
          %5 = affine.load %alloc_6[%arg2, %arg3] : memref<48x48xf32>
          %6 = arith.mulf %3, %4 : f32
          %7 = arith.addf %5, %6 : f32
          affine.store %7, %alloc_6[%arg2, %arg3] : memref<48x48xf32>
        }
      }
    }
    affine.for %arg2 = 0 to 48 {
      affine.for %arg3 = 0 to 1200 {
        affine.for %arg4 = 0 to 48 {
          %3 = affine.load %alloc_6[%arg2, %arg4] : memref<48x48xf32>
          %4 = affine.load %alloc[%arg4, %arg3] : memref<48x1200xf32>
          %5 = affine.load %alloc_8[%arg2, %arg3] : memref<48x1200xf32>
          %6 = arith.mulf %3, %4 : f32
          %7 = arith.addf %5, %6 : f32
          affine.store %7, %alloc_8[%arg2, %arg3] : memref<48x1200xf32>
        }
      }
    }
    affine.for %arg2 = 0 to 48 {
      affine.for %arg3 = 0 to 1200 {
        %3 = affine.load %alloc_8[%arg2, %arg3] : memref<48x1200xf32>
        %4 = arith.mulf %3, %cst : f32
        affine.store %4, %alloc[%arg2, %arg3] : memref<48x1200xf32>
      }
    }
    affine.for %arg2 = 0 to 48 {
      affine.for %arg3 = 0 to 1200 {
        %3 = affine.load %alloc_10[%arg2, %arg3] : memref<48x1200xf32>
        %4 = affine.load %alloc[%arg2, %arg3] : memref<48x1200xf32>
        %5 = arith.subf %3, %4 : f32
        affine.store %5, %arg1[%arg2, %arg3] : memref<48x1200xf32>
      }
    }
    memref.dealloc %alloc : memref<48x1200xf32>
    memref.dealloc %alloc_3 : memref<f32>
    memref.dealloc %alloc_4 : memref<48x1200xf32>
    memref.dealloc %alloc_5 : memref<1200x48xf32>
    memref.dealloc %alloc_6 : memref<48x48xf32>
    memref.dealloc %alloc_7 : memref<48x48xf32>
    memref.dealloc %alloc_8 : memref<48x1200xf32>
    memref.dealloc %alloc_9 : memref<48x1200xf32>
    memref.dealloc %alloc_10 : memref<48x1200xf32>
    return
  }
}
