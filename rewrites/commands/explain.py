"""`eggfuse explain`."""

from __future__ import annotations

import argparse
import json
import sys
from typing import TYPE_CHECKING

from eggfuse.commands.arguments import add_input, add_options, read_input, read_options
from eggfuse.commands.arguments import respell as respell

if TYPE_CHECKING:
    from eggfuse.report import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    parser.add_argument("--json", action="store_true", help="print the report that docs/explain.md describes")
    parser.add_argument("--facts", action="store_true", help="also list the facts that rules can ask about")
    add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    options, source = read_options(arguments), read_input(arguments.file)

    from eggfuse import optimizer

    try:
        _show(optimizer.run(source, options, facts=arguments.facts).report, as_json=arguments.json)
    except optimizer.FailedWithFacts as failure:
        _show(failure.report, as_json=arguments.json)
        sys.stdout.flush()
        raise
    return 0


def _show(report: Report, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(report.to_json(), indent=2))
    elif sys.stdout.isatty():
        from rich.console import Console

        Console(soft_wrap=True).print(report.coloured())
    else:
        sys.stdout.buffer.write(f"{report}\n".encode())
