// Canny edges: gradients, thinning along the gradient direction, two thresholds and one pass of hysteresis.
// Loops in the style of a C front end.
module {
  func.func @canny(%arg0: memref<1200x1920xf32> {llvm.noalias}, %arg1: memref<1200x1920xf32> {llvm.noalias}) {
    %cst = arith.constant 2.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %cst_1 = arith.constant 2.000000e-01 : f32
    %cst_2 = arith.constant 4.000000e-01 : f32
    %cst_3 = arith.constant 0.000000e+00 : f32
    %cst_4 = arith.constant 2.41421366 : f32
    %cst_5 = arith.constant 0.414213568 : f32
    %cst_6 = arith.constant 5.000000e-01 : f32
    %alloc = memref.alloc() : memref<1200x1920xf32>
    %alloc_7 = memref.alloc() : memref<1200x1920xf32>
    %alloc_8 = memref.alloc() : memref<1200x1920xf32>
    %alloc_9 = memref.alloc() : memref<1200x1920xf32>
    %alloc_10 = memref.alloc() : memref<1200x1920xf32>
    affine.for %arg2 = 1 to 1199 {
      affine.for %arg3 = 1 to 1919 {
        %0 = affine.load %arg0[%arg2, %arg3 + 1] : memref<1200x1920xf32>
        %1 = affine.load %arg0[%arg2, %arg3 - 1] : memref<1200x1920xf32>
        %2 = arith.subf %0, %1 : f32
        %3 = arith.mulf %2, %cst_6 : f32
        affine.store %3, %alloc[%arg2, %arg3] : memref<1200x1920xf32>
        %4 = affine.load %arg0[%arg2 + 1, %arg3] : memref<1200x1920xf32>
        %5 = affine.load %arg0[%arg2 - 1, %arg3] : memref<1200x1920xf32>
        %6 = arith.subf %4, %5 : f32
        %7 = arith.mulf %6, %cst_6 : f32
        affine.store %7, %alloc_7[%arg2, %arg3] : memref<1200x1920xf32>
      }
    }
    affine.for %arg2 = 1 to 1199 {
      affine.for %arg3 = 1 to 1919 {
        %0 = affine.load %alloc[%arg2, %arg3] : memref<1200x1920xf32>
        %1 = affine.load %alloc_7[%arg2, %arg3] : memref<1200x1920xf32>
        %2 = arith.mulf %0, %0 : f32
        %3 = arith.mulf %1, %1 : f32
        %4 = arith.addf %2, %3 : f32
        %5 = math.sqrt %4 : f32
        affine.store %5, %alloc_8[%arg2, %arg3] : memref<1200x1920xf32>
      }
    }
    affine.for %arg2 = 2 to 1198 {
      affine.for %arg3 = 2 to 1918 {
        %0 = affine.load %alloc[%arg2, %arg3] : memref<1200x1920xf32>
        %1 = affine.load %alloc_7[%arg2, %arg3] : memref<1200x1920xf32>
        %2 = affine.load %alloc_8[%arg2, %arg3] : memref<1200x1920xf32>
        %3 = math.absf %0 : f32
        %4 = math.absf %1 : f32
        %5 = arith.mulf %3, %cst_5 : f32
        %6 = arith.cmpf olt, %4, %5 : f32
        %7 = affine.load %alloc_8[%arg2, %arg3 + 1] : memref<1200x1920xf32>
        %8 = affine.load %alloc_8[%arg2, %arg3 - 1] : memref<1200x1920xf32>
        %9 = arith.cmpf ogt, %7, %8 : f32
        %10 = arith.select %9, %7, %8 : f32
        %11 = arith.mulf %3, %cst_4 : f32
        %12 = arith.cmpf ogt, %4, %11 : f32
        %13 = affine.load %alloc_8[%arg2 + 1, %arg3] : memref<1200x1920xf32>
        %14 = affine.load %alloc_8[%arg2 - 1, %arg3] : memref<1200x1920xf32>
        %15 = arith.cmpf ogt, %13, %14 : f32
        %16 = arith.select %15, %13, %14 : f32
        %17 = arith.mulf %0, %1 : f32
        %18 = arith.cmpf ogt, %17, %cst_3 : f32
        %19 = affine.load %alloc_8[%arg2 + 1, %arg3 + 1] : memref<1200x1920xf32>
        %20 = affine.load %alloc_8[%arg2 - 1, %arg3 - 1] : memref<1200x1920xf32>
        %21 = arith.cmpf ogt, %19, %20 : f32
        %22 = arith.select %21, %19, %20 : f32
        %23 = affine.load %alloc_8[%arg2 + 1, %arg3 - 1] : memref<1200x1920xf32>
        %24 = affine.load %alloc_8[%arg2 - 1, %arg3 + 1] : memref<1200x1920xf32>
        %25 = arith.cmpf ogt, %23, %24 : f32
        %26 = arith.select %25, %23, %24 : f32
        %27 = arith.select %18, %22, %26 : f32
        %28 = arith.select %12, %16, %27 : f32
        %29 = arith.select %6, %10, %28 : f32
        %30 = arith.cmpf oge, %2, %29 : f32
        %31 = arith.select %30, %2, %cst_3 : f32
        affine.store %31, %alloc_9[%arg2, %arg3] : memref<1200x1920xf32>
      }
    }
    affine.for %arg2 = 2 to 1198 {
      affine.for %arg3 = 2 to 1918 {
        %0 = affine.load %alloc_9[%arg2, %arg3] : memref<1200x1920xf32>
        %1 = arith.cmpf ogt, %0, %cst_2 : f32
        %2 = arith.cmpf ogt, %0, %cst_1 : f32
        %3 = arith.select %2, %cst_0, %cst_3 : f32
        %4 = arith.select %1, %cst, %3 : f32
        affine.store %4, %alloc_10[%arg2, %arg3] : memref<1200x1920xf32>
      }
    }
    affine.for %arg2 = 3 to 1197 {
      affine.for %arg3 = 3 to 1917 {
        %0 = affine.load %alloc_10[%arg2 - 1, %arg3 - 1] : memref<1200x1920xf32>
        %1 = affine.load %alloc_10[%arg2 - 1, %arg3] : memref<1200x1920xf32>
        %2 = arith.cmpf ogt, %0, %1 : f32
        %3 = arith.select %2, %0, %1 : f32
        %4 = affine.load %alloc_10[%arg2 - 1, %arg3 + 1] : memref<1200x1920xf32>
        %5 = arith.cmpf ogt, %3, %4 : f32
        %6 = arith.select %5, %3, %4 : f32
        %7 = affine.load %alloc_10[%arg2, %arg3 - 1] : memref<1200x1920xf32>
        %8 = arith.cmpf ogt, %6, %7 : f32
        %9 = arith.select %8, %6, %7 : f32
        %10 = affine.load %alloc_10[%arg2, %arg3] : memref<1200x1920xf32>
        %11 = arith.cmpf ogt, %9, %10 : f32
        %12 = arith.select %11, %9, %10 : f32
        %13 = affine.load %alloc_10[%arg2, %arg3 + 1] : memref<1200x1920xf32>
        %14 = arith.cmpf ogt, %12, %13 : f32
        %15 = arith.select %14, %12, %13 : f32
        %16 = affine.load %alloc_10[%arg2 + 1, %arg3 - 1] : memref<1200x1920xf32>
        %17 = arith.cmpf ogt, %15, %16 : f32
        %18 = arith.select %17, %15, %16 : f32
        %19 = affine.load %alloc_10[%arg2 + 1, %arg3] : memref<1200x1920xf32>
        %20 = arith.cmpf ogt, %18, %19 : f32
        %21 = arith.select %20, %18, %19 : f32
        %22 = affine.load %alloc_10[%arg2 + 1, %arg3 + 1] : memref<1200x1920xf32>
        %23 = arith.cmpf ogt, %21, %22 : f32
        %24 = arith.select %23, %21, %22 : f32
        %25 = arith.cmpf ogt, %10, %cst_3 : f32
        %26 = arith.cmpf ogt, %24, %cst_0 : f32
        %27 = arith.andi %25, %26 : i1
        %28 = arith.select %27, %cst_0, %cst_3 : f32
        affine.store %28, %arg1[%arg2, %arg3] : memref<1200x1920xf32>
      }
    }
    memref.dealloc %alloc : memref<1200x1920xf32>
    memref.dealloc %alloc_7 : memref<1200x1920xf32>
    memref.dealloc %alloc_8 : memref<1200x1920xf32>
    memref.dealloc %alloc_9 : memref<1200x1920xf32>
    memref.dealloc %alloc_10 : memref<1200x1920xf32>
    return
  }
}
