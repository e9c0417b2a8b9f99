"""Checking that the run-time sizes of the arguments fit together.

Assertions between the ops would hold the optimizer back. So where they can, they go into a *guard*: a copy of
the function without its results, of which only the arithmetic on sizes is left.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from eggfuse.compiler.entries import with_entries
from eggfuse.compiler.signature import Signature
from eggfuse.frontend.source import Source
from eggfuse.lowering.loops import lowered, lowered_name, to_linalg, to_loops
from eggfuse.lowering.pipeline import MISFIT, run_passes, with_assertions

# In the messages of upstream's checks on whole arrays. A check of each access would cost too much.
_OF_SIZES = r"input/output operand|offset \d+ is out-of-bounds|_slice runs out-of-bounds"
_OWN_ASSERTION = re.compile(r"(?m)^ *cf\.assert .*\n")
_WORK = re.compile(r"memref|\bcall\b|scf\.(for|while)|linalg\..*tensor<[^>]*\?")


class Checked(NamedTuple):
    loops: Source
    guards: str | None = None  # a module with one for each entry


def _asserting(linalg: Source) -> Source:
    return with_assertions(linalg, _OF_SIZES, MISFIT)


def lowered_with_checks(source: Source, signatures: Sequence[Signature]) -> Checked:
    has_open_sizes = any(None in (p.shape or ()) for signature in signatures for p in signature.parameters)
    if not (has_open_sizes and (linalg := to_linalg(source))):
        return Checked(lowered(source))
    name, copy = lowered_name(source), Source(linalg.name, _OWN_ASSERTION.sub("", linalg.text))
    guards = Source(linalg.name, with_entries(_asserting(copy), signatures, guards=True))
    if _WORK.search(guards.text):
        return Checked(Source(name, to_loops(_asserting(linalg))))
    return Checked(Source(name, to_loops(linalg)), run_passes(Source(name, to_loops(guards)), ["inline"]))
