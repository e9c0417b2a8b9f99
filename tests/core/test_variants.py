"""A bug in the code that makes a variant never reaches the output, and new storage is bounded."""

import re
from dataclasses import replace
from unittest.mock import patch

import pytest

from eggfuse import InputError, Source, optimize, region
from eggfuse.model.plan import Allocation
from eggfuse.search import completion, recomputation
from eggfuse.variants import cutting, packing, pruning, rotation, splitting, tiling, unflattening
from eggfuse.variants import recomputation as recomputed
from support.programs import allocations, assert_same, kernel, nests, optimized
from support.rules import only, rule_file
from support.storage import CONCATENATED, flattened, roll


def assert_caught(program, module, name, bug, complaint, *rules, **settings):
    """With only `rules`, and `bug(original)` in place of a function, the program stays as written."""
    settings["disabled_rules"] = only(*rules)
    assert not optimize(program, **settings).report.warnings
    with (
        patch.object(module, name, bug(getattr(module, name))),
        patch.object(region, "ranked", boldest_first),
    ):
        text, report = optimize(program, **settings)
    assert report.warnings and all(warning.cause == "unsound" for warning in report.warnings)
    assert complaint in report.warnings[0].message
    assert_same(program, text)
    return text


def boldest_first(_, searched, written):
    return [*sorted(searched, key=lambda proposal: -len(proposal.variant.changes)), written]


def afterwards(spoil):
    return lambda original: lambda *arguments, **keywords: spoil(original(*arguments, **keywords))


def with_first_part(statement, change):
    return statement.running([change(statement.parts[0]), *statement.parts[1:]])


def one_further(access):
    return access if access.write else access.map_expressions(lambda e: e + 1)


class TestRecomputing:
    PROGRAM = kernel("""
        affine.for i in 0..8: t[i] = x[i] * 2 + x[i + 1]
        affine.for i in 0..7: y[i] = t[7 - i] + 1
    """)

    @pytest.mark.parametrize(
        ("change", "complaint"),
        [
            (lambda part: part.map_accesses(one_further), "other code"),
            (lambda part: part._replace(steps=part.steps[1:]), "other code"),
            (lambda part: part._replace(result=part.steps[0].value), "another value"),
        ],
        ids=["subscript", "lost step", "result"],
    )
    def test_other_code(self, change, complaint):
        bug = afterwards(lambda reader: with_first_part(reader, change))
        text = assert_caught(self.PROGRAM, recomputation, "recomputing", bug, complaint, "recompute")
        assert text == self.PROGRAM

    @pytest.mark.parametrize(("by", "complaint"), [(-1, "another value"), (1, "does not have")])
    def test_another_instance(self, by, complaint):
        bug = afterwards(lambda instance: tuple(e + by for e in instance))
        assert_caught(self.PROGRAM, recomputed, "solve_for_counters", bug, complaint, "recompute")

    def test_a_read_that_races_only_once_it_has_moved(self):
        program = kernel("""
            scf.parallel i in 0..8: t[i] = x[i + 1] * 2
            scf.parallel i in 0..8: x[i] = t[i] + 1
        """)
        facts, bug = recomputation._ProducerFacts, afterwards(lambda _: True)
        assert assert_caught(program, facts, "inputs_unchanged", bug, "race", "recompute") == program


class TestSplitting:
    RULES = ("split-buffer", "fuse-producer", "contract")

    def test_while_a_value_is_live(self):
        program = kernel("""
            affine.for i in 0..8: t[i] = x[i] * 2
            affine.for i in 0..8: a[i] = t[i] + 1
            affine.for i in 0..7: t[i] = x[i] * 3
            affine.for i in 0..8: b[i] = t[i] + 1
        """)
        assert_caught(program, splitting, "live_ranges", self.halves, "%t another value", *self.RULES)

    def test_a_result_that_is_not_all_overwritten(self):
        assert_caught(returned(7), splitting, "live_ranges", self.halves, "other values in %t", *self.RULES)

    def test_a_result_is_a_temporary_until_its_last_value(self):
        text, report = optimized(returned(8), disabled_rules=only(*self.RULES))
        assert "split-buffer" in report.rules and len(re.findall(r"store .*%t\[", text)) == 1

    @staticmethod
    def halves(_):
        return lambda buffer, accessors, **_: [accessors[:2], accessors[2:]]


