"""`eggfuse explain`, for Python."""

from __future__ import annotations

from typing import Unpack

from eggfuse.optimizer import optimize
from eggfuse.options import Settings
from eggfuse.report import Report


def explain(text: str, *, filename: str = "<input>", **settings: Unpack[Settings]) -> Report:
    """What `optimize` does to each loop, and why the rest stay apart. Print it, or read its `remarks`."""
    return optimize(text, filename=filename, **settings).report
