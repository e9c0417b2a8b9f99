// White top-hat of an 8-bit image: a separable 3x3 erosion, a dilation and the difference.
// time: dims=4000,6000 ints=4000,6000
// run: dims=19,37 ints=19,37
#map = affine_map<()[s0] -> (s0 - 1)>
#map1 = affine_map<()[s0] -> (s0 - 2)>
module {
  func.func @top_hat(%arg0: i32, %arg1: i32, %arg2: memref<?x?xi8>, %arg3: memref<?x?xi8>) {
    %0 = arith.index_cast %arg0 : i32 to index
    %1 = arith.index_cast %arg1 : i32 to index
    %alloc = memref.alloc(%0, %1) : memref<?x?xi8>
    %alloc_0 = memref.alloc(%0, %1) : memref<?x?xi8>
    %alloc_1 = memref.alloc(%0, %1) : memref<?x?xi8>
    %alloc_2 = memref.alloc(%0, %1) : memref<?x?xi8>
    affine.for %arg4 = 0 to %0 {
      affine.for %arg5 = 1 to #map()[%1] {
        %2 = affine.load %arg2[%arg4, %arg5 - 1] : memref<?x?xi8>
        %3 = affine.load %arg2[%arg4, %arg5] : memref<?x?xi8>
        %4 = arith.minui %2, %3 : i8
        %5 = affine.load %arg2[%arg4, %arg5 + 1] : memref<?x?xi8>
        %6 = arith.minui %4, %5 : i8
        affine.store %6, %alloc[%arg4, %arg5] : memref<?x?xi8>
      }
    }
    affine.for %arg4 = 1 to #map()[%0] {
      affine.for %arg5 = 1 to #map()[%1] {
        %2 = affine.load %alloc[%arg4 - 1, %arg5] : memref<?x?xi8>
        %3 = affine.load %alloc[%arg4, %arg5] : memref<?x?xi8>
        %4 = arith.minui %2, %3 : i8
        %5 = affine.load %alloc[%arg4 + 1, %arg5] : memref<?x?xi8>
        %6 = arith.minui %4, %5 : i8
        affine.store %6, %alloc_0[%arg4, %arg5] : memref<?x?xi8>
      }
    }
    affine.for %arg4 = 1 to #map()[%0] {
      affine.for %arg5 = 2 to #map1()[%1] {
        %2 = affine.load %alloc_0[%arg4, %arg5 - 1] : memref<?x?xi8>
        %3 = affine.load %alloc_0[%arg4, %arg5] : memref<?x?xi8>
        %4 = arith.maxui %2, %3 : i8
        %5 = affine.load %alloc_0[%arg4, %arg5 + 1] : memref<?x?xi8>
        %6 = arith.maxui %4, %5 : i8
        affine.store %6, %alloc_1[%arg4, %arg5] : memref<?x?xi8>
      }
    }
    affine.for %arg4 = 2 to #map1()[%0] {
      affine.for %arg5 = 2 to #map1()[%1] {
        %2 = affine.load %alloc_1[%arg4 - 1, %arg5] : memref<?x?xi8>
        %3 = affine.load %alloc_1[%arg4, %arg5] : memref<?x?xi8>
        %4 = arith.maxui %2, %3 : i8
        %5 = affine.load %alloc_1[%arg4 + 1, %arg5] : memref<?x?xi8>
        %6 = arith.maxui %4, %5 : i8
        affine.store %6, %alloc_2[%arg4, %arg5] : memref<?x?xi8>
      }
    }
    affine.for %arg4 = 2 to #map1()[%0] {
      affine.for %arg5 = 2 to #map1()[%1] {
        %2 = affine.load %arg2[%arg4, %arg5] : memref<?x?xi8>
        %3 = affine.load %alloc_2[%arg4, %arg5] : memref<?x?xi8>
        %4 = arith.subi %2, %3 : i8
        affine.store %4, %arg3[%arg4, %arg5] : memref<?x?xi8>
      }
    }
    memref.dealloc %alloc : memref<?x?xi8>
    memref.dealloc %alloc_0 : memref<?x?xi8>
    memref.dealloc %alloc_1 : memref<?x?xi8>
    memref.dealloc %alloc_2 : memref<?x?xi8>
    return
  }
}
