"""eggfuse: a loop-fusion optimizer for MLIR whose transformations are checked e-graph rules."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eggfuse.frontend.source import InputError as InputError
    from eggfuse.frontend.source import Source as Source
    from eggfuse.optimizer import Result as Result
    from eggfuse.optimizer import optimize as optimize
    from eggfuse.report import Remark as Remark
    from eggfuse.report import Report as Report

__version__ = "0.1.0"

# Each name is imported when it is first used, so that the command line starts quickly.
_HOMES = {
    "InputError": "frontend.source",
    "Source": "frontend.source",
    "Result": "optimizer",
    "optimize": "optimizer",
    "Remark": "report",
    "Report": "report",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'eggfuse' has no attribute {name!r}")
        return getattr(import_module(f"eggfuse.{_HOMES[name]}"), name)
