func.func @this(%x: memref<1024x1024xf32> {llvm.noalias}, %out: memref<1024x1024xf32> {llvm.noalias}) {
  affine.for %i = 0 to 1024 {
    affine.for %j = 0 to 1024 {
      %a = affine.load %x[%i, %j] : memref<1024x1024xf32>
      %b = arith.addf %a, %a : f32
      affine.store %b, %out[%i, %j] : memref<1024x1024xf32>
    }
  }
  return
}
func.func @other(%x: memref<1024x1024xf32> {llvm.noalias}, %out: memref<1024x1024xf32> {llvm.noalias}) {
  affine.for %i = 0 to 1024 {
    affine.for %j = 0 to 1024 {
      %a = affine.load %x[%i, %j] : memref<1024x1024xf32>
      %b = arith.addf %a, %a : f32
      affine.store %b, %out[%i, %j] : memref<1024x1024xf32>
    }
  }
  return
}
