"""What a runtime check in front of a region could establish."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product

from eggfuse.analysis.dependences import Dependences
from eggfuse.frontend.ir import Op, Type, Value, home
from eggfuse.frontend.types import BOOLEAN
from eggfuse.model.affine import Affine, parameters_of, variable
from eggfuse.model.memory import REACHES, Buffer, Origin, Provenance, is_padded, size_in_bytes
from eggfuse.model.program import Assumptions, Program
from eggfuse.model.statement import Header, Statement
from eggfuse.search.session import Session
from eggfuse.search.terms import rules_for

_TESTABLE = (Provenance.ARGUMENT, Provenance.GLOBAL, Provenance.UNKNOWN)


def _has_known_addresses(type: Type | None) -> bool:
    """Those in different memory spaces cannot be compared, and later passes may pack `i4` and its like."""
    if (
        type is None
        or type.strides is None
        or type.space
        or (is_padded(type.element) and type.element != BOOLEAN)
    ):
        return False
    return 0 < (size_in_bytes(type.element) or 0) * math.prod(filter(None, type.shape or ())) < 1 << 63


def _inputs(value: Value, program: Program) -> Iterator[Value]:
    """The values from outside the nests that a parameter is worked out from."""
    op = value.owner
    if isinstance(op, Op) and (op.text or _is_nested(value, program)):
        yield from (found for operand in op.operands for found in _inputs(operand, program))
    else:
        yield value


def _is_nested(value: Value, program: Program) -> bool:
    """Whether it is defined inside an op of the region."""
    holder = home(value).parent
    return holder is not None and program.ops[0].start <= holder.start < program.ops[-1].end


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
    def __init__(self, session: Session, program: Program, dependences: Dependences) -> None:
        self._session, self._program, self._dependences = session, program, dependences
        self._written = {buffer for s in program.statements for buffer, slot in s.slots if slot.written}

    @cached_property
    def testable(self) -> frozenset[Origin]:
        """Memory whose address range can be worked out before the loops that use it start."""
        program = self._program
        if program.index_bits != 64:  # an address may not fit
            return frozenset()
        looped = {buffer.origin for s in program.statements if s.axes for buffer in s.buffers}
        return frozenset(
            origin
            for origin in {buffer.origin for buffer in program.shared} - program.exceeded
            if origin.provenance in _TESTABLE and _has_known_addresses(origin.type)
            if origin.value is None or not _is_nested(origin.value, program)
            if origin in looped or self._is_known_early(origin)
        )

    @cached_property
    def early(self) -> frozenset[Origin]:
        """The part of it that waits for no loop. A check that needs the rest leaves those loops alone."""
        return frozenset(filter(self._is_known_early, self.testable))

    def _is_known_early(self, origin: Origin) -> bool:
        return origin.value is None or self._is_early(origin.value)

    @cached_property
    def _late(self) -> set[Op]:
        """The ops that have to wait for a loop."""
        late = {statement.top for statement in self._program.statements if statement.axes}
        for op in self._program.ops:
            if not late.isdisjoint(self._dependences.awaited[op]):
                late.add(op)
        return late

    def _is_early(self, value: Value) -> bool:
        """Whether a check in front of the region's loops could name it."""
        return value.owner not in self._late and not _is_nested(value, self._program)

    @cached_property
    def _cuts(self) -> set[str]:
        """Parameters at which a loop starts. If one equalled an end, that loop would be empty."""
        headers = {axis.header for statement in self._program.statements for axis in statement.axes}
        starts = parameters_of(e for header in headers for e in (header.start, *header.lower))
        return starts | {atom for h in headers for e in h.upper for atom, factor in e.terms if factor < 0}

    @cached_property
    def equal(self) -> tuple[tuple[str, str], ...]:
        """Parameters that are probably equal, since they bound loops over the same dimension of a buffer."""
        alike: dict[Hashable, list[str]] = defaultdict(list)
        for statement in self._program.statements:
            for axis, header in enumerate(statement.shape.domain.headers):
                if (name := _bounding_parameter(header, self._program)) and name not in self._cuts:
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

    @cached_property
    def chosen(self) -> tuple[tuple[str, int], ...]:
        """For each condition that a check could work out, the value that the first select wants."""
        parameters, found = self._program.parameters, dict[str, int]()
        for name, value in self._program.choices:
            if (flag := parameters[name].value) and all(map(self._is_early, _inputs(flag, self._program))):
                found.setdefault(name, value)
        return tuple(found.items())

    def invariant_selects(self) -> bool:
        return bool(self.chosen)

    def host(self) -> bool:
        return not self._program.device

    def checks_allowed(self) -> bool:
        return self._session.options.runtime_checks


def assumptions(session: Session, program: Program, dependences: Dependences) -> list[Assumptions]:
    """What the rules allow to be assumed, the most first."""
    facts = _RegionFacts(session, program, dependences)
    offered = session.versions(facts)
    distinct, equal = rules_for("IfDistinct", offered), rules_for("IfEqual", offered)
    found = []
    if equal and facts.equal:
        found.append(Assumptions(facts.testable if distinct else frozenset(), facts.equal, distinct + equal))
    if distinct:
        found.append(Assumptions(facts.testable, (), distinct))
    if distinct and facts.early != facts.testable and len(facts.early) > 1:
        found += [assumed._replace(distinct=facts.early) for assumed in found]
    if (selects := rules_for("IfVarying", offered)) and facts.chosen:
        bases = found or [Assumptions()]
        found = [base._replace(chosen=facts.chosen, rules=base.rules + selects) for base in bases] + found[:1]
    return found
