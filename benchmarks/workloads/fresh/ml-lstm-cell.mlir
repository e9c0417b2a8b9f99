// One LSTM step with scaled weights: two products, four gates, the new hidden and cell states.
module {
  func.func @lstm_cell(%arg0: memref<64x96xf32>, %arg1: memref<64x160xf32>, %arg2: memref<64x160xf32>, %arg3: memref<96x640xf32>, %arg4: memref<160x640xf32>, %arg5: memref<640xf32>) -> (memref<64x160xf32>, memref<64x160xf32>) {
    %cst = arith.constant 1.000000e+00 : f32
    %cst_0 = arith.constant 3.906250e-03 : f32
    %cst_1 = arith.constant 0.000000e+00 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<64x640xf32>
    affine.for %arg6 = 0 to 64 {
      affine.for %arg7 = 0 to 640 {
        affine.store %cst_1, %alloc[%arg6, %arg7] : memref<64x640xf32>
      }
    }
    affine.for %arg6 = 0 to 64 {
      affine.for %arg7 = 0 to 640 {
        affine.for %arg8 = 0 to 96 {
          %0 = affine.load %arg0[%arg6, %arg8] : memref<64x96xf32>
          %1 = affine.load %arg3[%arg8, %arg7] : memref<96x640xf32>
          %2 = affine.load %alloc[%arg6, %arg7] : memref<64x640xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc[%arg6, %arg7] : memref<64x640xf32>
        }
      }
    }
    %alloc_2 = memref.alloc() {alignment = 64 : i64} : memref<64x640xf32>
    affine.for %arg6 = 0 to 64 {
      affine.for %arg7 = 0 to 640 {
        affine.store %cst_1, %alloc_2[%arg6, %arg7] : memref<64x640xf32>
      }
    }
    affine.for %arg6 = 0 to 64 {
      affine.for %arg7 = 0 to 640 {
        affine.for %arg8 = 0 to 160 {
          %0 = affine.load %arg1[%arg6, %arg8] : memref<64x160xf32>
          %1 = affine.load %arg4[%arg8, %arg7] : memref<160x640xf32>
          %2 = affine.load %alloc_2[%arg6, %arg7] : memref<64x640xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc_2[%arg6, %arg7] : memref<64x640xf32>
        }
      }
    }
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<64x640xf32>
    affine.for %arg6 = 0 to 64 {
      affine.for %arg7 = 0 to 640 {
        %0 = affine.load %alloc[%arg6, %arg7] : memref<64x640xf32>
        %1 = affine.load %alloc_2[%arg6, %arg7] : memref<64x640xf32>
        %2 = arith.addf %0, %1 : f32
        affine.store %2, %alloc_3[%arg6, %arg7] : memref<64x640xf32>
      }
    }
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<64x640xf32>
    affine.for %arg6 = 0 to 64 {
      affine.for %arg7 = 0 to 640 {
        %0 = affine.load %alloc_3[%arg6, %arg7] : memref<64x640xf32>
        %1 = arith.mulf %0, %cst_0 : f32
        affine.store %1, %alloc_4[%arg6, %arg7] : memref<64x640xf32>
      }
    }
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<64x640xf32>
    affine.for %arg6 = 0 to 64 {
      affine.for %arg7 = 0 to 640 {
        %0 = affine.load %alloc_4[%arg6, %arg7] : memref<64x640xf32>
        %1 = affine.load %arg5[%arg7] : memref<640xf32>
        %2 = arith.addf %0, %1 : f32
        affine.store %2, %alloc_5[%arg6, %arg7] : memref<64x640xf32>
      }
    }
    %subview = memref.subview %alloc_5[0, 0] [64, 160] [1, 1] : memref<64x640xf32> to memref<64x160xf32, strided<[640, 1]>>
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<64x160xf32>
    affine.for %arg6 = 0 to 64 {
      affine.for %arg7 = 0 to 160 {
        %0 = affine.load %subview[%arg6, %arg7] : memref<64x160xf32, strided<[640, 1]>>
        %1 = arith.negf %0 : f32
        %2 = math.exp %1 : f32
        %3 = arith.addf %2, %cst : f32
        %4 = arith.divf %cst, %3 : f32
        affine.store %4, %alloc_6[%arg6, %arg7] : memref<64x160xf32>
      }
    }
    %subview_7 = memref.subview %alloc_5[0, 160] [64, 160] [1, 1] : memref<64x640xf32> to memref<64x160xf32, strided<[640, 1], offset: 160>>
    %alloc_8 = memref.alloc() {alignment = 64 : i64} : memref<64x160xf32>
    affine.for %arg6 = 0 to 64 {
      affine.for %arg7 = 0 to 160 {
        %0 = affine.load %subview_7[%arg6, %arg7] : memref<64x160xf32, strided<[640, 1], offset: 160>>
        %1 = arith.negf %0 : f32
        %2 = math.exp %1 : f32
        %3 = arith.addf %2, %cst : f32
        %4 = arith.divf %cst, %3 : f32
        affine.store %4, %alloc_8[%arg6, %arg7] : memref<64x160xf32>
      }
    }
    %subview_9 = memref.subview %alloc_5[0, 320] [64, 160] [1, 1] : memref<64x640xf32> to memref<64x160xf32, strided<[640, 1], offset: 320>>
    %alloc_10 = memref.alloc() {alignment = 64 : i64} : memref<64x160xf32>
    affine.for %arg6 = 0 to 64 {
      affine.for %arg7 = 0 to 160 {
        %0 = affine.load %subview_9[%arg6, %arg7] : memref<64x160xf32, strided<[640, 1], offset: 320>>
        %1 = math.tanh %0 : f32
        affine.store %1, %alloc_10[%arg6, %arg7] : memref<64x160xf32>
      }
    }
    %subview_11 = memref.subview %alloc_5[0, 480] [64, 160] [1, 1] : memref<64x640xf32> to memref<64x160xf32, strided<[640, 1], offset: 480>>
    %alloc_12 = memref.alloc() {alignment = 64 : i64} : memref<64x160xf32>
    affine.for %arg6 = 0 to 64 {
      affine.for %arg7 = 0 to 160 {
        %0 = affine.load %subview_11[%arg6, %arg7] : memref<64x160xf32, strided<[640, 1], offset: 480>>
        %1 = arith.negf %0 : f32
        %2 = math.exp %1 : f32
        %3 = arith.addf %2, %cst : f32
        %4 = arith.divf %cst, %3 : f32
        affine.store %4, %alloc_12[%arg6, %arg7] : memref<64x160xf32>
      }
    }
    %alloc_13 = memref.alloc() {alignment = 64 : i64} : memref<64x160xf32>
    affine.for %arg6 = 0 to 64 {
      affine.for %arg7 = 0 to 160 {
        %0 = affine.load %alloc_8[%arg6, %arg7] : memref<64x160xf32>
        %1 = affine.load %arg2[%arg6, %arg7] : memref<64x160xf32>
        %2 = arith.mulf %0, %1 : f32
        affine.store %2, %alloc_13[%arg6, %arg7] : memref<64x160xf32>
      }
    }
    %alloc_14 = memref.alloc() {alignment = 64 : i64} : memref<64x160xf32>
    affine.for %arg6 = 0 to 64 {
      affine.for %arg7 = 0 to 160 {
        %0 = affine.load %alloc_6[%arg6, %arg7] : memref<64x160xf32>
        %1 = affine.load %alloc_10[%arg6, %arg7] : memref<64x160xf32>
        %2 = arith.mulf %0, %1 : f32
        affine.store %2, %alloc_14[%arg6, %arg7] : memref<64x160xf32>
      }
    }
    %alloc_15 = memref.alloc() {alignment = 64 : i64} : memref<64x160xf32>
    affine.for %arg6 = 0 to 64 {
      affine.for %arg7 = 0 to 160 {
        %0 = affine.load %alloc_13[%arg6, %arg7] : memref<64x160xf32>
        %1 = affine.load %alloc_14[%arg6, %arg7] : memref<64x160xf32>
        %2 = arith.addf %0, %1 : f32
        affine.store %2, %alloc_15[%arg6, %arg7] : memref<64x160xf32>
      }
    }
    %alloc_16 = memref.alloc() {alignment = 64 : i64} : memref<64x160xf32>
    affine.for %arg6 = 0 to 64 {
      affine.for %arg7 = 0 to 160 {
        %0 = affine.load %alloc_15[%arg6, %arg7] : memref<64x160xf32>
        %1 = math.tanh %0 : f32
        affine.store %1, %alloc_16[%arg6, %arg7] : memref<64x160xf32>
      }
    }
    %alloc_17 = memref.alloc() {alignment = 64 : i64} : memref<64x160xf32>
    affine.for %arg6 = 0 to 64 {
      affine.for %arg7 = 0 to 160 {
        %0 = affine.load %alloc_12[%arg6, %arg7] : memref<64x160xf32>
        %1 = affine.load %alloc_16[%arg6, %arg7] : memref<64x160xf32>
        %2 = arith.mulf %0, %1 : f32
        affine.store %2, %alloc_17[%arg6, %arg7] : memref<64x160xf32>
      }
    }
    memref.dealloc %alloc : memref<64x640xf32>
    memref.dealloc %alloc_2 : memref<64x640xf32>
    memref.dealloc %alloc_3 : memref<64x640xf32>
    memref.dealloc %alloc_4 : memref<64x640xf32>
    memref.dealloc %alloc_5 : memref<64x640xf32>
    memref.dealloc %alloc_6 : memref<64x160xf32>
    memref.dealloc %alloc_8 : memref<64x160xf32>
    memref.dealloc %alloc_10 : memref<64x160xf32>
    memref.dealloc %alloc_12 : memref<64x160xf32>
    memref.dealloc %alloc_13 : memref<64x160xf32>
    memref.dealloc %alloc_14 : memref<64x160xf32>
    memref.dealloc %alloc_16 : memref<64x160xf32>
    return %alloc_17, %alloc_15 : memref<64x160xf32>, memref<64x160xf32>
  }
}
