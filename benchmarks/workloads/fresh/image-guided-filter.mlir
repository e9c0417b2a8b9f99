// Edge-preserving guided filter: 3x3 local statistics, a linear model per pixel and its 3x3 mean.
// Loops in the style of a C front end.
module {
  func.func @guided_filter(%arg0: memref<1200x1600xf32> {llvm.noalias}, %arg1: memref<1200x1600xf32> {llvm.noalias}, %arg2: memref<1200x1600xf32> {llvm.noalias}) {
    %cst = arith.constant 0.00999999977 : f32
    %cst_0 = arith.constant 0.111111112 : f32
    %alloc = memref.alloc() : memref<1200x1600xf32>
    %alloc_1 = memref.alloc() : memref<1200x1600xf32>
    %alloc_2 = memref.alloc() : memref<1200x1600xf32>
    %alloc_3 = memref.alloc() : memref<1200x1600xf32>
    %alloc_4 = memref.alloc() : memref<1200x1600xf32>
    %alloc_5 = memref.alloc() : memref<1200x1600xf32>
    %alloc_6 = memref.alloc() : memref<1200x1600xf32>
    %alloc_7 = memref.alloc() : memref<1200x1600xf32>
    affine.for %arg3 = 0 to 1200 {
      affine.for %arg4 = 0 to 1600 {
        %0 = affine.load %arg0[%arg3, %arg4] : memref<1200x1600xf32>
        %1 = arith.mulf %0, %0 : f32
        affine.store %1, %alloc[%arg3, %arg4] : memref<1200x1600xf32>
        %2 = affine.load %arg1[%arg3, %arg4] : memref<1200x1600xf32>
        %3 = arith.mulf %0, %2 : f32
        affine.store %3, %alloc_1[%arg3, %arg4] : memref<1200x1600xf32>
      }
    }
    affine.for %arg3 = 1 to 1199 {
      affine.for %arg4 = 1 to 1599 {
        %0 = affine.load %arg0[%arg3 - 1, %arg4 - 1] : memref<1200x1600xf32>
        %1 = affine.load %arg0[%arg3 - 1, %arg4] : memref<1200x1600xf32>
        %2 = arith.addf %0, %1 : f32
        %3 = affine.load %arg0[%arg3 - 1, %arg4 + 1] : memref<1200x1600xf32>
        %4 = arith.addf %2, %3 : f32
        %5 = affine.load %arg0[%arg3, %arg4 - 1] : memref<1200x1600xf32>
        %6 = arith.addf %4, %5 : f32
        %7 = affine.load %arg0[%arg3, %arg4] : memref<1200x1600xf32>
        %8 = arith.addf %6, %7 : f32
        %9 = affine.load %arg0[%arg3, %arg4 + 1] : memref<1200x1600xf32>
        %10 = arith.addf %8, %9 : f32
        %11 = affine.load %arg0[%arg3 + 1, %arg4 - 1] : memref<1200x1600xf32>
        %12 = arith.addf %10, %11 : f32
        %13 = affine.load %arg0[%arg3 + 1, %arg4] : memref<1200x1600xf32>
        %14 = arith.addf %12, %13 : f32
        %15 = affine.load %arg0[%arg3 + 1, %arg4 + 1] : memref<1200x1600xf32>
        %16 = arith.addf %14, %15 : f32
        %17 = arith.mulf %16, %cst_0 : f32
        affine.store %17, %alloc_2[%arg3, %arg4] : memref<1200x1600xf32>
      }
    }
    affine.for %arg3 = 1 to 1199 {
      affine.for %arg4 = 1 to 1599 {
        %0 = affine.load %arg1[%arg3 - 1, %arg4 - 1] : memref<1200x1600xf32>
        %1 = affine.load %arg1[%arg3 - 1, %arg4] : memref<1200x1600xf32>
        %2 = arith.addf %0, %1 : f32
        %3 = affine.load %arg1[%arg3 - 1, %arg4 + 1] : memref<1200x1600xf32>
        %4 = arith.addf %2, %3 : f32
        %5 = affine.load %arg1[%arg3, %arg4 - 1] : memref<1200x1600xf32>
        %6 = arith.addf %4, %5 : f32
        %7 = affine.load %arg1[%arg3, %arg4] : memref<1200x1600xf32>
        %8 = arith.addf %6, %7 : f32
        %9 = affine.load %arg1[%arg3, %arg4 + 1] : memref<1200x1600xf32>
        %10 = arith.addf %8, %9 : f32
        %11 = affine.load %arg1[%arg3 + 1, %arg4 - 1] : memref<1200x1600xf32>
        %12 = arith.addf %10, %11 : f32
        %13 = affine.load %arg1[%arg3 + 1, %arg4] : memref<1200x1600xf32>
        %14 = arith.addf %12, %13 : f32
        %15 = affine.load %arg1[%arg3 + 1, %arg4 + 1] : memref<1200x1600xf32>
        %16 = arith.addf %14, %15 : f32
        %17 = arith.mulf %16, %cst_0 : f32
        affine.store %17, %alloc_3[%arg3, %arg4] : memref<1200x1600xf32>
      }
    }
    affine.for %arg3 = 1 to 1199 {
      affine.for %arg4 = 1 to 1599 {
        %0 = affine.load %alloc[%arg3 - 1, %arg4 - 1] : memref<1200x1600xf32>
        %1 = affine.load %alloc[%arg3 - 1, %arg4] : memref<1200x1600xf32>
        %2 = arith.addf %0, %1 : f32
        %3 = affine.load %alloc[%arg3 - 1, %arg4 + 1] : memref<1200x1600xf32>
        %4 = arith.addf %2, %3 : f32
        %5 = affine.load %alloc[%arg3, %arg4 - 1] : memref<1200x1600xf32>
        %6 = arith.addf %4, %5 : f32
        %7 = affine.load %alloc[%arg3, %arg4] : memref<1200x1600xf32>
        %8 = arith.addf %6, %7 : f32
        %9 = affine.load %alloc[%arg3, %arg4 + 1] : memref<1200x1600xf32>
        %10 = arith.addf %8, %9 : f32
        %11 = affine.load %alloc[%arg3 + 1, %arg4 - 1] : memref<1200x1600xf32>
        %12 = arith.addf %10, %11 : f32
        %13 = affine.load %alloc[%arg3 + 1, %arg4] : memref<1200x1600xf32>
        %14 = arith.addf %12, %13 : f32
        %15 = affine.load %alloc[%arg3 + 1, %arg4 + 1] : memref<1200x1600xf32>
        %16 = arith.addf %14, %15 : f32
        %17 = arith.mulf %16, %cst_0 : f32
        affine.store %17, %alloc_4[%arg3, %arg4] : memref<1200x1600xf32>
      }
    }
    affine.for %arg3 = 1 to 1199 {
      affine.for %arg4 = 1 to 1599 {
        %0 = affine.load %alloc_1[%arg3 - 1, %arg4 - 1] : memref<1200x1600xf32>
        %1 = affine.load %alloc_1[%arg3 - 1, %arg4] : memref<1200x1600xf32>
        %2 = arith.addf %0, %1 : f32
        %3 = affine.load %alloc_1[%arg3 - 1, %arg4 + 1] : memref<1200x1600xf32>
        %4 = arith.addf %2, %3 : f32
        %5 = affine.load %alloc_1[%arg3, %arg4 - 1] : memref<1200x1600xf32>
        %6 = arith.addf %4, %5 : f32
        %7 = affine.load %alloc_1[%arg3, %arg4] : memref<1200x1600xf32>
        %8 = arith.addf %6, %7 : f32
        %9 = affine.load %alloc_1[%arg3, %arg4 + 1] : memref<1200x1600xf32>
        %10 = arith.addf %8, %9 : f32
        %11 = affine.load %alloc_1[%arg3 + 1, %arg4 - 1] : memref<1200x1600xf32>
        %12 = arith.addf %10, %11 : f32
        %13 = affine.load %alloc_1[%arg3 + 1, %arg4] : memref<1200x1600xf32>
        %14 = arith.addf %12, %13 : f32
        %15 = affine.load %alloc_1[%arg3 + 1, %arg4 + 1] : memref<1200x1600xf32>
        %16 = arith.addf %14, %15 : f32
        %17 = arith.mulf %16, %cst_0 : f32
        affine.store %17, %alloc_5[%arg3, %arg4] : memref<1200x1600xf32>
      }
    }
    affine.for %arg3 = 1 to 1199 {
      affine.for %arg4 = 1 to 1599 {
        %0 = affine.load %alloc_5[%arg3, %arg4] : memref<1200x1600xf32>
        %1 = affine.load %alloc_2[%arg3, %arg4] : memref<1200x1600xf32>
        %2 = affine.load %alloc_3[%arg3, %arg4] : memref<1200x1600xf32>
        %3 = arith.mulf %1, %2 : f32
        %4 = arith.subf %0, %3 : f32
        %5 = affine.load %alloc_4[%arg3, %arg4] : memref<1200x1600xf32>
        %6 = arith.mulf %1, %1 : f32
        %7 = arith.subf %5, %6 : f32
        %8 = arith.addf %7, %cst : f32
        %9 = arith.divf %4, %8 : f32
        affine.store %9, %alloc_6[%arg3, %arg4] : memref<1200x1600xf32>
      }
    }
    affine.for %arg3 = 1 to 1199 {
      affine.for %arg4 = 1 to 1599 {
        %0 = affine.load %alloc_3[%arg3, %arg4] : memref<1200x1600xf32>
        %1 = affine.load %alloc_6[%arg3, %arg4] : memref<1200x1600xf32>
        %2 = affine.load %alloc_2[%arg3, %arg4] : memref<1200x1600xf32>
        %3 = arith.mulf %1, %2 : f32
        %4 = arith.subf %0, %3 : f32
        affine.store %4, %alloc_7[%arg3, %arg4] : memref<1200x1600xf32>
      }
    }
    affine.for %arg3 = 2 to 1198 {
      affine.for %arg4 = 2 to 1598 {
        %0 = affine.load %alloc_6[%arg3 - 1, %arg4 - 1] : memref<1200x1600xf32>
        %1 = affine.load %alloc_6[%arg3 - 1, %arg4] : memref<1200x1600xf32>
        %2 = arith.addf %0, %1 : f32
        %3 = affine.load %alloc_6[%arg3 - 1, %arg4 + 1] : memref<1200x1600xf32>
        %4 = arith.addf %2, %3 : f32
        %5 = affine.load %alloc_6[%arg3, %arg4 - 1] : memref<1200x1600xf32>
        %6 = arith.addf %4, %5 : f32
        %7 = affine.load %alloc_6[%arg3, %arg4] : memref<1200x1600xf32>
        %8 = arith.addf %6, %7 : f32
        %9 = affine.load %alloc_6[%arg3, %arg4 + 1] : memref<1200x1600xf32>
        %10 = arith.addf %8, %9 : f32
        %11 = affine.load %alloc_6[%arg3 + 1, %arg4 - 1] : memref<1200x1600xf32>
        %12 = arith.addf %10, %11 : f32
        %13 = affine.load %alloc_6[%arg3 + 1, %arg4] : memref<1200x1600xf32>
        %14 = arith.addf %12, %13 : f32
        %15 = affine.load %alloc_6[%arg3 + 1, %arg4 + 1] : memref<1200x1600xf32>
        %16 = arith.addf %14, %15 : f32
        %17 = arith.mulf %16, %cst_0 : f32
        affine.store %17, %alloc_4[%arg3, %arg4] : memref<1200x1600xf32>
      }
    }
    affine.for %arg3 = 2 to 1198 {
      affine.for %arg4 = 2 to 1598 {
        %0 = affine.load %alloc_7[%arg3 - 1, %arg4 - 1] : memref<1200x1600xf32>
        %1 = affine.load %alloc_7[%arg3 - 1, %arg4] : memref<1200x1600xf32>
        %2 = arith.addf %0, %1 : f32
        %3 = affine.load %alloc_7[%arg3 - 1, %arg4 + 1] : memref<1200x1600xf32>
        %4 = arith.addf %2, %3 : f32
        %5 = affine.load %alloc_7[%arg3, %arg4 - 1] : memref<1200x1600xf32>
        %6 = arith.addf %4, %5 : f32
        %7 = affine.load %alloc_7[%arg3, %arg4] : memref<1200x1600xf32>
        %8 = arith.addf %6, %7 : f32
        %9 = affine.load %alloc_7[%arg3, %arg4 + 1] : memref<1200x1600xf32>
        %10 = arith.addf %8, %9 : f32
        %11 = affine.load %alloc_7[%arg3 + 1, %arg4 - 1] : memref<1200x1600xf32>
        %12 = arith.addf %10, %11 : f32
        %13 = affine.load %alloc_7[%arg3 + 1, %arg4] : memref<1200x1600xf32>
        %14 = arith.addf %12, %13 : f32
        %15 = affine.load %alloc_7[%arg3 + 1, %arg4 + 1] : memref<1200x1600xf32>
        %16 = arith.addf %14, %15 : f32
        %17 = arith.mulf %16, %cst_0 : f32
        affine.store %17, %alloc_5[%arg3, %arg4] : memref<1200x1600xf32>
      }
    }
    affine.for %arg3 = 2 to 1198 {
      affine.for %arg4 = 2 to 1598 {
        %0 = affine.load %alloc_4[%arg3, %arg4] : memref<1200x1600xf32>
        %1 = affine.load %arg0[%arg3, %arg4] : memref<1200x1600xf32>
        %2 = arith.mulf %0, %1 : f32
        %3 = affine.load %alloc_5[%arg3, %arg4] : memref<1200x1600xf32>
        %4 = arith.addf %2, %3 : f32
        affine.store %4, %arg2[%arg3, %arg4] : memref<1200x1600xf32>
      }
    }
    memref.dealloc %alloc : memref<1200x1600xf32>
    memref.dealloc %alloc_1 : memref<1200x1600xf32>
    memref.dealloc %alloc_2 : memref<1200x1600xf32>
    memref.dealloc %alloc_3 : memref<1200x1600xf32>
    memref.dealloc %alloc_4 : memref<1200x1600xf32>
    memref.dealloc %alloc_5 : memref<1200x1600xf32>
    memref.dealloc %alloc_6 : memref<1200x1600xf32>
    memref.dealloc %alloc_7 : memref<1200x1600xf32>
    return
  }
}
