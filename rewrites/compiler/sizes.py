"""Checking that the run-time sizes of the arguments fit together.

Assertions between the ops would hold the optimizer back. So where they can, they go into a guard: a copy of
the function without its results, of which only the arithmetic on sizes is left.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from eggfuse.compiler.entries import with_entries
from eggfuse.compiler.signature import Signature
from eggfuse.frontend.source import Source
from eggfuse.lowering.loops import to_loops
from eggfuse.lowering.pipeline import MISFIT, run_passes, with_assertions

STAGE = "sizes"
# In the messages of upstream's checks on whole arrays.
_OF_SIZES = r"input/output operand|offset \d+ is out-of-bounds|_slice runs out-of-bounds"
_OWN_ASSERTION = re.compile(r"(?m)^ *cf\.assert .*\n")
_WORK = re.compile(r"memref|\bcall\b|scf\.(for|while)|linalg\..*tensor<[^>]*\?")


def _asserting(linalg: Source) -> Source:
    return with_assertions(linalg, _OF_SIZES, MISFIT)


def with_size_checks(linalg: Source, signatures: Sequence[Signature]) -> tuple[str, str]:
    """The program as loops, and a module with the guards if the checks are not in those loops."""
    if not any(None in (p.shape or ()) for signature in signatures for p in signature.parameters):
        return to_loops(linalg), ""
    copy = Source(linalg.name, _OWN_ASSERTION.sub("", linalg.text))
    guards = Source(linalg.name, with_entries(_asserting(copy), signatures, STAGE))
    if _WORK.search(guards.text):
        return to_loops(_asserting(linalg)), ""
    return to_loops(linalg), run_passes(Source(linalg.name, to_loops(guards)), ["inline"])
