"""The wall time and peak memory of a whole process, and Markdown tables to show them in."""

from __future__ import annotations

import json
import os
import resource
import signal
import subprocess
import sys
import sysconfig
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

EGGFUSE = str(Path(sysconfig.get_path("scripts"), "eggfuse"))


class Usage(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process
    status: int | None  # None after a timeout


def measure(command: Sequence[str | Path], timeout: float) -> Usage:
    """A child's peak memory starts at its parent's, so the command is started from a small process."""
    launcher = [sys.executable, "-S", __file__, str(timeout), *map(str, command)]
    return Usage(*json.loads(subprocess.run(launcher, stdout=subprocess.PIPE, check=True).stdout))


def _launch(command: Sequence[str], timeout: float) -> Usage:
    def kill() -> None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    timer = threading.Timer(timeout, kill)  # `wait(timeout)` polls, which would blur short times
    quiet = subprocess.DEVNULL
    start = time.perf_counter()
    process = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, process_group=0)
    try:
        timer.start()
        status = process.wait()
        seconds = time.perf_counter() - start
    finally:
        timer.cancel()
        kill()
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    return Usage(seconds, megabytes, status if seconds < timeout else None)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cell.replace("|", r"\|") for cell in cells), "|", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row("---", *["---:"] * (len(cells) - 1))


if __name__ == "__main__":
    print(json.dumps(_launch(sys.argv[2:], float(sys.argv[1]))))
