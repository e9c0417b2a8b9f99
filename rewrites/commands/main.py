"""`eggfuse COMMAND`. Only the chosen command's module is imported, which keeps start-up short."""

from __future__ import annotations

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from eggfuse import __version__
from eggfuse.commands.startup import load_egglog_core, prepare_streams
from eggfuse.frontend.source import InputError

# Each module has `add_arguments(parser)` and `run(arguments) -> int`.
COMMANDS = {
    "opt": "optimize the loops of an MLIR file",
    "compile": "lower, optimize and compile a program to a shared library with a C header",
    "explain": "say what is done to each loop, and why the rest stay apart",
    "explore": "list the cheapest legal schedules",
    "tune": "search for the fastest schedule by measuring, and save it",
    "verify": "run two programs on the same data and compare them",
    "rules": "list the rules, or check a rule file",
    "batch": "optimize many files, locally or on a Dask cluster",
}
SINGLE_FILE = (["opt"], ["explain"], ["explore"])
BAD_INPUT, INTERRUPTED, CLOSED_PIPE = 2, 130, 141


def _dispatch(words: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="eggfuse", description="A loop-fusion optimizer for MLIR.")
    parser.add_argument("--version", action="version", version=f"eggfuse {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        if name in words[:1]:
            module = import_module(f"eggfuse.commands.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
            if hasattr(module, "respell"):
                words = [name, *module.respell(words[1:])]
    arguments = parser.parse_args(words)
    load_egglog_core()
    status: int = arguments.run(arguments)
    sys.stdout.flush()
    return status


def _silence(descriptor: int) -> None:
    """Python would flush a broken stream again on exit, and change the status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _fail(message: object) -> int:
    try:
        print(message, file=sys.stderr)
    except OSError:
        _silence(2)
    return BAD_INPUT


def main(words: Sequence[str] | None = None) -> int:
    try:
        return _dispatch(sys.argv[1:] if words is None else words)
    except InputError as error:
        return _fail(error)
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        _silence(1)
        return CLOSED_PIPE if isinstance(error, BrokenPipeError) else _fail(f"eggfuse: error: {error}")


def executable() -> int:
    """`main` in a process of its own, which need not collect the garbage of a file just before it ends."""
    prepare_streams()
    if sys.argv[1:2] in SINGLE_FILE:
        gc.disable()
    status = main()
    gc.freeze()
    return status
