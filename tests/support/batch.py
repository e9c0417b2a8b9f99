"""A job that does what each input file says, so that tests can make workers misbehave."""

import os
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from eggfuse.batch.driver import run_batch
from eggfuse.batch.inputs import check_outputs, find_inputs
from eggfuse.batch.job import JobResult
from eggfuse.batch.pool import local_pool
from eggfuse.batch.worker import Limits
from eggfuse.frontend.source import InputError
from eggfuse.report import Report

ENVIRONMENT = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
HOARD = []


@dataclass(frozen=True)
class Obey:
    setting: str = ""

    def prepare(self):
        if self.setting == "broken":
            raise InputError("rules.egg:1:1: error: broken")

    def fingerprint(self):
        return self.setting

    def __call__(self, source):
        match source.text.split(maxsplit=1):
            case ["refuse"]:
                raise source.error(0, "refused")
            case ["raise"]:
                raise KeyError("oops")
            case ["hang"]:
                hang()
            case ["hog"]:
                HOARD.append(b"x" * 300 * 2**20)
                hang()
            case ["leak"]:
                HOARD.append(b"x" * 100 * 2**20)
                return JobResult("optimized", str(os.getpid()))
            case ["die"]:
                os.kill(os.getpid(), signal.SIGKILL)
            case ["pid"]:
                return JobResult("optimized", str(os.getpid()))
            case ["hang-once", marker] if not os.path.exists(marker):
                helper = subprocess.Popen(["sleep", "100"])
                Path(marker + "~").write_text(f"{os.getppid()} {os.getpid()} {helper.pid}")
                os.rename(marker + "~", marker)
                hang()
        report = Report(source.name, 2, 1, 20, 10, rules=Counter(fuse=1))
        return JobResult("optimized", source.text.upper() + self.setting, report)


def hang():
    """In native code that holds the interpreter lock."""
    re.match("(a|aa)*b", "a" * 200)


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def read_tree(root):
    return {str(path.relative_to(root)): path.read_text() for path in root.rglob("*.mlir") if path.is_file()}


def obey(source, out, setting="", *, pool=None, jobs=1, progress=None, **limits):
    inputs, job = find_inputs([source], out), Obey(setting)
    check_outputs(inputs, out, [])
    return run_batch(job, inputs, out, pool or local_pool(job, Limits(**limits), jobs), progress)


def statuses(batch):
    return {name.removesuffix(".mlir"): record.status for name, record in batch.records.items()}


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def hanging(marker):
    """The process that runs the pool, the worker and its helper, once a `hang-once` file is reached."""
    eventually(marker.exists)
    return [int(pid) for pid in marker.read_text().split()]


def gone(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def start_batch(source, out):
    """Run `obey` in a process that the test can kill."""
    code = "import sys, pathlib, support.batch; support.batch.obey(*map(pathlib.Path, sys.argv[1:]))"
    return subprocess.Popen(
        [sys.executable, "-c", code, source, out],
        env=ENVIRONMENT,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def pipeline(extent):
    """Two loops that fuse."""
    kind = f"memref<{extent}xf32>"
    loops = "".join(
        f"""  affine.for %i = 0 to {extent} {{
    %x = affine.load {source}[%i] : {kind}
    %y = arith.mulf %x, %x : f32
    affine.store %y, {target}[%i] : {kind}
  }}
"""
        for source, target in (("%a", "%t"), ("%t", "%b"))
    )
    return f"""func.func @f(%a: {kind}, %b: {kind}) {{
  %t = memref.alloc() : {kind}
{loops}  memref.dealloc %t : {kind}
  return
}}
"""
