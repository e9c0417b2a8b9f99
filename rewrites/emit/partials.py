"""Each iteration of a parallel loop adds up totals of its own, which are combined in order afterwards.

                              parallel c: partial[c] = 0; for i in chunk(c): partial[c] += x[i]
for i: s += x[i]      ->      for c: s += partial[c]
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence

from eggfuse.emit.code import Array, Dimension, For, Instruction, Place, Read, Temp, Unprintable, Write
from eggfuse.emit.made import made, result_of
from eggfuse.emit.vectors.totals import combined, identity
from eggfuse.model.affine import Affine, constant, variable
from eggfuse.model.bounds import Range
from eggfuse.model.memory import new_cells, size_in_bytes
from eggfuse.model.totals import Totals

APART = 128  # bytes from the first total of one iteration to that of the next, so they share no cache line

Values = Mapping[str, Affine]  # of a statement's counters


class Partials:
    """The copies of some totals for an outermost loop. New loops are of the serial `kind`."""

    def __init__(self, totals: Totals, iterations: Range, kind: str) -> None:
        type, trips = totals.store.type, iterations.trips()
        if type is None or trips is None or iterations.lower[0].terms:
            raise Unprintable("a loop whose length is not known would need totals for each iteration")
        self._totals, self._iterations, self._kind, self._type = totals, iterations, kind, type
        self._gap = math.ceil(APART / (totals.size * (size_in_bytes(type) or 1)))
        extents = tuple(map(constant, (trips * self._gap, *map(len, totals.counters.values()))))
        self.array = Array(new_cells("%partial", type, extents), extents)
        self._values = {name: variable(f"t{k}") for k, name in enumerate(totals.counters, 1)}

    def place(self, values: Values) -> Place:
        """That the current iteration has for the total of this instance."""
        copy = (variable("t0") - self._iterations.lower[0]) * self._gap
        index = (copy, *(values[name] - span.start for name, span in self._totals.counters.items()))
        return Place(self.array, index, self._type, self.array, index)

    def _for_each(self, body: list[Instruction]) -> list[Instruction]:
        for name, span in reversed(list(self._totals.counters.items())):
            whole = Range((constant(span[0]),), (constant(span[-1]),))
            body = [For(self._kind, [Dimension(str(self._values[name]), "%element", whole)], body)]
        return body

    def start(self) -> Sequence[Instruction]:
        """At the top of each iteration."""
        literal = identity(self._totals.combiner, self._type)
        typed = literal if literal in ("true", "false") else f"{literal} : {self._type.text}"
        start = made(f"%identity = arith.constant {typed}")
        return [start, *self._for_each([Write(result_of(start), self.place(self._values))])]

    def finish(self, place_of_total: Callable[[Values], Place]) -> For:
        """After the loop."""
        op, old, own = self._totals.combiner, Temp("%total"), Temp("%partial")
        total = place_of_total(self._values)._replace(operands=None)
        new = combined(op, old, own, self._type)
        step = self._for_each(
            [Read(old, total), Read(own, self.place(self._values)), new, Write(result_of(new), total)]
        )
        return For(self._kind, [Dimension("t0", "%chunk", self._iterations)], step)
