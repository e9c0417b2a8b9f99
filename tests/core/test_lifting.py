"""Input as front ends spell it: narrow counters, flat subscripts, branches, carried memrefs."""

import pytest

from eggfuse import optimize
from support.programs import allocations, enclosing, kernel, loops, optimized

ARRAYS = ", ".join(f"%{name}: memref<?xf32> {{llvm.noalias}}" for name in "xab")
PAIR = "affine.for i in 0..8: a[i] = x[i] * 2\n{}\naffine.for i in 0..8: y[i] = a[i]"


def function(arguments, *lines, runs=("5,7", "0,3", "4,1")):
    header = "".join(f"// run: dims=300 ints={run}\n" for run in runs)
    return f"{header}func.func @f({ARRAYS}, {arguments}) {{\n" + "\n".join(lines) + "\nreturn\n}\n"


def copy(source, at, target, to):
    return (
        f"%v = memref.load %{source}[{at}] : memref<?xf32>\nmemref.store %v, %{target}[{to}] : memref<?xf32>"
    )


class TestNarrowCounters:
    @staticmethod
    def counting(type, step="%one", offset="%zero", flags=""):
        constants = [
            f"%{name} = arith.constant {k} : {type}" for k, name in enumerate(("zero", "one", "two"))
        ]
        loop = (
            f"scf.for %i = %zero to %n step {step} : {type} {{\n%k = arith.index_cast %i : {type} to index\n"
        )
        return function(
            f"%n: {type}, %m: {type}",
            *constants,
            f"{loop}%v = arith.sitofp %i : {type} to f32\nmemref.store %v, %a[%k] : memref<?xf32>\n}}",
            f"{loop}%j = arith.addi %i, {offset} {flags} : {type}",
            f"%l = arith.index_cast %j : {type} to index",
            copy("a", "%l", "b", "%k") + "\n}",
        )

    @pytest.mark.parametrize("type", ["i8", "i32", "i64"])
    def test_loops_of_run_time_length_fuse(self, type):
        assert len(loops(optimized(self.counting(type)).text)) == 1

    def test_a_subscript_that_cannot_wrap_around_is_followed(self):
        assert len(loops(optimized(self.counting("i32", offset="%one"), maximal=True).text)) == 1

    def test_one_that_can_is_followed_only_if_it_promises_not_to(self):
        program = self.counting("i8", offset="%two")
        assert optimize(program, maximal=True).text == program
        promised = self.counting("i8", offset="%two", flags="overflow<nsw>")
        assert len(loops(optimized(promised, maximal=True).text)) == 1

    def test_a_counter_that_can_step_past_its_type_is_left_alone(self):
        program = self.counting("i8", step="%two")
        text, report = optimize(program)
        assert text == program
        assert "wrapping around" in report.remarks[0].message


class TestFlatSubscripts:
    @staticmethod
    def flat(read, columns="%n", first="%c0"):
        nest = (
            f"scf.for %i = {first} to %m step %c1 {{\nscf.for %j = %c0 to {columns} step %c1 {{\n"
            "%row = arith.muli %i, %n : index\n%k = arith.addi %row, %j : index\n"
        )
        return function(
            "%m: index, %n: index",
            "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index",
            "%more = arith.addi %n, %c1 : index",
            nest + copy("x", "%k", "a", "%k") + "\n}\n}",
            nest + f"%l = {read} : index\n" + copy("a", "%l", "b", "%k") + "\n}\n}",
        )

    @pytest.mark.parametrize("read", ["arith.addi %k, %c0", "arith.subi %k, %n"], ids=["same", "row above"])
    def test_nests_fuse(self, read):
        assert len(loops(optimized(self.flat(read, first="%c1"), maximal=True).text)) == 2

    @pytest.mark.parametrize(
        ("read", "first", "left"),
        [("arith.addi %k, %c0", "%c0", []), ("arith.subi %k, %n", "%c1", ["alloc 2x?xf32"])],
        ids=["same", "row above"],
    )
    def test_a_flat_temporary_shrinks(self, read, first, left):
        program = self.flat(read, first=first).replace("%a[", "%t[")
        program = program.replace("= %c1 to %m", "= %c0 to %m", 1)
        allocation = "%size = arith.muli %m, %n : index\n%t = memref.alloc(%size) : memref<?xf32>\n%more"
        assert allocations(optimized(program.replace("%more", allocation)).text) == left

    def test_a_dead_store_goes_without_the_rows_that_others_need(self):
        store = "memref.store %v, %a[%k] : memref<?xf32>"
        program = self.flat("arith.subi %k, %n", first="%c1").replace(
            store, f"{store.replace('%a', '%unread')}\n{store}"
        )
        buffers = "%size = arith.muli %m, %n : index\n" + "".join(
            f"%{name} = memref.alloc(%size) : memref<?xf32>\n" for name in ("t", "unread")
        )
        program = program.replace("%a[", "%t[").replace("%more", buffers + "%more")
        program = program.replace("return", copy("t", "%n", "b", "%c0") + "\nreturn")
        assert "%unread" not in optimized(program.replace("ints=0,3", "ints=2,3")).text

    def test_rows_that_overlap_stay_apart_and_no_iteration_is_blamed(self):
        program = self.flat("arith.addi %k, %c0", columns="%more")
        text, report = optimize(program)
        assert text == program
        assert "could reverse" in report.remarks[0].message
        assert not any("iteration" in note.message for note in report.remarks[0].notes)


