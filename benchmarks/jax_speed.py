"""How fast JAX programs run after eggfuse, beside XLA, IREE, mlir-opt and Polly. Prints Markdown."""

from __future__ import annotations

import argparse
import ctypes
import os
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

import numpy as np
from bound import lower_bound, peak_flops
from measure import print_heading, print_row
from rivals import PIPELINES, PLACE, POLLY_SETTINGS, rival_builds

from eggfuse import optimizer
from eggfuse.execution.backend import Backend
from eggfuse.execution.native import Invocation, in_child
from eggfuse.execution.outcome import Fault, Undecided
from eggfuse.execution.timing import Build, Stopwatch, keep_freed_memory
from eggfuse.frontend.source import InputError, Source
from eggfuse.lowering.loops import to_linalg
from eggfuse.lowering.pipeline import run_passes
from eggfuse.options import Options, options_from

PROGRAMS = Path(__file__).parent / "stablehlo"
WRITTEN, OURS, BOUND = "as written", "eggfuse", "lower bound"
COLUMNS = {
    "mlir-opt": (WRITTEN, *PIPELINES),
    "Polly": (*POLLY_SETTINGS,),
    "IREE": ("iree plain", "iree tiled"),
    "XLA": ("xla",),
}
AGREEMENT = 0.02  # of an array's largest value; long sums differ with their order


def _agree(expected: list[np.ndarray], found: list[np.ndarray]) -> bool:
    return all(
        np.abs(a - b).max() <= AGREEMENT * np.abs(a).max() for a, b in zip(expected, found, strict=True)
    )


def _native(invocation: Invocation, library: Path) -> list[object]:
    invocation.bind(library)
    invocation()
    invocation.free_results()
    return []


def _race(
    stablehlo: str,
    loops: str,
    watch: Stopwatch,
    libraries: Mapping[str, Path],
    threads: int,
    rounds: int,
    peak: float,
) -> dict[str, float]:
    """In a process of its own, on as many cores as threads, where all share one warm allocator."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    keep_freed_memory()
    ctypes.CDLL(None).mallopt(-8, 1)  # M_ARENA_MAX
    import frameworks

    invocation = Invocation(watch.program, watch.symbol, watch.call)
    invocation.bind(libraries[OURS])
    invocation.reset()
    invocation()
    seen = invocation.outcome(()).observed
    arguments, results = (
        [seen[name].values for name in seen if kind in name] for kind in ("argument", "result")
    )
    runs: dict[str, Callable[[], object]] = {"xla": frameworks.xla(stablehlo, arguments)}
    if not _agree(list(map(np.asarray, runs["xla"]())), results):
        raise InputError("the results of eggfuse are not those of XLA")
    for name, flags in frameworks.IREE_SETTINGS.items():
        with suppress(Exception):  # IREE does not compile every program
            run = frameworks.with_iree(stablehlo, arguments, threads, flags)
            if _agree(results, list(map(np.asarray, run()))):
                runs[f"iree {name}"] = run
    runs |= {name: partial(_native, invocation, library) for name, library in libraries.items()}
    clock = time.process_time if threads == 1 else time.perf_counter
    samples: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(rounds):
        for name, run in runs.items():
            run()  # so that it finds its own data in the caches
            start = clock()
            run()
            samples[name].append(clock() - start)
    bound = lower_bound(loops, arguments, results, peak) / threads
    return {name: median(seconds) for name, seconds in samples.items()} | {BOUND: bound}


def _loop_rivals(stablehlo: Source, options: Options) -> dict[str, Build]:
    """They start from upstream's fusion of tensors. Buffers are freed by then, and can no longer move."""
    passes = ["linalg-fuse-elementwise-ops", "canonicalize", "cse"]
    fused = Source(stablehlo.name, run_passes(to_linalg(stablehlo) or stablehlo, passes))
    return rival_builds(optimizer.read(fused, options)[0].text, PLACE)


def race(path: Path, options: Options, rounds: int, peak: float) -> dict[str, float]:
    stablehlo = Source.read(path)
    rivals = _loop_rivals(stablehlo, options)
    loops, options = optimizer.read(stablehlo, options)
    builds = {WRITTEN: Build(loops.text), OURS: Build(optimizer.run(loops, options, reasons=False).text)}
    libraries = {}
    with TemporaryDirectory() as folder:
        watch = Stopwatch(loops, Path(folder), Backend.of(options))
        for name, build in (builds | rivals).items():
            try:
                libraries[name] = watch.build(build)
            except (Fault, Undecided) as failure:
                if name in builds:
                    raise InputError(f"{name}: {failure}") from None
                print(f"{path.stem}: {name} is left out: {failure}", file=sys.stderr)
        return in_child(
            partial(_race, stablehlo.text, loops.text, watch, libraries, options.threads, rounds, peak)
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("programs", nargs="*", default=["*"], help="a set, a name or a pattern (default: all)")
    add("--exact", action="store_true", help="without --fast-math, whose liberties XLA and IREE take anyway")
    add("--target", default="native")
    add("--threads", type=int, default=1)
    add("--rounds", type=int, default=7, help="timed calls of each version (default: %(default)s)")
    arguments = parser.parse_args()
    options = options_from(
        {
            "lower": True,
            "fast_math": not arguments.exact,
            "target": arguments.target,
            "threads": arguments.threads,
        }
    )
    peak = max(map(peak_flops, (4, 8, 16)))
    print(f"One core's peak is {peak / 1e9:.0f} GFLOPS.")
    print_heading("program", *(f"{name} ms" for name in (*COLUMNS, OURS, BOUND)), "over best rival")
    speedups: dict[str, list[float]] = {}
    status = 0
    for path in sorted(PROGRAMS.glob("*/*.stablehlo")):
        if not any(word == path.parent.name or fnmatch(path.stem, word) for word in arguments.programs):
            continue
        try:
            seconds = race(path, options, arguments.rounds, peak)
        except (InputError, Fault, Undecided) as error:
            print(f"{path}: error: {error}", file=sys.stderr)
            status = 1
            continue
        best = [min((seconds[n] for n in names if n in seconds), default=None) for names in COLUMNS.values()]
        speedups.setdefault(path.parent.name, []).append(min(filter(None, best)) / seconds[OURS])
        times = (f"{each * 1e3:.2f}" if each else "-" for each in (*best, seconds[OURS], seconds[BOUND]))
        print_row(f"{path.parent.name}/{path.stem}", *times, f"{speedups[path.parent.name][-1]:.2f}x")
    print_heading("set", "programs", "geomean over best rival", "worst")
    for name, ratios in speedups.items():
        print_row(name, str(len(ratios)), f"{geometric_mean(ratios):.2f}x", f"{min(ratios):.2f}x")
    return status


if __name__ == "__main__":
    sys.exit(main())
