"""eggfuse: a loop-fusion optimizer for MLIR whose transformations are checked e-graph rules."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from eggfuse.lock import exclusively

if TYPE_CHECKING:
    from eggfuse.alternatives.explorer import Exploration as Exploration
    from eggfuse.alternatives.explorer import explore as explore
    from eggfuse.alternatives.listing import Schedule as Schedule
    from eggfuse.authoring.catalogue import RuleEntry as RuleEntry
    from eggfuse.authoring.catalogue import list_rules as list_rules
    from eggfuse.authoring.check import Finding as Finding
    from eggfuse.authoring.check import RuleCheck as RuleCheck
    from eggfuse.authoring.check import check_rules as check_rules
    from eggfuse.batch import optimize_files as optimize_files
    from eggfuse.compiler.function import Function as Function
    from eggfuse.compiler.function import compile as compile
    from eggfuse.execution.compare import Verdict as Verdict
    from eggfuse.execution.compare import verify as verify
    from eggfuse.frontend.source import InputError as InputError
    from eggfuse.frontend.source import Source as Source
    from eggfuse.optimizer import Result as Result
    from eggfuse.optimizer import explain as explain
    from eggfuse.optimizer import optimize as optimize
    from eggfuse.report import Note as Note
    from eggfuse.report import Remark as Remark
    from eggfuse.report import Report as Report
    from eggfuse.tuning.results import Tuning as Tuning
    from eggfuse.tuning.tuner import tune as tune

__version__ = "0.1.0"

# Each name is imported when it is first used, so that the command line starts quickly.
_HOMES = {
    "InputError": "frontend.source",
    "Source": "frontend.source",
    "Result": "optimizer",
    "optimize": "optimizer",
    "compile": "compiler.function",
    "Function": "compiler.function",
    "tune": "tuning.tuner",
    "Tuning": "tuning.results",
    "Note": "report",
    "Remark": "report",
    "Report": "report",
    "explain": "optimizer",
    "explore": "alternatives.explorer",
    "Exploration": "alternatives.explorer",
    "Schedule": "alternatives.listing",
    "Verdict": "execution.compare",
    "verify": "execution.compare",
    "RuleEntry": "authoring.catalogue",
    "list_rules": "authoring.catalogue",
    "Finding": "authoring.check",
    "RuleCheck": "authoring.check",
    "check_rules": "authoring.check",
    "optimize_files": "batch",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'eggfuse' has no attribute {name!r}")
        with exclusively():  # a process that is forked in the middle of an import could never finish it
            found = globals()[name] = getattr(import_module(f"eggfuse.{_HOMES[name]}"), name)
        return found
