// One step of the 2D wave equation with a fourth-order Laplacian and a damping layer.
module {
  func.func @damped_wave(%arg0: memref<1800x2000xf32> {llvm.noalias}, %arg1: memref<1800x2000xf32> {llvm.noalias}, %arg2: memref<1800x2000xf32> {llvm.noalias}, %arg3: memref<1800x2000xf32> {llvm.noalias}, %arg4: f32) {
    %cst = arith.constant 1.000000e+00 : f32
    %cst_0 = arith.constant 2.000000e+00 : f32
    %cst_1 = arith.constant 5.000000e+00 : f32
    %cst_2 = arith.constant 0.0833333358 : f32
    %cst_3 = arith.constant 1.33333337 : f32
    %alloc = memref.alloc() : memref<1800x2000xf32>
    %alloc_4 = memref.alloc() : memref<1800x2000xf32>
    affine.for %arg5 = 2 to 1798 {
      affine.for %arg6 = 2 to 1998 {
        %0 = affine.load %arg0[%arg5 - 1, %arg6] : memref<1800x2000xf32>
        %1 = affine.load %arg0[%arg5 + 1, %arg6] : memref<1800x2000xf32>
        %2 = arith.addf %0, %1 : f32
        %3 = affine.load %arg0[%arg5, %arg6 - 1] : memref<1800x2000xf32>
        %4 = arith.addf %2, %3 : f32
        %5 = affine.load %arg0[%arg5, %arg6 + 1] : memref<1800x2000xf32>
        %6 = arith.addf %4, %5 : f32
        %7 = arith.mulf %6, %cst_3 : f32
        %8 = affine.load %arg0[%arg5 - 2, %arg6] : memref<1800x2000xf32>
        %9 = affine.load %arg0[%arg5 + 2, %arg6] : memref<1800x2000xf32>
        %10 = arith.addf %8, %9 : f32
        %11 = affine.load %arg0[%arg5, %arg6 - 2] : memref<1800x2000xf32>
        %12 = arith.addf %10, %11 : f32
        %13 = affine.load %arg0[%arg5, %arg6 + 2] : memref<1800x2000xf32>
        %14 = arith.addf %12, %13 : f32
        %15 = arith.mulf %14, %cst_2 : f32
        %16 = arith.subf %7, %15 : f32
        %17 = affine.load %arg0[%arg5, %arg6] : memref<1800x2000xf32>
        %18 = arith.mulf %17, %cst_1 : f32
        %19 = arith.subf %16, %18 : f32
        affine.store %19, %alloc[%arg5, %arg6] : memref<1800x2000xf32>
      }
    }
    affine.for %arg5 = 2 to 1798 {
      affine.for %arg6 = 2 to 1998 {
        %0 = affine.load %arg0[%arg5, %arg6] : memref<1800x2000xf32>
        %1 = arith.mulf %0, %cst_0 : f32
        %2 = affine.load %arg3[%arg5, %arg6] : memref<1800x2000xf32>
        %3 = arith.mulf %2, %arg4 : f32
        %4 = arith.subf %cst, %3 : f32
        %5 = affine.load %arg1[%arg5, %arg6] : memref<1800x2000xf32>
        %6 = arith.mulf %4, %5 : f32
        %7 = arith.subf %1, %6 : f32
        %8 = affine.load %arg2[%arg5, %arg6] : memref<1800x2000xf32>
        %9 = arith.mulf %8, %8 : f32
        %10 = arith.mulf %9, %arg4 : f32
        %11 = arith.mulf %10, %arg4 : f32
        %12 = affine.load %alloc[%arg5, %arg6] : memref<1800x2000xf32>
        %13 = arith.mulf %11, %12 : f32
        %14 = arith.addf %7, %13 : f32
        %15 = arith.addf %3, %cst : f32
        %16 = arith.divf %14, %15 : f32
        affine.store %16, %alloc_4[%arg5, %arg6] : memref<1800x2000xf32>
      }
    }
    affine.for %arg5 = 2 to 1798 {
      affine.for %arg6 = 2 to 1998 {
        %0 = affine.load %arg0[%arg5, %arg6] : memref<1800x2000xf32>
        affine.store %0, %arg1[%arg5, %arg6] : memref<1800x2000xf32>
      }
    }
    affine.for %arg5 = 2 to 1798 {
      affine.for %arg6 = 2 to 1998 {
        %0 = affine.load %alloc_4[%arg5, %arg6] : memref<1800x2000xf32>
        affine.store %0, %arg0[%arg5, %arg6] : memref<1800x2000xf32>
      }
    }
    memref.dealloc %alloc : memref<1800x2000xf32>
    memref.dealloc %alloc_4 : memref<1800x2000xf32>
    return
  }
}
