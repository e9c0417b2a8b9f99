// Two Richardson-Lucy deconvolution iterations with a normalised 3x3 point spread function and zero padding.
// Linalg on tensors, bufferized and lowered to affine loops.
module {
  func.func @richardson_lucy(%arg0: memref<720x1280xf32> {llvm.noalias}, %arg1: memref<3x3xf32> {llvm.noalias}, %arg2: memref<720x1280xf32> {llvm.noalias}) {
    %cst = arith.constant 9.99999997E-7 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<f32>
    affine.store %cst_0, %alloc[] : memref<f32>
    affine.for %arg3 = 0 to 3 {
      affine.for %arg4 = 0 to 3 {
        %0 = affine.load %arg1[%arg3, %arg4] : memref<3x3xf32>
        %1 = affine.load %alloc[] : memref<f32>
        %2 = arith.addf %0, %1 : f32
        affine.store %2, %alloc[] : memref<f32>
      }
    }
    %alloc_1 = memref.alloc() {alignment = 64 : i64} : memref<3x3xf32>
    %alloc_2 = memref.alloc() {alignment = 64 : i64} : memref<3x3xf32>
    affine.for %arg3 = 0 to 3 {
      affine.for %arg4 = 0 to 3 {
        %0 = affine.load %arg1[%arg3, %arg4] : memref<3x3xf32>
        %1 = affine.load %alloc[] : memref<f32>
        %2 = arith.divf %0, %1 : f32
        affine.store %2, %alloc_2[%arg3, %arg4] : memref<3x3xf32>
      }
    }
    affine.for %arg3 = 0 to 3 {
      affine.for %arg4 = 0 to 3 {
        %0 = affine.load %alloc_2[-%arg3 + 2, -%arg4 + 2] : memref<3x3xf32>
        affine.store %0, %alloc_1[%arg3, %arg4] : memref<3x3xf32>
      }
    }
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<722x1282xf32>
    affine.for %arg3 = 0 to 722 {
      affine.for %arg4 = 0 to 1282 {
        affine.store %cst_0, %alloc_3[%arg3, %arg4] : memref<722x1282xf32>
      }
    }
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<722x1282xf32>
    memref.copy %alloc_3, %alloc_4 : memref<722x1282xf32> to memref<722x1282xf32>
    %subview = memref.subview %alloc_4[1, 1] [720, 1280] [1, 1] : memref<722x1282xf32> to memref<720x1280xf32, strided<[1282, 1], offset: 1283>>
    memref.copy %arg0, %subview : memref<720x1280xf32> to memref<720x1280xf32, strided<[1282, 1], offset: 1283>>
    %subview_5 = memref.subview %alloc_3[1, 1] [720, 1280] [1, 1] : memref<722x1282xf32> to memref<720x1280xf32, strided<[1282, 1], offset: 1283>>
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<720x1280xf32>
    %alloc_7 = memref.alloc() {alignment = 64 : i64} : memref<720x1280xf32>
    %alloc_8 = memref.alloc() {alignment = 64 : i64} : memref<720x1280xf32>
    affine.for %arg3 = 0 to 720 {
      affine.for %arg4 = 0 to 1280 {
        affine.store %cst_0, %alloc_8[%arg3, %arg4] : memref<720x1280xf32>
      }
    }
    %alloc_9 = memref.alloc() {alignment = 64 : i64} : memref<720x1280xf32>
    memref.copy %alloc_8, %alloc_9 : memref<720x1280xf32> to memref<720x1280xf32>
    affine.for %arg3 = 0 to 720 {
      affine.for %arg4 = 0 to 1280 {
        affine.for %arg5 = 0 to 3 {
          affine.for %arg6 = 0 to 3 {
            %0 = affine.load %alloc_4[%arg3 + %arg5, %arg4 + %arg6] : memref<722x1282xf32>
            %1 = affine.load %alloc_2[%arg5, %arg6] : memref<3x3xf32>
            %2 = affine.load %alloc_9[%arg3, %arg4] : memref<720x1280xf32>
            %3 = arith.mulf %0, %1 : f32
            %4 = arith.addf %2, %3 : f32
            affine.store %4, %alloc_9[%arg3, %arg4] : memref<720x1280xf32>
          }
        }
      }
    }
    affine.for %arg3 = 0 to 720 {
      affine.for %arg4 = 0 to 1280 {
        %0 = affine.load %alloc_9[%arg3, %arg4] : memref<720x1280xf32>
        %1 = arith.addf %0, %cst : f32
        affine.store %1, %alloc_7[%arg3, %arg4] : memref<720x1280xf32>
      }
    }
    affine.for %arg3 = 0 to 720 {
      affine.for %arg4 = 0 to 1280 {
        %0 = affine.load %arg0[%arg3, %arg4] : memref<720x1280xf32>
        %1 = affine.load %alloc_7[%arg3, %arg4] : memref<720x1280xf32>
        %2 = arith.divf %0, %1 : f32
        affine.store %2, %subview_5[%arg3, %arg4] : memref<720x1280xf32, strided<[1282, 1], offset: 1283>>
      }
    }
    %alloc_10 = memref.alloc() {alignment = 64 : i64} : memref<722x1282xf32>
    memref.copy %alloc_3, %alloc_10 : memref<722x1282xf32> to memref<722x1282xf32>
    %subview_11 = memref.subview %alloc_10[1, 1] [720, 1280] [1, 1] : memref<722x1282xf32> to memref<720x1280xf32, strided<[1282, 1], offset: 1283>>
    memref.copy %subview_5, %subview_11 : memref<720x1280xf32, strided<[1282, 1], offset: 1283>> to memref<720x1280xf32, strided<[1282, 1], offset: 1283>>
    %alloc_12 = memref.alloc() {alignment = 64 : i64} : memref<720x1280xf32>
    memref.copy %alloc_8, %alloc_12 : memref<720x1280xf32> to memref<720x1280xf32>
    affine.for %arg3 = 0 to 720 {
      affine.for %arg4 = 0 to 1280 {
        affine.for %arg5 = 0 to 3 {
          affine.for %arg6 = 0 to 3 {
            %0 = affine.load %alloc_10[%arg3 + %arg5, %arg4 + %arg6] : memref<722x1282xf32>
            %1 = affine.load %alloc_1[%arg5, %arg6] : memref<3x3xf32>
            %2 = affine.load %alloc_12[%arg3, %arg4] : memref<720x1280xf32>
            %3 = arith.mulf %0, %1 : f32
            %4 = arith.addf %2, %3 : f32
            affine.store %4, %alloc_12[%arg3, %arg4] : memref<720x1280xf32>
          }
        }
      }
    }
    affine.for %arg3 = 0 to 720 {
      affine.for %arg4 = 0 to 1280 {
        %0 = affine.load %arg0[%arg3, %arg4] : memref<720x1280xf32>
        %1 = affine.load %alloc_12[%arg3, %arg4] : memref<720x1280xf32>
        %2 = arith.mulf %0, %1 : f32
        affine.store %2, %alloc_6[%arg3, %arg4] : memref<720x1280xf32>
      }
    }
    %alloc_13 = memref.alloc() {alignment = 64 : i64} : memref<722x1282xf32>
    memref.copy %alloc_3, %alloc_13 : memref<722x1282xf32> to memref<722x1282xf32>
    %subview_14 = memref.subview %alloc_13[1, 1] [720, 1280] [1, 1] : memref<722x1282xf32> to memref<720x1280xf32, strided<[1282, 1], offset: 1283>>
    memref.copy %alloc_6, %subview_14 : memref<720x1280xf32> to memref<720x1280xf32, strided<[1282, 1], offset: 1283>>
    %alloc_15 = memref.alloc() {alignment = 64 : i64} : memref<720x1280xf32>
    memref.copy %alloc_8, %alloc_15 : memref<720x1280xf32> to memref<720x1280xf32>
    affine.for %arg3 = 0 to 720 {
      affine.for %arg4 = 0 to 1280 {
        affine.for %arg5 = 0 to 3 {
          affine.for %arg6 = 0 to 3 {
            %0 = affine.load %alloc_13[%arg3 + %arg5, %arg4 + %arg6] : memref<722x1282xf32>
            %1 = affine.load %alloc_2[%arg5, %arg6] : memref<3x3xf32>
            %2 = affine.load %alloc_15[%arg3, %arg4] : memref<720x1280xf32>
            %3 = arith.mulf %0, %1 : f32
            %4 = arith.addf %2, %3 : f32
            affine.store %4, %alloc_15[%arg3, %arg4] : memref<720x1280xf32>
          }
        }
      }
    }
    affine.for %arg3 = 0 to 720 {
      affine.for %arg4 = 0 to 1280 {
        %0 = affine.load %alloc_15[%arg3, %arg4] : memref<720x1280xf32>
        %1 = arith.addf %0, %cst : f32
        affine.store %1, %alloc_7[%arg3, %arg4] : memref<720x1280xf32>
      }
    }
    affine.for %arg3 = 0 to 720 {
      affine.for %arg4 = 0 to 1280 {
        %0 = affine.load %arg0[%arg3, %arg4] : memref<720x1280xf32>
        %1 = affine.load %alloc_7[%arg3, %arg4] : memref<720x1280xf32>
        %2 = arith.divf %0, %1 : f32
        affine.store %2, %subview_5[%arg3, %arg4] : memref<720x1280xf32, strided<[1282, 1], offset: 1283>>
      }
    }
    affine.for %arg3 = 0 to 720 {
      affine.for %arg4 = 0 to 1280 {
        affine.for %arg5 = 0 to 3 {
          affine.for %arg6 = 0 to 3 {
            %0 = affine.load %alloc_3[%arg3 + %arg5, %arg4 + %arg6] : memref<722x1282xf32>
            %1 = affine.load %alloc_1[%arg5, %arg6] : memref<3x3xf32>
            %2 = affine.load %alloc_8[%arg3, %arg4] : memref<720x1280xf32>
            %3 = arith.mulf %0, %1 : f32
            %4 = arith.addf %2, %3 : f32
            affine.store %4, %alloc_8[%arg3, %arg4] : memref<720x1280xf32>
          }
        }
      }
    }
    affine.for %arg3 = 0 to 720 {
      affine.for %arg4 = 0 to 1280 {
        %0 = affine.load %alloc_6[%arg3, %arg4] : memref<720x1280xf32>
        %1 = affine.load %alloc_8[%arg3, %arg4] : memref<720x1280xf32>
        %2 = arith.mulf %0, %1 : f32
        affine.store %2, %arg2[%arg3, %arg4] : memref<720x1280xf32>
      }
    }
    memref.dealloc %alloc : memref<f32>
    memref.dealloc %alloc_1 : memref<3x3xf32>
    memref.dealloc %alloc_2 : memref<3x3xf32>
    memref.dealloc %alloc_3 : memref<722x1282xf32>
    memref.dealloc %alloc_4 : memref<722x1282xf32>
    memref.dealloc %alloc_6 : memref<720x1280xf32>
    memref.dealloc %alloc_7 : memref<720x1280xf32>
    memref.dealloc %alloc_8 : memref<720x1280xf32>
    memref.dealloc %alloc_9 : memref<720x1280xf32>
    memref.dealloc %alloc_10 : memref<722x1282xf32>
    memref.dealloc %alloc_12 : memref<720x1280xf32>
    memref.dealloc %alloc_13 : memref<722x1282xf32>
    memref.dealloc %alloc_15 : memref<720x1280xf32>
    return
  }
}
