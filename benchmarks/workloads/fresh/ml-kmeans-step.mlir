// One k-means step as array code writes it: distances, one-hot assignment and new centres.
// time: dims=12000
// run: dims=37
module {
  func.func @kmeans_step(%arg0: memref<?x16xf32>, %arg1: memref<24x16xf32>) -> memref<24x16xf32> {
    %cst = arith.constant 1.000000e+00 : f32
    %cst_0 = arith.constant 3.000000e+38 : f32
    %cst_1 = arith.constant 0.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg0, %c0 : memref<?x16xf32>
    %alloc = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x24x16xf32>
    affine.for %arg2 = 0 to %dim {
      affine.for %arg3 = 0 to 24 {
        affine.for %arg4 = 0 to 16 {
          %0 = affine.load %arg0[%arg2, %arg4] : memref<?x16xf32>
          %1 = affine.load %arg1[%arg3, %arg4] : memref<24x16xf32>
          %2 = arith.subf %0, %1 : f32
          affine.store %2, %alloc[%arg2, %arg3, %arg4] : memref<?x24x16xf32>
        }
      }
    }
    %alloc_2 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x24x16xf32>
    affine.for %arg2 = 0 to %dim {
      affine.for %arg3 = 0 to 24 {
        affine.for %arg4 = 0 to 16 {
          %0 = affine.load %alloc[%arg2, %arg3, %arg4] : memref<?x24x16xf32>
          %1 = arith.mulf %0, %0 : f32
          affine.store %1, %alloc_2[%arg2, %arg3, %arg4] : memref<?x24x16xf32>
        }
      }
    }
    %alloc_3 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x24xf32>
    affine.for %arg2 = 0 to %dim {
      affine.for %arg3 = 0 to 24 {
        affine.store %cst_1, %alloc_3[%arg2, %arg3] : memref<?x24xf32>
      }
    }
    affine.for %arg2 = 0 to %dim {
      affine.for %arg3 = 0 to 24 {
        affine.for %arg4 = 0 to 16 {
          %0 = affine.load %alloc_2[%arg2, %arg3, %arg4] : memref<?x24x16xf32>
          %1 = affine.load %alloc_3[%arg2, %arg3] : memref<?x24xf32>
          %2 = arith.addf %1, %0 : f32
          affine.store %2, %alloc_3[%arg2, %arg3] : memref<?x24xf32>
        }
      }
    }
    %alloc_4 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?xf32>
    affine.for %arg2 = 0 to %dim {
      affine.store %cst_0, %alloc_4[%arg2] : memref<?xf32>
    }
    affine.for %arg2 = 0 to %dim {
      affine.for %arg3 = 0 to 24 {
        %0 = affine.load %alloc_3[%arg2, %arg3] : memref<?x24xf32>
        %1 = affine.load %alloc_4[%arg2] : memref<?xf32>
        %2 = arith.minimumf %1, %0 : f32
        affine.store %2, %alloc_4[%arg2] : memref<?xf32>
      }
    }
    %alloc_5 = memref.alloc(%dim) {alignment = 64 : i64} : memref<?x24xf32>
    affine.for %arg2 = 0 to %dim {
      affine.for %arg3 = 0 to 24 {
        %0 = affine.load %alloc_3[%arg2, %arg3] : memref<?x24xf32>
        %1 = affine.load %alloc_4[%arg2] : memref<?xf32>
        %2 = arith.cmpf oeq, %0, %1 : f32
        %3 = arith.select %2, %cst, %cst_1 : f32
        affine.store %3, %alloc_5[%arg2, %arg3] : memref<?x24xf32>
      }
    }
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<24xf32>
    affine.for %arg2 = 0 to 24 {
      affine.store %cst_1, %alloc_6[%arg2] : memref<24xf32>
    }
    affine.for %arg2 = 0 to %dim {
      affine.for %arg3 = 0 to 24 {
        %0 = affine.load %alloc_5[%arg2, %arg3] : memref<?x24xf32>
        %1 = affine.load %alloc_6[%arg3] : memref<24xf32>
        %2 = arith.addf %1, %0 : f32
        affine.store %2, %alloc_6[%arg3] : memref<24xf32>
      }
    }
    %alloc_7 = memref.alloc() {alignment = 64 : i64} : memref<24x16xf32>
    affine.for %arg2 = 0 to 24 {
      affine.for %arg3 = 0 to 16 {
        affine.store %cst_1, %alloc_7[%arg2, %arg3] : memref<24x16xf32>
      }
    }
    affine.for %arg2 = 0 to %dim {
      affine.for %arg3 = 0 to 24 {
        affine.for %arg4 = 0 to 16 {
          %0 = affine.load %alloc_5[%arg2, %arg3] : memref<?x24xf32>
          %1 = affine.load %arg0[%arg2, %arg4] : memref<?x16xf32>
          %2 = affine.load %alloc_7[%arg3, %arg4] : memref<24x16xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          affine.store %4, %alloc_7[%arg3, %arg4] : memref<24x16xf32>
        }
      }
    }
    %alloc_8 = memref.alloc() {alignment = 64 : i64} : memref<24x16xf32>
    affine.for %arg2 = 0 to 24 {
      affine.for %arg3 = 0 to 16 {
        %0 = affine.load %alloc_7[%arg2, %arg3] : memref<24x16xf32>
        %1 = affine.load %alloc_6[%arg2] : memref<24xf32>
        %2 = arith.maximumf %1, %cst : f32
        %3 = arith.divf %0, %2 : f32
        affine.store %3, %alloc_8[%arg2, %arg3] : memref<24x16xf32>
      }
    }
    memref.dealloc %alloc : memref<?x24x16xf32>
    memref.dealloc %alloc_2 : memref<?x24x16xf32>
    memref.dealloc %alloc_3 : memref<?x24xf32>
    memref.dealloc %alloc_4 : memref<?xf32>
    memref.dealloc %alloc_5 : memref<?x24xf32>
    memref.dealloc %alloc_6 : memref<24xf32>
    memref.dealloc %alloc_7 : memref<24x16xf32>
    return %alloc_8 : memref<24x16xf32>
  }
}
