"""What `eggfuse tune` gains over `--target native`, timed apart from the tuning. Prints Markdown."""

from __future__ import annotations

import argparse
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

from measure import EGGFUSE, print_heading, print_row

from eggfuse import optimizer
from eggfuse.execution.backend import Backend
from eggfuse.execution.timing import Build, Stopwatch
from eggfuse.frontend.source import InputError, Source
from eggfuse.options import options_from

PROGRAMS = Path(__file__).parent / "stablehlo" / "tuned"


def select(word: str) -> list[Path]:
    if Path(word).is_file():
        return [Path(word)]
    if found := [path for path in sorted(PROGRAMS.glob("*.stablehlo")) if fnmatch(path.stem, word)]:
        return found
    raise argparse.ArgumentTypeError(f"{word} is neither a program nor a file")


def eggfuse(*words: object) -> str:
    return subprocess.run([EGGFUSE, *map(str, words)], stdout=subprocess.PIPE, text=True, check=True).stdout


def tuned(path: Path, arguments: argparse.Namespace, folder: Path) -> tuple[int, float, float, float]:
    """How many schedules were tried, the seconds of a call by default and tuned, and the gain."""
    settings = {"fast_math": not arguments.exact, "target": "native", "threads": arguments.threads}
    source, options = optimizer.read(Source.read(path), options_from({"lower": True, **settings}))
    loops, schedule = folder / "loops.mlir", folder / "tuned.egg"
    loops.write_text(source.text)
    given = (loops, "--target", "native", "--threads", arguments.threads)
    trials = eggfuse("tune", *given, "--seconds", arguments.seconds, "-o", schedule).splitlines()[2:-1]
    texts = eggfuse("opt", *given), eggfuse("opt", *given, "--rules", schedule)
    watch = Stopwatch(source, folder, Backend.of(options))
    libraries = {text: watch.build(Build(text)) for text in dict.fromkeys(texts)}
    samples = watch.race(list(libraries.values()), arguments.rounds)
    before, after = samples[0], samples[-1]
    return (
        len(trials),
        median(before),
        median(after),
        median(a / b for a, b in zip(before, after, strict=True)),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("programs", nargs="*", type=select, help="a name, a pattern or an MLIR file (default: '*')")
    add("--seconds", type=float, default=60, help="of tuning for each (default: %(default)s)")
    add("--exact", action="store_true", help="without --fast-math")
    add("--threads", type=int, default=1)
    add("--rounds", type=int, default=51, help="timed calls of each version (default: %(default)s)")
    arguments = parser.parse_args()
    print_heading("program", "schedules tried", "default ms", "tuned ms", "gain")
    gains = []
    for path in dict.fromkeys(path for paths in arguments.programs or [select("*")] for path in paths):
        with TemporaryDirectory() as folder:
            tried, before, after, gain = tuned(path, arguments, Path(folder))
        gains.append(gain)
        print_row(path.stem, str(tried), f"{before * 1e3:.2f}", f"{after * 1e3:.2f}", f"{gain:.2f}x")
    print_heading("programs", "geomean gain", "worst")
    print_row(str(len(gains)), f"{geometric_mean(gains):.2f}x", f"{min(gains):.2f}x")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (InputError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
