"""Programs whose optimized form is easily printed as text that MLIR rejects."""

import pytest

from eggfuse import Source, optimize
from eggfuse.execution.toolchain import run_tool
from support.programs import kernel, loops, optimized

DELICATE = {
    "a carried value that nothing reads": kernel("""
        %unit = arith.constant 1.0 : f32
        %t = memref.alloc() : type(t)
        %r:2 = affine.for %i = 0 to 8192 iter_args(%sum = %unit, %last = %unit) -> (f32, f32) {
        %a = affine.load %x[%i] : type(x)
        affine.store %a, %t[%i] : type(t)
        %b = affine.load %t[%i] : type(t)
        %next = arith.addf %sum, %b : f32
        affine.yield %next, %b : f32, f32
        }
        cf.br ^end
        ^end:
        affine.store %r#0, %x[0] : type(x)
    """, x="8192xf32", t="8192xf32"),
    "a memref that is chosen in the loop": kernel("""
        %two = arith.constant 2 : index
        affine.for i in 0..4096, j in 0..4:
            %low = arith.cmpi ult, %j, %two : index
            %chosen = arith.select %low, %p, %q : type(p)
            %weight = affine.load %chosen[] : type(p)
            y[i] += x[i, j] * weight
    """, p="f32", q="f32"),
    "an index that is a symbol": kernel("""
        affine.for i in 0..8: a[i] = x[i]
        scf.for i in 0..8:
            %j = affine.apply affine_map<()[s0] -> (7 - s0)>()[%i]
            %v = memref.load %a[%i] : type(a)
            memref.store %v, %y[%j] : type(y)
    """, y="8xf32"),
    "a bound that is no symbol": kernel("""
        %count = arith.index_cast %n : index to i32
        %true = arith.constant true
        scf.if %true {
        %k = arith.index_cast %count : i32 to index
        %from = memref.subview %x[0] [%k] [1] : type(x) to memref<?xf32, strided<[1]>>
        %to = memref.subview %y[0] [%k] [1] : type(y) to memref<?xf32, strided<[1]>>
        %between = memref.alloc(%k) : memref<?xf32>
        memref.copy %from, %between : memref<?xf32, strided<[1]>> to memref<?xf32>
        memref.copy %between, %to : memref<?xf32> to memref<?xf32, strided<[1]>>
        affine.for i in 0..4: x[i] = y[3 - i]
        }
    """, x="16xf32", y="16xf32"),
    "an affine condition beside a loaded bound": kernel("""
        %true = arith.constant true
        memref.store %n, %size[] : type(size)
        scf.if %true {
        %k = memref.load %size[] : type(size)
        scf.for i in 0..n: a[i] = x[i]
        affine.for i in 0..n:
            %v = affine.load %a[%i] : type(a)
            a[i] = v
            %j = affine.apply affine_map<(d0) -> (d0 - 2)>(%i)
            affine.if affine_set<(d0) : (d0 >= 0)>(%j) {
            affine.store %v, %y[%j] : type(y)
            }
        }
    """, size="index", y="?xf32").replace("to %n step", "to %k step"),
    "a vector across a reshaped temporary": kernel("""
        %v = memref.expand_shape %t [[0, 1]] output_shape [8, 4] : type(t) into type(v)
        scf.for i in 0..8 step 2:
            %tile = vector.load %x[%i, %c0] : type(x), vector<2x4xf32>
            vector.store %tile, %v[%i, %c0] : type(v), vector<2x4xf32>
        scf.for i in 0..8 step 2: y[i] = v[i, 1]
    """, t="32xf32", v="8x4xf32", x="8x4xf32"),
    "a name that a result takes again": kernel("""
        %zero = arith.constant 0 : index
        %one = arith.constant 1 : index
        %two = arith.constant 2 : index
        %unit = arith.constant 1.0 : f32
        %k = scf.for %r = %zero to %two step %one iter_args(%s = %unit) -> f32 {
        %k = arith.muli %n, %m : index
        scf.for j in 0..n: a[j] = s
        scf.for j in 0..n: y[j] = a[j]
        %twice = arith.addf %s, %s : f32
        scf.yield %twice : f32
        }
        y[0] = k
    """, noalias=False, runs=("3,2", "2,1")).replace("to %n step", "to %k step"),
}  # fmt: skip

