"""Every command, in a process whose standard streams are closed, full, or not UTF-8."""

import os
import subprocess
from pathlib import Path

import pytest

from support.commands import EGGFUSE
from support.manual import ROOT

CHAIN = str(ROOT / "examples/chain.mlir")
COMMANDS = [
    ["opt", CHAIN],
    ["explain", CHAIN],
    ["explore", CHAIN],
    ["verify", CHAIN, CHAIN],
    ["rules", "list"],
]
every_command = pytest.mark.parametrize("words", COMMANDS, ids=lambda words: words[0])


def run(words, redirection="", stdout=subprocess.PIPE, **variables):
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *EGGFUSE, *words]
    return subprocess.run(
        command, stdout=stdout, stderr=subprocess.PIPE, env=os.environ | variables, check=False
    )


@every_command
def test_a_closed_pipe_ends_it_quietly(words):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = run(words, stdout=pipe)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(("words", "redirection"), [(["opt"], "<&-"), *((w, ">&-") for w in COMMANDS)])
def test_a_closed_stream_is_one_line_of_error(words, redirection):
    done = run(words, redirection)
    [line] = done.stderr.splitlines()
    assert done.returncode == 2 and line.startswith(b"eggfuse: error: ")


def test_closed_streams_that_are_not_needed_do_no_harm(tmp_path):
    assert run(["opt", CHAIN, "-o", str(tmp_path / "out.mlir")], "<&- >&- 2>&-").returncode == 0
    assert (tmp_path / "out.mlir").read_bytes() == run(["opt", CHAIN]).stdout


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_an_error_that_cannot_be_shown_keeps_its_status(redirection):
    if "full" in redirection and not Path("/dev/full").exists():
        pytest.skip("there is no /dev/full")
    done = run(["opt", "absent.mlir"], redirection)
    assert (done.returncode, done.stdout) == (2, b"")


def test_output_is_utf8_in_any_locale():
    done = run(["explore", CHAIN], PYTHONIOENCODING="ascii")
    assert done.returncode == 0 and "\N{MICRO SIGN}s" in done.stdout.decode()
