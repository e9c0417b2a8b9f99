// The selective scan of a Mamba block: softplus step sizes, discretisation, the recurrence, read-out and a SiLU gate.
// Loops in the style of a C front end.
module {
  func.func @selective_scan(%arg0: memref<256x512xf32> {llvm.noalias}, %arg1: memref<256x512xf32> {llvm.noalias}, %arg2: memref<256x512xf32> {llvm.noalias}, %arg3: memref<512x16xf32> {llvm.noalias}, %arg4: memref<256x16xf32> {llvm.noalias}, %arg5: memref<256x16xf32> {llvm.noalias}, %arg6: memref<512xf32> {llvm.noalias}, %arg7: memref<512x16xf32> {llvm.noalias}, %arg8: memref<256x512xf32> {llvm.noalias}) {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %alloc = memref.alloc() : memref<256x512xf32>
    %alloc_1 = memref.alloc() : memref<256x512x16xf32>
    %alloc_2 = memref.alloc() : memref<256x512x16xf32>
    %alloc_3 = memref.alloc() : memref<256x512xf32>
    affine.for %arg9 = 0 to 256 {
      affine.for %arg10 = 0 to 512 {
        %0 = affine.load %arg1[%arg9, %arg10] : memref<256x512xf32>
        %1 = math.exp %0 : f32
        %2 = arith.addf %1, %cst_0 : f32
        %3 = math.log %2 : f32
        affine.store %3, %alloc[%arg9, %arg10] : memref<256x512xf32>
      }
    }
    affine.for %arg9 = 0 to 256 {
      affine.for %arg10 = 0 to 512 {
        affine.for %arg11 = 0 to 16 {
          %0 = affine.load %alloc[%arg9, %arg10] : memref<256x512xf32>
          %1 = arith.negf %0 : f32
          %2 = affine.load %arg3[%arg10, %arg11] : memref<512x16xf32>
          %3 = arith.mulf %1, %2 : f32
          %4 = math.exp %3 : f32
          affine.store %4, %alloc_1[%arg9, %arg10, %arg11] : memref<256x512x16xf32>
        }
      }
    }
    affine.for %arg9 = 0 to 256 {
      affine.for %arg10 = 0 to 512 {
        affine.for %arg11 = 0 to 16 {
          %0 = affine.load %alloc[%arg9, %arg10] : memref<256x512xf32>
          %1 = affine.load %arg4[%arg9, %arg11] : memref<256x16xf32>
          %2 = arith.mulf %0, %1 : f32
          %3 = affine.load %arg0[%arg9, %arg10] : memref<256x512xf32>
          %4 = arith.mulf %2, %3 : f32
          affine.store %4, %alloc_2[%arg9, %arg10, %arg11] : memref<256x512x16xf32>
        }
      }
    }
    affine.for %arg9 = 0 to 256 {
      affine.for %arg10 = 0 to 512 {
        affine.for %arg11 = 0 to 16 {
          %0 = affine.load %alloc_1[%arg9, %arg10, %arg11] : memref<256x512x16xf32>
          %1 = affine.load %arg7[%arg10, %arg11] : memref<512x16xf32>
          %2 = arith.mulf %0, %1 : f32
          %3 = affine.load %alloc_2[%arg9, %arg10, %arg11] : memref<256x512x16xf32>
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %arg7[%arg10, %arg11] : memref<512x16xf32>
        }
      }
      affine.for %arg10 = 0 to 512 {
        %0 = affine.for %arg11 = 0 to 16 iter_args(%arg12 = %cst) -> (f32) {
          %1 = affine.load %arg7[%arg10, %arg11] : memref<512x16xf32>
          %2 = affine.load %arg5[%arg9, %arg11] : memref<256x16xf32>
          %3 = arith.mulf %1, %2 : f32
          %4 = arith.addf %arg12, %3 : f32
          affine.yield %4 : f32
        }
        affine.store %0, %alloc_3[%arg9, %arg10] : memref<256x512xf32>
      }
    }
    affine.for %arg9 = 0 to 256 {
      affine.for %arg10 = 0 to 512 {
        %0 = affine.load %arg2[%arg9, %arg10] : memref<256x512xf32>
        %1 = affine.load %alloc_3[%arg9, %arg10] : memref<256x512xf32>
        %2 = affine.load %arg6[%arg10] : memref<512xf32>
        %3 = affine.load %arg0[%arg9, %arg10] : memref<256x512xf32>
        %4 = arith.mulf %2, %3 : f32
        %5 = arith.addf %1, %4 : f32
        %6 = arith.negf %0 : f32
        %7 = math.exp %6 : f32
        %8 = arith.addf %7, %cst_0 : f32
        %9 = arith.divf %0, %8 : f32
        %10 = arith.mulf %5, %9 : f32
        affine.store %10, %arg8[%arg9, %arg10] : memref<256x512xf32>
      }
    }
    memref.dealloc %alloc : memref<256x512xf32>
    memref.dealloc %alloc_1 : memref<256x512x16xf32>
    memref.dealloc %alloc_2 : memref<256x512x16xf32>
    memref.dealloc %alloc_3 : memref<256x512xf32>
    return
  }
}
