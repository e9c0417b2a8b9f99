"""What `verify` tells apart besides arithmetic and addresses."""

import numpy as np
import pytest

from eggfuse.execution.compare import verify
from support.engines import assert_engines_agree, outcomes

T = "memref<8xf32>"
CONSTANTS = "".join(f"%c{k} = arith.constant {k} : index\n" for k in (0, 1, 8))


def function(*ops, parameters=f"%a: {T}, %b: {T}", before=""):
    return f"{before}\nfunc.func @f({parameters}) {{\n{CONSTANTS}" + "\n".join(ops) + "\nreturn\n}\n"


def result_of(type, *ops):
    [(_, outcome)] = outcomes(f"func.func @f() -> {type} {{\n" + "\n".join(ops) + f"\nreturn %r : {type}\n}}")
    values, defined = outcome.observed["result 0"]
    return values.tolist() if defined.all() else None


def assert_differ(original, candidate, message):
    verdict = verify(original, candidate, assume_noalias=True)
    assert verdict.status == "different" and message in verdict.message, verdict
    assert verify(original, original.replace("return", "return "), assume_noalias=True).runs


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("", [2048, -2052, 2050, np.inf, 0]),
        ("to_nearest_even", [2048, -2052, 2050, np.inf, 0]),
        ("downward", [2048, -2052, 2050, 65504, 0]),
        ("upward", [2050, -2050, 2050, np.inf, 2**-24]),
        ("toward_zero", [2048, -2050, 2050, 65504, 0]),
        ("to_nearest_away", [2050, -2052, 2050, np.inf, 0]),
    ],
)
def test_truncf_rounds_as_it_is_told(mode, expected):
    constant = "%upward = arith.constant dense<[2049.0, -2051.0, 2050.0, 1.0e9, 1.0e-20]> : vector<5xf32>"
    truncation = f"%r = arith.truncf %upward {mode} : vector<5xf32> to vector<5xf16>"
    assert result_of("vector<5xf16>", constant, truncation) == expected


def test_the_generic_form_has_a_rounding_mode_too():
    truncation = '%r = "arith.truncf"(%x) <{roundingmode = 2 : i32}> : (f32) -> bf16'
    assert result_of("bf16", "%x = arith.constant 256.5 : f32", truncation) == 258


@pytest.mark.parametrize(
    ("op", "left", "expected"),
    [
        ("addi %x, %two", 127, -127),
        ("addi %x, %two overflow<nsw>", 127, None),
        ("addi %x, %two overflow<nuw>", 127, -127),
        ("subi %x, %two overflow<nuw>", 1, None),
        ("shli %x, %two overflow<nsw, nuw>", 31, 124),
        ("muli %x, %two overflow<nsw>", -65, None),
        ("divsi %x, %two exact", -6, -3),
        ("divsi %x, %two exact", 7, None),
        ("shrui %x, %two exact", 6, None),
    ],
)
def test_a_broken_promise_gives_poison(op, left, expected):
    constants = f"%x = arith.constant {left} : i8\n%two = arith.constant 2 : i8"
    assert result_of("i8", constants, f"%r = arith.{op} : i8") == expected


def test_what_vector_code_uses_besides_accesses():
    lanes, mask = "vector<2xi8>", "vector<2xi1>"
    ops = [
        f"%x = arith.constant dense<[-3, 2]> : {lanes}\n%k = arith.constant 3 : i8",
        f"%wide = vector.broadcast %k : i8 to {lanes}\n%cubes = math.ipowi %x, %wide : {lanes}",
        f"%poison = arith.shli %x, %x : {lanes}\n%on = arith.cmpi sgt, %x, %cubes : {lanes}",
        f"%chosen = arith.select %on, %cubes, %poison : {mask}, {lanes}",
        f"%any = vector.reduction <or>, %on : {mask} into i1",
        f"%last = vector.extract %chosen[1] : i8 from {lanes}",
        f"%first = vector.extract %chosen[0] : i8 from {lanes}\n%flag = arith.extui %any : i1 to i8",
        "%r = vector.from_elements %first, %last, %flag : vector<3xi8>",
    ]
    assert result_of("vector<3xi8>", *ops) == [-27, 8, 1]


