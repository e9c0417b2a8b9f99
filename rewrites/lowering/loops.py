"""`--lower`: linalg, tosa, StableHLO and loops on tensors, as loops on memrefs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from eggfuse.frontend.parser import parse, split
from eggfuse.frontend.source import InputError, Source
from eggfuse.lowering import stablehlo
from eggfuse.lowering.needs import HLO, dialect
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
_DEALLOC = re.compile(r"(?m)^ *memref\.dealloc .*\n")


def from_stablehlo(source: Source) -> Source:
    """`source` itself if it has none."""
    return stablehlo.converted(source) if any(dialect(op) in HLO for op in parse(source).walk()) else source


def to_linalg(source: Source, first: Sequence[str] = ()) -> Source:
    """With linalg as its only dialect of whole arrays. The passes `first` run ahead of ours."""
    return Source(f"{source.name} (as linalg)", run_passes(source, (*first, *TO_LINALG)))


def to_loops(source: Source) -> str:
    """Of what `to_linalg` printed. A program with no tensors keeps its own allocations as they are."""
    passes: tuple[str, ...] = ()
    if _TENSOR.search(source.text):
        # Upstream frees either every buffer or none, and refuses a program that frees some itself.
        source, passes = Source(source.name, _DEALLOC.sub("", source.text)), BUFFERIZE + _DEALLOCATE
    try:
        return run_passes(source, (*passes, "func.func(convert-linalg-to-affine-loops),canonicalize,cse"))
    except InputError:  # an extent that is computed inside a loop cannot bound an affine one
        return run_passes(source, (*passes, "func.func(convert-linalg-to-loops),canonicalize,cse"))


def lowered(source: Source, marker: bool | str = False) -> Source:
    """Each piece between markers is lowered on its own."""
    texts, done = [], 0
    for start, end in split(source, marker):
        above = "\n" * source.text.count("\n", 0, start)  # so that errors have the line that it has
        piece = Source(source.name, above + source.text[start:end])
        texts += [source.text[done:start], to_loops(to_linalg(from_stablehlo(piece)))]
        done = end
    return Source(f"{source.name} (lowered)", "".join(texts))
