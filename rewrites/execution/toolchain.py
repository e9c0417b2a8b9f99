"""Finding LLVM, and compiling MLIR text to a shared library with it."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from eggfuse.execution.outcome import Undecided
from eggfuse.frontend.source import InputError, Source, decode, encode

VERSION = 22
TOOLS = ("mlir-opt", "mlir-translate", "clang")
TOOL_SECONDS = 600
INSTALL = f"""\
  Debian, Ubuntu: apt-get install mlir-{VERSION}-tools clang-{VERSION} (older releases: from https://apt.llvm.org)
  Elsewhere: https://releases.llvm.org
Then have {{tool}}-{VERSION} or {{tool}} on PATH, or set MLIR_BIN to the folder that holds {{tool}}."""
TO_SCF = (
    "--convert-linalg-to-loops",
    "--scf-forall-to-for",
    "--convert-vector-to-scf=full-unroll",
    "--expand-strided-metadata",
    "--affine-expand-index-ops",
    "--lower-affine",
)
LOWERING = (
    *TO_SCF,
    "--convert-complex-to-standard",
    "--convert-scf-to-cf",
    "--convert-vector-to-llvm",
    "--convert-math-to-llvm",
    "--convert-math-to-libm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)


class ToolFailed(Undecided):
    """A tool refused its input. The message is one line; `diagnostics` is all that the tool said."""

    def __init__(self, message: str, diagnostics: str = "") -> None:
        super().__init__(message)
        self.diagnostics = diagnostics

    def about(self, source: Source) -> InputError:
        """For when the tool's input was the user's."""
        if found := re.search(r"<stdin>(:\d+:\d+: error: .*)(\n.*\n *\^)?", self.diagnostics):
            return InputError(source.name + found[1] + (found[2] or ""))
        return InputError(f"{source.name}:1:1: error: {self}")


@cache
def _has_our_version(path: str) -> bool:
    try:
        return f"version {VERSION}." in run_command(path, [path, "--version"], "")
    except ToolFailed:
        return False


def _find(tool: str) -> str | None:
    if folder := os.environ.get("MLIR_BIN"):
        return shutil.which(tool, path=folder)
    if path := shutil.which(f"{tool}-{VERSION}"):
        return path
    return path if (path := shutil.which(tool)) and _has_our_version(path) else None


def available() -> bool:
    return all(map(_find, TOOLS))


def path_of(tool: str) -> str:
    if path := _find(tool):
        return path
    where = f" in MLIR_BIN ({folder})" if (folder := os.environ.get("MLIR_BIN")) else ""
    raise InputError(
        f"eggfuse: error: cannot find {tool} of LLVM {VERSION}{where}. To install it:\n"
        + INSTALL.format(tool=tool)
    )


def run_command(name: str, command: Sequence[str], text: str, seconds: float = TOOL_SECONDS) -> str:
    """What the command prints when it reads `text`. Raises `ToolFailed`."""
    try:
        done = subprocess.run(command, input=encode(text), capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise ToolFailed(f"{name} did not finish in {seconds:g} s") from None
    if done.returncode:
        lines = decode(done.stderr).splitlines() or [f"exit status {done.returncode}"]
        cause = next((line for line in lines if "error" in line or "undefined reference" in line), lines[0])
        raise ToolFailed(f"{name} failed: {cause}", decode(done.stderr))
    return decode(done.stdout)


def run_tool(tool: str, flags: Sequence[str], text: str, seconds: float = TOOL_SECONDS) -> str:
    return run_command(tool, [path_of(tool), *flags], text, seconds)


def lower(text: str, *, exposed: bool = True) -> str:
    """LLVM IR. If `exposed`, every function has a C wrapper and every mutable global is visible."""
    passes = ("--llvm-request-c-wrappers",) * exposed + LOWERING
    ir = run_tool("mlir-translate", ["--mlir-to-llvmir"], run_tool("mlir-opt", passes, text))
    return re.sub(r"(?m)^(@.* = )private global ", r"\1global ", ir) if exposed else ir


def link(ir: str, library: Path, flags: Sequence[str]) -> None:
    # MLIR's runtime libraries have the copy between strided memrefs and the bf16 conversions.
    folder = Path(path_of("mlir-opt")).resolve().parent.parent / "lib"
    names = ("libmlir_c_runner_utils.*", "libmlir_float16_utils.*")
    runtime = [str(path) for name in names for path in sorted(folder.glob(name))[:1]]
    linker = ["-Wl,-Bsymbolic,--as-needed", f"-Wl,-rpath,{folder}"]
    common = ["-shared", "-fPIC", "-w", "-ffp-contract=off", *linker]
    inputs = ["-x", "ir", "-", "-x", "none", *runtime]
    run_tool("clang", [*common, *inputs, *flags, "-lm", "-o", str(library)], ir)
