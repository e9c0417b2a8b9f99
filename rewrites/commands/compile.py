"""`eggfuse compile`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from eggfuse.commands.arguments import (
    add_input,
    add_options,
    print_notices,
    read_input,
    read_options,
    refuse_overwriting,
)
from eggfuse.files import write_atomically
from eggfuse.frontend.source import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    add = parser.add_argument
    add("-o", dest="output", required=True, metavar="LIB.so", help="the library; LIB.h is written beside it")
    add("--function", metavar="NAME", help="the one function to export (default: all public ones)")
    add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    options, source, output = read_options(arguments), read_input(arguments.file), Path(arguments.output)
    if output.name in ("", "-", "..") or output.suffix == ".h":
        raise InputError("eggfuse: error: -o takes the name of a library, such as libmodel.so")
    stem = output.name.partition(".so")[0] if ".so." in output.name else output.stem
    header = output.with_name(f"{stem}.h")
    refuse_overwriting((output, header), (source, *options.rules, options.target))

    from eggfuse.compiler.library import build

    library = build(source, options, stem.removeprefix("lib") or stem, arguments.function, every=True)
    print_notices(library.report.warnings)
    write_atomically(output, library.binary)
    write_atomically(header, library.header)
    if sys.stderr.isatty():
        print(f"eggfuse: wrote {output} and {header}; {library.report.outcome()}", file=sys.stderr)
    return 0
