// One classical Runge-Kutta step of an ensemble of Lorenz-96 rings, with periodic halos; returns it and its mean.
// Linalg on tensors, bufferized and lowered to scf.for.
module {
  func.func @lorenz96_rk4(%arg0: memref<400x1024xf64>, %arg1: f64) -> (memref<400x1024xf64>, memref<1024xf64>) {
    %c1024 = arith.constant 1024 : index
    %c1 = arith.constant 1 : index
    %c400 = arith.constant 400 : index
    %c0 = arith.constant 0 : index
    %cst = arith.constant 2.500000e-03 : f64
    %cst_0 = arith.constant 0.000000e+00 : f64
    %cst_1 = arith.constant 0.0016666666666666668 : f64
    %cst_2 = arith.constant 2.000000e+00 : f64
    %cst_3 = arith.constant 1.000000e-02 : f64
    %cst_4 = arith.constant 5.000000e-03 : f64
    %cst_5 = arith.constant 8.000000e+00 : f64
    %0 = arith.mulf %arg1, %cst_5 : f64
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<400x1027xf64>
    %subview = memref.subview %arg0[0, 1022] [400, 2] [1, 1] : memref<400x1024xf64> to memref<400x2xf64, strided<[1024, 1], offset: 1022>>
    %subview_6 = memref.subview %alloc[0, 0] [400, 2] [1, 1] : memref<400x1027xf64> to memref<400x2xf64, strided<[1027, 1]>>
    memref.copy %subview, %subview_6 : memref<400x2xf64, strided<[1024, 1], offset: 1022>> to memref<400x2xf64, strided<[1027, 1]>>
    %subview_7 = memref.subview %alloc[0, 2] [400, 1024] [1, 1] : memref<400x1027xf64> to memref<400x1024xf64, strided<[1027, 1], offset: 2>>
    memref.copy %arg0, %subview_7 : memref<400x1024xf64> to memref<400x1024xf64, strided<[1027, 1], offset: 2>>
    %subview_8 = memref.subview %arg0[0, 0] [400, 1] [1, 1] : memref<400x1024xf64> to memref<400x1xf64, strided<[1024, 1]>>
    %subview_9 = memref.subview %alloc[0, 1026] [400, 1] [1, 1] : memref<400x1027xf64> to memref<400x1xf64, strided<[1027, 1], offset: 1026>>
    memref.copy %subview_8, %subview_9 : memref<400x1xf64, strided<[1024, 1]>> to memref<400x1xf64, strided<[1027, 1], offset: 1026>>
    %subview_10 = memref.subview %alloc[0, 3] [400, 1024] [1, 1] : memref<400x1027xf64> to memref<400x1024xf64, strided<[1027, 1], offset: 3>>
    %subview_11 = memref.subview %alloc[0, 0] [400, 1024] [1, 1] : memref<400x1027xf64> to memref<400x1024xf64, strided<[1027, 1]>>
    %alloc_12 = memref.alloc() {alignment = 64 : i64} : memref<400x1024xf64>
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %subview_10[%arg2, %arg3] : memref<400x1024xf64, strided<[1027, 1], offset: 3>>
        %2 = memref.load %subview_11[%arg2, %arg3] : memref<400x1024xf64, strided<[1027, 1]>>
        %3 = arith.subf %1, %2 : f64
        memref.store %3, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    %subview_13 = memref.subview %alloc[0, 1] [400, 1024] [1, 1] : memref<400x1027xf64> to memref<400x1024xf64, strided<[1027, 1], offset: 1>>
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %2 = memref.load %subview_13[%arg2, %arg3] : memref<400x1024xf64, strided<[1027, 1], offset: 1>>
        %3 = arith.mulf %1, %2 : f64
        memref.store %3, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %2 = memref.load %arg0[%arg2, %arg3] : memref<400x1024xf64>
        %3 = arith.subf %1, %2 : f64
        memref.store %3, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    %alloc_14 = memref.alloc() {alignment = 64 : i64} : memref<400x1024xf64>
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %2 = arith.addf %1, %0 : f64
        memref.store %2, %alloc_14[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_14[%arg2, %arg3] : memref<400x1024xf64>
        %2 = arith.mulf %1, %cst_4 : f64
        memref.store %2, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    %alloc_15 = memref.alloc() {alignment = 64 : i64} : memref<400x1024xf64>
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %arg0[%arg2, %arg3] : memref<400x1024xf64>
        %2 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %3 = arith.addf %1, %2 : f64
        memref.store %3, %alloc_15[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    %subview_16 = memref.subview %alloc_15[0, 1022] [400, 2] [1, 1] : memref<400x1024xf64> to memref<400x2xf64, strided<[1024, 1], offset: 1022>>
    memref.copy %subview_16, %subview_6 : memref<400x2xf64, strided<[1024, 1], offset: 1022>> to memref<400x2xf64, strided<[1027, 1]>>
    memref.copy %alloc_15, %subview_7 : memref<400x1024xf64> to memref<400x1024xf64, strided<[1027, 1], offset: 2>>
    %subview_17 = memref.subview %alloc_15[0, 0] [400, 1] [1, 1] : memref<400x1024xf64> to memref<400x1xf64, strided<[1024, 1]>>
    memref.copy %subview_17, %subview_9 : memref<400x1xf64, strided<[1024, 1]>> to memref<400x1xf64, strided<[1027, 1], offset: 1026>>
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %subview_10[%arg2, %arg3] : memref<400x1024xf64, strided<[1027, 1], offset: 3>>
        %2 = memref.load %subview_11[%arg2, %arg3] : memref<400x1024xf64, strided<[1027, 1]>>
        %3 = arith.subf %1, %2 : f64
        memref.store %3, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %2 = memref.load %subview_13[%arg2, %arg3] : memref<400x1024xf64, strided<[1027, 1], offset: 1>>
        %3 = arith.mulf %1, %2 : f64
        memref.store %3, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %2 = memref.load %alloc_15[%arg2, %arg3] : memref<400x1024xf64>
        %3 = arith.subf %1, %2 : f64
        memref.store %3, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    %alloc_18 = memref.alloc() {alignment = 64 : i64} : memref<400x1024xf64>
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %2 = arith.addf %1, %0 : f64
        memref.store %2, %alloc_18[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_18[%arg2, %arg3] : memref<400x1024xf64>
        %2 = arith.mulf %1, %cst_4 : f64
        memref.store %2, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    %alloc_19 = memref.alloc() {alignment = 64 : i64} : memref<400x1024xf64>
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %arg0[%arg2, %arg3] : memref<400x1024xf64>
        %2 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %3 = arith.addf %1, %2 : f64
        memref.store %3, %alloc_19[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    %subview_20 = memref.subview %alloc_19[0, 1022] [400, 2] [1, 1] : memref<400x1024xf64> to memref<400x2xf64, strided<[1024, 1], offset: 1022>>
    memref.copy %subview_20, %subview_6 : memref<400x2xf64, strided<[1024, 1], offset: 1022>> to memref<400x2xf64, strided<[1027, 1]>>
    memref.copy %alloc_19, %subview_7 : memref<400x1024xf64> to memref<400x1024xf64, strided<[1027, 1], offset: 2>>
    %subview_21 = memref.subview %alloc_19[0, 0] [400, 1] [1, 1] : memref<400x1024xf64> to memref<400x1xf64, strided<[1024, 1]>>
    memref.copy %subview_21, %subview_9 : memref<400x1xf64, strided<[1024, 1]>> to memref<400x1xf64, strided<[1027, 1], offset: 1026>>
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %subview_10[%arg2, %arg3] : memref<400x1024xf64, strided<[1027, 1], offset: 3>>
        %2 = memref.load %subview_11[%arg2, %arg3] : memref<400x1024xf64, strided<[1027, 1]>>
        %3 = arith.subf %1, %2 : f64
        memref.store %3, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %2 = memref.load %subview_13[%arg2, %arg3] : memref<400x1024xf64, strided<[1027, 1], offset: 1>>
        %3 = arith.mulf %1, %2 : f64
        memref.store %3, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %2 = memref.load %alloc_19[%arg2, %arg3] : memref<400x1024xf64>
        %3 = arith.subf %1, %2 : f64
        memref.store %3, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    %alloc_22 = memref.alloc() {alignment = 64 : i64} : memref<400x1024xf64>
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %2 = arith.addf %1, %0 : f64
        memref.store %2, %alloc_22[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_22[%arg2, %arg3] : memref<400x1024xf64>
        %2 = arith.mulf %1, %cst_3 : f64
        memref.store %2, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    %alloc_23 = memref.alloc() {alignment = 64 : i64} : memref<400x1024xf64>
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %arg0[%arg2, %arg3] : memref<400x1024xf64>
        %2 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %3 = arith.addf %1, %2 : f64
        memref.store %3, %alloc_23[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    %subview_24 = memref.subview %alloc_23[0, 1022] [400, 2] [1, 1] : memref<400x1024xf64> to memref<400x2xf64, strided<[1024, 1], offset: 1022>>
    memref.copy %subview_24, %subview_6 : memref<400x2xf64, strided<[1024, 1], offset: 1022>> to memref<400x2xf64, strided<[1027, 1]>>
    memref.copy %alloc_23, %subview_7 : memref<400x1024xf64> to memref<400x1024xf64, strided<[1027, 1], offset: 2>>
    %subview_25 = memref.subview %alloc_23[0, 0] [400, 1] [1, 1] : memref<400x1024xf64> to memref<400x1xf64, strided<[1024, 1]>>
    memref.copy %subview_25, %subview_9 : memref<400x1xf64, strided<[1024, 1]>> to memref<400x1xf64, strided<[1027, 1], offset: 1026>>
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %subview_10[%arg2, %arg3] : memref<400x1024xf64, strided<[1027, 1], offset: 3>>
        %2 = memref.load %subview_11[%arg2, %arg3] : memref<400x1024xf64, strided<[1027, 1]>>
        %3 = arith.subf %1, %2 : f64
        memref.store %3, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %2 = memref.load %subview_13[%arg2, %arg3] : memref<400x1024xf64, strided<[1027, 1], offset: 1>>
        %3 = arith.mulf %1, %2 : f64
        memref.store %3, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %2 = memref.load %alloc_23[%arg2, %arg3] : memref<400x1024xf64>
        %3 = arith.subf %1, %2 : f64
        memref.store %3, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    %alloc_26 = memref.alloc() {alignment = 64 : i64} : memref<400x1024xf64>
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %2 = arith.addf %1, %0 : f64
        memref.store %2, %alloc_26[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_18[%arg2, %arg3] : memref<400x1024xf64>
        %2 = memref.load %alloc_22[%arg2, %arg3] : memref<400x1024xf64>
        %3 = arith.addf %1, %2 : f64
        memref.store %3, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %2 = arith.mulf %1, %cst_2 : f64
        memref.store %2, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_14[%arg2, %arg3] : memref<400x1024xf64>
        %2 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %3 = arith.addf %1, %2 : f64
        memref.store %3, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %2 = memref.load %alloc_26[%arg2, %arg3] : memref<400x1024xf64>
        %3 = arith.addf %1, %2 : f64
        memref.store %3, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %2 = arith.mulf %1, %cst_1 : f64
        memref.store %2, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %arg0[%arg2, %arg3] : memref<400x1024xf64>
        %2 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %3 = arith.addf %1, %2 : f64
        memref.store %3, %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
      }
    }
    %alloc_27 = memref.alloc() {alignment = 64 : i64} : memref<1024xf64>
    scf.for %arg2 = %c0 to %c1024 step %c1 {
      memref.store %cst_0, %alloc_27[%arg2] : memref<1024xf64>
    }
    scf.for %arg2 = %c0 to %c400 step %c1 {
      scf.for %arg3 = %c0 to %c1024 step %c1 {
        %1 = memref.load %alloc_12[%arg2, %arg3] : memref<400x1024xf64>
        %2 = memref.load %alloc_27[%arg3] : memref<1024xf64>
        %3 = arith.addf %1, %2 : f64
        memref.store %3, %alloc_27[%arg3] : memref<1024xf64>
      }
    }
    scf.for %arg2 = %c0 to %c1024 step %c1 {
      %1 = memref.load %alloc_27[%arg2] : memref<1024xf64>
      %2 = arith.mulf %1, %cst : f64
      memref.store %2, %alloc_27[%arg2] : memref<1024xf64>
    }
    memref.dealloc %alloc : memref<400x1027xf64>
    memref.dealloc %alloc_14 : memref<400x1024xf64>
    memref.dealloc %alloc_15 : memref<400x1024xf64>
    memref.dealloc %alloc_18 : memref<400x1024xf64>
    memref.dealloc %alloc_19 : memref<400x1024xf64>
    memref.dealloc %alloc_22 : memref<400x1024xf64>
    memref.dealloc %alloc_23 : memref<400x1024xf64>
    memref.dealloc %alloc_26 : memref<400x1024xf64>
    return %alloc_12, %alloc_27 : memref<400x1024xf64>, memref<1024xf64>
  }
}
