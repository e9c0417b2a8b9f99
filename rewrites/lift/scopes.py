"""Which ops of a file run one after the other."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from eggfuse.frontend.ir import Block, FunctionForm, GlobalForm, Module, Op
from eggfuse.frontend.segments import read_segment
from eggfuse.ruleset.ops import OpTable

_DEFINITION = re.compile(r"^[ \t]*(?:[#!]|\{-#)", re.MULTILINE)  # of an alias, or of resources


def is_top_level(block: Block) -> bool:
    return block.parent is None or block.parent.name == "builtin.module"


def is_graph(block: Block) -> bool:
    """In a module, a value may be used before it is defined. Its ops then have no order."""
    uses = ((op, user) for op in block.ops for value in op.results for user in value.users)
    return is_top_level(block) and any(user.start < op.start for op, user in uses)


def runs_in_order(op: Op, table: OpTable, *, around: bool) -> bool:
    """Whether the ops in its regions do, given whether those `around` it do. An unknown op's may not."""
    if isinstance(op.form, FunctionForm) or op.name == "builtin.module":
        return True
    return around and not table[op.name].flags.isdisjoint(("sequential", "launches"))


def _declares(op: Op, module: Module) -> bool:
    """An op whose syntax we do not know may define any symbol that it names."""
    if isinstance(op.form, FunctionForm | GlobalForm) or op.name.endswith(".module"):
        return True
    if op.form:
        return False
    tokens = read_segment(module.source.text, op.start, op.end, None, False).segment.tokens
    return "sym_name" in op.attributes or (not op.results and any(t.startswith("@") for t in tokens))


def top_level_stretches(block: Block, module: Module) -> Iterator[tuple[bool, Sequence[Op]]]:
    """Its ops, and whether they are code. Code never moves past a declaration or an alias."""
    if is_graph(block):
        yield False, block.ops
        return
    ops, start = block.ops, 0
    declares = [_declares(op, module) for op in ops]
    for k, op in enumerate(ops[1:], 1):
        if declares[k] or declares[k - 1] or _DEFINITION.search(module.source.text, ops[k - 1].end, op.start):
            yield not declares[start], ops[start:k]
            start = k
    yield not declares[start], ops[start:]
