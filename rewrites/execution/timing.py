"""Timing versions of one function against each other, on one back end."""

from __future__ import annotations

import ctypes
import fcntl
import math
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, gettempdir
from typing import NamedTuple

from eggfuse.execution.backend import Backend
from eggfuse.execution.difference import first_difference
from eggfuse.execution.inputs import Call, Sizes, directives
from eggfuse.execution.native import CALL_SECONDS, Invocation, in_child
from eggfuse.execution.outcome import Fault, Outcome, Undecided
from eggfuse.execution.program import programs
from eggfuse.frontend.parser import parse
from eggfuse.frontend.source import InputError, Source

VECTOR_LIBM = ("-fveclib=libmvec", "-lmvec")
POLLY = ("-mllvm", "-polly")
TOLERANCE = 1e-4  # vector and scalar libm round differently, and versions vectorize differently
SLOWEST = 20  # times the reference, and a second; a version that takes longer is left out
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # of glibc's mallopt

# Told what is being done, how many steps are behind, and how many there are.
Progress = Callable[[str, int, int], None]


class Build(NamedTuple):
    text: str
    flags: tuple[str, ...] = ()  # for clang, such as `POLLY`


class Timings(NamedTuple):
    seconds: dict[str, float]  # the median time of a call
    failures: dict[str, str]  # why each of the other versions was left out


def keep_freed_memory() -> None:
    """In this process, so that after the first round no version pays for page faults."""
    ctypes.CDLL(None).mallopt(M_MMAP_MAX, 0)
    ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, -1)


@contextmanager
def _alone_on_this_machine() -> Iterator[None]:
    """Two timings at once would share caches and memory. The kernel drops the lock however we end."""
    with ExitStack() as stack:
        with suppress(OSError):
            lock = os.open(
                Path(gettempdir(), "eggfuse-timing.lock"), os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW
            )
            stack.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


class Stopwatch:
    """Times versions of one function of `source`, by default the first public one, on the same memory.

    `source` has the `// time:` line that stands in for `sizes`. Libraries are kept in `folder`.
    """

    def __init__(
        self,
        source: Source,
        folder: Path,
        backend: Backend,
        sizes: Sizes | None = None,
        symbol: str | None = None,
    ) -> None:
        entries = [
            (p, entry) for p in programs(parse(source)) for entry in p.entries() if symbol in (None, entry)
        ]
        if not entries:
            raise source.error(0, f"there is no public function{f' @{symbol}' if symbol else ''} to time")
        self.program, self.symbol = entries[0]
        self._folder, self._backend, self._numbers = folder, backend, count(1)
        self._sizes = sizes or next(iter(directives(source, "time")), Sizes())
        self._expected: Outcome | None = None
        self._patience, self._writes_arguments = CALL_SECONDS, True

    @property
    def call(self) -> Call:
        return Call.of(self.program.functions[self.symbol].parameters, self._sizes)

    @cached_property
    def _invocation(self) -> Invocation:
        """Its data is drawn once, and each child process gets a copy."""
        invocation = Invocation(self.program, self.symbol, self.call)
        invocation.reset()
        return invocation

    def build(self, version: Build) -> Path:
        """Raises `Fault` or `Undecided` if it cannot run, or gives other results than the first build."""
        library = self.compile(version)
        self.check(library)
        return library

    def compile(self, version: Build) -> Path:
        """Several threads may do this at once. Raises `Undecided`."""
        library = self._folder / f"{next(self._numbers)}.so"
        ir = self._backend.lower(version.text, distinct=[self.symbol])
        self._backend.link(ir, library, (*VECTOR_LIBM, *version.flags))
        return library

    def check(self, library: Path) -> None:
        """The first library gives the results that the others must have. Raises `Fault` or `Undecided`."""
        invocation, expected, start = self._invocation, self._expected, time.monotonic()

        def outcome() -> Outcome:
            invocation.bind(library)
            invocation()
            return invocation.outcome(())

        if expected is None:
            self._expected, self._writes_arguments = in_child(lambda: (outcome(), invocation.has_changed()))
            self._patience = 1 + math.ceil(SLOWEST * (time.monotonic() - start))
        elif difference := in_child(lambda: first_difference(expected, outcome(), TOLERANCE), self._patience):
            raise Fault(difference)

    def race(self, libraries: Sequence[Path], rounds: int) -> list[list[float]]:
        """The seconds of each call of each library. They take turns, so that noise falls on all alike."""
        race = partial(self._race, self._invocation, libraries, rounds)
        with _alone_on_this_machine():
            return in_child(race, CALL_SECONDS * len(libraries))

    def _race(self, invocation: Invocation, libraries: Sequence[Path], rounds: int) -> list[list[float]]:
        keep_freed_memory()
        clock = time.thread_time if self._backend.threads == 1 else time.perf_counter
        samples: list[list[float]] = [[] for _ in libraries]
        for _ in range(1 + rounds):
            for library, seconds in zip(libraries, samples, strict=True):
                invocation.bind(library)
                if self._writes_arguments:
                    invocation.reset()
                start = clock()
                invocation()
                seconds.append(clock() - start)
                invocation.free_results()
        return [seconds[1:] for seconds in samples]


def time_programs(
    builds: Mapping[str, Build],
    sizes: Sizes | None = None,
    rounds: int = 7,
    backend: Backend | None = None,
    progress: Progress = lambda *_: None,
) -> Timings:
    """The others must give the results of the first build. If that cannot run, it is an `InputError`."""
    reference = next(iter(builds))
    libraries: dict[str, Path] = {}
    failures: dict[str, str] = {}
    with TemporaryDirectory(prefix="eggfuse-") as folder:
        watch = Stopwatch(
            Source(reference, builds[reference].text), Path(folder), backend or Backend(), sizes
        )
        for done, (name, build) in enumerate(builds.items()):
            progress("compiling", done, len(builds) + 1)
            try:
                libraries[name] = watch.build(build)
            except (Fault, Undecided) as failure:
                if name == reference:
                    raise InputError(f"{name}: error: cannot time @{watch.symbol}: {failure}") from None
                failures[name] = str(failure)
        progress("timing", len(builds), len(builds) + 1)
        samples = watch.race(list(libraries.values()), rounds)
    return Timings(dict(zip(libraries, map(median, samples), strict=True)), failures)
