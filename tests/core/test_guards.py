"""Nothing that may fault overtakes code that may not return, and nothing crosses a barrier."""

import re

import pytest

from eggfuse import optimize
from support.programs import allocations, enclosing, kernel, loops, optimized, sides

TEST = "%zero = arith.constant 0 : index\n%bad = arith.cmpi eq, %n, %zero : index\n"
CALLEES = """
    func.func private @exit(index)
    func.func private @asserts(%c: i1) {
      cf.assert %c, "no"
      return
    }
    func.func private @spins(%c: i1) {
      cf.br ^again
    ^again:
      cf.cond_br %c, ^again, ^done
    ^done:
      return
    }
"""
GUARDS = {
    "external": "scf.if %bad { func.call @exit(%n) : (index) -> () }",
    "callee": "func.call @asserts(%bad) : (i1) -> ()",
    "branches": "func.call @spins(%bad) : (i1) -> ()",
    "while": "scf.while : () -> () { scf.condition(%bad) } do { scf.yield }",
}
guards = pytest.mark.parametrize("guard", GUARDS.values(), ids=GUARDS)


def body(nests, **options):
    text, report = optimize(kernel(nests, outside=CALLEES, **options), maximal=True)
    assert not report.warnings
    return text.partition("@kernel")[2]


@guards
def test_a_loop_on_private_memory_stays_behind_a_guard(guard):
    text = body(
        f"affine.for i in 0..8: y[i] = 1; t[i] = 2\n{TEST}{guard}\naffine.for i in 0..8: z[i + n] = t[i]",
        noalias=True,
    )
    assert text.index(guard) < text.index("%z[")


@guards
def test_a_later_loop_does_not_join_one_that_holds_a_guard(guard):
    text = body(
        f"{TEST}scf.for i in 0..8:\n  {guard}\n  t[i] = 2\nscf.for i in 0..8: z[i] = t[i]\nz[0] = t[3]"
    )
    assert not re.search(r"scf\.for(?:(?!\n  \}).)*" + re.escape(guard) + r"(?:(?!\n  \}).)*%z\[", text, re.S)


@guards
def test_a_statement_does_not_leave_its_loop_ahead_of_a_guard(guard):
    nests = f"{TEST}scf.for i in 0..8: t[i] = 2\nscf.for i in 0..8:\n  y[i] = t[i]\n  w[i] = 1\n  {guard}"
    text = body(nests + "\ny[0] = w[1]")
    assert "\n  }" not in text[text.index("%y[") : text.index(guard)]


@pytest.mark.parametrize(
    "late",
    [
        "%k = affine.apply affine_map<()[s] -> (64 floordiv s)>()[%n]",
        "%k = arith.divui %m, %n : index",
        "%big = memref.alloc(%n) : memref<?xi8>\n%k = memref.rank %big : memref<?xi8>",
    ],
    ids=["affine", "arith", "allocation"],
)
@guards
def test_a_runtime_check_hoists_nothing_over_a_guard(guard, late):
    text = body(
        f"affine.for i in 0..8: t[i] = x[i]\naffine.for i in 0..8: y[i] = t[i]\n{TEST}{guard}\n{late}\n"
        "affine.for i in 0..8: u[i] = y[i]\naffine.for i in 0..8: x[i] = u[i]"
        + "\n%j = arith.index_cast %k : index to i32\naffine.store %j, %z[0] : type(z)",
        noalias=False,
        z="1xi32",
    )
    assert text.index(guard.partition(" {")[0]) < text.index(late.partition("\n")[0])


def test_output_stays_in_front_of_an_assertion():
    text = body(
        f'affine.for i in 0..8: y[i] = 2\nvector.print %n : index\n{TEST}cf.assert %bad, "no"\n'
        "affine.for i in 0..8: t[i] = 1\nz[0] = t[3]"
    )
    assert text.index("vector.print") < text.index("cf.assert")


