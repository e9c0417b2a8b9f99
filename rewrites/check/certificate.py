"""What each part of a variant stands for in the input, once its code is proved to be the input's."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, NoReturn

from eggfuse.analysis.dependences import Overlaps
from eggfuse.check.code import align, is_harmless_copy
from eggfuse.check.history import History
from eggfuse.check.images import all_exist
from eggfuse.check.sources import Image
from eggfuse.check.violation import Violation
from eggfuse.frontend.ir import Op
from eggfuse.model.affine import numbered
from eggfuse.model.memory import Buffer
from eggfuse.model.plan import Variant
from eggfuse.model.statement import Combine, Run, Statement, Step
from eggfuse.model.steps import is_store


class Original(NamedTuple):
    """What a part stands for."""

    statement: Statement
    image: Image
    steps: Sequence[int]  # for each step of the part, the position of the statement's

    def step(self, position: int) -> Step:
        return self.statement.parts[0].steps[self.steps[position]]


def itself(statement: Statement) -> Image:
    return Image(statement.shape.domain, numbered("i", len(statement.axes)))


class Certificate:
    def __init__(self, variant: Variant) -> None:
        self._variant, self.lifted, self.program = variant, variant.lifted, variant.program
        self.places = {op: k for k, op in enumerate(self.lifted.ops)}
        self.old, self.new = History(self.lifted, self.places), History(self.program, self.places)
        self.overlaps = Overlaps(self.lifted)
        self.originals: dict[Statement, list[list[Original]]] = {}  # for each part
        self.rewritten: dict[Op, None] = {}  # the nests that are not just as in the input
        for first, second in pairwise(s for s in self.program.statements if s.top not in self.lifted.frees):
            if first.order >= second.order or self.places[first.top] > self.places[second.top]:
                self.fail("runs its nests in another order", second)
        for top in dict.fromkeys([*self.old.nests, *self.new.nests]):
            old, new = self.old.nests[top], self.new.nests[top]
            if [(s.axes, s.parts) for s in old] == [(s.axes, s.parts) for s in new]:
                for before, after in zip(old, new, strict=True):
                    self.originals[after] = [
                        [Original(before, itself(before), range(len(before.parts[0].steps)))]
                    ]
            else:
                self.rewritten[top] = None
                self.originals.update({statement: self._match(statement) for statement in new})

    def fail(self, message: str, statement: Statement, buffer: Buffer | None = None) -> NoReturn:
        """The rules to blame are those about the buffer, or else about the code, or else any."""
        changes, orders = self._variant.changes, {part.key[0] for part in statement.parts}
        about_buffer = [change for change in changes if change.buffer is buffer]
        about_code = [change for change in changes if any(s.order in orders for s in change.statements)]
        rules = [rule for change in about_buffer or about_code or changes for rule in change.rules]
        raise Violation(message, statement.op, rules)

    def _match(self, statement: Statement) -> list[list[Original]]:
        own, instances = statement.parts[-1], statement.shape.domain
        home = self.lifted.statements[own.key[0]]
        if home.top is not statement.top:
            self.fail("runs code in a nest that it does not belong to", statement)
        if own.added:
            earlier = [self.lifted.statements[order] for order, _ in own.also if order < home.order]
            if not any(is_harmless_copy(statement, loader) for loader in (home, *earlier)):
                self.fail("copies memory that the input does not read", statement)
            if any(other.may_not_return() for other in self.old.nests[home.top]):
                self.fail("copies memory before the input is sure to read it", statement)
            return [[]]
        if statement.axes != home.axes and (home.pinned or statement.pinned or home.shape.affine_only):
            self.fail("changes a loop that has to keep its range", statement)
        found = []
        for part in statement.parts:
            originals = []
            for order, instance in (part.key, *part.also):
                original = self.lifted.statements[order]
                image = Image(original.shape.domain, instance)
                steps = None if part.added or order > home.order else align(instances, part, original, image)
                if steps is None:
                    self.fail("runs other code than the input", statement)
                originals.append(Original(original, image, steps))
                if original.parallel and statement.axes and not statement.parallel:
                    self.fail("moves parallel work into a sequential loop", statement)
                if part is not own and not all(map(_is_repeatable, part.steps)):
                    self.fail("repeats an effect that others can see", statement)
            images = tuple([original.image for original in originals])
            exact = all(image.domain.exact or image == itself(statement) for image in images)
            if not (exact and all_exist(instances, images)):
                self.fail("runs an instance that the input does not have", statement)
            found.append(originals)
        return found


def _is_repeatable(step: Step) -> bool:
    return step.pure if isinstance(step, Run) else not (isinstance(step, Combine) or is_store(step))
