// One Cahn-Hilliard step written with slices: the chemical potential and its Laplacian, in place; returns the bulk energy.
// Linalg on tensors, bufferized and lowered to affine loops.
module {
  func.func @cahn_hilliard(%arg0: memref<1004x1004xf64> {llvm.noalias}) -> f64 {
    %cst = arith.constant 2.500000e-01 : f64
    %cst_0 = arith.constant 0.000000e+00 : f64
    %cst_1 = arith.constant 1.000000e+00 : f64
    %cst_2 = arith.constant 1.000000e-02 : f64
    %cst_3 = arith.constant 5.000000e-01 : f64
    %cst_4 = arith.constant 4.000000e+00 : f64
    %subview = memref.subview %arg0[1, 1] [1002, 1002] [1, 1] : memref<1004x1004xf64> to memref<1002x1002xf64, strided<[1004, 1], offset: 1005>>
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1002x1002xf64>
    affine.for %arg1 = 0 to 1002 {
      affine.for %arg2 = 0 to 1002 {
        %2 = affine.load %subview[%arg1, %arg2] : memref<1002x1002xf64, strided<[1004, 1], offset: 1005>>
        %3 = arith.mulf %2, %2 : f64
        affine.store %3, %alloc[%arg1, %arg2] : memref<1002x1002xf64>
      }
    }
    affine.for %arg1 = 0 to 1002 {
      affine.for %arg2 = 0 to 1002 {
        %2 = affine.load %alloc[%arg1, %arg2] : memref<1002x1002xf64>
        %3 = affine.load %subview[%arg1, %arg2] : memref<1002x1002xf64, strided<[1004, 1], offset: 1005>>
        %4 = arith.mulf %2, %3 : f64
        affine.store %4, %alloc[%arg1, %arg2] : memref<1002x1002xf64>
      }
    }
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<1002x1002xf64>
    affine.for %arg1 = 0 to 1002 {
      affine.for %arg2 = 0 to 1002 {
        %2 = affine.load %alloc[%arg1, %arg2] : memref<1002x1002xf64>
        %3 = affine.load %subview[%arg1, %arg2] : memref<1002x1002xf64, strided<[1004, 1], offset: 1005>>
        %4 = arith.subf %2, %3 : f64
        affine.store %4, %alloc_5[%arg1, %arg2] : memref<1002x1002xf64>
      }
    }
    %subview_6 = memref.subview %arg0[0, 1] [1002, 1002] [1, 1] : memref<1004x1004xf64> to memref<1002x1002xf64, strided<[1004, 1], offset: 1>>
    %subview_7 = memref.subview %arg0[2, 1] [1002, 1002] [1, 1] : memref<1004x1004xf64> to memref<1002x1002xf64, strided<[1004, 1], offset: 2009>>
    affine.for %arg1 = 0 to 1002 {
      affine.for %arg2 = 0 to 1002 {
        %2 = affine.load %subview_6[%arg1, %arg2] : memref<1002x1002xf64, strided<[1004, 1], offset: 1>>
        %3 = affine.load %subview_7[%arg1, %arg2] : memref<1002x1002xf64, strided<[1004, 1], offset: 2009>>
        %4 = arith.addf %2, %3 : f64
        affine.store %4, %alloc[%arg1, %arg2] : memref<1002x1002xf64>
      }
    }
    %subview_8 = memref.subview %arg0[1, 0] [1002, 1002] [1, 1] : memref<1004x1004xf64> to memref<1002x1002xf64, strided<[1004, 1], offset: 1004>>
    affine.for %arg1 = 0 to 1002 {
      affine.for %arg2 = 0 to 1002 {
        %2 = affine.load %alloc[%arg1, %arg2] : memref<1002x1002xf64>
        %3 = affine.load %subview_8[%arg1, %arg2] : memref<1002x1002xf64, strided<[1004, 1], offset: 1004>>
        %4 = arith.addf %2, %3 : f64
        affine.store %4, %alloc[%arg1, %arg2] : memref<1002x1002xf64>
      }
    }
    %subview_9 = memref.subview %arg0[1, 2] [1002, 1002] [1, 1] : memref<1004x1004xf64> to memref<1002x1002xf64, strided<[1004, 1], offset: 1006>>
    %alloc_10 = memref.alloc() {alignment = 64 : i64} : memref<1002x1002xf64>
    affine.for %arg1 = 0 to 1002 {
      affine.for %arg2 = 0 to 1002 {
        %2 = affine.load %alloc[%arg1, %arg2] : memref<1002x1002xf64>
        %3 = affine.load %subview_9[%arg1, %arg2] : memref<1002x1002xf64, strided<[1004, 1], offset: 1006>>
        %4 = arith.addf %2, %3 : f64
        affine.store %4, %alloc_10[%arg1, %arg2] : memref<1002x1002xf64>
      }
    }
    affine.for %arg1 = 0 to 1002 {
      affine.for %arg2 = 0 to 1002 {
        %2 = affine.load %subview[%arg1, %arg2] : memref<1002x1002xf64, strided<[1004, 1], offset: 1005>>
        %3 = arith.mulf %2, %cst_4 : f64
        affine.store %3, %alloc[%arg1, %arg2] : memref<1002x1002xf64>
      }
    }
    affine.for %arg1 = 0 to 1002 {
      affine.for %arg2 = 0 to 1002 {
        %2 = affine.load %alloc_10[%arg1, %arg2] : memref<1002x1002xf64>
        %3 = affine.load %alloc[%arg1, %arg2] : memref<1002x1002xf64>
        %4 = arith.subf %2, %3 : f64
        affine.store %4, %alloc[%arg1, %arg2] : memref<1002x1002xf64>
      }
    }
    affine.for %arg1 = 0 to 1002 {
      affine.for %arg2 = 0 to 1002 {
        %2 = affine.load %alloc[%arg1, %arg2] : memref<1002x1002xf64>
        %3 = arith.mulf %2, %cst_3 : f64
        affine.store %3, %alloc[%arg1, %arg2] : memref<1002x1002xf64>
      }
    }
    affine.for %arg1 = 0 to 1002 {
      affine.for %arg2 = 0 to 1002 {
        %2 = affine.load %alloc_5[%arg1, %arg2] : memref<1002x1002xf64>
        %3 = affine.load %alloc[%arg1, %arg2] : memref<1002x1002xf64>
        %4 = arith.subf %2, %3 : f64
        affine.store %4, %alloc[%arg1, %arg2] : memref<1002x1002xf64>
      }
    }
    %subview_11 = memref.subview %arg0[2, 2] [1000, 1000] [1, 1] : memref<1004x1004xf64> to memref<1000x1000xf64, strided<[1004, 1], offset: 2010>>
    %alloc_12 = memref.alloc() {alignment = 64 : i64} : memref<1000x1000xf64>
    memref.copy %subview_11, %alloc_12 : memref<1000x1000xf64, strided<[1004, 1], offset: 2010>> to memref<1000x1000xf64>
    %subview_13 = memref.subview %alloc[0, 1] [1000, 1000] [1, 1] : memref<1002x1002xf64> to memref<1000x1000xf64, strided<[1002, 1], offset: 1>>
    %subview_14 = memref.subview %alloc[2, 1] [1000, 1000] [1, 1] : memref<1002x1002xf64> to memref<1000x1000xf64, strided<[1002, 1], offset: 2005>>
    %alloc_15 = memref.alloc() {alignment = 64 : i64} : memref<1000x1000xf64>
    affine.for %arg1 = 0 to 1000 {
      affine.for %arg2 = 0 to 1000 {
        %2 = affine.load %subview_13[%arg1, %arg2] : memref<1000x1000xf64, strided<[1002, 1], offset: 1>>
        %3 = affine.load %subview_14[%arg1, %arg2] : memref<1000x1000xf64, strided<[1002, 1], offset: 2005>>
        %4 = arith.addf %2, %3 : f64
        affine.store %4, %alloc_15[%arg1, %arg2] : memref<1000x1000xf64>
      }
    }
    %subview_16 = memref.subview %alloc[1, 0] [1000, 1000] [1, 1] : memref<1002x1002xf64> to memref<1000x1000xf64, strided<[1002, 1], offset: 1002>>
    affine.for %arg1 = 0 to 1000 {
      affine.for %arg2 = 0 to 1000 {
        %2 = affine.load %alloc_15[%arg1, %arg2] : memref<1000x1000xf64>
        %3 = affine.load %subview_16[%arg1, %arg2] : memref<1000x1000xf64, strided<[1002, 1], offset: 1002>>
        %4 = arith.addf %2, %3 : f64
        affine.store %4, %alloc_15[%arg1, %arg2] : memref<1000x1000xf64>
      }
    }
    %subview_17 = memref.subview %alloc[1, 2] [1000, 1000] [1, 1] : memref<1002x1002xf64> to memref<1000x1000xf64, strided<[1002, 1], offset: 1004>>
    %alloc_18 = memref.alloc() {alignment = 64 : i64} : memref<1000x1000xf64>
    affine.for %arg1 = 0 to 1000 {
      affine.for %arg2 = 0 to 1000 {
        %2 = affine.load %alloc_15[%arg1, %arg2] : memref<1000x1000xf64>
        %3 = affine.load %subview_17[%arg1, %arg2] : memref<1000x1000xf64, strided<[1002, 1], offset: 1004>>
        %4 = arith.addf %2, %3 : f64
        affine.store %4, %alloc_18[%arg1, %arg2] : memref<1000x1000xf64>
      }
    }
    %subview_19 = memref.subview %alloc[1, 1] [1000, 1000] [1, 1] : memref<1002x1002xf64> to memref<1000x1000xf64, strided<[1002, 1], offset: 1003>>
    affine.for %arg1 = 0 to 1000 {
      affine.for %arg2 = 0 to 1000 {
        %2 = affine.load %subview_19[%arg1, %arg2] : memref<1000x1000xf64, strided<[1002, 1], offset: 1003>>
        %3 = arith.mulf %2, %cst_4 : f64
        affine.store %3, %alloc_15[%arg1, %arg2] : memref<1000x1000xf64>
      }
    }
    affine.for %arg1 = 0 to 1000 {
      affine.for %arg2 = 0 to 1000 {
        %2 = affine.load %alloc_18[%arg1, %arg2] : memref<1000x1000xf64>
        %3 = affine.load %alloc_15[%arg1, %arg2] : memref<1000x1000xf64>
        %4 = arith.subf %2, %3 : f64
        affine.store %4, %alloc_15[%arg1, %arg2] : memref<1000x1000xf64>
      }
    }
    affine.for %arg1 = 0 to 1000 {
      affine.for %arg2 = 0 to 1000 {
        %2 = affine.load %alloc_15[%arg1, %arg2] : memref<1000x1000xf64>
        %3 = arith.mulf %2, %cst_2 : f64
        affine.store %3, %alloc_15[%arg1, %arg2] : memref<1000x1000xf64>
      }
    }
    affine.for %arg1 = 0 to 1000 {
      affine.for %arg2 = 0 to 1000 {
        %2 = affine.load %alloc_12[%arg1, %arg2] : memref<1000x1000xf64>
        %3 = affine.load %alloc_15[%arg1, %arg2] : memref<1000x1000xf64>
        %4 = arith.addf %2, %3 : f64
        affine.store %4, %subview_11[%arg1, %arg2] : memref<1000x1000xf64, strided<[1004, 1], offset: 2010>>
      }
    }
    affine.for %arg1 = 0 to 1000 {
      affine.for %arg2 = 0 to 1000 {
        %2 = affine.load %subview_11[%arg1, %arg2] : memref<1000x1000xf64, strided<[1004, 1], offset: 2010>>
        %3 = arith.mulf %2, %2 : f64
        affine.store %3, %alloc_15[%arg1, %arg2] : memref<1000x1000xf64>
      }
    }
    affine.for %arg1 = 0 to 1000 {
      affine.for %arg2 = 0 to 1000 {
        %2 = affine.load %alloc_15[%arg1, %arg2] : memref<1000x1000xf64>
        %3 = arith.subf %2, %cst_1 : f64
        affine.store %3, %alloc_15[%arg1, %arg2] : memref<1000x1000xf64>
      }
    }
    affine.for %arg1 = 0 to 1000 {
      affine.for %arg2 = 0 to 1000 {
        %2 = affine.load %alloc_15[%arg1, %arg2] : memref<1000x1000xf64>
        %3 = arith.mulf %2, %2 : f64
        affine.store %3, %alloc_15[%arg1, %arg2] : memref<1000x1000xf64>
      }
    }
    %alloc_20 = memref.alloc() {alignment = 64 : i64} : memref<f64>
    affine.store %cst_0, %alloc_20[] : memref<f64>
    affine.for %arg1 = 0 to 1000 {
      affine.for %arg2 = 0 to 1000 {
        %2 = affine.load %alloc_15[%arg1, %arg2] : memref<1000x1000xf64>
        %3 = affine.load %alloc_20[] : memref<f64>
        %4 = arith.addf %2, %3 : f64
        affine.store %4, %alloc_20[] : memref<f64>
      }
    }
    %0 = memref.load %alloc_20[] : memref<f64>
    %1 = arith.mulf %0, %cst : f64
    memref.dealloc %alloc : memref<1002x1002xf64>
    memref.dealloc %alloc_5 : memref<1002x1002xf64>
    memref.dealloc %alloc_10 : memref<1002x1002xf64>
    memref.dealloc %alloc_12 : memref<1000x1000xf64>
    memref.dealloc %alloc_15 : memref<1000x1000xf64>
    memref.dealloc %alloc_18 : memref<1000x1000xf64>
    memref.dealloc %alloc_20 : memref<f64>
    return %1 : f64
  }
}
