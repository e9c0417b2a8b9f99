"""The rules of storage.egg that copy or recompute parts of a buffer where they are needed."""

import pytest

from eggfuse import Source
from support.programs import KINDS, allocations, enclosing, kernel, nests, optimized
from support.rules import assert_fires, assert_protects, assert_refuses, assert_unused, only
from support.storage import stencil


def product(rows="n", also=""):
    """With a transposed matrix, so that no order of its loops has unit strides throughout."""
    return kernel(
        f"""
        affine.for i in 0..{rows}:
            affine.for j in 0..64, k in 0..64: c[i, j] += a[i, k] * b[j, k]
            {also}
    """,
        runs=["3,3", "0,0"],
    )


class TestPackOperand:
    def test_a_strided_operand_is_transposed_once(self):
        packed, plain = assert_fires("pack-operand", product())
        assert (allocations(packed), allocations(plain)) == (["alloc 64x64xf32"], [])
        assert packed.index("memref.alloc") < packed.rindex("load %b[") < packed.index("load %a[")

    def test_one_that_recomputing_brings_into_a_reduction(self):
        program = kernel(
            """
            affine.for i in 0..n, j in 0..64, k in 0..64: t[i, j, k] = a[i, k] * b[j, k]
            affine.for i in 0..n, j in 0..64, k in 0..64: c[i, j] += t[i, j, k]
            """,
            runs=["2"],
        )
        assert allocations(assert_fires("pack-operand", program)[0]) == ["alloc 64x64xf32"]

    def test_not_one_that_is_read_only_a_few_times(self):
        assert_refuses("pack-operand", "(>= (strided-uses b) 8)", product(rows=7))

    def test_not_one_that_the_nest_overwrites(self):
        assert_protects("pack-operand", "(read-only b)", product(also="b[0, 0] = c[i, 0]"))


def wide_product(rows="n", columns=64, depth=1024):
    loops = f"affine.for i in 0..{rows}, j in 0..{columns}, k in 0..{depth}"
    return kernel(f"{loops}: c[i, j] += a[i, k] * b[k, j]", runs=["0"])


NARROW = {
    "target": Source("target.toml", 'base = "x86-64-v3"\nvector_bytes = 16\ncache_bytes = [8e3, 1e5, 2e5]'),
    "disabled_rules": only(
        "pack-panels", "interchange", "register-rows", "register-columns", "promote-reductions"
    ),
}


class TestPackPanels:
    def test_a_wide_operand_is_copied_into_panels_of_four_vectors(self):
        panels, plain = assert_fires("pack-panels", wide_product(), **NARROW)
        assert (allocations(panels), allocations(plain)) == (["alloc 4x1024x16xf32"], [])

    @pytest.mark.parametrize("kind", ["affine.for", "scf.parallel"])
    def test_columns_that_fill_no_panel_are_read_in_place(self, kind):
        nest = f"{kind} i in 0..n, j in 0..132:\n  affine.for k in 0..512: c[i, j] += a[i, k] * b[k, j]"
        text = optimized(kernel(nest, runs=["1"]), **NARROW).text
        assert allocations(text) == ["alloc 8x512x16xf32"]

    def test_not_for_an_unnamed_machine(self):
        assert_refuses(
            "pack-panels",
            "(= w (element-lanes b))",
            wide_product(depth=2048),
            instead="(= w 4)",
            disabled_rules=only(),
        )

    def test_not_a_narrow_one(self):
        assert_refuses(
            "pack-panels", "(>= (columns b) (* 16 w))", wide_product(columns=32, depth=2048), **NARROW
        )

    def test_not_a_small_one(self):
        assert_refuses("pack-panels", "(>= (cache-percent b) 40)", wide_product(depth=64), **NARROW)

    def test_not_a_batch_of_small_ones(self):
        loops = "affine.for h in 0..n, i in 0..n, j in 0..64, k in 0..64"
        program = kernel(f"{loops}: c[h, i, j] += a[h, i, k] * b[h, k, j]", runs=["0"])
        assert_refuses("pack-panels", "(>= (cache-percent b) 40)", program, **NARROW)

    def test_not_one_that_few_rows_read(self):
        assert_refuses("pack-panels", "(>= (uses b) 64)", wide_product(rows=2, depth=256), **NARROW)

    def test_not_one_that_the_result_may_overlap(self):
        program = wide_product().replace(" {llvm.noalias}", "")
        assert_unused("pack-panels", "(read-only b)", program, runtime_checks=False, **NARROW)


class TestOverlapStrips:
    def test_parallel_stencils_share_strips_that_each_have_a_window(self):
        program = stencil("scf.parallel")
        strips, apart = assert_fires("overlap-strips", program, disabled_rules=["recompute"])
        assert (nests(strips), apart) == (["scf.parallel"], program)
        assert enclosing(strips, "memref.alloc(") == [["scf.parallel"]]
        assert allocations(strips) != allocations(program)

    def test_not_serial_loops(self):
        assert_unused("overlap-strips", "(= h (halo b))", stencil("scf.for", runs=["5,5"]))

    def test_not_without_a_halo(self):
        assert_refuses("overlap-strips", "(> h 0)", stencil("scf.parallel", 0, ["5,5"]))

    def test_not_with_a_wide_halo(self):
        assert_refuses("overlap-strips", "(<= h 8)", stencil("scf.parallel", 9, ["12,12"]))

    def test_not_over_vectors(self):
        assert_refuses("overlap-strips", "(>= (nest-depth b) 2)", vector_stencil("scf.parallel"))


def vector_stencil(kind, reach=2, runs=("600,0", "258,0", "257,0", "3,0", "0,0")):
    return kernel(
        f"""
        {kind} i in 0..n: t[i] = exp(exp(x[i]))
        {kind} i in 0..n - {reach}: y[i] = t[i] + t[i + {reach}]
    """,
        runs=runs,
    )


class TestOverlapVectors:
    @pytest.mark.parametrize("kind", KINDS)
    def test_a_vector_is_kept_one_strip_at_a_time(self, kind):
        strips, _ = assert_fires("overlap-vectors", vector_stencil(kind))
        assert nests(strips) == [kind]
        assert [found.split()[1] for found in allocations(strips)] == ["1x258xf32"]

    def test_a_running_total_passes_from_strip_to_strip(self):
        program = kernel(
            """
            affine.for i in 0..n: t[i] = sqrt(x[i])
            affine.for i in 0..n - 1: y[0] += t[i] * t[i + 1]
            """,
            runs=["600,0", "1,0"],
        )
        strips, _ = assert_fires("overlap-vectors", program, disabled_rules=["recompute"])
        assert nests(strips) == ["affine.for"]

    def test_not_serial_nests(self):
        assert_unused("overlap-vectors", "(= h (halo b))", stencil("scf.for", runs=["5,5"]))

    def test_not_without_a_halo(self):
        assert_refuses("overlap-vectors", "(> h 0)", vector_stencil("scf.for", 0))

    def test_not_with_a_wide_halo(self):
        assert_refuses("overlap-vectors", "(<= h 32)", vector_stencil("scf.for", 33))

    def test_not_over_rows(self):
        assert_refuses("overlap-vectors", "(= (nest-depth b) 1)", stencil("scf.parallel", runs=["5,5"]))
