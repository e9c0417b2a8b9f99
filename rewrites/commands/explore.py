"""`eggfuse explore`."""

from __future__ import annotations

import argparse
import json
from collections.abc import Mapping
from pathlib import Path

from eggfuse.commands.arguments import (
    add_input,
    add_options,
    positive,
    print_notices,
    read_input,
    read_options,
    refuse_overwriting,
)
from eggfuse.commands.arguments import respell as respell
from eggfuse.files import write_atomically
from eggfuse.frontend.source import InputError


def _path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the name is empty")
    return Path(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    add = parser.add_argument
    add("--top", type=positive, default=5, metavar="K", help="how many schedules to list (default: 5)")
    add("--out", type=_path, metavar="DIR", help="write schedule N of NAME.mlir as DIR/NAME.N.mlir")
    add("--html", type=_path, metavar="FILE", help="write a self-contained page with graphs")
    add("--json", action="store_true", help="print the listing as JSON")
    add("--measure", action="store_true", help="compile and time each schedule, and mark the fastest")
    add_options(parser)
    parser.epilog = "`eggfuse opt --pick N` with the same optimizer options prints schedule N."


def _write(files: Mapping[Path, str], folder: Path | None) -> None:
    try:
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}:1:1: error: cannot make the folder: {error.strerror}") from None
    for path, text in files.items():
        write_atomically(path, text)


def run(arguments: argparse.Namespace) -> int:
    options, source = read_options(arguments), read_input(arguments.file)

    from eggfuse.alternatives import explorer, terminal

    found = explorer.run(source, options, arguments.top)
    print_notices(found.warnings)
    if arguments.measure:
        from eggfuse.alternatives.measure import measured
        from eggfuse.execution.backend import Backend

        with terminal.progress_bar() as progress:
            found = measured(found, progress, Backend.of(options))
    stem = "stdin" if arguments.file == "-" else Path(arguments.file).stem
    files = {arguments.out / f"{stem}.{s.number}.mlir": s.text for s in found.schedules if arguments.out}
    if arguments.html:
        files[arguments.html] = found.to_html()
    refuse_overwriting(files, (source, *options.rules, options.target))
    _write(files, arguments.out)
    if arguments.json:
        print(json.dumps(found.to_json(), indent=2))
    else:
        print(terminal.listing(found), end="")
    return 0
