"""Workers on a Dask cluster.

Each Dask thread hands its files to a `Worker` of its own, so limits mean what they do locally and no file can
take a Dask worker down. A task carries its input and the job; nothing is read from a shared disk.
"""

from __future__ import annotations

import logging
import threading
import uuid
import warnings
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from eggfuse.batch.job import Job, Outcome, build
from eggfuse.batch.pool import Pool
from eggfuse.batch.worker import Limits, Worker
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
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"{address}: error: cannot reach a Dask scheduler: {error}") from None
        stack.callback(client.close)
        try:
            client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"{address}: error: no worker joined in {FIRST_WORKER_SECONDS} s") from None

        def settle(result: Future[Outcome], source: Source, task: Any) -> None:
            try:
                result.set_result(task.result())
            except distributed.KilledWorker:
                cause = f"{source.name}: error: every Dask worker that took the file died"
                result.set_result(Outcome("crashed", error=cause))
            except InputError as error:
                result.set_exception(error)
            except BaseException as error:  # a lost scheduler cancels tasks, which is not an Exception
                result.set_exception(_failure(address, error))
            task.release()

        def submit(source: Source) -> Future[Outcome]:
            # In a partial, the arguments are not searched for Dask keys.
            call = partial(run_task, build(), job, limits, source)
            try:
                task = client.submit(call, key=f"eggfuse-{uuid.uuid4().hex}")
            except Exception as error:
                raise _failure(address, error) from None
            result: Future[Outcome] = Future()
            task.add_done_callback(partial(settle, result, source))
            return result

        yield submit


def run_task(expected: str, job: Job, limits: Limits, source: Source) -> Outcome:
    """Runs on a Dask worker. The check is made here because workers may join at any time."""
    if build() != expected:
        raise InputError(f"eggfuse: error: a Dask worker has {build()}, but this is {expected}")
    worker: Worker | None = getattr(_thread, "worker", None)
    if worker is None or (worker.job, worker.limits) != (job, limits):
        if worker:
            worker.close()
        worker = _thread.worker = Worker(job, limits)
    return worker.run(source)


def _failure(address: str, error: BaseException) -> InputError:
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
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            yield
    finally:
        logger.setLevel(level)
