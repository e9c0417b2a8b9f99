"""Loops with the vector mark: which ops they become, and that the bits stay the same."""

import re

import pytest

from eggfuse import InputError, optimize
from eggfuse.emit.writer import Writer
from support.programs import assert_same, kernel, loops, optimized
from support.vectors import RUNS, body, in_place, innermost_body, settings, sunk

WIDE = re.compile(r"arith\.\w+f [^\n]*vector<")


def vectorized(nests, form=None, **types):
    text = optimized(kernel(nests, runs=RUNS, **types), **settings(form or sunk())).text
    assert "vector<" in text, text
    return text


def reason(nests, form=None, **types):
    program = kernel(nests, runs=RUNS, **types)
    result = optimized(program, **settings(form or sunk()))
    assert not WIDE.search(result.text)
    return " ".join(remark.message for remark in result.report.remarks if remark.cause == "scalar")


LOAD = "%a = affine.load %x[%i] : type(x)"
NEGATED = "%r = arith.negf %a : f32"
STORE = "affine.store %r, %y[%i] : type(y)"
PLAIN = {"x": "?xf32", "y": "?xf32"}


@pytest.mark.parametrize("kind", ["affine.for", "scf.for", "scf.parallel"])
@pytest.mark.parametrize("form", [sunk(), in_place(), sunk(3), in_place(5)])
def test_contiguous_and_broadcast_accesses_stay_in_bounds(kind, form):
    text = vectorized(f"{kind} i in 1..n: y[i] = x[i - 1] * z[0] + x[i]", form)
    assert WIDE.search(text)
    assert "vector.maskedstore" in text
    assert "vector.from_elements" not in text


def test_a_whole_loop_of_any_constant_length():
    text = vectorized("affine.for i in 0..13: y[i] = x[i] * 2", '(Mark "vector" x)')
    assert "vector<13xf32>" in text
    assert not loops(text)


@pytest.mark.parametrize(("length", "widths"), [(50, {32, 16, 2}), (44, {32, 12}), (64, {64})])
def test_a_vector_of_several_registers_is_a_power_of_two(length, widths):
    nests = f"affine.for i in 0..{length}:\n  affine.for k in 0..n: y[i] += x[k, i]"
    text = vectorized(nests, '(Sink "vector" x (Inside x))')
    assert set(map(int, re.findall(r"arith.addf .*vector<(\d+)", text))) == widths


def test_pieces_fit_the_library_call_with_the_widest_elements():
    calls = (
        "%b = math.exp %a : f32",
        "%c = arith.extf %b : f32 to f64",
        "%d = math.log %c : f64",
        "%r = arith.truncf %d : f64 to f32",
    )
    text = vectorized(body(LOAD, *calls, STORE), sunk(16), **PLAIN)
    assert set(re.findall(r"math\.\w+ .*vector<(\w+)>", text)) == {"4xf32", "4xf64"}


def test_a_row_that_an_array_picks_is_read_as_a_run():
    nests = body(
        "%k = memref.load %rows[%n] : type(rows)",
        "%one = arith.constant 1 : i32",
        "%bit = arith.andi %k, %one : i32",
        "%row = arith.index_cast %bit : i32 to index",
        "%a = memref.load %x[%row, %i] : type(x)",
        "memref.store %a, %y[%row, %i] : type(y)",
    )
    text = vectorized(nests, x="?x?xf32", y="?x?xf32", rows="?xi32")
    assert not re.search(r"vector\.(gather|scatter|from_elements)", text)


@pytest.mark.parametrize("subscript", ["5 * i", "i // 2", "(i + 1) % 3"])
def test_strided_accesses(subscript):
    text = vectorized(f"affine.for i in 0..19: y[7 * i] = x[{subscript}] * 2", x="99xf32")
    assert "vector.from_elements" in text


