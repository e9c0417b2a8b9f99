// Sauvola binarisation of a scan: two integral images, the mean and deviation in a 15x15 window and the threshold.
// Loops in the style of a C front end.
// time: dims=1400,1000
// run: dims=23,37
// run: dims=16,16
// run: dims=3,9
#map = affine_map<()[s0] -> (s0 - 7)>
module {
  func.func @sauvola(%arg0: memref<?x?xf64>, %arg1: memref<?x?xf64>) {
    %cst = arith.constant 2.000000e-01 : f64
    %cst_0 = arith.constant 1.000000e+00 : f64
    %cst_1 = arith.constant 2.000000e+00 : f64
    %cst_2 = arith.constant 0.0044444444444444444 : f64
    %cst_3 = arith.constant 0.000000e+00 : f64
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg0, %c0 : memref<?x?xf64>
    %dim_4 = memref.dim %arg0, %c1 : memref<?x?xf64>
    %alloc = memref.alloc(%dim, %dim_4) : memref<?x?xf64>
    %alloc_5 = memref.alloc(%dim, %dim_4) : memref<?x?xf64>
    %alloc_6 = memref.alloc(%dim, %dim_4) : memref<?x?xf64>
    %alloc_7 = memref.alloc(%dim, %dim_4) : memref<?x?xf64>
    affine.for %arg2 = 0 to %dim {
      %0 = affine.for %arg3 = 0 to %dim_4 iter_args(%arg4 = %cst_3) -> (f64) {
        %1 = affine.load %arg0[%arg2, %arg3] : memref<?x?xf64>
        %2 = arith.addf %arg4, %1 : f64
        affine.store %2, %alloc[%arg2, %arg3] : memref<?x?xf64>
        affine.yield %2 : f64
      }
    }
    affine.for %arg2 = 1 to %dim {
      affine.for %arg3 = 0 to %dim_4 {
        %0 = affine.load %alloc[%arg2, %arg3] : memref<?x?xf64>
        %1 = affine.load %alloc[%arg2 - 1, %arg3] : memref<?x?xf64>
        %2 = arith.addf %0, %1 : f64
        affine.store %2, %alloc[%arg2, %arg3] : memref<?x?xf64>
      }
    }
    affine.for %arg2 = 0 to %dim {
      %0 = affine.for %arg3 = 0 to %dim_4 iter_args(%arg4 = %cst_3) -> (f64) {
        %1 = affine.load %arg0[%arg2, %arg3] : memref<?x?xf64>
        %2 = arith.mulf %1, %1 : f64
        %3 = arith.addf %arg4, %2 : f64
        affine.store %3, %alloc_5[%arg2, %arg3] : memref<?x?xf64>
        affine.yield %3 : f64
      }
    }
    affine.for %arg2 = 1 to %dim {
      affine.for %arg3 = 0 to %dim_4 {
        %0 = affine.load %alloc_5[%arg2, %arg3] : memref<?x?xf64>
        %1 = affine.load %alloc_5[%arg2 - 1, %arg3] : memref<?x?xf64>
        %2 = arith.addf %0, %1 : f64
        affine.store %2, %alloc_5[%arg2, %arg3] : memref<?x?xf64>
      }
    }
    affine.for %arg2 = 8 to #map()[%dim] {
      affine.for %arg3 = 8 to #map()[%dim_4] {
        %0 = affine.load %alloc[%arg2 + 7, %arg3 + 7] : memref<?x?xf64>
        %1 = affine.load %alloc[%arg2 - 8, %arg3 + 7] : memref<?x?xf64>
        %2 = arith.subf %0, %1 : f64
        %3 = affine.load %alloc[%arg2 + 7, %arg3 - 8] : memref<?x?xf64>
        %4 = arith.subf %2, %3 : f64
        %5 = affine.load %alloc[%arg2 - 8, %arg3 - 8] : memref<?x?xf64>
        %6 = arith.addf %4, %5 : f64
        %7 = arith.mulf %6, %cst_2 : f64
        affine.store %7, %alloc_6[%arg2, %arg3] : memref<?x?xf64>
      }
    }
    affine.for %arg2 = 8 to #map()[%dim] {
      affine.for %arg3 = 8 to #map()[%dim_4] {
        %0 = affine.load %alloc_6[%arg2, %arg3] : memref<?x?xf64>
        %1 = affine.load %alloc_5[%arg2 + 7, %arg3 + 7] : memref<?x?xf64>
        %2 = affine.load %alloc_5[%arg2 - 8, %arg3 + 7] : memref<?x?xf64>
        %3 = arith.subf %1, %2 : f64
        %4 = affine.load %alloc_5[%arg2 + 7, %arg3 - 8] : memref<?x?xf64>
        %5 = arith.subf %3, %4 : f64
        %6 = affine.load %alloc_5[%arg2 - 8, %arg3 - 8] : memref<?x?xf64>
        %7 = arith.addf %5, %6 : f64
        %8 = arith.mulf %7, %cst_2 : f64
        %9 = arith.mulf %0, %0 : f64
        %10 = arith.subf %8, %9 : f64
        %11 = arith.cmpf ogt, %10, %cst_3 : f64
        %12 = arith.select %11, %10, %cst_3 : f64
        %13 = math.sqrt %12 : f64
        affine.store %13, %alloc_7[%arg2, %arg3] : memref<?x?xf64>
      }
    }
    affine.for %arg2 = 8 to #map()[%dim] {
      affine.for %arg3 = 8 to #map()[%dim_4] {
        %0 = affine.load %arg0[%arg2, %arg3] : memref<?x?xf64>
        %1 = affine.load %alloc_6[%arg2, %arg3] : memref<?x?xf64>
        %2 = affine.load %alloc_7[%arg2, %arg3] : memref<?x?xf64>
        %3 = arith.mulf %2, %cst_1 : f64
        %4 = arith.subf %3, %cst_0 : f64
        %5 = arith.mulf %4, %cst : f64
        %6 = arith.addf %5, %cst_0 : f64
        %7 = arith.mulf %1, %6 : f64
        %8 = arith.cmpf ogt, %0, %7 : f64
        %9 = arith.select %8, %cst_0, %cst_3 : f64
        affine.store %9, %arg1[%arg2, %arg3] : memref<?x?xf64>
      }
    }
    memref.dealloc %alloc : memref<?x?xf64>
    memref.dealloc %alloc_5 : memref<?x?xf64>
    memref.dealloc %alloc_6 : memref<?x?xf64>
    memref.dealloc %alloc_7 : memref<?x?xf64>
    return
  }
}
