// Rows go to blocks and columns to threads. As one loop of two dimensions, they still do.
func.func @scale(%x: memref<8x32xf32> {llvm.noalias}, %out: memref<8x32xf32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  scf.parallel (%row) = (%c0) to (%c8) step (%c1) {
    scf.parallel (%column) = (%c0) to (%c32) step (%c1) {
      %v = memref.load %x[%row, %column] : memref<8x32xf32>
      %r = arith.addf %v, %v : f32
      memref.store %r, %out[%row, %column] : memref<8x32xf32>
    } {mapping = [#gpu.loop_dim_map<processor = thread_x, map = (d0) -> (d0), bound = (d0) -> (d0)>]}
  } {mapping = [#gpu.loop_dim_map<processor = block_x, map = (d0) -> (d0), bound = (d0) -> (d0)>]}
  return
}
