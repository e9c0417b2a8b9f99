// Every iteration of the second loop needs the finished total. unsound.egg fuses them, and is caught.
func.func @normalize(%x: memref<64xf32> {llvm.noalias}, %total: memref<f32> {llvm.noalias},
                     %out: memref<64xf32> {llvm.noalias}) {
  affine.for %i = 0 to 64 {
    %sum = affine.load %total[] : memref<f32>
    %v = affine.load %x[%i] : memref<64xf32>
    %next = arith.addf %sum, %v : f32
    affine.store %next, %total[] : memref<f32>
  }
  affine.for %i = 0 to 64 {
    %sum = affine.load %total[] : memref<f32>
    %v = affine.load %x[%i] : memref<64xf32>
    %share = arith.divf %v, %sum : f32
    affine.store %share, %out[%i] : memref<64xf32>
  }
  return
}
