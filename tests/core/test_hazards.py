"""Programs on which a plausible transformation gives wrong results, and their neighbours that do fuse."""

import pytest

from eggfuse import optimize
from support.programs import allocations, enclosing, kernel, loops, optimized, sides

SCALAR = "%zero = arith.constant 0 : index\n%one = arith.constant 1 : index\n"


def before(text, first, second):
    return text.index(first) < text.index(second)


class TestAssumedExtents:
    def test_a_loop_that_only_covers_a_temporary_if_bounds_are_equal_is_under_the_test(self):
        program = kernel(
            """
            scf.for i in 0..n: t[i] = x[i]
            scf.for i in 0..n: y[i] = t[i]
            scf.for i in 0..m:
                %old = memref.load %z[%c0] : type(z)
                %new = arith.addf %old, %old : f32
                t[i] = new
                z[0] = new
            scf.for i in 0..n {fixed}: z[i] = t[i]
            """,
            **dict.fromkeys("txyz", "16xf32"),
        )
        assert "arith.cmpi eq" in optimized(program).text

    def test_a_buffer_is_no_scratch_if_some_rounds_overwrite_only_part_of_it(self):
        program = kernel(
            """
            scf.for r in 0..2:
                %fewer = arith.subi %n, %r : index
                %k = arith.maxsi %fewer, %c1 : index
                scf.for %i = %c0 to %k step %c1 {
                %a = memref.load %x[%i] : type(x)
                %square = arith.mulf %a, %a : f32
                memref.store %square, %t[%i] : type(t)
                }
                scf.for i in 0..n: y[i] += t[i]
            """,
            t="16xf32",
            x="16xf32",
            y="16xf32",
            runs=("8",),
        )
        assert "alloc 16xf32" in allocations(optimized(program).text)

    def test_an_allocation_that_stays_is_freed_whichever_way_the_test_goes(self):
        program = kernel(
            SCALAR + "%d = memref.dim %t, %zero : type(t)\n"
            "affine.for i in 0..n: t[i] = x[i] * 2\n"
            "affine.for i in 0..n: y[i] = t[i]",
            noalias=False,
        ).replace("affine_map<()[n] -> (n)>()[%n]", "%d")
        text = optimized(program).text
        fast, slow = sides(text)
        for path in (text.replace(fast, ""), text.replace(slow, "")):
            assert path.count("memref.dealloc") == path.count("memref.alloc(")


class TestMemoryBeyondAShape:
    """A runtime check compares the ranges of shapes, which says nothing about these."""

    NESTS = "scf.for i in 0..8: a[i] += 1\nscf.for i in 0..8: b[i] = a[i]"

    def test_a_view_that_is_longer_than_its_source_gets_no_test(self):
        casts = "".join(
            f"%{view} = memref.reinterpret_cast %{source} to offset: [0], sizes: [8], strides: [1]"
            f" : type({source}) to type({view})\n"
            for view, source in ("ap", "bq")
        )
        program = kernel(casts + self.NESTS, noalias=False, p="4xf32", q="4xf32")
        assert optimize(program, maximal=True).text == program

    def test_a_base_buffer_gets_no_test(self):
        casts = "".join(
            f"%{view}0, %{view}1, %{view}2, %{view}3 = memref.extract_strided_metadata %{source}"
            f" : type({source}) -> memref<f32>, index, index, index\n"
            f"%{view} = memref.reinterpret_cast %{view}0 to offset: [0], sizes: [8], strides: [1]"
            f" : memref<f32> to type({view})\n"
            for view, source in ("ap", "bq")
        )
        nests = f"%true = arith.constant true\nscf.if %true {{\n{self.NESTS}\n}}"
        program = kernel(casts + nests, noalias=False, p="8xf32", q="8xf32")
        assert optimize(program, maximal=True).text == program

    def test_rows_with_an_unknown_stride_may_overlap(self):
        program = kernel(
            "%v = memref.reinterpret_cast %a to offset: [0], sizes: [4, 4], strides: [%n, 1]"
            " : type(a) to type(v)\n"
            "affine.for i in 0..4, j in 0..4: v[i, j] = x[i, j]\n"
            "affine.for i in 0..4, j in 0..4: y[i, j] = v[i, j]",
            a="64xf32",
            v="4x4xf32, strided<[?, 1]>",
            runs=("1", "4"),
        )
        assert optimized(program, maximal=True).text == program


class TestAssertions:
    @staticmethod
    def guarded(*body):
        return kernel(
            "affine.for i in 0..8: t[i] = x[i] * 2\n"
            "%eight = arith.constant 8 : index\n"
            "%ok = arith.cmpi ult, %n, %eight : index\n"
            'cf.assert %ok, "out of range"\n'
            "affine.for i in 0..8:\n" + "".join(f"  {line}\n" for line in body),
            y="8xf32",
            runs=("3", "7"),
        )

    @pytest.mark.parametrize(
        ("body", "relying"),
        [
            (["y[n] += t[i]"], "%y["),
            (["%q = arith.remui %i, %n : index", "%a = affine.load %t[%i] : type(t)",
              "memref.store %a, %y[%q] : type(y)"], "arith.remui"),
        ],
        ids=["subscript", "division"],
    )  # fmt: skip
    def test_loops_fuse_behind_the_assertion_that_one_relies_on(self, body, relying):
        text = optimized(self.guarded(*body)).text
        assert len(loops(text)) == 1
        assert before(text, "cf.assert", relying)


