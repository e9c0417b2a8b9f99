"""A shorter start for a process that is ours alone."""

from __future__ import annotations

import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec

_CORE = "egglog.bindings"


def load_egglog_core() -> None:
    """Load egglog's compiled core without the Python DSL around it, which takes a quarter of a short run."""
    package = None if _CORE in sys.modules else find_spec("egglog")
    core = package and PathFinder.find_spec(_CORE, package.submodule_search_locations)
    if core and core.loader:
        sys.modules[_CORE] = module_from_spec(core)
        core.loader.exec_module(sys.modules[_CORE])
