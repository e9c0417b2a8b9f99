"""The functions and globals of a parsed file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from eggfuse.execution.literals import resources
from eggfuse.frontend.ir import Block, FunctionForm, GlobalForm, Module, Op
from eggfuse.frontend.lexer import unquote

SYMBOL = re.compile(r'@("[^"]*"|[\w$.]+)')
_Node = TypeVar("_Node")


@dataclass(eq=False)
class Program:
    """The contents of one `module`, without those of the modules inside it."""

    module: Module
    resources: Mapping[str, str]
    symbols: dict[str, Op] = field(default_factory=dict)
    functions: dict[str, FunctionForm] = field(default_factory=dict)
    globals: dict[str, GlobalForm] = field(default_factory=dict)
    others: list[Op] = field(default_factory=list)

    def text(self, op: Op) -> str:
        return self.module.source.text[op.start : op.end]

    def body(self, symbol: str) -> list[Block]:
        return list(self.symbols[symbol].blocks())

    def entries(self) -> list[str]:
        """The functions that can be called from outside."""
        return [symbol for symbol, form in self.functions.items() if form.public and self.body(symbol)]

    @cached_property
    def references(self) -> dict[str, set[str]]:
        """For each symbol, the others that its text names."""
        return {
            symbol: {unquote(name) for name in SYMBOL.findall(self.text(op))} & self.symbols.keys()
            for symbol, op in self.symbols.items()
        }

    def reached(self, entry: str) -> Iterator[Op]:
        """The functions and globals that a call of `entry` can reach, and the ops in them."""
        for symbol in closure([entry], self.references):
            yield from self.symbols[symbol].walk()

    def variables(self, entry: str) -> set[str]:
        """The mutable globals that a call of `entry` can reach."""
        reached = closure([entry], self.references)
        return {symbol for symbol in reached if symbol in self.globals and not self.globals[symbol].constant}


def closure(start: Iterable[_Node], edges: Mapping[_Node, Iterable[_Node]]) -> set[_Node]:
    reached = set(start)
    pending = list(reached)
    while pending:
        fresh = set(edges.get(pending.pop(), ())) - reached
        reached |= fresh
        pending += fresh
    return reached


def programs(module: Module) -> list[Program]:
    """One for each module that is not just a wrapper of others, in source order."""
    blobs = resources(module.source.text, module.body.ops[0].start) if module.body.ops else {}

    def gather(ops: list[Op]) -> Iterator[Program]:
        program = Program(module, blobs)
        for op in ops:
            if op.name == "builtin.module":
                yield from gather([inner for block in op.blocks() for inner in block.ops])
            elif isinstance(op.form, FunctionForm):
                program.symbols[op.form.symbol], program.functions[op.form.symbol] = op, op.form
            elif isinstance(op.form, GlobalForm):
                program.symbols[op.form.symbol], program.globals[op.form.symbol] = op, op.form
            else:
                program.others.append(op)
        if program.symbols or program.others:
            yield program

    return list(gather(module.body.ops))
