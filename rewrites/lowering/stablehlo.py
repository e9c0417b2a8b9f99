"""StableHLO, as JAX prints it, to linalg on tensors. LLVM has no such passes; IREE's compiler does."""

from __future__ import annotations

import re
import sys
from importlib import metadata

from eggfuse.execution.toolchain import ToolFailed, run_command
from eggfuse.frontend.source import InputError, Source
from eggfuse.lowering.pipeline import MISFIT, with_assertions

DISTRIBUTION = "iree-base-compiler"
_SUFFIX = " (from StableHLO)"
# In a process of its own: it holds a second LLVM, and aborts on some input.
_IREE_OPT = (sys.executable, "-m", "iree.compiler.tools.scripts.iree_opt")
_TO_LINALG = "iree-stablehlo-input-transformation-pipeline"
# Scans, scatters and sorts become ops of IREE's own, which have loops only on buffers. Each gets new ones.
_OWN_OPS_TO_LOOPS = (
    "one-shot-bufferize{dialect-filter=iree_linalg_ext allow-unknown-ops copy-before-write "
    "unknown-type-conversion=identity-layout-map},func.func(iree-linalg-ext-to-loops),canonicalize"
)
# How `jax.export` says that run-time sizes have to agree. IREE would drop it.
_SHAPE_ASSERTION = re.compile(r"(?m)^ *stablehlo\.custom_call @shape_assertion\((%[\w#]+).*")
_OWN = "iree_linalg_ext."
# Upstream takes a store to the buffer of a tensor to be undefined, so such a buffer becomes an allocation.
_FRESH_COPY = re.compile(
    r"(%\S+) = bufferization\.alloc_tensor\(\) copy\((?P<old>%\S+)\) : (?P<tensor>[^?\n]*)\n"
    r" *(?P<new>%\S+) = bufferization\.to_buffer \1 : .* to (?P<memref>.*)"
)
_ALLOCATED_COPY = (
    r"\g<new> = memref.alloc() : \g<memref>\n"
    r"bufferization.materialize_in_destination \g<old> in writable \g<new> : (\g<tensor>, \g<memref>) -> ()"
)


def version() -> str | None:
    try:
        return metadata.version(DISTRIBUTION)
    except metadata.PackageNotFoundError:
        return None


def _run(source: Source, passes: str) -> Source:
    try:
        text = run_command("iree-opt", [*_IREE_OPT, f"--pass-pipeline=builtin.module({passes})"], source.text)
    except ToolFailed as failure:
        raise failure.about(source) from None
    return Source(f"{source.name.removesuffix(_SUFFIX)}{_SUFFIX}", text)


def _without_own_ops(source: Source) -> Source:
    """Bufferization has to be told which buffers the loops only read, and that they own the others."""
    text = _FRESH_COPY.sub(_ALLOCATED_COPY, _run(source, _OWN_OPS_TO_LOOPS).text)
    if "bufferization.alloc_tensor" in text:
        raise source.error(source.text.index(_OWN), "this op can only be lowered for sizes that are constant")
    text = re.sub(r"(bufferization\.to_buffer %\S+) :", r"\1 read_only :", text)
    loops = Source(source.name, re.sub(r"(bufferization\.to_tensor %\S+) :", r"\1 restrict writable :", text))
    if f"{_OWN}scatter" not in source.text:
        return loops
    # StableHLO skips an update that is out of bounds; these loops would store it.
    return with_assertions(loops, "out-of-bounds access", "a scatter has an index that is out of bounds")


def _asserted(check: re.Match[str]) -> str:
    holds = f"%holds{check.start()}"
    return f'{holds} = tensor.extract {check[1]}[] : tensor<i1> cf.assert {holds}, "{MISFIT}"'


def converted(source: Source) -> Source:
    if version() is None:
        raise InputError(
            f"{source.name}:1:1: error: reading StableHLO needs {DISTRIBUTION}: "
            f"install eggfuse with its extra, as `eggfuse[stablehlo]`, or run `pip install {DISTRIBUTION}`"
        )
    linalg = _run(Source(source.name, _SHAPE_ASSERTION.sub(_asserted, source.text)), _TO_LINALG)
    return _without_own_ops(linalg) if _OWN in linalg.text else linalg
