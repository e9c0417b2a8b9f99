"""How fast the workloads run after eggfuse, beside the best of mlir-opt and Polly. Prints Markdown."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

from chart import bar_chart
from measure import EGGFUSE, Usage, measure, print_heading, print_row
from rivals import PIPELINES, POLLY_SETTINGS, rival_builds

from eggfuse.execution.timing import Build, time_programs
from eggfuse.frontend.source import InputError, Source

WORKLOADS = Path(__file__).parent / "workloads"
WRITTEN, OURS = "as written", "eggfuse"
OPTIMIZE_SECONDS = 120


@dataclass(frozen=True)
class Race:
    seconds: Mapping[str, float]
    optimizing: Usage

    def best(self, names: Iterable[str]) -> str:
        """Nobody has to use a tool that slows a program down, so the program as written always competes."""
        return min((WRITTEN, *filter(self.seconds.__contains__, names)), key=self.seconds.__getitem__)

    def speedup(self, over: Iterable[str] = (*PIPELINES, *POLLY_SETTINGS)) -> float:
        return self.seconds[self.best(over)] / self.seconds[OURS]

    def cells(self) -> list[str]:
        def milliseconds(name: str) -> str:
            return f"{self.seconds[name] * 1e3:.2f}" + ("" if name in (WRITTEN, OURS) else f" ({name})")

        times = map(milliseconds, (WRITTEN, self.best(PIPELINES), self.best(POLLY_SETTINGS), OURS))
        effort = f"{self.optimizing.seconds:.2f}", f"{self.optimizing.megabytes:.0f}"
        return [*times, f"{self.speedup():.2f}x", *effort]


def race(workload: Path, rounds: int) -> Race:
    text = Source.read(workload).text
    with TemporaryDirectory() as folder:
        output = Path(folder, workload.name)
        usage = measure([EGGFUSE, "opt", workload, "-o", output], OPTIMIZE_SECONDS)
        if usage.status != 0:
            raise InputError(f"{workload}: error: eggfuse opt failed")
        builds = {WRITTEN: Build(text), **rival_builds(text), OURS: Build(Source.read(output).text)}
    seconds, failures = time_programs(builds, rounds=rounds)
    if OURS in failures:
        raise InputError(f"{workload}: error: the output of eggfuse is wrong: {failures[OURS]}")
    for name, failure in failures.items():
        print(f"{workload.stem}: {name} is left out: {failure}", file=sys.stderr)
    return Race(seconds, usage)


def print_summary(sets: Mapping[str, Mapping[str, Race]]) -> None:
    ratios = "geomean over best rival", "median", "worst", "worst over as written"
    print_heading("set", "workloads", *ratios, "longest optimize s", "most MB")
    for name, by_workload in sets.items():
        races = by_workload.values()
        speedups = [each.speedup() for each in races]
        floor = min(each.speedup(over=()) for each in races)
        print_row(
            name,
            str(len(races)),
            *(
                f"{ratio:.2f}x"
                for ratio in (geometric_mean(speedups), median(speedups), min(speedups), floor)
            ),
            f"{max(each.optimizing.seconds for each in races):.2f}",
            f"{max(each.optimizing.megabytes for each in races):.0f}",
        )


def select(word: str) -> list[Path]:
    if Path(word).is_file():
        return [Path(word)]
    everything = sorted(WORKLOADS.glob("*/*.mlir"))
    if found := [path for path in everything if word == path.parent.name or fnmatch(path.stem, word)]:
        return found
    raise argparse.ArgumentTypeError(f"no workload matches {word}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", type=select, help="a set, a name, a pattern or a file (default: all)")
    add("--rounds", type=int, default=7, help="timed calls of each version (default: %(default)s)")
    add("--chart", type=Path, metavar="FILE.svg", help="also draw the speed-ups over the best rival")
    arguments = parser.parse_args()
    chosen = arguments.workloads or [select("*")]

    times = (f"{name} ms" for name in (WRITTEN, "mlir-opt", "Polly", OURS))
    print_heading("workload", *times, "over best rival", "optimize s", "MB")
    sets: dict[str, dict[str, Race]] = {}
    status = 0
    for workload in dict.fromkeys(path for paths in chosen for path in paths):
        group = workload.absolute().parent.name
        try:
            result = race(workload, arguments.rounds)
        except InputError as error:
            print(error, file=sys.stderr)
            print_row(f"{group}/{workload.stem}", "failed")
            status = 1
        else:
            sets.setdefault(group, {})[workload.stem] = result
            print_row(f"{group}/{workload.stem}", *result.cells())
    print_summary(sets)
    if arguments.chart and sets:
        ratios = {group: {name: r.speedup() for name, r in races.items()} for group, races in sets.items()}
        arguments.chart.write_text(bar_chart("Speed-up over the best of mlir-opt and Polly", ratios))
    return status


if __name__ == "__main__":
    sys.exit(main())
