// A padded 3x3 convolution in NHWC layout with bias, ReLU and 2x2 max pooling.
module {
  func.func @conv_bias_relu(%arg0: memref<1x56x56x16xf32>, %arg1: memref<32x3x3x16xf32>, %arg2: memref<32xf32>) -> memref<1x28x28x32xf32> {
    %cst = arith.constant -3.40282347E+38 : f32
    %cst_0 = arith.constant 3.40282347E+38 : f32
    %cst_1 = arith.constant 0.000000e+00 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1x58x58x16xf32>
    affine.for %arg3 = 0 to 1 {
      affine.for %arg4 = 0 to 58 {
        affine.for %arg5 = 0 to 58 {
          affine.for %arg6 = 0 to 16 {
            affine.store %cst_1, %alloc[%arg3, %arg4, %arg5, %arg6] : memref<1x58x58x16xf32>
          }
        }
      }
    }
    %subview = memref.subview %alloc[0, 1, 1, 0] [1, 56, 56, 16] [1, 1, 1, 1] : memref<1x58x58x16xf32> to memref<1x56x56x16xf32, strided<[53824, 928, 16, 1], offset: 944>>
    memref.copy %arg0, %subview : memref<1x56x56x16xf32> to memref<1x56x56x16xf32, strided<[53824, 928, 16, 1], offset: 944>>
    %alloc_2 = memref.alloc() {alignment = 64 : i64} : memref<1x56x56x32xf32>
    affine.for %arg3 = 0 to 1 {
      affine.for %arg4 = 0 to 56 {
        affine.for %arg5 = 0 to 56 {
          affine.for %arg6 = 0 to 32 {
            %0 = affine.load %arg2[%arg6] : memref<32xf32>
            affine.store %0, %alloc_2[%arg3, %arg4, %arg5, %arg6] : memref<1x56x56x32xf32>
          }
        }
      }
    }
    affine.for %arg3 = 0 to 1 {
      affine.for %arg4 = 0 to 56 {
        affine.for %arg5 = 0 to 56 {
          affine.for %arg6 = 0 to 32 {
            affine.for %arg7 = 0 to 3 {
              affine.for %arg8 = 0 to 3 {
                affine.for %arg9 = 0 to 16 {
                  %0 = affine.load %alloc[%arg3, %arg4 + %arg7, %arg5 + %arg8, %arg9] : memref<1x58x58x16xf32>
                  %1 = affine.load %arg1[%arg6, %arg7, %arg8, %arg9] : memref<32x3x3x16xf32>
                  %2 = affine.load %alloc_2[%arg3, %arg4, %arg5, %arg6] : memref<1x56x56x32xf32>
                  %3 = arith.mulf %0, %1 : f32
                  %4 = arith.addf %2, %3 : f32
                  affine.store %4, %alloc_2[%arg3, %arg4, %arg5, %arg6] : memref<1x56x56x32xf32>
                }
              }
            }
          }
        }
      }
    }
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<1x56x56x32xf32>
    affine.for %arg3 = 0 to 1 {
      affine.for %arg4 = 0 to 56 {
        affine.for %arg5 = 0 to 56 {
          affine.for %arg6 = 0 to 32 {
            %0 = affine.load %alloc_2[%arg3, %arg4, %arg5, %arg6] : memref<1x56x56x32xf32>
            %1 = arith.minimumf %0, %cst_0 : f32
            %2 = arith.maximumf %1, %cst_1 : f32
            affine.store %2, %alloc_3[%arg3, %arg4, %arg5, %arg6] : memref<1x56x56x32xf32>
          }
        }
      }
    }
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<1x28x28x32xf32>
    affine.for %arg3 = 0 to 1 {
      affine.for %arg4 = 0 to 28 {
        affine.for %arg5 = 0 to 28 {
          affine.for %arg6 = 0 to 32 {
            affine.store %cst, %alloc_4[%arg3, %arg4, %arg5, %arg6] : memref<1x28x28x32xf32>
          }
        }
      }
    }
    affine.for %arg3 = 0 to 1 {
      affine.for %arg4 = 0 to 28 {
        affine.for %arg5 = 0 to 28 {
          affine.for %arg6 = 0 to 32 {
            affine.for %arg7 = 0 to 2 {
              affine.for %arg8 = 0 to 2 {
                %0 = affine.load %alloc_3[%arg3, %arg4 * 2 + %arg7, %arg5 * 2 + %arg8, %arg6] : memref<1x56x56x32xf32>
                %1 = affine.load %alloc_4[%arg3, %arg4, %arg5, %arg6] : memref<1x28x28x32xf32>
                %2 = arith.maximumf %1, %0 : f32
                affine.store %2, %alloc_4[%arg3, %arg4, %arg5, %arg6] : memref<1x28x28x32xf32>
              }
            }
          }
        }
      }
    }
    memref.dealloc %alloc : memref<1x58x58x16xf32>
    memref.dealloc %alloc_2 : memref<1x56x56x32xf32>
    memref.dealloc %alloc_3 : memref<1x56x56x32xf32>
    return %alloc_4 : memref<1x28x28x32xf32>
  }
}
