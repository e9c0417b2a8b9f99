"""What counts as a dependence: overlap, views, indices, vectors, copies, calls and unknown ops."""

import pytest

from eggfuse import optimize
from support.programs import allocations, enclosing, kernel, loops, optimized

PRODUCER = "affine.for i in 0..8: a[i] = x[i] * 2"
CONSUMER = "affine.for i in 0..8: y[i] = a[i] + 1"


def lines(*parts):
    return "\n".join(parts)


def count(program, **settings):
    """Of the loops that are left when every legal fusion is made, with no runtime check."""
    return len(loops(optimized(program, runtime_checks=False, maximal=True, **settings).text))


class TestAliasing:
    UNMARKED = kernel(lines(PRODUCER, CONSUMER), noalias=False)
    GLOBALS = 'memref.global "private" @g : memref<8xf32> = dense<1.0>\n'
    GLOBALS += 'memref.global "private" @h : memref<8xf32> = dense<2.0>\n'
    GLOBALS += 'memref.global "private" constant @k : memref<8xf32> = dense<3.0>'

    def test_arguments_may_overlap(self):
        assert count(self.UNMARKED) == 2

    def test_unless_they_are_marked(self):
        assert count(kernel(lines(PRODUCER, CONSUMER))) == 1

    def test_unless_that_is_promised(self):
        assert count(self.UNMARKED, assume_noalias=True) == 1

    def test_unless_they_pass_through_distinct_objects(self):
        distinct = "%a, %x, %y = memref.distinct_objects %p, %q, %r : type(p), type(q), type(r)"
        program = kernel(lines(distinct, PRODUCER, CONSUMER), noalias=False, p="8xf32", q="8xf32", r="8xf32")
        assert count(program) == 1

    def with_globals(self, **names):
        reads = [f"%{name} = memref.get_global @{symbol} : memref<8xf32>" for name, symbol in names.items()]
        return kernel(lines(*reads, PRODUCER, CONSUMER), noalias=False, outside=self.GLOBALS)

    def test_an_argument_may_be_a_global(self):
        assert count(self.with_globals(a="g", x="h")) == 2

    def test_different_globals_are_distinct(self):
        assert count(self.with_globals(a="g", x="k", y="h")) == 1

    def test_one_global_is_the_same_under_two_names(self):
        reads = [f"%{name} = memref.get_global @g : memref<8xf32>" for name in "ab"]
        mirrored = "affine.for i in 0..8: y[i] = b[7 - i]"
        assert count(kernel(lines(*reads, PRODUCER, mirrored), outside=self.GLOBALS)) == 2

    def test_a_memref_chosen_at_run_time_may_be_either(self):
        chosen = lines(
            "%first = arith.cmpi sgt, %n, %m : index", "%b = arith.select %first, %a, %x : type(a)"
        )
        assert count(kernel(lines(chosen, PRODUCER, "affine.for i in 0..8: y[i] = b[7 - i]"))) == 2


# The view `%v` of `%a`: how it is made, the two types, and how each spells element (i, j) of a 4x6 part.
VIEWS = {
    "subview": (
        "memref.subview %a[1, 2] [4, 6] [1, 1] : type(a) to type(v)",
        ("5x8xf32", "4x6xf32, strided<[8, 1], offset: 10>"),
        ("i + 1, j + 2", "i, j"),
    ),
    "strided subview": (
        "memref.subview %a[0, 0] [4, 6] [2, 2] : type(a) to type(v)",
        ("8x12xf32", "4x6xf32, strided<[24, 2]>"),
        ("2 * i, 2 * j", "i, j"),
    ),
    "rank-reducing subview": (
        "memref.subview %a[1, 0, 0] [1, 4, 6] [1, 1, 1] : type(a) to type(v)",
        ("2x4x6xf32", "4x6xf32, strided<[6, 1], offset: 24>"),
        ("1, i, j", "i, j"),
    ),
    "cast": ("memref.cast %a : type(a) to type(v)", ("4x6xf32", "?x?xf32"), ("i, j", "i, j")),
    "expand_shape": (
        "memref.expand_shape %a [[0, 1]] output_shape [4, 6] : type(a) into type(v)",
        ("24xf32", "4x6xf32"),
        ("6 * i + j", "i, j"),
    ),
    "collapse_shape": (
        "memref.collapse_shape %a [[0, 1]] : type(a) into type(v)",
        ("4x6xf32", "24xf32"),
        ("i, j", "6 * i + j"),
    ),
    "reinterpret_cast": (
        "memref.reinterpret_cast %a to offset: [3], sizes: [4, 6], strides: [7, 1] : type(a) to type(v)",
        ("32xf32", "4x6xf32, strided<[7, 1], offset: 3>"),
        ("7 * i + j + 3", "i, j"),
    ),
    "transpose": (
        "memref.transpose %a (p, q) -> (q, p) : type(a) to type(v)",
        ("6x4xf32", "4x6xf32, strided<[1, 4]>"),
        ("j, i", "i, j"),
    ),
}


