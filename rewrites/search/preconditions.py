"""What a term of the `Stored` stage needs of its buffer, in words for a wish that came to nothing."""

from __future__ import annotations

from eggfuse.model.memory import Buffer
from eggfuse.model.program import Program
from eggfuse.search.buffers import place_of
from eggfuse.search.names import BufferFacts
from eggfuse.search.session import Session

_OF_TEMPORARIES = {
    "Recompute": "one statement in a loop that computes {} and stores nothing else",
    "ComputeAt": "nests that write and read {} in step with their outer loops",
    "Unflatten": "a nest that walks the last dimension of {} in one loop, and another that walks it in rows",
    "Rotate": "two copies that fill {} with a rotation of another buffer",
    "Piecewise": "several nests that each fill a box of {} before any reads it",
    "Edges": "a nest that fills a few rows of {}, beside one that fills most of them",
    "PerIteration": "one outermost loop around {}, each iteration of which reads only what it wrote there",
    "Share": "another temporary of the type of {} that is done with before its first use",
    "Private": "a loop around all that writes and reads {}, each iteration of which uses only a part of it",
    "Window": "a sequential loop around all that writes and reads {}, which slides along it",
    "Permute": "a load that finds what is stored in {}",
    "Pad": "a load that finds what is stored in {}",
}
_OF_ANY_BUFFER = {
    "Split": "an allocation {} that is overwritten as a whole, and so holds several values in turn",
    "Drop": "a store to {} that nothing reads",
    "Borders": "a nest of one statement whose last subscript on {} wraps around or is clamped",
    "Pack": "a nest that loads single elements of {}, does not write it, and is sure to return",
    "Panels": "a nest of one statement that loads single elements of {} and does not write it",
    "Prefetch": "vector code that comes to other elements of {} in each iteration",
    "Borrow": "a copy to {} that only the first step of a time loop reads, which is sure to run",
    "Recycle": "a time loop that passes on {}, of constant shape, and frees it in the next step",
    "Stage": "a loop with that index in which {} is read",
}


def why_no_temporary(program: Program, buffer: Buffer) -> str:
    """Empty if it is one."""
    if buffer in program.temporaries:
        return ""
    if not buffer.origin.allocation:
        why = "the function does not allocate it"
    elif buffer.origin not in program.confined:
        why = "code outside these loops may see it"
    else:
        why = "it is reached through overlapping views, or by ops other than loads and stores"
    return f"{buffer.name} is not a temporary, since {why}"


def why_no_allocation(program: Program) -> str:
    """For device code. Loops over a buffer in another memory space count as that."""
    spaced = (buffer.name for buffer in program.accessors if buffer.origin.type and buffer.origin.type.space)
    if name := next(spaced, None):
        return f"{name} is in a memory space, so these loops are taken for device code, which cannot allocate"
    return "device code cannot allocate"


def lacking(program: Program, buffer: Buffer, kind: str) -> str:
    """Why a term, whose constructor is `kind`, had nothing to work on."""
    if kind in _OF_TEMPORARIES and (why := why_no_temporary(program, buffer)):
        return why
    if program.device and kind in ("Pack", "Panels", "Stage", "Share"):
        return why_no_allocation(program)
    return f"`{kind}` needs {(_OF_TEMPORARIES | _OF_ANY_BUFFER)[kind].format(buffer.name)}"


def survey(session: Session, program: Program) -> None:
    """Put every buffer to the user's rules, so that a wish which no transformation takes up has a reason."""
    for buffer, accessors in program.accessors.items() if session.has_users("Stored") else ():
        for option in session.storages(BufferFacts(buffer)) if buffer.element and not buffer.cell else ():
            if option.wish.insists:
                why = lacking(program, buffer, option.term[0])
                session.refuse(option, place_of(buffer, accessors[0].op), why, void=True)
