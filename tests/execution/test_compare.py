import pytest

from eggfuse.execution.compare import verify
from eggfuse.frontend.source import InputError

T = "memref<8xf32>"
CONSTANTS = "".join(f"%c{k} = arith.constant {k} : index\n" for k in (0, 1, 8))
ENGINES = [False, pytest.param(True, marks=pytest.mark.llvm)]


def function(body, marks="", type=T):
    return f"func.func @f(%a: {type} {marks}, %b: {type} {marks}) {{\n{CONSTANTS}{body}\nreturn\n}}\n"


def move(source, target, index="%i", type=T):
    value = f"%{source}{target}"
    return (
        f"{value} = affine.load %{source}[{index}] : {type}\n"
        f"{value}2 = arith.addf {value}, {value} : f32\n"
        f"affine.store {value}2, %{target}[%i] : {type}\n"
    )


def loop(body, upper=8):
    return f"affine.for %i = 0 to {upper} {{\n{body}}}\n"


def parallel(body, upper=8):
    return f"affine.parallel (%i) = (0) to ({upper}) {{\n{body}}}\n"


TEMPORARY = f"%t = memref.alloc() : {T}\n"
FREE = f"memref.dealloc %t : {T}\n"
APART = TEMPORARY + loop(move("a", "t")) + loop(move("t", "b"))
FUSED = TEMPORARY + loop(move("a", "t") + move("t", "b"))
NOALIAS = "{llvm.noalias}"


def assert_verdict(verdict, status, *fragments):
    assert verdict.status == status, verdict
    for fragment in fragments:
        assert fragment in verdict.message


@pytest.mark.parametrize("native", ENGINES)
def test_fusion_is_wrong_only_if_arguments_may_overlap(native):
    verdict = verify(function(APART), function(FUSED), native=native)
    assert_verdict(
        verdict, "different", "@f(8xf32, 8xf32)", "overlapping 1 element apart", "argument 0 at [2]"
    )
    assert_verdict(verify(function(APART), function(FUSED), assume_noalias=True, native=native), "same")
    assert_verdict(verify(function(APART, NOALIAS), function(FUSED, NOALIAS), native=native), "same")


@pytest.mark.parametrize(("reach", "status"), [(32, "same"), (28, "different")])
def test_overlap_test_must_cover_the_last_element(reach, status):
    guarded = f"""
      %p = memref.extract_aligned_pointer_as_index %a : {T} -> index
      %q = memref.extract_aligned_pointer_as_index %b : {T} -> index
      %bytes = arith.constant {reach} : index
      %pe = arith.addi %p, %bytes : index
      %qe = arith.addi %q, %bytes : index
      %below = arith.cmpi ule, %pe, %q : index
      %above = arith.cmpi ule, %qe, %p : index
      %apart = arith.ori %below, %above : i1
      scf.if %apart {{ {FUSED} }} else {{ {APART} }}"""
    assert_verdict(verify(function(APART), function(guarded)), status)


def test_race_names_both_accesses():
    body = move("a", "a", "%i + 1")
    verdict = verify(function(loop(body, 7)), function(parallel(body, 7)))
    assert_verdict(verdict, "different", "race", "write at <candidate>:8:1", "access at <candidate>:6:1")


def test_race_that_the_original_has_is_not_held_against_the_candidate():
    original = function(parallel(move("a", "b")))
    assert_verdict(verify(original, original.replace("%ab", "%x")), "same")


def test_shared_scratch_races_and_private_scratch_does_not():
    body = move("a", "t") + move("t", "b")
    shared = body.replace("%t[%i]", "%t[0]")
    original = function(APART, NOALIAS)
    assert_verdict(verify(original, function(TEMPORARY + parallel(shared), NOALIAS)), "different", "race")
    assert_verdict(verify(original, function(parallel(TEMPORARY + shared + FREE), NOALIAS)), "same")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (loop(move("a", "b", "%i - 1")), "accesses [-1], out of the bounds [8] at <candidate>:6:1"),
        (TEMPORARY + FREE + loop(move("a", "t")), "freed"),
        (APART + FREE + FREE, "frees memory twice"),
        (TEMPORARY + loop(move("t", "b")), "and uninitialised in the candidate"),
        ("%z = arith.divsi %c1, %c0 : index", "divides by zero"),
    ],
)
def test_undefined_behaviour_of_the_candidate(body, message):
    assert_verdict(verify(function(APART), function(body)), "different", message)


