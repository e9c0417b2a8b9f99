"""`eggfuse.compile`: results, checks on arguments, memory, and the cache."""

import ctypes
import gc
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import eggfuse
from eggfuse.compiler import library
from support.tensors import LOOP, MIXED, ON_MEMREFS, ROWS, SOFTMAX, TOSA, checked

pytestmark = pytest.mark.llvm
X = np.random.default_rng(0).random((4, 8), np.float32)

RETURNS_OTHERS = """\
!m = memref<4xi32>
!odd = memref<2xi32, strided<[2], offset: 1>>
memref.global "private" @calls : !m = dense<0>
func.func @main(%x: !m) -> (!m, !m, !m, !m, !odd) {
  %calls = memref.get_global @calls : !m
  linalg.add ins(%calls, %x : !m, !m) outs(%calls : !m)
  %new = memref.alloc() : !m
  memref.copy %x, %new : !m to !m
  %odd = memref.subview %new[1] [2] [2] : !m to !odd
  return %x, %calls, %new, %new, %odd : !m, !m, !m, !m, !odd
}
"""
SCALARS = """\
func.func @mix(%b: i1, %k: i8, %x: f64, %t: tensor<f32>) -> (i1, i8, f64, tensor<f32>) {
  %twice = arith.addf %x, %x : f64
  return %b, %k, %twice, %t : i1, i8, f64, tensor<f32>
}
func.func @"is less"(%a: index, %b: index) -> i1 {
  %less = arith.cmpi slt, %a, %b : index
  return %less : i1
}
"""
STRIDED = """\
!s = memref<?x2xf32, strided<[?, 2], offset: 3>>
func.func @main(%x: !s) {
  linalg.add ins(%x, %x : !s, !s) outs(%x : !s)
  return
}
"""
# It never frees %lost, and stops halfway if x[0] is negative.
CARELESS = """\
!m = memref<?xf32>
func.func @main(%x: !m, %n: index) -> !m {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %lost = memref.alloc(%n) : !m
  %first = memref.load %x[%c0] : !m
  %k = arith.fptosi %first : f32 to i32
  %i = arith.index_cast %k : i32 to index
  linalg.fill ins(%first : f32) outs(%lost : !m)
  %positive = arith.cmpf oge, %first, %zero : f32
  cf.assert %positive, "x starts below zero"
  %r = memref.alloc(%n) : !m
  %v = memref.load %lost[%i] : !m
  linalg.fill ins(%v : f32) outs(%r : !m)
  return %r : !m
}
"""


@pytest.fixture(scope="module")
def rows():
    return eggfuse.compile(ROWS)


@pytest.mark.parametrize("count", [4, 1, 0])
def test_results_have_numpys_bits_at_any_size_and_tensors_are_not_overwritten(rows, count):
    a, b = X[:count].copy(), X[::-1][:count].copy()
    found = rows(a, b)
    assert found.dtype == np.float32 and np.array_equal(found, (X[:count] + b) * b)
    assert np.array_equal(a, X[:count]) and np.array_equal(rows(a, a), (a + a) * a)


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        (TOSA, [X], np.exp(X) + X),
        (SOFTMAX, [X], np.exp(X) / np.exp(X).sum(1, keepdims=True)),
        (LOOP, [X[0], 3], X[0] ** np.array([4, 2, 1, 1, 1, 1, 1, 1])),
        (MIXED, [X], (2 * X).reshape(2, 2, 2, 4).transpose(0, 2, 1, 3)),
    ],
    ids=["tosa", "softmax", "loop", "mixed"],
)
def test_each_kind_of_input_runs(text, arguments, expected):
    np.testing.assert_allclose(eggfuse.compile(text)(*arguments), expected, rtol=1e-6)


def test_anything_with_dlpack_is_an_array(rows):
    class Foreign:
        __dlpack__, __dlpack_device__ = X.__dlpack__, X.__dlpack_device__

    assert np.array_equal(rows(Foreign(), X), rows(X, X))


@pytest.mark.parametrize(
    ("second", "kind", "complaint"),
    [
        ([], TypeError, "takes 2 arguments, not 1"),
        ([X.tolist()], TypeError, r"argument 1 of @main \(tensor<\?x8xf32>\) is of type list"),
        ([X.astype("f8")], TypeError, "has the type float64, but must have float32"),
        ([X.astype(X.dtype.newbyteorder())], TypeError, "but must have float32"),
        ([X[0]], ValueError, r"has the shape \(8,\), but must have \(\?, 8\)"),
        ([X.reshape(8, 4)], ValueError, r"has the shape \(8, 4\)"),
        ([X[:3]], ValueError, r"\(4, 8\), \(3, 8\): the sizes of the arguments do not fit together"),
        ([X[::-1]], ValueError, r"has the strides \(-32, 4\).*ascontiguousarray"),
        ([np.zeros(129, "i1")[1:].view("f4").reshape(4, 8)], ValueError, "is not aligned"),
    ],
)
def test_a_wrong_argument_is_named(rows, second, kind, complaint):
    with pytest.raises(kind, match=complaint):
        rows(X, *second)


def test_sizes_are_checked_apart_from_the_loops_where_they_can_be():
    loops, _, guards = checked(ROWS)
    assert "cf.assert" in guards["sizes"] and "arith.addf" not in guards["sizes"]
    assert "cf.assert" not in loops.text
    assert not checked(ON_MEMREFS).guards
    with pytest.raises(ValueError, match="do not fit together"):
        eggfuse.compile(ON_MEMREFS)(X[0], X[1, :7].copy(), X[2].copy())


