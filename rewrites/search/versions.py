"""What a runtime check in front of a region could establish."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

from eggfuse.frontend.ir import Op
from eggfuse.model.affine import variable
from eggfuse.model.memory import REACHES, Buffer, Origin, Provenance, size_in_bytes
from eggfuse.model.program import Assumptions, Program
from eggfuse.search.session import Session
from eggfuse.search.terms import rules_for

_TESTABLE = (Provenance.ARGUMENT, Provenance.GLOBAL, Provenance.UNKNOWN)


class _RegionFacts:
    def __init__(self, session: Session, program: Program) -> None:
        self._session, self._program = session, program

    @cached_property
    def testable(self) -> frozenset[Origin]:
        """Memory whose address range can be worked out before the region starts."""
        program = self._program
        start, end = next(s.top.start for s in program.statements if s.axes), program.ops[-1].end

        def known(origin: Origin) -> bool:
            type, owner = origin.type, origin.value and origin.value.owner
            definer = owner if isinstance(owner, Op) or owner is None else owner.parent
            early = definer is None or not start <= definer.start < end
            shaped = type is not None and type.strides is not None and bool(size_in_bytes(type.element))
            return early and shaped and origin not in program.exceeded

        origins = {buffer.origin for buffer in self._program.shared}
        return frozenset(origin for origin in origins if origin.provenance in _TESTABLE and known(origin))

    @cached_property
    def equal(self) -> tuple[tuple[str, str], ...]:
        """Parameters that bound loops over the same dimension of a buffer, if they are extents or it is written."""
        program = self._program
        bounds: dict[tuple[Buffer, int, int, str], list[str]] = defaultdict(list)
        written = {buffer for s in program.statements for buffer, slot in s.slots() if slot.written}
        for statement in program.statements:
            for k, header in enumerate(statement.shape.domain.headers):
                names = [
                    atom
                    for atom, factor in header.upper[0].terms
                    if factor == 1 and atom in program.parameters
                ]
                if len(header.upper) == len(header.upper[0].terms) == len(names) == 1:
                    for buffer, slot in statement.slots():
                        likely = program.parameters[names[0]].extent_of or buffer in written
                        for pattern in slot.patterns if likely else ():
                            for dimension, subscript in enumerate(pattern.index):
                                if subscript == variable(f"i{k}"):
                                    bounds[
                                        buffer,
                                        dimension,
                                        header.upper[0].constant,
                                        program.parameters[names[0]].role,
                                    ] += names
        leader: dict[str, str] = {}

        def find(name: str) -> str:
            while name in leader:
                name = leader[name]
            return name

        for names in bounds.values():
            first, *others = sorted({find(name) for name in names}, key=lambda name: int(name[1:]))
            leader.update(dict.fromkeys(others, first))
        return tuple((name, find(name)) for name in leader)

    def may_overlap(self) -> bool:
        program = self._program
        written = {
            b.origin for s in program.statements for b, slot in s.slots() if slot.written
        } & self.testable
        return any(
            a is not b and b.provenance in REACHES[a.provenance] for a in written for b in self.testable
        )

    def related_extents(self) -> bool:
        return bool(self._program.parameters and self.equal)

    def host(self) -> bool:
        return not self._program.device

    def checks_allowed(self) -> bool:
        return self._session.options.runtime_checks


def assumptions(session: Session, program: Program) -> list[Assumptions]:
    """What the rules allow to be assumed, the most first."""
    facts = _RegionFacts(session, program)
    offered = session.versions(facts)
    distinct, equal = rules_for("IfDistinct", offered), rules_for("IfEqual", offered)
    found = []
    if equal and facts.equal:
        found.append(Assumptions(facts.testable if distinct else frozenset(), facts.equal, distinct + equal))
    if distinct:
        found.append(Assumptions(facts.testable, (), distinct))
    return found
