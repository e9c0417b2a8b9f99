"""Workers on a Dask cluster.

Each Dask thread hands its files to a `Worker` of its own, so limits mean what they do locally and no file can
take a Dask worker down. A task carries its input and the job; nothing is read from a shared disk.
"""

from __future__ import annotations

import logging
import threading
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, Self

from eggfuse.batch.job import Job, JobResult
from eggfuse.batch.pool import Pool
from eggfuse.batch.worker import Limits, Worker
from eggfuse.fingerprint import build
from eggfuse.frontend.source import InputError, Source

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 60

_thread = threading.local()


@contextmanager
def cluster_pool(job: Job, limits: Limits, address: str) -> Iterator[Pool]:
    distributed = _import_distributed()
    with ExitStack() as stack:
        stack.enter_context(_quiet())
        try:
            distributed.comm.get_address_host_port(address)  # a client would choke on a malformed one
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"{address}: error: cannot reach a Dask scheduler: {error}") from None
        stack.callback(client.close)
        try:
            client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"{address}: error: no worker joined in {FIRST_WORKER_SECONDS} s") from None

        yield partial(_Task, client, address, job, limits)


class _Task:
    """The caller's thread fetches the result: a Dask callback that did could hang when the client closes."""

    def __init__(self, client: Any, address: str, job: Job, limits: Limits, source: Source) -> None:
        self._address = address
        self._name = source.name
        call = partial(run_task, build(), job, limits, source)  # so Dask does not search the arguments
        try:
            self._future = client.submit(call, key=f"eggfuse-{uuid.uuid4().hex}")
        except Exception as error:
            raise _failure(address, error) from None

    def add_done_callback(self, callback: Callable[[Self], object]) -> None:
        self._future.add_done_callback(lambda _: callback(self))

    def result(self) -> JobResult:
        from distributed import KilledWorker

        try:
            result: JobResult = self._future.result()
        except KilledWorker:
            return JobResult(
                "crashed", error=f"{self._name}: error: every Dask worker that took the file died"
            )
        except InputError:
            raise
        except Exception as error:
            raise _failure(self._address, error) from None
        finally:
            self._future.release()
        return result


def run_task(expected: str, job: Job, limits: Limits, source: Source) -> JobResult:
    """Runs on a Dask worker. The check is made here because workers may join at any time."""
    if build() != expected:
        raise InputError(f"eggfuse: error: a Dask worker has {build()}, but this is {expected}")
    worker: Worker | None = getattr(_thread, "worker", None)
    if worker is None or (worker.job, worker.limits) != (job, limits):
        if worker:
            worker.close()
        worker = _thread.worker = Worker(job, limits)
    return worker.run(source)


def _failure(address: str, error: Exception) -> InputError:
    return InputError(
        f"{address}: error: the cluster failed: {type(error).__name__}: {error}\n"
        "The scheduler and the workers must be running, with this version of eggfuse installed."
    )


def _import_distributed() -> Any:
    try:
        import distributed
    except ImportError:
        raise InputError("eggfuse: error: --scheduler needs Dask: pip install 'eggfuse[cluster]'") from None
    return distributed


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs tracebacks for what we report ourselves, and warns of large tasks, which are intended."""
    with ExitStack() as stack, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        for logger in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        yield