# The embedded engine runs neither of these.
LATE_EXTENT = kernel("""
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    memref.copy %x, %a : type(x) to type(a)
    memref.copy %a, %y : type(a) to type(y)
    vector.print %zero : index
    %d = memref.dim %x, %zero : type(x)
    scf.for %i = %zero to %d step %one {
    %f = arith.constant 1.0 : f32
    memref.store %f, %x[%i] : type(x)
    }
""", x="?xf32", a="?xf32", y="?xf32")  # fmt: skip

ON_DEVICE = kernel("""
        %zero = arith.constant 0 : index
        %one = arith.constant 1 : index
        gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one)
            threads(%tx, %ty, %tz) in (%sx = %n, %sy = %one, %sz = %one) {
        affine.for i in 0..n: a[i] = x[i]
        affine.for i in 0..n:
            %v = affine.load %a[%i] : type(a)
            %j = affine.apply affine_map<(d0) -> (d0 - 2)>(%i)
            affine.if affine_set<(d0) : (d0 >= 0)>(%j) {
            affine.store %v, %y[%j] : type(y)
            }
        gpu.terminator
        }
    """, y="?xf32").replace("affine_map<()[n] -> (n)>()[%n]", "%sx")  # fmt: skip


@pytest.mark.parametrize("maximal", [False, True])
@pytest.mark.parametrize("name", DELICATE)
def test_results_stay_the_same(name, maximal):
    optimized(DELICATE[name], maximal=maximal)


def test_the_size_of_a_launch_can_bound_a_fused_affine_loop():
    assert loops(optimize(ON_DEVICE).text) == ["affine.for"]


@pytest.mark.llvm
def test_mlir_accepts_them_all():
    programs = [*DELICATE.values(), LATE_EXTENT, ON_DEVICE]
    outputs = [optimize(program, maximal=maximal).text for program in programs for maximal in (False, True)]
    parsed = run_tool("mlir-opt", ["--split-input-file"], "// -----\n".join(outputs))
    assert parsed.count("func.func @kernel") == len(outputs)


@pytest.mark.parametrize("ending", ["return", "cf.switch %k : i32, [default: ^last]\n^last:\n  return"])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_free_stays_before_the_end_of_its_block(ending, threads):
    program = kernel(
        """
        %k = arith.constant 0 : i32
        scf.for i in 0..200000: t[i] = sqrt(x[i])
        scf.for i in 0..200000: y[i] = t[199999 - i] * t[i]
    """
        + "    scf.for i in 0..200000: z[i] = y[i] * 2" * (threads == 1)
    )
    text, report = optimize(program.replace("return", ending), threads=threads, disabled_rules=["recompute"])
    assert report.rules
    assert not report.warnings
    assert text.index("memref.dealloc") < text.index(ending[:6])


def test_a_free_stays_before_the_return_if_only_threads_are_added():
    program = kernel(
        """
        affine.for i in 0..n, j in 0..10: t[i, j] = x[i, 13 - j] * x[i, 13 - j]
        affine.for i in 0..n:
            z[i, 0] = 1
            affine.for j in 0..8: z[13 - i, j] = t[i, j + 1] * t[i, j + 1]
    """,
        z="14x8xf32",
    )
    quick = Source("quick.toml", "region = 5\ntask = 0.01\nvectors = true\nvector_bytes = 16")
    text = optimized(program, threads=3, target=quick).text
    assert "affine.parallel" in text
    assert text.index("memref.dealloc") < text.index("return")
