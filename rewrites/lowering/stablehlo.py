"""StableHLO, as JAX prints it, to linalg on tensors. LLVM has no such passes; IREE's compiler does."""

from __future__ import annotations

import sys
from importlib import metadata

from eggfuse.execution.toolchain import ToolFailed, run_command
from eggfuse.frontend.source import InputError, Source

DISTRIBUTION = "iree-base-compiler"
# In a process of its own: it holds a second LLVM, and aborts on some input.
_IREE_OPT = (sys.executable, "-m", "iree.compiler.tools.scripts.iree_opt")
_PASSES = ("--iree-stablehlo-input-transformation-pipeline",)


def version() -> str | None:
    try:
        return metadata.version(DISTRIBUTION)
    except metadata.PackageNotFoundError:
        return None


def converted(source: Source) -> Source:
    if version() is None:
        raise InputError(
            f"{source.name}:1:1: error: reading StableHLO needs {DISTRIBUTION}: "
            f"install eggfuse with its extra, as `eggfuse[stablehlo]`, or run `pip install {DISTRIBUTION}`"
        )
    try:
        text = run_command("iree-opt", [*_IREE_OPT, *_PASSES], source.text)
    except ToolFailed as failure:
        raise failure.about(source) from None
    return Source(f"{source.name} (from StableHLO)", text)
