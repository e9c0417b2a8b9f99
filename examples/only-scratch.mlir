func.func @yes(%x: memref<8192xf32> {llvm.noalias}, %tmp: memref<8192xf32> {llvm.noalias}, %out: memref<8192xf32> {llvm.noalias}) {
  affine.for %i = 0 to 8192 {
    %a = affine.load %x[%i] : memref<8192xf32>
    %b = arith.addf %a, %a : f32
    affine.store %b, %tmp[%i] : memref<8192xf32>
  }
  affine.for %i = 0 to 8192 {
    %a = affine.load %tmp[%i] : memref<8192xf32>
    %b = arith.mulf %a, %a : f32
    affine.store %b, %out[%i] : memref<8192xf32>
  }
  return
}
func.func @name(%x: memref<8192xf32> {llvm.noalias}, %checkpoint: memref<8192xf32> {llvm.noalias}, %out: memref<8192xf32> {llvm.noalias}) {
  affine.for %i = 0 to 8192 {
    %a = affine.load %x[%i] : memref<8192xf32>
    %b = arith.addf %a, %a : f32
    affine.store %b, %checkpoint[%i] : memref<8192xf32>
  }
  affine.for %i = 0 to 8192 {
    %a = affine.load %checkpoint[%i] : memref<8192xf32>
    %b = arith.mulf %a, %a : f32
    affine.store %b, %out[%i] : memref<8192xf32>
  }
  return
}
func.func @type(%x: memref<8192xf64> {llvm.noalias}, %tmp: memref<8192xf64> {llvm.noalias}, %out: memref<8192xf64> {llvm.noalias}) {
  affine.for %i = 0 to 8192 {
    %a = affine.load %x[%i] : memref<8192xf64>
    %b = arith.addf %a, %a : f64
    affine.store %b, %tmp[%i] : memref<8192xf64>
  }
  affine.for %i = 0 to 8192 {
    %a = affine.load %tmp[%i] : memref<8192xf64>
    %b = arith.mulf %a, %a : f64
    affine.store %b, %out[%i] : memref<8192xf64>
  }
  return
}
func.func @space(%x: memref<8192xf32> {llvm.noalias}, %tmp: memref<8192xf32, 1> {llvm.noalias}, %out: memref<8192xf32> {llvm.noalias}) {
  affine.for %i = 0 to 8192 {
    %a = affine.load %x[%i] : memref<8192xf32>
    %b = arith.addf %a, %a : f32
    affine.store %b, %tmp[%i] : memref<8192xf32, 1>
  }
  affine.for %i = 0 to 8192 {
    %a = affine.load %tmp[%i] : memref<8192xf32, 1>
    %b = arith.mulf %a, %a : f32
    affine.store %b, %out[%i] : memref<8192xf32>
  }
  return
}
func.func @size(%x: memref<1000000xf32> {llvm.noalias}, %tmp: memref<1000000xf32> {llvm.noalias}, %out: memref<1000000xf32> {llvm.noalias}) {
  affine.for %i = 0 to 1000000 {
    %a = affine.load %x[%i] : memref<1000000xf32>
    %b = arith.addf %a, %a : f32
    affine.store %b, %tmp[%i] : memref<1000000xf32>
  }
  affine.for %i = 0 to 1000000 {
    %a = affine.load %tmp[%i] : memref<1000000xf32>
    %b = arith.mulf %a, %a : f32
    affine.store %b, %out[%i] : memref<1000000xf32>
  }
  return
}
