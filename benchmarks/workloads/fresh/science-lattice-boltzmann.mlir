// One D2Q9 lattice Boltzmann step: density and velocity, BGK collision and streaming of the interior.
// Loops in the style of a C front end.
module {
  func.func @lattice_boltzmann(%arg0: memref<9x600x800xf64> {llvm.noalias}, %arg1: memref<9x600x800xf64> {llvm.noalias}, %arg2: f64) {
    %cst = arith.constant 0.027777777777777776 : f64
    %cst_0 = arith.constant 0.1111111111111111 : f64
    %cst_1 = arith.constant 4.500000e+00 : f64
    %cst_2 = arith.constant 3.000000e+00 : f64
    %cst_3 = arith.constant 0.44444444444444442 : f64
    %cst_4 = arith.constant 1.000000e+00 : f64
    %cst_5 = arith.constant 1.500000e+00 : f64
    %cst_6 = arith.constant 0.000000e+00 : f64
    %alloc = memref.alloc() : memref<600x800xf64>
    %alloc_7 = memref.alloc() : memref<600x800xf64>
    %alloc_8 = memref.alloc() : memref<600x800xf64>
    %alloc_9 = memref.alloc() : memref<9x600x800xf64>
    affine.for %arg3 = 0 to 600 {
      affine.for %arg4 = 0 to 800 {
        %0 = affine.for %arg5 = 0 to 9 iter_args(%arg6 = %cst_6) -> (f64) {
          %1 = affine.load %arg0[%arg5, %arg3, %arg4] : memref<9x600x800xf64>
          %2 = arith.addf %arg6, %1 : f64
          affine.yield %2 : f64
        }
        affine.store %0, %alloc[%arg3, %arg4] : memref<600x800xf64>
      }
    }
    affine.for %arg3 = 0 to 600 {
      affine.for %arg4 = 0 to 800 {
        %0 = affine.load %alloc[%arg3, %arg4] : memref<600x800xf64>
        %1 = affine.load %arg0[1, %arg3, %arg4] : memref<9x600x800xf64>
        %2 = affine.load %arg0[5, %arg3, %arg4] : memref<9x600x800xf64>
        %3 = arith.addf %1, %2 : f64
        %4 = affine.load %arg0[8, %arg3, %arg4] : memref<9x600x800xf64>
        %5 = arith.addf %3, %4 : f64
        %6 = affine.load %arg0[3, %arg3, %arg4] : memref<9x600x800xf64>
        %7 = affine.load %arg0[6, %arg3, %arg4] : memref<9x600x800xf64>
        %8 = arith.addf %6, %7 : f64
        %9 = affine.load %arg0[7, %arg3, %arg4] : memref<9x600x800xf64>
        %10 = arith.addf %8, %9 : f64
        %11 = arith.subf %5, %10 : f64
        %12 = arith.divf %11, %0 : f64
        %13 = affine.load %arg0[2, %arg3, %arg4] : memref<9x600x800xf64>
        %14 = arith.addf %13, %2 : f64
        %15 = arith.addf %14, %7 : f64
        %16 = affine.load %arg0[4, %arg3, %arg4] : memref<9x600x800xf64>
        %17 = arith.addf %16, %9 : f64
        %18 = arith.addf %17, %4 : f64
        %19 = arith.subf %15, %18 : f64
        %20 = arith.divf %19, %0 : f64
        affine.store %12, %alloc_7[%arg3, %arg4] : memref<600x800xf64>
        affine.store %20, %alloc_8[%arg3, %arg4] : memref<600x800xf64>
      }
    }
    affine.for %arg3 = 0 to 600 {
      affine.for %arg4 = 0 to 800 {
        %0 = affine.load %alloc[%arg3, %arg4] : memref<600x800xf64>
        %1 = affine.load %alloc_7[%arg3, %arg4] : memref<600x800xf64>
        %2 = affine.load %alloc_8[%arg3, %arg4] : memref<600x800xf64>
        %3 = arith.mulf %1, %1 : f64
        %4 = arith.mulf %2, %2 : f64
        %5 = arith.addf %3, %4 : f64
        %6 = arith.mulf %5, %cst_5 : f64
        %7 = arith.subf %cst_4, %6 : f64
        %8 = affine.load %arg0[0, %arg3, %arg4] : memref<9x600x800xf64>
        %9 = arith.mulf %0, %cst_3 : f64
        %10 = arith.mulf %9, %7 : f64
        %11 = arith.subf %10, %8 : f64
        %12 = arith.mulf %arg2, %11 : f64
        %13 = arith.addf %8, %12 : f64
        affine.store %13, %alloc_9[0, %arg3, %arg4] : memref<9x600x800xf64>
        %14 = arith.mulf %1, %cst_2 : f64
        %15 = arith.addf %7, %14 : f64
        %16 = arith.mulf %1, %cst_1 : f64
        %17 = arith.mulf %16, %1 : f64
        %18 = arith.addf %15, %17 : f64
        %19 = affine.load %arg0[1, %arg3, %arg4] : memref<9x600x800xf64>
        %20 = arith.mulf %0, %cst_0 : f64
        %21 = arith.mulf %20, %18 : f64
        %22 = arith.subf %21, %19 : f64
        %23 = arith.mulf %arg2, %22 : f64
        %24 = arith.addf %19, %23 : f64
        affine.store %24, %alloc_9[1, %arg3, %arg4] : memref<9x600x800xf64>
        %25 = arith.mulf %2, %cst_2 : f64
        %26 = arith.addf %7, %25 : f64
        %27 = arith.mulf %2, %cst_1 : f64
        %28 = arith.mulf %27, %2 : f64
        %29 = arith.addf %26, %28 : f64
        %30 = affine.load %arg0[2, %arg3, %arg4] : memref<9x600x800xf64>
        %31 = arith.mulf %20, %29 : f64
        %32 = arith.subf %31, %30 : f64
        %33 = arith.mulf %arg2, %32 : f64
        %34 = arith.addf %30, %33 : f64
        affine.store %34, %alloc_9[2, %arg3, %arg4] : memref<9x600x800xf64>
        %35 = arith.negf %1 : f64
        %36 = arith.mulf %35, %cst_2 : f64
        %37 = arith.addf %7, %36 : f64
        %38 = arith.mulf %35, %cst_1 : f64
        %39 = arith.mulf %38, %35 : f64
        %40 = arith.addf %37, %39 : f64
        %41 = affine.load %arg0[3, %arg3, %arg4] : memref<9x600x800xf64>
        %42 = arith.mulf %20, %40 : f64
        %43 = arith.subf %42, %41 : f64
        %44 = arith.mulf %arg2, %43 : f64
        %45 = arith.addf %41, %44 : f64
        affine.store %45, %alloc_9[3, %arg3, %arg4] : memref<9x600x800xf64>
        %46 = arith.negf %2 : f64
        %47 = arith.mulf %46, %cst_2 : f64
        %48 = arith.addf %7, %47 : f64
        %49 = arith.mulf %46, %cst_1 : f64
        %50 = arith.mulf %49, %46 : f64
        %51 = arith.addf %48, %50 : f64
        %52 = affine.load %arg0[4, %arg3, %arg4] : memref<9x600x800xf64>
        %53 = arith.mulf %20, %51 : f64
        %54 = arith.subf %53, %52 : f64
        %55 = arith.mulf %arg2, %54 : f64
        %56 = arith.addf %52, %55 : f64
        affine.store %56, %alloc_9[4, %arg3, %arg4] : memref<9x600x800xf64>
        %57 = arith.addf %1, %2 : f64
        %58 = arith.mulf %57, %cst_2 : f64
        %59 = arith.addf %7, %58 : f64
        %60 = arith.mulf %57, %cst_1 : f64
        %61 = arith.mulf %60, %57 : f64
        %62 = arith.addf %59, %61 : f64
        %63 = affine.load %arg0[5, %arg3, %arg4] : memref<9x600x800xf64>
        %64 = arith.mulf %0, %cst : f64
        %65 = arith.mulf %64, %62 : f64
        %66 = arith.subf %65, %63 : f64
        %67 = arith.mulf %arg2, %66 : f64
        %68 = arith.addf %63, %67 : f64
        affine.store %68, %alloc_9[5, %arg3, %arg4] : memref<9x600x800xf64>
        %69 = arith.addf %35, %2 : f64
        %70 = arith.mulf %69, %cst_2 : f64
        %71 = arith.addf %7, %70 : f64
        %72 = arith.mulf %69, %cst_1 : f64
        %73 = arith.mulf %72, %69 : f64
        %74 = arith.addf %71, %73 : f64
        %75 = affine.load %arg0[6, %arg3, %arg4] : memref<9x600x800xf64>
        %76 = arith.mulf %64, %74 : f64
        %77 = arith.subf %76, %75 : f64
        %78 = arith.mulf %arg2, %77 : f64
        %79 = arith.addf %75, %78 : f64
        affine.store %79, %alloc_9[6, %arg3, %arg4] : memref<9x600x800xf64>
        %80 = arith.addf %35, %46 : f64
        %81 = arith.mulf %80, %cst_2 : f64
        %82 = arith.addf %7, %81 : f64
        %83 = arith.mulf %80, %cst_1 : f64
        %84 = arith.mulf %83, %80 : f64
        %85 = arith.addf %82, %84 : f64
        %86 = affine.load %arg0[7, %arg3, %arg4] : memref<9x600x800xf64>
        %87 = arith.mulf %64, %85 : f64
        %88 = arith.subf %87, %86 : f64
        %89 = arith.mulf %arg2, %88 : f64
        %90 = arith.addf %86, %89 : f64
        affine.store %90, %alloc_9[7, %arg3, %arg4] : memref<9x600x800xf64>
        %91 = arith.addf %1, %46 : f64
        %92 = arith.mulf %91, %cst_2 : f64
        %93 = arith.addf %7, %92 : f64
        %94 = arith.mulf %91, %cst_1 : f64
        %95 = arith.mulf %94, %91 : f64
        %96 = arith.addf %93, %95 : f64
        %97 = affine.load %arg0[8, %arg3, %arg4] : memref<9x600x800xf64>
        %98 = arith.mulf %64, %96 : f64
        %99 = arith.subf %98, %97 : f64
        %100 = arith.mulf %arg2, %99 : f64
        %101 = arith.addf %97, %100 : f64
        affine.store %101, %alloc_9[8, %arg3, %arg4] : memref<9x600x800xf64>
      }
    }
    affine.for %arg3 = 1 to 599 {
      affine.for %arg4 = 1 to 799 {
        %0 = affine.load %alloc_9[0, %arg3, %arg4] : memref<9x600x800xf64>
        affine.store %0, %arg1[0, %arg3, %arg4] : memref<9x600x800xf64>
        %1 = affine.load %alloc_9[1, %arg3, %arg4 - 1] : memref<9x600x800xf64>
        affine.store %1, %arg1[1, %arg3, %arg4] : memref<9x600x800xf64>
        %2 = affine.load %alloc_9[2, %arg3 - 1, %arg4] : memref<9x600x800xf64>
        affine.store %2, %arg1[2, %arg3, %arg4] : memref<9x600x800xf64>
        %3 = affine.load %alloc_9[3, %arg3, %arg4 + 1] : memref<9x600x800xf64>
        affine.store %3, %arg1[3, %arg3, %arg4] : memref<9x600x800xf64>
        %4 = affine.load %alloc_9[4, %arg3 + 1, %arg4] : memref<9x600x800xf64>
        affine.store %4, %arg1[4, %arg3, %arg4] : memref<9x600x800xf64>
        %5 = affine.load %alloc_9[5, %arg3 - 1, %arg4 - 1] : memref<9x600x800xf64>
        affine.store %5, %arg1[5, %arg3, %arg4] : memref<9x600x800xf64>
        %6 = affine.load %alloc_9[6, %arg3 - 1, %arg4 + 1] : memref<9x600x800xf64>
        affine.store %6, %arg1[6, %arg3, %arg4] : memref<9x600x800xf64>
        %7 = affine.load %alloc_9[7, %arg3 + 1, %arg4 + 1] : memref<9x600x800xf64>
        affine.store %7, %arg1[7, %arg3, %arg4] : memref<9x600x800xf64>
        %8 = affine.load %alloc_9[8, %arg3 + 1, %arg4 - 1] : memref<9x600x800xf64>
        affine.store %8, %arg1[8, %arg3, %arg4] : memref<9x600x800xf64>
      }
    }
    memref.dealloc %alloc : memref<600x800xf64>
    memref.dealloc %alloc_7 : memref<600x800xf64>
    memref.dealloc %alloc_8 : memref<600x800xf64>
    memref.dealloc %alloc_9 : memref<9x600x800xf64>
    return
  }
}
