"""Finding LLVM, and compiling MLIR text to a shared library with it."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from eggfuse.execution.outcome import Undecided
from eggfuse.frontend.source import InputError, decode, encode

VERSION = 22
TOOLS = ("mlir-opt", "mlir-translate", "clang")
TOOL_SECONDS = 600
LOWERING = (
    "--convert-linalg-to-loops",
    "--scf-forall-to-for",
    "--convert-vector-to-scf=full-unroll",
    "--expand-strided-metadata",
    "--affine-expand-index-ops",
    "--lower-affine",
    "--convert-complex-to-standard",
    "--convert-scf-to-cf",
    "--llvm-request-c-wrappers",
    "--convert-vector-to-llvm",
    "--convert-math-to-llvm",
    "--convert-math-to-libm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)


def _find(tool: str) -> str | None:
    if folder := os.environ.get("MLIR_BIN"):
        return shutil.which(tool, path=folder)
    return shutil.which(f"{tool}-{VERSION}")


def available() -> bool:
    return all(map(_find, TOOLS))


def path_of(tool: str) -> str:
    if path := _find(tool):
        return path
    raise InputError(
        f"eggfuse: error: cannot find {tool} of LLVM {VERSION}: "
        f"put {tool}-{VERSION} on PATH, or set MLIR_BIN to the folder that holds {tool}"
    )


def run_tool(tool: str, flags: Sequence[str], text: str, seconds: float = TOOL_SECONDS) -> str:
    """What the tool prints when it reads `text`. Raises `Undecided` if it fails."""
    command = [path_of(tool), *flags]
    try:
        done = subprocess.run(command, input=encode(text), capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise Undecided(f"{tool} did not finish in {seconds:g} s") from None
    if done.returncode:
        lines = decode(done.stderr).splitlines() or [f"exit status {done.returncode}"]
        raise Undecided(f"{tool} failed: {next((line for line in lines if 'error' in line), lines[0])}")
    return decode(done.stdout)


def lower(text: str) -> str:
    """LLVM IR in which every function has a C wrapper and every mutable global is visible."""
    ir = run_tool("mlir-translate", ["--mlir-to-llvmir"], run_tool("mlir-opt", LOWERING, text))
    return re.sub(r"(?m)^(@.* = )private global ", r"\1global ", ir)


def link(ir: str, library: Path, flags: Sequence[str]) -> None:
    # MLIR's runtime library has the copy between strided memrefs and the bf16 conversions.
    folder = Path(path_of("mlir-opt")).resolve().parent.parent / "lib"
    runtime = map(str, sorted(folder.glob("libmlir_c_runner_utils.*"))[:1])
    common = ["-shared", "-fPIC", "-w", "-ffp-contract=off", "-Wl,-Bsymbolic", f"-Wl,-rpath,{folder}"]
    inputs = ["-x", "ir", "-", "-x", "none", *runtime]
    run_tool("clang", [*common, *inputs, *flags, "-lm", "-o", str(library)], ir)
