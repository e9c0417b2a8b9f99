// A padded depthwise 3x3 convolution, a folded batch normalisation and ReLU6.
module {
  func.func @depthwise_conv(%arg0: memref<1x112x112x96xf32> {llvm.noalias}, %arg1: memref<3x3x96xf32> {llvm.noalias}, %arg2: memref<96xf32> {llvm.noalias}, %arg3: memref<96xf32> {llvm.noalias}, %arg4: memref<1x112x112x96xf32>) {
    %cst = arith.constant 6.000000e+00 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1x114x114x96xf32>
    affine.for %arg5 = 0 to 1 {
      affine.for %arg6 = 0 to 114 {
        affine.for %arg7 = 0 to 114 {
          affine.for %arg8 = 0 to 96 {
            affine.store %cst_0, %alloc[%arg5, %arg6, %arg7, %arg8] : memref<1x114x114x96xf32>
          }
        }
      }
    }
    %subview = memref.subview %alloc[0, 1, 1, 0] [1, 112, 112, 96] [1, 1, 1, 1] : memref<1x114x114x96xf32> to memref<1x112x112x96xf32, strided<[1247616, 10944, 96, 1], offset: 11040>>
    memref.copy %arg0, %subview : memref<1x112x112x96xf32> to memref<1x112x112x96xf32, strided<[1247616, 10944, 96, 1], offset: 11040>>
    %alloc_1 = memref.alloc() {alignment = 64 : i64} : memref<1x112x112x96xf32>
    affine.for %arg5 = 0 to 1 {
      affine.for %arg6 = 0 to 112 {
        affine.for %arg7 = 0 to 112 {
          affine.for %arg8 = 0 to 96 {
            affine.store %cst_0, %alloc_1[%arg5, %arg6, %arg7, %arg8] : memref<1x112x112x96xf32>
          }
        }
      }
    }
    affine.for %arg5 = 0 to 1 {
      affine.for %arg6 = 0 to 112 {
        affine.for %arg7 = 0 to 112 {
          affine.for %arg8 = 0 to 96 {
            affine.for %arg9 = 0 to 3 {
              affine.for %arg10 = 0 to 3 {
                %0 = affine.load %alloc[%arg5, %arg6 + %arg9, %arg7 + %arg10, %arg8] : memref<1x114x114x96xf32>
                %1 = affine.load %arg1[%arg9, %arg10, %arg8] : memref<3x3x96xf32>
                %2 = affine.load %alloc_1[%arg5, %arg6, %arg7, %arg8] : memref<1x112x112x96xf32>
                %3 = arith.mulf %0, %1 : f32
                %4 = arith.addf %2, %3 : f32
                affine.store %4, %alloc_1[%arg5, %arg6, %arg7, %arg8] : memref<1x112x112x96xf32>
              }
            }
          }
        }
      }
    }
    %alloc_2 = memref.alloc() {alignment = 64 : i64} : memref<1x112x112x96xf32>
    affine.for %arg5 = 0 to 1 {
      affine.for %arg6 = 0 to 112 {
        affine.for %arg7 = 0 to 112 {
          affine.for %arg8 = 0 to 96 {
            %0 = affine.load %alloc_1[%arg5, %arg6, %arg7, %arg8] : memref<1x112x112x96xf32>
            %1 = affine.load %arg2[%arg8] : memref<96xf32>
            %2 = arith.mulf %0, %1 : f32
            affine.store %2, %alloc_2[%arg5, %arg6, %arg7, %arg8] : memref<1x112x112x96xf32>
          }
        }
      }
    }
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<1x112x112x96xf32>
    affine.for %arg5 = 0 to 1 {
      affine.for %arg6 = 0 to 112 {
        affine.for %arg7 = 0 to 112 {
          affine.for %arg8 = 0 to 96 {
            %0 = affine.load %alloc_2[%arg5, %arg6, %arg7, %arg8] : memref<1x112x112x96xf32>
            %1 = affine.load %arg3[%arg8] : memref<96xf32>
            %2 = arith.addf %0, %1 : f32
            affine.store %2, %alloc_3[%arg5, %arg6, %arg7, %arg8] : memref<1x112x112x96xf32>
          }
        }
      }
    }
    affine.for %arg5 = 0 to 1 {
      affine.for %arg6 = 0 to 112 {
        affine.for %arg7 = 0 to 112 {
          affine.for %arg8 = 0 to 96 {
            %0 = affine.load %alloc_3[%arg5, %arg6, %arg7, %arg8] : memref<1x112x112x96xf32>
            %1 = arith.maximumf %0, %cst_0 : f32
            %2 = arith.minimumf %1, %cst : f32
            affine.store %2, %arg4[%arg5, %arg6, %arg7, %arg8] : memref<1x112x112x96xf32>
          }
        }
      }
    }
    memref.dealloc %alloc : memref<1x114x114x96xf32>
    memref.dealloc %alloc_1 : memref<1x112x112x96xf32>
    memref.dealloc %alloc_2 : memref<1x112x112x96xf32>
    memref.dealloc %alloc_3 : memref<1x112x112x96xf32>
    return
  }
}
