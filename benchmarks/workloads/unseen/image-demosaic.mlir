// Camera raw development with strided slices: black level, bilinear RGGB demosaicing, a colour matrix and gamma.
// Linalg on tensors, elementwise ops fused, bufferized and lowered to affine loops.
module {
  func.func @demosaic(%arg0: memref<1084x1924xf32>, %arg1: memref<3x1080x1920xf32>) {
    %cst = arith.constant -5.500000e-01 : f32
    %cst_0 = arith.constant -5.000000e-02 : f32
    %cst_1 = arith.constant 1.500000e+00 : f32
    %cst_2 = arith.constant -2.500000e-01 : f32
    %cst_3 = arith.constant 1.000000e+00 : f32
    %cst_4 = arith.constant -1.500000e-01 : f32
    %cst_5 = arith.constant -4.500000e-01 : f32
    %cst_6 = arith.constant 1.600000e+00 : f32
    %cst_7 = arith.constant 2.500000e-01 : f32
    %cst_8 = arith.constant 5.000000e-01 : f32
    %cst_9 = arith.constant 8.000000e-01 : f32
    %cst_10 = arith.constant 0.000000e+00 : f32
    %cst_11 = arith.constant 6.250000e-02 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1084x1924xf32>
    affine.for %arg2 = 0 to 1084 {
      affine.for %arg3 = 0 to 1924 {
        %0 = affine.load %arg0[%arg2, %arg3] : memref<1084x1924xf32>
        %1 = arith.subf %0, %cst_11 : f32
        %2 = arith.maximumf %1, %cst_10 : f32
        %3 = arith.mulf %2, %cst_9 : f32
        affine.store %3, %alloc[%arg2, %arg3] : memref<1084x1924xf32>
      }
    }
    %subview = memref.subview %alloc[0, 0] [542, 962] [2, 2] : memref<1084x1924xf32> to memref<542x962xf32, strided<[3848, 2]>>
    %subview_12 = memref.subview %alloc[0, 1] [542, 962] [2, 2] : memref<1084x1924xf32> to memref<542x962xf32, strided<[3848, 2], offset: 1>>
    %subview_13 = memref.subview %alloc[1, 0] [542, 962] [2, 2] : memref<1084x1924xf32> to memref<542x962xf32, strided<[3848, 2], offset: 1924>>
    %subview_14 = memref.subview %alloc[1, 1] [542, 962] [2, 2] : memref<1084x1924xf32> to memref<542x962xf32, strided<[3848, 2], offset: 1925>>
    %alloc_15 = memref.alloc() {alignment = 64 : i64} : memref<1080x1920xf32>
    %subview_16 = memref.subview %subview[1, 1] [540, 960] [1, 1] : memref<542x962xf32, strided<[3848, 2]>> to memref<540x960xf32, strided<[3848, 2], offset: 3850>>
    %alloc_17 = memref.alloc() {alignment = 64 : i64} : memref<1080x1920xf32>
    %subview_18 = memref.subview %alloc_17[0, 0] [540, 960] [2, 2] : memref<1080x1920xf32> to memref<540x960xf32, strided<[3840, 2]>>
    memref.copy %subview_16, %subview_18 : memref<540x960xf32, strided<[3848, 2], offset: 3850>> to memref<540x960xf32, strided<[3840, 2]>>
    %subview_19 = memref.subview %subview[1, 2] [540, 960] [1, 1] : memref<542x962xf32, strided<[3848, 2]>> to memref<540x960xf32, strided<[3848, 2], offset: 3852>>
    %subview_20 = memref.subview %alloc_17[0, 1] [540, 960] [2, 2] : memref<1080x1920xf32> to memref<540x960xf32, strided<[3840, 2], offset: 1>>
    %subview_21 = memref.subview %alloc_15[0, 0] [540, 960] [2, 2] : memref<1080x1920xf32> to memref<540x960xf32, strided<[3840, 2]>>
    affine.for %arg2 = 0 to 540 {
      affine.for %arg3 = 0 to 960 {
        %0 = affine.load %subview_16[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 3850>>
        %1 = affine.load %subview_19[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 3852>>
        %2 = arith.addf %0, %1 : f32
        %3 = arith.mulf %2, %cst_8 : f32
        affine.store %3, %subview_20[%arg2, %arg3] : memref<540x960xf32, strided<[3840, 2], offset: 1>>
      }
    }
    %subview_22 = memref.subview %alloc_17[1, 0] [540, 960] [2, 2] : memref<1080x1920xf32> to memref<540x960xf32, strided<[3840, 2], offset: 1920>>
    %subview_23 = memref.subview %subview[2, 1] [540, 960] [1, 1] : memref<542x962xf32, strided<[3848, 2]>> to memref<540x960xf32, strided<[3848, 2], offset: 7698>>
    affine.for %arg2 = 0 to 540 {
      affine.for %arg3 = 0 to 960 {
        %0 = affine.load %subview_16[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 3850>>
        %1 = affine.load %subview_23[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 7698>>
        %2 = arith.addf %0, %1 : f32
        %3 = arith.mulf %2, %cst_8 : f32
        affine.store %3, %subview_22[%arg2, %arg3] : memref<540x960xf32, strided<[3840, 2], offset: 1920>>
      }
    }
    %subview_24 = memref.subview %alloc_17[1, 1] [540, 960] [2, 2] : memref<1080x1920xf32> to memref<540x960xf32, strided<[3840, 2], offset: 1921>>
    %subview_25 = memref.subview %subview[2, 2] [540, 960] [1, 1] : memref<542x962xf32, strided<[3848, 2]>> to memref<540x960xf32, strided<[3848, 2], offset: 7700>>
    affine.for %arg2 = 0 to 540 {
      affine.for %arg3 = 0 to 960 {
        %0 = affine.load %subview_16[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 3850>>
        %1 = affine.load %subview_19[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 3852>>
        %2 = affine.load %subview_23[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 7698>>
        %3 = affine.load %subview_25[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 7700>>
        %4 = arith.addf %0, %1 : f32
        %5 = arith.addf %4, %2 : f32
        %6 = arith.addf %5, %3 : f32
        %7 = arith.mulf %6, %cst_7 : f32
        affine.store %7, %subview_24[%arg2, %arg3] : memref<540x960xf32, strided<[3840, 2], offset: 1921>>
      }
    }
    %subview_26 = memref.subview %subview_12[1, 0] [540, 960] [1, 1] : memref<542x962xf32, strided<[3848, 2], offset: 1>> to memref<540x960xf32, strided<[3848, 2], offset: 3849>>
    %subview_27 = memref.subview %subview_12[1, 1] [540, 960] [1, 1] : memref<542x962xf32, strided<[3848, 2], offset: 1>> to memref<540x960xf32, strided<[3848, 2], offset: 3851>>
    %subview_28 = memref.subview %subview_13[0, 1] [540, 960] [1, 1] : memref<542x962xf32, strided<[3848, 2], offset: 1924>> to memref<540x960xf32, strided<[3848, 2], offset: 1926>>
    %subview_29 = memref.subview %subview_13[1, 1] [540, 960] [1, 1] : memref<542x962xf32, strided<[3848, 2], offset: 1924>> to memref<540x960xf32, strided<[3848, 2], offset: 5774>>
    affine.for %arg2 = 0 to 540 {
      affine.for %arg3 = 0 to 960 {
        %0 = affine.load %subview_26[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 3849>>
        %1 = affine.load %subview_27[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 3851>>
        %2 = affine.load %subview_28[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 1926>>
        %3 = affine.load %subview_29[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 5774>>
        %4 = arith.addf %0, %1 : f32
        %5 = arith.addf %4, %2 : f32
        %6 = arith.addf %5, %3 : f32
        %7 = arith.mulf %6, %cst_7 : f32
        affine.store %7, %subview_21[%arg2, %arg3] : memref<540x960xf32, strided<[3840, 2]>>
      }
    }
    %alloc_30 = memref.alloc() {alignment = 64 : i64} : memref<1080x1920xf32>
    %subview_31 = memref.subview %alloc_30[0, 0] [540, 960] [2, 2] : memref<1080x1920xf32> to memref<540x960xf32, strided<[3840, 2]>>
    memref.copy %subview_21, %subview_31 : memref<540x960xf32, strided<[3840, 2]>> to memref<540x960xf32, strided<[3840, 2]>>
    %subview_32 = memref.subview %alloc_30[0, 1] [540, 960] [2, 2] : memref<1080x1920xf32> to memref<540x960xf32, strided<[3840, 2], offset: 1>>
    memref.copy %subview_27, %subview_32 : memref<540x960xf32, strided<[3848, 2], offset: 3851>> to memref<540x960xf32, strided<[3840, 2], offset: 1>>
    %subview_33 = memref.subview %alloc_30[1, 0] [540, 960] [2, 2] : memref<1080x1920xf32> to memref<540x960xf32, strided<[3840, 2], offset: 1920>>
    memref.copy %subview_29, %subview_33 : memref<540x960xf32, strided<[3848, 2], offset: 5774>> to memref<540x960xf32, strided<[3840, 2], offset: 1920>>
    %subview_34 = memref.subview %alloc_30[1, 1] [540, 960] [2, 2] : memref<1080x1920xf32> to memref<540x960xf32, strided<[3840, 2], offset: 1921>>
    %subview_35 = memref.subview %subview_12[2, 1] [540, 960] [1, 1] : memref<542x962xf32, strided<[3848, 2], offset: 1>> to memref<540x960xf32, strided<[3848, 2], offset: 7699>>
    %subview_36 = memref.subview %subview_13[1, 2] [540, 960] [1, 1] : memref<542x962xf32, strided<[3848, 2], offset: 1924>> to memref<540x960xf32, strided<[3848, 2], offset: 5776>>
    affine.for %arg2 = 0 to 540 {
      affine.for %arg3 = 0 to 960 {
        %0 = affine.load %subview_27[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 3851>>
        %1 = affine.load %subview_35[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 7699>>
        %2 = affine.load %subview_29[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 5774>>
        %3 = affine.load %subview_36[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 5776>>
        %4 = arith.addf %0, %1 : f32
        %5 = arith.addf %4, %2 : f32
        %6 = arith.addf %5, %3 : f32
        %7 = arith.mulf %6, %cst_7 : f32
        affine.store %7, %subview_34[%arg2, %arg3] : memref<540x960xf32, strided<[3840, 2], offset: 1921>>
      }
    }
    %subview_37 = memref.subview %subview_14[0, 0] [540, 960] [1, 1] : memref<542x962xf32, strided<[3848, 2], offset: 1925>> to memref<540x960xf32, strided<[3848, 2], offset: 1925>>
    %subview_38 = memref.subview %subview_14[0, 1] [540, 960] [1, 1] : memref<542x962xf32, strided<[3848, 2], offset: 1925>> to memref<540x960xf32, strided<[3848, 2], offset: 1927>>
    %subview_39 = memref.subview %subview_14[1, 0] [540, 960] [1, 1] : memref<542x962xf32, strided<[3848, 2], offset: 1925>> to memref<540x960xf32, strided<[3848, 2], offset: 5773>>
    %subview_40 = memref.subview %subview_14[1, 1] [540, 960] [1, 1] : memref<542x962xf32, strided<[3848, 2], offset: 1925>> to memref<540x960xf32, strided<[3848, 2], offset: 5775>>
    affine.for %arg2 = 0 to 540 {
      affine.for %arg3 = 0 to 960 {
        %0 = affine.load %subview_37[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 1925>>
        %1 = affine.load %subview_38[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 1927>>
        %2 = affine.load %subview_39[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 5773>>
        %3 = affine.load %subview_40[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 5775>>
        %4 = arith.addf %0, %1 : f32
        %5 = arith.addf %4, %2 : f32
        %6 = arith.addf %5, %3 : f32
        %7 = arith.mulf %6, %cst_7 : f32
        affine.store %7, %subview_21[%arg2, %arg3] : memref<540x960xf32, strided<[3840, 2]>>
      }
    }
    %subview_41 = memref.subview %alloc_15[0, 1] [540, 960] [2, 2] : memref<1080x1920xf32> to memref<540x960xf32, strided<[3840, 2], offset: 1>>
    affine.for %arg2 = 0 to 540 {
      affine.for %arg3 = 0 to 960 {
        %0 = affine.load %subview_38[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 1927>>
        %1 = affine.load %subview_40[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 5775>>
        %2 = arith.addf %0, %1 : f32
        %3 = arith.mulf %2, %cst_8 : f32
        affine.store %3, %subview_41[%arg2, %arg3] : memref<540x960xf32, strided<[3840, 2], offset: 1>>
      }
    }
    %subview_42 = memref.subview %alloc_15[1, 0] [540, 960] [2, 2] : memref<1080x1920xf32> to memref<540x960xf32, strided<[3840, 2], offset: 1920>>
    affine.for %arg2 = 0 to 540 {
      affine.for %arg3 = 0 to 960 {
        %0 = affine.load %subview_39[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 5773>>
        %1 = affine.load %subview_40[%arg2, %arg3] : memref<540x960xf32, strided<[3848, 2], offset: 5775>>
        %2 = arith.addf %0, %1 : f32
        %3 = arith.mulf %2, %cst_8 : f32
        affine.store %3, %subview_42[%arg2, %arg3] : memref<540x960xf32, strided<[3840, 2], offset: 1920>>
      }
    }
    %subview_43 = memref.subview %alloc_15[1, 1] [540, 960] [2, 2] : memref<1080x1920xf32> to memref<540x960xf32, strided<[3840, 2], offset: 1921>>
    memref.copy %subview_40, %subview_43 : memref<540x960xf32, strided<[3848, 2], offset: 5775>> to memref<540x960xf32, strided<[3840, 2], offset: 1921>>
    %alloc_44 = memref.alloc() {alignment = 64 : i64} : memref<3x1080x1920xf32>
    %subview_45 = memref.subview %alloc_44[0, 0, 0] [1, 1080, 1920] [1, 1, 1] : memref<3x1080x1920xf32> to memref<1080x1920xf32, strided<[1920, 1]>>
    affine.for %arg2 = 0 to 1080 {
      affine.for %arg3 = 0 to 1920 {
        %0 = affine.load %alloc_17[%arg2, %arg3] : memref<1080x1920xf32>
        %1 = affine.load %alloc_30[%arg2, %arg3] : memref<1080x1920xf32>
        %2 = affine.load %alloc_15[%arg2, %arg3] : memref<1080x1920xf32>
        %3 = arith.mulf %2, %cst_4 : f32
        %4 = arith.mulf %1, %cst_5 : f32
        %5 = arith.mulf %0, %cst_6 : f32
        %6 = arith.addf %5, %4 : f32
        %7 = arith.addf %6, %3 : f32
        %8 = arith.maximumf %7, %cst_10 : f32
        %9 = arith.minimumf %8, %cst_3 : f32
        %10 = math.sqrt %9 : f32
        affine.store %10, %subview_45[%arg2, %arg3] : memref<1080x1920xf32, strided<[1920, 1]>>
      }
    }
    %subview_46 = memref.subview %arg1[0, 0, 0] [1, 1080, 1920] [1, 1, 1] : memref<3x1080x1920xf32> to memref<1080x1920xf32, strided<[1920, 1]>>
    memref.copy %subview_45, %subview_46 : memref<1080x1920xf32, strided<[1920, 1]>> to memref<1080x1920xf32, strided<[1920, 1]>>
    %subview_47 = memref.subview %arg1[1, 0, 0] [1, 1080, 1920] [1, 1, 1] : memref<3x1080x1920xf32> to memref<1080x1920xf32, strided<[1920, 1], offset: 2073600>>
    affine.for %arg2 = 0 to 1080 {
      affine.for %arg3 = 0 to 1920 {
        %0 = affine.load %alloc_17[%arg2, %arg3] : memref<1080x1920xf32>
        %1 = affine.load %alloc_30[%arg2, %arg3] : memref<1080x1920xf32>
        %2 = affine.load %alloc_15[%arg2, %arg3] : memref<1080x1920xf32>
        %3 = arith.mulf %2, %cst_2 : f32
        %4 = arith.mulf %1, %cst_1 : f32
        %5 = arith.mulf %0, %cst_2 : f32
        %6 = arith.addf %5, %4 : f32
        %7 = arith.addf %6, %3 : f32
        %8 = arith.maximumf %7, %cst_10 : f32
        %9 = arith.minimumf %8, %cst_3 : f32
        %10 = math.sqrt %9 : f32
        affine.store %10, %subview_47[%arg2, %arg3] : memref<1080x1920xf32, strided<[1920, 1], offset: 2073600>>
      }
    }
    %subview_48 = memref.subview %arg1[2, 0, 0] [1, 1080, 1920] [1, 1, 1] : memref<3x1080x1920xf32> to memref<1080x1920xf32, strided<[1920, 1], offset: 4147200>>
    affine.for %arg2 = 0 to 1080 {
      affine.for %arg3 = 0 to 1920 {
        %0 = affine.load %alloc_17[%arg2, %arg3] : memref<1080x1920xf32>
        %1 = affine.load %alloc_30[%arg2, %arg3] : memref<1080x1920xf32>
        %2 = affine.load %alloc_15[%arg2, %arg3] : memref<1080x1920xf32>
        %3 = arith.mulf %2, %cst_6 : f32
        %4 = arith.mulf %1, %cst : f32
        %5 = arith.mulf %0, %cst_0 : f32
        %6 = arith.addf %5, %4 : f32
        %7 = arith.addf %6, %3 : f32
        %8 = arith.maximumf %7, %cst_10 : f32
        %9 = arith.minimumf %8, %cst_3 : f32
        %10 = math.sqrt %9 : f32
        affine.store %10, %subview_48[%arg2, %arg3] : memref<1080x1920xf32, strided<[1920, 1], offset: 4147200>>
      }
    }
    memref.dealloc %alloc : memref<1084x1924xf32>
    memref.dealloc %alloc_15 : memref<1080x1920xf32>
    memref.dealloc %alloc_17 : memref<1080x1920xf32>
    memref.dealloc %alloc_30 : memref<1080x1920xf32>
    memref.dealloc %alloc_44 : memref<3x1080x1920xf32>
    return
  }
}