class TestSynchronization:
    @pytest.mark.parametrize(
        "space", ["3", "#gpu.address_space<workgroup>", "#spirv.storage_class<Workgroup>"]
    )
    def test_a_workgroup_buffer_is_kept(self, space):
        text = body(
            "affine.for i in 0..8: t[i] = x[i]\naffine.for i in 0..8: y[i] = t[i]", t=f"8xf32, {space}"
        )
        assert (len(loops(text)), len(allocations(text))) == (1, 1)

    @pytest.mark.parametrize(
        ("space", "nests"), [("#my.space<team>", 2), ("2", 2), ("#gpu.address_space<private>", 1)]
    )
    def test_a_call_may_be_the_barrier_for_a_buffer_in_an_unknown_space(self, space, nests):
        program = kernel(
            "affine.for i in 0..8: t[i] = 1\nfunc.call @wait() : () -> ()\naffine.for i in 0..8: y[i] = t[i]",
            outside="func.func private @wait()",
            t=f"8xf32, {space}",
        )
        assert len(loops(optimize(program).text)) == nests
        assert len(loops(optimize(program.replace("func.call", "// func.call")).text)) == 1

    @pytest.mark.parametrize("barrier", ["gpu.barrier", "nvvm.barrier0", "func.call @wait() : () -> ()"])
    def test_a_barrier_in_a_plain_function_is_never_put_behind_a_runtime_check(self, barrier):
        pair = "affine.for i in 0..8: t[i] = x[i]\naffine.for i in 0..8: y[i] = t[i]"
        wait = "func.func private @wait() {\ngpu.barrier\nreturn\n}"
        text = optimize(kernel(f"{pair}\n{barrier}\n{pair}", noalias=False, outside=wait)).text
        assert "scf.if" not in text
        assert enclosing(text.partition("@kernel")[2], barrier) == [[]]

    def test_a_critical_section_stays_between_its_atomics(self):
        atomic = "memref.atomic_rmw assign %n, %lock[] : (index, type(lock)) -> index"
        program = kernel(
            f"""
            scf.parallel i in 0..64:
                %taken = {atomic}
                scf.for j in 0..64: total[0] += x[i, j]
                %released = {atomic}
                scf.for j in 0..64: y[i, j] = x[i, j]
            """,
            lock="index",
        )
        text = optimize(program, maximal=True).text
        assert text.index("%taken") < text.rindex("%total[") < text.index("%released") < text.index("%y[")


class TestRuntimeChecks:
    def test_temporaries_are_not_all_allocated_in_front(self):
        stage = """
            %t{0} = memref.alloc(%n) : type(t{0})
            %m{0} = memref.dim %t{0}, %zero : type(t{0})
            affine.for %i = 0 to %m{0} {{
            %v = affine.load %x[%i] : type(x) affine.store %v, %t{0}[%i] : type(t{0}) }}
            affine.for i in 0..n: y[i] += t{0}[i] + x[i]
            memref.dealloc %t{0} : type(t{0})"""
        nests = "            %zero = arith.constant 0 : index" + "".join(map(stage.format, range(3)))
        text = optimized(kernel(nests, noalias=False)).text
        assert allocations(sides(text)[1]) == allocations(text[text.index("scf.if") :])
        assert len(allocations(text[: text.index("scf.if")])) <= 1

    @pytest.mark.parametrize(
        "late",
        ["%y = memref.load %table[] : type(table)", "%y = arith.select %first, %a, %b : type(y)"],
        ids=["loaded", "chosen"],
    )
    def test_an_operand_that_is_defined_between_the_loops_moves_in_front(self, late):
        program = kernel(
            f"affine.for i in 0..8: t[i] = x[i] * 2\n%first = arith.cmpi eq, %n, %m : index\n{late}\n"
            "affine.for i in 0..8: y[i] = t[i]",
            noalias=False,
            a="8xf32",
            b="8xf32",
            table="memref<8xf32>",
        )
        text = optimize(program).text
        assert text.index("%y =") < text.index("scf.if")
        assert [len(loops(side)) for side in sides(text)] == [1, 2]

    def test_an_operand_that_has_to_wait_for_a_loop_is_tested_behind_it(self):
        nests = """
            affine.for i in 0..8: z[i] = x[i]
            %y = func.call @get() : () -> type(y)
            affine.for i in 0..8: t[i] = y[i]
            affine.for i in 0..8: z[i] = t[i] + y[i]
        """
        text = optimize(
            kernel(nests, noalias=False, outside="func.func private @get() -> memref<8xf32>")
        ).text
        assert text.index("%y =") < text.index("scf.if")
        assert [len(loops(side)) for side in sides(text)] == [1, 2]


def test_no_packed_copy_overtakes_a_guard_in_its_nest():
    product = "affine.for j in 0..128, k in 0..128: c[i, j] += a[i, k] * b[j, k]"
    text = optimize(kernel(f'{TEST}affine.for i in 0..128:\n  cf.assert %bad, "no"\n  {product}')).text
    assert text.index("cf.assert") < text.index("%b[")
