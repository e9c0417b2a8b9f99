"""A variant of a program computes what the program does.

Its certificate is the key of each part: a statement of the input, and a map to that statement's instances.
Whatever made the variant, the same three things are proved:

- the code of each part is the input's under its map;
- whatever others can see happens once for each instance, in the same order;
- each read, and whoever reads a buffer after the region, finds the value that it finds in the input.

By induction over time, every instance then computes the values of the instance that it stands for.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from itertools import pairwise, product
from typing import NamedTuple, NoReturn

from eggfuse.analysis.dependences import Overlaps
from eggfuse.check.code import align, is_harmless_copy
from eggfuse.check.history import History, Site
from eggfuse.check.images import Pair, all_exist, cover_once, keep_order, race
from eggfuse.check.sources import Image, Reading, Stored, Touch, finds_the_same
from eggfuse.check.violation import Violation
from eggfuse.frontend.ir import Op
from eggfuse.model.affine import ONE, ZERO, numbered
from eggfuse.model.memory import Access, Buffer, anywhere, pattern
from eggfuse.model.plan import Variant
from eggfuse.model.statement import Combine, Move, Reuse, Run, Statement, Step, domain
from eggfuse.model.steps import accesses_of, is_store, results_of

_ONCE = domain(())
_Labels = dict[Hashable, int]  # stores of the input, numbered in the order in which a question meets them


class _Original(NamedTuple):
    """What a part stands for."""

    statement: Statement
    image: Image
    steps: Sequence[int]  # for each step of the part, the position of the statement's

    def step(self, position: int) -> Step:
        return self.statement.parts[0].steps[self.steps[position]]


def _itself(statement: Statement) -> Image:
    return Image(statement.shape.domain, numbered("i", len(statement.axes)))


def check_variant(variant: Variant, untouched: Collection[Op]) -> None:
    """`untouched` are the ops whose text stays."""
    if variant.program is not variant.lifted:
        _Check(variant).run(untouched)


class _Check:
    def __init__(self, variant: Variant) -> None:
        self._variant, self._lifted, self._program = variant, variant.lifted, variant.program
        self._places = {op: k for k, op in enumerate(self._lifted.ops)}
        self._old, self._new = History(self._lifted, self._places), History(self._program, self._places)
        self._overlaps = Overlaps(self._lifted)
        self._originals: dict[Statement, list[list[_Original]]] = {}  # for each part
        self._changed: dict[Buffer, None] = {}  # the buffers that are written otherwise than in the input

    def run(self, untouched: Collection[Op]) -> None:
        statements, frees = self._program.statements, self._lifted.frees
        for first, second in pairwise(s for s in statements if s.top not in frees):
            if first.order >= second.order or self._places[first.top] > self._places[second.top]:
                self._fail("runs its nests in another order", second)
        rewritten = set()
        for top in dict.fromkeys([*self._old.nests, *self._new.nests]):
            old, new = self._old.nests[top], self._new.nests[top]
            if [(s.axes, s.parts) for s in old] == [(s.axes, s.parts) for s in new]:
                for before, after in zip(old, new, strict=True):
                    steps = range(len(before.parts[0].steps))
                    self._originals[after] = [[_Original(before, _itself(before), steps)]]
                continue
            rewritten.add(top)
            self._originals.update({statement: self._match(statement) for statement in new})
            in_order = self._check_effects(old, new)
            self._check_races(new, in_order)
            if top in untouched and not (len(old) == len(new) and all(map(self._reads_as, new, old))):
                self._fail("keeps the text of code that it changes", old[0])
        for statement in statements:
            as_it_was = statement.top not in rewritten and self._changed.keys().isdisjoint(statement.buffers)
            if not (as_it_was or statement.top in frees):
                self._check_reads(statement)
        for buffer in self._changed:
            self._check_final_values(buffer)

    def _fail(self, message: str, statement: Statement, buffer: Buffer | None = None) -> NoReturn:
        """The rules to blame are those about the buffer, or else about the code, or else any."""
        changes, orders = self._variant.changes, {part.key[0] for part in statement.parts}
        about_buffer = [change for change in changes if change.buffer is buffer]
        about_code = [change for change in changes if any(s.order in orders for s in change.statements)]
        rules = [rule for change in about_buffer or about_code or changes for rule in change.rules]
        raise Violation(message, statement.op, rules)

    def _reads_as(self, new: Statement, old: Statement) -> bool:
        """Whether they have the same text. Live ranges of one buffer have the same name."""
        parts = [p.map_accesses(lambda a: a._replace(buffer=a.buffer.first or a.buffer)) for p in new.parts]
        return new.axes == old.axes and tuple(parts) == old.parts

    def _match(self, statement: Statement) -> list[list[_Original]]:
        own, instances = statement.parts[-1], statement.shape.domain
        home = self._lifted.statements[own.key[0]]
        if home.top is not statement.top or (own.added and not is_harmless_copy(statement, home)):
            self._fail("copies memory that the input does not read", statement)
        if own.added:
            if any(other.may_not_return() for other in self._old.nests[home.top]):
                self._fail("copies memory before the input is sure to read it", statement)
            return [[]]
        if statement.axes != home.axes and (home.pinned or statement.pinned or home.shape.affine_only):
            self._fail("changes a loop that has to keep its range", statement)
        found = []
        for part in statement.parts:
            originals = []
            for order, instance in (part.key, *part.also):
                original = self._lifted.statements[order]
                image = Image(original.shape.domain, instance)
                steps = None if part.added or order > home.order else align(instances, part, original, image)
                if steps is None:
                    self._fail("runs other code than the input", statement)
                originals.append(_Original(original, image, steps))
                if original.parallel and statement.axes and not statement.parallel:
                    self._fail("moves parallel work into a sequential loop", statement)
                if part is not own and not all(map(_is_repeatable, part.steps)):
                    self._fail("repeats an effect that others can see", statement)
            images = tuple([original.image for original in originals])
            exact = all(image.domain.exact or image == _itself(statement) for image in images)
            if not (exact and all_exist(instances, images)):
                self._fail("runs an instance that the input does not have", statement)
            found.append(originals)
        return found

    def _is_visible(self, statement: Statement, step: Step) -> bool:
        """Whether it does more than pass values on through memory that nothing else overlaps."""
        if isinstance(step, Combine) or (isinstance(step, Run) and not (step.pure and statement.axes)):
            return True
        if any(value in statement.top.results for value in results_of(step)):
            return True
        return isinstance(step, Move) and step.access.write and bool(self._overlaps.of(step.access.buffer))

    def _check_effects(self, old: Sequence[Statement], new: Sequence[Statement]) -> bool:
        """For one nest. Returns whether the statements that are left run as they did."""
        heirs: dict[Statement, list[tuple[Statement, _Original]]] = defaultdict(list)
        for statement in new:
            for original in self._originals[statement][-1]:
                heirs[original.statement].append((statement, original))
        in_order = heirs.keys() <= set(old) and _run_as_before(heirs)
        for statement in dict.fromkeys([*old, *heirs]):
            for position, step in enumerate(statement.parts[0].steps):
                kept = [
                    heir.parts[-1].steps[original.steps.index(position)]
                    if position in original.steps
                    else None
                    for heir, original in heirs.get(statement, ())
                ]
                written = [access.buffer for access in accesses_of(step) if access.write]
                if in_order and kept and all(s and _written_by(s) == written for s in kept):
                    continue
                if self._is_visible(statement, step):
                    self._fail("loses, repeats or reorders an effect that others can see", statement)
                self._changed.update(dict.fromkeys(written))
        for statement in new:  # the input's own cells must not gain stores either
            theirs = {b for o in self._originals[statement][-1] for b, s in o.statement.slots if s.written}
            self._changed.update({b: None for b, s in statement.slots if s.written and b not in theirs})
        return in_order

    def _check_races(self, nest: Sequence[Statement], in_order: bool) -> None:
        """Accesses that keep their memory and their order race only if they did."""

        def is_new(site: Site) -> bool:
            fresh = site.access.buffer.cell and site.access.buffer not in self._lifted.accessors
            return fresh or not in_order or site.part < len(site.statement.parts) - 1

        by_buffer: dict[Buffer, list[Site]] = defaultdict(list)
        for statement in nest:
            for site in self._new.sites(statement) if statement.axes else ():
                by_buffer[site.access.buffer].append(site)
        for buffer, sites in by_buffer.items():
            for write, other in product([site for site in sites if site.access.write], sites):
                pair = Pair.of(write.statement, other.statement)
                suspect = any(pair.parallel) and (is_new(write) or is_new(other))
                if suspect and race(write.footprint, other.footprint, pair):
                    self._fail("lets the iterations of a parallel loop race", other.statement, buffer)

    def _check_reads(self, statement: Statement) -> None:
        """A write that may leave the old value in place counts as a read too."""
        nest, own = self._places[statement.top], len(statement.parts) - 1
        for p, part in enumerate(statement.parts):
            for original, (k, step) in product(self._originals[statement][p], enumerate(part.steps)):
                before = self._places[original.statement.top]
                for n, access in enumerate(accesses_of(original.step(k))):
                    if access.write and access.plain and statement.shape.domain.exact:
                        continue
                    read = None if isinstance(step, Reuse) else accesses_of(step)[n]
                    buffer = access.buffer
                    if read and read.buffer is buffer and buffer not in self._changed:
                        if p == own and before == nest:
                            continue
                        if self._is_disturbed(buffer, before, nest):
                            self._fail(
                                f"reads {buffer.name} after memory that overlaps it changed", statement
                            )
                        if not self._old.writes(buffer, before, nest):
                            continue
                    old = Site(before, original.statement, 0, original.steps[k], n, access)
                    if not self._finds_the_same(
                        old, original.image, Site(nest, statement, p, k, n, read or access)
                    ):
                        self._fail(f"gives a read of {buffer.name} another value", statement, buffer)

    def _is_disturbed(self, buffer: Buffer, first: int, last: int) -> bool:
        return any(self._old.writes(other, first, last) for other in self._overlaps.of(buffer))

    def _finds_the_same(self, old: Site, image: Image, new: Site) -> bool:
        step, buffer = new.statement.parts[new.part].steps[new.step], old.access.buffer
        # A buffer that is written as before holds the same, whatever that is, when the read's nest starts.
        horizon = -1 if buffer in self._changed or isinstance(step, Reuse) else old.nest
        labels: _Labels = {}
        wanted = self._reading(self._old, old, horizon, labels)
        if isinstance(step, Reuse):
            if self._is_disturbed(buffer, 0, old.nest):
                return False
            found = self._reused(new, step, labels)
        else:
            found = self._reading(self._new, new, horizon, labels)
        return finds_the_same(found, image, wanted)

    def _reading(self, history: History, read: Site, horizon: int, labels: _Labels) -> Reading:
        buffer = read.access.buffer
        writes = history.visible(buffer, read.footprint, read.nest, horizon)
        touch, *touches = history.touches([read, *writes])
        values = tuple([self._value(history, write, horizon, labels) for write in writes])
        return Reading(touch, tuple(touches), values, self._unwritten(buffer, horizon, labels))

    def _unwritten(self, buffer: Buffer, horizon: int, labels: _Labels) -> int | None:
        undefined = horizon < 0 and (buffer.cell or buffer.origin in self._lifted.confined)
        return None if undefined else labels.setdefault(buffer, len(labels))

    def _value(
        self, history: History, write: Site, horizon: int, labels: _Labels
    ) -> tuple[Stored, ...] | Reading:
        statement = write.statement
        if history is self._old:
            return (Stored(_label(labels, statement, write.step, write.number), _itself(statement)),)
        if statement.parts[-1].added:
            read = history.sites(statement)[0]
            source = read.access.buffer
            if self._is_disturbed(source.first or source, min(horizon, write.nest), write.nest):
                self._fail(f"reads {source.name} from a copy that is out of date", statement, source)
            return self._reading(history, read, horizon, labels)
        return tuple(
            Stored(
                _label(labels, original.statement, original.steps[write.step], write.number), original.image
            )
            for original in self._originals[statement][write.part]
        )

    def _reused(self, site: Site, step: Reuse, labels: _Labels) -> Reading:
        """As if each instance stored the result of the earlier part to an element of its own."""
        statement = site.statement
        stored: list[Stored] = []
        for part, originals in zip(statement.parts[: site.part], self._originals[statement], strict=False):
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

    def _check_final_values(self, buffer: Buffer) -> None:
        if buffer.cell or buffer.first or buffer.origin in self._lifted.confined:
            return
        last = self._lifted.accessors[buffer][-1]
        afterwards = Statement(last.top, last.order, (), ())
        everything = Access(buffer, anywhere(len(buffer.extents), False), last.top)
        site = Site(len(self._places), afterwards, 0, 0, 0, everything)
        labels: _Labels = {}
        wanted, found = (self._reading(history, site, -1, labels) for history in (self._old, self._new))
        if not finds_the_same(found, Image(_ONCE, ()), wanted):
            self._fail(f"leaves other values in {buffer.name}", last, buffer)


def _label(labels: _Labels, statement: Statement, step: int, number: int) -> int:
    return labels.setdefault((statement, step, number), len(labels))


def _written_by(step: Step) -> list[Buffer]:
    return [access.buffer for access in accesses_of(step) if access.write]


def _is_repeatable(step: Step) -> bool:
    return step.pure if isinstance(step, Run) else not (isinstance(step, Combine) or is_store(step))


def _run_as_before(heirs: dict[Statement, list[tuple[Statement, _Original]]]) -> bool:
    """Whether each instance runs once, after all that it waited for."""
    members = [member for found in heirs.values() for member in found]
    if all(new.axes == old.statement.axes and old.image == _itself(new) for new, old in members):
        orders = [old.statement.order for _, old in sorted(members, key=lambda member: member[0].order)]
        return all(a < b for a, b in pairwise(orders))
    if not all(cover_once(tuple([(s.shape.domain, o.image) for s, o in found])) for found in heirs.values()):
        return False
    return all(
        keep_order(
            (a.shape.domain, first.image),
            (b.shape.domain, second.image),
            Pair.of(first.statement, second.statement),
            Pair.of(a, b),
        )
        for (a, first), (b, second) in product(members, members)
    )
