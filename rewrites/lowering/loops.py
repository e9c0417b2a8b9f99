"""`--lower`: linalg, tosa, StableHLO and loops on tensors, as loops on memrefs."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path

from eggfuse.frontend import lexer
from eggfuse.frontend.parser import parse, split
from eggfuse.frontend.source import InputError, Source
from eggfuse.lowering import stablehlo
from eggfuse.lowering.needs import HLO, dialect, has_tensors, needs_lowering
from eggfuse.lowering.pipeline import run_passes

_DECOMPOSITIONS = Path(__file__).with_name("decompose.mlir")
TO_LINALG = (
    "inline",
    "func.func(tosa-optional-decompositions,tosa-infer-shapes,tosa-make-broadcastable,tosa-to-scf)",
    "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor)",
    "convert-elementwise-to-linalg",
    f'transform-preload-library{{transform-library-paths="{_DECOMPOSITIONS}"}}',
    "transform-interpreter{entry-point=decompose}",
    "canonicalize",
    "symbol-dce",
)
BUFFERIZE = (
    "one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map "
    "allow-return-allocs-from-loops}",
    "canonicalize",
)
_DEALLOCATE = ("buffer-deallocation-pipeline", "convert-bufferization-to-memref")
_TENSOR = re.compile(r"\btensor<")
_PUBLIC_FUNCTION = re.compile(r'(?m)^( *func\.func (?:public )?@(?:"[^"]*"|[\w$.]+))(\(.*)')
_NUMBERED = re.compile(r'"(?:[^"\\]++|\\.)*+"|%([a-z_]*[a-z])(?:_\d+)?(?![\w$.-])|\bfunc\.func\b')
_DEALLOC = re.compile(r"(?m)^ *memref\.dealloc .*\n")


def _read_only(parameter: str) -> str:
    if not re.match(r"%\S+ ?: tensor<", parameter) or "bufferization.writable" in parameter:
        return parameter
    promise = "bufferization.writable = false}"
    return f"{parameter[:-1]}, {promise}" if parameter.endswith("}") else f"{parameter} {{{promise}"


def _keeping_arguments(function: re.Match[str]) -> str:
    """A tensor is a value, but bufferization would overwrite the caller's memory unless it is told not to."""
    name, rest = function.groups()
    end = lexer.skip_group(rest, 0, len(rest))
    return f"{name}({', '.join(map(_read_only, lexer.items(rest[:end])))}){rest[end:]}"


def _bufferized_loops(linalg: Source) -> str:
    """A program with no tensors keeps its own allocations as they are."""
    passes: tuple[str, ...] = ()
    if _TENSOR.search(linalg.text):
        # Upstream frees either every buffer or none, and refuses a program that frees some itself.
        text = _PUBLIC_FUNCTION.sub(_keeping_arguments, _DEALLOC.sub("", linalg.text))
        linalg, passes = Source(linalg.name, text), BUFFERIZE + _DEALLOCATE
    try:
        return run_passes(linalg, (*passes, "func.func(convert-linalg-to-affine-loops),canonicalize,cse"))
    except InputError:  # an extent that is computed inside a loop cannot bound an affine one
        return run_passes(linalg, (*passes, "func.func(convert-linalg-to-loops),canonicalize,cse"))


def _renumbered(text: str) -> str:
    """`mlir-opt` has one count for `%alloc_3`, `%dim_4` and all such names; here each stem has its own.

    Saved schedules name buffers, and should fit with and without the assertions on sizes.
    """
    names: dict[str, str] = {}
    counts = Counter[str]()

    def renamed(token: re.Match[str]) -> str:
        if token[0] == "func.func":
            names.clear()
            counts.clear()
        if not (stem := token[1]):
            return token[0]
        if token[0] not in names:
            names[token[0]] = f"%{stem}_{counts[stem]}" if counts[stem] else f"%{stem}"
            counts[stem] += 1
        return names[token[0]]

    return _NUMBERED.sub(renamed, text)


def to_linalg(source: Source) -> Source | None:
    """With linalg as its only dialect of whole arrays. None if it is made of loops on memrefs already."""
    ops = list(parse(source).walk())
    if not any(needs_lowering(op) or has_tensors(op) for op in ops):
        return None
    if any(dialect(op) in HLO for op in ops):
        source = stablehlo.converted(source)
    return Source(f"{source.name} (as linalg)", run_passes(source, TO_LINALG))


def to_loops(linalg: Source) -> str:
    return _renumbered(_bufferized_loops(linalg))


def lowered_name(source: Source) -> str:
    return f"{source.name} (lowered)"


def lowered(source: Source, marker: bool | str = False) -> Source:
    """Each piece between markers is lowered on its own."""
    pieces = []
    for start, end in split(source, marker):
        above = "\n" * source.text.count("\n", 0, start)  # so that errors have the line that it has
        if linalg := to_linalg(Source(source.name, above + source.text[start:end])):
            pieces.append((start, end, to_loops(linalg)))
    return Source(lowered_name(source), source.spliced(pieces)) if pieces else source
