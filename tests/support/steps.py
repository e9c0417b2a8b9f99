"""Time loops as bufferization leaves them: a step allocates its result, and frees an input that it owns."""

CPU = "x86-64-v3"
RUNS = "\n".join(f"// run: dims=7,7 ints={steps}" for steps in (0, 1, 3, 4, 5, 11))

RELEASE = """
    %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %u : GRID
        -> memref<f32>, index, index, index, index, index
    scf.if %owned {
      memref.dealloc %base : memref<f32>
    }
"""
# Every element needs the last one of the same step.
NORMALIZE = """
    %corner = affine.load %next[symbol(%n) - 1, 63] : GRID
    affine.for %i = 0 to %n {
      affine.for %j = 0 to 64 {
        %0 = affine.load %next[%i, %j] : GRID
        %1 = arith.subf %0, %corner : f32
        affine.store %1, %next[%i, %j] : GRID
      }
    }
"""
_PROGRAM = """{runs}
func.func @run(%in: GRID {{llvm.noalias}}, %out: GRID {{llvm.noalias}}, %count: {index}) {{
  %c0 = arith.constant 0 : index
  %from = arith.constant {start} : {index}
  %by = arith.constant {by} : {index}
  %to = {end} : {index}
  %true = arith.constant true
  %false = arith.constant false
  %half = arith.constant 0.5 : f32
  %n = {height}
  %end:{results} = scf.for {sign}%t = %from to %to step %by iter_args(%u = %in, %owned = %false{more})
      -> (GRID, i1{types}) : {index} {{
    %next = memref.alloc({extent}) : GRID
    %heat = arith.sitofp %t : {index} to f32
    affine.for %i = 0 to %n {{
      affine.for %j = 0 to 64 {{
        %0 = affine.load {other}[%i, %j] : GRID
        %1 = arith.addf %0, %heat : f32
        affine.store %1, %next[%i, %j] : GRID
      }}
    }}
    affine.for %i = 1 to %n {{
      affine.for %j = 0 to 64 {{
        %0 = affine.load %u[%i - 1, %j] : GRID
        %1 = affine.load %next[%i, %j] : GRID
        %2 = arith.addf %0, %1 : f32
        %3 = arith.mulf %2, %half : f32
        affine.store %3, %next[%i, %j] : GRID
      }}
    }}{then}{release}
    scf.yield %next, {flag}{passed} : GRID, i1{types}
  }}{attributes}
  memref.copy %end#0, %out : GRID to GRID
  return
}}
"""


def time_loop(
    steps=None, *, rows=None, start=2, by=1, index="i32", then="", release=RELEASE, flag="%true", **extra
):
    """Without `steps` or `rows`, they are known at run time. `passed` are the next values of %v, %w."""
    passed = extra.get("passed", ())
    end = "arith.addi %count, %from" if steps is None else f"arith.constant {start + steps * by}"
    text = _PROGRAM.format(
        runs=RUNS if steps is None else "// run: dims=7,7",
        start=start,
        by=by,
        end=end,
        index=index,
        sign=extra.get("sign", ""),
        height=f"arith.constant {rows} : index" if rows else "memref.dim %in, %c0 : GRID",
        extent="" if rows else "%n",
        results=2 + len(passed),
        more="".join(f", {name} = %in" for name in ("%v", "%w")[: len(passed)]),
        types=", GRID" * len(passed),
        passed="".join(f", {name}" for name in passed),
        other="%v" if passed else "%u",
        then=then,
        release=release,
        flag=flag,
        attributes=extra.get("attributes", ""),
    )
    return text.replace("GRID", f"memref<{rows or '?'}x64xf32>")
