// A runtime check in front of all loops cannot name %3#0, which one of them gives.
func.func @kernel(%arg2: memref<6xf32>, %arg3: memref<5xf32>, %arg4: memref<6xf32>, %k: index) -> (memref<5xf32>) {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %arena10 = memref.alloc() : memref<20xi8>
  %0 = memref.alloc() : memref<5xf32>
  scf.parallel (%i0) = (%c0) to (%c5) step (%c1) {
  }
  %1 = memref.alloc() : memref<5xf32>
  scf.parallel (%i0) = (%c0) to (%c5) step (%c1) {
    %2 = memref.load %0[%i0] : memref<5xf32>
    memref.store %2, %1[%i0] : memref<5xf32>
  }
  %2 = memref.alloc() : memref<5xf32>
  %3:2 = scf.for %step = %c0 to %c3 step %c1 iter_args(%old = %1, %other = %2) -> (memref<5xf32>, memref<5xf32>) {
    %4 = memref.alloc() : memref<5xf32>
    affine.parallel (%i0) = (0) to (5) step (1) {
      %5 = affine.load %old[%i0] : memref<5xf32>
      affine.store %5, %4[%i0] : memref<5xf32>
    }
    scf.yield %other, %old : memref<5xf32>, memref<5xf32>
  }
  %4 = memref.alloca() : memref<5xf32>
  scf.parallel (%i0) = (%c0) to (%c5) step (%c1) {
    %5 = memref.load %3#0[%i0] : memref<5xf32>
    memref.store %5, %4[%i0] : memref<5xf32>
  }
  %5 = arith.cmpi sgt, %k, %c1 : index
  %6 = memref.alloc() : memref<5xf32>
  %7 = memref.view %arena10[%c0][] : memref<20xi8> to memref<5xf32>
  scf.if %5 {
    affine.for %i0 = 0 to 5 {
    }
    scf.for %i0 = %c0 to %c5 step %c1 {
      %8 = memref.load %7[%i0] : memref<5xf32>
      memref.store %8, %arg2[%i0] : memref<6xf32>
    }
  }
  scf.if %5 {
    scf.for %i0 = %c0 to %c5 step %c1 {
      %8 = memref.load %7[%i0] : memref<5xf32>
      memref.store %8, %arg4[%i0] : memref<6xf32>
    }
  }
  scf.parallel (%i0) = (%c1) to (%c5) step (%c1) {
    %9 = affine.apply affine_map<(d0)[] -> (d0 - 1)>(%i0)[]
    %10 = memref.load %arg3[%9] : memref<5xf32>
    memref.store %10, %4[%i0] : memref<5xf32>
  }
  return %6 : memref<5xf32>
}
