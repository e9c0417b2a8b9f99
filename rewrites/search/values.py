"""From the buffers of the input back to the values in them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from eggfuse.analysis.dependences import Overlaps
from eggfuse.model.memory import Buffer
from eggfuse.model.plan import Change, Variant
from eggfuse.model.program import Program
from eggfuse.model.statement import Statement
from eggfuse.search.buffers import Offers
from eggfuse.search.names import BufferFacts
from eggfuse.search.terms import Alternative
from eggfuse.variants import cutting, edges, pruning, rotation, splitting, unflattening


@dataclass
class _SplitFacts(BufferFacts):
    ranges: int

    def live_ranges(self) -> int:
        return self.ranges


class _DeadFacts(BufferFacts):
    def unread(self) -> bool:
        return True


class _BorderFacts(BufferFacts):
    def wraps(self) -> bool:
        return True


class _EdgeFacts(BufferFacts):
    def thin_edges(self) -> bool:
        return True


class _RollFacts(BufferFacts):
    def rolled(self) -> bool:
        return True


@dataclass
class _PieceFacts(BufferFacts):
    writers: int

    def pieces(self) -> int:
        return self.writers


@dataclass
class _RowFacts(BufferFacts):
    row: int

    def row_length(self) -> int:
        return self.row


def split(offers: Offers, variant: Variant) -> Variant:
    """The last live range keeps the buffer, since it is the one that others may see."""
    program, changes = variant.program, []
    overlaps = Overlaps(program)
    versions: dict[Statement, dict[Buffer, Buffer]] = defaultdict(dict)
    for buffer, accessors in program.accessors.items():
        # Most temporaries have one writer and one reader, and are not worth a liveness analysis.
        if len(accessors) <= 2 or not splitting.is_splittable(program, overlaps, buffer):
            continue
        ranges = splitting.live_ranges(buffer, accessors, lives_on=buffer not in program.temporaries)
        option = offers.best("Split", _SplitFacts(buffer, len(ranges)), accessors[0].op)
        for statements in ranges[:-1] if option else ():
            version = replace(buffer, first=buffer)
            changes += [offers.taken(option, variant, buffer, statements)] if option else []
            for statement in statements:
                versions[statement][buffer] = version
    if not changes:
        return variant
    moved = [splitting.in_live_ranges(s, versions[s]) if s in versions else s for s in program.statements]
    return variant.then(moved, changes)


def drop(offers: Offers, variant: Variant) -> Variant:
    program = variant.program

    @cache
    def option(buffer: Buffer) -> Alternative | None:
        return offers.best("Drop", _DeadFacts(buffer), program.accessors[buffer][0].op)

    if not offers.wanted("Drop"):
        return variant
    statements, dead = pruning.pruned(program, lambda _: True)
    if not all(map(option, dead)):
        going = set(filter(option, dead))
        statements, dead = pruning.pruned(program, going.__contains__)
    changes = [offers.taken(found, variant, b, stores) for b, stores in dead.items() if (found := option(b))]
    return variant.then(statements, changes) if changes else variant


def rotate(offers: Offers, variant: Variant) -> Variant:
    program, changes = variant.program, []
    statements = {statement: statement for statement in program.statements}
    for buffer, first, second, joined in rotation.rolls(program, Overlaps(program)):
        if option := offers.best("Rotate", _RollFacts(buffer), first.op):
            changes.append(offers.taken(option, variant, buffer, [first, second]))
            statements[second] = joined
            del statements[first]
    return variant.then(statements.values(), changes) if changes else variant


def _loners(program: Program) -> set[Statement]:
    return set(filter(program.is_alone, program.statements))


def unflatten(offers: Offers, variant: Variant) -> Variant:
    program, changes = variant.program, []
    loners, current = _loners(program), {statement: statement for statement in program.statements}
    for buffer, accessors in program.accessors.items():
        if buffer.cell or buffer not in program.temporaries or not loners.issuperset(accessors):
            continue
        latest = [current[statement] for statement in accessors]
        row = unflattening.row_length(buffer, latest)
        if not (row and (rewritten := unflattening.unflattened(buffer, latest, row))):
            continue
        if option := offers.best("Unflatten", _RowFacts(buffer, row), accessors[0].op):
            changes.append(offers.taken(option, variant, buffer, accessors))
            current.update(zip(accessors, rewritten, strict=True))
    return variant.then(current.values(), changes) if changes else variant


def cut_borders(offers: Offers, variant: Variant) -> Variant:
    """It comes last, once it is known which loops end up with subscripts that wrap around."""
    program, changes = variant.program, []
    wrapping = {s: buffers for s in program.statements if (buffers := cutting.wrapped(s))}
    if not wrapping:
        return variant
    overlaps, loners = Overlaps(program), _loners(program)
    pieces: dict[Statement, list[Statement]] = {}
    for statement, (buffer, *_) in wrapping.items():
        cuts = cutting.at_wraps(statement) if statement in loners else {}
        found = cutting.cut(statement, {k: cuts[k] for k in cuts if cutting.may_cut(statement, k, overlaps)})
        if len(found) > 1 and (option := offers.best("Borders", _BorderFacts(buffer), statement.op)):
            changes.append(offers.taken(option, variant, buffer, [statement]))
            pieces[statement] = found
    statements = [piece for statement in program.statements for piece in pieces.get(statement, [statement])]
    return variant.then(statements, changes) if changes else variant


def _piecewise(program: Program) -> Iterator[tuple[Buffer, list[Statement], list[Statement]]]:
    """Temporaries that several nests fill before any reads them, with those nests and the readers."""
    for buffer, accessors in program.accessors.items():
        if len(accessors) > 2 and buffer in program.temporaries:
            kinds = [{access.write for access in s.accesses_to(buffer)} for s in accessors]
            count = kinds.count({True})
            if 1 < count < len(kinds) and all(kind == {False} for kind in kinds[count:]):
                yield buffer, list(accessors[:count]), list(accessors[count:])


def align_edges(offers: Offers, variant: Variant) -> Variant:
    program, changes = variant.program, []
    loners, moved = _loners(program), dict[Statement, Statement]()
    for buffer, writers, _ in _piecewise(program):
        found = edges.aligned(buffer, [s for s in writers if s in loners and s not in moved])
        if found and (option := offers.best("Edges", _EdgeFacts(buffer), writers[0].op)):
            changes.append(offers.taken(option, variant, buffer, found))
            moved |= found
    return variant.then([moved.get(s, s) for s in program.statements], changes) if changes else variant


def cut(offers: Offers, variant: Variant) -> Variant:
    """So that each load finds the values of one nest only, and can work them out itself."""
    program, candidates = variant.program, list(_piecewise(variant.program))
    if not candidates:
        return variant
    overlaps, loners = Overlaps(program), _loners(program)
    starts: dict[Statement, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
    changes: list[Change] = []
    for buffer, writers, readers in candidates:
        found = {r: cuts for r in readers if (cuts := cutting.at_pieces(r, buffer, writers)) is not None}
        legal = all(r in loners and cutting.may_cut(r, k, overlaps) for r in found for k in found[r])
        if len(found) < len(readers) or not legal or not any(found.values()):
            continue
        if option := offers.best("Piecewise", _PieceFacts(buffer, len(writers)), writers[0].op):
            changes.append(offers.taken(option, variant, buffer, readers))
            for reader, cuts in found.items():
                for axis, own in cuts.items():
                    starts[reader][axis].update(own)
    pieces = [piece for s in program.statements for piece in cutting.cut(s, starts.get(s, {}))]
    return variant.then(pieces, changes) if len(pieces) > len(program.statements) else variant
