// One Gray-Scott reaction-diffusion step written with slices, updating both species in place.
// Linalg on tensors, bufferized and lowered to affine loops.
module {
  func.func @gray_scott(%arg0: memref<902x902xf64> {llvm.noalias}, %arg1: memref<902x902xf64> {llvm.noalias}) {
    %cst = arith.constant 2.000000e-01 : f64
    %cst_0 = arith.constant 1.000000e-01 : f64
    %cst_1 = arith.constant 8.000000e-02 : f64
    %cst_2 = arith.constant 3.500000e-02 : f64
    %cst_3 = arith.constant 1.000000e+00 : f64
    %cst_4 = arith.constant 1.600000e-01 : f64
    %cst_5 = arith.constant 4.000000e+00 : f64
    %subview = memref.subview %arg0[1, 1] [900, 900] [1, 1] : memref<902x902xf64> to memref<900x900xf64, strided<[902, 1], offset: 903>>
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<900x900xf64>
    memref.copy %subview, %alloc : memref<900x900xf64, strided<[902, 1], offset: 903>> to memref<900x900xf64>
    %subview_6 = memref.subview %arg1[1, 1] [900, 900] [1, 1] : memref<902x902xf64> to memref<900x900xf64, strided<[902, 1], offset: 903>>
    %alloc_7 = memref.alloc() {alignment = 64 : i64} : memref<900x900xf64>
    memref.copy %subview_6, %alloc_7 : memref<900x900xf64, strided<[902, 1], offset: 903>> to memref<900x900xf64>
    %alloc_8 = memref.alloc() {alignment = 64 : i64} : memref<900x900xf64>
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc[%arg2, %arg3] : memref<900x900xf64>
        %1 = affine.load %alloc_7[%arg2, %arg3] : memref<900x900xf64>
        %2 = arith.mulf %0, %1 : f64
        affine.store %2, %alloc_8[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    %alloc_9 = memref.alloc() {alignment = 64 : i64} : memref<900x900xf64>
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_8[%arg2, %arg3] : memref<900x900xf64>
        %1 = affine.load %alloc_7[%arg2, %arg3] : memref<900x900xf64>
        %2 = arith.mulf %0, %1 : f64
        affine.store %2, %alloc_9[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    %subview_10 = memref.subview %arg0[0, 1] [900, 900] [1, 1] : memref<902x902xf64> to memref<900x900xf64, strided<[902, 1], offset: 1>>
    %subview_11 = memref.subview %arg0[2, 1] [900, 900] [1, 1] : memref<902x902xf64> to memref<900x900xf64, strided<[902, 1], offset: 1805>>
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %subview_10[%arg2, %arg3] : memref<900x900xf64, strided<[902, 1], offset: 1>>
        %1 = affine.load %subview_11[%arg2, %arg3] : memref<900x900xf64, strided<[902, 1], offset: 1805>>
        %2 = arith.addf %0, %1 : f64
        affine.store %2, %alloc_8[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    %subview_12 = memref.subview %arg0[1, 0] [900, 900] [1, 1] : memref<902x902xf64> to memref<900x900xf64, strided<[902, 1], offset: 902>>
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_8[%arg2, %arg3] : memref<900x900xf64>
        %1 = affine.load %subview_12[%arg2, %arg3] : memref<900x900xf64, strided<[902, 1], offset: 902>>
        %2 = arith.addf %0, %1 : f64
        affine.store %2, %alloc_8[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    %subview_13 = memref.subview %arg0[1, 2] [900, 900] [1, 1] : memref<902x902xf64> to memref<900x900xf64, strided<[902, 1], offset: 904>>
    %alloc_14 = memref.alloc() {alignment = 64 : i64} : memref<900x900xf64>
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_8[%arg2, %arg3] : memref<900x900xf64>
        %1 = affine.load %subview_13[%arg2, %arg3] : memref<900x900xf64, strided<[902, 1], offset: 904>>
        %2 = arith.addf %0, %1 : f64
        affine.store %2, %alloc_14[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc[%arg2, %arg3] : memref<900x900xf64>
        %1 = arith.mulf %0, %cst_5 : f64
        affine.store %1, %alloc_8[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_14[%arg2, %arg3] : memref<900x900xf64>
        %1 = affine.load %alloc_8[%arg2, %arg3] : memref<900x900xf64>
        %2 = arith.subf %0, %1 : f64
        affine.store %2, %alloc_8[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_8[%arg2, %arg3] : memref<900x900xf64>
        %1 = arith.mulf %0, %cst_4 : f64
        affine.store %1, %alloc_8[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    %alloc_15 = memref.alloc() {alignment = 64 : i64} : memref<900x900xf64>
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_8[%arg2, %arg3] : memref<900x900xf64>
        %1 = affine.load %alloc_9[%arg2, %arg3] : memref<900x900xf64>
        %2 = arith.subf %0, %1 : f64
        affine.store %2, %alloc_15[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc[%arg2, %arg3] : memref<900x900xf64>
        %1 = arith.subf %cst_3, %0 : f64
        affine.store %1, %alloc_8[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_8[%arg2, %arg3] : memref<900x900xf64>
        %1 = arith.mulf %0, %cst_2 : f64
        affine.store %1, %alloc_8[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    %alloc_16 = memref.alloc() {alignment = 64 : i64} : memref<900x900xf64>
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_15[%arg2, %arg3] : memref<900x900xf64>
        %1 = affine.load %alloc_8[%arg2, %arg3] : memref<900x900xf64>
        %2 = arith.addf %0, %1 : f64
        affine.store %2, %alloc_16[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    %subview_17 = memref.subview %arg1[0, 1] [900, 900] [1, 1] : memref<902x902xf64> to memref<900x900xf64, strided<[902, 1], offset: 1>>
    %subview_18 = memref.subview %arg1[2, 1] [900, 900] [1, 1] : memref<902x902xf64> to memref<900x900xf64, strided<[902, 1], offset: 1805>>
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %subview_17[%arg2, %arg3] : memref<900x900xf64, strided<[902, 1], offset: 1>>
        %1 = affine.load %subview_18[%arg2, %arg3] : memref<900x900xf64, strided<[902, 1], offset: 1805>>
        %2 = arith.addf %0, %1 : f64
        affine.store %2, %alloc_8[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    %subview_19 = memref.subview %arg1[1, 0] [900, 900] [1, 1] : memref<902x902xf64> to memref<900x900xf64, strided<[902, 1], offset: 902>>
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_8[%arg2, %arg3] : memref<900x900xf64>
        %1 = affine.load %subview_19[%arg2, %arg3] : memref<900x900xf64, strided<[902, 1], offset: 902>>
        %2 = arith.addf %0, %1 : f64
        affine.store %2, %alloc_8[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    %subview_20 = memref.subview %arg1[1, 2] [900, 900] [1, 1] : memref<902x902xf64> to memref<900x900xf64, strided<[902, 1], offset: 904>>
    %alloc_21 = memref.alloc() {alignment = 64 : i64} : memref<900x900xf64>
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_8[%arg2, %arg3] : memref<900x900xf64>
        %1 = affine.load %subview_20[%arg2, %arg3] : memref<900x900xf64, strided<[902, 1], offset: 904>>
        %2 = arith.addf %0, %1 : f64
        affine.store %2, %alloc_21[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_7[%arg2, %arg3] : memref<900x900xf64>
        %1 = arith.mulf %0, %cst_5 : f64
        affine.store %1, %alloc_8[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_21[%arg2, %arg3] : memref<900x900xf64>
        %1 = affine.load %alloc_8[%arg2, %arg3] : memref<900x900xf64>
        %2 = arith.subf %0, %1 : f64
        affine.store %2, %alloc_8[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_8[%arg2, %arg3] : memref<900x900xf64>
        %1 = arith.mulf %0, %cst_1 : f64
        affine.store %1, %alloc_8[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    %alloc_22 = memref.alloc() {alignment = 64 : i64} : memref<900x900xf64>
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_8[%arg2, %arg3] : memref<900x900xf64>
        %1 = affine.load %alloc_9[%arg2, %arg3] : memref<900x900xf64>
        %2 = arith.addf %0, %1 : f64
        affine.store %2, %alloc_22[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_7[%arg2, %arg3] : memref<900x900xf64>
        %1 = arith.mulf %0, %cst_0 : f64
        affine.store %1, %alloc_8[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    %alloc_23 = memref.alloc() {alignment = 64 : i64} : memref<900x900xf64>
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_22[%arg2, %arg3] : memref<900x900xf64>
        %1 = affine.load %alloc_8[%arg2, %arg3] : memref<900x900xf64>
        %2 = arith.subf %0, %1 : f64
        affine.store %2, %alloc_23[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_16[%arg2, %arg3] : memref<900x900xf64>
        %1 = arith.mulf %0, %cst : f64
        affine.store %1, %alloc_8[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc[%arg2, %arg3] : memref<900x900xf64>
        %1 = affine.load %alloc_8[%arg2, %arg3] : memref<900x900xf64>
        %2 = arith.addf %0, %1 : f64
        affine.store %2, %subview[%arg2, %arg3] : memref<900x900xf64, strided<[902, 1], offset: 903>>
      }
    }
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_23[%arg2, %arg3] : memref<900x900xf64>
        %1 = arith.mulf %0, %cst : f64
        affine.store %1, %alloc_8[%arg2, %arg3] : memref<900x900xf64>
      }
    }
    affine.for %arg2 = 0 to 900 {
      affine.for %arg3 = 0 to 900 {
        %0 = affine.load %alloc_7[%arg2, %arg3] : memref<900x900xf64>
        %1 = affine.load %alloc_8[%arg2, %arg3] : memref<900x900xf64>
        %2 = arith.addf %0, %1 : f64
        affine.store %2, %subview_6[%arg2, %arg3] : memref<900x900xf64, strided<[902, 1], offset: 903>>
      }
    }
    memref.dealloc %alloc : memref<900x900xf64>
    memref.dealloc %alloc_7 : memref<900x900xf64>
    memref.dealloc %alloc_8 : memref<900x900xf64>
    memref.dealloc %alloc_9 : memref<900x900xf64>
    memref.dealloc %alloc_14 : memref<900x900xf64>
    memref.dealloc %alloc_15 : memref<900x900xf64>
    memref.dealloc %alloc_16 : memref<900x900xf64>
    memref.dealloc %alloc_21 : memref<900x900xf64>
    memref.dealloc %alloc_22 : memref<900x900xf64>
    memref.dealloc %alloc_23 : memref<900x900xf64>
    return
  }
}
