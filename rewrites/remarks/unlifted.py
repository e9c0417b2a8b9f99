"""Loops that never reached the rules, or never in the same region."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile

from eggfuse.frontend.ir import (
    Block,
    ConstantForm,
    FunctionForm,
    LoopForm,
    Module,
    Op,
    Value,
    ancestors,
    home,
)
from eggfuse.frontend.source import Source
from eggfuse.lift.branches import is_nest
from eggfuse.lift.carried import passed_on
from eggfuse.lift.cuts import is_storable
from eggfuse.lift.loops import gives_back_stack
from eggfuse.lift.nests import MOST_AXES
from eggfuse.lift.origins import Origins
from eggfuse.lift.regions import on_device
from eggfuse.lift.scopes import is_graph, is_top_level, runs_in_order
from eggfuse.model.memory import Origin
from eggfuse.model.program import Program
from eggfuse.model.statement import PARALLEL
from eggfuse.remarks.reason import Reason, describe, noun
from eggfuse.report import Note, Remark
from eggfuse.ruleset.ops import OpTable

_LOOP_NAME = re.compile(r"[._](?:for|forall|parallel|while|loop)(?:_|$)")


def _is_loop(op: Op) -> bool:
    return isinstance(op.form, LoopForm)


def _hides_loops(op: Op) -> bool:
    """Whether it holds one that is in no function of its own."""
    inner = (each for block in op.blocks() for each in block.ops if not isinstance(each.form, FunctionForm))
    return any(_is_loop(each) or _hides_loops(each) for each in inner)


def first_loop_remark(module: Module) -> Remark | None:
    """Why the first loop of a file stays as it is, where nothing else has been said."""
    op = next((op for op in module.walk() if op.regions and _LOOP_NAME.search(op.name)), None)
    if op is None:
        return None
    if _is_loop(op):
        reason = Reason("cost", "it has no loop to fuse with, and no rule makes it faster on its own")
    else:
        clause = (
            f"this `{op.name}` is not a counted loop of the `affine` or `scf` dialect with a positive step"
        )
        reason = Reason("form", clause, "raise or convert it to `scf.for`")
    return reason.remark(module.source.place(op.start), "this loop stays as it is")


class UnliftedLoops:
    """Which region each loop of a file was read in."""

    def __init__(self, source: Source, table: OpTable) -> None:
        self._source, self._table = source, table
        self._homes: dict[Op, Program | None] = {}

    def enter(self, program: Program) -> None:
        opaque = set(program.opaque)
        self._homes.update({axis.op: program for statement in program.statements for axis in statement.axes})
        pending = list(program.ops)
        while pending:  # a loop that runs once is read, and leaves no axis
            op = pending.pop()
            if is_nest(op) and op not in opaque:
                self._homes[op] = program
                pending += (inner for block in op.blocks() for inner in block.ops)

    def give_up(self, first: Op) -> None:
        """On the region that starts there, which has a remark of its own."""
        for op in first.parent.ops:
            if op.start >= first.start and op not in self._homes:
                self._homes.update({inner: None for inner in op.walk() if inner not in self._homes})

    def remarks(self, module: Module) -> Iterator[Remark]:
        origins = Origins(module, self._table, False)
        pending: list[tuple[Block, bool]] = [(module.body, True)]
        while pending:
            block, runs = pending.pop()
            loops = [op for op in block.ops if _is_loop(op)] if runs else []
            yield from self._parted(block, loops, origins)
            for op in loops:
                if op not in self._homes:
                    yield self._opaque(op, origins).remark(
                        self._source.place(op.start), "this loop is left alone"
                    )
            for op in (op for op in block.ops if op.regions):
                enters = runs_in_order(op, self._table, around=runs)
                if runs and not enters and _hides_loops(op):
                    reason = Reason("unknown-op", "nothing says when its regions run", describe(op))
                    place = self._source.place(op.start)
                    yield reason.remark(place, f"the loops inside `{op.name}` are left alone")
                pending += [(inner, enters) for inner in op.blocks()]

    def _parted(self, block: Block, loops: list[Op], origins: Origins) -> Iterator[Remark]:
        """Neighbours that were read in different regions."""
        if len({self._homes.get(op) for op in loops} - {None}) < 2:
            return
        earlier, between = None, []
        for op in block.ops:
            if not (_is_loop(op) and self._homes.get(op)):
                between.append(op)
                continue
            if earlier and self._homes[earlier] is not self._homes[op]:
                reason = Reason(
                    "effort", "this block has too many dependences to be one region, and is cut here"
                )
                if is_top_level(block):
                    reason = Reason("region", "a declaration stands between them", "put them in one function")
                else:
                    reason = self._barrier([*between, earlier, op], origins) or reason
                subject = f"not fused with the loop on line {self._source.place(earlier.start).line}"
                yield reason.remark(self._source.place(op.start), subject)
            earlier, between = op, []

    def _barrier(self, ops: list[Op], origins: Origins) -> Reason | None:
        beyond: tuple[Origin, ...] = (origins.world, origins.callees)
        for op in (inner for outer in ops for inner in outer.walk()):
            if any(target in beyond for target, _ in origins.touched(op)):
                call = "calls" in self._table[op.name].flags
                clause = f"{noun(op)} could make threads wait for each other, so nothing moves across it"
                if "synchronizes" in self._table[op.name].flags:
                    return Reason("dependence", clause)
                note = Note(self._source.place(op.start), "nothing says what this does")
                remedy = "inline the function" if call else describe(op)
                return Reason("call" if call else "unknown-op", clause, remedy, (note,))
        return None

    def _opaque(self, op: Op, origins: Origins) -> Reason:
        form = op.form
        assert isinstance(form, LoopForm)
        if gives_back_stack(op):
            clause = "each of its iterations gives back the stack that it takes, which other loops would not"
            return Reason("form", clause, "put its body in a `memref.alloca_scope`")
        if form.numbered:
            clause = "its kind of reduction is given as a number, which differs between versions of MLIR"
            return Reason("form", clause, "print it in the pretty form")
        if form.unsigned:
            return Reason("form", "it compares its bounds as unsigned numbers", "use a signed loop")
        for result in (result for result in op.results if not (is_storable(result) or passed_on(result))):
            if result.type and result.type.kind == "tensor":
                return Reason("form", "it works on tensors", "add `--lower`")
            if result.type and result.type.kind == "memref":
                return Reason(
                    "form", "each iteration passes another memref on, so only its body is optimized"
                )
            what = f"a `{result.type.text}`" if result.type else "a value of unknown type"
            return Reason("form", f"it carries {what}, and only numbers and vectors can be followed")
        threaded = on_device(op, origins) or any(outer.name in PARALLEL for outer in (op, *ancestors(op)))
        if threaded and (barrier := self._barrier([op], origins)):
            return barrier
        outer = list(takewhile(_is_loop, ancestors(op)))
        if len(outer) >= MOST_AXES and all(map(self._homes.get, outer)):
            return Reason("effort", f"it is more than {MOST_AXES} loops deep")

        def varies(value: int | Value) -> bool:
            if isinstance(value, int) or isinstance(getattr(value.owner, "form", None), ConstantForm):
                return False
            return home(value).parent in outer

        if any(varies(dimension.step) for dimension in form.ranges):
            return Reason("range", "its step is worked out inside the loops around it")
        if any(varies(v) for r in form.ranges for v in (*r.lower.operands, *r.upper.operands)):
            return Reason("range", "its bounds are not affine in the indices of the loops around it")
        for index in (dimension.index for dimension in form.ranges):
            if index.type and index.type.kind != "index" and not op.results:
                remedy = "count with an `index`, and cast it in the body"
                clause = (
                    f"{index.name} is `{index.type.text}`, and is not known to run without wrapping around"
                )
                return Reason("form", clause, remedy)
        if is_graph(op.parent):
            return Reason("region", "its module is a graph, whose ops have no order", "put it in a function")
        if op.results:
            clause = "it runs at most once, or what it carries cannot be followed through its body"
            return Reason("form", clause)
        return Reason("range", "it runs at most once, or its step does not go with its bounds")
