func.func @collatz(%n: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %last, %count = scf.while (%x = %n, %steps = %zero) : (i32, i32) -> (i32, i32) {
    %go = arith.cmpi ne, %x, %one : i32
    scf.condition(%go) %x, %steps : i32, i32
  } do {
  ^bb0(%y: i32, %done: i32):
    %odd = arith.trunci %y : i32 to i1
    %next = scf.execute_region -> i32 {
      cf.cond_br %odd, ^up, ^down
    ^up:
      %triple = arith.muli %y, %three : i32
      %more = arith.addi %triple, %one : i32
      scf.yield %more : i32
    ^down:
      %half = arith.shrui %y, %one : i32
      scf.yield %half : i32
    }
    %total = arith.addi %done, %one : i32
    scf.yield %next, %total : i32, i32
  }
  return %count : i32
}

func.func @triangle(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  cf.br ^head(%c0, %c0 : index, index)
^head(%i: index, %sum: index):
  %go = arith.cmpi slt, %i, %n : index
  cf.cond_br %go, ^body, ^exit(%sum : index)
^body:
  %next = arith.addi %i, %c1 : index
  %more = arith.addi %sum, %i : index
  cf.br ^head(%next, %more : index, index)
^exit(%result: index):
  return %result : index
}

func.func @bytes(%raw: memref<16xi8>) -> i8 {
  %c4 = arith.constant 4 : index
  %one = arith.constant 1.0 : f32
  %floats = memref.view %raw[%c4][] : memref<16xi8> to memref<3xf32>
  affine.store %one, %floats[1] : memref<3xf32>
  %top = affine.load %raw[11] : memref<16xi8>
  return %top : i8
}

func.func @metadata(%a: memref<?x?xf32, strided<[?, ?], offset: ?>>) -> (index, index, index, f32) {
  %c0 = arith.constant 0 : index
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %a
    : memref<?x?xf32, strided<[?, ?], offset: ?>> -> memref<f32>, index, index, index, index, index
  %row = memref.reinterpret_cast %base to offset: [%offset], sizes: [%sizes#1], strides: [%strides#1]
    : memref<f32> to memref<?xf32, strided<[?], offset: ?>>
  %x = affine.load %row[2] : memref<?xf32, strided<[?], offset: ?>>
  return %offset, %sizes#1, %strides#0, %x : index, index, index, f32
}

func.func @column(%a: memref<?x?xf32>, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?x?xf32>
  %column = memref.subview %a[0, 2] [%n, 1] [1, 1] : memref<?x?xf32> to memref<?xf32, strided<[?], offset: 2>>
  linalg.copy ins(%column : memref<?xf32, strided<[?], offset: 2>>) outs(%out : memref<?xf32>)
  return
}

func.func @reductions(%a: memref<9xf32>, %b: memref<9xi32>) -> (f32, i32) {
  %r:2 = affine.parallel (%i) = (1) to (9) step (2) reduce ("mulf", "ori") -> (f32, i32) {
    %x = affine.load %a[%i] : memref<9xf32>
    %y = affine.load %b[(%i ceildiv 2 - 7) mod 9] : memref<9xi32>
    affine.yield %x, %y : f32, i32
  }
  return %r#0, %r#1 : f32, i32
}

func.func @vectors(%a: memref<5x7xf32>, %out: memref<5x7xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant -1.0 : f32
  %mask = vector.create_mask %c3, %c1 : vector<4x2xi1>
  %tile = vector.transfer_read %a[%c3, %c1], %pad, %mask {permutation_map = affine_map<(d0, d1) -> (d1, d0)>}
    : memref<5x7xf32>, vector<2x4xf32>
  %row = vector.extract %tile[0] : vector<4xf32> from vector<2x4xf32>
  %steps = arith.constant dense<[1.0, 2.0, 0.5, 0x40400000]> : vector<4xf32>
  %sum = vector.fma %row, %steps, %row : vector<4xf32>
  %less = arith.cmpf olt, %sum, %steps : vector<4xf32>
  %least = arith.select %less, %sum, %steps : vector<4xi1>, vector<4xf32>
  %patched = vector.insert %least, %tile[1] : vector<4xf32> into vector<2x4xf32>
  vector.transfer_write %patched, %out[%c0, %c3] : vector<2x4xf32>, memref<5x7xf32>
  %total = vector.reduction <add>, %sum, %pad : vector<4xf32> into f32
  return %total : f32
}

func.func @unsigned_loop() -> i8 {
  %from = arith.constant 120 : i8
  %to = arith.constant 140 : i8
  %step = arith.constant 3 : i8
  %lowest = scf.for unsigned %i = %from to %to step %step iter_args(%low = %from) -> i8 : i8 {
    %lower = arith.minsi %low, %i : i8
    scf.yield %lower : i8
  }
  return %lowest : i8
}
