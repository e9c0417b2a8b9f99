// out = max(x * 2 + y, 0), one operation at a time.
func.func @chain(%x: memref<1000000xf32> {llvm.noalias}, %y: memref<1000000xf32> {llvm.noalias},
                 %out: memref<1000000xf32> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  %two = arith.constant 2.0 : f32
  %scaled = memref.alloc() : memref<1000000xf32>
  %sum = memref.alloc() : memref<1000000xf32>
  affine.for %i = 0 to 1000000 {
    %a = affine.load %x[%i] : memref<1000000xf32>
    %b = arith.mulf %a, %two : f32
    affine.store %b, %scaled[%i] : memref<1000000xf32>
  }
  affine.for %i = 0 to 1000000 {
    %c = affine.load %scaled[%i] : memref<1000000xf32>
    %d = affine.load %y[%i] : memref<1000000xf32>
    %e = arith.addf %c, %d : f32
    affine.store %e, %sum[%i] : memref<1000000xf32>
  }
  affine.for %i = 0 to 1000000 {
    %f = affine.load %sum[%i] : memref<1000000xf32>
    %g = arith.maximumf %f, %zero : f32
    affine.store %g, %out[%i] : memref<1000000xf32>
  }
  memref.dealloc %scaled : memref<1000000xf32>
  memref.dealloc %sum : memref<1000000xf32>
  return
}
