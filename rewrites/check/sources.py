"""Where the values that a read finds were stored, instance by instance.

A *point* of an access is an instance, followed by a position within the access if it has several elements.
Everything here is described by shapes alone, so statements that repeat share their answers.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import islpy as isl

from eggfuse.analysis.effort import question
from eggfuse.analysis.sets import names, relation, touched, union
from eggfuse.model.affine import ZERO, Affine, variable
from eggfuse.model.memory import SHAPES_KEPT, Pattern
from eggfuse.model.statement import Domain


class Touch(NamedTuple):
    """An access of a statement, and when each instance makes it. Times compare lexicographically."""

    domain: Domain
    pattern: Pattern
    time: tuple[Affine, ...]


class Image(NamedTuple):
    """From the instances of a statement to those of the input's, where the latter exist."""

    domain: Domain  # of the input's statement
    instance: tuple[Affine, ...]  # if it has more coordinates than that has loops, the rest must be zero

    @property
    def counters(self) -> tuple[Affine, ...]:
        return self.instance[: len(self.domain.headers)]

    def conditions(self) -> tuple[Affine, ...]:
        """Each is `>= 0` where the instance exists."""
        values = {f"i{k}": counter for k, counter in enumerate(self.counters)}
        zeros = [e * sign for e in self.instance[len(values) :] for sign in (1, -1)]
        return (*(constraint.substitute(values) for constraint in self.domain.constraints), *zeros)


class Stored(NamedTuple):
    """The value that a store of the input, which `label` names, has at some instance."""

    label: int
    image: Image


class Reading(NamedTuple):
    read: Touch
    writes: tuple[Touch, ...]  # all that it can see
    values: tuple[tuple[Stored, ...] | Reading, ...]  # of each write; an added copy stores what it reads
    unwritten: int | None  # names what the buffer held before those writes, unless that is undefined


@lru_cache(SHAPES_KEPT)
def _positions(accessed: Pattern) -> tuple[str, ...]:
    anywhere = [f"x{k}" for k, subscript in enumerate(accessed.index) if subscript is None]
    return (*sorted(name for name in accessed.variables if name[0] == "e"), *anywhere)


def _from_points(touch: Touch, outputs: Sequence[Affine], constraints: Sequence[Affine] = ()) -> isl.Map:
    inputs = [*names("i", len(touch.domain.headers)), *_positions(touch.pattern)]
    return relation(inputs, outputs, [*touch.domain.constraints, *touch.pattern.where, *constraints])


@lru_cache(SHAPES_KEPT)
def _elements(touch: Touch) -> isl.Map:
    return _from_points(touch, [e or variable(f"x{k}") for k, e in enumerate(touch.pattern.index)])


@lru_cache(SHAPES_KEPT)
def _in_input(touch: Touch, image: Image) -> isl.Map:
    """From its points to those of the input's access."""
    return _from_points(
        touch, [*image.counters, *map(variable, _positions(touch.pattern))], image.conditions()
    )


@question
def are_covered(domain: Domain, accessed: Pattern, writes: tuple[tuple[Domain, Pattern], ...]) -> bool:
    written = reduce(isl.Set.union, [touched(*write).range() for write in writes])
    return touched(domain, accessed).range().is_subset(written)


@lru_cache(SHAPES_KEPT)
def _last_writes(read: Touch, writes: tuple[Touch, ...]) -> tuple[list[isl.Map], isl.Map]:
    """From the points of `read` to those of each write, and to the elements that none has written."""
    elements = _elements(read)
    if not writes:
        return [], elements
    length = max(len(touch.time) for touch in (read, *writes))
    now, *times = (_from_points(t, t.time + (ZERO,) * (length - len(t.time))) for t in (read, *writes))
    earlier = [
        elements.apply_range(_elements(write).reverse()).intersect(now.lex_gt_map(time))
        for write, time in zip(writes, times, strict=True)
    ]
    latest = union(map(isl.Map.apply_range, earlier, times)).lexmax()
    last = [
        pairs.intersect(latest.apply_range(time.reverse()))
        for pairs, time in zip(earlier, times, strict=True)
    ]
    return last, elements.subtract_domain(latest.domain())


def _values(reading: Reading) -> Iterator[tuple[int, isl.Map]]:
    """From its points to those of the input's stores whose values they find."""
    last, unwritten = _last_writes(reading.read, reading.writes)
    if reading.unwritten is not None:
        yield reading.unwritten, unwritten
    for write, value, pairs in zip(reading.writes, reading.values, last, strict=True):
        if isinstance(value, Reading):
            yield from ((label, pairs.apply_range(copied)) for label, copied in _values(value))
        else:
            yield from ((label, pairs.apply_range(_in_input(write, image))) for label, image in value)


@question
def finds_the_same(new: Reading, image: Image, old: Reading) -> bool:
    """Whether each point of `new` finds the value that its image finds in `old`."""
    if _positions(new.read.pattern) != _positions(old.read.pattern):
        return False
    found, mapping = list(_values(new)), _in_input(new.read, image)
    for label, values in _values(old):
        missing = mapping.apply_range(values)
        if not reduce(isl.Map.subtract, [own for name, own in found if name == label], missing).is_empty():
            return False
    return True
