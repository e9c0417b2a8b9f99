"""Everything besides its input that decides what the optimizer prints."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypedDict

from eggfuse.frontend.source import Source
from eggfuse.machines import resolved
from eggfuse.passes import Pass


@dataclass(frozen=True)
class Options:
    """Files are held as text, so options can be hashed and sent to another machine."""

    split_input_file: bool | str = False  # a string is the marker
    lower: bool = False
    assume_noalias: bool = False
    runtime_checks: bool = True
    rules: tuple[Source, ...] = ()
    disabled_rules: tuple[str, ...] = ()
    target: Source | None = None  # with `native` resolved
    threads: int = 1
    fast_math: bool = False
    pick: int = 1
    save_schedule: bool = False
    only: Pass | None = None  # the pass of `mlir-opt` whose job is all that is done
    # What the options of `mlir-opt --affine-loop-fusion` map to.
    mode: Literal["greedy", "producer", "sibling"] = "greedy"
    maximal: bool = False
    compute_tolerance: float | None = None
    fast_memory_space: int | None = None
    local_buffer_bytes: int = 0


class Settings(TypedDict, total=False):
    """The keyword arguments of the Python API. Files are given by path, or as a `Source`."""

    split_input_file: bool | str
    lower: bool
    assume_noalias: bool
    runtime_checks: bool
    rules: Sequence[str | Path | Source]
    disabled_rules: Sequence[str]
    target: str | Path | Source | None  # a string may also be the name of a machine
    threads: int
    fast_math: bool
    pick: int
    save_schedule: bool
    mode: Literal["greedy", "producer", "sibling"]
    maximal: bool
    compute_tolerance: float | None
    fast_memory_space: int | None
    local_buffer_bytes: int


def options_from(settings: Settings) -> Options:
    def source(file: str | Path | Source) -> Source:
        return file if isinstance(file, Source) else Source.read(file)

    for key in ("rules", "disabled_rules"):
        if isinstance(settings.get(key), str | Path):
            raise TypeError(f"`{key}` takes a list")
    if type(threads := settings.get("threads", 1)) is not int or threads < 1:
        raise ValueError("`threads` must be a whole number, at least 1")
    target = settings.get("target")
    files = {
        "rules": tuple(map(source, settings.get("rules", ()))),
        "disabled_rules": tuple(settings.get("disabled_rules", ())),
        "target": resolved(target) if target else None,
    }
    return Options(**{**settings, **files})  # type: ignore[arg-type]
