"""What a saved schedule calls things. No name depends on a size, or on a line of the input."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

from eggfuse.frontend.ir import FunctionForm, ancestors
from eggfuse.model.memory import Buffer
from eggfuse.model.plan import Variant
from eggfuse.model.program import Parameter, Program
from eggfuse.model.statement import Statement

_Named = TypeVar("_Named", bound=Hashable)


def _numbered(names: Iterable[tuple[_Named, str]], separator: str = "/") -> dict[_Named, str]:
    """The second thing called `%t` is `%t/2`."""
    seen, unique = Counter[str](), {}
    for thing, name in names:
        seen[name] += 1
        unique[thing] = name if seen[name] == 1 else f"{name}{separator}{seen[name]}"
    return unique


def function_of(program: Program) -> str:
    """Empty for loops that stand in no function."""
    forms = (op.form for op in ancestors(program.ops[0]))
    return next((f"@{form.symbol}" for form in forms if isinstance(form, FunctionForm)), "")


def _statement(statement: Statement) -> str:
    written = [buffer for buffer, slot in statement.slots if slot.written]
    if statement.axes and written:
        return min(written, key=lambda buffer: bool(buffer.cell)).name
    return statement.top.name


def statement_names(program: Program) -> dict[Statement, str]:
    """A statement in a loop is called after the buffer or value that it writes, any other after its op."""
    return _numbered((statement, _statement(statement)) for statement in program.statements)


def leaf_names(variant: Variant) -> dict[Statement, str]:
    """Each statement has the name of the one in the input that it comes from; its second piece is `%t:2`."""
    source = statement_names(variant.lifted)
    return _numbered(
        (
            (statement, source[variant.original(statement)] + ":copy" * statement.parts[-1].added)
            for statement in variant.program.statements
        ),
        ":",
    )


def buffer_names(*programs: Program) -> dict[Buffer, str]:
    """The input's buffers are named first, and keep their names in every variant."""
    buffers = dict.fromkeys(buffer for program in programs for buffer in program.accessors)
    return _numbered((buffer, buffer.name) for buffer in buffers)


def _parameter(parameter: Parameter) -> str:
    if parameter.extent_of:
        memref, dimension = parameter.extent_of
        return f"{memref.name}[{dimension}]"
    return parameter.value.name if parameter.value else "?"


def parameter_names(program: Program) -> Mapping[str, str]:
    return _numbered((variable, _parameter(parameter)) for variable, parameter in program.parameters.items())


def index_names(statement: Statement) -> Mapping[str, str]:
    """For each of its counters."""
    return _numbered((f"i{k}", axis.name) for k, axis in enumerate(statement.axes))
