"""`Stage`, `Permute`, `Pad`, and `Pack` where a rule wishes for it."""

import pytest

from eggfuse import InputError, Source, optimize
from eggfuse.commands.main import main
from support.programs import allocations, enclosing, kernel, optimized
from support.rules import rule_file

PRODUCT = "{} j in 0..{n}, i in 0..{n}, k in 0..{n}: c[i, j] = c[i, j] + a[i, k] * b[k, j]"
MIRROR = """
affine.for i in 0..4, j in 0..6: t[i, j] = x[i, j] * x[i, j]
affine.for j in 0..6, i in 0..4: y[j, i] = t[i, j] + t[3 - i, 5 - j]
"""
COLUMNS = "affine.for i in 0..5, j in 0..6: y[i, j] = x[j, i]"


def product(kind="affine.for", n=6):
    return kernel(PRODUCT.format(kind, n=n))


def wish(name, *terms, verb="require"):
    actions = " ".join(f"({verb} s {term})" for term in terms)
    return rule_file(f'(rule ((= s (Stored b)) (named b "{name}")) ({actions}) :name "wish")')


def granted(program, rule, **settings):
    """The output, which is right, and which its saved schedule gives again."""
    result = optimized(program, rules=[rule], save_schedule=True, **settings)
    assert "wish" in result.report.rules
    assert optimize(program, rules=[Source("saved.egg", result.schedule)], **settings).text == result.text
    return result.text


def shapes(text):
    return [found.split()[1] for found in allocations(text)]


def stage(index):
    return f'(Stage b "%{index}")'


class TestStage:
    @pytest.mark.parametrize("kind", ["affine.for", "scf.for"])
    def test_a_column_is_copied_once_in_each_iteration(self, kind):
        text = granted(product(kind), wish("%b", stage("j")))
        assert shapes(text) == ["6xf32"] and enclosing(text, "load %b[") == [[kind] * 2]

    @pytest.mark.parametrize(
        ("nests", "shape"),
        [
            ("affine.for i in 0..5, j in 0..6: y[i, j] = x[i, j] + x[i + 1, j] + x[i + 2, j]", "3x6xf32"),
            ("affine.for i in 0..5, j in 0..6: y[i, j] = x[i, j + 1] + x[i + 1, j]", "2x7xf32"),
            ("affine.for i in 0..5, j in 0..6, k in 0..3: y[i, j] = y[i, j] + x[i, j + k]", "8xf32"),
            ("affine.for i in 0..5, j in 0..6: y[i, j] = x[5 * j + i]", "6xf32"),
            ("affine.for i in 0..5, j in 0..6: y[i, j] = x[i, 5 - j]", "6xf32"),
            ("affine.for i in 0..5, j in 0..3: y[i, j] = x[i + j, j]", "3x3xf32"),
            ("affine.for i in 0..5, j in 0..i: y[i, j] = x[j, i]", "4xf32"),
            ("affine.for i in 0..n, j in 0..m: y[i, j] = x[j, i]", "?xf32"),
            ("affine.for i in 0..5, k in 0..n, j in 0..60: y[i, j] = y[i, j] + x[j, i]", "60xf32"),
            ("scf.parallel i in 0..5, j in 0..6: y[i, j] = x[j, i]", "1x6xf32"),
        ],
    )
    def test_the_copy_holds_what_one_iteration_reads(self, nests, shape):
        assert shapes(granted(kernel(nests), wish("%x", stage("i")))) == [shape]

    def test_statements_of_one_loop_share_a_copy(self):
        program = kernel("""
        affine.for i in 0..5:
          affine.for j in 0..6: y[i, j] = x[j, i]
          affine.for j in 0..4: z[i, j] = x[j, i] * x[j, i]
        """)
        text = granted(program, wish("%x", stage("i")))
        assert shapes(text) == ["6xf32"] and text.count("load %x[") == 1

    def test_an_outer_loop_may_write_the_buffer(self):
        program = kernel("""
        affine.for s in 0..3:
          affine.for i in 0..5, j in 0..5: y[i, j] = x[j, i]
          affine.for k in 0..5, j in 0..5: x[k, j] = y[k, j] * y[k, j]
        """)
        assert shapes(granted(program, wish("%x", stage("i")))) == ["5xf32"]

    def test_operands_that_may_overlap_are_staged_behind_a_check(self):
        program = kernel(PRODUCT.format("affine.for", n=6), noalias=False)
        assert shapes(granted(program, wish("%b", stage("j")))) == ["6xf32"]
        with pytest.raises(InputError, match="its nest writes %c, which may overlap %b"):
            optimize(program, rules=[wish("%b", stage("j"))], runtime_checks=False)

    def test_each_thread_has_a_copy_of_its_own(self):
        text = granted(
            kernel("affine.for i in 0..n, j in 0..m: y[i, j] = sqrt(x[j, i])"),
            wish("%x", stage("i")),
            threads=3,
        )
        assert ["affine.parallel"] in enclosing(text, "memref.alloc(")

    def test_threads_inside_the_loop_share_its_copy(self):
        program = kernel("""
        affine.for s in 0..3:
          scf.parallel i in 0..n, j in 0..m: y[i, j] += x[j, i]
        """)
        text = granted(program, wish("%x", stage("s")), threads=3)
        assert enclosing(text, "memref.alloc(") == [[]]
        assert any("scf.parallel" in around for around in enclosing(text, "load %x_staged["))

    def test_an_offer_is_left_where_it_gains_nothing(self):
        assert optimized(product(), rules=[wish("%b", stage("j"), verb="offer")]).text == product()


