"""`eggfuse opt`."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from eggfuse.commands import upstream
from eggfuse.commands.arguments import (
    add_input,
    add_options,
    positive,
    print_notices,
    read_input,
    read_options,
    refuse_overwriting,
)
from eggfuse.commands.arguments import respell as respell_marker
from eggfuse.files import write_atomically
from eggfuse.frontend.source import InputError, Source, encode
from eggfuse.options import Options


def respell(words: Sequence[str]) -> Iterator[str]:
    return respell_marker(upstream.respell(words))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    parser.add_argument(
        "-o", dest="output", default="-", metavar="OUT", help="where to write; - is standard output"
    )
    parser.add_argument("--report", metavar="FILE.json", help="write what was done, and why the rest was not")
    parser.add_argument("--verify", action="store_true", help="run input and output, and compare them")
    parser.add_argument(
        "--pick", type=positive, default=1, metavar="N", help="print schedule N of `eggfuse explore`"
    )
    parser.add_argument(
        "--save-schedule", metavar="FILE.egg", help="write the chosen schedule, for --rules to replay"
    )
    add_options(parser)
    upstream.add_arguments(parser)


def _check_outputs(output: str, others: Mapping[str, str | None], source: Source, options: Options) -> None:
    """Only the program may replace the input, and nothing may replace a rule file or the target."""
    refuse_overwriting({output} - {"-"}, (*options.rules, options.target))
    taken = {os.path.realpath(output): "program"}
    for what, path in others.items():
        if path:
            refuse_overwriting({path} - {"-"}, (source, *options.rules, options.target))
            device = os.path.exists(path) and not os.path.isfile(path)
            if (other := taken.setdefault(os.path.realpath(path), what)) != what and not device:
                hint = "; give another -o" * (other == "program")
                raise InputError(f"eggfuse: error: the {what} and the {other} need different places{hint}")


def _write(name: str, text: str) -> None:
    if name == "-":
        sys.stdout.buffer.write(encode(text))
    else:
        write_atomically(Path(name), text)


def run(arguments: argparse.Namespace) -> int:
    options = read_options(arguments)
    passes = upstream.configure(replace(options, lower=False, fast_math=False), arguments.passes)
    passes[-1:] = [
        replace(last, pick=arguments.pick, save_schedule=bool(arguments.save_schedule))
        for last in passes[-1:]
    ]
    if arguments.save_schedule and len(passes) != 1:
        raise InputError("eggfuse: error: --save-schedule saves the work of one pass; name at most one")
    source = read_input(arguments.file)
    _check_outputs(
        arguments.output, {"report": arguments.report, "schedule": arguments.save_schedule}, source, options
    )

    from eggfuse import optimizer

    source, options = optimizer.read(source, options)
    reasons = bool(arguments.report) or sys.stderr.isatty()
    text, report = optimizer.run_in_sequence(source, passes, reasons=reasons)
    print_notices(report.notices)
    if arguments.verify and text != source.text:
        from eggfuse.execution.compare import verify

        verdict = verify(
            source, text, assume_noalias=options.assume_noalias, split_input_file=options.split_input_file
        )
        if verdict.status == "different":
            print(
                f"{source.name}: error: the result differs, and is not written: {verdict.message}",
                file=sys.stderr,
            )
            return 1
        if verdict.status == "undecided":
            print(
                f"{source.name}: warning: the result could not be verified: {verdict.message}",
                file=sys.stderr,
            )
    if arguments.report:
        _write(arguments.report, json.dumps(report.to_json(), indent=2) + "\n")
    if arguments.save_schedule:
        _write(arguments.save_schedule, report.schedule)
    _write(arguments.output, text)
    if sys.stderr.isatty():
        sys.stdout.flush()
        print(f"eggfuse: {report.summary()}", file=sys.stderr)
    return 0