class TestUnknownOpsInParallelLoops:
    def test_loops_do_not_fuse_across_what_may_be_a_barrier(self):
        program = kernel("""
            scf.parallel p in 0..2:
                scf.for r in 0..2:
                    scf.for i in 0..8: t[p, i] = x[p, i]
                    "test.barrier"() : () -> ()
                    scf.for i in 0..8: u[p, i] = t[1 - p, i]
                    "test.barrier"() : () -> ()
            y[0] = t[0, 0] + u[0, 0]
        """)
        assert optimize(program, maximal=True).text == program

    def test_perfectly_nested_loops_still_merge(self):
        program = kernel("""
            scf.parallel i in 0..8:
                scf.parallel j in 0..n:
                    "test.op"(%i, %j) : (index, index) -> ()
        """)
        assert enclosing(optimize(program).text, "test.op") == [["scf.parallel"]]

    def test_a_loop_that_calls_an_external_function_takes_in_its_producer(self):
        program = kernel(
            """
            scf.parallel i in 0..8: a[i] = x[i]
            scf.parallel i in 0..8:
                %v = memref.load %a[%i] : type(a)
                %r = func.call @external(%v) : (f32) -> f32
                y[i] = r
            """,
            outside="func.func private @external(f32) -> f32",
            x="8xf32",
        )
        assert loops(optimize(program).text) == ["scf.parallel"]


class TestCalls:
    def test_a_callee_touches_only_the_view_that_it_is_given(self):
        row = "memref<8xf32, strided<[1], offset: ?>>"
        program = kernel(
            f"""
            affine.for i in 0..8:
                %row = memref.subview %a[%i, 0] [1, 8] [1, 1] : type(a) to {row}
                func.call @clear(%row) : ({row}) -> ()
            affine.for i in 0..8: y[i] = a[i, 3]
            """,
            outside=f"""
            func.func private @clear(%row: {row}) {{
              %zero = arith.constant 0.0 : f32
              affine.store %zero, %row[3] : {row}
              return
            }}
            """,
            a="8x8xf32",
        )
        assert len(loops(optimized(program).text)) == 1

    def test_a_buffer_that_a_call_returns_can_be_tested_at_run_time(self):
        program = kernel(
            """
            %a = func.call @make() : () -> type(a)
            affine.for i in 0..8: a[i] = x[i] * 2
            affine.for i in 0..8: y[i] = a[i]
            """,
            outside="""
            func.func private @make() -> memref<8xf32> {
              %new = memref.alloc() : memref<8xf32>
              return %new : memref<8xf32>
            }
            """,
            noalias=False,
        )
        assert [len(loops(side)) for side in sides(optimized(program).text)] == [1, 2]


class TestAttributes:
    def test_a_free_keeps_its_own(self):
        program = kernel("affine.for i in 0..8: t[i] = x[i]\naffine.for i in 0..8: y[i] = t[i]")
        program = program.replace("memref.dealloc %t", "memref.dealloc %t {kept}")
        assert "memref.dealloc %t {kept}" in optimized(program).text

    def test_a_parallel_loop_without_dimensions_keeps_its_own(self):
        program = kernel("""
            affine.parallel () = () to () {
            affine.for i in 0..8: a[i] = x[i]
            } {kept}
            affine.for i in 0..8: y[i] = a[i]
        """)
        assert "} {kept}" in optimized(program).text

    def test_loops_with_attributes_fuse_if_their_bounds_are_the_same_minimum(self):
        program = kernel("""
            %k = arith.minsi %n, %m : index
            scf.for i in 0..n {tag}: a[i] = x[i] * 2
            %l = arith.minsi %n, %m : index
            scf.for i in 0..m {tag}: y[i] = a[i]
        """)
        text = optimized(program.replace("to %n", "to %k").replace("to %m", "to %l")).text
        assert len(loops(text)) == text.count("{tag}") == 1


def test_short_loops_are_not_unrolled_into_each_other_without_bound():
    ranges, element = ", ".join(f"{index} in 0..8" for index in "abcdef"), "[a, b, c, d, e, f]"
    text = optimize(kernel(f"affine.for {ranges}: y{element} = x{element} * 2")).text
    assert text.count("arith.mulf") <= 64


@pytest.mark.parametrize(
    "opening",
    ["scf.if %go {", "affine.for %iK = 0 to 1 {", "scf.for %iK = %none to %all step %all : i32 {"],
    ids=["conditions", "lifted loops", "opaque loops"],
)
def test_loops_that_lie_190_deep_are_fused(opening):
    lines = [
        "%go = arith.constant true\n%none = arith.constant 0 : i32\n%all = arith.constant 2 : i32",
        *(opening.replace("K", str(level)) for level in range(190)),
        "scf.for i in 0..8: t[i] = x[i] * 2\nscf.for i in 0..8: y[i] = t[i]",
        "}" * 190,
    ]
    assert optimize(kernel("\n".join(lines))).text.count("to %c8") == 1
