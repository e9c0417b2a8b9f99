import pytest

from eggfuse import optimize
from support.programs import KINDS, PARALLEL_KINDS, SERIAL_KINDS, kernel, loops, optimized
from support.rules import FUSION, assert_fires, assert_protects, assert_refuses

UNALIGNED = ["shift", "align-starts"]


def producer(first="affine.for i in 0..8", second="affine.for i in 0..8", read="a[i]"):
    return kernel(f"""
        {first}: a[i] = x[i] * 2
        {second}: y[i] = {read} + 1
    """)


def siblings(first="affine.for i in 0..8", second="affine.for i in 0..8"):
    return kernel(f"""
        {first}: a[i] = x[i] * 2
        {second}: b[i] = x[i] + 1
    """)


def overwriter(first="affine.for i in 0..8", second="affine.for i in 0..8", written="x[i]"):
    return kernel(f"""
        {first}: a[i] = x[i] * 2
        {second}: {written} = 1
    """)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("pair", [producer, siblings])
def test_without_the_fusion_rules_the_input_stays_byte_for_byte(pair, kind):
    program = pair(f"{kind} i in 0..8", f"{kind} i in 0..8")
    assert optimize(program).text != program
    assert optimize(program, disabled_rules=FUSION).text == program


class TestFuseProducer:
    @pytest.mark.parametrize("kind", SERIAL_KINDS)
    def test_a_consumer_shares_its_producers_loop(self, kind):
        program = producer(f"{kind} i in 0..8", f"{kind} i in 0..8")
        fused, apart = assert_fires("fuse-producer", program)
        assert (loops(fused), apart) == ([kind], program)

    def test_a_consumer_may_read_what_earlier_iterations_stored(self):
        fused, _ = assert_fires(
            "fuse-producer", producer(second="affine.for i in 1..8", read="a[i - 1] + a[i]")
        )
        assert loops(fused) == ["affine.for"]

    def test_not_into_a_parallel_producer(self):
        program = producer("scf.parallel i in 0..8", "scf.for i in 1..8", "a[i - 1] + a[i]")
        assert_protects("fuse-producer", "(serial k1)", program)

    def test_not_into_a_parallel_consumer(self):
        program = producer("scf.for i in 0..8", "scf.parallel i in 1..8", "a[i - 1] + a[i]")
        assert_protects("fuse-producer", "(serial k2)", program)

    def test_not_where_no_data_passes(self):
        assert_refuses("fuse-producer", "(feeds x y)", siblings(), disabled_rules=["fuse-siblings"])

    def test_not_with_different_attributes(self):
        program = producer("affine.for i in 0..8 {tag = 1}", "affine.for i in 0..8 {tag = 2}")
        assert_protects("fuse-producer", "(attributes-agree x y)", program)

    def test_not_if_the_consumer_reads_ahead(self):
        assert_protects("fuse-producer", "(<= (lag x y) 0)", producer(read="a[7 - i]"))

    def test_not_if_the_ranges_are_disjoint(self):
        program = producer(second="affine.for i in 8..16", read="a[i - 8]")
        assert_refuses("fuse-producer", "(ranges-meet x y)", program, disabled_rules=UNALIGNED)

    def test_not_if_a_loop_with_attributes_would_change_its_kind(self):
        program = producer("affine.for i in 0..8 {tag = 1}", "scf.for i in 0..8 {tag = 1}")
        assert_protects("fuse-producer", "(= k (common-kind x y))", program, instead="(= k k1)")


class TestFuseSiblings:
    @pytest.mark.parametrize("kind", SERIAL_KINDS)
    def test_readers_of_one_input_share_a_loop(self, kind):
        program = siblings(f"{kind} i in 0..8", f"{kind} i in 0..8")
        fused, apart = assert_fires("fuse-siblings", program)
        assert (loops(fused), apart) == ([kind], program)

    def test_a_loop_may_overwrite_what_its_sibling_has_read(self):
        fused, _ = assert_fires("fuse-siblings", overwriter())
        assert loops(fused) == ["affine.for"]

    def test_not_into_a_parallel_first_loop(self):
        program = overwriter("scf.parallel i in 0..8", "scf.for i in 0..8", "x[0]")
        assert_protects("fuse-siblings", "(serial k1)", program)

    def test_not_into_a_parallel_second_loop(self):
        program = kernel("""
            scf.for i in 0..8: total[0] += x[i]
            scf.parallel i in 0..8: y[i] = x[i] * 2
        """)
        assert_protects("fuse-siblings", "(serial k2)", program)

    def test_not_where_data_passes(self):
        assert_refuses("fuse-siblings", "(siblings x y)", producer(), disabled_rules=["fuse-producer"])

    def test_not_with_different_attributes(self):
        assert_protects("fuse-siblings", "(attributes-agree x y)", siblings("affine.for i in 0..8 {tag = 1}"))

    def test_not_if_the_second_overwrites_what_the_first_has_yet_to_read(self):
        assert_protects("fuse-siblings", "(<= (lag x y) 0)", overwriter(written="x[7 - i]"))

    def test_not_if_the_ranges_are_disjoint(self):
        program = siblings(second="affine.for i in 8..16")
        assert_refuses("fuse-siblings", "(ranges-meet x y)", program, disabled_rules=UNALIGNED)

    def test_not_if_a_loop_with_attributes_would_change_its_kind(self):
        program = siblings("affine.for i in 0..8 {tag = 1}", "scf.for i in 0..8 {tag = 1}")
        assert_protects("fuse-siblings", "(= k (common-kind x y))", program, instead="(= k k1)")


