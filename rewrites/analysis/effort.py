"""Limits on the work of isl: for one question, and for all the questions about one region.

Work is counted in isl's operations, not in seconds, so a busy machine prints what an idle one does. A region
pays once for each answer that it uses, even one that is remembered, so earlier files make no difference.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

import islpy as isl

from eggfuse.model.memory import SHAPES_KEPT

MOST_OPERATIONS = 400_000  # for one question
LEAST_COUNTED = 64

# Ours alone, so that the limit leaves other users of islpy alone. Objects of two contexts must never meet:
# every set and map starts in `sets`, and other modules pass numbers as `int`, not as `isl.Val`.
CONTEXT = isl.Context()
CONTEXT.set_max_operations(MOST_OPERATIONS)
_Arguments = ParamSpec("_Arguments")
_Value = TypeVar("_Value")


class TooHard(Exception):
    """An analysis ran out of its budget."""


@dataclass(eq=False, slots=True)
class _Answer:
    value: Any = None
    found: bool = False
    operations: int = 0
    parts: list[_Answer] = field(default_factory=list)  # the other answers that it took


class Budget:
    """What isl may still spend on one region."""

    def __init__(self, operations: int) -> None:
        self.left = operations
        self._paid: set[_Answer] = set()

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """Questions that are asked inside raise `TooHard` once it is spent."""
        _budgets.append(self)
        try:
            yield
        finally:
            _budgets.pop()

    def pay(self, answer: _Answer) -> None:
        if answer not in self._paid:
            self._paid.add(answer)
            self.left -= answer.operations
            for part in answer.parts:
                self.pay(part)


_budgets: list[Budget] = []
_unfinished: list[_Answer] = []


def _operations() -> int:
    """Since the last call, to within a third. isl does not tell its count, but fails under a lower limit."""
    limit = MOST_OPERATIONS
    with suppress(isl.Error):
        while limit > LEAST_COUNTED:
            CONTEXT.set_max_operations(limit)
            isl.Val.zero(CONTEXT)
            limit = limit * 2 // 3
    CONTEXT.set_max_operations(MOST_OPERATIONS)
    CONTEXT.reset_operations()
    return limit


def question(ask: Callable[_Arguments, _Value]) -> Callable[_Arguments, _Value]:
    """Remember the answers, and raise `TooHard` for one that takes too much work."""

    @lru_cache(SHAPES_KEPT)
    def answered(*arguments: Any, **keywords: Any) -> _Answer:
        if _unfinished:
            _unfinished[-1].operations += _operations()
        CONTEXT.reset_operations()
        _unfinished.append(answer := _Answer())
        try:
            with suppress(isl.Error, TooHard):
                answer.value, answer.found = ask(*arguments, **keywords), True
        finally:
            _unfinished.pop()
            answer.operations += _operations()
        return answer

    @wraps(ask)
    def budgeted(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Value:
        answer = answered(*arguments, **keywords)  # type: ignore[arg-type]
        if _unfinished:
            _unfinished[-1].parts.append(answer)
        elif _budgets:
            _budgets[-1].pay(answer)
            if _budgets[-1].left < 0:
                raise TooHard("analysing it takes more work than one region may")
        if not answer.found:
            raise TooHard("isl gave up on its subscripts")
        value: _Value = answer.value
        return value

    return budgeted
