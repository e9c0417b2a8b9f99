// Time steps of the 3D heat equation, alternating between two grids.
// time: dims=160 ints=2,160
// run: dims=9 ints=2,9
#map = affine_map<()[s0] -> (s0 - 1)>
module {
  func.func @heat_3d(%arg0: i32, %arg1: i32, %arg2: memref<?x160x160xf64>, %arg3: memref<?x160x160xf64>) {
    %cst = arith.constant 2.000000e+00 : f64
    %cst_0 = arith.constant 1.250000e-01 : f64
    %0 = arith.index_cast %arg0 : i32 to index
    %1 = arith.index_cast %arg1 : i32 to index
    affine.for %arg4 = 0 to %0 {
      affine.for %arg5 = 1 to #map()[%1] {
        affine.for %arg6 = 1 to #map()[%1] {
          affine.for %arg7 = 1 to #map()[%1] {
            %2 = affine.load %arg2[%arg5 + 1, %arg6, %arg7] : memref<?x160x160xf64>
            %3 = affine.load %arg2[%arg5, %arg6, %arg7] : memref<?x160x160xf64>
            %4 = arith.mulf %3, %cst : f64
            %5 = arith.subf %2, %4 : f64
            %6 = affine.load %arg2[%arg5 - 1, %arg6, %arg7] : memref<?x160x160xf64>
            %7 = arith.addf %5, %6 : f64
            %8 = arith.mulf %7, %cst_0 : f64
            %9 = affine.load %arg2[%arg5, %arg6 + 1, %arg7] : memref<?x160x160xf64>
            %10 = arith.subf %9, %4 : f64
            %11 = affine.load %arg2[%arg5, %arg6 - 1, %arg7] : memref<?x160x160xf64>
            %12 = arith.addf %10, %11 : f64
            %13 = arith.mulf %12, %cst_0 : f64
            %14 = arith.addf %8, %13 : f64
            %15 = affine.load %arg2[%arg5, %arg6, %arg7 + 1] : memref<?x160x160xf64>
            %16 = arith.subf %15, %4 : f64
            %17 = affine.load %arg2[%arg5, %arg6, %arg7 - 1] : memref<?x160x160xf64>
            %18 = arith.addf %16, %17 : f64
            %19 = arith.mulf %18, %cst_0 : f64
            %20 = arith.addf %14, %19 : f64
            %21 = arith.addf %20, %3 : f64
            affine.store %21, %arg3[%arg5, %arg6, %arg7] : memref<?x160x160xf64>
          }
        }
      }
      affine.for %arg5 = 1 to #map()[%1] {
        affine.for %arg6 = 1 to #map()[%1] {
          affine.for %arg7 = 1 to #map()[%1] {
            %2 = affine.load %arg3[%arg5 + 1, %arg6, %arg7] : memref<?x160x160xf64>
            %3 = affine.load %arg3[%arg5, %arg6, %arg7] : memref<?x160x160xf64>
            %4 = arith.mulf %3, %cst : f64
            %5 = arith.subf %2, %4 : f64
            %6 = affine.load %arg3[%arg5 - 1, %arg6, %arg7] : memref<?x160x160xf64>
            %7 = arith.addf %5, %6 : f64
            %8 = arith.mulf %7, %cst_0 : f64
            %9 = affine.load %arg3[%arg5, %arg6 + 1, %arg7] : memref<?x160x160xf64>
            %10 = arith.subf %9, %4 : f64
            %11 = affine.load %arg3[%arg5, %arg6 - 1, %arg7] : memref<?x160x160xf64>
            %12 = arith.addf %10, %11 : f64
            %13 = arith.mulf %12, %cst_0 : f64
            %14 = arith.addf %8, %13 : f64
            %15 = affine.load %arg3[%arg5, %arg6, %arg7 + 1] : memref<?x160x160xf64>
            %16 = arith.subf %15, %4 : f64
            %17 = affine.load %arg3[%arg5, %arg6, %arg7 - 1] : memref<?x160x160xf64>
            %18 = arith.addf %16, %17 : f64
            %19 = arith.mulf %18, %cst_0 : f64
            %20 = arith.addf %14, %19 : f64
            %21 = arith.addf %20, %3 : f64
            affine.store %21, %arg2[%arg5, %arg6, %arg7] : memref<?x160x160xf64>
          }
        }
      }
    }
    return
  }
}