def with_weights(data, index=0):
    blob = np.array(data, np.float32).tobytes().hex()
    return f"""memref.global "private" constant @w : memref<2xf32> = dense_resource<w_torch.float32>
      func.func @f() -> f32 {{
        %w = memref.get_global @w : memref<2xf32>
        %r = affine.load %w[{index}] : memref<2xf32>
        return %r : f32
      }}
      {{-# dialect_resources: {{ builtin: {{ w_torch.float32: "0x04000000{blob}" }} }} #-}}"""


def test_resources_are_read():
    assert_differ(with_weights([3, 5]), with_weights([3, 5], 1), "3.0 in the original and 5.0")
    assert_differ(with_weights([3, 5]), with_weights([4, 5]), "3.0 in the original and 4.0")
    elided = [with_weights([3, 5], index).replace("<w_torch.float32>", "<__elided__>") for index in (0, 1)]
    assert "does not hold the data of dense_resource<__elided__>" in verify(*elided).message


def counting(to, step):
    return f"""func.func @f() -> i64 {{
      %step = arith.constant {step} : i64
      %r = affine.for %i = 0 to {to} iter_args(%sum = %step) -> i64 {{
        %next = arith.addi %sum, %step : i64
        affine.yield %next : i64
      }}
      return %r : i64
    }}"""


@pytest.mark.llvm
def test_what_is_too_large_to_interpret_is_compiled():
    original = counting(10**9 - 1, 2)
    assert "2 runs agree (compiled" in verify(original, counting(2 * 10**9 - 1, 1)).message
    assert verify(original, counting(10**9, 2)).status == "different"
    assert "use --native" in verify(original, counting(10**9, 2), native=False).message


@pytest.mark.llvm
def test_code_that_calls_the_outside_is_compiled_only_on_request():
    call = "%pid = func.call @getpid() : () -> i32\nreturn"
    texts = [
        "func.func private @getpid() -> i32\n" + counting(10**9, k).replace("return", call) for k in (1, 2)
    ]
    assert "use --native" in verify(*texts).message


def test_without_llvm_the_remedy_is_to_install_it(monkeypatch, tmp_path):
    monkeypatch.setenv("MLIR_BIN", str(tmp_path))
    assert "install LLVM 22" in verify(counting(10**9, 1), counting(10**9, 2)).message


LOAD, STORE = f"%v = affine.load %a[0] : {T}", f"affine.store %v, %b[0] : {T}"
SYNCHRONIZERS = ["gpu.barrier", "%old = memref.atomic_rmw addi %c1, %n[] : (index, memref<index>) -> index"]


@pytest.mark.parametrize("sync", SYNCHRONIZERS)
def test_accesses_stay_on_their_side_of_a_synchronization(sync):
    own = "%n = memref.alloca() : memref<index>"
    original = function(own, LOAD, sync, STORE)
    assert_differ(original, function(own, sync, LOAD, STORE), "beside other threads")
    assert_differ(original, function(own, LOAD, STORE, sync), "argument 1, as synchronization 1 finds it")


def test_a_workgroup_buffer_is_shared_and_another_is_not():
    def program(space, *store):
        type = f"memref<1xf32{space}>"
        stores = [f"affine.store %v, %s[0] : {type}" for _ in store]
        return function(f"%s = memref.alloc() : {type}", LOAD, *stores, "gpu.barrier", STORE)

    workgroup = ", #gpu.address_space<workgroup>"
    assert_differ(program(workgroup, True), program(workgroup), "workgroup buffer 0")
    assert verify(program("", True), program("")).status == "same"


def test_an_update_races_once_it_leaves_its_critical_section():
    def program(*order):
        lock = "memref.atomic_rmw assign {}, %lock[] : (index, memref<index>) -> index"
        steps = ["%x = " + lock.format("%c1"), STORE, "%y = " + lock.format("%c0")]
        loop = ["scf.parallel (%i) = (%c0) to (%c8) step (%c1) {", *(steps[k] for k in order), "}"]
        return function("%lock = memref.alloca() : memref<index>", LOAD, *loop)

    assert_differ(program(0, 1, 2), program(0, 2, 1), "race")
    assert_differ(program(0, 1, 2), program(1, 0, 2), "race")


