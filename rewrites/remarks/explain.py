"""`eggfuse explain`, for Python."""

from __future__ import annotations

from typing import Unpack

from eggfuse.frontend.source import Source
from eggfuse.optimizer import run
from eggfuse.options import Settings, options_from
from eggfuse.report import Report


def explain(
    text: str, *, filename: str = "<input>", facts: bool = False, **settings: Unpack[Settings]
) -> Report:
    """What `optimize` does to each loop, and why the rest stay apart. Print it, or read its `remarks`.

    With `facts`, it also lists what rules can ask about each loop.
    """
    return run(Source(filename, text.removeprefix("\ufeff")), options_from(settings), facts=facts).report
