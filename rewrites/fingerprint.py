"""Names for content, for the installed optimizer and for its options, by which stored results are found."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

from eggfuse import __version__
from eggfuse.frontend.source import Source, encode
from eggfuse.options import Options


def digest(content: str | bytes) -> str:
    return hashlib.sha256(encode(content) if isinstance(content, str) else content).hexdigest()


@cache
def build() -> str:
    """Names the installed optimizer. The version alone would miss an edited built-in rule."""
    contents = {
        digest(path.read_bytes())
        for package in ("eggfuse", "eggfuse.frontend", "eggfuse.rules")
        for path in Path(next(iter(import_module(package).__path__))).rglob("[!.]*")
        if path.suffix in (".py", ".egg", ".toml", ".lark", ".mlir", ".c")
    }
    libraries = ", ".join(f"{name} {metadata.version(name)}" for name in ("egglog", "islpy"))
    return f"eggfuse {__version__}+{digest(''.join(sorted(contents)))[:12]} ({libraries})"


def fingerprint(options: Options, *others: object) -> str:
    """Rule and target files count by their text, so it does not matter how their paths are spelled."""
    rules = tuple(Source("", file.text) for file in options.rules)
    target = options.target and Source("", options.target.text)
    return digest(repr((build(), replace(options, rules=rules, target=target), *others)))