@pytest.mark.parametrize(
    "guard",
    ['cf.assert %fits, "too far"', "scf.if %fits {} else { func.call @exit(%three) : (i32) -> () }"],
)
def test_nothing_faults_where_the_original_ends_the_program(guard):
    def program(*ops):
        test = "%fits = arith.cmpi ult, %k, %c8 : index\n%three = arith.constant 3 : i32"
        before = "// run: ints=2\n// run: ints=8\nfunc.func private @exit(i32)"
        return function(test, *ops, parameters=f"%a: {T}, %k: index", before=before)

    load = f"%v = memref.load %a[%k] : {T}"
    assert_differ(program(guard, load), program(load, guard), "out of the bounds")
    assert_differ(program(guard), program(), "and the candidate returns")


def test_a_bound_wraps_around():
    def program(first):
        bound = f"min affine_map<()[s] -> (s + {first}, {8 + first})>()[%k]"
        loop = f"affine.for %i = {first} to {bound} {{ affine.store %v, %a[%i - {first}] : {T} }}"
        return function(LOAD, loop, parameters=f"%a: {T}, %k: index", before=f"// run: ints={2**63 - 1}")

    assert_differ(program(0), program(1), "argument 0 at [1]")


def test_memory_that_the_original_does_without_is_reported():
    def program(*sizes):
        types = [f"memref<{size}xf32>" for size in sizes]
        return function(
            *(f"%t{k} = memref.alloc() : {t}\nmemref.dealloc %t{k} : {t}" for k, t in enumerate(types))
        )

    assert "allocates 40,000 bytes at once, and the original 4" in str(verify(program(1), program(10_000)))
    assert not verify(program(10_000), program(10_000, 10_000, 10_000, 10_000)).memory


def test_stack_that_lives_across_recursion_is_reported():
    def program(*scratch):
        again = "%j = arith.subi %k, %c1 : index\nfunc.call @f(%j) : (index) -> ()"
        test = "%more = arith.cmpi sgt, %k, %c0 : index"
        return function(*scratch, test, f"scf.if %more {{ {again} }}", parameters="%k: index")

    stack = "%t = memref.alloca() : memref<32xf32>"
    assert "128 bytes of stack across a recursive call" in verify(program(), program(stack)).memory
    assert not verify(program(), program(f"memref.alloca_scope {{ {stack} }}")).memory


@pytest.mark.llvm
def test_engines_agree_on_packed_bits_gathers_switches_and_atomics(tmp_path):
    lanes, mask, indices = "vector<4xf32>", "vector<4xi1>", "vector<4xindex>"
    types = f"{T}, {indices}, {mask}, {lanes}"
    text = function(
        f"%at = arith.constant dense<[5, -1, 2, 99]> : {indices}",
        f"%m = arith.constant dense<[true, true, true, false]> : {mask}",
        f"%pass = arith.constant dense<7.0> : {lanes}",
        f"%g = vector.gather %a[%c1] [%at], %m, %pass : {types} into {lanes}",
        f"%s = vector.shuffle %g, %pass [3, 0, 5, 1] : {lanes}, {lanes}",
        f"vector.scatter %b[%c1] [%at], %m, %s : {types}",
        f"vector.store %m, %bits[%c0] : memref<8xi1>, {mask}",
        "%first = vector.load %bits[%c0] : memref<8xi1>, vector<2xi1>",
        "%wide = arith.uitofp %first : vector<2xi1> to vector<2xf32>",
        f"vector.store %wide, %a[%c0] : {T}, vector<2xf32>",
        "%k = scf.index_switch %c1 -> index case 0 { scf.yield %c8 : index }",
        "  case 1 { scf.yield %c0 : index } default { scf.yield %c1 : index }",
        LOAD,
        f"%old = memref.atomic_rmw addf %v, %b[%k] : (f32, {T}) -> f32",
        f"affine.store %old, %a[7] : {T}",
        parameters=f"%a: {T}, %b: {T}, %bits: memref<8xi1>",
    )
    assert_engines_agree(text, tmp_path / "program.so")