class TestViews:
    def through(self, name, row):
        view, (source_type, view_type), (stored, loaded) = VIEWS[name]
        producer = f"scf.parallel i in 0..4, j in 0..6: a[{stored}] = x[i, j] * 2"
        consumer = f"scf.parallel i in 0..4, j in 0..6: y[i, j] = v[{loaded.replace('i', row)}]"
        return kernel(lines(producer, f"%v = {view}", consumer), a=source_type, v=view_type)

    @pytest.mark.parametrize("name", VIEWS)
    def test_an_access_through_a_view_is_exact(self, name):
        assert count(self.through(name, "i")) == 1

    @pytest.mark.parametrize("name", VIEWS)
    def test_a_view_aliases_its_source(self, name):
        assert count(self.through(name, "(3 - i)"), disabled_rules=["interchange"]) == 2

    @pytest.mark.parametrize(("offset", "left"), [(32, 1), (16, 2)])
    def test_views_of_bytes_conflict_where_they_overlap(self, offset, left):
        program = kernel(
            f"""
            %start = arith.constant 0 : index
            %offset = arith.constant {offset} : index
            %a = memref.view %arena[%start][] : type(arena) to type(a)
            %b = memref.view %arena[%offset][] : type(arena) to type(b)
            scf.parallel i in 0..8: a[i] = x[i] * 2
            scf.parallel i in 0..8: b[i] = x[i] + 1
            """,
            arena="64xi8",
        )
        assert count(program, disabled_rules=["shift"]) == left

    def test_an_argument_with_a_strided_layout_is_exact(self):
        assert count(kernel(lines(PRODUCER, CONSUMER), a="8xf32, strided<[3], offset: 2>")) == 1


class TestIndices:
    def test_arithmetic_on_indices_is_followed(self):
        program = kernel("""
            scf.parallel i in 0..8: a[2 * i + 1] = x[i] * 2
            scf.parallel i in 0..8:
                %twice = arith.addi %i, %i : index
                %odd = arith.addi %twice, %c1 : index
                %value = memref.load %a[%odd] : type(a)
                y[i] = value
        """)
        assert count(program) == 1

    @pytest.mark.parametrize(("subscripts", "left"), [("%i, %any", 3), ("%any, %any", 4)])
    def test_an_index_that_is_not_affine_is_anywhere_in_its_own_dimension(self, subscripts, left):
        program = kernel(
            f"""
            scf.for i in 0..4, j in 0..4: a[i, j] = x[i, j] * 2
            scf.for i in 0..4, j in 0..4:
                %any = memref.load %places[%i, %j] : type(places)
                %value = memref.load %a[{subscripts}] : type(a)
                y[i, j] = value
            """,
            places="4x4xindex",
        )
        assert count(program) == left


def vector_loop(kind, width, source, target, ahead=0):
    load, store = (
        ("affine.vector_load", "affine.vector_store") if "affine" in kind else ("vector.load", "vector.store")
    )
    return f"""{kind} i in 0..16 step {width}:
        %at = affine.apply affine_map<(d0) -> (d0 + {ahead})>(%i)
        %lanes = {load} %{source}[%at] : type({source}), vector<{width}xf32>
        {store} %lanes, %{target}[%i] : type({target}), vector<{width}xf32>"""


def vectors(*nests):
    return kernel(lines(*nests), x="24xf32", a="24xf32", y="24xf32")


