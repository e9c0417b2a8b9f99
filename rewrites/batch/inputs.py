"""Finding the input files, and giving each an output name of its own."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NoReturn

from eggfuse.batch.folder import LOCK
from eggfuse.batch.records import RESULTS
from eggfuse.frontend.source import InputError


def find_inputs(paths: Iterable[str | Path], out: Path) -> dict[str, Path]:
    """Input files by output name, which is their path below the deepest folder that holds all `paths`."""
    found = [_expand(str(path), out) for path in paths]
    if not any(files for _, files in found):
        raise InputError("eggfuse: error: found no .mlir files")
    top = os.path.commonpath([os.path.abspath(root) for root, _ in found])
    inputs: dict[str, Path] = {}
    for _, files in found:
        for file in files:
            name = os.path.relpath(file, top)
            first = inputs.setdefault(name, file)
            if (first != file and _real(first) != _real(file)) or name.startswith("../"):
                raise InputError(f"{file}: error: cannot be mirrored; name it without `..`")
    return dict(sorted(inputs.items()))


def check_outputs(inputs: dict[str, Path], out: Path, also_read: Iterable[str]) -> None:
    """Refuse a run that would write over a file that it reads, or write one place twice."""
    read = {_real(file): file for file in (*inputs.values(), *map(Path, also_read))}
    home = _real(out)
    for name in (RESULTS, LOCK):
        if name in inputs:
            raise InputError(f"{inputs[name]}: error: its output would replace the batch's own {name}")
    for name in (RESULTS, LOCK, *inputs):
        output = _real(out / name)
        if output in read:
            raise InputError(f"{read[output]}: error: this input would be overwritten; choose another --out")
        if output != home / name:
            raise InputError(f"{out / name}: error: will not write through a symbolic link, to {output}")


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, this accepts a loop of links, which then fails as one unreadable file."""
    return Path(os.path.realpath(path))


def _expand(path: str, out: Path) -> tuple[Path, list[Path]]:
    """The folder that a file, folder or pattern starts from, and its files, less any batch's outputs."""
    if os.path.isdir(path):
        root, matches = Path(path), [path]
    elif os.path.lexists(path):
        return Path(path).parent, [Path(path)]
    else:
        root = Path(*takewhile(lambda part: glob.escape(part) == part, Path(path).parts))
        matches = glob.glob(path, recursive=True)
        if not matches:
            raise InputError(f"{path}: error: no such file or folder, and no match as a pattern")

    @cache
    def is_output(folder: Path) -> bool:
        return len(folder.parts) > len(root.parts) and ((folder / LOCK).exists() or is_output(folder.parent))

    files = [file for match in matches for file in _walk(match) if not is_output(file.parent)]
    # The next run would take these for outputs and pass over them.
    if _real(root) in (home := _real(out)).parents:
        for folder in {file.parent for file in files}:
            if _real(folder).is_relative_to(home):
                raise InputError(f"{folder}: error: the output folder holds inputs; choose another --out")
    return root, files


def _walk(path: str) -> Iterator[Path]:
    def refuse(error: OSError) -> NoReturn:
        raise InputError(f"{error.filename}: error: cannot read the folder: {error.strerror}")

    if not os.path.isdir(path):
        yield Path(path)
        return
    for folder, _, names in os.walk(path, onerror=refuse):
        yield from (Path(folder, name) for name in names if name.endswith(".mlir"))
