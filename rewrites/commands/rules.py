"""`eggfuse rules list` and `eggfuse rules check`."""

from __future__ import annotations

import argparse
import json
import sys

from eggfuse.commands.arguments import positive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    listing = actions.add_parser("list", help="show the name, file and meaning of each rule")
    listing.add_argument("--json", action="store_true", help="print an array with an object for each rule")
    listing.add_argument(
        "--rules", action="append", default=[], metavar="FILE", help="add a rule file (repeatable)"
    )
    listing.set_defaults(action=_list)
    checking = actions.add_parser(
        "check",
        help="type-check rule files, run their examples, and search for a counterexample",
        epilog="Exit status: 0 none found, 1 a rule goes wrong, 2 a mistake in a file.",
    )
    checking.add_argument("files", nargs="*", metavar="FILE", help="without any, the built-in rules")
    checking.add_argument("--programs", type=positive, metavar="N", help="how many programs to generate")
    checking.set_defaults(action=_check)


def run(arguments: argparse.Namespace) -> int:
    status: int = arguments.action(arguments)
    return status


def _print(text: str) -> None:
    sys.stdout.buffer.write(f"{text}\n".encode(errors="backslashreplace"))


def _list(arguments: argparse.Namespace) -> int:
    from eggfuse.authoring.catalogue import list_rules
    from eggfuse.ruleset.sexpr import printable

    entries = list_rules(arguments.rules)
    rows = [(entry.name, printable(f"{entry.file}:{entry.line}"), entry.meaning) for entry in entries]
    if arguments.json:
        _print(json.dumps([entry.to_json() for entry in entries], indent=2))
    elif sys.stdout.isatty():
        from rich.console import Console
        from rich.table import Column, Table
        from rich.text import Text

        columns = Column("name", style="bold", no_wrap=True), Column("file", style="cyan", overflow="fold")
        table = Table(*columns, "meaning", box=None)
        for row in rows:
            table.add_row(*map(Text, row))
        Console().print(table)
    else:
        widths = [max(len(row[column]) for row in rows) for column in (0, 1)]
        _print(
            "\n".join(f"{name:{widths[0]}}  {file:{widths[1]}}  {meaning}" for name, file, meaning in rows)
        )
    return 0


def _check(arguments: argparse.Namespace) -> int:
    from eggfuse.authoring.check import PROGRAMS, check_rules

    result = check_rules(arguments.files, programs=arguments.programs or PROGRAMS)
    _print(str(result))
    return 0 if result.passed else 1
