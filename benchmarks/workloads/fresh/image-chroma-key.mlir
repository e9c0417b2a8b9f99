// Green-screen compositing of interleaved RGB: a matte, its feathering, spill removal and the blend.
// Linalg on tensors, elementwise ops fused, bufferized and lowered to affine loops.
module {
  memref.global "private" constant @__constant_3xf32 : memref<3xf32> = dense<[0.000000e+00, 1.000000e+00, 0.000000e+00]> {alignment = 64 : i64}
  func.func @chroma_key(%arg0: memref<1080x1920x3xf32>, %arg1: memref<1080x1920x3xf32>, %arg2: memref<1080x1920x3xf32>) {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 4.000000e+00 : f32
    %cst_1 = arith.constant 1.000000e+00 : f32
    %cst_2 = arith.constant 1.250000e-01 : f32
    %0 = memref.get_global @__constant_3xf32 : memref<3xf32>
    %subview = memref.subview %arg0[0, 0, 0] [1080, 1920, 1] [1, 1, 1] : memref<1080x1920x3xf32> to memref<1080x1920xf32, strided<[5760, 3]>>
    %subview_3 = memref.subview %arg0[0, 0, 1] [1080, 1920, 1] [1, 1, 1] : memref<1080x1920x3xf32> to memref<1080x1920xf32, strided<[5760, 3], offset: 1>>
    %subview_4 = memref.subview %arg0[0, 0, 2] [1080, 1920, 1] [1, 1, 1] : memref<1080x1920x3xf32> to memref<1080x1920xf32, strided<[5760, 3], offset: 2>>
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1080x1920xf32>
    affine.for %arg3 = 0 to 1080 {
      affine.for %arg4 = 0 to 1920 {
        %1 = affine.load %subview_3[%arg3, %arg4] : memref<1080x1920xf32, strided<[5760, 3], offset: 1>>
        %2 = affine.load %subview[%arg3, %arg4] : memref<1080x1920xf32, strided<[5760, 3]>>
        %3 = affine.load %subview_4[%arg3, %arg4] : memref<1080x1920xf32, strided<[5760, 3], offset: 2>>
        %4 = arith.maximumf %2, %3 : f32
        %5 = arith.subf %1, %4 : f32
        %6 = arith.maximumf %5, %cst : f32
        affine.store %6, %alloc[%arg3, %arg4] : memref<1080x1920xf32>
      }
    }
    %alloc_5 = memref.alloc() {alignment = 64 : i64} : memref<1082x1922xf32>
    affine.for %arg3 = 0 to 1082 {
      affine.for %arg4 = 0 to 1922 {
        affine.store %cst_1, %alloc_5[%arg3, %arg4] : memref<1082x1922xf32>
      }
    }
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<1080x1920xf32>
    affine.for %arg3 = 0 to 1080 {
      affine.for %arg4 = 0 to 1920 {
        %1 = affine.load %alloc[%arg3, %arg4] : memref<1080x1920xf32>
        %2 = arith.mulf %1, %cst_0 : f32
        %3 = arith.subf %cst_1, %2 : f32
        %4 = arith.maximumf %3, %cst : f32
        affine.store %4, %alloc_6[%arg3, %arg4] : memref<1080x1920xf32>
      }
    }
    %subview_7 = memref.subview %alloc_5[1, 1] [1080, 1920] [1, 1] : memref<1082x1922xf32> to memref<1080x1920xf32, strided<[1922, 1], offset: 1923>>
    memref.copy %alloc_6, %subview_7 : memref<1080x1920xf32> to memref<1080x1920xf32, strided<[1922, 1], offset: 1923>>
    %subview_8 = memref.subview %alloc_5[0, 1] [1080, 1920] [1, 1] : memref<1082x1922xf32> to memref<1080x1920xf32, strided<[1922, 1], offset: 1>>
    %subview_9 = memref.subview %alloc_5[2, 1] [1080, 1920] [1, 1] : memref<1082x1922xf32> to memref<1080x1920xf32, strided<[1922, 1], offset: 3845>>
    %subview_10 = memref.subview %alloc_5[1, 0] [1080, 1920] [1, 1] : memref<1082x1922xf32> to memref<1080x1920xf32, strided<[1922, 1], offset: 1922>>
    %subview_11 = memref.subview %alloc_5[1, 2] [1080, 1920] [1, 1] : memref<1082x1922xf32> to memref<1080x1920xf32, strided<[1922, 1], offset: 1924>>
    %expand_shape = memref.expand_shape %subview_8 [[0], [1, 2]] output_shape [1080, 1920, 1] : memref<1080x1920xf32, strided<[1922, 1], offset: 1>> into memref<1080x1920x1xf32, strided<[1922, 1, 1], offset: 1>>
    %expand_shape_12 = memref.expand_shape %subview_9 [[0], [1, 2]] output_shape [1080, 1920, 1] : memref<1080x1920xf32, strided<[1922, 1], offset: 3845>> into memref<1080x1920x1xf32, strided<[1922, 1, 1], offset: 3845>>
    %expand_shape_13 = memref.expand_shape %subview_10 [[0], [1, 2]] output_shape [1080, 1920, 1] : memref<1080x1920xf32, strided<[1922, 1], offset: 1922>> into memref<1080x1920x1xf32, strided<[1922, 1, 1], offset: 1922>>
    %expand_shape_14 = memref.expand_shape %subview_11 [[0], [1, 2]] output_shape [1080, 1920, 1] : memref<1080x1920xf32, strided<[1922, 1], offset: 1924>> into memref<1080x1920x1xf32, strided<[1922, 1, 1], offset: 1924>>
    %expand_shape_15 = memref.expand_shape %alloc_6 [[0], [1, 2]] output_shape [1080, 1920, 1] : memref<1080x1920xf32> into memref<1080x1920x1xf32>
    %expand_shape_16 = memref.expand_shape %alloc [[0], [1, 2]] output_shape [1080, 1920, 1] : memref<1080x1920xf32> into memref<1080x1920x1xf32>
    affine.for %arg3 = 0 to 1080 {
      affine.for %arg4 = 0 to 1920 {
        affine.for %arg5 = 0 to 3 {
          %1 = affine.load %expand_shape[%arg3, %arg4, 0] : memref<1080x1920x1xf32, strided<[1922, 1, 1], offset: 1>>
          %2 = affine.load %expand_shape_12[%arg3, %arg4, 0] : memref<1080x1920x1xf32, strided<[1922, 1, 1], offset: 3845>>
          %3 = affine.load %expand_shape_13[%arg3, %arg4, 0] : memref<1080x1920x1xf32, strided<[1922, 1, 1], offset: 1922>>
          %4 = affine.load %expand_shape_14[%arg3, %arg4, 0] : memref<1080x1920x1xf32, strided<[1922, 1, 1], offset: 1924>>
          %5 = affine.load %expand_shape_15[%arg3, %arg4, 0] : memref<1080x1920x1xf32>
          %6 = affine.load %arg0[%arg3, %arg4, %arg5] : memref<1080x1920x3xf32>
          %7 = affine.load %expand_shape_16[%arg3, %arg4, 0] : memref<1080x1920x1xf32>
          %8 = affine.load %0[%arg5] : memref<3xf32>
          %9 = affine.load %arg1[%arg3, %arg4, %arg5] : memref<1080x1920x3xf32>
          %10 = arith.mulf %5, %cst_0 : f32
          %11 = arith.addf %1, %2 : f32
          %12 = arith.addf %11, %3 : f32
          %13 = arith.addf %12, %4 : f32
          %14 = arith.addf %13, %10 : f32
          %15 = arith.mulf %14, %cst_2 : f32
          %16 = arith.subf %cst_1, %15 : f32
          %17 = arith.mulf %16, %9 : f32
          %18 = arith.mulf %7, %8 : f32
          %19 = arith.subf %6, %18 : f32
          %20 = arith.mulf %15, %19 : f32
          %21 = arith.addf %20, %17 : f32
          %22 = arith.minimumf %21, %cst_1 : f32
          affine.store %22, %arg2[%arg3, %arg4, %arg5] : memref<1080x1920x3xf32>
        }
      }
    }
    memref.dealloc %alloc : memref<1080x1920xf32>
    memref.dealloc %alloc_5 : memref<1082x1922xf32>
    memref.dealloc %alloc_6 : memref<1080x1920xf32>
    return
  }
}
