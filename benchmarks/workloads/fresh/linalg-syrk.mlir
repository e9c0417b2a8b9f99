// A symmetric rank-k update of the lower triangle of a matrix.
// time: dims=400,400,400,300 ints=400,300
// run: dims=19,19,19,11 ints=19,11
#map = affine_map<(d0) -> (d0 + 1)>
module {
  func.func @syrk(%arg0: i32, %arg1: i32, %arg2: f64, %arg3: f64, %arg4: memref<?x?xf64>, %arg5: memref<?x?xf64>) {
    %0 = arith.index_cast %arg0 : i32 to index
    %1 = arith.index_cast %arg1 : i32 to index
    affine.for %arg6 = 0 to %0 {
      affine.for %arg7 = 0 to #map(%arg6) {
        %2 = affine.load %arg4[%arg6, %arg7] : memref<?x?xf64>
        %3 = arith.mulf %2, %arg3 : f64
        affine.store %3, %arg4[%arg6, %arg7] : memref<?x?xf64>
      }
      affine.for %arg7 = 0 to %1 {
        affine.for %arg8 = 0 to #map(%arg6) {
          %2 = affine.load %arg4[%arg6, %arg8] : memref<?x?xf64>
          %3 = affine.load %arg5[%arg6, %arg7] : memref<?x?xf64>
          %4 = arith.mulf %arg2, %3 : f64
          %5 = affine.load %arg5[%arg8, %arg7] : memref<?x?xf64>
          %6 = arith.mulf %4, %5 : f64
          %7 = arith.addf %2, %6 : f64
          affine.store %7, %arg4[%arg6, %arg8] : memref<?x?xf64>
        }
      }
    }
    return
  }
}
