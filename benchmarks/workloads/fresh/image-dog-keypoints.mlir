// Blob detection: two binomial blurs, their difference and thresholded 3x3 non-maximum suppression.
// Loops in the style of a C front end.
// time: dims=1440,2560
// run: dims=19,37
// run: dims=7,7
// run: dims=3,9
#map = affine_map<()[s0] -> (s0 - 1)>
#map1 = affine_map<()[s0] -> (s0 - 2)>
#map2 = affine_map<()[s0] -> (s0 - 3)>
module {
  func.func @dog_keypoints(%arg0: memref<?x?xf32>, %arg1: memref<?x?xf32>) {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 3.000000e-02 : f32
    %cst_1 = arith.constant 2.500000e-01 : f32
    %cst_2 = arith.constant 2.000000e+00 : f32
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg0, %c0 : memref<?x?xf32>
    %dim_3 = memref.dim %arg0, %c1 : memref<?x?xf32>
    %alloc = memref.alloc(%dim, %dim_3) : memref<?x?xf32>
    %alloc_4 = memref.alloc(%dim, %dim_3) : memref<?x?xf32>
    %alloc_5 = memref.alloc(%dim, %dim_3) : memref<?x?xf32>
    %alloc_6 = memref.alloc(%dim, %dim_3) : memref<?x?xf32>
    affine.for %arg2 = 0 to %dim {
      affine.for %arg3 = 1 to #map()[%dim_3] {
        %0 = affine.load %arg0[%arg2, %arg3 - 1] : memref<?x?xf32>
        %1 = affine.load %arg0[%arg2, %arg3] : memref<?x?xf32>
        %2 = arith.mulf %1, %cst_2 : f32
        %3 = arith.addf %0, %2 : f32
        %4 = affine.load %arg0[%arg2, %arg3 + 1] : memref<?x?xf32>
        %5 = arith.addf %3, %4 : f32
        %6 = arith.mulf %5, %cst_1 : f32
        affine.store %6, %alloc[%arg2, %arg3] : memref<?x?xf32>
      }
    }
    affine.for %arg2 = 1 to #map()[%dim] {
      affine.for %arg3 = 1 to #map()[%dim_3] {
        %0 = affine.load %alloc[%arg2 - 1, %arg3] : memref<?x?xf32>
        %1 = affine.load %alloc[%arg2, %arg3] : memref<?x?xf32>
        %2 = arith.mulf %1, %cst_2 : f32
        %3 = arith.addf %0, %2 : f32
        %4 = affine.load %alloc[%arg2 + 1, %arg3] : memref<?x?xf32>
        %5 = arith.addf %3, %4 : f32
        %6 = arith.mulf %5, %cst_1 : f32
        affine.store %6, %alloc_4[%arg2, %arg3] : memref<?x?xf32>
      }
    }
    affine.for %arg2 = 1 to #map()[%dim] {
      affine.for %arg3 = 2 to #map1()[%dim_3] {
        %0 = affine.load %alloc_4[%arg2, %arg3 - 1] : memref<?x?xf32>
        %1 = affine.load %alloc_4[%arg2, %arg3] : memref<?x?xf32>
        %2 = arith.mulf %1, %cst_2 : f32
        %3 = arith.addf %0, %2 : f32
        %4 = affine.load %alloc_4[%arg2, %arg3 + 1] : memref<?x?xf32>
        %5 = arith.addf %3, %4 : f32
        %6 = arith.mulf %5, %cst_1 : f32
        affine.store %6, %alloc[%arg2, %arg3] : memref<?x?xf32>
      }
    }
    affine.for %arg2 = 2 to #map1()[%dim] {
      affine.for %arg3 = 2 to #map1()[%dim_3] {
        %0 = affine.load %alloc[%arg2 - 1, %arg3] : memref<?x?xf32>
        %1 = affine.load %alloc[%arg2, %arg3] : memref<?x?xf32>
        %2 = arith.mulf %1, %cst_2 : f32
        %3 = arith.addf %0, %2 : f32
        %4 = affine.load %alloc[%arg2 + 1, %arg3] : memref<?x?xf32>
        %5 = arith.addf %3, %4 : f32
        %6 = arith.mulf %5, %cst_1 : f32
        affine.store %6, %alloc_5[%arg2, %arg3] : memref<?x?xf32>
      }
    }
    affine.for %arg2 = 2 to #map1()[%dim] {
      affine.for %arg3 = 2 to #map1()[%dim_3] {
        %0 = affine.load %alloc_4[%arg2, %arg3] : memref<?x?xf32>
        %1 = affine.load %alloc_5[%arg2, %arg3] : memref<?x?xf32>
        %2 = arith.subf %0, %1 : f32
        %3 = math.absf %2 : f32
        affine.store %3, %alloc_6[%arg2, %arg3] : memref<?x?xf32>
      }
    }
    affine.for %arg2 = 3 to #map2()[%dim] {
      affine.for %arg3 = 3 to #map2()[%dim_3] {
        %0 = affine.load %alloc_6[%arg2 - 1, %arg3 - 1] : memref<?x?xf32>
        %1 = affine.load %alloc_6[%arg2 - 1, %arg3] : memref<?x?xf32>
        %2 = arith.cmpf ogt, %0, %1 : f32
        %3 = arith.select %2, %0, %1 : f32
        %4 = affine.load %alloc_6[%arg2 - 1, %arg3 + 1] : memref<?x?xf32>
        %5 = arith.cmpf ogt, %3, %4 : f32
        %6 = arith.select %5, %3, %4 : f32
        %7 = affine.load %alloc_6[%arg2, %arg3 - 1] : memref<?x?xf32>
        %8 = arith.cmpf ogt, %6, %7 : f32
        %9 = arith.select %8, %6, %7 : f32
        %10 = affine.load %alloc_6[%arg2, %arg3 + 1] : memref<?x?xf32>
        %11 = arith.cmpf ogt, %9, %10 : f32
        %12 = arith.select %11, %9, %10 : f32
        %13 = affine.load %alloc_6[%arg2 + 1, %arg3 - 1] : memref<?x?xf32>
        %14 = arith.cmpf ogt, %12, %13 : f32
        %15 = arith.select %14, %12, %13 : f32
        %16 = affine.load %alloc_6[%arg2 + 1, %arg3] : memref<?x?xf32>
        %17 = arith.cmpf ogt, %15, %16 : f32
        %18 = arith.select %17, %15, %16 : f32
        %19 = affine.load %alloc_6[%arg2 + 1, %arg3 + 1] : memref<?x?xf32>
        %20 = arith.cmpf ogt, %18, %19 : f32
        %21 = arith.select %20, %18, %19 : f32
        %22 = affine.load %alloc_6[%arg2, %arg3] : memref<?x?xf32>
        %23 = arith.cmpf ogt, %22, %21 : f32
        %24 = arith.cmpf ogt, %22, %cst_0 : f32
        %25 = arith.andi %23, %24 : i1
        %26 = arith.select %25, %22, %cst : f32
        affine.store %26, %arg1[%arg2, %arg3] : memref<?x?xf32>
      }
    }
    memref.dealloc %alloc : memref<?x?xf32>
    memref.dealloc %alloc_4 : memref<?x?xf32>
    memref.dealloc %alloc_5 : memref<?x?xf32>
    memref.dealloc %alloc_6 : memref<?x?xf32>
    return
  }
}
