"""`eggfuse tune`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from eggfuse.commands.arguments import (
    add_input,
    add_options,
    add_seconds,
    print_notices,
    read_input,
    read_options,
    refuse_overwriting,
)
from eggfuse.files import write_atomically
from eggfuse.frontend.source import InputError, Source
from eggfuse.tuning.results import HEADING, RESUME, Trial


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    add = parser.add_argument
    add("-o", dest="output", required=True, metavar="FILE.egg", help="the schedule; tuning resumes from it")
    add_seconds(parser)
    add("--function", metavar="NAME", help="the function to time (default: the first public one)")
    add_options(parser)
    parser.epilog = (
        "The target defaults to native. `eggfuse opt --target native --rules FILE.egg` replays it."
    )


def _earlier(output: Path) -> str:
    text = Source.read(output).text if output.is_file() else ""
    if text.strip() and "(Region " not in text and RESUME not in text:
        raise InputError(f"{output}:1:1: error: this is not a saved schedule, and is not overwritten")
    return text


def run(arguments: argparse.Namespace) -> int:
    options, source, output = read_options(arguments), read_input(arguments.file), Path(arguments.output)
    refuse_overwriting([output], (source, *options.rules, options.target))
    saved = []

    def show(trial: Trial) -> None:
        print(f"{HEADING}\n{trial}" if trial.verdict == "default" else trial, flush=True)

    def save(schedule: str) -> None:
        write_atomically(output, schedule)
        saved.append(output)

    from eggfuse.tuning import tuner

    try:
        found = tuner.run(
            source,
            options,
            arguments.seconds,
            function=arguments.function,
            earlier=_earlier(output),
            progress=show,
            save=save,
        )
    except KeyboardInterrupt:
        if saved:
            print(
                f"eggfuse: {output} has the best schedule so far; the same command resumes", file=sys.stderr
            )
        raise
    print_notices(found.report.warnings)
    print(f"{output}: {found.outcome()}")
    return 0
