"""How long eggfuse itself takes, whole process, beside mlir-opt --affine-loop-fusion. Prints Markdown."""

from __future__ import annotations

import argparse
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import EGGFUSE, Usage, measure, print_heading, print_row
from shapes import SHAPES, small

from eggfuse.batch.pool import cores
from eggfuse.execution.toolchain import path_of
from eggfuse.frontend.source import InputError

ROWS = (
    *("help", "two-loops"),
    *("chain-1000", "chain-10000"),
    *("model-1000", "model-3000", "model-10000"),
    *("dag-1000", "dag-3000", "dag-10000"),
    *("functions-300", "functions-3000"),
    *("statements-500", "statements-5000"),
    *("one-buffer-300", "one-buffer-3000"),
    *("constant-5000", "constant-50000"),
    "batch-1000",
)
SIZED = re.compile(rf"({'|'.join(SHAPES)}|batch)-([1-9]\d*)")
API = "import sys, pathlib, eggfuse; eggfuse.optimize(pathlib.Path(sys.argv[1]).read_text())"
TOOLS = ("opt", "explain", "explore", "verify", "Python API")
RUNS, REPEAT_SECONDS = 5, 5
UNDECIDED = 3  # the exit status of `eggfuse verify`

Command = Sequence[str | Path]


def commands(row: str | Path, folder: Path) -> dict[str, Command]:
    """Writes the row's input into `folder`. `verify` reads what `opt` wrote."""
    fuse = (path_of("mlir-opt"), "--affine-loop-fusion")
    source, out = folder / "in.mlir", folder / "out.mlir"
    if isinstance(row, Path):
        source = row
    elif row == "help":
        return {"opt": [EGGFUSE, "--help"], "mlir-opt": [fuse[0], "--help"]}
    elif row == "two-loops":
        source.write_text(small(0))
    else:
        shape, size = row.rsplit("-", 1)
        if shape == "batch":
            return batch_commands(int(size), folder, fuse)
        source.write_text(SHAPES[shape](int(size)))
    return {
        "opt": [EGGFUSE, "opt", source, "-o", out],
        "mlir-opt": [*fuse, source, "-o", folder / "fused.mlir"],
        "explain": [EGGFUSE, "explain", source],
        "explore": [EGGFUSE, "explore", source, "--top", "5"],
        "verify": [EGGFUSE, "verify", source, out],
        "Python API": [sys.executable, "-c", API, source],
    }


def batch_commands(count: int, folder: Path, fuse: Command) -> dict[str, Command]:
    files = [folder / "in" / f"{number}.mlir" for number in range(count)]
    (folder / "in").mkdir()
    for number, file in enumerate(files):
        file.write_text(small(number))
    (folder / "list").write_text("".join(f"{file}\0" for file in files))
    each: Command = ["xargs", "-0", "-a", folder / "list", f"-P{cores()}", "-I{}"]
    return {
        "opt": [EGGFUSE, "batch", folder / "in", "--out", folder / "batch"],
        "mlir-opt": [*each, *fuse, "{}", "-o", "{}.fused"],
    }


def typical(command: Command, folder: Path, timeout: float) -> Usage:
    """The median of a few runs, or one run if it is long."""
    runs: list[Usage] = []
    while len(runs) < RUNS and sum(run.seconds for run in runs) < REPEAT_SECONDS:
        shutil.rmtree(folder / "batch", ignore_errors=True)  # or the batch would resume
        runs.append(measure(command, timeout))
        if runs[-1].status != 0:
            return runs[-1]
    return sorted(runs)[len(runs) // 2]


def cell(usage: Usage | None) -> str:
    if usage is None:
        return "-"
    if usage.status is None:
        return f"over {usage.seconds:.0f} s"
    remark = {0: "", UNDECIDED: ", undecided"}.get(usage.status, f", **exit {usage.status}**")
    return f"{usage.seconds:.2f} s, {usage.megabytes:.0f} MB{remark}"


def ratio(usage: Usage | None, base: Usage | None) -> str:
    """A run that timed out still gives a bound."""
    if usage is None or base is None:
        return "-"
    bounds: dict[tuple[int | None, int | None], str] = {(0, 0): "", (0, None): "under ", (None, 0): "over "}
    bound = bounds.get((usage.status, base.status))
    return "-" if bound is None else f"{bound}{usage.seconds / base.seconds:#.3g}x"


def print_growth(results: Mapping[str, Mapping[str, Usage]], tools: Sequence[str]) -> None:
    pairs = [(row, f"{row}0") for row in results if SIZED.fullmatch(row) and f"{row}0" in results]
    if pairs:
        print_heading("time for ten times the input", *tools)
    for less, more in pairs:
        growth = (ratio(results[more].get(tool), results[less].get(tool)) for tool in tools)
        print_row(f"{less} to {more}", *growth)


def select(word: str) -> Sequence[str | Path]:
    if SIZED.fullmatch(word):
        return [word]
    if found := [row for row in ROWS if fnmatch(row, word)]:
        return found
    if Path(word).is_file():
        return [Path(word)]
    raise argparse.ArgumentTypeError(f"{word} is neither a row nor a file")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Rows: {', '.join(ROWS)}.")
    add = parser.add_argument
    add("rows", nargs="*", type=select, help="a row, a pattern, SHAPE-SIZE or an MLIR file (default: '*')")
    add("--tools", action="store_true", help="time explain, explore, verify and the API in place of mlir-opt")
    add("--timeout", type=float, default=120, metavar="SECONDS", help="for each run (default: %(default)s)")
    arguments = parser.parse_args()
    tools = TOOLS if arguments.tools else ("opt", "mlir-opt")

    print_heading("input", *(tools if arguments.tools else ("eggfuse", "mlir-opt", "eggfuse / mlir-opt")))
    results: dict[str, dict[str, Usage]] = {}
    for row in dict.fromkeys(row for rows in arguments.rows or [ROWS] for row in rows):
        with TemporaryDirectory() as name:
            folder = Path(name)
            chosen = {tool: words for tool, words in commands(row, folder).items() if tool in tools}
            usage = {tool: typical(words, folder, arguments.timeout) for tool, words in chosen.items()}
        results[str(row)] = usage
        against = [] if arguments.tools else [ratio(usage["opt"], usage["mlir-opt"])]
        print_row(Path(row).stem, *(cell(usage.get(tool)) for tool in tools), *against)
    print_growth(results, tools)
    return int(any(usage["opt"].status != 0 for usage in results.values()))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except InputError as error:
        sys.exit(str(error))
