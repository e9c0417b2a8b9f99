// For `eggfuse rules check`: small programs with what the random ones seldom or never have.

// Loop attributes.
#hint = #llvm.loop_annotation<unroll = <disable = true>>
func.func @kernel(%x: memref<8xf32> {llvm.noalias}, %y: memref<8xf32> {llvm.noalias}) {
  affine.for %i = 0 to 8 {
    %v = affine.load %x[%i] : memref<8xf32>
    affine.store %v, %y[%i] : memref<8xf32>
  } {tag = 1, loop_annotation = #hint, llvm.loop_annotation = #hint}
  affine.for %i = 0 to 8 {
    %v = affine.load %y[%i] : memref<8xf32>
    %w = arith.mulf %v, %v : f32
    affine.store %w, %x[%i] : memref<8xf32>
  } {tag = 1, loop_annotation = #hint, llvm.loop_annotation = #hint}
  return
}

// -----

// Reused temporary around a unit loop.
func.func @kernel(%x: memref<8xf32> {llvm.noalias}, %y: memref<8xf32> {llvm.noalias}) {
  %t = memref.alloc() : memref<8xf32>
  affine.for %i = 0 to 8 {
    %v = affine.load %x[%i] : memref<8xf32>
    affine.store %v, %t[%i] : memref<8xf32>
  }
  affine.for %i = 0 to 8 {
    %v = affine.load %t[%i] : memref<8xf32>
    affine.store %v, %y[%i] : memref<8xf32>
  }
  affine.for %i = 0 to 1 {
    %v = affine.load %y[7 - %i] : memref<8xf32>
    affine.store %v, %x[%i] : memref<8xf32>
  }
  affine.for %i = 0 to 8 {
    %v = affine.load %x[%i] : memref<8xf32>
    affine.store %v, %t[7 - %i] : memref<8xf32>
  }
  affine.for %i = 0 to 8 {
    %v = affine.load %t[7 - %i] : memref<8xf32>
    affine.store %v, %y[%i] : memref<8xf32>
  }
  memref.dealloc %t : memref<8xf32>
  return
}

// -----

// Product with a transposed matrix.
!matrix = memref<128x128xf32>
func.func @kernel(%a: !matrix {llvm.noalias}, %b: !matrix {llvm.noalias}, %c: !matrix {llvm.noalias}) {
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 128 {
      affine.for %k = 0 to 128 {
        %left = affine.load %a[%i, %k] : !matrix
        %right = affine.load %b[%j, %k] : !matrix
        %old = affine.load %c[%i, %j] : !matrix
        %product = arith.mulf %left, %right : f32
        %new = arith.addf %old, %product : f32
        affine.store %new, %c[%i, %j] : !matrix
      }
    }
  }
  return
}

// -----

// Parallel stencil.
!image = memref<130x64xf32>
func.func @kernel(%x: !image {llvm.noalias}, %y: !image {llvm.noalias}) {
  %t = memref.alloc() : !image
  affine.parallel (%i, %j) = (0, 0) to (130, 64) {
    %v = affine.load %x[%i, %j] : !image
    %w = math.exp %v : f32
    affine.store %w, %t[%i, %j] : !image
  }
  affine.parallel (%i, %j) = (0, 0) to (128, 64) {
    %above = affine.load %t[%i, %j] : !image
    %below = affine.load %t[%i + 2, %j] : !image
    %sum = arith.addf %above, %below : f32
    affine.store %sum, %y[%i, %j] : !image
  }
  memref.dealloc %t : !image
  return
}

// -----

// Stencil over a vector.
func.func @kernel(%x: memref<?xf32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  %t = memref.alloc(%n) : memref<?xf32>
  affine.for %i = 0 to %n {
    %v = affine.load %x[%i] : memref<?xf32>
    %w = math.sqrt %v : f32
    affine.store %w, %t[%i] : memref<?xf32>
  }
  affine.for %i = 1 to %n {
    %before = affine.load %t[%i - 1] : memref<?xf32>
    %here = affine.load %t[%i] : memref<?xf32>
    %step = arith.subf %here, %before : f32
    affine.store %step, %x[%i] : memref<?xf32>
  }
  memref.dealloc %t : memref<?xf32>
  return
}

// -----

// Two batches and their sum.
!batches = memref<2x6x512xf32>
func.func @kernel(%x: !batches {llvm.noalias}, %y: memref<3072xf32> {llvm.noalias}) -> f32 {
  affine.for %b = 0 to 2 {
    affine.for %i = 0 to 6 {
      affine.for %j = 0 to 512 {
        %v = affine.load %x[%b, %i, %j] : !batches
        %w = math.exp %v : f32
        affine.store %w, %x[%b, %i, %j] : !batches
      }
    }
  }
  %zero = arith.constant 0.0 : f32
  %total = affine.for %j = 0 to 3072 iter_args(%sum = %zero) -> f32 {
    %v = affine.load %y[%j] : memref<3072xf32>
    %next = arith.addf %sum, %v fastmath<reassoc> : f32
    affine.yield %next : f32
  }
  return %total : f32
}

// -----

// A flat temporary that is read as an image.
func.func @kernel(%x: memref<5120xf32> {llvm.noalias}, %y: memref<77x64xf32> {llvm.noalias}) {
  %t = memref.alloc() : memref<5120xf32>
  affine.for %k = 0 to 5120 {
    %v0 = affine.load %x[%k] : memref<5120xf32>
    %v1 = math.exp %v0 : f32
    affine.store %v1, %t[%k] : memref<5120xf32>
  }
  affine.for %i = 0 to 77 {
    affine.for %j = 0 to 64 {
      %v2 = affine.load %t[64 * %i + %j] : memref<5120xf32>
      %v3 = affine.load %t[64 * %i + %j + 128] : memref<5120xf32>
      %v4 = arith.addf %v2, %v3 : f32
      affine.store %v4, %y[%i, %j] : memref<77x64xf32>
    }
  }
  memref.dealloc %t : memref<5120xf32>
  return
}

// -----

// A roll.
func.func @kernel(%x: memref<64x64xf32> {llvm.noalias}, %y: memref<64x64xf32> {llvm.noalias}) {
  %t = memref.alloc() : memref<64x64xf32>
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 63 {
      %v0 = affine.load %x[%i, %j + 1] : memref<64x64xf32>
      affine.store %v0, %t[%i, %j] : memref<64x64xf32>
    }
  }
  affine.for %i = 0 to 64 {
    affine.for %j = 63 to 64 {
      %v1 = affine.load %x[%i, %j - 63] : memref<64x64xf32>
      affine.store %v1, %t[%i, %j] : memref<64x64xf32>
    }
  }
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 64 {
      %v2 = affine.load %t[%i, %j] : memref<64x64xf32>
      %v3 = affine.load %x[%i, %j] : memref<64x64xf32>
      %v4 = arith.subf %v2, %v3 : f32
      affine.store %v4, %y[%i, %j] : memref<64x64xf32>
    }
  }
  memref.dealloc %t : memref<64x64xf32>
  return
}

