"""The options that every optimizing command shares."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from eggfuse.frontend.source import InputError, Source, decode
from eggfuse.machines import NAMES, resolved
from eggfuse.options import Options

if TYPE_CHECKING:
    from eggfuse.report import Remark


def positive(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 0 < int(text) <= 1000):
        raise argparse.ArgumentTypeError("expected a whole number from 1 to 1000")
    return int(text)


def above_zero(kind: type[float]) -> Callable[[str], float]:
    def parse(word: str) -> float:
        if not (number := kind(word)) > 0:
            raise ValueError(word)
        return number

    parse.__name__ = f"positive {kind.__name__}"  # argparse puts the name in its message
    return parse


def add_seconds(parser: argparse.ArgumentParser) -> None:
    purpose = "how long to tune a file (default: %(default)s)"
    parser.add_argument("--seconds", type=above_zero(float), default=60, metavar="N", help=purpose)


def add_input(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="MLIR text; - is standard input")


def read_input(name: str) -> Source:
    return Source("<stdin>", decode(sys.stdin.buffer.read())) if name == "-" else Source.read(name)


def refuse_overwriting(outputs: Iterable[str | Path], inputs: Iterable[Source | None]) -> None:
    read = {os.path.realpath(source.name) for source in inputs if source}
    for path in outputs:
        if os.path.isfile(path) and os.path.realpath(path) in read:
            raise InputError(f"{path}:1:1: error: this is an input, and is not overwritten")


def print_notices(remarks: Iterable[Remark]) -> None:
    for remark in remarks:
        kind = "warning" if remark.kind == "warning" else "remark"
        print(f"{remark.place}: {kind}: {remark.message}", file=sys.stderr)


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("optimizer options").add_argument
    add("--split-input-file", action="store_true", help="treat the pieces between `// -----` as files")
    add("--split-marker", metavar="MARKER", help="the same with another marker, as --split-input-file=MARKER")
    add("--lower", action="store_true", help="first lower linalg, tosa, StableHLO and tensors to loops")
    add("--assume-noalias", action="store_true", help="promise that arguments and globals never overlap")
    add("--no-runtime-checks", action="store_true", help="never test overlap or extents at run time")
    add("--rules", action="append", default=[], metavar="FILE", help="add a rule file (repeatable)")
    add("--disable-rule", action="append", default=[], metavar="NAME", help="leave a rule out (repeatable)")
    add("--target", metavar="NAME|FILE", help=f"the machine: {', '.join(NAMES)}, or a file of figures")
    add("--threads", type=positive, default=1, metavar="N", help="make the output for N threads")
    add("--fast-math", action="store_true", help="let float ops be reassociated, contracted and approximated")


def respell(words: Iterable[str]) -> Iterator[str]:
    """argparse has no option whose value is optional and is never the next word."""
    for word in words:
        name, _, marker = word.partition("=")
        yield word if name != "--split-input-file" else f"--split-marker={marker}" if marker else name


def read_options(arguments: argparse.Namespace) -> Options:
    return Options(
        split_input_file=arguments.split_marker or arguments.split_input_file,
        lower=arguments.lower,
        assume_noalias=arguments.assume_noalias,
        runtime_checks=not arguments.no_runtime_checks,
        rules=tuple(map(Source.read, arguments.rules)),
        disabled_rules=tuple(arguments.disable_rule),
        target=resolved(arguments.target) if arguments.target else None,
        threads=arguments.threads,
        fast_math=arguments.fast_math,
    )
