"""Writing a file so that it is either whole or as it was."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from eggfuse.frontend.source import InputError, encode


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace the file that `path` names or links to. Devices and pipes are written directly."""
    data = encode(content) if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)
            return
        target = path.resolve()
        scratch = target.with_name(f".eggfuse-{os.getpid()}-{os.urandom(4).hex()}.tmp")
        try:
            scratch.write_bytes(data)
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}:1:1: error: cannot write the file: {error.strerror}") from None