class TestVectors:
    @pytest.mark.parametrize("kind", ["affine.for", "scf.for", "scf.parallel"])
    def test_accesses_of_one_width_fuse(self, kind):
        assert count(vectors(vector_loop(kind, 4, "x", "a"), vector_loop(kind, 4, "a", "y"))) == 1

    def test_an_access_covers_its_whole_width(self):
        nests = vector_loop("scf.parallel", 4, "x", "a"), vector_loop("scf.parallel", 4, "a", "y", ahead=1)
        assert count(vectors(*nests)) == 2

    @pytest.mark.parametrize(("first", "second"), [(2, 8), (8, 2), (1, 4), (4, 1)])
    @pytest.mark.parametrize("kind", ["affine.for", "scf.for"])
    def test_two_widths_fuse_at_their_own_rates(self, kind, first, second):
        assert count(vectors(vector_loop(kind, first, "x", "a"), vector_loop(kind, second, "a", "y"))) == 1

    @pytest.mark.parametrize(("width", "left"), [(4, 1), (8, 2)])
    @pytest.mark.parametrize(
        "read",
        [
            "vector.transfer_read %a[%i], %zero : type(a), vector<{0}xf32>",
            "vector.transfer_read %a[%i], %zero, %mask : type(a), vector<{0}xf32>",
            "vector.maskedload %a[%i], %mask, %zeros "
            ": type(a), vector<{0}xi1>, vector<{0}xf32> into vector<{0}xf32>",
        ],
        ids=["transfer", "masked transfer", "maskedload"],
    )
    def test_transfers_and_masked_loads_have_their_true_footprint(self, read, width, left):
        consumer = f"""scf.parallel i in 0..16 step 4:
            %zero = arith.constant 0.0 : f32
            %zeros = arith.constant dense<0.0> : vector<{width}xf32>
            %mask = vector.constant_mask [{width - 1}] : vector<{width}xi1>
            %lanes = {read.format(width)}
            %sum = vector.reduction <add>, %lanes : vector<{width}xf32> into f32
            y[i] = sum"""
        assert count(vectors(vector_loop("scf.parallel", 4, "x", "a"), consumer)) == left


class TestCopies:
    def test_a_copy_of_a_temporary_disappears(self):
        copy = "memref.copy %t, %y : type(t) to type(y)"
        text = optimized(kernel(lines("affine.for i in 0..8: t[i] = x[i] * 2", copy), y="8xf32")).text
        assert (len(loops(text)), allocations(text), "memref.copy" in text) == (1, [], False)

    def test_a_copy_into_a_temporary_disappears(self):
        copy = "memref.copy %x, %t : type(x) to type(t)"
        text = optimized(kernel(lines(copy, "affine.for i in 0..8: y[i] = t[7 - i]"), x="8xf32")).text
        assert (len(loops(text)), allocations(text), "memref.copy" in text) == (1, [], False)

    def test_a_copy_between_two_loops_joins_them(self):
        copy = "memref.copy %a, %b : type(a) to type(b)"
        text = optimized(kernel(lines(PRODUCER, copy, "affine.for i in 0..8: y[i] = b[i] + 1"))).text
        assert (len(loops(text)), "memref.copy" in text) == (1, False)

    def test_allocations_and_frees_move_out_of_the_way(self):
        program = kernel("""
            %p = memref.alloc() : type(p)
            affine.for i in 0..8: p[i] = x[i] * 2
            %q = memref.alloc() : type(q)
            affine.for i in 0..8: q[i] = p[i] + 1
            memref.dealloc %p : type(p)
            affine.for i in 0..8: y[i] = q[i] * q[i]
            memref.dealloc %q : type(q)
        """)
        text = optimized(program).text
        assert (len(loops(text)), allocations(text), "dealloc" in text) == (1, [], False)


