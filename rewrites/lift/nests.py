"""One op of a region as statements.

Values that cross from one statement to another, and loop-carried ones, become cells: arrays with an
element for each iteration of the loops around them. Schedules then need to know about memory only. What
cannot be read this way stays an opaque step, and its blocks become regions of their own.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from eggfuse.frontend.ir import AccessForm, Application, Block, ConstantForm, LoopForm, Op, Range, Value
from eggfuse.lift import cuts
from eggfuse.lift.accesses import Accesses
from eggfuse.lift.drafts import Draft
from eggfuse.lift.origins import Origins, home, may_be_memref
from eggfuse.lift.views import Views
from eggfuse.model.affine import ZERO, Affine, variable
from eggfuse.model.bounds import extent
from eggfuse.model.memory import Access, Buffer, Origin, Provenance, pattern
from eggfuse.model.schedule import Band
from eggfuse.model.statement import PARALLEL, Axis, Combine, Header, Move, Run, Work, domain

MOST_STATEMENTS = 64  # in one loop; dependences inside a nest are found pair by pair
MOST_AXES = 12
LONGEST_REPEAT = 40
_TERMINATORS = ("affine.yield", "scf.yield", "scf.reduce", "scf.forall.in_parallel")


class _Opaque(Exception):
    """The body of this loop cannot be split into statements."""

    def __init__(self, loop: Op | None) -> None:
        self.loop = loop


class _Cell(NamedTuple):
    buffer: Buffer
    index: tuple[Affine, ...]

    def access(self, op: Op, write: bool) -> Access:
        return Access(self.buffer, pattern(self.index, (), write, True), op, self.buffer.element)


def free_values(ops: Sequence[Op], added: Mapping[Op, Sequence[Value]]) -> tuple[Value, ...]:
    """What consecutive ops use and do not define. `added` has the uses that rewriting gave an op's blocks."""
    if len(ops) == 1 and not ops[0].regions:
        return tuple(ops[0].operands)
    used: dict[Value, None] = {}
    defined: set[Value] = set()
    for op in ops:
        for inner in op.walk():
            used.update(dict.fromkeys((*inner.operands, *added.get(inner, ()))))
            defined.update(inner.results, *(block.arguments for block in inner.blocks()))
    return tuple([value for value in used if value not in defined])


