import re

from support.programs import kernel, loops, sides
from support.rules import assert_fires, assert_refuses
from support.steps import CPU, NORMALIZE, time_loop

MAP_AND_REDUCTION = """
    affine.for i in 0..10: y[i] = x[i] * 2
    affine.for i in 0..10: total[0] += x[i]
"""
TWO_EXTENTS = """
    affine.for i in 0..n: a[i] = x[i] * 2
    affine.for i in 0..m: y[i] = a[i] + x[i]
"""


class TestCheckOverlap:
    def test_unmarked_arguments_are_tested_once(self):
        program = kernel(MAP_AND_REDUCTION, noalias=False)
        checked, written = assert_fires("check-overlap", program)
        assert [len(loops(side)) for side in sides(checked)] == [1, 2]
        assert written == program

    def test_not_arguments_that_are_marked(self):
        assert_refuses("check-overlap", "(may-overlap r)", kernel(MAP_AND_REDUCTION))

    def test_not_in_device_code(self):
        program = kernel("    %thread = gpu.thread_id x" + MAP_AND_REDUCTION, noalias=False)
        assert_refuses("check-overlap", "(host r)", program)

    def test_not_if_checks_are_forbidden(self):
        program = kernel(MAP_AND_REDUCTION, noalias=False)
        assert_refuses("check-overlap", "(checks-allowed r)", program, runtime_checks=False)


class TestCheckExtents:
    def test_extents_of_loops_over_one_buffer_are_compared_once(self):
        checked, written = assert_fires("check-extents", kernel(TWO_EXTENTS))
        assert [len(loops(side)) for side in sides(checked)] == [1, 2]
        assert checked.count("arith.cmpi eq") == 1
        assert written == kernel(TWO_EXTENTS)

    def test_not_extents_of_unrelated_loops(self):
        program = kernel("""
            affine.for i in 0..n: a[i] = x[i] * 2
            affine.for i in 0..m: b[i] = y[i] + 1
        """)
        assert_refuses("check-extents", "(related-extents r)", program)

    def test_not_in_another_memory_space(self):
        program = kernel(TWO_EXTENTS, x="?xf32, 1", a="?xf32, 1", y="?xf32, 1")
        assert_refuses("check-extents", "(host r)", program)

    def test_not_if_checks_are_forbidden(self):
        assert_refuses("check-extents", "(checks-allowed r)", kernel(TWO_EXTENTS), runtime_checks=False)


class TestCheckBroadcast:
    @staticmethod
    def broadcast(tested="%m", first=""):
        return kernel(
            f"""
            {first}
            %zero = arith.constant 0 : index
            %one = arith.constant 1 : index
            affine.for i in 0..n:
                %single = arith.cmpi eq, {tested}, %one : index
                %k = arith.select %single, %zero, %i : index
                %v = memref.load %a[%k] : type(a)
                t[i] = v
            affine.for i in 0..n: a[i] = t[i] * 2
            """,
            runs=("9,9", "7,1", "1,1", "0,0"),
        )

    def test_the_condition_is_tested_once(self):
        checked, written = assert_fires("check-broadcast", self.broadcast())
        fast, slow = sides(checked)
        assert (len(loops(fast)), "arith.select" in fast, "arith.select" in slow) == (1, False, True)
        assert written == self.broadcast()

    def test_not_a_condition_that_varies(self):
        assert_refuses("check-broadcast", "(invariant-selects r)", self.broadcast(tested="%i"))

    def test_not_in_device_code(self):
        assert_refuses("check-broadcast", "(host r)", self.broadcast(first="%thread = gpu.thread_id x"))

    def test_not_if_checks_are_forbidden(self):
        assert_refuses("check-broadcast", "(checks-allowed r)", self.broadcast(), runtime_checks=False)


class TestFuseSteps:
    def test_steps_pass_each_other_rows(self):
        fused, apart = assert_fires("fuse-steps", time_loop(steps=4), target=CPU)
        assert [len(re.findall(r"= memref.alloc.*memref<2x64xf32>", text)) for text in (fused, apart)] == [
            3,
            0,
        ]

    def test_not_without_a_named_machine(self):
        assert_refuses("fuse-steps", "(for-cpu r)", time_loop(steps=8))

    def test_not_fewer_steps(self):
        assert_refuses("fuse-steps", "(>= (time-steps r) n)", time_loop(steps=1), target=CPU)
        assert_refuses("fuse-steps", "(step-counts n)", time_loop(steps=1), instead="(= n 1)", target=CPU)

    def test_not_a_step_of_many_statements(self):
        store = "affine.for %k = 0 to 2 {{ affine.store %heat, %next[{}, %k] : GRID }}\n"
        program = time_loop(steps=2, then="".join(store.format(k % 7) for k in range(40)))
        settings = {"target": CPU, "disabled_rules": ["drop-stores"]}
        assert_refuses("fuse-steps", "(<= (* n (step-statements r)) 80)", program, **settings)

    def test_not_a_grid_that_stays_in_cache(self):
        assert_refuses("fuse-steps", "(>= (state-bytes r) 1048576)", time_loop(steps=4, rows=8), target=CPU)

    def test_not_a_step_that_needs_two_sweeps(self):
        assert_refuses("fuse-steps", "(one-sweep r)", time_loop(steps=4, then=NORMALIZE), target=CPU)