// -----

// Temporaries that follow one another.
func.func @kernel(%a: memref<128x128xf32> {llvm.noalias}, %b: memref<128x128xf32> {llvm.noalias}, %c: memref<128x128xf32> {llvm.noalias}, %d: memref<128x128xf32> {llvm.noalias}, %x: memref<128x128xf32> {llvm.noalias}, %y: memref<128x128xf32> {llvm.noalias}, %z: memref<128x128xf32> {llvm.noalias}) {
  %f2 = arith.constant 2.0 : f32
  %f3 = arith.constant 3.0 : f32
  %f1 = arith.constant 1.0 : f32
  %t = memref.alloc() : memref<128x128xf32>
  %u = memref.alloc() : memref<128x128xf32>
  %w = memref.alloc() : memref<128x128xf32>
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 128 {
      %v0 = affine.load %x[%i, %j] : memref<128x128xf32>
      %v1 = arith.mulf %v0, %f2 : f32
      affine.store %v1, %w[%i, %j] : memref<128x128xf32>
    }
  }
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 128 {
      %v2 = affine.load %w[%i, %j] : memref<128x128xf32>
      %v3 = arith.addf %v2, %f3 : f32
      affine.store %v3, %t[%i, %j] : memref<128x128xf32>
    }
  }
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 128 {
      %v4 = affine.load %t[%i, %j] : memref<128x128xf32>
      %v5 = arith.addf %v4, %f1 : f32
      affine.store %v5, %a[%i, %j] : memref<128x128xf32>
    }
  }
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 128 {
      %v6 = affine.load %t[%j, %i] : memref<128x128xf32>
      %v7 = affine.load %t[127 - %i, %j] : memref<128x128xf32>
      %v8 = arith.addf %v6, %v7 : f32
      affine.store %v8, %b[%i, %j] : memref<128x128xf32>
    }
  }
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 128 {
      %v9 = affine.load %b[%i, %j] : memref<128x128xf32>
      %v10 = arith.addf %v9, %f1 : f32
      affine.store %v10, %c[%i, %j] : memref<128x128xf32>
    }
  }
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 128 {
      %v11 = affine.load %c[%j, %i] : memref<128x128xf32>
      %v12 = affine.load %c[127 - %i, %j] : memref<128x128xf32>
      %v13 = arith.addf %v11, %v12 : f32
      affine.store %v13, %u[%i, %j] : memref<128x128xf32>
    }
  }
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 128 {
      %v14 = affine.load %u[%i, %j] : memref<128x128xf32>
      %v15 = arith.addf %v14, %f1 : f32
      affine.store %v15, %d[%i, %j] : memref<128x128xf32>
    }
  }
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 128 {
      %v16 = affine.load %u[%j, %i] : memref<128x128xf32>
      %v17 = affine.load %u[127 - %i, %j] : memref<128x128xf32>
      %v18 = arith.addf %v16, %v17 : f32
      affine.store %v18, %y[%i, %j] : memref<128x128xf32>
    }
  }
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 128 {
      %v19 = affine.load %y[%i, %j] : memref<128x128xf32>
      %v20 = arith.addf %v19, %f1 : f32
      affine.store %v20, %z[%i, %j] : memref<128x128xf32>
    }
  }
  memref.dealloc %t : memref<128x128xf32>
  memref.dealloc %u : memref<128x128xf32>
  memref.dealloc %w : memref<128x128xf32>
  return
}

