// The backward pass of ReLU and training batch norm in NHWC layout: gradients of the input, scale and shift.
// Linalg on tensors, bufferized and lowered to affine loops.
module {
  func.func @batchnorm_backward(%arg0: memref<16x28x28x192xf32> {llvm.noalias}, %arg1: memref<16x28x28x192xf32> {llvm.noalias}, %arg2: memref<192xf32> {llvm.noalias}, %arg3: memref<192xf32> {llvm.noalias}, %arg4: memref<192xf32> {llvm.noalias}, %arg5: memref<192xf32> {llvm.noalias}, %arg6: memref<16x28x28x192xf32> {llvm.noalias}, %arg7: memref<192xf32> {llvm.noalias}, %arg8: memref<192xf32> {llvm.noalias}) {
    %cst = arith.constant 7.97193861E-5 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant 9.99999974E-6 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<192xf32>
    affine.for %arg9 = 0 to 192 {
      %0 = affine.load %arg3[%arg9] : memref<192xf32>
      %1 = arith.addf %0, %cst_1 : f32
      affine.store %1, %alloc[%arg9] : memref<192xf32>
    }
    %alloc_2 = memref.alloc() {alignment = 64 : i64} : memref<192xf32>
    affine.for %arg9 = 0 to 192 {
      %0 = affine.load %alloc[%arg9] : memref<192xf32>
      %1 = math.rsqrt %0 : f32
      affine.store %1, %alloc_2[%arg9] : memref<192xf32>
    }
    %alloc_3 = memref.alloc() {alignment = 64 : i64} : memref<16x28x28x192xf32>
    affine.for %arg9 = 0 to 16 {
      affine.for %arg10 = 0 to 28 {
        affine.for %arg11 = 0 to 28 {
          affine.for %arg12 = 0 to 192 {
            %0 = affine.load %arg0[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
            %1 = affine.load %arg2[%arg12] : memref<192xf32>
            %2 = arith.subf %0, %1 : f32
            affine.store %2, %alloc_3[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
          }
        }
      }
    }
    %alloc_4 = memref.alloc() {alignment = 64 : i64} : memref<16x28x28x192xf32>
    affine.for %arg9 = 0 to 16 {
      affine.for %arg10 = 0 to 28 {
        affine.for %arg11 = 0 to 28 {
          affine.for %arg12 = 0 to 192 {
            %0 = affine.load %alloc_3[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
            %1 = affine.load %alloc_2[%arg12] : memref<192xf32>
            %2 = arith.mulf %0, %1 : f32
            affine.store %2, %alloc_4[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
          }
        }
      }
    }
    affine.for %arg9 = 0 to 16 {
      affine.for %arg10 = 0 to 28 {
        affine.for %arg11 = 0 to 28 {
          affine.for %arg12 = 0 to 192 {
            %0 = affine.load %alloc_4[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
            %1 = affine.load %arg4[%arg12] : memref<192xf32>
            %2 = arith.mulf %0, %1 : f32
            affine.store %2, %alloc_3[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
          }
        }
      }
    }
    affine.for %arg9 = 0 to 16 {
      affine.for %arg10 = 0 to 28 {
        affine.for %arg11 = 0 to 28 {
          affine.for %arg12 = 0 to 192 {
            %0 = affine.load %alloc_3[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
            %1 = affine.load %arg5[%arg12] : memref<192xf32>
            %2 = arith.addf %0, %1 : f32
            affine.store %2, %alloc_3[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
          }
        }
      }
    }
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<16x28x28x192xi1>
    affine.for %arg9 = 0 to 16 {
      affine.for %arg10 = 0 to 28 {
        affine.for %arg11 = 0 to 28 {
          affine.for %arg12 = 0 to 192 {
            %0 = affine.load %alloc_3[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
            %1 = arith.cmpf ogt, %0, %cst_0 : f32
            affine.store %1, %alloc_5[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xi1>
          }
        }
      }
    }
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<16x28x28x192xf32>
    affine.for %arg9 = 0 to 16 {
      affine.for %arg10 = 0 to 28 {
        affine.for %arg11 = 0 to 28 {
          affine.for %arg12 = 0 to 192 {
            %0 = affine.load %alloc_5[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xi1>
            %1 = affine.load %arg1[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
            %2 = arith.select %0, %1, %cst_0 : f32
            affine.store %2, %alloc_6[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
          }
        }
      }
    }
    affine.for %arg9 = 0 to 192 {
      affine.store %cst_0, %arg7[%arg9] : memref<192xf32>
    }
    %alloc_7 = memref.alloc() {alignment = 64 : i64} : memref<192xf32>
    memref.copy %arg7, %alloc_7 : memref<192xf32> to memref<192xf32>
    affine.for %arg9 = 0 to 16 {
      affine.for %arg10 = 0 to 28 {
        affine.for %arg11 = 0 to 28 {
          affine.for %arg12 = 0 to 192 {
            %0 = affine.load %alloc_6[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
            %1 = affine.load %alloc_7[%arg12] : memref<192xf32>
            %2 = arith.addf %0, %1 : f32
            affine.store %2, %alloc_7[%arg12] : memref<192xf32>
          }
        }
      }
    }
    affine.for %arg9 = 0 to 16 {
      affine.for %arg10 = 0 to 28 {
        affine.for %arg11 = 0 to 28 {
          affine.for %arg12 = 0 to 192 {
            %0 = affine.load %alloc_6[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
            %1 = affine.load %alloc_4[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
            %2 = arith.mulf %0, %1 : f32
            affine.store %2, %alloc_3[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
          }
        }
      }
    }
    affine.for %arg9 = 0 to 16 {
      affine.for %arg10 = 0 to 28 {
        affine.for %arg11 = 0 to 28 {
          affine.for %arg12 = 0 to 192 {
            %0 = affine.load %alloc_3[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
            %1 = affine.load %arg7[%arg12] : memref<192xf32>
            %2 = arith.addf %0, %1 : f32
            affine.store %2, %arg7[%arg12] : memref<192xf32>
          }
        }
      }
    }
    affine.for %arg9 = 0 to 192 {
      %0 = affine.load %alloc_7[%arg9] : memref<192xf32>
      %1 = arith.mulf %0, %cst : f32
      affine.store %1, %alloc[%arg9] : memref<192xf32>
    }
    %alloc_8 = memref.alloc() {alignment = 64 : i64} : memref<16x28x28x192xf32>
    affine.for %arg9 = 0 to 16 {
      affine.for %arg10 = 0 to 28 {
        affine.for %arg11 = 0 to 28 {
          affine.for %arg12 = 0 to 192 {
            %0 = affine.load %alloc_6[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
            %1 = affine.load %alloc[%arg12] : memref<192xf32>
            %2 = arith.subf %0, %1 : f32
            affine.store %2, %alloc_8[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
          }
        }
      }
    }
    affine.for %arg9 = 0 to 192 {
      %0 = affine.load %arg7[%arg9] : memref<192xf32>
      %1 = arith.mulf %0, %cst : f32
      affine.store %1, %alloc[%arg9] : memref<192xf32>
    }
    affine.for %arg9 = 0 to 16 {
      affine.for %arg10 = 0 to 28 {
        affine.for %arg11 = 0 to 28 {
          affine.for %arg12 = 0 to 192 {
            %0 = affine.load %alloc_4[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
            %1 = affine.load %alloc[%arg12] : memref<192xf32>
            %2 = arith.mulf %0, %1 : f32
            affine.store %2, %alloc_3[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
          }
        }
      }
    }
    affine.for %arg9 = 0 to 16 {
      affine.for %arg10 = 0 to 28 {
        affine.for %arg11 = 0 to 28 {
          affine.for %arg12 = 0 to 192 {
            %0 = affine.load %alloc_8[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
            %1 = affine.load %alloc_3[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
            %2 = arith.subf %0, %1 : f32
            affine.store %2, %alloc_3[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
          }
        }
      }
    }
    affine.for %arg9 = 0 to 192 {
      %0 = affine.load %arg4[%arg9] : memref<192xf32>
      %1 = affine.load %alloc_2[%arg9] : memref<192xf32>
      %2 = arith.mulf %0, %1 : f32
      affine.store %2, %alloc[%arg9] : memref<192xf32>
    }
    affine.for %arg9 = 0 to 16 {
      affine.for %arg10 = 0 to 28 {
        affine.for %arg11 = 0 to 28 {
          affine.for %arg12 = 0 to 192 {
            %0 = affine.load %alloc_3[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
            %1 = affine.load %alloc[%arg12] : memref<192xf32>
            %2 = arith.mulf %0, %1 : f32
            affine.store %2, %arg6[%arg9, %arg10, %arg11, %arg12] : memref<16x28x28x192xf32>
          }
        }
      }
    }
    memref.copy %alloc_7, %arg8 : memref<192xf32> to memref<192xf32>
    memref.dealloc %alloc : memref<192xf32>
    memref.dealloc %alloc_2 : memref<192xf32>
    memref.dealloc %alloc_3 : memref<16x28x28x192xf32>
    memref.dealloc %alloc_4 : memref<16x28x28x192xf32>
    memref.dealloc %alloc_5 : memref<16x28x28x192xi1>
    memref.dealloc %alloc_6 : memref<16x28x28x192xf32>
    memref.dealloc %alloc_7 : memref<192xf32>
    memref.dealloc %alloc_8 : memref<16x28x28x192xf32>
    return
  }
}
