"""One op of a region as statements.

Values that cross from one statement to another, and loop-carried ones, become cells, so that schedules need
to know about memory only. What cannot be read this way stays an opaque step, and its blocks become regions
of their own.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from eggfuse.frontend.ir import AccessForm, LoopForm, Op, Value, home
from eggfuse.lift import cuts, loops
from eggfuse.lift.branches import BRANCHES, Condition, condition_of, have_a_twin, worth_lifting
from eggfuse.lift.builder import StatementBuilder
from eggfuse.lift.carried import passed_on
from eggfuse.lift.cells import Cell
from eggfuse.lift.origins import Origins
from eggfuse.lift.steps import Inseparable, StepLifter
from eggfuse.lift.views import Views
from eggfuse.model.affine import Affine, counters_of, parameters_of, tightened, variable
from eggfuse.model.statement import PARALLEL, Axis, Combine, Move, domain_of

MOST_STATEMENTS = 64  # in one loop; dependences inside a nest are found pair by pair
MOST_AXES = 12

Axes = tuple[Axis, ...]


class NestLifter:
    def __init__(self, top: Op, origins: Origins, views: Views, added: Mapping[Op, Sequence[Value]]) -> None:
        self._top = top
        self._origins = origins
        self._views = views
        self._indices = views.indices
        self._steps = StepLifter(top, origins, views, added)
        self._builders: list[StatementBuilder] = []
        self._guards: tuple[Affine, ...] = ()  # of the branches that are open

    def lift(self, *, branch: bool) -> tuple[list[StatementBuilder], list[Op]]:
        """The statements, and the ops whose blocks are regions of their own.

        `branch` says that the op is a branch which is worth lifting.
        """
        top = self._indices.nest = self._top
        if not (self._origins.may_change(top) and (self._branch if branch else self._loop)(top, ())):
            self._steps.add(top, self._open(()))
        elif top.results:
            builder = self._open(())
            for value in top.results:
                if not passed_on(value):
                    builder.steps.append(Move(value, self._steps.cells[value].access(top, write=False)))
                elif value.users:
                    self._steps.pass_on(value, builder)
        builders = [builder for builder in self._builders if builder.needed] or [self._open(())]
        for builder in self._builders:
            if not builder.needed:  # its ops are still there if the nest keeps its text
                builders[0].uses |= builder.uses
        return builders, self._steps.opaque

    def _open(self, axes: Axes, needed: bool = True) -> StatementBuilder:
        self._builders.append(StatementBuilder(axes, guards=self._guards, needed=needed))
        return self._builders[-1]

    def _loop(self, op: Op, outer: Axes) -> bool:
        """Lift `op` if it is a loop that we understand: as several statements, or else as one."""
        form = op.form
        if not (
            isinstance(form, LoopForm) and loops.is_regular(op, form, self._origins.table, self._indices)
        ):
            return False
        repeats_nests = op is self._top and loops.is_time_loop(op, form, self._origins)
        separable = not (
            repeats_nests or self._varies_a_shared_test(op) or loops.has_barrier(op, self._origins)
        )
        for whole in [False] * separable + [True] * (not op.results):
            with self._attempt(op):
                self._body(op, form, outer, whole=whole)
                return True
        return False

    def _varies_a_shared_test(self, loop: Op) -> bool:
        """Branches on a test that each iteration works out can share it only in the body's own region."""
        tests = (value for op in have_a_twin(loop.regions[0][0].ops) for value in op.operands)
        return not loop.results and any(home(value).parent is loop for value in tests)

    def _branch(self, op: Op, axes: Axes) -> bool:
        """Lift the ops under a branch as statements with guards, if its condition can be one."""
        yields = (block.ops[-1] for block in op.blocks() if loops.without_terminator(block) is not block.ops)
        if any(own.attributes for own in (op, *yields)) or any(axis.header.pinned for axis in axes):
            return False
        blocks = [(condition_of(op, k, self._indices, flags=True), r[0]) for k, r in enumerate(op.regions)]
        if not all(self._is_guard(condition, axes) for condition, _ in blocks):
            return False

        first, outer = len(self._builders), self._guards
        with self._attempt(op):
            cells = [self._steps.give_cell(result, domain_of(axes), op) for result in op.results]
            for condition, block in blocks:
                self._guards = tuple(dict.fromkeys([*outer, *map(tightened, condition.constraints)]))
                self._block(loops.without_terminator(block), axes, ())
                self._set(cells, block.ops[-1].operands if block.ops else (), op, axes)
            self._guards = outer
            self._add_uses(op, first, op.operands)
            return True
        return False

    def _is_guard(self, condition: Condition, axes: Axes) -> bool:
        """Whether it can be part of a domain. One that narrows a loop must not make its bounds overflow."""
        parameters = self._indices.parameters

        def wide(*expressions: Affine) -> int:
            return sum(parameters[name].wide for name in parameters_of(expressions))

        if counters_of(condition.constraints) and (
            self._indices.bits < 64 or wide(*domain_of(axes).constraints)
        ):
            return False
        return condition.exact and all(c.terms and wide(c) < 2 for c in condition.constraints)

    @contextmanager
    def _attempt(self, op: Op) -> Iterator[None]:
        """One that fails leaves nothing behind."""
        count, opaque, guards = len(self._builders), len(self._steps.opaque), self._guards
        try:
            yield
        except Inseparable as failure:
            if failure.loop is not op:
                raise
            del self._builders[count:], self._steps.opaque[opaque:]
            self._guards = guards
            self._views.forget(op)

    def _axes(self, op: Op, form: LoopForm, outer: Axes) -> Axes | None:
        """`outer` and the dimensions of `op`. One that runs once is left out, and its index is its bound."""
        found = [loops.header_of(op, form, k, self._origins, self._indices) for k in range(len(form.ranges))]
        headers = [header for header in found if header]
        if len(headers) < len(found) or len(outer) + len(headers) > MOST_AXES:
            return None
        once = [not h.pinned and len(h.lower) == 1 and h.lower == h.upper for h in headers]
        if op.name in PARALLEL and all(once) and not any(axis.header.kind in PARALLEL for axis in outer):
            once[0] = False  # the nest stays parallel
        axes = list(outer)
        for dimension, header, left_out in zip(form.ranges, headers, once, strict=True):
            counter = header.lower[0] if left_out else variable(f"i{len(axes)}")
            self._steps.bind(dimension.index, header.start + counter * header.step)
            if not left_out:
                axes.append(Axis(header, op, dimension.index.name))
        box = self._indices.box
        for k, axis in enumerate(axes):
            box[f"i{k}"] = axis.header.interval(box)
        return None if any(high < low for low, high in domain_of(axes).box.values()) else tuple(axes)

    def _body(self, op: Op, form: LoopForm, outer: Axes, *, whole: bool) -> None:
        if (axes := self._axes(op, form, outer)) is None:
            raise Inseparable(op)
        ops, terminator = loops.body_of(op)
        first = len(self._builders)
        if op.results:
            self._start_results(op, form, outer)
        if whole:
            self._steps.opaque.append(op)
            self._steps.copy(ops, self._open(axes))
        else:
            self._block(ops, axes, () if op.name in PARALLEL else form.carried)
            if not any(builder.needed for builder in self._builders[first:]):
                self._open(axes)
        if terminator and not all(map(passed_on, op.results)):
            self._update_results(op, terminator, axes)
        bounds = [v for r in form.ranges for v in (*r.lower.operands, *r.upper.operands, r.step)]
        self._add_uses(op, first, [v for v in (*bounds, *form.inits) if isinstance(v, Value)])

    def _add_uses(self, op: Op, first: int, operands: Sequence[Value]) -> None:
        """The statements from number `first` on are all that `op` has become."""
        if len(self._builders) - first > MOST_STATEMENTS:
            raise Inseparable(op)
        outside = self._steps.outside(operands)
        for builder in self._builders[first:]:
            builder.uses.update(outside)

    def _block(self, ops: Sequence[Op], axes: Axes, carried: Sequence[Value]) -> None:
        start, branches = 0, worth_lifting(ops)
        narrowing = [op for op in ops[-1:] if op.name in BRANCHES and not op.results]
        if narrowing and all(map(self._steps.is_repeatable, ops[:-1])):
            branches.update(narrowing)  # it is the whole body
        branches.update(op for op in ops if op.name in BRANCHES and axes and self._hides_scratch(op, axes))
        for position, op in enumerate(ops):
            if isinstance(op.form, LoopForm) or op in branches:
                self._straight_line(ops[start:position], axes, ())
                start = position + 1
                if not (self._branch if op in branches else self._loop)(op, axes):
                    self._steps.add(op, self._open(axes))
        self._straight_line(ops[start:], axes, carried)

    def _hides_scratch(self, branch: Op, axes: Axes) -> bool:
        """Whether it could be guards, and holds an access to a temporary, which cannot shrink until it is."""
        forms = [op.form for block in branch.blocks() for op in block.ops if isinstance(op.form, AccessForm)]
        conditions = (
            condition_of(branch, k, self._indices, flags=False) for k, r in enumerate(branch.regions) if r
        )
        return any(map(self._steps.accesses.is_on_scratch, forms)) and all(
            self._is_guard(c, axes) for c in conditions
        )

    def _straight_line(self, ops: Sequence[Op], axes: Axes, carried: Sequence[Value]) -> None:
        if not ops:
            return
        steps, innermost = self._steps, f"i{len(axes) - 1}"
        plain = partial(steps.accesses.plain, instances=domain_of(axes, self._guards))
        pieces = cuts.after_stores(ops, steps.is_repeatable)
        for piece in pieces:
            running = carried if piece is pieces[-1] else ()
            for part in cuts.before_reduction(piece, plain, steps.is_pure, innermost, running):
                builder = self._open(axes, needed=False)
                for op in part:
                    steps.add(op, builder)

    def _start_results(self, op: Op, form: LoopForm, outer: Axes) -> None:
        """Each result has a cell, which in a sequential loop also stands for the value that is carried."""
        results = {k: result for k, result in enumerate(op.results) if not passed_on(result)}
        cells = {k: self._steps.give_cell(result, domain_of(outer), op) for k, result in results.items()}
        if op.name not in PARALLEL:
            self._steps.cells.update({form.carried[k]: cell for k, cell in cells.items()})
        if form.inits:
            self._set(list(cells.values()), [form.inits[k] for k in cells], op, outer)

    def _set(self, cells: Sequence[Cell], values: Sequence[Value], op: Op, axes: Axes) -> None:
        """A statement that gives the results of `op` these values."""
        if cells:
            builder = self._open(axes)
            for cell, value in zip(cells, values, strict=False):
                self._steps.provide(value, builder)
                builder.steps.append(Move(value, cell.access(op, write=True)))

    def _update_results(self, op: Op, terminator: Op, axes: Axes) -> None:
        last = self._builders[-1] if self._builders else None
        builder = last if last and (last.axes, last.guards) == (axes, self._guards) else self._open(axes)
        builder.needed = True
        for value in loops.free_values([terminator], {}):
            if not passed_on(value):
                self._steps.provide(value, builder)
        for position, (value, result) in enumerate(zip(terminator.operands, op.results, strict=True)):
            if passed_on(result):
                continue
            access = self._steps.cells[result].access(op, write=True)
            step = (
                Combine(value, access, terminator, position) if op.name in PARALLEL else Move(value, access)
            )
            builder.steps.append(step)
