"""Each read of a variant finds the value that it finds in the input."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from itertools import product

from eggfuse.check.certificate import Certificate, itself
from eggfuse.check.history import History, Site
from eggfuse.check.sources import Image, Reading, Stored, Touch, finds_the_same
from eggfuse.model.affine import ONE, ZERO, numbered
from eggfuse.model.memory import Access, Buffer, anywhere, pattern
from eggfuse.model.statement import Move, Reuse, Statement, domain
from eggfuse.model.steps import accesses_of, is_store, results_of

_ONCE = domain(())
_Labels = dict[Hashable, int]  # stores of the input, numbered in the order in which a question meets them


class Reads:
    def __init__(self, certificate: Certificate, changed: Collection[Buffer]) -> None:
        """`changed` are the buffers that are written otherwise than in the input."""
        self._known, self._changed = certificate, changed

    def check(self, statement: Statement) -> None:
        """A write that may leave the old value in place counts as a read too."""
        nest, own = self._known.places[statement.top], len(statement.parts) - 1
        for p, part in enumerate(statement.parts):
            for original, (k, step) in product(self._known.originals[statement][p], enumerate(part.steps)):
                before = self._known.places[original.statement.top]
                for n, access in enumerate(accesses_of(original.step(k))):
                    if access.write and access.plain and statement.shape.domain.exact:
                        continue
                    read = None if isinstance(step, Reuse) else accesses_of(step)[n]
                    buffer = access.buffer
                    if read and read.buffer is buffer and buffer not in self._changed:
                        if p == own and before == nest:
                            continue
                        if self._is_disturbed(buffer, before, nest):
                            self._known.fail(
                                f"reads {buffer.name} after memory that overlaps it changed", statement
                            )
                        if not self._known.old.writes(buffer, before, nest):
                            continue
                    old = Site(before, original.statement, 0, original.steps[k], n, access)
                    if not self._finds_the_same(
                        old, original.image, Site(nest, statement, p, k, n, read or access)
                    ):
                        self._known.fail(f"gives a read of {buffer.name} another value", statement, buffer)

    def _is_disturbed(self, buffer: Buffer, first: int, last: int) -> bool:
        return any(self._known.old.writes(other, first, last) for other in self._known.overlaps.of(buffer))

    def _finds_the_same(self, old: Site, image: Image, new: Site) -> bool:
        step, buffer = new.statement.parts[new.part].steps[new.step], old.access.buffer
        # A buffer that is written as before holds the same, whatever that is, when the read's nest starts.
        horizon = -1 if buffer in self._changed or isinstance(step, Reuse) else old.nest
        labels: _Labels = {}
        wanted = self._reading(self._known.old, old, horizon, labels)
        if isinstance(step, Reuse):
            if self._is_disturbed(buffer, 0, old.nest):
                return False
            found = self._reused(new, step, labels)
        else:
            found = self._reading(self._known.new, new, horizon, labels)
        return finds_the_same(found, image, wanted)

    def _reading(self, history: History, read: Site, horizon: int, labels: _Labels) -> Reading:
        buffer = read.access.buffer
        writes = history.visible(buffer, read.footprint, read.nest, horizon)
        touch, *touches = history.touches([read, *writes])
        values = tuple([self._value(history, write, horizon, labels) for write in writes])
        return Reading(touch, tuple(touches), values, self._unwritten(buffer, horizon, labels))

    def _unwritten(self, buffer: Buffer, horizon: int, labels: _Labels) -> int | None:
        undefined = horizon < 0 and (buffer.cell or buffer.origin in self._known.lifted.confined)
        return None if undefined else labels.setdefault(buffer, len(labels))

    def _value(
        self, history: History, write: Site, horizon: int, labels: _Labels
    ) -> tuple[Stored, ...] | Reading:
        statement = write.statement
        if history is self._known.old:
            return (Stored(_label(labels, statement, write.step, write.number), itself(statement)),)
        if statement.parts[-1].added:
            read = history.sites(statement)[0]
            source = read.access.buffer
            if self._is_disturbed(source.first or source, min(horizon, write.nest), write.nest):
                self._known.fail(f"reads {source.name} from a copy that is out of date", statement, source)
            return self._reading(history, read, horizon, labels)
        return tuple(
            Stored(
                _label(labels, original.statement, original.steps[write.step], write.number), original.image
            )
            for original in self._known.originals[statement][write.part]
        )

    def _reused(self, site: Site, step: Reuse, labels: _Labels) -> Reading:
        """As if each instance stored the result of the earlier part to an element of its own."""
        statement = site.statement
        stored: list[Stored] = []
        for part, originals in zip(
            statement.parts[: site.part], self._known.originals[statement], strict=False
        ):
            if part.key == step.key and part.result:
                stored = [
                    Stored(_label(labels, original.statement, k, 0), original.image)
                    for original in originals
                    for k, old in enumerate(original.statement.parts[0].steps)
                    if isinstance(old, Move) and is_store(old)
                    if part.result is (results_of(part.steps[0])[0] if part.also else old.value)
                ]
        own = pattern(numbered("i", len(statement.axes)), (), False, True)
        write, read = (Touch(statement.shape.domain, own, (time,)) for time in (ZERO, ONE))
        return Reading(read, (write,), (tuple(stored),), None)

    def check_final_values(self, buffer: Buffer) -> None:
        if buffer.cell or buffer.first or buffer.origin in self._known.lifted.confined:
            return
        last = self._known.lifted.accessors[buffer][-1]
        afterwards = Statement(last.top, last.order, (), ())
        everything = Access(buffer, anywhere(len(buffer.extents), False), last.top)
        site = Site(len(self._known.places), afterwards, 0, 0, 0, everything)
        labels: _Labels = {}
        wanted, found = (
            self._reading(history, site, -1, labels) for history in (self._known.old, self._known.new)
        )
        if not finds_the_same(found, Image(_ONCE, ()), wanted):
            self._known.fail(f"leaves other values in {buffer.name}", last, buffer)


def _label(labels: _Labels, statement: Statement, step: int, number: int) -> int:
    return labels.setdefault((statement, step, number), len(labels))
