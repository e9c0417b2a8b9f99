"""Why a plan was refused."""

from __future__ import annotations

from collections.abc import Iterable

from eggfuse.frontend.ir import Op


class Violation(Exception):
    """`message` completes the sentence "the schedule ...", and `rules` are those that made the part at fault."""

    def __init__(self, message: str, op: Op, rules: Iterable[str]) -> None:
        super().__init__(message)
        self.message, self.op, self.rules = message, op, tuple(rules)
