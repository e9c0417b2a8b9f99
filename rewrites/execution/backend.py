"""Compiling for speed: the one back end of `compile`, `tune` and `explore --measure`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from eggfuse.cost.target import load_target
from eggfuse.execution import toolchain
from eggfuse.frontend.source import InputError
from eggfuse.machines import NATIVE
from eggfuse.options import Options
from eggfuse.ruleset.loader import load

_TRANSCENDENTAL = re.compile(r"(?m)^.*\bmath\.(?:a?(?:sin|cos|tan)|cbrt|erf|exp|log).*")
_APPROXIMABLE = re.compile(r"fastmath<[^>]*\b(?:afn|fast)\b")


def _with_polynomials(text: str) -> str:
    """Upstream expands `exp` and its kin without a look at their flags, so all of them have to allow it."""
    calls = _TRANSCENDENTAL.findall(text)
    if calls and all(map(_APPROXIMABLE.search, calls)):
        with suppress(toolchain.ToolFailed):  # not every build of LLVM has this pass
            return toolchain.run_tool("mlir-opt", ["--test-math-polynomial-approximation"], text)
    return text


def _mark_noalias(ir: str, symbol: str) -> str:
    def mark(header: re.Match[str]) -> str:
        return re.sub(r"\bptr (?=%)", "ptr noalias ", header[1]) + " noinline"

    return re.sub(rf'(?m)^(define .* @"?{re.escape(symbol)}"?\([^)]*\))', mark, ir)


class Backend(NamedTuple):
    cpu: str = NATIVE
    threads: int = 1  # above one, parallel loops run on OpenMP

    @staticmethod
    def of(options: Options) -> Backend:
        target = load_target(options.target, load(options.rules), options.threads)
        if target.gpu:
            raise InputError(
                "eggfuse: error: code for a GPU is not run here; pass the output of `opt` to mlir-opt"
            )
        return Backend(target.cpu, target.threads)

    def lower(self, text: str, distinct: Sequence[str], *, exposed: bool = True) -> str:
        """LLVM IR. In the `distinct` functions, what one argument writes no other one reaches."""
        text = _with_polynomials(text)
        if self.threads > 1:
            openmp = f"--convert-scf-to-openmp=num-threads={self.threads}"
            passes = [*toolchain.TO_SCF, openmp, "--canonicalize"]
            text = toolchain.run_tool("mlir-opt", ["--scf-forall-to-parallel", *passes], text)
        ir = toolchain.lower(text, exposed=exposed)
        for symbol in distinct:
            ir = _mark_noalias(ir, symbol)
        return ir

    def link(self, ir: str, library: Path, flags: Sequence[str] = ()) -> None:
        # OpenMP's threads outlive a call, so the library must stay loaded.
        threaded = ["-fopenmp", "-Wl,-z,nodelete"] if "@__kmpc_" in ir else []
        toolchain.link(ir, library, ["-O3", f"-march={self.cpu}", *threaded, *flags])