@pytest.mark.parametrize("form", [sunk(), in_place()])
@pytest.mark.parametrize(
    ("read", "written"), [("2 * i", "3 * i + 1"), ("18 - i", "40 - 2 * i"), ("i, 2", "1, i, 0")]
)
def test_lanes_that_lie_close_together_are_one_access(form, read, written):
    text = vectorized(f"affine.for i in 0..19: y[{written}] = x[{read}] * 2; z[i] = y[{written}]", form)
    assert "vector.shuffle" in text
    assert not re.search("from_elements|extract", text)


@pytest.mark.parametrize("channels", [2, 3, 4])
@pytest.mark.parametrize("at", ["i, {c}", "{n} * i + {c}"])
def test_accesses_that_fill_each_others_gaps_are_one(channels, at):
    places = [at.format(c=c, n=channels) for c in reversed(range(channels))]
    steps = "; ".join(f"y[{place}] += x[{place}] * z[i]" for place in places)
    text = vectorized(f"affine.for i in 0..16: {steps}")
    assert (text.count("load"), text.count("store"), text.count("masked")) == (3, 1, 0)


@pytest.mark.parametrize(("element", "width"), [("f32", 4), ("f32", 16), ("f64", 2), ("f64", 8), ("f16", 8)])
def test_neighbouring_columns_are_transposed_in_registers(element, width):
    steps = "; ".join(f"y[i, {c}] = x[i, {c + 1}] * z[i]" for c in (0, 1, 2, 3, 6, 7, 4, 5))
    program = kernel(f"affine.for i in 0..16: {steps}", runs=RUNS).replace("f32", element)
    text = optimized(program, **settings(sunk(width))).text
    assert "vector.shuffle" in text and not re.search("from_elements|extract", text)


def test_no_block_is_loaded_across_a_store_to_it():
    steps = "; ".join(f"z[{c}, i] = y[i, {c}]; y[i, {c + 1}] = x[{c}, i]" for c in (1, 0, 3, 2))
    vectorized(f"affine.for i in 0..16: {steps}", y="16x9xf32")


def test_a_partial_strip_does_not_branch_for_each_lane():
    assert "scf.if" not in vectorized("affine.for i in 0..n: y[i] = x[i, 7] * 2")


def test_no_load_joins_another_across_a_store_to_it():
    text = vectorized("affine.for i in 0..16: z[i] = y[i, 0]; y[i, 1] = x[i]; v[i] = y[i, 1]; y[i, 0] = 2")
    assert "vector.shuffle" in text


def test_coalesced_dimensions_are_contiguous():
    flat = '(Coalesce (Index x "%i") (Index x "%j") 3)'
    form = f'(For "serial" (Div {flat} 8) (For "vector" (Mod {flat} 8) (Inside x)))'
    text = vectorized("affine.for i in 0..19, j in 0..3: y[i, j] = x[i, j] * 2", form)
    assert "memref.collapse_shape" in text
    assert not re.search("from_elements|extract|shuffle", text)


def test_a_loop_with_a_step():
    assert WIDE.search(vectorized("affine.for i in 1..n step 2: y[i] = x[i] * 2"))


def test_a_memref_whose_last_stride_is_not_one():
    text = vectorized("affine.for i in 0..16: y[i] = x[i] * 2", x="16xf32, strided<[2]>")
    assert not re.search(r"vector.load %x", text)
    assert "vector_store" in text


def test_a_memory_space_is_kept():
    assert "memref<16xf32, 1>, vector<8xf32>" in vectorized(
        "affine.for i in 0..16: y[i] = x[i] * 2", x="16xf32, 1"
    )


@pytest.mark.parametrize("element", ["i1", "i4", "i24"])
def test_elements_that_a_vector_would_pack_are_moved_one_by_one(element):
    nest = body(LOAD, f"%r = arith.addi %a, %a : {element}", STORE, over="0..19")
    text = vectorized(nest, x=f"19x{element}", y=f"19x{element}")
    assert f"vector<8x{element}>" in text
    assert not re.search(r"vector.(masked)?(load|store)", text)


