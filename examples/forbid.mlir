// The built-in rules make one loop of these three. With forbid.egg, only the last two fuse.
func.func @activate(%x: memref<64xf32> {llvm.noalias}, %e: memref<64xf32> {llvm.noalias},
                    %twice: memref<64xf32> {llvm.noalias}, %out: memref<64xf32> {llvm.noalias}) {
  affine.for %i = 0 to 64 {
    %v = affine.load %x[%i] : memref<64xf32>
    %r = math.exp %v : f32
    affine.store %r, %e[%i] : memref<64xf32>
  }
  affine.for %i = 0 to 64 {
    %v = affine.load %e[%i] : memref<64xf32>
    %r = arith.addf %v, %v : f32
    affine.store %r, %twice[%i] : memref<64xf32>
  }
  affine.for %i = 0 to 64 {
    %v = affine.load %twice[%i] : memref<64xf32>
    %r = arith.mulf %v, %v : f32
    affine.store %r, %out[%i] : memref<64xf32>
  }
  return
}
