"""`eggfuse batch PATH... --out DIR`"""

from __future__ import annotations

import argparse
import time

from eggfuse.batch import Limits, compare, optimize_files, read_records
from eggfuse.commands.arguments import above_zero, add_options, add_seconds, read_options
from eggfuse.commands.arguments import respell as respell
from eggfuse.frontend.source import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="a file, a folder of .mlir files, or a glob pattern")
    add("--out", required=True, metavar="DIR", help="where the outputs and results.jsonl go")
    add("--verify", action="store_true", help="run each result against its input; fail if they differ")
    add("--compare", metavar="OTHER_DIR", help="list what differs from another batch; PATHs are optional")
    add("--tune", action="store_true", help="tune each file, and write its schedule beside it")
    add_seconds(parser)
    where = parser.add_mutually_exclusive_group().add_argument
    where("--jobs", "-j", type=above_zero(int), metavar="N", help="worker processes (default: all cores)")
    where("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    limit = parser.add_argument_group("limits on each file").add_argument
    for flag, kind, default, unit in (
        ("--timeout", float, Limits.seconds, "SECONDS"),
        ("--memory-limit", int, Limits.megabytes, "MB"),
    ):
        limit(flag, type=above_zero(kind), default=default, metavar=unit, help="default: %(default)s")
    add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from eggfuse.batch import tables

    # Read first: a wrong name should not cost a run, and OTHER_DIR may be DIR as it was before.
    other = None if arguments.compare is None else read_records(arguments.compare)
    if not arguments.paths:
        if other is None:
            raise InputError("eggfuse batch: error: give a PATH to optimize, or --compare OTHER_DIR")
        print(tables.comparison(compare(other, read_records(arguments.out))), end="")
        return 0
    started = time.perf_counter()
    with tables.progress_bar() as progress:
        batch = optimize_files(
            arguments.paths,
            arguments.out,
            read_options(arguments),
            verify=arguments.verify,
            tune=arguments.seconds if arguments.tune else 0,
            jobs=arguments.jobs,
            scheduler=arguments.scheduler,
            limits=Limits(arguments.timeout, arguments.memory_limit),
            progress=progress,
        )
    print(tables.summary(batch, time.perf_counter() - started), end="")
    if other is not None:
        before = {name: record for name, record in other.items() if name in batch.records}
        print("\n" + tables.comparison(compare(before, batch.records)), end="")
    return 1 if batch.failures else 0
