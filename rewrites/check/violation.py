"""Why a plan was refused."""

from __future__ import annotations

from collections.abc import Iterable

from eggfuse.frontend.ir import Op
from eggfuse.model.schedule import Loop


class Violation(Exception):
    """`message` completes the sentence "the schedule ...", and `rules` made the part at fault."""

    def __init__(self, message: str, op: Op, rules: Iterable[str]) -> None:
        super().__init__(message)
        self.message, self.op, self.rules = message, op, tuple(rules)


def rules_of(loops: Iterable[Loop]) -> list[str]:
    return [rule for loop in loops for rule in loop.rules]
