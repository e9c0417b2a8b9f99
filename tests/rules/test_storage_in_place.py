"""The rule of storage.egg that updates the state of a time loop in place."""

import pytest

from eggfuse import optimize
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
