"""Dropping the stores that nothing reads, with the work that only they need."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import groupby

from eggfuse.frontend.ir import Value
from eggfuse.model.memory import Buffer
from eggfuse.model.program import Program
from eggfuse.model.statement import Combine, Move, Run, Statement, Step
from eggfuse.model.steps import accesses_of, is_store, operands_of, results_of


def _needed_steps(statement: Statement, is_needed: Callable[[Buffer], bool]) -> Sequence[Step]:
    (part,) = statement.parts
    if statement.pinned or all(is_needed(buffer) for buffer, slot in statement.slots if slot.written):
        return part.steps
    used: set[Value] = set(statement.top.results)
    kept = []
    for step in reversed(part.steps):
        if isinstance(step, Move) and step.access.write:
            stays = is_needed(step.access.buffer)
        else:
            stays = isinstance(step, Combine) or (
                isinstance(step, Run) and not (step.pure and statement.axes)
            )
        if stays or not used.isdisjoint(results_of(step)):
            used.update(operands_of(step))
            kept.append(step)
    return kept[::-1]


def _with_steps(statement: Statement, steps: Sequence[Step]) -> Statement:
    (part,) = statement.parts
    names = {inner.name for s in steps if isinstance(s, Run) for op in s.ops for inner in op.walk()}
    work = tuple([work for work in part.work if work.op in names or not work.times])
    return statement.running([part._replace(steps=tuple(steps), work=work)])


def pruned(
    program: Program, may_go: Callable[[Buffer], bool]
) -> tuple[list[Statement], dict[Buffer, list[Statement]]]:
    """The statements that are left, and for each temporary those that no longer store to it.

    A total that only its own updates read is as dead as any other value.
    """
    read: set[Buffer] = set()  # by steps that are needed, in this nest or later

    def is_needed(buffer: Buffer) -> bool:
        return buffer in read or buffer not in program.temporaries or not may_go(buffer)

    left: list[Statement] = []
    dead: dict[Buffer, list[Statement]] = {}
    for top, group in groupby(reversed(program.statements), lambda statement: statement.top):
        nest, known = list(group), -1
        if top in program.frees:
            left += nest
            continue
        while known < len(read):
            known, needed = len(read), [_needed_steps(statement, is_needed) for statement in nest]
            read.update(a.buffer for steps in needed for s in steps for a in accesses_of(s) if not a.write)
            # A loop with a run-time step passes on the elements that it skips.
            read.update(b for s in nest if not s.shape.domain.exact for b in s.buffers)
        for statement, steps in zip(nest, needed, strict=True):
            if len(steps) == len(statement.parts[0].steps):
                left.append(statement)
                continue
            left += [_with_steps(statement, steps)] if steps else []
            for step in filter(is_store, statement.parts[0].steps):
                if step not in steps:
                    dead.setdefault(accesses_of(step)[0].buffer, []).append(statement)
    return left[::-1], dead
