"""The builds that eggfuse is timed against."""

from __future__ import annotations

import re
import sys
from collections.abc import Container

from eggfuse.execution.outcome import Undecided
from eggfuse.execution.timing import POLLY, Build
from eggfuse.execution.toolchain import run_tool

CLEAN = ("--canonicalize", "--cse")
PLACE = ("--buffer-loop-hoisting", "--promote-buffers-to-stack")


def _affine(*fusion: str) -> tuple[str, ...]:
    """Fusion sees through no views, and leaves its temporaries to later passes."""
    expose = ("--fold-memref-alias-ops", "--affine-fold-memref-alias-ops")
    forward = ("--affine-scalrep", "--affine-loop-invariant-code-motion")
    return ("--convert-linalg-to-affine-loops", *CLEAN, *expose, *CLEAN, *fusion, *forward, *CLEAN, *PLACE)


PIPELINES = {
    "greedy": _affine("--affine-loop-fusion"),
    "maximal": _affine("--affine-loop-fusion=maximal"),
    "producer": _affine("--affine-loop-fusion=mode=producer"),
    "unfused": _affine(),
    "parallel": (
        *("--convert-linalg-to-parallel-loops", *CLEAN),
        *("--fold-memref-alias-ops", *CLEAN),
        *("--scf-parallel-loop-fusion", *CLEAN),
    ),
}
POLLY_SETTINGS = {
    "plain": POLLY,
    "stripmine": (*POLLY, "-mllvm", "-polly-vectorizer=stripmine"),
    "fusing": (*POLLY, "-mllvm", "-polly-loopfusion-greedy", "-mllvm", "-polly-tiling=false"),
}
COPY = re.compile(r"memref\.copy (?P<source>%\S+), (?P<target>%\S+) : (?P<read>.+) to (?P<written>.+)")


def rival_builds(text: str, skipped: Container[str] = ()) -> dict[str, Build]:
    """Without the `skipped` passes."""
    # As `linalg.copy`, a copy becomes loops that a rival can fuse, rather than a library call.
    text = COPY.sub(r"linalg.copy ins(\g<source> : \g<read>) outs(\g<target> : \g<written>)", text)
    builds = {name: Build(text, flags) for name, flags in POLLY_SETTINGS.items()}
    for name, passes in PIPELINES.items():
        try:
            builds[name] = Build(run_tool("mlir-opt", [p for p in passes if p not in skipped], text))
        except Undecided as failure:
            print(f"{name} is left out: {failure}", file=sys.stderr)
    return builds
