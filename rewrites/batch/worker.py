"""A warm child process that runs a job on one file after another, and is replaced when one goes wrong.

The child is a fresh interpreter: `multiprocessing` would import the caller's main module again,
and refuse to start under a daemonic Dask worker.
"""

from __future__ import annotations

import fcntl
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, Pipe

import psutil  # type: ignore[import-untyped, unused-ignore]

from eggfuse.batch.job import Job, JobResult, Status
from eggfuse.frontend.source import InputError, Source

WATCH_SECONDS = 0.05
START_SECONDS = 300


@dataclass(frozen=True)
class Limits:
    """What one file may take. Starting a worker does not count towards `seconds`."""

    seconds: float = 300
    megabytes: int = 4096


class _Lost(Exception):
    def __init__(self, status: Status, cause: str) -> None:
        super().__init__(cause)
        self.status = status


class _Child:
    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        lifeline, self._lifeline = Pipe(duplex=False)
        entry = f"from {__name__} import serve; serve({theirs.fileno()})"
        with theirs, lifeline:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", entry],
                stdin=lifeline.fileno(),
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,
            )
            # However we die, our end closes and the kernel ends the child's process group with SIGIO.
            # A thread in the child could not do that while native code holds the interpreter lock.
            fcntl.fcntl(lifeline, fcntl.F_SETOWN, -self.process.pid)
            fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        self._usage = psutil.Process(self.process.pid)

    def megabytes(self) -> float:
        with suppress(psutil.NoSuchProcess):
            return float(self._usage.memory_info().rss / 2**20)
        return 0

    def kill(self) -> str:
        """End the child and whatever it started, and say how it ended."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        status = self.process.wait()
        self.connection.close()
        self._lifeline.close()
        return f"exit status {status}" if status >= 0 else f"signal {-status}, {signal.strsignal(-status)}"


class Worker:
    """For one thread at a time, except that any thread may call `abandon`."""

    def __init__(self, job: Job, limits: Limits) -> None:
        self.job = job
        self.limits = limits
        self._child: _Child | None = None
        self._abandoned = False

    def run(self, source: Source) -> JobResult:
        started = time.perf_counter()
        try:
            child = self._warm_child()
            started = time.perf_counter()
            result = self._ask(child, source, self.limits.seconds)
            assert isinstance(result, JobResult)
            # What earlier files left on the heap must not be charged to the next one.
            if child.megabytes() > self.limits.megabytes / 2:
                self.close()
        except _Lost as lost:
            self.close()
            result = JobResult(lost.status, error=f"{source.name}: error: {lost}")
        return replace(result, seconds=time.perf_counter() - started)

    def abandon(self) -> None:
        """Make `run` give up, now and from now on."""
        self._abandoned = True

    def close(self) -> None:
        if self._child:
            self._child.kill()
        self._child = None

    def _warm_child(self) -> _Child:
        if self._child and self._child.process.poll() is None:
            return self._child
        self.close()
        self._child = _Child()
        if refusal := self._ask(self._child, self.job, START_SECONDS):
            self.close()
            raise InputError(refusal)
        return self._child

    def _ask(self, child: _Child, request: Job | Source, seconds: float) -> object:
        deadline = time.monotonic() + seconds
        try:
            child.connection.send(request)
            while not child.connection.poll(min(seconds, WATCH_SECONDS)):
                if self._abandoned or child.process.poll() is not None:
                    raise EOFError
                if time.monotonic() > deadline:
                    raise _Lost("timeout", f"not done after {seconds:g} s (--timeout)")
                if child.megabytes() > self.limits.megabytes:
                    raise _Lost("memory", f"needs more than {self.limits.megabytes} MB (--memory-limit)")
            reply = child.connection.recv()
        except (EOFError, OSError):
            self._child = None
            raise _Lost("crashed", f"the worker died ({child.kill()})") from None
        if isinstance(reply, tuple):
            raise _Lost(*reply)
        return reply


def serve(descriptor: int) -> None:
    """The child's side. It is sent a job and then sources, and its last words are a status and a cause."""
    connection = Connection(descriptor)
    with suppress(EOFError, ConnectionError):
        try:
            job: Job = connection.recv()
            connection.send(_prepare(job))
            while True:
                connection.send(_attempt(job, connection.recv()))
        except MemoryError:
            connection.send(("memory", "out of memory"))
        except BaseException as error:  # a panic in egglog is not an Exception
            connection.send(("crashed", f"internal error: {type(error).__name__}: {error}"))


def _prepare(job: Job) -> str | None:
    try:
        job.prepare()
    except InputError as error:
        return str(error)
    return None


def _attempt(job: Job, source: Source) -> JobResult:
    try:
        return job(source)
    except InputError as error:
        return JobResult("error", error=str(error))
