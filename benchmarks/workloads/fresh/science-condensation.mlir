// Saturation adjustment of scaled weather fields: new temperature, vapour and cloud water, and the water in each column.
// Linalg on tensors, bufferized and lowered to scf.for.
module {
  func.func @condensation(%arg0: memref<40x112x128xf64>, %arg1: memref<40x112x128xf64>, %arg2: memref<40x112x128xf64>, %arg3: memref<40x112x128xf64>) -> (memref<40x112x128xf64>, memref<40x112x128xf64>, memref<40x112x128xf64>, memref<112x128xf64>) {
    %c128 = arith.constant 128 : index
    %c112 = arith.constant 112 : index
    %c1 = arith.constant 1 : index
    %c40 = arith.constant 40 : index
    %c0 = arith.constant 0 : index
    %cst = arith.constant 0.0025484199796126398 : f64
    %cst_0 = arith.constant 0.000000e+00 : f64
    %cst_1 = arith.constant 2.490000e+03 : f64
    %cst_2 = arith.constant 1.000000e+00 : f64
    %cst_3 = arith.constant 0x41646F3040000000 : f64
    %cst_4 = arith.constant 3.780000e-01 : f64
    %cst_5 = arith.constant 6.220000e-01 : f64
    %cst_6 = arith.constant 6.112000e+02 : f64
    %cst_7 = arith.constant 1.767000e+01 : f64
    %cst_8 = arith.constant 2.731500e+02 : f64
    %cst_9 = arith.constant 2.965000e+01 : f64
    %cst_10 = arith.constant 1.000000e-03 : f64
    %cst_11 = arith.constant 8.000000e-03 : f64
    %cst_12 = arith.constant 4.000000e+04 : f64
    %cst_13 = arith.constant 5.000000e+04 : f64
    %cst_14 = arith.constant 2.500000e+02 : f64
    %cst_15 = arith.constant 4.000000e+01 : f64
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<40x112x128xf64>
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %arg0[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = arith.mulf %0, %cst_15 : f64
          memref.store %1, %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    %alloc_16 = memref.alloc() {alignment = 64 : i64} : memref<40x112x128xf64>
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = arith.addf %0, %cst_14 : f64
          memref.store %1, %alloc_16[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %arg1[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = arith.mulf %0, %cst_13 : f64
          memref.store %1, %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    %alloc_17 = memref.alloc() {alignment = 64 : i64} : memref<40x112x128xf64>
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = arith.addf %0, %cst_12 : f64
          memref.store %1, %alloc_17[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    %alloc_18 = memref.alloc() {alignment = 64 : i64} : memref<40x112x128xf64>
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %arg2[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = arith.mulf %0, %cst_11 : f64
          memref.store %1, %alloc_18[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    %alloc_19 = memref.alloc() {alignment = 64 : i64} : memref<40x112x128xf64>
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %arg3[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = arith.mulf %0, %cst_10 : f64
          memref.store %1, %alloc_19[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    %alloc_20 = memref.alloc() {alignment = 64 : i64} : memref<40x112x128xf64>
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc_16[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = arith.subf %0, %cst_9 : f64
          memref.store %1, %alloc_20[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc_16[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = arith.subf %0, %cst_8 : f64
          memref.store %1, %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = arith.mulf %0, %cst_7 : f64
          memref.store %1, %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = memref.load %alloc_20[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %2 = arith.divf %0, %1 : f64
          memref.store %2, %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = math.exp %0 : f64
          memref.store %1, %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = arith.mulf %0, %cst_6 : f64
          memref.store %1, %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    %alloc_21 = memref.alloc() {alignment = 64 : i64} : memref<40x112x128xf64>
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = arith.mulf %0, %cst_5 : f64
          memref.store %1, %alloc_21[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = arith.mulf %0, %cst_4 : f64
          memref.store %1, %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc_17[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = memref.load %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %2 = arith.subf %0, %1 : f64
          memref.store %2, %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc_21[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = memref.load %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %2 = arith.divf %0, %1 : f64
          memref.store %2, %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    %alloc_22 = memref.alloc() {alignment = 64 : i64} : memref<40x112x128xf64>
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc_18[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = memref.load %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %2 = arith.subf %0, %1 : f64
          memref.store %2, %alloc_22[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    %alloc_23 = memref.alloc() {alignment = 64 : i64} : memref<40x112x128xf64>
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = arith.mulf %0, %cst_3 : f64
          memref.store %1, %alloc_23[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc_20[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = arith.mulf %0, %0 : f64
          memref.store %1, %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc_23[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = memref.load %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %2 = arith.divf %0, %1 : f64
          memref.store %2, %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = arith.addf %0, %cst_2 : f64
          memref.store %1, %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    %alloc_24 = memref.alloc() {alignment = 64 : i64} : memref<40x112x128xf64>
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc_22[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = memref.load %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %2 = arith.divf %0, %1 : f64
          memref.store %2, %alloc_24[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc_19[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = arith.negf %0 : f64
          memref.store %1, %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    %alloc_25 = memref.alloc() {alignment = 64 : i64} : memref<40x112x128xf64>
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc_24[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = memref.load %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %2 = arith.maximumf %0, %1 : f64
          memref.store %2, %alloc_25[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    %alloc_26 = memref.alloc() {alignment = 64 : i64} : memref<40x112x128xf64>
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc_19[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = memref.load %alloc_25[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %2 = arith.addf %0, %1 : f64
          memref.store %2, %alloc_26[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc_25[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = arith.mulf %0, %cst_1 : f64
          memref.store %1, %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    %alloc_27 = memref.alloc() {alignment = 64 : i64} : memref<40x112x128xf64>
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc_16[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = memref.load %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %2 = arith.addf %0, %1 : f64
          memref.store %2, %alloc_27[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    %alloc_28 = memref.alloc() {alignment = 64 : i64} : memref<40x112x128xf64>
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc_18[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = memref.load %alloc_25[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %2 = arith.subf %0, %1 : f64
          memref.store %2, %alloc_28[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc_26[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = memref.load %alloc_17[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %2 = arith.mulf %0, %1 : f64
          memref.store %2, %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
        }
      }
    }
    %alloc_29 = memref.alloc() {alignment = 64 : i64} : memref<112x128xf64>
    scf.for %arg4 = %c0 to %c112 step %c1 {
      scf.for %arg5 = %c0 to %c128 step %c1 {
        memref.store %cst_0, %alloc_29[%arg4, %arg5] : memref<112x128xf64>
      }
    }
    scf.for %arg4 = %c0 to %c40 step %c1 {
      scf.for %arg5 = %c0 to %c112 step %c1 {
        scf.for %arg6 = %c0 to %c128 step %c1 {
          %0 = memref.load %alloc[%arg4, %arg5, %arg6] : memref<40x112x128xf64>
          %1 = memref.load %alloc_29[%arg5, %arg6] : memref<112x128xf64>
          %2 = arith.addf %0, %1 : f64
          memref.store %2, %alloc_29[%arg5, %arg6] : memref<112x128xf64>
        }
      }
    }
    scf.for %arg4 = %c0 to %c112 step %c1 {
      scf.for %arg5 = %c0 to %c128 step %c1 {
        %0 = memref.load %alloc_29[%arg4, %arg5] : memref<112x128xf64>
        %1 = arith.mulf %0, %cst : f64
        memref.store %1, %alloc_29[%arg4, %arg5] : memref<112x128xf64>
      }
    }
    memref.dealloc %alloc : memref<40x112x128xf64>
    memref.dealloc %alloc_16 : memref<40x112x128xf64>
    memref.dealloc %alloc_17 : memref<40x112x128xf64>
    memref.dealloc %alloc_18 : memref<40x112x128xf64>
    memref.dealloc %alloc_19 : memref<40x112x128xf64>
    memref.dealloc %alloc_20 : memref<40x112x128xf64>
    memref.dealloc %alloc_21 : memref<40x112x128xf64>
    memref.dealloc %alloc_22 : memref<40x112x128xf64>
    memref.dealloc %alloc_23 : memref<40x112x128xf64>
    memref.dealloc %alloc_24 : memref<40x112x128xf64>
    memref.dealloc %alloc_25 : memref<40x112x128xf64>
    return %alloc_27, %alloc_28, %alloc_26, %alloc_29 : memref<40x112x128xf64>, memref<40x112x128xf64>, memref<40x112x128xf64>, memref<112x128xf64>
  }
}
