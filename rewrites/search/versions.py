"""What a runtime check in front of a region could establish."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product

from eggfuse.frontend.ir import Op, Type, Value
from eggfuse.model.affine import Affine, variable
from eggfuse.model.memory import REACHES, Buffer, Origin, Provenance, size_in_bytes
from eggfuse.model.program import Assumptions, Program
from eggfuse.model.statement import Header, Statement
from eggfuse.search.session import Session
from eggfuse.search.terms import rules_for

_TESTABLE = (Provenance.ARGUMENT, Provenance.GLOBAL, Provenance.UNKNOWN)


def _exists_before(value: Value, start: int, end: int) -> bool:
    """Whether it is defined outside this stretch of the source."""
    definer = value.owner if isinstance(value.owner, Op) else value.owner.parent
    return definer is None or not start <= definer.start < end


def _has_known_layout(type: Type | None) -> bool:
    return type is not None and type.strides is not None and bool(size_in_bytes(type.element))


def _bounding_parameter(header: Header, program: Program) -> str | None:
    """If the loop ends at a parameter plus a constant."""
    match header.upper:
        case (Affine(terms=((name, 1),)),) if name in program.parameters:
            return name
    return None


def _walked(statement: Statement, axis: int) -> Iterator[tuple[Buffer, int]]:
    """The dimensions of buffers whose subscript is just the counter of this loop."""
    counter = variable(f"i{axis}")
    for buffer, slot in statement.slots:
        for pattern in slot.patterns:
            yield from ((buffer, k) for k, subscript in enumerate(pattern.index) if subscript == counter)


def _leaders(classes: Iterable[Sequence[str]]) -> dict[str, str]:
    """Union-find over parameters: for each that has an earlier one in its class, the earliest."""
    parent: dict[str, str] = {}

    def find(name: str) -> str:
        while name in parent:
            name = parent[name]
        return name

    for names in classes:
        first, *others = sorted(set(map(find, names)), key=lambda name: int(name[1:]))
        parent.update(dict.fromkeys(others, first))
    return {name: find(name) for name in parent}


class _RegionFacts:
    def __init__(self, session: Session, program: Program) -> None:
        self._session, self._program = session, program
        self._written = {buffer for s in program.statements for buffer, slot in s.slots if slot.written}

    @cached_property
    def testable(self) -> frozenset[Origin]:
        """Memory whose address range can be worked out before the first loop starts."""
        program = self._program
        start, end = next(s.top.start for s in program.statements if s.axes), program.ops[-1].end
        return frozenset(
            origin
            for origin in {buffer.origin for buffer in program.shared} - program.exceeded
            if origin.provenance in _TESTABLE and _has_known_layout(origin.type)
            if origin.value is None or _exists_before(origin.value, start, end)
        )

    @cached_property
    def equal(self) -> tuple[tuple[str, str], ...]:
        """Parameters that are probably equal, since they bound loops over the same dimension of a buffer."""
        alike: dict[Hashable, list[str]] = defaultdict(list)
        for statement in self._program.statements:
            for axis, header in enumerate(statement.shape.domain.headers):
                if name := _bounding_parameter(header, self._program):
                    parameter = self._program.parameters[name]
                    for buffer, dimension in _walked(statement, axis):
                        # Loops often read just a part of an input, up to a bound that is not an extent.
                        if parameter.extent_of or buffer in self._written:
                            alike[buffer, dimension, header.upper[0].constant, parameter.role].append(name)
        parameters = self._program.parameters
        rows = [(a, b) for a, b in self._program.row_counts if parameters[a].role == parameters[b].role]
        return tuple(_leaders([*alike.values(), *rows]).items())

    def may_overlap(self) -> bool:
        written = self.testable.intersection(buffer.origin for buffer in self._written)
        pairs = product(written, self.testable)
        return any(a is not b and b.provenance in REACHES[a.provenance] for a, b in pairs)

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
