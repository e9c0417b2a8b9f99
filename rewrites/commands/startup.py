"""Setting up a process that is ours alone."""

from __future__ import annotations

import io
import os
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec

_CORE = "egglog.bindings"
_STAND_INS = {"stdin": ("r", os.O_WRONLY), "stdout": ("w", os.O_RDONLY), "stderr": ("w", os.O_WRONLY)}


def prepare_streams() -> None:
    """Output is UTF-8 in any locale. A closed stdin or stdout fails when used; a closed stderr is silent."""
    for name, (mode, access) in _STAND_INS.items():
        if getattr(sys, name) is None:  # this also keeps a later file from taking its descriptor
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode, errors="backslashreplace"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def load_egglog_core() -> None:
    """Load egglog's compiled core without the Python DSL around it, which takes a quarter of a short run."""
    package = None if _CORE in sys.modules else find_spec("egglog")
    core = package and PathFinder.find_spec(_CORE, package.submodule_search_locations)
    if core and core.loader:
        sys.modules[_CORE] = module_from_spec(core)
        core.loader.exec_module(sys.modules[_CORE])
