"""Running the `eggfuse` command as a process."""

import subprocess
import sys

EGGFUSE = [sys.executable, "-c", "from eggfuse.commands.main import executable; exit(executable())"]


def process(*words, **options):
    """Output is captured as bytes, unless `options` sends it elsewhere."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.run([*EGGFUSE, *map(str, words)], **streams | options)