def test_gathers_and_scatters():
    nest = body(
        "%k = affine.load %z[%i] : type(z)",
        "%c7 = arith.constant 7 : i32",
        "%low = arith.andi %k, %c7 : i32",
        "%j = arith.index_cast %low : i32 to index",
        "%r = memref.load %x[%j] : type(x)",
        "%s = memref.load %v[%j, %j] : type(v)",
        "%t = arith.addf %r, %s : f32",
        "affine.store %t, %y[%i] : type(y)",
    )
    assert "vector.gather" in vectorized(nest, x="8xf32", v="8x8xf32", y="?xf32", z="?xi32")
    nest = body(
        LOAD, "affine.if affine_set<(d) : (d - 2 >= 0)>(%i) {", "affine.store %a, %y[%i * 5] : type(y)", "}"
    )
    assert "vector.scatter" in vectorized(nest, **PLAIN)


def test_flags_attributes_comparisons_and_casts():
    nest = body(
        LOAD,
        "%k = arith.index_cast %i : index to i32",
        "%f = arith.sitofp %k : i32 to f32",
        '%g = "arith.mulf"(%a, %f) {tag = 1 : i32} : (f32, f32) -> f32',
        "%h = arith.addf %g, %a fastmath<nsz> : f32",
        "%less = arith.cmpf olt, %h, %a : f32",
        "%e = math.absf %h : f32",
        "%r = arith.select %less, %e, %a : f32",
        STORE,
    )
    text = vectorized(nest, **PLAIN)
    assert "{tag = 1 : i32} : (vector<8xf32>, vector<8xf32>) -> vector<8xf32>" in text
    assert "fastmath<nsz> : vector<8xf32>" in text
    assert ": vector<8xi1>, vector<8xf32>" in text


def test_an_op_without_a_vector_form_runs_in_each_lane():
    nest = body("%k = affine.min affine_map<(d) -> (d, 5)>(%i)", "%r = memref.load %x[%k] : type(x)", STORE)
    assert "vector.gather" in vectorized(nest, x="6xf32", y="?xf32")


def test_no_division_runs_in_a_lane_that_is_off():
    nest = body(
        LOAD,
        "%zero = arith.constant 0 : i32",
        "%one = arith.constant 1 : i32",
        "%b = arith.andi %a, %one : i32",
        "%set = arith.cmpi ne, %b, %zero : i32",
        "%r = scf.if %set -> i32 {",
        "  %q = arith.divui %a, %b : i32",
        "  scf.yield %q : i32",
        "} else {",
        "  scf.yield %one : i32",
        "}",
        STORE,
    )
    assert not re.search("divui.*vector", vectorized(nest, x="?xi32", y="?xi32"))


def test_no_uniform_load_runs_unless_some_lane_is_on():
    nest = body(
        "affine.if affine_set<(d) : (d - 100 >= 0)>(%i) {",
        "  %r = affine.load %x[100] : type(x)",
        f"  {STORE}",
        "}",
    )
    assert "vector.reduction <or>" in vectorized(nest, **PLAIN)


def test_a_guarded_access_is_masked():
    nest = body(
        "%r = affine.if affine_set<(d)[n] : (d - 1 >= 0, n - d >= 0)>(%i)[%m] -> f32 {",
        "  %a = affine.load %x[%i - 1] : type(x)",
        "  affine.yield %a : f32",
        "} else {",
        "  %b = affine.load %x[%i + 1] : type(x)",
        "  affine.yield %b : f32",
        "}",
        STORE,
    )
    text = vectorized(nest, **PLAIN)
    assert "vector.maskedload" in text
    assert "gather" not in text


@pytest.mark.parametrize("form", [sunk(), in_place()])
def test_a_total_is_carried_by_a_loop_of_any_length(form):
    inside = innermost_body(vectorized("affine.for i in 0..n, j in 0..m: y[i] += x[j, i] * z[i]", form))
    assert len(re.findall("load", inside)) == 1
    assert "store" not in inside