class TestCodeInBetween:
    CALLEES = """
        func.func private @bump(%p: memref<8xf32>) {
          %v = affine.load %p[7] : memref<8xf32>
          affine.store %v, %p[0] : memref<8xf32>
          return
        }
        func.func private @peek(%p: memref<8xf32>) {
          %v = affine.load %p[7] : memref<8xf32>
          return
        }
        func.func private @relay(%p: memref<8xf32>) {
          func.call @bump(%p) : (memref<8xf32>) -> ()
          return
        }
        func.func private @external(memref<8xf32>)
    """

    def around(self, line):
        return kernel(lines(PRODUCER, line, CONSUMER), outside=self.CALLEES, other="8xf32")

    @pytest.mark.parametrize(
        ("line", "left"), [("other[0] = a[7]", 1), ("a[0] = other[0]", 2), ("a[0] = a[7]", 2)]
    )
    def test_loads_and_stores_block_only_what_they_conflict_with(self, line, left):
        assert count(self.around(line)) == left

    @pytest.mark.parametrize(
        ("callee", "argument", "left"),
        [("bump", "a", 2), ("relay", "a", 2), ("peek", "a", 1), ("bump", "other", 1), ("relay", "y", 1)],
    )
    def test_a_call_does_what_its_callee_does(self, callee, argument, left):
        assert count(self.around(f"func.call @{callee}(%{argument}) : (memref<8xf32>) -> ()")) == left

    @pytest.mark.parametrize(("argument", "left"), [("a", 2), ("other", 1)])
    def test_an_external_function_touches_what_it_is_given(self, argument, left):
        text = optimize(self.around(f"func.call @external(%{argument}) : (memref<8xf32>) -> ()")).text
        assert len(loops(text)) == left

    @pytest.mark.parametrize("op", ["my.barrier", '"my.barrier"() : () -> ()', "my.touch %a : memref<8xf32>"])
    def test_an_unknown_op_is_a_barrier(self, op):
        assert optimize(self.around(op), maximal=True).text == self.around(op)

    def test_an_unknown_op_cannot_reach_a_temporary_that_it_was_never_given(self):
        nests = "affine.for i in 0..8: t[i] = 2", "my.barrier", "affine.for i in 0..8: y[i] = t[i]"
        text = optimize(kernel(lines(*nests))).text
        assert len(loops(text)) == 1
        assert text.index("my.barrier") < text.index("affine.for")

    @pytest.mark.parametrize(("argument", "left"), [("a", 2), ("other", 1)])
    def test_a_call_inside_a_loop_blocks_only_what_it_conflicts_with(self, argument, left):
        producer = f"{PRODUCER}; func.call @bump(%{argument}) : (memref<8xf32>) -> ()"
        assert count(kernel(lines(producer, CONSUMER), outside=self.CALLEES, other="8xf32")) == left

    def test_a_temporary_that_escapes_keeps_its_size(self):
        nests = "affine.for i in 0..8: t[i] = x[i] * 2", "affine.for i in 0..8: y[i] = t[i] + 1"
        call = "func.call @external(%t) : (memref<8xf32>) -> ()"
        text = optimize(kernel(lines(*nests, call), outside=self.CALLEES)).text
        assert (len(loops(text)), allocations(text)) == (1, ["alloc 8xf32"])


@pytest.mark.parametrize("rows", [8, 100])
def test_the_stack_of_a_parallel_loop_does_not_pile_up(rows):
    program = kernel(
        f"""
        scf.parallel i in 0..{rows}, j in 0..6400:
            %s = memref.alloca() : memref<1024xf32>
            %k = memref.load %q[%j] : memref<6400xindex>
            %a = memref.load %x[%i, %j] : type(x)
            memref.store %a, %s[%k] : memref<1024xf32>
            %b = memref.load %s[%k] : memref<1024xf32>
            y[i, j] = b
        scf.parallel i in 0..{rows}, j in 0..6400: z[i, j] = y[i, 6399 - j] + y[i, j]
    """,
        q="6400xindex",
        x=f"{rows}x6400xf32",
    )
    text, report = optimize(program)
    assert enclosing(text, "memref.alloca") == [["scf.parallel"]]
    assert any("gives back the stack" in remark.message for remark in report.remarks)


@pytest.mark.parametrize(
    ("before", "step", "after", "stays"),
    [
        ("t[i] = x[i]; z[i] = t[i]", "t[i] = y[i] * 2", "z[i] += 1", False),
        ("t[i] = x[i]", "t[i] = y[i] * 2", "z[i] = t[i]", True),
        ("t[i] = x[i]", "t[i] += y[i]", "z[i] += 1", True),
    ],
)
def test_a_time_loop_owns_the_scratch_that_only_earlier_code_shares(before, step, after, stays):
    nests = f"""
        affine.for i in 0..40: {before}
        %steps:2 = scf.for %s = %m to %n step %n iter_args(%a=%y, %b=%z) -> (type(y), type(z)) {{
          affine.for i in 0..40: {step}
          affine.for i in 0..40: y[i] = t[i] + 1
          scf.yield %b, %a : type(z), type(y)
        }}
        affine.for i in 0..40: {after}
    """
    text = optimized(kernel(nests, runs=["1,0", "2,-5"])).text
    assert ("%t[" in text.partition("%steps")[2].partition("scf.yield")[0]) == stays
