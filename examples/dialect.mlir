// Ops that nobody has described may touch any memory, so these loops stay apart without dialect.egg.
func.func @amplify(%x: memref<64xf32> {llvm.noalias}, %loud: memref<64xf32> {llvm.noalias},
                   %out: memref<64xf32> {llvm.noalias}) {
  affine.for %i = 0 to 64 {
    %v = "dsp.load"(%x, %i) : (memref<64xf32>, index) -> f32
    %r = arith.addf %v, %v : f32
    "dsp.store"(%r, %loud, %i) : (f32, memref<64xf32>, index) -> ()
  }
  affine.for %i = 0 to 64 {
    %v = "dsp.load"(%loud, %i) : (memref<64xf32>, index) -> f32
    %r = "dsp.saturate"(%v) : (f32) -> f32
    "dsp.store"(%r, %out, %i) : (f32, memref<64xf32>, index) -> ()
  }
  return
}
