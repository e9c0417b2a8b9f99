"""`Overlap`: parallel stencils cut into strips that each compute their own borders."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from eggfuse.analysis import strips
from eggfuse.analysis.dependences import Dependences
from eggfuse.model.schedule import Margins, Strips, Variant
from eggfuse.search.session import Session


@dataclass
class _StripFacts:
    margins: Margins

    def halo(self) -> int:
        return strips.halo(self.margins)


def in_strips(session: Session, variant: Variant, dependences: Dependences) -> Iterator[Variant]:
    """One variant for each height of strip that the rules offer."""
    whole = variant.program
    if not any(statement.parallel for statement in whole.statements):
        return
    private = frozenset(strips.private_buffers(whole, dependences.edges))
    if not private:
        return
    margins = strips.margins(whole, dependences, private)
    for option in session.storages(_StripFacts(margins)):
        match option.term:
            case ("Overlap", _, rows) if rows > 0 and (program := strips.cut(whole, private, margins, rows)):
                yield replace(variant, program=program, strips=Strips(whole, private, margins, option.rules))
