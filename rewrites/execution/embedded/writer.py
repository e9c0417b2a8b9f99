"""The Python source of one function in the making.

Each SSA value is a local variable: a scalar as `elements` describes it, a flat tuple for a vector, or a
`View`. The first parameter, `m`, is the `Machine`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import prod
from typing import Any, TypeVar

from eggfuse.execution.embedded import arithmetic
from eggfuse.execution.outcome import Undecided
from eggfuse.execution.program import Program
from eggfuse.frontend.ir import Application, Binary, Dim, Expr, Op, Type, Value
from eggfuse.frontend.types import scalar_of

F = TypeVar("F")

AFFINE = {
    "+": "({} + {})",
    "*": "{} * ({})",
    "floordiv": "({} // ({}))",
    "ceildiv": "(-(-({}) // ({})))",
    "mod": "({} % ({}))",
}


def form_of(op: Op, kind: type[F]) -> F:
    if not isinstance(op.form, kind):
        raise Undecided(f"the embedded engine cannot read this {op.name}")
    return op.form


def type_of(value: Value) -> Type:
    if value.type is None:
        raise Undecided(f"the type of {value.name} is not known")
    return value.type


def shape_of(type: Type) -> tuple[int, ...]:
    """Of a vector; empty for a scalar."""
    if type.kind == "tensor" or (type.kind == "vector" and type.shape is None):
        raise Undecided(f"the embedded engine has no values of type {type.text}")
    return tuple(size or 0 for size in type.shape or ()) if type.kind == "vector" else ()


def lane_count(type: Type) -> int:
    return prod(shape_of(type))


def packed(items: Iterable[object]) -> str:
    return "(" + "".join(f"{item}, " for item in items) + ")"


class Writer:
    def __init__(self, program: Program, function: Op, parallel: bool) -> None:
        self.text, self.resources = program.module.source.text, program.resources
        self.op = function
        self.parallel = parallel  # whether accesses here may race
        self.lines: list[str] = []
        self.origins: list[Op] = []  # of each line
        self.indent = 0
        self.names: dict[Value, str] = {}
        self.integers: dict[Value, int] = {}
        self.defined: set[Value] = set()  # never come from uninitialised memory
        self.constants: dict[str, Any] = {}

    def emit(self, line: str) -> None:
        self.lines.append(" " * self.indent + line)
        self.origins.append(self.op)

    @contextmanager
    def suite(self, header: str) -> Iterator[None]:
        self.emit(header + ":")
        self.indent += 1
        self.emit("pass")
        yield
        self.indent -= 1

    def name(self, value: Value | int) -> str:
        if isinstance(value, int) or value in self.integers:
            return f"({value if isinstance(value, int) else self.integers[value]})"
        return self.names.setdefault(value, f"v{len(self.names)}")

    def names_of(self, values: Iterable[Value | int]) -> str:
        return packed(map(self.name, values))

    def constant(self, value: object) -> str:
        """A name for an object. Nothing that the input spells becomes Python code."""
        name = f"k{len(self.constants)}"
        self.constants[name] = value
        return name

    def result(self, expression: str) -> None:
        self.emit(f"{self.name(self.op.results[0])} = {expression}")

    def spelled(self, pattern: str) -> str:
        """What the group of `pattern` matches in the text of the op, for syntax that has no form."""
        found = re.compile(pattern).search(self.text, self.op.start, self.op.end)
        if not found:
            raise Undecided(f"the embedded engine cannot read this {self.op.name}")
        return found[1]

    def assign(self, targets: Sequence[Value], sources: Sequence[Value]) -> None:
        if targets:
            self.emit(f"{self.names_of(targets)} = {self.names_of(sources)}")

    def apply(self, application: Application) -> list[str]:
        """As compiled code works it out, so that a result or a dividend that overflows wraps around."""

        def fitted(expr: Expr) -> str:
            overflows = isinstance(expr, Binary) and expr.operator in "+*"
            return arithmetic.wrapped(spell(expr)) if overflows else spell(expr)

        def spell(expr: Expr) -> str:
            if isinstance(expr, int):
                return self.name(expr)
            if isinstance(expr, Dim):
                return self.name(application.operands[expr.position])
            left = spell(expr.left) if expr.operator in "+*" else fitted(expr.left)
            return AFFINE[expr.operator].format(left, spell(expr.right))

        return [fitted(expr) for expr in application.results]

    def extremum(self, which: str, application: Application) -> str:
        terms = self.apply(application)
        return f"{which}{packed(terms)}" if terms[1:] else terms[0]

    def compute(
        self, name: str, operands: Sequence[Value], result: Type, flags: frozenset[str] = frozenset()
    ) -> str:
        """One of `arithmetic.OPS`, on scalars or lane by lane. Any undefined operand makes it undefined."""
        vector = type_of(operands[0]).kind == "vector"
        names = list("abc"[: len(operands)]) if vector else list(map(self.name, operands))
        source = scalar_of(type_of(operands[0]))
        value = arithmetic.expression(name, names, source, scalar_of(result), flags)
        doubts = [f"{n} is None" for n, v in zip(names, operands, strict=True) if v not in self.defined]
        if doubts:
            value = f"None if {' or '.join(doubts)} else {value}"
        return (
            f"tuple(map(lambda {', '.join(names)}: {value}, *{self.names_of(operands)}))" if vector else value
        )
