"""Checking that the run-time sizes of the arguments fit together.

Assertions between the ops would hold the optimizer back. So where they can, they go into a guard: a copy of
the function without its results, of which only the arithmetic on sizes is left.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from eggfuse.compiler.entries import with_entries
from eggfuse.compiler.signature import Signature
from eggfuse.compiler.slicing import may_crash
from eggfuse.frontend.parser import parse
from eggfuse.frontend.source import Source
from eggfuse.lowering.loops import to_loops
from eggfuse.lowering.pipeline import MISFIT, run_passes, with_assertions
from eggfuse.ruleset.ops import OpTable

STAGE = "sizes"
# In the messages of upstream's checks.
_OF_SIZES, _OF_BOUNDS = "input/output operand", "out-of-bounds"
_OPEN_OPERAND = re.compile(r"linalg\..*(tensor|memref)<[\dx]*\?")
_READ = re.compile(r"tensor\.extract\b")
_OWN_ASSERTION = re.compile(r"(?m)^ *cf\.assert .*\n")
_WORK = re.compile(r"memref|\bcall\b|scf\.(for|while)|linalg\..*tensor<[^>]*\?")


def _asserting(linalg: Source) -> Source:
    return with_assertions(linalg, _OF_SIZES, MISFIT)


def with_size_checks(linalg: Source, signatures: Sequence[Signature], table: OpTable) -> tuple[str, str]:
    """The program as loops, and a module with the guards if the checks are not in those loops."""
    if not _OPEN_OPERAND.search(linalg.text):
        return to_loops(linalg), ""
    copy, unasserted = _OWN_ASSERTION.subn("", linalg.text)
    guards = Source(linalg.name, with_entries(_asserting(Source(linalg.name, copy)), signatures, STAGE))
    if _WORK.search(guards.text) or (unasserted and any(may_crash(op, table) for op in parse(guards).walk())):
        return to_loops(_asserting(linalg)), ""
    if _READ.search(guards.text):  # the program's own bounds are only checked after this guard
        guards = with_assertions(guards, _OF_BOUNDS, MISFIT)
    return to_loops(linalg), run_passes(Source(linalg.name, to_loops(guards)), ["inline"])
