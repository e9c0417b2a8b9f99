"""The ops of a nest as steps of its statements, each after the steps that provide its operands.

An operand from another statement is a loop index, or is worked out again, or else comes through a cell.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from eggfuse.frontend.ir import AccessForm, Application, ConstantForm, LoopForm, Op, Value, home
from eggfuse.frontend.types import BOOLEAN
from eggfuse.lift.accesses import Accesses
from eggfuse.lift.arithmetic import LOGIC, SIGNED_CASTS, is_index, is_integer, may_trap
from eggfuse.lift.branches import BRANCHES
from eggfuse.lift.builder import StatementBuilder
from eggfuse.lift.carried import passed_on
from eggfuse.lift.casts import cast, index_for
from eggfuse.lift.cells import Cell, cell_for
from eggfuse.lift.indices import Indices
from eggfuse.lift.loops import free_values, is_pure
from eggfuse.lift.origins import Origins
from eggfuse.lift.views import Views
from eggfuse.model.affine import Affine, counters_of
from eggfuse.model.memory import Buffer
from eggfuse.model.statement import Domain, Move, Run, Work, domain_of

LONGEST_REPEAT = 40  # of a chain of ops that is worked out again


class Inseparable(Exception):
    """The body of this loop cannot be split into statements."""

    def __init__(self, loop: Op | None) -> None:
        self.loop = loop


class StepLifter:
    def __init__(self, top: Op, origins: Origins, views: Views, added: Mapping[Op, Sequence[Value]]) -> None:
        self.accesses = Accesses(origins, views)
        self.cells: dict[Value, Cell] = {}
        self.opaque: list[Op] = []  # ops whose blocks are regions of their own
        self._top = top
        self._table = origins.table
        self._indices = views.indices
        self._added = added
        self._counters: dict[Value, Affine] = {}
        self._authors: dict[Value, StatementBuilder] = {}

    def bind(self, value: Value, index: Affine) -> None:
        """Statements that need `value` get it from their counters."""
        self._counters[value] = index
        self._indices.bind(value, index)

    def give_cell(self, value: Value, instances: Domain, loop: Op | None) -> Cell:
        """If there can be none, it is `loop` that cannot be split."""
        cell = cell_for(value, instances)
        if cell is None:
            raise Inseparable(loop)
        self.cells[value] = cell
        return cell

    def is_pure(self, op: Op) -> bool:
        return is_pure(op, self._table)

    def is_repeatable(self, op: Op) -> bool:
        """Whether a statement that needs its result from another should rather work it out again."""
        if not (self.is_pure(op) and op.results):
            return False
        result = op.results[0]
        if (
            isinstance(op.form, ConstantForm)
            or result.type is None
            or result.type.kind in ("index", "memref")
        ):
            return True
        if result.type == BOOLEAN:
            return all(user.name in (*BRANCHES, *LOGIC) for user in result.users)
        return is_integer(result) and self._indices.of(result) is not None

    def add(self, op: Op, builder: StatementBuilder) -> None:
        if isinstance(op.form, AccessForm) and (access := self.accesses.plain(op, builder.domain)):
            named = [op.form.stored, op.form.memref] if op.name.startswith("affine.") else op.operands
            if access.memref and access.memref is not op.form.memref:
                self._expand(access.memref, access.buffer, builder)
                named = [op.form.stored]
            for value in filter(None, named):
                self.provide(value, builder)
            builder.uses.update(self.outside(op.operands))
            builder.steps.append(Move(op.form.stored or op.results[0], access))
            builder.needed = True
        elif index := self._respelled(op):
            self.bind(op.results[0], index)
            builder.uses.update(self.outside(op.operands))
            return
        else:
            self.copy([op], builder)
            left_to_users = self.is_repeatable(op) and op.results[0].users and not op.attributes
            builder.needed |= not left_to_users
            if op.regions:
                self.opaque.append(op)
        for result in op.results:
            builder.defined.add(result)
            self._authors[result] = builder
            self.cells.pop(result, None)  # nothing fills the one from a failed attempt to lift `op`

    def _expand(self, view: Value, buffer: Buffer, builder: StatementBuilder) -> None:
        """Define the view through which a flat buffer has its rows."""
        assert isinstance(view.owner, Op)
        flat, *extents = inputs = tuple(view.owner.operands)
        self.provide(flat, builder)
        builder.indices.update(zip(extents, filter(None, buffer.extents), strict=True))
        builder.steps.append(Run((view.owner,), inputs, pure=True))

    def outside(self, values: Iterable[Value]) -> list[Value]:
        return [value for value in values if not self._indices.inside(value)]

    def _respelled(self, op: Op) -> Affine | None:
        """The result of an op that is better printed from the counters than copied.

        A cast or a select would hide the subscript from later passes. And an `affine.apply` may take an `scf`
        loop's index as a symbol, which an affine loop's is not.
        """
        if op.name in (*SIGNED_CASTS, "arith.select") and not op.attributes and is_index(op.results[0]):
            index = self._indices.of(op.results[0])
            return (
                index if counters_of([index]) and not self._indices.may_wrap(op.results[0], index) else None
            )
        if op.name != "affine.apply" or op.attributes or not isinstance(op.form, Application):
            return None
        symbols = op.form.operands[len(op.form.operands) - op.form.symbols :]
        return self._indices.of(op.results[0]) if any(map(self._indices.inside, symbols)) else None

    def copy(self, ops: Sequence[Op], builder: StatementBuilder, depth: int = 0) -> None:
        """Add consecutive ops as one step, to be printed as they are."""
        inputs = free_values(ops, self._added)
        around = ops[0].parent.parent if ops else None
        if around and around in self._added and around in self.opaque:
            inputs = (*inputs, *self._added[around])
        for value in inputs:
            self.provide(value, builder, depth)
        if len(ops) == 1 and self.is_pure(ops[0]):
            builder.traps |= may_trap(ops[0], self._table)
            builder.steps.append(Run(tuple(ops), inputs, pure=True))
            return
        accesses = [access for op in ops for access in self.accesses.of(op, builder.domain)]
        builder.steps.append(Run(tuple(ops), inputs, tuple(accesses)))
        for op in ops:
            for name, times in _executions(op, self._indices).items():
                builder.opaque_work.append(Work(name, builder.counters, times))
                builder.affine_only |= name.startswith("affine.") and not self._table[name].movable

    def provide(self, value: Value, builder: StatementBuilder, depth: int = 0) -> None:
        """Make `value` available to the next step of `builder`."""
        if value in builder.defined:
            return
        owner = value.owner
        if not self._indices.inside(value):
            builder.uses.add(value)
        elif value in self._counters and is_integer(value):
            index = index_for(value, self._top)
            builder.indices[index] = self._counters[value]
            builder.steps.append(
                Run((cast("arith.index_cast", index, value, self._top),), (index,), pure=True)
            )
        elif value in self._counters:
            builder.indices[value] = self._counters[value]
        elif passed_on(value):
            self.pass_on(value, builder)
        elif value not in self.cells and isinstance(owner, Op) and self.is_repeatable(owner):
            if depth > LONGEST_REPEAT:
                raise Inseparable(owner.parent.parent)
            self.copy([owner], builder, depth + 1)
            builder.defined.update(owner.results)
        else:
            cell = self.cells.get(value) or self._spill(value)
            builder.steps.append(Move(value, cell.access(self._top, write=False)))
        builder.defined.add(value)

    def pass_on(self, value: Value, builder: StatementBuilder) -> None:
        """Define a memref that a loop carried as the one that the loop was given."""
        source = value
        while self._is_own(source) and (given := passed_on(source)):
            source = given
        self.provide(source, builder)
        builder.steps.append(Run((cast("memref.cast", source, value, self._top),), (source,), pure=True))

    def _is_own(self, value: Value) -> bool:
        return value.owner is self._top or self._indices.inside(value)

    def _spill(self, value: Value) -> Cell:
        loop, author = home(value).parent, self._authors.get(value)
        if author is None:
            raise Inseparable(loop)
        cell = self.give_cell(value, domain_of(author.axes), loop)
        author.steps.append(Move(value, cell.access(self._top, write=True)))
        author.needed = True
        return cell


def _executions(op: Op, indices: Indices) -> Mapping[str, float]:
    """How often each kind of op runs when `op` runs once."""
    counts: dict[str, float] = defaultdict(int, {op.name: 1})
    trips = _trips(op, indices)
    for block in op.blocks():
        for inner in block.ops:
            for name, count in _executions(inner, indices).items():
                counts[name] += count * trips
    return counts


def _trips(op: Op, indices: Indices) -> float:
    """An estimate of how often it runs its regions: infinite for a loop of unknown length."""
    trips = math.inf if op.name == "scf.while" else 1
    for dimension in op.form.ranges if isinstance(op.form, LoopForm) else ():
        low, high = indices.apply(dimension.lower)[0], indices.apply(dimension.upper)[0]
        span = (high - low).as_int() if low and high else None
        trips *= math.inf if span is None else max(span, 1)
    return trips