class TestBranches:
    TEST = "%on = arith.cmpi slt, %n, %m : index\n"

    def test_loops_fuse_across_an_optional_stage(self):
        stage = self.TEST + "scf.if %on {\naffine.for i in 0..8: t[i] = t[i] + z[i]\n}"
        text = optimized(kernel(PAIR.format(stage).replace("a[", "t["))).text
        assert (len(loops(text)), allocations(text)) == (1, [])

    def test_either_side_of_a_branch_joins_its_neighbours(self):
        stage = "scf.if %on {\naffine.for i in 0..8: a[i] += 1\n} else {\naffine.for i in 0..8: a[i] *= 3\n}"
        assert len(loops(optimized(kernel(PAIR.format(self.TEST + stage))).text)) == 1

    def test_loops_under_the_same_test_share_one_branch(self):
        again = "}\n" + self.TEST.replace("%on", "%again") + "scf.if %again {"
        text = optimized(kernel(self.TEST + "scf.if %on {\n" + PAIR.format(again) + "\n}")).text
        assert (len(loops(text)), enclosing(text, ".if ")) == (1, [[]])

    def test_an_optional_sum_joins_its_producer(self):
        stage = """%sum = scf.if %on -> f32 {
            %r = affine.for %i = 0 to 8 iter_args(%s = %f2) -> f32 {
            %v = affine.load %a[%i] : type(a)
            %next = arith.addf %s, %v : f32
            affine.yield %next : f32
            }
            scf.yield %r : f32
            } else {
            scf.yield %f2 : f32
            }
            z[0] = sum"""
        text = optimized(kernel(PAIR.format(self.TEST + stage))).text
        assert (len(loops(text)), allocations(text)) == (1, [])

    def test_a_division_stays_under_its_branch(self):
        stage = """%zero = arith.constant 0 : index
            %on = arith.cmpi ne, %n, %zero : index
            scf.if %on {
            %q = arith.remui %m, %n : index
            affine.for %i = 0 to 8 {
            %v = memref.load %z[%q] : type(z)
            affine.store %v, %a[%i] : type(a)
            }
            }"""
        text = optimized(kernel(PAIR.format(stage), z="16xf32")).text
        assert text.index(".if ") < text.index("arith.remui")

    def test_so_does_an_extent_that_may_not_exist(self):
        stage = """%on = arith.cmpi ult, %n, %c1 : index
            scf.if %on {
            %extent = memref.dim %x, %n : type(x)
            scf.for %i = %c0 to %c8 step %c1 {
            scf.for %j = %c0 to %extent step %c1 {
            %v = memref.load %t[%i, %j] : type(t)
            memref.store %v, %y[%i, %j] : type(y)
            }
            }
            }"""
        program = kernel("scf.for i in 0..8, j in 0..8: t[i, j] = x[i, j] * 2\n" + stage, y="8x8xf32")
        text = optimized(program, maximal=True).text
        assert text.index(".if ") < text.index("memref.dim")

    def test_a_branch_keeps_the_attributes_of_its_terminator(self):
        stage = "scf.if %on {\naffine.for i in 0..8: a[i] += 1\nscf.yield {my.tag}\n}"
        assert "my.tag" in optimized(kernel(PAIR.format(self.TEST + stage))).text

    def test_a_flag_that_lifting_made_is_no_operand_of_the_op_around(self):
        nests = """scf.execute_region {
            %v = affine.load %x[0] : type(x)
            %on = arith.cmpf ogt, %v, %f2 : f32
            scf.for i in 0..8: a[i] = x[i] * 2
            scf.for i in 0..8: y[i] = a[i]
            scf.if %on {
            scf.for i in 0..8: y[i] += y[7 - i]
            }
            scf.for i in 0..8: a[i] = y[7 - i] + y[i]
            scf.for i in 0..8: z[i] = a[i]
            scf.yield
            }
            scf.for i in 0..8: b[i] = x[i]"""
        assert len(loops(optimized(kernel("\n".join(map(str.strip, nests.splitlines())))).text)) == 4

    def test_a_test_of_data_is_no_guard(self):
        stage = "%v = affine.load %a[7] : type(a)\n%on = arith.cmpf ogt, %v, %f2 : f32\n"
        program = kernel(PAIR.format(stage + "scf.if %on {\naffine.for i in 0..8: a[i] += 1\n}"))
        assert len(loops(optimized(program).text)) == 2


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("affine.for %k = 0 to 2 iter_args(%old = %f2) -> f32 {", "affine.yield %q : f32\n}"),
        ("scf.if %on -> f32 {", "scf.yield %q : f32\n} else {\nscf.yield %f2 : f32\n}"),
    ],
    ids=["loop", "branch"],
)
def test_the_result_of_an_op_that_cannot_be_split_reaches_later_statements(opening, closing):
    nests = f"""%on = arith.cmpi slt, %n, %m : index
        affine.for i in 0..8, j in 0..8: t[i, j] = x[i, j] * 2
        affine.for %i = 0 to 8 {{
        %r = {opening}
        %s = memref.alloca() : memref<8xf32>
        affine.for j in 0..8: s[j] = x[0, j]
        %q = affine.load %s[%i] : memref<8xf32>
        {closing}
        affine.for %j = 0 to 8 {{
        %v = affine.load %t[%i, %j] : type(t)
        %sum = arith.addf %v, %r : f32
        affine.store %sum, %y[%i, %j] : type(y)
        }}
        }}"""
    program = kernel("\n".join(map(str.strip, nests.splitlines())), y="8x8xf32")
    assert len(loops(optimized(program).text)) < len(loops(program))


