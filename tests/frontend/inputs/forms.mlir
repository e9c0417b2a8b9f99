// Every op that has a form, in the spellings that differ.
#lower = affine_map<(to)[max] -> (to - 1, max floordiv 2)>
#inside = affine_set<(i)[n] : (i >= 1, i <= n - 2, i mod 2 == 0)>
#four = 4 : index
!row = memref<8 x f32>
!grid = memref<?x?xf32>

memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 64 : i64}
memref.global @"scratch pad" : memref<2xi32> = uninitialized
func.func private @external(%unused: !row {llvm.noalias}, %f: (i32) -> i32) -> (f32, index)

func.func @affine(%a: !row {llvm.noalias}, %g: !grid, %n: index, %x: f32, %f: (i32) -> i32) -> f32 {
  affine.for %i = 0 to %n step 2 {
    affine.for %j = max #lower(%i)[%n] to min affine_map<()[s] -> (s, 8)>()[%n] {
      %v = affine.load %g[symbol(%n) - %i, (%j * symbol(%n)) mod 4] : !grid
      affine.if #inside(%j)[%n] {
        affine.store %v, %a[-%j + 7] {tag} : !row
      } else {
        %k = affine.apply affine_map<(d) -> (d ceildiv 3)>(%j)
        %m = affine.min #lower(%k)[%n]
      }
    } {unroll = 2 : i32}
  }
  %sum = affine.for %i = -2 to #four iter_args(%s = %x) -> f32 {
    %w = affine.vector_load %a[%i + 2] : !row, vector<2xf32>
    affine.vector_store %w, %a[0] : !row, vector<2xf32>
    affine.yield %s : f32
  }
  %r:2 = affine.parallel (%i, %j) = (0, max(1, symbol(%n))) to (min(%n, 8), 16) step (1, 4)
      reduce ("addf", "minimumf") -> (f32, f32) {
    affine.yield %x, %sum#0 : f32, f32
  }
  %c:2 = call @external(%a, %f) : (!row, (i32) -> i32) -> (f32, index)
  %t = memref.get_global @table : memref<2xi32>
  return %r#1 : f32
}

func.func @scf(%a: !row, %n: index, %k: i32, %x: f32, %t: tensor<8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = index.constant 1
  %yes = arith.constant true
  %byte = arith.constant 255 : i8
  %infinity = arith.constant 0xFF800000 : f32
  %half = arith.constant -5.0e-1 : f64
  %less = arith.cmpf ult, %x, %infinity fastmath<nnan> : f32
  %same = index.cmp uge(%c0, %n)
  %last = scf.for unsigned %i = %k to %k step %k iter_args(%y = %x) -> (f32) : i32 {
    scf.yield %y : f32
  }
  %total = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%x) -> f32 {
    %v = memref.load %a[%i] {nontemporal = true} : !row
    scf.reduce(%v : f32) {
    ^bb0(%p: f32, %q: f32):
      %s = arith.addf %p, %q : f32
      scf.reduce.return %s : f32
    }
  }
  scf.forall (%i, %j) in (4, %n) {
    memref.store %x, %a[%i] : !row
  } {mapping = [#gpu.thread<x>, #gpu.thread<y>]}
  %u = scf.forall (%i) = (1) to (%n) step (2) shared_outs(%o = %t) -> (tensor<8xf32>) {
    scf.forall.in_parallel {}
  }
  scf.if %less {} else { gpu.barrier } {likely}
  return
}

func.func @vectors(%g: !grid, %i: index, %x: f32, %t: tensor<8xf32>) {
  %mask = vector.constant_mask [3] : vector<4xi1>
  %v = vector.load %g[%i, %i] {alignment = 16 : i64} : !grid, vector<4xf32>
  vector.store %v, %g[%i, %i] : !grid, vector<4xf32>
  %m = vector.maskedload %g[%i, %i], %mask, %v : !grid, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %g[%i, %i], %mask, %m : !grid, vector<4xi1>, vector<4xf32>
  %r = vector.transfer_read %g[%i, %i], %x
      {permutation_map = affine_map<(a, b) -> (0, a)>, in_bounds = [true, false]} : !grid, vector<2x4xf32>
  vector.transfer_write %v, %g[%i, %i], %mask : vector<4xf32>, !grid
  %s = vector.transfer_read %g[%i, %i], %x : !grid, vector<[4]xf32>
  %e = vector.transfer_read %t[%i], %x : tensor<8xf32>, vector<4xf32>
  %b = arith.cmpf oeq, %s, %s : vector<[4]xf32>
  %sum = vector.reduction <add>, %v : vector<4xf32> into f32
  %one = vector.extract %v[1] : f32 from vector<4xf32>
  %z = complex.create %sum, %one : complex<f32>
  %re = complex.re %z : complex<f32>
  %pick = arith.select %mask, %v, %m : vector<4xi1>, vector<4xf32>
  %nan = math.isnan %v : vector<4xf32>
  %wide = arith.extf %re : f32 to f64
  return
}

func.func @views(%g: memref<4x8xf32>, %bytes: memref<256xi8>, %a: !row, %i: index) {
  %s = memref.subview %g[%i, 0] [1, 8] [1, 1] : memref<4x8xf32> to memref<8xf32, strided<[1], offset: ?>>
  %r = memref.reinterpret_cast %g to offset: [0], sizes: [%i], strides: [2]
      : memref<4x8xf32> to memref<?xf32, strided<[2]>>
  %v = memref.view %bytes[%i][%i] : memref<256xi8> to memref<2x?xf32>
  %c = memref.collapse_shape %v [[0, 1]] : memref<2x?xf32> into memref<?xf32>
  %e = memref.expand_shape %c [[0, 1]] output_shape [%i, 2] : memref<?xf32> into memref<?x2xf32>
  %t = memref.transpose %g (i, j) -> (j, i) : memref<4x8xf32> to memref<8x4xf32, strided<[1, 8]>>
  %d:2 = memref.distinct_objects %g, %a : memref<4x8xf32>, !row
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%c : memref<?xf32>) outs(%a : !row) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  }
  return
}
