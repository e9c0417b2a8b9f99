"""`Permute`, `Pad` and `Stage`: layouts that only the user's rules ask for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from eggfuse.frontend.ir import AccessForm
from eggfuse.model.memory import Buffer
from eggfuse.model.plan import Change, Variant
from eggfuse.model.program import Program
from eggfuse.model.statement import Statement
from eggfuse.search.buffers import Offers, place_of
from eggfuse.search.names import BufferFacts
from eggfuse.search.preconditions import why_no_allocation, why_no_temporary
from eggfuse.search.session import Session
from eggfuse.search.terms import Alternative, Term
from eggfuse.variants import staging
from eggfuse.variants.layout import laid_out

MOST_PADDING = 1 << 16


def _offered(offers: Offers, program: Program, *kinds: str) -> Iterator[tuple[Buffer, list[Alternative]]]:
    for buffer in program.accessors if any(map(offers.wanted, kinds)) else ():
        if buffer.element and not buffer.cell and (options := offers.all(BufferFacts(buffer), *kinds)):
            yield buffer, options


def _immovable(program: Program, buffer: Buffer, accessors: Sequence[Statement]) -> str:
    """Why these accesses cannot go to new memory."""
    accesses = [access for statement in accessors for access in statement.accesses_to(buffer)]
    if program.device:
        return why_no_allocation(program)
    for access in (access for access in accesses if not access.plain):
        form = access.op.form
        if not isinstance(form, AccessForm):
            return f"`{access.op.name}` takes all of {buffer.name}"
        if None in access.pattern.index:
            return f"a subscript on {buffer.name} is not affine"
        if access.op.attributes:
            return f"an op on {buffer.name} has attributes"
        if form.type == buffer.element:
            return f"an op on {buffer.name} runs under a condition, or in a loop, that cannot be followed"
    if any(access.type != buffer.element for access in accesses):
        return f"an op on {buffer.name} takes more than one element"
    return ""


def _dimensions(order: Term) -> list[int]:
    return [order[1], *_dimensions(order[2])] if order[0] == "Dim" else []


def _layout_obstacle(program: Program, buffer: Buffer, term: Term) -> str:
    origin, rank = buffer.origin, len(buffer.extents)
    named = _dimensions(term[2]) if term[0] == "Permute" else [term[2]]
    if why := why_no_temporary(program, buffer) or _immovable(program, buffer, program.accessors[buffer]):
        return why
    if origin in program.exceeded:
        return f"{buffer.name} is reached beyond its shape"
    if any(statement.parts[-1].added for statement in program.accessors[buffer]):
        return f"{buffer.name} is also staged"
    if origin.type and origin.type.space:
        return f"{buffer.name} would lose its memory space"
    if missing := [k for k in named if not 0 <= k < rank]:
        return f"{buffer.name} has no dimension {missing[0]}: it has {rank}, counted from 0"
    if len(set(named)) < len(named):
        return "it names a dimension twice"
    if term[0] == "Pad" and not 0 <= term[3] <= MOST_PADDING:
        return f"the padding is not between 0 and {MOST_PADDING}"
    return ""


def _lay_out(offers: Offers, variant: Variant) -> Variant:
    """A buffer takes one order, and one padding for each dimension."""
    program, changes = variant.program, []
    current = {statement: statement for statement in program.statements}
    for buffer, options in _offered(offers, program, "Permute", "Pad"):
        accessors = program.accessors[buffer]
        chosen: dict[int | None, Term] = {}  # by the dimension that it pads
        for option in options:
            term = option.term
            key = term[2] if term[0] == "Pad" else None
            clash = "another rule gives it another layout" if key in chosen else ""
            if why := _layout_obstacle(program, buffer, term) or clash:
                offers.session.refuse(option, place_of(buffer, accessors[0].op), why)
            else:
                chosen[key] = term
                changes.append(offers.taken(option, variant, buffer, accessors))
        if chosen:
            leading = _dimensions(chosen[None][2]) if None in chosen else []
            order = list(dict.fromkeys([*leading, *range(len(buffer.extents))]))
            padding = {k: term[3] for k, term in chosen.items() if k is not None}
            rewritten = laid_out(buffer, [current[s] for s in accessors], order, padding)
            current.update(zip(accessors, rewritten, strict=True))
    return variant.then(current.values(), changes) if changes else variant


def _loops(nest: Sequence[Statement], index: str) -> Iterator[tuple[int, list[Statement]]]:
    """The outermost loops with that index, each with its depth from 1 and its statements."""

    def depth(statement: Statement) -> int:
        return next((k for k, axis in enumerate(statement.axes, 1) if axis.name == index), 0)

    for axes, body in groupby(nest, lambda statement: statement.axes[: depth(statement)]):
        if axes:
            yield len(axes), list(body)


def _stage_obstacle(
    program: Program, nest: Sequence[Statement], body: Sequence[Statement], buffer: Buffer
) -> str:
    readers = [statement for statement in body if buffer in statement.buffers]
    written = {other for statement in nest for other, slot in statement.slots if slot.written} - {buffer}
    if any(access.write for statement in readers for access in statement.accesses_to(buffer)):
        return f"that loop writes {buffer.name}"
    if any(statement.may_not_return() for statement in nest):
        return "its nest holds an op that may not return"
    if overlapping := sorted(other.name for other in written if program.assumptions.overlap(other, buffer)):
        return f"its nest writes {overlapping[0]}, which may overlap {buffer.name}"
    if any(not statement.shape.domain.exact for statement in readers):
        return "a loop has a run-time step"
    if any(axis.header.extreme for statement in readers for axis in statement.axes):
        return "a loop has a bound that could overflow"
    if why := _immovable(program, buffer, readers):
        return why
    if any(access.memref not in s.uses() for s in readers for access in s.accesses_to(buffer)):
        return f"{buffer.name} is read through a memref that its nest makes"
    return ""


def _stage_in(
    offers: Offers, variant: Variant, nest: list[Statement], buffer: Buffer, option: Alternative
) -> Iterator[Change]:
    """Rewrites `nest`."""
    session = offers.session
    for depth, body in list(_loops(nest, option.term[2])):
        loads = [(s, access) for s in body for access in dict.fromkeys(s.accesses_to(buffer))]
        if all(access.write or s.parts[-1].added for s, access in loads):
            continue
        racy = [k for k, axis in enumerate(body[0].axes[:depth], 1) if axis.header.racy]
        private = max(racy, default=int(session.target.threads > 1))
        why = _stage_obstacle(variant.program, nest, body, buffer)
        if why or not (found := staging.staged(buffer, loads, depth, private)):
            why = why or f"no bound was found on how much of {buffer.name} one iteration reads"
            session.refuse(option, place_of(buffer, loads[0][0].op), why)
            continue
        start = nest.index(body[0])
        nest[start : start + len(body)] = [*found.copies, *(found.readers.get(s, s) for s in body)]
        yield offers.taken(option, variant, buffer, found.readers)


def _stage(offers: Offers, variant: Variant) -> Variant:
    program, changes = variant.program, list[Change]()
    nests = {top: list(nest) for top, nest in groupby(program.statements, lambda statement: statement.top)}
    for buffer, options in _offered(offers, program, "Stage"):
        for top in dict.fromkeys(statement.top for statement in program.accessors[buffer]):
            for option in options:
                changes += _stage_in(offers, variant, nests[top], buffer, option)
    return variant.then([s for nest in nests.values() for s in nest], changes) if changes else variant


def layouts(session: Session, variant: Variant) -> list[Variant]:
    """With those that are wished for, and with those that are only offered as well."""
    wished, offered = (
        _lay_out(offers, _stage(offers, variant)) for offers in (Offers(session, True), Offers(session))
    )
    return [wished] if len(wished.changes) == len(offered.changes) else [wished, offered]