class TestCarriedMemrefs:
    @staticmethod
    def carrying(name, init, source, passed="%in"):
        return (
            f"%{name} = scf.for %i = %c0 to %n step %c1 iter_args(%in = %{init}) -> memref<?xf32> {{\n"
            f"{copy(source, '%i', 'in', '%i')}\nscf.yield {passed} : memref<?xf32>\n}}"
        )

    def program(self, passed):
        constants = "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index"
        nests = self.carrying("first", "a", "x", passed), self.carrying("second", "b", "first")
        return function("%n: index, %m: index", constants, *nests, copy("second", "%c0", "x", "%c1"))

    def test_loops_that_pass_theirs_on_fuse(self):
        assert len(loops(optimized(self.program("%in")).text)) == 1

    def test_not_one_that_passes_another_on(self):
        assert len(loops(optimized(self.program("%b")).text)) == 2

    def test_one_that_nothing_touches_is_still_an_operand(self):
        idle = "%same = affine.for %k = 0 to 2 iter_args(%in = %z) -> type(z) {\nb[0] += 1\n"
        program = kernel(PAIR.format(idle + "affine.yield %in : type(z)\n}"), z="8xf32")
        assert len(loops(optimized(program).text)) == 2

    def test_an_allocation_may_be_a_memref_that_is_chosen_after_it(self):
        chosen = "%on = arith.cmpi slt, %n, %m : index\n%y = arith.select %on, %t, %x : type(t)"
        nests = (
            f"affine.for i in 0..8: t[i] = x[i] * 2\n{chosen}\naffine.for i in 0..8: z[i] = y[7 - i] + t[i]"
        )
        assert len(loops(optimized(kernel(nests)).text)) == 2


class TestOutsideFuncFunc:
    BODY = kernel(PAIR.format("")).partition("@kernel")[2]

    @pytest.mark.parametrize("dialect", ["llvm", "tt"])
    def test_a_function_of_another_dialect_keeps_its_promises(self, dialect):
        text = optimize(f"{dialect}.func @f{self.BODY}".replace("return", f"{dialect}.return")).text
        assert (len(loops(text)), "scf.if" in text) == (1, False)

    def test_the_op_table_names_further_functions(self, tmp_path):
        program = f"my.kernel @f{self.BODY}".replace("return", "my.done")
        assert optimize(program).text == program
        (rules := tmp_path / "my.egg").write_text('(op (function) "my.kernel")')
        assert len(loops(optimize(program, rules=[rules]).text)) == 1

    @staticmethod
    def top_level(between):
        lines = kernel(PAIR.format(between).replace("a[", "t[").replace("x[", "u[").replace("y[", "w["))
        return "\n".join([*lines.splitlines()[1:-5], '"my.show"(%w) : (memref<8xf32>) -> ()\n'])

    @pytest.mark.parametrize("around", ["{}", "module {{\n{}}}"])
    def test_loops_at_the_top_level_fuse(self, around):
        assert len(loops(optimize(around.format(self.top_level(""))).text)) == 1

    @pytest.mark.parametrize(
        "between",
        [
            "#alias = 1 : i32",
            "func.func private @g()",
            "llvm.mlir.global internal @g(0 : i32) : i32",
            '"my.symbol"() <{sym_name = "g"}> : () -> ()',
        ],
    )
    def test_not_across_a_declaration(self, between):
        text, report = optimize(self.top_level(between))
        assert len(loops(text)) == 2
        assert "declaration" in report.remarks[0].message


@pytest.mark.parametrize(
    ("nest", "cause"),
    [
        ("affine.for i in 0..8: y[i] = x[i]", "cost"),
        ("%no = arith.constant false\nscf.while : () -> () { scf.condition(%no) } do { scf.yield }", "form"),
    ],
)
def test_a_file_with_loops_never_comes_back_without_a_word(nest, cause):
    program = kernel(nest)
    text, report = optimize(program)
    assert (text, [remark.cause for remark in report.remarks]) == (program, [cause])
