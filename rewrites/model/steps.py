"""What each step of a statement uses, defines and touches."""

from __future__ import annotations

from collections.abc import Sequence

from eggfuse.frontend.ir import AccessForm, Value
from eggfuse.model.memory import Access, Buffer
from eggfuse.model.statement import Combine, Move, Part, Reuse, Run, Step


def accesses_of(step: Step) -> Sequence[Access]:
    if isinstance(step, Run):
        return step.accesses
    return () if isinstance(step, Reuse) else (step.access,)


def operands_of(step: Step) -> Sequence[Value]:
    if isinstance(step, Run):
        return step.inputs
    if isinstance(step, Reuse):
        return ()
    access = step.access
    address = access.op.operands if access.memref and isinstance(access.op.form, AccessForm) else ()
    stored = [step.value] if access.write else []
    if isinstance(step, Combine):  # its region may use more
        stored += [value for op in step.terminator.walk() for value in op.operands]
    return [*filter(None, [access.memref]), *address, *stored]


def results_of(step: Step) -> Sequence[Value]:
    if isinstance(step, Run):
        return [value for op in step.ops for value in op.results]
    return (step.value,) if isinstance(step, Reuse) or not step.access.write else ()


def is_store(step: Step) -> bool:
    return isinstance(step, Move) and step.access.write


def as_copy(part: Part) -> tuple[Access, Access] | None:
    """Its load and its store, if all that it does is to store what it loads."""
    match part.steps:
        case (Move(value, read), Move(stored, write)) if value is stored and write.write and not read.write:
            return read, write
    return None


def whole_memref(buffer: Buffer) -> Value | None:
    """A value that names all of the buffer, in its own coordinates."""
    return buffer.origin.value if not buffer.cell and buffer.origin.name == buffer.name else None
