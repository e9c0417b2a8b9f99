"""The code of each part of a variant is that of a statement of the input, at the instance that its key names.

It may leave out steps whose results it does not use, take a value from an earlier part in place of a load,
and load from or store to storage of our own.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from eggfuse.analysis.sets import entails, names
from eggfuse.check.images import agree
from eggfuse.check.sources import Image, are_covered
from eggfuse.frontend.ir import AccessForm
from eggfuse.model.affine import Affine, positions_of
from eggfuse.model.memory import SHAPES_KEPT, Access, Index, pattern
from eggfuse.model.statement import Combine, Domain, Move, Part, Reuse, Run, Statement, Step
from eggfuse.model.steps import accesses_of, as_copy, operands_of, results_of, whole_memref

Instance = tuple[Affine, ...]


@lru_cache(SHAPES_KEPT)
def _at(expressions: Index, instance: Instance) -> Index:
    counters = dict(zip(names("i", len(instance)), instance, strict=True))
    return tuple([e and e.substitute(counters) for e in expressions])


def _equal(constraints: tuple[Affine, ...], new: Index, old: Index, instance: Instance) -> bool:
    wanted = _at(old, instance)
    if new == wanted:
        return True
    known = [e is None for e in new] == [e is None for e in wanted]
    return known and agree(constraints, tuple(filter(None, new)), tuple(filter(None, wanted)))


def _stays_inside(constraints: Sequence[Affine], access: Access, given: Sequence[Affine] = ()) -> bool:
    known = (*constraints, *access.pattern.where, *given)
    claims = _in_bounds(access.pattern.index, access.buffer.extents)
    return None not in access.pattern.index + access.buffer.extents and all(entails(known, c) for c in claims)


def _in_bounds(index: Index, extents: Index) -> list[Affine]:
    return [c for e, size in zip(index, extents, strict=True) if e and size for c in (e, size - 1 - e)]


def _same_access(constraints: tuple[Affine, ...], new: Access, old: Access, instance: Instance) -> bool:
    ours, theirs = new.pattern, old.pattern
    if (new.type, ours.write, ours.certain) != (old.type, theirs.write, theirs.certain):
        return False
    if not _equal(constraints, ours.where, theirs.where, instance):
        return False
    if new.buffer.cell and new.buffer is not old.buffer:
        given = _in_bounds(_at(theirs.index, instance), old.buffer.extents)
        # A vector is printed by where it starts, so its lanes have to keep their dimensions.
        lanes = [[positions_of([e]) for e in a.index if positions_of([e])] for a in (ours, theirs)]
        alike = old.plain and new.buffer.element == old.buffer.element and lanes[0] == lanes[1]
        return alike and _stays_inside(constraints, new, given)
    if new.buffer is not old.buffer and not (old.plain and new.buffer.first is old.buffer):
        return False
    if (new.memref, new.op) == (old.memref, old.op):
        spelled = _equal(constraints, new.subscripts, old.subscripts, instance)
    else:
        whole = new.memref is whole_memref(old.buffer) and not isinstance(new.op.form, AccessForm)
        spelled = whole and new.memref is not None and new.subscripts == ours.index
    return spelled and _equal(constraints, ours.index, theirs.index, instance)


def _stands_for(new: Step, old: Step) -> bool:
    if isinstance(new, Run):
        return isinstance(old, Run) and (new.ops, new.inputs, new.pure) == (old.ops, old.inputs, old.pure)
    if isinstance(new, Reuse):
        return isinstance(old, Move) and new.value is old.value and not old.access.write
    if isinstance(new, Combine):
        return isinstance(old, Combine) and new._replace(access=old.access) == old
    if not isinstance(old, Move) or (new.value, new.access.op) != (old.value, old.access.op):
        return False
    return new.access.write == old.access.write


def _positions(part: Part, original: Part) -> list[int] | None:
    if part.also:  # each copy has a value of its own, so they are told by their place
        loaded = part.steps[0] if part.steps else None
        if not (as_copy(original) and isinstance(loaded, Move | Reuse)):
            return None
        if isinstance(loaded, Move) and loaded.access.write:
            return None
        stores = [isinstance(s, Move) and s.access.write and s.value is loaded.value for s in part.steps[1:]]
        return list(range(len(part.steps))) if stores in ([], [True]) else None
    remaining = iter(enumerate(original.steps))
    found = [next((k for k, old in remaining if _stands_for(new, old)), -1) for new in part.steps]
    if -1 in found:
        return None
    missing = [step for k, step in enumerate(original.steps) if k not in found]
    undefined = {value for step in missing for value in results_of(step)}
    used = {part.result, *(value for step in part.steps for value in operands_of(step))}
    return found if undefined.isdisjoint(used) else None


def align(domain: Domain, part: Part, original: Statement, image: Image) -> list[int] | None:
    """For each of its steps, the position of the original's. None if it is other code."""
    (own,), instance = original.parts, image.counters
    if len(instance) != len(original.axes) or (found := _positions(part, own)) is None:
        return None
    constraints = domain.constraints
    if part.also:
        constraints += image.conditions()
    else:
        values = [tuple([value for value, _ in p.indices]) for p in (part, own)]
        indices = [tuple([index for _, index in p.indices]) for p in (part, own)]
        if values[0] != values[1] or not _equal(constraints, indices[0], indices[1], instance):
            return None
        if not own.uses <= part.uses or (part.traps, part.affine_only) != (own.traps, own.affine_only):
            return None
    for step, position in zip(part.steps, found, strict=True):
        new, old = accesses_of(step), accesses_of(own.steps[position])
        if not isinstance(step, Reuse) and len(new) != len(old):
            return None
        if not all(_same_access(constraints, a, b, instance) for a, b in zip(new, old, strict=False)):
            return None
    return found


def is_harmless_copy(copy: Statement, original: Statement) -> bool:
    """Whether it fills storage of our own, with nothing that `original` does not load in the same way."""
    if len(copy.parts) > 1 or not as_copy(copy.parts[0]):
        return False
    (read, write), domain = copy.accesses, copy.shape.domain
    if not (write.buffer.cell and read.type == write.type == write.buffer.element):
        return False
    spelled = [
        (original.shape.domain, pattern(a.subscripts + a.pattern.index, a.pattern.where, False, True))
        for a in original.accesses
        if (a.buffer, a.memref, a.type) == (read.buffer.first or read.buffer, read.memref, read.type)
    ]
    ours = pattern(read.subscripts + read.pattern.index, (), False, True)
    if not spelled or isinstance(read.op.form, AccessForm) or not original.shape.domain.exact:
        return False
    return _stays_inside(domain.constraints, write) and are_covered(domain, ours, tuple(spelled))
