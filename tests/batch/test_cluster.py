"""Against a real scheduler and two workers, on the loopback interface."""

import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from eggfuse.batch import Limits, cluster
from eggfuse.commands.main import main
from eggfuse.frontend.source import InputError
from support import batch as support
from support.batch import Obey, eventually, gone, hanging, obey, pipeline, read_tree, statuses, write_tree

distributed = pytest.importorskip("distributed")


@contextmanager
def dask(folder, role, *words):
    """It runs in a folder of its own, so relative paths of the test mean nothing to it."""
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command = [sys.executable, "-m", "dask", role, *words, *local]
    with subprocess.Popen(
        command, cwd=folder, env=support.ENVIRONMENT, stderr=subprocess.DEVNULL, start_new_session=True
    ) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def running_cluster(folder, workers):
    card = folder / "scheduler.json"
    with ExitStack() as stack:
        scheduler = stack.enter_context(dask(folder, "scheduler", "--port", "0", "--scheduler-file", card))
        eventually(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        address = json.loads(card.read_text())["address"]
        for _ in range(workers):
            stack.enter_context(dask(folder, "worker", address, "--nthreads", "1", "--local-directory", "."))
        with distributed.Client(address) as client:
            client.wait_for_workers(workers, timeout=60)
        yield address, scheduler


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("dask"), 2) as (address, _):
        yield address


def on_cluster(address, source, out, **limits):
    return obey(source, out, pool=cluster.cluster_pool(Obey(), Limits(**limits), address))


def test_trouble_costs_one_file(address, tmp_path):
    orders = {"refuse": "error", "die": "crashed", "hang": "timeout", "fine": "optimized"}
    source = write_tree(tmp_path / "in", {f"{order}.mlir": order for order in orders})
    assert statuses(on_cluster(address, source, tmp_path / "out", seconds=0.5)) == orders
    source = write_tree(tmp_path / "more", {"hog.mlir": "hog"})
    assert statuses(on_cluster(address, source, tmp_path / "out", megabytes=200)) == {"hog": "memory"}


def test_the_optimizer_gives_the_same_bytes_as_locally(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tree(tmp_path, {"extra.egg": "; no rules\n", **{f"in/{n}.mlir": pipeline(n) for n in range(8, 16)}})
    command = ["batch", "in", "--rules", "extra.egg", "--out"]
    assert main([*command, "there", "--scheduler", address]) == main([*command, "here", "-j1"]) == 0
    assert read_tree(tmp_path / "there") == read_tree(tmp_path / "here") != read_tree(tmp_path / "in")


def test_another_build_on_a_worker_ends_the_run(address, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "build", lambda: "eggfuse 99")
    with pytest.raises(InputError, match=r"a Dask worker has eggfuse .*, but this is eggfuse 99"):
        on_cluster(address, write_tree(tmp_path / "in", {"a.mlir": "a"}), tmp_path / "out")


def test_an_interrupted_run_resumes(address, tmp_path):
    def interrupt(record, done, total):
        if done == 20:
            raise KeyboardInterrupt

    source, out = write_tree(tmp_path / "in", {f"{n}.mlir": "a" for n in range(200)}), tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        obey(source, out, pool=cluster.cluster_pool(Obey(), Limits(), address), progress=interrupt)
    assert on_cluster(address, source, out).resumed == 20
    assert len(read_tree(out)) == 200


def test_a_worker_killed_mid_run_costs_nothing(address, tmp_path):
    marker = tmp_path / "marker"
    files = {f"{n:02}.mlir": f"file {n}" for n in range(40)} | {"20.mlir": f"hang-once {marker}"}
    with ThreadPoolExecutor() as thread:
        run = thread.submit(on_cluster, address, write_tree(tmp_path / "in", files), tmp_path / "out")
        pids = hanging(marker)
        os.kill(pids[0], signal.SIGKILL)
        assert not run.result().failures
    assert read_tree(tmp_path / "out") == {name: text.upper() for name, text in files.items()}
    eventually(lambda: all(map(gone, pids)))


def test_a_scheduler_lost_mid_run_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 2)
    marker = tmp_path / "marker"
    source = write_tree(tmp_path / "in", {"a.mlir": f"hang-once {marker}"})
    with running_cluster(tmp_path, 1) as (address, scheduler), ThreadPoolExecutor() as thread:
        run = thread.submit(on_cluster, address, source, tmp_path / "out")
        hanging(marker)
        scheduler.kill()
        with pytest.raises(InputError, match="the cluster failed"):
            run.result()


def test_an_unreachable_scheduler_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    source = write_tree(tmp_path / "in", {"a.mlir": "a"})
    with socket.socket() as deaf, pytest.raises(InputError, match="cannot reach a Dask scheduler"):
        deaf.bind(("127.0.0.1", 0))
        on_cluster(f"tcp://127.0.0.1:{deaf.getsockname()[1]}", source, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_missing_extra_is_named(address, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"eggfuse\[cluster\]"):
        on_cluster(address, write_tree(tmp_path / "in", {"a.mlir": "a"}), tmp_path / "out")
