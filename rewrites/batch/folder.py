"""The output folder of a batch: its outputs, its records and its lock.

An output is written before its record, and the record holds the output's hash. So wherever a run is killed,
no record vouches for a wrong file.
"""

from __future__ import annotations

import fcntl
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from eggfuse.batch.records import RESULTS, Record, read_records
from eggfuse.files import write_atomically
from eggfuse.fingerprint import digest
from eggfuse.frontend.source import InputError

# Stays after the run, and so also marks the folder as output.
LOCK = ".eggfuse-lock"


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.records: dict[str, Record] = {}

    def intact_records(self) -> dict[str, Record]:
        """The records of earlier runs whose outputs have been neither deleted nor edited."""
        earlier = read_records(self.path) if (self.path / RESULTS).exists() else {}
        return {name: record for name, record in earlier.items() if self._holds(record)}

    def _holds(self, record: Record) -> bool:
        output = self.path / record.file
        with suppress(OSError):
            return output.is_file() and digest(output.read_bytes()) == record.output_sha256
        return False

    def remove_scratch(self, names: Iterable[str]) -> None:
        """Remove the scratch files that a run killed in mid-write left beside these outputs."""
        for parent in {(self.path / name).parent for name in (RESULTS, *names)}:
            for scratch in parent.glob(".eggfuse-*.tmp"):
                scratch.unlink()

    def write(self, name: str, text: str) -> None:
        output = self.path / name
        _make_folder(output.parent)
        write_atomically(output, text)

    def discard(self, name: str) -> None:
        if (self.path / name).is_file():
            (self.path / name).unlink()

    def append(self, record: Record) -> None:
        self.records[record.file] = record
        with (self.path / RESULTS).open("a") as results:
            results.write(record.line())

    def save(self) -> None:
        """Rewrite the records in order of name, which also drops a line that was cut short."""
        self.write(RESULTS, "".join(self.records[name].line() for name in sorted(self.records)))


@contextmanager
def claim(path: Path) -> Iterator[OutputFolder]:
    """Keep other runs out of the folder. The kernel drops the lock however we end."""
    _make_folder(path)
    results = path / RESULTS
    if not (path / LOCK).exists() and results.exists() and results.stat().st_size and not read_records(path):
        raise InputError(f"{results}: error: not written by eggfuse batch; choose another --out")
    with (path / LOCK).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{path}: error: another eggfuse batch is writing to this folder") from None
        yield OutputFolder(path)


def _make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: error: cannot make the folder: {error.strerror}") from None
