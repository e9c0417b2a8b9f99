import io
from typing import NamedTuple

import pytest

from eggfuse.commands.main import main


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def opt(capsys, monkeypatch, tmp_path):
    """Runs `eggfuse opt` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words, stdin=""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        try:
            status = main(["opt", *words])
        except SystemExit as stop:
            status = stop.code
        return Finished(status, *capsys.readouterr())

    return run
