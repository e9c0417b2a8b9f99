"""`Overlap`: stencils cut into strips that each compute their own borders."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from eggfuse.analysis import strips
from eggfuse.analysis.dependences import Dependences
from eggfuse.model.plan import Margins, Strips, Variant
from eggfuse.search.session import Session


@dataclass
class _StripFacts:
    margins: Margins
    deepest: int

    def nest_depth(self) -> int:
        return self.deepest

    def halo(self) -> int:
        return strips.halo(self.margins)


def in_strips(session: Session, variant: Variant, dependences: Dependences) -> Iterator[Variant]:
    """One variant for each kind of nest, and each height of strip that the rules offer for it."""
    whole = variant.program
    for nests in dict.fromkeys(map(frozenset, strips.cuttable(whole))):
        if private := frozenset(strips.private_buffers(whole, dependences.edges, nests)):
            margins = strips.margins(whole, dependences, private, nests)
            deepest = max(len(s.axes) for buffer in private for s in whole.accessors[buffer])
            for option in session.storages(_StripFacts(margins, deepest)):
                rows = option.term[2] if option.term[0] == "Overlap" else 0
                if rows > 0 and (program := strips.cut(whole, private, margins, rows)):
                    yield replace(
                        variant, program=program, strips=Strips(whole, private, margins, option.rules)
                    )
