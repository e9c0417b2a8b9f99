"""Timing versions of one function against each other, on one thread and one back end."""

from __future__ import annotations

import ctypes
import math
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from eggfuse.execution import toolchain
from eggfuse.execution.difference import first_difference
from eggfuse.execution.inputs import Call, Sizes, directives
from eggfuse.execution.native import CALL_SECONDS, Invocation, call_once, in_child
from eggfuse.execution.outcome import Fault, Undecided
from eggfuse.execution.program import Program, programs
from eggfuse.frontend.parser import parse
from eggfuse.frontend.source import InputError, Source

BACK_END = (*toolchain.FOR_HOST, "-fveclib=libmvec", "-lmvec")
POLLY = ("-mllvm", "-polly")
TOLERANCE = 1e-4  # vector and scalar libm round differently, and versions vectorize differently
SLOWEST = 20  # times the reference, and a second; a version that takes longer is left out
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # of glibc's mallopt


class Build(NamedTuple):
    text: str
    flags: tuple[str, ...] = ()  # for clang, such as `POLLY`


class Timings(NamedTuple):
    seconds: dict[str, float]  # the median CPU time of a call
    failures: dict[str, str]  # why each of the other versions was left out


def _race(
    libraries: Mapping[str, Path], program: Program, symbol: str, call: Call, rounds: int
) -> dict[str, float]:
    # Freed memory stays with the process, so that after the first round no version pays for page faults.
    ctypes.CDLL(None).mallopt(M_MMAP_MAX, 0)
    ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, -1)
    invocation = Invocation(program, symbol, call)
    samples: dict[str, list[float]] = {name: [] for name in libraries}
    for _ in range(1 + rounds):
        for name, library in libraries.items():
            invocation.bind(library)
            invocation.reset()
            start = time.thread_time()
            invocation()
            samples[name].append(time.thread_time() - start)
            invocation.free_results()
    return {name: median(seconds[1:]) for name, seconds in samples.items()}


def time_programs(
    builds: Mapping[str, Build], sizes: Sizes | None = None, rounds: int = 7, symbol: str | None = None
) -> Timings:
    """Times a function, by default the first public one, in interleaved calls on the same memory.

    The first build is the reference: it has the `// time:` line that stands in for `sizes`, and the results
    that the others must give. If it cannot be run, that is an `InputError`.
    """
    reference = next(iter(builds))
    source = Source(reference, builds[reference].text)
    entries = [(program, entry) for program in programs(parse(source)) for entry in program.entries()]
    program, symbol = next(((p, entry) for p, entry in entries if symbol in (None, entry)), (None, None))
    if program is None or symbol is None:
        raise source.error(0, "there is no public function to time")
    sizes = sizes or next(iter(directives(source, "time")), Sizes())
    libraries: dict[str, Path] = {}
    failures: dict[str, str] = {}
    expected, patience = None, CALL_SECONDS
    with TemporaryDirectory(prefix="eggfuse-") as folder:
        for number, (name, build) in enumerate(builds.items()):
            library = Path(folder, f"{number}.so")
            try:
                call = Call.of(program.functions[symbol].parameters, sizes)
                ir = toolchain.mark_noalias(toolchain.lower(build.text), symbol)  # the arguments are distinct
                toolchain.link(ir, library, (*BACK_END, *build.flags))
                start = time.monotonic()
                found = in_child(partial(call_once, library, program, symbol, call), patience)
                if expected is None:
                    expected, patience = found, 1 + math.ceil(SLOWEST * (time.monotonic() - start))
                if difference := first_difference(expected, found, TOLERANCE):
                    raise Fault(difference)
                libraries[name] = library
            except (Fault, Undecided) as failure:
                if name == reference:
                    raise InputError(f"{name}: error: cannot time @{symbol}: {failure}") from None
                failures[name] = str(failure)
        race = partial(_race, libraries, program, symbol, call, rounds)
        return Timings(in_child(race, CALL_SECONDS * len(libraries)), failures)
