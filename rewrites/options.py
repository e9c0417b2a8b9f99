"""Everything besides its input that decides what the optimizer prints."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from eggfuse.frontend.source import Source


@dataclass(frozen=True)
class Options:
    """Files are held as text, so options can be hashed and sent to another machine."""

    split_input_file: bool = False
    assume_noalias: bool = False
    runtime_checks: bool = True
    rules: tuple[Source, ...] = ()
    disabled_rules: tuple[str, ...] = ()
    target: Source | None = None
    pick: int = 1
    # What the options of `mlir-opt --affine-loop-fusion` map to.
    mode: Literal["greedy", "producer", "sibling"] = "greedy"
    maximal: bool = False
    compute_tolerance: float | None = None
    fast_memory_space: int | None = None
    local_buffer_bytes: int = 0