@pytest.mark.parametrize("form", [sunk(), in_place()])
def test_a_value_that_an_inner_loop_carries_needs_no_memory(form):
    nest = body(
        LOAD,
        "%r = affine.for %j = 0 to %m iter_args(%s = %a) -> f32 {",
        "  %b = affine.load %z[%j, %i] : type(z)",
        "  %t = arith.addf %s, %b : f32",
        "  affine.yield %t : f32",
        "}",
        STORE,
    )
    text = vectorized(nest, form, z="?x?xf32", **PLAIN)
    assert "alloc" not in text
    assert WIDE.search(innermost_body(text))


def test_each_lane_has_its_own_temporary():
    nests = """
        affine.for i in 0..n:
            affine.for j in 0..70: t[i, j] = x[j, i] * 2
            affine.for j in 0..70: y[j, i] = t[i, 69 - j] + t[i, j]; x[j, i] = 0
    """
    assert "memref<1x70x8xf32>" in vectorized(nests, in_place())


def test_an_inner_loop_whose_bounds_differ_between_lanes():
    assert WIDE.search(vectorized("affine.for i in 0..n, j in i..m: y[i] += x[j, i]", in_place()))
    assert WIDE.search(vectorized("affine.for i in 0..n, j in 0..i: y[i] += x[j, i]", in_place()))


TRIANGLE = "affine.for i in 1..n, j in 0..i: y[i] += sqrt(x[i, j] * x[j, i]) * z[j]"


def test_a_mask_does_not_overflow():
    nests = "affine.for %i = max affine_map<()[s] -> (s, 0)>()[%n] to 7 {\n" + "\n".join(
        [LOAD, NEGATED, STORE, "}"]
    )
    program = kernel(nests, runs=("3", str(-(2**63)), str(2**63 - 1)), x="7xf32", y="7xf32")
    assert (
        "vector.maskedstore"
        in optimized(re.sub(r"dims=\d+", "", program), **settings('(Mark "vector" x)')).text
    )


PRODUCT = "affine.for i in 0..12, j in 0..32, k in 0..m: c[i, j] += a[i, k] * b[k, j]"
TILE = """
    (For "serial" (Div (Index x "%i") 6) (For "serial" (Div (Index x "%j") 32) (For "serial" (Index x "%k")
    (For "unrolled" (Mod (Index x "%i") 6) (For "unrolled" (Mod (Div (Index x "%j") 16) 2)
    (For "vector" (Mod (Index x "%j") 16) (Inside x)))))))"""


def test_a_register_tile_loads_each_operand_once():
    inside = innermost_body(vectorized(PRODUCT, TILE))
    counts = [len(re.findall(op, inside)) for op in ("vector_load", r"\.load", "broadcast", "mulf", "store")]
    assert counts == [2, 6, 6, 12, 0]


def test_strided_totals_are_carried_as_a_vector():
    inside = innermost_body(vectorized("affine.for i in 0..8, j in 0..m: y[i, 9] += x[j, i]"))
    assert not re.search("store|extract|from_elements", inside)


def test_nothing_leaves_a_loop_that_may_overwrite_it():
    program = kernel("affine.for i in 0..8, j in 0..m: y[i] += x[i] * 2; x[i] = z[j, i]", runs=RUNS)
    assert WIDE.search(optimized(program, **settings(sunk())).text)


def test_a_loop_that_stays_scalar_says_why():
    assert "cut it into strips" in reason("affine.for i in 0..n: y[i] = x[i] * 2", '(Mark "vector" x)')
    nest = body(LOAD, "%r = complex.neg %a : complex<f32>", STORE, over="0..16")
    assert "complex<f32>" in reason(nest, x="16xcomplex<f32>", y="16xcomplex<f32>")


def test_a_required_vector_that_stays_scalar_is_an_error():
    program = kernel("affine.for i in 0..n: y[i] = x[i] * 2")
    with pytest.raises(
        InputError, match=r"(?s)rule `lanes` cannot be met: the loop stays scalar.*required here"
    ):
        optimize(program, **settings('(Mark "vector" x)', "require"))


