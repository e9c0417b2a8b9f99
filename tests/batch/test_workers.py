import os
import signal
from concurrent.futures import Future
from contextlib import closing

import pytest

from eggfuse.batch import Limits, pool
from eggfuse.batch.job import JobResult
from eggfuse.batch.worker import Worker
from eggfuse.frontend.source import InputError, Source
from support.batch import Obey, eventually, gone, obey, read_tree, statuses, write_tree


@pytest.mark.parametrize(
    ("order", "limits", "status", "cause"),
    [
        ("refuse", {}, "error", "b.mlir:1:1: error: refused"),
        ("raise", {}, "crashed", "internal error: KeyError: 'oops'"),
        ("die", {}, "crashed", "the worker died (signal 9"),
        ("hang", {"seconds": 0.5}, "timeout", "not done after 0.5 s"),
        ("hog", {"megabytes": 200}, "memory", "more than 200 MB"),
    ],
)
def test_trouble_costs_one_file(tmp_path, order, limits, status, cause):
    source = write_tree(tmp_path / "in", {"a.mlir": "a", "b.mlir": order, "c.mlir": "c"})
    batch = obey(source, tmp_path / "out", **limits)
    assert statuses(batch) == {"a": "optimized", "b": status, "c": "optimized"}
    assert cause in batch.failures[0].error
    assert read_tree(tmp_path / "out") == {"a.mlir": "A", "c.mlir": "C"}


def test_workers_stay_warm_and_end_with_the_run(tmp_path):
    obey(write_tree(tmp_path / "in", {f"{n}.mlir": "pid" for n in range(40)}), tmp_path / "out", jobs=2)
    pids = set(read_tree(tmp_path / "out").values())
    assert len(pids) == 2
    assert all(gone(int(pid)) for pid in pids)


def test_a_worker_that_dies_idle_costs_nothing():
    with closing(Worker(Obey(), Limits())) as worker:
        pid = int(worker.run(Source("a", "pid")).text)
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: gone(pid))
        assert worker.run(Source("b", "b")).text == "B"


def test_a_bloated_worker_is_replaced_between_files():
    with closing(Worker(Obey(), Limits(megabytes=200))) as worker:
        assert worker.run(Source("a", "leak")).text != worker.run(Source("b", "pid")).text


def test_a_worker_that_cannot_prepare_ends_the_run():
    with closing(Worker(Obey("broken"), Limits())) as worker, pytest.raises(InputError, match="broken"):
        worker.run(Source("a", "a"))


@pytest.mark.parametrize("bound", ["FILES_IN_FLIGHT", "CHARACTERS_IN_FLIGHT"])
def test_files_are_read_as_the_pool_gets_to_them(monkeypatch, bound):
    monkeypatch.setattr(pool, bound, 3)
    futures = []

    class Waiting(pool.SimpleQueue):
        def get(self):
            next(future for future in futures if not future.done()).set_result(JobResult("unchanged"))
            return super().get()

    monkeypatch.setattr(pool, "SimpleQueue", Waiting)

    def submit(_):
        futures.append(Future())
        return futures[-1]

    results = pool.results(submit, ((n, Source("a", "a")) for n in range(20)))
    ahead = [len(futures) - tag for tag, _, _ in results]
    assert len(ahead) == 20
    assert max(ahead) <= 4
