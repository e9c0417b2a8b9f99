from support.programs import kernel, loops
from support.rules import assert_fires, assert_refuses, assert_unused, rule_file

# Attributes then stop nothing but shifting.
TAG_FUSES = [rule_file('(attribute "tag" (fuse keep))')]


def reading_ahead(attributes=""):
    return kernel(f"""
        affine.for i in 0..9: a[i] = x[i] * 2
        affine.for i in 0..8{attributes}: y[i] = a[i] + a[i + 1]
    """)


def late_sibling(attributes=""):
    return kernel(f"""
        affine.for i in 0..8: a[i] = x[i] * 2
        affine.for i in 20..28{attributes}: b[i] = x[i - 20] + 1
    """)


def downsampling(first="", second=""):
    return kernel(f"""
        affine.for i in 0..32{first}: a[i] = x[i] * 2
        affine.for i in 0..16{second}: y[i] = a[2 * i]
    """)


POINTWISE = kernel("""
    affine.for i in 0..8: a[i] = x[i] * 2
    affine.for i in 0..8: y[i] = a[i] + 1
""")
SIBLINGS = kernel("""
    affine.for i in 0..8: a[i] = x[i] * 2
    affine.for i in 0..8: b[i] = x[i] + 1
""")


class TestShift:
    def test_a_consumer_that_reads_ahead_runs_behind(self):
        fused, apart = assert_fires("shift", reading_ahead())
        assert (loops(fused), apart) == (["affine.for"], reading_ahead())

    def test_a_parallel_consumer_is_brought_into_lockstep(self):
        program = kernel("""
            scf.parallel i in 0..9: a[i] = x[i] * 2
            scf.parallel i in 0..8: y[i] = a[i + 1]
        """)
        fused, apart = assert_fires("shift", program)
        assert (loops(fused), apart) == (["scf.parallel"], program)

    def test_not_without_a_dependence(self):
        assert_unused("shift", "(depends x y)", late_sibling())

    def test_not_if_no_constant_delay_is_enough(self):
        program = kernel("""
            affine.for i in 0..n: a[i] = x[i] * 2
            affine.for i in 0..n: y[i] = a[n - 1 - i]
        """)
        assert_unused("shift", "(= d (lag x y))", program)

    def test_not_if_the_loops_are_in_step(self):
        assert_unused("shift", "(!= d 0)", POINTWISE)

    def test_not_if_the_distances_differ_widely(self):
        program = kernel("""
            affine.for i in 0..60: a[i] = x[i] * 2
            affine.for i in 0..51: y[i] = a[i] + a[i + 9]
        """)
        assert_refuses("shift", "(<= (spread x y) 8)", program)

    def test_not_a_loop_with_an_attribute(self):
        assert_unused("shift", '(allows y "shift")', reading_ahead(" {tag = 1}"), rules=TAG_FUSES)


class TestAlignStarts:
    def test_siblings_start_together(self):
        fused, apart = assert_fires("align-starts", late_sibling())
        assert (loops(fused), apart) == (["affine.for"], late_sibling())

    def test_not_loops_with_nothing_in_common(self):
        program = kernel("""
            affine.for i in 0..8: a[i] = x[i] * 2
            affine.for i in 20..28: b[i] = y[i] + 1
        """)
        assert_refuses("align-starts", "(siblings x y)", program)

    def test_not_if_the_starts_are_an_unknown_distance_apart(self):
        program = kernel("""
            affine.for i in 0..12: a[i] = x[i] * 2
            affine.for i in n..12: b[i] = x[i] + 1
        """)
        assert_unused("align-starts", "(= d (head-start x y))", program)

    def test_not_if_they_already_do(self):
        assert_unused("align-starts", "(!= d 0)", SIBLINGS)

    def test_not_a_loop_with_an_attribute(self):
        assert_unused("align-starts", '(allows y "shift")', late_sibling(" {tag = 1}"), rules=TAG_FUSES)


class TestMatchRates:
    def test_a_downsampling_consumer_runs_every_other_iteration(self):
        fused, apart = assert_fires("match-rates", downsampling(), disabled_rules=["shift"])
        assert (loops(fused), apart) == (["affine.for"], downsampling())

    def test_a_parallel_producer_that_skips_elements_does(self):
        program = kernel("""
            scf.parallel i in 0..16: a[2 * i] = x[i] * 2
            scf.parallel i in 0..32: y[i] = a[i]
        """)
        fused, apart = assert_fires("match-rates", program)
        assert (loops(fused), apart) == (["scf.parallel"], program)

    def test_not_at_equal_rates(self):
        assert_refuses("match-rates", "(rates x y p q)", POINTWISE, instead="(= p 2) (= q 2)")

    def test_not_if_the_first_loop_has_an_attribute(self):
        assert_unused("match-rates", '(allows x "shift")', downsampling(first=" {tag = 1}"), rules=TAG_FUSES)

    def test_not_if_the_second_loop_has_an_attribute(self):
        assert_unused("match-rates", '(allows y "shift")', downsampling(second=" {tag = 1}"), rules=TAG_FUSES)
