"""Workers on this machine, and feeding files to any pool."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import LifoQueue, SimpleQueue
from typing import Protocol, Self, TypeVar

from eggfuse.batch.job import Job, JobResult
from eggfuse.batch.worker import Limits, Worker
from eggfuse.frontend.source import Source


class Pending(Protocol):
    """What we need of a future."""

    def add_done_callback(self, callback: Callable[[Self], object], /) -> None: ...

    def result(self) -> JobResult: ...


Pool = Callable[[Source], Pending]
Tag = TypeVar("Tag")

# Enough to keep a large cluster busy, without holding a whole corpus in memory.
FILES_IN_FLIGHT = 2048
CHARACTERS_IN_FLIGHT = 2**29


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def local_pool(job: Job, limits: Limits, size: int) -> Iterator[Pool]:
    """Each worker starts when it is first needed, and has a thread that waits for it."""
    workers = [Worker(job, limits) for _ in range(min(size, FILES_IN_FLIGHT))]
    idle: LifoQueue[Worker] = LifoQueue()
    for worker in workers:
        idle.put(worker)

    def run(source: Source) -> JobResult:
        worker = idle.get()
        try:
            return worker.run(source)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(len(workers))
    try:
        yield lambda source: threads.submit(run, source)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.abandon()
        threads.shutdown()
        for worker in workers:
            worker.close()


def results(pool: Pool, files: Iterable[tuple[Tag, Source]]) -> Iterator[tuple[Tag, Source, JobResult]]:
    """In the order they finish. `files` is read only as fast as the pool works."""
    pending: dict[Pending, tuple[Tag, Source]] = {}
    finished: SimpleQueue[Pending] = SimpleQueue()
    characters = 0

    def collect() -> tuple[Tag, Source, JobResult]:
        nonlocal characters
        future = finished.get()
        tag, source = pending.pop(future)
        characters -= len(source.text)
        return tag, source, future.result()

    for tag, source in files:
        future = pool(source)
        pending[future] = tag, source
        characters += len(source.text)
        future.add_done_callback(finished.put)
        while not finished.empty() or len(pending) >= FILES_IN_FLIGHT or characters > CHARACTERS_IN_FLIGHT:
            yield collect()
    while pending:
        yield collect()
