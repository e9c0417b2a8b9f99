"""Checking that the program's own loads, stores, copies and subviews stay inside their arrays.

An assertion in a loop would hold the optimizer back. So each goes into a guard, which works out nothing
but subscripts. Only one that depends on what the program computes stays beside its access.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count

from eggfuse.compiler.entries import entry_name, with_entries
from eggfuse.compiler.signature import Signature
from eggfuse.compiler.slicing import Slice
from eggfuse.frontend.ir import AccessForm, Dim, Expr, FunctionForm, Op, SliceForm, Value
from eggfuse.frontend.parser import parse
from eggfuse.frontend.source import Source
from eggfuse.lowering.pipeline import run_passes
from eggfuse.model.statement import COPY
from eggfuse.ruleset.ops import OpTable

STAGE = "bounds"
_ATOMIC = "memref.atomic_rmw"
# For each kind of op that is checked, the ops that become one. The loops of a linalg op need no check.
_WRITTEN_AS = {
    ("affine.load", "affine.store"): r"affine\.(load|store)\b",
    ("memref.load", "memref.store"): r"memref\.(load|store)\b|tensor\.(extract|insert)\b",
    (_ATOMIC,): r"memref\.atomic_rmw\b",
    ("memref.subview",): r"memref\.subview\b|tensor\.(\w+_slice|concat|pad)\b",
    (COPY,): r"memref\.copy\b|tensor\.(\w*insert_slice|concat)\b|\.materialize_in_destination\b",
}
_OPERATORS = {"+": "addi", "*": "muli", "floordiv": "floordivsi", "ceildiv": "ceildivsi"}
_MARK = re.compile(r'"(eggfuse_access\d+)"')  # the message by which a check is found again
_SIMPLIFY = (
    "lower-affine,scf-forall-to-parallel,resolve-shaped-type-result-dims",
    "canonicalize,int-range-optimizations,canonicalize,cse",
)


class _Check:
    """The ops that assert it for one access."""

    def __init__(self, op: Op) -> None:
        self._op, self._lines = op, list[str]()
        self._names = (f"%bounds{op.start}_{k}" for k in count())

    def text(self, message: str) -> str:
        """On one line, so that each op of the program keeps its own."""
        for holds in self._conditions():
            self._lines.append(f'cf.assert {holds}, "{message}"')
        return "".join(f"{line} " for line in self._lines)

    def _new(self, op: str, *operands: str, type: str = "index") -> str:
        name = next(self._names)
        self._lines.append(f"{name} = {op} {', '.join(operands)} : {type}")
        return name

    def _index(self, number: int | Value) -> str:
        return number.name if isinstance(number, Value) else self._new("arith.constant", str(number))

    def _evaluated(self, expression: Expr, operands: Sequence[Value]) -> str:
        if isinstance(expression, int | Dim):
            return self._index(operands[expression.position] if isinstance(expression, Dim) else expression)
        left, right = (self._evaluated(side, operands) for side in (expression.left, expression.right))
        if expression.operator != "mod":
            return self._new(f"arith.{_OPERATORS[expression.operator]}", left, right)
        whole = self._new("arith.muli", self._new("arith.floordivsi", left, right), right)
        return self._new("arith.subi", left, whole)

    def _extent(self, memref: Value, dimension: int) -> str:
        assert memref.type
        return self._new("memref.dim", memref.name, self._index(dimension), type=memref.type.text)

    def _inside(self, subscript: str, memref: Value, dimension: int) -> str:
        """Without its sign, a negative subscript is larger than any extent."""
        return self._new("arith.cmpi ult,", subscript, self._extent(memref, dimension))

    def _has_no_overflow(self, size: str, stride: str) -> str:
        """Whether the distance that a slice spans fits an index."""
        steps = self._new("arith.maxsi", self._new("arith.subi", size, self._index(1)), self._index(1))
        most = self._new("arith.divsi", self._index(2**63 - 1), steps)
        magnitude = self._new("arith.maxsi", stride, self._new("arith.subi", self._index(0), stride))
        return self._new("arith.cmpi ule,", magnitude, most)

    def _conditions(self) -> Iterator[str]:
        form, operands = self._op.form, self._op.operands
        if isinstance(form, AccessForm):
            for k, subscript in enumerate(form.index.results):
                yield self._inside(self._evaluated(subscript, form.index.operands), form.memref, k)
        elif isinstance(form, SliceForm):
            for k, side in enumerate(zip(*form, strict=True)):
                first, size, stride = map(self._index, side)
                length = self._new("arith.muli", self._new("arith.subi", size, self._index(1)), stride)
                empty = self._new("arith.cmpi eq,", size, self._index(0))
                yield self._new("arith.cmpi sge,", size, self._index(0))
                for end in (first, self._new("arith.addi", first, length)):
                    yield self._new("arith.ori", empty, self._inside(end, operands[0], k), type="i1")
                if side[2] != 1:
                    yield self._has_no_overflow(size, stride)
        elif self._op.name == _ATOMIC:
            _, memref, *subscripts = operands
            for k, position in enumerate(subscripts):
                yield self._inside(position.name, memref, k)
        elif self._op.name == COPY:
            shapes = [(memref.type and memref.type.shape) or () for memref in operands]
            for k in range(min(map(len, shapes))):
                yield self._new("arith.cmpi eq,", *(self._extent(memref, k) for memref in operands))


def _with_checks(loops: Source, messages: Mapping[Op, str]) -> Source:
    checks = ((op.start, op.start, _Check(op).text(message)) for op, message in messages.items())
    return Source(loops.name, loops.spliced(checks))


def checked_ops(program: Source) -> set[str]:
    """The names of the ops that need a check, once this program is lowered."""
    return {
        name for names, pattern in _WRITTEN_AS.items() if re.search(pattern, program.text) for name in names
    }


def _guards(copy: Source, signatures: Sequence[Signature], table: OpTable) -> tuple[str, set[str]]:
    """Each guard cut down to the assertions that can run first, and the marks of the checks that cannot."""
    module, bodies, others = parse(copy), [], set[str]()
    guarded = {entry_name(k, STAGE): signature for k, signature in enumerate(signatures)}
    for function, name in ((op, op.form.symbol) for op in module.walk() if isinstance(op.form, FunctionForm)):
        assertions = [op for op in function.walk() if op.name == "cf.assert"]
        if name in guarded:
            guard, blocks = Slice(module, function, table, guarded[name]), function.regions[0]
            assertions = [op for op in assertions if not guard.take(op)]
            bodies.append((blocks[0].ops[0].start, blocks[-1].ops[-1].end, f"{guard.text()}func.return"))
        others.update(mark for op in assertions for mark in _MARK.findall(copy.text, op.start, op.end))
    return copy.spliced(bodies), others


def with_bounds_checks(
    loops: Source, names: Collection[str], signatures: Sequence[Signature], table: OpTable
) -> tuple[Source, str]:
    """The program with the checks that have to stay in it, and a module with the guards, if it needs any."""
    ops = {f"eggfuse_access{op.start}": op for op in parse(loops).walk() if op.name in names}
    if not ops:
        return loops, ""

    def message(op: Op) -> str:
        return f"the {op.name} on line {loops.place(op.start).line} of the loops is out of bounds"

    # A copy with every call inlined, and without the checks that are sure to hold.
    marked = with_entries(_with_checks(loops, {op: mark for mark, op in ops.items()}), signatures, STAGE)
    copy = Source(loops.name, run_passes(Source(loops.name, marked), _SIMPLIFY))
    guards, staying = _guards(copy, signatures, table)
    guards, checks = _MARK.subn(lambda mark: f'"{message(ops[mark[1]])}"', guards)
    checked = _with_checks(loops, {op: message(op) for mark, op in ops.items() if mark in staying})
    return checked, run_passes(Source(loops.name, guards), ["symbol-dce"]) if checks else ""