class TestLayout:
    @pytest.mark.parametrize(
        ("terms", "shape"),
        [
            (["(Transpose b)"], "6x4xf32"),
            (["(Permute b (Dim 1 (Rest)))"], "6x4xf32"),
            (["(Pad b 1 2)"], "4x8xf32"),
            (["(Transpose b)", "(Pad b 0 1)", "(Pad b 1 2)"], "8x5xf32"),
        ],
    )
    def test_a_temporary_gets_the_shape(self, terms, shape):
        assert shapes(granted(kernel(MIRROR), wish("%t", *terms))) == [shape]

    def test_three_dimensions_with_run_time_extents(self):
        program = kernel("""
        affine.for i in 0..n, j in 0..3, k in 0..4: t[i, j, k] = x[i, j, k] * x[i, j, k]
        affine.for i in 0..n, j in 0..3, k in 0..4: y[i, j, k] = t[n - 1 - i, j, k] + t[i, 2 - j, k]
        """)
        keep = rule_file("(rule ((Seq (Loop _ x) (Loop _ y))) ((forbid (Join x y))))")
        text = optimized(program, rules=[wish("%t", "(Permute b (Dim 2 (Rest)))"), keep]).text
        assert shapes(text) == ["4x?x3xf32"]


def test_pack_needs_no_reduction_where_it_is_wished():
    program = kernel("affine.for i in 0..4, j in 0..6: y[i, j] = x[j, i]")
    assert "%x_packed" in granted(program, wish("%x", "(Pack b)"))


CALLING = kernel(
    """
    affine.for i in 0..4:
      func.call @leave() : () -> ()
      affine.for j in 0..4: y[i, j] = x[j, i]
    """,
    outside="func.func private @leave()",
)
ON_DEVICE = "%thread = gpu.thread_id x\n"
OUTSIDE_LOOPS = f"""
t[1] = z[0]
{COLUMNS}
z[1] = t[1]
"""
MORE_ROWS = """
%v = memref.reinterpret_cast %t to offset: [0], sizes: [%n, 6], strides: [6, 1] : type(t) to type(v)
""" + MIRROR.replace("t[", "v[")
CAST_INSIDE = """
affine.for i in 0..5:
  %v = memref.cast %x : type(x) to type(v)
  affine.for j in 0..6: y[i, j] = v[j, i]
"""
BRANCHING = """
affine.for i in 0..5:
  affine.for j in 0..6:
    %v = affine.load %z[%j] : type(z)
    %nan = arith.cmpf uno, %v, %v : f32
    scf.if %nan {
    y[i, j] = x[j, i]
    }
z[5] = 0
"""
LAST_INDICES = f"scf.for i in {2**63 - 8}..{2**63 - 4}, j in 0..6: y[j] += x[j]"


