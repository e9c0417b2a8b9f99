"""Building a shared library: lower, optimize, and hand the loops to LLVM."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from eggfuse import optimizer
from eggfuse.compiler import bounds, interface, sizes
from eggfuse.compiler.entries import entry_name, signatures_of, with_entries, with_writes
from eggfuse.compiler.signature import Signature, c_name, must_not_overlap
from eggfuse.execution import toolchain
from eggfuse.execution.backend import Backend
from eggfuse.frontend.source import Source
from eggfuse.lock import exclusively
from eggfuse.lowering.loops import lowered_name, to_linalg
from eggfuse.machines import NATIVE, resolved
from eggfuse.options import Options
from eggfuse.report import Report
from eggfuse.ruleset.loader import load

_STRIDED_COPY = re.compile(
    r"memref\.copy (%\S+), (%\S+) : (?=.*strided)(memref<[^*\n]*>) to (memref<[^*\n]*>)"
)
_WRITABLE = re.compile(r"(bufferization\.writable\s*=\s*)true")


class Library(NamedTuple):
    binary: bytes
    header: str
    report: Report


def _has_distinct_arguments(signature: Signature) -> bool:
    """Whether no element that is written through one argument can be reached through another."""
    arrays = [parameter for parameter in signature.parameters if parameter.shape is not None]
    return all(must_not_overlap(a, b) for a, b in combinations(arrays, 2) if a.written or b.written)


def _failing_softly(ir: str) -> str:
    """A failed assertion starts by printing its message, and would then abort."""
    return ir.replace("void @puts(", "void @eggfuse_fail(")


def _with_own_copies(text: str) -> str:
    """MLIR's runtime library would copy these an element at a time, and would have to be installed."""
    return _STRIDED_COPY.sub(r"linalg.copy ins(\1 : \3) outs(\2 : \4)", text)


class Checked(NamedTuple):
    loops: Source
    signatures: list[Signature]  # that know which arguments are written
    guards: dict[str, str]  # a module for each stage, in the order in which they run


def lowered_with_checks(source: Source, signatures: list[Signature], options: Options) -> Checked:
    loops, guards, table = source, {}, load(options.rules).ops
    if linalg := to_linalg(source):
        text, guards[sizes.STAGE] = sizes.with_size_checks(linalg, signatures, table)
        loops = Source(lowered_name(source), text)
    signatures = list(with_writes(signatures, loops, options))
    loops, guards[bounds.STAGE] = bounds.with_bounds_checks(
        loops, bounds.checked_ops(linalg or source), signatures, table
    )
    return Checked(loops, signatures, {stage: module for stage, module in guards.items() if module})


def _linked(
    text: str,
    guards: dict[str, str],
    prefix: str,
    signatures: list[Signature],
    backend: Backend,
    folder: Path,
) -> bytes:
    names = "; ".join(c_name(prefix, signature.name) for signature in signatures)
    sources = {"glue.c": interface.implementation(prefix, signatures, list(guards))}
    for stage, module in guards.items():
        sources[f"{stage}.ll"] = _failing_softly(toolchain.lower(_with_own_copies(module), exposed=False))
    for name, content in (sources | {"exports": f"{{ global: {names}; *__signature; local: *; }};"}).items():
        (folder / name).write_text(content, "utf-8")
    distinct = [entry_name(k) for k, signature in enumerate(signatures) if _has_distinct_arguments(signature)]
    flags = [
        "-fno-strict-aliasing",
        *(str(folder / name) for name in sources),
        f"-Wl,--wrap=malloc,--wrap=calloc,--wrap=free,--no-undefined,--version-script={folder / 'exports'}",
    ]
    ir = backend.lower(_with_own_copies(text), distinct, exposed=False)
    backend.link(_failing_softly(ir), folder / "library.so", flags)
    return (folder / "library.so").read_bytes()


@exclusively()
def build(source: Source, options: Options, prefix: str, function: str | None, *, every: bool) -> Library:
    """Its C names start with `prefix`. `signatures_of` says which functions it has."""
    for tool in toolchain.TOOLS:
        toolchain.path_of(tool)
    if options.split_input_file:
        raise source.error(0, "a library is made of one module, so its file cannot be split")
    options = replace(options, lower=False, target=options.target or resolved(NATIVE))
    backend, signatures = Backend.of(options), signatures_of(source, options, function, every=every)
    names = [c_name(prefix, signature.name) for signature in signatures]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise source.error(0, f"two functions would both be `{twice}` in C")
    # A tensor is a value, whatever a front end has said about its buffer.
    values = Source(source.name, _WRITABLE.sub(r"\1false", source.text))
    loops, signatures, guards = lowered_with_checks(values, signatures, options)
    text, report = optimizer.run(loops, options, reasons=False)
    text = with_entries(Source(f"{source.name} (optimized)", text), signatures)
    with TemporaryDirectory(prefix="eggfuse-") as folder:
        try:
            binary = _linked(text, guards, prefix, signatures, backend, Path(folder))
        except toolchain.ToolFailed as failure:
            raise source.error(0, f"cannot compile it: {failure}") from None
    return Library(binary, interface.header(prefix, signatures), report)