// -----

// A product with a wide matrix.
func.func @kernel(%a: memref<64x1024xf32> {llvm.noalias}, %b: memref<1024x128xf32> {llvm.noalias}, %c: memref<64x128xf32> {llvm.noalias}) {
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 128 {
      affine.for %k = 0 to 1024 {
        %v0 = affine.load %c[%i, %j] : memref<64x128xf32>
        %v1 = affine.load %a[%i, %k] : memref<64x1024xf32>
        %v2 = affine.load %b[%k, %j] : memref<1024x128xf32>
        %v3 = arith.mulf %v1, %v2 : f32
        %v4 = arith.addf %v0, %v3 : f32
        affine.store %v4, %c[%i, %j] : memref<64x128xf32>
      }
    }
  }
  return
}

// -----

// Scratch that each row fills anew.
func.func @kernel(%x: memref<64x64xf32> {llvm.noalias}, %y: memref<64x64xf32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c1 = arith.constant 1 : index
  %f1 = arith.constant 1.0 : f32
  %t = memref.alloc() : memref<64xf32>
  scf.for %j = %c0 to %c64 step %c1 {
    memref.store %f1, %t[%j] : memref<64xf32>
  }
  scf.for %i = %c0 to %c64 step %c1 {
    scf.for %j = %c0 to %c64 step %c1 {
      %v0 = memref.load %x[%i, %j] : memref<64x64xf32>
      %v1 = math.sqrt %v0 : f32
      %v2 = math.sqrt %v1 : f32
      %v3 = math.sqrt %v2 : f32
      memref.store %v3, %t[%j] : memref<64xf32>
    }
    scf.for %j = %c0 to %c64 step %c1 {
      %v4 = memref.load %t[%j] : memref<64xf32>
      %v5 = affine.apply affine_map<(j) -> (63 - j)>(%j)
      %v6 = memref.load %t[%v5] : memref<64xf32>
      %v7 = arith.addf %v4, %v6 : f32
      memref.store %v7, %y[%i, %j] : memref<64x64xf32>
    }
  }
  memref.dealloc %t : memref<64xf32>
  return
}

// -----