def returned(overwritten):
    program = kernel(f"""
        affine.for i in 0..8: t[i] = x[i] * 2
        affine.for i in 0..8: a[i] = t[i] + 1
        affine.for i in 0..{overwritten}: t[i] = a[7 - i] * 3
    """)
    program = re.sub(r"memref.dealloc.*\s*return", "return %t : memref<8xf32>", program)
    return program.replace(") {\n", ") -> memref<8xf32> {\n", 1)


def test_dropping_a_store_that_is_read():
    program = kernel("""
        affine.for i in 0..80, j in 0..80: t[i, j] = x[i, j] * 2
        affine.for i in 0..80, j in 0..80: y[i, j] = t[j, i]
    """)

    def bug(_):
        def pruned(program, _):
            producer = next(s for s in program.statements if s.axes)
            return [s for s in program.statements if s is not producer], {producer.buffers[-1]: [producer]}

        return pruned

    assert assert_caught(program, pruning, "pruned", bug, "%t another value", "drop-stores") == program


def test_a_rotation_by_another_amount():
    bug = afterwards(lambda copy: with_first_part(copy, lambda part: part.map_accesses(one_further)))
    assert_caught(roll(3), rotation, "_joined", bug, "other code", "read-rolled", "recompute")


@pytest.mark.parametrize("pieces", [(0, 0), (0, 1, 1)], ids=["lost", "twice"])
def test_a_piece_of_a_cut_range(pieces):
    bug = afterwards(
        lambda cut: [cut[k].running(cut[k].parts, fresh(cut[k].axes)) for k in pieces] if cut[1:] else cut
    )
    assert_caught(CONCATENATED, cutting, "cut", bug, "another value", "cut-at-pieces", "recompute")