def test_a_mask_that_is_printed_wrongly_is_caught(monkeypatch):
    name = Writer.name
    monkeypatch.setattr(Writer, "name", lambda out, operand: name(out, operand).replace("%chosen", "%on"))
    nest = body(LOAD, "affine.if affine_set<(d) : (d - 2 >= 0)>(%i) {", STORE.replace("%r", "%a"), "}")
    warnings = optimize(kernel(nest, **PLAIN), **settings(in_place())).report.warnings
    assert any("a mask is not what was planned" in warning.message for warning in warnings)


@pytest.mark.llvm
@pytest.mark.parametrize(
    ("nests", "form"),
    [
        (PRODUCT, TILE),
        ("affine.for i in 1..n, j in 0..i: y[i] += sqrt(x[i, j] * x[j, i]) * z[j]", in_place()),
    ],
)
def test_llvm_gives_the_same_bits(nests, form):
    program = kernel(nests, runs=RUNS)
    assert_same(program, optimize(program, **settings(form)).text, native=True)


def test_a_view_with_a_single_channel_is_written_in_rows():
    view = "memref<4x16x1xf32, strided<[18, 1, 1], offset: 19>>"
    program = f"""
    func.func @f(%x: memref<4x16x1xf32> {{llvm.noalias}}, %y: memref<6x18x1xf32> {{llvm.noalias}}) {{
      %inner = memref.subview %y[1, 1, 0] [4, 16, 1] [1, 1, 1] : memref<6x18x1xf32> to {view}
      affine.for %i = 0 to 16 {{
        %a = affine.load %x[2, %i, 0] : memref<4x16x1xf32>
        affine.store %a, %inner[2, %i, 0] : {view}
      }}
      return
    }}"""
    text = optimized(program, **settings(sunk())).text
    assert "vector<" in text and "vector.extract" not in text


@pytest.mark.parametrize("loops_of", ["affine", "memref"])
def test_a_view_of_one_channel_is_read_from_its_image(loops_of):
    view = "memref<21xf32, strided<[3], offset: 1>>"
    program = f"""
    func.func @f(%x: memref<21x3xf32> {{llvm.noalias}}, %y: memref<21xf32> {{llvm.noalias}}) {{
      %green = memref.subview %x[0, 1] [21, 1] [1, 1] : memref<21x3xf32> to {view}
      affine.for %i = 0 to 21 {{
        %a = {loops_of}.load %green[%i] : {view}
        %r = arith.negf %a : f32
        affine.store %r, %y[%i] : memref<21xf32>
      }}
      return
    }}"""
    text = optimized(program, **settings(sunk())).text
    assert "vector.shuffle" in text and "vector.from_elements" not in text


@pytest.mark.parametrize(
    ("whole", "view", "making"),
    [
        (
            "memref<4xf32>",
            "memref<16xf32, strided<[2]>>",
            "%v = memref.reinterpret_cast %x to offset: [0], sizes: [16], strides: [2] : {0} to {1}",
        ),
        (
            "memref<16xf32>",
            "memref<8xf32, strided<[2]>, 1>",
            "%far = memref.memory_space_cast %x : {0} to memref<16xf32, 1>\n"
            "%v = memref.subview %far[0] [8] [2] : memref<16xf32, 1> to {1}",
        ),
    ],
)
def test_a_view_that_leaves_the_shape_or_the_space_of_its_source_is_kept(whole, view, making):
    program = f"""
    func.func @f(%x: {whole} {{llvm.noalias}}, %y: memref<8xf32> {{llvm.noalias}}) {{
      {making.format(whole, view)}
      affine.for %i = 0 to 8 {{
        %a = affine.load %v[%i] : {view}
        affine.store %a, %y[%i] : memref<8xf32>
      }}
      return
    }}"""
    text = optimize(program, **settings(sunk())).text
    assert "vector<8xf32>" in text
    assert set(re.findall(r"load (%\w+)", text)) == {"%v"}