def test_memrefs_are_written_in_place_and_may_overlap_unless_promised_not_to():
    function, memory = eggfuse.compile(ON_MEMREFS), X.ravel() / 4
    x = X[0] / 4
    x.flags.writeable = False
    assert function(x, memory[1:9], memory[2:10]) is None
    expected = np.concatenate([memory[:1], 2 * x, memory[9:]])
    for k in range(8):
        expected[k + 2] = expected[k + 1] * expected[k + 1]
    assert np.array_equal(memory, expected)
    with pytest.raises(ValueError, match=r"argument 2 .* is read-only"):
        function(x, memory[:8], x)
    with pytest.raises(ValueError, match="arguments 1 and 2 of @main overlap"):
        eggfuse.compile(ON_MEMREFS, assume_noalias=True)(x, memory[1:9], memory[2:10])


def test_a_strided_memref_takes_the_strides_that_its_type_allows():
    function, x, expected = eggfuse.compile(STRIDED), X.copy(), X.copy()
    function(x[::-2, 1:5:2])
    expected[::-2, 1:5:2] *= 2
    assert np.array_equal(x, expected)
    with pytest.raises(ValueError, match=r"has the strides \(32, 4\), but must have \(\?, 8\)"):
        function(x[:, :2])
    with pytest.raises(ValueError, match="its elements may overlap"):
        function(np.lib.stride_tricks.as_strided(x, (3, 2), (0, 8)))


def test_results_share_memory_with_nothing_and_each_function_has_its_own_globals():
    function, x = eggfuse.compile(RETURNS_OTHERS), np.arange(4, dtype="i4")
    first, second = function(x), function(x)
    del function
    gc.collect()
    assert [r.tolist() for r in first] == [[0, 1, 2, 3]] * 4 + [[1, 3]]
    assert second[1].tolist() == [0, 2, 4, 6]
    assert not any(np.shares_memory(a, b) for k, a in enumerate(first) for b in (x, *first[:k], *second))
    one, other = eggfuse.compile(RETURNS_OTHERS), eggfuse.compile(RETURNS_OTHERS)
    assert one(x)[1].tolist() == other(x)[1].tolist() == [0, 1, 2, 3]


def test_scalars_pass_both_ways():
    mix, less = (eggfuse.compile(SCALARS, function=name) for name in ("mix", "is less"))
    assert mix(True, -3, 0.1, 1.5) == (True, -3, 0.2, 1.5)
    assert mix(np.False_, 255, np.array(1), np.float32(2)) == (False, -1, 2, 2)
    assert (less(1, 1 << 40), less(2, 1)) == (True, False)
    with pytest.raises(ValueError, match="is 256, which does not fit in int8"):
        mix(True, 256, 0, 0)
    with pytest.raises(TypeError, match="is of type float, but must be of type int64"):
        less(1.5, 2)


@pytest.mark.parametrize(
    ("text", "function", "complaint"),
    [
        (SCALARS, None, "name the `function` to compile; there are: mix, is less"),
        (SCALARS, "max", "there is no public function @max"),
        ("", None, "no function is public"),
        ("\nfunc.func @f(%v: vector<4xf32>) { return }", None, "2:1: error: cannot pass a `vector<4xf32>`"),
        ("func.func private @g()\nfunc.func @f() { call @g() : () -> ()\nreturn }", None, "undefined.*g"),
    ],
)
def test_what_cannot_be_compiled_is_an_input_error(text, function, complaint):
    with pytest.raises(eggfuse.InputError, match=complaint):
        eggfuse.compile(text, function=function)


def allocated_bytes():
    class Usage(ctypes.Structure):
        _fields_ = (("counts", ctypes.c_size_t * 10),)

    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Usage
    counts = mallinfo().counts
    return counts[4] + counts[7]  # mapped, and in use on the heap


def test_nothing_leaks_even_from_a_careless_program_or_a_failed_call():
    function, size = eggfuse.compile(CARELESS), 1 << 18
    before = allocated_bytes()
    for _ in range(20):
        view = function(X[0], size)[5:]
        with pytest.raises(ValueError, match="x starts below zero"):
            function(-X[0], size)
    assert allocated_bytes() - before > 2 * size and (view == X[0, 0]).all()
    del view
    assert allocated_bytes() - before < 2 * size
    with pytest.raises(MemoryError):
        function(X[0], 1 << 58)


def test_threads_share_a_function_and_it_can_be_pickled(rows):
    inputs = [np.tile(X, (2000 + k, 1)) for k in range(16)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(pickle.loads(pickle.dumps(rows)), inputs, inputs))
    assert all(np.array_equal(y, (x + x) * x) for x, y in zip(inputs, found, strict=True))


def test_processes_share_the_cache_and_a_damaged_entry_is_built_again(tmp_path, monkeypatch):
    monkeypatch.setenv("EGGFUSE_CACHE", str(tmp_path))
    script = f"import eggfuse; assert eggfuse.compile({SCALARS!r}, function='is less')(1, 2)"
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    [entry] = tmp_path.iterdir()
    builds, build = [], library.build
    monkeypatch.setattr(library, "build", lambda *a, **k: builds.append(a) or build(*a, **k))
    assert eggfuse.compile(SCALARS, function="is less")(1, 2) and not builds
    entry.write_bytes(entry.read_bytes()[:4000])
    assert eggfuse.compile(SCALARS, function="is less")(1, 2) and len(builds) == 1
    monkeypatch.setenv("EGGFUSE_CACHE", str(entry))  # no folder can be made there
    assert eggfuse.compile(SCALARS, function="is less", maximal=True)(1, 2) and len(builds) == 2
