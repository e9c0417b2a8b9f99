"""Libraries that were built before, in a folder that any number of processes may share.

A file appears whole or not at all, and ends in a digest of the rest, so a damaged one is built again.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from eggfuse.execution import toolchain
from eggfuse.files import write_atomically
from eggfuse.fingerprint import digest
from eggfuse.frontend.source import InputError

_DIGEST_LENGTH = 64


def folder() -> Path:
    if own := os.environ.get("EGGFUSE_CACHE"):
        return Path(own)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "eggfuse")


@cache
def _processor(clang: str) -> list[str]:
    """The features that code for the host may use. Machines can share a home folder."""
    macros = toolchain.run_command("clang", [clang, "-march=native", "-dM", "-E", "-x", "c", "-"], "")
    return sorted(macros.splitlines())


def host() -> object:
    """Changes with the processor and with the installed LLVM."""
    found = [os.stat(toolchain.path_of(tool)) for tool in toolchain.TOOLS]
    return [(tool.st_size, tool.st_mtime_ns) for tool in found], _processor(toolchain.path_of("clang"))


def cached(key: str, make: Callable[[], bytes]) -> bytes:
    """A folder that cannot be written only costs time."""
    path = folder() / f"{key}.so"
    with suppress(OSError):
        stored = path.read_bytes()
        if digest(stored[:-_DIGEST_LENGTH]).encode() == stored[-_DIGEST_LENGTH:]:
            return stored[:-_DIGEST_LENGTH]
    binary = make()
    with suppress(OSError, InputError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, binary + digest(binary).encode())
    return binary