class NestLifter:
    def __init__(self, top: Op, origins: Origins, views: Views, added: Mapping[Op, Sequence[Value]]) -> None:
        self.drafts: list[Draft] = []
        self.opaque: list[Op] = []
        self._top = top
        self._origins = origins
        self._table = origins.table
        self._views = views
        self._indices = views.indices
        self._accesses = Accesses(origins, views)
        self._added = added
        self._counters: dict[Value, Affine] = {}
        self._cells: dict[Value, _Cell] = {}
        self._authors: dict[Value, Draft] = {}

    def lift(self) -> list[Draft]:
        top = self._indices.nest = self._top
        if not self._loop(top, ()):
            self._op(top, self._open(()))
        elif top.results:
            self._open(()).steps += [
                Move(value, self._cells[value].access(top, False)) for value in top.results
            ]
        drafts = [draft for draft in self.drafts if draft.needed] or [self._open(())]
        drafts[0].uses.update(
            *(draft.uses for draft in self.drafts if not draft.needed)
        )  # its text may be kept
        return drafts

    def _open(self, axes: tuple[Axis, ...], needed: bool = True) -> Draft:
        self.drafts.append(Draft(axes, needed=needed))
        self._accesses.constraints = domain(tuple([axis.header for axis in axes])).constraints
        return self.drafts[-1]

    def _loop(self, op: Op, outer: tuple[Axis, ...]) -> bool:
        """Lift `op` if it is a loop that we understand."""
        form = op.form
        if not isinstance(form, LoopForm) or not self._is_regular(op, form):
            return False
        marks = len(self.drafts), len(self.opaque)
        inseparable = self._is_time_loop(op, form) or self._has_barrier(op)
        for whole in [False] * (not inseparable) + [True] * (not op.results):
            axes = self._axes(op, form, outer)
            if axes is None:
                break
            try:
                self._body(op, form, outer, axes, whole)
            except _Opaque as failure:
                if failure.loop is not op:
                    raise
                del self.drafts[marks[0] :], self.opaque[marks[1] :]
                self._views.forget(op)
            else:
                return True
        self._views.forget(op)
        return False

    def _has_barrier(self, op: Op) -> bool:
        """An unknown op in a parallel loop may make iterations wait for each other, which no schedule models."""
        if op.name not in PARALLEL:
            return False
        ops = [
            inner
            for inner in op.regions[0][0].ops
            if not (self._is_pure(inner) or inner.name in _TERMINATORS)
        ]
        perfect = len(ops) == 1 and ops[0].name in PARALLEL
        return not perfect and any(map(self._origins.may_synchronize, ops))

    def _is_time_loop(self, op: Op, form: LoopForm) -> bool:
        """It repeats several nests on the same data and has scratch buffers, which only its body can shrink."""
        block = op.regions[0][0]
        if (
            op is not self._top
            or op.results
            or op.name in PARALLEL
            or sum(isinstance(o.form, LoopForm) for o in block.ops) < 2
        ):
            return False
        if any(
            user.parent is not block or user.name == "affine.apply" or isinstance(user.form, LoopForm)
            for user in form.ranges[0].index.users
        ):
            return False
        origins = (self._origins.of(value) for value in free_values([op], {}) if may_be_memref(value))
        return any(o.allocation and all(op.start <= user.start < op.end for user in o.users) for o in origins)

    def _is_regular(self, op: Op, form: LoopForm) -> bool:
        if form.unsigned or not form.ranges or len(op.regions[0]) != 1 or not self._table[op.name].known:
            return False
        if not all(map(cuts.is_storable, op.results)):
            return False
        terminator = _terminator(op.regions[0][0])
        if terminator is None:
            return not op.results
        combiners = [inner for block in terminator.blocks() for inner in block.ops]
        if op.name == "scf.forall":
            return not (op.results or combiners or terminator.attributes)
        pure = all(self._table[o.name].movable or o.name == "scf.reduce.return" for o in combiners)
        closed = not any(
            map(self._indices.inside, set(free_values([terminator], {})) - set(terminator.operands))
        )
        combined = len(terminator.regions) == len(op.results) or op.name != "scf.parallel"
        return (
            pure
            and closed
            and combined
            and len(terminator.operands) == len(op.results)
            and not terminator.attributes
        )

    def _axes(self, op: Op, form: LoopForm, outer: tuple[Axis, ...]) -> tuple[Axis, ...] | None:
        headers = [self._header(op, form, k) for k in range(len(form.ranges))]
        known = [header for header in headers if header]
        if len(known) < len(headers) or len(outer) + len(known) > MOST_AXES:
            return None
        once = [not h.pinned and len(h.lower) == 1 and h.lower == h.upper for h in known]
        if op.name in PARALLEL and all(once) and not any(axis.header.kind in PARALLEL for axis in outer):
            once[:1] = [False] * len(once[:1])
        axes = list(outer)
        for dimension, header, dropped in zip(form.ranges, known, once, strict=True):
            counter = header.lower[0] if dropped else variable(f"i{len(axes)}")
            self._counters[dimension.index] = header.start + counter * header.step
            self._indices.bind(dimension.index, self._counters[dimension.index])
            if not dropped:
                axes.append(Axis(header, op, dimension.index.name))
        box = domain(tuple([axis.header for axis in axes])).box
        self._indices.box.update(box)
        return None if any(high < low for low, high in box.values()) else tuple(axes)

    def _header(self, op: Op, form: LoopForm, position: int) -> Header | None:
        dimension: Range = form.ranges[position]
        lower, end = (
            self._indices.bounds(dimension.lower, "max"),
            self._indices.bounds(dimension.upper, "min"),
        )
        step = self._indices.either(dimension.step)
        if not (lower and end and step) or (dimension.index.type and dimension.index.type.kind != "index"):
            return None
        reduces = op.name in PARALLEL and bool(op.results)
        tied = (position, len(form.ranges) - 1 - position) if reduces or op.attributes else (0, 0)
        upper = tuple([e - 1 for e in end])
        header = Header(
            op.name, lower, upper, ZERO, 1, None, tuple(sorted(op.attributes.items())), reduces, tied
        )
        header = header._replace(waits=op.name in PARALLEL and self._origins.may_synchronize(op))
        if step.terms:
            return header._replace(stride=step) if all(n[0] == "p" for n in step.variables()) else None
        if step.constant == 1:
            return header
        if step.constant < 1 or len(lower) > 1:
            return None
        upper = tuple((e - lower[0]) // step.constant for e in upper)
        return header._replace(lower=(ZERO,), upper=upper, start=lower[0], step=step.constant)

    def _body(
        self, op: Op, form: LoopForm, outer: tuple[Axis, ...], axes: tuple[Axis, ...], whole: bool
    ) -> None:
        block = op.regions[0][0]
        terminator = _terminator(block)
        ops = block.ops[:-1] if terminator else block.ops
        first = len(self.drafts)
        if op.results:
            self._start_results(op, form, outer)
        if whole:
            self.opaque.append(op)
            self._run(ops, self._open(axes))
        else:
            self._block(ops, axes, () if op.name in PARALLEL else form.carried)
            if not any(draft.needed for draft in self.drafts[first:]):
                self._open(axes)
        if terminator and op.results:
            self._update_results(op, terminator, axes)
        if len(self.drafts) - first > MOST_STATEMENTS:
            raise _Opaque(op)
        bounds = [v for r in form.ranges for v in (*r.lower.operands, *r.upper.operands, r.step)]
        outside = {v for v in bounds if isinstance(v, Value) and not self._indices.inside(v)}
        for draft in self.drafts[first:]:
            draft.uses |= outside

    def _block(self, ops: Sequence[Op], axes: tuple[Axis, ...], carried: Sequence[Value]) -> None:
        start = 0
        for position, op in enumerate(ops):
            if isinstance(op.form, LoopForm):
                self._straight(ops[start:position], axes, ())
                start = position + 1
                if not self._loop(op, axes):
                    self._op(op, self._open(axes))
        self._straight(ops[start:], axes, carried)

    def _straight(self, ops: Sequence[Op], axes: tuple[Axis, ...], carried: Sequence[Value]) -> None:
        self._accesses.constraints = domain(tuple([axis.header for axis in axes])).constraints
        pieces = cuts.after_stores(ops, self._is_repeatable) if ops else []
        for piece in pieces:
            running = carried if piece is pieces[-1] else ()
            for part in cuts.before_reduction(
                piece, self._accesses.plain, self._is_pure, f"i{len(axes) - 1}", running
            ):
                draft = self._open(axes, needed=False)
                for op in part:
                    self._op(op, draft)

    def _start_results(self, op: Op, form: LoopForm, outer: tuple[Axis, ...]) -> None:
        for result in op.results:
            self._cells[result] = self._cell(result, outer, op)
        if op.name not in PARALLEL:
            self._cells.update(zip(form.carried, map(self._cells.__getitem__, op.results), strict=True))
        if form.inits:
            draft = self._open(outer)
            for init, result in zip(form.inits, op.results, strict=True):
                self._need(init, draft)
                draft.steps.append(Move(init, self._cells[result].access(op, True)))

    def _update_results(self, op: Op, terminator: Op, axes: tuple[Axis, ...]) -> None:
        draft = self.drafts[-1] if self.drafts and self.drafts[-1].axes == axes else self._open(axes)
        draft.needed = True
        for value in free_values([terminator], {}):
            self._need(value, draft)
        for position, (value, result) in enumerate(zip(terminator.operands, op.results, strict=True)):
            access = self._cells[result].access(op, True)
            draft.steps.append(
                Combine(value, access, terminator, position) if op.name in PARALLEL else Move(value, access)
            )

    def _cell(self, value: Value, axes: tuple[Axis, ...], loop: Op | None) -> _Cell:
        instances = domain(tuple(axis.header for axis in axes))
        ranges = [extent(instances, (Band(k),))[0] for k in range(len(axes))]
        if not cuts.is_storable(value) or not all(r.lower and r.upper for r in ranges):
            raise _Opaque(loop)
        name = value.name.replace("#", "_")
        extents = tuple(r.upper[0] - r.lower[0] + 1 for r in ranges)
        buffer = Buffer(name, Origin(name, Provenance.PRIVATE), value.type, extents, cell=True)
        return _Cell(buffer, tuple(variable(f"i{k}") - r.lower[0] for k, r in enumerate(ranges)))

    def _is_pure(self, op: Op) -> bool:
        return self._table[op.name].movable and not op.regions

    def _is_repeatable(self, op: Op) -> bool:
        """Whether a statement that needs its result from another should rather work it out again."""
        if not (self._is_pure(op) and op.results):
            return False
        type = op.results[0].type
        return isinstance(op.form, ConstantForm) or type is None or type.kind in ("index", "memref")

    def _op(self, op: Op, draft: Draft) -> None:
        if isinstance(op.form, AccessForm) and (access := self._accesses.plain(op)):
            named = [op.form.stored, op.form.memref] if op.name.startswith("affine.") else op.operands
            for value in filter(None, named):
                self._need(value, draft)
            draft.uses.update([value for value in op.operands if not self._indices.inside(value)])
            draft.steps.append(Move(op.form.stored or op.results[0], access))
            draft.needed = True
        elif index := self._respelled(op):
            self._counters[op.results[0]] = index
            draft.uses.update([value for value in op.operands if not self._indices.inside(value)])
            return
        else:
            self._run([op], draft)
            draft.needed |= bool(op.attributes) or not (self._is_repeatable(op) and op.results[0].users)
            if op.regions:
                self.opaque.append(op)
        for result in op.results:
            draft.defined.add(result)
            self._authors[result] = draft

    def _respelled(self, op: Op) -> Affine | None:
        """An `affine.apply` can take an `scf` loop's index as a symbol, which would not hold in an affine loop."""
        if (
            op.name != "affine.apply"
            or op.attributes
            or not isinstance(op.form, Application)
            or not op.form.symbols
        ):
            return None
        return (
            self._indices.of(op.results[0])
            if any(map(self._indices.inside, op.form.operands[-op.form.symbols :]))
            else None
        )

    def _run(self, ops: Sequence[Op], draft: Draft, depth: int = 0) -> None:
        inputs = free_values(ops, self._added)
        if ops and ops[0].parent.parent in self._added and ops[0].parent.parent in self.opaque:
            inputs = (*inputs, *self._added[ops[0].parent.parent])
        for value in inputs:
            self._need(value, draft, depth)
        if len(ops) == 1 and self._is_pure(ops[0]):
            draft.traps |= "traps" in self._table[ops[0].name].flags
            draft.steps.append(Run(tuple(ops), inputs, (), True))
            return
        draft.steps.append(Run(tuple(ops), inputs, tuple(a for op in ops for a in self._accesses.of(op))))
        everything = frozenset(f"i{k}" for k in range(len(draft.axes)))
        for op in ops:
            executions = self._accesses.executions(op)
            draft.opaque_work += [Work(name, everything, times) for name, times in executions.items()]
            draft.traps |= any("traps" in self._table[name].flags for name in executions)
            draft.affine_only |= any(
                n.startswith("affine.") and not self._table[n].movable for n in executions
            )

    def _need(self, value: Value, draft: Draft, depth: int = 0) -> None:
        """Make `value` available to the next step of `draft`."""
        if value in draft.defined:
            return
        owner = value.owner
        if not self._indices.inside(value):
            draft.uses.add(value)
        elif value in self._counters:
            draft.indices[value] = self._counters[value]
        elif value not in self._cells and isinstance(owner, Op) and self._is_repeatable(owner):
            if depth > LONGEST_REPEAT:
                raise _Opaque(owner.parent.parent)
            self._run([owner], draft, depth + 1)
            draft.defined.update(owner.results)
        else:
            if value not in self._cells:
                self._spill(value)
            draft.steps.append(Move(value, self._cells[value].access(self._top, False)))
        draft.defined.add(value)

    def _spill(self, value: Value) -> None:
        loop, author = home(value).parent, self._authors.get(value)
        if author is None:
            raise _Opaque(loop)
        self._cells[value] = self._cell(value, author.axes, loop)
        author.steps.append(Move(value, self._cells[value].access(self._top, True)))
        author.needed = True


def _terminator(block: Block) -> Op | None:
    return block.ops[-1] if block.ops and block.ops[-1].name in _TERMINATORS else None
