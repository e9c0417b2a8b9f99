"""The rules of storage.egg about the state of a time loop."""

import re

import pytest

from eggfuse import optimize
from support.programs import optimized
from support.rules import assert_fires, assert_protects, assert_refuses, only, rule_file
from support.steps import CPU, time_loop

IN_PLACE = {"target": CPU, "disabled_rules": only("update-in-place", "vectorize")}


class TestUpdateInPlace:
    ALWAYS = rule_file('(rule ((= s (Stored b))) ((prefer s (Recycle b))) :name "always")')

    def is_recycled(self, program):
        """By a rule that is stopped only by what makes it wrong."""
        return "%fresh" in optimize(program, rules=[self.ALWAYS], **IN_PLACE).text

    @staticmethod
    def smoothing(rows=256, **settings):
        """Its steps read only the element that they write."""
        return time_loop(2, rows=rows, **settings).replace("%u[%i - 1", "%in[%i - 1")

    def test_a_step_takes_the_memory_that_it_would_free(self):
        text, _ = assert_fires("update-in-place", self.smoothing(), **IN_PLACE)
        assert "scf.yield %u :" in text and "dealloc" not in text and "metadata" not in text

    def test_not_a_small_state(self):
        program = self.smoothing(rows=128)
        assert_refuses("update-in-place", "(>= (buffer-bytes b) 65536)", program, **IN_PLACE)

    def test_not_where_llvm_has_to_vectorize(self):
        assert_refuses("update-in-place", "(written-in-lanes b)", self.smoothing())

    def test_not_while_a_neighbour_is_still_needed(self):
        assert_protects("update-in-place", "(may-overwrite b)", time_loop(2, rows=256), **IN_PLACE)

    @pytest.mark.parametrize(
        ("old", "new", "recycled"),
        [
            ("", "", True),
            ("load %u[%i, %j]", "load %u[%i, 63 - %j]", False),
            ("%owned = %false", "%owned = %true", False),
            ("scf.yield %next, %true", "scf.yield %next, %false", False),
            (
                "%base,",
                "%late = affine.load %u[3, 3] : GRID affine.store %late, %out[0, 0] : GRID %base,",
                False,
            ),
            ("%heat =", "affine.store %half, %u[0, 0] : GRID %heat =", False),
            ("%heat =", "%at = memref.extract_aligned_pointer_as_index %next : GRID -> index %heat =", False),
        ],
    )
    def test_only_a_state_that_nothing_else_needs(self, old, new, recycled):
        program = self.smoothing().replace(old, new.replace("GRID", "memref<256x64xf32>"))
        assert self.is_recycled(program) == recycled

    @pytest.mark.parametrize("passed", ["%u", "%next"])
    def test_not_a_state_that_is_passed_on_twice(self, passed):
        assert not self.is_recycled(self.smoothing(passed=[passed]))


FROM_SOURCE = {"disabled_rules": only("start-from-source")}


def copied(steps=2, *, rows=256, before="", after="", **settings):
    """The loop starts from a copy of its argument."""
    grid = f"memref<{rows}x64xf32>"
    start = f"%first = memref.alloc() : GRID\n  memref.copy %in, %first : GRID to GRID\n  {before}\n  %end:"
    end = f"{after}\n  memref.dealloc %first : GRID\n  return"
    text = time_loop(steps, rows=rows, **settings).replace("%u = %in", "%u = %first")
    return text.replace("%end:", start).replace("return", end).replace("GRID", grid)


class TestStartFromSource:
    OVERWRITE = "%last = arith.constant 255 : index\n  memref.store %half, %in[%last, %c0] : GRID"

    def test_the_loop_reads_the_source_itself(self):
        text, _ = assert_fires("start-from-source", copied().replace(" {llvm.noalias}", ""), **FROM_SOURCE)
        assert "%u = %in" in text and "memref.copy %in" not in text

    def test_the_copy_leaves_the_loop_that_it_shares(self):
        double = "affine.for %i = 0 to 256 { affine.for %j = 0 to 64 { LOAD STORE } }"
        double = double.replace("LOAD", "%a = affine.load %in[%i, %j] : GRID")
        program = copied(before=double.replace("STORE", "affine.store %a, %out[%i, %j] : GRID"))
        text, report = optimized(program, target=CPU, disabled_rules=["fuse-steps"])
        assert "start-from-source" in report.rules and "%first[" not in text

    def test_not_the_state_of_an_outer_loop_that_is_updated_in_place(self):
        inner = copied(1, before="CUT").split(": index\n")[-1].removesuffix("return\n}\n")
        inner = re.sub(r"%(end|t|u|owned|next|heat|base|offset|sizes|strides)\b", r"%inner_\1", inner)
        copy, loop = inner.replace("%in,", "%u,").split("CUT")
        program = TestUpdateInPlace.smoothing(then=loop).replace("%heat =", f"{copy}%heat =")
        rules = only("start-from-source", "update-in-place", "vectorize")
        text, _ = optimized(program, target=CPU, disabled_rules=rules)
        assert "scf.yield %u :" in text and "%inner_u = %first" in text
        assert "%inner_u = %u" in optimize(program, **FROM_SOURCE).text

    def test_not_a_small_state(self):
        assert_refuses("start-from-source", "(>= (buffer-bytes b) 65536)", copied(rows=8), **FROM_SOURCE)

    def test_not_if_the_source_changes(self):
        assert_protects("start-from-source", "(source-stays b)", copied(before=self.OVERWRITE), **FROM_SOURCE)

    @pytest.mark.parametrize(
        "settings",
        [
            {"steps": 0},
            {"steps": None},
            {"flag": "%false"},
            {"passed": ["%u"]},
            {"then": "affine.store %half, %u[0, 0] : GRID"},
            {"then": "affine.store %half, %in[0, 0] : GRID"},
            {"then": "%at = memref.extract_aligned_pointer_as_index %first : GRID -> index"},
            {"steps": 1, "then": "memref.dealloc %first : GRID"},
            {"before": "affine.store %half, %first[0, 0] : GRID"},
            {"before": "memref.dealloc %in : GRID"},
            {"after": "memref.copy %first, %out : GRID to GRID"},
        ],
    )
    def test_not_if_the_copy_could_be_told_from_its_source(self, settings):
        assert "%u = %first" in optimize(copied(**settings), **FROM_SOURCE).text