def test_rows_that_are_read_one_too_early():
    bug = afterwards(lambda a: a if a.write else a.map_expressions(lambda e: e - e.constant // 2))
    assert_caught(flattened(64), unflattening, "_moved", bug, "%t another value", "unflatten")


def fresh(axes):
    return tuple(map(replace, axes))


PRODUCT = kernel("affine.for i in 0..16, j in 0..64, k in 0..64: c[i, j] += a[i, k] * b[j, k]")


PANELS = (["3x20x4xf32"], ["1x20x4xf32"])  # all of them, or one at a time


class TestPacking:
    RULES = ("pack-operand", "interchange")

    def test_a_copy_that_is_not_transposed(self):
        def spoil(step):
            index = step.new.pattern.index
            return step._replace(new=step.new.map_expressions(dict(zip(index, index[::-1], strict=True)).get))

        anyhow = Source("target.toml", "pack_gain = 100")
        assert_caught(
            PRODUCT, packing, "pack", afterwards(spoil), "%b another value", *self.RULES, target=anyhow
        )

    def test_a_copy_that_reads_more_than_its_nest(self):
        def spoil(step):
            return step._replace(copy=with_first_part(step.copy, lambda part: part.map_accesses(one_further)))

        assert_caught(PRODUCT, packing, "pack", afterwards(spoil), "does not read", *self.RULES)

    @pytest.mark.parametrize("operand", ["b[k, j]", "b[j, k]"])
    @pytest.mark.parametrize("kind", ["affine.for", "scf.parallel"])
    def test_panels_give_the_same_product(self, kind, operand):
        program = kernel(f"""
            {kind} i in 0..5, j in 0..12:
                scf.for k in 0..20: c[i, j] += a[i, k] * {operand}
        """)
        rule = rule_file('(rule ((= s (Stored b)) (named b "%b")) ((require s (Panels b 4))))')
        assert [found.split()[1] for found in allocations(optimized(program, rules=[rule]).text)] in PANELS

    def test_any_operand_is_copied_if_a_rule_requires_it(self):
        program = kernel("affine.for i in 0..5, j in 0..12, k in 0..20: c[i, j] += a[i, k] * b[k, j]")
        rule = rule_file('(rule ((= s (Stored b)) (named b "%a")) ((require s (Pack b))))')
        assert "%element = affine.load %a" in optimized(program, rules=[rule]).text

    def test_only_the_rows_that_are_read_are_copied(self):
        program = kernel("affine.for i in 0..16, j in 0..64, k in 0..64: c[i, j] += a[i, k] * b[j + 100, k]")
        assert allocations(optimized(program).text) == ["alloc 64x64xf32"]

    def test_nothing_is_copied_if_the_nest_does_not_run(self):
        program = kernel(
            "affine.for i in 0..n, j in 0..64, k in 0..64: c[i, j] += a[i, k] * b[j, k]", runs=["0"]
        )
        text, report = optimized(program)
        assert "pack-operand" in report.rules
        assert re.search(r"%p0 = 0 to min .*%n", text)


class TestTiling:
    STENCIL = kernel(
        """
        scf.parallel i in 0..n, j in 0..n: t[i, j] = exp(x[i, j])
        scf.parallel i in 1..n - 1, j in 0..n - 1: y[i, j] = t[i - 1, j] + t[i + 1, j + 1]
        """,
        runs=["40"],
    )
    RULES = ("overlap-strips", "fuse-parallel", "contract", "slide-window", "shift", "fuse-producer")

    @pytest.mark.parametrize("cut", [(1, 0), (0, 1)])
    def test_margins_that_are_one_row_short(self, cut):
        bug = afterwards(lambda m: {k: (max(a - cut[0], 0), max(b - cut[1], 0)) for k, (a, b) in m.items()})
        assert (
            assert_caught(self.STENCIL, tiling, "margins", bug, "%t another value", *self.RULES)
            == self.STENCIL
        )

    def test_tiles_that_are_one_row_short(self):
        def spoil(axes):
            tiles, points = axes
            upper = points.header.upper[0] - 1, *points.header.upper[1:]
            return tiles, replace(points, header=points.header._replace(upper=upper))

        text = assert_caught(
            self.STENCIL, tiling._Tiler, "_split", afterwards(spoil), "other values", *self.RULES
        )
        assert text == self.STENCIL


def test_memory_that_is_shared_while_it_is_live():
    program = kernel("""
        affine.for i in 0..8: t[i] = x[i] * 2
        affine.for i in 0..8: u[i] = x[7 - i] * 3
        affine.for i in 0..8: y[i] = t[7 - i] + u[7 - i]
    """)

    def bug(_):
        return lambda _, plan: [Allocation(tuple(plan.program.temporaries))]

    assert assert_caught(program, completion, "allocations", bug, "while it is live") == program


SUM = """
func.func @f(%n: index, %m: index, %x: memref<?xf64>) -> f64 {
  %c1 = arith.constant 1 : index
  %z = arith.constant 0.0 : f64
  %r = affine.for %i = 0 to UPPER iter_args(%a = %z) -> f64 {
    TERM
    %e = math.exp %v : f64
    %q = arith.divf %e, %v : f64
    %s = arith.addf %a, %q : f64
    affine.yield %s : f64
  }
  return %r : f64
}
"""
COUNTED = "%k = arith.index_cast %i : index to i64\n    %v = arith.sitofp %k : i64 to f64"
LOADED = "%v = affine.load %x[%i] : memref<?xf64>"


@pytest.mark.parametrize(
    ("upper", "term", "allocates"),
    [
        ("%n", LOADED, True),
        ("%n", COUNTED, False),
        ("200000000", COUNTED, False),
        ("min affine_map<()[a, b] -> (a, b)>()[%n, %m]", LOADED, False),
    ],
    ids=["as long as its input", "no input", "a large constant", "the loose side of a min"],
)
def test_new_storage_is_bounded_by_the_buffers_of_the_input(upper, term, allocates):
    text, report = optimize(SUM.replace("UPPER", upper).replace("TERM", term))
    assert not report.warnings
    assert any(re.search(r"\?|\d{5}", found) for found in allocations(text)) == allocates


def test_other_nests_still_fuse_where_a_sum_has_to_stay_whole():
    fusable = """
      affine.for %i = 0 to %m {
        affine.store %z, %x[%i] : memref<?xf64>
      }
    """
    program = (
        SUM.replace("UPPER", "%n").replace("TERM", COUNTED).replace("  return", f"{fusable * 2}  return")
    )
    text = optimize(program).text
    assert (len(nests(text)), allocations(text)) == (1, [])  # the sum has a result, and is not counted


@pytest.mark.parametrize(("call", "where"), [("", "alloca"), ("func.call @other() : () -> ()", "alloc")])
def test_scratch_is_not_on_the_stack_across_a_call(call, where):
    program = kernel("""
        affine.for i in 0..4, j in 0..6: t[i, j] = x[i, j] * 2
        affine.for i in 0..4, j in 0..6: y[i, j] = t[i, 5 - j] + t[i, j]
    """).replace("  return", f"  {call}\n  return")
    text = optimize(program + "func.func private @other()\n", disabled_rules=["recompute"]).text
    assert allocations(text) == [f"{where} 1x6xf32"]


TILES = rule_file('(rule ((= s (Stored b))) ((require s (InTiles b 4 8))) :name "tiles")')


@pytest.mark.parametrize("kind", ["affine.for", "scf.parallel"])
def test_a_producer_is_computed_inside_tiles_of_two_dimensions(kind):
    program = kernel(
        f"""
        {kind} i in 0..n, j in 0..m: t[i, j] = exp(x[i, j])
        {kind} i in 1..n - 1, j in 0..m - 2: y[i, j] = t[i - 1, j + 2] + t[i + 1, j]
        """,
        runs=["13,19", "4,8", "1,1"],
    )
    text, _ = optimized(program, rules=[TILES])
    assert nests(text) == [kind]
    assert re.fullmatch(r"alloca? 1x1x[3-6]x10xf32", *allocations(text))


@pytest.mark.parametrize(
    ("term", "reader", "why"),
    [
        ("(InTiles b 4 8)", "y[i, j] = t[j, i]", "in step with"),
        ("(Recompute b)", "x[i, j] = t[j, i]", "overwritten before the last use"),
        ("(Private b 2)", "y[i, j] = t[i, j] + t[i, 0]", "share its elements"),
    ],
)
def test_a_requirement_on_a_buffer_that_cannot_be_met_says_why(term, reader, why):
    program = kernel(f"""
        affine.for i in 0..8, j in 0..8: t[i, j] = exp(x[i, j])
        affine.for i in 0..8, j in 0..8: {reader}
    """)
    rule = rule_file(f'(rule ((= s (Stored b)) (named b "%t")) ((require s {term})) :name "wanted")')
    with pytest.raises(InputError, match=f"`wanted` cannot be met: .*{why}"):
        optimize(program, rules=[rule])


def test_a_preference_holds_whatever_it_costs():
    program = kernel("""
        affine.for i in 0..80: t[i] = exp(exp(x[i]))
        affine.for i in 0..80, j in 0..80: y[i, j] = t[i] + t[j] + t[79 - j]
    """)
    rule = rule_file('(rule ((= s (Stored b))) ((prefer s (Recompute b))) :name "always")')
    assert allocations(optimized(program).text) and not allocations(optimized(program, rules=[rule]).text)


HIDDEN = """
func.func @f(%x: memref<8x8xf32> {llvm.noalias}, %y: memref<8x8xf32> {llvm.noalias}) {
  %t = memref.alloc() : memref<8x8xf32>
  %z = arith.constant 0.0 : f32
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %v = affine.load %x[%i, %j] : memref<8x8xf32>
      %e = math.exp %v : f32
      affine.store %e, %t[%i, %j] : memref<8x8xf32>
    }
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 step 4 {
      READ
    }
  }
  memref.dealloc %t : memref<8x8xf32>
  return
}
"""
GUARDED = """%w = affine.if affine_set<(d) : (d - 1 >= 0)>(%i) -> f32 {
        %u = affine.load %t[%i - 1, %j] : memref<8x8xf32>
        affine.yield %u : f32
      } else {
        affine.yield %z : f32
      }
      affine.store %w, %y[%i, %j] : memref<8x8xf32>"""


def transfer(lanes, attributes=""):
    types = f"memref<8x8xf32>, vector<{lanes}xf32>"
    return f"""%w = vector.transfer_read %t[%i, %j], %z {attributes} : {types}
      vector.transfer_write %w, %y[%i, %j] : vector<{lanes}xf32>, memref<8x8xf32>"""


@pytest.mark.parametrize(
    ("read", "shrinks"),
    [(GUARDED, True), (transfer(4), True), (transfer(4, "{in_bounds = [true]}"), True), (transfer(6), False)],
    ids=["guard", "transfer", "declared in bounds", "padded at the edge"],
)
def test_a_temporary_shrinks_under_a_guard_or_a_transfer(read, shrinks):
    text, _ = optimized(HIDDEN.replace("READ", read))
    assert ("alloc 8x8xf32" not in allocations(text)) == shrinks


def test_a_temporary_shrinks_to_the_rows_that_are_interleaved():
    program = kernel("""
        affine.for i in 0..24:
            affine.for j in 0..20: t[i, j] = exp(x[i, j])
            affine.for j in 0..20: y[i] += t[i, 19 - j]
    """)
    rule = rule_file("(rule ((= n (Built k x)) (outermost x)) ((require n (Interleave x 3 4))))")
    text, _ = optimized(program, rules=[rule], disabled_rules=["match-rates"])
    assert allocations(text) == ["alloca 3x20xf32"]