@pytest.mark.parametrize(
    ("program", "name", "term", "why"),
    [
        (product(), "%c", stage("j"), "that loop writes %c"),
        (product(), "%b", stage("q"), "needs a loop with that index in which %b is read"),
        (CALLING, "%x", stage("i"), "may not return"),
        (CALLING.replace("{llvm.noalias}", ""), "%x", stage("i"), "may not return"),
        (kernel(BRANCHING), "%x", stage("i"), "runs under a condition"),
        (kernel("scf.for i in 0..4, j in 0..n: y[i, j] = x[j // 2]"), "%x", stage("i"), "no bound"),
        (product(), "%b", "(Transpose b)", "%b is not a temporary, since the function does not allocate it"),
        (kernel(MIRROR), "%t", "(Permute b (Dim 2 (Rest)))", "has no dimension 2"),
        (kernel(MIRROR), "%t", "(Permute b (Dim 1 (Dim 1 (Rest))))", "names a dimension twice"),
        (kernel(MIRROR), "%t", "(Pad b 0 -1)", "padding is not between"),
        (kernel(ON_DEVICE + COLUMNS), "%x", stage("i"), "device code cannot allocate"),
        (kernel(ON_DEVICE + MIRROR), "%t", "(Transpose b)", "device code cannot allocate"),
        (kernel(COLUMNS, x="6x5xf32, 1"), "%x", stage("i"), "%x is in a memory space"),
        (kernel(MIRROR, t="4x6xf32, 1"), "%t", "(Transpose b)", "%t is in a memory space"),
        (kernel(OUTSIDE_LOOPS, t="2xf32, 1"), "%t", "(Pad b 0 1)", "would lose its memory space"),
        (kernel(MORE_ROWS, t="4x6xf32", v="?x6xf32"), "%t", "(Transpose b)", "beyond its shape"),
        (kernel(CAST_INSIDE, x="6x5xf32", v="?x5xf32"), "%x", stage("i"), "a memref that its nest makes"),
        (kernel(LAST_INDICES), "%x", stage("i"), "a bound that could overflow"),
        (product(), "%b", "(Overlap b 2)", "%b is not a temporary"),
        (kernel(MIRROR), "%t", "(Rotate b)", "needs two copies that fill %t"),
        (kernel(MIRROR), "%y", "(Pack b)", "needs a nest that loads single elements of %y"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_wish_that_cannot_be_met_names_what_is_missing(program, name, term, why):
    with pytest.raises(InputError, match=f"rule `wish` cannot be met: .*{why}"):
        optimize(program, rules=[wish(name, term)])
    assert optimize(program, rules=[wish(name, term, verb="prefer")]).text == optimize(program).text


@pytest.mark.parametrize(
    ("item", "why"),
    [('(Stage "%c" "%j")', "that loop writes %c"), ('(Private "%b")', "%b is not a temporary")],
)
def test_a_saved_schedule_names_what_is_missing(item, why):
    with pytest.raises(InputError, match=f"is not possible there: {why}"):
        optimize(product(), rules=[rule_file(f'(require (Region "@kernel" 1) {item})')])


def test_facts_are_printed_before_the_error(tmp_path, capsys):
    (tmp_path / "in.mlir").write_text(product())
    (tmp_path / "wish.egg").write_text(wish("%c", stage("j")).text)
    status = main(["explain", str(tmp_path / "in.mlir"), "--facts", "--rules", str(tmp_path / "wish.egg")])
    out, err = capsys.readouterr()
    assert status == 2 and '(named b "%c")' in out and "that loop writes %c" in err


@pytest.mark.parametrize(
    ("term", "hint"),
    [("(Transposes b)", "; did you mean `Transpose`?"), ("(Tiles b 4)", "; did you mean `InTiles`?")],
)
def test_a_suggestion_has_the_sort_that_is_expected(term, hint):
    with pytest.raises(InputError) as error:
        optimize(product(), rules=[wish("%b", term)])
    assert hint in str(error.value)


def test_a_reversed_producer_fuses_with_a_reader_that_runs_against_it():
    program = kernel("""
    affine.for i in 0..9: t[i] = x[i] * x[i]
    affine.for i in 0..9: y[i + 1] = y[i] + t[8 - i]
    """)
    action = "(require s (Loop k (Join (Reverse x) y)))"
    rule = rule_file(f'(rule ((= s (Seq (Loop k x) (Loop _ y))) (opposed x y)) ({action}) :name "wish")')
    text = optimized(program, rules=[rule], disabled_rules=["recompute"]).text
    assert text.count("affine.for") == 1 and "affine.if" not in text and not shapes(text)


@pytest.mark.parametrize(
    ("terms", "why"),
    [
        (["(Pad b 0 1)", "(Pad b 0 2)"], "another layout"),
        (["(Transpose b)", stage("j")], "also staged"),
    ],
)
def test_layouts_that_clash_are_not_both_taken(terms, why):
    rules = [
        Source(f"{k}.egg", wish("%t", term).text.replace("wish", f"r{k}")) for k, term in enumerate(terms)
    ]
    program = kernel("""
    affine.for i in 0..4, k in 0..6: t[i, k] = x[i, k] * x[i, k]
    affine.for j in 0..6, i in 0..4: y[j, i] = t[i, j]
    """)
    with pytest.raises(InputError, match=why):
        optimize(program, rules=rules)


@pytest.mark.parametrize(
    ("step", "load", "why"),
    [
        ("%one", "vector.load %x[%j] : memref<9xf32>, vector<2xf32>", "more than one element"),
        ("%one", "memref.load %x[%square] : memref<9xf32>", "is not affine"),
        ("%n", "memref.load %x[%j] : memref<9xf32>", "run-time step"),
    ],
)
def test_only_loads_of_known_single_elements_are_staged(step, load, why):
    type = load.split()[-1] if "vector" in load else "f32"
    program = f"""
    func.func @f(%x: memref<9xf32> {{llvm.noalias}}, %y: memref<3x{type}> {{llvm.noalias}}, %n: index) {{
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %three = arith.constant 3 : index
      scf.for %j = %zero to %three step {step} {{
        %square = arith.muli %j, %j : index
        %v = {load}
        memref.store %v, %y[%j] : memref<3x{type}>
      }}
      return
    }}"""
    with pytest.raises(InputError, match=why):
        optimize(program, rules=[wish("%x", stage("j"))])
