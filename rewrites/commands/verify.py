"""`eggfuse verify`: run two programs on the same data and compare them."""

from __future__ import annotations

import argparse

from eggfuse.commands.arguments import read_input
from eggfuse.frontend.source import InputError

EXIT_STATUS = {"same": 0, "different": 1, "undecided": 3}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("original", metavar="A.mlir", help="the original; - is standard input")
    add("candidate", metavar="B.mlir", help="what an optimizer made of it; - is standard input")
    add("--assume-noalias", action="store_true", help="run only with arguments that do not overlap")
    add(
        "--native",
        action=argparse.BooleanOptionalAction,
        help="compile with LLVM (default: only what is too large to interpret)",
    )
    add("--split-input-file", action="store_true", help="compare the pieces between `// -----` one by one")
    parser.epilog = "Exit status: 0 same, 1 different, 2 bad input, 3 could not decide."


def run(arguments: argparse.Namespace) -> int:
    from eggfuse.execution.compare import verify
    from eggfuse.ruleset.sexpr import printable

    if arguments.original == arguments.candidate == "-":
        raise InputError("eggfuse: error: only one of the two programs can come from standard input")
    verdict = verify(
        read_input(arguments.original),
        read_input(arguments.candidate),
        assume_noalias=arguments.assume_noalias,
        native=arguments.native,
        split_input_file=arguments.split_input_file,
    )
    print(printable(str(verdict)))
    return EXIT_STATUS[verdict.status]
