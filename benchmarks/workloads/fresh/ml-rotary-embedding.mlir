// Rotary position embedding of queries and keys in the rotate-half form; the queries are also scaled.
// Linalg on tensors, bufferized and lowered to affine loops.
module {
  func.func @rotary_embedding(%arg0: memref<16x768x128xf32> {llvm.noalias}, %arg1: memref<4x768x128xf32> {llvm.noalias}, %arg2: memref<768x128xf32> {llvm.noalias}, %arg3: memref<768x128xf32> {llvm.noalias}, %arg4: memref<16x768x128xf32> {llvm.noalias}, %arg5: memref<4x768x128xf32> {llvm.noalias}) {
    %cst = arith.constant 0.0883883461 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<16x768x128xf32>
    %subview = memref.subview %arg0[0, 0, 64] [16, 768, 64] [1, 1, 1] : memref<16x768x128xf32> to memref<16x768x64xf32, strided<[98304, 128, 1], offset: 64>>
    %subview_0 = memref.subview %alloc[0, 0, 0] [16, 768, 64] [1, 1, 1] : memref<16x768x128xf32> to memref<16x768x64xf32, strided<[98304, 128, 1]>>
    affine.for %arg6 = 0 to 16 {
      affine.for %arg7 = 0 to 768 {
        affine.for %arg8 = 0 to 64 {
          %0 = affine.load %subview[%arg6, %arg7, %arg8] : memref<16x768x64xf32, strided<[98304, 128, 1], offset: 64>>
          %1 = arith.negf %0 : f32
          affine.store %1, %subview_0[%arg6, %arg7, %arg8] : memref<16x768x64xf32, strided<[98304, 128, 1]>>
        }
      }
    }
    %subview_1 = memref.subview %arg0[0, 0, 0] [16, 768, 64] [1, 1, 1] : memref<16x768x128xf32> to memref<16x768x64xf32, strided<[98304, 128, 1]>>
    %subview_2 = memref.subview %alloc[0, 0, 64] [16, 768, 64] [1, 1, 1] : memref<16x768x128xf32> to memref<16x768x64xf32, strided<[98304, 128, 1], offset: 64>>
    memref.copy %subview_1, %subview_2 : memref<16x768x64xf32, strided<[98304, 128, 1]>> to memref<16x768x64xf32, strided<[98304, 128, 1], offset: 64>>
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<16x768x128xf32>
    affine.for %arg6 = 0 to 16 {
      affine.for %arg7 = 0 to 768 {
        affine.for %arg8 = 0 to 128 {
          %0 = affine.load %arg0[%arg6, %arg7, %arg8] : memref<16x768x128xf32>
          %1 = affine.load %arg2[%arg7, %arg8] : memref<768x128xf32>
          %2 = arith.mulf %0, %1 : f32
          affine.store %2, %alloc_3[%arg6, %arg7, %arg8] : memref<16x768x128xf32>
        }
      }
    }
    affine.for %arg6 = 0 to 16 {
      affine.for %arg7 = 0 to 768 {
        affine.for %arg8 = 0 to 128 {
          %0 = affine.load %alloc[%arg6, %arg7, %arg8] : memref<16x768x128xf32>
          %1 = affine.load %arg3[%arg7, %arg8] : memref<768x128xf32>
          %2 = arith.mulf %0, %1 : f32
          affine.store %2, %alloc[%arg6, %arg7, %arg8] : memref<16x768x128xf32>
        }
      }
    }
    affine.for %arg6 = 0 to 16 {
      affine.for %arg7 = 0 to 768 {
        affine.for %arg8 = 0 to 128 {
          %0 = affine.load %alloc_3[%arg6, %arg7, %arg8] : memref<16x768x128xf32>
          %1 = affine.load %alloc[%arg6, %arg7, %arg8] : memref<16x768x128xf32>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %alloc[%arg6, %arg7, %arg8] : memref<16x768x128xf32>
        }
      }
    }
    affine.for %arg6 = 0 to 16 {
      affine.for %arg7 = 0 to 768 {
        affine.for %arg8 = 0 to 128 {
          %0 = affine.load %alloc[%arg6, %arg7, %arg8] : memref<16x768x128xf32>
          %1 = arith.mulf %0, %cst : f32
          affine.store %1, %arg4[%arg6, %arg7, %arg8] : memref<16x768x128xf32>
        }
      }
    }
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<4x768x128xf32>
    %subview_5 = memref.subview %arg1[0, 0, 64] [4, 768, 64] [1, 1, 1] : memref<4x768x128xf32> to memref<4x768x64xf32, strided<[98304, 128, 1], offset: 64>>
    %subview_6 = memref.subview %alloc_4[0, 0, 0] [4, 768, 64] [1, 1, 1] : memref<4x768x128xf32> to memref<4x768x64xf32, strided<[98304, 128, 1]>>
    affine.for %arg6 = 0 to 4 {
      affine.for %arg7 = 0 to 768 {
        affine.for %arg8 = 0 to 64 {
          %0 = affine.load %subview_5[%arg6, %arg7, %arg8] : memref<4x768x64xf32, strided<[98304, 128, 1], offset: 64>>
          %1 = arith.negf %0 : f32
          affine.store %1, %subview_6[%arg6, %arg7, %arg8] : memref<4x768x64xf32, strided<[98304, 128, 1]>>
        }
      }
    }
    %subview_7 = memref.subview %arg1[0, 0, 0] [4, 768, 64] [1, 1, 1] : memref<4x768x128xf32> to memref<4x768x64xf32, strided<[98304, 128, 1]>>
    %subview_8 = memref.subview %alloc_4[0, 0, 64] [4, 768, 64] [1, 1, 1] : memref<4x768x128xf32> to memref<4x768x64xf32, strided<[98304, 128, 1], offset: 64>>
    memref.copy %subview_7, %subview_8 : memref<4x768x64xf32, strided<[98304, 128, 1]>> to memref<4x768x64xf32, strided<[98304, 128, 1], offset: 64>>
    %alloc_9 = memref.alloc() {alignment = 64 : i64} : memref<4x768x128xf32>
    affine.for %arg6 = 0 to 4 {
      affine.for %arg7 = 0 to 768 {
        affine.for %arg8 = 0 to 128 {
          %0 = affine.load %arg1[%arg6, %arg7, %arg8] : memref<4x768x128xf32>
          %1 = affine.load %arg2[%arg7, %arg8] : memref<768x128xf32>
          %2 = arith.mulf %0, %1 : f32
          affine.store %2, %alloc_9[%arg6, %arg7, %arg8] : memref<4x768x128xf32>
        }
      }
    }
    affine.for %arg6 = 0 to 4 {
      affine.for %arg7 = 0 to 768 {
        affine.for %arg8 = 0 to 128 {
          %0 = affine.load %alloc_4[%arg6, %arg7, %arg8] : memref<4x768x128xf32>
          %1 = affine.load %arg3[%arg7, %arg8] : memref<768x128xf32>
          %2 = arith.mulf %0, %1 : f32
          affine.store %2, %alloc_4[%arg6, %arg7, %arg8] : memref<4x768x128xf32>
        }
      }
    }
    affine.for %arg6 = 0 to 4 {
      affine.for %arg7 = 0 to 768 {
        affine.for %arg8 = 0 to 128 {
          %0 = affine.load %alloc_9[%arg6, %arg7, %arg8] : memref<4x768x128xf32>
          %1 = affine.load %alloc_4[%arg6, %arg7, %arg8] : memref<4x768x128xf32>
          %2 = arith.addf %0, %1 : f32
          affine.store %2, %arg5[%arg6, %arg7, %arg8] : memref<4x768x128xf32>
        }
      }
    }
    memref.dealloc %alloc : memref<16x768x128xf32>
    memref.dealloc %alloc_3 : memref<16x768x128xf32>
    memref.dealloc %alloc_4 : memref<4x768x128xf32>
    memref.dealloc %alloc_9 : memref<4x768x128xf32>
    return
  }
}
