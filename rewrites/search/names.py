"""The facts by which a rule picks out a buffer or a region. Each method answers the one of its name."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from eggfuse.frontend.ir import Block, FunctionForm, LoopForm, Op
from eggfuse.model.memory import Buffer, size_in_bytes
from eggfuse.model.statement import COPY, Statement
from eggfuse.ruleset.loader import RuleSet
from eggfuse.search.terms import Subject, Term

LARGEST_FACT = 2**62  # a fact has to fit an `i64`
BY_NAME = frozenset(
    {
        *("in-function", "in-region", "index", "loop-number", "reads", "writes", "passes"),
        *("Index", "Reading", "Writing", "WithOp", "Value"),
    }
)


@lru_cache(64)
def tells_apart(ruleset: RuleSet) -> bool:
    """Whether it can make a difference between statements that have the same shapes."""
    return bool(ruleset.wishes) or any(
        BY_NAME & (rule.asks() | rule.makes()) for rule in ruleset.rules.values()
    )


def _function(op: Op) -> Op:
    """The one around it, or else the outermost op."""
    while not isinstance(op.form, FunctionForm) and op.parent.parent:
        op = op.parent.parent
    return op


@lru_cache(2)
def _numbers(scope: Op | Block) -> Mapping[Op, int]:
    ops = (op for top in ([scope] if isinstance(scope, Op) else scope.ops) for op in top.walk())
    loops = (op for op in ops if isinstance(op.form, LoopForm) or op.name == COPY)
    return {op: number for number, op in enumerate(loops, 1)}


def loop_number(op: Op) -> int:
    """Its place among the loops and copies of its function, from 1. Zero for any other op."""
    around = _function(op)
    return _numbers(around if isinstance(around.form, FunctionForm) else around.parent).get(op, 0)


def whereabouts(first_loop: Op) -> Iterator[Term]:
    """The rows that hold in every e-graph of a region."""
    if isinstance(function := _function(first_loop).form, FunctionForm):
        yield "in-function", f"@{function.symbol}"
    yield "in-region", loop_number(first_loop)


def array(buffer: Buffer) -> Term:
    return "Array", buffer.name


@dataclass
class BufferFacts:
    """What every rule can ask. Each transformation adds the facts that only it can answer."""

    buffer: Buffer

    def named(self) -> list[tuple[str]]:
        return [(name,) for name in dict.fromkeys([self.buffer.name, self.buffer.origin.name])]

    def element_type(self) -> list[tuple[str]]:
        return [(self.buffer.element.text,)] if self.buffer.element else []

    def memory_space(self) -> list[tuple[str]]:
        return [(self.buffer.origin.type.space if self.buffer.origin.type else "",)]

    def buffer_bytes(self) -> int | None:
        sizes = [extent and extent.as_int() for extent in self.buffer.extents]
        width = size_in_bytes(self.buffer.element)
        if width is None or None in sizes:
            return None
        return min(width * math.prod(size or 0 for size in sizes), LARGEST_FACT)


def array_facts(subject: Subject, statements: Iterable[Statement]) -> BufferFacts | None:
    """If `subject` is an `Array` that one of the statements touches."""
    buffers = (buffer for statement in statements for buffer in statement.buffers)
    return next((BufferFacts(buffer) for buffer in buffers if (array(buffer),) == subject), None)
