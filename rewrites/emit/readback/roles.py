"""Which values affine ops accept as dimensions and as symbols, by the rules of MLIR's verifier.

Lifting has a narrower view of its own, which the printer follows. This one checks the result.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from eggfuse.emit.code import Misprint
from eggfuse.frontend.ir import (
    AccessForm,
    Application,
    Block,
    ConditionForm,
    LoopForm,
    Op,
    SliceForm,
    Value,
    home,
    integer_of,
)
from eggfuse.model.program import Role
from eggfuse.ruleset.ops import OpTable

KEEP_DIMENSIONS = ("affine.apply", "affine.linearize_index", "affine.delinearize_index")


def symbols_of(application: Application) -> Sequence[Value]:
    return application.operands[len(application.operands) - application.symbols :]


def _verified(op: Op) -> Sequence[Application]:
    """The maps and sets of an op whose operands all have to be valid."""
    form = op.form
    if not op.name.startswith("affine."):
        return ()
    if isinstance(form, AccessForm):
        return (form.index,)
    if isinstance(form, LoopForm):
        return [bound for each in form.ranges for bound in (each.lower, each.upper)]
    return (form.constraints,) if isinstance(form, ConditionForm) else ()


def _size(memref: Value, position: Value) -> int | Value | None:
    """What an allocation or a view was given as that extent."""
    op, shape, k = memref.owner, memref.type.shape if memref.type else None, integer_of(position)
    if not isinstance(op, Op) or shape is None or k is None or not 0 <= k < len(shape):
        return None
    if op.name == "memref.alloc":
        return op.operands[shape[:k].count(None)] if shape[k] is None else shape[k]
    return op.form.sizes[k] if isinstance(op.form, SliceForm) and len(op.form.sizes) == len(shape) else None


class Roles:
    def __init__(self, table: OpTable, same: Mapping[Value, Value]) -> None:
        """`same` has the values that only stand for others."""
        self._table, self._same = table, same
        self._known: dict[Value, Role] = {}

    def trust(self, values: Iterable[Value]) -> None:
        """The input is valid, so those that it uses as symbols are symbols."""
        for value in values:
            if value.type and value.type.kind != "index":
                continue  # a memref can have a use in every region of the function
            uses = (symbols_of(application) for user in value.users for application in _verified(user))
            if self.of(value) != "symbol" and any(value in symbols for symbols in uses):
                self._known[value] = "symbol"

    def check(self, op: Op) -> None:
        for application in _verified(op):
            dimensions = len(application.operands) - application.symbols
            for k, value in enumerate(application.operands):
                role, wanted = self.of(value), "dimension" if k < dimensions else "symbol"
                if role not in ("symbol", wanted):
                    raise Misprint(f"{op.name} takes {value.name} as a {wanted}, which it is not")
        if op.name == "affine.apply" and isinstance(op.form, Application):
            for value in symbols_of(op.form):
                if self.of(value) == "dimension":
                    raise Misprint(f"affine.apply takes the dimension {value.name} as a symbol")

    def of(self, value: Value) -> Role:
        pending = [] if value in self._known else [value]
        while pending:  # chains of definitions can be too long for recursion
            last = pending[-1]
            self._known.setdefault(last, "neither")
            if missing := [source for source in self._sources(last) if source not in self._known]:
                pending += missing
            else:
                self._known[last] = self._role(pending.pop())
        return self._known[value]

    def _is_top_level(self, value: Value) -> bool:
        """Any op that does more than run its regions may start an affine scope, as a function does."""
        holder = home(self._same.get(value, value)).parent
        return holder is None or "sequential" not in self._table[holder.name].flags

    def _sources(self, value: Value) -> Sequence[Value]:
        """The values whose roles decide its own."""
        op = value.owner
        if value in self._same:
            return [self._same[value]]
        if isinstance(op, Block) or self._is_top_level(value) or not self._table[op.name].movable:
            return ()
        if op.name != "memref.dim":
            return op.operands
        size = _size(*(self._same.get(operand, operand) for operand in op.operands))
        return [size] if isinstance(size, Value) else ()

    def _role(self, value: Value) -> Role:
        op, roles = value.owner, {self._known[source] for source in self._sources(value)}
        if value in self._same:
            return roles.pop()
        if value.type and value.type.kind != "index":
            return "neither"
        if self._is_top_level(value):
            return "symbol"
        if isinstance(op, Block):
            form = op.parent.form if op.parent and op.parent.name.startswith("affine.") else None
            return "dimension" if isinstance(form, LoopForm) and value not in form.carried else "neither"
        if op.name == "memref.dim":
            size = _size(*(self._same.get(operand, operand) for operand in op.operands))
            fixed = self._is_top_level(op.operands[0]) or isinstance(size, int) or roles == {"symbol"}
            return "symbol" if fixed else "neither"
        if self._table[op.name].movable and roles <= {"symbol"}:
            return "symbol"
        return "dimension" if op.name in KEEP_DIMENSIONS and "neither" not in roles else "neither"
