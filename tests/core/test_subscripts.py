"""Subscripts that are not affine, or that may leave their row, and can still be bounded."""

import pytest

from eggfuse import optimize
from support.programs import kernel, loops, optimized, sides

# The ops that work out `%at` from `%i`. `%last` is the last index of the array.
CLAMPS = {
    "below": ["%near = arith.subi %i, %two : index", "%at = arith.maxsi %near, %c0 : index"],
    "above": ["%near = arith.addi %i, %two : index", "%at = arith.minsi %near, %last : index"],
    "both": [
        "%near = arith.addi %i, %two : index",
        "%low = index.maxs %near, %c0",
        "%at = index.mins %last, %low",
    ],
    "affine below": ["%at = affine.max affine_map<(d0) -> (d0 - 1, 0)>(%i)"],
    "affine above": ["%at = affine.min affine_map<(d0)[s0] -> (d0 + 1, s0)>(%i)[%last]"],
}
READ = ["%v = memref.load %a[%at] : type(a)", "y[i] = v"]


def after_a_producer(body, end="16", kind="scf.for"):
    lines = [
        "%two = arith.constant 2 : index",
        f"%last = arith.subi %{'n' if end == 'n' else 'c' + end}, %c1 : index",
        f"{kind} i in 0..{end}: a[i] = x[i] * 2",
        f"{kind} i in 0..{end}:",
        *(f"  {line}" for line in body),
    ]
    return kernel("\n".join(lines))


def fuses(program):
    return any(rule.startswith("fuse") for rule in optimized(program, maximal=True).report.rules)


class TestClamps:
    @pytest.mark.parametrize("end", ["16", "n"])
    @pytest.mark.parametrize("clamp", CLAMPS)
    def test_a_load_near_the_index_fuses(self, clamp, end):
        assert fuses(after_a_producer(CLAMPS[clamp] + READ, end))

    @pytest.mark.parametrize("clamp", CLAMPS)
    def test_a_store_near_the_index_keeps_its_order(self, clamp):
        program = after_a_producer([*CLAMPS[clamp], "y[i] = a[i]", "memref.store %f2, %a[%at] : type(a)"])
        assert fuses(program)

    def test_no_option_is_needed(self):
        assert len(loops(optimized(after_a_producer(CLAMPS["below"] + READ)).text)) == 1

    def test_parallel_loops_would_race(self):
        assert not fuses(after_a_producer(CLAMPS["below"] + READ, kind="scf.parallel"))

    @pytest.mark.parametrize(
        "body",
        [
            ["%at = arith.maxsi %i, %last : index"],
            ["%near = arith.subi %i, %two : index", "%at = arith.minui %near, %last : index"],
            ["%near = arith.muli %i, %i : index", "%at = arith.minsi %near, %last : index"],
        ],
        ids=["far from the index", "unsigned", "not affine inside"],
    )
    def test_what_may_be_anywhere_does_not_fuse(self, body):
        assert not fuses(after_a_producer(body + READ, "n"))


class TestVectorsInDynamicRows:
    PROGRAM = """
    // run: dims=8
    // run: dims=4,8,4,8,4,8
    // run: dims=4,8,6,8,8,8
    func.func @kernel(%a: MATRIX {llvm.noalias}, %x: MATRIX {llvm.noalias}, %y: MATRIX {llvm.noalias}) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %rows = memref.dim %a, %c0 : MATRIX
      %columns = memref.dim %a, %c1 : MATRIX
      affine.for %i = 0 to %rows {
        affine.for %j = 0 to %columns step 4 {
          %v = affine.vector_load %x[%i, %j] : MATRIX, vector<4xf32>
          affine.vector_store %v, %a[%i, %j] : MATRIX, vector<4xf32>
        }
      }
      affine.for %i = 0 to %rows {
        affine.for %j = 0 to %columns step 4 {
          %v = affine.vector_load %a[%i, %j] : MATRIX, vector<4xf32>
          affine.vector_store %v, %y[%i, %j] : MATRIX, vector<4xf32>
        }
      }
      return
    }
    """.replace("MATRIX", "memref<?x?xf32>")

    def test_they_fuse_if_the_loop_is_found_to_reach_the_last_row_of_each_buffer(self):
        text = optimized(self.PROGRAM).text
        assert [len(loops(side)) for side in sides(text)] == [2, 4]
        assert text.count("arith.cmpi eq") == 2

    def test_no_extents_are_compared_if_that_would_not_keep_vectors_in_their_rows(self):
        program = self.PROGRAM.replace("%i = 0 to %rows", "%i = 1 to %rows")
        assert "arith.cmpi eq" not in optimize(program).text
