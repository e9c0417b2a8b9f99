// The loops ask for different unroll factors, and stay apart until a policy says which one wins.
func.func @tuned(%x: memref<64xf32> {llvm.noalias}, %twice: memref<64xf32> {llvm.noalias},
                 %square: memref<64xf32> {llvm.noalias}) {
  affine.for %i = 0 to 64 {
    %v = affine.load %x[%i] : memref<64xf32>
    %r = arith.addf %v, %v : f32
    affine.store %r, %twice[%i] : memref<64xf32>
  } {tune.unroll = 2 : i32}
  affine.for %i = 0 to 64 {
    %v = affine.load %x[%i] : memref<64xf32>
    %r = arith.mulf %v, %v : f32
    affine.store %r, %square[%i] : memref<64xf32>
  } {tune.unroll = 8 : i32}
  return
}