class TestFuseParallel:
    @pytest.mark.parametrize("kind", PARALLEL_KINDS)
    @pytest.mark.parametrize("pair", [producer, siblings])
    def test_parallel_loops_in_lockstep_share_a_parallel_loop(self, pair, kind):
        program = pair(f"{kind} i in 0..8", f"{kind} i in 0..8")
        fused, apart = assert_fires("fuse-parallel", program)
        assert (loops(fused), apart) == ([kind], program)

    def test_a_parallel_loop_takes_in_a_serial_one_with_independent_iterations(self):
        fused, _ = assert_fires("fuse-parallel", producer("scf.for i in 0..8", "scf.parallel i in 0..8"))
        assert loops(fused) == ["scf.parallel"]

    def test_not_if_a_loop_with_attributes_would_change_its_kind(self):
        program = producer("scf.parallel i in 0..8 {tag = 1}", "scf.forall i in 0..8 {tag = 1}")
        assert_protects("fuse-parallel", "(= k (common-kind x y))", program, instead="(= k k1)")

    def test_not_for_two_serial_loops(self):
        assert_refuses("fuse-parallel", "(parallel k)", producer(), disabled_rules=["fuse-producer"])

    def test_not_with_different_attributes(self):
        program = producer("scf.parallel i in 0..8 {tag = 1}", "scf.parallel i in 0..8 {tag = 2}")
        assert_protects("fuse-parallel", "(attributes-agree x y)", program)

    def test_not_if_an_iteration_reads_what_another_stores(self):
        program = producer("scf.parallel i in 0..8", "scf.parallel i in 1..8", "a[i - 1] + a[i]")
        assert_protects("fuse-parallel", "(lockstep x y)", program)

    def test_not_after_a_recurrence(self):
        program = kernel("""
            scf.for i in 1..8: a[i] = a[i - 1] + x[i]
            scf.parallel i in 1..8: y[i] = a[i] * 2
        """)
        assert_protects("fuse-parallel", "(race-free x)", program)

    def test_not_before_a_reduction(self):
        program = kernel("""
            scf.parallel i in 0..8: a[i] = x[i] * 2
            scf.for i in 0..8: total[0] += a[i]
        """)
        assert_protects("fuse-parallel", "(race-free y)", program)

    def test_not_if_the_ranges_are_disjoint(self):
        program = siblings("scf.parallel i in 0..8", "scf.parallel i in 8..16")
        assert_refuses("fuse-parallel", "(ranges-meet x y)", program, disabled_rules=UNALIGNED)


@pytest.mark.parametrize("promise", ["", "{llvm.noalias}"])
def test_results_that_another_block_uses_keep_their_names(promise):
    program = f"""
    func.func @kernel(%x: memref<16xf32> {promise}, %y: memref<16xf32> {promise}) -> f32 {{
      %one = arith.constant 1.0 : f32
      affine.for %i = 0 to 16 {{
        %v = affine.load %x[%i] : memref<16xf32>
        affine.store %v, %y[%i] : memref<16xf32>
      }}
      %pair:2 = affine.for %i = 0 to 16 iter_args(%last = %one, %sum = %one) -> (f32, f32) {{
        %v = affine.load %y[%i] : memref<16xf32>
        %next = arith.addf %sum, %v : f32
        affine.yield %v, %next : f32, f32
      }}
      cf.br ^exit
    ^exit:
      return %pair#1 : f32
    }}
    """
    text, report = optimized(program)
    assert "fuse-producer" in report.rules
    assert "return %pair#1" in text
