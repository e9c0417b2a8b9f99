func.func @triple(%x: memref<64xf32> {llvm.noalias}, %a: memref<64xf32> {llvm.noalias}, %b: memref<64xf32> {llvm.noalias}, %out: memref<64xf32> {llvm.noalias}) {
  affine.for %i = 0 to 64 {
    %v = affine.load %x[%i] : memref<64xf32>
    %r = arith.addf %v, %v : f32
    affine.store %r, %a[%i] : memref<64xf32>
  }
  affine.for %i = 0 to 64 {
    %v = affine.load %a[%i] : memref<64xf32>
    %r = math.exp %v : f32
    affine.store %r, %b[%i] : memref<64xf32>
  }
  affine.for %i = 0 to 64 {
    %v = affine.load %b[%i] : memref<64xf32>
    %r = arith.mulf %v, %v : f32
    affine.store %r, %out[%i] : memref<64xf32>
  }
  return
}
func.func @other(%x: memref<64xf32> {llvm.noalias}, %a: memref<64xf32> {llvm.noalias}, %b: memref<64xf32> {llvm.noalias}, %out: memref<64xf32> {llvm.noalias}) {
  affine.for %i = 0 to 64 {
    %v = affine.load %x[%i] : memref<64xf32>
    %r = arith.addf %v, %v : f32
    affine.store %r, %a[%i] : memref<64xf32>
  }
  affine.for %i = 0 to 64 {
    %v = affine.load %a[%i] : memref<64xf32>
    %r = math.sqrt %v : f32
    affine.store %r, %b[%i] : memref<64xf32>
  }
  affine.for %i = 0 to 64 {
    %v = affine.load %b[%i] : memref<64xf32>
    %r = arith.mulf %v, %v : f32
    affine.store %r, %out[%i] : memref<64xf32>
  }
  return
}
