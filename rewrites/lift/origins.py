"""Which allocation, argument or global each memref of a function comes from, and whether it escapes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, islice

from eggfuse.frontend.ir import (
    AccessForm,
    Block,
    FunctionForm,
    GlobalForm,
    LoopForm,
    Module,
    Op,
    StructuredForm,
    SymbolForm,
    Value,
    ancestors,
    function_around,
    home,
)
from eggfuse.lift.carried import alternatives, only_passes_on, passed_on
from eggfuse.lift.scopes import is_top_level
from eggfuse.model.memory import Origin, Provenance
from eggfuse.passes import Pass
from eggfuse.ruleset.ops import OpTable

DEEPEST_CALL = 24
# The memory spaces in which an allocation is one buffer for all the threads of a group, and for only one.
_WORKGROUP = re.compile(r"^[37]\b|workgroup|shared", re.IGNORECASE)
_PER_THREAD = ("", "#gpu.address_space<private>", "#spirv.storage_class<Function>")


@dataclass
class Summary:
    """What a call does. Arguments are named by position, globals by origin."""

    reads: set[int | Origin] = field(default_factory=set)
    writes: set[int | Origin] = field(default_factory=set)
    captured: set[int] = field(default_factory=set)
    reinterprets: bool = False  # it may reach outside the views that it is given


def _spelling(target: int | Origin) -> str:
    return target.name if isinstance(target, Origin) else str(target)


def may_be_memref(value: Value) -> bool:
    return value.type is None or value.type.kind == "memref"


def _may_branch_back(op: Op) -> bool:
    """Whether its blocks could form a loop, which need not end."""
    return any(len(region) > 1 for region in op.regions)


class Origins:
    """Escape analysis ignores the order of ops: memory that escapes anywhere has escaped everywhere."""

    def __init__(
        self, module: Module, table: OpTable, assume_noalias: bool, only: Pass | None = None
    ) -> None:
        self.module, self.table, self._only = module, table, only
        self.world = Origin("whatever an unknown op can reach", Provenance.WORLD)
        self.callees = Origin("whatever an external function can reach", Provenance.CALLEES)
        self.exit = Origin("the end of the program", Provenance.EXIT)
        self._assume_noalias = assume_noalias
        self.is_device_code = cache(self._is_device_code)
        self._may_wait = cache(lambda op: any(self.may_synchronize(o) for b in op.blocks() for o in b.ops))
        self._origins: dict[Value | Op | str, Origin] = {}
        self._symbols: dict[Block, dict[str, Op]] = {}
        self._summaries: dict[Op, Summary | None] = {}
        self._calls_in_progress = 0

    def may_change(self, nest: Op) -> bool:
        """Whether the nest that starts there is lifted as one: a named pass leaves other loops whole."""
        return self._only is None or self._only.covers(nest, ancestors(nest))

    def viewed(self, value: Value) -> Value | None:
        """The memref that `value` is a view of."""
        op = value.owner
        if isinstance(op, Block) or isinstance(op.form, LoopForm):
            return passed_on(value)
        behaviour = self.table[op.name]
        position = op.results.index(value) if "separates" in behaviour.flags else behaviour.operand("views")
        return op.operands[position] if position is not None and position < len(op.operands) else None

    def of(self, value: Value) -> Origin:
        views: dict[Value, None] = {}
        while value not in self._origins and value not in views and (source := self.viewed(value)):
            views[value] = None
            value = source
        if value not in self._origins:
            origin = self._origins[value] = self._classify(value)
            origin.roots = self._roots(value)
        self._origins.update(dict.fromkeys(views, self._origins[value]))
        return self._origins[value]

    def _roots(self, value: Value) -> frozenset[Origin]:
        pending, seen, roots = list(alternatives(value)), {value}, set()
        while pending:
            if (value := pending.pop()) not in seen:
                seen.add(value)
                if sources := [source] if (source := self.viewed(value)) else alternatives(value):
                    pending += sources
                else:
                    roots.add(self.of(value))
        return frozenset(roots)

    def _classify(self, value: Value) -> Origin:
        origin = Origin(value.name, Provenance.UNKNOWN, value, value.type)
        owner = value.owner
        if isinstance(owner, Op):
            if isinstance(owner.form, SymbolForm) and "pure" in self.table[owner.name].flags:
                return self._global(owner, owner.form.symbol, value)
            if "allocates" in self.table[owner.name].flags:
                origin.allocation = owner
                escapes = self._escapes(value, origin.users)
                shared = value.type and self._may_be_shared(owner, value.type.space)
                origin.provenance = Provenance.ESCAPED if escapes or shared else Provenance.PRIVATE
        elif (function := owner.parent) and isinstance(function.form, FunctionForm):
            if owner is not function.regions[0][0]:
                return origin
            position = owner.arguments.index(value)
            if position >= len(function.form.parameters):  # a `gpu.func` allocates its attributions
                origin.provenance = Provenance.ESCAPED
            elif self._assume_noalias or function.form.noalias[position]:
                origin.provenance = Provenance.ESCAPED if self._escapes(value, []) else Provenance.NOALIAS
            else:
                origin.provenance = Provenance.ARGUMENT
        return origin

    def _may_be_shared(self, allocation: Op, space: str) -> bool:
        """In a space that we do not know, other threads could see it only if they can be waited for."""
        if space in _PER_THREAD:
            return False
        function = function_around(allocation)
        return bool(_WORKGROUP.search(space)) or function is None or self._may_wait(function)

    def _global(self, user: Op, symbol: str, value: Value) -> Origin:
        declaration = self._declaration(user, symbol)
        constant = declaration and isinstance(declaration.form, GlobalForm) and declaration.form.constant
        origin = Origin(f"@{symbol}", Provenance.PRIVATE if constant else Provenance.GLOBAL, None, value.type)
        return self._origins.setdefault(declaration or symbol, origin)

    def _declaration(self, user: Op, symbol: str) -> Op | None:
        outer = (user, *ancestors(user))
        function = next(op for op in outer if isinstance(op.form, FunctionForm) or is_top_level(op.parent))
        if function.parent not in self._symbols:
            self._symbols[function.parent] = {
                op.form.symbol: op
                for op in function.parent.ops
                if isinstance(op.form, FunctionForm | GlobalForm)
            }
        return self._symbols[function.parent].get(symbol)

    def _escapes(self, root: Value, users: list[Op], *, by_return: bool = False) -> bool:
        """Also appends to `users` the ops that look at the contents of `root` or a view of it."""
        escapes, pending, seen, top = False, [root], {root}, home(root)
        while pending:
            value = pending.pop()
            for op in value.users:
                behaviour = self.table[op.name]
                defined = chain(op.results, *(block.arguments for block in op.blocks()))
                views = [r for r in defined if self.viewed(r) is value and r not in seen]
                seen.update(views)
                pending += views
                if not (views or behaviour.operand("inspects") == 0 or behaviour.operand("frees") == 0):
                    users.append(op)
                if "returns" in behaviour.flags:
                    escapes |= by_return
                else:
                    escapes = escapes or self._captures(op, value) or self._hidden(op, top)
        return escapes

    def _hidden(self, op: Op, top: Block) -> bool:
        """Whether an unknown op stands between `op` and `top`: it may run `op` at any time."""
        while op.parent is not top and op.parent.parent:
            op = op.parent.parent
            if not self.table[op.name].known:
                return True
        return False

    def _captures(self, op: Op, value: Value) -> bool:
        behaviour = self.table[op.name]
        if isinstance(op.form, AccessForm):
            return not behaviour.known or op.form.stored is value
        structured = "structured" in behaviour.flags and isinstance(op.form, StructuredForm)
        if structured or "separates" in behaviour.flags or only_passes_on(op, value):
            return False
        positions = {k for k, operand in enumerate(op.operands) if operand is value}
        if "calls" in behaviour.flags:
            summary = self.summary(op)
            return summary is None or not positions.isdisjoint(summary.captured)
        return not positions <= {position for _, position in behaviour.roles}

    def touched(self, op: Op) -> Iterator[tuple[Value | Origin, bool]]:
        """The memrefs and other memory that `op` itself may touch, and whether it may write them."""
        behaviour = self.table[op.name]
        if "synchronizes" in behaviour.flags:
            yield self.world, True
        elif "aborts" in behaviour.flags or _may_branch_back(op):
            yield self.exit, True
        if "calls" in behaviour.flags:
            summary = self.summary(op)
            if summary is None:
                yield self.world if self._callee(op) else self.callees, True
                return
            for target in sorted(summary.reads | summary.writes, key=_spelling):
                yield op.operands[target] if isinstance(target, int) else target, target in summary.writes
        elif "structured" in behaviour.flags and isinstance(op.form, StructuredForm):
            yield from ((value, False) for value in op.form.inputs if may_be_memref(value))
            yield from ((value, True) for value in op.form.outputs if may_be_memref(value))
        elif not behaviour.known or "structured" in behaviour.flags:
            yield self.world, True
        else:
            for role, position in behaviour.roles:
                if position >= len(op.operands):
                    yield self.world, True
                elif role not in ("inspects", "views") and may_be_memref(op.operands[position]):
                    yield op.operands[position], role not in ("loads", "reads")

    def may_synchronize(self, op: Op) -> bool:
        """Whether it holds an op that could be a barrier between threads."""
        targets = (target for inner in op.walk() for target, _ in self.touched(inner))
        return any(target is self.world or target is self.callees for target in targets)

    def _is_device_code(self, function: Op) -> bool:
        """Whether it runs an op that only a device has, be it in a function that it calls."""
        pending, seen = [function], {function}
        while pending:
            for op in (op for block in pending.pop().blocks() for op in block.ops):
                flags = self.table[op.name].flags
                if "device" in flags:
                    return True
                if op.regions and "launches" not in flags:
                    pending.append(op)
                elif "calls" in flags and (callee := self._callee(op)) and callee not in seen:
                    seen.add(callee)
                    pending.append(callee)
        return False

    def _callee(self, call: Op) -> Op | None:
        """None if it is external."""
        callee = self._declaration(call, call.form.symbol) if isinstance(call.form, SymbolForm) else None
        return callee if callee and any(callee.blocks()) else None

    def summary(self, call: Op) -> Summary | None:
        """None if the callee is external or recursive. Its operands have then escaped."""
        callee = self._callee(call)
        if callee is None or self._calls_in_progress > DEEPEST_CALL:
            return None
        if len(callee.regions[0][0].arguments) != len(call.operands):
            return None
        if callee not in self._summaries:
            self._summaries[callee] = None
            self._calls_in_progress += 1
            self._summaries[callee] = self._summarize(callee)
            self._calls_in_progress -= 1
        return self._summaries[callee]

    def _summarize(self, callee: Op) -> Summary:
        arguments = {value: k for k, value in enumerate(callee.regions[0][0].arguments)}
        captured = {
            k for v, k in arguments.items() if may_be_memref(v) and self._escapes(v, [], by_return=True)
        }
        summary = Summary(writes={self.exit} if _may_branch_back(callee) else set(), captured=captured)
        for op in islice(callee.walk(), 1, None):
            inner = self.summary(op) if "calls" in self.table[op.name].flags else None
            summary.reinterprets |= op.name == "memref.reinterpret_cast" or bool(inner and inner.reinterprets)
            for target, write in self.touched(op):
                origin = target if isinstance(target, Origin) else self.of(target)
                found = summary.writes if write else summary.reads
                if origin.value in arguments:
                    found.add(arguments[origin.value])
                elif origin.provenance is Provenance.UNKNOWN:
                    summary.writes.add(self.callees)
                elif not origin.allocation:
                    found.add(origin)
        return summary
