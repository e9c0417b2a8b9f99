"""What `Body`, `Filter` and `Bound` terms mean: a time for each statement, or a choice of instances."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TypeAlias

from eggfuse.cost import sizes
from eggfuse.model.affine import Affine, constant, counters_of, variable
from eggfuse.model.band import Band
from eggfuse.model.memory import SHAPES_KEPT
from eggfuse.model.schedule import Loop, Node, Paths, loops_in
from eggfuse.model.statement import Domain, Statement
from eggfuse.search.terms import Term

LARGEST_FACTOR = 1 << 30
LONGEST_TIME = 400  # characters; each nested remainder doubles them

Bands: TypeAlias = Mapping[Statement, Band]
Values: TypeAlias = Callable[[str], str | None]  # the parameter that stands for a value such as `%n`
# The instances of a statement that a filter lets through: those with each constraint `>= 0`, or None.
Selection: TypeAlias = tuple[Affine, ...] | None
_Operation: TypeAlias = Callable[[Affine, int], Affine]


class Meaningless(Exception):
    """A term says nothing about these loops. The message completes "it ..."."""


def is_narrow(node: Node) -> bool:
    """Whether it is an innermost loop that LLVM would unroll, to vectorize the next one with gathers."""
    if isinstance(node, Statement) or any(not inner.unrolled for inner, _ in loops_in(node.body)):
        return False
    return not node.unrolled and all(sizes.is_narrow(s.shape, band) for s, band in node.bands.items())


def in_order(loops: Sequence[Bands]) -> set[Statement]:
    """The statements of the innermost loops with a reduction that no flag frees. Outer loops come first."""
    found: set[Statement] = set()
    deeper: set[Statement] = set()
    for bands in reversed(loops):
        ordered = (sizes.is_ordered(s.shape, band.axis, True) for s, band in bands.items())
        if deeper.isdisjoint(bands) and any(ordered):
            found.update(bands)
        deeper.update(bands)
    return found


@lru_cache(SHAPES_KEPT)
def _band(time: Affine, within: Domain | None) -> Band | None:
    """None if the time is the same for all instances, or for all those `within` a domain."""
    time = time.simplified(within.box) if within else time
    if not counters_of([time]):
        return None
    factors = (time.constant, *(factor for _, factor in time.terms))
    if max(map(abs, factors)) >= LARGEST_FACTOR:
        raise Meaningless("makes a loop whose index is too large")
    return Band(time)


@lru_cache(SHAPES_KEPT)
def _changed(time: Affine, operation: _Operation, number: int) -> Affine:
    changed = operation(time, number)
    if any(len(atom) > LONGEST_TIME for atom, _ in changed.terms):
        raise Meaningless("divides an index too often")
    return changed


class Bodies:
    """The meaning of terms among some statements. `outer` has the loops around them."""

    def __init__(self, leaves: Mapping[Term, Bands], outer: Paths, values: Values = lambda _: None) -> None:
        self._leaves, self._outer, self._values = leaves, outer, values

    @cached_property
    def _in_order(self) -> set[Statement]:
        return in_order(list(self._leaves.values()))

    def bands(self, term: Term, *, even_once: bool = False) -> Bands:
        """Without the statements that would run in a single iteration, and so need no loop."""
        if term in self._leaves:
            return self._leaves[term]
        times = self._times(term).items()
        return {s: band for s, time in times if (band := _band(time, None if even_once else s.shape.domain))}

    def _times(self, term: Term) -> Mapping[Statement, Affine]:
        match term:
            case ("Leaf", *_) if term in self._leaves:
                return {statement: band.time for statement, band in self._leaves[term].items()}
            case ("Shift", inner, int(delay)):
                return self._mapped(inner, operator.add, delay)
            case ("Scale", inner, int(factor)):
                return self._mapped(inner, operator.mul, factor)
            case ("Div", inner, int(divisor)) if 0 < divisor < LARGEST_FACTOR:
                return self._mapped(inner, operator.floordiv, divisor)
            case ("Mod", inner, int(divisor)) if 0 < divisor < LARGEST_FACTOR:
                return self._mapped(inner, operator.mod, divisor)
            case ("FromZero", inner):
                times = self._times(inner)
                start = min((time.interval(s.shape.domain.box)[0] for s, time in times.items()), default=0)
                return {s: time - int(start) for s, time in times.items()} if math.isfinite(start) else times
            case ("Sum", left, right):
                first, second = self._times(left), self._times(right)
                return {s: time + second[s] for s, time in first.items() if s in second}
            case ("Join", left, right):
                first, second = self._times(left), self._times(right)
                if first.keys().isdisjoint(second):
                    return {**first, **second}
                raise Meaningless("joins a statement with itself")
            case ("Index", inner, str(name)):
                named = ((s, k) for s in self._times(inner) for k, a in enumerate(s.axes) if a.name == name)
                if found := {statement: variable(f"i{k}") for statement, k in named}:
                    return found
                raise Meaningless(f"names the index {name}, which this nest does not have")
            case ("Among", chosen, inner):
                return {s: time for s, time in self._times(inner).items() if self.selects(chosen, [s])}
        raise Meaningless(f"gives `{term[0]}` an argument that is out of range")

    def _mapped(self, term: Term, operation: _Operation, number: int) -> Mapping[Statement, Affine]:
        return {statement: _changed(time, operation, number) for statement, time in self._times(term).items()}

    def selects(self, term: Term, statements: Iterable[Statement], loop: Loop | None = None) -> bool:
        """Whether a filter that is about whole statements lets one of these through."""
        found = [self.selection(term, statement, loop) for statement in statements]
        if any(found):
            raise Meaningless("cuts a range where only whole statements can be chosen")
        return () in found

    def selection(self, term: Term, statement: Statement, loop: Loop | None = None) -> Selection:
        """`loop` is the one that a `SinkInto` is about to enter."""
        match term:
            case ("Below", body, bound):
                band = self.bands(body).get(statement)
                return (self._bound(bound) - 1 - band.time,) if band else None
            case ("Not", inner):
                found = self.selection(inner, statement, loop)
                if found and len(found) > 1:
                    raise Meaningless("selects iterations that are not one range")
                return () if found is None else (-found[0] - 1,) if found else None
            case ("Both", left, right):
                first, second = (self.selection(side, statement, loop) for side in (left, right))
                return None if first is None or second is None else first + second
        return () if self._holds(term, statement, loop) else None

    def _holds(self, term: Term, statement: Statement, loop: Loop | None) -> bool:
        match term:
            case ("WithOp", op):
                return any(work.op == op for work in statement.shape.work)
            case ("Reading" | "Writing" as how, name):
                accesses = (access for access in statement.accesses if access.write == (how == "Writing"))
                return any(name in (a.buffer.name, a.memref and a.memref.name) for a in accesses)
            case ("Within", body):
                return statement in self.bands(body)
            case ("Reducing",):
                return sizes.reduces(statement.shape, self._outer.get(statement, ()))
            case ("InOrder",):
                return statement in self._in_order
            case ("Transposing",):
                return sizes.transposes(statement.shape)
            case ("Narrow",):
                return loop is not None and is_narrow(loop)
        return term == ("All",)

    def _bound(self, term: Term) -> Affine:
        match term:
            case ("At", int(number)) if abs(number) < LARGEST_FACTOR:
                return constant(number)
            case ("Plus", inner, int(number)) if abs(number) < LARGEST_FACTOR:
                return self._bound(inner) + number
            case ("Value", str(name)):
                if parameter := self._values(name):
                    return variable(parameter)
                raise Meaningless(f"names {name}, which is no index that is known in front of this nest")
            case ("Start" | "End" as which, body):
                ends = {_end(s, band, last=which == "End") for s, band in self.bands(body).items()}
                if len(ends) == 1 and (end := ends.pop()):
                    return end + 1 if which == "End" else end
                raise Meaningless(f"asks for the `{which}` of a loop that has several")
        raise Meaningless(f"gives `{term[0]}` an argument that is out of range")


def _end(statement: Statement, band: Band, *, last: bool) -> Affine | None:
    """Its first or last time, if it has just one bound on that side."""
    header = statement.axes[band.axis].header
    bounds = header.upper if last == (band.scale > 0) else header.lower
    if len(bounds) > 1 or len(band.axes) > 1 or band.radix:
        return None
    return band.time.substitute({f"i{band.axis}": bounds[0]})
