"""Running upstream's passes on a program."""

from __future__ import annotations

import re
from collections.abc import Sequence

from eggfuse.execution.toolchain import ToolFailed, run_tool
from eggfuse.frontend.source import Source

MISFIT = "the sizes of the arguments do not fit together"
_GENERATED = re.compile(r'(?m)^( *cf\.assert %\S+, ")ERROR: Runtime op verification failed(.*)".*\n')


def run_passes(source: Source, passes: Sequence[str]) -> str:
    """What `mlir-opt` prints. Raises `InputError` with its complaint."""
    flags = ["--allow-unregistered-dialect", f"--pass-pipeline=builtin.module({','.join(passes)})"]
    try:
        return run_tool("mlir-opt", flags, source.text)
    except ToolFailed as failure:
        raise failure.about(source) from None


def with_assertions(source: Source, about: str, message: str) -> Source:
    """With those of upstream's run-time checks whose own message matches `about`."""

    def reworded(check: re.Match[str]) -> str:
        return f'{check[1]}{message}"\n' if re.search(about, check[2]) else ""

    checked = _GENERATED.sub(reworded, run_passes(source, ["generate-runtime-verification{verbose-level=0}"]))
    folding = ["resolve-shaped-type-result-dims", "canonicalize", "cse"]
    return Source(source.name, run_passes(Source(source.name, checked), folding))