@pytest.mark.parametrize("native", ENGINES)
def test_what_the_original_leaves_uninitialised_is_not_compared(native):
    def returning(upper):
        return f"func.func @f(%a: {T}) -> {T} {{\n{TEMPORARY}{loop(move('a', 't'), upper)}return %t : {T}\n}}"

    assert_verdict(verify(returning(4), returning(8), native=native), "same")
    assert_verdict(verify(returning(8), returning(4), native=native), "different", "result 0 at [4]")


@pytest.mark.parametrize("native", ENGINES)
def test_globals_are_compared(native):
    def program(source):
        body = f"%g = memref.get_global @g : {T}\n" + loop(move(source, "g"))
        return f'memref.global "private" @g : {T} = dense<1.0>\n' + function(body)

    assert_verdict(verify(program("a"), program("b"), native=native), "different", "global @g at [0]")


def test_distinct_objects_must_be_true():
    promise = f"%x, %y = memref.distinct_objects %a, %b : {T}, {T}\n"
    promised = promise + FUSED.replace("%a[", "%x[").replace("%b[", "%y[")
    assert_verdict(verify(function(APART), function(promised)), "different", "distinct_objects")
    assert_verdict(verify(function(promise + APART), function(promised)), "same")


def test_extents_are_not_taken_to_be_equal():
    def up_to(memref):
        type = "memref<?xf32>"
        return function(
            f"%n = memref.dim %{memref}, %c0 : {type}\n" + loop(move("a", "b", type=type), "%n"), type=type
        )

    assert_verdict(verify(up_to("a"), up_to("b")), "different", "@f(5xf32, 8xf32)")
    assert_verdict(verify("// run: dims=4\n" + up_to("a"), up_to("b")), "same")
    with pytest.raises(InputError, match="<original>:1:8: error: expected `dims"):
        verify("// run: dims=x\n" + up_to("a"), up_to("b"))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('"my.op"(%a) : (memref<8xf32>) -> ()\n', "does not know my.op at <original>:6:1"),
        ("func.call @outside() : () -> ()\n", "@outside has no body"),
        (loop(move("a", "b"), 9), "ran at no size"),
        (f"affine.for %t = 0 to 1000000000 {{\n{loop(move('a', 'b'))}}}\n", "steps"),
    ],
)
def test_undecided_unless_the_text_is_the_same(body, message):
    declaration = "func.func private @outside()\n"
    original = declaration + function(body)
    assert_verdict(
        verify(original, declaration + function(body + TEMPORARY), native=False), "undecided", message
    )
    assert_verdict(verify(original, original + "// a comment"), "same")


def test_private_functions_are_reached_through_their_callers():
    def program(body):
        caller = function(f"func.call @g(%a, %b) : ({T}, {T}) -> ()")
        return function(body).replace("@f", "private @g") + caller

    assert_verdict(verify(program(APART), program(FUSED)), "different", "@f(")


def test_pieces_are_compared_one_by_one():
    same = function(APART) + "// -----\n"
    assert_verdict(verify(same + function(APART), same + function(FUSED), split_input_file=True), "different")


def test_missing_function():
    assert_verdict(
        verify(function(APART), function(APART).replace("@f", "@g")), "different", "does not define @f"
    )


@pytest.mark.llvm
def test_native_crash_is_a_verdict():
    wild = f"""%far = arith.constant {1 << 50} : index
      %v = arith.constant 1.0 : f32
      memref.store %v, %a[%far] : {T}"""
    assert_verdict(verify(function(APART), function(wild), native=True), "different", "crashes")


@pytest.mark.parametrize(
    ("candidate", "complaint"),
    [
        (function("return\n" + loop(move("a", "b"))), "5:1: error: `func.return` has to be the last op"),
        (
            function(loop("affine.yield\n" + move("a", "b"))),
            "6:1: error: `affine.yield` has to be the last op",
        ),
        (
            function(loop(move("a", "b") + "func.return\n")),
            "`func.return` cannot end a block of `affine.for`",
        ),
        (function(loop(move("a", "b") + "affine.yield %c0 : index\n")), "passes on 1 values, not 0"),
        (
            function(loop(move("a", "b"))).replace("return", ""),
            "a block of this `func.func` has no terminator",
        ),
    ],
    ids=["after return", "after yield", "another op's", "too many values", "none"],
)
def test_a_block_that_ends_wrongly_is_bad_input(candidate, complaint):
    with pytest.raises(InputError, match=complaint):
        verify(function(loop(move("a", "b"))), candidate)