// A broadcast of run-time shape.
func.func @kernel(%a: memref<?xf32> {llvm.noalias}, %n: index, %m: index) {
  %f2 = arith.constant 2.0 : f32
  %t = memref.alloc(%n) : memref<?xf32>
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  affine.for %i = 0 to affine_map<()[n] -> (n)>()[%n] {
    %single = arith.cmpi eq, %m, %one : index
    %k = arith.select %single, %zero, %i : index
    %v = memref.load %a[%k] : memref<?xf32>
    affine.store %v, %t[%i] : memref<?xf32>
  }
  affine.for %i = 0 to affine_map<()[n] -> (n)>()[%n] {
    %v0 = affine.load %t[%i] : memref<?xf32>
    %v1 = arith.mulf %v0, %f2 : f32
    affine.store %v1, %a[%i] : memref<?xf32>
  }
  memref.dealloc %t : memref<?xf32>
  return
}

// -----

// Time steps that each allocate their result.
!grid = memref<512x512xf32>
func.func @kernel(%x: !grid, %from: index, %to: index) -> !grid {
  %c1 = arith.constant 1 : index
  %last = scf.for %t = %from to %to step %c1 iter_args(%u = %x) -> (!grid) {
    %next = memref.alloc() : !grid
    affine.for %i = 0 to 512 {
      affine.for %j = 0 to 512 {
        %v = affine.load %u[%i, %j] : !grid
        %w = arith.mulf %v, %v : f32
        affine.store %w, %next[%i, %j] : !grid
      }
    }
    scf.yield %next : !grid
  }
  return %last : !grid
}

// -----

// Time steps that free the state that they own.
!state = memref<128x128xf32>
func.func @kernel(%x: !state) -> !state {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %true = arith.constant true
  %false = arith.constant false
  %first = memref.alloc() : !state
  memref.copy %x, %first : !state to !state
  %last:2 = scf.for %t = %c0 to %c3 step %c1 iter_args(%u = %first, %owned = %false) -> (!state, i1) {
    %next = memref.alloc() : !state
    affine.for %i = 0 to 128 {
      affine.for %j = 0 to 128 {
        %v = affine.load %u[%i, %j] : !state
        %w = arith.mulf %v, %v : f32
        affine.store %w, %next[%i, %j] : !state
      }
    }
    %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %u : !state -> memref<f32>, index, index, index, index, index
    scf.if %owned {
      memref.dealloc %base : memref<f32>
    }
    scf.yield %next, %true : !state, i1
  }
  memref.dealloc %first : !state
  return %last#0 : !state
}

// -----

// Time steps in place.
!grid = memref<2048x2048xf32>
func.func @kernel(%x: !grid) {
  affine.for %t = 0 to 8 {
    affine.for %i = 1 to 2047 {
      affine.for %j = 0 to 2048 {
        %above = affine.load %x[%i - 1, %j] : !grid
        %below = affine.load %x[%i + 1, %j] : !grid
        %sum = arith.addf %above, %below : f32
        affine.store %sum, %x[%i, %j] : !grid
      }
    }
  }
  return
}

// -----

// A row of padding, and math that may be approximated.
func.func @kernel(%x: memref<96x96xf32> {llvm.noalias}, %y: memref<96x96xf32> {llvm.noalias}) {
  %t = memref.alloc() : memref<97x96xf32>
  affine.for %i = 0 to 96 {
    affine.for %j = 0 to 96 {
      %v = affine.load %x[%i, %j] : memref<96x96xf32>
      %e = math.exp %v fastmath<afn> : f32
      affine.store %e, %t[%i, %j] : memref<97x96xf32>
    }
  }
  affine.for %j = 0 to 96 {
    %v = affine.load %x[95, %j] : memref<96x96xf32>
    affine.store %v, %t[96, %j] : memref<97x96xf32>
  }
  affine.for %i = 0 to 96 {
    affine.for %j = 0 to 96 {
      %a = affine.load %t[%i, %j] : memref<97x96xf32>
      %b = affine.load %t[%i + 1, %j] : memref<97x96xf32>
      %d = arith.addf %a, %b : f32
      affine.store %d, %y[%i, %j] : memref<96x96xf32>
    }
  }
  memref.dealloc %t : memref<97x96xf32>
  return
}

// -----

// Rows that share a square root.
func.func @kernel(%x: memref<128x48xf32> {llvm.noalias}, %z: memref<48xf32> {llvm.noalias}) {
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 48 {
      %v = affine.load %x[%i, %j] : memref<128x48xf32>
      %s = affine.load %z[%j] : memref<48xf32>
      %r = math.sqrt %s : f32
      %d = arith.mulf %v, %r : f32
      affine.store %d, %x[%i, %j] : memref<128x48xf32>
    }
  }
  return
}
